"""Fails if a public name that tests/data/surface/ lists is gone. Additions pass."""

import shutil
from importlib.util import find_spec

import pytest
import surface
from installed import ROOT, run


def missing(expected, found):
    assert expected
    gone = {owner: names - set(found.get(owner, ())) for owner, names in expected.items()}
    return {owner: names for owner, names in gone.items() if names}


def test_python_names_and_keywords():
    absent = tuple(module for module, needed in surface.EXTRAS.items() if not find_spec(needed))
    entries = surface.listed("python").items()
    expected = {owner: names for owner, names in entries if not owner.startswith(absent)}
    assert missing(expected, surface.python()) == {}


def test_commands_and_options():
    assert missing(surface.listed("programs"), surface.programs()) == {}


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a compiler")
def test_cpp_headers_and_names(tmp_path):
    entries = surface.listed("cpp")
    assert entries.pop("headers") <= {path.name for path in ROOT.glob("include/breakeven/*")}
    lines = ["#include <breakeven/breakeven.hpp>"]
    for index, (entry, names) in enumerate(entries.items()):
        kind, owner = entry.split()
        # A using-declaration names all of a function's overloads, and needs no arguments.
        lines += [
            f"struct probe{index} : {owner}" if kind == "class" else f"namespace probe{index}"
        ]
        lines += ["{", *(f"using {owner}::{name};" for name in sorted(names)), "};"]
    (tmp_path / "probe.cpp").write_text("\n".join(lines))
    run("c++", "-std=c++20", "-fsyntax-only", "-I", ROOT / "include", tmp_path / "probe.cpp")
