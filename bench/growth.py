"""How time and memory grow when a job is ten times as large: `python bench/growth.py [WORD...]`.

Each job runs once at each size, in a new process, on one thread of the CPU. Time is CPU time, and
memory is the peak resident size beyond that with the inputs. Words choose jobs by their names.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import breakeven as be
import breakeven.numpy as bnp

JOBS = {}


def job(size):
    """The function makes the inputs for a size, and returns the work."""

    def register(prepare):
        JOBS[prepare.__name__] = prepare, int(size)

    return register


def noise(*shape):
    return be.asarray(np.random.default_rng(0).random(shape, "float32"))


def text_of(size_bytes):
    lines = b"".join(b"read%d\t%x\n" % (n, n * n * 2654435761 % 2**32) for n in range(50_000))
    return (lines * (size_bytes // len(lines) + 1))[:size_bytes]


def write_gz(size_bytes):
    with be.bgzf.open("text.gz", "wb", level=1) as file:
        piece = text_of(10**6)
        for _ in range(size_bytes // len(piece)):
            file.write(piece)


def names(count):
    return [f"set{n % 97}/part{n // 97 % 101}/image{n}.jpg" for n in range(count)]


@job(1e7)
def arrays_chain(size):
    x = noise(size)
    return lambda: be.eval(be.tanh(be.sin(x) * be.exp(-x * x) + 0.5 * x))


@job(1e7)
def arrays_softmax(size):
    x = noise(size // 1000, 1000)

    def work():
        e = be.exp(x - be.max(x, axis=1, keepdims=True))
        be.eval(e / be.sum(e, axis=1, keepdims=True))

    return work


@job(3e6)
def arrays_sort(size):
    x = noise(size)
    return lambda: be.eval(be.sort(x))


@job(2**20)
def arrays_fft(size):
    x = noise(size)
    return lambda: be.eval(be.fft.rfft(x))


@job(1e7)
def arrays_mask(size):
    x = noise(size)
    return lambda: be.eval(x[x > 0.5])


@job(2000)
def arrays_unread_loop(count):
    def work(x=noise(20_000)):  # noqa: B008
        for _ in range(count):
            x = x * 0.5 + 1
        be.eval(x)

    return work


@job(2000)
def arrays_unread_results(count):
    x = noise(20_000)
    return lambda: be.eval(*[be.max(x * n) for n in range(count)])


@job(500)
def arrays_sum_of_many(count):
    terms = [noise(20_000) for _ in range(count)]
    return lambda: be.eval(sum(terms))


@job(1e4)
def arrays_stack_of_many(count):
    rows = list(noise(count, 100))
    return lambda: be.eval(be.stack(rows))


@job(500)
def arrays_row_by_row(count):
    def work(x=noise(count, 20_000)):  # noqa: B008
        for row in range(1, count):
            x[row] += 0.5 * x[row - 1]
        be.eval(x)

    return work


@job(300)
def arrays_rows_kept(count):
    def work(x=noise(count, 20_000)):  # noqa: B008
        kept = []
        for row in range(count):
            kept.append(x[row] * 2)
            x[row] = 0
        be.eval(x, *kept)

    return work


@job(300)
def numpy_row_by_row(count):
    def work(x=bnp.asarray(noise(count, 40_000))):  # noqa: B008
        for row in range(1, count):
            x[row] += x[row - 1] / x[row - 1, 0]
            x[row, 0] = 1
        x.sum()

    return work


@job(1e7)
def grid_cells(size):
    side = round(size**0.5)
    u = noise(side, side)
    return lambda: be.eval(be.grid.diffuse(u, 32))


@job(2000)
def grid_steps(count):
    torus = be.grid.Torus(noise(256, 256))

    def work():
        for step in range(count):
            torus.activate(step, step)
            torus.step()
        torus.wait()

    return work


@job(1e6)
def grid_pattern_and_picture(size):
    side = round(size**0.5)
    torus = be.grid.Torus(noise(side, side))
    return lambda: (torus.find_pattern(torus[:3, :3]), be.grid.to_png(torus))


@job(2e7)
def bgzf_write(size):
    return lambda: write_gz(size)


@job(5e7)
def bgzf_read(size):
    write_gz(size)
    return lambda: be.bgzf.read("text.gz")


@job(5e7)
def bgzf_chunks(size):
    write_gz(size)
    return lambda: sum(chunk.size for chunk in be.bgzf.chunks("text.gz", whole_lines=True))


@job(2e4)
def bgzf_tiny_blocks(count):
    packed = be.bgzf.compress(b"line\n") * count
    return lambda: be.bgzf.decompress(packed)


@job(1e7)
def bgzf_one_long_line(size):
    Path("line.gz").write_bytes(be.bgzf.compress(bytes(size), level=1))

    def work():
        list(be.bgzf.chunks("line.gz", 100_000, whole_lines=True))
        with be.bgzf.open("line.gz") as file:
            file.readline()

    return work


@job(1e7)
def bgzf_seeks(size):
    write_gz(size)

    def work():
        with be.bgzf.open("text.gz") as file:
            for offset in np.random.default_rng(0).integers(size, size=size // 50_000):
                file.seek(offset)
                file.read(100)

    return work


@job(4e5)
def paths_build(count):
    Path("list").write_text("\n".join(names(count)))
    return lambda: be.paths.Index.from_list("list").save("index")


@job(2e5)
def paths_one_folder(count):
    Path("list").write_text("\n".join(f"folder/{n * 7919 % count}" for n in range(count)))
    return lambda: be.paths.Index.from_list("list").listdir("folder")


@job(2e4)
def paths_depth(count):
    def work():
        index = be.paths.Index.from_paths(["a/" * count + "b"])
        return index.count("*/a/b"), index.totals(), index.diff(index), index.verify()

    return work


@job(4e5)
def paths_lookup(count):
    asked = names(count)
    index = be.paths.Index.from_paths(asked)
    return lambda: be.eval(index.lookup(asked))


@job(4e5)
def paths_find(count):
    index = be.paths.Index.from_paths(names(count))
    return lambda: be.eval(index.find("*/part7/*1.jpg"))


def kibibytes(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def measure(name, factor):
    prepare, size = JOBS[name]
    work = prepare(size * factor)
    be.release_memory()
    Path("/proc/self/clear_refs").write_text("5")  # Restarts the peak.
    before, start = kibibytes("VmRSS"), time.process_time()
    work()
    print(time.process_time() - start, (kibibytes("VmHWM") - before) * 1024)


def in_new_process(name, factor):
    with tempfile.TemporaryDirectory() as folder:
        output = subprocess.check_output(
            [sys.executable, os.path.abspath(__file__), "--measure", name, str(factor)],
            cwd=folder,
            env=os.environ | {"BREAKEVEN_THREADS": "1", "BREAKEVEN_DEVICE": "cpu"},
        )
    return map(float, output.split())


def main(words):
    print(f"{'job':26}{'size':>10}{'ms':>9}{'at 10x':>9}{'ratio':>7}{'MB':>8}{'at 10x':>8}")
    for name, (_, size) in JOBS.items():
        if not words or any(word in name for word in words):
            (small, few), (large, many) = (in_new_process(name, factor) for factor in (1, 10))
            times = f"{small * 1e3:9.1f}{large * 1e3:9.1f}{large / small:7.1f}"
            print(f"{name:26}{size:10}{times}{few / 1e6:8.1f}{many / 1e6:8.1f}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(sys.argv[2], int(sys.argv[3]))
    else:
        main(sys.argv[1:])
