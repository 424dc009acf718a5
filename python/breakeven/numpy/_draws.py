"""Large draws from NumPy's default generator: its own numbers, made on all cores or on a GPU."""

import math
import os
from typing import Any

import numpy

from .. import _random_core
from ._catalogue import Native


def _random(generator: Any, size: Any = None) -> Any:
    bits = generator.bit_generator
    if type(bits) is not numpy.random.PCG64 or not isinstance(size, int | numpy.integer | tuple):
        raise TypeError("only NumPy draws these.")
    with bits.lock:
        state = bits.state
        words = state["state"]
        numbers, high, low = _random_core.draw_as_numpy(
            *divmod(words["state"], 2**64), *divmod(words["inc"], 2**64), size
        )
        words["state"] = high << 64 | low
        bits.state = state
    return numbers


def _uniform(generator: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
    if not all(isinstance(bound, int | float) for bound in (low, high)):
        raise TypeError("only NumPy draws these.")
    width = float(high) - float(low)
    if not 0 < width < math.inf:
        raise ValueError("NumPy says what is wrong.")
    return float(low) + width * _random(generator, size)


DRAWS = {"random": Native(_random, "draws")}
# On other processors NumPy's compiler may round the product and the sum as one.
if os.uname().machine == "x86_64":
    DRAWS["uniform"] = Native(_uniform, "draws")
