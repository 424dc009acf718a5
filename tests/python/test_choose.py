"""`be.choose`. The simulated device's function gets Arrays, and CUDA's gets CuPy's arrays."""

import collections
import functools
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import NUMPY_DTYPES, assert_same, ordinary

import breakeven as be
import breakeven.numpy as bnp
from breakeven._core import _testing

HUGE = 1e15


def unused(*arguments):
    raise AssertionError("the wrong function was called")


def choose_for(gpu, cpu, cuda, **options):
    if gpu != "cuda":
        return be.choose(cpu, cuda, from_dlpack=lambda x: x, **options)
    pytest.importorskip("cupy")
    return be.choose(cpu, cuda, **options)


@pytest.fixture
def automatic(gpu):
    """Lets the planner consider the GPU."""
    _testing.simulate_device(gpu != "cuda")
    yield gpu
    _testing.simulate_device(False)


def copy_count():
    counters = _testing.counters()
    return counters["uploads"] + counters["downloads"]


def test_small_work_goes_to_numpy_and_is_reported():
    def ramp(x, scale, *, shift):
        assert (type(x), type(scale), type(shift)) == (np.ndarray, np.int8, np.ndarray)
        return np.cumsum(x) * scale + shift

    chosen = be.choose(ramp, unused)
    assert chosen.__name__ == "ramp"
    for xp in (be, bnp, np):
        x, shift = xp.arange(3.0), xp.ones(3)
        with be.explain() as report:
            y = chosen(x, np.int8(2), shift=shift)
        assert (type(y), y.device, y.tolist()) == (be.Array, "auto", [1, 3, 7])
        [step] = report.steps
        assert (step.name, step.device) == ("ramp float64 (3,)", "cpu")
        assert step.reason


def test_a_named_device_takes_any_view(gpu):
    chosen = choose_for(gpu, unused, lambda x: x[...])
    a = ordinary((6, 5), "float32")
    for view in (lambda x: x, lambda x: x.T, lambda x: x[::-2], lambda x: x[2, 3], lambda x: x[:0]):
        assert_same(chosen(view(be.asarray(a, device=gpu))), np.asarray(view(a)))
    for source in (np.broadcast_to(a[0], (2, 5)), a.astype(">f4"), bnp.asarray(a)):
        with be.use_device(gpu):
            y = chosen(source)
        assert y.device == gpu
        assert y.tolist() == source.tolist()
    for dtype in NUMPY_DTYPES:
        assert_same(chosen(be.asarray(ordinary(4, dtype), device=gpu)), ordinary(4, dtype))


def test_large_work_goes_to_the_gpu_and_stays_there(automatic):
    chosen = choose_for(automatic, unused, lambda x: x + x, size=lambda x: HUGE)
    with be.explain() as report:
        y = chosen(np.ones(100_000))
    assert (report.steps[-1].device, y.device, y.resident_on) == (automatic, "auto", (automatic,))
    before = copy_count()
    with be.use_device(automatic):
        for _ in range(5):
            y = chosen(y + 1)
    assert copy_count() == before
    assert_same(y, np.full(100_000, 126.0))


def test_a_failure_on_the_gpu_costs_only_time(automatic):
    calls = []

    def broken(x):
        calls.append(1)
        raise RuntimeError("no such kernel")

    chosen = choose_for(automatic, np.negative, broken, size=lambda x: HUGE)
    with be.explain() as report:
        assert [chosen(np.ones(1)).tolist() for _ in range(2)] == [[-1], [-1]]
    reason = f"{automatic} failed: RuntimeError: no such kernel"
    assert [(step.device, step.reason) for step in report.steps] == [("cpu", reason)] * 2
    assert len(calls) == 1
    with be.use_device(automatic), pytest.raises(RuntimeError, match="no such kernel"):
        chosen(np.ones(1))


def test_results_keep_their_structure_and_own_their_memory():
    Pair = collections.namedtuple("Pair", "array other")
    a = np.ones(2)
    pair = be.choose(lambda x: Pair(x, np.str_("text")), unused)(a)
    total, nothing = be.choose(lambda x: [x.sum(), None], unused)(a)
    a[:] = 0
    pair.array[0] = 5
    assert (pair.array.tolist(), pair.other, a.tolist()) == ([5, 1], "text", [0, 0])
    assert (type(total), float(total), nothing) == (be.Array, 2, None)
    assert be.choose(functools.partial(round, ndigits=1), unused)(0.26) == 0.3


def test_arguments_are_read_only_for_the_call_and_are_not_kept():
    gc.disable()
    try:
        for xp in (be, bnp, np):
            x = xp.ones(2)
            with pytest.raises(ValueError, match="read-only"):
                be.choose(lambda x: x.fill(0), unused)(x)
            be.choose(np.negative, unused)(x)
            x[0] = 3
            assert x.tolist() == [3, 1]
            reference = weakref.ref(x)
            del x
            assert reference() is None
    finally:
        gc.enable()


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="cuda must be a function, not NoneType"):
        be.choose(np.sort, None)
    with pytest.raises(TypeError, match="size must be a function, not int"):
        be.choose(np.sort, unused, size=3)
    with pytest.raises(TypeError, match="size must return a number, not tuple"):
        be.choose(np.sort, unused, size=lambda x: x.shape)(np.ones(2))
    for size in (-1, np.nan, np.inf):
        with pytest.raises(ValueError, match="sort: the size must be a finite number"):
            be.choose(np.sort, unused, size=lambda x, size=size: size)(np.ones(2))


def test_threads_nesting_and_fused():
    inner = be.choose(np.cumsum, unused)
    outer = be.fused(lambda x: middle(x) + 1)
    middle = be.choose(lambda x: inner(x) * 2, unused)
    with ThreadPoolExecutor(4) as pool, be.use_device("cpu"):
        totals = pool.map(lambda n: float(outer(be.ones(n, device="cpu"))[-1]), range(1, 40))
        assert list(totals) == [2 * n + 1 for n in range(1, 40)]


def test_torch_and_arrays_of_cupy(cuda):
    torch, cupy = pytest.importorskip("torch"), pytest.importorskip("cupy")
    chosen = be.choose(unused, lambda x: torch.cumsum(x, 0), from_dlpack=torch.from_dlpack)
    y = chosen(cupy.arange(4.0))
    assert (y.device, y.tolist()) == (cuda, [0, 1, 3, 6])
