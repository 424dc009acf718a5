"""The options of `breakeven bgzip`, and what it does with files."""

import gzip
import itertools
import os
import random
import stat
import struct
from pathlib import Path

import pytest
from bgzip_support import (
    EOF_BLOCK,
    bgzip,
    blocks,
    call,
    listing,
    pack,
    program,
    read,
    table_text,
    write,
)
from installed import ROOT

pytestmark = pytest.mark.usefixtures("empty_folder")
TEXT = table_text()
PACKED = pack(TEXT)
CONTENTS = {
    "empty": b"",
    "one byte": b"x",
    "text": TEXT,
    "crlf": TEXT.replace(b"\n", b"\r\n"),
    "no last line end": TEXT[:-1],
    "utf-16": TEXT.decode().encode("utf-16"),
    "long lines": (b"ACGT" * 50_000 + b"\n") * 3,
    "random": random.Random(1).randbytes(200_000),
    "zeros": bytes(20_000_000),
}


@pytest.mark.parametrize("name", CONTENTS)
def test_files_and_pipes_round_trip(name):
    plain = CONTENTS[name]
    write("a", plain)
    result = bgzip("a")
    assert (result.stdout, result.stderr, listing()) == (b"", "", ["a.gz"])
    packed = read("a.gz")
    assert packed.endswith(EOF_BLOCK)
    assert gzip.decompress(packed) == plain
    assert bgzip("-@1", input=plain).stdout == packed
    assert bgzip("-d", input=packed).stdout == plain
    assert bgzip("-d", "a.gz").stderr == ""
    assert (listing(), read("a")) == (["a"], plain)


@pytest.mark.parametrize(
    "words",
    [
        "-dc a.gz",
        "-c -d -@4 a.gz",
        "-dc@ 3 a.gz",
        "-dc -@0 a.gz",
        "a.gz -cd",
        "--decompress --stdout --threads=2 a.gz",
        "--dec --std --threads 2 -- a.gz",
        "-d -o - a.gz",
        "--output=- -d a.gz",
        "-b0 a.gz",
        "-d",
        "-d -",
    ],
)
def test_ways_to_ask_for_standard_output(words):
    write("a.gz", PACKED)
    assert bgzip(*words.split(), input=b"" if "a.gz" in words else PACKED).stdout == TEXT
    assert listing() == ["a.gz"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("-x a", '"-x" is unknown'),
        ("-kxc a", '"-x" is unknown'),
        ("--fast a", '"--fast" is unknown'),
        ("--re a", "ambiguous"),
        ("--keep=1 a", "takes no value"),
        ("a -l", '"-l" needs a value'),
        ("-l10 a", 'from -1 to 9, not "10"'),
        ("-l best a", '"best"'),
        ("-@ 2x a", '"2x"'),
        ("-b -3 a", '"-3"'),
        ("-s 1e3 a", '"1e3"'),
        ("-b 99999999999999999999 a", "99999999999999999999"),
        ("--output= a", "empty"),
        ("-c -o b a", "two outputs"),
        ("-rt a", "-r"),
        ("-i", "-I"),
        ("-ic a a", "-I"),
        ("-r", "-I"),
        ("-b5", "-I"),
        ("-g a", "-I"),
        ("-g -i -I b a", "-i"),
        ("-i -I b a a", "2 files"),
    ],
)
def test_bad_usage_changes_nothing(words, message):
    write("a", TEXT)
    result = bgzip(*words.split(), status=1)
    assert message in result.stderr
    assert (result.stdout, listing()) == (b"", ["a"])


def test_help_and_manual_list_the_same_options():
    text = bgzip("--help").stdout.decode()
    assert bgzip("-h").stdout.decode() == text
    options = [word for word in text.split() if word.startswith("--")]
    assert len(options) == 17
    manual = (ROOT / "docs" / "bgzip.md").read_text()
    assert [option for option in options if f"`{option}" not in manual] == []
    assert "bgzip" in call([program(), "--help"]).stdout.decode()


def test_link_named_bgzip():
    os.symlink(program(), "bgzip")
    assert call(["./bgzip", "-d"], input=PACKED).stdout == TEXT
    assert call(["./bgzip", "--version"]).stdout.startswith(b"bgzip (breakeven) ")
    write("info", TEXT)
    call(["./bgzip", "info"])
    assert gzip.decompress(read("info.gz")) == TEXT


def test_levels():
    sizes = {}
    for level in range(-1, 10):
        packed = bgzip(f"-l{level}", input=TEXT).stdout
        assert gzip.decompress(packed) == TEXT
        sizes[level] = len(packed)
    assert sizes[0] > len(TEXT) > sizes[1] > sizes[9]
    assert len(bgzip(input=TEXT).stdout) == len(bgzip("--compress-level", -1, input=TEXT).stdout)


def test_text_is_cut_at_line_ends_unless_binary():
    *parts, _ = blocks(bgzip(input=TEXT).stdout).values()
    assert len(parts) > 3
    assert all(part.endswith(b"\n") for part in parts)
    *full, _, _ = blocks(bgzip("--binary", input=TEXT).stdout).values()
    assert {len(part) for part in full} == {65280}


@pytest.mark.parametrize("suffix", [".gz", ".bgz", ".bgzf", ".GZ", ".Bgz", ".BGZF"])
def test_suffixes(suffix):
    write(f"a.txt{suffix}", PACKED)
    bgzip("-d", f"a.txt{suffix}")
    assert (listing(), read("a.txt")) == (["a.txt"], TEXT)


def test_unknown_suffix_and_existing_output_take_one_force_each():
    write("a.bam", PACKED)
    assert '".bam"' in bgzip("-d", "a.bam", status=1).stderr
    bgzip("-dkf", "a.bam")
    assert read("a") == TEXT
    write("a", b"old")
    assert "exists" in bgzip("-df", "a.bam", status=1).stderr
    assert read("a") == b"old"
    bgzip("-d", "--force", "--force", "a.bam")
    assert (listing(), read("a")) == (["a"], TEXT)


@pytest.mark.parametrize("name", ["a", ".gz", "folder.gz/a", "folder.gz/.gz"])
def test_name_without_suffix_is_refused(name):
    os.mkdir("folder.gz")
    write(name, PACKED)
    assert "suffix" in bgzip("-dff", name, status=1).stderr
    assert read(name) == PACKED


@pytest.mark.parametrize("name", ["-k", "a b", "é\n\x1b[2J", os.fsdecode(b"\xff\xfe"), "n" * 252])
def test_odd_names(name):
    message = bgzip("--", name, status=1).stderr
    assert "No such file" in message
    assert message[:-1].isprintable()
    write(name, TEXT)
    bgzip("--", name)
    bgzip("-d", "--", f"{name}.gz")
    assert (listing(), read(name)) == ([name], TEXT)


def test_existing_output_needs_force():
    write("a", TEXT)
    write("a.gz", b"old")
    assert '"a.gz" already exists' in bgzip("a", input=b"y\n", status=1).stderr
    assert (read("a"), read("a.gz")) == (TEXT, b"old")
    bgzip("-f", "--keep", "a")
    assert (read("a"), gzip.decompress(read("a.gz"))) == (TEXT, TEXT)


def test_several_files_go_on_after_a_failure():
    write("a", b"first\n")
    write("b", b"second\n")
    os.mkdir("folder")
    messages = bgzip("a", "missing", "folder", "b", status=1).stderr.splitlines()
    assert '"missing"' in messages[0]
    assert '"folder"' in messages[1]
    assert listing() == ["a.gz", "b.gz", "folder"]
    result = bgzip("-dc", "a.gz", "-", "missing", "b.gz", input=pack(b"piped\n"), status=1)
    assert result.stdout == b"first\npiped\nsecond\n"


def test_output_takes_all_inputs_and_keeps_them():
    write("a", TEXT)
    write("b", b"more\n")
    write("both", b"old")
    bgzip("-o", "both", "a", "missing", status=1)
    assert read("both") == b"old"
    bgzip("-i", "-o", "both", "a", "b")
    assert listing() == ["a", "b", "both", "both.gzi"]
    assert gzip.decompress(read("both")) == TEXT + b"more\n"
    assert bgzip("-b", len(TEXT) + 1, "both").stdout == b"ore\n"
    bgzip("-do", "plain", "both", "both")
    assert read("plain") == (TEXT + b"more\n") * 2


@pytest.mark.parametrize("mode", [0o600, 0o444, 0o775])
def test_mode_and_time_are_kept(mode):
    write("a", TEXT).chmod(mode)
    os.utime("a", ns=(0, 10**18 + 123_456_000))
    for words, result in [("a", "a.gz"), ("-d a.gz", "a"), ("-o b a", "b")]:
        bgzip(*words.split(), umask=0o027)
        status = os.stat(result)
        assert (stat.S_IMODE(status.st_mode), status.st_mtime_ns) == (mode, 10**18 + 123_456_000)


def test_output_of_a_pipe_follows_the_umask():
    bgzip("-o", "a.gz", input=TEXT, umask=0o027)
    assert stat.S_IMODE(os.stat("a.gz").st_mode) == 0o640


def test_linked_input_loses_only_the_link():
    write("a", TEXT)
    os.symlink("a", "link")
    bgzip("link")
    assert (listing(), read("a")) == (["a", "link.gz"], TEXT)


def test_standard_input_is_read_from_where_it_stands():
    with write("a", b"skipped" + PACKED).open("rb", buffering=0) as file:
        file.seek(7)
        assert bgzip("-d", stdin=file).stdout == TEXT


def test_test_writes_nothing():
    write("a.bam", PACKED)
    write("b.gz", gzip.compress(TEXT))
    result = bgzip("--test", "a.bam", "b.gz", "-", input=PACKED)
    assert (result.stdout, result.stderr, listing()) == (b"", "", ["a.bam", "b.gz"])


def test_index_lists_the_blocks():
    write("a", TEXT)
    bgzip("--index", "a")
    contents = blocks(read("a.gz"))
    ends = itertools.accumulate(map(len, contents.values()))
    entries = list(zip(list(contents)[1:-1], ends, strict=False))
    expected = struct.pack(f"<{1 + 2 * len(entries)}Q", len(entries), *itertools.chain(*entries))
    assert read("a.gz.gzi") == expected
    bgzip("-i", "--index-name", "piped", input=TEXT)
    bgzip("--reindex", "-I", "again", "a.gz")
    bgzip("-rI", "from pipe", input=read("a.gz"))
    assert read("piped") == read("again") == read("from pipe") == expected


@pytest.mark.parametrize(
    ("offset", "size"),
    [(0, 0), (0, 7), (59_999, 2), (60_000, 60_000), (70_000, -1), (9, 2**63 - 1), (len(TEXT), 5)],
)
def test_ranges(offset, size):
    write("a.gz", PACKED)
    bgzip("-r", "a.gz")
    expected = TEXT[offset:] if size < 0 else TEXT[offset : offset + size]
    result = bgzip("--offset", offset, "--size", size, "a.gz")
    assert (result.stdout, result.stderr) == (expected, "")
    assert bgzip("-b", offset, "-s", size, "-I", "a.gz.gzi", input=PACKED).stdout == expected
    assert listing() == ["a.gz", "a.gz.gzi"]


def test_bad_ranges_and_indexes():
    write("a.gz", PACKED)
    assert bgzip("-s", 5, "a.gz").stdout == TEXT[:5]
    assert '"a.gz.gzi"' in bgzip("-b", 5, "a.gz", status=1).stderr
    bgzip("-r", "a.gz")
    assert str(len(TEXT) + 1) in bgzip("-b", len(TEXT) + 1, "a.gz", status=1).stderr
    write("cut", read("a.gz.gzi")[:-3])
    assert '"cut"' in bgzip("-b", 5, "-I", "cut", "a.gz", status=1).stderr
    write("other.gz", pack(TEXT, 50_000))
    assert bgzip("-b", 200_000, "-I", "a.gz.gzi", "other.gz", status=1).stdout == b""
    write("plain.gz", gzip.compress(TEXT))
    assert "BGZF" in bgzip("-r", "plain.gz", status=1).stderr
    assert not Path("plain.gz.gzi").exists()


def test_index_of_standard_output_is_named_after_the_input():
    write("a", TEXT)
    write("a.gz", bgzip("-ic", "a").stdout)
    assert listing() == ["a", "a.gz", "a.gz.gzi"]
    assert bgzip("-b", 200_000, "a.gz").stdout == TEXT[200_000:]


def test_rebgzip_follows_the_index():
    original = pack(TEXT, 12_345)
    bgzip("-r", "-I", "index", input=original)
    packed = bgzip("--rebgzip", "-I", "index", input=TEXT).stdout
    assert list(blocks(packed).values()) == list(blocks(original).values())


def test_examples_in_the_manual():
    os.mkdir("bin")
    os.symlink(program(), "bin/breakeven")
    write("calls.vcf", TEXT)
    script = (ROOT / "docs" / "bgzip.md").read_text().split("```sh\n")[1].split("```")[0]
    path = f"{Path('bin').absolute()}:{os.environ['PATH']}"
    assert call(["sh", "-ec", script], environment={"PATH": path}).stdout == TEXT[1000:1080]
    assert read("calls.vcf") == TEXT
