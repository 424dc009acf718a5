"""Ranges, chunks and lines."""

import gzip
import io
import random

import numpy as np
import pytest
from bgzf_files import EOF_BLOCK, block_starts, fastq, gzi, pack, virtual_offset

import breakeven as be
from breakeven._core import _testing

pytestmark = pytest.mark.wgsl

TEXT = fastq(1000)
PACKED = pack(TEXT[:90_000], 9000) + pack(TEXT[90_000:])
STARTS = block_starts(PACKED)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "x.gz").write_bytes(PACKED)
    return tmp_path / "x.gz"


def ranges():
    generator = random.Random(0)
    edges = [offset + step for _, offset in STARTS[1:-1] for step in (-1, 0, 1)]
    points = [*edges, *generator.sample(range(len(TEXT)), 20)]
    pairs = [sorted(generator.choices(points, k=2)) for _ in range(30)]
    return [(0, 0), (0, len(TEXT)), (len(TEXT), len(TEXT)), (9000, 9000), *pairs]


@pytest.mark.parametrize("index", [None, "x.gz.gzi", "elsewhere"])
def test_plain_ranges(device, path, index):
    if index:
        path.with_name(index).write_bytes(gzi(PACKED))
    options = {"index": path.with_name(index)} if index == "elsewhere" else {}
    for start, stop in [*ranges(), (5, None), (5, 2**62), (2**62, None)]:
        result = be.bgzf.read(path, start, stop, **options)
        assert (result.device, result.tobytes()) == (device, TEXT[start:stop])


def test_virtual_ranges(device, path):
    for start, stop in [*ranges(), (70_000, None)]:
        last = None if stop is None else virtual_offset(STARTS, stop)
        result = be.bgzf.read(path, virtual_offset(STARTS, start), last, virtual=True)
        assert (result.device, result.tobytes()) == (device, TEXT[start:stop])


@pytest.mark.parametrize("offset", [9001, 5 << 16, len(PACKED) + 1 << 16])
def test_virtual_offsets_in_no_block(path, offset):
    with pytest.raises(ValueError, match="virtual offset"):
        be.bgzf.read(path, offset, virtual=True)


def test_ranges_of_plain_gzip():
    packed = pack(TEXT[:5000]) + gzip.compress(TEXT[5000:])
    for start, stop in ranges()[:10]:
        assert be.bgzf.read(io.BytesIO(packed), start, stop).tobytes() == TEXT[start:stop]


def test_max_bytes_counts_only_the_range(path):
    assert be.bgzf.read(path, 10, 20, max_bytes=10).tobytes() == TEXT[10:20]
    with pytest.raises(ValueError, match="max_bytes"):
        be.bgzf.read(path, 10, 21, max_bytes=10)


def test_an_index_skips_the_earlier_blocks(path):
    be.bgzf.write_index(path, f"{path}.gzi")
    path.write_bytes(PACKED[:100] + bytes(9000) + PACKED[9100:])
    assert be.bgzf.read(path, 100_000).tobytes() == TEXT[100_000:]


def test_the_index_is_bgzips(tmp_path):
    with be.bgzf.open(tmp_path / "x.gz", "wb", index=tmp_path / "written") as file:
        file.write(TEXT)
    be.bgzf.write_index(tmp_path / "x.gz", tmp_path / "scanned")
    expected = gzi((tmp_path / "x.gz").read_bytes())
    assert (tmp_path / "written").read_bytes() == (tmp_path / "scanned").read_bytes() == expected


@pytest.mark.parametrize("content", [b"", gzi(PACKED)[:-3], gzi(pack(TEXT, 7000))], ids=len)
def test_an_index_that_does_not_fit(path, content):
    path.with_name("x.gz.gzi").write_bytes(content)
    with pytest.raises(be.bgzf.FormatError, match=r"x\.gz\.gzi"):
        be.bgzf.read(path, 50_000, 50_010)


@pytest.mark.parametrize("size_bytes", [4999, 65536, len(TEXT), 10**7])
def test_chunks(device, path, size_bytes):
    chunks = list(be.bgzf.chunks(path, size_bytes))
    assert {chunk.device for chunk in chunks} == {device}
    expected = [TEXT[start : start + size_bytes] for start in range(0, len(TEXT), size_bytes)]
    assert [chunk.tobytes() for chunk in chunks] == expected


@pytest.mark.parametrize("size_bytes", [1000, 70_000, None])
@pytest.mark.parametrize("ending", [b"", b"no line feed", b"long" * 50_000 + b"\nend\n"], ids=len)
def test_chunks_of_whole_lines(device, size_bytes, ending):
    text = TEXT[-80_000:] + ending
    chunks = be.bgzf.chunks(io.BytesIO(pack(text)), size_bytes, whole_lines=True)
    parts = [chunk.tobytes() for chunk in chunks]
    assert b"".join(parts) == text
    assert all(part.endswith(b"\n") for part in parts[:-1])
    assert all(0 < len(part) <= (size_bytes or len(text)) or b"long" in part for part in parts)


def test_no_data_is_no_chunk():
    assert list(be.bgzf.chunks(io.BytesIO(EOF_BLOCK))) == []


def test_chunks_are_independent_and_may_be_left(path):
    chunks = be.bgzf.chunks(path, 1000)
    first = next(chunks)
    first[:] = 0
    second = next(chunks)
    chunks.close()
    assert (first.tobytes(), second.tobytes()) == (bytes(1000), TEXT[1000:2000])


def test_chunks_take_bounded_memory(tmp_path):
    (tmp_path / "x.gz").write_bytes(pack(bytes(65536 * 16), 65536) * 500)
    before = _testing.counters()["host_live_bytes"]
    chunks = be.bgzf.chunks(tmp_path / "x.gz", 1 << 20, device="cpu", threads=2)
    assert sum(chunk.size for chunk in chunks) == 500 << 20
    assert _testing.counters()["host_peak_bytes"] - before < 150e6


def check_lines(text):
    is_feed = np.frombuffer(text.tobytes(), np.uint8) == ord("\n")
    offsets, numbers = be.bgzf.line_offsets(text), be.bgzf.line_numbers(text)
    assert offsets.dtype == be.int64
    assert offsets.device == numbers.device == text.device
    assert np.array_equal(offsets, np.unique([0, *np.flatnonzero(is_feed) + 1, text.size]))
    assert np.array_equal(numbers, np.cumsum(is_feed) - is_feed)


@pytest.mark.parametrize(
    "text", [b"", b"\n", b"a", b"a\n", b"\na", b"a\r\nb\rc", b"\n" * 5000, bytes(5000)], ids=len
)
def test_lines(device, text):
    check_lines(be.asarray(np.frombuffer(text, np.uint8)))


def test_lines_of_large_texts_and_views(device):
    text = be.asarray(np.frombuffer(TEXT * 12, np.uint8))
    for view in (text, text[3:-5], text[1:4098], text[::-3]):
        check_lines(view)


@pytest.mark.sanitizer
def test_lines_under_the_sanitizer(cuda):
    text = be.bgzf.decompress(PACKED, device=cuda)
    for view in (text, text[3:4100], text[1:2]):
        check_lines(view)


def test_lines_of_bytes():
    assert be.bgzf.line_offsets(b"a\nbc").tolist() == [0, 2, 4]


def test_lines_are_found_where_the_text_lives(gpu):
    text = be.bgzf.decompress(PACKED, device=gpu)
    results = be.bgzf.line_offsets(text), be.bgzf.line_numbers(text)
    be.eval(*results)
    assert [array.resident_on for array in (text, *results)] == [(gpu,)] * 3
