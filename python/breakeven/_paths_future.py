"""The future of a lookup."""

from collections.abc import Generator
from typing import Any

from . import _paths_core, _runtime


class Future(_runtime.Future):
    """A lookup that `Index.lookup_async` started. It can be awaited."""

    __module__ = "breakeven.paths"
    _work: Any

    def __init__(self, work: _paths_core.Future, is_one_path: bool) -> None:
        self._work = work
        self._result = ()
        self._is_one_path = is_one_path

    def result(self, timeout: float | None = None) -> Any:
        """Waits, then returns what `lookup` would have, or raises what it raised.

        Raises TimeoutError after `timeout` seconds; the work goes on.
        """
        super().result(timeout)
        ids = self._work.result()
        return int(ids[0]) if self._is_one_path else ids

    def __await__(self) -> Generator[Any, None, Any]:
        import asyncio

        if not self.done():
            # One turn of the loop lets other tasks add their requests, and is often long enough.
            yield from asyncio.sleep(0).__await__()
        if not self.done():
            return (yield from asyncio.to_thread(self.result).__await__())
        return self.result()
