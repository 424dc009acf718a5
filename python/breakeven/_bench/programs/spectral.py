"""Two-dimensional Navier-Stokes flow in a periodic box, by the pseudo-spectral method."""

from typing import Any

import numpy as np


def run(side: int, steps: int) -> Any:
    viscosity, dt = 1e-3, 1e-3
    points = np.linspace(0, 2 * np.pi, side, endpoint=False)
    x, y = np.meshgrid(points, points, indexing="ij")
    kx = np.fft.fftfreq(side, 1 / side)[:, None]
    ky = np.fft.rfftfreq(side, 1 / side)[None, :]
    k_squared = kx**2 + ky**2
    inverse_k_squared = 1 / np.where(k_squared == 0, 1, k_squared)
    unaliased = (np.abs(kx) < side / 3) & (np.abs(ky) < side / 3)

    vorticity = np.fft.rfft2(np.sin(x) * np.cos(y) + 0.5 * np.cos(3 * x + 1) * np.sin(2 * y))
    for _ in range(steps):
        stream = vorticity * inverse_k_squared
        u = np.fft.irfft2(1j * ky * stream)
        v = np.fft.irfft2(-1j * kx * stream)
        along_x = np.fft.irfft2(1j * kx * vorticity)
        along_y = np.fft.irfft2(1j * ky * vorticity)
        advection = np.fft.rfft2(u * along_x + v * along_y) * unaliased
        vorticity = (vorticity - dt * advection) / (1 + dt * viscosity * k_squared)
    return np.fft.irfft2(vorticity)
