"""The sections whose data begins and ends on the GPU."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven._bench import libraries
from breakeven._bench.libraries import Function, Library, Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import AbsentError, Contender, measure
from breakeven._bench.works import (
    Reference,
    make_input,
    reference_for,
    size_label,
    spread_over,
    tolerance_for,
)

BLOCK_SIZE = 10**6

ours: Loader = partial(libraries.breakeven, "cuda")


def _repeated(library: Library, block: NDArray[Any], count: int) -> Any:
    """Returns `count` copies of `block` end to end, made on the GPU."""
    xp = library.namespace
    with library.context():
        rows = xp.broadcast_to(library.upload(block), (count, len(block))) * 1
        library.wait(rows)
        return xp.reshape(rows, (-1,))


def copy_of(x: Any) -> Function:
    """Returns the function that copies a peer's array."""
    copy: Function = type(x).clone if hasattr(x, "clone") else type(x).copy
    return copy


def _streaming(load: Loader, work: str, block: NDArray[Any], count: int) -> Contender:
    library = load()
    x = _repeated(library, block, count)
    rows = spread_over(count * len(block), 1000)
    sample = block[np.arange(*rows.indices(count * len(block))) % len(block)].astype(np.float64)
    tolerance = tolerance_for(block)

    if work == "add":
        y = _repeated(library, block * 2, count)  # Another array, so that two are really read.
        reference = Reference(rows, sample * 3, tolerance)
        return libraries.on_own_array(library, lambda x: x + y, x, reference)
    if work == "sum":
        # The terms nearly cancel, which magnifies the rounding.
        reference = Reference(None, np.asarray(block.sum(dtype=np.float64) * count), 10 * tolerance)
        return libraries.on_own_array(library, library.namespace.sum, x, reference)
    return libraries.on_own_array(library, copy_of(x), x, Reference(rows, sample, 0))


def bandwidth_peer() -> tuple[str, Loader]:
    """One peer is enough to measure a copy, and two would need twice the memory."""
    try:
        libraries.torch_cuda()
    except (AbsentError, ImportError, OSError):
        return "CuPy", libraries.cupy
    return "PyTorch", libraries.torch_cuda


def bandwidth(quick: bool) -> Iterator[Case]:
    ours()
    peer_name, peer = bandwidth_peer()
    count, seconds = (2, 0.01) if quick else (1000, 0.1)
    # The mean is small enough that the sum of 1e9 fits float16.
    values = np.random.default_rng(0).uniform(-1, 1, BLOCK_SIZE)
    values += 3e-5 - values.mean()

    for dtype in ("float32", "float16"):
        block = values.astype(dtype)
        array_bytes = block.nbytes * count
        entry = (f"{peer_name} copy", partial(_streaming, peer, "copy", block, count))
        (copy,) = measure([entry], seconds)
        limit = copy.median_seconds and 2 * array_bytes / copy.median_seconds

        for work, array_count in (("add", 3), ("sum", 1)):
            entries = [
                (name, partial(_streaming, load, work, block, count))
                for name, load in (("breakeven cuda", ours), (peer_name, peer))
            ]
            timings = measure(entries, seconds)
            our_seconds = timings[0].median_seconds
            rate = our_seconds and array_count * array_bytes / our_seconds
            rates = {"breakeven": rate, "copy": limit}
            yield Case(
                f"{work} {size_label(count * BLOCK_SIZE)} {dtype}",
                [*timings, copy],
                [judge("share of copy bandwidth", rate, limit, "at least", 0.85)],
                [f"{name} moves {rate / 1e9:.0f} GB/s" for name, rate in rates.items() if rate],
            )


def _against(work: str, x: NDArray[Any], rival: str, quick: bool) -> Case:
    """Judges breakeven by the quickest peer whose name holds `rival`."""
    loaders: dict[str, Loader] = {"breakeven cuda": ours}
    if work == "chain":
        loaders |= {"PyTorch": libraries.torch_cuda, "CuPy": libraries.cupy}
        loaders["torch.compile"] = libraries.torch_compiled
    else:
        loaders |= {"PyTorch (cuBLAS)": libraries.torch_cuda, "CuPy (cuBLAS)": libraries.cupy}
    loaders["JAX jit"] = partial(libraries.jax, needs_gpu=True)

    reference = reference_for(work, x)
    entries = [
        (name, partial(libraries.resident, load, work, x, reference))
        for name, load in loaders.items()
    ]
    # Turns matter here: a GPU's clock drops as it heats.
    timings = measure(entries, 0.01 if quick else 0.15, round_count=3)
    rival_seconds = best(timing for timing in timings if rival in timing.name)
    verdict = judge(f"time / {rival}'s", best(timings[:1]), rival_seconds, "at most", 1.1)
    case = Case(f"{work} {'x'.join(map(str, x.shape))} {x.dtype}", timings, [verdict])
    if seconds := timings[0].median_seconds:
        case.notes.append(
            f"breakeven moves {2 * x.nbytes / seconds / 1e9:.0f} GB/s"
            if work == "chain"
            else f"breakeven computes {2 * len(x) ** 3 / seconds / 1e12:.1f} TFLOP/s"
        )
    return case


def gpu_kernels(quick: bool) -> Iterator[Case]:
    ours()
    matrix = make_input("matmul", 128**2 if quick else 4096**2)
    for dtype in ("float16", "float32"):
        yield _against("matmul", matrix.astype(dtype), "cuBLAS", quick)
    yield _against("chain", make_input("chain", 10**5 if quick else 10**8), "torch.compile", quick)
