"""Work on transposed views, at sizes that every device cuts into tiles."""

import numpy as np
import pytest
from oracle import assert_same, computed, ordinary

import breakeven as be

ITEM_SIZES = ["uint8", "int16", "float32", "float64", "complex64", "complex128"]


def transposed(xp, x):
    return xp.asarray(x.mT, copy=True)


@pytest.mark.sanitizer
@pytest.mark.parametrize("shape", [(256, 128), (261, 131), (3, 130, 97), (11_003, 3)], ids=str)
@pytest.mark.parametrize("dtype", ITEM_SIZES)
def test_copies(device, dtype, shape):
    a = ordinary(shape, dtype)
    assert_same(transposed(be, computed(a)), a.mT)


FORMS = {
    "part": lambda _, x: x[3:, 1:-2].T + 1,
    "quarter turn": lambda _, x: x[:, ::-1].T + 1,
    "quarter turn back": lambda _, x: x[::-1].T + 1,
    "symmetric part": lambda _, x: x.T + x,
    "three inputs": lambda _, x: x[:, 2:].T - x[:, 1:-1].T + x[:, :-2].T,
    "opposite ways": lambda _, x: x.T - x[:, ::-1].T,
    "row and column": lambda _, x: x.T + x[0] - x[:, :1],
    "triangle": lambda xp, x: xp.tril(x.T),
    "narrowing": lambda _, x: x.T > 9,
    "widening": lambda _, x: x.T.astype("complex128"),
    "reversed axes": lambda _, x: x.reshape(195, 3, 65).T + 1,
    "four axes": lambda xp, x: xp.permute_dims(x.reshape(3, 65, 3, 65), (2, 3, 0, 1))[:, 1:] + 1,
    "few rows": lambda _, x: x.reshape(-1, 13)[:, :12].T + 1,
}


@pytest.mark.parametrize("dtype", ["int8", "float32"])
@pytest.mark.parametrize("name", FORMS)
def test_forms(device, name, dtype):
    a = ordinary((195, 195), dtype)
    assert_same(FORMS[name](be, computed(a)), FORMS[name](np, a))


LONG_FORMS = {
    "two inputs": lambda x: x[:, 1:].T - x[:, :-1].T,
    "wider result": lambda x: x.T.astype("int16"),
    "narrower result": lambda x: x.T > 9,
    "few rows": lambda x: x.reshape(-1, 3).T + 1,
}


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["int8", "int16", "float32"])
@pytest.mark.parametrize("name", LONG_FORMS)
def test_long_rows_of_odd_length(device, name, dtype):
    a = ordinary((1101, 135), dtype)
    assert_same(LONG_FORMS[name](computed(a)), LONG_FORMS[name](a))


@pytest.mark.sanitizer
@pytest.mark.parametrize("length", [249, 1101])
@pytest.mark.parametrize("dtype", ITEM_SIZES)
def test_writes_touch_only_their_target(device, dtype, length):
    a = ordinary((length, 137), dtype)
    for start in range(1, 5):
        expected = np.ones((139, length + 6), dtype)
        x = computed(expected)
        x[1:-1, start : start + length] = computed(a).T
        expected[1:-1, start : start + length] = a.T
        assert_same(x, expected)


def test_results_travel_in_chunks(gpu):
    a = ordinary((1501, 1499))
    assert_same(transposed(be, computed(a, device=gpu)), a.T)
