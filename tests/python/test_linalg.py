"""be.linalg's factorisations and solvers, against NumPy and against their definitions."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import breakeven as be
from breakeven import linalg

DTYPES = ["float32", "float64", "complex64", "complex128"]
# A GPU has other kernels for batches, for sides past 32, and for one matrix.
SQUARES = [(1, 1), (3, 3), (40, 40), (2, 3, 4, 4), (5, 2, 2), (2, 11, 11), (2, 35, 35)]
EMPTY_SQUARES = [(0, 0), (0, 3, 3), (2, 0, 0)]
OBLONGS = [(5, 3), (3, 5), (70, 33), (33, 41), (4, 7, 2), (4, 2, 7), (2, 3, 40), (4, 1), (1, 4)]
EMPTY_OBLONGS = [(0, 3), (3, 0), (2, 4, 0), (0, 2, 3)]
ITERATIONS = ["svd", "svdvals", "eigh", "eigvalsh", "eig", "eigvals", "pinv", "matrix_rank"]

each_dtype = pytest.mark.parametrize("dtype", DTYPES)


def random(shape, dtype="float64", seed=0):
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def regular(shape, dtype="float64"):
    """Well conditioned, yet in need of pivots."""
    return random(shape, dtype) + (3 * shape[-1] ** 0.5 * np.eye(shape[-1])[::-1]).astype(dtype)


def adjoint(a):
    return np.asarray(a).conj().mT


def assert_close(actual, expected, epsilons=500):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    bound = epsilons * np.finfo(expected.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=bound, equal_nan=False)


def assert_orthonormal(q):
    gram = adjoint(q) @ np.asarray(q)
    assert_close(gram, np.broadcast_to(np.eye(q.shape[-1], dtype=gram.dtype), gram.shape))


@pytest.mark.sanitizer
@each_dtype
def test_solve_inv_and_det(device, dtype):
    for shape in SQUARES + EMPTY_SQUARES:
        a = regular(shape, dtype)
        assert_close(linalg.inv(a), np.linalg.inv(a))
        for sides in (shape[-1:], (*shape[:-1], 2), (shape[-1], 50), (*shape[:-1], 0)):
            b = random(sides, dtype, seed=1)
            assert_close(linalg.solve(a, b), np.linalg.solve(a, b))
        assert_close(linalg.det(a / 8), np.linalg.det(a / 8))
        for actual, expected in zip(linalg.slogdet(a), np.linalg.slogdet(a), strict=True):
            assert_close(actual, expected)


@pytest.mark.parametrize("length", range(1, 20))
def test_every_small_length(host_device, length):
    for dtype in DTYPES:
        a, b = regular((9, length, length), dtype), random((9, length, 3), dtype)
        assert_close(linalg.solve(a, b), np.linalg.solve(a, b))
        assert_close(linalg.inv(a), np.linalg.inv(a))
        assert_close(linalg.det(a), np.linalg.det(a))
        assert_close(linalg.cholesky(a @ adjoint(a)), np.linalg.cholesky(a @ adjoint(a)))


def test_batches_of_systems_broadcast(device):
    for left, right in [((), (2, 3)), ((1, 1), (4,)), ((2, 1), (3,)), ((3,), (2, 1)), ((0,), (1,))]:
        a, b = regular((*left, 4, 4)), random((*right, 4, 2))
        assert_close(linalg.solve(a, b), np.linalg.solve(a, b))


def test_determinants_overflow_only_at_the_end(device):
    assert linalg.det([[1, 2], [3, 4]]).item() == pytest.approx(-2, rel=1e-15)
    for scale in (1, 1j):
        wild = np.diag([1e300, 1e300, 3e-300, 1e-300]) * scale
        assert linalg.det(wild).item() == pytest.approx(3, rel=1e-14)
    assert linalg.det(-1e200 * np.eye(3)).item() == -np.inf
    sign, logarithm = linalg.slogdet(-1e200 * np.eye(3))
    assert (sign.item(), logarithm.item()) == (-1, pytest.approx(600 * np.log(10)))
    for singular in (np.ones((3, 3)), np.zeros((2, 40, 40), complex), np.zeros((2, 3, 3))):
        assert_array_equal(linalg.det(singular), 0)
        assert_array_equal(linalg.slogdet(singular).sign, 0)
        assert_array_equal(linalg.slogdet(singular).logabsdet, -np.inf)


@pytest.mark.sanitizer
@each_dtype
def test_cholesky_reads_one_triangle(device, dtype):
    for shape in SQUARES + EMPTY_SQUARES:
        a = regular(shape, dtype) @ adjoint(regular(shape, dtype))
        spoilt = np.where(np.tri(shape[-1], dtype=bool), a, np.nan)
        assert_close(linalg.cholesky(spoilt), np.linalg.cholesky(a))
        assert_close(linalg.cholesky(adjoint(spoilt), upper=True), adjoint(np.linalg.cholesky(a)))


@pytest.mark.sanitizer
@each_dtype
def test_qr(device, dtype):
    for shape in SQUARES + OBLONGS + EMPTY_SQUARES + EMPTY_OBLONGS:
        a = random(shape, dtype)
        for mode in ("complete", "reduced"):
            q, r = linalg.qr(a, mode=mode)
            assert (q.shape, r.shape) == tuple(x.shape for x in np.linalg.qr(a, mode))
            assert_orthonormal(q)
            assert_array_equal(r, np.triu(r))
            assert_close(np.asarray(q) @ np.asarray(r), a)
        assert_array_equal(linalg.qr(a, mode="r").R, r)


@pytest.mark.sanitizer
@each_dtype
def test_svd(device, dtype):
    for shape in SQUARES + OBLONGS + EMPTY_SQUARES + EMPTY_OBLONGS:
        a = random(shape, dtype)
        assert_close(linalg.svdvals(a), np.linalg.svdvals(a))
        for is_full in (False, True):
            u, s, vh = map(np.asarray, linalg.svd(a, full_matrices=is_full))
            expected = np.linalg.svd(a, is_full)
            assert (u.shape, vh.shape) == (expected.U.shape, expected.Vh.shape)
            assert_close(s, expected.S)
            assert_orthonormal(u)
            assert_orthonormal(vh.mT)
            count = s.shape[-1]
            assert_close(u[..., :count] * s[..., None, :] @ vh[..., :count, :], a)


@pytest.mark.sanitizer
@each_dtype
def test_eigh_reads_one_triangle(device, dtype):
    for shape in SQUARES + EMPTY_SQUARES:
        a = random(shape, dtype) + adjoint(random(shape, dtype))
        lower = np.where(np.tri(shape[-1], dtype=bool), a, np.nan)
        for x, upper in ((lower, False), (adjoint(lower), True)):
            values, vectors = map(np.asarray, linalg.eigh(x, upper=upper))
            assert_close(values, np.linalg.eigvalsh(a))
            assert_close(linalg.eigvalsh(x, upper=upper), values)
            assert_orthonormal(vectors)
            assert_close(a @ vectors, vectors * values[..., None, :])


@pytest.mark.sanitizer
@each_dtype
def test_eig(device, dtype):
    for shape in SQUARES + EMPTY_SQUARES:
        a = random(shape, dtype)
        values, vectors = map(np.asarray, linalg.eig(a))
        assert values.dtype == vectors.dtype == np.result_type(dtype, "complex64")
        assert_close(a @ vectors, vectors * values[..., None, :])
        assert_close(np.linalg.norm(vectors, axis=-2), np.ones_like(values.real))
        for found in (values, np.asarray(linalg.eigvals(a))):
            distances = np.abs(found[..., None, :] - np.linalg.eigvals(a)[..., None])
            assert found.shape == shape[:-1]
            assert np.all(distances.min(-1, initial=1) < 2000 * np.finfo(dtype).eps)


def test_vectors_have_numpys_signs_on_the_cpu():
    a = random((4, 6))
    with be.use_device("cpu"):
        assert_close(linalg.svd(a).Vh, np.linalg.svd(a).Vh)
        assert_close(linalg.qr(a).Q, np.linalg.qr(a).Q)
        assert_close(linalg.eigh(a[:, :4]).eigenvectors, np.linalg.eigh(a[:, :4]).eigenvectors)


def with_rank(shape, rank, dtype):
    return random((*shape[:-1], rank), dtype) @ random((*shape[:-2], rank, shape[-1]), dtype, 1)


@each_dtype
def test_pinv_and_rank(device, dtype):
    for shape in [(4, 4), (2, 9, 5), (5, 9), *EMPTY_OBLONGS]:
        for a in (with_rank(shape, 2, dtype), with_rank(shape, 0, dtype), random(shape, dtype)):
            assert_close(linalg.pinv(a), np.linalg.pinv(a, rtol=None))
            expected = np.linalg.matrix_rank(a) if a.size else np.zeros(shape[:-2])
            assert linalg.matrix_rank(a).dtype == "int64"
            assert_array_equal(linalg.matrix_rank(a), expected)
    a = np.broadcast_to(np.diag([8, 2, 1]).astype(dtype), (3, 3, 3))
    assert linalg.matrix_rank(a, rtol=0.2).tolist() == [2, 2, 2]
    assert linalg.matrix_rank(a, rtol=[0.1, 0.2, 0.3]).tolist() == [3, 2, 1]
    rtol = np.array([0.1, 0.2, 0.3])
    assert_close(linalg.pinv(a, rtol=rtol), np.linalg.pinv(a, rtol=rtol))
    assert [linalg.matrix_rank(x).item() for x in ([0, 0], [0, 2], 3)] == [0, 1, 1]


@each_dtype
def test_lstsq(device, dtype):
    rtol = 100 * np.finfo(dtype).eps
    for shape in [(12, 3), (4, 4), (3, 7), (60, 35), (0, 3), (3, 0)]:
        for a in (random(shape, dtype), with_rank(shape, 2, dtype)):
            for sides in ((), (2,), (6,)):
                b = random((shape[0], *sides), dtype, seed=2)
                actual, expected = linalg.lstsq(a, b, rtol=rtol), np.linalg.lstsq(a, b, rtol)
                assert actual.rank.item() == expected[2]
                for index in (0, 1, 3):
                    assert_close(actual[index], expected[index])


def test_lstsq_in_batches(device):
    a, b = random((3, 8, 2)), random((2, 1, 8, 4), seed=1)
    solution, residuals, rank, _ = linalg.lstsq(a, b)
    assert_close(solution, np.linalg.pinv(a) @ b)
    assert_close(residuals, np.sum((a @ np.asarray(solution) - b) ** 2, -2))
    assert rank.tolist() == [[2] * 3] * 2
    a[1, :, 0] = 0
    solution, residuals, rank, _ = linalg.lstsq(a, b[0, 0, :, 0])
    assert_close(solution, np.linalg.pinv(a) @ b[0, 0, :, 0])
    assert (residuals.shape, rank.tolist()) == ((0,), [2, 1, 2])
    # Without a tolerance, rounding may make a singular matrix look regular.
    assert linalg.lstsq([[1, 2], [2, 4]], [1, 2], rtol=0).solution.shape == (2,)


def test_any_layout_is_read_and_left_unchanged(device):
    a = random((4, 3, 10, 10)) + 9 * np.eye(10)
    x = be.asarray(a)
    views = [
        lambda x: x.mT,
        lambda x: x[::-1, :, ::-2, ::-2],
        lambda x: x[::2, 1, 1:, 1:],
        lambda x: x[:, :2],
        lambda x: (x + 1)[0, 0],
    ]
    for view in views:
        assert_close(linalg.inv(view(x)), np.linalg.inv(view(a)))
        assert_close(linalg.solve(view(x), view(x).mT), np.linalg.solve(view(a), view(a).mT))
        assert_close(linalg.svdvals(view(x)), np.linalg.svdvals(view(a)))
    assert_close(linalg.det(be.broadcast_to(x[0, 0], (2, 10, 10))), np.linalg.det(a[[0, 0], 0]))
    assert_close(linalg.inv(be.asarray(a, copy=False, device="cpu")), np.linalg.inv(a))
    assert_array_equal(x, a)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "bfloat16"])
def test_other_dtypes(device, dtype):
    x = be.asarray([[1, 0], [1, 1]], dtype=dtype)
    expected = dtype if "float" in dtype else "float64"
    assert linalg.inv(x).tolist() == [[1, 0], [-1, 1]]
    assert linalg.solve(x, x[1]).tolist() == [1, 0]
    results = [linalg.inv(x), linalg.solve(x, x), linalg.det(x), linalg.pinv(x), linalg.norm(x, 2)]
    results += [*linalg.svd(x), *linalg.qr(x), *linalg.eigh(x), linalg.lstsq(x, x).solution]
    assert [result.dtype for result in results] == [expected] * len(results)
    assert linalg.eigvals(x).dtype == ("complex64" if "float" in dtype else "complex128")
    assert linalg.solve(x, be.ones(2, dtype="complex64")).dtype == linalg.eigvals(x).dtype


@pytest.mark.parametrize("length", [3, 40])
def test_bad_matrices_are_named(device, length):
    a = np.broadcast_to(np.eye(length), (2, 3, length, length)).copy()
    a[1, 1, -1, -1] = 0
    for function in (linalg.inv, lambda a: linalg.solve(a, np.ones(length))):
        with pytest.raises(np.linalg.LinAlgError, match=r"matrix at index \(1, 1\) is singular"):
            function(a)
        with pytest.raises(linalg.LinAlgError, match="the matrix is singular"):
            function(a[1, 1])
    for x in (a, -a[0, 0]):
        with pytest.raises(linalg.LinAlgError, match=r"cholesky: .* not positive definite"):
            linalg.cholesky(x)


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_nan_and_infinity_never_hang(device, value):
    for shape, dtype in [((3, 3), "float32"), ((2, 3, 3), "complex128"), ((40, 40), "float64")]:
        a = regular(shape, dtype)
        a[..., -1, 0] = value
        for name in ITERATIONS:
            with pytest.raises(linalg.LinAlgError, match=f"{name}: .* NaN or infinity"):
                getattr(linalg, name)(a)
        with pytest.raises(linalg.LinAlgError, match=r"lstsq: .* NaN or infinity"):
            linalg.lstsq(np.concat([a, a], -2), np.ones(2 * shape[-1]))
        assert not np.isfinite(linalg.det(a)).any()
        assert not np.isfinite(linalg.qr(a).R).all()
    assert np.isnan(linalg.solve(np.eye(2), [np.nan, np.nan])).all()
    assert np.isnan(linalg.inv(np.full((2, 2), np.nan))).all()


@pytest.mark.parametrize("length", [3, 300])
def test_nan_spoils_only_its_own_matrix(device, length):
    a = regular((3, length, length), "float64") / length
    a[1, -1, 0] = np.nan
    inverses = np.asarray(linalg.inv(a))
    assert np.isnan(inverses[1]).any()
    assert np.allclose(inverses[::2], np.linalg.inv(a[::2]))
    assert np.isnan(np.asarray(linalg.slogdet(a).logabsdet)).tolist() == [False, True, False]


def test_bad_shapes(host_device):
    square = ["inv", "det", "slogdet", "cholesky", "eig", "eigvals", "eigh", "eigvalsh"]
    for name in [*square, "qr", "svd", "svdvals", "pinv"]:
        with pytest.raises(np.linalg.LinAlgError, match=f"{name}: .* fewer than two axes"):
            getattr(linalg, name)([1.0])
    for name in square:
        with pytest.raises(np.linalg.LinAlgError, match=r"\(2, 3\) are not square"):
            getattr(linalg, name)(np.ones((2, 3)))
    for function in (linalg.solve, linalg.lstsq):
        for b in (1, np.ones(3), np.ones((3, 2))):
            with pytest.raises(be.ShapeError, match="needs 2 rows"):
                function(np.eye(2), b)
        with pytest.raises(be.ShapeError, match="batch axes"):
            function(np.ones((3, 2, 2)), np.ones((4, 2, 2)))
    with pytest.raises(ValueError, match="mode is"):
        linalg.qr(np.eye(2), mode="raw")


def test_sizes_past_lapacks_integers_are_refused():
    def huge(*shape):
        return be.broadcast_to(be.asarray(1.0), shape)

    for call in (
        lambda: linalg.inv(huge(50_000, 50_000)),
        lambda: linalg.svd(huge(50_000, 2)),
        lambda: linalg.svd(huge(20_001, 20_001)),
        lambda: linalg.eigh(huge(32_001, 32_001)),
        lambda: linalg.qr(huge(50_000, 1), mode="complete"),
    ):
        with pytest.raises(be.ShapeError, match="too large"):
            call()


def test_the_error_joins_numpys_without_importing_it(run_script):
    script = """
        import sys, breakeven as be
        def error():
            try:
                be.linalg.inv([[0.0]])
            except be.linalg.LinAlgError as caught:
                return caught
        print(isinstance(error(), ValueError), "numpy" in sys.modules)
        import numpy
        print(isinstance(error(), numpy.linalg.LinAlgError))
    """
    assert run_script(script).split() == ["True", "False", "True"]
    with pytest.raises(linalg.LinAlgError) as caught:
        linalg.inv([[0.0]])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.args) == (caught.type, caught.value.args)


def test_batches_repeat_at_any_thread_count(run_script):
    script = """
        import hashlib, breakeven as be
        x = be.sin(be.arange(300 * 144, dtype="float64") ** 1.5).reshape(300, 12, 12)
        results = [*be.linalg.svd(x), *be.linalg.eigh(x), *be.linalg.qr(x), be.linalg.inv(x)]
        print(hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
    """
    one, many = (run_script(script, BREAKEVEN_THREADS=n, BREAKEVEN_DEVICE="cpu") for n in "14")
    assert one == many


def test_fork_while_openblas_has_threads_at_work(run_script):
    script = """
        import os, threading, breakeven as be
        x = be.eye(400) * 400 + 1
        def check():
            return bool(be.max(abs(be.linalg.inv(x) @ x - be.eye(400))) < 1e-12)
        def work():
            while not done:
                assert check()
        done = not check()
        thread = threading.Thread(target=work)
        thread.start()
        for _ in range(3):
            assert be.linalg.det([[2.0]]) == 2
            if (child := os.fork()) == 0:
                os._exit(0 if check() else 1)
            print(os.waitpid(child, 0)[1])
        done = True
    """
    assert run_script(script, BREAKEVEN_THREADS="2", BREAKEVEN_DEVICE="cpu").split() == ["0"] * 3


def test_only_large_matrices_and_batches_go_to_a_gpu(run_script, tmp_path):
    script = """
        import breakeven as be
        gpu = be._core._testing.simulate_device(True)
        for shape in [(60, 60), (50, 40, 40), (20_000, 4, 4)]:
            x = be.broadcast_to(be.eye(shape[-1]), shape) + 1
            be.linalg.svd(x.to_device(gpu), full_matrices=False)  # Prepares the device.
            with be.explain() as report:
                be.linalg.svd(x, full_matrices=False)
            print(report.steps[-1].device)
    """
    devices = run_script(script, BREAKEVEN_THREADS="2", BREAKEVEN_CACHE_DIR=str(tmp_path)).split()
    assert devices == ["cpu", "cpu", "simulated:0"]
