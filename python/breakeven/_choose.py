"""`choose`: places the calls of a function that has a version for the CPU and one for CUDA."""

import functools
import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

from . import _core
from ._core import Array

_SECONDS_BEFORE_RETRYING = 30


def _is_numpy_scalar(value: object) -> bool:
    return isinstance(value, getattr(sys.modules.get("numpy"), "generic", ()))


def _is_array(value: object) -> bool:
    return hasattr(type(value), "__dlpack__") and not _is_numpy_scalar(value)


def _is_array_result(value: Any) -> bool:
    """NumPy's numbers count, since CuPy gives arrays in their place."""
    return _is_array(value) or (_is_numpy_scalar(value) and value.dtype.kind in "biufc")


def _borrowed(value: Any) -> Array:
    try:
        return _core.asarray(value, copy=False)
    except ValueError:  # It is misaligned or byte-swapped.
        return _core.asarray(value)


def _to_cupy(x: Array) -> Any:
    return importlib.import_module("cupy").from_dlpack(x)


def _identity(function: Any) -> str:
    """Tells functions apart well enough for their timings, and stays the same between runs."""
    function = getattr(function, "func", function)
    line = getattr(getattr(function, "__code__", None), "co_firstlineno", "")
    name = getattr(function, "__qualname__", type(function).__name__)
    return f"{getattr(function, '__module__', '')}.{name}:{line}"


def _amount(size: Any) -> float:
    try:
        return float(size)
    except (TypeError, ValueError):
        raise TypeError(f"choose: size must return a number, not {type(size).__name__}.") from None


def _run(
    chooser: _core._Chooser,
    choice: _core._Choice,
    function: Callable[..., Any],
    convert: Callable[[Array], Any],
    arguments: tuple[Any, ...],
    keywords: dict[str, Any],
) -> Any:
    inputs = map(convert, choice.take_inputs())
    result = function(
        *[next(inputs) if _is_array(value) else value for value in arguments],
        **{key: next(inputs) if _is_array(value) else value for key, value in keywords.items()},
    )
    is_several = isinstance(result, tuple | list)
    items = list(result) if is_several else [result]
    places = [at for at, x in enumerate(items) if _is_array_result(x)]
    for at, array in zip(places, chooser.end(choice, [items[at] for at in places]), strict=True):
        items[at] = array
    if not is_several:
        return items[0]
    return getattr(type(result), "_make", list if isinstance(result, list) else tuple)(items)


def choose(
    cpu: Callable[..., Any],
    cuda: Callable[..., Any],
    *,
    size: Callable[..., float] | None = None,
    from_dlpack: Callable[[Array], Any] | None = None,
) -> Callable[..., Any]:
    """Returns a function that calls `cpu` or `cuda`, whichever should finish first.

    `cpu` gets NumPy arrays in place of the arguments that are arrays. `cuda` gets CuPy's, or what
    `from_dlpack` makes. Neither may write to them. The arrays that they return become Arrays, which
    stay on that device. `size` gets the same arguments as the call, and returns what the time is
    proportional to; by default that is the number of elements.
    """
    optional = {"size": size, "from_dlpack": from_dlpack}
    for parameter, value in {"cpu": cpu, "cuda": cuda, **optional}.items():
        if not callable(value) and not (value is None and parameter in optional):
            raise TypeError(f"choose: {parameter} must be a function, not {type(value).__name__}.")
    name = getattr(getattr(cpu, "func", cpu), "__name__", type(cpu).__name__)
    chooser = _core._Chooser(name, f"{_identity(cpu)} {_identity(cuda)}")
    last_failure, retry_at = "", 0.0

    @functools.wraps(cpu, updated=())
    def call(*arguments: Any, **keywords: Any) -> Any:
        nonlocal last_failure, retry_at
        arrays = [_borrowed(x) for x in (*arguments, *keywords.values()) if _is_array(x)]
        amount = _amount(size(*arguments, **keywords) if size else sum(x.size for x in arrays))
        choice = chooser.begin(arrays, amount, last_failure if time.monotonic() < retry_at else "")
        if choice.device == "cpu":
            return _run(chooser, choice, cpu, Array.to_numpy, arguments, keywords)
        try:
            return _run(chooser, choice, cuda, from_dlpack or _to_cupy, arguments, keywords)
        except Exception as error:
            if choice.owner != "auto":
                raise
            failure = f"{choice.device} failed: {type(error).__name__}: {error}"
        choice = chooser.begin(arrays, amount, failure)
        result = _run(chooser, choice, cpu, Array.to_numpy, arguments, keywords)
        # Had the CPU's function failed too, the arguments would have been to blame.
        last_failure, retry_at = failure, time.monotonic() + _SECONDS_BEFORE_RETRYING
        return result

    return call
