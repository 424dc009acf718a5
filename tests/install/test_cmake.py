import ctypes.util
import re
import shutil

import pytest
from bgzip_support import has_cuda
from installed import ROOT, run

pytestmark = pytest.mark.skipif(
    not (shutil.which("cmake") and shutil.which("ninja") and ctypes.util.find_library("sleef")),
    reason="needs the build tools and libraries",
)


def configure(source, build, *options, status=0):
    return run("cmake", "-G", "Ninja", "-S", source, "-B", build, *options, status=status)


def test_example_builds_against_the_installed_package(tmp_path):
    build, prefix, example = tmp_path / "build", tmp_path / "prefix", tmp_path / "example"
    configure(ROOT, build)
    run("cmake", "--build", build)
    run("cmake", "--install", build, "--prefix", prefix)
    shutil.rmtree(build)
    assert "cpu" in run(prefix / "bin" / "breakeven", "info").stdout

    configure(ROOT / "examples" / "cpp", example, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", example)
    # The rows sum to 3 and 12, so the outputs are [[4, 0], [13, 7]].
    assert "total 24\n" in run(example / "layer").stdout
    for device in ["auto", "cuda"] if has_cuda() and shutil.which("nvcc") else ["auto"]:
        lines = run(example / "collatz", BREAKEVEN_DEVICE=device).stdout
        # These are record holders in OEIS A006877.
        assert re.findall(r"(\d+) takes the most", lines) == ["9", "871", "77031"]
        assert "collatz int64 (100000,)" in lines


def test_missing_packages_are_named_together(tmp_path):
    hidden = [f"-DCMAKE_DISABLE_FIND_PACKAGE_{name}=ON" for name in ["hwy", "CLI11"]]
    result = configure(ROOT, tmp_path, *hidden, status=1)
    assert "apt-get install libhwy-dev libcli11-dev" in result.stderr
