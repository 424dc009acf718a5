"""Reduces a photograph's colours at several sizes."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench.timing import Contender
from breakeven._demo import pictures
from breakeven._demo.kmeans import reduce_colours
from breakeven._demo.race import print_places, print_times

COLOUR_COUNT = 16
STEP_COUNT = 8

Levels = NDArray[np.float32]


def _error(pixels: Levels, reduced: Levels) -> float:
    """Returns the root mean square distance from the true colours, in levels."""
    return float(np.sqrt(np.mean(np.square(pixels - reduced), dtype=np.float64)))


def _check(pixels: Levels, reduced: Levels, expected: Levels) -> None:
    # Rounding moves a few pixels that lie between two colours, and the palette with them.
    error, expected_error = _error(pixels, reduced), _error(pixels, expected)
    agreement = np.mean(np.abs(reduced - expected) <= 2)
    if not (abs(error - expected_error) <= 0.01 * expected_error + 0.5 and agreement >= 0.97):
        raise ValueError(
            f"{agreement:.1%} of the levels agree with NumPy's, and the colour error is "
            f"{error:.2f} against {expected_error:.2f}"
        )


def _show(levels: Levels, palette: Levels) -> Levels:
    pixels = levels.reshape(-1, 3)

    def run(xp: Any) -> Levels:
        return np.asarray(reduce_colours(xp, xp.asarray(pixels), xp.asarray(palette), STEP_COUNT))

    print(f"\n{levels.shape[1]} x {levels.shape[0]} pixels", flush=True)
    expected: list[Levels] = []
    print_times(
        "NumPy",
        Contender(run, lambda: np, expected.append),
        Contender(run, lambda: be, lambda reduced: _check(pixels, reduced, expected[0])),
    )

    # Explaining waits for every step, so it gets a run of its own.
    with be.explain() as report:
        reduced = run(be)
    print_places(report.steps)
    print(
        f"  checked    colour error {_error(pixels, reduced):.2f} of 255; "
        f"NumPy's is {_error(pixels, expected[0]):.2f}"
    )
    return reduced.reshape(levels.shape)


def show(path: Path | None, pixel_counts: list[int], output: Path | None) -> None:
    path = path or pictures.sample_path()
    picture = pictures.read(path)
    palette = pictures.first_palette(picture, COLOUR_COUNT)
    print(f"Reducing {path.name} to {len(palette)} colours, in {STEP_COUNT} steps of k-means.")
    print("Times are warm medians, from a NumPy array to a NumPy array.")
    for pixel_count in pixel_counts:
        reduced = _show(pictures.scaled(picture, pixel_count), palette)
    if output:
        pictures.write_png(output, reduced)
