"""The page's part on each workload."""

from collections.abc import Iterator

from breakeven._bench.findings import AUTO, CPU, CPU_RESIDENT, Findings, workloads_of
from breakeven._bench.page import markup
from breakeven._bench.page.chart import Chart, Series, sizes
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.results import Results
from breakeven._bench.summary import Table, name_of
from breakeven._bench.table import format_count, format_seconds

# A peer has one colour throughout, and those that share one never meet.
PEER_COLOURS = {"SciPy": 3, "numexpr": 3, "CuPy": 1, "PyTorch": 2, "JAX": 4}


def label_of(contender: str) -> str:
    device, comma, way = contender.removeprefix("breakeven ").partition(",")
    return {"cpu": "CPU", "auto": "automatic"}.get(device, "GPU") + comma + way


def colour_of(contender: str) -> str:
    return {"CPU": "cpu", "automatic": "auto", "GPU": "gpu"}[label_of(contender).split(",")[0]]


def _marks(**places: float | None) -> dict[str, float]:
    return {
        f"{name.replace('_', '-')}: {format_count(size, 2)}": size
        for name, size in places.items()
        if size
    }


def warm_chart(subject: str, findings: Findings, title: str = "Warm, NumPy in and out") -> Chart:
    styles = {CPU: "", findings.gpu: "", CPU_RESIDENT: "dashed", findings.resident: "dashed"}
    series = [
        Series(label_of(name), colour_of(name), findings.warm.get(name, {}), style)
        for name, style in (styles | {AUTO: "band"}).items()
    ]
    series += [
        Series(name, f"peer{PEER_COLOURS.get(name, 0)}", curve, "thin")
        for name, curve in findings.peers.items()
    ]
    marks = _marks(break_even=findings.warm_break_even, resident=findings.resident_break_even)
    return Chart(title, series, sizes(name_of(subject)[1]), marks=marks)


def _cold_chart(subject: str, findings: Findings) -> Chart:
    series = [
        Series(label_of(name), colour_of(name), findings.cold.get(name, {}), "dashed", dots)
        for name, dots in findings.first.items()
    ]
    marks = _marks(break_even=findings.cold_break_even)
    return Chart(
        "Cold: the first call of a process", series, sizes(name_of(subject)[1]), marks=marks
    )


def _times(findings: Findings) -> Table:
    columns = {label_of(name): curve for name, curve in findings.warm.items()} | findings.peers
    columns |= {f"{label_of(name)}, cold": curve for name, curve in findings.first.items()}
    rows = [
        [
            f"{size:,}",
            *(format_seconds(times[size]) if size in times else "" for times in columns.values()),
        ]
        for size in sorted({size for times in columns.values() for size in times})
    ]
    return Table("", ["Size", *columns], rows)


def workloads(results: Results) -> Iterator[str]:
    all_findings = workloads_of(results)
    if all_findings:
        yield markup.tag(
            "p",
            "Lower is faster. Resident data begins and ends on its device. The wide band is "
            "automatic placement, which should follow the lower solid line. Cold dots were "
            "measured in new processes with empty caches; their dashed lines are the warm times "
            "plus what those first calls cost more. Floating-point data is float32.",
        )
    for subject, findings in all_findings.items():
        title, unit = name_of(subject)
        yield markup.tag("h3", title)
        if subject in WORKLOADS:
            yield markup.tag("p", WORKLOADS[subject].description)
        yield markup.charts(warm_chart(subject, findings), _cold_chart(subject, findings))
        shares = [
            f"{label_of(share.contender)}: {share.fraction:.0%} of {share.limit.split()[-1]}"
            for share in findings.shares()
        ]
        if shares:
            size = format_count(findings.largest.size)
            yield markup.tag(
                "p", f"Share of the nearest ceiling, at {size} {unit}. {'; '.join(shares)}."
            )
        yield markup.folded("Times", _times(findings))
