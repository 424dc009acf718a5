"""Runs the Python examples in the README and the manual.

A page's examples run in order in one interpreter. One whose first line is a comment that begins
"Needs" runs only where there is a GPU. `print(...)  # -> text` must print that line.
"""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = {
    page.name: examples
    for page in sorted([*ROOT.glob("README.md"), *ROOT.glob("docs/*.md")])
    if (examples := EXAMPLE.findall(page.read_text()))
}


def needs_gpu(example):
    return example.startswith("# Needs")


def check(run_script, examples):
    script = "\n".join(examples)
    printed = iter(run_script(script).splitlines())
    for expected in re.findall(r"^ *print\(.*\)  # -> (.*)$", script, re.MULTILINE):
        assert expected in printed


@pytest.mark.parametrize("page", PAGES)
def test_examples(run_script, page):
    check(run_script, [example for example in PAGES[page] if not needs_gpu(example)])


@pytest.mark.parametrize("page", [page for page in PAGES if any(map(needs_gpu, PAGES[page]))])
def test_gpu_examples(run_script, cuda, page):
    for module in re.findall(r"^import (torch|cupy)", "\n".join(PAGES[page]), re.MULTILINE):
        pytest.importorskip(module)
    check(run_script, PAGES[page])
