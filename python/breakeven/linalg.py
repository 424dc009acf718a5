"""Linear algebra. The last two axes of an array are a matrix, and those before them a batch."""

import functools
import sys
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, SupportsIndex

from ._core import Array, _linalg, matmul, matrix_transpose, tensordot, vecdot

__all__ = [
    "EigResult",
    "EighResult",
    "LinAlgError",
    "LstsqResult",
    "QRResult",
    "SVDResult",
    "SlogdetResult",
    "cholesky",
    "cross",
    "det",
    "diagonal",
    "eig",
    "eigh",
    "eigvals",
    "eigvalsh",
    "inv",
    "lstsq",
    "matmul",
    "matrix_norm",
    "matrix_power",
    "matrix_rank",
    "matrix_transpose",
    "norm",
    "outer",
    "pinv",
    "qr",
    "slogdet",
    "solve",
    "svd",
    "svdvals",
    "tensordot",
    "trace",
    "vecdot",
    "vector_norm",
]

_Axes = SupportsIndex | Sequence[SupportsIndex] | None
_MatrixOrder = float | Literal["fro", "nuc"]

# In the order of C++'s QrMode.
_QR_MODES = ("reduced", "complete", "r")

# Makes a named tuple in half the time that its class takes.
_name = tuple.__new__


class LinAlgError(ValueError):
    """A matrix is singular, not square or not positive definite, or an iteration cannot converge.

    Once NumPy has been imported, `except numpy.linalg.LinAlgError` catches it too.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return _error, self.args, self.__dict__


@functools.cache
def _joined_with(other: type) -> type[LinAlgError]:
    return type("LinAlgError", (LinAlgError, other), {"__module__": __name__})


def _error(*arguments: object) -> LinAlgError:
    """Makes the error that the library raises."""
    other = getattr(sys.modules.get("numpy.linalg"), "LinAlgError", None)
    return (LinAlgError if other is None else _joined_with(other))(*arguments)


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def solve(x1: Any, x2: Any, /) -> Array:
    """Returns x with x1 @ x = x2. `x2` is a vector if it has one axis, and else matrices."""
    return _linalg.solve(x1, x2)


def inv(x: Any, /) -> Array:
    """The inverse. To apply it, `solve` is faster and more accurate."""
    return _linalg.inv(x)


def det(x: Any, /) -> Array:
    """The determinant."""
    return _linalg.det(x)


def slogdet(x: Any, /) -> SlogdetResult:
    """The determinant's sign and the logarithm of its magnitude, which cannot overflow."""
    return _name(SlogdetResult, _linalg.slogdet(x))


def cholesky(x: Any, /, *, upper: bool = False) -> Array:
    """Returns L with L @ L^H = x, from x's lower triangle, or else L^H from the `upper` one."""
    return _linalg.cholesky(x, upper)


def qr(x: Any, /, *, mode: Literal["reduced", "complete", "r"] = "reduced") -> QRResult:
    """Returns Q with orthonormal columns, and upper triangular R, with Q @ R = x.

    Q has as many columns as x's shorter side if "reduced", is square if "complete", and has no
    columns for "r", which halves the time.
    """
    if mode not in _QR_MODES:
        raise ValueError(f"qr: mode is 'reduced', 'complete' or 'r', not {mode!r}.")
    return _name(QRResult, _linalg.qr(x, _QR_MODES.index(mode)))


def svd(x: Any, /, *, full_matrices: bool = True) -> SVDResult:
    """Returns U, S and Vh with U @ diag(S) @ Vh = x. U and Vh are square if `full_matrices`."""
    return _name(SVDResult, _linalg.svd(x, full_matrices))


def svdvals(x: Any, /) -> Array:
    """The singular values, in descending order."""
    return _linalg.svdvals(x)


def eigh(x: Any, /, *, upper: bool = False) -> EighResult:
    """The ascending eigenvalues of a Hermitian matrix, and its eigenvectors as columns.

    Only the lower triangle is read, or else the `upper` one.
    """
    return _name(EighResult, _linalg.eigh(x, upper))


def eigvalsh(x: Any, /, *, upper: bool = False) -> Array:
    """The eigenvalues that `eigh` gives."""
    return _linalg.eigvalsh(x, upper)


def eig(x: Any, /) -> EigResult:
    """The eigenvalues of any square matrix, and its eigenvectors as columns. Both are complex."""
    return _name(EigResult, _linalg.eig(x))


def eigvals(x: Any, /) -> Array:
    """The eigenvalues of any square matrix, which are complex and in no particular order."""
    return _linalg.eigvals(x)


def pinv(x: Any, /, *, rtol: Any = None) -> Array:
    """The pseudo-inverse. See `matrix_rank` for `rtol`."""
    return _linalg.pinv(x, rtol)


def matrix_rank(x: Any, /, *, rtol: Any = None) -> Array:
    """Counts the singular values above `rtol` times the largest.

    `rtol` broadcasts with the batch, and defaults to the longer side times the dtype's epsilon.
    """
    return _linalg.matrix_rank(x, rtol)


def lstsq(x1: Any, x2: Any, /, *, rtol: Any = None) -> LstsqResult:
    """Finds the shortest x among those that bring x1 @ x closest to x2, which is as for `solve`.

    The residuals are each column's squared error, and empty unless every matrix of `x1` is tall and
    has full rank. See `matrix_rank` for `rtol`.
    """
    return _name(LstsqResult, _linalg.lstsq(x1, x2, rtol))


def matrix_power(x: Any, n: SupportsIndex, /) -> Array:
    """Multiplies x by itself `n` times, or its inverse if `n` is negative."""
    return _linalg.matrix_power(x, n)


def diagonal(x: Any, /, *, offset: SupportsIndex = 0) -> Array:
    """A read-only view of the diagonal that lies `offset` above the main one."""
    return _linalg.diagonal(x, offset)


def trace(x: Any, /, *, offset: SupportsIndex = 0, dtype: Any = None) -> Array:
    """The sum of the diagonal that lies `offset` above the main one."""
    return _linalg.trace(x, offset, dtype)


def outer(x1: Any, x2: Any, /) -> Array:
    """The matrix of each element of one vector times each of another."""
    return _linalg.outer(x1, x2)


def cross(x1: Any, x2: Any, /, *, axis: SupportsIndex = -1) -> Array:
    """The cross product of the vectors along `axis`, which has length 3."""
    return _linalg.cross(x1, x2, axis)


def vector_norm(x: Any, /, *, axis: _Axes = None, keepdims: bool = False, ord: float = 2) -> Array:
    """Returns sum(abs(x) ** ord) ** (1 / ord) over any axes, by default all.

    Order 0 counts what is not zero, and inf and -inf give the largest and smallest magnitude.
    """
    return _linalg.vector_norm(x, axis, keepdims, ord)


def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: _MatrixOrder | None = "fro") -> Array:
    """A norm of each matrix.

    `ord` is "fro" for Frobenius's, "nuc" for the sum of the singular values, or 1, inf or 2 for the
    largest column sum, row sum or singular value. Their negatives give the smallest.
    """
    return _linalg.matrix_norm(x, keepdims, "fro" if ord is None else ord)


def norm(
    x: Any, ord: _MatrixOrder | None = None, axis: _Axes = None, keepdims: bool = False
) -> Array:
    """NumPy's norm: of vectors along one axis, or of matrices in two.

    With neither `ord` nor `axis`, it is the length of all elements as one vector.
    """
    return _linalg.norm(x, ord, axis, keepdims)
