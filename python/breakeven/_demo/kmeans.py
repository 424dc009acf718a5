"""Colour reduction by k-means. `xp` is NumPy or breakeven: the code is the same."""

from typing import Any


def _memberships(xp: Any, pixels: Any, palette: Any) -> Any:
    """Returns a row for each pixel, with a one in the column of its nearest colour."""
    # The squared distance, less the pixel's own squared length, which is equal for all colours.
    distances = pixels @ (-2 * palette.T) + xp.sum(palette * palette, axis=1)
    nearest = xp.argmin(distances, axis=1)
    return xp.astype(nearest[:, None] == xp.arange(palette.shape[0]), xp.float32)


def reduce_colours(xp: Any, pixels: Any, palette: Any, step_count: int) -> Any:
    """Improves `palette` for `step_count` steps, and returns each pixel's nearest colour in it."""
    for _ in range(step_count):
        members = _memberships(xp, pixels, palette)
        counts = xp.sum(members, axis=0)[:, None]
        palette = xp.where(counts > 0, (members.T @ pixels) / xp.maximum(counts, 1), palette)
    return _memberships(xp, pixels, palette) @ palette
