"""DLPack with PyTorch and CuPy."""

import numpy as np
import pytest
from oracle import DTYPES, NUMPY_DTYPES, assert_same, ordinary

import breakeven as be

SIZE = 1 << 22
BUSY_CYCLES = 400_000_000


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_torch_round_trip(place, torch, dtype):
    a = ordinary((5, 7), dtype)
    x = be.asarray(a, device=place)
    tensor = torch.from_dlpack(x[1:, ::2].T)
    assert (str(tensor.device), str(tensor.dtype)) == (str(place), f"torch.{dtype.name}")
    assert tensor.cpu().tolist() == a[1:, ::2].T.tolist()
    assert_same(be.from_dlpack(tensor), a[1:, ::2].T)
    assert torch.from_dlpack(x[::-1]).cpu().tolist() == a[::-1].tolist()
    assert torch.from_dlpack(x[:0]).shape == (0, 7)


def test_torch_memory_is_shared_or_copied(place, torch):
    tensor = torch.zeros(4, device=str(place))
    shared, copied = be.from_dlpack(tensor), be.asarray(tensor)
    shared += 1
    assert (tensor.tolist(), copied.tolist()) == ([1] * 4, [0] * 4)
    assert torch.from_dlpack(shared).data_ptr() == tensor.data_ptr()
    assert be.from_dlpack(tensor, device="cpu").tolist() == [1] * 4


def test_import_waits_for_a_busy_torch_stream(cuda, torch):
    tensor = torch.zeros(SIZE, device="cuda")
    assert float(be.from_dlpack(tensor).min()) == 0  # Compiling must not hide a missing wait.
    for value, stream in enumerate([torch.cuda.Stream(), torch.cuda.default_stream()], 1):
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(BUSY_CYCLES)
            tensor.fill_(value)
            x = be.from_dlpack(tensor)
        assert x.device == cuda
        assert float(x.min()) == value


def test_export_makes_a_torch_stream_wait(cuda, torch):
    x = be.full((4096, 4096), 2.0**-12, dtype=be.float32, device=cuda)
    for value, stream in enumerate([torch.cuda.Stream(), torch.cuda.default_stream()] * 2, 1):
        y = x * value
        for _ in range(10):
            y = y @ x
        with torch.cuda.stream(stream):
            assert bool((torch.from_dlpack(y) == value * 2.0**-12).all())


def test_memory_is_not_reused_under_a_busy_torch_stream(cuda, torch):
    def filled(value):
        x = be.full(SIZE, value, dtype=be.float32, device=cuda)
        be.eval(x)
        return x

    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(2):
            tensor = torch.from_dlpack(filled(1))
            torch.cuda._sleep(BUSY_CYCLES)
            smallest = tensor.min()
            del tensor
            overwriting = [filled(-1) for _ in range(4)]
            assert (float(smallest), float(overwriting[0][0])) == (1, -1)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_cupy_round_trip(cuda, cupy, dtype):
    a = ordinary((5, 7), dtype)
    theirs = cupy.from_dlpack(be.asarray(a, device=cuda).T)
    np.testing.assert_array_equal(theirs.get(), a.T, strict=True)
    assert_same(be.from_dlpack(theirs[1:, ::2]), a.T[1:, ::2])


def test_cupy_writes_go_both_ways(cuda, cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        theirs = cupy.arange(SIZE, dtype="int32")
        x = be.from_dlpack(theirs)
        x += 1
        assert int(theirs[-1]) == SIZE
        theirs[0] = -5
        stream.synchronize()
        assert int(x.min()) == -5


def test_numpy_gets_a_read_only_copy_of_memory_shared_on_the_gpu(cuda, cupy):
    x = be.from_dlpack(cupy.arange(4))
    a = np.asarray(x)
    assert (a.tolist(), a.flags.writeable) == ([0, 1, 2, 3], False)
    assert np.array(x).flags.writeable
    with pytest.raises(ValueError, match="shared"):
        np.asarray(x, copy=False)


def test_dl_device_moves_the_elements(cuda):
    x = be.arange(4, device=cuda)
    assert x.__dlpack_device__() == (2, 0)
    assert np.from_dlpack(x, device="cpu").tolist() == [0, 1, 2, 3]
    with pytest.raises(BufferError, match="moving from cuda:0 to cpu"):
        np.from_dlpack(x, device="cpu", copy=False)
    assert "dltensor" in repr(be.arange(4).__dlpack__(dl_device=(2, 0), stream=-1))


def test_cupy_arrays_are_converted_like_any_other(cuda, cupy):
    theirs = cupy.arange(4)
    copied = be.asarray(theirs)
    theirs[0] = 7
    assert (copied.device, (copied + theirs).tolist()) == (cuda, [7, 2, 4, 6])
