"""Our WebGPU kernels against our CUDA ones. The ratios mean something if both reach one card."""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.records import Case, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import WORKS, make_input, reference_for


def _against_cuda(works: list[str], x: NDArray[Any], share: float, quick: bool) -> Case:
    """Each of `works` takes the result of the one before."""

    def apply(xp: Any, works: list[str], x: Any) -> Any:
        return reduce(lambda y, work: WORKS[work](xp, y, y), works, x)

    reference = reference_for(works[-1], apply(np, works[:-1], x))

    def contender(device: str) -> Contender:
        library = libraries.breakeven(device)
        own = libraries.uploaded(library, x)
        return libraries.on_own_array(library, partial(apply, be, works), own, reference)

    entries = [(f"breakeven {name}", partial(contender, name)) for name in ("webgpu", "cuda")]
    timings = measure(entries, 0.01 if quick else 0.15, round_count=3)
    seconds, cuda_seconds = (timing.median_seconds for timing in timings)
    verdict = judge("share of CUDA's speed", cuda_seconds, seconds, "at least", share)
    title = f"{', '.join(works)} {'x'.join(map(str, x.shape))} {x.dtype}"
    return Case(title, timings, [verdict])


def arrays(quick: bool) -> Iterator[Case]:
    libraries.breakeven("webgpu")
    vector = make_input("chain", 10**5 if quick else 10**8)
    for works in (["chain"], ["sum"], ["chain", "sum"]):
        yield _against_cuda(works, vector, 0.7, quick)
    yield _against_cuda(["matmul"], make_input("matmul", 128**2 if quick else 4096**2), 0.35, quick)
