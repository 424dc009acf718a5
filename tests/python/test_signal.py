"""be.signal against SciPy."""

import itertools

import numpy as np
import pytest
from oracle import widest
from scipy import signal

import breakeven as be

pytestmark = pytest.mark.wgsl
MODES = ["full", "same", "valid"]
METHODS = ["direct", "fft"]


def sample(shape, dtype="float64", seed=0):
    """Small whole numbers, whose direct sums are exact in any order."""
    parts = np.random.default_rng(seed).integers(-9, 10, (2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def assert_close(result, expected, method):
    result = np.asarray(result)
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    if method == "direct" or expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(result, expected)
    else:
        bound = 16 * np.finfo(expected.dtype).eps * max(abs(expected).max(), 100)
        np.testing.assert_allclose(result, expected, rtol=0, atol=bound)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_modes_in_either_order(device, name, method):
    pairs = [((), ()), ((1,), (1,)), ((5,), (2,)), ((4,), (4,)), ((7,), (1,)), ((150,), (9,))]
    pairs += [((6, 5), (3, 2)), ((9, 40), (4, 1)), ((5, 4), (1, 3)), ((4, 5, 6), (2, 3, 4))]
    pairs += [((3, 2, 3, 2, 3), (2,) * 5)]
    pairs += [((300,), (295,)), ((3, 270), (2, 268)), ((2, 3, 4, 5), (1, 2, 2, 1))]
    for shapes, mode, dtype in itertools.product(pairs, MODES, ["float32", widest(device, "c")]):
        for first, second in [shapes, shapes[::-1]]:
            a, b = sample(first, dtype), sample(second, dtype, 1)
            expected = getattr(signal, name)(a, b, mode, "direct")
            assert_close(getattr(be.signal, name)(a, b, mode, method), expected, method)


@pytest.mark.sanitizer
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
def test_boundaries(device, name, method):
    pairs = [((6, 7), (3, 4)), ((2, 3), (7, 8)), ((1, 1), (2, 5)), ((1, 9), (4, 1))]
    edges = [("fill", 0), ("fill", 3), ("wrap", 0), ("symm", 0)]
    for shapes, mode, edge in itertools.product(pairs, MODES, edges):
        if mode == "valid" and shapes == pairs[-1]:
            continue
        for dtype in [widest(device), "complex64", "int16"]:
            a, b = sample(shapes[0], dtype), sample(shapes[1], dtype, 1)
            result = getattr(be.signal, name)(a, b, mode, *edge, method=method)
            expected = getattr(signal, name)(a, b, mode, *edge)
            if mode == "valid":  # correlate2d conjugates the wrong array if the second is larger.
                expected = getattr(signal, name[:-2])(a, b, mode, "direct")
            assert_close(result, expected, method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("first", "second"),
    [((1, 40_001), (1, 70)), ((301, 333), (9, 8)), ((3, 2500), (2, 3)), ((700, 3), (20, 2))],
)
def test_many_tiles_and_blocks(device, first, second, method):
    a, b = sample(first, "float32"), sample(second, "float32", 1)
    for mode, boundary in [("full", "fill"), ("same", "symm"), ("full", "wrap"), ("valid", "fill")]:
        result = be.signal.convolve(a, b, mode, method, boundary=boundary)
        assert_close(result, signal.convolve2d(a, b, mode, boundary), method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("first", "second", "axes"),
    [
        ((3, 20), (4,), -1),
        ((3, 2000), (3, 40), 1),
        ((20,), (3, 4), 1),
        ((2, 1, 9, 8), (3, 3, 2), (-2, -1)),
        ((30, 17), (5, 1), 0),
        ((30, 3), (5, 3), 0),
        ((9, 8, 3), (3, 2, 1), (0, 1)),
        ((6, 2, 20), (3, 1, 4), (2, 0)),
        ((2, 1, 300), (3, 299), 2),
    ],
)
def test_batches(device, first, second, axes, method):
    a, b = sample(first, widest(device)), sample(second, widest(device), 1)
    count = max(a.ndim, b.ndim)
    batch = [axis for axis in range(count) if axis not in np.atleast_1d(axes) % count]
    items = [np.moveaxis(np.array(x, ndmin=count), batch, range(len(batch))) for x in (a, b)]
    shape = np.broadcast_shapes(*(x.shape[: len(batch)] for x in items))
    items = [np.broadcast_to(x, shape + x.shape[len(batch) :]) for x in items]
    for name, mode in itertools.product(["convolve", "correlate"], MODES):
        result = getattr(be.signal, name)(a, b, mode, method, axes=axes)
        result = np.moveaxis(np.asarray(result), batch, range(len(batch)))
        assert result.shape[: len(batch)] == shape
        for index in np.ndindex(shape):
            expected = getattr(signal, name)(items[0][index], items[1][index], mode, "direct")
            assert_close(result[index], expected, method)


@pytest.mark.parametrize("method", [*METHODS, "auto"])
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int32", "uint32", "int64", "uint64"])
def test_integers_are_exact_and_wrap(device, dtype, method):
    numbers = np.random.default_rng(0).integers(0, 2**64, 2000, dtype="uint64")
    for bit_count in [1, 16, 64]:
        a, b = np.split((numbers >> (64 - bit_count)).astype(dtype), [1200])
        assert_close(be.signal.convolve(a, b, method=method), np.convolve(a, b), "direct")


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_short_vectors_have_the_bits_of_a_batch(name, dtype):
    """Two short vectors on the host take a path of their own, unless axes are named."""
    random = np.random.default_rng(0)
    function = getattr(be.signal, name)
    for first, second, mode in itertools.product([1, 4, 33, 100, 300], [1, 2, 5, 40, 255], MODES):
        a, b = (random.standard_normal(length).astype(dtype) for length in (first, second))
        result = function(a, b, mode, "direct")
        assert result.tobytes() == function(a, b, mode, "direct", axes=0).tobytes()
        expected = getattr(signal, name)(a.astype("float64"), b, mode, "direct")
        assert (result.shape, result.dtype) == (expected.shape, dtype)
        np.testing.assert_allclose(result, expected, rtol=0, atol=1000 * np.finfo(dtype).eps)


def test_short_vectors_with_infinite_taps_or_strides():
    a, b = np.arange(1.0, 21), np.array([1, np.inf, 2])
    for x1, x2 in (a, b), (b, a), (a[::-2], a[:3]), (a, a[::7]):
        np.testing.assert_array_equal(be.signal.convolve(x1, x2), np.convolve(x1, x2))
    x = be.asarray(a)
    np.testing.assert_array_equal(be.signal.convolve(x[3:], x[1:4]), np.convolve(a[3:], a[1:4]))


def test_dtypes_promote(device):
    for first, second in [("uint8", "float32"), ("float16", "float16"), ("uint8", "int8")]:
        a, b = abs(sample((9,))).astype(first), sample((3,), second)
        assert_close(be.signal.convolve(a, b), np.convolve(a, b), "direct")
    assert be.signal.convolve(*[be.ones(2, dtype=be.bfloat16)] * 2).dtype == be.bfloat16


def test_views_and_pending_values(device):
    a, b = sample((9, 12), widest(device)), sample((4, 3), widest(device), 1)
    result = be.signal.correlate((be.asarray(a) * 2)[::-1, 1::2], be.asarray(b).T)
    assert_close(result, signal.correlate(2 * a[::-1, 1::2], b.T, method="direct"), "direct")
    assert be.signal.convolve(np.ones((0, 5)), [1, 2], axes=1).shape == (0, 6)


@pytest.mark.parametrize("tap_count", [3, 1000])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_nan_and_infinity_stay_local(device, bad, tap_count):
    a, b = sample((3000,), widest(device)), sample((tap_count,), widest(device), 1)
    a[[0, 2500]] = bad
    expected = np.convolve(a, b)
    assert np.isfinite(expected).any()
    error = 1e-9 if a.dtype == "float64" else 1e-2
    for pair in [(a, b), (b, a)]:
        np.testing.assert_allclose(be.signal.convolve(*pair), expected, atol=error)
    a, b[1] = sample((3000,), a.dtype), bad
    np.testing.assert_array_equal(be.signal.convolve(a, b), np.convolve(a, b))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_lines_volumes_and_wide_kernels(device, dtype):
    for first, second in [((4000,), (300,)), ((3, 40, 70), (2, 3, 4)), ((35, 66), (17, 19))]:
        a, b = abs(sample(first, dtype)) + 1, sample(second, dtype, 1)
        result = be.signal.convolve(a, b, method="direct")
        assert_close(result, signal.convolve(a, b, method="direct"), "direct")
    b[0, 0] = 0
    expected = signal.convolve2d(a, b)
    b[0, 0] = expected[:35, :66] = np.inf
    assert_close(be.signal.convolve(a, b, method="direct"), expected, "direct")


def test_a_transform_that_overflows_is_not_used(device):
    a, b = np.full(3000, 1e36, "float32"), np.full(1000, 2.0**-20, "float32")
    np.testing.assert_allclose(be.signal.convolve(a, b), np.convolve(a, b), rtol=1e-4)


@pytest.mark.parametrize(("tap_count", "step"), [(5, "convolve float"), (5000, "convolve by fft")])
def test_auto_follows_the_cost(place, tap_count, step):
    with be.use_device(place), be.explain() as report:
        be.signal.convolve(np.ones(50_000), np.ones(tap_count))
    assert any(each.name.startswith(step) for each in report.steps)


@pytest.mark.parametrize(
    ("first", "second", "options", "error", "words"),
    [
        ((3, 3), (3,), {}, ValueError, "equally many axes"),
        ((2, 3), (3, 2), {"mode": "valid"}, ValueError, "fit within"),
        ((2, 5), (3, 2), {"axes": 1}, ValueError, "do not broadcast"),
        ((0,), (3,), {}, ValueError, "empty"),
        ((3,), (3,), {"axes": 1}, IndexError, "axis 1"),
        ((2,) * 4, (2,) * 4, {"boundary": "wrap"}, ValueError, "3 at most"),
        ((3,), (3,), {"mode": "middle"}, ValueError, "'middle'"),
        ((3,), (3,), {"method": 1}, ValueError, "method"),
        ((3,), (3,), {"boundary": "reflect"}, ValueError, "symm"),
        ((3,), (3,), {"fillvalue": 1j}, TypeError, "complex"),
    ],
)
def test_errors(device, first, second, options, error, words):
    with pytest.raises(error, match=words):
        be.signal.convolve(np.ones(first), np.ones(second), **options)


def test_any_threads_and_instruction_set(run_script):
    script = """
        import hashlib
        import numpy as np
        import breakeven as be

        x = np.random.default_rng(0).random((300, 500), dtype="float32")
        line = x.ravel()
        results = [be.fft.rfft2(x), be.fft.ifft(line[:100_003]), be.fft.irfft(line[:65537])]
        exact = [np.fft.rfft2(x), np.fft.ifft(line[:100_003]), np.fft.irfft(line[:65537])]
        wide = line[:5000].astype("float64")
        results.append(be.fft.rfft(wide))
        exact.append(np.fft.rfft(wide))
        for method in ["direct", "fft"]:
            for signal in line, wide:
                results.append(be.signal.convolve(signal, signal[:99], method=method))
                exact.append(np.convolve(signal, signal[:99]))
        for ours, theirs in zip(map(np.asarray, results), exact):
            assert abs(ours - theirs).max() < 2e-6 * abs(theirs).max()
        print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
    """
    one, three = (run_script(script, BREAKEVEN_DEVICE="cpu", BREAKEVEN_THREADS=n) for n in "13")
    assert one == three
    for name in ["baseline", "avx2"]:
        run_script(script, BREAKEVEN_DEVICE="cpu", BREAKEVEN_SIMD=name)
