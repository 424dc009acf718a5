"""Facts about dtypes."""

from typing import Any, NamedTuple

from . import _core
from ._core import DType

# For each floating-point dtype: that of its parts, its fraction bits and its largest exponent.
_FLOAT_FORMATS = {
    _core.float16: (_core.float16, 10, 15),
    _core.bfloat16: (_core.bfloat16, 7, 127),
    _core.float32: (_core.float32, 23, 127),
    _core.float64: (_core.float64, 52, 1023),
    _core.complex64: (_core.float32, 23, 127),
    _core.complex128: (_core.float64, 52, 1023),
}

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


class IntegerInfo(NamedTuple):
    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: Any, /) -> FloatInfo:
    """The limits of a floating-point dtype or array; of a complex one, those of its parts."""
    dtype = _core._dtype_of("finfo", type)
    if dtype not in _FLOAT_FORMATS:
        raise ValueError(f"finfo: {dtype} is not a floating-point dtype.")
    part, fraction_bits, exponent = _FLOAT_FORMATS[dtype]
    eps = 2.0**-fraction_bits
    largest = (2 - eps) * 2.0**exponent
    return FloatInfo(part.itemsize * 8, eps, largest, -largest, 2.0 ** (1 - exponent), part)


def iinfo(type: Any, /) -> IntegerInfo:
    """The limits of an integer dtype or array."""
    dtype = _core._dtype_of("iinfo", type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: {dtype} is not an integer dtype.")
    bits = dtype.itemsize * 8
    smallest = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return IntegerInfo(bits, smallest + 2**bits - 1, smallest, dtype)


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> bool:
    """Whether `dtype` is a given dtype, of a kind such as "integral", or any of a tuple of them."""
    dtype = _core._dtype_of("isdtype", dtype)
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return dtype is _core._dtype_of("isdtype", kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: {kind!r} is not a kind. Use one of {list(_KINDS)}.")
    return dtype.kind in _KINDS[kind]
