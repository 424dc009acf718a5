"""The section on index arrays, masks and transposes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven._bench import libraries
from breakeven._bench.libraries import Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import make_input

Inputs = tuple[NDArray[Any], ...]


def _scatter(xp: Any, x: Any, order: Any) -> Any:
    result = xp.zeros_like(x)
    result[order] = x
    return result


def _zero_where(xp: Any, x: Any) -> Any:
    result = x.copy()
    result[x < 0.5] = 0
    return result


def _works(side: int) -> dict[str, tuple[Callable[..., Any], Inputs]]:
    m = make_input("matmul", side * side)
    x = m.reshape(-1)
    random = np.random.default_rng(0)
    order, rows = random.permutation(x.size), random.permutation(side)
    return {
        "x[order]": (lambda xp, x, order: x[order], (x, order)),
        "m[:, columns]": (lambda xp, m, columns: m[:, columns], (m, rows)),
        "x[x < 0.5]": (lambda xp, x: x[x < 0.5], (x,)),
        "y[order] = x": (_scatter, (x, order)),
        "y[x < 0.5] = 0": (_zero_where, (x,)),
        "nonzero(x < 0.5)": (lambda xp, x: xp.nonzero(x < 0.5)[0], (x,)),
        "m.T.copy()": (lambda xp, m: m.T.copy(), (m,)),
        "m + m.T": (lambda xp, m: m + m.T, (m,)),
    }


def _round_trip(load: Loader, work: Callable[..., Any], inputs: Inputs) -> Contender:
    library = load()
    upload, download, namespace = library.upload, library.download, library.namespace
    expected = work(np, *inputs)

    def check(result: NDArray[Any]) -> None:
        if not np.array_equal(result, expected):
            raise ValueError("wrong result")

    def call(inputs: Inputs) -> Any:
        return download(work(namespace, *map(upload, inputs)))

    return Contender(call, lambda: inputs, check, library.context)


def with_transfers(quick: bool) -> Iterator[Case]:
    # Named devices go first: they start the GPU, so that "auto" is timed warm.
    ours: dict[str, Loader] = {
        f"breakeven {device}": partial(libraries.breakeven, device)
        for device in [*libraries.named_devices(), "auto"]
    }
    ours["breakeven auto, shared"] = partial(libraries.breakeven, "auto", False)
    peers: dict[str, Loader] = {"NumPy": libraries.numpy, "CuPy": libraries.cupy}
    for side in (100,) if quick else (300, 3000):
        for title, (work, inputs) in _works(side).items():
            entries = [
                (name, partial(_round_trip, load, work, inputs))
                for name, load in (ours | peers).items()
            ]
            timings = measure(entries, 0.003 if quick else 0.1)
            *_, copied, shared, numpy, _ = timings
            verdicts = [
                judge(f"{way} / NumPy", best([timing]), best([numpy]), "at most", 1.3)
                for way, timing in (("auto", copied), ("shared", shared))
            ]
            yield Case(f"{title}, {side * side} float32", timings, verdicts)
