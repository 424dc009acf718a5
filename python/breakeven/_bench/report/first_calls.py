"""Each workload's first result in a new process with an empty cache. As a program, it times one."""

import json
import sys
import tempfile
import time
from collections.abc import Iterator

import breakeven as be
from breakeven._bench.records import Case, Timing
from breakeven._bench.report import contenders
from breakeven._bench.report.plan import Plan, host_memory_bytes, in_new_process, offer
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.timing import failure

MODULE = "breakeven._bench.report.first_calls"


def _case(plan: Plan, subject: str, size: int, devices: list[str]) -> Case:
    case = Case(f"{subject} {size:,}", subject=subject, size=size)
    try:
        with tempfile.TemporaryDirectory() as cache:
            times = in_new_process(
                cache, "-m", MODULE, subject, str(size), plan.gpu or "", *devices
            )
        for device, seconds in zip(devices, times, strict=True):
            case.timings.append(Timing(f"breakeven {device}", seconds, sample_count=1))
    except RuntimeError as error:
        case.timings.append(failure(f"breakeven {devices[-1]}", error))
    return case


def first_calls(plan: Plan) -> Iterator[Case]:
    # A call on the CPU leaves the GPU cold, so the two can share a process.
    passes = [(-3, plan.named_devices), (-3, ["auto"]), (-2, plan.named_devices), (-2, ["auto"])]
    passes += [(0, plan.named_devices), (0, ["auto"])]
    if plan.is_thorough and host_memory_bytes() > 12e9:
        passes += [(-1, plan.named_devices), (-1, ["auto"])]
    seconds = None
    for index, devices in passes:
        for subject, workload in WORKLOADS.items():
            if seconds is not None and seconds > plan.seconds_left:
                return
            start = time.monotonic()
            yield _case(plan, subject, workload.sizes[index], devices)
            seconds = time.monotonic() - start


def _time_here(subject: str, size: int, devices: list[str]) -> Iterator[float]:
    problem = WORKLOADS[subject].make(size)
    for device in devices:
        be.release_memory()
        start = time.perf_counter()
        result = contenders.run_once(contenders.round_trip(problem, device))
        seconds = time.perf_counter() - start
        problem.check(result)
        del result
        yield seconds


if __name__ == "__main__":
    offer(sys.argv[3])
    print(json.dumps(list(_time_here(sys.argv[1], int(sys.argv[2]), sys.argv[4:]))))
