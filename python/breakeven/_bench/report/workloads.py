"""The workloads of the report, and their sizes."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from breakeven._bench.report import problems
from breakeven._bench.report.problems import INDEXED_PATH_COUNT, LOOP_STEPS, Problem


@dataclass(frozen=True)
class Workload:
    title: str
    description: str
    unit: str
    make: Callable[[int], Problem]
    all_sizes: tuple[int, ...]  # Every second one is measured only if there is time.
    time_power: float = 1  # Of the size.
    memory_power: float = 1

    @property
    def sizes(self) -> tuple[int, ...]:
        return self.all_sizes[::2]


def _decades(first: int, last: int) -> tuple[int, ...]:
    return tuple(factor * 10**power for power in range(first, last + 1) for factor in (1, 3))[:-1]


def _doublings(first: int, last: int) -> tuple[int, ...]:
    return tuple(2**power for power in range(first, last + 1))


WORKLOADS = {
    "chain": Workload(
        "An expression",
        "tanh(sin(x) * exp(-x * x) + 0.5 * x)",
        "elements",
        problems.chain,
        _decades(2, 8),
    ),
    "loop": Workload(
        "A loop",
        f"That expression, applied {LOOP_STEPS} times",
        "elements",
        partial(problems.chain, step_count=LOOP_STEPS),
        _decades(2, 7),
    ),
    "add": Workload("Addition", "x + y", "elements", problems.add, _decades(2, 8)),
    "sum": Workload("Sum", "x.sum()", "elements", problems.total, _decades(2, 8)),
    "matmul": Workload(
        "Matrix product", "x @ x, square", "rows", problems.matmul, _doublings(4, 12), 3, 2
    ),
    "diffusion": Workload(
        "Diffusion",
        f"{LOOP_STEPS} steps on a square torus",
        "rows",
        problems.diffusion,
        _doublings(5, 13),
        2,
        2,
    ),
    "bgzf": Workload(
        "BGZF", "Decompressing generated FASTQ", "bytes", problems.bgzf, _decades(4, 9)
    ),
    "paths": Workload(
        "Path lookup",
        f"A batch in random order, in an index of {INDEXED_PATH_COUNT:,} paths",
        "paths",
        problems.paths,
        _decades(1, 7),
    ),
    "sort": Workload("Sort", "sort(x)", "elements", problems.sort, _decades(2, 8)),
    "fft": Workload(
        "Fourier transform",
        "fft.rfft(x)",
        "elements",
        problems.fft,
        tuple(2 ** (6 + 3 * step // 2) for step in range(13)),
    ),
    "gather": Workload(
        "Indexing", "x[order], at random places", "elements", problems.gather, _decades(2, 7)
    ),
    "solve": Workload(
        "Linear system", "linalg.solve(a, b)", "rows", problems.solve, _doublings(4, 12), 3, 2
    ),
    "sparse": Workload(
        "Sparse product",
        "A matrix of five bands, which the library keeps, times a vector",
        "rows",
        problems.sparse,
        _decades(2, 7),
    ),
    "random": Workload(
        "Random numbers", "Standard normal", "elements", problems.normal, _decades(2, 8)
    ),
}
