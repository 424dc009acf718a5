"""What each technique buys: the same work with it, and with it alone switched off."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

import breakeven as be
from breakeven._bench.records import NOT_RUN, Case, Timing
from breakeven._bench.report import contenders
from breakeven._bench.report.plan import Plan
from breakeven._bench.report.problems import Problem
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.timing import Contender, measure
from breakeven._core import _testing

GRACE_SECONDS = (
    3  # Later sections have sizes to spare, while each trial is the only one of its kind.
)


@dataclass
class Trial:
    technique: str
    without: str  # What happens instead.
    switch: str
    workload: str
    size: int
    way: Callable[[Problem, str], Contender] = contenders.resident
    needs_gpu: bool = True


def _trials(large: int) -> list[Trial]:
    trip = contenders.round_trip
    read_bytes, path_count = min(large, 10**7) // 5, 10_000
    return [
        Trial("Fusion", "a pass for each op", "fusion", "chain", large // 3, needs_gpu=False),
        Trial("Pooling", "new memory each time", "pooling", "chain", large // 10, trip, False),
        Trial("Batching", "a dispatch a block", "batching", "bgzf", read_bytes),
        Trial("Batching", "a dispatch for 32 paths", "batching", "paths", path_count),
        Trial("Vector loads", "an element a thread", "vector loads", "add", large),
        Trial("Overlap", "upload, run, then download", "overlap", "chain", large // 3, _from_host),
        Trial("Resident kernel", "a launch for each op", "resident kernel", "add", 1000),
        Trial(
            "Last stage on the GPU",
            "on the CPU",
            "last stage on gpu",
            "sum",
            large // 30,
            _sum_as_number,
        ),
    ]


def _sum_as_number(problem: Problem, device: str) -> Contender:
    """Both ways then end in the same place."""
    contender = contenders.resident(problem, device)
    function = problem.ours()
    return replace(contender, call=lambda inputs: float(function(*inputs)))


def _from_host(problem: Problem, device: str) -> Contender:
    """On a named device `asarray` would upload at once, and leave less to overlap."""
    function = problem.ours()
    return replace(
        contenders.round_trip(problem, device),
        prepare=lambda: [be.asarray(array, device="cpu") for array in problem.inputs],
        call=lambda inputs: np.asarray(function(*inputs)),
    )


def _on_and_off(trial: Trial, problem: Problem, device: str, seconds: float) -> list[Timing]:
    build = partial(trial.way, problem, device)
    timings = measure([(f"breakeven {device}", build)], seconds)
    # It stays off between calls too, which is when results are freed.
    _testing.set_switch(trial.switch, False)
    try:
        return timings + measure([(f"breakeven {device}, off", build)], seconds)
    finally:
        _testing.set_switch(trial.switch, True)


def techniques(plan: Plan) -> Iterator[Case]:
    for trial in _trials(plan.large_size):
        devices = plan.named_devices[trial.needs_gpu :]
        if not devices:
            continue
        if plan.seconds_left < -GRACE_SECONDS:
            yield Case(f"{NOT_RUN}no time was left for {trial.technique.lower()}")
            continue
        workload = WORKLOADS[trial.workload]
        problem = workload.make(trial.size)
        work = f"{trial.workload} of {trial.size:,} {workload.unit}"
        for device in devices:
            yield Case(
                f"{trial.technique}: {work} on {device}",
                _on_and_off(trial, problem, device, min(plan.report_seconds / 2500, 0.2)),
                notes=[trial.without],
                subject=trial.technique,
                size=trial.size,
            )
