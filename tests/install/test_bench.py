import json
import shutil
import struct
import sys

import numpy as np
import pytest
from installed import run

import breakeven as be
from breakeven._bench.bgzf_inputs import check_copies
from breakeven._bench.paths_inputs import Shuffled, synthetic_paths
from breakeven._bench.records import judge
from breakeven._bench.sections import REPORT_SECTIONS, SECTIONS
from breakeven._bench.timing import AbsentError, Contender, measure
from breakeven._bench.works import WORKS, make_input, reference_for


def bench(*arguments, **options):
    return run(sys.executable, "-m", "breakeven._bench", *arguments, **options)


def test_quick_run_covers_every_other_section(tmp_path):
    names = [name for name in SECTIONS if name not in REPORT_SECTIONS]
    flags = ["--quick", *(f"--{name}" for name in names), "--html", tmp_path / "page.html"]
    path = tmp_path / "results.json"
    text = bench(*flags, "--json", path, BREAKEVEN_CACHE_DIR=tmp_path / "cache").stdout
    sections = json.loads(path.read_text())["sections"]
    assert list(sections) == names
    assert "<summary>placement: " in (tmp_path / "page.html").read_text()
    for section in sections.values():
        assert section["cases"]
        for case in section["cases"]:
            assert case["title"] in text
            assert all(timing["median_seconds"] or timing["absent"] for timing in case["timings"])
    assert all(case["verdicts"][0]["ratio"] > 0 for case in sections["placement"]["cases"])


def unmapped_bam(read_count):
    """Returns reads named "r", each of two bases."""
    fields = struct.pack("<iiBBHHHiiii", -1, -1, 2, 0, 4680, 0, 4, 2, -1, -1, 0) + b"r\0\x12(("
    return b"BAM\1" + bytes(8) + (struct.pack("<i", len(fields)) + fields) * read_count


def test_bgzf_sections(tmp_path):
    (tmp_path / "x.bam").write_bytes(be.bgzf.compress(unmapped_bam(10_000)))
    path = tmp_path / "results.json"
    bench("--quick", "--bgzf", "--bgzf-files", tmp_path / "x.bam", "--json", path)
    sections = json.loads(path.read_text())["sections"]
    if not shutil.which("samtools"):
        del sections["bgzf-pipe"]
    for name, section in sections.items():
        timings = [timing for case in section["cases"] for timing in case["timings"]]
        assert all(timing["median_seconds"] or timing["absent"] for timing in timings)
        assert name == "bgzf-memory" or any(timing["median_seconds"] for timing in timings)
    assert all(case["verdicts"][0]["status"] == "met" for case in sections["bgzf-memory"]["cases"])


def test_bgzf_files_and_results_are_checked(tmp_path):
    (tmp_path / "x.gz").write_bytes(b"words")
    assert "x.gz" in bench("--bgzf", "--bgzf-files", tmp_path / "x.gz", status=1).stderr
    for wrong in (b"abab", b"ababaa"):
        with pytest.raises(ValueError, match="wrong result"):
            check_copies(np.frombuffer(wrong, np.uint8), b"ab", 3)


def test_own_lists_of_paths_and_their_results_are_checked(tmp_path):
    (tmp_path / "own").write_text("./a/README\n\n/README.d/b.h\nc\n")
    assert (
        "own, 3 paths"
        in bench("--quick", "--paths-search", "--paths-file", tmp_path / "own").stdout
    )
    (tmp_path / "own").write_text("a\0b\0")
    assert "plain list" in bench("--paths", "--paths-file", tmp_path / "own", status=1).stderr

    paths = synthetic_paths(100)
    index, shuffled = be.paths.Index.from_paths(paths), Shuffled(paths)
    ids = np.asarray(index.lookup(shuffled.strings(10)))
    shuffled.check_ids(index, ids)
    for wrong in (ids[::-1], -ids, ids[1:]):
        with pytest.raises(ValueError, match="wrong result"):
            shuffled.check_ids(index, wrong)


def test_a_failed_section_does_not_stop_the_next(tmp_path):
    path = tmp_path / "results.json"
    bench("--small", "--memory", "--timeout", "0.001", "--json", path, status=1)
    sections = json.loads(path.read_text())["sections"]
    assert [section["problem"] for section in sections.values()] == ["stopped after 0.001 s"] * 2


@pytest.mark.parametrize("arguments", [["--gpu", "cpu"], ["--gpu", "H100"], ["--qui"]])
def test_bad_usage_is_refused_briefly(arguments):
    lines = bench(*arguments, status=2).stderr.splitlines()
    assert len(lines) == 3
    assert arguments[-1] in lines[-1]


def test_unwritable_results_are_refused_before_any_work(tmp_path):
    result = bench("--json", tmp_path / "missing" / "results.json", status=1)
    assert "missing/results.json" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize("work", WORKS)
def test_only_right_results_get_a_time(work):
    x = make_input(work, 10_000)
    check = reference_for(work, x).check

    def scaled(factor):
        return lambda: Contender(lambda x: WORKS[work](np, x, x) * factor, lambda: x, check)

    def absent():
        raise AbsentError("not here")

    entries = [("off", scaled(1.01)), ("nan", scaled(np.nan)), ("no", absent), ("right", scaled(1))]
    off, nan, missing, right = measure(entries, 0)
    assert "wrong result" in off.problem
    assert "wrong result" in nan.problem
    assert missing.absent
    assert off.median_seconds is nan.median_seconds is missing.median_seconds is None
    assert right.quartile_seconds[0] <= right.median_seconds <= right.quartile_seconds[1]


@pytest.mark.parametrize(
    ("numerator", "relation", "status"),
    [
        (3, "at most", "met"),
        (5, "at most", "missed"),
        (3, "at least", "missed"),
        (5, "at least", "met"),
        (None, "at least", "not measured"),
    ],
)
def test_verdicts(numerator, relation, status):
    assert judge("ratio", numerator, 2, relation, 2).status == status
