"""The tiled grid."""

import json
import operator
import os
from itertools import accumulate
from typing import Any, Self

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from .. import _core
from .._core import Array, Device, DType
from .._file_names import Path
from .._runtime import use_device
from .._torus import Edges, Rule, Torus, cells_of
from . import _files, _halos
from ._ranks import ranks_of

# Stored checkpoints have this after their cells, and then a line of JSON.
_CHECKPOINT_MARK = b"\nbreakeven checkpoint 1\n"


def _count(operation: str, name: str, value: Any, least: int) -> int:
    if not hasattr(value, "__index__"):
        raise TypeError(f"{operation}: {name} must be an integer, not {value!r}.")
    if value < least:
        raise ValueError(f"{operation}: {name} must be {least} or more, not {value}.")
    return operator.index(value)


class Grid:
    """A grid of two axes, of which each rank holds a tile of whole rows.

    It starts as copies of the ranks' `tile`s, stacked in the order of the ranks, and takes the
    options of `grid.diffuse`, whose bits it gives. Halos are exchanged once in `group_steps`.

    All ranks of `comm` must call each method, with the same arguments. An error on one is raised
    on all.
    """

    __module__ = "breakeven.mpi"
    # Otherwise `grid.decay = 0.1` would pass, and do nothing.
    __slots__ = ("_group_steps", "_ranks", "_rule", "_starts", "_step_count", "_tile")

    def __init__(
        self,
        tile: Any,
        rate: float = 0.25,
        decay: float = 0.05,
        *,
        clamp: bool = True,
        points: int = 5,
        edges: Edges = "wrap",
        edge_value: float = 0.0,
        device: Device | str | None = None,
        group_steps: int | None = None,
        comm: MPI.Intracomm | None = None,
    ) -> None:
        self._ranks = ranks = ranks_of("mpi.Grid", comm)
        self._step_count = 0
        with ranks.together():
            rule = Rule(rate, decay, clamp, points, edges, edge_value)
            cells = cells_of(tile)
            if device is None and isinstance(cells, Array) and cells.device != "auto":
                device = cells.device
            device = ranks.settle(device)
            if isinstance(cells, np.ndarray) and cells.dtype.type is np.longdouble:
                cells = cells.astype(np.float64)
            shape = np.shape(cells)
            if len(shape) != 2 or shape[0] < min(ranks.count, 2) or shape[1] == 0:
                raise _core.ShapeError(
                    "mpi.Grid: a tile needs two axes, a column, and two rows if there are several "
                    f"ranks, but its shape is {shape}. For a size, use Grid.zeros((height, width))."
                )
            self._tile = _core._grid_diffuse(cells, 0, rule, device)
            _core.eval(self._tile)
            self._rule = Torus([[0.0]], device="cpu", **rule._asdict()).rule
            if group_steps is not None:
                group_steps = _count("mpi.Grid", "group_steps", group_steps, 1)
        ranks.require_same(
            "mpi.Grid",
            width=shape[1],
            dtype=self.dtype.name,
            group_steps=group_steps,
            **self._rule._asdict(),
        )
        heights = ranks.comm.allgather(shape[0])
        self._starts = [0, *accumulate(heights)]
        self._group_steps = min(
            group_steps or _halos.usual_group_steps(min(heights)),
            max(min(heights) // 2, 1),
            _halos.MOST_HALO_BYTES // (shape[1] * self.dtype.itemsize),
        )
        if self._group_steps == 0:
            raise _core.ShapeError(f"mpi.Grid: a row of {shape[1]} cells takes 2 GiB or more.")

    @classmethod
    def zeros(cls, shape: tuple[int, int], dtype: Any = None, **options: Any) -> Self:
        """Returns an empty grid of `shape` in all, by default of float32, in even tiles."""
        ranks = ranks_of("mpi.Grid.zeros", options.get("comm"))
        ranks.require_same("mpi.Grid.zeros", shape=shape)
        if np.shape(shape) != (2,):
            raise TypeError(f"mpi.Grid.zeros: shape must be (height, width), not {shape!r}.")
        height, width = (_count("mpi.Grid.zeros", "a length", length, 1) for length in shape)
        rows = ranks.even_rows("mpi.Grid.zeros", height)
        with ranks.together():
            device = ranks.settle(options.get("device"))
            dtype = _core.float32 if dtype is None else dtype
            tile = _core.zeros((len(rows), width), dtype=dtype, device=device)
        return cls(tile, **options)

    @classmethod
    def load(cls, path: Path, **options: Any) -> Self:
        """Reads a .npy file of any order, byte order and real dtype, in even tiles."""
        ranks = ranks_of("mpi.Grid.load", options.get("comm"))
        tile, note = _files.read_rows("mpi.Grid.load", ranks, path)
        if note.startswith(_CHECKPOINT_MARK):
            raise ValueError(
                f'mpi.Grid.load: "{os.fsdecode(path)}" is a checkpoint. Use Grid.resume.'
            )
        if note:
            raise ValueError(
                f'mpi.Grid.load: "{os.fsdecode(path)}" goes on after its array: it is damaged, or '
                "holds several."
            )
        return cls(tile, **options)

    @classmethod
    def resume(cls, path: Path, **options: Any) -> Self:
        """Reads a checkpoint, on any number of ranks. `options` override its rule."""
        ranks = ranks_of("mpi.Grid.resume", options.get("comm"))
        tile, note = _files.read_rows("mpi.Grid.resume", ranks, path)
        try:
            state = json.loads(note.split(_CHECKPOINT_MARK)[1])
            rule = Rule(**state["rule"])
            step_count = _count("", "", state["step_count"], 0)
        except (LookupError, TypeError, ValueError):
            raise ValueError(
                f'mpi.Grid.resume: "{os.fsdecode(path)}" is not a whole checkpoint. For a plain '
                ".npy file, use Grid.load."
            ) from None
        grid = cls(tile, **rule._asdict() | options)
        grid._step_count = step_count
        return grid

    def save(self, path: Path) -> None:
        """Writes the cells as a .npy file of exactly this name, whole or not at all."""
        self._write("mpi.Grid.save", path, b"")

    def checkpoint(self, path: Path) -> None:
        """Writes the cells, the rule and the step count for `resume`, whole or not at all."""
        state = json.dumps({"step_count": self._step_count, "rule": self._rule._asdict()})
        self._write("mpi.Grid.checkpoint", path, _CHECKPOINT_MARK + state.encode() + b"\n")

    def _write(self, operation: str, path: Path, note: bytes) -> None:
        with use_device(self.device):
            height = self.shape[0]
            _files.write_rows(operation, self._ranks, path, self._tile, self.rows, height, note)

    def step(self, n: int = 1) -> None:
        """Takes `n` more steps. After an error, the grid stands at `step_count` on every rank."""
        ranks = self._ranks
        with ranks.together():
            n = _count("mpi.Grid.step", "n", n, 0)
        ranks.require_same("mpi.Grid.step", n=n)
        neighbours = _halos.Neighbours.of(ranks, self._rule)
        with use_device(self.device):
            while n > 0:
                if ranks.count == 1:
                    steps, tile = n, _core._grid_diffuse(self._tile, n, self._rule, None)
                else:
                    steps = min(n, self._group_steps)
                    tile = _halos.take_group(ranks, neighbours, self._tile, self._rule, steps)
                self._tile, self._step_count, n = tile, self._step_count + steps, n - steps

    def gather(self) -> NDArray[Any] | None:
        """Returns the whole grid as a NumPy array on rank 0, and None on the others."""
        ranks = self._ranks
        with ranks.together(), use_device(self.device):
            own = np.asarray(self._tile.copy())
            whole = np.empty(self.shape, own.dtype) if ranks.rank == 0 else None
        # Counting in rows keeps the counts within 32 bits.
        row = MPI.BYTE.Create_contiguous(own[0].nbytes).Commit()
        layout = (np.diff(self._starts).tolist(), self._starts[:-1])
        ranks.comm.Gatherv([own, row], None if whole is None else [whole, layout, row])
        row.Free()
        return whole

    @property
    def tile(self) -> Array:
        """This rank's rows. A write to it changes the grid, until `step` makes a new one."""
        return self._tile

    @tile.setter
    def tile(self, cells: Any) -> None:
        self._tile[...] = cells

    @property
    def rows(self) -> range:
        """Which rows of the grid `tile` holds."""
        return range(*self._starts[self._ranks.rank : self._ranks.rank + 2])

    @property
    def shape(self) -> tuple[int, int]:
        """(height, width) of the whole grid."""
        return self._starts[-1], self._tile.shape[1]

    @property
    def dtype(self) -> DType:
        return self._tile.dtype

    @property
    def device(self) -> Device:
        """This rank's device."""
        return self._tile.device

    @property
    def rule(self) -> Rule:
        return self._rule

    @property
    def group_steps(self) -> int:
        """The steps between two exchanges: as asked, or as many as the tiles allow."""
        return self._group_steps

    @property
    def step_count(self) -> int:
        """The steps taken so far, with those before a checkpoint."""
        return self._step_count

    def __repr__(self) -> str:
        rows = self.rows
        return (
            f"<Grid {self.shape} {self.dtype} after {self._step_count} steps, rows {rows.start} to "
            f"{rows.stop - 1} on rank {self._ranks.rank} of {self._ranks.count}, {self.device}>"
        )
