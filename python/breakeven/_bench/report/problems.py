"""Each workload at one size: its inputs, how each library does it, and the right answer."""

import gzip
import io
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import grid_peers, libraries
from breakeven._bench.bgzf_inputs import generate_reads
from breakeven._bench.libraries import Library, Loader, import_peer
from breakeven._bench.paths_inputs import synthetic_paths
from breakeven._bench.timing import AbsentError
from breakeven._bench.works import WORKS, Reference, make_input, reference_for, spread_over

LOOP_STEPS = 20
INDEXED_PATH_COUNT = 100_000
DISTINCT_READ_BYTES = 1_000_000

Function = Callable[..., Any]
Maker = Callable[[], Function]


@dataclass
class Problem:
    inputs: tuple[NDArray[Any], ...]
    result_bytes: int
    check: Callable[[NDArray[Any]], None]
    ours: Maker  # What it makes takes Arrays and returns one.
    peers: dict[str, Maker] = field(default_factory=dict)  # These take and return NumPy arrays.
    flops: float = 0
    kept_bytes: int = 0  # Read by each call, but made once.
    needs_arrays: bool = True  # If not, ours reads NumPy's memory where it is.

    @property
    def input_bytes(self) -> int:
        return sum(array.nbytes for array in self.inputs)


def _torch() -> Library:
    try:
        return libraries.torch_cuda()
    except AbsentError:
        return libraries.torch_cpu()


LOADERS: dict[str, Loader] = {
    "NumPy": libraries.numpy,
    "CuPy": libraries.cupy,
    "PyTorch": _torch,
    "JAX": libraries.jax,
}


def _in_and_out(library: Library, function: Function) -> Function:
    upload, download = library.upload, library.download
    return lambda *arrays: download(function(*map(upload, arrays)))


def _by_library(load: Loader, work: Function) -> Function:
    library = load()
    return _in_and_out(library, library.compile(partial(work, library.namespace)))


def _for_all(work: Function, inputs: tuple[Any, ...], size: int, reference: Reference) -> Problem:
    """`work` takes a namespace and the inputs, and gives `size` elements of four bytes."""
    peers: dict[str, Maker] = {
        name: partial(_by_library, load, work) for name, load in LOADERS.items()
    }
    return Problem(inputs, 4 * size, reference.check, lambda: partial(work, be), peers)


def _sampled(expected: NDArray[Any], tolerance: float) -> Reference:
    rows = spread_over(len(expected), 1000)
    return Reference(rows, expected[rows].copy(), tolerance)


def add(size: int) -> Problem:
    x = make_input("add", size)
    y = x[::-1].copy()
    rows = spread_over(size, 1000)
    reference = Reference(rows, x[rows].astype(np.float64) + y[rows], 1e-6)
    return _for_all(WORKS["add"], (x, y), size, reference)


def total(size: int) -> Problem:
    x = make_input("sum", size)
    return _for_all(lambda xp, x: x.sum(), (x,), 1, reference_for("sum", x))


def chain(size: int, step_count: int = 1) -> Problem:
    def work(xp: Any, x: Any) -> Any:
        for _ in range(step_count):
            x = WORKS["chain"](xp, x, x)
        return x

    x = make_input("chain", size)
    problem = _for_all(work, (x,), size, reference_for("chain", x, step_count))
    if step_count == 1:
        problem.peers["numexpr"] = lambda: libraries.numexpr_chain().function("chain")
    return problem


def gather(size: int) -> Problem:
    x, order = make_input("add", size), np.random.default_rng(1).integers(size, size=size)
    rows = spread_over(size, 1000)
    reference = Reference(rows, x[order[rows]].astype(np.float64), 0)
    return _for_all(lambda xp, x, order: x[order], (x, order), size, reference)


def sort(size: int) -> Problem:
    def work(xp: Any, x: Any) -> Any:
        result = xp.sort(x)
        return result[0] if isinstance(result, tuple) else result  # PyTorch adds the indices.

    x = make_input("sort", size)
    return _for_all(work, (x,), size, _sampled(np.sort(x), 0))


def fft(size: int) -> Problem:
    x = make_input("fft", size) - np.float32(0.5)
    problem = _for_all(lambda xp, x: xp.fft.rfft(x), (x,), size, _sampled(np.fft.rfft(x), 1e-4))
    problem.peers["SciPy"] = lambda: partial(import_peer("scipy.fft").rfft, workers=-1)
    problem.flops = 2.5 * size * math.log2(size)
    return problem


def matmul(side: int) -> Problem:
    x = make_input("matmul", side**2)
    rows = spread_over(side, 3)
    # Unlike `@`, einsum wakes none of NumPy's threads, which would spin beside what is timed.
    reference = Reference(rows, np.einsum("ij,jk", x[rows], x, dtype=np.float64), 1e-4)
    problem = _for_all(lambda xp, x: x @ x, (x,), x.size, reference)
    problem.flops = 2 * side**3
    return problem


def solve(side: int) -> Problem:
    a = make_input("matmul", side**2) / side + np.eye(side, dtype=np.float32)
    answer = np.linspace(-1, 1, side)
    b = np.einsum("ij,j", a, answer).astype(np.float32)
    reference = Reference(None, answer, 1e-3)
    problem = _for_all(lambda xp, a, b: xp.linalg.solve(a, b), (a, b), side, reference)
    problem.peers["SciPy"] = lambda: partial(import_peer("scipy.linalg").solve, check_finite=False)
    problem.flops = 2 / 3 * side**3
    return problem


def sparse(size: int) -> Problem:
    side = max(2, round(size**0.5))
    columns = np.arange(size, dtype=np.int32)[:, None] + np.array([-side, -1, 0, 1, side], "i4")
    columns %= size
    columns.sort()
    data, x = make_input("add", 5 * size), make_input("add", size)
    parts = (data, columns.ravel(), np.arange(0, 5 * size + 1, 5, dtype=np.int32))
    rows = spread_over(size, 1000)
    expected = (data.reshape(size, 5)[rows] * x[columns[rows]]).sum(axis=1, dtype=np.float64)

    def product(matrix: Any) -> Function:
        return lambda x: matrix @ x

    def by_peer(load: Loader, module: str) -> Function:
        library = load()
        own = tuple(map(library.upload, parts))
        return _in_and_out(library, product(import_peer(module).csr_matrix(own, (size, size))))

    return Problem(
        (x,),
        x.nbytes,
        Reference(rows, expected, 1e-5).check,
        lambda: product(be.sparse.csr_array(parts, (size, size))),
        {
            "SciPy": partial(by_peer, libraries.numpy, "scipy.sparse"),
            "CuPy": partial(by_peer, libraries.cupy, "cupyx.scipy.sparse"),
        },
        kept_bytes=sum(part.nbytes for part in parts),
    )


def normal(size: int) -> Problem:
    def drawing(xp: Any) -> Function:
        return partial(xp.random.default_rng(0).standard_normal, size, dtype=xp.float32)

    def by_peer(load: Loader) -> Function:
        library = load()
        return _in_and_out(library, drawing(library.namespace))

    def check(numbers: NDArray[Any]) -> None:
        some = numbers[spread_over(size, 10_000)]
        error = max(abs(some.mean()), abs(some.std() - 1))
        if numbers.shape != (size,) or not error < 7 / len(some) ** 0.5:
            raise ValueError("wrong result: the numbers are not standard normal")

    peers: dict[str, Maker] = {name: partial(by_peer, LOADERS[name]) for name in ("NumPy", "CuPy")}
    return Problem((), 4 * size, check, partial(drawing, be), peers)


def diffusion(side: int) -> Problem:
    def by_peer(load: Callable[[], grid_peers.Peer]) -> Function:
        library, diffuse = load()
        return _in_and_out(library, lambda u: diffuse(u, LOOP_STEPS))

    u = make_input("matmul", side**2)
    loaders: dict[str, Callable[[], grid_peers.Peer]] = {
        "SciPy": grid_peers.scipy,
        "Numba": grid_peers.numba,
        "CuPy": grid_peers.cupy,
        "JAX": grid_peers.jax,
    }
    return Problem(
        (u,),
        u.nbytes,
        grid_peers.reference_for(u, LOOP_STEPS).check,
        lambda: lambda u: be.grid.diffuse(u, LOOP_STEPS),
        {name: partial(by_peer, load) for name, load in loaders.items()},
        flops=6 * u.size * LOOP_STEPS,
    )


@cache
def _reads(size_bytes: int) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
    plain = generate_reads(size_bytes)[:size_bytes]
    return np.frombuffer(plain, np.uint8), np.frombuffer(be.bgzf.compress(plain), np.uint8)


def bgzf(size_bytes: int) -> Problem:
    plain, packed = _reads(min(size_bytes, DISTINCT_READ_BYTES))
    count = size_bytes // plain.size

    def check(result: NDArray[Any]) -> None:
        if not (result.reshape(count, plain.size)[spread_over(count, 4)] == plain).all():
            raise ValueError("wrong result: the bytes differ from those that were compressed")

    def by_gzip(data: NDArray[Any]) -> Any:
        return np.frombuffer(gzip.GzipFile(fileobj=io.BytesIO(data.data)).read(), np.uint8)

    return Problem(
        (np.tile(packed, count),),
        count * plain.size,
        check,
        lambda: be.bgzf.decompress,
        {"gzip": lambda: by_gzip},
        needs_arrays=False,
    )


@cache
def _listed_paths() -> tuple[list[str], be.paths.Index]:
    paths = synthetic_paths(INDEXED_PATH_COUNT)
    order = np.random.default_rng(0).permutation(len(paths)).tolist()
    return [paths[at] for at in order], be.paths.Index.from_paths(paths)


def paths(count: int) -> Problem:
    listed, index = _listed_paths()
    distinct = listed[:count]
    copy_count = count // len(distinct)
    text = np.tile(np.frombuffer(os.fsencode("".join(distinct)), np.uint8), copy_count)
    offsets = np.concatenate([[0], np.tile(list(map(len, distinct)), copy_count).cumsum()])
    rows = spread_over(count, 50)
    expected = ["/" + distinct[at % len(distinct)] for at in range(count)[rows]]

    def check(ids: Any) -> None:
        if len(ids) != count or index.paths(ids[rows]) != expected:
            raise ValueError("wrong result: an id belongs to another path")

    def by_dict() -> Function:
        ids = {path[1:]: at for at, path in enumerate(index.paths(range(len(index))))}
        batch = distinct * copy_count
        return lambda *_: list(map(ids.get, batch))

    return Problem(
        (text, offsets),
        8 * count,
        check,
        lambda: lambda text, offsets: index.lookup(text, offsets=offsets),
        {"dict": by_dict},
    )
