"""Runs a function on stand-ins, doing its work for real and writing it to a tape."""

import operator
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any, NoReturn

from .. import _core
from . import knowledge
from .outside import World
from .stand_ins import Data, Number, Outside, StandIn, held
from .tape import ARGUMENTS, FUNCTION, KEYWORDS, Draft, Kind

_MOST_STEPS = 100_000
_LAYOUT = {
    name: operator.attrgetter(name)
    for name in ("shape", "ndim", "size", "dtype", "itemsize", "nbytes")
}
_LAYOUT_FUNCTIONS = ("shape", "ndim", "size", "iscomplexobj", "isrealobj", "isscalar")
_BYTES_OF = operator.methodcaller("tobytes")


def _confirm(name: str, read: Callable[[Any], Any], value: object, expected: object) -> None:
    found = read(value)
    if found != expected:
        raise TypeError(
            f"fused: {name} reads a shape or dtype that depends on an array's elements: it was "
            f"{expected}, and is now {found}. Read it outside the function."
        )


def _make_dict(keys: tuple[object, ...], values: tuple[object, ...]) -> dict[object, object]:
    return dict(zip(keys, values, strict=True))


class Recording:
    def __init__(self, name: str) -> None:
        self.name = name
        self.draft = Draft()
        self.outside = World(self)
        self.refusal: TypeError | None = None
        # The places whose layouts or values may decide the layout of each result.
        self._causes: dict[int, list[int]] = {}

    def refuse(self, problem: str) -> NoReturn:
        # It is kept, as code in C may swallow it.
        self.refusal = TypeError(f"fused: {self.name} {problem}")
        raise self.refusal

    def refuse_change(self, what: str) -> NoReturn:
        self.refuse(
            f"changes {what}, which a replay would not do. Return the new value, or write into an "
            "array."
        )

    def _refuse_branch(self) -> NoReturn:
        self.refuse(
            "branches on an array's elements, or reads them as a Python value. They may differ at "
            "the next call: use where(), or do this outside the function."
        )

    def check_length(self) -> None:
        if self.draft.place_count > _MOST_STEPS:
            self.refuse(f"takes more than {_MOST_STEPS:,} steps. Fuse only the body of its loop.")

    def value_of(self, stand_in: StandIn) -> Any:
        """Returns the real number, on which the tape depends from now on."""
        place, real = held(stand_in).place, held(stand_in).real
        if type(stand_in) is not Number:
            self._refuse_branch()
        if type(real) in (int, float):
            self.draft.expect(Kind.EQUAL, place, real)
        else:  # `==` would miss the sign of a zero.
            self.outside.ask(repr if type(real) is complex else _BYTES_OF, place, real)
        return real

    def layout(self, data: Data, read: Callable[[Any], Any]) -> Any:
        """Returns a shape, a dtype or the like, on which the tape depends from now on."""
        place, real = held(data).place, held(data).real
        if self.draft.is_known(place):
            return self.outside.ask(read, place, real)
        value = read(real)
        pending = [place]
        while pending:
            cause = pending.pop()
            pending += self._causes.pop(cause, ())
            known = self.outside.admitted.get(cause)
            if type(known) is Number:
                self.value_of(known)
            elif type(known) is Data and hasattr(held(known).real, "shape"):
                self.layout(known, _LAYOUT["shape"])
                self.layout(known, _LAYOUT["dtype"])
        # With those the same, only elements can change it, as a mask's do.
        constants = [self.draft.constant(item) for item in (_confirm, self.name, read, value)]
        self.draft.work(Kind.CALL, *constants[:3], place, constants[3])
        return value

    def attribute(self, owner: StandIn, name: str) -> Any:
        if type(owner) is Outside:
            return self.outside.attribute(owner, name)
        place, real = held(owner).place, held(owner).real
        if type(owner) is Number:
            value = getattr(real, name)
            if callable(value):
                return getattr(self.value_of(owner), name)
            return self.outside.load(place, real, name)
        assert type(owner) is Data
        if name in ("base", "resize"):
            self.refuse(f"uses an array's `{name}`. Do that outside the function.")
        if name in _LAYOUT and hasattr(real, name) and not isinstance(real, type):
            return self.layout(owner, _LAYOUT[name])
        if name == "device" and knowledge.is_array(real) and self.draft.is_known(place):
            return self.outside.load(place, real, name)
        try:
            value = getattr(real, name)
        except AttributeError:
            self.layout(owner, type)
            raise
        name_place = self.draft.constant(sys.intern(name))
        return self._result(
            self.draft.work(Kind.ATTRIBUTE, place, name_place, is_pure=True), value, [owner]
        )

    def item(self, owner: Data, key: object) -> Any:
        seen: list[StandIn] = [owner]
        key_place, real_key = self.lower(key, seen)
        value = held(owner).real[real_key]
        place = self.draft.work(Kind.ITEM, held(owner).place, key_place, is_pure=True)
        return self._result(place, value, seen, floats_count=True)  # As in `mgrid[0:1:step]`.

    def items(self, owner: Data) -> Iterator[Any]:
        real = held(owner).real
        if not (knowledge.is_array(real) or isinstance(real, tuple | list)):
            self.refuse(f"iterates over a {type(real).__name__}. Iterate over an array instead.")
        return (owner[index] for index in range(len(owner)))

    def operate(self, function: Callable[..., Any], operands: tuple[Any, ...]) -> Any:
        kinds = set(map(type, operands))
        if Outside in kinds:
            return NotImplemented
        if Data in kinds:
            return self.call(function, operands, {})
        if kinds & {list, tuple, str, bytes}:  # As in `n * [x]`.
            return function(*(self.value_of(x) if type(x) is Number else x for x in operands))
        return self.call(function, operands, {}, is_arithmetic=True)

    def call(
        self,
        function: Any,
        arguments: tuple[Any, ...],
        keywords: dict[str, Any],
        is_arithmetic: bool = False,
    ) -> Any:
        seen: list[StandIn] = []
        if type(function) is Data:
            function_place, function = self.lower(function, seen)
        else:
            function_place = self.draft.constant(function)
        name = getattr(function, "__name__", None)
        is_fixed = function_place < 0
        if (
            is_fixed
            and name in _LAYOUT_FUNCTIONS
            and [*map(type, arguments)] == [Data]
            and not keywords
        ):
            return self.layout(arguments[0], function)
        # A long list is an Outside, whose items the checks load before any work.
        if name == "shuffle" and {list, Outside} & {*map(type, [*arguments, *keywords.values()])}:
            self.refuse_change("a list by shuffling it")
        lowered = [self.lower(value, seen) for value in (*arguments, *keywords.values())]
        places = [function_place, *(place for place, _ in lowered)]
        reals = [real for _, real in lowered]
        count = len(arguments)
        result = function(*reals[:count], **dict(zip(keywords, reals[count:], strict=True)))
        kind = Kind.CALL_WITH_KEYWORDS if keywords else Kind.CALL
        if keywords:
            places.append(self.draft.constant(tuple(keywords)))

        if is_fixed and (is_arithmetic or knowledge.is_arithmetic(function, result)):
            has_data = any(type(operand) is Data for operand in seen[0 if is_arithmetic else 1 :])
            if not has_data and all(map(self.draft.is_known, places)):
                if max(places) < 0:
                    return result
                return self.outside.admit(self.draft.check(kind, *places), result)
        op = knowledge.op_of(function, reals, result) if is_fixed and not keywords else None
        if op is not None:
            seen = [operand for operand in seen if type(operand) is not Number]
        place = self.draft.work(kind, *places, op=op)
        if isinstance(result, ModuleType):  # From `__array_namespace__`.
            return self.outside.admit(self.draft.constant(result), result)
        return self._result(place, result, seen, floats_count=name == "arange")

    def _result(
        self, place: int, real: object, sources: list[StandIn], floats_count: bool = False
    ) -> Data | None:
        self.check_length()
        if type(real) is bool:  # No stand-in could notice `is True`.
            self._refuse_branch()
        self._causes[place] = [
            held(source).place
            for source in sources
            if floats_count or not isinstance(held(source).real, float)
        ]
        return None if real is None else Data(self, place, real)

    def lower(self, value: Any, seen: list[StandIn], is_result: bool = False) -> tuple[int, Any]:
        """Returns the place and the real form of a value, and adds its stand-ins to `seen`."""
        kind = type(value)
        if isinstance(value, StandIn):
            real = held(value).real
            if kind is Outside and not is_result:
                return self.outside.pass_on(value), real
            seen.append(value)
            return held(value).place, real
        if kind in (tuple, list, slice, dict):
            return self._lower_container(value, seen, is_result)
        is_immutable = knowledge.is_number(value) or knowledge.is_constant(value)
        if not (is_immutable or (isinstance(value, type) and knowledge.is_transparent(value))):
            verb = "returns" if is_result else "passes to an array function"
            self.refuse(
                f"{verb} a {kind.__name__} that it has made. Only arrays, numbers, strings, and "
                "tuples, lists and dicts of them can be replayed."
            )
        return self.draft.constant(value), value

    def _lower_container(self, value: Any, seen: list[StandIn], is_result: bool) -> tuple[int, Any]:
        def lower(items: Any) -> tuple[int, Any]:
            return self.lower(items, seen, is_result)

        build: Callable[..., Any]
        if type(value) is list:
            build, parts = list, [lower(tuple(value))]
        elif type(value) is dict:
            build, parts = _make_dict, [lower(tuple(value)), lower(tuple(value.values()))]
        elif type(value) is slice:
            build, parts = slice, [lower(part) for part in (value.start, value.stop, value.step)]
        else:
            build, parts = (lambda *items: items), [lower(item) for item in value]
        places = [place for place, _ in parts]
        real: Any = build(*(item for _, item in parts))
        is_immutable = type(value) in (tuple, slice)
        if is_immutable and all(place < 0 for place in places):
            return self.draft.constant(real), real
        kind = Kind.TUPLE if type(value) is tuple else Kind.CALL
        if kind is Kind.CALL:
            places.insert(0, self.draft.constant(build))
        if is_immutable and all(map(self.draft.is_known, places)):
            return self.draft.check(kind, *places), real
        return self.draft.work(kind, *places, is_pure=True), real


def record(
    function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> tuple[Any, _core._Tape, tuple[object, ...]]:
    """Calls the function. Returns its result, a tape, and the constants to run that with."""
    recording = Recording(getattr(function, "__name__", type(function).__name__))
    outside = recording.outside
    try:
        result = outside.admit(FUNCTION, function)(
            *outside.items(ARGUMENTS, arguments), **outside.entries(KEYWORDS, keywords)
        )
        if recording.refusal is not None:
            raise recording.refusal
        outside.watches.check_unchanged()
        place, real = recording.lower(result, [], is_result=True)
        return real, recording.draft.finish(place), tuple(recording.draft.constants)
    finally:
        outside.release()
