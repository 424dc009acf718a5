"""The files that the BGZF sections work on, and the large inputs that are made from them."""

import gzip
import math
import struct
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

from breakeven._bench.timing import AbsentError

BLOCK_SIZE_FIELD = b"\x06\x00BC\x02\x00"  # Bytes 10 to 15 of the usual header.
EOF_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
READ_LENGTH = 150


class Sample:
    """A BGZF file, and its contents as Python's gzip reads them."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.packed = path.read_bytes()
        self.blocks = list(self._split())
        if not any(any(block[-4:]) for block in self.blocks):
            raise ValueError(f'"{path}" holds no data')

    def _split(self) -> Iterator[bytes]:
        offset = 0
        while offset < len(self.packed):
            header = self.packed[offset : offset + 18]
            if header[10:16] != BLOCK_SIZE_FIELD:
                raise ValueError(f'"{self.path}" has no usual BGZF header at byte {offset}')
            size_bytes = int.from_bytes(header[16:], "little") + 1
            yield self.packed[offset : offset + size_bytes]
            offset += size_bytes

    @cached_property
    def plain(self) -> bytes:
        try:
            return b"".join(map(gzip.decompress, self.blocks))
        except (OSError, EOFError, zlib.error) as error:
            raise ValueError(f'"{self.path}" is damaged: {error}') from error

    @property
    def kind(self) -> str:
        """Returns "BAM", "VCF", "FASTQ" or "other": the targets differ."""
        starts = {b"BAM\1": "BAM", b"##fileformat=VCF": "VCF", b"@": "FASTQ"}
        return next((starts[start] for start in starts if self.plain.startswith(start)), "other")

    def copies_for(self, plain_bytes: float) -> int:
        return math.ceil(plain_bytes / len(self.plain))

    def first_blocks(self, count: int) -> list[bytes]:
        """Returns `count` blocks that are not empty, beginning again if the file has too few."""
        return list(islice(cycle(block for block in self.blocks if any(block[-4:])), count))

    def bam_header_bytes(self) -> int:
        (text_bytes,) = struct.unpack_from("<i", self.plain, 4)
        (reference_count,) = struct.unpack_from("<i", self.plain, 8 + text_bytes)
        offset: int = 12 + text_bytes
        for _ in range(reference_count):
            offset += 8 + struct.unpack_from("<i", self.plain, offset)[0]
        return offset


@dataclass
class Inputs:
    """What the command line says about the BGZF sections."""

    files: list[str]
    size_bytes: float
    stream_bytes: float
    peers_program: str | None

    def samples(self) -> list[Sample]:
        if not self.files:
            raise AbsentError("name BGZF files with --bgzf-files")
        return [Sample(Path(file)) for file in self.files]

    def main_sample(self) -> Sample:
        """Returns the first BAM file, or else the first file."""
        samples = self.samples()
        return next((sample for sample in samples if sample.kind == "BAM"), samples[0])


def generate_reads(size_bytes: int) -> bytes:
    """Returns at least `size_bytes` of FASTQ, with random bases and qualities."""
    random = np.random.default_rng(0)
    shape = (size_bytes // (2 * READ_LENGTH) + 1, READ_LENGTH)
    bases = random.choice(np.frombuffer(b"ACGT", np.uint8), shape)
    qualities = random.choice(np.frombuffer(b"F:,#", np.uint8), shape, p=[0.85, 0.08, 0.05, 0.02])
    return b"".join(
        b"@generated.%d\n%b\n+\n%b\n" % (number, bytes(bases[number]), bytes(qualities[number]))
        for number in range(len(bases))
    )


def check_copies(result: Any, expected: bytes, count: int) -> None:
    """Compares every byte of `result`, on all cores, since gigabytes take one core too long."""
    row = np.frombuffer(expected, np.uint8)
    whole = np.asarray(result)
    if whole.size != count * row.size:
        raise ValueError(f"wrong result: {whole.size} bytes, not {count * row.size}")
    with ThreadPoolExecutor() as pool:
        if not all(pool.map(lambda copy: np.array_equal(copy, row), whole.reshape(count, -1))):
            raise ValueError("wrong result: the bytes differ from gzip's")


def write_copies(path: Path, content: bytes, count: int, head: bytes = b"") -> Path:
    with path.open("wb") as file:
        file.write(head)
        for _ in range(count):
            file.write(content)
    return path


def format_bytes(size_bytes: float) -> str:
    if size_bytes < 999.5e3:
        return f"{size_bytes / 1e3:.3g} kB"
    return f"{size_bytes / 1e9:.3g} GB" if size_bytes >= 999.5e6 else f"{size_bytes / 1e6:.3g} MB"
