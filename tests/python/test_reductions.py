import itertools
import warnings

import numpy as np
import pytest
from oracle import (
    BFLOAT16,
    DTYPES,
    FLOATS,
    LARGE,
    assert_same,
    assert_within,
    is_inexact,
    ordinary,
    widened,
)

import breakeven as be

pytestmark = pytest.mark.wgsl
EXTREMES = ["min", "max", "argmin", "argmax"]
REDUCTIONS = ["sum", "prod", "mean", "var", "std", *EXTREMES, "any", "all"]


def check(name, x, a, **keywords):
    result = getattr(be, name)(x, **keywords)
    reduce = getattr(np, name)
    expected = np.asarray(reduce(a.astype("float32") if a.dtype == BFLOAT16 else a, **keywords))
    if a.dtype == BFLOAT16 and expected.dtype.kind == "f":
        expected = expected.astype(BFLOAT16)
    if name in EXTREMES or not is_inexact(expected.dtype):
        assert_same(result, expected)
        return
    wide = widened(a if is_inexact(a.dtype) else a.astype("float64"))
    exact = reduce(wide, **keywords)
    # A sum's error grows with the size of its terms, and a product's with their number.
    scale = reduce(np.abs(wide), **keywords) if name in ("sum", "mean") else np.abs(exact)
    ulps = 2 * a.size / max(expected.size, 1) if name == "prod" else 16
    ulps = 1 if expected.itemsize == 2 else ulps
    assert_within(result, exact, expected.dtype, ulps, scale=scale)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_every_dtype(device, name):
    for dtype in DTYPES:
        a = ordinary((7, 11), dtype)
        if dtype.kind == "c" and name in EXTREMES:
            with pytest.raises(TypeError, match=f"^{name}: .*complex"):
                getattr(be, name)(be.asarray(a))
        else:
            check(name, be.asarray(a), a, axis=1)


@pytest.mark.parametrize("name", ["sum", "var", "max", "argmin", "any"])
def test_any_axes(device, name):
    a = ordinary((3, 4, 1, 5))
    x = be.asarray(a)
    choices = [None, 0, 1, 2, -1]
    if name != "argmin":
        choices += [axes for count in (0, 2, 3) for axes in itertools.combinations(range(4), count)]
    for axis, keepdims in itertools.product(choices, [False, True]):
        check(name, x, a, axis=axis, keepdims=keepdims)
    check(name, x[0, 0, 0, 0], a[0, 0, 0, 0, ...])


@pytest.mark.parametrize(
    ("shape", "index", "axis"),
    [
        ((2_100_003,), np.s_[:], None),
        ((1_500_001,), np.s_[::-3], None),
        ((3, 400_009), np.s_[:], 1),
        ((400_009, 3), np.s_[:], 0),
        ((400_009, 3), np.s_[:], 1),
        ((3, 400_009), np.s_[:], 0),
        ((1031, 1033), np.s_[:], 0),
        ((1031, 1033), np.s_[1:, ::2], 1),
        ((1031, 1033), np.s_[::-1, 5:-5], None),
        ((37, 5003, 7), np.s_[:], 1),
    ],
    ids=lambda value: str(value) if value is None or isinstance(value, int) else "",
)
def test_many_segments(device, shape, index, axis):
    a = ordinary(shape)
    x = be.asarray(a)
    for name in ("sum", "var", "min", "argmax"):
        check(name, x[index], a[index], axis=axis)
    # Integers miss no element however small, and their many ties must go to the first.
    whole = (a * 2).astype("int16")
    y = be.asarray(whole)
    check("sum", y[index].T, whole[index].T, axis=axis)
    check("argmin", y[index].T, whole[index].T, axis=axis)


def test_axes_that_are_apart(device):
    a = ordinary((101, 7, 1009), "int32")
    for axis in [(0, 2), (1, 0)]:
        check("sum", be.asarray(a), a, axis=axis)


def test_argmax_counts_row_major_over_several_axes(device):
    a = ordinary((4, 5, 6))
    expected = a.transpose(1, 0, 2).reshape(5, 24).argmax(axis=1)
    assert_same(be.argmax(be.asarray(a), axis=(2, 0)), expected)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_nan_wins(device, dtype):
    x = be.asarray([3, be.nan, 1, 5], dtype=dtype)
    assert np.isnan([float(x.max()), float(x.min()), float(x.sum())]).all()
    assert int(x.argmax()) == int(x.argmin()) == 1
    y = be.zeros(LARGE, dtype=dtype)
    y[7] = be.inf
    y[200_001] = y[-1] = be.nan
    assert np.isnan(float(y.max()))
    assert int(y.argmax()) == 200_001


def test_extremes_that_equal_the_identity(device):
    for a in (np.full(5, -np.inf), np.full(5, np.inf), np.full(5, -128, "int8"), np.zeros(5, bool)):
        for name in EXTREMES:
            check(name, be.asarray(a), a)


def test_sums_accumulate_widely(device):
    assert float(be.ones(20_000, dtype=be.float16).sum()) == 20_000
    assert float(be.ones(2**14, dtype=be.bfloat16).sum()) == 2**14
    assert float(be.full(LARGE, 1000, dtype=be.float16).mean()) == 1000
    ones = be.broadcast_to(be.ones(1, dtype=be.float32), (2**25,))
    assert float(ones.sum()) == 2**25
    assert int(be.full(LARGE, 255, dtype=be.uint8).sum()) == 255 * LARGE
    assert float(be.full(4, 2**62).mean()) == 2**62


def test_variance_of_values_far_from_zero(device):
    a = ordinary(LARGE) + np.float32(10_000)
    assert float(be.var(be.asarray(a))) == pytest.approx(a.astype("float64").var(), rel=1e-4)


def test_keywords(device):
    a = ordinary((6, 5), "int8")
    x = be.asarray(a)
    check("sum", x, a, dtype="int8")
    check("sum", x, a, dtype="float32", axis=0)
    check("prod", x, a, dtype="int16", axis=0)
    check("var", x, a, correction=1)
    check("std", x, a, correction=0.5, axis=0)


def test_no_elements(device):
    a = np.zeros((0, 3), "float32")
    x = be.asarray(a)
    with warnings.catch_warnings(action="ignore"):
        for name, axis in itertools.product(["sum", "prod", "mean", "var", "any", "all"], [0, 1]):
            assert_same(getattr(be, name)(x, axis=axis), getattr(np, name)(a, axis=axis))
        assert_same(be.var(be.ones(1), correction=1), np.var(np.ones(1), correction=1))
    for name in EXTREMES:
        assert getattr(be, name)(x, axis=1).shape == (0,)
        with pytest.raises(ValueError, match=f"^{name}: "):
            getattr(be, name)(x, axis=0)


@pytest.mark.parametrize("name", REDUCTIONS)
def test_methods_and_numpy_functions(name):
    a = ordinary((3, 4), "float64")
    x = be.asarray(a)
    expected = getattr(a, name)(1, keepdims=True)
    for result in (getattr(x, name)(1, keepdims=True), getattr(np, name)(x, 1, keepdims=True)):
        assert isinstance(result, be.Array)
        np.testing.assert_allclose(np.asarray(result), expected, rtol=1e-13, strict=True)


def test_methods_take_numpys_keywords():
    x = be.asarray([1, 2, 4], dtype=be.float32)
    assert x.mean(dtype=be.float64).item() == 7 / 3
    assert np.var(x, ddof=1, dtype="float64").item() == pytest.approx(7 / 3, rel=1e-15)


def test_results_repeat_at_any_thread_count(run_script):
    script = """
        import numpy as np, breakeven as be
        a = np.random.default_rng(0).standard_normal((1500, 1501), dtype="float32")
        x = be.asarray(a, device="cpu")
        print([be.sum(be.sin(x), axis=axis).tobytes().hex() for axis in (None, 0, 1)])
    """
    assert len({run_script(script, BREAKEVEN_THREADS=count) for count in ("1", "2", "7")}) == 1


@pytest.mark.parametrize("name", ["sum", "argmax"])
def test_past_2_to_the_31_elements(place, name):
    rows, columns = 2**15 + 1, 2**16
    last_row = be.zeros((rows, 1), dtype=be.int8, device=place)
    last_row[-1] = 1
    x = last_row + be.ones(columns, dtype=be.int8)
    expected = {"sum": (rows + 1) * columns, "argmax": 2**31}
    assert int(getattr(be, name)(x)) == expected[name]


def test_storing_past_2_to_the_31_elements(cuda):
    with be.use_device(cuda):
        x = be.ones(2**31 + 9, dtype=be.int8)
        x[-2] = 5
        y = x + x
        be.eval(y)
        assert (y[-4:] + 0).tolist() == [2, 2, 10, 2]
        assert int(y.argmax()) == 2**31 + 7
    del x, y
    be.release_memory()
