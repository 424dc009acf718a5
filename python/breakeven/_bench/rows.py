"""The sections on work around reductions of rows, and on transposes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven._bench import libraries
from breakeven._bench.gpu import bandwidth_peer, copy_of, ours
from breakeven._bench.libraries import Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import Reference, spread_over, tolerance_for

Formula = Callable[[Any, Any], Any]


def softmax(xp: Any, x: Any) -> Any:
    largest = getattr(xp, "amax", xp.max)  # PyTorch's `max` gives the positions too.
    e = xp.exp(x - largest(x, axis=-1, keepdims=True))
    return e / xp.sum(e, axis=-1, keepdims=True)


def layer_norm(xp: Any, x: Any) -> Any:
    centred = x - xp.mean(x, axis=-1, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)


def _title(work: str, shape: tuple[int, ...], dtype: str) -> str:
    return f"{work} {'x'.join(map(str, shape))} {dtype}"


def _formula(load: Loader, formula: Formula, x: NDArray[Any]) -> Contender:
    library = load()
    rows = spread_over(len(x), 16)
    reference = Reference(rows, formula(np, x[rows].astype(np.float64)), tolerance_for(x))
    namespace = library.namespace
    function = library.compile(lambda x: formula(namespace, x))
    return libraries.on_own_array(library, function, libraries.uploaded(library, x), reference)


def race(formula: Formula, shape: tuple[int, int], loaders: dict[str, Loader], quick: bool) -> Case:
    x = np.random.default_rng(0).standard_normal(shape, dtype=np.float32)
    entries = [(name, partial(_formula, load, formula, x)) for name, load in loaders.items()]
    title = _title(formula.__name__.replace("_", " "), shape, "float32")
    return Case(title, measure(entries, 0.01 if quick else 0.15, round_count=3))


def on_cpu(quick: bool) -> Iterator[Case]:
    loaders: dict[str, Loader] = {
        "breakeven cpu": partial(libraries.breakeven, "cpu"),
        "NumPy": libraries.numpy,
    }
    for shape in [(300, 100)] if quick else [(4096, 4096), (10**6, 10), (256, 50257)]:
        for formula in (softmax, layer_norm):
            case = race(formula, shape, loaders, quick)
            our_seconds, numpy_seconds = (timing.median_seconds for timing in case.timings)
            case.verdicts = [
                judge("NumPy's time / ours", numpy_seconds, our_seconds, "at least", 2)
            ]
            yield case


def on_gpu(quick: bool) -> Iterator[Case]:
    ours()
    loaders: dict[str, Loader] = {
        "breakeven cuda": ours,
        "torch.compile": libraries.torch_compiled,
        "CuPy": libraries.cupy,
    }
    for shape in [(300, 100)] if quick else [(4096, 4096), (1024, 50257)]:
        for formula in (softmax, layer_norm):
            case = race(formula, shape, loaders, quick)
            our_seconds, rival_seconds = best(case.timings[:1]), best(case.timings[1:2])
            case.verdicts = [
                judge("time / torch.compile's", our_seconds, rival_seconds, "at most", 1.1)
            ]
            yield case


def _copy(load: Loader, shape: tuple[int, ...], dtype: str, transposes: bool) -> Contender:
    library = load()
    xp = library.namespace
    random = np.random.default_rng(0)
    # The sum of a row and a column is quick to make, and to check.
    row = random.integers(1, 100, shape[-1]).astype(dtype)
    column = random.integers(1, 100, (*shape[:-1], 1)).astype(dtype)
    with library.context():
        x = library.upload(row) + library.upload(column)
        library.wait(x)
    first, second = (row[:, None], column.mT) if transposes else (row, column)
    rows = spread_over(np.broadcast(first, second).shape[0], 3)
    expected = np.add(*(part[rows] for part in np.broadcast_arrays(first, second)), dtype=float)

    def transpose(x: Any) -> Any:
        if hasattr(x, "contiguous"):
            return x.mT.contiguous()
        return (
            xp.asarray(x.mT, copy=True)
            if load is ours
            else xp.ascontiguousarray(x.swapaxes(-1, -2))
        )

    function = transpose if transposes else copy_of(x)
    return libraries.on_own_array(library, function, x, Reference(rows, expected, 0))


# About 1 GB each.
TRANSPOSES = [
    ((16384, 16384), "float32"),
    ((16381, 16383), "float32"),
    ((256, 1000, 1000), "float32"),
    ((16384, 8192), "float64"),
    ((16384, 32768), "float16"),
    ((32768, 32768), "uint8"),
    ((32765, 32767), "uint8"),
]


def transposes(quick: bool) -> Iterator[Case]:
    ours()
    peer_name, peer = bandwidth_peer()
    for shape, dtype in [((300, 200), "float32")] if quick else TRANSPOSES:
        entries = [
            (name, partial(_copy, load, shape, dtype, name != f"{peer_name} copy"))
            for name, load in (
                ("breakeven cuda", ours),
                (peer_name, peer),
                (f"{peer_name} copy", peer),
            )
        ]
        timings = measure(entries, 0.01 if quick else 0.05)
        verdict = judge(
            "share of copy bandwidth", best(timings[2:]), best(timings[:1]), "at least", 0.8
        )
        yield Case(_title("transpose", shape, dtype), timings, [verdict])
