"""Convolution and correlation, with the meanings of `scipy.signal`."""

from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

from . import _fft_core
from ._core import Array

__all__ = ["convolve", "convolve2d", "correlate", "correlate2d"]

_Mode: TypeAlias = Literal["full", "same", "valid"]
_Method: TypeAlias = Literal["auto", "direct", "fft"]
_Boundary: TypeAlias = Literal["fill", "wrap", "symm"]
_Axes: TypeAlias = int | Sequence[int] | None


def convolve(
    in1: Any,
    in2: Any,
    mode: _Mode = "full",
    method: _Method = "auto",
    *,
    axes: _Axes = None,
    boundary: _Boundary = "fill",
    fillvalue: complex = 0,
) -> Array:
    """Convolves along `axes`, by default all. The other axes are a batch, and broadcast.

    `mode` asks for the "full" result, its middle of the "same" size as `in1`, or the "valid" part
    that needs no padding. `boundary` continues `in1` with `fillvalue`, its other end ("wrap") or
    its mirror image ("symm"). `method` "auto" takes the faster of "direct" and "fft", and keeps NaN
    and infinity local. Integers are exact with every method.
    """
    return _fft_core.convolve(in1, in2, mode, method, axes, boundary, fillvalue)


def correlate(
    in1: Any,
    in2: Any,
    mode: _Mode = "full",
    method: _Method = "auto",
    *,
    axes: _Axes = None,
    boundary: _Boundary = "fill",
    fillvalue: complex = 0,
) -> Array:
    """As `convolve`, with `in2` reversed and conjugated."""
    return _fft_core.correlate(in1, in2, mode, method, axes, boundary, fillvalue)


def convolve2d(
    in1: Any,
    in2: Any,
    mode: _Mode = "full",
    boundary: _Boundary = "fill",
    fillvalue: complex = 0,
    *,
    method: _Method = "auto",
) -> Array:
    """`convolve` along the last two axes. Any others are a batch."""
    return _fft_core.convolve2d(in1, in2, mode, method, None, boundary, fillvalue)


def correlate2d(
    in1: Any,
    in2: Any,
    mode: _Mode = "full",
    boundary: _Boundary = "fill",
    fillvalue: complex = 0,
    *,
    method: _Method = "auto",
) -> Array:
    """`correlate` along the last two axes. Any others are a batch.

    As in SciPy, "same" starts one element later than in `correlate` where `in2`'s length is even.
    """
    return _fft_core.correlate2d(in1, in2, mode, method, None, boundary, fillvalue)
