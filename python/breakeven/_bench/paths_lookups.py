"""The sections that look paths up, from Python."""

import os
import random
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.paths_inputs import PathInputs, Shuffled
from breakeven._bench.records import Case, Timing, best, judge
from breakeven._bench.timing import Contender, measure

HOT_COUNT = 1000
LARGEST_BATCH = 1_000_000


def per_path_notes(timings: list[Timing], path_count: int) -> list[str]:
    times = [
        f"{timing.name} {timing.median_seconds / path_count * 1e9:,.1f}"
        for timing in timings
        if timing.median_seconds
    ]
    return [f"ns a path: {'; '.join(times)}"]


def _one_by_one(function: Callable[[str], Any], paths: list[str], expected: Any) -> Contender:
    def check(results: list[Any]) -> None:
        if [getattr(result, "st_size", result) for result in results] != expected:
            raise ValueError("wrong result: the answers differ from the expected ones")

    return Contender(lambda paths: [function(path) for path in paths], lambda: paths, check)


def single(inputs: PathInputs) -> Iterator[Case]:
    index = be.paths.Index.scan(inputs.directory(), on_problem=lambda _: None)
    files = np.asarray(index.find(type="file")).tolist()
    ids = random.Random(0).choices(files, k=HOT_COUNT) if files else [0]
    # Every contender gets the paths from the tree's top, which spares the kernel some steps.
    os.chdir(inputs.directory())
    paths = [path[1:] or "." for path in index.paths(ids)]
    sizes = [os.stat(path).st_size for path in paths]
    known = {path[1:] or ".": at for at, path in enumerate(index.paths(range(len(index))))}
    entries = [
        ("breakeven lookup", partial(_one_by_one, index.lookup, paths, ids)),
        ("breakeven stat", partial(_one_by_one, index.stat, paths, sizes)),
        ("dict", partial(_one_by_one, known.get, paths, ids)),
        ("os.stat", partial(_one_by_one, os.stat, paths, sizes)),
    ]
    timings = measure(entries, 2 * inputs.seconds, round_count=3)
    title = f"{len(paths):,} hot paths under {inputs.directory()}, a call for each"
    yield Case(title, timings, notes=per_path_notes(timings, len(paths)))


def _batch_sizes(path_count: int) -> list[int]:
    return [10**power for power in range(8) if 10**power <= min(path_count, LARGEST_BATCH)]


def list_contender(index: be.paths.Index, shuffled: Shuffled, count: int) -> Contender:
    return Contender(
        lambda paths: np.asarray(index.lookup(paths)),
        partial(shuffled.strings, count),
        partial(shuffled.check_ids, index),
    )


def dict_contender(positions: dict[str, int], shuffled: Shuffled, count: int) -> Contender:
    def check(result: list[int]) -> None:
        paths = shuffled.paths
        if [paths[at] for at in result] != [paths[at] for at in shuffled.last_positions()]:
            raise ValueError("wrong result: a position belongs to another path")

    return Contender(
        lambda paths: list(map(positions.get, paths)), partial(shuffled.strings, count), check
    )


def from_lists(inputs: PathInputs) -> Iterator[Case]:
    listed = inputs.path_list()
    yield Case(listed.label)
    shuffled = Shuffled(listed.paths)
    positions = {path: position for position, path in enumerate(listed.paths)}
    for count in _batch_sizes(len(listed.paths)):
        entries = [
            ("breakeven", partial(list_contender, listed.index, shuffled, count)),
            ("dict", partial(dict_contender, positions, shuffled, count)),
        ]
        yield Case(f"{count:,}", measure(entries, inputs.seconds, round_count=3))


def _host_to_host(index: be.paths.Index, shuffled: Shuffled, count: int, device: str) -> Contender:
    return Contender(
        lambda batch: np.asarray(index.lookup(batch[0], offsets=batch[1])),
        partial(shuffled.packed, count),
        partial(shuffled.check_ids, index),
        libraries.breakeven(device).context,
    )


def _resident(index: be.paths.Index, shuffled: Shuffled, count: int, device: str) -> Contender:
    context = libraries.breakeven(device).context
    with context():
        text, offsets = shuffled.packed(count)
        be.eval(text, offsets)

    def call(text: be.Array) -> be.Array:
        ids = index.lookup(text, offsets=offsets)
        be.eval(ids)
        return ids

    return Contender(call, lambda: text, partial(shuffled.check_ids, index), context)


def from_arrays(inputs: PathInputs) -> Iterator[Case]:
    listed = inputs.path_list()
    yield Case(listed.label)
    index, shuffled, path_count = listed.index, Shuffled(listed.paths), len(listed.paths)
    for count in dict.fromkeys([*_batch_sizes(path_count), path_count]):
        # Named devices go first: they start the GPU, so that "auto" is timed warm.
        entries = [
            (device, partial(_host_to_host, index, shuffled, count, device))
            for device in [*libraries.named_devices(), "auto"]
        ]
        timings = measure(entries, inputs.seconds / 2, round_count=9 if count < path_count else 1)
        auto_seconds = best(timings[-1:])
        verdict = judge("auto / best named", auto_seconds, best(timings[:-1]), "at most", 1.2)
        yield Case(f"{count:,}", timings, [verdict])

    verdict = judge("rate", path_count / 1e6, auto_seconds, "at least", 300)
    if libraries.has_gpu():
        yield Case("host to host, million paths a second:", verdicts=[verdict])
    resident = partial(_resident, index, shuffled, path_count, "cuda")
    timings = measure([("cuda", resident)], inputs.seconds)
    verdict = judge("rate", path_count / 1e9, best(timings), "at least", 2)
    yield Case("GPU to GPU, billion paths a second:", timings, [verdict])


def on_webgpu(inputs: PathInputs) -> Iterator[Case]:
    if not inputs.quick:
        libraries.refuse_software_webgpu()
    listed = inputs.path_list()
    batch = (listed.index, Shuffled(listed.paths), len(listed.paths))
    entries = [
        ("breakeven webgpu, GPU to GPU", partial(_resident, *batch, "webgpu")),
        ("breakeven cuda, GPU to GPU", partial(_resident, *batch, "cuda")),
        ("breakeven webgpu, host to host", partial(_host_to_host, *batch, "webgpu")),
        ("breakeven cpu", partial(_host_to_host, *batch, "cpu")),
    ]
    timings = measure(entries, inputs.seconds)
    ours, cuda = (timing.median_seconds for timing in timings[:2])
    verdict = judge("webgpu, speed / cuda's", cuda, ours, "at least", 0.4)
    yield Case(listed.label, timings, [verdict], per_path_notes(timings, len(listed.paths)))
