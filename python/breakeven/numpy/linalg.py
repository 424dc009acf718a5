"""The names of numpy.linalg."""

import numpy.linalg as _numpy_linalg

from . import _dispatch

_dispatch.mirror(_numpy_linalg, globals())
