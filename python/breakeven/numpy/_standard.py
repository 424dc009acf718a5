"""What `__array_namespace__` returns: breakeven.numpy, with arrays in place of scalar results.

A NumPy scalar names NumPy as its namespace, and libraries refuse to mix two namespaces.
"""

import functools
import sys
from collections.abc import Callable
from typing import Any

import numpy

from .. import _numpy_core

_ours = sys.modules["breakeven.numpy"]


def _without_scalars(function: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        return _ours.asarray(result) if isinstance(result, numpy.generic) else result

    return call


def __getattr__(name: str) -> Any:
    if name in ("__all__", "__path__"):
        raise AttributeError(name)
    value = getattr(_ours, name)
    globals()[name] = _without_scalars(value) if isinstance(value, _numpy_core.Function) else value
    return globals()[name]
