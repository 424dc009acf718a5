"""NumPy's signatures over our element-wise functions, reductions and sorting."""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy

import breakeven as be

from .._core import Array
from ._arguments import our_dtype, require
from ._layout import iscomplexobj

_Function = Callable[..., Array]
_Count: Any = type(numpy.count_nonzero(1))  # It depends on NumPy's version.


def _floats(x: Any) -> Array:
    """Returns `x` if it is an array of float32 or float64."""
    require(isinstance(x, Array) and x.dtype in (be.float32, be.float64))
    return x  # type: ignore[no-any-return]


UFUNCS: dict[str, _Function] = {
    "fabs": lambda x, /: be.abs(_floats(x)),
    "rint": lambda x, /: be.round(_floats(x)),
    "deg2rad": lambda x, /: _floats(x) * (math.pi / 180),
    "radians": lambda x, /: _floats(x) * (math.pi / 180),
    "rad2deg": lambda x, /: _floats(x) * (180 / math.pi),
    "degrees": lambda x, /: _floats(x) * (180 / math.pi),
}


def apply_outer(function: _Function, first: Any, second: Any, /) -> Array:
    first, second = be.asarray(first), be.asarray(second)
    return function(be.reshape(first, first.shape + (1,) * second.ndim), second)


def outer(a: Any, b: Any) -> Array:
    return be.reshape(a, (-1, 1)) * be.reshape(b, -1)


def real(val: Array) -> Array:
    return be.real(val) if iscomplexobj(val) else val


def imag(val: Array) -> Array:
    require(iscomplexobj(val))
    return be.imag(val)


def conjugate_method(a: Array, /) -> Array:
    return be.conj(a) if iscomplexobj(a) else a


def where(*operands: Any) -> Any:
    result: Any = be.where(*operands)
    require(len(operands) == 1 or result.ndim)
    return result


def clip(a: Any, a_min: Any, a_max: Any) -> Array:
    return be.clip(a, a_min, a_max)


def round_to(a: Array, decimals: int = 0) -> Array:
    require(type(decimals) is int and 0 <= decimals <= 10)
    scale = 10.0**decimals
    return be.round(_floats(a) * scale) / scale if decimals else be.round(_floats(a))


def isclose(a: Array, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> Array:
    a = _floats(a)
    other: Any = b if type(b) is float else _floats(b)
    is_near = be.less_equal(abs(a - other), atol + rtol * abs(other))
    return is_near & be.isfinite(other) | be.equal(a, other)


def allclose(a: Array, b: Any, rtol: float = 1e-5, atol: float = 1e-8) -> bool:
    return bool(be.all(isclose(a, b, rtol, atol)))


def _plain(function: _Function, default_axis: int | None = None) -> _Function:
    def reduce(a: Array, axis: Any = default_axis, *, keepdims: bool = False) -> Array:
        require(a.size and not isinstance(axis, list))
        return function(a, axis=axis, keepdims=keepdims)

    return reduce


def _position(function: _Function) -> _Function:
    def reduce(a: Array, axis: int | None = None, *, keepdims: bool = False) -> Array:
        return function(a, axis=axis if axis is None else operator.index(axis), keepdims=keepdims)

    return reduce


def _total(function: _Function, default_axis: int | None = None) -> _Function:
    def reduce(
        a: Array, axis: Any = default_axis, dtype: Any = None, *, keepdims: bool = False
    ) -> Array:
        require(a.size and not isinstance(axis, list))
        return function(a, axis=axis, dtype=our_dtype(dtype), keepdims=keepdims)

    return reduce


def _spread(function: _Function) -> _Function:
    def reduce(a: Array, axis: Any = None, *, ddof: float = 0, keepdims: bool = False) -> Array:
        require(a.size and not isinstance(axis, list))
        return function(a, axis=axis, correction=ddof, keepdims=keepdims)

    return reduce


def count_nonzero(a: Array, axis: Any = None, *, keepdims: bool = False) -> Any:
    counts = be.count_nonzero(a, axis=axis, keepdims=keepdims)
    return _Count(int(counts)) if axis is None and not keepdims else counts


ptp = _plain(lambda a, **options: be.max(a, **options) - be.min(a, **options))

REDUCTIONS: dict[str, _Function] = {
    **{name: _plain(getattr(be, name)) for name in ("all", "any", "max", "mean", "min")},
    "argmax": _position(be.argmax),
    "argmin": _position(be.argmin),
    "amax": _plain(be.max),
    "amin": _plain(be.min),
    "sum": _total(be.sum),
    "prod": _total(be.prod),
    "std": _spread(be.std),
    "var": _spread(be.var),
    "add.reduce": _total(be.sum, 0),
    "multiply.reduce": _total(be.prod, 0),
    "maximum.reduce": _plain(be.max, 0),
    "minimum.reduce": _plain(be.min, 0),
    "logical_and.reduce": _plain(be.all, 0),
    "logical_or.reduce": _plain(be.any, 0),
}


def _along(a: Array, axis: int | None) -> tuple[Array, int]:
    return (be.reshape(a, -1), 0) if axis is None else (a, axis)


def cumsum(a: Array, axis: int | None = None, dtype: Any = None) -> Array:
    a, axis = _along(a, axis)
    return be.cumulative_sum(a, axis=axis, dtype=our_dtype(dtype))


def cumprod(a: Array, axis: int | None = None, dtype: Any = None) -> Array:
    a, axis = _along(a, axis)
    return be.cumulative_prod(a, axis=axis, dtype=our_dtype(dtype))


def _is_stable(kind: str | None, stable: bool | None) -> bool:
    require(kind is None or (stable is None and kind in ("quicksort", "mergesort", "stable")))
    return bool(stable) or kind in ("mergesort", "stable")


def sort(
    a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Array:
    a, axis = _along(a, axis)
    return be.sort(a, axis=axis, stable=_is_stable(kind, stable))


def sort_in_place(
    a: Array, /, axis: int = -1, kind: str | None = None, *, stable: bool | None = None
) -> None:
    require(axis is not None)
    a[...] = sort(a, axis, kind, stable=stable)


def argsort(
    a: Array, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
) -> Array:
    a, axis = _along(a, axis)
    return be.argsort(a, axis=axis, stable=_is_stable(kind, stable))


def searchsorted(a: Any, v: Array, side: Any = "left") -> Array:
    require(isinstance(v, Array))
    return be.searchsorted(a, v, side=side)


def isin(element: Any, test_elements: Any, *, invert: bool = False) -> Array:
    return be.isin(be.asarray(element), be.asarray(test_elements), invert=invert)


def unique(ar: Array, *, return_counts: bool = False) -> Any:
    # NumPy merges NaNs, which the standard keeps apart.
    require(numpy.dtype(ar.dtype.name).kind in "biu" or not be.any(be.isnan(ar)))
    return tuple(be.unique_counts(ar)) if return_counts else be.unique_values(ar)
