"""Puts the page together."""

from importlib import resources

from breakeven._bench.findings import workloads_of
from breakeven._bench.page import curves, parts
from breakeven._bench.page.chart import draw
from breakeven._bench.page.markup import tag
from breakeven._bench.results import Results
from breakeven._bench.summary import name_of

TITLE = "When is the GPU worth it on this machine?"
PARTS = {
    "Ceilings": parts.ceilings,
    "Workloads": curves.workloads,
    "Techniques": parts.techniques,
    "Latency": parts.latency,
    "Automatic placement": parts.placement,
    "Cost model": parts.cost_model,
    "Whole scripts": parts.scripts,
    "Energy": parts.energy,
    "Other sections": parts.other_sections,
    "Not measured": parts.problems,
}


def _style(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text()


def page(results: Results) -> str:
    contents = {title: "\n".join(filter(None, part(results))) for title, part in PARTS.items()}
    places = {title: title.lower().replace(" ", "-") for title in contents if contents[title]}
    devices = "; ".join(f"{name}: {text.rstrip('.')}" for name, text in results.devices.items())
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    seconds = sum(record.seconds for record in results.sections.values())
    lines = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        tag("title", TITLE),
        f"<style>{_style('colours.css')}{_style('layout.css')}</style>",
        tag("h1", TITLE),
        tag("p", f"{devices}. {results.thread_count} threads."),
        tag("p", f"Measured in {seconds:.0f} s, {results.date}, with {versions}."),
        *parts.answer(results),
        "<nav>",
        *(f'<a href="#{place}">{title}</a>' for title, place in places.items()),
        "</nav>",
        *(f'<h2 id="{place}">{title}</h2>\n{contents[title]}' for title, place in places.items()),
        "</html>\n",
    ]
    return "\n".join(lines)


def plot(results: Results, subject: str) -> str:
    """Returns one workload's warm curves as a picture of its own."""
    workloads = workloads_of(results)
    if subject not in workloads:
        known = ", ".join(workloads) or "none"
        raise ValueError(f"the results have no curves of {subject!r}; they have {known}")
    title = f"{name_of(subject)[0]}: warm time, NumPy in and out"
    return draw(curves.warm_chart(subject, workloads[subject], title), _style("colours.css")) + "\n"
