"""The sections whose data begins and ends in host memory."""

import resource
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.libraries import Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure
from breakeven._bench.works import WORKS, make_input, reference_for, size_label


def _small_call(namespace: Any, work: str, x: NDArray[Any]) -> Contender:
    # A wrapper's cost would hide the difference. NumPy's quickest sum is the method.
    total = np.ndarray.sum if namespace is np else namespace.sum
    call = {"add": lambda x: x + x, "sin": namespace.sin, "sum": total}[work]
    own = namespace.asarray(x)
    reference = reference_for(work, x)
    if namespace is be and not call(own).resident_on:
        return libraries.on_own_array(libraries.breakeven("auto"), call, own, reference)
    return Contender(call, lambda: own, reference.check)


def small(quick: bool) -> Iterator[Case]:
    for work in ("add", "sin", "sum"):
        for size in (10, 1000):
            x = make_input(work, size)
            entries = [(xp.__name__, partial(_small_call, xp, work, x)) for xp in (be, np)]
            ours, peer = timings = measure(entries, 0.003 if quick else 0.1, round_count=5)
            verdict = judge("time / NumPy's", best([ours]), best([peer]), "at most", 1.2)
            yield Case(f"{work} {size_label(size)}", timings, [verdict])


def cpu_chain(quick: bool) -> Iterator[Case]:
    size = 10**5 if quick else 10**7
    x = make_input("chain", size)
    reference = reference_for("chain", x)
    loaders: dict[str, Loader] = {
        "breakeven cpu": partial(libraries.breakeven, "cpu"),
        "NumPy": libraries.numpy,
        "numexpr": libraries.numexpr_chain,
        "PyTorch CPU": libraries.torch_cpu,
    }
    entries = [
        (name, partial(libraries.resident, load, "chain", x, reference))
        for name, load in loaders.items()
    ]
    ours, numpy, numexpr, _ = timings = measure(entries, 0.01 if quick else 0.4)
    verdicts = [
        judge("speed-up over NumPy", best([numpy]), best([ours]), "at least", 4),
        judge("speed-up over numexpr", best([numexpr]), best([ours]), "at least", 1),
    ]
    yield Case(f"chain {size_label(size)} float32", timings, verdicts)


def _round_trips(work: str, x: NDArray[Any], target: float, quick: bool) -> Case:
    # Named devices go first: they start the GPU and compile, so that "auto" is timed warm.
    ours: dict[str, Loader] = {
        f"breakeven {device}, {way}": partial(libraries.breakeven, device, copy)
        for device in [*libraries.named_devices(), "auto"]
        for way, copy in (("copied", None), ("shared", False))
    }
    peers: dict[str, Loader] = {"NumPy": libraries.numpy}
    if work == "chain":
        peers["numexpr"] = libraries.numexpr_chain
    peers |= {
        "PyTorch CPU": libraries.torch_cpu,
        "PyTorch CUDA": libraries.torch_cuda,
        "CuPy": libraries.cupy,
        "JAX jit": libraries.jax,
    }
    reference = reference_for(work, x)
    entries = [
        (name, partial(libraries.round_trip, load, work, x, reference))
        for name, load in (ours | peers).items()
    ]
    timings = measure(entries, 0.01 if quick else 0.2)

    case = Case(f"{work} {'x'.join(map(str, x.shape))} float32", timings)
    peer_seconds = best(timing for timing in timings if timing.name in peers)
    for way in ("copied", "shared"):
        seconds = best(timing for timing in timings if timing.name == f"breakeven auto, {way}")
        quantity = f"speed-up over the best peer, {way}"
        case.verdicts.append(judge(quantity, peer_seconds, seconds, "at least", target))
    if not libraries.has_gpu():
        for verdict in case.verdicts:
            verdict.status = "needs a GPU"
    return case


def host_chain(quick: bool) -> Iterator[Case]:
    yield _round_trips("chain", make_input("chain", 10**5 if quick else 10**8), 5, quick)


def host_matmul(quick: bool) -> Iterator[Case]:
    yield _round_trips("matmul", make_input("matmul", 128**2 if quick else 4096**2), 4, quick)


def _peak_bytes() -> int:
    unit_bytes = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit_bytes


def memory(quick: bool) -> Iterator[Case]:
    # Nothing large is freed before a reading, so the peak so far is also the memory in use.
    size = 10**7 if quick else 10**8
    x = make_input("chain", size)
    reference = reference_for("chain", x)
    with be.use_device("cpu"):
        own = be.asarray(x)
        be.eval(own)
        before = _peak_bytes()
        result = WORKS["chain"](be, own, own)
        be.eval(result)
        after = _peak_bytes()
        reference.check(result)
    reference.check(WORKS["chain"](np, x, x))
    sizes = {"output": x.nbytes, "breakeven": after - before, "NumPy": _peak_bytes() - after}
    yield Case(
        f"chain {size_label(size)} float32",
        verdicts=[judge("growth / output", after - before, x.nbytes, "at most", 1.1)],
        notes=[", ".join(f"{name} {size / 1e6:.1f} MB" for name, size in sizes.items())],
    )
