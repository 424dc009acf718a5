"""breakeven's arrays, BGZF files and path lookups in Dask. It needs the extra `dask`.

Loading this module makes `Array` a type of chunk that Dask knows.
"""

try:
    import dask.array as _array  # noqa: F401
except ImportError as error:
    raise ImportError(f"be.dask needs Dask. Install breakeven[dask]. ({error})") from error

from ._bgzf import read_bgzf
from ._chunks import asarray
from ._paths import lookup
from ._workers import share_machines

__all__ = ["asarray", "lookup", "read_bgzf", "share_machines"]
