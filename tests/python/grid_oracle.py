"""Inputs for the grid tests, and diffusion in float64 SciPy."""

import numpy as np
from scipy import ndimage

from breakeven._core import _testing

PADDING = {"wrap": "wrap", "reflect": "symmetric"}
NEIGHBOURS = {5: [[0, 1, 0], [1, 0, 1], [0, 1, 0]], 9: [[1, 1, 1], [1, 0, 1], [1, 1, 1]]}


def noise(shape, dtype="float32", seed=0):
    return np.random.default_rng(seed).random(shape).astype(dtype)


def padded(u, edges, edge_value):
    # Constant edges come last, because they own the corners.
    for axis, edge in sorted(enumerate(edges), key=lambda pair: pair[1] == "constant"):
        widths = [(1, 1) if each == axis else (0, 0) for each in range(2)]
        if edge == "constant":
            u = np.pad(u, widths, constant_values=edge_value)
        else:
            u = np.pad(u, widths, PADDING[edge])
    return u


def diffused(u, steps, rate=0.25, decay=0.05, *, clamp=True, points=5, edges="wrap", edge_value=0):
    u = np.array(u, np.float64)
    weights = np.array(NEIGHBOURS[points]) * rate / (points - 1)
    weights[1, 1] = 1 - rate - decay
    edges = (edges, edges) if isinstance(edges, str) else edges
    for _ in range(steps):
        u = ndimage.correlate(padded(u, edges, edge_value), weights)[1:-1, 1:-1]
        u = np.clip(u, 0, 1) if clamp else u
    return u


def assert_same_bits(ours, expected):
    ours, expected = np.asarray(ours), np.asarray(expected)
    assert (ours.shape, ours.dtype) == (expected.shape, expected.dtype)
    assert ours.tobytes() == expected.tobytes()


def counter(name):
    return _testing.counters()[name]
