"""Functions that find, pick, repeat and shift elements, against NumPy, and inspection."""

import inspect
import pickle
import re

import numpy as np
import pytest
from oracle import DTYPES, LARGE, NUMPY_DTYPES, assert_same, ordinary, special

import breakeven as be

CALLS = [
    *("take(x, [2, -1, 0])", "take(x, [[1], [0]], axis=1)", "take(x, 2, axis=-1)", "take(x, [])"),
    *("take(x, [True, False], axis=0)", "take(x[0, 0, 0], [0, 0])", "take(x[:0], [1], axis=1)"),
    *("take_along_axis(x, i, axis=1)", "take_along_axis(x, i[:1, :, :1], axis=1)"),
    *("take_along_axis(x[:1], i)", "take_along_axis(x, i[0, 0], axis=None)"),
    *("count_nonzero(x)", "count_nonzero(x, axis=(0, -1), keepdims=True)", "count_nonzero(x[:0])"),
    *("count_nonzero(x, axis=1)", "count_nonzero(x[0, 0, 0])", "count_nonzero(x, keepdims=True)"),
    *("repeat(x, 2)", "repeat(x, 3, axis=1)", "repeat(x, 0, axis=0)", "repeat(x, [2], axis=2)"),
    *("repeat(x, [0, 3, 0, 1], axis=1)", "repeat(x, [0, 0, 0], axis=0)", "repeat(x[0, 0, 0], 2)"),
    *("repeat(x[:0], [], axis=0)", "repeat(x, 1)", "tile(x[0, 0, 0], ())"),
    *("tile(x, 2)", "tile(x, (2, 1, 3))", "tile(x[0], (2, 1, 1, 2))", "tile(x, (0, 2))"),
    *("roll(x, 7)", "roll(x, -1, axis=1)", "roll(x, (1, 2, -13), axis=(0, 1, 2))", "roll(x, 0)"),
    *("roll(x, 1, axis=(0, 0, 2))", "roll(x, (1, 2), axis=1)", "roll(x[:0], 1, axis=0)"),
    *("roll(x[0, 0, 0], 1)", "roll(x, (1, 2))"),
    *("diff(x)", "diff(x, axis=1, n=2)", "diff(x, n=0)", "diff(x, n=9)", "diff(x[:0], n=2)"),
    *("diff(x, prepend=0)", "diff(x, axis=0, prepend=x[:2], append=x[0, 0, 0])"),
]


def both(call, **arrays):
    own = {name: be.asarray(array) for name, array in arrays.items()}
    return eval(f"be.{call}", {"be": be} | own), eval(f"np.{call}", {"np": np} | arrays)


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float64", "complex64"])
def test_calls(device, dtype):
    indices = np.random.default_rng(0).integers(-4, 4, (3, 4, 5))
    for call in CALLS:
        assert_same(*both(call, x=ordinary((3, 4, 5), dtype), i=indices))
        strided = call.replace("(x", "(x.T[::-1]")
        if "prepend=x" not in call:
            assert_same(*both(strided, x=ordinary((5, 4, 3), dtype), i=indices))


def test_large_calls(device):
    x = ordinary((500, 401), "int32")
    indices = np.random.default_rng(0).integers(0, 4, x.shape) * (x > 0)
    for call in [
        *("take(x, i[0], axis=1)", "take_along_axis(x, i, axis=0)", "repeat(x, i.reshape(-1))"),
        *("repeat(x, i[0] * 9, axis=1)", "repeat(x, 2)", "tile(x, (2, 2))", "diff(x, n=2)"),
        *("roll(x, (3, -5), axis=(0, 1))", "count_nonzero(x)", "count_nonzero(m)"),
    ]:
        assert_same(*both(call, x=x, i=indices, m=x > 0))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_what_counts_as_zero(device, dtype):
    values = special(dtype)
    expected = np.flatnonzero(values != 0)
    assert_same(be.nonzero(values)[0], expected)
    assert_same(be.count_nonzero(values), expected.size)


@pytest.mark.parametrize(
    "shape", [(0,), (3, 0), (127,), (128,), (129,), (7, 1, 40), (9, LARGE // 9)]
)
def test_nonzero(device, shape):
    for share in (0, 0.01, 0.5, 1):
        mask = np.random.default_rng(0).random(shape) < share
        for found, expected in [(be.nonzero(mask), mask), (be.where(be.asarray(mask).T), mask.T)]:
            assert isinstance(found, tuple)
            for indices, expected_indices in zip(found, expected.nonzero(), strict=True):
                assert_same(indices, expected_indices)


@pytest.mark.parametrize("axis", [0, -1, None])
def test_put_along_axis(device, axis):
    values = ordinary((4, 5))
    indices = np.array([3, 0, -1, 3]) if axis is None else np.array([[1], [0], [1], [-1]])
    x, expected = be.asarray(values), values.T.copy() if axis is None else values.copy()
    be.put_along_axis(x.T if axis is None else x, indices, indices * 2, axis=axis)
    np.put_along_axis(expected, indices, indices * 2, axis)
    assert_same(x.T if axis is None else x, expected)


@pytest.mark.parametrize("call", ["repeat(x, 1)", "tile(x, 1)", "roll(x, 0)", "diff(x, n=0)"])
def test_results_are_new_and_writable(host_device, call):
    x = be.ones(3)
    eval(f"be.{call}")[0] = 5
    assert x.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        ("take(x, [6])", IndexError),
        ("take(x, [0.5])", TypeError),
        ("take(x, [0], axis=2)", be.AxisError),
        ("take_along_axis(x, [0])", ValueError),
        ("take_along_axis(x, [[3]])", IndexError),
        ("take_along_axis(x, [[0.0]])", IndexError),
        ("take_along_axis(x, [[0]] * 3)", IndexError),
        ("put_along_axis([[1]], [[0]], 1)", TypeError),
        ("nonzero(x[0, 0])", ValueError),
        ("where(x, x)", TypeError),
        ("count_nonzero(x, axis=2)", be.AxisError),
        ("repeat(x, -1)", ValueError),
        ("repeat(x, [1, -1], axis=0)", ValueError),
        ("repeat(x, [1, 2])", ValueError),
        ("repeat(x, [1.0, 2.0], axis=0)", TypeError),
        ("repeat(x, 2**62)", ValueError),
        ("repeat(x, [2**63 - 1, 2**63 - 1, 3], axis=1)", ValueError),
        ("tile(x, (-1, 1))", ValueError),
        ("tile(x, (2**40, 2**40))", ValueError),
        ("roll(x, (1, 2), axis=(0, 1, 0))", ValueError),
        ("roll(x, 1, axis=2)", be.AxisError),
        ("diff(x, n=-1)", ValueError),
        ("diff(x[0, 0])", ValueError),
    ],
)
def test_errors(host_device, call, error):
    with pytest.raises(error, match=f"^{call.split('(')[0]}: "):
        eval(f"be.{call}", {"be": be, "x": be.ones((2, 3))})


def test_namespace():
    x = be.ones(1)
    assert x.__array_namespace__() is be
    assert x.__array_namespace__(api_version=be.__array_api_version__) is be
    with pytest.raises(ValueError, match="version"):
        x.__array_namespace__(api_version="2020.01")


def test_inspection():
    info, numpy_info = be.__array_namespace_info__(), np.__array_namespace_info__()
    assert info.capabilities() == numpy_info.capabilities()
    assert info.default_dtypes(device="cpu") == numpy_info.default_dtypes()
    for kind in (None, "bool", "numeric", ("unsigned integer", "real floating")):
        assert info.dtypes(kind=kind) == numpy_info.dtypes(kind=kind)
    assert len(info.dtypes()) == len(NUMPY_DTYPES) - 1
    assert info.devices() == ("auto", *be.devices())
    with be.use_device("cpu"):
        assert info.default_device() == "cpu"
    with pytest.raises(ValueError, match="tpu"):
        info.dtypes(device="tpu")


def test_public_functions_have_signatures():
    for name in dir(be):
        function = getattr(be, name)
        if callable(function) and not isinstance(function, type) and not name.startswith("_"):
            assert not re.search(r"\barg\d?\b", str(inspect.signature(function))), name
    assert str(inspect.signature(be.roll)) == "(x, /, shift, *, axis=None)"
    assert str(inspect.signature(be.eye)).startswith("(n_rows, n_cols=None, /, *, k=0, ")
    assert "max_version" in inspect.signature(be.ones(1).__dlpack__).parameters
    assert be.tile.__doc__ == "Repeats all of x along each axis."
    assert pickle.loads(pickle.dumps(be.sum)) is be.sum
