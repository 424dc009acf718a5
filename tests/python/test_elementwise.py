"""Every op of the table, for every dtype."""

import inspect
import operator
import re
from pathlib import Path

import numpy as np
import pytest
from oracle import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    assert_same,
    assert_within,
    is_inexact,
    is_subnormal,
    ordinary,
    require,
    same_values,
    special,
    widened,
)

import breakeven as be

pytestmark = pytest.mark.wgsl
TABLE = Path(__file__).parents[2] / "include" / "breakeven" / "detail" / "op_table.inc"
OPS = sorted(re.findall(r"^BREAKEVEN_OP\((\w+),", TABLE.read_text(), re.MULTILINE))
ROUNDED = {
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "exp", "expm1"),
    *("hypot", "log", "log10", "log1p", "log2", "logaddexp", "pow", "sin", "sinh", "tan", "tanh"),
}
ROUNDED_IF_COMPLEX = {"abs", "divide", "multiply", "reciprocal", "sign", "sqrt", "square"}
ORDERINGS = {"greater", "greater_equal", "less", "less_equal", "maximum", "minimum"}
REAL_ULPS = 4
COMPLEX_ULPS = 8


def arity(name):
    return len(inspect.signature(getattr(be, name)).parameters)


def operands_for(name, dtype):
    """All combinations of special values, then ordinary ones, to a length with a ragged tail."""
    grids = np.meshgrid(*[special(dtype)] * min(arity(name), 2))
    operands = [
        np.concatenate([grid.ravel(), ordinary(1001, dtype, seed)])
        for seed, grid in enumerate(grids)
    ]
    if name == "where":
        return [np.roll(operands[0], 5), *operands]
    if name == "pow" and dtype.kind == "i":
        operands[1] &= np.iinfo(dtype).max
    if name == "reciprocal" and not is_inexact(dtype):
        operands[0][operands[0] == 0] = 1  # NumPy's result is undefined.
    if dtype.kind == "c" and name in ("divide", "reciprocal", "pow"):
        # Poles and branch cuts have a test of their own.
        regular = np.all([(array.real != 0) & (array.imag != 0) for array in operands], axis=0)
        operands = [array[regular] for array in operands]
    return operands


def numpy_result(name, operands):
    """NumPy's result, or None where we define none."""
    dtype = operands[-1].dtype
    if dtype.kind == "c" and name in ORDERINGS:
        return None
    if name == "positive" and dtype.kind == "b":
        return None  # NumPy has one from 2.6 on; the Array API has none.
    if name == "round" and dtype.kind == "b":
        return operands[0]  # NumPy makes these float16, unlike the other roundings.
    if dtype == BFLOAT16 and name not in ("nextafter", "where"):
        result = numpy_result(name, [array.astype(np.float32) for array in operands])
        return result.astype(dtype) if result is not None and result.dtype.kind == "f" else result
    try:
        return getattr(np, name)(*operands)
    except TypeError:
        return None


def check_op(name, dtype, device):
    operands = operands_for(name, dtype)
    expected = numpy_result(name, operands)
    if device == "webgpu" and expected is not None:  # It may take subnormal numbers for zero.
        kept = ~np.any([is_subnormal(array) for array in (*operands, expected)], axis=0)
        *operands, expected = (array[kept] for array in (*operands, expected))
    arrays = [be.asarray(operand) for operand in operands]
    if expected is None:
        with pytest.raises(TypeError, match=f"^{name}: .*{dtype.name}"):
            getattr(be, name)(*arrays)
        return
    result = getattr(be, name)(*arrays)
    is_complex = dtype.kind == "c"
    rounded = name in ROUNDED or (is_complex and name in ROUNDED_IF_COMPLEX)
    if not (rounded and is_inexact(expected.dtype)):
        # Which zero is the larger is not specified, and NumPy's processors differ on nextafter's.
        signed_zeros = name not in ("maximum", "minimum", "nextafter")
        assert_same(result, expected, operands, signed_zeros)
        return
    wide = [widened(array if is_complex else array.astype(expected.dtype)) for array in operands]
    exact = getattr(np, name)(*wide)
    scale = None
    if name == "logaddexp":  # Its two terms cancel near zero.
        scale = np.maximum(np.abs(exact), 1)
    if name == "pow" and is_complex:  # exp magnifies the error of its argument.
        scale = np.abs(exact) * (1 + np.abs(wide[1] * np.log(wide[0])))
    ulps = COMPLEX_ULPS if is_complex else REAL_ULPS
    assert_within(result, exact, expected.dtype, ulps, operands, scale)


def test_the_table_is_bound():
    assert len(OPS) >= 67
    assert {"abs", "add", "trunc", "where"} <= set(OPS)


@pytest.mark.parametrize("name", OPS)
def test_op_matches_numpy(device, name):
    failures = []
    for dtype in DTYPES:
        try:
            check_op(name, dtype, device)
        except AssertionError as failure:
            failures.append(f"{dtype}: {failure}")
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
@pytest.mark.parametrize(
    "name",
    [
        *("abs", "acos", "acosh", "asin", "asinh", "atan", "atanh", "cos", "cosh", "exp"),
        *("isfinite", "isinf", "isnan", "log", "sin", "sinh", "sqrt", "tan", "tanh"),
    ],
)
def test_complex_infinities_and_nans(device, name, dtype):
    parts = [0.0, -0.0, 2.0, -2.0, np.inf, -np.inf, np.nan]
    values = np.array([complex(real, imaginary) for real in parts for imaginary in parts], dtype)
    expected = getattr(np, name)(values)
    if name == "acosh":  # Older NumPy misses this case of the standard.
        expected.imag[(values.real == 0) & np.isnan(values.imag)] = np.pi / 2
    actual = np.asarray(getattr(be, name)(be.asarray(values)))
    for part in (np.real, np.imag):
        ours, theirs = part(actual), part(expected)
        # C leaves many signs open where the argument is not finite.
        ours, theirs = (np.where(np.isfinite(values), x, np.abs(x)) for x in (ours, theirs))
        good = np.isclose(ours, theirs, rtol=1e-5, atol=0, equal_nan=True)
        require(good, actual, expected, [values])


@pytest.mark.parametrize("dtype", COMPLEXES, ids=str)
def test_complex_poles_and_branch_cuts(device, dtype):
    values = np.array([1, -1, 1j, 1 + 1j, 0], dtype)
    zeros = np.zeros_like(values)
    assert_same(be.asarray(values) / be.asarray(zeros), values / zeros)
    assert_same(be.asarray(values) ** be.asarray(zeros), values**zeros, signed_zeros=False)
    assert_same(be.asarray(values) ** 2, values**2, signed_zeros=False)
    cut = np.array([complex(-4, 0.0), complex(-4, -0.0)], dtype)
    assert_same(be.sqrt(be.asarray(cut)), np.sqrt(cut))


BINARY_OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow"]
BINARY_OPERATORS += ["and_", "or_", "xor", "lshift", "rshift", "lt", "le", "eq", "ne", "gt", "ge"]


@pytest.mark.parametrize("name", BINARY_OPERATORS)
def test_operators_take_every_kind_of_operand(host_device, name):
    apply = getattr(operator, name)
    a, b = np.array([[5, 2, 7], [1, 3, 4]], "int32"), np.array([2, 2, 3], "int32")
    x, y = be.asarray(a), be.asarray(b)
    for ours, theirs in [(y, b), (b, b), (b.tolist(), b.tolist()), (3, 3), (np.int64(3),) * 2]:
        assert_same(apply(x, ours), apply(a, theirs))
        assert_same(apply(ours, x), apply(theirs, a))


def test_other_operators(host_device):
    a = np.array([-7, 0, 5], "int16")
    x = be.asarray(a)
    for apply in (operator.neg, operator.pos, operator.abs, operator.invert):
        assert_same(apply(x), apply(a))
    for ours, theirs in zip(divmod(x, 3), divmod(a, 3), strict=True):
        assert_same(ours, theirs)
    assert 5 in x
    assert 6 not in x
    assert None not in x


def test_foreign_operands_get_their_turn():
    class Unit:
        def __rmul__(self, other):
            return "reflected"

    x = be.ones(3)
    assert x * Unit() == "reflected"
    assert (x == None) is False  # noqa: E711
    with pytest.raises(TypeError, match="unsupported operand"):
        x + "text"
    with pytest.raises(TypeError, match="unsupported operand"):
        pow(x, 2, 5)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("exponent", [2, 3, -1, 0, 1, 0.5])
def test_scalar_powers(device, dtype, exponent):
    a = np.abs(ordinary(100, dtype))
    assert_within(be.asarray(a) ** exponent, widened(a) ** exponent, dtype, REAL_ULPS)


def test_negative_integer_power_is_an_error(device):
    x = be.asarray([1, 2, 3])
    for exponent in (-1, be.asarray([1, -1, 2])):
        with pytest.raises(ValueError, match=r"^pow: .*negative"):
            x**exponent


@pytest.mark.parametrize("dtype", [np.dtype("int16"), *FLOATS[::2]], ids=str)
def test_clip(device, dtype):
    a = special(dtype)
    low = ordinary(len(a), dtype)
    x = be.asarray(a)
    for bounds in [(-2, 3), (None, 3), (-2, None), (3, -2), (low, 100)]:
        assert_same(be.clip(x, *bounds), np.clip(a, *bounds), signed_zeros=False)
    assert_same(be.clip(x), a)


def test_clip_accepts_bounds_beyond_the_dtype(host_device):
    a = np.array([0, 100, 255], "uint8")
    assert_same(be.clip(be.asarray(a), min=-5, max=300), a)


@pytest.mark.parametrize(
    "shapes",
    [
        ((), ()),
        ((), (5,)),
        ((3, 1), (1, 4)),
        ((2, 1, 3), (7, 1)),
        ((0, 3), (1,)),
        ((1,) * 64, (2,)),
    ],
    ids=lambda shapes: f"{len(shapes[0])}-{shapes[1]}",
)
def test_broadcasting(device, shapes):
    a, b = (ordinary(shape, seed=seed) for seed, shape in enumerate(shapes))
    assert_same(be.asarray(a) - be.asarray(b), a - b)


def test_the_comparison_helper_sees_signs_and_nans():
    values = np.array([0.0, np.nan, 1.0])
    assert same_values(values, np.array([-0.0, np.nan, np.nan])).tolist() == [False, True, False]
    with pytest.raises(AssertionError):
        assert_within(be.asarray([1 + 5 * 2.0**-52]), np.ones(1, np.longdouble), "float64", 4)
