"""How the times of single calls are distributed."""

from collections.abc import Iterator
from functools import partial
from time import perf_counter

import numpy as np

from breakeven._bench.records import PERCENTILES, Case, Timing
from breakeven._bench.report import contenders
from breakeven._bench.report.plan import Plan
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.timing import Contender, in_turns

TURN_COUNT = 20
LEAST_CALLS = 40
MOST_CALLS_A_TURN = 5000
WORKS = [
    ("add", 1000, contenders.resident, "with the data on the device"),
    ("chain", 10**5, contenders.round_trip, "NumPy in and out"),
    ("paths", 100, contenders.round_trip, "NumPy in and out"),
]


class _SingleCalls:
    """The times of single calls, less those that found the device cold."""

    def __init__(self, contender: Contender) -> None:
        self.contender = contender
        self.samples: list[float] = []

    def take_turn(self, seconds: float, least_count: int) -> None:
        call, argument = self.contender.call, self.contender.prepare()
        times: list[float] = []
        with self.contender.context():
            self.contender.check(call(argument))
            end = perf_counter() + seconds
            while len(times) < least_count or (
                len(times) < MOST_CALLS_A_TURN and perf_counter() < end
            ):
                start = perf_counter()
                call(argument)
                times.append(perf_counter() - start)
        self.samples += times[len(times) // 10 :]

    def timing(self, name: str) -> Timing:
        timing = Timing.of(name, self.samples)
        # A percentile needs a few calls beyond it.
        known = [percent for percent in PERCENTILES if len(self.samples) * (100 - percent) >= 200]
        timing.percentile_seconds = np.percentile(self.samples, known).tolist()
        return timing


def latency(plan: Plan) -> Iterator[Case]:
    devices = [*plan.named_devices, "auto"]
    seconds = plan.report_seconds / 500
    for subject, size, way, where in WORKS:
        problem = WORKLOADS[subject].make(size)
        entries = [(f"breakeven {device}", partial(way, problem, device)) for device in devices]
        timings = in_turns(entries, _SingleCalls, seconds, TURN_COUNT, LEAST_CALLS)
        title = f"{subject} of {size:,} {WORKLOADS[subject].unit}, {where}"
        yield Case(title, timings, subject=subject, size=size)
