"""How the arrays of breakeven.numpy pass between NumPy and breakeven, at their real sizes."""

import ctypes
import importlib
import pickle
import random
import sys
import threading
import weakref

import numpy
import pytest
from oracle import ordinary, special

import breakeven as be
import breakeven.numpy as np

SIDE = 256


def grid():
    return np.arange(SIDE * SIDE, dtype=float).reshape(SIDE, SIDE) + 1


def steps_of(work):
    with be.explain() as report:
        work()
    return report.steps


def fuses(x):
    """Ops on memory that NumPy can see run one by one."""
    steps = steps_of(lambda: (np.sin(x) * x + x).sum())
    return any("sin, multiply, add, sum" in step.name for step in steps)


def test_a_fallback_is_reported_and_borrows_for_the_call_only():
    x = grid()
    last = steps_of(lambda: np.median(x))[-1]
    assert (last.name, last.device) == ("numpy.median", "cpu")
    assert last.reason.startswith("fallback")
    assert fuses(x)


def test_small_calls_are_reported():
    x = np.ones(3)
    assert [(step.name, step.reason) for step in steps_of(lambda: x + x)] == [
        ("numpy.add", "it is small, so NumPy ran it")
    ]


def test_a_write_by_numpy_reaches_views_and_no_earlier_result(device):
    x = grid()
    view, earlier = x[::-1], x * 2
    np.fill_diagonal(x, 0)
    assert (view[-1, 0], earlier[0, 0]) == (0, 2)


def test_results_of_numpy_and_of_loops_fuse_again():
    x = np.random.default_rng(0).random((SIDE, SIDE))
    assert fuses(x)
    for row in range(SIDE):
        x[row, :2] = x[row, 2]
    assert fuses(x)


def test_small_operands_with_a_large_result_run_natively():
    x = np.linspace(0, 1, SIDE)
    assert fuses(x[:, None] - x)


def test_asarray_aliases_both_ways():
    for original in (numpy.zeros(3), numpy.zeros(SIDE * SIDE)):
        x = np.asarray(original)
        earlier = x + 1
        original[0] = 5
        x += 1
        assert (x[0], original[0], earlier[0]) == (6, 6, 1)
        y = x * 2
        numpy.asarray(y)[0] = 3
        assert (y + 1)[0] == 4


def test_memory_taken_from_numpy_outlives_its_array():
    x = np.random.default_rng(0).random(2**20)
    expected = numpy.random.default_rng(0).random(2**20) + 1
    x += 1  # Its kernel takes over the memory.
    assert x[0] == expected[0]
    others = [numpy.zeros(2**20) + 7 for _ in range(3)]
    assert numpy.array_equal(x, expected), others


def test_an_address_stays_valid():
    x = grid()
    first = ctypes.c_double.from_address(x.ctypes.data)
    x += 1
    x[...] = x * 2
    assert first.value == 4


def test_the_edges_of_a_grid_stay_on_its_device(gpu):
    with be.use_device(gpu):
        u = grid()

    probe = np.zeros(4)

    def step():
        u[1:-1, 1:-1] = u[2:, 1:-1] * 0.5
        u[0], u[-1] = u[1], u[-2]
        u[:, 0], u[:, -1] = 0, u[:, -2] * 2
        probe[:] = u[9, :4]
        probe[:] += u[8, :4]

    for _ in range(5):
        step()
        assert be.asarray(u, copy=False).resident_on == (gpu,)
    assert probe[1] == u[9, 1] + u[8, 1]


def test_a_loop_over_elements_makes_no_transfer_for_each(gpu):
    with be.use_device(gpu):
        u = grid()
    assert len(steps_of(lambda: [u[index, 5] for index in range(SIDE)])) < 30


@pytest.mark.parametrize("seed", range(6))
def test_random_reads_and_writes_through_views(seed):
    actions = [
        "a += 1",
        "a[...] = b * 0.5",
        "a[1:] -= a[:-1] * 0.25",
        "b = a",
        "a, b = b, a",
        "a = a.copy()",
        "b = a[::-1]",
        "b = b + a.T",
        "a = np.nan_to_num(a)",
        "row = a[3]",
        "row = b[:, 7]",
        "row *= 0.5",
        "row = row + a[5]",
        "a[9] = row",
        "held = numpy.asarray(b)",
        "held[3] += 1",
        "held = numpy.zeros(4)",
        "for k in range(40): a[k, 7] = b[3, k]",
        "np.fill_diagonal(b, 2)",
        "np.add(a, row, out=b)",
    ]
    program = "\n".join(random.Random(seed).choices(actions, k=80))
    results = []
    for module in (np, numpy):
        start = module.array(ordinary((SIDE, SIDE), "float64"))
        names = {"np": module, "numpy": numpy, "a": start, "b": start + 1}
        del start
        exec(f"row, held = a[0].copy(), numpy.zeros(4)\n{program}", names)
        results.append([numpy.array(names[name]) for name in ("a", "b", "row", "held")])
    assert all(map(numpy.array_equal, *results))


def test_threads_share_an_array():
    x = grid()
    expected = (x.sum(), np.median(x), x[3, :].sum())
    results = []

    def work():
        for _ in range(10):
            results.append((x.sum(), np.median(x), sum(x[3, index] for index in range(SIDE))))

    threads = [threading.Thread(target=work) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert results == [expected] * 30


@pytest.mark.parametrize("symbol", ["+", "-", "*", "/", "**"])
def test_tiny_arithmetic_has_numpys_bits_and_errors(symbol):
    def outcome(module, statement):
        x = module.array(ordinary(12, "float64"))
        names = {"x": x, "m": x.reshape(3, 4), "s": x[1], "tiny": x * 1e-200, "vast": x * 1e307}
        try:
            with module.errstate(all="raise"):
                exec(statement, names)
        except (FloatingPointError, ValueError, OverflowError) as error:
            return type(error), x.tobytes()
        return names["r"].shape, names["r"].tobytes(), x.tobytes()

    operands = ["x", "x[::-1]", "x[:1]", "m", "m.T", "s", "2", "0", "2**70", "-0.0", "tiny", "vast"]
    for first in operands:
        for second in operands:
            if not (first[0] in "xmtv" or second[0] in "xmtv"):
                continue
            for form in ("r = ({}) {} ({})", "r = {}; r {}= {}"):
                statement = form.format(first, symbol, second)
                assert outcome(np, statement) == outcome(numpy, statement), statement


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("exponent", [3, 4, 1.5, -1.5])
def test_powers_by_products(dtype, exponent):
    values = numpy.concatenate([special(numpy.dtype(dtype)), ordinary(SIDE * SIDE, dtype)])
    actual, expected = numpy.asarray(np.array(values) ** exponent), values**exponent
    numpy.testing.assert_allclose(actual, expected, rtol=3 * numpy.finfo(dtype).eps)
    assert numpy.array_equal(
        numpy.signbit(actual[expected == 0]), numpy.signbit(expected[expected == 0])
    )


def test_files_and_pickles(tmp_path):
    x = grid()
    np.save(tmp_path / "x.npy", x.T)
    np.savez(tmp_path / "x.npz", x=x)
    assert type(np.load(tmp_path / "x.npy")) is np.ndarray
    assert numpy.array_equal(numpy.load(tmp_path / "x.npy"), x.T)
    assert numpy.array_equal(np.load(tmp_path / "x.npz")["x"], x)
    restored = pickle.loads(pickle.dumps(x))
    assert type(restored) is np.ndarray
    assert numpy.array_equal(restored, x)
    assert fuses(restored)


def test_arrays_are_freed():
    x = grid()
    view = x[0]
    np.median(x)
    reference = weakref.ref(x)
    del x, view
    assert reference() is None


def test_a_subclass_of_ndarray_is_one_of_numpys():
    class Tagged(np.ndarray):
        def __new__(cls, values):
            return np.asarray(values).view(cls)

    tagged = Tagged(grid())
    assert type(np.sin(tagged) + grid()) is Tagged
    assert isinstance(tagged, np.ndarray)
    assert not isinstance(grid(), Tagged)


def test_numpys_other_modules_can_be_imported():
    for name in ("ma", "lib.stride_tricks", "typing"):
        ours = importlib.import_module(f"breakeven.numpy.{name}")
        assert ours is importlib.import_module(f"numpy.{name}")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module("breakeven.numpy.nothing")


def test_a_write_survives_a_loan_made_while_it_starts():
    """Another thread can run, and borrow the array, wherever Python code does."""
    x = grid()
    row = x[0]
    held = []
    sys.setprofile(lambda *_: held.append(row.flags))
    try:
        row += 1
    finally:
        sys.setprofile(None)
    assert held
    assert x[0, 0] == 2


def test_parts_of_complex_numbers_are_views_while_anything_can_see_them():
    def numbers():
        return grid() * 1j

    in_tuple = (numbers(),)
    np.imag(*in_tuple)[...] = 0
    whole, viewed = be.asarray(numbers()), be.asarray(numbers())
    np.asarray(whole).imag[...] = 0
    np.asarray(viewed[::-1]).imag[...] = 0
    lent = numpy.array(numbers())
    np.asarray(be.asarray(lent, copy=False)).imag[...] = 0
    assert not any(numpy.any(numpy.asarray(z)) for z in (*in_tuple, whole, viewed, lent))


def test_an_array_is_whole_while_resize_frees_its_old_elements():
    x = np.array([1.0, 2.0])
    shapes = []
    weakref.finalize(numpy.asarray(x.flat.base), lambda: shapes.append(x.shape))
    x.resize(3)
    assert shapes == [(3,)]
