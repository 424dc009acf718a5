"""Prints the GC content and the mean quality of a compressed FASTQ file.

On a GPU the packed bytes go up and a few sums come down: the text never reaches the host.
A record must be four lines, with qualities in Phred+33.
"""

import argparse
import sys
from dataclasses import dataclass

import breakeven as be

LINE_FEED = ord("\n")
NAME, BASES, SEPARATOR, QUALITIES = range(4)


@dataclass
class Statistics:
    read_count: int
    base_count: int
    gc_content: float
    mean_quality: float


def count(text, earlier_line_count):
    """Returns the sums for some whole lines, which may begin and end inside a record."""
    role = (be.bgzf.line_numbers(text) + earlier_line_count) & 3
    is_visible = text > ord(" ")  # Leaves out line ends, LF and CRLF alike.
    is_base = is_visible & (role == BASES)
    is_quality = is_visible & (role == QUALITIES)
    lower = text | 0x20
    previous = be.concat([be.full_like(text[:1], LINE_FEED), text[:-1]])
    is_first = is_visible & (previous == LINE_FEED)
    mark = be.where(role == NAME, text == ord("@"), text == ord("+"))
    terms = [
        text == LINE_FEED,
        is_first & (role == NAME),
        is_first & ((role == NAME) | (role == SEPARATOR)) & ~mark,
        is_base,
        is_base & ((lower == ord("g")) | (lower == ord("c"))),
        is_quality,
        be.where(is_quality, text - 33, 0),
    ]
    return be.stack([be.sum(term, dtype=be.int64) for term in terms])


def statistics(path, size_bytes=64 << 20):
    totals = be.zeros(7, dtype=be.int64)
    for text in be.bgzf.chunks(path, size_bytes, whole_lines=True):
        totals = totals + count(text, totals[0])
        be.eval(totals)  # Frees the chunk.
    _, reads, misplaced_lines, bases, gc_bases, qualities, quality_sum = totals.tolist()
    if misplaced_lines:
        raise ValueError(
            f'"{path}" is not FASTQ with four lines to a record: '
            f'{misplaced_lines} lines lack their "@" or "+".'
        )
    if bases != qualities or bases == 0:
        raise ValueError(
            f'"{path}" has {bases} bases and {qualities} qualities: '
            "it is empty or cut, or its lines do not end in LF or CRLF."
        )
    return Statistics(reads, bases, gc_bases / bases, quality_sum / bases)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="such as reads.fastq.gz")
    parser.add_argument("--device", help="default: CUDA if it is there")
    options = parser.parse_args()
    try:
        with be.use_device(options.device or ("cuda" if "cuda" in be.devices() else "auto")):
            result = statistics(options.file)
    except (OSError, ValueError) as error:
        sys.exit(f"{parser.prog}: {error}")
    print(f"reads         {result.read_count}")
    print(f"bases         {result.base_count}")
    print(f"GC content    {result.gc_content:.2%}")
    print(f"mean quality  {result.mean_quality:.2f}")


if __name__ == "__main__":
    main()
