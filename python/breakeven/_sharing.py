"""Dividing a machine among the processes of one job."""

import os
import warnings

from . import _core


def take_threads(operation: str, count: int) -> None:
    """Gives this process `count` threads, unless BREAKEVEN_THREADS names a number."""
    if os.environ.get("BREAKEVEN_THREADS"):
        return
    count = min(max(count, 1), _core._usable_core_count())
    # The library reads the variable once, at its first large work.
    os.environ["BREAKEVEN_THREADS"] = str(count)
    try:
        actual = _core._thread_count()
    finally:
        del os.environ["BREAKEVEN_THREADS"]
    if actual > count:
        warnings.warn(
            f"{operation}: this process's share is {count} of the cores, but earlier work has "
            f"started {actual} threads. Call this first, or set BREAKEVEN_THREADS={count}.",
            RuntimeWarning,
            stacklevel=2,
        )


def gpu_count() -> int:
    """Loads the driver, which then keeps to the GPUs that are visible now."""
    return sum(str(device).startswith("cuda") for device in _core.devices())
