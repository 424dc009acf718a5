"""The section on linear algebra."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven._bench import libraries
from breakeven._bench.libraries import Library, Loader
from breakeven._bench.race import against_best_peer
from breakeven._bench.records import Case
from breakeven._bench.timing import Contender

Arrays = list[NDArray[Any]]

# Each takes a library's `linalg`, matrices and one right side for each.
WORKS: dict[str, Callable[[Any, Any, Any], Any]] = {
    "svd": lambda linalg, a, b: linalg.svd(a),
    "eigh": lambda linalg, a, b: linalg.eigh(a),
    "solve": lambda linalg, a, b: [linalg.solve(a, b)],
    "inv": lambda linalg, a, b: [linalg.inv(a)],
    "det": lambda linalg, a, b: [linalg.det(a)],
}

SHAPES = [(3, 3), (30, 30), (300, 300), (1500, 1500), (10_000, 3, 3), (1000, 16, 16)]


def _scipy() -> Library:
    return Library(SimpleNamespace(linalg=libraries.import_peer("scipy.linalg")))


def _make_matrices(work: str, shape: tuple[int, ...]) -> NDArray[Any]:
    """Returns matrices that are well conditioned, and whose determinants do not overflow."""
    noise = np.random.default_rng(0).standard_normal(shape) / shape[-1] ** 0.5 / 8
    a: NDArray[Any] = np.eye(shape[-1]) + (noise + noise.mT if work == "eigh" else noise)
    return a


def _check(work: str, a: NDArray[Any], b: NDArray[Any], results: Arrays) -> None:
    """Applies both sides of the definition to `b`."""
    if work == "svd":
        u, s, vh = results
        actual, expected = u @ (s[..., None] * (vh @ b)), a @ b
    elif work == "eigh":
        values, vectors = results
        actual, expected = vectors @ (values[..., None] * (vectors.mT @ b)), a @ b
    elif work == "det":
        actual, expected = results[0], np.linalg.det(a)
    else:
        actual, expected = a @ (results[0] if work == "solve" else results[0] @ b), b
    if not np.allclose(actual, expected, rtol=1e-8, atol=1e-10):
        raise ValueError("wrong result")


def _wait_for_idle_threads() -> None:
    """Each copy of OpenBLAS has threads that spin after a call, and would slow the next copy."""
    for _ in range(25):
        start = time.process_time()
        time.sleep(0.02)
        if time.process_time() - start < 0.005:
            return


def _round_trip(load: Loader, work: str, a: NDArray[Any], b: NDArray[Any]) -> Contender:
    library = load()
    upload, download = library.upload, library.download
    function = partial(WORKS[work], library.namespace.linalg)

    def call(a: NDArray[Any]) -> Arrays:
        return list(map(download, function(upload(a), upload(b) if work == "solve" else None)))

    def check(results: Arrays) -> None:
        _check(work, a, b, results)
        if a.shape[-1] >= 100:
            _wait_for_idle_threads()

    return Contender(call, lambda: a, check, library.context)


def with_transfers(quick: bool) -> Iterator[Case]:
    peers: dict[str, Loader] = {"NumPy": libraries.numpy, "SciPy": _scipy, "CuPy": libraries.cupy}
    for work in WORKS:
        for shape in [(20, 20)] if quick else SHAPES:
            a = _make_matrices(work, shape)
            b = np.random.default_rng(1).standard_normal((*shape[:-1], 1))
            build = partial(_round_trip, work=work, a=a, b=b)
            title = f"{work} {'x'.join(map(str, shape))} float64"
            yield against_best_peer(title, build, peers, quick)
