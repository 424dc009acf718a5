"""examples/fastq_statistics.py, against plain Python."""

import dataclasses
import runpy
import subprocess
import sys

import pytest
from bgzf_files import ROOT, fastq, pack

import breakeven as be
from breakeven._core import _testing

EXAMPLE = ROOT / "examples" / "fastq_statistics.py"
statistics = runpy.run_path(str(EXAMPLE))["statistics"]


def expected(text):
    lines = text.splitlines()
    bases, qualities = b"".join(lines[1::4]).upper(), b"".join(lines[3::4])
    gc_content = (bases.count(b"G") + bases.count(b"C")) / len(bases)
    mean_quality = sum(quality - 33 for quality in qualities) / len(qualities)
    return len(lines) // 4, len(bases), gc_content, mean_quality


@pytest.fixture
def write(tmp_path):
    def write(text):
        (tmp_path / "reads.fastq.gz").write_bytes(pack(text))
        return tmp_path / "reads.fastq.gz"

    return write


@pytest.mark.parametrize("size_bytes", [7001, 10**6])
@pytest.mark.parametrize(
    "text",
    [
        fastq(300),
        fastq(300, b"\r\n"),
        fastq(300)[:-1],
        fastq(300) + b"\n\n",
        b"@\n\n+\n\n" + fastq(3),
    ],
    ids=["LF", "CRLF", "no last line feed", "blank lines at the end", "an empty read"],
)
def test_statistics(device, write, text, size_bytes):
    assert dataclasses.astuple(statistics(write(text), size_bytes)) == expected(text)


def test_the_text_is_never_downloaded(gpu, write):
    text = fastq(1000) * 40
    path = write(text)
    before = _testing.counters()
    with be.use_device(gpu):
        result = statistics(path, 2 << 20)
    assert _testing.counters()["downloaded_bytes"] - before["downloaded_bytes"] < len(text) / 20
    assert result.read_count == 40_000


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b">fasta\nACGT\n", "not FASTQ"),
        (b"@wrapped\nAC\nGT\n+\nII\nII\n", "not FASTQ"),
        (b"@a\nAC\n+\nII\n\n@b\nAC\n+\nII\n", "not FASTQ"),
        (b"@cut\nACGT\n+\nII", "4 bases and 2 qualities"),
        (b"@a\rAC\r+\rII\r", "LF or CRLF"),
        (b"", "empty"),
    ],
)
def test_other_text_is_refused(write, text, words):
    with pytest.raises(ValueError, match=words):
        statistics(write(text))


def test_as_a_program(write):
    command = [sys.executable, EXAMPLE, write(b"@a\nACGG\n+\nII55\n")]
    words = subprocess.check_output(command, text=True).split()
    assert " ".join(words) == "reads 1 bases 4 GC content 75.00% mean quality 30.00"
