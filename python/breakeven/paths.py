"""An index of a file tree that resolves paths as the kernel would.

A path is a str, bytes or os.PathLike. The indexed directory is "/", and relative paths start there
too. Each entry has an id from 0, the root, to `len(index) - 1`.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any, AnyStr, Literal, NamedTuple, NoReturn, Self, SupportsIndex, Unpack, overload

from . import _paths_core
from ._core import Array, Device
from ._file_names import PATH_TYPES, Path
from ._paths_arguments import (
    Build,
    Conditions,
    IncompleteWarning,
    OnProblem,
    OnProgress,
    Query,
    to_choice,
    to_file,
)
from ._paths_core import FormatError, Stat
from ._paths_future import Future

__all__ = [
    "TYPES",
    "Change",
    "FormatError",
    "Future",
    "IncompleteWarning",
    "Index",
    "Stat",
    "Totals",
]

TYPES = (
    "unknown",
    "file",
    "directory",
    "symlink",
    "fifo",
    "socket",
    "character_device",
    "block_device",
)
"""The types of entries. `Index.column("type")` holds positions in this tuple."""

_COLUMNS = ("type", "parent", "size", "disk_size", "permissions", "uid", "gid", "mtime")


class Totals(NamedTuple):
    """Of an entry and all below it. Hard links to one file count once in the sums, as in du."""

    entry_count: int
    directory_count: int
    size_bytes: int
    disk_bytes: int
    unknown_size_count: int
    unknown_disk_size_count: int
    unreadable_count: int


class Change(NamedTuple):
    """One difference between two indexes."""

    kind: Literal["added", "removed", "modified"]
    path: str


class Index(_paths_core.Index):
    """A file tree as it was when it was indexed. It never changes, and threads may share it.

    Make one with `scan`, `from_list`, `from_paths`, `from_tar` or `open`. While one is built,
    `on_progress` gets the number of entries so far, and `on_problem` an OSError for whatever is
    left out; without it those become IncompleteWarnings. Either may raise to stop the build.
    """

    _file: bytes | None  # The real path that it was opened from.

    def __init__(self, *arguments: NoReturn) -> None:
        raise TypeError("paths.Index: use Index.scan, from_list, from_paths, from_tar or open.")

    @classmethod
    def _wrap(cls, core: _paths_core.Index, file: bytes | None = None) -> Self:
        index = cls.__new__(cls)
        _paths_core.Index.__init__(index, core)
        index._file = file
        return index

    @classmethod
    def _build(cls, make: Callable[..., _paths_core.Index], source: object, build: Build) -> Self:
        core = make(source, build)
        build.warn(stacklevel=3)
        return cls._wrap(core)

    @classmethod
    def scan(
        cls,
        directory: Path,
        *,
        one_file_system: bool = False,
        threads: int | None = None,
        on_problem: OnProblem = None,
        on_progress: OnProgress = None,
    ) -> Self:
        """Scans a directory in parallel, following no link below it.

        `one_file_system` leaves out what is below mount points.
        """
        build = Build("paths.scan", threads, on_problem, on_progress, one_file_system)
        return cls._build(_paths_core.scan, to_file("paths.scan", directory), build)

    @classmethod
    def from_list(
        cls,
        file: Path,
        *,
        threads: int | None = None,
        on_problem: OnProblem = None,
        on_progress: OnProgress = None,
    ) -> Self:
        """Reads a file of paths that are separated by line ends or NULs, plain or compressed."""
        if isinstance(file, list | tuple):
            raise TypeError("paths.from_list: expected a file. For paths in memory use from_paths.")
        build = Build("paths.from_list", threads, on_problem, on_progress)
        return cls._build(_paths_core.from_list, to_file("paths.from_list", file), build)

    @classmethod
    def from_paths(
        cls,
        paths: Iterable[Path] | Any,
        *,
        threads: int | None = None,
        on_problem: OnProblem = None,
        on_progress: OnProgress = None,
    ) -> Self:
        """Indexes an iterable of paths, a NumPy array of strings or an Arrow column."""
        if isinstance(paths, PATH_TYPES):
            raise TypeError("paths.from_paths: expected many paths. To read a file use from_list.")
        build = Build("paths.from_paths", threads, on_problem, on_progress)
        return cls._build(_paths_core.from_paths, paths, build)

    @classmethod
    def from_tar(
        cls,
        file: Path,
        *,
        threads: int | None = None,
        on_problem: OnProblem = None,
        on_progress: OnProgress = None,
    ) -> Self:
        """Reads a tar archive, plain or compressed, or a zip archive."""
        build = Build("paths.from_tar", threads, on_problem, on_progress)
        return cls._build(_paths_core.from_tar, to_file("paths.from_tar", file), build)

    @classmethod
    def open(cls, file: Path) -> Self:
        """Maps a saved index, which takes the same short time at any size."""
        path = to_file("paths.open", file)
        return cls._wrap(_paths_core.open(path), os.path.realpath(path))

    def save(self, file: Path) -> None:
        """Writes the index, whole or not at all."""
        self._save(to_file("paths.save", file))

    def refresh(
        self,
        *,
        threads: int | None = None,
        on_problem: OnProblem = None,
        on_progress: OnProgress = None,
    ) -> Self:
        """Returns a new index of the scanned directory as it is now."""
        build = Build("paths.refresh", threads, on_problem, on_progress)
        return self._build(_paths_core.Index._refresh, self, build)

    def diff(self, newer: "Index") -> list[Change]:
        """Returns what has to change to get `newer` from this index, sorted by path."""
        if not isinstance(newer, Index):
            raise TypeError(f"paths.diff: expected an Index, not {type(newer).__name__}.")
        return list(map(Change._make, self._diff(newer)))

    def lookup_async(
        self,
        paths: Path | Iterable[Path] | Any,
        follow_symlinks: bool = True,
        *,
        device: Device | str | None = None,
    ) -> Future:
        """Starts a `lookup` and returns at once. Requests that wait together become one batch."""
        is_one_path = isinstance(paths, PATH_TYPES)
        work = self._start_lookup((paths,) if is_one_path else paths, follow_symlinks, device)
        return Future(work, is_one_path)

    @overload
    def walk(
        self,
        top: str | os.PathLike[str] = "/",
        topdown: bool = True,
        onerror: OnProblem = None,
        followlinks: bool = False,
    ) -> Iterator[tuple[str, list[str], list[str]]]: ...
    @overload
    def walk(
        self,
        top: bytes | os.PathLike[bytes],
        topdown: bool = True,
        onerror: OnProblem = None,
        followlinks: bool = False,
    ) -> Iterator[tuple[bytes, list[bytes], list[bytes]]]: ...
    def walk(
        self,
        top: Path = "/",
        topdown: bool = True,
        onerror: OnProblem = None,
        followlinks: bool = False,
    ) -> Iterator[Any]:
        """Yields (path, directories, other names) as `os.walk` does, sorted and at any depth."""
        # It holds directories to list, as (path, id), and those to yield bottom up.
        stack: list[tuple[Any, ...]] = [(os.fspath(top), None)]
        while stack:
            if len(item := stack.pop()) == 3:
                yield item
                continue
            try:
                directories, others, ids = self._split_directory(*item)
            except FormatError:
                raise
            except OSError as error:
                if onerror is not None:
                    onerror(error)
                continue
            if topdown:
                yield item[0], directories, others
            else:
                stack.append((item[0], directories, others))
            for name in reversed(directories):
                path = os.path.join(item[0], name)
                if name in ids or followlinks or not self._is_link(path):
                    stack.append((path, ids.get(name)))

    def _is_link(self, path: AnyStr) -> bool:
        entry_id = self.lookup(path, follow_symlinks=False)
        return entry_id >= 0 and self.stat(entry_id).type == "symlink"

    def find(self, pattern: Path | None = None, **conditions: Unpack[Conditions]) -> Array:
        """Returns the ids of the entries that meet every condition, ascending, as int64.

        With `*`, `?` or `[` the pattern is a glob for the whole name, and otherwise a part of the
        name. With a slash, or `whole_path`, it applies to the path from "/". The keywords are
        `under`, `type`, `ignore_case`, `whole_path`, `syntax`, `min_size_bytes`, `max_size_bytes`,
        `newer_than`, `older_than`, `owner`, `group` and `device`.
        """
        return self._find(Query("paths.find", pattern, conditions))

    def count(self, pattern: Path | None = None, **conditions: Unpack[Conditions]) -> int:
        """Returns how many ids `find` would, without listing them."""
        return self._count(Query("paths.count", pattern, conditions))

    def totals(self, path: Path | SupportsIndex = "/") -> Totals:
        """Counts and sums an entry, given by its path or id, and all below it."""
        return Totals(*self._totals(path))

    def column(self, name: str, *, device: Device | str | None = None) -> Array:
        """Returns one value for each entry, by id.

        "type" is uint8: see TYPES. "parent", "size", "disk_size", "permissions", "uid", "gid" and
        "mtime" (in nanoseconds) are int64. What is unknown is -1, or for "mtime" the least int64.
        """
        return self._column(to_choice("paths.column", "name", name, _COLUMNS), device)

    def __repr__(self) -> str:
        source = "" if self.root is None else f" under {self.root!r}"
        return f"<Index of {len(self):,} {'entry' if len(self) == 1 else 'entries'}{source}>"

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        if self._file is None:
            return _from_bytes, (self._bytes(),)
        return _reopen, (self._file, self._fingerprint())


# Stored pickles refer to these two functions by their names and module.
def _from_bytes(data: bytes) -> Index:
    return Index._wrap(_paths_core.from_bytes(data))


def _reopen(file: bytes, fingerprint: int) -> Index:
    index = Index.open(file)
    if index._fingerprint() != fingerprint:
        raise ValueError(
            f"paths.Index: {os.fsdecode(file)!r} was replaced after the pickled index was opened, "
            "so its ids would differ. Open the file again, and save new indexes under new names."
        )
    return index
