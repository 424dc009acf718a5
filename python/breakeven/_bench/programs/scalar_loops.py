"""Python loops over elements and tiny slices: a tridiagonal solve, and an orbit step by step."""

from typing import Any

import numpy as np


def solve_tridiagonal(lower: Any, diagonal: Any, upper: Any, right: Any) -> Any:
    diagonal, x = diagonal.copy(), right.copy()
    for i in range(1, len(x)):
        factor = lower[i] / diagonal[i - 1]
        diagonal[i] -= factor * upper[i - 1]
        x[i] -= factor * x[i - 1]
    x[-1] /= diagonal[-1]
    for i in range(len(x) - 2, -1, -1):
        x[i] = (x[i] - upper[i] * x[i + 1]) / diagonal[i]
    return x


def orbit(point_count: int, dt: float = 1e-3) -> Any:
    state = np.zeros((point_count, 4))
    state[0] = [1, 0, 0, 1.1]
    for i in range(1, point_count):
        position, velocity = state[i - 1, :2], state[i - 1, 2:]
        distance = np.sqrt(np.dot(position, position))
        state[i, 2:] = velocity - dt / distance**3 * position
        state[i, :2] = position + dt * state[i, 2:]
        if abs(state[i, 0]) > 100:
            break
    return state


def run(point_count: int, steps: int) -> Any:
    beside = np.full(point_count, -1.0)
    x = orbit(point_count)[:, 0]
    for _ in range(steps):
        x = solve_tridiagonal(beside, np.full(point_count, 3.0), beside, x)
    return x
