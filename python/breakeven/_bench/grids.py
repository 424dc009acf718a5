"""The sections on diffusion."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven._bench import grid_peers, libraries
from breakeven._bench.gpu import bandwidth_peer, copy_of
from breakeven._bench.grid_peers import Peer
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import Reference

STEPS = 96
# Shape, dtype and the target for an H200, in Gcell/s.
GPU_TARGETS = [
    ((8192, 8192), "float32", 2200),
    ((8191, 8209), "float32", 1900),
    ((2048, 2048), "float32", 1400),
    ((100, 512, 512), "float32", 1600),
    ((8192, 8192), "float64", 800),
]

PeerLoader = Callable[[], Peer]
Builder = Callable[[PeerLoader, NDArray[Any], int, Reference], Contender]


def _grid(shape: tuple[int, ...], dtype: str = "float32") -> NDArray[Any]:
    return np.random.default_rng(0).random(shape, dtype=np.float32).astype(dtype, copy=False)


def _resident(load: PeerLoader, u: NDArray[Any], steps: int, reference: Reference) -> Contender:
    library, diffuse = load()
    own = libraries.uploaded(library, u)
    return libraries.on_own_array(library, lambda u: diffuse(u, steps), own, reference)


def _round_trip(load: PeerLoader, u: NDArray[Any], steps: int, reference: Reference) -> Contender:
    library, diffuse = load()
    upload, download = library.upload, library.download
    return Contender(
        lambda u: download(diffuse(upload(u), steps)), lambda: u, reference.check, library.context
    )


def _race(
    build: Builder,
    loaders: Mapping[str, PeerLoader],
    u: NDArray[Any],
    steps: int,
    seconds: float,
    round_count: int = 1,
) -> Case:
    reference = grid_peers.reference_for(u, steps)
    entries = [(name, partial(build, load, u, steps, reference)) for name, load in loaders.items()]
    timings = measure(entries, seconds, round_count)
    rates = [
        f"{timing.name} {u.size * steps / timing.median_seconds / 1e9:.4g}"
        for timing in timings
        if timing.median_seconds
    ]
    title = f"{'x'.join(map(str, u.shape))} {u.dtype}, {steps} step{'s' * (steps != 1)}"
    return Case(title, timings, notes=[f"Gcell/s: {', '.join(rates)}"])


def on_gpu(quick: bool) -> Iterator[Case]:
    libraries.breakeven("cuda")
    loaders: dict[str, PeerLoader] = {
        "breakeven cuda": partial(grid_peers.breakeven, "cuda"),
        "JAX jit": partial(grid_peers.jax, needs_gpu=True),
        "CuPy": grid_peers.cupy,
    }
    seconds = 0.01 if quick else 0.3
    for shape, dtype, target in [((256, 256), "float32", 1)] if quick else GPU_TARGETS:
        u = _grid(shape, dtype)
        case = _race(_resident, loaders, u, STEPS, seconds)
        our_seconds = best(case.timings[:1])
        case.verdicts = [judge("Gcell/s", u.size * STEPS / 1e9, our_seconds, "at least", target)]
        yield case

    u = _grid((256, 256) if quick else (8192, 8192))
    case = _race(_resident, loaders, u, 1, seconds)
    name, load = bandwidth_peer()

    def copier() -> Contender:
        library = load()
        own = libraries.uploaded(library, u)
        return libraries.on_own_array(library, copy_of(own), own, Reference(slice(1), u[:1], 0))

    copy = measure([(f"{name} copy", copier)], seconds)
    share = judge("share of copy bandwidth", best(copy), best(case.timings[:1]), "at least", 0.85)
    yield Case(case.title, case.timings + copy, [share], case.notes)


def on_webgpu(quick: bool) -> Iterator[Case]:
    libraries.breakeven("webgpu")
    loaders = {
        f"breakeven {device}": partial(grid_peers.breakeven, device)
        for device in ("webgpu", "cuda")
    }
    for shape in [(64, 64)] if quick else [(8192, 8192), (8191, 8209), (2048, 2048), (512, 512)]:
        case = _race(_resident, loaders, _grid(shape), STEPS, 0.01 if quick else 0.15)
        seconds, cuda_seconds = (timing.median_seconds for timing in case.timings)
        case.verdicts = [judge("share of CUDA's speed", cuda_seconds, seconds, "at least", 0.35)]
        yield case


def on_cpu(quick: bool) -> Iterator[Case]:
    loaders: dict[str, PeerLoader] = {
        "breakeven cpu": partial(grid_peers.breakeven, "cpu"),
        "C loop": grid_peers.c_loop,
        "Numba": grid_peers.numba,
    }
    for side in (128,) if quick else (2048, 8192):
        case = _race(_resident, loaders, _grid((side, side)), STEPS, 0.01 if quick else 0.6)
        ours, loops = best(case.timings[:1]), best(case.timings[1:])
        case.verdicts = [judge("speed / best one-step loop's", loops, ours, "at least", 3.5)]
        yield case


def with_transfers(quick: bool) -> Iterator[Case]:
    loaders: dict[str, PeerLoader] = {
        f"breakeven {device}": partial(grid_peers.breakeven, device)
        for device in [*libraries.named_devices(), "auto"]
    }
    loaders |= {"SciPy": grid_peers.scipy, "CuPy": grid_peers.cupy, "JAX jit": grid_peers.jax}
    loaders["Numba"] = grid_peers.numba
    for side, steps in [(64, 2)] if quick else [(256, 20), (512, 10), (1024, 5), (2048, 2)]:
        yield _race(_round_trip, loaders, _grid((side, side)), steps, 0.003 if quick else 0.15)


def placement(quick: bool) -> Iterator[Case]:
    # Named devices go first: they start the GPU, so that "auto" is timed warm.
    loaders = {
        device: partial(grid_peers.breakeven, device)
        for device in [*libraries.named_devices(), "auto"]
    }
    for side in (16,) if quick else (16, 32, 64, 256, 512, 1024, 2048, 8192):
        u = _grid((side, side))
        for steps in (1, 10) if quick else (1, 10, 100, 1000):
            case = _race(_round_trip, loaders, u, steps, 0.003 if quick else 0.045, round_count=9)
            auto, named = best(case.timings[-1:]), best(case.timings[:-1])
            verdict = judge("auto / best named", auto, named, "at most", 1.2)
            yield Case(f"{side}x{side} x{steps}", case.timings, [verdict])
