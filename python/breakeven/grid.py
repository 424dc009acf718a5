"""Diffusion on grids whose edges wrap. The last two axes of an array are y and x."""

from typing import Any, Literal

from . import _core, _fft_core
from ._core import Array, Device
from ._torus import Edges, Rule, Torus, cells_of

__all__ = ["Rule", "Torus", "diffuse", "render", "to_png"]


def diffuse(
    u: Any,
    steps: int,
    rate: float = 0.25,
    decay: float = 0.05,
    *,
    clamp: bool = True,
    points: int = 5,
    edges: Edges = "wrap",
    edge_value: float = 0.0,
    method: Literal["steps", "spectral"] = "steps",
    device: Device | str | None = None,
) -> Array:
    """Returns `u` after `steps` steps of u' = (1 - rate - decay) * u + rate * mean(neighbours).

    `u` is anything that `asarray` takes, and is left unchanged; leading axes are a batch. `clamp`
    limits each step's result to [0, 1]. `points` is 5 for four neighbours, or 9 for eight. `edges`
    is "wrap", "reflect" or "constant" (at `edge_value`), or one of them for y and one for x.

    The result has the same bits on the CPU and CUDA, however the steps are divided among calls.
    That does not hold for the `method` "spectral", which takes any number of steps at once. It
    needs edges that wrap or reflect, and a clamp that is off or cannot act.
    """
    rule = (rate, decay, clamp, points, edges, edge_value)
    if method == "spectral":
        return _fft_core.diffuse(cells_of(u), steps, rule, device)
    if method != "steps":
        raise ValueError(f'diffuse: method must be "steps" or "spectral", not {method!r}.')
    return _core._grid_diffuse(cells_of(u), steps, rule, device)


def render(
    u: Any, *, colormap: str | None = None, shrink: int = 1, low: float = 0.0, high: float = 1.0
) -> Array:
    """Scales down and colours a grid of two axes.

    Each pixel is the mean of a square of `shrink` cells a side, or of what the edge leaves. A
    `colormap`, "heat", "ice" or "gray", turns the values from `low` to `high` into RGB bytes on a
    last axis of 3. Without one they stay numbers.
    """
    return _core._grid_render(cells_of(u), (colormap, shrink, low, high))


def to_png(
    u: Any, *, colormap: str | None = None, shrink: int = 1, low: float = 0.0, high: float = 1.0
) -> bytes:
    """Returns what `render` makes as the bytes of a PNG file, gray if there is no colormap."""
    return _core._grid_to_png(cells_of(u), (colormap, shrink, low, high))
