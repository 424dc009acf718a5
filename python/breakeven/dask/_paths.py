"""Batches of paths, looked up in an index that the workers share."""

import math
from typing import Any

import dask
import dask.array
from dask.utils import is_dataframe_like

from .._file_names import PATH_TYPES, Path
from ..paths import Index
from ._chunks import meta_of


def _look_up(paths: Any, index: Index, follow_symlinks: bool) -> Any:
    if getattr(paths, "ndim", 1) == 1:
        return index.lookup(paths, follow_symlinks)
    return index.lookup(paths.reshape(-1), follow_symlinks).reshape(paths.shape)


def lookup(index: Index | Path, paths: Any, follow_symlinks: bool = True) -> Any:
    """Returns what `index.lookup` would, as a Dask array of int64 whose chunks are Arrays.

    `index` is an Index or its file. `paths` is a Dask array, bag or series, and each of its chunks
    is one batch.
    """
    if isinstance(index, PATH_TYPES):
        index = Index.open(index)
    if not isinstance(index, Index):
        raise TypeError(f"dask.lookup: expected an Index or its file, not {type(index).__name__}.")
    if not hasattr(paths, "to_delayed") or is_dataframe_like(paths):
        raise TypeError(
            f"dask.lookup: paths must be a Dask array, bag or series, not {type(paths).__name__}."
        )
    # As a task of its own, it reaches each worker and its GPU once, and the scheduler never.
    function, arguments = index.__reduce__()
    name = f"open-index-{index._fingerprint():x}-{dask.base.tokenize(index._file)}"
    shared = dask.delayed(function)(*arguments, dask_key_name=name)
    if isinstance(paths, dask.array.Array):
        meta = meta_of("int64", paths.ndim)
        return paths.map_blocks(_look_up, shared, follow_symlinks, meta=meta)
    look_up = dask.delayed(_look_up, pure=True)
    batches = [look_up(batch, shared, follow_symlinks) for batch in paths.to_delayed()]
    meta = meta_of("int64", 1)
    chunks = [dask.array.from_delayed(batch, (math.nan,), meta=meta) for batch in batches]
    return dask.array.concatenate(chunks)
