"""Diffusion on grids whose edges wrap. The last two axes of an array are y and x."""

from typing import Any

from . import _core
from ._core import Array, Device

__all__ = ["diffuse"]


def diffuse(
    u: Any,
    steps: int,
    rate: float = 0.25,
    decay: float = 0.05,
    *,
    clamp: bool = True,
    points: int = 5,
    edges: str | tuple[str, str] = "wrap",
    edge_value: float = 0.0,
    device: Device | str | None = None,
) -> Array:
    """Returns `u` after `steps` steps of u' = (1 - rate - decay) * u + rate * mean(neighbours).

    `u` is anything that `asarray` takes, and is left unchanged; leading axes are a batch. `clamp`
    limits each step's result to [0, 1]. `points` is 5 for four neighbours, or 9 for eight. `edges`
    is "wrap", "reflect" or "constant" (at `edge_value`), or one of them for y and one for x.

    The result has the same bits on every device, however the steps are divided among calls.
    """
    return _core._grid_diffuse(u, steps, (rate, decay, clamp, points, edges, edge_value), device)
