"""What follows from the results: break-even sizes, shares of the limits, and three targets."""

import math
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from breakeven._bench.records import Case, Prediction, Verdict, judge
from breakeven._bench.results import Results

Curve = dict[float, float]  # Seconds by size, in order of size.

CPU, CPU_RESIDENT, AUTO = "breakeven cpu", "breakeven cpu, resident", "breakeven auto"
PEER_SECTIONS = ("peers", "frameworks")
COLD_SECTIONS = ("first-calls", "cold")


def curves_of(cases: list[Case]) -> dict[str, Curve]:
    curves: dict[str, Curve] = {}
    for case in sorted(cases, key=lambda case: case.size):
        for timing in case.timings:
            if timing.median_seconds:
                curves.setdefault(timing.name, {})[case.size] = timing.median_seconds
    return curves


def break_even(cpu: Curve, gpu: Curve) -> float | None:
    """Returns the size from which the GPU stays ahead, or None if it ends behind."""
    leads = [(size, math.log(cpu[size] / gpu[size])) for size in cpu if size in gpu]
    if not leads or leads[-1][1] <= 0:
        return None
    for (small, behind), (large, ahead) in reversed(list(pairwise(leads))):
        if behind <= 0:
            return float(small * (large / small) ** (behind / (behind - ahead)))
    return leads[0][0]


def _with_first_costs(warm: Curve, first: Curve) -> Curve:
    """From the first measured size on, adds what the nearest first calls cost on top."""
    extras = {size: max(0, first[size] - warm[size]) for size in first if size in warm}
    if not extras:
        return {}
    sizes, seconds = list(extras), list(extras.values())
    return {
        size: warm[size] + float(np.interp(size, sizes, seconds))
        for size in warm
        if size >= sizes[0]
    }


def rate_of(results: Results, subject: str) -> float | None:
    """Returns a ceiling, such as "cpu memory" or "upload", in bytes or operations a second."""
    copies = curves_of(results.cases("ceilings", "copy")).get(f"breakeven {subject}", {})
    rates = [size / seconds for size, seconds in copies.items()]
    rates += [case.figures.get("per_second", 0) for case in results.cases("ceilings", subject)]
    return max(rates, default=None) or None


@dataclass
class Share:
    contender: str
    limit: str
    fraction: float


class Findings:
    """Those of one workload."""

    def __init__(self, results: Results, subject: str) -> None:
        self._results = results
        self.gpu = f"breakeven {results.gpu}"
        self.resident = f"{self.gpu}, resident"
        cases = results.cases("curves", subject)
        self.largest = max(cases, key=lambda case: case.size)
        self.warm = curves_of(cases)
        self.peers = curves_of(
            [case for section in PEER_SECTIONS for case in results.cases(section, subject)]
        )
        self.first = curves_of(results.cases("first-calls", subject))
        self.cold = {
            name: curve
            for name in (CPU, self.gpu)
            if (curve := _with_first_costs(self.warm.get(name, {}), self.first.get(name, {})))
        }

    def _break_even(self, curves: dict[str, Curve], name: str) -> float | None:
        return break_even(curves.get(CPU, {}), curves.get(name, {}))

    @property
    def warm_break_even(self) -> float | None:
        return self._break_even(self.warm, self.gpu)

    @property
    def resident_break_even(self) -> float | None:
        return break_even(self.warm.get(CPU_RESIDENT, {}), self.warm.get(self.resident, {}))

    @property
    def cold_break_even(self) -> float | None:
        return self._break_even(self.cold, self.gpu)

    def speed_up(self, is_resident: bool) -> float | None:
        """The GPU's over the CPU, at the largest size."""
        names = (CPU_RESIDENT, self.resident) if is_resident else (CPU, self.gpu)
        cpu, gpu = map(self.largest.seconds_of, names)
        return cpu / gpu if cpu and gpu else None

    def calls_to_repay(self) -> int | None:
        """How many calls of the largest size make up for the GPU's slower first call."""
        size = self.largest.size
        if not all(size in self.cold.get(name, ()) for name in (CPU, self.gpu)):
            return None
        gain = self.warm[CPU][size] - self.warm[self.gpu][size]
        debt = self.cold[self.gpu][size] - self.cold[CPU][size]
        return 1 + max(0, math.ceil(debt / gain)) if gain > 0 else None

    def needed_link_rate(self) -> float | None:
        """The bytes a second at which copies alone would take as long as the CPU's whole call."""
        seconds, figures = self.largest.seconds_of(CPU), self.largest.figures
        return (figures["input_bytes"] + figures["result_bytes"]) / seconds if seconds else None

    def against_best_peer(self) -> tuple[str, float, float] | None:
        """Returns the peer, the largest size that both ran, and automatic placement's speed-up."""
        ours = self.warm.get(AUTO, {})
        sizes = [size for size in ours if any(size in curve for curve in self.peers.values())]
        if not sizes:
            return None
        times = {name: curve[sizes[-1]] for name, curve in self.peers.items() if sizes[-1] in curve}
        name = min(times, key=times.__getitem__)
        return name, sizes[-1], times[name] / ours[sizes[-1]]

    def shares(self) -> Iterator[Share]:
        """At the largest size: the least time that the ceilings allow, over the measured time."""
        figures, gpu = self.largest.figures, self._results.gpu
        touched_bytes = figures["input_bytes"] + figures["result_bytes"] + figures["kept_bytes"]
        copies = {"upload": figures["input_bytes"], "download": figures["result_bytes"]}
        ways = [(CPU_RESIDENT, "cpu", {}), (self.resident, gpu, {}), (self.gpu, gpu, copies)]
        for name, device, moves in ways:
            needs = {f"{device} memory": touched_bytes, f"{device} arithmetic": figures["flops"]}
            floors = {
                limit: amount / rate
                for limit, amount in (needs | moves).items()
                if (rate := rate_of(self._results, limit))
            }
            if floors and (seconds := self.largest.seconds_of(name)):
                limit = max(floors, key=floors.__getitem__)
                yield Share(name, limit, floors[limit] / seconds)


def workloads_of(results: Results) -> dict[str, Findings]:
    subjects = dict.fromkeys(case.subject for case in results.cases("curves") if case.subject)
    return {subject: Findings(results, subject) for subject in subjects}


@dataclass
class Lag:
    """Automatic placement's time in one case, beside that of the best rival."""

    title: str
    rival: str
    seconds: float
    rival_seconds: float
    reason: str = ""

    @property
    def ratio(self) -> float:
        return self.seconds / self.rival_seconds


def _reason(case: Case) -> str:
    steps = [step for step in case.predictions if step.contender == AUTO]
    longest = max(steps, key=lambda step: step.measured_seconds, default=None)
    return f"on {longest.device}: {longest.reason}" if longest else ""


def lags_behind_devices(results: Results) -> list[Lag]:
    """Covers every warm case in which both were timed in the same way. The worst is first."""
    lags = []
    for section, record in results.sections.items():
        for case in record.cases if section not in COLD_SECTIONS else ():
            for timing in case.timings:
                if not timing.name.removeprefix("breakeven ").startswith("auto"):
                    continue
                names = [
                    timing.name.replace("auto", name) for name in ("cpu", results.gpu or "cuda")
                ]
                rivals = {name: seconds for name in names if (seconds := case.seconds_of(name))}
                if rivals and timing.median_seconds:
                    rival = min(rivals, key=rivals.__getitem__)
                    title = case.title if section == "curves" else f"{section}: {case.title}"
                    lags.append(
                        Lag(title, rival, timing.median_seconds, rivals[rival], _reason(case))
                    )
    return sorted(lags, key=lambda lag: -lag.ratio)


def lags_behind_peers(results: Results) -> list[Lag]:
    lags = []
    for subject, findings in workloads_of(results).items():
        for size, seconds in findings.warm.get(AUTO, {}).items():
            times = {name: curve[size] for name, curve in findings.peers.items() if size in curve}
            if times:
                peer = min(times, key=times.__getitem__)
                lags.append(Lag(f"{subject} {size:,}", peer, seconds, times[peer]))
    return sorted(lags, key=lambda lag: -lag.ratio)


def is_on(step: Prediction, device: str) -> bool:
    """A download ends on the CPU, but its cost is the GPU's."""
    return (step.device == "cpu" and not step.step.startswith("download")) == (device == "cpu")


def error_of(step: Prediction) -> float:
    return abs(step.predicted_seconds / step.measured_seconds - 1)


def median_error(cases: list[Case], device: str = "") -> float | None:
    """Each case counts once for each contender, however many steps it has."""
    errors: list[float] = []
    for case in cases:
        by_contender: dict[str, list[float]] = {}
        for step in case.predictions:
            if not device or is_on(step, device):
                by_contender.setdefault(step.contender, []).append(error_of(step))
        errors += map(statistics.median, by_contender.values())
    return statistics.median(errors) if errors else None


def targets_of(results: Results) -> list[Verdict]:
    ratios = [lag.ratio for lag in lags_behind_devices(results)]
    median, worst = (statistics.median(ratios), ratios[0]) if ratios else (None, None)
    scripts = [verdict.ratio for case in results.cases("scripts") for verdict in case.verdicts]
    slowest = max(filter(None, scripts), default=None)
    error = median_error(results.cases("curves"))
    return [
        judge("automatic / best named device, median", median, 1, "at most", 1.05),
        judge("automatic / best named device, worst", worst, 1, "at most", 1.25),
        judge("whole script / (NumPy's time + 10% + 30 ms), worst", slowest, 1, "at most", 1),
        judge("cost model's relative error, median", error, 1, "at most", 0.2),
    ]
