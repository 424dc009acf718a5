"""Mixes all four workloads at changing sizes, on three threads, and prints what the process holds.

`python soak.py SECONDS` runs for that long, and for at least a few rounds.
"""

import ctypes
import gc
import io
import json
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from random_programs import DROP_IN, Program
from workloads import PATHS, TEXT, WORKLOADS

import breakeven as be
from breakeven._core import _testing

DEVICES = ["auto", "cpu", "simulated:0"]
PART_COUNT = 6


def arrays(seed, random, folder):
    Program(seed, DEVICES, int(random.integers(2, 200))).run(30)
    Program(seed, DEVICES, int(random.integers(2, 200)), DROP_IN).run(30)
    x = be.random.default_rng(seed).random(int(random.integers(1, 100_000)))
    with be.explain():
        be.eval_async(be.fft.rfft(be.sort(x))).result()
    be.fused(lambda x: be.tanh(x) * seed)(x)


def grids(seed, random, folder):
    torus = be.grid.Torus(random.random(random.integers(1, 400, 2)), decay=random.random() / 9)
    for frame in torus.frames(every=int(random.integers(1, 9)), count=2):
        be.grid.to_png(frame, shrink=8)
    torus.save(folder / "grid.npy")
    be.grid.Torus.load(folder / "grid.npy").step(1000)


def bgzf(seed, random, folder):
    text = TEXT[: random.integers(1000, len(TEXT))]
    with be.bgzf.open(folder / "text.gz", "wb", level=1) as file:
        file.write(text)
    assert be.bgzf.read(folder / "text.gz", 5).tobytes() == text[5:]
    next(be.bgzf.chunks(folder / "text.gz", 100))
    try:
        be.bgzf.read(io.BytesIO((folder / "text.gz").read_bytes()[:-40]))
    except be.bgzf.FormatError:
        return
    raise AssertionError("a cut file was read")


def paths(seed, random, folder):
    names = [f"{seed}/{path}" for path in PATHS[: random.integers(1, len(PATHS))]]
    be.paths.Index.from_paths(names).save(folder / "index")
    index = be.paths.Index.open(folder / "index")
    assert int(be.min(index.lookup_async(names).result())) > 0
    assert index.find(f"*{seed}*").size > 0
    assert len(be.paths.Index.scan(Path(be.__file__).parent)) > 9


def checked(seed, random, folder):
    list(WORKLOADS.values())[seed % len(WORKLOADS)]()


class MallocInfo(ctypes.Structure):
    _fields_ = [("sizes", ctypes.c_size_t * 10)]


def holdings():
    """Resident memory is as a user would see it. The rest is without what is kept for reuse."""
    resident_pages = int(Path("/proc/self/statm").read_text().split()[1])
    gc.collect()
    be.release_memory()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = MallocInfo
    sizes, counters = mallinfo().sizes, _testing.counters()
    return {
        "resident_bytes": resident_pages * os.sysconf("SC_PAGESIZE"),
        "heap_bytes": sizes[4] + sizes[7],  # hblkhd and uordblks
        "pooled_bytes": counters["host_live_bytes"] + counters["device_live_bytes"],
        "python_blocks": sys.getallocatedblocks(),
        "descriptors": len(os.listdir("/proc/self/fd")),
        "threads": len(os.listdir("/proc/self/task")),
        "mappings": len(Path("/proc/self/maps").read_text().splitlines()),
    }


def main(seconds, folder):
    def run(work, seed):
        with np.errstate(all="ignore"), be.use_device(DEVICES[seed // 2 % 3]):
            work(seed, np.random.default_rng(seed), folder)

    _testing.simulate_device(True)
    _testing.set_simulated_speed(100)
    start, seed = time.monotonic(), 0
    with ThreadPoolExecutor(3) as threads:
        for part in range(1, PART_COUNT + 1):
            while seed < len(WORKLOADS) + 4 * part or (
                time.monotonic() - start < part * seconds / PART_COUNT
            ):
                list(threads.map(run, [arrays, grids, bgzf, paths, checked], [seed] * 5))
                seed += 1
            print(json.dumps({"rounds": seed} | holdings()), flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(float(sys.argv[1]), Path(name))
