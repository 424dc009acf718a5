"""Sparse matrices, and their products with dense vectors and matrices."""

import sys
from contextlib import nullcontext
from typing import Any, Self

from . import _core, _sparse_core
from ._core import Array, Device, DType, ShapeError
from ._runtime import use_device
from ._sparse_core import Matrix

__all__ = ["csr_array"]


def _is_scipys(source: object) -> bool:
    scipy = sys.modules.get("scipy.sparse")
    return scipy is not None and scipy.issparse(source)


def _from_scipy(source: Any, dtype: Any) -> Matrix:
    if source.format == "csr" and source.ndim == 2:
        # SciPy may keep spare room after the entries.
        used = slice(source.indptr[-1])
        data = _core.asarray(source.data[used], dtype=dtype)
        return _sparse_core.from_csr(data, source.indices[used], source.indptr, source.shape)
    entries = source.tocoo()
    data = _core.asarray(entries.data, dtype=dtype)
    return _sparse_core.from_coo(data, entries.row, entries.col, source.shape)


def _from_tuple(source: tuple[Any, ...], shape: Any, dtype: Any) -> Matrix:
    match source:
        case (data, indices, indptr):
            return _sparse_core.from_csr(_core.asarray(data, dtype=dtype), indices, indptr, shape)
        case (height, _) if not hasattr(height, "__len__"):
            return _sparse_core.from_coo(_core.zeros(0, dtype=dtype), [], [], source)
        case (data, places) if hasattr(places, "__len__") and len(places) == 2:
            rows, columns = places
            return _sparse_core.from_coo(_core.asarray(data, dtype=dtype), rows, columns, shape)
    raise TypeError(
        "sparse: a tuple must be (data, (rows, columns)), (data, indices, indptr) or a shape."
    )


def _make(source: Any, shape: Any, dtype: Any) -> Matrix:
    if isinstance(source, csr_array):
        return source._matrix.with_data(
            source.data.astype(source.dtype if dtype is None else dtype)
        )
    if isinstance(source, tuple):
        return _from_tuple(source, shape, dtype)
    if _is_scipys(source):
        return _from_scipy(source, dtype)
    return _sparse_core.from_dense(source if dtype is None else _core.asarray(source, dtype=dtype))


class csr_array:
    """An immutable matrix in compressed sparse rows. As in SciPy, `source` is one of these:

    - `(data, (rows, columns))`, in any order; entries at one place are added;
    - `(data, indices, indptr)`;
    - a dense array of two axes, or a sparse one of ours or SciPy's;
    - a shape, for a matrix of zeros.

    It is copied and checked. `@` with a dense vector or matrix, on either side, gives an `Array`.
    """

    __slots__ = ("__weakref__", "_matrix")
    __array_ufunc__ = None  # NumPy's operators then leave the work to ours.

    def __init__(
        self,
        source: Any,
        /,
        shape: tuple[int, int] | None = None,
        dtype: Any = None,
        *,
        device: Device | str | None = None,
    ) -> None:
        if shape is not None and not hasattr(shape, "__len__"):
            raise ShapeError(f"sparse: the shape must be two lengths, not {shape!r}.")
        with nullcontext() if device is None else use_device(device):
            self._matrix = _make(source, shape, dtype)
        if shape is not None and tuple(shape) != self.shape:
            raise ShapeError(f"sparse: the source has shape {self.shape}, not {tuple(shape)}.")

    def _like(self, matrix: Matrix) -> Self:
        result = object.__new__(type(self))
        result._matrix = matrix
        return result

    @property
    def shape(self) -> tuple[int, int]:
        return self._matrix.shape()

    @property
    def ndim(self) -> int:
        return 2

    @property
    def nnz(self) -> int:
        """The number of entries, among them any zeros that were given as entries."""
        return self.data.size

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def device(self) -> Device:
        return self.data.device

    @property
    def resident_on(self) -> tuple[Device, ...]:
        """The devices that hold the values now. They stay where products have used them."""
        return self.data.resident_on

    @property
    def data(self) -> Array:
        """The entries' values, row by row and by rising column; read-only."""
        return self._matrix.data()

    @property
    def indices(self) -> Array:
        """The entries' columns; read-only."""
        return self._matrix.indices()

    @property
    def indptr(self) -> Array:
        """Each row's first entry, and then `nnz`; read-only."""
        return self._matrix.indptr()

    @property
    def coords(self) -> tuple[Array, Array]:
        """The entries' rows and columns, which with `data` are the COO form."""
        return self._matrix.row_indices(), self.indices

    def transpose(self) -> Self:
        """The first call sorts the entries by column. The matrix keeps that copy for later ones."""
        return self._like(self._matrix.transpose())

    @property
    def T(self) -> Self:
        return self.transpose()

    def with_data(self, data: Any) -> Self:
        """Returns a matrix with other values at the same places, which shares their indices."""
        return self._like(self._matrix.with_data(data))

    def astype(self, dtype: Any) -> Self:
        return self.with_data(self.data.astype(dtype))

    def to_device(self, device: Device | str) -> Self:
        return self._like(self._matrix.to_device(device))

    def toarray(self) -> Array:
        """Returns the dense matrix."""
        return self._matrix.to_dense()

    def to_scipy(self) -> Any:
        """Returns a copy as a `scipy.sparse.csr_array`."""
        from importlib import import_module

        np, scipy = import_module("numpy"), import_module("scipy.sparse")
        parts = tuple(np.array(part) for part in (self.data, self.indices, self.indptr))
        return scipy.csr_array(parts, self.shape)

    def __matmul__(self, other: Any) -> Array:
        return self._matrix.multiply(other, False)

    def __rmatmul__(self, other: Any) -> Array:
        return self._matrix.multiply(other, True)

    def __mul__(self, factor: Any) -> Self:
        return self._like(self._matrix.scale(factor, False))

    __rmul__ = __mul__

    def __truediv__(self, divisor: Any) -> Self:
        return self._like(self._matrix.scale(divisor, True))

    def __neg__(self) -> Self:
        return self.with_data(-self.data)

    # Stored pickles refer to this class, and hold this tuple.
    def __getstate__(self) -> tuple[Any, ...]:
        return self.data, self.indices, self.indptr, self.shape

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._matrix = _sparse_core.from_csr(*state)

    def __repr__(self) -> str:
        return f"<csr_array of {self.dtype} with shape {self.shape} and {self.nnz} entries>"
