"""Automatic placement against the best of some peers."""

from collections.abc import Callable, Mapping
from functools import partial

from breakeven._bench import libraries
from breakeven._bench.libraries import Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure


def against_best_peer(
    title: str, build: Callable[[Loader], Contender], peers: Mapping[str, Loader], quick: bool
) -> Case:
    # Named devices go first: they start the GPU, so that "auto" is timed warm.
    ours: dict[str, Loader] = {
        f"breakeven {device}": partial(libraries.breakeven, device)
        for device in [*libraries.named_devices(), "auto"]
    }
    entries = [(name, partial(build, load)) for name, load in {**ours, **peers}.items()]
    timings = measure(entries, 0.003 if quick else 0.1)
    auto, peer = best(timings[len(ours) - 1 : len(ours)]), best(timings[len(ours) :])
    return Case(title, timings, [judge("auto / best peer", auto, peer, "at most", 1.1)])
