"""Diffuses random grids of several sizes, beside NumPy."""

from typing import Any

import numpy as np

import breakeven as be
from breakeven._bench import grid_peers
from breakeven._bench.timing import Contender
from breakeven._demo.race import print_places, print_times

STEP_COUNT = 20


def _with_numpy(u: Any) -> Any:
    return grid_peers.rolling(np)(u, STEP_COUNT)


def _with_breakeven(u: Any) -> Any:
    return np.asarray(be.grid.diffuse(u, STEP_COUNT))


def show(sides: list[int]) -> None:
    print(f"Diffusing random float32 grids on a torus for {STEP_COUNT} steps.")
    print("Times are warm medians, from a NumPy array to a NumPy array.")
    for side in sides:
        print(f"\n{side} x {side} cells", flush=True)
        u = np.random.default_rng(0).random((side, side), dtype=np.float32)
        check = grid_peers.reference_for(u, STEP_COUNT).check
        print_times(
            "NumPy",
            Contender(_with_numpy, u.view, check),
            Contender(_with_breakeven, u.view, check),
        )
        with be.explain() as report:
            check(_with_breakeven(u))
        print_places(report.steps)
        print("  checked    a corner agrees with the solution by Fourier transform")
