"""Lets recorded code read the program's objects, and adds a check for each thing that it reads.

A function runs as a copy whose globals, closure and defaults are stand-ins. So it has no way to the
rest of the program but through `World.admit`.
"""

import enum
import functools
import inspect
import operator
import sys
from collections.abc import Callable
from types import (
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
)
from typing import TYPE_CHECKING, Any, NoReturn

from . import fused, knowledge
from .copies import copy_function
from .stand_ins import MISSING, Data, Number, Outside, StandIn, held
from .tape import Kind
from .watches import Watches

if TYPE_CHECKING:
    from .recording import Recording

_MOST_ITEMS = 1024
_DEEPEST = 8
_FUSED_CODE = fused(print).__code__
_PLAIN_DESCRIPTORS = (
    FunctionType,
    staticmethod,
    classmethod,
    MemberDescriptorType,
    GetSetDescriptorType,
)


def _describe(real: Any) -> str:
    is_named = isinstance(real, type | ModuleType) or inspect.isroutine(real)
    return str(real.__name__) if is_named else f"an object of type {type(real).__name__}"


class World:
    def __init__(self, recording: "Recording") -> None:
        self.recording = recording
        self.draft = recording.draft
        self.admitted: dict[int, Any] = {}
        self._copies: dict[int, FunctionType] = {}
        self.watches = Watches(recording)

    def release(self) -> None:
        """Breaks the cycles, which would keep the arguments alive until the next collection."""
        self.admitted.clear()
        self._copies.clear()
        self.watches.clear()

    def _derive(self, function: Callable[..., Any], *places: int) -> int:
        return self.draft.check(Kind.CALL, self.draft.constant(function), *places)

    def attribute_place(self, place: int, name: str) -> int:
        return self.draft.check(Kind.ATTRIBUTE, place, self.draft.constant(sys.intern(name)))

    def item_place(self, place: int, key: object) -> int:
        return self.draft.check(Kind.ITEM, place, self.draft.constant(key))

    def ask(self, function: Callable[..., Any], place: int, real: Any, *others: object) -> Any:
        """Returns `function(real, *others)`, and checks that it stays the same."""
        answer = function(real, *others)
        others_places = map(self.draft.constant, others)
        self.draft.expect(Kind.EQUAL, self._derive(function, place, *others_places), answer)
        return answer

    def load(self, place: int, real: object, name: str) -> Any:
        try:
            value = getattr(real, name)
        except AttributeError:
            self.ask(hasattr, place, real, name)
            raise
        return self.admit(self.attribute_place(place, name), value)

    def admit(self, place: int, real: Any, depth: int = 0) -> Any:
        """Returns what the recorded code gets for the object that the checks find at `place`."""
        if place not in self.admitted:
            self.recording.check_length()
            self.admitted[place] = self._stand_in(place, real, depth)
        return self.admitted[place]

    def _stand_in(self, place: int, real: Any, depth: int) -> Any:
        kind = type(real)
        if knowledge.is_constant(real):
            self.draft.expect(Kind.EQUAL, place, real)
            return real
        is_library = knowledge.is_library(real) and kind is not MethodType
        if kind is FunctionType and real.__code__ is _FUSED_CODE:
            self.draft.expect(Kind.SAME, self.attribute_place(place, "__code__"), _FUSED_CODE)
            return self.load(place, real, "__wrapped__")
        replacement = self._replacement_for(real)
        is_transparent = knowledge.is_transparent(real)
        if (
            replacement
            or is_transparent
            or isinstance(real, type)
            or (is_library and callable(real))
        ):
            self.draft.expect(Kind.SAME, place, real)
            if replacement or is_transparent:
                return replacement or real
            stand_in = Data if is_library else Outside
            return stand_in(self.recording, self.draft.constant(real), real)

        self.draft.expect(Kind.TYPE, place, kind)
        if knowledge.is_number(real):
            return Number(self.recording, place, real)
        if is_library:
            return Data(self.recording, place, real)
        if kind is slice:
            return slice(*(self.load(place, real, name) for name in ("start", "stop", "step")))
        if kind in (tuple, list, dict) and len(real) <= _MOST_ITEMS and depth < _DEEPEST:
            if kind is not dict:
                items = self.items(place, real, depth)
                return items if kind is tuple else self.watches.watched(list(items))
            if all(type(key) in (str, int) for key in real):
                return self.watches.watched(self.entries(place, real, depth))
        return Outside(self.recording, place, real)

    def items(self, place: int, real: Any, depth: int = 0) -> tuple[Any, ...]:
        return tuple(
            self.admit(self.item_place(place, index), real[index], depth + 1)
            for index in range(self.ask(len, place, real))
        )

    def entries(self, place: int, real: dict[Any, Any], depth: int = 0) -> dict[Any, Any]:
        keys = self.ask(tuple, place, real)
        return {key: self.admit(self.item_place(place, key), real[key], depth + 1) for key in keys}

    # Built-ins that would look at a stand-in itself

    def _replacement_for(self, real: object) -> Callable[..., Any] | None:
        replacements: dict[int, Callable[..., Any]] = {
            id(isinstance): self._is_instance,
            id(type): self._type_of,
            id(getattr): self._get,
            id(hasattr): lambda value, name: self._get(value, name, MISSING) is not MISSING,
            id(callable): lambda value: self._is_instance(value, Callable),
        }
        return replacements.get(id(real))

    def _get(self, value: object, name: str, *default: object) -> Any:
        if not isinstance(value, StandIn):
            return getattr(value, name, *default)
        try:
            return self.recording.attribute(value, name)
        except AttributeError:
            if not default:
                raise
            return default[0]

    def _is_instance(self, value: object, classes: Any) -> bool:
        def real_of(item: Any) -> Any:
            if type(item) is tuple:
                return tuple(map(real_of, item))
            return held(item).real if isinstance(item, StandIn) else item

        if type(value) is Data:
            self.recording.layout(value, type)
        return isinstance(real_of(value), real_of(classes))

    def _type_of(self, value: object) -> Any:
        if type(value) is Data:
            self.recording.layout(value, type)
        kind = type(held(value).real if isinstance(value, StandIn) else value)
        return self.admit(self.draft.constant(kind), kind)

    # Objects

    def store(self, owner: StandIn, name: str, value: object) -> None:
        real = held(owner).real
        is_plain = (
            type(owner) is Outside
            and not isinstance(type(real).__setattr__, FunctionType)
            and not isinstance(inspect.getattr_static(real, name, None), property)
        )
        before = getattr(owner, name, MISSING) if is_plain else MISSING
        self.watches.require_same(before, value, f"the attribute {name!r}")

    def _refuse_use(self, verb: str, real: object) -> NoReturn:
        self.recording.refuse(
            f"{verb} {_describe(real)}, whose effects cannot be recorded. Do that outside, and "
            "pass in the result."
        )

    def pass_on(self, owner: StandIn) -> int:
        """Returns the place of an object for a library's function, which must not run its code."""
        real = held(owner).real
        if type(real) not in (tuple, list):
            self._refuse_use("hands a library", real)
        return held(owner).place

    def attribute(self, owner: Outside, name: str) -> Any:
        place, real = held(owner).place, held(owner).real
        kind = type(real)
        if isinstance(real, ModuleType | enum.Enum | enum.EnumType):
            return self.load(place, real, name)
        found = inspect.getattr_static(real, name, MISSING)
        if isinstance(found, property) and not isinstance(real, type):
            property_place = self.attribute_place(self.draft.constant(kind), name)
            return self.load(property_place, found, "fget")(owner)
        is_computed = hasattr(type(found), "__get__") and not (
            isinstance(found, _PLAIN_DESCRIPTORS) or type(found).__name__ == "_tuplegetter"
        )
        if (
            is_computed
            or isinstance(kind.__getattribute__, FunctionType)
            or (found is MISSING and hasattr(kind, "__getattr__"))
        ):
            self._refuse_use(f"uses {name!r} of", real)
        return self.load(place, real, name)

    def special(self, owner: Outside, name: str, others: tuple[Any, ...]) -> Any:
        place, real = held(owner).place, held(owner).real
        kind = type(real)
        method = getattr(kind, name, None)
        if isinstance(method, FunctionType):
            return self.load(self.draft.constant(kind), kind, name)(owner, *others)
        if name == "__ne__" and method is object.__ne__:
            return not (owner == others[0])  # noqa: SIM201
        if name == "__eq__" and method in (object.__eq__, type.__eq__):
            if type(others[0]) is not Outside:
                return NotImplemented
            same = self._derive(operator.is_, place, held(others[0]).place)
            return self.admit(same, real is held(others[0]).real)
        if name == "__bool__" and method is None:
            return not hasattr(kind, "__len__") or self.special(owner, "__len__", ()) != 0
        if name == "__contains__" and kind in (set, frozenset) and type(others[0]) is str:
            return self.ask(operator.contains, place, real, others[0])
        if isinstance(real, tuple) or kind in (list, dict):
            if name == "__len__":
                return self.ask(len, place, real)
            if name == "__getitem__" and type(others[0]) is not Data:
                key_place, key = self.recording.lower(others[0], [])
                if self.draft.is_known(key_place):
                    return self.admit(self.draft.check(Kind.ITEM, place, key_place), real[key])
            if name == "__iter__" and kind is not dict:
                return iter(self.items(place, real))
        if method is not None or not others or name.endswith(("item__", "contains__")):
            self._refuse_use(f"uses {name} of", real)
        return NotImplemented  # The other operand may have the operator.

    def call(self, owner: Outside, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        place, real = held(owner).place, held(owner).real
        if type(real) is FunctionType:
            if place not in self._copies:
                self._copies[place] = copy_function(self, place, real)
            return self._copies[place](*arguments, **keywords)
        if type(real) is MethodType:
            function, instance = (self.load(place, real, name) for name in ("__func__", "__self__"))
            return function(instance, *arguments, **keywords)
        if type(real) is functools.partial:
            function, bound, named = (
                self.load(place, real, name) for name in ("func", "args", "keywords")
            )
            return function(*bound, *arguments, **named | keywords)
        if isinstance(real, type) or not isinstance(type(real).__call__, FunctionType):
            self._refuse_use("calls", real)
        method = self.load(self.draft.constant(type(real)), type(real), "__call__")
        return method(owner, *arguments, **keywords)
