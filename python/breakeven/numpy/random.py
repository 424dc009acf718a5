"""The names of numpy.random. A seed gives NumPy's stream.

breakeven.random is quicker, with a stream of its own.
"""

import numpy.random as _numpy_random

from . import _dispatch, _generators

Generator = _generators.Generator
RandomState = _generators.RandomState
default_rng = _generators.default_rng
shuffle = _generators.shuffle

_dispatch.mirror(_numpy_random, globals())
