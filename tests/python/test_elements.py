"""The short cuts for single elements, small blocks and transposed operands."""

import operator
import weakref

import numpy as np
import pytest
from oracle import DTYPES, assert_same, computed, ordinary, special

import breakeven as be

BINARY = [operator.add, operator.sub, operator.mul, operator.truediv, operator.floordiv]
BINARY += [operator.mod, operator.pow, operator.and_, operator.lt, operator.eq, be.maximum]
BINARY += [be.atan2, be.logical_or]


def outcome(function, *operands):
    try:
        result = function(*operands)
    except (TypeError, ValueError, OverflowError) as error:
        return type(error)
    return result.dtype, result.tobytes()


@pytest.mark.parametrize("dtype", ["bool", "int8", "int64", "uint64", "float32", "float64"])
def test_scalars_give_the_bits_of_arrays(dtype):
    x = be.asarray(special(np.dtype(dtype))[::3].copy())
    for index in range(len(x)):
        scalar, array = x[index], x[index : index + 1]
        for function in (be.sin, be.sqrt, be.abs, be.isnan, be.floor, operator.neg, be.sign):
            assert outcome(function, scalar) == outcome(function, array)
        for function in BINARY:
            for other in (x[-1], x[0], True, 2, -3, 300, 2**63, 2**70, 2.0, 0.1, 2 + 1j):
                assert outcome(function, scalar, other) == outcome(function, array, other)
                assert outcome(function, other, scalar) == outcome(function, other, array)


def test_a_scalar_that_is_still_seen_is_not_reused():
    x = be.arange(100.0) + 0
    view, copy, shared = x[1][None], x[2].copy(), np.asarray(x[3])
    pending, reference = be.zeros(10**6) + x[4], weakref.ref(x[5])
    assert [float(element * 2) for element in x] == list(range(0, 200, 2))
    assert (view.tolist(), copy.item(), shared.item(), pending[7].item()) == ([1], 2, 3, 4)
    assert reference() is None


def test_a_reused_scalar_has_its_own_device():
    on_cpu, anywhere = be.ones(2, device="cpu"), be.ones(2, device="auto")
    assert [str(x[0].device) for x in (on_cpu, anywhere, on_cpu)] == ["cpu", "auto", "cpu"]


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_small_writes(host_device, dtype):
    expected = ordinary((6, 7), dtype)
    x = be.asarray(expected)
    earlier = x.copy()
    for m in (x, expected):
        m[1, -2] = m[0, 0]
        m[::-1][0, 3] = True
        m[1:3, 2:5] = 1
        m[3:, ::2] = m[0, :4]
        m[:2, 1:4] = m[3:, :2].T
        m[4:, 1:] = m[:2, :1]
        m[1:4, 1:4] = m[:3, :3]
    assert_same(x, expected)
    assert_same(earlier, ordinary((6, 7), dtype))


@pytest.mark.parametrize("dtype", ["uint8", "float16", "int32", "float64", "complex128"])
def test_transposed_operands(host_device, dtype):
    values, other = ordinary((2, 275, 531), dtype), ordinary((531, 275), "float32", seed=1)
    for work in [
        lambda x, y: x.mT.copy(),
        lambda x, y: x[0, ::-1, ::-1].T + y,
        lambda x, y: x[0].T - x[1, :, ::-1].T.astype("complex128"),
        lambda x, y: x.T + y[:, :, None],
        lambda x, y: (x[0] + y.T)[:, 3:20].T - 1,
        lambda x, y: x.reshape(-1, 25)[:, :19].T == 0,
    ]:
        assert_same(
            work(computed(values), computed(other)), work(values, other), signed_zeros=False
        )
    x = computed(values)
    x[0, :, 1:500:2] = x[1, :250, :275].T
    values[0, :, 1:500:2] = values[1, :250, :275].T
    assert_same(x, values)
