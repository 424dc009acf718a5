"""Work around reductions of rows is one step, and gives what separate steps would."""

import numpy as np
import pytest
from oracle import FLOATS, assert_same, assert_within, computed, counter, ordinary, widened

import breakeven as be
import breakeven.numpy as bnp

ROWS = {"axis": -1, "keepdims": True}


def softmax(xp, x, axis=-1):
    e = xp.exp(x - xp.max(x, axis=axis, keepdims=True))
    return e / xp.sum(e, axis=axis, keepdims=True)


def layer_norm(xp, x, gain=1.5, bias=0.25):
    return (x - xp.mean(x, **ROWS)) / xp.sqrt(xp.var(x, **ROWS) + 1e-5) * gain + bias


def exact_chain(xp, x):
    """Two dependent reductions, which round nowhere if `x` holds small whole numbers."""
    shifted = x - xp.max(x, **ROWS)
    return shifted * 2 + xp.sum(shifted, **ROWS)


def whole_numbers(shape, dtype="float32", seed=0):
    return ordinary(shape, "int8", seed).astype(dtype)


def in_steps(count, array):
    """Computes `array` in `count` steps."""
    with be.explain() as report:
        be.eval(array)
    assert len(report.steps) == count, report
    return array


def shape_for(length):
    return (20_000 // length + 2, length)


# Each way that a device shares out a row, from both sides of its limits.
LENGTHS = [2, 3, 8, 31, 32, 33, 100, 512, 516, 1023, 4096, 4099, 16384, 16388, 40_001]


@pytest.mark.sanitizer
@pytest.mark.parametrize("length", LENGTHS)
def test_every_row_length(device, length):
    a = whole_numbers(shape_for(length))
    assert_same(in_steps(1, exact_chain(be, computed(a))), exact_chain(np, a))


@pytest.mark.parametrize("length", [10, 1000, 20_001])
@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_softmax(device, dtype, length):
    a = ordinary(shape_for(length), dtype)
    result = in_steps(1, softmax(be, computed(a)))
    e = np.exp(widened(a - a.max(**ROWS)))
    # 4 ULP for each exp, the sum's bound, and the division.
    ulps = 13 + (length if dtype == "float64" else 0)
    assert_within(result, e / e.sum(**ROWS), dtype, 3 if dtype.itemsize == 2 else ulps)


@pytest.mark.parametrize("length", [10, 768, 20_001])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_layer_norm(device, dtype, length):
    a, gain, bias = (
        ordinary(shape, dtype, seed)
        for seed, shape in enumerate([shape_for(length), length, length])
    )
    result = in_steps(1, layer_norm(be, *map(computed, (a, gain, bias))))
    exact = layer_norm(np, widened(a), gain, bias)
    assert_within(result, exact, dtype, 16, scale=abs(exact) + abs(gain) + abs(bias))


def test_a_large_mean_costs_the_variance_no_digits(device):
    a = ordinary((40, 1000)) + np.float32(1e4)
    assert_within(in_steps(1, be.var(computed(a), axis=1)), widened(a).var(1), a.dtype, 16)


def test_special_values_stay_in_their_rows(device):
    a = np.zeros((300, 64), "float32")
    a[1, 5], a[2, 63], a[3], a[4, :32], a[5, 0] = np.nan, np.inf, -np.inf, -np.inf, 1e30
    assert_same(in_steps(1, softmax(be, computed(a))), softmax(np, a))


def positions(xp, x):
    return xp.arange(x.shape[-1])


FORMS = {
    "one reduction": lambda xp, x: x / xp.max(abs(x), **ROWS),
    "axis put back": lambda xp, x: x - xp.min(x, axis=-1)[..., None],
    "work on totals": lambda xp, x: x / xp.sqrt(xp.sum(x * x, **ROWS) + 1),
    "totals alone": lambda xp, x: xp.max(x, axis=-1) - xp.min(x, axis=-1),
    "ends in a reduction": lambda xp, x: xp.sum(x - xp.max(x, **ROWS), axis=-1),
    "two axes": lambda xp, x: x - xp.max(x, axis=(1, 2), keepdims=True),
    "all axes": lambda xp, x: x - xp.max(x),
    "axes of one": lambda xp, x: exact_chain(xp, x[:, None, :, None]),
    "one-hot": lambda xp, x: positions(xp, x) == xp.argmax(x, **ROWS),
    "flags": lambda xp, x: xp.where(xp.any(x > 97, **ROWS), x, -x),
    "integers": lambda xp, x: exact_chain(xp, x.astype("int16")),
    "bytes": lambda xp, x: x.astype("int8") - xp.min(x.astype("int8"), **ROWS),
    "complex": lambda xp, x: x * 1j - xp.sum(x + 2j, **ROWS),
    "product": lambda xp, x: x * xp.prod(xp.where(x < 0, -1, 1), **ROWS),
    "mask": lambda xp, x: exact_chain(xp, xp.where(x[0] > 0, x, -1000)),
    "row and column": lambda xp, x: exact_chain(xp, x * x[..., :1]) + x[0, 0],
    "repeated total": lambda xp, x: xp.broadcast_to(xp.max(x, **ROWS), x.shape) + 1,
    "repeated operand": lambda xp, x: x + xp.sum(xp.broadcast_to(x[..., :1], x.shape), **ROWS),
    "offset": lambda xp, x: exact_chain(xp, x[..., 1:-3]),
    "stepped": lambda xp, x: exact_chain(xp, x[::-1, :, ::-2]),
}


@pytest.mark.parametrize("shape", [(11, 300, 12), (5, 9, 1000)], ids=str)
@pytest.mark.parametrize("name", FORMS)
def test_forms_that_fuse(device, name, shape):
    a = whole_numbers(shape)
    with be.explain() as report:
        result = FORMS[name](be, computed(a))
        be.eval(result)
    assert "each row's" in report.steps[-1].name, report
    assert_same(result, FORMS[name](np, a), signed_zeros=False)


LOOKALIKES = {
    "columns": lambda xp, x: x - xp.max(x, axis=0, keepdims=True),
    "totals along the row": lambda xp, x: x - xp.max(x, axis=1),
    "totals reversed": lambda xp, x: x - xp.max(x, **ROWS)[::-1],
    "one row's total": lambda xp, x: x - xp.max(x, **ROWS)[1:2],
    "shorter rows": lambda xp, x: x - xp.max(x[:, :100], **ROWS),
    "transposed": lambda xp, x: exact_chain(xp, x.T),
    "rows and columns": lambda xp, x: x - xp.max(x, **ROWS) - xp.min(x, axis=0),
    "totals of totals": lambda xp, x: x - xp.sum(xp.max(x, **ROWS)) + xp.min(x, **ROWS),
    "shifted copy": lambda xp, x: (y := x * 2)[::-1] - xp.max(y, **ROWS),
    "rows with gaps": lambda xp, x: (
        (y := x.reshape(20, 40, 50)[:, :, :49]) - xp.max(y, axis=(1, 2), keepdims=True)
    ),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_forms_that_only_look_alike(device, name):
    a = whole_numbers((200, 200))
    assert_same(LOOKALIKES[name](be, computed(a)), LOOKALIKES[name](np, a))


def test_many_long_rows_fuse_and_a_few_are_spread(device):
    a = whole_numbers((64, 70_000))
    x = computed(a)
    assert_same(in_steps(1, exact_chain(be, x)), exact_chain(np, a))
    with be.explain() as report:
        assert_same(exact_chain(be, x[:2]), exact_chain(np, a[:2]))
    assert not any("each row's" in step.name for step in report.steps), report


def test_rows_too_long_for_the_cache():
    row = whole_numbers(270_000, "int32")
    with be.use_device("cpu"):
        x = be.broadcast_to(computed(row), (64, len(row)))
        shifted = x - be.max(x, **ROWS)
        result = in_steps(1, be.max(shifted * be.sum(shifted, **ROWS), axis=1))
    shifted = row - row.max()
    assert_same(result, np.full(64, (shifted * shifted.sum()).max()))


def test_a_total_that_is_kept_is_stored_on_the_way(device):
    a = ordinary((300, 100), "float64")
    x = computed(a)
    mean = be.mean(x, **ROWS)
    centred = x - mean
    spread = be.sqrt(be.mean(centred * centred, **ROWS))
    result = in_steps(1, centred / spread)
    in_steps(0, mean)
    assert_same(result, (a - np.asarray(mean)) / np.asarray(spread))
    assert_same(centred, a - np.asarray(mean))


def test_an_input_that_is_still_needed_is_not_overwritten(device):
    a = whole_numbers((300, 100))
    shifted = computed(a) - 1
    assert_same(exact_chain(be, shifted), exact_chain(np, a - 1))
    assert_same(shifted, a - 1)
    x = computed(a)
    x -= x[:, :1] + be.max(x, **ROWS)
    assert_same(x, a - (a[:, :1] + a.max(**ROWS)))


@pytest.mark.sanitizer
@pytest.mark.parametrize("length", [7, 1000, 20_000])
def test_updating_in_place(device, length):
    a = whole_numbers(shape_for(length))
    x = computed(a)
    x -= be.max(x, **ROWS)
    x /= be.sum(x, **ROWS) - 1
    a -= a.max(**ROWS)
    assert_same(in_steps(1, x), a / (a.sum(**ROWS) - 1))


def test_a_temporary_input_lends_its_memory(host_device):
    y = softmax(be, computed(ordinary((1000, 1000))))
    before = counter("host_live_bytes")
    be.eval(y)
    assert counter("host_peak_bytes") - before < 0.1 * y.nbytes


def test_a_long_loop_of_normalisations(device):
    a = whole_numbers((200, 100))
    x = computed(a)
    for _ in range(40):
        x, a = (xp.max(y, **ROWS) - y for xp, y in ((be, x), (np, a)))
    assert_same(x, a)


def test_rows_travel_in_chunks(gpu):
    a = whole_numbers((3001, 1000))
    x = computed(a, device="cpu")
    with be.use_device(gpu):
        largest = be.max(x, **ROWS)
        assert_same(x - largest, a - a.max(**ROWS))
        assert_same(largest, a.max(**ROWS))


def test_webgpu_takes_one_reduction_at_a_time(webgpu):
    a = whole_numbers((300, 100))
    x = computed(a, device=webgpu)
    with be.explain() as report:
        assert_same(exact_chain(be, x), exact_chain(np, a))
    assert len(report.steps) >= 3, report
    assert {str(step.device) for step in report.steps} == {str(webgpu)}


def test_lengths_share_one_kernel(gpu):
    loaded = None
    for length in range(50, 4000, 333):
        a = whole_numbers((9, length))
        assert_same(exact_chain(be, computed(a, device=gpu)), exact_chain(np, a))
        loaded = loaded or counter("kernels_loaded")
    assert counter("kernels_loaded") == loaded


def test_threads_change_no_bit(run_script):
    script = """
        import zlib, numpy as np, breakeven as be
        x = be.asarray(np.random.default_rng(0).random((999, 1001)), device="cpu")
        print(zlib.crc32(np.asarray(x / be.sum(x, axis=1, keepdims=True))))
    """
    assert run_script(script, BREAKEVEN_THREADS="1") == run_script(script, BREAKEVEN_THREADS="3")


@pytest.mark.parametrize("function", [softmax, layer_norm])
def test_through_numpys_names(place, function):
    a = ordinary((600, 1000))
    with be.use_device(place):
        x = bnp.array(a)
        np.asarray(function(bnp, x))
        with be.explain() as report:
            result = np.asarray(function(bnp, x))
    assert len(report.steps) == 1, report
    np.testing.assert_allclose(result, function(np, a), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_random_programs(device, seed):
    def program(xp, x):
        random = np.random.default_rng(seed)
        values = [x]
        for _ in range(8):
            first, second = (values[i] for i in random.integers(-3, 0, 2) % len(values))
            name = random.choice(["sum", "max", "min", "add", "subtract", "maximum"])
            if name in ("sum", "max", "min"):
                values.append(second + getattr(xp, name)(first, **ROWS))
            else:
                values.append(getattr(xp, name)(first, second))
        return values[-1], values[random.integers(1, 8)]

    a = whole_numbers(shape_for(LENGTHS[seed]), "int64")
    for result, expected in zip(program(be, computed(a)), program(np, a), strict=True):
        assert_same(result, expected)
