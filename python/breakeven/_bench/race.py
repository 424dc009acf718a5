"""Automatic placement against the best of some peers."""

from collections.abc import Callable, Mapping
from functools import partial

from breakeven._bench import libraries
from breakeven._bench.libraries import Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure


def against_best(
    title: str,
    build_ours: Callable[[Loader], Contender],
    peers: Mapping[str, Callable[[], Contender]],
    quick: bool,
) -> Case:
    # Named devices go first: they start the GPU, so that "auto" is timed warm.
    ours = {
        f"breakeven {device}": partial(build_ours, partial(libraries.breakeven, device))
        for device in [*libraries.named_devices(), "auto"]
    }
    timings = measure([*ours.items(), *peers.items()], 0.003 if quick else 0.1)
    auto, peer = best(timings[len(ours) - 1 : len(ours)]), best(timings[len(ours) :])
    return Case(title, timings, [judge("auto / best peer", auto, peer, "at most", 1.1)])


def against_best_peer(
    title: str, build: Callable[[Loader], Contender], peers: Mapping[str, Loader], quick: bool
) -> Case:
    """For work that every library does by the same code."""
    return against_best(title, build, {name: partial(build, peers[name]) for name in peers}, quick)
