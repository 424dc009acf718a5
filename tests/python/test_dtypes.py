"""Dtypes, promotion and casts."""

import enum
import itertools
import pickle

import ml_dtypes
import numpy as np
import pytest
from oracle import (
    BFLOAT16,
    COMPLEXES,
    DTYPES,
    FLOATS,
    INTEGERS,
    NUMPY_DTYPES,
    assert_same,
    is_inexact,
    ordinary,
    special,
)

import breakeven as be

pytestmark = pytest.mark.wgsl


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_dtype_equals_its_other_spellings(dtype):
    ours = getattr(be, dtype.name)
    for spelling in (ours, dtype, dtype.type, dtype.name):
        assert ours == spelling
        assert spelling == ours
        assert be.zeros(1, dtype=spelling).dtype is ours
    assert [other for other in DTYPES if ours == other] == [dtype]
    assert ours not in (None, "text", np.floating, object)
    assert np.dtype(ours) == dtype
    assert (str(ours), ours.itemsize) == (dtype.name, dtype.itemsize)
    assert pickle.loads(pickle.dumps(ours)) is ours
    assert {ours: 1}[dtype.name] == 1


def test_python_types_are_dtypes():
    for kind in (bool, int, float, complex):
        assert be.zeros(1, dtype=kind).dtype == np.dtype(kind)


@pytest.mark.parametrize("dtype", FLOATS + COMPLEXES, ids=str)
def test_finfo(dtype):
    ours, theirs = be.finfo(be.zeros(1, dtype=dtype)), ml_dtypes.finfo(dtype)
    for field in ("bits", "eps", "max", "min", "smallest_normal"):
        assert getattr(ours, field) == float(getattr(theirs, field))
    assert ours.dtype == theirs.dtype


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_iinfo(dtype):
    ours, theirs = be.iinfo(getattr(be, dtype.name)), np.iinfo(dtype)
    assert (ours.bits, ours.min, ours.max) == (theirs.bits, theirs.min, theirs.max)


def test_isdtype():
    kinds = ["bool", "signed integer", "unsigned integer", "integral", "real floating"]
    kinds += ["complex floating", "numeric", ("bool", "integral"), np.dtype("int8")]
    for dtype, kind in itertools.product(NUMPY_DTYPES, kinds):
        assert be.isdtype(getattr(be, dtype.name), kind) == np.isdtype(dtype, kind)
    assert be.isdtype(be.bfloat16, "real floating")


def test_result_type_and_can_cast():
    for first, second in itertools.product(NUMPY_DTYPES, repeat=2):
        assert be.result_type(first, be.zeros(1, dtype=second)) == np.result_type(first, second)
        assert be.can_cast(first, second) == np.can_cast(first, second)
    for dtype, number in itertools.product(NUMPY_DTYPES, [True, 1, 1.0, 1j]):
        assert be.result_type(number, dtype) == np.result_type(number, dtype)
    for dtypes in itertools.permutations([np.int8, np.uint8, np.float16]):
        assert be.result_type(*dtypes) == np.result_type(*dtypes)
    assert be.result_type(be.bfloat16, be.float16) == be.float32
    assert be.result_type(be.bfloat16, be.int8, 1.0) == be.bfloat16


@pytest.mark.parametrize("name", ["add", "divide", "equal", "logical_or", "floor_divide", "hypot"])
def test_arrays_promote(host_device, name):
    for first, second in itertools.product(NUMPY_DTYPES, repeat=2):
        a, b = np.array([3, 0, 12]).astype(first), np.array([4, 1, 16]).astype(second)
        try:
            expected = getattr(np, name)(a, b)
        except TypeError:
            continue
        result = getattr(be, name)(be.asarray(a), be.asarray(b))
        assert result.dtype == expected.dtype, (first, second)
        np.testing.assert_allclose(np.asarray(result), expected, rtol=1e-3)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_python_numbers_are_weak_and_numpy_scalars_are_not(host_device, dtype):
    a = ordinary(5, dtype)
    for number in (True, 3, 0.1, 2j, np.int8(3), np.float32(0.1), np.float64(0.1), np.array(3)):
        assert_same(be.asarray(a) + number, a + number)
        assert_same(number + be.asarray(a), number + a)


def test_numbers_alone_and_subclasses(host_device):
    assert_same(be.add(1, 2.5), np.add(1, 2.5))
    assert_same(be.sqrt(4), np.sqrt(4))
    assert_same(be.where(be.asarray([True, False]), 1, 2.5), np.array([1, 2.5]))
    level = enum.IntEnum("Level", ["low", "high"])
    assert_same(be.arange(3) + level.high, np.arange(3) + 2)
    assert_same(be.ones(2, dtype=be.bfloat16) * BFLOAT16.type(3), np.full(2, 3, BFLOAT16))


def test_integer_scalars_must_fit(device):
    x = be.asarray([1, 2], dtype=be.uint8)
    for number in (256, -1, 2**64, -(2**70)):
        with pytest.raises(OverflowError, match=r"^add: .*uint8"):
            x + number
    assert_same(be.ones(2) * 2**70, np.ones(2) * 2**70)
    assert_same(x / 1000, np.array([1, 2], "uint8") / 1000)
    assert_same(be.zeros(2, dtype=be.uint64) + (2**64 - 1), np.full(2, 2**64 - 1, "uint64"))


@pytest.mark.parametrize("name", ["less", "equal", "greater_equal"])
def test_integer_comparisons_are_exact(device, name):
    signed = np.array([-1, 2**63 - 1, 2**53 + 1, 5])
    unsigned = np.array([2**64 - 1, 2**63, 2**53, 5], "uint64")
    small = np.array([-128, 0, 127], "int8")
    pairs = [(signed, unsigned), (unsigned, signed), (unsigned, -1), (signed, 2**63)]
    for a, b in [*pairs, (small, 128), (-129, small), (small, 2**80), (small, -(2**80))]:
        operands = [be.asarray(x) if isinstance(x, np.ndarray) else x for x in (a, b)]
        assert_same(getattr(be, name)(*operands), getattr(np, name)(a, b))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(device, source):
    values = np.concatenate([special(source), ordinary(100, source)])
    for target in DTYPES:
        a = values
        if is_inexact(source) and target.kind in "iu":  # Only casts within range are defined.
            real = a.real.astype(np.float64)
            a = a[(real > np.iinfo(target).min - 1) & (real < np.iinfo(target).max)]
        expected = a.real if source.kind == "c" and target.kind not in "bc" else a
        if BFLOAT16 in (source, target) and target.kind != "c" and source.kind != "c":
            expected = expected.astype(np.float64)
        assert_same(be.asarray(a).astype(target), expected.astype(target), [a])


def test_float16_is_rounded_once(device):
    just_above_a_tie = np.array([1 + 2.0**-11 + 2.0**-40])
    assert_same(be.asarray(just_above_a_tie).astype(be.float16), np.float16([1 + 2.0**-10]))


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_every_16_bit_float_survives_a_round_trip(device, dtype):
    a = np.arange(2**16).astype("uint16").view(dtype)
    wide = be.asarray(a).astype(be.float32)
    assert_same(wide, a.astype("float32"))
    assert_same(wide.astype(dtype), a)


def test_astype_copies_unless_told_not_to(device):
    x = be.zeros(3)
    assert be.astype(x, be.float64, copy=False) is x
    be.astype(x, be.float64)[0] = 1
    assert_same(x, np.zeros(3))
    assert be.astype(x, be.int8, device="cpu").device == "cpu"
