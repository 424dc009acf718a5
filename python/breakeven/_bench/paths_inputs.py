"""The list of paths and the tree that the sections on paths work on."""

import gc
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be

APT_LISTS = Path("/var/lib/apt/lists")
APT_HELPER = "/usr/lib/apt/apt-helper"
SYNTHETIC_COUNT = 2_000_000
FOLDERS = ["share/doc", "lib/python3/dist-packages", "include", "share/icons", "src"]
STEMS = ["index", "module", "reference_manual", "test_utilities", "config", "icon-symbolic"]
SUFFIXES = ["html", "py", "h", "png", "txt", "json", "svg"]


def synthetic_paths(count: int) -> list[str]:
    """Returns distinct paths shaped like those of a distribution: packages of nested folders."""

    def path(number: int) -> str:
        package, folder = number // 120, number // 12
        stem = "README" if number % 211 == 0 else STEMS[number % len(STEMS)]
        library = "sqlite" if number % 1999 == 0 else ""
        return (
            f"usr/{FOLDERS[package % len(FOLDERS)]}/package-{package}/part{folder % 10}/"
            f"{library}{stem}_{number % 97}.{SUFFIXES[folder % len(SUFFIXES)]}"
        )

    return [path(number) for number in range(count)]


def _debian_paths() -> list[str]:
    """Returns the paths that `apt-file update` has fetched, if it has."""
    files = sorted(APT_LISTS.glob("*_Contents-*"))
    if not files or not shutil.which(APT_HELPER):
        return []
    lines = os.fsdecode(subprocess.check_output([APT_HELPER, "cat-file", *files])).split("\n")
    return list(dict.fromkeys(line.rsplit(None, 1)[0] for line in lines if line))


class PathList:
    def __init__(self, paths: list[str], label: str) -> None:
        self.paths = paths
        self.label = f"{label}, {len(paths):,} paths"
        gc.freeze()  # A collection would walk the whole list in the middle of some timing.

    @cached_property
    def index(self) -> be.paths.Index:
        return be.paths.Index.from_paths(self.paths)

    def write(self, folder: Path) -> Path:
        file = folder / "paths.txt"
        file.write_bytes(os.fsencode("\n".join(self.paths) + "\n"))
        return file


class Shuffled:
    """Hands out batches in random order. Each is new, so that no cache holds its answers."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths
        self._order = np.random.default_rng(0).permutation(len(paths))
        self._lines = os.fsencode("\n".join([paths[at] for at in self._order.tolist()]) + "\n")
        ends = np.flatnonzero(np.frombuffer(self._lines, np.uint8) == ord("\n"))
        self._starts = np.concatenate([[0], ends + 1])
        self._start = self._stop = 0

    @cached_property
    def _text(self) -> NDArray[np.uint8]:
        return np.frombuffer(self._lines.replace(b"\n", b""), np.uint8)

    def _advance(self, count: int) -> NDArray[Any]:
        """Returns where each line of the next batch starts, and where the last one ends."""
        self._start = self._stop if self._stop + count <= len(self.paths) else 0
        self._stop = self._start + count
        return self._starts[self._start : self._stop + 1]

    def strings(self, count: int) -> list[str]:
        """New objects, as a program would have read them, and not the keys of a peer's dict."""
        starts = self._advance(count)
        return os.fsdecode(self._lines[starts[0] : starts[-1] - 1]).split("\n")

    def packed(self, count: int) -> tuple[be.Array, be.Array]:
        offsets = self._advance(count) - np.arange(self._start, self._stop + 1)
        return be.asarray(self._text[offsets[0] : offsets[-1]]), be.asarray(offsets - offsets[0])

    def last_positions(self) -> NDArray[Any]:
        """Where in the list the paths of the latest batch are."""
        return self._order[self._start : self._stop]

    def check_ids(self, index: be.paths.Index, result: Any) -> None:
        """Every path must be found, and the ids of 1,000 of them must lead back to them."""
        ids, positions = np.asarray(result), self.last_positions()
        if ids.shape != positions.shape or ids.min() < 0:
            raise ValueError("wrong result: a listed path was not found")
        sample = slice(None, None, len(ids) // 1000 + 1)
        listed = [os.path.normpath("/" + self.paths[at].lstrip("/")) for at in positions[sample]]
        if index.paths(ids[sample]) != listed:
            raise ValueError("wrong result: an id belongs to another path")


@dataclass
class PathInputs:
    """What the command line says about the sections on paths."""

    list_file: str | None
    tree: str | None
    quick: bool

    @property
    def seconds(self) -> float:
        return 0.003 if self.quick else 0.09

    def check(self) -> None:
        """Refuses unusable inputs before any work."""
        if self.tree:
            os.listdir(self.tree)
        if self.list_file:
            with open(self.list_file, "rb") as file:
                start = file.read(65536)
            if b"\0" in start or b"\r" in start or not start.strip():
                raise ValueError(f'"{self.list_file}" is not a plain list of one path a line')

    def path_list(self) -> PathList:
        if self.list_file:
            lines = os.fsdecode(Path(self.list_file).read_bytes()).split("\n")
            return PathList([line for line in lines if line], Path(self.list_file).name)
        if not self.quick and (paths := _debian_paths()):
            return PathList(paths, "Debian's file list")
        return PathList(synthetic_paths(5000 if self.quick else SYNTHETIC_COUNT), "synthetic list")

    def directory(self) -> str:
        return os.path.realpath(self.tree or (np.__path__[0] if self.quick else "/usr"))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)
