"""Writes and reads BGZF with zlib alone, as the oracle for ours."""

import csv
import functools
import gzip
import io
import os
import random
import struct
import zlib
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("BREAKEVEN_TEST_DATA", ROOT.parent / "shared" / "bgzf"))
EOF_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
HEADER_BYTES = 18


def deflate(plain, level=6, strategy=zlib.Z_DEFAULT_STRATEGY, memory_level=8):
    compressor = zlib.compressobj(level, zlib.DEFLATED, -15, memory_level, strategy)
    return compressor.compress(plain) + compressor.flush()


def frame(deflated, plain):
    """Returns a block that holds `deflated` and promises `plain`."""
    header = EOF_BLOCK[:16] + struct.pack("<H", len(deflated) + 25)
    return header + deflated + struct.pack("<II", zlib.crc32(plain), len(plain))


def blocks(plain, block_bytes=60_000, **options):
    parts = (plain[start : start + block_bytes] for start in range(0, len(plain), block_bytes))
    return [frame(deflate(part, **options), part) for part in parts]


def pack(plain, block_bytes=60_000, **options):
    return b"".join([*blocks(plain, block_bytes, **options), EOF_BLOCK])


def unpack(packed):
    return gzip.GzipFile(fileobj=io.BytesIO(packed)).read()


def block_starts(packed):
    """Returns each block's packed and plain offset."""
    starts, offset, plain_offset = [], 0, 0
    while offset < len(packed):
        starts.append((offset, plain_offset))
        offset += struct.unpack_from("<H", packed, offset + 16)[0] + 1
        plain_offset += struct.unpack_from("<I", packed, offset - 4)[0]
    return starts


def virtual_offset(starts, position):
    offset, plain_offset = max(start for start in starts if start[1] <= position)
    return offset << 16 | position - plain_offset


def plain_offset(starts, virtual):
    return dict(starts)[virtual >> 16] + (virtual & 0xFFFF)


def gzi(packed):
    entries = block_starts(packed)[1:-1]
    return struct.pack(f"<{1 + 2 * len(entries)}Q", len(entries), *sum(entries, ()))


@functools.cache
def fastq(read_count, line_end=b"\n"):
    generator = random.Random(read_count)
    lines = []
    for number in range(read_count):
        length = generator.randrange(1, 200)
        bases = bytes(generator.choices(b"ACGTNacgt", k=length))
        # Qualities may begin with "@" or "+", as the other lines do.
        qualities = bytes(generator.choices(b"!+5@CGI~", k=length))
        lines += [b"@read %d GC" % number, bases, b"+", qualities]
    return b"".join(line + line_end for line in lines)


def shared_rows(table):
    """Returns a test parameter for each row of a table in the shared data, or one that skips."""
    if not (DATA / table).exists():
        return [pytest.param(None, marks=pytest.mark.skip(reason=f"{DATA} is absent"))]
    with (DATA / table).open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    folder = (DATA / table).parent
    return [pytest.param(row | {"path": folder / row["file"]}, id=row["file"]) for row in rows]
