import numpy as np
import pytest
from oracle import DTYPES, assert_same, assert_within, computed, is_inexact, ordinary, widened

import breakeven as be

pytestmark = pytest.mark.wgsl


def check(result, a, b):
    dtype = np.result_type(a, b)
    if not is_inexact(dtype):
        assert_same(result, a @ b)
        return
    a, b = widened(a.astype(dtype)), widened(b.astype(dtype))
    ulps = 1 if dtype.itemsize == 2 else 8
    assert_within(result, a @ b, dtype, ulps, scale=np.abs(a) @ np.abs(b))


def operands(first_shape, second_shape, dtype="float32"):
    a, b = ordinary(first_shape, dtype), ordinary(second_shape, dtype, seed=1)
    return computed(a), computed(b), a, b


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(device, dtype):
    for shapes in [((3, 2), (2, 4)), ((2, 33, 65), (65, 17))]:
        x, y, a, b = operands(*shapes, dtype)
        check(x @ y, a, b)


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize(
    "shapes",
    [
        *(((5,), (5,)), ((5,), (5, 3)), ((3, 5), (5,)), ((5,), (2, 5, 3)), ((2, 3, 5), (5,))),
        *(((1, 1), (1, 1)), ((4, 1), (1, 6)), ((2, 3, 4), (2, 4, 5)), ((3, 4), (2, 4, 5))),
        *(((2, 1, 3, 4), (5, 4, 2)), ((1000, 3, 3), (1000, 3, 3)), ((20_001, 3), (3, 16))),
        *(((0, 3), (3, 2)), ((2, 0), (0, 3)), ((0, 2, 3), (3, 2)), ((301, 257), (257, 199))),
    ],
    ids=str,
)
def test_shapes(device, shapes, dtype):
    x, y, a, b = operands(*shapes, dtype)
    check(be.matmul(x, y), a, b)


LAYOUTS = {
    "transposed": lambda _, x: x.mT[:, :24, :24],
    "inner": lambda _, x: x[:, 1:25, 3:27],
    "stepped": lambda _, x: x[:, ::2, ::2],
    "reversed": lambda _, x: x[::-1, 23::-1, 23::-1],
    "repeated": lambda xp, x: xp.broadcast_to(x[0, 0, :24], (3, 24, 24)),
    "pending": lambda _, x: x[:, :24, :24] * 2,
}


@pytest.mark.sanitizer
@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(device, name):
    x, y, a, b = operands((3, 48, 48), (3, 24, 24))
    ours, theirs = LAYOUTS[name](be, x), LAYOUTS[name](np, a)
    check(ours @ y, theirs, b)
    check(y @ ours, b, theirs)


def test_mixed_operands(device):
    a, b = ordinary((3, 4), "int16"), ordinary((4, 2), "float32")
    for result in (be.asarray(a) @ be.asarray(b), a @ be.asarray(b), be.asarray(a) @ b):
        check(result, a, b)


def test_in_place(device):
    x, y, a, b = operands((3, 4), (4, 4), "int32")
    row = x[0]
    x @= y
    assert_same(row, (a @ b)[0])


def test_float32_keeps_all_its_bits(device):
    x = be.full((512, 512), 1 + 2**-12, dtype=be.float32)
    assert_same(x @ be.eye(512, dtype=be.float32), np.full((512, 512), 1 + 2**-12, "float32"))


def test_float16_accumulates_in_float32(device):
    ones = be.ones((8, 20_000), dtype=be.float16)
    assert_same(ones @ ones.T, np.full((8, 8), 20_000, "float16"))


def test_nan_survives_a_zero_and_a_relu(device):
    a = np.ones((40, 40), "float32")
    a[3, 5] = np.nan
    zeros = np.zeros_like(a)
    assert_same(be.maximum(be.asarray(a) @ be.asarray(zeros) - 1, 0), np.maximum(a @ zeros - 1, 0))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("first_shape", [(601, 33), (3, 201, 33)], ids=str)
def test_bias_and_relu_run_in_the_same_step(device, first_shape, dtype):
    # Small whole numbers make every order of summation exact.
    a, b, bias = (np.round(ordinary(shape)) for shape in (first_shape, (33, 515), (515,)))
    x, y, z = (computed(array.astype(dtype)) for array in (a, b, bias))
    with be.explain() as report:
        result = be.maximum(x @ y + z, 0)
        be.eval(result)
    assert len(report.steps) == 1, report
    assert "matmul" in report.steps[0].name
    assert_same(result, np.maximum(a @ b + bias, 0).astype(dtype), signed_zeros=False)
