"""Discrete Fourier transforms of any length: the Array API's `fft` extension, with NumPy's rules.

`norm` names the direction that divides by the number of points; "ortho" shares that between both.
Single precision is kept, and the input is never changed.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from . import _fft_core
from ._core import Array, Device

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_Integers: TypeAlias = Sequence[int] | None


def fft(x: Any, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The discrete Fourier transform along `axis`, which is cut or padded with zeros to `n`."""
    return _fft_core.fft(x, n, axis, norm)


def ifft(x: Any, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of `fft`."""
    return _fft_core.ifft(x, n, axis, norm)


def rfft(x: Any, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The `n // 2 + 1` frequencies of real input that are not negative."""
    return _fft_core.rfft(x, n, axis, norm)


def irfft(x: Any, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of `rfft`. `n` is the result's length, by default 2 * (m - 1) for m inputs."""
    return _fft_core.irfft(x, n, axis, norm)


def hfft(x: Any, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The `n` real frequencies of a signal with Hermitian symmetry, given by its first half."""
    return _fft_core.hfft(x, n, axis, norm)


def ihfft(x: Any, /, n: int | None = None, axis: int = -1, norm: _Norm = "backward") -> Array:
    """The inverse of `hfft`."""
    return _fft_core.ihfft(x, n, axis, norm)


def fftn(x: Any, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward") -> Array:
    """The transform along `axes`, by default all, which are cut or padded to the lengths `s`."""
    return _fft_core.fftn(x, s, axes, norm)


def ifftn(
    x: Any, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """The inverse of `fftn`."""
    return _fft_core.ifftn(x, s, axes, norm)


def rfftn(
    x: Any, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """As `fftn` for real input, without the negative frequencies of the last of `axes`."""
    return _fft_core.rfftn(x, s, axes, norm)


def irfftn(
    x: Any, /, s: _Integers = None, axes: _Integers = None, norm: _Norm = "backward"
) -> Array:
    """The inverse of `rfftn`. `s` has the result's lengths."""
    return _fft_core.irfftn(x, s, axes, norm)


def fft2(
    x: Any, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """`fftn` along the last two axes."""
    return _fft_core.fftn(x, s, axes, norm)


def ifft2(
    x: Any, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """`ifftn` along the last two axes."""
    return _fft_core.ifftn(x, s, axes, norm)


def rfft2(
    x: Any, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """`rfftn` along the last two axes."""
    return _fft_core.rfftn(x, s, axes, norm)


def irfft2(
    x: Any, /, s: _Integers = None, axes: _Integers = (-2, -1), norm: _Norm = "backward"
) -> Array:
    """`irfftn` along the last two axes."""
    return _fft_core.irfftn(x, s, axes, norm)


def fftfreq(
    n: int, /, d: float = 1.0, *, dtype: Any = None, device: Device | str | None = None
) -> Array:
    """The frequencies that `fft` gives for `n` samples that are `d` apart."""
    return _fft_core.fftfreq(n, d, dtype, device)


def rfftfreq(
    n: int, /, d: float = 1.0, *, dtype: Any = None, device: Device | str | None = None
) -> Array:
    """The frequencies that `rfft` gives for `n` samples that are `d` apart."""
    return _fft_core.rfftfreq(n, d, dtype, device)


def fftshift(x: Any, /, axes: int | _Integers = None) -> Array:
    """Moves the zero frequency of `axes`, by default all, to the middle."""
    return _fft_core.fftshift(x, axes)


def ifftshift(x: Any, /, axes: int | _Integers = None) -> Array:
    """The inverse of `fftshift`."""
    return _fft_core.ifftshift(x, axes)
