import array
import collections
import ctypes
import itertools

import numpy as np
import pytest
from oracle import BFLOAT16, DTYPES, LARGE, assert_same, assert_within, ordinary

import breakeven as be

pytestmark = pytest.mark.wgsl


@pytest.mark.parametrize(
    "value",
    [
        *(True, 3, 2.5, 1j, 2**63, [], [[], []], [True, False], [True, 2], [1, 2.5], [1, 2j]),
        *([2**63, 1], [2**64 - 1], [[1, 2], (3, 4)], range(5), [range(2), [5, 6]]),
        *(collections.deque([1, 2]), np.float32(1.5), np.bool_(True), np.int8(3)),
        *([np.float32(1), np.float32(2)], [np.int8(1), 2], [np.float16(1), np.array(2, "int8")]),
        *([np.arange(3), [4, 5, 6.5]], [[np.ones(2, "int8")], [np.zeros(2, "uint8")]]),
        *(array.array("h", [1, 2]), bytearray(b"ab"), (ctypes.c_double * 2 * 3)()),
    ],
    ids=lambda value: type(value).__name__,
)
def test_asarray_reads_what_numpy_reads(device, value):
    assert_same(be.asarray(value), np.asarray(value))


def test_asarray_reads_lists_of_arrays(device):
    x = be.arange(3, dtype=be.int16)
    assert_same(be.asarray([x[2], x[0]]), np.array([2, 0], "int16"))
    assert_same(be.asarray([x, x + 1], dtype=be.float32), np.float32([[0, 1, 2], [1, 2, 3]]))


def test_asarray_asks_for_an_array():
    class Column:
        def __array__(self, dtype=None, copy=None):
            return np.arange(3)

    assert_same(be.asarray(Column()), np.arange(3))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_asarray_with_a_dtype(host_device, dtype):
    values = [[0, 1, True], [2.75, 100, 7]]
    assert_same(be.asarray(values, dtype=dtype), np.array(values).astype(dtype))
    assert_same(be.asarray(np.array(values), dtype=dtype), np.array(values).astype(dtype))


def test_large_integers_keep_their_bits():
    assert be.asarray([2**64 - 1, 1], dtype=be.uint64).tolist() == [2**64 - 1, 1]
    assert be.asarray([2**62 + 1, 1.5], dtype=be.int64).tolist() == [2**62 + 1, 1]
    assert be.asarray([-(2**63)]).tolist() == [-(2**63)]
    assert be.asarray([2**80], dtype=be.float64).tolist() == [2.0**80]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_asarray_copies_any_layout(device, dtype):
    a = ordinary((4, 5, 6), dtype)
    misaligned = np.frombuffer(b"x" + a.tobytes(), dtype, offset=1).reshape(a.shape)
    layouts = [a, a.T, a[::-1, 1::2, ::-3], a[:0], a[1, 2, 3, ...], misaligned, misaligned[::-2]]
    for layout in [*layouts, np.broadcast_to(a[0, :, :1], (3, 5, 2))]:
        assert_same(be.asarray(layout), layout)
    if dtype != BFLOAT16:
        assert_same(be.asarray(a.astype(dtype.newbyteorder()).T), a.T)
        records = np.zeros(6, [("flag", "u1"), ("value", dtype)])
        records["value"] = a[0, 0]
        assert_same(be.asarray(records["value"]), a[0, 0])


@pytest.mark.parametrize("size", [5, LARGE])
def test_asarray_is_a_snapshot(device, size):
    a = np.ones(size)
    x = be.asarray(a)
    a[:] = 2
    assert_same(x, np.ones(size))


def test_asarray_of_an_array(device):
    x = be.zeros(3)
    assert be.asarray(x) is x
    assert be.asarray(x, dtype=be.float64, copy=False) is x
    be.asarray(x, copy=True)[0] = 1
    assert_same(x, np.zeros(3))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_fills(device, dtype):
    for shape in [(), 3, [2, 0], (np.int64(2), 3)]:
        assert_same(be.zeros(shape, dtype=dtype), np.zeros(shape, dtype))
        assert_same(be.ones(shape, dtype=dtype), np.ones(shape, dtype))
        assert_same(be.full(shape, 7, dtype=dtype), np.full(shape, 7, dtype))
        x = be.empty(shape, dtype=dtype)
        x[...] = 1
        assert_same(x, np.ones(shape, dtype))


def test_fills_infer_their_dtype(host_device):
    assert_same(be.zeros(2), np.zeros(2))
    for value in (True, 3, 2.5, 1j, np.float32(2), np.array([1, 2], "int8")):
        assert_same(be.full((3, 2), value), np.full((3, 2), value))


def test_like(device):
    a = ordinary((2, 3), "int16")
    x = be.asarray(a)
    assert_same(be.zeros_like(x), np.zeros_like(a))
    assert_same(be.ones_like(x, dtype=be.float32), np.ones_like(a, "float32"))
    assert_same(be.full_like(x.T, 2.5), np.full_like(a.T, 2.5))
    assert (be.empty_like(x).shape, be.empty_like(x).dtype) == (a.shape, a.dtype)


@pytest.mark.parametrize(
    "arguments",
    [
        *((0,), (7,), (-3,), (2, 9), (9, 2), (9, 2, -3), (0, 10, 3), (2.5,), (0, 1, 0.1)),
        *((1, -1, -0.25), (np.int64(4),), (2**62, 2**62 + 3), (-(2**63), 2**63 - 1, 2**62 + 1)),
        (LARGE,),
    ],
    ids=str,
)
def test_arange(device, arguments):
    assert_same(be.arange(*arguments), np.arange(*arguments))


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float32", "complex64"])
def test_arange_with_a_dtype(device, dtype):
    assert_same(be.arange(3, 200, 7, dtype=dtype), np.arange(3, 200, 7, dtype))


@pytest.mark.parametrize("endpoint", [True, False])
@pytest.mark.parametrize("count", [0, 1, 2, 50])
def test_linspace(device, count, endpoint):
    for start, stop, dtype in [(0.1, 0.7, None), (5, -3, "float32"), (1j, 2, None)]:
        expected = np.linspace(start, stop, count, endpoint=endpoint, dtype=dtype)
        result = be.linspace(start, stop, count, endpoint=endpoint, dtype=dtype)
        assert_within(result, expected, expected.dtype, 2, scale=max(abs(start), abs(stop)))
        if endpoint and count > 1:
            assert result[-1].item() == stop


def test_eye_and_triangles(device):
    assert_same(be.eye(3), np.eye(3))
    a = ordinary((2, 3, 5))
    a[0, 0, 4] = np.nan
    for k in (-9, -1, 0, 2, 9):
        assert_same(be.eye(3, 5, k=k, dtype=be.int8), np.eye(3, 5, k, "int8"))
        assert_same(be.tril(be.asarray(a), k=k), np.tril(a, k))
        assert_same(be.triu(be.asarray(a), k=k), np.triu(a, k))
    for sign in (-1, 1):
        assert_same(be.eye(3, k=sign * 2**70), np.zeros((3, 3)))
        assert_same(be.tril(be.asarray(a), k=sign * 2**70), np.tril(a, sign * 9))
        assert_same(be.triu(be.asarray(a), k=sign * 2**70), np.triu(a, sign * 9))


def test_meshgrid(device):
    vectors = [np.arange(2.0), np.arange(3.0), np.arange(4.0)]
    for count, indexing in itertools.product(range(4), ["xy", "ij"]):
        grids = be.meshgrid(*map(be.asarray, vectors[:count]), indexing=indexing)
        expected = np.meshgrid(*vectors[:count], indexing=indexing)
        for ours, theirs in zip(grids, expected, strict=True):
            ours += 1
            assert_same(ours, theirs + 1)


def test_joining_and_splitting(device):
    a, b = ordinary((2, 3, 4), "int8"), ordinary((2, 3, 4), "float32")
    x, y = be.asarray(a), be.asarray(b)
    for axis in (0, 1, -1):
        assert_same(be.concat([x, y, x], axis=axis), np.concat([a, b, a], axis))
        assert_same(be.stack((x, y), axis=axis), np.stack((a, b), axis))
        for ours, theirs in zip(be.unstack(y, axis=axis), np.unstack(b, axis=axis), strict=True):
            assert_same(ours, theirs)
    assert_same(be.concat([x.T, y[0]], axis=None), np.concat([a.T, b[0]], None))
    assert_same(be.concat([y[:0], b]), b)
    assert_same(be.stack([y[0, 0, 0], y[1, 1, 1]]), np.stack([b[0, 0, 0], b[1, 1, 1]]))
