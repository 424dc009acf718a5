"""Whatever state the cache is in, results are the same and nothing is printed."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

# Each step is repeated until its cost is worth keeping.
SCRIPT = """
import numpy as np, breakeven as be
a = np.arange(250_000, dtype="float32").reshape(500, 500) % 7
for _ in range(5):
    x = be.asarray(a)
    y = x - be.max(x * x, axis=1, keepdims=True)
    assert np.array_equal(y, a - (a * a).max(axis=1, keepdims=True))
"""
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
DAMAGES = {
    "empty": lambda old: b"",
    "cut": lambda old: old[: len(old) // 2],
    "changed": lambda old: old[:8] + bytes(byte ^ 0xFF for byte in old[8:16]) + old[16:],
}


@pytest.fixture
def cache(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def compute(run_script, cache):
    def run(device="auto", preamble=""):
        run_script(preamble + SCRIPT, BREAKEVEN_CACHE_DIR=str(cache), BREAKEVEN_DEVICE=str(device))

    return run


def files_in(cache):
    files = [path for path in cache.rglob("*") if path.is_file()]
    assert files
    return files


def test_processes_write_it_at_once_and_mend_damage(compute, cache, place):
    with ThreadPoolExecutor() as threads:
        list(threads.map(compute, [place] * 3))
    assert not list(cache.rglob(".*")), "a draft was left"
    for damage in DAMAGES.values() if place == "cpu" else [DAMAGES["changed"]]:
        damaged = {path: damage(path.read_bytes()) for path in files_in(cache)}
        for path, contents in damaged.items():
            path.write_bytes(contents)
        compute(place)
        assert any(path.read_bytes() != contents for path, contents in damaged.items())


def test_it_cannot_be_written(compute, cache):
    cache.write_text("a file where the folder should be")
    compute("cpu")
    cache.unlink()
    compute("cpu")
    old = {path: path.read_bytes() for path in files_in(cache)}
    # Permissions would not stop root, and the limit does.
    for path in [cache, *cache.rglob("*")]:
        path.chmod(0o555)
    compute("cpu", NO_ROOM)
    assert {path: path.read_bytes() for path in files_in(cache)} == old
    for path in [cache, *cache.rglob("*")]:
        path.chmod(0o755)


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_something_else_has_a_files_name(compute, cache, make):
    compute("cpu")
    for path in files_in(cache):
        path.unlink()
        make(path)
    compute("cpu")
