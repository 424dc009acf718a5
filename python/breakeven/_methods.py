"""The methods of Array that need no speed: text, copies, pickles and what other libraries call."""

from typing import Any

from . import _core, _inspection, _numpy
from ._core import Array


def _represent(self: Array) -> str:
    prefix = "Array("
    first, *rest = str(self).split("\n")
    lines = [prefix + first, *(line and " " * len(prefix) + line for line in rest)]
    parts = ["\n".join(lines)]
    if self.size == 0 and self.ndim != 1:
        parts.append(f"shape={self.shape}")
    parts.append(f"dtype={self.dtype}")
    if self.device != "auto":
        parts.append(f"device='{self.device}'")
    return ", ".join(parts) + ")"


def _number(operation: str, x: Array) -> Any:
    if x.ndim != 0:
        raise TypeError(
            f"{operation}: only an array without axes is a number, but the shape is {x.shape}."
        )
    return x.item()


def _format(self: Array, specification: str) -> str:
    return format(_number("format", self), specification) if specification else str(self)


def _round(self: Array, ndigits: int | None = None) -> Any:
    return round(_number("round", self), ndigits)


# `inspect.signature` cannot read these compiled methods, so each gets a wrapper.
_move = Array.to_device
_export = Array.__dlpack__


def _to_device(self: Array, device: _core.Device | str, /, *, stream: None = None) -> Array:
    """This array if it belongs to the device, else a copy that does."""
    return _move(self, device, stream=stream)


def _dlpack(
    self: Array,
    /,
    *,
    stream: int | None = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """Exports GPU memory if the array belongs to a CUDA device, else host memory."""
    return _export(self, stream=stream, max_version=max_version, dl_device=dl_device, copy=copy)


def _ravel(self: Array) -> Array:
    """The elements on one axis, in row-major order; a view where that is possible."""
    return self.reshape(-1)


def _squeeze(self: Array, axis: Any = None) -> Array:
    """A view without the axes of length 1, or without those named."""
    return _core.squeeze(self, axis)


def _transpose(self: Array, *axes: Any) -> Array:
    """A view with the axes in the given order, by default reversed."""
    order = axes[0] if len(axes) == 1 else axes or None
    return _core.permute_dims(self, tuple(reversed(range(self.ndim))) if order is None else order)


# Without it, matplotlib takes rows where it should take columns.
def _to_numpy(self: Array) -> Any:
    """The same as `numpy.asarray(self)`: a view in host memory."""
    import numpy

    return numpy.asarray(self)


def _copy(self: Array, memo: object = None) -> Array:
    return self.copy()


# Stored pickles refer to this function by its name and module.
def _unpickle(data: bytes, dtype: str, shape: tuple[int, ...], device: str) -> Array:
    return _core._from_bytes(data, dtype, shape, device)


def _reduce(self: Array) -> tuple[Any, ...]:
    return _unpickle, (self.tobytes(), self.dtype.name, self.shape, str(self.device))


def attach() -> None:
    methods = {
        "__repr__": _represent,
        "__format__": _format,
        "__round__": _round,
        "to_device": _to_device,
        "__dlpack__": _dlpack,
        "to_numpy": _to_numpy,
        "ravel": _ravel,
        "squeeze": _squeeze,
        "transpose": _transpose,
        "__copy__": _copy,
        "__deepcopy__": _copy,
        "__reduce__": _reduce,
        "__array__": _numpy.to_numpy,
        "__array_namespace__": _inspection.namespace_of,
        "__array_ufunc__": _numpy.apply_ufunc,
        "__array_priority__": 1.0,  # Dask joins mixed chunks as the type with the greatest.
    }
    for name, method in methods.items():
        setattr(Array, name, method)
    _core.DType.type = property(lambda self: self.dtype.type)  # type: ignore[assignment,method-assign]
