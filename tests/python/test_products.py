"""dot, tensordot, vecdot, einsum, norms and the other sums of be.linalg, against NumPy."""

import itertools

import numpy as np
import pytest

import breakeven as be
from breakeven import linalg

DTYPES = ["bool", "int8", "uint32", "int64", "float16", "float32", "float64", "complex128"]


def whole(shape, dtype="float64", seed=0):
    """Small whole numbers, whose sums are exact in any order."""
    real, imaginary = np.random.default_rng(seed).integers(-3, 4, (2, *shape))
    return np.asarray(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(np.asarray(actual), expected, strict=True)


@pytest.mark.parametrize("dtype", DTYPES)
def test_dot_tensordot_and_vecdot(device, dtype):
    shapes = [(), (4,), (4, 4), (2, 4, 4)]
    for left, right in [*itertools.product(shapes, shapes), ((3, 0), (2, 0, 5)), ((0,), (0,))]:
        a, b = whole(left, dtype), whole(right, dtype, 1)
        assert_same(be.dot(a, b), np.dot(a, b))
    a, b = whole((2, 3, 4), dtype), whole((3, 4, 2), dtype, 1)
    for axes in (0, 2, (1, 0), ([0, -1], [2, 1]), [(0, 1, 2), (2, 0, 1)], ((), ())):
        assert_same(be.tensordot(a, b, axes=axes), np.tensordot(a, b, axes))
    for right, axis in [((4,), -1), ((3, 1), -2), ((2, 4), 0), ((5, 1, 1, 4), -1)]:
        b = whole(right, dtype, 1)
        assert_same(be.vecdot(a, b, axis=axis), np.vecdot(a, b, axis=axis))


EINSUMS = """
    ij,jk->ik  ij,jk  ij,jk->ki  ij,kj  ji  ii  ii->i  ij->  ij->j  i,i  i,j  i,i->i  ij,j  ,ij  ->
    iij,jk->ik  iji->j  bij,bjk->bik  ibj,kjb->kbi  ij,ij->i  ij,kl->  ijk,jil->kl  ij,ij,ij->j
    ij,jk,kl->il  i,ij,j  ab,bc,cd,de,ea  aB,Bc  Ba  abc,ad,be,cf->def  ij,jk->ijk  ij,k->i
    ...ij,...jk  ...i,...i  i...,i...->...  i...j,j->...i  ...ii->...i  ...  ...,...  i...i
    ab,bc,cd,de,ef,fg,gh,hi,ij,jk,kl->al  a,a,a,a,a,a,a,a,a,b
""".split()  # noqa: SIM905


def operands_for(subscripts, dtype, lengths):
    operands = []
    for index, term in enumerate(subscripts.split("->")[0].split(",")):
        shape = []
        for label in term.replace("...", "."):
            shape += [(2, 1, 3), (4, 1)][index] if label == "." else [lengths(label)]
        operands.append(whole(shape, dtype, index))
    return operands


@pytest.mark.parametrize("dtype", ["bool", "int8", "float64", "complex128"])
def test_einsum(device, dtype):
    for subscripts in EINSUMS:
        operands = operands_for(subscripts, dtype, lambda label: 2 + ord(label) % 2)
        assert_same(be.einsum(subscripts, *operands), np.einsum(subscripts, *operands))


def test_random_einsums(host_device):
    rng = np.random.default_rng(0)
    for _ in range(400):
        lengths = dict(
            zip("abcde", rng.choice([0, 1, 2, 3, 4], 5, p=[0.04, *[0.24] * 4]), strict=True)
        )
        terms = [
            "".join(rng.choice(list(lengths), rng.integers(5))) for _ in range(rng.integers(1, 5))
        ]
        used = sorted(set("".join(terms)))
        output = "".join(rng.permutation(used)[: rng.integers(len(used) + 1)])
        subscripts = ",".join(terms) + ("->" + output if rng.random() < 0.8 else "")
        operands = []
        for term in terms:
            broadcast = rng.choice(list("abcdefgh"))
            shape = [1 if label == broadcast else lengths[label] for label in term]
            operands.append(whole(shape[::-1], rng.choice(["int16", "float32"]), rng.integers(99)))
        actual = be.einsum(subscripts, *(be.asarray(x).T for x in operands))
        assert_same(actual, np.einsum(subscripts, *(x.T for x in operands)))


def test_einsum_forms(host_device):
    a, b = whole((2, 3)), whole((3, 4), "int8")
    assert_same(be.einsum(a, [0, 30], b, [30, 2]), a @ b)
    assert_same(be.einsum(a, [..., 1], b, [1, 2], [2, ...]), (a @ b).T)
    assert_same(be.einsum(" ij , jk -> ik ", a, b, optimize=False), a @ b)
    assert_same(be.einsum("ij->", b * 40, dtype="int64"), np.sum(b * 40))
    ones = be.ones(5000, dtype="float16")
    assert_same(be.einsum("i,i,", ones, ones * 100, np.float16(1 / 128)), np.float16(3906))
    x = be.zeros((2, 2))
    be.einsum("ii->i", x)[:] = 1
    trace = be.einsum("ii", x[:1, :1])
    x += 1
    assert (x.tolist(), trace.item()) == ([[2, 1], [1, 2]], 1)


@pytest.mark.parametrize("count", [3, 12])
def test_einsum_never_forms_a_huge_product(count):
    # From left to right, or by the first pair that shares a label, this takes terabytes.
    tall, wide = be.ones((10**6, 2)), be.ones((2, 10**6))
    extra = [be.ones(2)] * (count - 3)
    subscripts = "ij,jk,k" + ",j" * len(extra)
    assert be.einsum(subscripts, tall, wide, tall[:, 0], *extra)[0].item() == 2e6


@pytest.mark.parametrize(
    ("subscripts", "shapes", "message"),
    [
        ("i,j", [(2,)], "for 2 operands, not 1"),
        ("", [], "from 1 to 64"),
        ("," * 64, [()] * 65, "from 1 to 64"),
        ("ij", [(2,)], "do not fit"),
        ("i", [(2, 2)], "do not fit"),
        ("ij...", [(2,)], "do not fit"),
        ("i1", [(2, 2)], "only letters"),
        ("é", [(2,)], "only letters"),
        ("i..", [(2,)], "only letters"),
        ("...i...", [(2,)], "only letters"),
        ("i->i->i", [(2,)], "only letters"),
        ("i->j", [(2,)], "subscript j of the output"),
        ("i->ii", [(2,)], "repeated in the output"),
        ("...i->i", [(2, 2)], "output needs"),
        ("ii", [(2, 1)], "differ in length"),
        ("i,i", [(2,), (3,)], "subscript i has length 3"),
        ("...,...", [(2,), (3,)], "has length 3"),
        ("...,ab", [(1,) * 64, (1, 1)], "64"),
    ],
)
def test_bad_subscripts(subscripts, shapes, message):
    with pytest.raises(ValueError, match=message):
        be.einsum(subscripts, *map(be.ones, shapes))


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_small_products_and_diagonals(device, dtype):
    a, b = whole((2, 3, 4), dtype), whole((3, 1), dtype, 1)
    assert_same(linalg.cross(a, b, axis=-2), np.linalg.cross(a, b, axis=-2))
    assert_same(linalg.cross(a.mT, b[:, 0]), np.linalg.cross(a.mT, b[:, 0]))
    assert_same(linalg.cross(a[0, 0, :3], b[:, 0]), np.linalg.cross(a[0, 0, :3], b[:, 0]))
    assert_same(linalg.outer(a[0, 0], b[:, 0]), np.linalg.outer(a[0, 0], b[:, 0]))
    for offset in range(-4, 6):
        x = be.asarray(a)[:, ::-1]
        assert_same(
            linalg.diagonal(x, offset=offset), np.linalg.diagonal(a[:, ::-1], offset=offset)
        )
        assert_same(linalg.trace(a, offset=offset), np.linalg.trace(a, offset=offset))
    assert linalg.diagonal(a, offset=-(2**63)).shape == (2, 0)
    assert_same(linalg.trace(a, dtype="complex64"), np.linalg.trace(a, dtype="complex64"))
    for exponent in range(7):
        square = a[..., :3]
        assert_same(linalg.matrix_power(square, exponent), np.linalg.matrix_power(square, exponent))
    assert linalg.matrix_power(np.array([[1, 1], [0, 1]], dtype), -5).tolist() == [[1, -5], [0, 1]]


def test_powers_are_new_arrays():
    x = be.eye(2)
    for exponent in (0, 1, -(2**63)):
        linalg.matrix_power(x, exponent)[0, 0] = 5
    assert x.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
def test_norms(device, dtype):
    def check(name, x, **options):
        actual, expected = (getattr(module, name)(x, **options) for module in (linalg, np.linalg))
        np.testing.assert_allclose(np.asarray(actual), expected, 1e-5, 1e-6, strict=True)

    a = whole((2, 3, 4), dtype)
    for order in (2, 1, 0, np.inf, -np.inf, 3, -1.5):
        for axis, keepdims in ((None, False), (1, True), ((0, -1), False)):
            check("vector_norm", a, ord=order, axis=axis, keepdims=keepdims)
        check("norm", a[0, 0], ord=order)
    for order in ("fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf, None):
        check("matrix_norm", a, ord=order)
        check("norm", a[0], ord=order)
        check("norm", a, ord=order, axis=(2, 0), keepdims=True)
    check("norm", a, keepdims=True)
    check("norm", a, axis=-1)
    for order in (1, 2, np.inf):
        assert linalg.vector_norm(a[:0], ord=order).item() == 0
        assert linalg.matrix_norm(a[:, :0], ord=order).tolist() == [0, 0]


def test_norms_of_halves_do_not_overflow(device):
    assert_same(linalg.norm(be.full(4, 1000, dtype="float16")), np.float16(2000))


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda x: be.dot(x, x), be.ShapeError),
        (lambda x: be.dot(x[0], x[0, :1]), be.ShapeError),
        (lambda x: be.vecdot(x, x[:, :1]), be.ShapeError),
        (lambda x: be.vecdot(x, x[0], axis=-2), be.AxisError),
        (lambda x: be.tensordot(x, x, axes=1), be.ShapeError),
        (lambda x: be.tensordot(x, x, axes=3), be.AxisError),
        (lambda x: be.tensordot(x, x, axes=([0, 0], [0, 0])), ValueError),
        (lambda x: be.tensordot(x, x, axes=([0, 1], [0])), be.ShapeError),
        (lambda x: be.tensordot(x, x, axes=[0]), ValueError),
        (lambda x: be.einsum(x, [0, 52]), ValueError),
        (lambda x: linalg.outer(x, x), be.ShapeError),
        (lambda x: linalg.cross(x, x, axis=0), be.ShapeError),
        (lambda x: linalg.diagonal(x[0]), be.ShapeError),
        (lambda x: linalg.diagonal(x).__setitem__(0, 1), ValueError),
        (lambda x: linalg.matrix_power(x, 2), linalg.LinAlgError),
        (lambda x: linalg.matrix_power(x[:, :2], -1), linalg.LinAlgError),
        (lambda x: linalg.matrix_power(x[:, :2], 1.5), TypeError),
        (lambda x: linalg.matrix_norm(x, ord=3), ValueError),
        (lambda x: linalg.matrix_norm(x, ord="max"), ValueError),
        (lambda x: linalg.matrix_norm(x[0]), be.AxisError),
        (lambda x: linalg.vector_norm(x, ord="fro"), ValueError),
        (lambda x: linalg.vector_norm(x, axis=2), be.AxisError),
        (lambda x: linalg.norm(x[0], "nuc"), ValueError),
        (lambda x: linalg.norm(x[None], 2), ValueError),
        (lambda x: linalg.norm(x, axis=(0, 0)), ValueError),
    ],
)
def test_bad_arguments(call, error):
    with pytest.raises(error):
        call(be.ones((2, 3)))
