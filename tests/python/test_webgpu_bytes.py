"""What is particular to BGZF and path lookups on WebGPU: its bindings, and its bounded work."""

import errno
import itertools
import random
import zlib

import numpy as np
import pytest
from bgzf_files import EOF_BLOCK, fastq, frame, pack

import breakeven as be
from breakeven.paths import Index

BINDING_BYTES = 1 << 20
TEXT = fastq(1000)


def on(device, data):
    return be.asarray(np.frombuffer(data, np.uint8), device=device)


def places(report):
    return {step.device for step in report.steps}


def test_usual_blocks_need_no_cpu(webgpu):
    packed = on(webgpu, pack(TEXT) + pack(TEXT, level=0) + pack(TEXT, strategy=zlib.Z_FIXED))
    with be.explain() as report:
        plain = be.bgzf.decompress(packed)
        offsets = be.bgzf.line_offsets(plain)
    assert places(report) == {webgpu}
    assert plain.tobytes() == 3 * TEXT
    assert offsets.size == 3 * TEXT.count(b"\n") + 1


def test_a_laborious_block_goes_to_the_cpu(webgpu):
    compressor = zlib.compressobj(wbits=-15)
    plain = TEXT[:5000]
    parts = [
        compressor.compress(bytes([byte])) + compressor.flush(zlib.Z_SYNC_FLUSH) for byte in plain
    ]
    packed = pack(TEXT) + frame(b"".join(parts) + compressor.flush(), plain) + EOF_BLOCK
    with be.explain() as report:
        result = be.bgzf.decompress(on(webgpu, packed))
    assert "the GPU refused one that the cpu accepts" in str(report)
    assert (result.device, result.tobytes()) == (webgpu, TEXT + plain)


def test_more_blocks_than_one_binding_serves(webgpu, narrow):
    narrow(BINDING_BYTES, 64)
    plain = random.Random(0).randbytes(BINDING_BYTES) + TEXT
    with be.explain() as report:
        result = be.bgzf.decompress(on(webgpu, pack(plain, 30_001)))
    assert places(report) == {webgpu}
    assert result.tobytes() == plain


def test_lines_beyond_one_binding(webgpu, narrow):
    narrow(BINDING_BYTES, 64)
    text = np.full(BINDING_BYTES + 100_001, ord("\n"), np.uint8)
    text[::1001] = 0
    is_feed, own = text == ord("\n"), on(webgpu, text)
    assert np.array_equal(np.asarray(be.bgzf.line_offsets(own))[1:], np.flatnonzero(is_feed) + 1)
    assert np.array_equal(np.asarray(be.bgzf.line_numbers(own))[1:], np.cumsum(is_feed)[:-1])


def test_usual_paths_need_no_cpu(webgpu):
    deep = "/".join(["n" * 99] * 40)
    index = Index.from_paths(["a/b/c", deep])
    paths = ["a/b/c", "/a/x/y", "a//b/../b/./c", "a/b/c/d", deep, f"./{deep}/../.."]
    with be.explain() as report:
        ids = index.lookup(paths, device=webgpu)
    assert places(report) == {webgpu}
    assert np.asarray(ids).tolist() == [index.lookup(path) for path in paths]


@pytest.mark.parametrize("link_count", [6, 39])
def test_a_laborious_path_gets_its_answer(webgpu, tmp_path, link_count):
    (tmp_path / "d").mkdir()
    (tmp_path / "l").symlink_to("d/../" * 200)
    index = Index.scan(tmp_path)
    with be.explain() as report:
        ids = index.lookup(["d", "l/" * link_count + "d", "x"], device=webgpu)
    assert np.asarray(ids).tolist() == [index.lookup("d"), index.lookup("d"), -errno.ENOENT]
    assert link_count < 39 or "more steps than the GPU is allowed" in str(report)


def test_a_batch_beyond_one_binding(webgpu, narrow):
    narrow(BINDING_BYTES, 64)
    names = [f"{number:0200}" for number in range(100)]
    index = Index.from_paths(names)
    paths = [names[0], "x" * (BINDING_BYTES - 12_000), *names, ""]
    offsets = np.array([0, *itertools.accumulate(map(len, paths))])
    text = on(webgpu, "".join(paths).encode())
    ids = index.lookup(text, offsets=be.asarray(offsets, device=webgpu))
    assert np.asarray(ids).tolist() == [1, -errno.ENAMETOOLONG, *range(1, 101), -errno.ENOENT]


@pytest.mark.parametrize(
    ("limits", "cause"), [((BINDING_BYTES, 8), "binds 8 buffers"), ((8192, 64), "binds at most")]
)
def test_an_index_that_the_adapter_cannot_bind(webgpu, narrow, limits, cause):
    index = Index.from_paths([f"{number:0200}" for number in range(100)])
    narrow(*limits)
    with pytest.raises(be.DeviceError, match=cause):
        index.lookup(["a"], device=webgpu)
