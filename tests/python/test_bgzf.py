"""decompress, read and compress, on generated inputs, against zlib."""

import array
import errno
import gzip
import io
import os
import pickle
import random
import threading
import zlib

import numpy as np
import pytest
from bgzf_files import EOF_BLOCK, block_starts, blocks, fastq, frame, pack, unpack

import breakeven as be
from breakeven._core import _testing

pytestmark = [
    pytest.mark.filterwarnings("error::breakeven.bgzf.MissingEOFWarning"),
    pytest.mark.wgsl,
]

TEXT = fastq(1000)
NOISE = random.Random(0).randbytes(70_000)


def flushed(plain):
    compressor = zlib.compressobj(wbits=-15)
    flushes = [zlib.Z_SYNC_FLUSH, zlib.Z_PARTIAL_FLUSH, zlib.Z_FULL_FLUSH, zlib.Z_FINISH]
    parts = [plain[index :: len(flushes)] for index in range(len(flushes))]
    pairs = zip(parts, flushes, strict=True)
    deflated = b"".join(compressor.compress(part) + compressor.flush(how) for part, how in pairs)
    return frame(deflated, b"".join(parts)) + EOF_BLOCK


VALID = {
    "empty": EOF_BLOCK,
    "one byte": pack(b"x"),
    "stored": pack(TEXT, level=0),
    "fixed": pack(TEXT, strategy=zlib.Z_FIXED),
    "dynamic": pack(TEXT, level=9),
    "literals only": pack(TEXT, strategy=zlib.Z_HUFFMAN_ONLY),
    "many DEFLATE blocks": pack(TEXT, memory_level=1),
    "flushes": flushed(TEXT[:50_000]),
    "noise": pack(NOISE),
    "full blocks of zeros": pack(bytes(3 * 65536), 65536),
    "short periods": pack(b"".join(NOISE[:period] * 300 for period in range(1, 20))),
    "far matches": pack(NOISE[:32_000] * 2, 64_000),
    "tiny blocks": pack(TEXT[:3000], 7),
    "concatenated": pack(TEXT[:100]) + EOF_BLOCK * 3 + pack(TEXT),
    "gzip": gzip.compress(TEXT),
    "gzip amid BGZF": pack(TEXT) + gzip.compress(NOISE) + pack(TEXT),
}


def on(device, packed):
    return be.asarray(np.frombuffer(packed, np.uint8), device=device)


@pytest.mark.parametrize("name", VALID)
def test_valid_data(device, name, tmp_path):
    packed = VALID[name]
    (tmp_path / "x.gz").write_bytes(packed)
    for result in (
        be.bgzf.decompress(packed),
        be.bgzf.decompress(on(device, packed)),
        be.bgzf.read(tmp_path / "x.gz"),
        be.bgzf.read(io.BytesIO(packed)),
    ):
        assert (result.dtype, result.ndim, result.device) == (be.uint8, 1, device)
        assert result.tobytes() == unpack(packed)


@pytest.mark.sanitizer
def test_every_kind_of_block_at_once(cuda):
    packed = b"".join(packed for name, packed in VALID.items() if "gzip" not in name)
    assert be.bgzf.decompress(on(cuda, packed)).tobytes() == unpack(packed)


def test_large_data(place):
    packed, count = pack(TEXT), 400
    for device in (place, "auto"):
        result = np.asarray(be.bgzf.decompress(packed * count, device=device))
        assert (result.reshape(count, -1) == np.frombuffer(TEXT, np.uint8)).all()


def test_the_result_stays_on_the_gpu(gpu):
    for result in (
        be.bgzf.decompress(pack(TEXT), device=gpu),
        be.bgzf.decompress(on(gpu, pack(TEXT))),
    ):
        assert int(be.sum(result == ord("\n"))) == TEXT.count(b"\n")
        assert (result.device, result.resident_on) == (gpu, (gpu,))


def test_views_of_arrays(device):
    packed = pack(TEXT)
    assert be.bgzf.decompress(on(device, b"abc" + packed + b"d")[3:-1]).tobytes() == TEXT
    assert be.bgzf.decompress(on(device, packed[::-1])[::-1]).tobytes() == TEXT
    assert unpack(be.bgzf.compress(on(device, TEXT)[5::3])) == TEXT[5::3]


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_other_libraries_gpu_arrays(cuda, library):
    packed = pytest.importorskip(library).from_dlpack(on(cuda, pack(TEXT)))
    result = be.bgzf.decompress(packed)
    assert (result.device, result.tobytes()) == (cuda, TEXT)


@pytest.mark.parametrize(
    "convert",
    [bytearray, memoryview, lambda data: array.array("B", data), lambda data: np.uint8(list(data))],
)
def test_bytes_like_objects(convert):
    assert be.bgzf.decompress(convert(pack(b"hello"))).tobytes() == b"hello"
    assert unpack(be.bgzf.compress(convert(b"hello"))) == b"hello"


def test_bytes_are_neither_copied_nor_kept():
    plain = NOISE * 200
    packed = bytearray(pack(plain, level=0))
    before = _testing.counters()["host_live_bytes"]
    result = be.bgzf.decompress(packed, device="cpu")
    assert _testing.counters()["host_peak_bytes"] - before < 1.5 * len(plain)
    packed.clear()  # A BufferError while anything refers to its memory.
    assert result.tobytes() == plain


@pytest.mark.parametrize("level", range(10))
def test_compress_levels(level):
    for plain in (b"", b"x", TEXT, NOISE * 2, bytes(200_000)):
        packed = be.bgzf.compress(plain, level)
        assert unpack(packed) == plain
        assert packed.endswith(EOF_BLOCK)
        assert block_starts(packed)[-1] == (len(packed) - len(EOF_BLOCK), len(plain))
    assert (len(be.bgzf.compress(TEXT, level)) > len(TEXT)) == (level == 0)


def test_compress_cuts_text_at_line_ends():
    def last_bytes(**options):
        starts = block_starts(be.bgzf.compress(TEXT, **options))
        return {TEXT[offset - 1 : offset] for _, offset in starts[1:]}

    assert last_bytes() == {b"\n"}
    assert last_bytes(binary=True) > {b"\n"}
    assert be.bgzf.compress(TEXT * 5, threads=1) == be.bgzf.compress(TEXT * 5)


@pytest.mark.parametrize("name", ["dynamic", "gzip", "gzip amid BGZF"])
def test_max_bytes(device, name, tmp_path):
    packed = VALID[name]
    size = len(unpack(packed))
    (tmp_path / "x.gz").write_bytes(packed)
    for function, source in (
        (be.bgzf.read, tmp_path / "x.gz"),
        (be.bgzf.decompress, packed),
        (be.bgzf.decompress, on(device, packed)),
    ):
        assert function(source, max_bytes=size).size == size
        with pytest.raises(ValueError, match=str(size - 1)):
            function(source, max_bytes=size - 1)


def test_max_bytes_refuses_before_allocating(tmp_path):
    (tmp_path / "x.gz").write_bytes(blocks(bytes(65536), 65536)[0] * 20_000 + EOF_BLOCK)
    before = _testing.counters()["host_live_bytes"]
    with pytest.raises(ValueError, match="max_bytes"):
        be.bgzf.read(tmp_path / "x.gz", max_bytes=10**9)
    assert _testing.counters()["host_peak_bytes"] - before < 10**8


def test_a_missing_eof_block_warns_the_caller(device, tmp_path):
    packed = b"".join(blocks(TEXT))
    path = tmp_path / "cut.gz"
    path.write_bytes(packed)

    def through_a_file():
        with be.bgzf.open(path) as file:
            return file.read()

    for read in (
        lambda: be.bgzf.decompress(packed).tobytes(),
        lambda: be.bgzf.decompress(on(device, packed)).tobytes(),
        lambda: be.bgzf.read(path).tobytes(),
        lambda: b"".join(chunk.tobytes() for chunk in be.bgzf.chunks(path)),
        through_a_file,
    ):
        with pytest.warns(be.bgzf.MissingEOFWarning, match="EOF") as caught:
            assert read() == TEXT
        assert [warning.filename for warning in caught] == [__file__]
        with pytest.raises(be.bgzf.MissingEOFWarning):
            read()


def test_files_that_cannot_be_opened(tmp_path):
    for function in (be.bgzf.read, be.bgzf.chunks, be.bgzf.open):
        with pytest.raises(FileNotFoundError) as caught:
            function(tmp_path / "absent.gz")
        assert caught.value.errno == errno.ENOENT
        assert caught.value.filename == str(tmp_path / "absent.gz")
        with pytest.raises(IsADirectoryError):
            function(tmp_path)


def test_names_that_are_not_utf8(tmp_path):
    path = os.fsencode(tmp_path) + b"/\xff.gz"
    with be.bgzf.open(path, "wb") as file:
        file.write(TEXT)
    assert be.bgzf.read(os.fsdecode(path)).tobytes() == TEXT
    os.truncate(path, 100)
    with open(path, "rb") as file:
        for source in (path, file):
            with pytest.raises(be.bgzf.FormatError, match="truncated") as caught:
                be.bgzf.read(source)
    assert pickle.loads(pickle.dumps(caught.value)).args == caught.value.args


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: be.bgzf.decompress("x.gz"), TypeError, "bgzf.decompress.*bytes-like.*str"),
        (lambda: be.bgzf.decompress(None), TypeError, "bytes-like"),
        (lambda: be.bgzf.decompress(be.zeros(3)), TypeError, "uint8"),
        (lambda: be.bgzf.decompress(be.zeros((2, 2), dtype="uint8")), be.ShapeError, "2, 2"),
        (lambda: be.bgzf.decompress(EOF_BLOCK, max_bytes=-1), ValueError, "-1"),
        (lambda: be.bgzf.decompress(EOF_BLOCK, max_bytes=1e9), TypeError, "max_bytes"),
        (lambda: be.bgzf.decompress(EOF_BLOCK, threads=-1), ValueError, "-1"),
        (lambda: be.bgzf.decompress(EOF_BLOCK, threads=2**40), ValueError, "threads"),
        (lambda: be.bgzf.decompress(EOF_BLOCK, device="cuda:99"), be.DeviceError, "cuda:99"),
        (lambda: be.bgzf.compress(memoryview(TEXT)[::2]), TypeError, "contiguous"),
        (lambda: be.bgzf.compress(b"", 10), ValueError, "level.*10"),
        (lambda: be.bgzf.read(3), TypeError, "path or a binary file"),
        (lambda: be.bgzf.read(io.StringIO()), TypeError, "binary file"),
        (lambda: be.bgzf.read(EOF_BLOCK), ValueError, "decompress"),
        (lambda: be.bgzf.read(io.BytesIO(EOF_BLOCK), -1), ValueError, "-1"),
        (lambda: be.bgzf.read(io.BytesIO(EOF_BLOCK), 5, 4), ValueError, "5"),
        (lambda: be.bgzf.read(io.BytesIO(EOF_BLOCK), -1, virtual=True), ValueError, "-1"),
        (lambda: be.bgzf.chunks(io.BytesIO(EOF_BLOCK), 0), ValueError, "0"),
        (lambda: be.bgzf.line_offsets(be.zeros(3)), TypeError, "uint8"),
    ],
)
def test_bad_arguments(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_named_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[pack(NOISE * 9)])
    writer.start()
    assert be.bgzf.read(tmp_path / "pipe").tobytes() == NOISE * 9
    writer.join()


@pytest.mark.parametrize("work", ["compress(plain)", "decompress(packed)", "read('x.gz')"])
def test_other_threads_run_meanwhile(run_script, work):
    script = f"""
        import sys, threading, breakeven as be

        plain = bytes(range(256)) * 40_000
        packed = be.bgzf.compress(plain)
        with open("x.gz", "wb") as file:
            file.write(packed)
        sys.setswitchinterval(1000)  # Only a release of the GIL lets the thread go on.
        go = threading.Event()
        thread = threading.Thread(target=go.wait)
        thread.start()
        go.set()
        for _ in range(200):
            if thread.is_alive():
                be.bgzf.{work}
        print(thread.is_alive())
    """
    assert run_script(script) == "False"
