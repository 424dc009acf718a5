"""What the Python Array API standard lets a library tell about itself."""

import sys
from typing import Any

from . import _core
from ._core import Array, Device, DType
from ._dtypes import isdtype

VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

# The standard allows no others in the answer, so float16 and bfloat16 are left out.
_STANDARD_DTYPES = (
    *(_core.bool, _core.int8, _core.int16, _core.int32, _core.int64),
    *(_core.uint8, _core.uint16, _core.uint32, _core.uint64),
    *(_core.float32, _core.float64, _core.complex64, _core.complex128),
)


def _lacking_on(device: Device | str | None) -> tuple[DType, ...]:
    is_webgpu = device is not None and str(Device(device)).startswith("webgpu")
    return (_core.float64, _core.complex128) if is_webgpu else ()


class Info:
    """The library's capabilities, devices and dtypes."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional features there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """The device that an array made now, on this thread, would belong to."""
        return _core.empty(0).device

    def default_dtypes(self, *, device: Device | str | None = None) -> dict[str, DType]:
        """The dtypes of Python's numbers, and of indices. They are the same on every device."""
        _lacking_on(device)  # Checks the name.
        return {
            "real floating": _core.float64,
            "complex floating": _core.complex128,
            "integral": _core.int64,
            "indexing": _core.int64,
        }

    def devices(self) -> tuple[Device, ...]:
        """`auto`, then the devices that this machine can use. Loads the GPU driver."""
        return (Device("auto"), *_core.devices())

    def dtypes(
        self, *, device: Device | str | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes that `device` computes in: all, or those of an `isdtype` kind."""
        lacking = _lacking_on(device)
        return {
            dtype.name: dtype
            for dtype in _STANDARD_DTYPES
            if dtype not in lacking and (kind is None or isdtype(dtype, kind))
        }


def __array_namespace_info__() -> Info:
    """An object that tells the library's capabilities, devices and dtypes."""
    return Info()


def namespace_of(self: Array, /, *, api_version: str | None = None) -> Any:
    """The module with the standard's functions: `breakeven`."""
    if api_version is not None and api_version not in VERSIONS:
        raise ValueError(
            f"__array_namespace__: version {api_version!r} is unknown. Use one of {VERSIONS}."
        )
    return sys.modules[__package__]
