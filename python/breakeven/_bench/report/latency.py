"""How the times of single calls are distributed."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter

import numpy as np

from breakeven._bench.records import PERCENTILES, Case, Timing
from breakeven._bench.report import contenders
from breakeven._bench.report.plan import Plan
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.timing import Contender, failure

LEAST_CALLS = 20
MOST_CALLS = 100_000
WORKS = [
    ("add", 1000, contenders.resident, "with the data on the device"),
    ("chain", 10**5, contenders.round_trip, "NumPy in and out"),
    ("paths", 100, contenders.round_trip, "NumPy in and out"),
]


def _distribution(name: str, build: Callable[[], Contender], seconds: float) -> Timing:
    try:
        contender = build()
        call, argument = contender.call, contender.prepare()
        with contender.context():
            contender.check(call(argument))
            samples: list[float] = []
            end = perf_counter() + seconds
            while len(samples) < LEAST_CALLS or (
                len(samples) < MOST_CALLS and perf_counter() < end
            ):
                start = perf_counter()
                call(argument)
                samples.append(perf_counter() - start)
    except Exception as error:
        return failure(name, error)
    warm = samples[len(samples) // 10 :]
    timing = Timing.of(name, warm)
    # A percentile needs a few calls beyond it.
    known = [percent for percent in PERCENTILES if len(warm) * (100 - percent) >= 200]
    timing.percentile_seconds = np.percentile(warm, known).tolist()
    return timing


def latency(plan: Plan) -> Iterator[Case]:
    devices = [*plan.named_devices, "auto"]
    seconds = plan.report_seconds / 500
    for subject, size, way, where in WORKS:
        problem = WORKLOADS[subject].make(size)
        timings = [
            _distribution(f"breakeven {device}", partial(way, problem, device), seconds)
            for device in devices
        ]
        title = f"{subject} of {size:,} {WORKLOADS[subject].unit}, {where}"
        yield Case(title, timings, subject=subject, size=size)
