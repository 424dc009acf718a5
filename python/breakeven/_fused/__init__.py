"""`fused`: records a function once, and replays it while all that it read stays the same."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")
_MOST_RECORDINGS = 16


def fused(function: Callable[_Parameters, _Result], /) -> Callable[_Parameters, _Result]:
    """Returns `function`, recorded at its first call and then replayed with no Python in between.

    Each call reads arguments, globals, closures and attributes anew, and draws new random numbers.
    It records again if a shape, dtype or number that the code has branched on is different. What a
    replay could get wrong, such as a branch on an array's elements, is a TypeError that says why.
    """
    if not callable(function):
        raise TypeError(f"fused: expected a function, not {type(function).__name__}.")
    recordings: list[tuple[Callable[..., Any], object]] = []

    @functools.wraps(function, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal recordings
        for replay, constants in recordings:
            result = replay(constants, function, arguments, keywords)
            if result is not constants:
                return result
        from .recording import record  # Most programs never need it, so they do not load it.

        result, tape, constants = record(function, arguments, keywords)
        recordings = [(tape.run, constants), *recordings[: _MOST_RECORDINGS - 1]]
        return result

    return call
