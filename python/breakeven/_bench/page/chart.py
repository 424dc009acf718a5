"""Draws curves on logarithmic axes, as SVG."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from html import escape

from breakeven._bench.table import format_count, format_seconds

WIDTH = 460
LEFT, RIGHT, TOP, BOTTOM = 62, 436, 34, 254  # The edges of the plotted area.
LEGEND_TOP, LINE_HEIGHT, CHARACTER_WIDTH = 308, 18, 7
MOST_TICKS = 8

Points = Mapping[float, float]


@dataclass
class Series:
    label: str
    colour: str  # A variable of the style sheet.
    line: Points
    style: str = ""  # "band", "thin" or "dashed".
    dots: Points | None = None  # What was measured, if that is not the line's points.

    @property
    def measured(self) -> Points:
        return self.line if self.dots is None else self.dots


@dataclass
class Axis:
    format: Callable[[float], str]
    title: str = ""


@dataclass
class Chart:
    title: str
    series: list[Series]
    x: Axis
    y: Axis = field(default_factory=lambda: Axis(format_seconds))
    marks: dict[str, float] = field(default_factory=dict)  # Named places on the x axis.


def sizes(unit: str) -> Axis:
    return Axis(format_count, unit)


class _Scale:
    def __init__(self, values: list[float], start: float, end: float) -> None:
        low, high = math.log10(min(values)), math.log10(max(values))
        margin = max(0.04 * (high - low), (1.1 - (high - low)) / 2)
        self._low, self._high, self._start, self._end = low - margin, high + margin, start, end

    def __call__(self, value: float) -> float:
        share = (math.log10(value) - self._low) / (self._high - self._low)
        return round(self._start + share * (self._end - self._start), 1)

    def ticks(self) -> list[float]:
        powers = range(math.floor(self._low), math.ceil(self._high) + 1)
        span = self._high - self._low
        ticks = [
            factor * 10.0**power
            for power in powers[:: math.ceil(span / MOST_TICKS)]
            for factor in ((1, 2, 5) if span < 2 else (1,))
        ]
        return [tick for tick in ticks if self._low <= math.log10(tick) <= self._high]


def _text(x: float, y: float, text: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x:g}" y="{y:g}" text-anchor="{anchor}" class="{style}">{escape(text)}</text>'


def _group(series: Series, content: str) -> str:
    return f'<g class="series {series.style}" style="color:var(--{series.colour})">{content}</g>'


def _axes(chart: Chart, x: _Scale, y: _Scale) -> Iterator[str]:
    for tick in x.ticks():
        yield f'<path class="grid" d="M{x(tick)} {TOP}V{BOTTOM}"/>'
        yield _text(x(tick), BOTTOM + 15, chart.x.format(tick), "middle")
    for tick in y.ticks():
        yield f'<path class="grid" d="M{LEFT} {y(tick)}H{RIGHT}"/>'
        yield _text(LEFT - 5, y(tick) + 4, chart.y.format(tick), "end")
    yield _text((LEFT + RIGHT) / 2, BOTTOM + 32, chart.x.title, "middle")


def _curve(chart: Chart, series: Series, x: _Scale, y: _Scale) -> str:
    points = " ".join(f"{x(at)},{y(value)}" for at, value in series.line.items())
    radius = 3.5 if series.dots is not None else 1.5 if series.style else 2.4
    dots = [
        f'<circle cx="{x(at)}" cy="{y(value)}" r="{radius}"><title>'
        + escape(f"{series.label}, {chart.x.format(at)}: {chart.y.format(value)}")
        + "</title></circle>"
        for at, value in series.measured.items()
    ]
    return _group(series, f'<polyline points="{points}"/>{"".join(dots)}')


def _marks(chart: Chart, x: _Scale) -> Iterator[str]:
    # Each label points away from the other's line, where there is room.
    for row, (label, at) in enumerate(sorted(chart.marks.items(), key=lambda mark: mark[1])):
        top = TOP + LINE_HEIGHT * row
        is_left = x(at) + CHARACTER_WIDTH * 1.15 * len(label) > WIDTH - 5
        yield f'<path class="mark" d="M{x(at)} {top}V{BOTTOM}"/>'
        yield _text(
            x(at) + (-5 if is_left else 5), top + 12, label, "end" if is_left else "start", "strong"
        )


def _legend(all_series: list[Series]) -> tuple[str, float]:
    """Returns the keys, in as many lines as they need, and where the last line is."""
    keys, x, y = [], 8.0, LEGEND_TOP
    for series in all_series:
        width = 39 + CHARACTER_WIDTH * len(series.label)
        if x + width > WIDTH + 10:
            x, y = 8, y + LINE_HEIGHT
        sample = f'<polyline points="{x:g},{y - 4} {x + 18:g},{y - 4}"/>'
        if not series.line:
            sample = f'<circle cx="{x + 9:g}" cy="{y - 4}" r="3.5"/>'
        keys += [_group(series, sample), _text(x + 25, y, series.label)]
        x += width
    return "".join(keys), y


def draw(chart: Chart, style_sheet: str = "") -> str:
    """Returns nothing if there are no points. With a style sheet, the picture stands alone."""
    drawn = [series for series in chart.series if series.line or series.measured]
    points = [point for one in drawn for point in (*one.line.items(), *one.measured.items())]
    if not points:
        return ""
    x = _Scale([at for at, _ in points], LEFT, RIGHT)
    y = _Scale([value for _, value in points], BOTTOM, TOP)
    legend, legend_end = _legend(drawn)
    height = legend_end + 10
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img" '
        f'width="{1.3 * WIDTH:.0f}" height="{1.3 * height:.0f}" '
        f'aria-label="{escape(chart.title)}">',
        style_sheet
        and f'<style>{style_sheet}</style><rect class="paper" width="100%" height="100%"/>',
        _text(8, 18, chart.title, style="strong"),
        *_axes(chart, x, y),
        *(_curve(chart, series, x, y) for series in reversed(drawn)),
        *_marks(chart, x),
        legend,
        "</svg>",
    ]
    return "\n".join(filter(None, parts))
