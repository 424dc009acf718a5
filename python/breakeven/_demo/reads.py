"""Decompresses sequencing data at several sizes, beside Python's gzip."""

import gzip
import io
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import breakeven as be
from breakeven._bench.bgzf_inputs import check_copies, format_bytes, generate_reads
from breakeven._bench.timing import Contender
from breakeven._demo.race import print_places, print_times

MOST_DISTINCT_BYTES = 8_000_000  # Larger sizes repeat these, since compressing takes long.


def _with_gzip(packed: bytes) -> Any:
    return np.frombuffer(gzip.GzipFile(fileobj=io.BytesIO(packed)).read(), np.uint8)


def _with_breakeven(packed: bytes) -> Any:
    return np.asarray(be.bgzf.decompress(packed))


def _show(content: bytes, size_bytes: int) -> None:
    plain = content[:size_bytes]
    count = round(size_bytes / len(plain))
    packed = be.bgzf.compress(plain) * count
    print(f"\n{format_bytes(len(plain) * count)} from {format_bytes(len(packed))}", flush=True)
    check = partial(check_copies, expected=plain, count=count)
    print_times(
        "gzip",
        Contender(_with_gzip, lambda: packed, check),
        Contender(_with_breakeven, lambda: packed, check),
    )
    with be.explain() as report:
        check(_with_breakeven(packed))
    print_places(report.steps)
    print("  checked    every byte equals gzip's")


def show(path: Path | None, byte_counts: list[int]) -> None:
    size_bytes = min(max(byte_counts), MOST_DISTINCT_BYTES)
    if path is None:
        content, source = (
            generate_reads(size_bytes)[:size_bytes],
            "generated reads (random, not real)",
        )
    else:
        with be.bgzf.open(path) as file:
            content, source = file.read(size_bytes), path.name
        if not content:
            raise ValueError(f'"{path}" holds no data')
    print(f"Decompressing BGZF: {format_bytes(len(content))} of {source}, cut or repeated.")
    print("Times are warm medians, from bytes to a NumPy array.")
    for byte_count in byte_counts:
        _show(content, byte_count)
