"""What recorded code gets in place of real values. Each passes all uses on to its recording."""

import math
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .knowledge import BINARY_OPERATORS, COMPARISONS, UNARY_OPERATORS

if TYPE_CHECKING:
    from .recording import Recording

MISSING = object()


@dataclass(slots=True)
class Held:
    recording: "Recording"
    place: int
    real: Any
    origin: object = None  # The stand-in that operators such as `+=` have updated to give this.


class StandIn:
    __slots__ = ("_breakeven_held",)
    __array_ufunc__ = None  # So NumPy's scalars leave their operators to ours.
    _breakeven_held: Held

    def __init__(self, recording: "Recording", place: int, real: object) -> None:
        object.__setattr__(self, "_breakeven_held", Held(recording, place, real))

    def __getattr__(self, name: str) -> Any:
        if name in ("__array_struct__", "__array_interface__", "__array__"):
            raise AttributeError(name)
        return self._breakeven_held.recording.attribute(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        self._breakeven_held.recording.outside.store(self, name, value)

    def __delattr__(self, name: str) -> None:
        self._breakeven_held.recording.refuse_change(f"the attribute {name!r}")


class Number(StandIn):
    """A number from outside, or one computed from such. It is pinned only if its value is read."""

    __slots__ = ()


class Data(StandIn):
    """An array, another object of a library, or anything computed from one."""

    __slots__ = ()

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        return held(self).recording.call(self, arguments, keywords)

    def __getitem__(self, key: object) -> Any:
        return held(self).recording.item(self, key)

    def __setitem__(self, key: object, value: object) -> None:
        held(self).recording.call(operator.setitem, (self, key, value), {})

    def __len__(self) -> int:
        return int(held(self).recording.layout(self, len))

    def __iter__(self) -> Iterator[Any]:
        return held(self).recording.items(self)


class Outside(StandIn):
    """A module, function or object of the program. It can be read and called, but not changed."""

    __slots__ = ()

    def __call__(self, /, *arguments: object, **keywords: object) -> Any:
        return held(self).recording.outside.call(self, arguments, keywords)


def held(stand_in: StandIn) -> Held:
    return stand_in._breakeven_held


def _operator(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: StandIn, *others: object) -> Any:
        operands = (*others, self) if is_reflected else (self, *others)
        return held(self).recording.operate(function, operands)

    return method


def _in_place(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: Data, other: object) -> Any:
        result = held(self).recording.operate(function, (self, other))
        if type(result) is Data and held(result).real is held(self).real:
            origin = held(self).origin
            held(result).origin = self if origin is None else origin
        return result

    return method


def _reader(function: Callable[..., Any]) -> Callable[..., Any]:
    def method(self: StandIn, *others: object, **keywords: object) -> Any:
        return function(held(self).recording.value_of(self), *others, **keywords)

    return method


def _special(name: str) -> Callable[..., Any]:
    return lambda self, *others: held(self).recording.outside.special(self, name, others)


def _attach() -> None:
    shared: dict[str, Any] = {}
    for name in [*BINARY_OPERATORS, *COMPARISONS, *UNARY_OPERATORS]:
        shared[name] = _operator(getattr(operator, f"__{name}__"))
    for name in BINARY_OPERATORS:
        shared[f"r{name}"] = _operator(getattr(operator, f"__{name}__"), is_reflected=True)
    shared |= {"divmod": _operator(divmod), "rdivmod": _operator(divmod, is_reflected=True)}
    rounders: list[Callable[..., Any]] = [round, math.floor, math.ceil, math.trunc]
    shared |= {function.__name__: _operator(function) for function in rounders}
    readers: list[Any] = [bool, int, float, complex, operator.index, hash, str, repr, format]
    shared |= {function.__name__: _reader(function) for function in readers}
    of_data = {f"i{name}": _in_place(getattr(operator, f"i{name}")) for name in BINARY_OPERATORS}
    of_data |= {name: _reader(bool) for name in ("array", "contains")}
    specials = [*shared, *of_data, "getitem", "setitem", "delitem", "len", "iter", "next"]
    of_outside = {name: _special(f"__{name}__") for name in specials}
    for kind, methods in ((Number, shared), (Data, shared | of_data), (Outside, of_outside)):
        for name, method in methods.items():
            setattr(kind, f"__{name}__", method)


_attach()
