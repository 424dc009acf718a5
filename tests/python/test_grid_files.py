"""Saving and loading .npy files."""

import io
import os
import threading

import numpy as np
import pytest
from grid_oracle import assert_same_bits, noise

from breakeven.grid import Torus


def npy_of(array, version=None):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version)
    return stream.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode() + data


def with_fields(descr="'<f4'", shape="(1, 1)", data=b""):
    return with_header(f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}", data)


@pytest.fixture(params=["file", "pipe"])
def load(request, tmp_path):
    path = tmp_path / "grid.npy"

    def from_file(content):
        path.write_bytes(content)
        return Torus.load(path)

    def from_pipe(content):
        path.unlink(missing_ok=True)
        os.mkfifo(path)
        writer = threading.Thread(target=path.write_bytes, args=[content])
        writer.start()
        try:
            return Torus.load(path)
        finally:
            writer.join()

    return from_file if request.param == "file" else from_pipe


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_round_trip(device, tmp_path, dtype):
    path = tmp_path / "no suffix"
    torus = Torus(noise((30, 41), dtype))
    torus.step(3)
    torus.save(path)
    assert path.read_bytes() == npy_of(np.asarray(torus))
    loaded = Torus.load(str(path), decay=0.5)
    assert (loaded.rule.decay, loaded.device) == (0.5, device)
    assert_same_bits(loaded, torus)


@pytest.mark.parametrize("code", "?bBhHiIqQefdg")
def test_every_real_dtype_and_order(load, code):
    u = (noise((190, 181), "float64") * 100 - (0 if code in "BHIQ" else 50)).astype(code)
    expected = u.astype(code if code in "ef" else "float64")
    for byte_order, order, version in [("<", "C", (1, 0)), (">", "F", (2, 0)), (">", "C", (3, 0))]:
        stored = u.astype(u.dtype.newbyteorder(byte_order), order=order)
        assert_same_bits(load(npy_of(stored, version)), expected)


def test_headers_of_other_writers(load):
    text = '{"shape":(1L,2L,),"fortran_order":False,"descr":"|b1"}'
    assert np.asarray(load(with_header(text, b"\0\7"))).tolist() == [[0, 1]]


def test_every_truncation(load):
    content = npy_of(noise((2, 3)))
    for size in range(len(content)):
        with pytest.raises(ValueError, match=r"grid.npy\" is (empty|not a .npy|truncated)"):
            load(content[:size])


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (b"PK\3\4 and more", "zip archive"),
        (b"\x93NUMPY\4\0", "version 4.0"),
        (b"\x93NUMPY\2\0\xff\xff\xff\xff", "header of 4294967295 bytes"),
        (npy_of(noise((2, 2))) * 2, "goes on after its array"),
        (npy_of(np.zeros((2, 2), complex)), "complex numbers"),
        (npy_of(np.zeros((2, 2), object)), "Python objects"),
        (npy_of(np.zeros((2, 2), "f4, f4")), "records"),
        (npy_of(np.zeros((2, 2), "U3")), 'dtype "<U3"'),
        (npy_of(np.zeros(3)), r"two axes .* \(3,\)"),
        (npy_of(np.zeros((0, 3))), "at least one cell"),
        (with_fields(descr="''"), "dtype"),
        (with_fields(shape="(-1, 2)"), "in place of a length"),
        (with_fields(shape=f"({2**64}, 2)"), "in place of a length"),
        (with_fields(shape=f"({2**62}, {2**62})"), "shape"),
        (with_fields(shape="(" + "1," * 65 + ")"), "more than 64 axes"),
        (with_fields(shape="(" * 5000), "in place of a length"),
        (with_header("{'descr': '<f4'}"), "lacks"),
        (with_header("{'descr"), "in place of a string"),
        (with_header("{'other': 1}"), "unknown key"),
        (with_header("{} {}"), "in place of its end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files(load, content, text):
    with pytest.raises(ValueError, match=f"^Torus.load: .*{text}"):
        load(content)


def test_a_vast_shape_takes_no_memory(load):
    with pytest.raises((ValueError, MemoryError), match=r"truncated|do not fit in memory"):
        load(with_fields(shape=f"({2**25}, {2**25})"))


def test_errors_of_the_system(tmp_path):
    with pytest.raises(FileNotFoundError):
        Torus.load(tmp_path / "missing.npy")
    with pytest.raises(IsADirectoryError):
        Torus.load(tmp_path)
    with pytest.raises(FileNotFoundError):
        Torus.zeros((2, 2)).save(tmp_path / "missing" / "grid.npy")
    assert list(tmp_path.iterdir()) == []
