"""NumPy's signatures over our functions that make and rearrange arrays."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy

from .. import _core as be
from .. import _numpy_core, _views
from .._core import Array

_NUMBERS = (bool, int, float, complex, numpy.number, numpy.bool)


def require(condition: object) -> None:
    """Hands the call over to NumPy unless `condition` holds."""
    if not condition:
        raise TypeError("only NumPy serves these arguments.")


def our_dtype(dtype: Any) -> Any:
    """Reads any of NumPy's spellings. None stays None."""
    if dtype is None:
        return None
    dtype = numpy.dtype(dtype)
    require(dtype.isbuiltin == 1)
    return be.result_type(dtype)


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


def shape(a: Array) -> tuple[int, ...]:
    return a.shape


def ndim(a: Array) -> int:
    return a.ndim


def size(a: Array) -> int:
    return a.size


def iscomplexobj(x: Array) -> bool:
    return x.dtype in (be.complex64, be.complex128)


def isrealobj(x: Array) -> bool:
    return not iscomplexobj(x)


def _with_axes(a: Any, count: int) -> Array:
    x = be.asarray(a)
    return x if x.ndim >= count else be.reshape(x, (1,) * (count - x.ndim) + x.shape)


def atleast_1d(a: Array, /) -> Array:
    return _with_axes(a, 1)


def atleast_2d(a: Array, /) -> Array:
    return _with_axes(a, 2)


def reshape(a: Array, /, shape: Any, *, copy: bool | None = None) -> Array:
    return be.reshape(a, shape, copy=copy)


def reshape_method(a: Array, /, *shape: Any, copy: bool | None = None) -> Array:
    require(shape)
    return be.reshape(a, shape[0] if len(shape) == 1 else shape, copy=copy)


def ravel(a: Array) -> Array:
    return be.reshape(a, -1, copy=not _numpy_core.is_row_major(a))


def flatten(a: Array, /) -> Array:
    return be.reshape(a, -1, copy=True)


def transpose(a: Array, axes: Any = None) -> Array:
    return a.T if axes is None else be.permute_dims(a, axes)


def transpose_method(a: Array, /, *axes: Any) -> Array:
    return transpose(a, axes[0] if len(axes) == 1 else axes or None)


def swapaxes(a: Array, axis1: int, axis2: int) -> Array:
    axes = list(range(a.ndim))
    axes[axis1], axes[axis2] = axes[axis2], axes[axis1]
    return be.permute_dims(a, axes)


def squeeze(a: Array, axis: Any = None) -> Array:
    return be.squeeze(a, axis)


def expand_dims(a: Array, axis: Any) -> Array:
    return be.expand_dims(a, axis)


def flip(m: Array, axis: Any = None) -> Array:
    return be.flip(m, axis=axis)


def flipud(m: Array) -> Array:
    return be.flip(m, axis=0)


def fliplr(m: Array) -> Array:
    return be.flip(m, axis=1)


def roll(a: Array, shift: Any, axis: Any = None) -> Array:
    return be.roll(a, shift, axis=axis)


def tile(A: Array, reps: Any) -> Array:
    return be.tile(A, reps)


def repeat(a: Array, repeats: Any, axis: int | None = None) -> Array:
    return be.repeat(a, repeats, axis=axis)


def diff(a: Array, n: int = 1, axis: int = -1) -> Array:
    return be.diff(a, n=n, axis=axis) if n != 0 else a


def pad(array: Array, pad_width: int, mode: str = "constant", *, constant_values: Any = 0) -> Array:
    width = operator.index(pad_width)
    require(mode == "constant" and width >= 0)
    lengths = tuple(length + 2 * width for length in array.shape)
    padded = full(lengths, constant_values, array.dtype.name)
    padded[tuple(slice(width, width + length) for length in array.shape)] = array
    return padded


def copyto(dst: Array, src: Array) -> None:
    require(isinstance(src, Array) and src.dtype == dst.dtype)
    dst[...] = src


def fill(a: Array, value: Any, /) -> None:
    element = numpy.empty((), a.dtype.name)
    element.fill(value)
    a[...] = element[()]


def flatnonzero(a: Array) -> Array:
    return be.nonzero(be.reshape(a, -1))[0]


def take(a: Array, indices: Any, axis: int | None = None) -> Array:
    require(be.asarray(indices).dtype != be.bool)
    return be.take(a if axis is not None else be.reshape(a, -1), indices, axis=axis or 0)


def take_along_axis(arr: Array, indices: Array, axis: int) -> Array:
    return be.take_along_axis(arr, indices, axis=axis)


def _parts(arrays: Any) -> list[Array]:
    require(isinstance(arrays, list | tuple))
    return [be.asarray(part) for part in arrays]


def concatenate(arrays: Sequence[Array], /, axis: int | None = 0) -> Array:
    require(all(isinstance(part, Array | list) for part in arrays))  # Python numbers are weak.
    return be.concat(_parts(arrays), axis=axis)


def stack(arrays: Sequence[Array], axis: int = 0) -> Array:
    return be.stack(_parts(arrays), axis=axis)


def vstack(tup: Sequence[Array]) -> Array:
    return be.concat([_with_axes(part, 2) for part in _parts(tup)])


def hstack(tup: Sequence[Array]) -> Array:
    parts = [_with_axes(part, 1) for part in _parts(tup)]
    return be.concat(parts, axis=0 if parts[0].ndim == 1 else 1)


def column_stack(tup: Sequence[Array]) -> Array:
    parts = [part if part.ndim > 1 else be.reshape(part, (-1, 1)) for part in _parts(tup)]
    return be.concat(parts, axis=1)
