"""Diffusion as its users write it today, with the default rule, and the right answer."""

import ctypes
import subprocess
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from breakeven._bench import libraries
from breakeven._bench.libraries import Library, import_peer
from breakeven._bench.timing import AbsentError
from breakeven._bench.works import Reference

KEEP, SPREAD = 0.7, 0.0625
CHECKED_SIDE = 16

Diffuse = Callable[[Any, int], Any]
Peer = tuple[Library, Diffuse]

C_LOOP = """
static inline float next(float center, float sum) {
  const float value = KEEP * center + SPREAD * sum;
  return value < 0 ? 0 : value > 1 ? 1 : value;
}
void step(const float* restrict u, float* restrict out, long height, long width) {
#pragma omp parallel for
  for (long y = 0; y < height; y++) {
    const float *c = u + y * width, *n = u + (y + height - 1) % height * width;
    const float *s = u + (y + 1) % height * width;
    float* row = out + y * width;
    const long last = width - 1;
    row[0] = next(c[0], n[0] + s[0] + c[last] + c[1]);
#pragma omp simd simdlen(16)
    for (long x = 1; x < last; x++) row[x] = next(c[x], (n[x] + s[x]) + (c[x - 1] + c[x + 1]));
    row[last] = next(c[last], n[last] + s[last] + c[last - 1] + c[0]);
  }
}
"""


def reference_for(u: NDArray[Any], steps: int) -> Reference:
    """Finds a corner of the result by a Fourier transform of all the cells that it depends on."""
    patch = u.reshape(-1, *u.shape[-2:])[-1]
    for axis in (0, 1):
        if 2 * steps + CHECKED_SIDE < patch.shape[axis]:
            patch = patch.take(np.r_[: steps + CHECKED_SIDE, -steps:0], axis)
    y, x = (np.cos(2 * np.pi * np.fft.fftfreq(length)) for length in patch.shape)
    gain = KEEP + 2 * SPREAD * (y[:, None] + x)
    result = np.fft.ifft2(np.fft.fft2(patch.astype(np.float64)) * gain**steps).real
    corner = (slice(CHECKED_SIDE),) * 2
    return Reference((-1,) * (u.ndim - 2) + corner, result[corner], 1e-4)


def _rolled(xp: Any, u: Any) -> Any:
    around = xp.roll(u, 1, -2) + xp.roll(u, -1, -2) + xp.roll(u, 1, -1) + xp.roll(u, -1, -1)
    return xp.clip(KEEP * u + SPREAD * around, 0, 1)


def rolling(xp: Any) -> Diffuse:
    def diffuse(u: Any, steps: int) -> Any:
        for _ in range(steps):
            u = _rolled(xp, u)
        return u

    return diffuse


def _alternating(step: Callable[[Any, Any], Any]) -> Diffuse:
    """Keeps its two grids from call to call, as breakeven's pool does."""

    @cache
    def grids_of(shape: tuple[int, int]) -> list[NDArray[np.float32]]:
        # The gap keeps a load from being mistaken for the last store, 4 KiB further on.
        return [
            np.zeros(shape[0] * shape[1] + gap, "f4")[gap:].reshape(shape) for gap in (256, 512)
        ]

    def diffuse(u: Any, steps: int) -> Any:
        grids = grids_of(u.shape)
        for number in range(steps):
            step(u, grids[number % 2])
            u = grids[number % 2]
        return u

    return diffuse


def breakeven(device: str) -> Peer:
    library = libraries.breakeven(device)
    return library, library.namespace.grid.diffuse


def scipy() -> Peer:
    correlate = import_peer("scipy.ndimage").correlate
    weights = np.array([[0, SPREAD, 0], [SPREAD, KEEP, SPREAD], [0, SPREAD, 0]])

    def step(u: Any, out: Any) -> None:
        correlate(u, weights, out, mode="wrap")
        np.clip(out, 0, 1, out=out)

    return libraries.numpy(), _alternating(step)


def c_loop() -> Peer:
    """One vectorised step for each pass over memory, on all cores."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "loop.so")
        flags = f"-O3 -march=native -ffinite-math-only -fno-signed-zeros -fopenmp -DKEEP={KEEP}f"
        command = ["cc", *flags.split(), f"-DSPREAD={SPREAD}f", "-shared", "-fPIC", "-xc", "-"]
        try:
            subprocess.run([*command, "-o", str(path)], input=C_LOOP.encode(), check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise AbsentError("no C compiler with OpenMP") from error
        step = ctypes.CDLL(str(path)).step
    step.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_long, ctypes.c_long]
    return libraries.numpy(), _alternating(
        lambda u, out: step(u.ctypes.data, out.ctypes.data, *u.shape)
    )


def numba() -> Peer:
    module = import_peer("numba")
    rows, keep, spread = module.prange, np.float32(KEEP), np.float32(SPREAD)
    zero, one = np.float32(0), np.float32(1)

    def step(u: Any, out: Any) -> None:
        height, width = u.shape
        for y in rows(height):
            c, n, s = u[y], u[(y + height - 1) % height], u[(y + 1) % height]
            row = out[y]
            for x in range(width - 2):  # Indices that cannot be negative let it vectorise.
                value = keep * c[x + 1] + spread * ((n[x + 1] + s[x + 1]) + (c[x] + c[x + 2]))
                row[x + 1] = min(max(value, zero), one)
            for x in (0, width - 1):
                value = keep * c[x] + spread * (n[x] + s[x] + c[x - 1] + c[(x + 1) % width])
                row[x] = min(max(value, zero), one)

    return libraries.numpy(), _alternating(module.njit(step, parallel=True, fastmath=True))


def cupy() -> Peer:
    library = libraries.cupy()
    return library, rolling(library.namespace)


def jax(needs_gpu: bool = False) -> Peer:
    library = libraries.jax(needs_gpu)
    module = import_peer("jax")
    module.config.update("jax_enable_x64", True)

    def diffuse(u: Any, steps: int) -> Any:
        return module.lax.fori_loop(0, steps, lambda _, u: _rolled(library.namespace, u), u)

    return library, module.jit(diffuse, static_argnums=1)
