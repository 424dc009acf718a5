"""Array as a Python object."""

import ast
import contextlib
import copy
import gc
import importlib.resources
import operator
import pickle
import sys
import weakref

import numpy as np
import pytest
from oracle import DTYPES, assert_same, ordinary, special

import breakeven as be


def test_attributes():
    x = be.zeros((2, 3), dtype=be.int16)
    assert (x.shape, x.ndim, x.size, x.itemsize, x.nbytes, len(x)) == ((2, 3), 2, 6, 2, 12, 2)
    assert [row.shape for row in reversed(x)] == [(3,), (3,)]
    assert list(be.zeros((0, 3))) == []


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_python_numbers(device, dtype):
    a = special(dtype)
    x = be.asarray(a)
    assert repr(x.tolist()) == repr([value.item() for value in x]) == repr(a.tolist())
    assert [bool(value) for value in x] == [bool(value) for value in a]
    assert x[::-1].tobytes() == a[::-1].tobytes()


def test_conversions():
    assert int(be.asarray(-2.9)) == -2
    assert type(int(be.asarray(True))) is int
    assert int(be.asarray(2**64 - 1)) == 2**64 - 1
    assert float(be.asarray(3, dtype=be.int8)) == 3.0
    assert complex(be.asarray(1 + 2j)) == 1 + 2j
    assert "abc"[be.asarray(1)] == "b"
    assert round(be.asarray(2.567), 1) == 2.6
    assert be.ones((1, 1)).item() == 1
    assert be.zeros((2, 0, 3)).tolist() == [[], []]
    assert be.asarray(5).tolist() == 5


@pytest.mark.parametrize(
    ("convert", "value", "error"),
    [
        *((bool, [1, 2], ValueError), (bool, [], ValueError), (float, [1.0], TypeError)),
        *((float, 1j, TypeError), (int, 1j, TypeError), (int, be.nan, ValueError)),
        *((int, be.inf, OverflowError), (complex, [1, 2], TypeError), (len, 1, TypeError)),
        *((operator.index, 1.0, TypeError), (operator.index, True, TypeError)),
        *((iter, 1, TypeError), (hash, 1, TypeError), (be.Array.item, [1, 2], ValueError)),
    ],
)
def test_conversions_that_fail(convert, value, error):
    with pytest.raises(error):
        convert(be.asarray(value))


def test_text():
    x = be.asarray([[1, 2], [3, 4]], dtype=be.int8)
    assert repr(x) == "Array([[1, 2],\n       [3, 4]], dtype=int8)"
    assert str(x) == f"{x}" == "[[1, 2],\n [3, 4]]"
    assert repr(be.asarray(True, device="cpu")) == "Array(True, dtype=bool, device='cpu')"
    assert repr(be.zeros((0, 3))) == "Array([], shape=(0, 3), dtype=float64)"
    assert f"{be.asarray(2.5):6.2f}" == "  2.50"
    assert str(be.asarray(0.1, dtype=be.float32)) == "0.1"


def test_text_of_a_huge_array_is_short(device):
    text = repr(be.broadcast_to(be.arange(10**4), (10**8, 10**4)))
    assert "..." in text
    assert "9999" in text
    assert len(text) < 1000


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_pickle(dtype):
    for shape in [(), (0, 2), (3, 4)]:
        a = ordinary(shape, dtype)
        restored = pickle.loads(pickle.dumps(be.asarray(a, device="cpu").T))
        assert_same(restored, a.T)
        assert restored.device == "cpu"


def test_copies_are_independent(device):
    x = be.zeros(3)
    for duplicate in (copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x))):
        duplicate += 1
        assert duplicate.device == device
    assert_same(x, np.zeros(3))


def test_weak_references():
    x = be.zeros(3)
    reference = weakref.ref(x)
    assert reference() is x
    del x
    assert reference() is None


def test_no_python_objects_leak():
    def work():
        a = np.ones((2, 3), "float32")
        x = be.asarray([be.from_dlpack(a)[0], [1, 2, np.int8(3)]]) + a * 2**70
        x[0, 1:] = [4.5, 5.5]
        results = [x.shape, x.tolist(), x.resident_on, divmod(x, 2), repr(x), x.__dlpack__()]
        results += [np.asarray(x), np.from_dlpack(x), list(x), int(x.max() > 0), 1 in x, a + x]
        for fail in (lambda: x[a], lambda: x + a.T, lambda: be.asarray(np.array(["a"]))):
            with contextlib.suppress(IndexError, ValueError, TypeError):
                fail()

    def blocks_after(count):
        for _ in range(count):
            work()
        gc.collect()
        return sys.getallocatedblocks()

    before = blocks_after(500)
    assert blocks_after(1000) - before < 500


def test_the_stub_names_what_the_module_has():
    stub = ast.parse(importlib.resources.files(be).joinpath("_core.pyi").read_text())
    names = {getattr(node, "name", None) for node in stub.body}
    names |= {node.target.id for node in stub.body if isinstance(node, ast.AnnAssign)}
    assert {name for name in names if name and name[0] != "_"} == {
        name for name in dir(be._core) if name[0] != "_"
    }
