"""Inputs for the tests, and comparisons of our results with NumPy's."""

import contextlib

import ml_dtypes
import numpy as np

import breakeven as be

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = [np.dtype("float16"), BFLOAT16, np.dtype("float32"), np.dtype("float64")]
COMPLEXES = [np.dtype("complex64"), np.dtype("complex128")]
DTYPES = [np.dtype("bool"), *INTEGERS, *FLOATS, *COMPLEXES]
NUMPY_DTYPES = [dtype for dtype in DTYPES if dtype != BFLOAT16]

# More elements than any op may have and still run at once.
LARGE = 300_007


def is_inexact(dtype):
    return dtype in FLOATS or dtype in COMPLEXES


def ordinary(shape, dtype="float32", seed=0):
    """Seeded values of moderate size."""
    dtype = np.dtype(dtype)
    random = np.random.default_rng(seed)
    if dtype.kind == "b":
        return np.asarray(random.random(shape) < 0.5)
    if dtype.kind in "iu":
        return random.integers(0 if dtype.kind == "u" else -100, 100, shape).astype(dtype)
    values = random.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * random.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def special(dtype):
    """The values of `dtype` at which implementations go wrong."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [0, 1, 2, 3, 7, info.bits - 1, info.bits, 100, info.max - 1, info.max]
        return np.array(values + ([-1, -2, -7, info.min + 1, info.min] if info.min else []), dtype)
    if dtype.kind == "c":
        parts = [0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 2.0, -2.0]
        return np.array([complex(real, imaginary) for real in parts for imaginary in parts], dtype)
    info = ml_dtypes.finfo(dtype)
    values = [0, info.smallest_subnormal, info.smallest_normal, 1e-4, 0.5, 1, 1.5, 2, 2.5, 3]
    values += [np.pi / 2, 11, 88.5, 200, 709.5, 30000, info.max, np.inf]
    values = np.array([float(value) for value in values])
    return np.concatenate([values, -values, [np.nan]]).astype(dtype)


def is_subnormal(values):
    """Says which values are, or have a part that is, subnormal in float32 or bfloat16."""
    if values.dtype.kind == "c":
        return is_subnormal(values.real) | is_subnormal(values.imag)
    if values.dtype not in (BFLOAT16, np.float32):
        return np.zeros(values.shape, bool)
    return (values != 0) & (np.abs(values) < 2.0**-126)


def widened(values):
    """`values` with enough digits to compute a reference for their own dtype."""
    if values.dtype.kind == "c":
        return values.astype(np.clongdouble if values.itemsize > 8 else np.complex128)
    return values.astype(np.longdouble if values.itemsize > 4 else np.float64)


def read(result, shape, dtype):
    assert isinstance(result, be.Array)
    assert (result.shape, result.dtype.name) == (shape, np.dtype(dtype).name)
    return np.array(result)


def require(good, actual, expected, inputs):
    if not np.all(good):
        wrong = ~np.asarray(good)
        columns = [np.broadcast_to(array, wrong.shape)[wrong][:6] for array in inputs]
        raise AssertionError(
            f"{wrong.sum()} of {wrong.size} {actual.dtype} elements differ, first at "
            f"{np.argwhere(wrong)[0]}: inputs {columns} gave {actual[wrong][:6]}, "
            f"not {np.asarray(expected)[wrong][:6]}"
        )


def same_values(actual, expected, signed_zeros=True):
    if actual.dtype.kind == "c":
        real = same_values(actual.real, expected.real, signed_zeros)
        return real & same_values(actual.imag, expected.imag, signed_zeros)
    same = actual == expected
    if not is_inexact(actual.dtype):
        return same
    if signed_zeros:
        same &= np.signbit(actual) == np.signbit(expected)
    return same | (np.isnan(actual) & np.isnan(expected))


def assert_same(result, expected, inputs=(), signed_zeros=True):
    """The same shape, dtype and bits, except that all NaNs are alike."""
    expected = np.asarray(expected)
    actual = read(result, expected.shape, expected.dtype)
    require(same_values(actual, expected, signed_zeros), actual, expected, inputs)


def assert_within(result, exact, dtype, ulps, inputs=(), scale=None):
    """Within `ulps` units in the last place of `scale`, by default of the exact result's size."""
    exact = np.asarray(exact)
    actual = read(result, exact.shape, dtype)
    info = ml_dtypes.finfo(dtype)
    if actual.dtype.kind == "c":  # At a pole the finite part must still be right.
        at_pole = np.isinf(exact.real) & (actual.real == exact.real)
        actual, exact = (np.where(at_pole, 1j * x.imag, x) for x in (actual, exact))
    size = np.maximum(np.abs(exact if scale is None else scale), float(info.smallest_normal))
    unit = np.exp2(np.floor(np.log2(size))) * float(info.eps)
    near = np.abs(widened(actual) - exact) <= ulps * unit
    rounded = exact.astype(dtype)
    # An exact zero, infinity or NaN allows no error at all.
    near &= np.isfinite(exact)
    if actual.dtype.kind != "c" and scale is None:
        near &= exact != 0
    require(near | same_values(actual, rounded), actual, rounded, inputs)


def is_software(device):
    return any("llvmpipe" in text for name, text, _ in be._core._device_info() if name == device)


def counter(name):
    return be._core._testing.counters()[name]


@contextlib.contextmanager
def switched(name, is_on):
    was_on = be._core._testing.set_switch(name, is_on)
    try:
        yield
    finally:
        be._core._testing.set_switch(name, was_on)


def computed(values, **keywords):
    """An array that is already on its device, so that no later step includes making it."""
    array = be.asarray(values, **keywords)
    be.eval(array)
    return array


def widest(device, kind="f"):
    """The most precise real or complex dtype that a device computes in."""
    single = np.dtype("float32" if kind == "f" else "complex64")
    return single if device == "webgpu" else np.result_type(single, "float64")
