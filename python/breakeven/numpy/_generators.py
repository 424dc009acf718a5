"""NumPy's random generators, returning our arrays."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy

from ._catalogue import Native
from ._dispatch import StandIn, ndarray, pair
from ._draws import DRAWS


def _shuffler(in_numpy: Callable[..., None], position: int) -> Any:
    """A list that holds our arrays would reach NumPy as a copy, and so stay as it is."""
    for_arrays = pair("random.shuffle", in_numpy)

    @functools.wraps(in_numpy)
    def shuffle(*arguments: Any, **keywords: Any) -> None:
        shuffled = arguments[position] if len(arguments) > position else keywords.get("x")
        (in_numpy if isinstance(shuffled, list) else for_arrays)(*arguments, **keywords)

    return shuffle


def _reduce(self: Any) -> tuple[Any, ...]:
    """NumPy's would give copies of NumPy's own class, whose `shuffle` repeats our arrays' rows."""
    _, arguments, *state = self._original.__reduce__(self)
    return Generator if isinstance(self, Generator) else RandomState, arguments, *state


def _subclass(original: type, natives: dict[str, Native]) -> Any:
    """A subclass, so that SciPy and others take its instances for NumPy's."""
    members: dict[str, Any] = {
        name: pair(f"random.{original.__name__}.{name}", method, natives.get(name), is_method=True)
        for name, method in vars(original).items()
        if not name.startswith("_") and inspect.isroutine(method)
    }
    members |= {
        "shuffle": _shuffler(vars(original)["shuffle"], 1),
        "__reduce__": _reduce,
        "_original": original,
        "__doc__": original.__doc__,
        "__module__": "breakeven.numpy.random",
    }
    return StandIn(original.__name__, (original,), members)


Generator = _subclass(numpy.random.Generator, DRAWS)
RandomState = _subclass(numpy.random.RandomState, {})
shuffle = _shuffler(numpy.random.shuffle, 0)


def default_rng(seed: Any = None) -> Any:
    """Returns a Generator with the stream of `numpy.random.default_rng(seed)`."""
    # One of NumPy's own becomes one of ours, which draws from the same state.
    if isinstance(seed, numpy.random.Generator) and type(seed) is not numpy.random.Generator:
        return seed
    if type(seed) is ndarray:
        seed = numpy.asarray(seed)
    return Generator(numpy.random.default_rng(seed).bit_generator)
