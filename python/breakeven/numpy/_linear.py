"""NumPy's signatures over our products and linear algebra."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy

from .. import _core as be
from .. import linalg, signal
from .._core import Array
from ._arguments import require
from ._layout import iscomplexobj


@cache
def _sample_result(name: str) -> Any:
    return getattr(numpy.linalg, name)(numpy.eye(1))


def _as_result(name: str, parts: Any) -> Any:
    """Returns NumPy's named tuple, whose class is not public."""
    return _sample_result(name)._make(parts)


def _matrices(a: Any) -> Array:
    x = be.asarray(a)
    require(x.dtype != be.float16)  # NumPy mostly refuses it.
    return x


def _plain(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda a: function(_matrices(a))


def _is_upper(triangle: str) -> bool:
    require(triangle in ("L", "U"))
    return triangle == "U"


def _gives_real_values(a: Array, values: Array) -> bool:
    """Some versions of NumPy give real eigenvalues of a real matrix a real dtype."""
    drops_zeros = _sample_result("eigvals").dtype.kind == "f"
    return drops_zeros and not iscomplexobj(a) and not be.any(be.imag(values))


det = _plain(linalg.det)
inv = _plain(linalg.inv)
svdvals = _plain(linalg.svdvals)


def solve(a: Any, b: Any) -> Array:
    return linalg.solve(_matrices(a), _matrices(b))


def slogdet(a: Array) -> Any:
    return _as_result("slogdet", linalg.slogdet(_matrices(a)))


def cholesky(a: Array, /, *, upper: bool = False) -> Array:
    return linalg.cholesky(_matrices(a), upper=upper)


def qr(a: Array, mode: Any = "reduced") -> Any:
    factors = linalg.qr(_matrices(a), mode=mode)
    return factors.R if mode == "r" else _as_result("qr", factors)


def svd(a: Array, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    if not compute_uv:
        return svdvals(a)
    return _as_result("svd", linalg.svd(_matrices(a), full_matrices=full_matrices))


def eigh(a: Array, UPLO: str = "L") -> Any:
    return _as_result("eigh", linalg.eigh(_matrices(a), upper=_is_upper(UPLO)))


def eigvalsh(a: Array, UPLO: str = "L") -> Array:
    return linalg.eigvalsh(_matrices(a), upper=_is_upper(UPLO))


def eig(a: Array) -> Any:
    parts = linalg.eig(_matrices(a))
    return _as_result("eig", map(be.real, parts) if _gives_real_values(a, parts[0]) else parts)


def eigvals(a: Array) -> Array:
    values = linalg.eigvals(_matrices(a))
    return be.real(values) if _gives_real_values(a, values) else values


def pinv(a: Array, rcond: float = 1e-15) -> Array:
    require(rcond is not None)
    return linalg.pinv(_matrices(a), rtol=rcond)


def matrix_rank(A: Array) -> Array:
    require(A.ndim >= 2)
    return linalg.matrix_rank(_matrices(A))


def lstsq(a: Any, b: Any, rcond: float | None = None) -> tuple[Any, ...]:
    require(rcond is None or 0 < rcond < 1)
    solution, residuals, rank, values = linalg.lstsq(_matrices(a), _matrices(b), rtol=rcond)
    return solution, residuals, numpy.int32(int(rank)), values


def matrix_power(a: Array, n: int) -> Array:
    return a if n == 1 else linalg.matrix_power(_matrices(a), n)


def norm(x: Array, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Array:
    return linalg.norm(_matrices(x), ord, axis, keepdims)


def dot(a: Any, b: Any) -> Array:
    a, b = be.asarray(a), be.asarray(b)
    if a.ndim == 1 and a.shape == b.shape and a.dtype == b.dtype in (be.float32, be.float64):
        return be.sum(a * b)
    return be.dot(a, b)


def _filter(function: Callable[..., Array], a: Any, v: Any, mode: str) -> Array:
    a, v = be.asarray(a), be.asarray(v)
    require(a.ndim == v.ndim == 1 and a.size >= v.size > 0 and a.dtype != be.bool)
    # By FFT, small results would lose digits that NumPy keeps.
    return function(a, v, mode, "direct")


def convolve(a: Any, v: Any, mode: str = "full") -> Array:
    return _filter(signal.convolve, a, v, mode)


def correlate(a: Any, v: Any, mode: str = "valid") -> Array:
    return _filter(signal.correlate, a, v, mode)


def vdot(a: Array, b: Array, /) -> Array:
    return be.vecdot(be.reshape(a, -1), be.reshape(b, -1))


def tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    product = be.tensordot(a, b, axes=axes)
    return product if product.ndim else product[...]  # Here NumPy gives no scalar.


def einsum(subscripts: str, /, *operands: Array, optimize: Any = False) -> Array:
    """`optimize` chooses only the order of the work, and we always choose that ourselves."""
    require(isinstance(subscripts, str) and len(operands) > 1)  # One operand may give a view.
    require(all(isinstance(operand, Array) for operand in operands))
    return be.einsum(subscripts, *operands)
