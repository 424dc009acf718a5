"""The report's answer as rows of text, for the terminal and the page alike."""

from collections.abc import Sequence
from dataclasses import dataclass

from breakeven._bench.findings import (
    Curve,
    Findings,
    Lag,
    lags_behind_devices,
    lags_behind_peers,
    targets_of,
    workloads_of,
)
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.results import Results
from breakeven._bench.table import format_count, format_factor, format_seconds

LISTED_COUNT = 5
UNKNOWN = "-"


@dataclass
class Table:
    title: str
    heads: Sequence[str]
    rows: Sequence[Sequence[str]]

    def __str__(self) -> str:
        lines = [self.heads, *self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        texts = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n  ".join([self.title, *texts])


def name_of(subject: str) -> tuple[str, str]:
    """Returns a workload's title and unit, even if another version measured it."""
    workload = WORKLOADS.get(subject)
    return (workload.title, workload.unit) if workload else (subject, "items")


def _from(size: float | None, curve: Curve | None) -> str:
    if not curve:
        return UNKNOWN
    if size is None:
        return "not yet"
    return f"{format_count(size)} or less" if size == min(curve) else format_count(size, 2)


def _with_gpu(findings: Findings) -> list[str]:
    gpu = findings.gpu
    calls = findings.calls_to_repay()
    return [
        _from(findings.warm_break_even, findings.warm.get(gpu)),
        _from(findings.resident_break_even, findings.warm.get(findings.resident)),
        _from(findings.cold_break_even, findings.cold.get(gpu)),
        format_count(findings.largest.size),
        " / ".join(format_factor(findings.speed_up(way)) for way in (False, True)),
        f"{calls:,}" if calls else UNKNOWN,
    ]


def _without_gpu(findings: Findings) -> list[str]:
    rate, peer = findings.needed_link_rate(), findings.against_best_peer()
    return [
        format_count(findings.largest.size),
        f"{rate / 1e9:.3g} GB/s" if rate else UNKNOWN,
        f"{format_factor(peer[2])} {peer[0]}, at {format_count(peer[1])}" if peer else UNKNOWN,
    ]


def answer(results: Results) -> Table:
    if results.gpu:
        title, row = "The size from which the GPU is faster", _with_gpu
        heads = ["NumPy in and out", "Resident", "First call", "Largest size", "Speed-up there"]
        heads.append("Calls to repay start-up")
    else:
        title, row = "What a GPU would have to beat", _without_gpu
        heads = ["Largest size", "Copies must exceed", "Speed against the best peer"]
    rows = [
        ["{} ({})".format(*name_of(subject)), *row(findings)]
        for subject, findings in workloads_of(results).items()
    ]
    return Table(title, ["Workload", *heads], rows)


def targets(results: Results) -> Table:
    rows = [
        [verdict.quantity, f"{verdict.ratio:.2f}", f"{verdict.target:g}", verdict.status]
        for verdict in targets_of(results)
        if verdict.ratio is not None
    ]
    return Table("Targets", ["Quantity", "Measured", "At most", "Status"], rows)


def _lags(title: str, lags: list[Lag], has_reasons: bool) -> Table:
    rows = [
        [
            lag.title,
            format_seconds(lag.seconds),
            f"{lag.rival.removeprefix('breakeven ')}, {format_seconds(lag.rival_seconds)}",
            f"{lag.ratio:.2f}",
            *[lag.reason] * has_reasons,
        ]
        for lag in lags[:LISTED_COUNT]
        if lag.ratio > 1
    ]
    return Table(title, ["Case", "Automatic", "Best", "Ratio", *["Its choice"] * has_reasons], rows)


def furthest_behind(results: Results, has_reasons: bool) -> list[Table]:
    return [
        _lags("Furthest behind a named device", lags_behind_devices(results), has_reasons),
        _lags("Furthest behind a peer", lags_behind_peers(results), False),
    ]


def format_summary(results: Results) -> str:
    tables = [answer(results), targets(results), *furthest_behind(results, False)]
    return "\n\n".join(str(table) for table in tables if table.rows)
