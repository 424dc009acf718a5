"""Automatic placement against the best of some peers."""

from collections.abc import Callable, Mapping
from functools import partial
from math import inf

from breakeven._bench import libraries
from breakeven._bench.libraries import Loader
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import Contender, measure

AUTO = "breakeven auto"
CLOSE_RATIO = 1.5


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
    entries = ours | dict(peers)
    seconds = 0.003 if quick else 0.1
    timings = {timing.name: timing for timing in measure(list(entries.items()), seconds)}
    # The machine's drift can decide a close race, so that is run again, in turns.
    fastest = best(timings[name] for name in [AUTO, *peers]) or 0
    close = [
        name for name in [AUTO, *peers] if (best([timings[name]]) or inf) < CLOSE_RATIO * fastest
    ]
    if AUTO in close and len(close) > 1 and not quick:
        again = measure([(name, entries[name]) for name in close], 2 * seconds, round_count=7)
        timings |= {timing.name: timing for timing in again}
    auto, peer = best([timings[AUTO]]), best(timings[name] for name in peers)
    verdict = judge("auto / best peer", auto, peer, "at most", 1.1)
    return Case(title, list(timings.values()), [verdict])


def against_best_peer(
    title: str, build: Callable[[Loader], Contender], peers: Mapping[str, Loader], quick: bool
) -> Case:
    """For work that every library does by the same code."""
    return against_best(title, build, {name: partial(build, peers[name]) for name in peers}, quick)
