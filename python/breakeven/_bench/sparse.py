"""The sections on sparse matrices and random numbers."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.libraries import Library, Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import Reference, size_label, spread_over

Entries = tuple[NDArray[Any], tuple[NDArray[Any], NDArray[Any]]]
# Returns a library, and its class of CSR matrices.
Peer = Callable[[], tuple[Library, Any]]


def _cupy() -> tuple[Library, Any]:
    return libraries.cupy(), libraries.import_peer("cupyx.scipy.sparse").csr_matrix


PEERS: dict[str, Peer] = {
    "breakeven": lambda: (libraries.breakeven("auto", copy=False), be.sparse.csr_array),
    "SciPy": lambda: (libraries.numpy(), libraries.import_peer("scipy.sparse").csr_array),
    "CuPy": _cupy,
}


def _entries(kind: str, size: int) -> Entries:
    """Five bands as of a grid, or rows with scattered columns and lengths from a power law."""
    random = np.random.default_rng(0)
    if kind == "banded":
        side = round(size**0.5)
        rows = np.repeat(np.arange(size), 5)
        columns = (rows + np.tile([-side, -1, 0, 1, side], size)) % size
    else:
        rows = (size * random.random(10 * size) ** 3).astype(int)
        columns = random.integers(size, size=rows.size)
    return random.random(rows.size), (rows.astype(np.int32), columns.astype(np.int32))


def _reference(entries: Entries, x: NDArray[Any]) -> Reference:
    data, (rows, columns) = entries
    last = x if x.ndim == 1 else x[:, -1]
    picked = spread_over(len(x), 1000)
    expected = np.bincount(rows, data * last[columns], len(x))[picked].astype(np.float64)
    return Reference(picked if x.ndim == 1 else (picked, -1), expected, 1e-12)


def _make(library: Library, matrix_class: Any, entries: Entries, size: int) -> Any:
    data, (rows, columns) = entries
    upload = library.upload
    return matrix_class((upload(data), (upload(rows), upload(columns))), shape=(size, size))


def _product(load: Peer, entries: Entries, x: NDArray[Any], reference: Reference) -> Contender:
    library, matrix_class = load()
    matrix = _make(library, matrix_class, entries, len(x))
    upload, download = library.upload, library.download
    return Contender(lambda x: download(matrix @ upload(x)), lambda: x, reference.check)


def _making(load: Peer, entries: Entries, x: NDArray[Any], reference: Reference) -> Contender:
    library, matrix_class = load()
    return Contender(
        lambda entries: _make(library, matrix_class, entries, len(x)),
        lambda: entries,
        lambda matrix: reference.check(library.download(matrix @ library.upload(x))),
    )


def products(quick: bool) -> Iterator[Case]:
    works = [
        ("@ vector", _product, ()),
        ("@ 16 columns", _product, (16,)),
        ("from COO", _making, ()),
    ]
    for kind in ("banded", "power-law"):
        for size in (100,) if quick else (100, 10_000, 1_000_000):
            entries = _entries(kind, size)
            for title, build, widths in works:
                x = np.random.default_rng(1).random((size, *widths))
                reference = _reference(entries, x)
                timings = measure(
                    [
                        (name, partial(build, load, entries, x, reference))
                        for name, load in PEERS.items()
                    ],
                    0.003 if quick else 0.15,
                )
                verdict = judge(
                    "time / best peer's", best(timings[:1]), best(timings[1:]), "at most", 1.1
                )
                yield Case(f"{kind} {size_label(size)} {title}", timings, [verdict])


# Each has the mean 0.5.
DRAWS: dict[str, Callable[[Any, int], Any]] = {
    "random": lambda rng, size: rng.random(size),
    "normal": lambda rng, size: rng.normal(0.5, 1, size),
    "integers": lambda rng, size: rng.integers(0, 2, size),
}


def _drawing(load: Loader, name: str, size: int) -> Contender:
    library = load()
    rng, draw, download = library.namespace.random.default_rng(0), DRAWS[name], library.download

    def check(numbers: NDArray[Any]) -> None:
        if numbers.shape != (size,) or not abs(numbers.mean() - 0.5) < 7 / size**0.5:
            raise ValueError(f"wrong result: shape {numbers.shape} and mean {numbers.mean():.3g}")

    return Contender(lambda size: download(draw(rng, size)), lambda: size, check)


def random_numbers(quick: bool) -> Iterator[Case]:
    loaders: dict[str, Loader] = {
        "breakeven": partial(libraries.breakeven, "auto"),
        "NumPy": libraries.numpy,
    }
    for name in DRAWS:
        for size in (1000,) if quick else (1000, 100_000, 10_000_000):
            entries = [
                (peer, partial(_drawing, load, name, size)) for peer, load in loaders.items()
            ]
            timings = measure(entries, 0.003 if quick else 0.1)
            verdict = judge("time / NumPy's", best(timings[:1]), best(timings[1:]), "at most", 1)
            yield Case(f"{name} {size_label(size)}", timings, [verdict])
