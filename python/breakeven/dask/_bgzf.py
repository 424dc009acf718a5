"""Splitting a BGZF file with no index.

Each task finds its own two ends, as a function of the file and an offset alone. So neighbours agree
without a word, and a task can be run again anywhere.
"""

import math
import os
import stat
from dataclasses import dataclass
from typing import Any

import dask.array
from dask.tokenize import tokenize
from dask.utils import parse_bytes

from .. import _core, bgzf
from .._core import Array
from .._file_names import PATH_TYPES, Path
from ._chunks import meta_of

_MOST_BLOCK_BYTES = 65536
_HEADER_BYTES = 18
_MAGIC = b"\x1f\x8b\x08\x04"
_SIZE_FIELD = b"\x06\0BC\x02\0"
# Stored blocks may hold BGZF themselves, as in an archive of BAM files. But the outer blocks
# interrupt that at least once in this distance, so only real blocks follow each other for so long.
_PROOF_BYTES = 2 * _MOST_BLOCK_BYTES
_MOST_CHUNKS = 10**6


def _block_bytes(data: bytes, offset: int) -> int:
    """Returns the size of the block at `offset`, or 0 if it lacks the usual header."""
    header = data[offset : offset + _HEADER_BYTES]
    is_block = (
        len(header) == _HEADER_BYTES and header[:4] == _MAGIC and header[10:16] == _SIZE_FIELD
    )
    return int.from_bytes(header[16:], "little") + 1 if is_block else 0


@dataclass(frozen=True)
class _Splitting:
    path: str
    size_bytes: int
    time_ns: int
    chunk_bytes: int
    whole_lines: bool

    @property
    def chunk_count(self) -> int:
        return -(-self.size_bytes // self.chunk_bytes)

    def __call__(self, number: int) -> Array:
        status = os.stat(self.path)
        if (status.st_size, status.st_mtime_ns) != (self.size_bytes, self.time_ns):
            raise ValueError(f'dask.read_bgzf: "{self.path}" has changed. Call read_bgzf again.')
        start = self._start_of(number)
        if start is None:
            return _core.empty(0, dtype=_core.uint8)
        later_starts = map(self._start_of, range(number + 1, self.chunk_count))
        stop = next((each for each in later_starts if each is not None), None)
        if (start, stop) == (0, None):
            return bgzf.read(self.path)
        try:
            # This also checks that the blocks from `start` lead to `stop`.
            return bgzf.read(self.path, start, stop, virtual=True)
        except ValueError as error:
            raise bgzf.FormatError(
                f'dask.read_bgzf: "{self.path}" cannot be split: what follows byte {start >> 16} '
                "is not all BGZF blocks. Compress it again with bgzip."
            ) from error

    def _start_of(self, number: int) -> int | None:
        """Returns a virtual offset, or None if all of this share belongs to an earlier chunk."""
        if number == 0:
            return 0
        end = min((number + 1) * self.chunk_bytes, self.size_bytes)
        block = self._first_block(number * self.chunk_bytes, end)
        if block is None:
            return None
        return self._first_line(block, end) if self.whole_lines else block << 16

    def _first_block(self, start: int, end: int) -> int | None:
        with open(self.path, "rb") as file:
            file.seek(start)
            data = file.read(_MOST_BLOCK_BYTES + _PROOF_BYTES + _HEADER_BYTES)
        limit = min(end - start, _MOST_BLOCK_BYTES) + len(_MAGIC) - 1
        candidate = -1
        while (candidate := data.find(_MAGIC, candidate + 1, limit)) >= 0:
            offset = candidate
            while offset < candidate + _PROOF_BYTES and (size := _block_bytes(data, offset)):
                offset += size
            if offset >= candidate + _PROOF_BYTES or start + offset == self.size_bytes:
                return start + candidate
        return None

    def _first_line(self, block: int, end: int) -> int | None:
        with bgzf.open(self.path, device="cpu", threads=1) as file:
            file.seek_virtual(block << 16)
            while file.tell_virtual() >> 16 < end and (piece := file.readline(_MOST_BLOCK_BYTES)):
                if piece.endswith(b"\n"):
                    return file.tell_virtual()
        return None


def read_bgzf(file: Path, chunk_bytes: int | str = "16 MiB", *, whole_lines: bool = True) -> Any:
    """Returns the plain bytes of a BGZF file as a Dask array of uint8, whose chunks are Arrays.

    Each chunk comes from about `chunk_bytes` of the file. It ends with a line, or without
    `whole_lines` with a block. Its length is not known beforehand, and may be zero.
    """
    if not isinstance(file, PATH_TYPES):
        raise TypeError(
            f"dask.read_bgzf: expected a path that all workers can read, not {type(file).__name__}."
        )
    chunk_bytes = int(parse_bytes(chunk_bytes))
    path = os.path.realpath(os.fsdecode(file))
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise ValueError(f'dask.read_bgzf: "{path}" is not a regular file.')
    if chunk_bytes < (least := max(1, -(-status.st_size // _MOST_CHUNKS))):
        raise ValueError(
            f"dask.read_bgzf: chunk_bytes must be {least} or more, for at most {_MOST_CHUNKS:,} "
            f"chunks, not {chunk_bytes}."
        )
    bgzf.read(path, 0, 1, device="cpu", threads=1)  # Refuses what is not gzip.
    splitting = _Splitting(path, status.st_size, status.st_mtime_ns, chunk_bytes, bool(whole_lines))
    with open(path, "rb") as stream:
        if splitting.chunk_count > 1 and not _block_bytes(stream.read(_HEADER_BYTES), 0):
            raise bgzf.FormatError(
                f'dask.read_bgzf: "{path}" cannot be split: it is plain gzip, or its headers have '
                "extra fields. Compress it again with bgzip."
            )
    name = f"read-bgzf-{tokenize(*vars(splitting).values())}"
    tasks = {(name, number): (splitting, number) for number in range(splitting.chunk_count)}
    return dask.array.Array(tasks, name, ((math.nan,) * len(tasks),), meta=meta_of("uint8", 1))
