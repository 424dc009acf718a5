"""The page's parts other than the workloads. One with no results yields nothing."""

from collections.abc import Iterator

from breakeven._bench import summary
from breakeven._bench.bgzf_inputs import format_bytes
from breakeven._bench.findings import curves_of, is_on, median_error, rate_of, workloads_of
from breakeven._bench.page.chart import Axis, Chart, Series
from breakeven._bench.page.curves import colour_of, label_of
from breakeven._bench.page.markup import beside, charts, folded, table, tag
from breakeven._bench.records import NOT_RUN, PERCENTILES, Case, Timing, best
from breakeven._bench.report.energy import ENERGY_UNITS
from breakeven._bench.results import Results
from breakeven._bench.sections import REPORT_SECTIONS
from breakeven._bench.summary import Table, name_of
from breakeven._bench.table import format_count, format_factor, format_seconds, format_timing


def _time(seconds: float | None) -> str:
    return format_seconds(seconds) if seconds else summary.UNKNOWN


def answer(results: Results) -> Iterator[str]:
    workloads = workloads_of(results).values()
    if not workloads:
        return
    if results.gpu:
        warm = sum(findings.warm_break_even is not None for findings in workloads)
        resident = sum(findings.resident_break_even is not None for findings in workloads)
        cold = sum(findings.cold_break_even is not None for findings in workloads)
        lead = (
            f"Within the sizes measured, the GPU overtakes the CPU in {warm} of {len(workloads)} "
            f"workloads when NumPy arrays go in and out, in {resident} when the data stays on it, "
            f"and in {cold} on the first call of a process."
        )
        note = (
            '"Not yet" means not by the largest size. The two speed-ups are for NumPy in and out, '
            "and for resident data. The last column counts calls of the largest size."
        )
    else:
        lead = (
            "This run had no usable GPU, so it shows what the CPU does, and what a GPU must beat."
        )
        note = (
            "For data that begins and ends on the host, a GPU can win only if its copies, both "
            "ways together, are faster than the rate shown, however fast it computes."
        )
    yield from (tag("p", lead, "lead"), table(summary.answer(results)), tag("p", note))


def ceilings(results: Results) -> Iterator[str]:
    rows = []
    for case in results.cases("ceilings"):
        if case.subject == "start-up":
            rows += [
                [one.name.partition(": ")[2], _time(one.median_seconds)] for one in case.timings
            ]
        elif case.subject != "copy":
            rows.append([case.title, case.notes[0] if case.notes else _time(best(case.timings))])
    for way in ("upload", "download"):
        if rate := rate_of(results, way):
            rows.append([f"{way}, at best", f"{rate / 1e9:.3g} GB/s"])
    if not rows:
        return
    yield tag(
        "p",
        "These are the best rates measured here, not a data sheet's. Memory counts bytes read and "
        "written. Work whose data fits a cache can exceed them.",
    )
    copies = curves_of(results.cases("ceilings", "copy"))
    series = [
        Series(name.split()[-1], colour, {size: size / seconds for size, seconds in curve.items()})
        for (name, curve), colour in zip(copies.items(), ("gpu", "cpu"), strict=False)
    ]
    rates = Axis(lambda rate: f"{format_bytes(rate)}/s")
    chart = Chart("Copies to and from the GPU", series, Axis(format_bytes, "size"), rates)
    yield beside(table(Table("", ["Ceiling", "Measured"], rows)), chart)


def techniques(results: Results) -> Iterator[str]:
    rows = []
    for case in results.cases("techniques"):
        if len(case.timings) == 2:
            on, off = (timing.median_seconds for timing in case.timings)
            factor = format_factor(off / on if on and off else None)
            work = case.title.partition(": ")[2]
            rows.append([case.subject, factor, _time(on), _time(off), *case.notes, work])
    if rows:
        yield tag("p", "Each is switched off alone. Below 1, the work is faster without it.")
        yield table(
            Table("", ["Technique", "Speed-up", "With", "Without", "Instead", "Work"], rows)
        )


def _tail(timing: Timing) -> Series:
    """On a logarithmic axis, one in ten, one in a hundred and so on are evenly spaced."""
    known = zip(PERCENTILES, timing.percentile_seconds, strict=False)
    points = {100 / (100 - percent): seconds for percent, seconds in known}
    return Series(label_of(timing.name), colour_of(timing.name), points)


def latency(results: Results) -> Iterator[str]:
    axis = Axis(
        lambda rarity: f"{max(0, 100 - 100 / rarity):.4g}%", "share of calls that are faster"
    )
    cases = results.cases("latency")
    yield charts(*(Chart(case.title, list(map(_tail, case.timings)), axis) for case in cases))


def placement(results: Results) -> Iterator[str]:
    yield table(summary.targets(results))
    yield from map(table, summary.furthest_behind(results, has_reasons=True))


def _predicted(cases: list[Case], device: str, label: str, colour: str) -> Series:
    dots = {
        step.measured_seconds: step.predicted_seconds / step.measured_seconds
        for case in cases
        for step in {(step.contender, step.step): step for step in case.predictions}.values()
        if is_on(step, device) and step.predicted_seconds > 0
    }
    return Series(label, colour, {}, "cloud", dots)


def cost_model(results: Results) -> Iterator[str]:
    cases = results.cases("curves")
    devices = {"CPU": "cpu"} | ({"GPU": results.gpu} if results.gpu else {})
    if median_error(cases) is None:
        return
    yield tag(
        "p",
        "Each dot is a warm step that the planner placed, as be.explain() reports it. Small ops "
        "that run at once are not planned, and are left out.",
    )
    series = [_predicted(cases, device, label, label.lower()) for label, device in devices.items()]
    chart = Chart(
        "Predicted / measured time", series, Axis(format_seconds, "measured"), Axis("{:.3g}".format)
    )
    rows = []
    for subject in workloads_of(results):
        errors = [median_error(results.cases("curves", subject), name) for name in devices.values()]
        cells = [summary.UNKNOWN if error is None else f"{error:.0%}" for error in errors]
        rows.append([name_of(subject)[0], *cells])
    yield beside(table(Table("Median error", ["Workload", *devices], rows)), chart)


def scripts(results: Results) -> Iterator[str]:
    cases = [case for case in results.cases("scripts") if case.verdicts]
    rows = [
        [
            case.title,
            _time(case.figures.get("work_seconds")),
            *(_time(timing.median_seconds) for timing in case.timings),
            case.verdicts[0].status,
        ]
        for case in sorted(cases, key=lambda case: case.figures.get("work_seconds", 0))
    ]
    if rows:
        yield tag(
            "p",
            "NumPy scripts with only the import changed, from process start to exit, with an empty "
            "cache. The target is NumPy's time + 10% + 30 ms.",
        )
        yield table(Table("", ["Script", "NumPy's work", "NumPy", "breakeven", "Target"], rows))


def energy(results: Results) -> Iterator[str]:
    forms = {
        "busy_percent": "{:.0f}%",
        "watts": "{:.0f} W",
        "megahertz": "{:,.0f} MHz",
        "celsius": "{:.0f} °C",
        "throttled_percent": "{:.0f}%",
    }
    rows = []
    for case in results.cases("energy"):
        figures = case.figures
        if not figures:
            continue
        cells = [forms[name].format(figures[name]) if name in figures else "" for name in forms]
        cells[-1] = " ".join([cells[-1], ", ".join(case.notes)]).strip()
        costs = ["", ""]
        if joules := figures.get("joules"):
            costs = [
                f"{joules * 1e3:,.1f} mJ",
                f"{format_count(figures['work'] / joules)} {ENERGY_UNITS.get(case.subject, '')}",
            ]
        rows.append([case.title, *costs, *cells])
    if rows:
        yield tag(
            "p", "Resident work, repeated. NVML's figures are for the whole card, whoever uses it."
        )
        heads = [
            "Work",
            "A call takes",
            "A joule does",
            "Busy",
            "Power",
            "Clock",
            "Heat",
            "Throttled",
        ]
        yield table(Table("", heads, rows))


def other_sections(results: Results) -> Iterator[str]:
    for name, record in results.sections.items():
        rows = []
        for case in record.cases if name not in REPORT_SECTIONS else ():
            times = [f"{timing.name} {format_timing(timing).strip()}" for timing in case.timings]
            verdicts = [
                f"{verdict.quantity}: {verdict.ratio:.3g}, {verdict.status}"
                for verdict in case.verdicts
                if verdict.ratio is not None
            ]
            rows.append([case.title, "; ".join(times + case.notes), "; ".join(verdicts)])
        yield folded(f"{name}: {record.summary}", Table("", ["Case", "Times", "Targets"], rows))


def problems(results: Results) -> Iterator[str]:
    """What did not run, once for each reason."""
    found: dict[tuple[str, str], str] = {}
    for name, record in results.sections.items():
        if record.problem:
            found[f"section {name}", record.problem] = ""
        for case in record.cases:
            if case.title.startswith(NOT_RUN):
                found[f"section {name}", case.title] = ""
            for timing in case.timings:
                if timing.problem:
                    found.setdefault((timing.name, timing.problem), f"{name}: {case.title}")
    rows = [[who, problem, where] for (who, problem), where in found.items()]
    yield table(Table("", ["What", "Why", "First in"], rows))
