"""BGZF, the blocked gzip of BAM, BCF, .vcf.gz and .fastq.gz.

A `file` is a path or a binary file object. Plain gzip is read too, on one thread. Every block's
size and CRC are checked: damage raises FormatError, and a missing EOF block gives a
MissingEOFWarning. `threads` limits the CPU's threads.
"""

import io
from collections.abc import Generator
from contextlib import ExitStack
from typing import Any, Literal, TypeAlias, overload

from . import _core
from ._bgzf_files import Reader, TextWriter, Writer
from ._bgzf_streams import File, MissingEOFWarning, to_input
from ._core import Array, Device
from ._core import _FormatError as FormatError
from ._file_names import Path

__all__ = [
    "FormatError",
    "MissingEOFWarning",
    "Reader",
    "Writer",
    "chunks",
    "compress",
    "decompress",
    "line_numbers",
    "line_offsets",
    "open",
    "read",
    "write_index",
]

_Data: TypeAlias = Any  # Bytes-like, or a uint8 array of one axis on any device.
_MODES = [letter + kind for letter in "rwax" for kind in ("", "b", "t")]


def read(
    file: File,
    start: int = 0,
    stop: int | None = None,
    *,
    virtual: bool = False,
    index: Path | None = None,
    max_bytes: int | None = None,
    device: Device | str | None = None,
    threads: int | None = None,
) -> Array:
    """Returns the plain bytes from `start` up to `stop` or the end, as uint8.

    The offsets count plain bytes, and are found through the .gzi `index` (by default the path plus
    ".gzi") or else the blocks' headers. With `virtual` they are virtual offsets. A result of more
    than `max_bytes` is a ValueError, raised before memory is taken for it.
    """
    options = {"index": index, "max_bytes": max_bytes, "device": device, "threads": threads}
    with ExitStack() as opened:
        source = to_input("bgzf.read", file, opened)
        return _core._bgzf_read(source, start, stop, virtual, **options)


def decompress(
    data: _Data,
    /,
    *,
    max_bytes: int | None = None,
    device: Device | str | None = None,
    threads: int | None = None,
) -> Array:
    """Returns the plain bytes of `data`, as uint8.

    `data` is bytes-like, which is read where it lies, or a uint8 array, which need not leave a GPU.
    """
    return _core._bgzf_decompress(data, max_bytes=max_bytes, device=device, threads=threads)


def compress(
    data: _Data, /, level: int = 6, *, binary: bool = False, threads: int | None = None
) -> bytes:
    """Returns a whole BGZF file, compressed on the CPU at a `level` from 0 (stored) to 9.

    Text has its blocks cut at line ends, unless `binary` is set.
    """
    return _core._bgzf_compress(data, level=level, binary=binary, threads=threads)


def chunks(
    file: File,
    size_bytes: int | None = None,
    *,
    whole_lines: bool = False,
    device: Device | str | None = None,
    threads: int | None = None,
) -> Generator[Array, None, None]:
    """Yields the plain bytes of a file of any size as uint8 arrays, inflating ahead.

    Each chunk but the last has `size_bytes`, by default at most 16 MiB for each thread. With
    `whole_lines` a chunk ends at its last line end, or grows to the next if it has none.
    """

    def generate() -> Generator[Any, None, None]:
        with ExitStack() as opened:
            source = to_input("bgzf.chunks", file, opened)
            reader = _core._BgzfChunks(
                source, size_bytes, whole_lines, device=device, threads=threads
            )
            yield None
            while (chunk := reader.next()) is not None:
                yield chunk

    generator = generate()
    next(generator)  # Opens the file, so that this call is the one to raise.
    return generator


def line_offsets(text: _Data, /) -> Array:
    """Returns where each line starts and the last one ends, as int64, computed where `text` lives.

    Line i is `text[offsets[i] : offsets[i + 1]]`, with its line feed.
    """
    return _core._bgzf_line_offsets(text)


def line_numbers(text: _Data, /) -> Array:
    """Returns the number of line feeds before each byte, as int64, computed where `text` lives."""
    return _core._bgzf_line_numbers(text)


def write_index(file: File, index: Path) -> None:
    """Writes the .gzi index of a BGZF file, from its blocks' headers."""
    with ExitStack() as opened:
        _core._bgzf_write_index(to_input("bgzf.write_index", file, opened), index)


@overload
def open(file: File, mode: Literal["r", "rb"] = "rb", **options: Any) -> Reader: ...
@overload
def open(file: File, mode: Literal["w", "wb", "a", "ab", "x", "xb"], **options: Any) -> Writer: ...
@overload
def open(file: File, mode: Literal["rt", "wt", "at", "xt"], **options: Any) -> io.TextIOWrapper: ...
@overload
def open(file: File, mode: str, **options: Any) -> Reader | Writer | io.TextIOWrapper: ...
def open(  # type: ignore[misc]
    file: File,
    mode: str = "rb",
    *,
    level: int = 6,
    binary: bool = False,
    index: Path | None = None,
    device: Device | str | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
) -> Reader | Writer | io.TextIOWrapper:
    """Opens a BGZF file as `gzip.open` does: mode "r", "w", "a" or "x", with "t" for text.

    `index` is the .gzi file to seek by, or to write. `level` and `binary` are as in `compress`.
    Text is UTF-8 by default. A file object that is passed in stays open.

    A new file appears at its path when it is closed. If a `with` block ends in an exception, the
    path stays as it was; what is appended to, or is a file object, gets no EOF block.
    """
    if mode not in _MODES:
        raise ValueError(
            f'bgzf.open: mode must be "r", "w", "a" or "x", with or without "b" or "t", '
            f"not {mode!r}."
        )
    if "t" in mode:
        encoding = encoding or "utf-8"
        io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # Fails before a file is touched.
    elif (encoding, errors, newline) != (None, None, None):
        raise ValueError(
            f'bgzf.open: encoding, errors and newline need a text mode such as "{mode[0]}t", '
            f"not {mode!r}."
        )

    stream: Reader | Writer
    if "r" in mode:
        stream = Reader(file, index=index, device=device, threads=threads)
    elif device is not None:
        raise ValueError(f"bgzf.open: mode {mode!r} takes no device: the CPU compresses.")
    else:
        stream = Writer(
            file, f"{mode[0]}b", level=level, binary=binary, index=index, threads=threads
        )
    if "t" not in mode:
        return stream
    return (io.TextIOWrapper if "r" in mode else TextWriter)(stream, encoding, errors, newline)
