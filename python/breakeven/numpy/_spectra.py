"""NumPy's signatures over our Fourier transforms."""

from collections.abc import Callable
from typing import Any

from .. import fft
from .._core import Array, float16
from ._arguments import require

_Function = Callable[..., Array]


def _along_one_axis(function: _Function) -> _Function:
    def transform(a: Array, n: int | None = None, axis: int = -1, norm: Any = None) -> Array:
        require(a.dtype != float16)  # NumPy scales that in float16.
        return function(a, n, axis, "backward" if norm is None else norm)

    return transform


def _along_axes(function: _Function, default_axes: tuple[int, int] | None) -> _Function:
    def transform(a: Array, s: Any = None, axes: Any = default_axes, norm: Any = None) -> Array:
        require(s is None or axes is not None)  # NumPy warns of that.
        require(a.dtype != float16 and (axes is None or len(axes)))
        return function(a, s, axes, "backward" if norm is None else norm)

    return transform


_KINDS = ("fft", "ifft", "rfft", "irfft")

FUNCTIONS: dict[str, _Function] = {
    **{name: _along_one_axis(getattr(fft, name)) for name in (*_KINDS, "hfft", "ihfft")},
    **{f"{name}2": _along_axes(getattr(fft, f"{name}n"), (-2, -1)) for name in _KINDS},
    **{f"{name}n": _along_axes(getattr(fft, f"{name}n"), None) for name in _KINDS},
    "fftshift": fft.fftshift,
    "ifftshift": fft.ifftshift,
}
