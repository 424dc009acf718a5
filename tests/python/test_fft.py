"""be.fft against NumPy in double precision."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from oracle import widest

import breakeven as be

pytestmark = pytest.mark.wgsl
ONE_AXIS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
MANY_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
TAKES_REALS = {"rfft", "ihfft", "rfftn", "rfft2"}
REAL_DEVICES = pytest.mark.parametrize(
    "device", ["cpu", "cuda", pytest.param("excused", id="webgpu")], indirect=True
)


def sample(name, shape, dtype="float64"):
    """Random input. For the transforms to real numbers it is not Hermitian."""
    parts = np.random.default_rng(0).standard_normal((2, *shape)).astype(dtype)
    return parts[0] if name in TAKES_REALS else parts[0] + 1j * parts[1]


def check(name, x, view=lambda x: x, **options):
    transform = getattr(np.fft, name)
    ours = view(be.asarray(x))
    result = np.asarray(getattr(be.fft, name)(ours, **options))
    exact = transform(view(x).astype(np.result_type(x, "float64")), **options)
    assert (result.shape, result.dtype) == (exact.shape, transform(view(x), **options).dtype)
    assert result.flags.c_contiguous
    bound = 8 * np.finfo(result.dtype).eps * np.linalg.norm(exact.ravel())
    assert np.linalg.norm((result - exact).ravel()) <= bound, (name, x.shape, options)
    assert np.array_equal(ours, view(x))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@REAL_DEVICES
def test_every_kind_of_length(device, name, dtype):
    # Powers, smooth lengths, primes and their multiples: short, cut into matrices, and threaded.
    lengths = [*range(1, 36), 64, 97, 128, 202, 257, 1000, 1009, 1024, 2018, 4096, 7 * 11 * 13 * 3]
    for length, count in itertools.product(lengths, [1, 19]):
        check(name, sample(name, (count, length), dtype), n=length)
    for length in [2**16, 3**10, 40009]:
        check(name, sample(name, (length,), dtype), n=length)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_axis_length_and_norm(device, name):
    x = sample(name, (5, 6, 19), "float32")
    for axis, length in itertools.product([0, 1, -1], [None, 1, 4, 7, 32]):
        check(name, x, axis=axis, n=length)
    for norm in [None, "backward", "ortho", "forward"]:
        check(name, x, norm=norm, n=9)


@pytest.mark.parametrize("name", MANY_AXES)
def test_any_axes(device, name):
    for shape in [(3, 4, 5, 6), (4, 1, 3, 2), (2, 6, 4, 5)]:
        x = sample(name, shape, widest(device))
        for count in range(1, 5):
            for axes in itertools.permutations(range(4), count):
                check(name, x, axes=axes, s=[shape[axis] for axis in axes])
    x = sample(name, (6, 5, 4), "float32")
    check(name, x, norm="ortho")
    check(name, x, axes=(2, 0), s=(7, 3), norm="forward")
    check(name, x, axes=(1, -1), s=(-1, -1))
    check(name, x, axes=(0, 1, 2), s=(1, 1, 1))
    check(name, x, axes=(0, 1, 2), s=(4, 4, 1))
    check(name, x, axes=(1, 0, 1), s=(4, 6, 8))
    check(name[:-1] + "2", x)
    check(name, sample(name, (2, 3, 2, 3, 2, 3)))
    assert getattr(be.fft, name)(x, s=(2, 1)).shape == (6, 2, 1)


@pytest.mark.parametrize("shape", [(70, 130), (1009, 20), (20000, 5), (300, 2), (3, 40, 33)])
@REAL_DEVICES
def test_columns(device, shape):
    for name, dtype in itertools.product(MANY_AXES, ["float32", "float64"]):
        check(name, sample(name, shape, dtype))
        check(name, sample(name, shape, dtype), axes=(1, 0))


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", MANY_AXES)
def test_views(device, name):
    x = sample(name, (9, 7), "float32")
    for view in [lambda x: x[1:], lambda x: x.T, lambda x: x[::-1, ::2], lambda x: (x * 2)[3]]:
        check(name, x, view)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "float64"])
def test_real_dtypes_promote_as_in_numpy(device, dtype):
    for name, shape in itertools.product(ONE_AXIS + MANY_AXES, [(3, 6), (4, 2, 5)]):
        check(name, abs(sample("rfft", shape) * 3).astype(dtype))


def test_bfloat16_is_single_precision(device):
    result = be.fft.fft(np.array([1, 2], ml_dtypes.bfloat16))
    assert (result.dtype, result.tolist()) == (be.complex64, [3, -1])


def test_empty_arrays(device):
    for name in ONE_AXIS:
        check(name, sample(name, (0, 4)))
    assert be.fft.fft(be.zeros((2, 0)), n=3).tolist() == [[0] * 3] * 2
    assert be.fft.fftn(be.asarray(2.0)).item() == 2


def test_nan_stays_in_its_line(device):
    x = np.ones((20, 9), widest(device))
    x[3, 4] = np.nan
    for name in ONE_AXIS:
        assert np.flatnonzero(be.isnan(getattr(be.fft, name)(x)).any(1)).tolist() == [3]


def test_irfft_ignores_impossible_parts(device):
    spectrum = np.array([complex(2, np.nan), complex(0, np.inf)], widest(device, "c"))
    assert be.fft.irfft(spectrum).tolist() == [1, 1]


@pytest.mark.parametrize("length", [1, 2, 7, 8])
def test_frequencies_and_shifts(device, length):
    for name in ["fftfreq", "rfftfreq"]:
        ours = getattr(be.fft, name)
        assert np.array_equal(ours(length, d=0.3), getattr(np.fft, name)(length, 0.3))
        assert ours(length, dtype=be.float32).dtype == be.float32
    x = np.arange(3 * length).reshape(3, length)
    for name, axes in itertools.product(["fftshift", "ifftshift"], [None, 0, (-1,), (1, 0)]):
        assert np.array_equal(getattr(be.fft, name)(x, axes=axes), getattr(np.fft, name)(x, axes))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda x: be.fft.fft(x, n=0), ValueError, "fft: cannot transform 0 points"),
        (lambda x: be.fft.fft(x, n=-1), ValueError, "-1 points"),
        (lambda x: be.fft.fft(x, n=2**62), ValueError, "fft"),
        (lambda x: be.fft.fft(x, n=2.5), TypeError, "integer for n"),
        (lambda x: be.fft.fft(x[:, :0]), ValueError, "0 points"),
        (lambda x: be.fft.irfft(x[:, :1]), ValueError, "0 points"),
        (lambda x: be.fft.fft(x, axis=2), IndexError, "axis 2"),
        (lambda x: be.fft.fft(x[0, 0]), IndexError, "axis -1"),
        (lambda x: be.fft.fft2(x[0]), IndexError, "axis -2"),
        (lambda x: be.fft.fft(x, norm="unit"), ValueError, "'unit'"),
        (lambda x: be.fft.rfft(x * 1j), TypeError, "real numbers"),
        (lambda x: be.fft.rfftn(x, axes=()), IndexError, "an axis"),
        (lambda x: be.fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "differ in number"),
        (lambda x: be.fft.fftshift(x, axes=2), IndexError, "fftshift"),
        (lambda x: be.fft.fftfreq(0), ValueError, "1 or more"),
        (lambda x: be.fft.fftfreq(2, 1j), TypeError, "real number"),
        (lambda x: be.fft.fftfreq(2.0), ValueError, "integer"),
        (lambda x: be.fft.fftfreq(2, dtype=be.int32), TypeError, "int32"),
    ],
)
def test_errors(device, call, error, words):
    with pytest.raises(error, match=words):
        call(be.ones((2, 3)))


def test_more_lengths_than_the_cache_holds(place):
    with be.use_device(place):
        for length in [*range(100, 170), 100]:
            check("fft", sample("fft", (length,)))
        be.release_memory()
        check("fft", sample("fft", (100,)))
