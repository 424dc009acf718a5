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

TURN_COUNT = 20
LEAST_CALLS = 2  # In a turn.
MOST_CALLS = 5000
WORKS = [
    ("add", 1000, contenders.resident, "with the data on the device"),
    ("chain", 10**5, contenders.round_trip, "NumPy in and out"),
    ("paths", 100, contenders.round_trip, "NumPy in and out"),
]


def _take_turn(contender: Contender, seconds: float) -> list[float]:
    """Returns the times of single calls, less those that found the device cold."""
    call, argument = contender.call, contender.prepare()
    samples: list[float] = []
    with contender.context():
        contender.check(call(argument))
        end = perf_counter() + seconds
        while len(samples) < LEAST_CALLS or (len(samples) < MOST_CALLS and perf_counter() < end):
            start = perf_counter()
            call(argument)
            samples.append(perf_counter() - start)
    return samples[len(samples) // 10 :]


def _distribution(name: str, samples: list[float]) -> Timing:
    timing = Timing.of(name, samples)
    # A percentile needs a few calls beyond it.
    known = [percent for percent in PERCENTILES if len(samples) * (100 - percent) >= 200]
    timing.percentile_seconds = np.percentile(samples, known).tolist()
    return timing


def _distributions(builders: dict[str, Callable[[], Contender]], seconds: float) -> list[Timing]:
    """The contenders take turns, so that the machine's drift hits them alike."""
    built: dict[str, Contender] = {}
    samples: dict[str, list[float]] = {name: [] for name in builders}
    failures: dict[str, Timing] = {}
    for _ in range(TURN_COUNT):
        for name in [name for name in builders if name not in failures]:
            try:
                if name not in built:
                    built[name] = builders[name]()
                samples[name] += _take_turn(built[name], seconds / TURN_COUNT)
            except Exception as error:
                failures[name] = failure(name, error)
    return [failures.get(name) or _distribution(name, samples[name]) for name in builders]


def latency(plan: Plan) -> Iterator[Case]:
    devices = [*plan.named_devices, "auto"]
    for subject, size, way, where in WORKS:
        problem = WORKLOADS[subject].make(size)
        builders: dict[str, Callable[[], Contender]] = {
            f"breakeven {device}": partial(way, problem, device) for device in devices
        }
        timings = _distributions(builders, plan.report_seconds / 500)
        title = f"{subject} of {size:,} {WORKLOADS[subject].unit}, {where}"
        yield Case(title, timings, subject=subject, size=size)
