"""Turns results into text."""

from breakeven._bench.records import Case, Timing, Verdict


def format_seconds(seconds: float) -> str:
    for unit, scale in (("ns", 1e9), ("us", 1e6), ("ms", 1e3)):
        if seconds * scale < 999.5:
            return f"{seconds * scale:.3g} {unit}"
    return f"{seconds:.3g} s"


def format_count(count: float, digits: int | None = None) -> str:
    digits = digits or (4 if count < 1e4 else 3)
    count = float(f"{count:.{digits}g}")
    for suffix, scale in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= max(scale, 1e4):
            return f"{count / scale:g}{suffix}"
    return f"{count:,g}"


def format_factor(factor: float | None) -> str:
    return "-" if factor is None else f"{float(f'{factor:.2g}'):,g}x"


def format_timing(timing: Timing) -> str:
    if timing.median_seconds is None:
        return f"{'absent' if timing.absent else 'FAILED'}: {timing.problem}"
    spread = ""
    if timing.quartile_seconds and timing.sample_count > 1:
        low, high = timing.quartile_seconds
        spread = f"~{(high - low) / 2 / timing.median_seconds:.0%}"
    return f"{format_seconds(timing.median_seconds):>7} {spread:<4}"


def _verdict(verdict: Verdict) -> str:
    ratio = "-" if verdict.ratio is None else f"{verdict.ratio:.2f}"
    return f"{ratio} (target: {verdict.relation} {verdict.target:g}) {verdict.status}"


def format_case(case: Case, one_line: bool) -> str:
    if one_line:
        cells = [f"{timing.name} {format_timing(timing)}" for timing in case.timings]
        return " ".join([f"  {case.title:<16}", *cells, *map(_verdict, case.verdicts)])
    lines = [f"  {case.title}"]
    for timing in case.timings:
        line = f"    {timing.name:<32}{format_timing(timing)}"
        if timing.first_call_seconds is not None:
            line += f"  first call {format_seconds(timing.first_call_seconds)}"
        lines.append(line.rstrip())
    lines += [f"    {note}" for note in case.notes]
    lines += [f"    {verdict.quantity}: {_verdict(verdict)}" for verdict in case.verdicts]
    return "\n".join(lines)
