"""The one list of what runs natively. Every other name of NumPy is a fallback."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy

from .. import _core as be
from .._numpy import RENAMED
from . import _arithmetic as arithmetic
from . import _creation as creation
from . import _layout as layout
from . import _linear as linear
from . import _spectra as spectra


class Native(NamedTuple):
    """Our form of a function.

    It is called with Arrays in place of all arrays. It has only the parameters that it honours,
    since a TypeError, like a ValueError or an IndexError, hands the call over to NumPy.
    """

    function: Callable[..., Any] | None
    measure: str = "first"  # Where its work shows in the arguments: see numpy_measures.hpp.
    weight: float = 1  # Above 1, it pays off on smaller arrays, and must return new ones.
    out_position: int | None = None  # None if it has no `out`; 0 if only as a keyword.


def _ufuncs() -> dict[str, Native]:
    table = {}
    for name, original in vars(numpy).items():
        if not isinstance(original, numpy.ufunc) or original.__name__ != name or original.signature:
            continue
        function = arithmetic.UFUNCS.get(name) or getattr(be, RENAMED.get(name, name), None)
        if function is None:
            continue
        table[name] = Native(function, "broadcast", out_position=original.nin)
        if original.nin == 2:
            table[f"{name}.outer"] = Native(partial(arithmetic.apply_outer, function), "outer")
    return table


def _named(module: Any, names: str, *rule: Any, **options: Any) -> dict[str, Native]:
    return {name: Native(getattr(module, name), *rule, **options) for name in names.split()}


_LINEAR_ALGEBRA = {
    **_named(linear, "cholesky det eig eigh eigvals eigvalsh inv matrix_power matrix_rank norm"),
    **_named(linear, "pinv qr slogdet svd svdvals"),
    **_named(linear, "lstsq solve", "largest"),
}

NATIVE: dict[str, Native] = {
    **_ufuncs(),
    # Creation
    **_named(creation, "empty zeros ones full", "shape"),
    **_named(creation, "empty_like zeros_like ones_like full_like copy astype"),
    "array": Native(creation.array, "largest"),
    **_named(creation, "asarray ascontiguousarray", "view"),
    **_named(creation, "tril triu copyto"),
    "asanyarray": Native(creation.asarray, "view"),
    "arange": Native(creation.arange, "range"),
    "linspace": Native(creation.linspace, "third"),
    "eye": Native(creation.eye, "shape", 128),
    "identity": Native(creation.identity, "shape", 128),
    "meshgrid": Native(creation.meshgrid, "outer"),
    # Shapes
    **_named(layout, "shape ndim size iscomplexobj isrealobj atleast_1d atleast_2d", "view"),
    **_named(layout, "reshape ravel transpose swapaxes squeeze expand_dims", "view"),
    **_named(layout, "flip flipud fliplr", "view"),
    **_named(be, "moveaxis matrix_transpose broadcast_to", "view"),
    "nonzero": Native(be.nonzero),
    "permute_dims": Native(layout.transpose, "view"),
    **_named(layout, "roll tile repeat diff pad flatnonzero"),
    **_named(layout, "concatenate stack", "largest", out_position=0),
    "take": Native(layout.take, "second", out_position=0),
    **_named(layout, "vstack hstack column_stack take_along_axis", "largest"),
    "concat": Native(layout.concatenate, "largest", out_position=0),
    # Arithmetic
    **_named(arithmetic, "real imag", "temporary"),
    **_named(arithmetic, "where isclose allclose", "broadcast"),
    "clip": Native(arithmetic.clip, "broadcast", out_position=3),
    "round": Native(arithmetic.round_to, out_position=2),
    "around": Native(arithmetic.round_to, out_position=2),
    **{name: Native(function, out_position=0) for name, function in arithmetic.REDUCTIONS.items()},
    **_named(arithmetic, "count_nonzero ptp cumsum cumprod sort argsort unique"),
    "searchsorted": Native(arithmetic.searchsorted, "second", 8),
    "isin": Native(arithmetic.isin, "largest"),
    "matmul": Native(be.matmul, "product", out_position=2),
    "dot": Native(linear.dot, "product", out_position=0),
    **_named(linear, "vdot tensordot einsum convolve correlate", "largest"),
    **{f"linalg.{name}": native for name, native in _LINEAR_ALGEBRA.items()},
    "outer": Native(arithmetic.outer, "outer", out_position=0),
    **{f"fft.{name}": Native(function) for name, function in spectra.FUNCTIONS.items()},
}

_METHODS = """
    all any argmax argmin argsort clip cumprod cumsum dot max mean min nonzero prod ravel
    real imag repeat round searchsorted squeeze std sum swapaxes take var
"""
NATIVE |= {f"ndarray.{name}": NATIVE[name] for name in _METHODS.split()}
NATIVE |= {
    "ndarray.T": Native(layout.transpose, "view"),
    "ndarray.mT": Native(be.matrix_transpose, "view"),
    "ndarray.__copy__": Native(creation.copy),
    "ndarray.copy": Native(creation.copy),
    "ndarray.astype": Native(creation.astype),
    "ndarray.conj": Native(arithmetic.conjugate_method),
    "ndarray.conjugate": Native(arithmetic.conjugate_method),
    "ndarray.fill": Native(creation.fill),
    "ndarray.flatten": Native(layout.flatten),
    "ndarray.reshape": Native(layout.reshape_method, "view"),
    "ndarray.sort": Native(arithmetic.sort_in_place),
    "ndarray.transpose": Native(layout.transpose_method, "view"),
}
