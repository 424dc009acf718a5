"""NumPy's signatures over our functions that describe and rearrange arrays."""

import operator
from collections.abc import Sequence
from typing import Any

from .. import _core as be
from .. import _numpy_core
from .._core import Array
from ._arguments import require
from ._creation import full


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
