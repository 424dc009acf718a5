"""One .npy file, of which each rank reads and writes its own rows.

A checkpoint is such a file with a note after the cells, which NumPy ignores. One rename then
replaces cells, rule and step count together.
"""

import fcntl
import io
import os
import secrets
import stat
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._core import Array
from .._file_names import Path
from ._ranks import Ranks

_npy: Any = np.lib.format  # Older releases do not annotate it.
_MOST_NOTE_BYTES = 4096
_PIECE_BYTES = 64 << 20


def _require_regular(operation: str, path: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f'{operation}: "{path}" is not a regular file, which all ranks can use.')


def _map(operation: str, path: str) -> "np.memmap[Any, Any]":
    try:
        cells: np.memmap[Any, Any] = _npy.open_memmap(path, "r")
    except OSError:
        raise
    except Exception as error:  # A damaged header raises errors of many kinds.
        raise ValueError(f'{operation}: "{path}" is not a whole .npy file: {error}') from None
    if cells.ndim != 2 or cells.dtype.kind not in "biuf":
        raise ValueError(
            f'{operation}: "{path}" must hold real cells on two axes, not {cells.dtype} of shape '
            f"{cells.shape}."
        )
    return cells


def read_rows(operation: str, ranks: Ranks, file: Path) -> tuple[NDArray[Any], bytes]:
    """Returns this rank's rows, mapped, and the start of whatever follows the cells."""
    with ranks.together():
        path = os.fsdecode(file)
        _require_regular(operation, path, os.stat(path))
        cells = _map(operation, path)
        with open(path, "rb") as stream:
            stream.seek(cells.offset + cells.nbytes)
            note = stream.read(_MOST_NOTE_BYTES)
            time_ns = os.fstat(stream.fileno()).st_mtime_ns
    ranks.require_same(operation, **{"the file's shape and time": (cells.shape, time_ns)})
    rows = ranks.even_rows(operation, len(cells))
    return cells[rows.start : rows.stop], note


def _remove_abandoned(folder: str, prefix: str) -> None:
    """A job that is killed while it writes leaves a draft as large as its grid, but no lock."""
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(prefix):
                with suppress(OSError), open(os.path.join(folder, name), "r+b") as draft:
                    fcntl.flock(draft, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    os.unlink(draft.name)


class _Draft:
    """A file beside the target that takes its place at `commit`, or else is removed."""

    def __init__(self, operation: str, path: str, cleanup: ExitStack) -> None:
        self._target = os.path.realpath(path)
        self._old_mode = None
        with suppress(FileNotFoundError):
            _require_regular(operation, path, status := os.stat(self._target))
            self._old_mode = status.st_mode & 0o777
        self._folder, name = os.path.split(self._target)
        prefix = f".breakeven-{zlib.crc32(os.fsencode(name)):08x}-"
        _remove_abandoned(self._folder, prefix)
        self.path = os.path.join(self._folder, prefix + secrets.token_hex(8))
        mode = 0o666 if self._old_mode is None else self._old_mode | 0o600
        self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_EXCL, mode)
        cleanup.callback(self._close)
        with suppress(OSError):  # Not every file system has locks.
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)

    def commit(self) -> None:
        if self._old_mode is not None:
            os.fchmod(self._descriptor, self._old_mode)
        os.replace(self.path, self._target)
        with suppress(OSError):  # Nor can every one sync a folder.
            folder = os.open(self._folder, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _close(self) -> None:
        with suppress(OSError):
            os.unlink(self.path)
        os.close(self._descriptor)


@contextmanager
def _blaming(operation: str, path: str) -> Iterator[None]:
    """Names the user's file in place of the draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"{operation}: {error.strerror}", path) from None


def _header(shape: tuple[int, int], dtype: np.dtype[Any]) -> bytes:
    header = io.BytesIO()
    fields = {"descr": dtype.str, "fortran_order": False, "shape": shape}
    _npy.write_array_header_1_0(header, fields)
    return header.getvalue()


def _write_part(draft: str, tile: Array, rows: range, height: int, note: bytes) -> None:
    header = _header((height, tile.shape[1]), np.dtype(tile.dtype.name))
    row_bytes = tile.shape[1] * tile.itemsize
    piece_rows = max(1, _PIECE_BYTES // row_bytes)
    with open(draft, "r+b") as stream:
        if rows.start == 0:
            stream.write(header)
        stream.seek(len(header) + rows.start * row_bytes)
        for start in range(0, len(rows), piece_rows):
            # Sharing the tile's own memory would bring all of it from a GPU, to stay.
            stream.write(
                np.asarray(_core.asarray(tile[start : start + piece_rows], copy=True)).data
            )
        if rows.stop == height:
            stream.write(note)
        stream.flush()
        os.fsync(stream.fileno())


def write_rows(
    operation: str, ranks: Ranks, file: Path, tile: Array, rows: range, height: int, note: bytes
) -> None:
    """Replaces the file once every rank's rows are on the disk, or raises on all of them."""
    with ranks.together():
        path = os.fsdecode(file)
    ranks.require_same(operation, path=path)
    with ExitStack() as cleanup:
        with ranks.together(), _blaming(operation, path):
            draft = _Draft(operation, path, cleanup) if ranks.rank == 0 else None
        draft_path = ranks.comm.bcast(draft and draft.path)
        with ranks.together(), _blaming(operation, path):
            try:
                _write_part(draft_path, tile, rows, height, note)
            except FileNotFoundError as error:
                raise OSError(error.errno, "the ranks do not all see the same folder") from None
        with ranks.together(), _blaming(operation, path):
            if draft:
                draft.commit()
