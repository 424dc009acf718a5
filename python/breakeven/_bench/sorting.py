"""The section on sorting, searching and running totals."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.libraries import Loader
from breakeven._bench.race import against_best_peer
from breakeven._bench.records import Case
from breakeven._bench.timing import Contender

# Each library has its own defaults, so NumPy's sorts are its fast ones, which are not stable.
WORKS: dict[str, Callable[[Any, Any], Any]] = {
    "sort": lambda xp, x: xp.sort(x),
    "argsort": lambda xp, x: xp.argsort(x),
    "unique": lambda xp, x: xp.unique_values(x) if xp is be else xp.unique(x),
    "cumulative_sum": lambda xp, x: xp.cumulative_sum(x) if xp is be else xp.cumsum(x),
}

CASES = [
    *(("sort", (10**power,), "float32") for power in (3, 4, 5, 6, 7)),
    *(("sort", (10**power,), "float64") for power in (3, 5, 7)),
    ("sort", (100_000, 32), "float32"),
    ("sort", (1000, 1000), "float32"),
    ("argsort", (10**4,), "float64"),
    ("argsort", (10**6,), "float64"),
    ("unique", (10**6,), "float32"),
    ("cumulative_sum", (10**7,), "float64"),
]


def _round_trip(load: Loader, work: str, x: NDArray[Any], expected: NDArray[Any]) -> Contender:
    library = load()
    upload, download = library.upload, library.download
    function = partial(WORKS[work], library.namespace)

    def check(result: NDArray[Any]) -> None:
        if work == "argsort":
            is_right = np.array_equal(x[result], x[expected])
        elif work == "cumulative_sum":
            is_right = np.allclose(result, expected, rtol=1e-9, atol=0)
        else:
            is_right = np.array_equal(result, expected)
        if not is_right:
            raise ValueError("wrong result")

    return Contender(lambda x: download(function(upload(x))), lambda: x, check, library.context)


def with_transfers(quick: bool) -> Iterator[Case]:
    peers: dict[str, Loader] = {"NumPy": libraries.numpy, "CuPy": libraries.cupy}
    for work, shape, dtype in [(work, (10**4,), "float64") for work in WORKS] if quick else CASES:
        x = np.random.default_rng(0).random(shape).astype(dtype)
        expected = WORKS[work](np, x)
        build = partial(_round_trip, work=work, x=x, expected=expected)
        title = f"{work} {'x'.join(map(str, shape))} {dtype}"
        yield against_best_peer(title, build, peers, quick)
