"""Holds the sources to the layers that docs/architecture.md describes."""

import ast
import re
from importlib.util import resolve_name
from pathlib import Path

ROOT = Path(__file__).parents[2]

# A part may use itself and the rows above its own.
CPP_LAYERS = ["breakeven", "core", "devices", "runtime", "array", "grid bgzf paths", "cli"]
PYTHON_LAYERS = ["base", "grid bgzf paths numpy", "mpi dask", "bench", "demo"]


def upward(uses, layers):
    """`uses` has a file, its part, and a part that it uses."""
    rank = {part: index for index, layer in enumerate(layers) for part in layer.split()}
    assert {own for _, own, _ in uses} == rank.keys()
    return sorted(
        f"{file.relative_to(ROOT)} uses {used}"
        for file, own, used in uses
        if used in rank and used != own and rank[used] >= rank[own]
    )


def test_includes_point_down():
    uses = {
        (file, file.relative_to(folder).parts[0], used)
        for folder in [ROOT / "include", ROOT / "src"]
        for file in folder.rglob("*.*")
        for used in re.findall(r'^#include ["<](\w+)/', file.read_text("latin-1"), re.MULTILINE)
    }
    assert upward(uses, CPP_LAYERS) == []


def part_of(module):
    """`breakeven._bgzf_files` belongs to bgzf, and so on."""
    word = re.match(r"breakeven(?:\._*([a-z]+))?", module)[1]
    word = {"torus": "grid"}.get(word, word)
    is_base = module.startswith("breakeven._numpy") or word not in " ".join(PYTHON_LAYERS).split()
    return "base" if is_base else word


def imports_of(file, package):
    """Leaves out those within functions or conditions, which loading the file does not run."""
    for node in ast.parse(file.read_bytes()).body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def test_imports_point_down():
    uses = set()
    for file in (ROOT / "python" / "breakeven").rglob("*.py"):
        package = ".".join(file.parent.relative_to(ROOT / "python").parts)
        own = part_of(f"{package}.{file.stem}")
        ours = (name for name in imports_of(file, package) if name.startswith("breakeven"))
        uses |= {(file, own, part_of(name)) for name in ours}
    assert upward(uses, PYTHON_LAYERS) == []
