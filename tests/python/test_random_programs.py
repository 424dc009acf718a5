"""Random programs, moved between devices at random, agree with NumPy.

BREAKEVEN_TEST_PROGRAMS sets how many, and BREAKEVEN_TEST_SOAK_SECONDS how long the mixed run lasts.
"""

import contextlib
import json
import os
import platform
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracle import ordinary, switched
from random_programs import ARRAYS, DROP_IN, Program

import breakeven as be
from breakeven._core import _testing

PROGRAM_COUNT = int(os.environ.get("BREAKEVEN_TEST_PROGRAMS", "1000"))
SOAK_SECONDS = float(os.environ.get("BREAKEVEN_TEST_SOAK_SECONDS", "0"))
MOST_GROWTH = {
    "resident_bytes": 64 << 20,
    "heap_bytes": 2 << 20,
    "pooled_bytes": 0,
    "python_blocks": 2000,
    "descriptors": 0,
    "threads": 2,
    "mappings": 20,
}
BATCH = 40
STEP_COUNT = 30
DEVICES = ["auto", "auto", "cpu", "simulated:0", "simulated:0", "simulated:1"]


@contextlib.contextmanager
def circumstances(seed):
    """Draws what is run at once, and a simulated GPU that the planner may like and soon fills."""
    draw = random.Random(seed).choice
    limit = _testing.set_immediate_limit(draw([-1, 20, 16384]))
    _testing.simulate_device(True)
    _testing.set_simulated_speed(draw([1, 100, 1e4, 1e9]))
    try:
        yield
    finally:
        _testing.simulate_device(False)
        _testing.inject_fault("reset", 0)
        _testing.set_immediate_limit(limit)


def run(seed, inputs=(), has_faults=False):
    # Larger arrays are tiled, shared among threads, and copied in chunks.
    sides = {1009: 1100, 97: 300, 13: 40, 1: 2 + seed % 6}
    side = next(side for period, side in sides.items() if (seed + 1) % period == 0)
    names = DROP_IN if seed % 5 == 0 and not (inputs or has_faults) else ARRAYS
    with np.errstate(all="ignore"):
        Program(seed, DEVICES, side, names, inputs, has_faults=has_faults).run(STEP_COUNT)


def batches():
    for first in range(0, PROGRAM_COUNT, BATCH):
        with circumstances(first):
            yield range(first, min(first + BATCH, PROGRAM_COUNT))


def test_one_thread():
    with contextlib.closing(batches()) as each:
        for seeds in each:
            for seed in seeds:
                run(seed, has_faults=seeds[0] % 3 == 1)


def test_eight_threads():
    """Every other program also reads a pending result that all threads have."""
    with ThreadPoolExecutor(8) as threads, contextlib.closing(batches()) as each:
        for seeds in each:
            a = ordinary((5, 5), "int32", seeds[0])
            common = [(be.asarray(a) * 3 - 1, a * 3 - 1)]
            inputs = [common if seed % 2 else () for seed in seeds]
            list(threads.map(run, [seed + 10**9 for seed in seeds], inputs))


def test_interpreted_on_a_gpu(gpu):
    """Nothing is compiled, so there is time for many."""
    with switched("compiler", False):
        for seed in range(250 if gpu == "cuda" else 10):
            devices = ["auto", "cpu", *[str(gpu)] * 3]
            names = DROP_IN if seed % 5 == 0 else ARRAYS
            Program(seed, devices, [3, 6, 7, 40][seed % 4], names, sparing=True).run(STEP_COUNT)


@pytest.mark.wgsl
@pytest.mark.parametrize("side", [6, 70, 300])
def test_mostly_on_one_device(device, side):
    Program(side, ["cpu", *[str(device)] * 4], side).run(STEP_COUNT)


def test_many_on_an_adapter(webgpu):
    """Each compiles dozens of shaders. The CPU takes the steps that WebGPU lacks."""
    _testing.excuse_webgpu(True)
    try:
        for seed in range(PROGRAM_COUNT // 250):
            Program(seed, ["auto", "cpu", *[str(webgpu)] * 2], 2 + seed % 9).run(STEP_COUNT)
    finally:
        _testing.excuse_webgpu(False)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="asks glibc and /proc")
def test_a_mixed_run_holds_memory_flat():
    command = [sys.executable, Path(__file__).with_name("soak.py"), str(SOAK_SECONDS)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(lines)
    parts = [json.loads(line) for line in lines.splitlines()]
    # The first part fills the caches. A step in the background may still hold its arrays.
    early, late = parts[1:3], parts[-2:]
    for name, most_growth in MOST_GROWTH.items():
        growth = min(part[name] for part in late) - max(part[name] for part in early)
        assert growth <= most_growth, name
