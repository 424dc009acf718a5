"""A small piece of each workload. Each takes its inputs from the host, and checks its results."""

import errno
import functools
import gzip
import io

import numpy as np
from grid_oracle import diffused
from oracle import ordinary

import breakeven as be

WORKLOADS = {}
VALUES = ordinary(6000, "int32")
MATRIX = ordinary((60, 60), "int32").astype("float64")
GRID = np.abs(ordinary((48, 64))) % 1
TEXT = b"".join(b"line %d\n" % number for number in range(20_000))
PATHS = [f"folder{number % 7}/file{number}.{'ab'[number % 2]}" for number in range(3000)]


def workload(function):
    WORKLOADS[function.__name__] = function
    return function


def same(actual, expected):
    assert np.array_equal(np.asarray(actual), expected)


def close(actual, expected):
    assert np.allclose(np.asarray(actual), expected, atol=1e-5)


@functools.cache
def packed():
    return be.bgzf.compress(TEXT, level=1)


@workload
def chains_and_reductions():
    x = be.asarray(VALUES) * 3
    y = be.abs(x + 1)
    assert int(be.sum(y)) == np.abs(VALUES * 3 + 1).sum()
    same(y - x, np.abs(VALUES * 3 + 1) - VALUES * 3)
    rows = be.asarray(MATRIX)
    same(rows - be.max(rows, axis=1, keepdims=True), MATRIX - MATRIX.max(axis=1, keepdims=True))


@workload
def writes():
    x, expected = be.asarray(VALUES), VALUES.copy()
    before = x * 2
    for array in (x, expected):
        array[1:] += array[:-1]
        array += 1
        array[np.arange(0, 6000, 3)] = 7
    same(x, expected)
    same(before, VALUES * 2)


@workload
def shared_memory():
    memory = VALUES.copy()
    x = be.asarray(memory, copy=False)
    x += 1
    same(x * 2, (VALUES + 1) * 2)
    x[::2] *= 2
    same(memory, (VALUES + 1) * np.resize([2, 1], 6000))


@workload
def selecting_and_sorting():
    x = be.asarray(VALUES)
    same(be.cumulative_sum(be.sort(x[x > 0])), np.sort(VALUES[VALUES > 0]).cumsum())
    same(be.unique_values(x), np.unique(VALUES))
    same(be.concat([x, x[be.argsort(x)]]), np.concatenate([VALUES, np.sort(VALUES)]))


@workload
def linear_algebra():
    a = be.asarray(MATRIX)
    product = a @ a + 1
    close(be.linalg.solve(a, product), np.linalg.solve(MATRIX, MATRIX @ MATRIX + 1))
    close(be.linalg.svdvals(a), np.linalg.svdvals(MATRIX))


@workload
def transforms():
    a = be.asarray(MATRIX)
    close(be.fft.rfftn(a), np.fft.rfftn(MATRIX))
    close(be.signal.convolve(a[0], a[1]), np.convolve(MATRIX[0], MATRIX[1]))


@workload
def sparse_products():
    rows, columns = np.nonzero(MATRIX > 50)
    a = be.sparse.csr_array((MATRIX[rows, columns], (rows, columns)), shape=MATRIX.shape)
    same(a.T @ be.asarray(MATRIX[0]), np.where(MATRIX > 50, MATRIX, 0).T @ MATRIX[0])


@workload
def diffusion():
    close(be.grid.diffuse(be.asarray(GRID), 5), diffused(GRID, 5))


@workload
def torus():
    live = be.grid.Torus(GRID)
    live.step(3)
    live[2, 3] = 1
    live.step(2)
    expected = diffused(GRID, 3)
    expected[2, 3] = 1
    close(live.array, diffused(expected, 2))


@workload
def inflating():
    text = be.bgzf.decompress(be.asarray(packed()) + 0)
    offsets = be.bgzf.line_offsets(text)
    assert int(be.bgzf.line_numbers(text)[-1]) == TEXT.count(b"\n") - 1
    assert text.tobytes() == gzip.decompress(packed()) == TEXT
    same(offsets[1:] - 1, np.flatnonzero(np.frombuffer(TEXT, "uint8") == ord("\n")))


@workload
def streams():
    chunks = be.bgzf.chunks(io.BytesIO(packed()), 100_000, whole_lines=True)
    assert b"".join(chunk.tobytes() for chunk in chunks) == TEXT
    with be.bgzf.open(io.BytesIO(packed())) as file:
        assert file.read() == TEXT


@workload
def paths():
    index = be.paths.Index.from_paths(PATHS)
    asked = [*PATHS, "missing"]
    offsets = np.cumsum([0, *map(len, asked)])
    ids = np.asarray(index.lookup(be.asarray("".join(asked).encode()) + 0, offsets=offsets))
    assert (index.paths(ids[:-1]), ids[-1]) == (["/" + path for path in PATHS], -errno.ENOENT)
    assert sorted(index.paths(index.find("*.a"))) == sorted("/" + path for path in PATHS[::2])
