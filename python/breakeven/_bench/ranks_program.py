"""What each rank runs for the sections on MPI. The first prints the samples as JSON."""

import json
import sys
from collections.abc import Callable
from time import perf_counter

import numpy as np
from mpi4py import MPI

import breakeven as be
from breakeven._bench.grid_peers import reference_for
from breakeven.mpi import Grid, _halos
from breakeven.mpi._ranks import ranks_of

WORLD = MPI.COMM_WORLD


def _samples(call: Callable[[], object], warm_count: int, count: int) -> list[float]:
    """Each lasts until the slowest rank is done."""
    samples = []
    for _ in range(warm_count + count):
        WORLD.Barrier()
        start = perf_counter()
        call()
        WORLD.Barrier()
        samples.append(perf_counter() - start)
    return samples[warm_count:]


def scaling(side: int, steps: int) -> list[float]:
    u = np.random.default_rng(0).random((side, side), dtype=np.float32)
    grid = Grid(np.array_split(u, WORLD.size)[WORLD.rank], device="cpu")
    grid.step(steps)
    if WORLD.rank == 0:
        reference_for(u, steps).check(grid.tile)  # That corner lies in a seam.
    return _samples(lambda: grid.step(steps), 1, 5)


def _halos_of(shape: tuple[int, int]) -> tuple[int, list[float], list[float]]:
    """A rank that is its own neighbour does all of a rank's work, with a GPU to itself."""
    ranks, rule = ranks_of("bench", WORLD), Grid.zeros((1, 1)).rule
    steps = _halos.usual_group_steps(shape[0])
    ends = []

    def timed(take: Callable[[be.Array], be.Array]) -> list[float]:
        tile = be.sin(be.arange(shape[0] * shape[1]).astype(be.float32)).reshape(shape) ** 2

        def call() -> None:
            nonlocal tile
            for _ in range(4):
                tile = take(tile)
            float(tile[0, 0])

        samples = [seconds / 4 for seconds in _samples(call, 2, 5)]
        ends.append(tile[:: shape[0] - 1].tobytes())
        return samples

    rule = rule._replace(decay=0.0)  # Or the check below would compare zeros.
    alone = timed(lambda tile: be.grid.diffuse(tile, steps, **rule._asdict()))
    together = timed(
        lambda tile: _halos.take_group(ranks, _halos.Neighbours(0, 0), tile, rule, steps)
    )
    if ends[0] != ends[1]:
        raise ValueError("wrong result: the seams differ")
    return steps, alone, together


def halos(shapes: list[list[int]]) -> list[tuple[int, list[float], list[float]]]:
    with be.use_device("cuda"):
        return [_halos_of((height, width)) for height, width in shapes]


if __name__ == "__main__":
    name, *arguments = json.loads(sys.argv[1])
    if WORLD.rank == 0:
        print("started", flush=True)
    result = globals()[name](*arguments)
    if WORLD.rank == 0:
        print(json.dumps(result))
