"""Automatic placement against each named device."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench.libraries import named_devices
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import WORKS, Reference, make_input, reference_for, size_label


def _contender(
    device: str, work: str, x: NDArray[Any], step_count: int, reference: Reference
) -> Contender:
    apply = WORKS[work]

    def once(x: Any) -> Any:
        return np.asarray(apply(be, x, x))

    def loop(x: Any) -> Any:
        state = x
        for _ in range(step_count):
            state = apply(be, state, x)
            be.eval(state)  # Otherwise the steps would fuse into a few large ones.
        return np.asarray(state)

    # Each call gets a new array, so that no device finds a copy left by the call before.
    return Contender(
        once if step_count == 1 else loop,
        partial(be.asarray, x),
        reference.check,
        partial(be.use_device, device),
    )


def _compare(work: str, size: int, step_count: int, quick: bool) -> Case:
    x = make_input(work, size)
    if work == "matmul" and step_count > 1:
        x = np.ascontiguousarray(np.linalg.qr(x).Q)  # Its powers neither grow nor vanish.
    reference = reference_for(work, x, step_count)
    # Named devices go first: they start the GPU and compile, so that "auto" is timed warm.
    entries = [
        (device, partial(_contender, device, work, x, step_count, reference))
        for device in [*named_devices(), "auto"]
    ]
    timings = measure(entries, 0.003 if quick else 0.045, round_count=9)
    verdict = judge("auto / best named", best(timings[-1:]), best(timings[:-1]), "at most", 1.2)
    title = f"{work} {size_label(size)}" + (f" x{step_count}" if step_count > 1 else "")
    return Case(title, timings, [verdict])


def placement(quick: bool) -> Iterator[Case]:
    for work in WORKS:
        for exponent in (1, 5) if quick else range(1, 9):
            yield _compare(work, 10**exponent, 1, quick)
    for work in WORKS:
        for exponent in (3,) if quick else (3, 4, 5) if work == "matmul" else (3, 5, 6):
            yield _compare(work, 10**exponent, 10 if quick else 1000, quick)
