"""cumulative_sum and cumulative_prod, against NumPy."""

import numpy as np
import pytest
from oracle import DTYPES, assert_same, assert_within, is_inexact, ordinary, widened

import breakeven as be

PAIRS = [(be.cumulative_sum, np.cumulative_sum), (be.cumulative_prod, np.cumulative_prod)]


def factors(shape, dtype):
    """Values whose products neither vanish nor overflow."""
    if is_inexact(np.dtype(dtype)):
        return (1 + ordinary(shape, dtype) / 16).astype(dtype)
    return ordinary(shape, dtype) if dtype == np.bool_ else ordinary(shape, dtype) | 1


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(("ours", "theirs"), PAIRS, ids=["sum", "prod"])
def test_every_dtype_and_axis(device, ours, theirs, dtype):
    cases = [((300,), None), ((16,), 0), ((3, 33, 2), 1), ((17, 70), 0), ((4, 35), -1), ((1, 5), 0)]
    for shape, axis in cases:
        a = factors(shape, dtype)
        for include_initial in (False, True):
            options = {"axis": axis, "include_initial": include_initial}
            if is_inexact(dtype):
                ulps = 3 * shape[axis or 0] if dtype in ("float64", "complex128") else 1
                assert_within(ours(a, **options), theirs(widened(a), **options), dtype, ulps)
            else:
                assert_same(ours(a, **options), theirs(a, **options))


@pytest.mark.parametrize("source", ["bool", "int8", "uint16", "int64", "float32"])
def test_the_input_is_cast_to_the_dtype_first(device, source):
    a = (np.arange(1, 600) % 5 * 0.5 + 1).astype(source)
    for dtype in ["bool", "uint8", "int16", "uint32", "int64", "float64", "complex64"]:
        assert_same(be.cumulative_sum(a, dtype=dtype), np.cumulative_sum(a, dtype=dtype))
        assert_same(be.cumulative_prod(a[:9], dtype=dtype), np.cumulative_prod(a[:9], dtype=dtype))


@pytest.mark.parametrize(("ours", "theirs"), PAIRS, ids=["sum", "prod"])
def test_empty_arrays_no_axes_and_views(device, ours, theirs):
    for shape, axis in [((0,), 0), ((2, 0), 1), ((2, 0), 0), ((), None)]:
        for include_initial in (False, True):
            a = np.full(shape, 3, "int8")
            options = {"axis": axis, "include_initial": include_initial}
            assert_same(ours(a, **options), theirs(a, **options))
    a = ordinary((6, 8), "int64")
    assert_same(ours((be.asarray(a) + 1).T[::-2], axis=1), theirs((a + 1).T[::-2], axis=1))


def test_wide_arrays(device):
    for shape in [(3, 2500), (17, 1 << 17)]:
        a = ordinary(shape, "int8")
        assert_same(be.cumulative_sum(a, axis=0, dtype="int8"), np.cumsum(a, axis=0, dtype="int8"))


def test_narrow_floats_accumulate_in_float64(device):
    assert be.cumulative_sum(be.ones(20_000, dtype="float16"))[-1].item() == 20_000
    assert be.cumulative_sum(be.ones(4096, dtype="bfloat16"))[-1].item() == 4096
    a = np.append(np.float32(2**24), np.ones(100, "float32"))
    assert be.cumulative_sum(a)[-1].item() == 2**24 + 100


def test_special_values(device):
    a = np.array([-0.0] * 40 + [1, np.inf, 2, -np.inf] + [3] * 40)
    assert_same(be.cumulative_sum(a), np.cumsum(a))
    assert_same(be.cumulative_prod(a), np.cumprod(a))
    z = np.array([complex(np.inf, 1)])
    assert_same(be.cumulative_prod(z), z)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_a_product_overflows_only_where_the_running_product_does(device, dtype):
    assert_same(be.cumulative_prod(np.arange(5000, dtype=dtype)), np.zeros(5000, dtype))
    a = np.ones(600, dtype)
    a[[3, 300, 301, 500]] = [2.0**-1000, 2.0**1000, 2.0**1000, 2.0**-1020]
    assert_same(be.cumulative_prod(a), np.cumprod(a))


def test_a_long_sum_has_the_same_bits_at_any_thread_count(run_script):
    script = """
        import zlib
        import numpy as np
        import breakeven as be
        a = np.random.default_rng(0).random(1_100_001) ** 40
        sums = np.asarray(be.cumulative_sum(a, include_initial=True))
        assert np.allclose(sums[1:], np.cumsum(a), rtol=1e-10, atol=0)
        assert np.all(sums[1:] >= sums[:-1])
        print(zlib.crc32(sums))
    """
    one, three = (run_script(script, BREAKEVEN_THREADS=n, BREAKEVEN_DEVICE="cpu") for n in "13")
    assert one == three


def test_errors(device):
    with pytest.raises(ValueError, match=r"cumulative_sum: shape \(2, 2\) has several axes"):
        be.cumulative_sum(be.ones((2, 2)))
    with pytest.raises(be.AxisError, match="cumulative_prod: axis 1"):
        be.cumulative_prod(be.ones(2), axis=1)
