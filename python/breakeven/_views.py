"""Functions that return several views."""

import operator
from typing import Literal

from ._core import Array, AxisError, asarray, broadcast_shapes, broadcast_to, moveaxis


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Read-only views of the arrays, all of one shape."""
    converted = [asarray(array) for array in arrays]
    shape = broadcast_shapes(*(array.shape for array in converted))
    return tuple(broadcast_to(array, shape) for array in converted)


def meshgrid(*arrays: Array, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """A grid of coordinates for each vector. "xy" swaps the grids' first two axes."""
    if indexing not in ("xy", "ij"):
        raise ValueError(f'meshgrid: indexing must be "xy" or "ij", not {indexing!r}.')
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    vectors = [
        asarray(array).reshape([-1 if other == axis else 1 for other in range(len(arrays))])
        for array, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(grid.copy() for grid in broadcast_arrays(*vectors))


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices of `x` along an axis, as views."""
    x = asarray(x)
    if not -x.ndim <= operator.index(axis) < x.ndim:
        raise AxisError(f"unstack: axis {axis} does not exist in shape {x.shape}.")
    x = moveaxis(x, axis, 0)
    return tuple(x[index, ...] for index in range(len(x)))
