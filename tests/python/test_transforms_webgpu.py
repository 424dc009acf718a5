"""What FFTs and convolutions WebGPU takes with no help from the CPU, and what it refuses."""

import numpy as np
import pytest

import breakeven as be


def sample(count, dtype="float32"):
    return np.random.default_rng(count).integers(-9, 10, count).astype(dtype)


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_transforms_of_an_unaligned_view(webgpu, name):
    x = sample(61)
    result = getattr(be.fft, name)(be.asarray(x, device=webgpu)[1:])
    np.testing.assert_allclose(result, getattr(np.fft, name)(x[1:]), 0, 1e-4)


@pytest.mark.parametrize(
    ("dtype", "method"),
    [("float32", "direct"), ("float32", "fft"), ("complex64", "auto"), ("int16", "fft")],
)
def test_more_taps_than_one_dispatch_takes(webgpu, dtype, method):
    a, b = sample(4300, dtype), sample(4200, dtype)
    result = be.signal.convolve(be.asarray(a, device=webgpu), b, "valid", method)
    np.testing.assert_allclose(result, np.convolve(a, b, "valid"), 0, 0.01)


def test_nan_stays_local(webgpu):
    a, b = sample(3000), sample(1000)
    a[2500] = np.nan
    result = be.signal.convolve(be.asarray(a, device=webgpu), b)
    np.testing.assert_allclose(result, np.convolve(a, b), 0, 0.01)


def test_refusals(webgpu, narrow):
    with be.use_device(webgpu):
        with pytest.raises(be.DeviceError, match="no float64"):
            be.fft.rfft(np.ones(8))
        with pytest.raises(be.DeviceError, match="no int64"):
            be.signal.convolve([1, 2], [3])
        narrow(16384, 8)
        with pytest.raises(be.DeviceError, match="binds at most"):
            be.fft.rfft(sample(8192))
        with pytest.raises(be.DeviceError, match="binds at most"):
            be.signal.convolve(sample(8192), sample(3))
