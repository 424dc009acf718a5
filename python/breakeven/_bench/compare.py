"""Sets two runs side by side, and tells change from noise."""

import math
import statistics
from dataclasses import dataclass

from breakeven._bench.records import Timing
from breakeven._bench.results import Results
from breakeven._bench.summary import Table
from breakeven._bench.table import format_seconds

# Among hundreds of timings, three standard errors would often be passed by chance.
STANDARD_ERRORS = 4
LEAST_SAMPLES = 3
LEAST_FOR_SCATTER = 10  # With fewer timings, real changes would pass for the scatter between runs.

Key = tuple[str, str, str]  # Section, case and contender.


@dataclass
class Change:
    key: Key
    before: Timing
    after: Timing
    noise: float = 0  # The largest logarithm of a ratio that noise explains.
    status: str = "same"

    @property
    def log_ratio(self) -> float | None:
        before, after = self.before.median_seconds, self.after.median_seconds
        return math.log(after / before) if before and after else None


@dataclass
class Comparison:
    changes: list[Change]  # Of breakeven's timings, not its peers'.
    drift: float  # The logarithm of how much slower the peers became, whose code did not change.
    unmatched_count: int
    broken_sections: list[str]

    @property
    def has_regression(self) -> bool:
        statuses = {change.status for change in self.changes}
        return bool(self.broken_sections or statuses & {"SLOWER", "FAILED"})


def _timings(results: Results) -> dict[Key, Timing]:
    return {
        (section, case.title, timing.name): timing
        for section, record in results.sections.items()
        for case in record.cases
        for timing in case.timings
        if not timing.absent
    }


def _standard_error(timing: Timing) -> float:
    """Of the median's logarithm. Calls in a row are alike, so at most 25 count as independent."""
    low, high = timing.quartile_seconds or (1, 1)
    return 0.93 * math.log(high / low) / math.sqrt(min(max(timing.sample_count, 1), 25))


def _scatter(log_ratios: list[float]) -> float:
    """The standard deviation between runs, judged by the timings that moved most alike.

    The narrowest span that holds a third of normal values is 0.86 deviations wide. Unlike their
    whole spread, it does not grow when a real change moves many of them.
    """
    values, count = sorted(log_ratios), len(log_ratios) // 3
    return min(high - low for low, high in zip(values, values[count:], strict=False)) / 0.86


def _status(change: Change, threshold: float) -> str:
    log_ratio = change.log_ratio
    if log_ratio is None:
        return (
            "FAILED"
            if change.before.median_seconds
            else "fixed"
            if change.after.median_seconds
            else "same"
        )
    if abs(log_ratio) <= math.log1p(threshold):
        return "same"
    sample_count = min(change.before.sample_count, change.after.sample_count)
    if abs(log_ratio) <= change.noise or sample_count < LEAST_SAMPLES:
        return "noise"
    return "SLOWER" if log_ratio > 0 else "faster"


def compare(before: Results, after: Results, threshold: float) -> Comparison:
    old, new = _timings(before), _timings(after)
    pairs = [Change(key, old[key], new[key]) for key in old if key in new]
    ours = [change for change in pairs if change.after.is_ours]
    if not ours:
        raise ValueError("the two runs have no timing of breakeven in common")
    controls = [pair.log_ratio for pair in pairs if not pair.after.is_ours]
    known = [value for value in controls if value is not None]
    drift = statistics.median(known) if len(known) >= LEAST_FOR_SCATTER else 0
    moves = [pair.log_ratio for pair in ours if pair.log_ratio is not None]
    scatter = _scatter(moves) if len(moves) >= LEAST_FOR_SCATTER else 0
    for change in ours:
        error = math.hypot(_standard_error(change.before), _standard_error(change.after), scatter)
        change.noise = STANDARD_ERRORS * error + abs(drift)
        change.status = _status(change, threshold)
    broken = [
        f"{name}: {record.problem}"
        for name, record in after.sections.items()
        if record.problem and name in before.sections and not before.sections[name].problem
    ]
    return Comparison(ours, drift, len(old.keys() ^ new.keys()), broken)


def _row(change: Change) -> list[str]:
    times = [
        format_seconds(timing.median_seconds) if timing.median_seconds else "failed"
        for timing in (change.before, change.after)
    ]
    log_ratio = change.log_ratio
    ratios = (
        ["", ""]
        if log_ratio is None
        else [f"{math.exp(log_ratio):.2f}", f"{math.exp(change.noise):.2f}"]
    )
    return [change.status, *times, *ratios, ": ".join(change.key)]


def format_comparison(before: Results, after: Results, found: Comparison, shows_all: bool) -> str:
    lines = []
    if (before.devices, before.thread_count) != (after.devices, after.thread_count):
        lines.append(
            "The runs had different devices or threads, so a change may not be the code's."
        )
    if abs(found.drift) > 0.02:
        lines.append(
            f"The peers took {math.exp(found.drift):.2f} times as long; that counts as noise."
        )
    shown = [
        change for change in found.changes if shows_all or change.status not in ("same", "noise")
    ]
    shown.sort(key=lambda change: -math.inf if change.log_ratio is None else -change.log_ratio)
    if shown:
        heads = ["", "Before", "After", "Ratio", "Noise", "Timing"]
        lines.append(str(Table("Changes", heads, [_row(change) for change in shown])))
    lines += [f"FAILED: section {problem}" for problem in found.broken_sections]

    statuses = [change.status for change in found.changes]
    words = {"SLOWER": "slower", "FAILED": "failed", "noise": "within noise", "same": "unchanged"}
    counts = [
        f"{statuses.count(status)} {words.get(status, status)}"
        for status in ("SLOWER", "FAILED", "faster", "fixed", "noise", "same")
        if status in statuses
    ]
    lines.append(f"{', '.join(counts)}; {found.unmatched_count} timings are in one run only.")
    if known := [change.log_ratio for change in found.changes if change.log_ratio is not None]:
        ratio = math.exp(statistics.median(known))
        noise = math.exp(statistics.median(change.noise for change in found.changes))
        lines.append(
            f"The median ratio is {ratio:.2f}. In a typical timing, noise hides up to {noise:.2f}."
        )
    return "\n".join(lines)
