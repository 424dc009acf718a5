"""Notices changes to the program's variables and containers, which a replay would not make."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .stand_ins import Data, held

if TYPE_CHECKING:
    from .recording import Recording


class Watches:
    def __init__(self, recording: "Recording") -> None:
        self._recording = recording
        self._watches: list[Callable[[], None]] = []

    def add(self, watch: Callable[[], None]) -> None:
        self._watches.append(watch)

    def clear(self) -> None:
        self._watches.clear()

    def require_same(self, before: object, after: object, what: str) -> None:
        """`w -= step` stores `w` again, which changes nothing if it has axes."""
        if after is before:
            return
        if type(after) is Data and held(after).origin is before and getattr(before, "ndim", 0) > 0:
            return
        self._recording.refuse_change(what)

    def watched(self, copy: Any) -> Any:
        def listed() -> dict[Any, Any]:
            return dict(copy if type(copy) is dict else enumerate(copy))

        def watch(before: dict[Any, Any] = listed()) -> None:  # noqa: B008
            what = f"a {type(copy).__name__} from outside"
            after = listed()
            if list(after) != list(before):
                self._recording.refuse_change(what)
            for key, value in after.items():
                self.require_same(before[key], value, what)

        self.add(watch)
        return copy

    def check_unchanged(self) -> None:
        for watch in self._watches:
            watch()
