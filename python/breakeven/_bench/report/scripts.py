"""Whole NumPy scripts with only their import changed, from process start, with an empty cache."""

import statistics
import tempfile
import time
from collections.abc import Iterator

import numpy as np

from breakeven._bench.numpy_programs import PROGRAMS, TOLERANCE, source_of
from breakeven._bench.records import Case, Timing, judge
from breakeven._bench.report.plan import Plan, in_new_process
from breakeven._bench.timing import failure
from breakeven._bench.works import Reference

MODULES = {"NumPy": "numpy", "breakeven": "breakeven.numpy"}
ALLOWED_FACTOR, ALLOWED_SECONDS = 1.1, 0.03
# A program's size, a factor for its steps, and about how many times the first tier's work that is.
TIERS = [(1, 2, 1), (2, 1, 20), (0, 4, 0.3), (2, 10, 200)]

ENDING = """
import json, time
start = time.perf_counter()
result = run({size}, {steps}).ravel()
some = result[:: len(result) // 100 + 1].tolist()
print(json.dumps([time.perf_counter() - start, some]))
"""


def _run(name: str, module: str, size: int, steps: int) -> tuple[float, float, list[float]]:
    """Returns the process's time, the part of it that was work, and some of the result."""
    script = source_of(name, module) + ENDING.format(size=size, steps=steps)
    with tempfile.TemporaryDirectory() as cache:
        start = time.perf_counter()
        work_seconds, some = in_new_process(cache, "-c", script)
        return time.perf_counter() - start, work_seconds, some


def _allowed_seconds(samples: dict[str, list[float]]) -> float:
    return ALLOWED_FACTOR * statistics.median(samples["NumPy"]) + ALLOWED_SECONDS


def _needs_more(samples: dict[str, list[float]], end: float, plan: Plan) -> bool:
    """Starting a process varies by as much as is allowed, so a miss needs several samples."""
    ours = samples["breakeven"]
    is_doubtful = statistics.median(ours) > _allowed_seconds(samples) and len(ours) < 5
    return len(ours) < 7 and (time.monotonic() < end or (is_doubtful and plan.seconds_left > 0))


def _case(name: str, size: int, steps: int, plan: Plan) -> Case:
    case = Case(f"{name} {size:,} x{steps}", subject=name, size=size)
    samples: dict[str, list[float]] = {label: [] for label in MODULES}
    end = time.monotonic() + plan.seconds / 50
    try:
        while not samples["NumPy"] or _needs_more(samples, end, plan):
            theirs, ours = (_run(name, module, size, steps) for module in MODULES.values())
            Reference(None, np.array(theirs[2]), TOLERANCE).check(np.array(ours[2]))
            samples["NumPy"].append(theirs[0])
            samples["breakeven"].append(ours[0])
            case.figures["work_seconds"] = theirs[1]
    except (RuntimeError, ValueError) as error:
        case.timings = [failure("breakeven", error)]
        return case
    case.timings = [Timing.of(label, samples[label]) for label in MODULES]
    allowed = _allowed_seconds(samples)
    case.verdicts = [judge("time / allowed", case.seconds_of("breakeven"), allowed, "at most", 1)]
    return case


def scripts(plan: Plan) -> Iterator[Case]:
    # Python compiles a module on its first import ever, which is no part of a script's time.
    with tempfile.TemporaryDirectory() as cache:
        in_new_process(cache, "-c", "import breakeven.numpy; print(0)")
    firsts: dict[str, Case] = {}
    for index, factor, growth in TIERS if plan.is_thorough else TIERS[:-1]:
        for name, sizes in PROGRAMS.items():
            expected_seconds = 0.0
            if first := firsts.get(name):
                expected_seconds = sum(timing.median_seconds or 0 for timing in first.timings)
                expected_seconds += growth * first.figures.get("work_seconds", 0)
            if firsts and expected_seconds > plan.seconds_left:
                continue
            size, steps = sizes[index]
            case = _case(name, size, steps * factor, plan)
            firsts.setdefault(name, case)
            yield case
