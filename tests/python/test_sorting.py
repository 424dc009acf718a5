"""sort, argsort, searchsorted, isin and unique_*, against NumPy."""

import numpy as np
import pytest
from oracle import BFLOAT16, COMPLEXES, DTYPES, FLOATS, assert_same, is_inexact, ordinary, special

import breakeven as be


def awkward(shape, dtype, seed=0):
    """Ordinary values, mixed with many repeats of special ones."""
    dtype = np.dtype(dtype)
    random = np.random.default_rng(seed)
    pool = special(dtype)
    if dtype.kind == "c":
        parts = [0.0, -0.0, 1, -2, np.inf, -np.inf, np.nan, -np.nan]
        pool = np.array([complex(real, imaginary) for real in parts for imaginary in parts], dtype)
    elif is_inexact(dtype):
        pool = np.append(pool, -pool[-1:])
    picked = pool[random.integers(len(pool), size=shape)]
    return np.where(random.random(shape) < 0.5, picked, ordinary(shape, dtype, seed))


def comparable(a):
    """NumPy puts bfloat16's NaN anywhere."""
    return a.astype("float32") if a.dtype == BFLOAT16 else a


def order_of(a, axis=-1, descending=False):
    a = comparable(a)
    if descending:
        a = -a if is_inexact(a.dtype) else ~a
    return np.argsort(a, axis=axis, kind="stable")


def check_sorts(a, axis=-1, descending=False):
    order = order_of(a, axis, descending)
    expected = np.take_along_axis(a, order, axis)
    x = be.asarray(a)
    assert_same(be.argsort(x, axis=axis, descending=descending), order)
    result = be.sort(x, axis=axis, descending=descending)
    assert (result.shape, result.tobytes()) == (a.shape, expected.tobytes())
    unstable = be.sort(x, axis=axis, descending=descending, stable=False)
    assert_same(unstable, expected, signed_zeros=False)
    assert x.tobytes() == a.tobytes()


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype_sorts_stably_with_nan_last(device, dtype):
    for shape in [(1,), (7,), (700,), (37, 9), (3, 300)]:
        for descending in (False, True):
            check_sorts(awkward(shape, dtype), descending=descending)


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "float64", "complex128"])
def test_rows_long_enough_for_several_threads(device, dtype):
    check_sorts(awkward((40_001,), dtype))
    check_sorts(ordinary((2, 9000), dtype), descending=True)


def test_every_short_length(device):
    for length in [*range(1, 70), 127, 128, 129, 255, 256, 257]:
        check_sorts(ordinary((19, length), "float32" if length % 3 else "float64", seed=length))


@pytest.mark.parametrize("dtype", ["uint32", "int32", "uint64", "float64"])
def test_lengths_around_each_padded_size(place, dtype):
    """The bitonic sort pads with the largest word, which the data may hold too."""
    random = np.random.default_rng(0)
    for size in [factor << power for factor in (2, 3) for power in range(4, 12)]:
        for length in size - 17, size - 1, size, size + 1:
            a = random.integers(256, size=(length, np.dtype(dtype).itemsize), dtype="uint8")
            a[random.random(length) < 0.05] = 255
            a = a.view(dtype).ravel()
            result = be.sort(be.asarray(a, device=place))
            assert result.tobytes() == a[order_of(a)].tobytes(), length


COUNT = 33_000
RISING = np.arange(COUNT)
SHUFFLED = np.random.default_rng(0).permutation(COUNT)
PATTERNS = {
    "equal": np.zeros(COUNT),
    "rising": RISING,
    "falling": -RISING,
    "two values": (RISING % 2).astype("float32"),
    "mostly the largest": np.minimum(SHUFFLED, 300).astype("int32"),
    "last bits only": 1 + SHUFFLED % 1000 * 2.0**-52,
    "close, with outliers": np.append(SHUFFLED // 3, [-(2**63), 2**63 - 1]),
    "clusters in clusters": (SHUFFLED % 3 << 61) + (SHUFFLED % 5 << 12) + SHUFFLED % 7,
    "every int16": np.append(np.arange(2**16 + 50), RISING % 100).astype("int16"),
    "one real part": 1 + 1j * (SHUFFLED % 100),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns(device, pattern):
    check_sorts(PATTERNS[pattern])


@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_any_axis(device, axis):
    check_sorts(awkward((5, 18, 3), "float32"), axis)
    check_sorts(np.zeros((2, 0, 3), "int16"), axis)


def test_views_pending_values_and_shared_memory(device):
    a = ordinary((20, 30), "float64")
    x = be.asarray(a)
    assert_same(be.sort(x.T[::-2, 3:]), np.sort(a.T[::-2, 3:]))
    assert_same(be.sort(x[4]), np.sort(a[4]))
    assert_same(be.argsort(be.broadcast_to(x[0], (2, 30)), axis=0), np.indices((2, 30))[0])
    assert_same(be.sort(x * 2 + 1, axis=0), np.sort(a * 2 + 1, axis=0))
    assert np.asarray(be.sort(x, axis=0)).flags.c_contiguous
    view = np.asarray(x)
    result = be.sort(x)
    view[:] = 0
    assert_same(result, np.sort(a))


def test_any_byte_but_zero_is_true(device):
    x = be.asarray(np.array([7, 0, 1, 255, 0], "uint8").view("bool"))
    assert be.argsort(x).tolist() == [1, 4, 0, 2, 3]
    assert be.unique_counts(x).counts.tolist() == [2, 3]
    assert be.cumulative_sum(x).tolist() == [1, 1, 2, 3, 3]


@pytest.mark.parametrize("simd", ["baseline", "avx2"])
def test_other_instruction_sets(run_script, simd):
    script = """
        import numpy as np
        import breakeven as be
        for dtype in "float32", "float64":
            for shape in (50_000,), (700,), (1000,), (40, 11):
                a = np.random.default_rng(0).standard_normal(shape).astype(dtype)
                assert np.array_equal(be.sort(a), np.sort(a))
                assert np.array_equal(be.argsort(a), np.argsort(a, kind="stable"))
    """
    run_script(script, BREAKEVEN_SIMD=simd, BREAKEVEN_THREADS="5", BREAKEVEN_DEVICE="cpu")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_searchsorted(device, dtype):
    for length, shape in [
        (0, (3,)),
        (1, (70,)),
        (2, ()),
        (5, (0, 2)),
        (300, (9, 31)),
        (4000, (99,)),
    ]:
        a, values = awkward((length,), dtype), awkward(shape, dtype, seed=1)
        order = order_of(a)
        for side in ("left", "right"):
            expected = np.searchsorted(comparable(a[order]), comparable(values), side)
            assert_same(be.searchsorted(a[order], values, side=side), expected)
        assert_same(be.searchsorted(a, values, side="right", sorter=order), expected)


def test_searchsorted_promotes(device):
    small = be.asarray([-5, 1, 127], dtype="int8")
    numbers = [0.5, 1, True, 128, -129, 2**63, 2**70, -(2**70), np.nan]
    assert [be.searchsorted(small, n).item() for n in numbers] == [1, 1, 1, 3, 0, 3, 3, 0, 3]
    assert be.searchsorted(be.asarray([0, 2**64 - 1], dtype="uint64"), -1).item() == 0
    assert be.searchsorted(small, np.array([200, 0], "uint8")).tolist() == [3, 1]
    assert be.searchsorted(be.asarray([0.1], dtype="float32"), 0.1, side="right").item() == 1


def test_searchsorted_stays_in_bounds_of_unsorted_input(device):
    positions = np.asarray(be.searchsorted(ordinary(100), ordinary(500, seed=1)))
    assert 0 <= positions.min() < positions.max() <= 100


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_isin(device, dtype):
    values = awkward((40, 30), dtype)
    for members in [awkward((5, 4), dtype, 1), ordinary(30, dtype), values[0, :3], values[:0]]:
        expected = (values[..., None] == members.ravel()).any(axis=-1)
        assert_same(be.isin(values, members), expected)
        assert_same(be.isin(values, members, invert=True), ~expected)


def test_isin_with_numbers_and_mixed_dtypes(device):
    x = be.asarray([1, 44, -1], dtype="int8")
    assert be.isin(x, 44).tolist() == [False, True, False]
    assert be.isin(x, 300).tolist() == [False] * 3
    assert_same(be.isin(-1, x), True)
    assert be.isin(x, [1.0, 44.5]).tolist() == [True, False, False]
    assert be.isin(x, np.array([255], "uint8")).tolist() == [False] * 3
    top = np.array([2**64 - 1, 2**64 - 3, 0, 2**63], "uint64")
    assert be.isin(top, top[:2]).tolist() == [True, True, False, False]
    signed = np.array([-1, 0, 2**63 - 1])
    assert be.isin(top, signed).tolist() == [False, False, True, False]
    assert be.isin(signed, top, invert=True).tolist() == [True, False, True]
    assert be.isin(signed, 2**63).tolist() == [False] * 3


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_unique(device, dtype):
    for shape in [(), (0, 3), (1,), (30, 20)]:
        a = awkward(shape, dtype)
        _, indices, inverse, counts = np.unique(comparable(a), True, True, True, equal_nan=False)
        expected = {
            "values": a.ravel()[indices],
            "indices": indices,
            "inverse_indices": inverse.reshape(shape),
            "counts": counts,
        }
        assert_same(be.unique_values(a), expected["values"])
        for result in (be.unique_all(a), be.unique_counts(a), be.unique_inverse(a)):
            for name, field in result._asdict().items():
                assert_same(field, expected[name])


@pytest.mark.parametrize("dtype", FLOATS + COMPLEXES, ids=str)
def test_zeros_are_one_value_and_each_nan_is_its_own(host_device, dtype):
    values, counts = be.unique_counts(np.array([np.nan, -0.0, 0.0, np.nan, 0.0], dtype))
    assert_same(values, np.array([-0.0, np.nan, np.nan], dtype))
    assert counts.tolist() == [3, 1, 1]


@pytest.mark.sanitizer
def test_each_kernel_once(device):
    for shape, dtype in [((5000,), "float32"), ((5000,), "int64"), ((9, 7), "int8")]:
        check_sorts(awkward(shape, dtype))
    a = ordinary((3, 300), "int32")
    check_sorts(a)
    assert_same(be.unique_inverse(a).inverse_indices, np.unique_inverse(a).inverse_indices)
    for values in (a, a * 1.0):
        assert_same(be.isin(values, values[0, :50]), np.isin(a, a[0, :50]))
        assert_same(be.cumulative_sum(values, axis=1), np.cumsum(values, axis=1))
        assert_same(be.cumulative_prod(values, axis=0), np.cumprod(values, axis=0))


def test_arguments_follow_a_named_device(gpu):
    x = be.asarray([3, 1, 2], device=gpu)
    results = [be.sort(x), be.searchsorted([1, 2], x), be.isin(2, x), *be.unique_all(x)]
    results += [be.searchsorted(x, 2, sorter=[1, 2, 0]), be.isin([1.5], x), be.cumulative_sum(x)]
    assert {result.device for result in results} == {gpu}


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda x: be.sort(x, axis=1), be.AxisError, "sort: axis 1"),
        (lambda x: be.argsort(x, axis=-2), be.AxisError, "argsort: axis -2"),
        (lambda x: be.sort(x[0]), be.AxisError, "sort: axis -1"),
        (lambda x: be.sort(x, axis=1.0), TypeError, "axis"),
        (lambda x: be.searchsorted(x[None], 1), ValueError, r"one axis.*\(1, 3\)"),
        (lambda x: be.searchsorted(x, 1, side="up"), ValueError, "not 'up'"),
        (lambda x: be.searchsorted(x, 1, sorter=[0, 1]), ValueError, r"shape \(2,\)"),
        (lambda x: be.searchsorted(x, 1, sorter=[0, 1, 3]), ValueError, "holds 3"),
        (lambda x: be.searchsorted(x, 1, sorter=[0, 1, -1]), ValueError, "holds -1"),
        (lambda x: be.searchsorted(x, 1, sorter=x * 1.0), TypeError, "not float64"),
        (lambda x: be.isin(1, 2), TypeError, "both arguments are numbers"),
    ],
)
def test_errors(device, call, error, text):
    with pytest.raises(error, match=text):
        call(be.arange(3))
