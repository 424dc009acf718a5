"""Reduces a photograph's colours and decompresses BGZF, and shows where the work ran and why."""

import argparse
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

try:
    from breakeven._demo import colours, reads
except ModuleNotFoundError as missing:
    sys.exit(f"demo: {missing.name} is not installed. Install breakeven with its [demo] extra.")

PIXEL_COUNTS = [256, 16_384, 262_144, 4_194_304]
MAX_PIXEL_COUNT = 2**24  # Up to here, float32 counts the pixels of a colour exactly.
BYTE_COUNTS = [100_000, 4_000_000, 256_000_000]
MAX_BYTE_COUNT = 4 * 10**9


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
    options = parser.parse_args()

    # The file and the options say which part is wanted; with neither, both are.
    is_gzip = options.file is not None and _is_gzip(options.file)
    wants_reads = is_gzip or options.bytes
    wants_colours = (options.file and not is_gzip) or options.pixels or options.output
    if options.file and wants_reads and wants_colours:
        parser.error("--pixels and --output go with a picture, and --bytes with a BAM or .gz file")

    try:
        if wants_colours or not wants_reads:
            colours.show(options.file, options.pixels or PIXEL_COUNTS, options.output)
        if bool(wants_reads) == bool(wants_colours):
            print()
        if wants_reads or not wants_colours:
            reads.show(options.file, options.bytes or BYTE_COUNTS)
    except (OSError, ValueError, MemoryError, ModuleNotFoundError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
