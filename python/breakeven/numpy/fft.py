"""The names of numpy.fft."""

import numpy.fft as _numpy_fft

from . import _dispatch

_dispatch.mirror(_numpy_fft, globals())
