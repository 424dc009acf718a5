"""The computations that are timed, written once for every library, and their right answers."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Takes a library's namespace and two arrays. A single call passes the input as both; a loop passes
# its last result and the input.
Work = Callable[[Any, Any, Any], Any]

WORKS: dict[str, Work] = {
    "add": lambda xp, x, y: x + y,
    "sin": lambda xp, x, y: xp.sin(x),
    "sum": lambda xp, x, y: xp.sum(y),
    "chain": lambda xp, x, y: xp.tanh(xp.sin(x) * xp.exp(-x * x) + 0.5 * x),
    "matmul": lambda xp, x, y: x @ y,
}


def make_input(work: str, size: int) -> NDArray[np.float32]:
    """Returns about `size` random numbers in [0, 1): a square matrix for matmul, else a vector."""
    shape = (math.isqrt(size),) * 2 if work == "matmul" else (size,)
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def size_label(size: int) -> str:
    return f"{size:.0e}".replace("e+0", "e")


def spread_over(length: int, count: int) -> slice:
    """Selects about `count` positions, the last one among them."""
    step = max(1, length // count) | 1
    return slice((length - 1) % step, None, step)


@dataclass
class Reference:
    """Some rows of the right answer in float64, or all of it if it has no axes."""

    rows: slice | tuple[int | slice, ...] | None
    expected: NDArray[np.float64]
    tolerance: float

    def check(self, result: Any, download: Callable[[Any], Any] = np.asarray) -> None:
        actual = np.asarray(download(result if self.rows is None else result[self.rows]))
        if actual.shape != self.expected.shape:
            raise ValueError(f"wrong result: shape {actual.shape}, not {self.expected.shape}")
        error = np.max(np.abs(actual - self.expected)) / np.max(np.abs(self.expected))
        if not error <= self.tolerance:
            raise ValueError(f"wrong result: relative error {error:.2g}")


def tolerance_for(x: NDArray[Any]) -> float:
    return 2e-3 if x.dtype == np.float16 else 1e-4


def reference_for(work: str, x: NDArray[Any], step_count: int = 1) -> Reference:
    if work == "sum":
        return Reference(None, np.asarray(x.sum(dtype=np.float64)), tolerance_for(x))
    rows = spread_over(len(x), 8 if work == "matmul" else 1000)
    state = x[rows].astype(np.float64)
    other = x.astype(np.float64) if work == "matmul" else state
    for _ in range(step_count):
        state = WORKS[work](np, state, other)
    if work == "matmul":
        time.sleep(0.1)  # NumPy's threads spin for a while, and would slow what is timed next.
    return Reference(rows, state, tolerance_for(x) * math.sqrt(step_count))
