"""NumPy's signatures over our functions that make, copy and fill arrays."""

from typing import Any

import numpy

from .. import _core as be
from .. import _numpy_core, _views
from .._core import Array
from ._arguments import our_dtype, require

_NUMBERS = (bool, int, float, complex, numpy.number, numpy.bool)


def _cast(a: Array, dtype: Any, copy: bool) -> Array:
    dtype = a.dtype if dtype is None else our_dtype(dtype)
    if dtype == a.dtype:
        return a.copy() if copy else a
    return be.astype(a, dtype)


def _exact(value: Any, dtype: Any) -> Any:
    """Returns `value`, a number, cast by NumPy."""
    require(isinstance(value, _NUMBERS))
    return numpy.full((), value, dtype)[()]


def empty(shape: Any, dtype: Any = None) -> Array:
    return be.empty(shape, dtype=our_dtype(dtype))


def zeros(shape: Any, dtype: Any = None) -> Array:
    return be.zeros(shape, dtype=our_dtype(dtype))


def ones(shape: Any, dtype: Any = None) -> Array:
    return be.ones(shape, dtype=our_dtype(dtype))


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Array:
    value = _exact(fill_value, dtype)
    require(isinstance(value, numpy.generic))
    return be.full(shape, value, dtype=our_dtype(value.dtype))


def empty_like(prototype: Array, /, dtype: Any = None) -> Array:
    return be.empty_like(prototype, dtype=our_dtype(dtype))


def zeros_like(a: Array, dtype: Any = None) -> Array:
    return be.zeros_like(a, dtype=our_dtype(dtype))


def ones_like(a: Array, dtype: Any = None) -> Array:
    return be.ones_like(a, dtype=our_dtype(dtype))


def full_like(a: Array, fill_value: Any, dtype: Any = None) -> Array:
    return full(a.shape, fill_value, a.dtype.name if dtype is None else dtype)


def arange(*bounds: Any, dtype: Any = None) -> Array:
    require(len(bounds) <= 3 and all(type(bound) in (int, float) for bound in bounds))
    require(all(abs(bound) < 2**63 for bound in bounds))
    # NumPy rounds the bounds to the dtype first.
    require(dtype is None or all(type(bound) is int for bound in bounds))
    require(dtype is None or our_dtype(dtype) in (be.int64, be.float64))
    return be.arange(*bounds, dtype=our_dtype(dtype))


def linspace(start: Any, stop: Any, num: int, endpoint: bool = True) -> Array:
    require(type(start) in (int, float) and type(stop) in (int, float))
    return be.linspace(start, stop, num, endpoint=endpoint)


def eye(N: int, M: int | None = None, k: int = 0, dtype: Any = None) -> Array:
    return be.eye(N, M, k=k, dtype=our_dtype(dtype))


def identity(n: int, dtype: Any = None) -> Array:
    return eye(n, dtype=dtype)


def meshgrid(*vectors: Array, indexing: Any = "xy") -> tuple[Array, ...]:
    return _views.meshgrid(*vectors, indexing=indexing)


def tril(m: Array, k: int = 0) -> Array:
    return be.tril(m, k=k)


def triu(m: Array, k: int = 0) -> Array:
    return be.triu(m, k=k)


def array(a: Any, /, dtype: Any = None, *, copy: bool | None = True) -> Array:
    require(copy in (True, None))
    if isinstance(a, list | tuple):
        require(all(isinstance(part, Array) for part in a))
        # With three dtypes, NumPy's result depends on their order.
        require(dtype is not None or len({part.dtype for part in a}) <= 2)
        return be.stack([_cast(part, dtype, False) for part in a])
    require(isinstance(a, Array))
    return _cast(a, dtype, bool(copy))


def asarray(a: Array, /, dtype: Any = None, *, copy: bool | None = None) -> Array:
    return array(a, dtype, copy=copy)


def ascontiguousarray(a: Array, /, dtype: Any = None) -> Array:
    require(a.ndim)
    return _cast(a, dtype, not _numpy_core.is_row_major(a))


def copy(a: Array, /, order: str = "C") -> Array:
    require(order == "C")
    return a.copy()


def astype(a: Array, /, dtype: Any, *, copy: bool = True) -> Array:
    return _cast(a, numpy.dtype(dtype), copy)


def copyto(dst: Array, src: Array) -> None:
    require(isinstance(src, Array) and src.dtype == dst.dtype)
    dst[...] = src


def fill(a: Array, value: Any, /) -> None:
    element = numpy.empty((), a.dtype.name)
    element.fill(value)
    a[...] = element[()]
