"""Runs each kind of work at several sizes, beside a peer, and shows where it ran and why."""

import argparse
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

try:
    from breakeven._demo import colours, grids, reads, tree
except ModuleNotFoundError as missing:
    sys.exit(f"demo: {missing.name} is not installed. Install breakeven with its [demo] extra.")

PIXEL_COUNTS = [256, 16_384, 262_144, 4_194_304]
MAX_PIXEL_COUNT = 2**24  # Up to here, float32 counts the pixels of a colour exactly.
BYTE_COUNTS = [100_000, 4_000_000, 256_000_000]
MAX_BYTE_COUNT = 4 * 10**9
GRID_SIDES = [16, 256, 2048]
MAX_GRID_SIDE = 16384
PATH_COUNTS = [1, 100, 10_000]
MAX_PATH_COUNT = 10**7


def _sizes(limit: int, text: str) -> list[int]:
    parts = text.split(",")
    if not all(part.isdecimal() and 1 <= int(part) <= limit for part in parts):
        raise argparse.ArgumentTypeError(f"{text!r} is not a list of 1 to {limit}")
    return [int(part) for part in parts]


def _is_gzip(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"
    return False


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    add = parser.add_argument
    add("file", nargs="?", type=Path, help="a picture, or a BAM or .gz file (default: one of each)")
    add("--pixels", type=partial(_sizes, MAX_PIXEL_COUNT), metavar="N,...", help="picture sizes")
    add("--output", type=Path, metavar="PNG", help="save the last picture")
    add("--bytes", type=partial(_sizes, MAX_BYTE_COUNT), metavar="N,...", help="BGZF plain sizes")
    add("--sides", type=partial(_sizes, MAX_GRID_SIDE), metavar="N,...", help="grid sizes")
    add("--paths", type=partial(_sizes, MAX_PATH_COUNT), metavar="N,...", help="batch sizes")
    add("--tree", type=Path, metavar="DIR", help="the directory to index (default: NumPy's)")
    options = parser.parse_args()

    # The file and the options say which parts are wanted; with neither, all are.
    file, is_gzip = options.file, options.file is not None and _is_gzip(options.file)
    wants_reads = is_gzip or options.bytes
    wants_colours = (file and not is_gzip) or options.pixels or options.output
    if file and wants_reads and wants_colours:
        parser.error("--pixels and --output go with a picture, and --bytes with a BAM or .gz file")
    parts = [
        (
            wants_colours,
            partial(colours.show, file, options.pixels or PIXEL_COUNTS, options.output),
        ),
        (wants_reads, partial(reads.show, file, options.bytes or BYTE_COUNTS)),
        (options.sides, partial(grids.show, options.sides or GRID_SIDES)),
        (
            options.paths or options.tree,
            partial(tree.show, options.tree, options.paths or PATH_COUNTS),
        ),
    ]
    shows = [show for is_wanted, show in parts if is_wanted] or [show for _, show in parts]

    try:
        for show in shows:
            if show is not shows[0]:
                print()
            show()
    except (OSError, ValueError, MemoryError, ModuleNotFoundError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
