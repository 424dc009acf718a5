"""Teaches Dask about Array, as a type of chunk."""

from typing import Any

import dask.array
import numpy as np
from dask.array import dispatch
from dask.sizeof import sizeof

from .. import _core
from .._core import Array
from ..numpy._array import ndarray


def meta_of(dtype: Any, ndim: int) -> Any:
    """Dask reasons about dtypes on an empty array, and NumPy's dtypes have all that it may ask."""
    return np.empty((0,) * ndim, dtype)


def _to_array(chunk: Any) -> Array:
    """A worker that unpickles this function loads this module, and so learns about Array too."""
    return _core.asarray(chunk)


def asarray(x: Any, chunks: Any = None) -> Any:
    """Returns a Dask array whose chunks are Arrays, from one with other chunks or any array."""
    if not isinstance(x, dask.array.Array):
        x = dask.array.from_array(x, "auto" if chunks is None else chunks)
    elif chunks is not None:
        x = x.rechunk(chunks)
    return x.map_blocks(_to_array, meta=meta_of(x.dtype, x.ndim))


def _percentile(x: Array, *arguments: Any, **keywords: Any) -> Any:
    return dispatch.percentile_lookup(np.asarray(x), *arguments, **keywords)


for _kind in (Array, ndarray):
    dask.array.register_chunk_type(_kind)
    dispatch.percentile_lookup.register(_kind, _percentile)
    sizeof.register(_kind, lambda x: x.nbytes)
dispatch.take_lookup.register(Array, _core.take)
dispatch.concatenate_lookup.register(Array, lambda arrays, axis=0: _core.concat(arrays, axis=axis))
dispatch.tensordot_lookup.register(Array, lambda a, b, axes=2: _core.tensordot(a, b, axes=axes))
dispatch.einsum_lookup.register(Array, _core.einsum)
