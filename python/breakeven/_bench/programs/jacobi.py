"""Laplace's equation on a plate with one hot edge, by Jacobi iteration."""

from typing import Any

import numpy as np


def run(side: int, steps: int) -> Any:
    u = np.zeros((side, side))
    u[0, :] = np.sin(np.linspace(0, np.pi, side))
    for _ in range(steps):
        previous = u.copy()
        u[1:-1, 1:-1] = 0.25 * (
            previous[:-2, 1:-1] + previous[2:, 1:-1] + previous[1:-1, :-2] + previous[1:-1, 2:]
        )
        u[-1, :] = u[-2, :]  # No heat leaves by the far edge.
        if np.max(np.abs(u - previous)) < 1e-12:
            break
    return u
