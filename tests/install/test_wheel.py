import os
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from installed import run

WHEEL = os.environ.get("BREAKEVEN_WHEEL", "")

pytestmark = pytest.mark.skipif(not WHEEL, reason="BREAKEVEN_WHEEL names no wheel")

MULTIPLY = """
import breakeven as be
x = be.ones((300, 300))
assert float(be.sum(be.cos(x - 1) @ x)) == 300**3
print(open("/proc/self/maps").read())
"""


def test_size_and_notices():
    assert Path(WHEEL).stat().st_size < 35e6
    with zipfile.ZipFile(WHEEL) as wheel:
        notices = {Path(name).name for name in wheel.namelist() if "/licenses/" in name}
    assert {"LICENSE", "NOTICES.md", "openblas.txt", "nanobind.txt"} <= notices


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_runs_elsewhere_on_its_own_libraries(tmp_path):
    target = tmp_path / "a folder"
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "install", "--no-index", "--no-deps", "--target", target, WHEEL)

    program = target / "bin" / "breakeven"
    assert program.read_bytes().startswith(b"\x7fELF")
    assert "cpu" in run(program, "info", cwd=tmp_path).stdout

    maps = run(
        sys.executable, "-c", MULTIPLY, cwd=tmp_path, PYTHONPATH=target, BREAKEVEN_DEVICE="cpu"
    ).stdout
    for library in ["libbreakeven.", "libsleef.", "libscipy_openblas."]:
        assert f"{target}/breakeven/lib/{library}" in maps

    libraries = target / "breakeven" / "lib"
    (tmp_path / "far" / "bin").mkdir(parents=True)
    moved = shutil.copy(program, tmp_path / "far" / "bin")
    assert "LD_LIBRARY_PATH" in run(moved, "info", status=127, LD_LIBRARY_PATH="").stderr
    assert "cpu" in run(moved, "info", LD_LIBRARY_PATH=libraries).stdout
    (libraries / "libbreakeven.so").unlink()
    assert "libbreakeven.so" in run(program, "info", status=127, LD_LIBRARY_PATH="").stderr
