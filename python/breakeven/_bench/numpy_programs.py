"""The section that runs whole NumPy programs with only their import changed."""

import statistics
from collections.abc import Callable, Iterator
from functools import partial
from importlib import resources
from time import perf_counter
from typing import Any

import numpy as np

from breakeven._bench import libraries
from breakeven._bench.records import Case, Verdict, best, judge
from breakeven._bench.timing import SLOW_SECONDS, Contender, measure
from breakeven._bench.works import Reference
from breakeven._core import _testing

COMPILING_CALL_COUNT = 20
NUMPY_IMPORT = "import numpy as np\n"
SIZE_NAMES = ("small", "medium", "large")
# The arguments of each program's `run`, a size and a number of steps, for each of the sizes.
PROGRAMS = {
    "jacobi": [(32, 200), (256, 50), (2048, 20)],
    "nbody": [(16, 100), (256, 10), (2048, 3)],
    "black_scholes": [(100, 50), (50_000, 10), (2_000_000, 10)],
    "mlp": [(32, 50), (512, 20), (16384, 10)],
    "spectral": [(16, 20), (256, 5), (1024, 5)],
    "scalar_loops": [(100, 5), (3000, 5), (40_000, 5)],
}
TOLERANCE = 1e-4  # The classifier computes in float32.

Program = Callable[[int, int], Any]


def source_of(name: str, module: str) -> str:
    """Returns the program's text, with `module` imported as `np`."""
    source = resources.files("breakeven._bench.programs").joinpath(f"{name}.py").read_text()
    if source.count(NUMPY_IMPORT) != 1:
        raise ValueError(f"{name}.py must import NumPy once, as np.")
    return source.replace(NUMPY_IMPORT, f"import {module} as np\n")


def load(name: str, module: str) -> Program:
    namespace: dict[str, Any] = {}
    exec(compile(source_of(name, module), f"{name}.py", "exec"), namespace)
    run: Program = namespace["run"]
    return run


def _compile_kernels(run: Program, size: tuple[int, int]) -> None:
    """CuPy compiles all its kernels in the first call. Ours are compiled as they prove worth it."""
    for index in range(COMPILING_CALL_COUNT):
        start = perf_counter()
        run(*size)
        if perf_counter() - start > SLOW_SECONDS and index > 1:
            break
        _testing.finish_purchases()


def _contender(name: str, module: str, size: tuple[int, int], reference: Reference) -> Contender:
    is_cupy = module == "cupy"
    download = (libraries.cupy() if is_cupy else libraries.numpy()).download
    run = load(name, module)

    def check(result: Any) -> None:
        # CuPy draws other random numbers, so only its result's form can be checked.
        if not is_cupy:
            reference.check(result)
        elif result.shape != reference.expected.shape or not np.isfinite(result).all():
            raise ValueError("wrong result: another shape, or not finite")

    if module != "numpy" and libraries.has_gpu():
        _compile_kernels(run, size)
    return Contender(lambda _: download(run(*size)), lambda: None, check)


def _mean_speed(cases: list[Case], peer: int, target: float) -> Verdict:
    pairs = [(best(case.timings[peer : peer + 1]), best(case.timings[:1])) for case in cases]
    ratios = [theirs / ours for theirs, ours in pairs if theirs and ours]
    mean = statistics.geometric_mean(ratios) if len(ratios) == len(cases) else None
    return judge(f"speed / {cases[0].timings[peer].name}'s", mean, 1, "at least", target)


def programs(quick: bool) -> Iterator[Case]:
    modules = {"breakeven": "breakeven.numpy", "NumPy": "numpy", "CuPy": "cupy"}
    large = []
    for name, sizes in PROGRAMS.items():
        is_array_program = name != "scalar_loops"
        for size_name, size in zip(SIZE_NAMES, sizes[:1] if quick else sizes, strict=False):
            reference = Reference(None, load(name, "numpy")(*size), TOLERANCE)
            entries = [
                (label, partial(_contender, name, module, size, reference))
                for label, module in modules.items()
                if module != "cupy" or is_array_program
            ]
            # Runs that use no threads can take turns.
            round_count = 1 if is_array_program and size_name != "small" else 5
            timings = measure(entries, 0.01 if quick else 0.3, round_count)
            verdict = judge("time / NumPy's", best(timings[:1]), best(timings[1:2]), "at most", 1.3)
            case = Case(f"{name} {size_name}", timings, [verdict])
            if size_name == "large" and is_array_program:
                large.append(case)
            yield case
    if large:
        verdicts = [_mean_speed(large, 1, 20 if libraries.has_gpu() else 2)]
        if libraries.has_gpu():
            verdicts.append(_mean_speed(large, 2, 1.5))
        yield Case("geometric mean of the five large array programs", [], verdicts)
