"""Reduces a photograph's colours at several sizes, and shows where the work ran and why."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench.table import format_seconds
from breakeven._bench.timing import Contender, measure
from breakeven._demo.kmeans import reduce_colours

try:
    from breakeven._demo import pictures
except ModuleNotFoundError as missing:
    sys.exit(f"demo: {missing.name} is not installed. Install breakeven with its [demo] extra.")

COLOUR_COUNT = 16
STEP_COUNT = 8
PIXEL_COUNTS = [256, 16_384, 262_144, 4_194_304]
MAX_PIXEL_COUNT = 2**24  # Up to here, float32 counts the pixels of a colour exactly.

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


def _print_places(steps: list[Any]) -> None:
    counts = Counter(str(step.device) for step in steps)
    for device, count in counts.items():
        here = [step for step in steps if str(step.device) == device]
        longest = max(here, key=lambda step: step.measured_seconds)
        print(f"  ran on     {device}, {count} of {len(steps)} steps; the longest: {longest.name}")
        print(f"  because    {longest.reason}")


def _show(levels: Levels, palette: Levels) -> Levels:
    pixels = levels.reshape(-1, 3)

    def run(xp: Any) -> Levels:
        return np.asarray(reduce_colours(xp, xp.asarray(pixels), xp.asarray(palette), STEP_COUNT))

    print(f"\n{levels.shape[1]} x {levels.shape[0]} pixels", flush=True)
    expected: list[Levels] = []
    entries = [
        ("NumPy", lambda: Contender(run, lambda: np, expected.append)),
        ("breakeven", lambda: Contender(run, lambda: be, lambda y: _check(pixels, y, expected[0]))),
    ]
    seconds = []
    for timing in measure(entries, 0.2):
        if timing.median_seconds is None or timing.first_call_seconds is None:
            sys.exit(f"demo: {timing.name} failed: {timing.problem}")
        seconds.append(timing.median_seconds)
        first = format_seconds(timing.first_call_seconds)
        print(f"  {timing.name:<11}{format_seconds(seconds[-1])} (first run {first})")
        del expected[1:]
    print(f"  speed-up   {seconds[0] / seconds[1]:.2f}")

    # Explaining waits for every step, so it gets a run of its own.
    with be.explain() as report:
        reduced = run(be)
    _print_places(report.steps)
    print(
        f"  checked    colour error {_error(pixels, reduced):.2f} of 255; "
        f"NumPy's is {_error(pixels, expected[0]):.2f}"
    )
    return reduced.reshape(levels.shape)


def _pixel_counts(text: str) -> list[int]:
    parts = text.split(",")
    if not all(part.isdecimal() and 1 <= int(part) <= MAX_PIXEL_COUNT for part in parts):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of 1 to {MAX_PIXEL_COUNT}")
    return [int(part) for part in parts]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("picture", nargs="?", type=Path, help="default: matplotlib's sample")
    parser.add_argument(
        "--pixels", type=_pixel_counts, default=PIXEL_COUNTS, metavar="N,...", help="the sizes"
    )
    parser.add_argument("--output", type=Path, metavar="PNG", help="save the last size's result")
    options = parser.parse_args()

    try:
        path = options.picture or pictures.sample_path()
        picture = pictures.read(path)
        palette = pictures.first_palette(picture, COLOUR_COUNT)
        print(f"Reducing {path.name} to {len(palette)} colours, in {STEP_COUNT} steps of k-means.")
        print("Times are warm medians, from a NumPy array to a NumPy array.")
        for pixel_count in options.pixels:
            reduced = _show(pictures.scaled(picture, pixel_count), palette)
        if options.output:
            pictures.write_png(options.output, reduced)
    except (OSError, ModuleNotFoundError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
