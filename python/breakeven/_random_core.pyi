# Importing _core makes this module.

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypeAlias

from ._core import Array, Device

_Size: TypeAlias = SupportsIndex | Sequence[SupportsIndex] | None
_Device: TypeAlias = Device | str | None

class Generator:
    def __init__(self, key: int, stream: int, position: int, spawn_count: int, /) -> None: ...
    def _state(self) -> tuple[int, int, int, int]: ...
    def _spawn(self, count: SupportsIndex, /) -> list[tuple[int, int, int, int]]: ...
    def advance(self, count: SupportsIndex) -> None: ...
    def random(self, size: _Size = None, dtype: Any = None, *, device: _Device = None) -> Array: ...
    def standard_normal(
        self, size: _Size = None, dtype: Any = None, *, device: _Device = None
    ) -> Array: ...
    def uniform(
        self,
        low: Any = 0.0,
        high: Any = 1.0,
        size: _Size = None,
        *,
        dtype: Any = None,
        device: _Device = None,
    ) -> Array: ...
    def normal(
        self,
        loc: Any = 0.0,
        scale: Any = 1.0,
        size: _Size = None,
        *,
        dtype: Any = None,
        device: _Device = None,
    ) -> Array: ...
    def integers(
        self,
        low: Any,
        high: Any = None,
        size: _Size = None,
        dtype: Any = None,
        endpoint: bool = False,
        *,
        device: _Device = None,
    ) -> Array: ...

def draw_as_numpy(
    state_high: int, state_low: int, increment_high: int, increment_low: int, size: _Size, /
) -> tuple[Array, int, int]: ...
