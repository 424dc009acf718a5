"""What bounds all work on this machine: start-up, dispatch, memory, arithmetic and copies."""

import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench.bgzf_inputs import format_bytes
from breakeven._bench.records import Case, Timing, best
from breakeven._bench.report import contenders, problems
from breakeven._bench.report.plan import Plan, host_memory_bytes, in_new_process
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import Reference, make_input, spread_over
from breakeven._core import _testing, _thread_count

START_UP = """
import json, sys, time
import numpy

marks = [time.perf_counter()]
import breakeven as be
marks.append(time.perf_counter())
with be.use_device(sys.argv[1]):
    x = be.asarray(numpy.ones(100_000, "float32"))
    marks.append(time.perf_counter())
    be.eval(be.sin(x) * x)
    be._core._testing.finish_purchases()
    marks.append(time.perf_counter())
print(json.dumps(numpy.diff(marks).tolist()))
"""


def _start_up(plan: Plan) -> Case:
    with tempfile.TemporaryDirectory() as cache:
        loading, starting, compiling = in_new_process(cache, "-c", START_UP, plan.gpu or "cpu")
        times = {"import, after NumPy": loading}
        if plan.gpu:
            times |= {f"start {plan.gpu}": starting, "compile a kernel": compiling}
            times["load it from the cache"] = in_new_process(cache, "-c", START_UP, plan.gpu)[2]
    timings = [Timing(f"breakeven: {name}", times[name], sample_count=1) for name in times]
    return Case("start-up", timings, subject="start-up")


def _repeated(size: int) -> NDArray[np.float32]:
    """Returns random numbers, at the speed of a copy."""
    return np.resize(make_input("add", min(size, 100_003)), size)


def _check_of(x: NDArray[Any], factor: int = 1) -> Callable[[Any], None]:
    rows = spread_over(len(x), 1000)
    return Reference(rows, x[rows] * factor, 0).check


def _doubling(device: str, size: int, repeat_count: int = 1) -> Contender:
    """Doubles a device's array, with a row of `size` for each repeat, made there."""
    x = _repeated(size)
    rows = be.broadcast_to(be.asarray(x, device=device), (repeat_count, size)) * 1
    be.eval(rows)
    check_row = _check_of(x, 2)

    def call(rows: be.Array) -> be.Array:
        result = rows + rows
        be.eval(result)
        return result

    def check(result: be.Array) -> None:
        check_row(result[-1] + 0)
        _testing.finish_purchases()

    return Contender(call, lambda: rows, check, partial(be.use_device, device))


def _threaded_copy(size: int) -> Contender:
    x, target = _repeated(size), np.ones(size, np.float32)
    pool = ThreadPoolExecutor(_thread_count())
    parts = [np.array_split(array, _thread_count()) for array in (target, x)]

    def call(_: None) -> Any:
        list(pool.map(np.copyto, *parts))
        return target

    return Contender(call, lambda: None, _check_of(x))


def _with_rate(case: Case, amount: float, unit: str) -> Case:
    if seconds := best(case.timings):
        case.figures = {"per_second": amount / seconds}
        case.notes = [f"{amount / seconds / 1e9:,.0f} G{unit}/s"]
    return case


def _limits(plan: Plan, device: str, seconds: float) -> Iterator[Case]:
    name, is_cpu = f"breakeven {device}", device == "cpu"
    timings = measure([(name, partial(_doubling, device, 1))], seconds)
    yield Case(f"{device}: one op, awaited", timings, subject=f"{device} dispatch")

    row_size, is_roomy = 10**5, host_memory_bytes() > 12e9  # A server caches 100 MB and more.
    row_count = plan.large_size // row_size * (3 if is_roomy and not plan.is_thorough else 1)
    size = row_size * row_count
    entries = [(name, partial(_doubling, device, row_size, row_count))]
    if is_cpu:
        entries.append(("NumPy's copy, in threads", partial(_threaded_copy, size)))
    case = Case(f"{device}: memory", measure(entries, seconds), subject=f"{device} memory")
    yield _with_rate(case, 8 * size, "B")

    side = 128 if plan.large_size < 10**6 else 1536 if is_cpu else 4096
    problem = problems.matmul(side)
    timings = measure([(name, partial(contenders.resident, problem, device))], seconds)
    case = Case(f"{device}: float32 matrix product", timings, subject=f"{device} arithmetic")
    yield _with_rate(case, problem.flops, "FLOP")


def _copies(gpu: str, size_bytes: int, seconds: float) -> Case:
    x = _repeated(size_bytes // 4)
    check = _check_of(x)
    on_gpu = be.asarray(x, device=gpu)

    def only_on_gpu() -> be.Array:
        result = on_gpu * 1
        be.eval(result)
        return result

    def upload() -> Contender:
        on_host = partial(be.asarray, x, device="cpu")
        return Contender(lambda own: own.to_device(gpu), on_host, check)

    def download() -> Contender:
        return Contender(np.asarray, only_on_gpu, check)

    timings = measure([("breakeven upload", upload), ("breakeven download", download)], seconds)
    return Case(f"copy of {format_bytes(size_bytes)}", timings, subject="copy", size=size_bytes)


def ceilings(plan: Plan) -> Iterator[Case]:
    yield _start_up(plan)
    seconds = min(plan.report_seconds / 2000, 0.1)
    for device in plan.named_devices:
        yield from _limits(plan, device, seconds)
    if not plan.gpu:
        return
    for power in range(3, 10):
        case = _copies(plan.gpu, 10**power, seconds / 4)
        yield case
        next_seconds = 100 * sum(timing.median_seconds or 0 for timing in case.timings)
        is_large = power >= 6
        if is_large and (next_seconds > plan.seconds_left or 10**power * 80 > host_memory_bytes()):
            return
