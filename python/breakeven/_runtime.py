"""Choosing a device, working in the background, and seeing what ran where."""

import math
import time
from collections.abc import Iterator
from contextlib import ContextDecorator, contextmanager
from typing import Any

from . import _core
from ._core import Array, Device, Report

# Python handles Ctrl-C only between calls, so a long wait is made of short ones.
_WAIT_SLICE_SECONDS = 0.05


class use_device(ContextDecorator):
    """Inside `with use_device("cuda"):`, this thread's work runs on that device.

    Results belong to the device. Blocks nest, and one object may be entered many times.
    Entering raises DeviceError if the device cannot serve.
    """

    def __init__(self, device: Device | str, /) -> None:
        self._device = Device(device)

    def __enter__(self) -> Device:
        return _core._push_device(self._device)

    def __exit__(self, *exception: object) -> None:
        _core._pop_device()


class Future:
    """Work that `eval_async` started. Dropping the future does not cancel it."""

    def __init__(self, arrays: tuple[Array, ...]) -> None:
        self._work = _core._start_eval(*arrays)
        self._result = arrays[0] if len(arrays) == 1 else arrays

    def done(self) -> bool:
        """Whether the work has ended, well or badly."""
        return self._work.done()

    def result(self, timeout: float | None = None) -> Any:
        """Waits, then returns the array, or a tuple of several, or raises what the work raised.

        Raises TimeoutError after `timeout` seconds; the work goes on.
        """
        if timeout is not None and math.isnan(timeout):
            raise ValueError("result: timeout must be a number of seconds or None, not nan.")
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        while not self._work.done():
            remaining_seconds = deadline - time.monotonic()
            if remaining_seconds <= 0:
                raise TimeoutError(f"result: the work did not end within {timeout} seconds.")
            self._work.wait_for(min(remaining_seconds, _WAIT_SLICE_SECONDS))
        self._work.result()
        return self._result


def eval_async(*arrays: Array) -> Future:
    """Starts computing the arrays, as they are now, and returns at once."""
    return Future(arrays)


@contextmanager
def explain() -> Iterator[Report]:
    """Records what this thread computes: `with explain() as report: ...`, then `print(report)`.

    Each step is awaited so that it can be timed. Arrays are computed when they are read, so read
    them or call `eval` inside the block.
    """
    report = _core._start_report()
    try:
        yield report
    finally:
        _core._stop_report(report)
