"""Python's files and warnings, in the form in which the BGZF library calls them back."""

import io
import os
import stat
import sys
import warnings
from contextlib import ExitStack, suppress
from types import FrameType
from typing import IO, Any, TypeAlias

from ._file_names import PATH_TYPES, Path

File: TypeAlias = Path | IO[bytes] | io.RawIOBase | io.BufferedIOBase


class MissingEOFWarning(UserWarning):
    """BGZF data ends without an EOF block, as a cut download may."""

    __module__ = "breakeven.bgzf"


def warn(message: str) -> None:
    """Warns in the name of the first caller outside the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, MissingEOFWarning, stacklevel=level)


def name_of(file: Any) -> Any:
    return os.fspath(file) if isinstance(file, PATH_TYPES) else getattr(file, "name", "")


def _label(file: Any) -> str:
    name = name_of(file)
    if not isinstance(name, str | bytes) or not name:
        return f"<{type(file).__name__}>"
    return os.fsencode(name).decode(errors="backslashreplace")


def _can_seek(file: Any) -> bool:
    return hasattr(file, "seekable") and bool(file.seekable())


def _require_binary(operation: str, file: Any, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise TypeError(
            f"{operation}: expected a path or a binary file with {method}(), "
            f"not {type(file).__name__}."
        )


class Source:
    def __init__(self, file: Any) -> None:
        self._file = file
        self.name = _label(file)
        self.can_seek = _can_seek(file)
        self._origin = file.tell() if self.can_seek else 0
        # On a pipe, read() would wait until it had all that was asked for.
        is_buffered_pipe = isinstance(file, io.BufferedReader) and not self.can_seek
        self.read = file.read1 if is_buffered_pipe else file.read

    def seek(self, offset: int) -> None:
        self._file.seek(self._origin + offset)


class Sink:
    def __init__(self, file: Any) -> None:
        self._file = file
        self.name = _label(file)
        self.start_offset = file.tell() if _can_seek(file) else 0

    def write(self, packed: bytes) -> None:
        count = self._file.write(packed)
        # Only a raw file may take less than all.
        while isinstance(self._file, io.RawIOBase) and count != len(packed):
            if not count:
                raise BlockingIOError(f'bgzf.open: "{self.name}" takes no bytes; it must block.')
            packed = packed[count:]
            count = self._file.write(packed)

    def flush(self) -> None:
        if hasattr(self._file, "flush"):
            self._file.flush()


def _is_pipe(operation: str, path: Any) -> bool:
    """Python opens pipes, because only it can stop waiting for one at Ctrl-C."""
    if b"\0" in os.fsencode(path):
        hint = " For data in memory, use decompress or io.BytesIO." * isinstance(path, bytes)
        raise ValueError(f"{operation}: the path holds a null byte.{hint}")
    with suppress(OSError):
        return stat.S_ISFIFO(os.stat(path).st_mode)
    return False


def to_input(operation: str, file: Any, opened: ExitStack) -> Path | Source:
    if not isinstance(file, PATH_TYPES):
        _require_binary(operation, file, "read")
        return Source(file)
    if _is_pipe(operation, file):
        return Source(opened.enter_context(io.FileIO(file)))
    return file


def to_output(operation: str, file: Any, opened: ExitStack) -> Path | Sink:
    if not isinstance(file, PATH_TYPES):
        _require_binary(operation, file, "write")
        return Sink(file)
    if _is_pipe(operation, file):
        return Sink(opened.enter_context(io.FileIO(file, "w")))
    return file
