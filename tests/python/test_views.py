"""Views, indexing, assignment and in-place operators."""

import itertools
import operator

import numpy as np
import pytest
from oracle import LARGE, assert_same, ordinary

import breakeven as be

pytestmark = pytest.mark.wgsl
INDICES = [
    *np.s_[0, -1, :, ..., None, 1:, ::-1, ::2, 3:0:-2, 5:2, -100:100, 100:-100:-1],
    *np.s_[(), (1, 2), (1, 2, 3), (1, 2, 3, ...), (..., -2), (None, 1, ..., None)],
    np.s_[1:3, ::-2, 1::3],
    np.s_[:, None, 2],
    np.s_[np.int8(1), np.int64(1) :],
    np.s_[-(2**70) : 2**70 : 2**70, :: -(2**70)],
]

VIEWS = {
    "T": lambda _, x: x.T,
    "mT": lambda _, x: x.mT,
    "real": lambda _, x: x.real,
    "reshape": lambda xp, x: xp.reshape(x, (-1, 6)),
    "reshape method": lambda _, x: x.reshape(2, 2, 30),
    "reshape strided": lambda _, x: x[::2].reshape((2, 30), copy=False),
    "permute_dims": lambda xp, x: xp.permute_dims(x, (2, 0, -2)),
    "matrix_transpose": lambda xp, x: xp.matrix_transpose(x),
    "moveaxis": lambda xp, x: xp.moveaxis(x, (0, 1), (-1, 0)),
    "expand_dims": lambda xp, x: xp.expand_dims(x, axis=(0, -1)),
    "squeeze": lambda xp, x: xp.squeeze(x[:1, :, :1], axis=0),
    "flip": lambda xp, x: xp.flip(x),
    "flip axis": lambda xp, x: xp.flip(x, axis=1),
    "unstack": lambda xp, x: xp.unstack(x, axis=2)[1],
    "iteration": lambda _, x: list(x)[2],
}


def pair(shape, dtype="float32"):
    a = ordinary(shape, dtype)
    return be.asarray(a), a


def test_indexing(device):
    x, a = pair((4, 5, 6))
    for index in INDICES:
        assert_same(x[index], a[index])
        assert_same((x + 1)[index], (a + 1)[index])


def test_assignment(device):
    for index in INDICES:
        x, a = pair((4, 5, 6))
        source = ordinary(np.shape(a[index]), "float64", seed=1)
        x[index] = be.asarray(source)
        a[index] = source
        assert_same(x, a)
        x[index] = a[index] = 7
        assert_same(x, a)


def test_every_small_slice():
    x, a = pair(4)
    bounds = [None, *range(-6, 7)]
    for bounds_and_step in itertools.product(bounds, bounds, [None, 2, 5, -1, -3]):
        index = slice(*bounds_and_step)
        assert x[index].tolist() == a[index].tolist(), index


@pytest.mark.parametrize("name", VIEWS)
def test_a_view_shares_elements_both_ways(device, name):
    x, a = pair((4, 5, 6))
    ours, theirs = VIEWS[name](be, x), VIEWS[name](np, a)
    assert_same(ours, theirs)
    x += 1
    a += 1
    assert_same(ours, theirs)
    ours[0] = theirs[0] = -5
    assert_same(x, a)


def test_what_is_no_view(device):
    x, a = pair((3, 4))
    copies = [x[1, 2], x.copy(), x.T.reshape(-1), be.reshape(x, 12, copy=True), +x]
    x[...] = 0
    for ours, theirs in zip(copies, [a[1, 2], a, a.T.reshape(-1), a.ravel(), a], strict=True):
        assert_same(ours, theirs)
        ours[...] = 9
    assert_same(x, np.zeros_like(a))


def test_an_integer_array_without_axes_is_an_index(device):
    x, a = pair((5, 3))
    assert_same(x[be.argmax(x[:, 0])], a[np.argmax(a[:, 0])])
    assert_same(x[be.asarray(2) :], a[2:])


def test_broadcast_views_are_read_only(device):
    x, a = pair((3, 1))
    wide, other = be.broadcast_arrays(x, be.zeros((2, 1, 4)))
    assert_same(wide, np.broadcast_to(a, (2, 3, 4)))
    assert other.shape == be.broadcast_shapes((3, 1), (2, 1, 4), ()) == (2, 3, 4)
    with pytest.raises(ValueError, match="read-only"):
        wide[0][0] = 1
    with pytest.raises(ValueError, match="read-only"):
        wide += 1
    x[0] = a[0] = 5
    assert_same(wide, np.broadcast_to(a, (2, 3, 4)))


def test_complex_parts_refuse_writes_that_would_be_lost(device):
    x, a = pair(4, "complex64")
    assert_same(x.real, a.real)
    assert_same(x.imag, a.imag)
    with pytest.raises(ValueError, match="read-only"):
        x.real[0] = 1


def test_assignment_converts_and_broadcasts(device):
    x, a = pair((3, 4), "int64")
    for source in (2.9, True, [2**62 + 1, 1.5, 2, 3], np.float32(-3.5), np.ones((1, 1, 3, 1))):
        x[:] = a[:] = source
        assert_same(x, a)


@pytest.mark.parametrize(
    "name",
    [
        *("iadd", "isub", "imul", "ifloordiv", "imod", "ipow"),
        *("iand", "ior", "ixor", "ilshift", "irshift"),
    ],
)
def test_in_place_operators(device, name):
    apply = getattr(operator, name)
    x, a = pair((4, 6), "int32")
    other = np.array([1, 2, 3], "int64")
    view = x[1:, ::2]
    assert apply(view, be.asarray(other)) is view
    apply(a[1:, ::2], other)
    assert_same(x, a)


def test_in_place_keeps_the_dtype(device):
    x, a = pair(9)
    b = ordinary(9, "float64", seed=1)
    x /= b
    a /= b
    assert_same(x, a)


@pytest.mark.parametrize("size", [20, LARGE])
def test_overlapping_writes(device, size):
    x, a = pair(size)
    for array in (x, a):
        array[1:] = array[:-1]
        array[:-3] += array[3:]
        array[::-1] = array
        array -= array[5:6]
        array *= array
    assert_same(x, a)


@pytest.mark.parametrize("side", [100, 700])
def test_adding_the_transpose_in_place(device, side):
    x = be.arange(side * side).reshape(side, side)
    a = np.arange(side * side).reshape(side, side)
    x += x.T
    assert_same(x, a + a.T)
    assert int(x.sum()) == side**2 * (side**2 - 1)


@pytest.mark.parametrize("size", [5, LARGE])
def test_pending_results_do_not_see_later_writes(device, size):
    x, a = pair(size)
    doubled, total, part = x * 2, x.max(), x[1:] + 0
    x[2] = 100
    x += 1
    assert_same(doubled, a * 2)
    assert_same(total, a.max())
    assert_same(part, a[1:])
