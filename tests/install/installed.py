"""Runs installed programs as a user would."""

import os
import shutil
import subprocess
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def script(name):
    """Returns the path of a program that was installed with the package."""
    recorded = [file.locate() for file in metadata.files("breakeven") if file.name == name]
    # `pip install --target` moves programs after it has recorded them.
    moved = metadata.distribution("breakeven").locate_file(f"bin/{name}")
    return next((path for path in [*recorded, moved] if path.is_file()), shutil.which(name))


def run(*command, status=0, stdout=subprocess.PIPE, cwd=None, **environment):
    """Runs a command with some variables set, and checks its exit status."""
    result = subprocess.run(
        [str(part) for part in command],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        cwd=cwd,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=1800,
    )
    assert result.returncode == status, f"{result.stdout}\n{result.stderr}"
    return result
