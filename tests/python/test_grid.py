"""be.grid.diffuse"""

import itertools

import numpy as np
import pytest
from grid_oracle import assert_same_bits, counter, diffused, noise
from oracle import BFLOAT16, widest

import breakeven as be
from breakeven.grid import diffuse

pytestmark = pytest.mark.wgsl
EDGES = ["wrap", "reflect", "constant"]
FLOATS = ["float16", "float32", "float64"]


def test_one_step_of_two_by_two(device):
    result = diffuse([[1, 0], [0, 0]], 1)
    assert (result.dtype, result.device) == (be.float64, device)
    assert np.asarray(result).tolist() == [[0.7, 0.125], [0.125, 0]]


@pytest.mark.parametrize("points", [5, 9])
@pytest.mark.parametrize(("dtype", "error"), [("float32", 2e-6), ("float64", 1e-14)])
def test_against_scipy(device, dtype, error, points):
    u = 1.5 * noise((37, 53), dtype) - 0.25
    for edges, clamp in itertools.product(itertools.product(EDGES, EDGES), [True, False]):
        rule = {"clamp": clamp, "points": points, "edges": edges, "edge_value": 0.75}
        expected = diffused(u, 11, 0.6, 0.01, **rule)
        np.testing.assert_allclose(diffuse(u, 11, 0.6, 0.01, **rule), expected, 0, error)


def test_a_fourier_mode_is_scaled(device):
    y, x = np.mgrid[:24, :40]
    mode = np.cos(2 * np.pi * (3 * x / 40 + 5 * y / 24))
    factor = 1 - 0.4 - 0.01 + 0.2 * (np.cos(2 * np.pi * 3 / 40) + np.cos(2 * np.pi * 5 / 24))
    result = diffuse(mode, 20, 0.4, 0.01, clamp=False)
    np.testing.assert_allclose(result, mode * factor**20, 0, 1e-14)


@pytest.mark.parametrize("points", [5, 9])
def test_the_sum_decays_and_rolling_commutes(device, points):
    u = noise((301, 1031), "float64")
    result = np.asarray(diffuse(u, 30, points=points))
    assert result.sum() == pytest.approx(u.sum() * 0.95**30, rel=1e-13)
    rolled = diffuse(np.roll(u, (117, 500), (0, 1)), 30, points=points)
    assert_same_bits(rolled, np.roll(result, (117, 500), (0, 1)))


def test_the_last_cell_of_a_row_touches_its_first(device):
    u = np.zeros((5, 7), widest(device))
    u[2, 6] = 1
    assert np.argwhere(np.asarray(diffuse(u, 1))).tolist() == [
        [1, 6],
        [2, 0],
        [2, 5],
        [2, 6],
        [3, 6],
    ]


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 17), (17, 1), (3, 5), (31, 37), (2, 131, 257)])
def test_bits_depend_on_neither_device_nor_division(device, shape, dtype):
    u = noise(shape, dtype)
    for rule in [{}, {"points": 9, "clamp": False, "edges": ("reflect", "constant")}]:
        expected = u
        for _ in range(41):
            expected = diffuse(expected, 1, device="cpu", **rule)
        assert_same_bits(diffuse(u, 41, **rule), expected)
        assert_same_bits(diffuse(diffuse(u, 2, **rule), 39, **rule), expected)


def test_subnormals_are_flushed_but_not_for_the_caller(device):
    tiny = np.finfo("float32").smallest_normal
    # After 1,750 steps the exact values are subnormal.
    for steps in (1750, 5000):
        assert not np.asarray(diffuse(noise((64, 64)), steps)).any()
    assert not np.asarray(diffuse(np.full((512, 512), tiny / 2), 1, 0, 0)).any()
    assert (tiny / 2).view("uint32") == 0x400000
    # The threads of the pool keep them too.
    with be.use_device("cpu"):
        halves = be.asarray(np.full(2_000_000, tiny)) / 2
    assert (np.asarray(halves).view("uint32") == 0x400000).all()


def test_nan_becomes_zero_only_when_clamped(device):
    u = np.full((3, 4), 0.5, widest(device))
    u[0, 0] = np.nan
    assert (np.asarray(diffuse(u, 1)) == 0).sum() == 5
    assert np.isnan(diffuse(u, 1, clamp=False)).sum() == 5


@pytest.mark.parametrize(("steps", "decay"), [(1, 0.05), (10, 0.05), (100, 0.05), (300, 0)])
def test_the_error_of_float16(device, steps, decay):
    u = noise((64, 64), "float16")
    error = np.abs(np.asarray(diffuse(u, steps, decay=decay)) - diffused(u, steps, decay=decay))
    assert 0 < error.max() <= 2.45e-4 * sum((1 - decay) ** step for step in range(steps))


def test_dtypes(device):
    u = noise((4, 5)) > 0.5
    for given, expected in [("bool", "float64"), ("uint8", "float64"), (BFLOAT16, "float32")]:
        assert_same_bits(diffuse(u.astype(given), 3), diffuse(u.astype(expected), 3))


def test_a_batch_is_one_task(device):
    u = noise((3, 4, 50, 60))
    before = counter("tasks")
    result = diffuse(u, 9)
    assert counter("tasks") == before + 1
    assert_same_bits(result, [[np.asarray(diffuse(grid, 9)) for grid in row] for row in u])


def test_a_large_batch_travels_in_chunks(gpu):
    u = noise((40, 256, 256))
    expected = diffuse(u, 2, device="cpu")
    for _ in range(8):
        result = diffuse(u, 2, device=gpu)
        places = result.resident_on
        assert_same_bits(result, expected)
    # The earlier results were read, so the last was downloaded while it was computed.
    assert "cpu" in places


@pytest.mark.parametrize("shape", [(0, 4, 5), (0, 3), (3, 0), (2, 0, 0)])
def test_no_cells(device, shape):
    assert_same_bits(diffuse(np.zeros(shape, "float32"), 10**15), np.zeros(shape, "float32"))


@pytest.mark.parametrize("steps", [0, 1, 2, 7])
def test_any_input_is_read_and_left_unchanged(device, steps):
    u = noise((3, 150, 160))
    original = u.copy()
    ours, shared = be.asarray(u), be.asarray(u, copy=False)
    views = [lambda x: x, lambda x: x[1], lambda x: x[::-1, 3::2, ::-1], lambda x: x[0].T]
    for view, source in itertools.product(views, [u, u.astype(">f4"), ours, shared, ours * 1]):
        expected = diffuse(np.ascontiguousarray(view(u)), steps) if steps else view(u)
        result = diffuse(view(source), steps)
        assert_same_bits(result, expected)
        result[...] = -1
        assert_same_bits(np.asarray(source).astype("float32"), original)


def test_memory_lent_through_dlpack(device):
    u = noise((200, 200))[::2]

    class Lender:
        __dlpack__, __dlpack_device__ = u.__dlpack__, u.__dlpack_device__

    assert_same_bits(diffuse(Lender(), 3), diffuse(u, 3))


def test_the_result_does_not_follow_its_input(device):
    u = noise((300, 300))
    results = [diffuse(u, steps) for steps in (0, 1)]
    expected = [u.copy(), diffuse(u.copy(), 1)]
    u[:] = 0
    for result, wanted in zip(results, expected, strict=True):
        assert_same_bits(result, wanted)


def test_device_argument_and_report(gpu):
    with be.use_device("cpu"), be.explain() as report:
        result = diffuse(noise((8, 9)), 3, device=gpu)
    assert (result.device, result.resident_on) == (gpu, (gpu,))
    assert [(step.name, step.device) for step in report.steps] == [
        ("diffuse float32 (8, 9), 3 steps", gpu)
    ]
    assert diffuse(result, 1).device == gpu


@pytest.mark.parametrize("steps", [1, 2, 50])
@pytest.mark.parametrize("kind", ["plain", "transposed", "integer", "swapped"])
def test_two_grids_of_memory(kind, steps):
    u = noise((1024, 1024), "float64")
    given = {
        "plain": u,
        "transposed": u.T,
        "integer": u.astype("int64"),
        "swapped": u.astype(">f8"),
    }
    be.release_memory()
    before = counter("host_live_bytes")
    counter("host_peak_bytes")  # Reading it starts it afresh.
    diffuse(given[kind], steps, device="cpu")
    # Each thread keeps a few rows too.
    most_bytes = 2.5 * u.nbytes + be._core._thread_count() * 2**19
    assert u.nbytes <= counter("host_peak_bytes") - before < most_bytes


def test_rules_at_the_limit_of_stability():
    for rate, decay, points in [(1, 0, 5), (0.9, 0.2, 5), (0, 2, 5), (4 / 3, 0, 9), (1.1, 0.35, 9)]:
        result = diffuse(noise((6, 6), "float64"), 500, rate, decay, clamp=False, points=points)
        assert np.abs(result).max() <= 6


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"rate": 1.2}, ValueError, r"rate 1.2 with decay 0.05 is unstable: 2 \* rate"),
        ({"rate": 1.4, "points": 9}, ValueError, r"unstable: 1.5 \* rate"),
        ({"rate": np.nan}, ValueError, "rate must be a finite number, zero or more, not nan"),
        ({"decay": -0.1}, ValueError, "decay must be"),
        ({"decay": np.inf}, ValueError, "decay must be"),
        ({"rate": "0.1"}, TypeError, "rate must be a real number, not str"),
        ({"steps": -1}, ValueError, "steps must be zero or more, not -1"),
        ({"steps": 1.5}, TypeError, "steps"),
        ({"steps": None}, TypeError, "steps"),
        ({"points": 7}, ValueError, "points must be 5 or 9, not 7"),
        ({"points": 2**32 + 5}, ValueError, "points must be 5 or 9"),
        ({"edges": "mirror"}, ValueError, '"reflect" or "constant", not "mirror"'),
        ({"edges": "wrap\0"}, ValueError, "an edge must be"),
        ({"edges": ("wrap",) * 3}, TypeError, "one for y and one for x"),
        ({"edge_value": np.nan}, ValueError, "edge_value must be finite"),
        ({"edge_value": 1e39}, ValueError, "edge_value must be finite in float32"),
        ({"u": np.zeros(5)}, ValueError, r"two axes, but its shape is \(5,\)"),
        ({"u": np.zeros((2, 2), complex)}, TypeError, "real, not complex128"),
        ({"u": None}, TypeError, "cannot make an array"),
    ],
)
def test_bad_arguments(arguments, error, text):
    with pytest.raises(error, match=f"^diffuse: .*{text}"):
        diffuse(**{"u": noise((2, 2)), "steps": 0} | arguments)
