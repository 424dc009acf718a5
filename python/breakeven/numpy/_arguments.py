"""Checks of the arguments that our forms of NumPy's functions share."""

from typing import Any

import numpy

from .. import _core as be


def require(condition: object) -> None:
    """Hands the call over to NumPy unless `condition` holds."""
    if not condition:
        raise TypeError("only NumPy serves these arguments.")


def our_dtype(dtype: Any) -> Any:
    """Reads any of NumPy's spellings. None stays None."""
    if dtype is None:
        return None
    dtype = numpy.dtype(dtype)
    require(dtype.isbuiltin == 1)
    return be.result_type(dtype)
