"""The section on `be.fused`."""

import importlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import size_label


def _chain(xp: Any, x: Any) -> Any:
    return xp.tanh(xp.sin(x) * xp.exp(-x * x) + 0.5 * x)


def _oscillator(xp: Any, x: Any, dt: float = 0.01) -> Any:
    """A Runge-Kutta step of van der Pol's equation."""

    def force(x: Any, v: Any) -> Any:
        return 1.5 * (1 - x * x) * v - x

    v = 1 - x
    a1 = force(x, v)
    v2 = v + dt / 2 * a1
    a2 = force(x + dt / 2 * v, v2)
    v3 = v + dt / 2 * a2
    a3 = force(x + dt / 2 * v2, v3)
    v4 = v + dt * a3
    a4 = force(x + dt * v3, v4)
    return x + dt / 6 * (v + 2 * v2 + 2 * v3 + v4) + dt / 6 * (a1 + 2 * a2 + 2 * a3 + a4)


def _layer(xp: Any, x: Any) -> Any:
    """Its ops broadcast or reduce, so they are replayed one by one."""
    rows = xp.reshape(x, (-1, 10))
    scores = xp.exp(rows @ rows[:10] + x[:10])
    return scores / xp.sum(scores, axis=1, keepdims=True)


def _contender(work: Callable[..., Any], name: str, is_fused: bool, x: NDArray[Any]) -> Contender:
    xp = importlib.import_module(name)

    def plain(x: Any) -> Any:
        return work(xp, x)

    function = be.fused(plain) if is_fused else plain
    own = xp.asarray(x)

    def read(x: Any) -> Any:
        return np.asarray(function(x))

    # A small result has been computed when the call returns, and a large one when it is read.
    call = function if x.size <= 1000 else read
    return Contender(call, lambda: own, lambda y: np.testing.assert_allclose(y, work(np, x), 1e-9))


def replays(quick: bool) -> Iterator[Case]:
    works: list[tuple[Callable[..., Any], tuple[int, ...]]] = [
        (_chain, (10, 1000, 10**6)),
        (_oscillator, (10, 1000)),
        (_layer, (100,)),
    ]
    for work, sizes in works:
        for size in sizes[: 1 if quick else None]:
            x = np.linspace(0.1, 0.9, size)
            entries = [
                (name + ", fused" * is_fused, partial(_contender, work, name, is_fused, x))
                for name in ("breakeven", "breakeven.numpy", "numpy")
                for is_fused in (True, False)
                if name != "numpy" or not is_fused
            ]
            timings = measure(entries, 0.003 if quick else 0.1, round_count=5)
            verdicts = [
                judge(f"speed-up of {plain.name}", best([plain]), best([fused]), "at least", 1)
                for fused, plain in (timings[:2], timings[2:4])
            ]
            yield Case(f"{work.__name__[1:]} {size_label(size)}", timings, verdicts)
