"""One group of fused steps on a tile of whole rows, with one exchange of halos.

After k steps a tile that ignored its neighbours is wrong only in its k outer rows. So the halos
travel while the tile takes its steps, and those rows are then taken from a seam: the k rows of the
halo and the 2k next to it, after the same steps. Every cell that is kept has met the same
operands as in one process, and so has the same bits.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any, NamedTuple

import numpy as np
from mpi4py import MPI
from numpy.typing import NDArray

from .. import _core
from .._core import Array
from .._torus import Rule
from ._ranks import Ranks

MOST_HALO_BYTES = 2**31 - 1  # MPI before version 4 counts in 32 bits.
_HOST = (_core.Device("cpu"),)
_POLL_SECONDS = 200e-6
_UPWARD, _DOWNWARD = 0, 1  # As tags: with two ranks, both halos come from the same one.


class Neighbours(NamedTuple):
    """Either is MPI.PROC_NULL at an edge of the grid that does not wrap."""

    above: int
    below: int

    @classmethod
    def of(cls, ranks: Ranks, rule: Rule) -> "Neighbours":
        above, below = ranks.rank - 1, ranks.rank + 1
        if (rule.edges if isinstance(rule.edges, str) else rule.edges[0]) == "wrap":
            return cls(above % ranks.count, below % ranks.count)
        return cls(*(rank if 0 <= rank < ranks.count else MPI.PROC_NULL for rank in (above, below)))


def usual_group_steps(least_height: int) -> int:
    """Deep groups save messages and passes over memory, but the seams cost 6 rows a step."""
    return max(1, min(least_height // 2, 16 * min(max(least_height // 2048, 1), 4)))


def _start_exchange(
    ranks: Ranks, neighbours: Neighbours, rims: NDArray[Any], halos: NDArray[Any]
) -> list[MPI.Request]:
    return [
        ranks.comm.Irecv([halos[0], MPI.BYTE], neighbours.above, _DOWNWARD),
        ranks.comm.Irecv([halos[1], MPI.BYTE], neighbours.below, _UPWARD),
        ranks.comm.Isend([rims[0], MPI.BYTE], neighbours.above, _UPWARD),
        ranks.comm.Isend([rims[1], MPI.BYTE], neighbours.below, _DOWNWARD),
    ]


@contextmanager
def _kept_moving(requests: list[MPI.Request]) -> Iterator[None]:
    """Most MPI libraries move large messages only during a call, and spin while they wait."""
    stop = threading.Event()

    def poll() -> None:
        while not stop.wait(_POLL_SECONDS) and not MPI.Request.Testall(requests):
            pass

    thread = threading.Thread(target=poll, name="breakeven halos")
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


@contextmanager
def _exchanging(
    ranks: Ranks, neighbours: Neighbours, rims: NDArray[Any], halos: NDArray[Any], on_host: bool
) -> Iterator[None]:
    """Exchanges halos beside the block's work, even if that fails: the neighbours are waiting."""
    # A GPU's work goes first, since queueing it takes no time while starting a message may.
    requests = _start_exchange(ranks, neighbours, rims, halos) if on_host else []
    try:
        needs_thread = on_host and MPI.Query_thread() >= MPI.THREAD_SERIALIZED
        with _kept_moving(requests) if needs_thread else nullcontext():
            yield
    finally:
        MPI.Request.Waitall(requests or _start_exchange(ranks, neighbours, rims, halos))


def take_group(ranks: Ranks, neighbours: Neighbours, tile: Array, rule: Rule, steps: int) -> Array:
    """Returns `tile` after `steps`, at most half its height; or raises on every rank."""
    shape = (2, steps, tile.shape[1])
    with ranks.together():
        rims = np.asarray(_core.stack([tile[:steps], tile[-steps:]]))
        # Pooled memory has no page faults to take.
        halos = np.asarray(_core.empty(shape, dtype=tile.dtype, device="cpu"))
    with ranks.together():
        with _exchanging(ranks, neighbours, rims, halos, tile.resident_on == _HOST):
            result = _core._grid_diffuse(tile, steps, rule, None)

        # One call takes both seams, end to end: where they meet, no row is kept.
        above, below = _core.asarray(halos)
        seams = _core.concat([above, tile[: 2 * steps], tile[-2 * steps :], below])
        seams = _core._grid_diffuse(seams, steps, rule, None)
        if neighbours.above != MPI.PROC_NULL:
            result[:steps] = seams[steps : 2 * steps]
        if neighbours.below != MPI.PROC_NULL:
            result[-steps:] = seams[-2 * steps : -steps]
    return result
