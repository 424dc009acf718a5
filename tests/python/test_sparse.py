"""be.sparse, against SciPy and dense NumPy."""

import copy
import pickle
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracle import DTYPES

import breakeven as be
from breakeven.sparse import csr_array

scipy_sparse = pytest.importorskip("scipy.sparse")

# The rows' lengths, on both sides of a piece (128 entries), of a tile and of 128 pieces.
ROW_LENGTHS = {
    "short": [3, 0, 1, 5, 0, 0, 7] * 150,
    "longest piece": [128, 127, 0] * 9,
    "uneven": [0, 129, 2, 3000, *[0] * 2500, 256, 1, 128 * 128 + 1, 0],
}


def entries(lengths, width, dtype="float64"):
    """Returns shuffled COO entries at distinct places, and the shape."""
    random = np.random.default_rng(0)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    columns = np.concatenate([random.choice(width, length, replace=False) for length in lengths])
    order = random.permutation(rows.size)
    return (numbers(rows.size, dtype), (rows[order], columns[order])), (len(lengths), width)


def numbers(shape, dtype):
    real, imaginary = np.random.default_rng(1).standard_normal((2, *np.atleast_1d(shape)))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_equal(ours, theirs):
    theirs = scipy_sparse.csr_array(theirs, copy=True)
    theirs.sum_duplicates()
    assert (ours.shape, ours.dtype, ours.nnz) == (theirs.shape, theirs.dtype, theirs.nnz)
    for name in ("indptr", "indices", "data"):
        np.testing.assert_array_equal(getattr(ours, name), getattr(theirs, name))


@pytest.mark.sanitizer
@pytest.mark.parametrize("lengths", ROW_LENGTHS.values(), ids=ROW_LENGTHS)
@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
def test_products(device, lengths, dtype):
    source, shape = entries(lengths, 17_000, dtype)
    ours, theirs = csr_array(source, shape), scipy_sparse.csr_array(source, shape)
    assert_equal(ours, theirs)
    assert_equal(ours.T, theirs.T)
    tolerance = 3000 * np.finfo(dtype).eps
    for widths in [(), (1,), (3,)]:
        x, y = numbers((shape[1], *widths), dtype), numbers((*widths, shape[0]), dtype)
        for product, expected in [(ours @ x, theirs @ x), (y @ ours, y @ theirs)]:
            assert (type(product), product.dtype) == (be.Array, dtype)
            np.testing.assert_allclose(product, expected, tolerance, tolerance, strict=True)


def sum_in_pieces(terms):
    while len(terms) > 1:
        terms = [np.cumsum(terms[at : at + 128])[-1] for at in range(0, len(terms), 128)]
    return terms[0] if len(terms) else 0


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_rows_are_summed_in_the_stated_order(device, dtype):
    matrix = csr_array(*entries(ROW_LENGTHS["uneven"], 17_000, dtype))
    x = numbers(17_000, dtype)
    terms = np.asarray(matrix.data) * x[np.asarray(matrix.indices)]
    expected = [sum_in_pieces(row) for row in np.split(terms, np.asarray(matrix.indptr)[1:-1])]
    assert (matrix @ x).tolist() == expected


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])
def test_each_column_has_the_bits_of_a_vector(device, dtype):
    matrix = csr_array(*entries([4, 0, 200, 9], 300, dtype))
    x = numbers((300, 127), dtype)
    expected = np.stack([np.asarray(matrix @ column) for column in x.T], axis=1)
    for width in (2, 3, 4, 7, 8, 29, 64, 127):
        np.testing.assert_array_equal(matrix @ x[:, :width], expected[:, :width])


@pytest.mark.parametrize("simd", ["baseline", "avx2"])
def test_other_instruction_sets(run_script, simd):
    script = """
        import numpy as np
        import breakeven as be
        random = np.random.default_rng(0)
        for dtype in "float32", "float64":
            a, x = (random.integers(-2, 3, (n, 127)).astype(dtype) for n in (9, 127))
            assert np.array_equal(be.sparse.csr_array(a) @ x, a @ x)
    """
    run_script(script, BREAKEVEN_SIMD=simd, BREAKEVEN_DEVICE="cpu")


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_dtype(device, dtype):
    random = np.random.default_rng(2)
    rows, columns = random.integers(6, size=(2, 40))
    data, x = random.integers(4, size=40).astype(dtype), random.integers(4, size=6).astype(dtype)
    dense = np.zeros((6, 6), dtype)
    np.add.at(dense, (rows, columns), data)
    for matrix in (csr_array((data, (rows, columns)), (6, 6)), csr_array(dense)):
        np.testing.assert_array_equal(np.asarray(matrix.T.toarray()), dense.T, strict=True)
        np.testing.assert_array_equal(
            np.asarray(matrix @ x), (dense @ x).astype(dtype), strict=True
        )


def test_dtypes_promote_and_integers_wrap(device):
    dense = np.array([[100, 0, -100], [0, 127, 0]], "int8")
    for dtype in ("int8", "uint8", "uint64", "float16", "complex64"):
        x = np.array([3, 2, 1], dtype)
        np.testing.assert_array_equal(np.asarray(csr_array(dense) @ x), dense @ x, strict=True)
    assert (csr_array(np.ones((1, 20_000), "float16")) @ np.ones(20_000, "float16")).item() == 20000


def test_only_entries_take_part(device):
    matrix = csr_array(([0.0, 2.0], ([0, 1], [0, 1])), (3, 2))
    np.testing.assert_array_equal(matrix @ [np.inf, 1], [np.nan, 2, 0])
    assert csr_array([[np.nan, -0.0]]).nnz == 1


def test_duplicates_are_added_in_order(device):
    random = np.random.default_rng(3)
    rows, columns = random.integers(500, size=30_000) ** 2 // 500, random.integers(9, size=30_000)
    data = numbers(30_000, "float32")
    dense = np.zeros((499, 9), "float32")
    np.add.at(dense, (rows, columns), data)
    matrix = csr_array((data, (rows.astype("uint16"), columns.astype("int8"))))
    np.testing.assert_array_equal(matrix.toarray(), dense)
    assert matrix.nnz == np.count_nonzero(dense)


def test_every_source(device):
    theirs = scipy_sparse.coo_array(*entries([2, 0, 5, 1], 7))
    for form in ("coo", "csr", "csc", "lil", "dok", "dia", "bsr"):
        assert_equal(csr_array(theirs.asformat(form)), theirs)
    ours = csr_array(scipy_sparse.csr_matrix(theirs))
    pending = be.asarray(theirs.toarray().T.copy()).T * 1
    for source in (ours, pending, ours.to_scipy(), (ours.data, ours.coords)):
        assert_equal(csr_array(source, (4, 7)), theirs)
        assert_equal(csr_array(source, (4, 7), "float32"), theirs.astype("float32"))
    unsorted = ([1, 2, 3, 4, 5], [2, 0, 2, 1, 1], [0, 3, 3, 5])
    assert csr_array(unsorted).toarray().tolist() == [[2, 0, 4], [0, 0, 0], [0, 9, 0]]
    for other in (pickle.loads(pickle.dumps(ours)), copy.deepcopy(ours), ours.T.T):
        assert_equal(other, theirs)
        assert other.device == device
    assert repr(ours) == "<csr_array of float64 with shape (4, 7) and 8 entries>"


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (2, 3)])
def test_no_entries(device, shape):
    dense = np.zeros(shape)
    sources = [shape, dense, ([], ([], [])), ([], [], [0] * (shape[0] + 1))]
    for matrix in (csr_array(source, shape) for source in sources):
        assert_equal(matrix.T, dense.T)
        assert matrix.toarray().shape == shape
        assert (matrix @ np.ones(shape[1])).tolist() == [0] * shape[0]
        assert (np.ones((2, shape[0])) @ matrix).shape == (2, shape[1])
    assert (csr_array(np.eye(2)) @ np.ones((2, 0))).shape == (2, 0)


def test_indices_are_wide_only_where_they_have_to_be(device):
    narrow = csr_array(([1], ([0], [2**31 - 2])))
    assert (narrow.indices.dtype, narrow.indptr.dtype) == ("int32", "int32")
    wide = csr_array(([1, 2, 3, 4], ([2, 0, 2, 2], [2**62, 5, 2**31, 2**62])))
    assert (wide.shape, wide.indptr.dtype) == ((3, 2**62 + 1), "int64")
    assert (wide.indices.tolist(), wide.data.tolist()) == ([5, 2**31, 2**62], [2, 3, 5])


@pytest.mark.parametrize("widths", [(), (3,)])
def test_products_with_wide_indices(place, widths):
    # NumPy's zeros take memory only where they are touched.
    if place != "cpu" and widths:
        pytest.skip("this would copy 24 GiB")
    try:
        x = np.zeros((2**31 + 1, *widths), "float32")
    except MemoryError:
        pytest.skip("no address space for the vector")
    x[5], x[2**31] = 10, 100
    matrix = csr_array(([2, 3], ([1, 1], [5, 2**31])), dtype="float32", device=place)
    assert np.all(np.asarray(matrix @ x).T == [0, 320])


def test_scaling(device):
    dense = np.array([[1, 0], [-2, 4]], "float32")
    matrix = csr_array(dense)
    for scale in (lambda m: m * 2, lambda m: np.float64(3) * m, lambda m: -m, lambda m: m / 4):
        assert_equal(scale(matrix), scale(dense))
        assert_equal(scale(matrix.T).T, scale(dense))
    assert_equal(be.sum(be.ones(3, dtype="float32")) * matrix, 3 * dense)
    assert_equal(matrix.with_data(matrix.data**2), dense**2)


def test_nothing_can_change_a_matrix(device):
    parts = [np.array([1.0, 2.0]), np.array([0, 1], "int32"), np.array([0, 1, 2], "int32")]
    own = [be.asarray(part) for part in parts]
    shared = [be.asarray(part, copy=False, device="cpu") for part in parts]
    matrices = [csr_array(tuple(source)) for source in (parts, own, shared)]
    for part in parts + own:
        part[1] = 2**30
    for matrix in matrices:
        with pytest.raises(ValueError, match="read-only"):
            matrix.indices[0] = 2**30
        for export in (np.asarray, np.array, lambda x: np.from_dlpack(x, device="cpu")):
            if (indices := export(matrix.indices)).flags.writeable:
                indices[0] = 2**30
        x = np.array([10.0, 20.0])
        product = matrix @ x
        x[:] = 0
        assert product.tolist() == [10, 40]


@pytest.mark.parametrize(
    ("error", "words", "source", "shape"),
    [
        (ValueError, "less than 2", ([1], ([2], [0])), (2, 2)),
        (ValueError, "less than 2", ([1], ([0], [2**32])), (2, 2)),
        (ValueError, "less than", ([1], ([0], np.array([2**63], "uint64"))), None),
        (ValueError, "negative", ([1], ([0], [-1])), (2, 2)),
        (TypeError, "integers", ([1], ([0.0], [0])), (2, 2)),
        (ValueError, "2 elements", ([1, 2], ([0], [0, 1])), (2, 2)),
        (ValueError, "one axis", ([[1]], ([0], [0])), (2, 2)),
        (ValueError, "needs a shape", ([], ([], [])), None),
        (ValueError, "two lengths", ([1], ([0], [0])), (2, -1)),
        (ValueError, "too large", ([1], ([2**62], [0])), None),
        (ValueError, "less than 2", ([1], [2], [0, 1]), (1, 2)),
        (ValueError, "3 elements", ([1], [0], [0, 1]), (2, 2)),
        (ValueError, "start with 0", ([1], [0], [1, 1]), None),
        (ValueError, "start with 0", ([1], [0], [0, 2]), None),
        (ValueError, "start with 0", ([1], [0], []), None),
        (ValueError, "decrease", ([1], [0], [0, 2**32 + 1, 1]), None),
        (ValueError, "two lengths", np.ones(3), None),
        (ValueError, "has shape", np.ones((2, 2)), (2, 3)),
        (ValueError, "two lengths", np.ones((2, 2)), 2),
        (TypeError, "a tuple must be", ([1], 2), None),
    ],
)
def test_bad_sources(device, error, words, source, shape):
    with pytest.raises(error, match=f"^sparse: .*{words}"):
        csr_array(source, shape)


def test_a_transpose_with_too_many_rows_fails_at_once():
    with pytest.raises(MemoryError):
        csr_array((2, 2**50)).transpose()


def test_bad_operands():
    matrix = csr_array(np.ones((2, 3)))
    for shape in [(), (2,), (2, 3), (3, 3, 3)]:
        with pytest.raises(be.ShapeError, match="cannot multiply"):
            matrix @ np.ones(shape)
    with pytest.raises(be.ShapeError, match=r"\(3,\) and \(2, 3\)"):
        be.ones(3) @ matrix
    with pytest.raises(be.ShapeError, match="Use @"):
        matrix * np.ones(6)
    with pytest.raises(be.ShapeError, match="shape"):
        matrix.with_data([1])
    for call in (lambda: matrix @ matrix.T, lambda: matrix * matrix):
        with pytest.raises(TypeError):
            call()


def test_devices(gpu):
    matrix = csr_array(np.eye(3))
    with be.use_device(gpu):
        assert matrix.T.device == gpu
    assert (matrix.T.device, (matrix.T @ np.ones(3)).device) == ("auto", "auto")
    moved = matrix.to_device(gpu)
    assert (moved @ np.ones(3)).resident_on == (gpu,)
    assert (moved.device, moved.indices.device, moved.T.device) == (gpu,) * 3
    with pytest.raises(ValueError, match="different devices"):
        moved @ be.ones(3, device="cpu")


def test_a_loop_of_products_moves_to_the_gpu(run_script):
    script = """
        import breakeven as be
        from breakeven._core import _testing

        gpu = _testing.simulate_device(True)
        count = 100_000
        places = be.arange(5 * count)
        matrix = be.sparse.csr_array((be.full(5 * count, 0.2), (places // 5, places * 7 % count)))
        x = be.ones(count)
        for _ in range(2000):
            x = matrix @ x
            if x.resident_on == (gpu,):
                break
        print(gpu in matrix.resident_on, round(float(be.mean(x)), 9))
    """
    assert run_script(script, BREAKEVEN_CACHE_DIR="cache") == "True 1.0"


def test_threads_share_a_matrix():
    source, shape = entries([20] * 2000, 900)
    matrix, x = csr_array(source, shape), numbers(2000, "float64")
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: (x @ matrix).tobytes(), range(8)))
    assert results == [(x @ csr_array(source, shape)).tobytes()] * 8


def test_the_poisson_example_converges_in_second_order(run_script):
    example = Path(__file__).parents[2] / "examples" / "poisson.py"
    script = f"""
        import runpy, sys
        for side in ("31", "127"):
            sys.argv[1:] = [side]
            runpy.run_path({str(example)!r}, run_name="__main__")
    """
    coarse, fine = map(float, re.findall(r"largest error: (.*)", run_script(script)))
    assert coarse < 1e-3
    assert coarse / fine == pytest.approx(16, rel=0.02)
