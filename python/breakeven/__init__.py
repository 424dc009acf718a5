"""Arrays that run on whichever processor finishes first."""

import typing as _typing
from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import _core, _inspection, _methods
from . import fft as fft
from . import linalg as linalg
from . import random as random
from . import signal as signal
from ._choose import choose as choose
from ._core import *  # noqa: F403
from ._dtypes import finfo as finfo
from ._dtypes import iinfo as iinfo
from ._dtypes import isdtype as isdtype
from ._fused import fused as fused
from ._inspection import __array_namespace_info__ as __array_namespace_info__
from ._runtime import Future as Future
from ._runtime import eval_async as eval_async
from ._runtime import explain as explain
from ._runtime import use_device as use_device
from ._unique import unique_all as unique_all
from ._unique import unique_counts as unique_counts
from ._unique import unique_inverse as unique_inverse
from ._views import broadcast_arrays as broadcast_arrays
from ._views import meshgrid as meshgrid
from ._views import unstack as unstack

__version__: str = _core._version()
__array_api_version__: str = _inspection.VERSIONS[-1]
newaxis: None = None

_methods.attach()

if _typing.TYPE_CHECKING:
    from . import bgzf as bgzf
    from . import dask as dask
    from . import grid as grid
    from . import mpi as mpi
    from . import paths as paths
    from . import sparse as sparse
else:
    _DEFERRED = ("bgzf", "grid", "paths", "sparse")

    def __getattr__(name):
        """Loads these and the optional extras on first use, which a short script may never make."""
        if name not in (*_DEFERRED, "dask", "mpi"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return __import__(f"{__name__}.{name}", fromlist=["*"])

    def __dir__():
        return sorted({*globals(), *_DEFERRED})
