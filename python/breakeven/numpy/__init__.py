"""NumPy's interface, with large work done wherever it finishes first.

    import breakeven.numpy as np

Small arrays, and whatever breakeven lacks, go to NumPy. `breakeven.explain` shows which ran where.
"""

import numpy as _numpy

from . import _array, _dispatch, _modules
from . import fft as fft
from . import linalg as linalg

ndarray = _array.ndarray
ufunc = _dispatch.ufunc
c_, r_, mgrid, ogrid = (_dispatch.Indexer(name) for name in ("c_", "r_", "mgrid", "ogrid"))
nditer = _dispatch.pair("nditer", _numpy.nditer)  # It writes only to NumPy's own arrays.
__version__ = _numpy.__version__
__array_api_version__ = _numpy.__array_api_version__

_dispatch.mirror(_numpy, globals(), deferred=("random", *_modules.MIRRORED))
_modules.install()
