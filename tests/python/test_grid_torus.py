"""be.grid.Torus"""

import copy
import itertools
import pickle

import numpy as np
import pytest
from grid_oracle import assert_same_bits, counter, noise

import breakeven as be
from breakeven._core import _testing
from breakeven.grid import Torus, diffuse

pytestmark = pytest.mark.wgsl


def wrapped(shape, top, left, height, width):
    return np.ix_(np.arange(top, top + height) % shape[0], np.arange(left, left + width) % shape[1])


@pytest.mark.parametrize("shape", [(5, 7), (200, 300)])
def test_calls_take_effect_in_order(device, shape):
    u = noise(shape)
    torus = Torus(u, 0.5, points=9)
    for _ in range(30):
        torus.step()
    torus[1, 2] = 0.25
    torus.step(4)
    torus.set_rule(decay=0.01, edges="reflect")
    torus.step(5)
    expected = diffuse(u, 30, 0.5, points=9)
    expected[1, 2] = 0.25
    expected = diffuse(diffuse(expected, 4, 0.5, points=9), 5, 0.5, 0.01, points=9, edges="reflect")
    assert_same_bits(torus.array, expected)
    assert (torus.shape, torus.dtype, torus.device, torus.step_count) == (
        shape,
        be.float32,
        device,
        39,
    )
    assert torus.rule == (0.5, 0.01, True, 9, ("reflect", "reflect"), 0)


@pytest.mark.parametrize("shape", [(5, 7), (200, 300)])
def test_nothing_outside_shares_the_cells(device, shape):
    u = noise(shape)
    changes = [
        lambda torus: torus.step(3),
        lambda torus: torus.activate(0, 0),
        lambda torus: torus.activate_radius(0, 0, 99),
        lambda torus: torus.__setitem__(np.s_[1:, 1:], 1),
        lambda torus: torus.fill(1),
    ]
    for change in changes:
        source = be.asarray(u)
        torus = Torus(source)
        snapshot, doubled = torus.array, torus.array * 2
        np.asarray(torus)[:] = 0
        torus.array[:] = 0
        assert torus[1, 1] == u[1, 1]
        change(torus)
        assert not np.array_equal(torus, u)
        for array in (source, snapshot, doubled / 2):
            assert_same_bits(array, u)
    torus = Torus(u)
    torus[:] = u
    u[:] = 0
    assert torus[1, 1] > 0


@pytest.mark.parametrize("dtype", ["float16", "float64"])
def test_regions_wrap(device, dtype):
    random = np.random.default_rng(0)
    u = noise((90, 70), dtype)
    torus = Torus(u)
    for seed in range(40):
        top, left = random.integers(-300, 300, 2).tolist()
        height, width = random.integers(0, (91, 71)).tolist()
        values = [noise((height, width), seed=seed), noise(width, seed=seed), seed][seed % 3]
        torus[top : top + height, left : left + width] = values
        u[wrapped(u.shape, top, left, height, width)] = values
        top, left, height, width = random.integers((-300, -300, 0, 0), (300, 300, 120, 90)).tolist()
        region = torus[top : top + height, left : left + width]
        assert region.device == device
        assert_same_bits(region, u[wrapped(u.shape, top, left, height, width)])
    assert_same_bits(torus, u)


def test_forms_of_index(device):
    u = noise((6, 8))
    torus = Torus(u)
    assert torus[-1, 8] == torus[np.int8(5), 2**62] == torus[-(2**63) + 1, -8] == u[5, 0]
    for key in [
        ...,
        -1,
        np.s_[..., 2],
        np.s_[-2:, :-1],
        np.s_[2:-2, 3],
        np.s_[1, 2:],
        np.s_[3:3, :],
    ]:
        assert_same_bits(torus[key], u[key])
    assert_same_bits(torus[4:2, 0], u[[4, 5, 0, 1], 0])
    torus[:, 9] = u[:, 1] = np.arange(6)
    torus[-1, :] = u[-1, :] = range(8)
    torus[0, 0] = u[0, 0] = np.float32(7)
    assert_same_bits(torus, u)


@pytest.mark.parametrize("is_named", [True, False])
def test_only_the_named_cells_travel(gpu, is_named):
    cells = be.asarray(noise((1000, 1000)), device=gpu)
    torus = Torus(cells if is_named else cells.to_device("auto"))
    before = counter("downloaded_bytes")
    for index in range(100):
        torus[index, -index] = torus[index, index]
        torus.activate(index, 0)
    torus[-2:3, -5:5] = np.asarray(torus[10:15, 10:20])
    torus[-100:100, 5] = np.asarray(torus[0:200, 7])
    assert counter("downloaded_bytes") - before == 4 * (200 + 50 + 200)
    torus.activate_radius(0, 0, 5)
    torus.activate_radius(0, 0, 200)
    assert counter("downloaded_bytes") - before == 4 * (450 + 81)
    assert torus.array.resident_on == (gpu,)
    torus.fill(0.5)
    assert (torus.array.resident_on, torus[3, 3]) == ((gpu,), 0.5)


def test_activate(device):
    torus = Torus.zeros((3, 4))
    for strength in (0.75, 0.75):
        torus.activate(-1, 5, strength)
    torus.activate(0, 0, 0.25)
    torus.activate_radius(1, 3, 0, 0.5)
    assert np.asarray(torus).tolist() == [[0.25, 0, 0, 0], [0, 0, 0, 0.5], [0, 1, 0, 0]]


@pytest.mark.parametrize("shape", [(1, 1), (4, 4), (7, 10), (150, 131)])
def test_activate_radius(device, shape):
    u = 1.2 * noise(shape, "float64")
    offsets = np.abs(np.indices(shape) - np.array([-1 % shape[0], 2 % shape[1]])[:, None, None])
    distance = np.hypot(*np.minimum(offsets, np.array(shape)[:, None, None] - offsets))
    for radius in (0.5, 1, 1.5, 2, 5, 60.5, 1e300, np.inf):
        torus = Torus(u)
        torus.activate_radius(-1, 2, radius, 0.8)
        raised = np.minimum(u + 0.8 * (1 - distance / radius), 1)
        np.testing.assert_allclose(torus, np.where(distance < radius, raised, u), 1e-15)


def test_neighbors():
    torus = Torus.zeros((4, 4))
    assert torus.neighbors(0, 0) == [(3, 3), (3, 0), (3, 1), (0, 3), (0, 1), (1, 3), (1, 0), (1, 1)]
    others = sorted(set(itertools.product(range(4), range(4))) - {(1, 2)})
    assert sorted(torus.neighbors(5, -2, 2)) == sorted(torus.neighbors(1, 2, 2**63 - 1)) == others
    assert len(others) == 15
    assert torus.neighbors(0, 0, 0) == Torus.zeros((1, 1)).neighbors(0, 0) == []
    assert Torus.zeros((1, 5)).neighbors(0, 0) == [(0, 4), (0, 1)]


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_find_pattern(device, dtype):
    u = (np.floor(noise((190, 230)) * 3) / 4).astype(dtype)
    for (height, width), tolerance in [((1, 1), 0), ((2, 3), 0), ((4, 3), 0.25), (u.shape, 0)]:
        pattern = u[wrapped(u.shape, -1, -2, height, width)]
        matches = np.ones(u.shape, bool)
        for (y, x), value in itertools.islice(np.ndenumerate(pattern), 40):
            matches &= np.abs(np.roll(u, (-y, -x), (0, 1)) - value) <= tolerance
        assert matches[-1, -2]
        assert_same_bits(Torus(u).find_pattern(pattern, tolerance), np.argwhere(matches))


def test_find_pattern_finds_what_was_written():
    torus = Torus.zeros((3, 3))
    torus[1, :] = [0.1, np.inf, np.nan]
    assert torus.find_pattern([[0.1, np.inf]]).tolist() == [[1, 0]]
    assert torus.find_pattern([[np.nan]], np.inf).shape == (0, 2)


@pytest.mark.sanitizer
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_find_pattern_leaves_the_grid_on_its_gpu(gpu, dtype):
    u = noise((700, 901), dtype)
    torus = Torus(u, device=gpu)
    be.eval(torus.array)
    before = counter("downloaded_bytes")
    assert torus.find_pattern(u[wrapped(u.shape, -1, -2, 3, 4)]).tolist() == [[699, 899]]
    assert counter("downloaded_bytes") - before < u.nbytes / 20


@pytest.mark.parametrize("shape", [(1, 1), (1, 9001), (9001, 1), (3, 5), (67, 131)])
def test_find_pattern_visits_each_corner(device, shape):
    corners = Torus.zeros(shape).find_pattern([[0]])
    assert_same_bits(corners, np.argwhere(np.ones(shape)))
    assert corners.device == device


def peak_bytes_of(call):
    be.release_memory()
    before = counter("host_live_bytes")
    counter("host_peak_bytes")  # Reading it starts it afresh.
    call()
    return counter("host_peak_bytes") - before


def test_similarity_stores_no_wide_copies():
    u = noise((1024, 1024))
    torus = Torus(u, device="cpu")
    assert peak_bytes_of(lambda: torus.similarity(u)) < 1.5 * u.nbytes


@pytest.mark.parametrize(("steps", "grid_count"), [(2, 2), (12, 2), (100, 1)])
def test_memory_beside_a_torus(steps, grid_count):
    u = noise((1024, 1024))
    torus = Torus(u, device="cpu")
    assert peak_bytes_of(lambda: (torus.step(steps), torus.wait())) < (grid_count + 0.9) * u.nbytes
    assert_same_bits(torus, diffuse(u, steps))


def test_similarity(device):
    u, v = noise((150, 200), "float64"), noise((150, 200), seed=1) - 0.3
    cosine = np.vdot(u, v) / np.linalg.norm(u) / np.linalg.norm(v.astype("float64"))
    for scale in (1, 1e-200, 1e200):
        for other in (v, Torus(v)):
            assert Torus(u * scale).similarity(other) == pytest.approx(cosine, rel=1e-12)
    empty = Torus.zeros(u.shape)
    assert [Torus(u).similarity(other) for other in (u, -u, empty)] == [1, -1, 0]
    assert empty.similarity(empty) == 1
    assert np.isnan(empty.similarity(u * np.nan))


def test_copies_and_pickles(device):
    torus = Torus(noise((4, 5)), decay=0.1, edges=("wrap", "constant"))
    torus.step(2)
    for twin in (copy.copy(torus), copy.deepcopy(torus), pickle.loads(pickle.dumps(torus))):
        assert (twin.rule, twin.step_count, twin.device) == (torus.rule, 2, device)
        twin.step()
        assert_same_bits(twin, diffuse(torus, 1, **torus.rule._asdict()))
    assert repr(torus) == f"<Torus (4, 5) float32 on {device}, rate 0.25, decay 0.1, after 2 steps>"


class NamedTorus(Torus):
    pass


def test_only_a_subclass_takes_new_attributes():
    with pytest.raises(AttributeError):
        Torus.zeros((2, 2)).decay = 0.1
    torus = NamedTorus.zeros((2, 2), None)
    torus.name = "trail"
    twin = pickle.loads(pickle.dumps(torus))
    assert (type(twin), twin.name, twin.dtype) == (NamedTorus, "trail", be.float32)


def test_a_rule_is_pickled_under_its_public_name():
    rule = Torus.zeros((2, 2)).rule
    assert isinstance(rule, be.grid.Rule)
    assert b"_torus" not in pickle.dumps(rule)
    assert pickle.loads(pickle.dumps(rule)) == rule


def test_steps_run_on_the_device_of_their_call(gpu):
    torus = Torus(noise((200, 200)), device="cpu")
    with be.explain() as report:
        with be.use_device(gpu):
            torus.step(3)
        torus.step(4)
        torus.wait()
    assert [(step.name[-7:], step.device) for step in report.steps] == [
        ("3 steps", gpu),
        ("4 steps", "cpu"),
    ]
    assert torus.device == "cpu"


def test_failed_steps_stay_due():
    simulated = _testing.simulate_device(False)
    u = noise((300, 300))
    torus = Torus(u, device=simulated)
    try:
        _testing.set_simulated_capacity(1000)
        torus.step(1)
        for _ in range(2):
            with pytest.raises(MemoryError):
                torus[0, 0]
    finally:
        _testing.inject_fault("reset", 0)
    assert_same_bits(torus, diffuse(u, 1))


def test_fill_drops_the_steps_that_are_due():
    torus = Torus.zeros((200, 200), device="cpu")
    torus.step(10**15)
    torus.fill(0.5)
    torus.step(1)
    assert (torus[0, 0], torus.step_count) == (pytest.approx(0.475), 10**15 + 1)


@pytest.mark.parametrize(
    ("call", "error", "text"),
    [
        (lambda t: Torus(np.zeros((2, 2, 2))), ValueError, r"two axes .* \(2, 2, 2\)"),
        (lambda t: Torus((64, 64)), TypeError, "use Torus.zeros"),
        (lambda t: Torus(64, 64), TypeError, "use Torus.zeros"),
        (lambda t: Torus.zeros((0, 2)), ValueError, "at least one cell"),
        (lambda t: Torus(t, 1.5), ValueError, "unstable"),
        (lambda t: t.set_rule(rate=1.5), ValueError, "unstable"),
        (lambda t: t.set_rule(speed=1), TypeError, "'speed' is none of"),
        (lambda t: t.step(-1), ValueError, "zero or more"),
        (lambda t: t.step(2**63 - 1), OverflowError, "64 bits"),
        (lambda t: t[0, 0, 0], IndexError, r"\[y, x\]"),
        (lambda t: t[0.5, 0], TypeError, "integer"),
        (lambda t: t[::2, 0], ValueError, "step"),
        (lambda t: t[: 2**62, : 2**62], ValueError, "shape"),
        (lambda t: t.__setitem__(np.s_[:5, :], 0), ValueError, "overlap itself"),
        (lambda t: t.__setitem__(np.s_[:2, :2], [1, 2, 3]), ValueError, "broadcast"),
        (lambda t: t.__setitem__((0, 0), 1j), TypeError, "real"),
        (lambda t: t.activate(0, 0, np.nan), ValueError, "strength"),
        (lambda t: t.activate_radius(0, 0, -1), ValueError, "radius"),
        (lambda t: t.activate_radius(0, 0, np.nan), ValueError, "radius"),
        (lambda t: t.neighbors(0, 0, -1), ValueError, "radius"),
        (lambda t: t.find_pattern([1]), ValueError, "pattern must have two axes"),
        (lambda t: t.find_pattern(np.ones((5, 1))), ValueError, "exceeds"),
        (lambda t: t.find_pattern([[1]], -1), ValueError, "tolerance"),
        (lambda t: t.similarity(np.ones((4, 1))), ValueError, "must be equal"),
        (lambda t: t.frames(0), ValueError, "every"),
        (lambda t: t.frames(1, -1), ValueError, "count"),
        (lambda t: t.frames(colormap="jet"), ValueError, "colormap"),
    ],
)
def test_bad_calls_change_nothing(call, error, text):
    u = noise((4, 4))
    torus = Torus(u)
    torus.step()
    with pytest.raises(error, match=f"^Torus.*{text}"):
        call(torus)
    torus.step()
    assert_same_bits(torus, diffuse(u, 2))
