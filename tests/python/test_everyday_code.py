"""Habits of NumPy users that lazy evaluation or a second memory could break."""

import numpy as np
import pytest
from oracle import assert_same, computed, counter, ordinary

import breakeven as be


def running_totals(xp):
    x = xp.asarray([1, 2, 3, 4])
    total, history = x[0], []
    for index in range(1, 4):
        total += x[index]
        history.append(total)
    low = high = x.mean()
    high += 1
    quarter = x.sum()
    quarter /= 4
    dot = same_dot = x @ x
    dot -= 1
    return [float(value) for value in (*history, low, high, quarter, dot, same_dot, x[0])]


def shared_cells(xp):
    x = xp.arange(3)
    cells = [xp.asarray(1), xp.zeros(()), xp.ones(()).copy(), x[1, ...]]
    for cell in cells:
        cell += 5
    return [float(value) for value in (*cells, x[1])]


@pytest.mark.parametrize("program", [running_totals, shared_cells])
def test_in_place_operators_rebind_scalars_and_write_arrays(device, program):
    assert program(be) == program(np)


def test_joining_promotes_all_dtypes_at_once():
    arrays = [np.ones(2, dtype) for dtype in ("int8", "uint8", "float16")]
    assert_same(be.concat(arrays), np.concat(arrays))


def peak_megabytes(work):
    before = counter("host_live_bytes")
    with be.use_device("cpu"):
        work()
    return (counter("host_peak_bytes") - before) / 1e6


def test_unread_metrics_do_not_keep_their_computed_inputs():
    x, history = computed(np.ones((1000, 1000), "float32"), device="cpu"), []

    def log_means():
        for step in range(100):
            y = x * step
            history.append(y.mean())
            be.eval(y)

    assert peak_megabytes(log_means) < 120
    assert [float(mean) for mean in history] == list(range(100))


def test_unread_metrics_do_not_keep_many_small_inputs():
    picture, means = np.ones((256, 240), "float32"), []
    peak = peak_megabytes(lambda: means.extend(be.asarray(picture).mean() for _ in range(1500)))
    assert peak < 120
    assert {float(mean) for mean in means} == {1}


def test_rows_of_shared_memory_are_read_as_they_are_now(gpu):
    a = np.zeros((50, 20_000), "float32")
    x = be.asarray(a, copy=False, device=gpu)
    for row in (0, 17, 49):
        a[row] = row
        assert float((x[row, 1:] + x[row, -2::-1]).sum()) == 2 * row * 19_999


@pytest.mark.parametrize("shape", [(300, 517), (3, 200, 131)])
def test_large_transposes(device, shape):
    a = ordinary(shape, np.dtype("float32"))
    x = be.asarray(a)
    assert_same(x.mT * x.mT + 1, a.mT * a.mT + 1)
    assert_same(be.asarray(a.T), a.T)


@pytest.mark.sanitizer
@pytest.mark.parametrize("shape", [(2, 3, 5), (64, 64, 64), (200, 36, 516), (1030, 700, 24)])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_a_fused_layer_keeps_nan_and_infinity(device, shape, is_transposed):
    rows, inner, columns = shape
    a, b, bias = (
        np.round(ordinary(lengths)).astype("float32")
        for lengths in ((rows, inner), (columns, inner), (columns,))
    )
    a[1, 1], bias[0], bias[1], bias[2] = np.nan, np.nan, np.inf, -np.inf
    x, z = computed(a), computed(bias)
    y = computed(b).T if is_transposed else computed(b.T)
    assert_same(be.maximum(x @ y + z, 0), np.maximum(a @ b.T + bias, 0), signed_zeros=False)
    assert_same(z + x @ y, bias + a @ b.T, signed_zeros=False)
    assert_same(be.maximum(x @ y + z, 1), np.maximum(a @ b.T + bias, 1))


def test_a_copy_of_an_empty_array_can_be_shared(device):
    x = be.asarray(np.ones((0, 3)))
    assert np.asarray(x.copy()).shape == np.asarray(x).shape == (0, 3)
