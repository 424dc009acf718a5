"""be.random, against the definition in docs/random.md, written out in Python's integers."""

import copy
import functools
import hashlib
import pickle
import statistics
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import breakeven as be

pytestmark = pytest.mark.wgsl
SEED = 0x0123456789ABCDEF_FEDCBA9876543210


def philox(counter, key):
    a, b, c, d = ((counter >> shift) % 2**32 for shift in (0, 32, 64, 96))
    for step in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a = (second >> 32) ^ b ^ (key + step * 0x9E3779B9) % 2**32
        c = (first >> 32) ^ d ^ ((key >> 32) + step * 0xBB67AE85) % 2**32
        b, d = second % 2**32, first % 2**32
    return a | b << 32 | c << 64 | d << 96


@functools.cache
def words(count, first=0, seed=SEED):
    stream, key = divmod(seed, 2**64)
    return [
        (philox(stream << 64 | n // 2, key) >> 64 * (n % 2)) % 2**64
        for n in range(first, first + count)
    ]


def generator(position=0):
    rng = be.random.default_rng(SEED)
    rng.advance(position)
    return rng


DRAWS = {
    "random": lambda rng, n: rng.random(n),
    "random32": lambda rng, n: rng.random(n, "float32"),
    "uniform": lambda rng, n: rng.uniform(-0.3, 7, n),
    "normal": lambda rng, n: rng.normal(0.1, 3, n),
    "normal32": lambda rng, n: rng.standard_normal(n, "float32"),
    "dice": lambda rng, n: rng.integers(1, 7, n, "int8"),
    "wide": lambda rng, n: rng.integers(-(2**62), 2**63, n),
}


def digest():
    data = b"".join(draw(generator(), 100_001).tobytes() for draw in DRAWS.values())
    return hashlib.sha256(data).hexdigest()[:24]


# Users store seeds, so this must never change.
DIGEST = "170dbe1bebf1b330868b5721"


def test_a_draw_worth_planning_is_one_step_though_its_counters_are_few():
    with be.explain() as report:
        be.eval(be.random.default_rng(0).standard_normal(10_000))
    assert len(report.steps) == 1, report


def test_the_oracle_gives_the_known_answers_of_random123():
    assert philox(0, 0) == 0x9B00DBD8_BC57AC4C_E169C58D_6627E8D5
    assert philox(2**128 - 1, 2**64 - 1) == 0x6D5451FD_A20BC7C6_41C83B0E_408F276D
    digits = philox(0x03707344_13198A2E_85A308D3_243F6A88, 0x299F31D0_A4093822)
    assert digits == 0x24126EA1_5001E420_94FDCCEB_D16CFE09


@pytest.mark.sanitizer
@pytest.mark.parametrize("first", [0, 1, 2**33 - 71, 2**62 - 301])
def test_uniform_numbers_follow_the_definition(device, first):
    expected = words(301, first)
    assert generator(first).random(301).tolist() == [(w >> 11) / 2**53 for w in expected]
    assert generator(first).random(301, "float32").tolist() == [(w >> 40) / 2**24 for w in expected]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-14), ("float32", 1e-6)])
def test_normal_numbers_follow_the_definition(device, dtype, tolerance):
    signed = np.array(words(3000), "uint64").view("int64") | 1
    quantile = statistics.NormalDist().inv_cdf
    expected = np.copysign([quantile(abs(int(word)) / 2**64) for word in signed], signed)
    x = generator().standard_normal(3000, dtype)
    assert x.dtype == dtype
    np.testing.assert_allclose(x, expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (0, 2, "bool"),
        (-128, 128, "int8"),
        (5, 6, "uint16"),
        (0, 2**32, "uint32"),
        (-1, 2**32, "int64"),
        (-(2**63), 2**62, "int64"),
        (-(2**63), 2**63, "int64"),
        (0, 2**64, "uint64"),
    ],
)
def test_integers_follow_the_definition(device, low, high, dtype):
    count = high - low
    pairs = zip(words(200), words(200, 2**62) if count > 2**32 else [0] * 200, strict=True)
    expected = [low + ((word << 64 | extra) * count >> 128) for word, extra in pairs]
    x = generator().integers(low, high, 200, dtype)
    assert (x.dtype, x.tolist()) == (dtype, expected)
    lows, lasts = np.full(200, low, dtype), np.full(200, high - 1, dtype)
    assert generator().integers(lows, high, None, dtype).tolist() == expected
    assert generator().integers(low, lasts, 200, dtype, endpoint=True).tolist() == expected


def test_the_stream_is_pinned(device):
    assert digest() == DIGEST


@pytest.mark.parametrize(("simd", "threads"), [("baseline", "3"), ("avx2", "1")])
def test_instruction_set_and_threads_change_no_bit(run_script, simd, threads):
    script = f"import runpy; print(runpy.run_path({__file__!r})['digest']())"
    assert run_script(script, BREAKEVEN_SIMD=simd, BREAKEVEN_THREADS=threads) == DIGEST


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
def test_chunks_slices_and_fusion_change_no_bit(device, draw):
    whole = np.asarray(draw(generator(), 60_000))
    rng = generator()
    sizes = [None, 0, 3, (2, 50), 1000, 58_896]
    assert b"".join(draw(rng, size).tobytes() for size in sizes) == whole.tobytes()
    np.testing.assert_array_equal(draw(generator(), 60_000)[::-7], whole[::-7])
    # Short rows make the kernel walk down the columns.
    row = np.array([1, 2, 3], whole.dtype)
    rows = whole.reshape(-1, 3)
    np.testing.assert_array_equal(draw(generator(), rows.shape) * row, rows * row)
    np.testing.assert_array_equal(be.max(draw(generator(), rows.shape), axis=0), rows.max(0))


def test_a_draw_fuses_and_is_one_step():
    rng = generator()
    with be.use_device("cpu"), be.explain() as report:
        inside = rng.random(1_000_000) ** 2 + rng.random(1_000_000) ** 2 < 1
        assert float(be.mean(inside)) * 4 == pytest.approx(np.pi, abs=0.01)
    assert sum("(1000000,)" in step.name for step in report.steps) == 1


def test_distributions_fit():
    stats = pytest.importorskip("scipy.stats")
    rng = generator()
    for dtype in ("float32", "float64"):
        assert stats.kstest(np.asarray(rng.random(100_000, dtype)), "uniform").pvalue > 1e-3
        assert stats.kstest(np.asarray(rng.standard_normal(100_000, dtype)), "norm").pvalue > 1e-3
    # One word alone would make a third of these residues twice as likely as the others.
    residues = np.asarray(rng.integers(3 * 2**62, size=30_000, dtype="uint64")) % 3
    assert stats.chisquare(np.bincount(residues.astype(int))).pvalue > 1e-3


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_array_parameters_give_what_numbers_give(device, dtype):
    for name in ("uniform", "normal"):
        first, second = np.array([[-0.1], [0.2]]), [0.3, 1, 7]
        x = np.asarray(getattr(generator(), name)(first, second, dtype=dtype))
        assert (x.shape, x.dtype) == ((2, 3), dtype)
        for (row, column), value in np.ndenumerate(x):
            draw = getattr(generator(3 * row + column), name)
            assert draw(float(first[row, 0]), second[column], dtype=dtype).item() == value
    x = generator().integers([[0], [10]], [20, 2**40], (4, 2, 2))
    assert x[3, 1].tolist() == [generator(14).integers(10, 20), generator(15).integers(10, 2**40)]


def test_devices(gpu):
    assert generator().random(5, device=gpu).device == gpu
    assert generator().integers(2**40, size=5, device=gpu).device == gpu
    scale = be.ones(5, device=gpu)
    assert generator().normal(0, scale).device == gpu
    assert generator().normal(0, scale, device="cpu").device == "cpu"


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda rng: rng.random(-1)),
        (ValueError, lambda rng: rng.random((2**40, 2**40))),
        (TypeError, lambda rng: rng.random(2.5)),
        (TypeError, lambda rng: rng.random(3, "int32")),
        (TypeError, lambda rng: rng.standard_normal(3, "float16")),
        (ValueError, lambda rng: rng.uniform(2, 1)),
        (ValueError, lambda rng: rng.uniform([0, 2], 1)),
        (OverflowError, lambda rng: rng.uniform(0, np.inf)),
        (OverflowError, lambda rng: rng.uniform([np.nan], 1)),
        (ValueError, lambda rng: rng.normal(0, -1)),
        (ValueError, lambda rng: rng.normal(0, [1, -1])),
        (ValueError, lambda rng: rng.normal([0, 1], 1, 3)),
        (ValueError, lambda rng: rng.normal([[0], [1]], 1, 3)),
        (TypeError, lambda rng: rng.normal(1j)),
        (ValueError, lambda rng: rng.integers(0)),
        (ValueError, lambda rng: rng.integers([0, 5], 5)),
        (ValueError, lambda rng: rng.integers(3, 2, endpoint=True)),
        (ValueError, lambda rng: rng.integers(-1, 5, dtype="uint8")),
        (ValueError, lambda rng: rng.integers([5, 257], dtype="uint8")),
        (ValueError, lambda rng: rng.integers(2**64 + 1, dtype="uint64")),
        (TypeError, lambda rng: rng.integers(5, dtype="float64")),
    ],
)
def test_bad_arguments_raise_what_numpy_raises(error, call):
    with pytest.raises(error):
        call(np.random.default_rng(0))
    rng = generator()
    with pytest.raises(error, match=r"^random\."):
        call(rng)
    assert rng.position == 0


def test_limits():
    for seed, error in [(-1, ValueError), (2**128, ValueError), (1.0, TypeError), ("1", TypeError)]:
        with pytest.raises(error, match="seed"):
            be.random.default_rng(seed)
    with pytest.raises(OverflowError, match="2\\^62"):
        generator(2**62 - 1).random(2)
    with pytest.raises(ValueError, match="negative"):
        generator().advance(-1)
    with pytest.raises(TypeError, match="must be integers"):
        generator().integers(2.5)
    assert generator().integers(0, size=(0, 3)).shape == (0, 3)


def test_spawn_follows_the_definition():
    rng = generator(5)
    children = rng.spawn(2) + pickle.loads(pickle.dumps(rng)).spawn(1)
    halves = words(6, 2**63)
    assert [child.seed for child in children] == [
        halves[n] | halves[n + 1] << 64 for n in (0, 2, 4)
    ]
    assert rng.position == 5
    assert be.random.Generator().seed != be.random.Generator().seed


def test_copies_go_on_from_the_same_place():
    rng = generator(9)
    stored = b"cbreakeven.random\nGenerator\n)\x81(I%d\nI%d\nI9\nI0\ntb." % (
        SEED % 2**64,
        SEED >> 64,
    )
    copies = [pickle.loads(stored), pickle.loads(pickle.dumps(rng, 0)), copy.deepcopy(rng)]
    assert [other.random(3).tolist() for other in copies] == [rng.random(3).tolist()] * 3
    assert be.random.default_rng(rng) is rng


def test_threads_get_separate_parts():
    rng = generator()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda n: np.asarray(rng.random(n)), [7, 20_000] * 10))
    whole = np.concatenate(parts)
    np.testing.assert_array_equal(np.sort(whole), np.sort(generator().random(whole.size)))


def test_module_functions_share_a_generator():
    be.random.seed(SEED)
    rng = generator()
    for draw in DRAWS.values():
        assert draw(be.random, 3).tolist() == draw(rng, 3).tolist()
    assert be.random.spawn(1)[0].seed == rng.spawn(1)[0].seed
    be.random.seed()


def test_fork_restarts_only_the_unseeded_shared_generator(run_script):
    script = """
        import multiprocessing
        import breakeven as be

        def draw():
            return float(be.random.random())

        for seed in (None, 1):
            be.random.seed(seed)
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(pool.apply(draw) == draw())
    """
    assert run_script(script).split() == ["False", "True"]
