"""Fusion saves passes, kernels and memory, and changes no result."""

import numpy as np
import pytest
from oracle import FLOATS, LARGE, assert_same, computed, counter, ordinary

import breakeven as be

pytestmark = pytest.mark.wgsl


def chain(xp, x):
    return xp.tanh(xp.sin(x) * xp.exp(-x * x) + 0.5 * x)


def test_a_chain_is_one_step(device):
    a = ordinary(LARGE)
    x = computed(a)
    with be.explain() as report:
        y = chain(be, x)
        assert report.steps == []
        be.eval(y)
    assert [step.device for step in report.steps] == [device], report
    np.testing.assert_allclose(np.asarray(y), chain(np, a), atol=1e-6)


@pytest.mark.parametrize("shape", [(4000,), (50, 80)])
def test_cheap_ops_join_pending_work_on_their_operand(shape):
    a = ordinary(shape)
    with be.use_device("cpu"):
        x = computed(a)
        tasks = counter("tasks")
        y = chain(be, x)
        with be.explain() as joined:
            be.eval(y)
        with be.explain() as alone:
            0.5 * x
    assert counter("tasks") == tasks + 1
    assert [step.name.split(",")[:2] for step in joined.steps] == [["sin", " negative"]]
    assert ["ran at once" in step.reason for step in alone.steps] == [True]
    np.testing.assert_allclose(np.asarray(y), chain(np, a), atol=1e-6)


def test_small_heavy_loops_give_the_same_bits_on_any_threads(run_script):
    script = """
        import numpy as np, breakeven as be
        for shape in [(2049,), (3000,), (10_007,), (3, 1500), (700, 5), (17, 129)]:
            x = be.asarray(np.random.default_rng(0).random(shape, "f4"))[..., 1:]
            y = x
            for _ in range(7):
                y = be.tanh(be.sin(y) * be.exp(-y * y) + 0.5 * x)
            print(np.asarray(y).tobytes().hex())
    """
    one, *more = (
        run_script(script, BREAKEVEN_THREADS=n, BREAKEVEN_DEVICE="cpu") for n in ("1", "3", "16")
    )
    assert more == [one, one]


def test_a_chain_fuses_into_its_reduction(device):
    a = ordinary((LARGE, 3), "int32")
    x = computed(a)
    with be.explain() as report:
        total = be.sum((x - x[:1]) * x, axis=1)
        be.eval(total)
    assert len(report.steps) == 1, report
    assert_same(total, np.sum((a - a[:1]) * a, axis=1))


def test_fused_equals_stepwise(device):
    x = computed(ordinary(LARGE))

    def step(array):
        be.eval(array)
        return array

    stepwise = be.tanh(step(step(step(be.sin(x)) * step(be.exp(step(-x * x)))) + step(0.5 * x)))
    assert_same(chain(be, x), np.asarray(stepwise))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_every_step_is_rounded(device, dtype):
    a, b, c = (ordinary(5001, dtype, seed) for seed in range(3))
    x, y, z = map(be.asarray, (a, b, c))
    assert_same(be.sqrt(abs(x * y + z)) / y - x, np.sqrt(abs(a * b + c)) / b - a)


def test_products_are_not_contracted(device):
    a, b = (be.full(LARGE, value, dtype=be.float32) for value in (2396747, 7))
    assert not be.any(a * b - a * b)
    a, b = computed(a), computed(b)
    assert not be.any(a * b - a * b)


def test_lengths_and_scalars_share_one_kernel(gpu):
    a = ordinary(5000, "float64")
    be._core._testing.finish_purchases()
    loaded = counter("kernels_loaded")
    for index in range(100):
        part, scalar = a[: 1000 + 37 * index], 0.1 + index * 2.0**-50
        x = computed(part, device=gpu)
        assert_same(abs(x * scalar - 1.5) + x, abs(part * scalar - 1.5) + part)
        be._core._testing.finish_purchases()
    assert counter("kernels_loaded") <= loaded + 1


def test_a_sum_of_500_arrays(device):
    arrays = [ordinary(1001, seed=seed) for seed in range(500)]
    assert_same(sum(be.asarray(array) for array in arrays), sum(arrays))


@pytest.mark.parametrize("lead_count", range(8))
def test_a_loop_is_cut_at_its_variable_wherever_the_limit_falls(host_device, lead_count):
    a = ordinary(LARGE)
    x = computed(a)
    with be.explain() as report:
        for _ in range(lead_count):
            a, x = -a, -x
        for _ in range(30):
            a, x = chain(np, a), chain(be, x)
        be.eval(x)
    # 240 ops, of which a step takes at least the 56 of seven whole passes.
    assert len(report.steps) <= 5, report
    assert all("tanh float" in step.name for step in report.steps), report
    np.testing.assert_allclose(np.asarray(x), a, atol=1e-5)


def test_a_very_long_chain(device):
    x = be.ones(10, dtype=be.float64)
    expected = 1.0
    before = counter("host_live_bytes") + counter("device_live_bytes")
    for _ in range(100_000):
        x = be.sin(x)
        expected = np.sin(expected)
    assert float(x[0]) == pytest.approx(expected, rel=1e-9)
    assert counter("host_live_bytes") + counter("device_live_bytes") - before < 2**20
    for _ in range(100_000):
        x = be.sin(x)
    del x


def test_shared_subexpressions_do_not_multiply(device):
    x = be.ones(LARGE)
    for _ in range(200):
        x = x + x
    assert float(x[-1]) == 2.0**200


def test_a_chain_needs_memory_only_for_its_result(host_device):
    x = computed(ordinary(4_000_000))
    before = counter("host_live_bytes")
    y = chain(be, x)
    be.eval(y)
    assert 0 < counter("host_peak_bytes") - before <= 1.1 * y.nbytes


def test_updating_in_place_needs_no_second_array(host_device):
    x = computed(np.zeros(4_000_000, "float32"))
    before = counter("host_live_bytes")
    for _ in range(3):
        x += 1
        x[5] = 0
        be.eval(x)
    assert counter("host_peak_bytes") - before < 0.1 * x.nbytes
    assert x[4:6].tolist() == [3, 0]


def test_a_loop_over_elements_makes_one_transfer(gpu):
    a = ordinary((200, 5))
    x = computed(a, device=gpu) * 2
    be.eval(x)
    before = counter("downloads") + counter("uploads")
    assert [float(value) for row in x for value in row] == (a * 2).ravel().tolist()
    assert counter("downloads") + counter("uploads") - before <= 20


# One case for each form that a kernel takes, at sizes that end in a partial vector and block.
KERNEL_FORMS = {
    "contiguous": lambda _, x: x + x,
    "offset": lambda _, x: x.reshape(-1)[1:] + x.reshape(-1)[:-1],
    "stepped": lambda _, x: x[::2, ::3] + 1,
    "reversed": lambda _, x: x[::-1, ::-1] + x,
    "transposed": lambda _, x: x.T + 1,
    "row": lambda _, x: x + x[0],
    "column": lambda _, x: x + x[:, :1],
    "four axes": lambda _, x: x.reshape(5, 7, 3, -1).T[1:, :, 1:] + 1,
    "narrowing": lambda _, x: x != 1,
    "widening": lambda _, x: x.astype("complex128"),
    "one element": lambda _, x: x[:1, :1] + 1,
    "joined": lambda xp, x: xp.concat([x, x[:, 1:4]], axis=1),
    "triangle": lambda xp, x: xp.tril(x, k=2),
    "total": lambda _, x: x.sum(dtype=x.dtype if x.dtype != "float16" else "float32"),
    "row totals": lambda _, x: (x != 0).sum(axis=1),
    "column totals": lambda _, x: (x != 0).sum(axis=0),
    "short rows": lambda _, x: x.reshape(-1, 3).real.argmax(axis=1),
    "long columns": lambda _, x: x.reshape(-1, 3).real.argmin(axis=0),
    "strided total": lambda _, x: x[1::2, ::-3].real.max(),
    "middle axis": lambda _, x: x.reshape(5, -1, 3).any(axis=1),
}


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "int64", "complex128"])
@pytest.mark.parametrize("name", KERNEL_FORMS)
def test_kernel_forms(device, name, dtype):
    a = (ordinary((35, 3 * 1013), "uint8") % 5).astype(dtype)
    assert_same(KERNEL_FORMS[name](be, be.asarray(a)), KERNEL_FORMS[name](np, a))


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["int8", "float16", "float64"])
def test_writes_touch_only_their_target(device, dtype):
    for size in (1, 15, 17, 255, 1025):
        a = np.zeros((3, size + 2), dtype)
        x = be.asarray(a)
        for array in (x, a):
            array[1, 1:-1] = 3
            array[::2, 1::3] += 2
            array[0, ::-1] = array[1]
        assert_same(x, a)
