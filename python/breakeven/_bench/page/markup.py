"""Pieces of HTML. All that they are given is text, which they escape."""

from html import escape

from breakeven._bench.page.chart import Chart, draw
from breakeven._bench.summary import Table

LONG_CELL = 40  # Characters, beyond which a cell may wrap.


def tag(name: str, text: str, style: str = "") -> str:
    return f"<{name}{f' class={style}' if style else ''}>{escape(text)}</{name}>"


def _cell(text: str) -> str:
    return tag(
        "td", text, "missed" if text == "missed" else "long" if len(text) > LONG_CELL else ""
    )


def table(content: Table) -> str:
    if not content.rows:
        return ""
    caption = content.title and tag("caption", content.title)
    heads = "".join(tag("th", head) for head in content.heads)
    rows = "\n".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in content.rows)
    return (
        f"<div class=table><table>{caption}<thead><tr>{heads}</tr></thead>"
        f"<tbody>{rows}</tbody></table></div>"
    )


def folded(summary: str, content: Table) -> str:
    return f"<details>{tag('summary', summary)}{table(content)}</details>" if content.rows else ""


def charts(*contents: Chart) -> str:
    pictures = "".join(map(draw, contents))
    return pictures and f"<div class=charts>{pictures}</div>"


def beside(markup: str, chart: Chart) -> str:
    return f"<div class=charts>{markup}{draw(chart)}</div>"
