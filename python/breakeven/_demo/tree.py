"""Indexes a directory, then looks paths up and searches names, beside the kernel and Python."""

import os
import random
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import breakeven as be
from breakeven._bench.bgzf_inputs import format_bytes
from breakeven._bench.table import format_seconds
from breakeven._bench.timing import Contender
from breakeven._demo.race import print_places, print_times

SECONDS = 0.05


def _probes(index: be.paths.Index, count: int) -> list[str]:
    """Returns paths of files in random order, of which every tenth is misspelt."""
    ids = random.Random(0).choices(np.asarray(index.find(type="file")).tolist() or [0], k=count)
    return [f"{index.root}{path}{'~' * (at % 10 == 9)}" for at, path in enumerate(index.paths(ids))]


def _size_by_stat(path: str) -> int:
    with suppress(OSError):
        return os.lstat(path).st_size
    return -1


def _show_lookups(index: be.paths.Index, count: int) -> None:
    print(f"\nThe sizes of {count:,} {'path' if count == 1 else 'paths'}", flush=True)
    paths, sizes = _probes(index, count), np.asarray(index.column("size"))
    expected = [_size_by_stat(path) for path in paths]

    def with_index(paths: list[str]) -> Any:
        ids = np.asarray(index.lookup(paths, follow_symlinks=False))
        return np.where(ids >= 0, sizes[np.maximum(ids, 0)], -1)

    def check(result: Any) -> None:
        if not np.array_equal(result, expected):
            raise ValueError("the sizes differ from the kernel's; has the directory changed?")

    by_stat = Contender(lambda paths: list(map(_size_by_stat, paths)), lambda: paths, check)
    print_times("os.lstat", by_stat, Contender(with_index, lambda: paths, check), SECONDS)
    with be.explain() as report:
        check(with_index(paths))
    print_places(report.steps)
    print(f"  checked    every answer equals the kernel's; {expected.count(-1):,} are missing")


def _show_search(index: be.paths.Index, text: str) -> None:
    def with_walk(text: str) -> int:
        walk = os.walk(index.root or "")
        return sum(text in name for _, folders, files in walk for name in folders + files)

    def check(count: int) -> None:
        if count != expected:
            raise ValueError("the count differs from os.walk's; has the directory changed?")

    expected = with_walk(text)
    print(f'\nCounting the names that hold "{text}"', flush=True)
    ours = Contender(index.count, lambda: text, check)
    print_times("os.walk", Contender(with_walk, lambda: text, check), ours, SECONDS)
    with be.explain() as report:
        check(index.count(text))
    print_places(report.steps)
    print(f"  checked    both count {expected:,}")


def show(directory: Path | None, path_counts: list[int]) -> None:
    start = perf_counter()
    problems: list[OSError] = []
    index = be.paths.Index.scan(directory or np.__path__[0], on_problem=problems.append)
    seconds = perf_counter() - start
    print(
        f"Indexing paths: {len(index):,} entries under {index.root} took "
        f"{format_seconds(seconds)} and {format_bytes(index.size_bytes)}."
    )
    if problems:
        print(f"{len(problems):,} could not be read, such as {problems[0].filename!r}.")
    print("Times are warm medians. Lookups run from a list of str to the sizes.")
    for count in path_counts:
        _show_lookups(index, count)
    _show_search(index, "test")
