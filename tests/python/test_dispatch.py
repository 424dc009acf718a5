"""The GPU's interpreter and its resident kernel give the bits of compiled kernels, in order."""

import contextlib
import inspect
import threading
import time
from functools import partial

import numpy as np
import pytest
from oracle import DTYPES, assert_same, computed, counter, ordinary, special, switched

import breakeven as be
from breakeven._core import _testing

REAL_DTYPES = [dtype for dtype in DTYPES if dtype.kind != "c"]
FUNCTIONS = [
    *("acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cos", "cosh", "divide", "exp"),
    *("expm1", "floor_divide", "hypot", "log", "log10", "log1p", "log2", "logaddexp", "maximum"),
    *("nextafter", "pow", "remainder", "round", "sin", "sinh", "sqrt", "tan", "tanh"),
]


@pytest.fixture(autouse=True)
def interpreter(cuda):
    before = counter("queued_commands")
    with switched("queue rare work", True):
        computed(np.ones(1), device=cuda)
    if counter("queued_commands") == before:
        pytest.skip("the build has no interpreter for this GPU")
    with be.use_device(cuda):
        yield


@pytest.fixture
def queueing():
    """Sends all small work to the resident kernel, however slow the machine."""
    with switched("queue rare work", True):
        yield


@contextlib.contextmanager
def counting(name):
    before = counter(name)
    yield
    assert counter(name) > before


def assert_the_same_every_way(function):
    with switched("compiler", False):
        with switched("resident kernel", False), counting("interpreted_launches"):
            launched = np.array(function())
        with switched("queue rare work", True):
            queued = np.array(function())
    with switched("interpreter", False):
        compiled = function()
        assert_same(compiled, launched)
        assert_same(compiled, queued)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_have_the_bits_of_compiled_kernels(name, dtype):
    function = getattr(be, name)
    scales = np.logspace(-3, 9, 900).astype(dtype)
    values = np.concatenate([special(np.dtype(dtype)), ordinary(900, dtype) * scales])
    operands = [computed(values), computed(np.roll(values, 7))]
    arity = len(inspect.signature(function).parameters)
    assert_the_same_every_way(lambda: function(*operands[:arity]))


@pytest.mark.parametrize("dtype", REAL_DTYPES, ids=str)
def test_casts_and_strides_have_the_bits_of_compiled_kernels(dtype):
    x = computed(ordinary((9, 31), dtype))
    row = computed(ordinary(9, "float64", seed=1))
    assert_the_same_every_way(lambda: be.astype(x.T[::-1] * x.T, "float32") + row)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize(
    ("shapes", "axis"),
    [
        ([(1,), (1000,), (1003,), (4099,), (100_003,), (3_000_000,)], None),
        ([(7, 64), (300, 5), (3, 70_000)], 1),
        ([(7, 64), (300, 5), (70_000, 3), (2000, 900)], 0),
    ],
    ids=["all", "rows", "columns"],
)
def test_sums_are_added_in_the_order_of_compiled_kernels(shapes, axis, dtype):
    for shape in shapes:
        # Terms of very different sizes, so that any other order rounds differently.
        scales = 8.0 ** np.random.default_rng(1).integers(-5, 2, shape)
        x = computed((ordinary(shape, "float64") * scales).astype(dtype))
        for part in (x, x[..., 1:]) if x.size > 1 else (x,):  # The second is not aligned.
            assert_the_same_every_way(partial(be.sum, part, axis=axis))


# A kernel that another test has compiled would be used at once, so these programs end unusually.
def unusual(x):
    return be.positive(be.positive(x))


def test_a_new_expression_runs_before_it_is_compiled_and_then_is():
    a = ordinary(1_000_003)
    x = computed(a)
    _testing.finish_purchases()
    loaded = counter("kernels_loaded")
    with counting("interpreted_launches"), be.explain() as report:
        first = np.array(unusual(abs(-x) * x - 0.25))
    assert report.steps[0].device == "cuda"
    _testing.finish_purchases()
    assert counter("kernels_loaded") == loaded + 1
    launches = counter("interpreted_launches")
    assert_same(unusual(abs(-x) * x - 0.25), first)
    assert counter("interpreted_launches") == launches
    assert np.array_equal(first, abs(a) * a - np.float32(0.25))


def test_small_work_compiles_nothing(queueing):
    x = computed(ordinary(100))
    _testing.finish_purchases()
    loaded = counter("kernels_loaded")
    assert float(be.max(unusual(x))) == ordinary(100).max()
    assert_same(unusual(x * 3) - x, ordinary(100) * 3 - ordinary(100))
    _testing.finish_purchases()
    assert counter("kernels_loaded") == loaded


def test_submissions_that_race_the_exit_run_once(queueing):
    x = computed(np.zeros(1000, "int64"))
    # The pauses sweep across the time for which the kernel idles.
    pauses = np.concatenate([np.zeros(2000), np.linspace(170e-6, 230e-6, 2000)])
    shifts = counter("shifts")
    for index, pause in enumerate(pauses):
        x[1:] += 1  # A partial write is queued at once, and not awaited.
        if index % 2 == 0:
            be.eval(x)
        end = time.perf_counter() + pause
        while time.perf_counter() < end:
            pass
    assert counter("shifts") > shifts + 1
    assert_same(x[1:], np.full(999, len(pauses)))


@pytest.mark.parametrize("queues_rare_work", [False, True])
def test_queued_work_keeps_its_order_with_other_kernels(queues_rare_work):
    a, big = ordinary((16, 16), "float64"), np.zeros(3_000_000)
    x, y = computed(a), computed(big)
    turn = np.roll(np.eye(16), 1, axis=0)
    matrix = computed(turn)
    steps = [
        lambda xp, x, y, m: m @ x,
        lambda xp, x, y, m: xp.sort(x, axis=1),
        lambda xp, x, y, m: xp.linalg.solve(m, x),
        lambda xp, x, y, m: x + (y + 1)[-1],
        lambda xp, x, y, m: x - float(xp.max(x)),
    ]
    random = np.random.default_rng(0)
    with switched("queue rare work", queues_rare_work):
        for _ in range(150):
            for row in random.integers(16, size=random.integers(40)).tolist():
                a[row] += row
                x[row] += row
            big[-1], y[-1] = a[3, 3] % 5, x[3, 3] % 5
            step = steps[random.integers(len(steps))]
            a, x = step(np, a, big[-1:], turn), step(be, x, y, matrix)
    assert_same(x, a, signed_zeros=False)


@pytest.mark.parametrize("size", [1, 7, 8, 1001, 16384, 16385])
def test_small_copies_move_every_byte(queueing, size):
    a = ordinary(size, "uint8")
    x = computed(a)
    assert_same(x + 1, a + 1)
    assert int((x + 2)[-1]) == a[-1] + 2


@pytest.mark.sanitizer
@pytest.mark.parametrize("count", [1, 33, 200, 512, 513])
def test_path_batches_take_turns_with_array_work(queueing, count):
    paths = [f"d{number % 7}/{'x' * (number % 11)}{number}" for number in range(700)]
    index = be.paths.Index.from_paths(paths)
    probes = [*paths, "nope", "d1/../d2", "d0/0/below", ""] * 2
    random = np.random.default_rng(count)
    for turn in range(8):
        # Each batch lands in the memory of the last one.
        batch = [probes[at] for at in random.integers(len(probes), size=count)]
        with counting("queued_commands"):
            ids = index.lookup(batch)
        shift = turn // 4
        assert np.asarray(ids + shift if shift else ids).tolist() == [
            index.lookup(path) + shift for path in batch
        ]


@pytest.mark.sanitizer
@pytest.mark.parametrize("shape", [(1,), (1003,), (7, 64), (300, 5), (40_001,)])
def test_interpreted_work_stays_in_its_memory(shape):
    a = ordinary(shape, "int32") % 100
    x = computed(a)
    for queues in (False, True):
        with switched("compiler", False), switched("queue rare work", queues):
            assert_same(be.flip(x) * 2 - x, np.flip(a) * 2 - a)
            assert_same(be.sum(x, axis=0), a.sum(axis=0))
            assert_same(be.argmax(x, axis=-1), a.argmax(axis=-1))


@pytest.mark.sanitizer
@pytest.mark.parametrize("seed", range(3))
def test_arrays_that_are_evaluated_together_keep_their_dependencies(seed):
    steps = [
        lambda xp, x, y: x + y,
        lambda xp, x, y: x * 3,
        lambda xp, x, y: x - xp.flip(y),
        lambda xp, x, y: x ^ xp.sum(y),
        lambda xp, x, y: x + (y[:8] + 1)[3],
    ]
    random = np.random.default_rng(seed)
    expected = list(random.integers(100, size=(24, 300_000)))
    actual = [computed(a) for a in expected]
    with counting("graph_launches"):
        for turn in range(12):
            # A replaced array's memory is overwritten, or goes to the next result.
            for target in random.permutation(24)[: random.integers(3, 25)]:
                other, step = random.integers(24), steps[random.integers(2 if turn % 2 else 5)]
                expected[target] = step(np, expected[target], expected[other])
                actual[target] = step(be, actual[target], actual[other])
            be.eval(*actual)
            _testing.finish_purchases()
    for x, a in zip(actual, expected, strict=True):
        assert np.array_equal(x, a)


def test_small_work_that_keeps_being_launched_is_compiled():
    x = computed(ordinary(100))
    with switched("resident kernel", False):
        for _ in range(100):
            launches = counter("interpreted_launches")
            for _ in range(500):
                be.eval(unusual(-x))
            _testing.finish_purchases()
            if counter("interpreted_launches") == launches:
                return
    pytest.fail("it is still interpreted")


def test_threads_share_the_queue(queueing, cuda):
    results = {}

    def count(step):
        x = computed(np.zeros(500, "int32"), device=cuda)
        for index in range(500):
            x = x + step
            be.eval(x)
            if index % 100 == 0:
                be.release_memory()
        results[step] = np.array(x)

    threads = [threading.Thread(target=count, args=(step,)) for step in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [set(results[step]) for step in range(4)] == [{0}, {500}, {1000}, {1500}]


def test_another_library_sees_queued_work_and_can_synchronise(queueing):
    torch = pytest.importorskip("torch")
    for _ in range(50):
        x = computed(np.zeros(100, "float32"))
        for _ in range(20):
            x[1:] += 1
        assert torch.from_dlpack(x).sum().item() == 99 * 20
        be.eval(computed(np.ones(3)) + 1)
        torch.cuda.synchronize()


def test_a_borrower_that_names_no_stream_sees_awaited_results(queueing):
    torch = pytest.importorskip("torch")
    x = computed(np.zeros(1000, "float32"))
    for step in range(1, 100):
        x = x + 1
        be.eval(x)
        assert torch.from_dlpack(x.__dlpack__(stream=-1)).sum().item() == 1000 * step


def test_exit_and_fork_during_a_shift(run_script):
    script = """
        import os, numpy as np, breakeven as be
        be._core._testing.set_switch("queue rare work", True)
        x = be.asarray(np.zeros(100), device="cuda")
        x[1:] += 1
        if os.fork() == 0:
            try:
                float(x[1])
            except be.DeviceError:
                del x
                be.release_memory()
                raise SystemExit(0)
            raise SystemExit(1)
        print(os.wait()[1], float(x[1]))
        be.eval(be.tanh(be.ones(10**6, device="cuda") * x[1]) - 3)  # Still compiling at exit.
        x[1:] += 1
    """
    assert run_script(script, BREAKEVEN_CACHE_DIR="cache") == "0 1.0"
