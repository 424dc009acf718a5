"""How busy the GPU is under steady work, whether it throttles, and what energy the work takes."""

import statistics
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

from breakeven._bench.records import Case, Timing
from breakeven._bench.report import contenders
from breakeven._bench.report.nvml import THROTTLING, Reading, Sensors
from breakeven._bench.report.plan import Plan
from breakeven._bench.report.problems import LOOP_STEPS
from breakeven._bench.report.workloads import WORKLOADS

ENERGY_UNITS = {"chain": "elements", "matmul": "FLOP", "diffusion": "cell steps", "bgzf": "bytes"}
POLL_SECONDS = 0.01
LEAST_SECONDS = 0.45  # The sensors are renewed about ten times a second.


def _watts(readings: list[Reading]) -> float | None:
    """The energy counter moves in jumps, so it is read from one jump to another."""
    jumps = [
        (later.at_seconds, later.millijoules)
        for earlier, later in pairwise(readings)
        if earlier.millijoules and later.millijoules and later.millijoules != earlier.millijoules
    ]
    if len(jumps) >= 2:
        return (jumps[-1][1] - jumps[0][1]) / 1e3 / (jumps[-1][0] - jumps[0][0])
    milliwatts = readings[-1].milliwatts
    return None if milliwatts is None else milliwatts / 1e3


def summarise(readings: list[Reading]) -> tuple[dict[str, float], list[str]]:
    """Returns the figures that the GPU has sensors for, and its reasons for throttling."""
    steady = readings[len(readings) // 4 :]  # The sensors lag behind the load.
    clocks = [reading.megahertz for reading in steady if reading.megahertz is not None]
    bits = [reading.throttle_bits for reading in steady if reading.throttle_bits is not None]
    throttled = [any(seen & bit for bit in THROTTLING) for seen in bits]
    figures = {
        "watts": _watts(steady),
        "busy_percent": steady[-1].busy_percent,
        "megahertz": statistics.median(clocks) if clocks else None,
        "celsius": steady[-1].celsius,
        "throttled_percent": 100 * statistics.mean(throttled) if bits else None,
    }
    reasons = {reason for bit, reason in THROTTLING.items() if any(seen & bit for seen in bits)}
    return {name: value for name, value in figures.items() if value is not None}, sorted(reasons)


def _watch(
    sensors: Sensors, call: Callable[[], object], seconds: float
) -> tuple[list[Reading], list[float]]:
    """Repeats `call`, and returns the readings meanwhile and the time of each call."""
    readings, samples = [sensors.read()], []
    is_done = threading.Event()

    def poll() -> None:
        while not is_done.wait(POLL_SECONDS):
            readings.append(sensors.read())

    poller = threading.Thread(target=poll)
    poller.start()
    try:
        first = last = time.perf_counter()
        while last < first + seconds:
            call()
            samples.append(time.perf_counter() - last)
            last += samples[-1]
    finally:
        is_done.set()
        poller.join()
    return readings, samples


def energy(plan: Plan) -> Iterator[Case]:
    gpu = plan.needed_gpu()
    sensors = Sensors(gpu)
    large = plan.large_size
    side = 4096 if large > 10**6 else 256
    works = [
        ("chain", large, large),
        ("matmul", side, 2 * side**3),
        ("diffusion", side, LOOP_STEPS * side**2),
        ("bgzf", 10 * large, 10 * large),
    ]
    seconds = max(LEAST_SECONDS, min(plan.seconds / 8, 3))

    readings, _ = _watch(sensors, partial(time.sleep, POLL_SECONDS), seconds * 2 / 3)
    yield Case("idle", figures=summarise(readings)[0])
    for subject, size, work in works:
        workload = WORKLOADS[subject]
        contender = contenders.resident(workload.make(size), gpu)
        contender.check(contenders.run_once(contender))
        with contender.context():
            call = partial(contender.call, contender.prepare())
            readings, samples = _watch(sensors, call, seconds)
        figures, reasons = summarise(readings)
        if "watts" in figures:
            figures |= {"joules": figures["watts"] * statistics.mean(samples), "work": work}
        timings = [Timing.of(f"breakeven {gpu}, resident", samples)]
        title = f"{subject} of {size:,} {workload.unit}"
        yield Case(title, timings, notes=reasons, subject=subject, size=size, figures=figures)
        if plan.seconds_left < 0:
            return
