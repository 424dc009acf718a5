"""Indexing by arrays and masks, against NumPy."""

import numpy as np
import pytest
from oracle import DTYPES, LARGE, assert_same, computed, counter, ordinary

import breakeven as be

SHAPE = (4, 5, 6)
MASK = ordinary(SHAPE, "bool")
I, J = np.array([3, 0, -1]), np.array([[1], [-4]])  # noqa: E741
ALL = slice(None)
KEYS = [
    *(I, J, [0, 0, 2], [], [[]], range(2), I.astype("int8"), np.array([1, 2], "uint64")),
    *((I, J), (I, J, I), (ALL, I), (..., J), (ALL, I, J), (I, ALL, J), (I, ..., I), ((0, 1), 2)),
    *((1, ALL, I), (ALL, 1, I), (I, None, I), (None, I, I), (ALL, I, ..., I), (I, None, ..., None)),
    *((slice(None, None, -2), I, slice(1, 5, 3)), (slice(0), I), ([], [9]), (I[::-1], I[:1])),
    *(MASK, MASK[:, 0, 0], MASK[..., 0], (ALL, MASK[0]), (..., MASK[0, 0]), (MASK[..., 0], 2)),
    *(
        (MASK[:, 0, 0], ALL, J),
        [True, False, True, True],
        MASK & False,
        MASK | True,
        MASK[:0, 0, 0],
    ),
    *(True, False, np.True_, np.array(False), (True, True), (ALL, True), (1, ALL, True), (I, True)),
    *((True, ..., J), (False, 1), (None, False, None), np.array(2), (np.array(1), 2, np.int8(3))),
    *((np.array(1), ALL, I), (None,) * 9 + (1,), np.broadcast_to(1, (2, 3))),
]


def ours(key):
    """The key with our arrays in place of NumPy's."""
    if isinstance(key, tuple):
        return tuple(ours(item) for item in key)
    return be.asarray(key) if isinstance(key, np.ndarray) else key


def assert_like_numpy(values, key, view=lambda x: x, sources=(None,)):
    """Reads and writes `view(x)[key]`, or fails as NumPy does. A source is given by its shape."""
    try:
        expected = view(values)[key]
    except IndexError:
        x = be.asarray(values)
        with pytest.raises(IndexError):
            view(x)[ours(key)]
        with pytest.raises(IndexError):
            view(x)[ours(key)] = 1
        assert_same(x, values)
        return
    assert_same(view(be.asarray(values))[ours(key)], expected)
    for shape in sources:
        source = ordinary(expected.shape if shape is None else shape, values.dtype, seed=1)
        x, changed = be.asarray(values), values.copy()
        view(x)[ours(key)] = be.asarray(source)
        view(changed)[key] = source
        assert_same(x, changed)


def test_each_form_of_key(device):
    values = ordinary(SHAPE, "int32")
    for key in KEYS:
        assert_like_numpy(values, key, sources=(None, ()))
        x, changed = be.asarray(values), values.copy()
        assert_same(x[key], values[key])
        x[key] += 1
        changed[key] += 1
        assert_same(x, changed)


@pytest.mark.sanitizer
def test_views_as_sources_and_targets(device):
    values = ordinary((6, 10, 4), "int16")
    for key in KEYS:
        assert_like_numpy(values, key, view=lambda x: x.T[::-1, 1::2])


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(device, dtype):
    for key in [(I, I, I), (..., I), (I, I), (I, slice(1), slice(2)), (I, ALL, 0), MASK]:
        assert_like_numpy(ordinary(SHAPE, dtype), key)


def random_key(random, shape):
    key, axis = [], 0
    pick_shape = tuple(random.integers(1, 4, random.integers(1, 3)))
    while axis < len(shape) and random.random() < 0.9:
        length, kind = shape[axis], random.integers(9)
        if kind < 3:
            lengths = [one if random.random() < 0.7 else 1 for one in pick_shape]
            key.append(random.integers(-length, length + (random.random() < 0.1) or 1, lengths))
        elif kind == 3:
            key.append(random.random(shape[axis : axis + random.integers(1, 3)]) < 0.5)
            axis += key[-1].ndim - 1
        elif kind == 4:
            key.append(int(random.integers(-length, length or 1)))
        elif kind < 7:
            key.append(slice(random.choice([None, 1, -2]), None, random.choice([1, 1, 2, -1])))
        else:
            key.append([None, ..., True][random.integers(3)])
            continue
        axis += 1
    return tuple(key)


def test_random_keys(device):
    random = np.random.default_rng(0)
    for _ in range(400):
        shape = tuple(random.choice([0, 1, 2, 3, 4, 5, 3, 4, 2, 5], random.integers(6)))
        values = ordinary(shape, "int64")
        if random.random() < 0.5:
            assert_like_numpy(values, random_key(random, shape))
        else:
            assert_like_numpy(values, random_key(random, shape[::-1]), view=lambda x: x.T)


def test_sources_broadcast_and_cast(device):
    values = ordinary(SHAPE)
    shapes = [(6,), (3, 1), (4, 1, 1, 1), (2, 1, 6), (4, 1, 3, 1), (1, 1, 1, 2, 3, 6)]
    assert_like_numpy(values, (ALL, np.arange(-3, 3).reshape(2, 3) // 2 * 2), sources=shapes)
    x = be.zeros(4, dtype="int64")
    x[[0, 1]] = be.asarray([1.9, -1.9])
    x[[2, 3]] = [2**62 + 1, 1.0]
    assert x.tolist() == [1, -1, 2**62 + 1, 1]


def test_large(device):
    random = np.random.default_rng(0)
    line, table = ordinary(LARGE), ordinary((700, 300))
    for key in [random.integers(-LARGE, LARGE, LARGE), line > 0, line > 3]:
        assert_like_numpy(line, key, sources=(None, (), (1,)))
    rows, columns = random.integers(-700, 700, 900), random.integers(-300, 300, 900)
    for key in [rows, (ALL, columns), (rows[:, None], columns[:99]), table > 1, table[:, 0] > 0]:
        assert_like_numpy(table, key, sources=(None, ()))
    assert_like_numpy(table, table.T > 0, view=lambda x: x.T, sources=(None, ()))


def test_the_last_of_many_duplicates_wins(device):
    x = be.zeros(7, dtype="int64")
    x[be.arange(LARGE) % 7 - 7 * (be.arange(LARGE) % 2)] = be.arange(LARGE)
    assert x.tolist() == sorted(range(LARGE - 7, LARGE), key=lambda value: value % 7)


@pytest.mark.parametrize("size", [10, LARGE])
@pytest.mark.parametrize("is_shared", [False, True])
def test_source_index_and_target_overlap(device, size, is_shared):
    order = np.random.default_rng(0).permutation(size)
    memory = order.copy()
    x, same = be.asarray(memory, copy=not is_shared), be.asarray(memory, copy=not is_shared)
    before = x + 0
    x[same if is_shared else x] = x[::-1]
    expected = order.copy()
    expected[order] = order[::-1]
    assert_same(x, expected)
    assert_same(before, order)
    np.testing.assert_array_equal(memory, expected if is_shared else order)

    flags = be.asarray(order % 3 == 0)
    flags[flags[::-1]] = False
    assert_same(flags, (order % 3 == 0) & (order % 3 != 0)[::-1])


def test_results_are_copies_and_earlier_copies_are_kept(device):
    x = be.arange(6).reshape(2, 3)
    earlier, rows, by_array, by_scalar = x.copy(), x[[0, 1]], x[be.asarray(np.array(1))], x[x[0, 1]]
    x[:, [0]] = -1
    assert earlier.tolist() == rows.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert (by_array.tolist(), by_scalar.tolist()) == ([3, 4, 5], [-1, 4, 5])


@pytest.mark.parametrize("count", [3, LARGE])
@pytest.mark.parametrize("bad", [5, -6, 2**63 - 1, -(2**63)])
def test_a_bad_index_writes_nothing(device, count, bad):
    indices = np.zeros(count, "int64")
    indices[-1] = bad
    x = be.ones((2, 5))
    for key in [(0, indices), (indices * 0, indices)]:
        with pytest.raises(IndexError, match=f"{bad} is out of bounds for axis 1"):
            x[key]
        with pytest.raises(IndexError, match=f"{bad} is out of bounds for axis 1"):
            x[key] = 0
    assert be.all(x == 1)


@pytest.mark.parametrize(
    ("statement", "error", "words"),
    [
        ("x[[0.0]]", IndexError, "float64"),
        ("x[np.zeros(0)]", IndexError, "float64"),
        ("x[['a']]", IndexError, "not an index"),
        ("x[[2**70]]", IndexError, "not an index"),
        ("x[[slice(1)]]", IndexError, "not an index"),
        ("x[[0, 1], [0, 1, 2]]", IndexError, "broadcast"),
        ("x[[True] * 3]", IndexError, "mask"),
        ("x[x > 0, 0]", IndexError, "too many"),
        ("x[..., [0], ...]", IndexError, "only one"),
        ("x[np.zeros((1,) * 64, int)]", IndexError, "65 axes"),
        ("x[[2], :0]", IndexError, "out of bounds"),
        ("x[:0][[0]]", IndexError, "out of bounds"),
        ("x[[0, 1]] = [1, 2]", ValueError, "broadcast"),
        ("x[x > 0] = [1, 2]", ValueError, "broadcast"),
        ("x[x > 0] = [[1]]", TypeError, "one axis"),
        ("x[[0]] = 300", OverflowError, "300"),
        ("x[x > 0] = 1j", TypeError, "complex"),
        ("be.broadcast_to(x, (2, 3))[[0]] = 1", ValueError, "read-only"),
    ],
)
def test_errors(host_device, statement, error, words):
    x = be.ones((2, 3), dtype="int8")
    with pytest.raises(error, match=words):
        exec(statement, {"x": x, "be": be, "np": np})
    assert be.all(x == 1)


@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "int64", "complex128"])
@pytest.mark.parametrize("is_shared", [False, True], ids=["own", "shared"])
def test_one_value_assigned_to_a_view_through_a_mask(host_device, dtype, is_shared):
    expected = ordinary((301, 403), dtype)
    x = be.asarray(expected.copy(), copy=not is_shared)
    for seed, key in enumerate([np.s_[:], np.s_[1:, ::-3], np.s_[:, :5], np.s_[::-1]]):
        mask = np.abs(ordinary(expected[key].shape, seed=seed)) > seed
        for array in (x, expected):
            array[key][mask] = array[7, seed]
            array[key].T[array[9, seed] == array[key].T] = seed
        assert_same(x, expected)
    if dtype == "bool":
        x[1:][x[:-1]] = expected[1:][expected[:-1].copy()] = False
        assert_same(x, expected)


def test_a_number_assigned_through_a_mask_fuses(device):
    values = ordinary(LARGE)
    x = computed(values)
    with be.explain() as report:
        x[x < 0] = 0
        be.eval(x)
    assert [step.name for step in report.steps if "load" not in step.name] == [
        f"less, where float32 ({LARGE},)"
    ]
    assert_same(x, np.where(values < 0, 0, values))


def test_arrays_stay_on_their_device(gpu):
    x = computed(ordinary(LARGE), device=gpu)
    x[[1, 2]] = x[[3, 4]]
    picked = x[x > 0]
    assert x.resident_on == picked.resident_on == (gpu,)
    assert picked.device == be.arange(3)[be.asarray([0], device=gpu)].device == gpu
    with pytest.raises(ValueError, match="different devices"):
        x[be.asarray([0], device="cpu")]


def test_a_small_write_does_not_copy_a_large_target():
    x = computed(ordinary(LARGE), device="cpu")
    task_count = counter("tasks")
    x[[1, 2]] = x[:2]
    assert counter("tasks") == task_count


def test_offsets_past_32_bits():
    memory = np.zeros(2**32 + 8, "uint8")  # Untouched pages take no memory.
    x = be.asarray(memory, copy=False, device="cpu")
    x[[-1, 2**31 + 1]] = [7, 9]
    assert (memory[-1], memory[2**31 + 1]) == (7, 9)
    assert x.reshape(2, -1)[[1], [-1]].tolist() == [7]
