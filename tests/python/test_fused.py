"""`be.fused` against the same function run plainly, and against NumPy."""

import collections
import dataclasses
import enum
import functools
import gc
import itertools
import math
import operator
import random
import time
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import DTYPES, LARGE, ordinary

import breakeven as be
import breakeven.numpy as bnp
from breakeven._fused import recording

SCALE = 2.0
TOTAL = 0


@pytest.fixture(params=[be, bnp], ids=["be", "bnp"])
def xp(request):
    return request.param


@pytest.fixture
def recordings(monkeypatch):
    made = []
    record = recording.record
    monkeypatch.setattr(recording, "record", lambda *call: made.append(1) or record(*call))
    return made


def assert_same(ours, expected):
    assert type(ours) is type(expected)
    if isinstance(expected, tuple | list):
        for pair in zip(ours, expected, strict=True):
            assert_same(*pair)
        return
    assert getattr(ours, "device", None) == getattr(expected, "device", None)
    ours, expected = np.asarray(ours), np.asarray(expected)
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(ours, expected)


def checked(function):
    """Returns a function that records, replays and runs plainly, and compares the three."""
    fused = be.fused(function)

    def call(*arguments, **keywords):
        expected = function(*arguments, **keywords)
        for _ in range(2):
            assert_same(fused(*arguments, **keywords), expected)

    return call


def test_one_recording_serves_all_shapes_dtypes_and_numbers(xp, device, recordings):
    def chain(xp, x, rate):
        y = xp.tanh(xp.sin(x) * xp.exp(-x * x) + math.sqrt(rate) * x)
        return xp.where(y > 0, y, -y), xp.sum(y * y)

    fused = be.fused(chain)
    for call, shape in enumerate([(5,), (5,), (3, 4), (700,), (0,), (LARGE,)]):
        for dtype, tolerance in (("float32", 1e-5), ("float64", 1e-12)):
            x, rate = ordinary(shape, dtype, call), 0.1 * call
            for ours, theirs in zip(
                fused(xp, xp.asarray(x), rate), chain(np, x, rate), strict=True
            ):
                assert ours.dtype == theirs.dtype
                np.testing.assert_allclose(ours, theirs, tolerance, tolerance)
    assert len(recordings) == 1


def test_a_small_replay_allocates_only_its_result():
    def chain(x):
        return ((x + 1) * (x + 2)) - ((x + 3) * (x + 4))

    x, fused = bnp.ones(10_000), be.fused(chain)
    fused(x)
    tracemalloc.start()
    fused(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert x.nbytes <= peak < 1.5 * x.nbytes


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except (TypeError, ValueError, OverflowError) as error:
        return [type(error).__name__]


@pytest.mark.parametrize("seed", range(40))
def test_random_formulas_give_the_bits_and_errors_of_the_plain_ops(seed):
    choose = random.Random(seed)
    names = sorted(name for name in be._core._arities if hasattr(be, name))
    steps = []
    for count in range(3, 7):
        name = choose.choice(choose.choice([names, ["add", "pow", "less", "where", "multiply"]]))
        operands = [choose.randrange(count) for _ in range(be._core._arities[name])]
        steps.append((getattr(be, name), operands))

    def formula(*inputs):
        values = list(inputs)
        for function, operands in steps:
            values.append(function(*[values[at] for at in operands]))
        return values[-1], values[-3]

    def array():
        x = be.asarray(ordinary(1200, choose.choice(DTYPES), choose.randrange(9)))
        return choose.choice([x[:600], x[:600], x[::-2], x[7], x[:1]])

    fused = be.fused(formula)
    for _ in range(40):
        number = choose.choice([2, 0.5, -1, 1, 3, 300, 0.1, 2**63, 2**70, 1j, True])
        inputs = array(), array(), number
        assert_same(outcome(fused, *inputs), outcome(formula, *inputs))


def test_promotion_and_layouts_of_numpy_arrays():
    call = checked(lambda x, y: ((x + y) * y - x / 3 > x, x * x * 2 + y))
    for first in ("float64", "float32", "int64", "int32", "complex64", "int8", "float16"):
        x = bnp.asarray(np.arange(12).astype(first))
        for y in (x[::-1], bnp.ones(12, "float32"), np.float32(2), np.float64(2), 2, 0.1, x[:1]):
            call(x, y)
        call(x.reshape(3, 4).T, x.reshape(4, 3))
        call(x[3], bnp.asarray(2.0))


def test_errstate_is_honoured():
    fused = be.fused(lambda x: (1 / x + 1) * 2 + 3)
    fused(bnp.ones(3))
    with np.errstate(divide="raise"), pytest.raises(FloatingPointError):
        fused(bnp.zeros(3))


def test_captured_values_are_read_anew(xp, monkeypatch, recordings):
    @dataclasses.dataclass
    class Settings:
        weights: object
        gain: float = 1.0
        shift = 0.5

        @property
        def double(self):
            return 2 * self.gain

        def apply(self, x):
            return x * self.weights + self.double + self.shift

    def helper(x, factor=1.0, *, extra=0.0):
        return x * factor + extra + SCALE

    settings, cell, table = Settings(xp.ones(3)), 1.0, {"rates": [1.0, (2.0, xp.ones(3))]}
    call = checked(lambda x: helper(settings.apply(x)) * cell + sum(table["rates"][1]))
    x = xp.asarray([1.0, 2.0, 3.0])
    call(x)
    for change in [
        lambda: monkeypatch.setitem(globals(), "SCALE", 7.0),
        lambda: setattr(settings, "gain", 3.0),
        lambda: setattr(settings, "weights", xp.zeros(3)),
        lambda: operator.setitem(settings.weights, 1, 9),
        lambda: setattr(Settings, "shift", 4.0),
        lambda: setattr(settings, "shift", 5.0),
        lambda: setattr(helper, "__defaults__", (6.0,)),
        lambda: helper.__kwdefaults__.update(extra=8.0),
        lambda: operator.setitem(table["rates"], 1, (3.0, xp.zeros(3))),
    ]:
        change()
        call(x)
    cell, settings = -0.0, Settings(xp.ones((2, 3)))
    call(x)
    assert len(recordings) == 1

    for change in [
        lambda: setattr(Settings, "apply", lambda self, x: -x),
        lambda: setattr(settings, "apply", lambda x: x * x),
        lambda: operator.setitem(table["rates"], 1, (1.0, 2.0, 3.0)),
        lambda: monkeypatch.setitem(globals(), "sum", max),
        lambda: setattr(helper, "__code__", (lambda x, factor, *, extra: x).__code__),
    ]:
        count = len(recordings)
        change()
        call(x)
        assert len(recordings) == count + 1


def test_numbers_are_pinned_only_as_far_as_python_needs_them(xp, recordings):
    call = checked(lambda x, t, n, i: sum(x * k for k in range(n))[i] * (t if t > 1 else -t / 2))
    x = xp.arange(4.0)
    for t, n, i, count in [(2.0, 2, 0, 1), (3.0, 2, 1, 1), (0.5, 2, 2, 2), (5.0, 3, 3, 3)]:
        call(x, t, n, i)
        assert len(recordings) == count
    call(x, 2.5, 2, -1)
    assert len(recordings) == 3


def test_equal_numbers_are_told_apart(xp):
    call = checked(lambda x, t: (xp.copysign(x, float(t.real)), x * t, str(t)))
    for t in (0.0, -0.0, 1, 1.0, True, np.float32(0), np.float32(-0.0), np.int64(1), 1 + 0j):
        call(xp.arange(1, 4), t)


def test_shapes_and_dtypes_that_the_code_reads(xp, device, recordings):
    def function(x, n):
        y = xp.concat([x, xp.zeros(n, dtype=x.dtype)])
        return y / len(y) if y.dtype == xp.float64 else sum(y[:3]) * x.shape[0]

    call = checked(function)
    cases = [(3, 1, "float64"), (4, 1, "float64"), (4, 2, "float64"), (4, 2, "int32")]
    for size, n, dtype in cases * 2:
        call(xp.asarray(ordinary(size, dtype)), n)
    assert len(recordings) == len(cases)


def test_devices_and_grid_steps_that_the_code_reads(gpu):
    call = checked(lambda x, step: (x if x.device == "cpu" else -x) * len(np.mgrid[0:1:step]))
    for device, step in [("cpu", 0.5), (gpu, 0.5), (gpu, 0.25)]:
        call(be.ones(2, device=device), step)


def test_shapes_that_depend_on_elements(xp):
    call = checked(lambda x: x[x > 0] * 2 + 1)
    counting = be.fused(lambda x: len(x[x > 0]))
    call(xp.asarray([1, 2, -3]))
    call(xp.asarray([1, -2, -3]))
    assert counting(xp.asarray([1, 2, -3])) == counting(xp.asarray([-1, 2, 3])) == 2
    with pytest.raises(TypeError, match="depends on an array's elements: it was 2, and is now 1"):
        counting(xp.asarray([1, -2, -3]))


@pytest.mark.parametrize("size", [6, 200])
def test_writes_views_and_aliases(xp, device, size):
    class Model:
        def __init__(self, xp):
            self.xp, self.w, self.layers = xp, xp.ones((size, size)), [xp.zeros(size)]

        def step(self, u, v):
            before = u * 2 + 1
            u[1:-1] = (u[2:] + u[:-2]) * 0.5 + v[1:-1]
            v += v.T
            self.w -= (before + u) * 0.25
            self.layers[0] += self.xp.max(self.w, axis=0)
            return before - v

        fused_step = be.fused(step)

    ours, theirs = Model(xp), Model(np)
    for call in range(4):
        u, v = ordinary((size, size), "float64", call), np.ones((size, size))
        own_u, own_v = xp.asarray(u.copy()), xp.asarray(v.copy())
        if call >= 2:
            v, own_v = u, own_u
        np.testing.assert_array_equal(ours.fused_step(own_u, own_v), theirs.step(u, v))
        for pair in [(own_u, u), (own_v, v), (ours.w, theirs.w), (ours.layers, theirs.layers)]:
            np.testing.assert_array_equal(*pair)


def test_random_numbers_continue_their_streams(xp, device, recordings):
    def draws(decorate):
        xp.random.seed(1)
        generator = xp.random.default_rng(2)
        draw = decorate(lambda x: x * generator.normal(size=3) + xp.random.uniform(0, 1, 3))
        return [np.asarray(draw(xp.ones(3))).tolist() for _ in range(3)]

    replayed = draws(be.fused)
    assert replayed == draws(lambda function: function)
    assert replayed[1] != replayed[2]
    assert len(recordings) == 1


def test_results_are_new_at_each_call(xp):
    fused = be.fused(lambda x: {"zeros": xp.zeros(2), "same": x, "list": [1, None]})
    x = xp.ones(2)
    for _ in range(3):
        result = fused(x)
        assert (result["zeros"].tolist(), result["list"]) == ([0, 0], [1, None])
        assert result["same"] is x
        result["zeros"] += 1
        result["list"].clear()


def test_everyday_python(xp):
    Mode = enum.Enum("Mode", "fast exact")
    Pair = collections.namedtuple("Pair", "a b")

    class Layer:
        def __call__(self, x):
            return x + 1

    inner, layer, long = be.fused(lambda x, y: x * y), Layer(), list(range(5000))
    halve = functools.partial(inner, y=0.5)

    def function(x, mode, pair, *rest, bias=None, **named):
        own = x.__array_namespace__()
        _, values, _ = own.linalg.svd(x)
        a, b = pair
        y = halve(layer(values)) * long[b] + pair.a + a + np.float32(b) + own.finfo(x.dtype).eps
        if mode == Mode.fast and bias is not None and not isinstance(bias, str):
            y = y + bias
        return [functools.reduce(operator.add, [*rest, *named.values()], y), *b * [x.T @ x]]

    call, x = checked(function), xp.asarray(ordinary((3, 3), "float64"))
    call(x, Mode.fast, Pair(1.0, 2))
    call(x, Mode.fast, Pair(3.0, 1), 4, bias=2.0, other=5)
    call(x, Mode.exact, Pair(3.0, 1), 4, bias=2.0, other=5)
    call(x, Mode.fast, Pair(3.0, 1), 4, bias="no", other=5)
    long[1] = -1
    call(x, Mode.fast, Pair(3.0, 1), 4, bias="no", other=5)


def test_questions_about_objects(xp):
    def function(x, thing, shape):
        answers = hasattr(thing, "__iter__"), callable(thing), getattr(thing, "count", 1) == 0
        repeats = [x.dtype.name] * math.prod(shape)
        return str(answers), repeats, isinstance(thing, float), x if np.sqrt(shape[0]) > 1 else -x

    call = checked(function)
    for thing in (object(), 1.0, Box(), abs, xp.ones(2)):
        call(xp.ones(2), thing, (1, 2))
        call(xp.ones(2, dtype="int8"), thing, (4, 1))


def change_global(x):
    global TOTAL
    TOTAL += 1


def swallow(x):
    try:
        return be.linalg.inv(x)
    except ValueError:
        return x


def make_counter(count=0):
    def counter(x):
        nonlocal count
        count += 1

    return counter


class Box:
    count = 0


BOX, LOG, LONG, TICKS = Box(), [], list(range(2000)), itertools.count()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lambda x: x if x.sum() > 0 else -x, "branches on an array's elements"),
        (lambda x: float(x[0]), "branches"),
        (lambda x: max(x[0], 1), "branches"),
        (lambda x: [1, 2][x.argmax()], "branches"),
        (lambda x: x.sum().item() > 0, "branches"),
        (lambda x: np.allclose(x, x) is True, "branches"),
        (lambda x: np.float32(x[0]), "branches"),
        (lambda x: 1 in x, "branches"),
        (lambda x: x * random.random(), "calls random, whose effects cannot be recorded"),
        (lambda x: x * time.time(), "calls time"),
        (lambda x: print(x), "calls print"),
        (lambda x: Box(), "calls Box"),
        (lambda x: LOG.append(x), "changes a list from outside"),
        (lambda x: setattr(BOX, "count", 1), "calls setattr"),
        (lambda x: np.random.shuffle([1, 2]), "changes a list"),
        (lambda x: np.random.shuffle(LONG), "changes a list"),
        (lambda x: x * next(TICKS), "uses __next__ of an object of type count"),
        (lambda x: np.apply_along_axis(lambda row: row, 0, x), "passes to an array function a f"),
        (lambda x: np.apply_along_axis(swallow, 0, x), "hands a library swallow"),
        (lambda x: (item for item in x), "returns a generator"),
        (lambda x: x is BOX, "has an `is`"),
        (lambda x: swallow(x), "calls swallow, which has a `try`"),
        (change_global, "changes the global 'TOTAL'"),
        (make_counter(), "changes the variable 'count'"),
    ],
)
def test_refusals_say_why_and_change_nothing(xp, function, reason):
    fused = be.fused(function)
    for _ in range(2):
        with pytest.raises(TypeError, match=f"^fused: {function.__name__} {reason}"):
            fused(xp.ones(2))
    assert (TOTAL, BOX.count, LOG) == (0, 0, [])


def test_attributes_cannot_be_rebound(xp):
    def rebind(box):
        box.w = box.w + 1

    def update(box):
        box.w += 1

    box = Box()
    box.w = xp.ones(2)
    with pytest.raises(TypeError, match="changes the attribute 'w'"):
        be.fused(rebind)(box)
    fused = be.fused(update)
    fused(box)
    box.w = box.w[0]  # `+=` on a scalar makes a new one.
    with pytest.raises(TypeError, match="changes the attribute 'w'"):
        fused(box)


def test_limits(monkeypatch):
    monkeypatch.setattr(recording, "_MOST_STEPS", 1000)
    with pytest.raises(TypeError, match="more than 1,000 steps"):
        be.fused(lambda x: sum(x for _ in range(10**9)))(be.ones(2))
    with pytest.raises(TypeError, match="expected a function, not int"):
        be.fused(3)


def test_errors_are_the_functions_own(xp):
    fused = be.fused(lambda x, y, n: (x + y) * (1 / n))
    fused(xp.ones(2), xp.ones(2), 1)
    with pytest.raises(ValueError, match="broadcast"):
        fused(xp.ones(2), xp.ones(3), 1)
    with pytest.raises(ZeroDivisionError):
        fused(xp.ones(2), xp.ones(2), 0)
    with pytest.raises(TypeError, match="missing 1 required"):
        fused(xp.ones(2), xp.ones(2))
    assert fused(xp.ones(2), xp.ones(2), 4).tolist() == [0.5, 0.5]


def test_the_device_and_the_report_are_those_of_the_call(gpu):
    fused = be.fused(lambda x: x * x + 1)
    x = be.ones(4)
    fused(x)
    with be.use_device(gpu), be.explain() as report:
        y = fused(x)
        be.eval(y)
    assert (y.device, y.tolist()) == (gpu, [2] * 4)
    assert [step.name.split(" float")[0] for step in report.steps] == ["multiply, add"]


def test_no_array_is_kept(xp):
    fused = be.fused(lambda x, box: x * 2 + box[0])
    gc.disable()
    try:
        for _ in range(2):
            x = xp.ones(3)
            references = weakref.ref(x), weakref.ref(fused(x, [x]))
            del x
            assert [reference() for reference in references] == [None, None]
    finally:
        gc.enable()


def test_threads(xp):
    fused = be.fused(lambda x, n: (x * x + n - x * x) * len(x))

    def work(n):
        return {float(fused(xp.ones(n), n)[0]) for _ in range(50)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, [1, 2, 3, 40_000] * 2)) == [{1}, {4}, {9}, {16e8}] * 2
