"""Runs the shell sessions in the manual. Each must print exactly what it shows."""

import os
import re
import sys
from pathlib import Path

import pytest
from bgzip_support import call, program
from installed import ROOT

SESSION = re.compile(r"^```console\n(.*?)^```", re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["diffuse.md", "paths-cli.md"])
def test_sessions(page, empty_folder):
    lines = "".join(SESSION.findall((ROOT / "docs" / page).read_text())).splitlines()
    script = "\n".join(line[2:] for line in lines if line.startswith("$ "))
    folders = [Path(program()).parent, Path(sys.executable).parent, os.environ["PATH"]]
    result = call(["sh", "-c", script], environment={"PATH": os.pathsep.join(map(str, folders))})
    shown = [line for line in lines if not line.startswith("$ ")]
    assert shown
    assert result.stdout.decode().splitlines() == shown
