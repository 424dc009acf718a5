"""The live grid."""

from collections.abc import Iterator
from types import EllipsisType
from typing import Any, NamedTuple, Self, SupportsIndex, overload

from . import _core
from ._core import Array, Device, DType
from ._file_names import Path

Edges = str | tuple[str, str]
_Range = slice | EllipsisType
_Span = SupportsIndex | _Range

# A notebook shows the longer side of a picture at about this length.
_PICTURE_PIXELS = 512


class Rule(NamedTuple):
    """What one step does, as `diffuse` describes it."""

    rate: float
    decay: float
    clamp: bool
    points: int
    edges: Edges
    edge_value: float


Rule.__module__ = "breakeven.grid"


class Torus:
    """A live grid of two axes that stays on its device.

    It starts as a copy of `u`, and takes the options of `diffuse`. Coordinates wrap, whatever the
    edges. Any thread may use it, and calls take effect in the order in which they were made.
    """

    __module__ = "breakeven.grid"
    # Otherwise `torus.decay = 0.1` would pass, and do nothing.
    __slots__ = ("__weakref__", "_earlier_steps", "_live")
    __iter__ = None  # Indices never run out.

    def __init__(
        self,
        u: Any,
        rate: float = 0.25,
        decay: float = 0.05,
        *,
        clamp: bool = True,
        points: int = 5,
        edges: Edges = "wrap",
        edge_value: float = 0.0,
        device: Device | str | None = None,
    ) -> None:
        if isinstance(u, int) or (isinstance(u, tuple) and [type(n) for n in u] == [int, int]):
            raise TypeError(
                f"Torus: expected cells, not {u!r}. For a size, use Torus.zeros((height, width))."
            )
        rule = (rate, decay, clamp, points, edges, edge_value)
        self._live = _core._Torus(cells_of(u), rule, device)
        self._earlier_steps = 0

    @classmethod
    def zeros(cls, shape: tuple[int, int], dtype: Any = None, **options: Any) -> Self:
        """Returns an empty grid of `shape`, (height, width), by default of float32.

        The options are those of `Torus`.
        """
        dtype = _core.float32 if dtype is None else dtype
        return cls(_core.zeros(shape, dtype=dtype, device=options.get("device")), **options)

    @classmethod
    def load(cls, path: Path, **options: Any) -> Self:
        """Reads a .npy file of any order, byte order and real dtype.

        The options are those of `Torus`, since the file holds only the cells.
        """
        return cls(_core._grid_load(path), **options)

    def save(self, path: Path) -> None:
        """Writes the cells as a .npy file of exactly this name, whole or not at all."""
        self._live.save(path)

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width)"""
        return self._live.shape()

    @property
    def dtype(self) -> DType:
        return self._live.dtype()

    @property
    def device(self) -> Device:
        """The user's choice of device. Where the cells are now is `array.resident_on`."""
        return self._live.device()

    @property
    def rule(self) -> Rule:
        """The options that later steps follow."""
        return Rule(*self._live.rule())

    def set_rule(self, **changes: Any) -> None:
        """Changes options for later steps, as in `set_rule(decay=0.1)`."""
        if unknown := changes.keys() - Rule._fields:
            raise TypeError(f"Torus.set_rule: {min(unknown)!r} is none of {Rule._fields}.")
        self._live.set_rule(self.rule._replace(**changes))

    @property
    def step_count(self) -> int:
        """The steps asked for so far."""
        return self._earlier_steps + self._live.step_count()

    @property
    def array(self) -> Array:
        """A copy of the grid as it is now, made only once either of the two is written."""
        return self._live.array()

    def step(self, n: int = 1) -> None:
        """Starts `n` more steps and returns at once. Whatever needs their result waits for them."""
        self._live.step(n)

    def wait(self) -> None:
        """Returns once the steps asked for so far are done, or raises what they raised."""
        self._live.wait()

    @overload
    def __getitem__(self, key: tuple[SupportsIndex, SupportsIndex]) -> float: ...
    @overload
    def __getitem__(self, key: _Span | tuple[_Range, _Span] | tuple[_Span, _Range]) -> Array: ...
    def __getitem__(self, key: _Span | tuple[_Span, _Span]) -> float | Array:
        return self._live.get(key)

    def __setitem__(self, key: _Span | tuple[_Span, _Span], value: Any) -> None:
        self._live.set(key, cells_of(value))

    def fill(self, value: float) -> None:
        """Sets every cell. Steps that have not been taken yet are dropped."""
        self._live.fill(value)

    def activate(self, y: int, x: int, strength: float = 1.0) -> None:
        """Adds `strength` to a cell, up to 1."""
        self._live.activate(y, x, strength)

    def activate_radius(self, y: int, x: int, radius: float, strength: float = 1.0) -> None:
        """Adds strength * (1 - distance / radius) to each cell nearer than `radius`, up to 1.

        The distance is the shortest Euclidean one on the torus. Radius 0 activates the centre.
        """
        self._live.activate_radius(y, x, radius, strength)

    def neighbors(self, y: int, x: int, radius: int = 1) -> list[tuple[int, int]]:
        """Returns the distinct other cells at most `radius` rows and columns away, row by row."""
        return self._live.neighbors(y, x, radius)

    def find_pattern(self, pattern: Any, tolerance: float = 0.0) -> Array:
        """Returns the top left corners at which all of `pattern` is within `tolerance` of the grid.

        They are the rows (y, x) of an int64 array, in order. A match may cross the edges.
        """
        return self._live.find_pattern(cells_of(pattern), tolerance)

    def similarity(self, other: Any) -> float:
        """Returns the cosine of the angle between this grid and another, a Torus or an array.

        It is 1 if both are all zero, and 0 if one is.
        """
        return self._live.similarity(cells_of(other))

    def frames(
        self,
        every: int = 1,
        count: int | None = None,
        *,
        colormap: str | None = None,
        shrink: int = 1,
        low: float = 0.0,
        high: float = 1.0,
    ) -> Iterator[Array]:
        """Yields the grid after `every`, 2 * `every`, ... more steps: `count` times, or for ever.

        Frames are on the host, and look as `render` makes them. While you read one, the next is
        computed on a copy. So the torus always stands at the last frame that you got, and a change
        to it shows in the next.
        """
        return _each_frame(self._live.frames(every, count, (colormap, shrink, low, high)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if copy is False:
            raise ValueError("Torus: its cells cannot be shared, so copy=False cannot be served.")
        return numpy.asarray(self.array, dtype=dtype)

    def __reduce__(self) -> tuple[Any, ...]:
        cells = self.array.to_device(self.device)
        arguments = (type(self), cells, tuple(self.rule), self.step_count)
        return _restore, arguments, getattr(self, "__dict__", None)  # A subclass has one.

    def __repr__(self) -> str:
        rule = self.rule
        return (
            f"<Torus {self.shape} {self.dtype} on {self.device}, rate {rule.rate}, "
            f"decay {rule.decay}, after {self.step_count} steps>"
        )

    def _repr_png_(self) -> bytes:
        cells = self.array
        longest = max(self.shape)
        if (zoom := _PICTURE_PIXELS // longest) > 1:
            height, width = self.shape
            squares = _core.broadcast_to(cells[:, None, :, None], (height, zoom, width, zoom))
            cells = _core.reshape(squares, (height * zoom, width * zoom))
        shrink = -(-longest // _PICTURE_PIXELS)
        return _core._grid_to_png(cells, ("heat", shrink, 0.0, 1.0))


def cells_of(grid: Any) -> Any:
    """Takes a Torus's cells where they are, and not through NumPy."""
    return grid.array if isinstance(grid, Torus) else grid


def _each_frame(stream: _core._Frames) -> Iterator[Array]:
    # A generator refuses a second thread, and drops the head start when it is closed.
    while (frame := stream.next()) is not None:
        yield frame


def _restore(kind: type[Torus], cells: Array, rule: tuple[Any, ...], step_count: int) -> Torus:
    torus = kind.__new__(kind)
    torus._live = _core._Torus(cells, rule, None)
    torus._earlier_steps = step_count
    return torus
