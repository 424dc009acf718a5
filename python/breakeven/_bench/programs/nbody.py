"""Gravity between all pairs of bodies, with leapfrog steps."""

from typing import Any

import numpy as np


def accelerations(position: Any, mass: Any, softening: float = 0.1) -> Any:
    x, y, z = position[:, 0:1], position[:, 1:2], position[:, 2:3]
    dx, dy, dz = x.T - x, y.T - y, z.T - z
    inverse_cube = (dx**2 + dy**2 + dz**2 + softening**2) ** -1.5
    return np.hstack(
        [(dx * inverse_cube) @ mass, (dy * inverse_cube) @ mass, (dz * inverse_cube) @ mass]
    )


def run(body_count: int, steps: int) -> Any:
    rng = np.random.default_rng(17)
    mass = np.full((body_count, 1), 20 / body_count)
    position = rng.standard_normal((body_count, 3))
    velocity = rng.standard_normal((body_count, 3))
    velocity -= np.mean(mass * velocity, axis=0) / np.mean(mass)
    dt = 0.01
    acceleration = accelerations(position, mass)
    for _ in range(steps):
        velocity += acceleration * dt / 2
        position += velocity * dt
        acceleration = accelerations(position, mass)
        velocity += acceleration * dt / 2
    return position
