"""Sharing host memory: the buffer protocol, NumPy's hooks and DLPack."""

import ctypes
import enum
import gc
import hashlib
import io
import weakref

import numpy as np
import pytest
from oracle import BFLOAT16, DTYPES, LARGE, NUMPY_DTYPES, assert_same, ordinary

import breakeven as be

SIZES = pytest.mark.parametrize("size", [4, LARGE])
IMPORTS = pytest.mark.parametrize(
    "share", [lambda a: be.asarray(a, copy=False), be.from_dlpack], ids=["asarray", "dlpack"]
)


class Legacy:
    """Speaks DLPack as libraries did before version 1.0."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)

    def __dlpack_device__(self):
        kind, index = self.array.__dlpack_device__()
        return enum.IntEnum("DeviceType", {"member": kind}).member, index


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_numpy_gets_a_writable_view(device, dtype):
    a = ordinary((3, 4), dtype)
    x = be.asarray(a)
    view = np.asarray(x.T[::-1])
    assert view.dtype.type is dtype.type
    view[0] = a.T[-1] = 1
    assert_same(x, a)
    x[1] = a[1] = 0
    np.testing.assert_array_equal(view, a.T[::-1])
    assert not np.asarray(be.broadcast_to(x, (2, 3, 4))).flags.writeable


@SIZES
def test_writes_go_both_ways_while_a_view_lives(device, size):
    x = be.ones(size)
    before = x * 2
    view = np.asarray(x)
    during = x * 3
    view[:] = 5
    x += 1
    assert (view == 6).all()
    view[-1] = 7
    assert [float(array.max()) for array in (before, during, x)] == [2, 3, 7]
    del x
    assert view[0] == 6


@SIZES
def test_a_view_does_not_reach_copies(device, size):
    x = be.asarray(np.ones(size))
    earlier = x.copy()
    view = np.asarray(x)
    later = x.copy()
    view[:] = 5
    np.array(x)[:] = 9
    assert [float(array.max()) for array in (earlier, later, x)] == [1, 1, 5]


@SIZES
@IMPORTS
def test_shared_memory_is_read_at_the_call(device, share, size):
    a = np.ones(size)
    x = share(a)
    y = x + 1
    a[:] = 0
    assert_same(y, np.full(size, 2.0))
    x[1:] += 3
    assert a[:3].tolist() == [0, 3, 3]


@SIZES
@IMPORTS
def test_two_arrays_over_the_same_memory(device, share, size):
    a = np.arange(float(size))
    expected = a.copy()
    head, tail = share(a[:-1]), share(a[1:])
    tail += head
    expected[1:] += expected[:-1]
    np.testing.assert_array_equal(a, expected)


@IMPORTS
def test_strided_memory_is_shared(device, share):
    a = ordinary((6, 8))
    expected = a.copy()
    x = share(a[::-2, 1::3].T)
    assert_same(x.reshape(-1), a[::-2, 1::3].T.reshape(-1))
    x *= 2
    expected[::-2, 1::3] *= 2
    np.testing.assert_array_equal(a, expected)


@IMPORTS
def test_read_only_memory_stays_so(share):
    a = np.zeros(3)
    a.flags.writeable = False
    x = share(a)
    with pytest.raises(ValueError, match="read-only"):
        x[0] = 1
    assert not np.asarray(x).flags.writeable
    assert not np.from_dlpack(x).flags.writeable
    duplicate = x.copy()
    duplicate += 1
    assert not a.any()


@SIZES
@IMPORTS
def test_lent_memory_lives_as_long_as_it_is_needed(share, size):
    a = np.ones(size)
    reference = weakref.ref(a)
    view = share(a)[1:]
    del a
    gc.collect()
    assert reference() is not None
    total = view.sum()
    del view
    assert float(total) == size - 1
    assert reference() is None


def test_a_consumer_may_release_without_the_gil():
    a = np.ones(3)
    reference = weakref.ref(a)
    capsule = be.from_dlpack(a).__dlpack__(max_version=(1, 0))
    del a
    api = ctypes.PyDLL(None)
    api.PyCapsule_GetPointer.restype = ctypes.c_void_p
    address = api.PyCapsule_GetPointer(ctypes.py_object(capsule), b"dltensor_versioned")
    api.PyCapsule_SetName(ctypes.py_object(capsule), b"used_dltensor_versioned")
    assert reference() is not None
    # The deleter follows the version and the context. ctypes drops the GIL around the call.
    deleter = ctypes.c_void_p.from_address(address + 16).value
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(deleter)(address)
    be.eval(be.ones(LARGE) + 1)
    assert reference() is None


@pytest.mark.parametrize("code", "?bBhHiIlLqQefdFD")
def test_small_arrays_are_copied_as_their_buffers_are(code):
    """Plain NumPy arrays are read from their fields, and all else through the protocol."""
    a = (np.arange(120) % 7).astype(code)
    misaligned = np.frombuffer(b" " + a.tobytes(), code, offset=1)
    swapped = a.astype(a.dtype.newbyteorder())
    shaped = [a.reshape(2, 3, 1, 4, 5), a.reshape(8, 15).T, a[5:6].reshape(()), a[:0]]
    for source in [a[3:], a[::-2], misaligned, swapped, a.view(np.recarray), *shaped]:
        x, slow = be.asarray(source), be.asarray(memoryview(source))
        assert (x.dtype, x.shape, x.device) == (slow.dtype, source.shape, slow.device)
        assert x.tolist() == source.tolist()
        assert not np.shares_memory(x, source)
        assert np.asarray(x).flags.writeable
    assert_same(be.asarray(a, dtype=be.complex128), a.astype("complex128"))


@pytest.mark.parametrize("dtype", ["O", "S8", "U2", "M8[s]", "m8[s]", "V8", "i4,i4"])
def test_small_arrays_of_other_dtypes_are_refused(dtype):
    with pytest.raises(TypeError, match="asarray"):
        be.asarray(np.zeros(3, dtype))


def test_small_copies_belong_to_the_device_in_scope(gpu):
    for name in "cpu", gpu:
        with be.use_device(name):
            x = be.asarray(np.ones(3))
        assert (x.device, x.resident_on) == (name, (name,))
        assert be.asarray(np.ones(3), device=name).device == name


def test_the_buffer_protocol():
    x = be.arange(6, dtype=be.int16).reshape(2, 3)
    view = memoryview(x.T)
    assert (view.format, view.shape, view.strides, view.readonly) == ("h", (3, 2), (2, 6), False)
    assert hashlib.sha256(x).digest() == hashlib.sha256(x.tobytes()).digest()
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.sha256(x.T)
    io.BytesIO(bytes(12)).readinto(x)
    assert not x.any()
    assert be.asarray(b"ab", copy=False).tolist() == [97, 98]


def test_bfloat16_is_shared_with_ml_dtypes():
    a = np.ones(3, BFLOAT16)
    x = be.asarray(a, copy=False)
    x += 1
    assert a.tolist() == [2, 2, 2]


def test_bfloat16_without_ml_dtypes(run_script):
    script = """
        import sys
        sys.modules["ml_dtypes"] = None
        import numpy as np, breakeven as be
        x = be.ones(2, dtype=be.bfloat16) / 4
        try:
            np.asarray(x)
        except TypeError as error:
            print(x.tolist(), "Install ml_dtypes" in str(error))
    """
    assert run_script(script) == "[0.25, 0.25] True"


def test_numpy_ufuncs():
    a = np.array([1.0, 4.0])
    x = be.asarray(a)
    assert_same(np.sqrt(x), np.sqrt(a))
    assert_same(np.absolute(-x), a)
    for ours, theirs in [(np.cbrt(x), np.cbrt(a)), (np.add.accumulate(x), np.add.accumulate(a))]:
        assert type(ours) is np.ndarray
        np.testing.assert_array_equal(ours, theirs)
    alias = a
    a += x
    assert a is alias
    np.multiply(a, 2, out=x)
    assert x.tolist() == [4, 16]
    np.testing.assert_allclose(x, [4, 16])
    assert np.array([x[0], x[1]]).tolist() == [4, 16]


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_dlpack_round_trip(dtype):
    for shape in [(), (0, 3), (3, 4)]:
        a = ordinary(shape, dtype)
        assert_same(be.from_dlpack(a.T), a.T)
        np.testing.assert_array_equal(np.from_dlpack(be.asarray(a).T), a.T, strict=True)


def test_dlpack_shares_unless_told_to_copy():
    x, a = be.zeros(3), np.zeros(3)
    assert x.__dlpack_device__() == (1, 0)
    view, duplicate = np.from_dlpack(x, copy=False), np.from_dlpack(x, copy=True)
    be.from_dlpack(x)[2] = 2
    be.from_dlpack(a, copy=False)[0] = 1
    be.from_dlpack(a, copy=True)[1] = 1
    assert (view.tolist(), duplicate.tolist(), a.tolist()) == ([0, 0, 2], [0, 0, 0], [1, 0, 0])


def test_dlpack_before_version_1():
    a, x = np.zeros(3), be.zeros(3, dtype=be.bfloat16)
    be.from_dlpack(Legacy(a))[0] = 1
    be.from_dlpack(Legacy(x))[1] = 1
    be.asarray(Legacy(a))[2] = 1
    assert (a.tolist(), x.tolist()) == ([1, 0, 0], [0, 1, 0])
    assert np.from_dlpack(Legacy(be.arange(3))).tolist() == [0, 1, 2]


def test_dlpack_copies_what_a_consumer_could_not_take():
    x = be.arange(4)
    assert np.from_dlpack(x[::-1]).strides == (8,)
    assert np.from_dlpack(x[::-1]).tolist() == [3, 2, 1, 0]
    with pytest.raises(BufferError, match="negative stride"):
        np.from_dlpack(x[::-1], copy=False)
    read_only = be.broadcast_to(x, (2, 4))
    be.from_dlpack(Legacy(read_only))[...] = 0
    assert x.tolist() == [0, 1, 2, 3]
    with pytest.raises(BufferError, match="read-only"):
        read_only.__dlpack__(copy=False)


def test_dlpack_refusals():
    x = be.zeros(3)
    with pytest.raises(ValueError, match="5 is not a stream of cpu"):
        x.__dlpack__(stream=5)
    with pytest.raises(BufferError, match=r"\(10, 0\)"):
        x.__dlpack__(dl_device=(10, 0))
    stale = Legacy(x)
    capsule = x.__dlpack__()
    stale.__dlpack__ = lambda **_: capsule
    be.from_dlpack(stale)
    with pytest.raises(BufferError, match="not an unused DLPack capsule"):
        be.from_dlpack(stale)


def test_memory_on_an_unknown_device_needs_the_producers_help():
    class Elsewhere:
        def __dlpack_device__(self):
            return 10, 0

        def __dlpack__(self, dl_device, **keywords):
            return np.arange(3).__dlpack__(dl_device=dl_device, **keywords)

    assert be.from_dlpack(Elsewhere(), device="cpu").tolist() == [0, 1, 2]
    with pytest.raises(BufferError, match="neither the CPU nor a CUDA device"):
        be.from_dlpack(Elsewhere())


def test_from_dlpack_onto_another_device_copies(gpu):
    a = np.ones(3)
    x = be.from_dlpack(a, device=gpu)
    a[0] = 5
    assert (x.device, x.tolist()) == (gpu, [1, 1, 1])


@pytest.mark.parametrize("xp", [np, be])
def test_a_buffer_with_no_axes_has_null_shape_and_strides(xp):
    words = (ctypes.c_void_p * 10)()  # A Py_buffer.
    strided_with_format = 0x1C
    x = xp.asarray(3.0)
    assert ctypes.pythonapi.PyObject_GetBuffer(ctypes.py_object(x), words, strided_with_format) == 0
    length, shape, strides = words[2], words[6], words[7]
    ctypes.pythonapi.PyBuffer_Release(words)
    assert (length, shape, strides) == (8, None, None)
