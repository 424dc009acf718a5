"""The file objects that `bgzf.open` returns."""

import atexit
import codecs
import io
import operator
import os
import sys
import weakref
from contextlib import ExitStack, suppress
from typing import Any

from . import _core
from ._bgzf_streams import File, Sink, name_of, to_input, to_output
from ._file_names import PATH_TYPES

# A read takes its memory before it knows how much data is left, so a larger one goes in pieces.
_PIECE_BYTES = 16 << 20
_PEEK_BYTES = io.DEFAULT_BUFFER_SIZE


def _limit(size: int | None) -> int:
    return sys.maxsize if size is None or operator.index(size) < 0 else min(size, sys.maxsize)


class _File(io.BufferedIOBase):
    name: Any
    mode: str

    def __init__(self, file: File, mode: str) -> None:
        self._resources = ExitStack()
        self.name = name_of(file)
        self.mode = mode

    def __repr__(self) -> str:
        return f"<breakeven.bgzf.{type(self).__name__} name={self.name!r}>"

    def __reduce__(self) -> Any:
        raise TypeError(f"cannot pickle or copy {self!r}")

    def _require_open(self) -> None:
        if self.closed:
            raise ValueError("bgzf.open: I/O operation on closed file.")


class Reader(_File):
    """A BGZF file that is open for reading. `seek` and `tell` count plain bytes."""

    __module__ = "breakeven.bgzf"

    def __init__(self, file: File, **options: Any) -> None:
        super().__init__(file, "rb")
        source = to_input("bgzf.open", file, self._resources)
        self._reader = _core._BgzfReader(source, **options)
        self._resources.callback(self._reader.drop)

    def readable(self) -> bool:
        self._require_open()
        return True

    def seekable(self) -> bool:
        return self._reader.can_seek()

    def read(self, size: int | None = -1, /) -> bytes:
        size = _limit(size)
        if size <= _PIECE_BYTES:
            return self._reader.read(size)
        whole = io.BytesIO()
        while piece := self._reader.read_some(min(size - whole.tell(), _PIECE_BYTES)):
            whole.write(piece)
        return whole.getvalue()

    def read1(self, size: int | None = -1, /) -> bytes:
        return self._reader.read_some(_limit(size))

    def readinto(self, buffer: Any, /) -> int:
        return self._reader.read_into(buffer)

    def readline(self, size: int | None = -1, /) -> bytes:
        return self._reader.read_line(-1 if size == -1 else _limit(size))

    def peek(self, size: int = 0, /) -> bytes:
        """Returns some of the next bytes, and at least one before the end, without moving."""
        return self._reader.peek(max(size, _PEEK_BYTES))

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        """Moves to a plain offset, or to the end if that comes first."""
        offset = operator.index(offset)
        if whence == io.SEEK_CUR:
            offset = max(self.tell() + offset, 0)
        elif whence == io.SEEK_END:
            offset = max(self._reader.seek(sys.maxsize) + offset, 0)
        elif whence != io.SEEK_SET:
            raise ValueError(f"seek: whence must be 0, 1 or 2, not {whence!r}.")
        elif offset < 0:
            raise ValueError(f"seek: the offset must not be negative, but is {offset}.")
        return self._reader.seek(min(offset, sys.maxsize))

    def tell(self) -> int:
        return self._reader.tell()

    def seek_virtual(self, offset: int, /) -> None:
        """Moves to a virtual offset, such as a BAI, CSI or tabix index gives."""
        self._reader.seek_virtual(offset)

    def tell_virtual(self) -> int:
        """Returns the virtual offset of the next byte."""
        return self._reader.tell_virtual()

    def close(self) -> None:
        with self._resources:
            super().close()


class Writer(_File):
    """A BGZF file that is open for writing. Only `close` completes it."""

    __module__ = "breakeven.bgzf"

    def __init__(self, file: File, mode: str = "wb", **options: Any) -> None:
        self._is_live = False
        self._placeholder: Any = None
        self._process_id = os.getpid()
        super().__init__(file, mode)
        try:
            if "x" in mode and isinstance(file, PATH_TYPES):
                # An empty file keeps the name from others, until the whole one replaces it.
                io.FileIO(file, "x").close()
                self._placeholder = os.path.abspath(file)
            self._output = to_output("bgzf.open", file, self._resources)
            append = "a" in mode and not isinstance(self._output, Sink)
            self._writer = _core._BgzfWriter(self._output, append=append, **options)
        except BaseException:
            self.abandon()
            raise
        self._resources.callback(self._writer.drop)
        self._is_live = True
        _writers.add(self)

    def writable(self) -> bool:
        self._require_open()
        return True

    def write(self, data: Any, /) -> int:
        return self._writer.write(data)

    def flush(self) -> None:
        """Ends the current block, and writes out all blocks."""
        self._require_open()
        if self._is_live:
            self._writer.flush()
            self._flush_output()

    def _flush_output(self) -> None:
        if isinstance(self._output, Sink):
            self._output.flush()

    def tell(self) -> int:
        """Returns how many plain bytes this object has taken."""
        return self._writer.tell()

    def tell_virtual(self) -> int:
        """Returns the virtual offset of the next byte, once the earlier blocks are compressed."""
        return self._writer.tell_virtual()

    def close(self) -> None:
        try:
            if self._is_live:
                self._writer.finish()
                self._placeholder = None
                self._flush_output()
        finally:
            self.abandon()

    def abandon(self) -> None:
        """Closes without an EOF block. A path is left as it was, unless it was appended to."""
        self._is_live = False
        with self._resources:
            super().close()
        if self._placeholder is not None and self._process_id == os.getpid():
            with suppress(OSError):
                os.unlink(self._placeholder)
            self._placeholder = None

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        else:
            self.abandon()


_writers: weakref.WeakSet[Writer] = weakref.WeakSet()


@atexit.register
def _abandon_after_crash() -> None:
    """Python is about to close every file, which would make a cut one look whole."""
    if hasattr(sys, "last_value") and not hasattr(sys, "ps1"):
        for writer in list(_writers):
            writer.abandon()


class TextWriter(io.TextIOWrapper):
    def __init__(self, buffer: Any, encoding: Any, errors: str | None, newline: str | None) -> None:
        super().__init__(buffer, encoding, errors, newline)
        # Python leaves out these byte order marks on a file that cannot seek.
        if codecs.lookup(self.encoding).name in ("utf-16", "utf-32") and buffer.tell_virtual() == 0:
            buffer.write("".encode(self.encoding))

    def abandon(self) -> None:
        """Closes without an EOF block, as a binary file's `abandon` does."""
        if isinstance(self.buffer, Writer):
            self.buffer.abandon()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is not None:
            self.abandon()
        self.close()
