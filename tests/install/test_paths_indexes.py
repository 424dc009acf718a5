"""`breakeven paths index`, `diff`, `check` and `verify`."""

import gzip
import os
import resource
import shutil
import subprocess
from pathlib import Path

import pytest
from bgzip_support import call, listing, program, read, write
from paths_support import index_files, objects, paths, rows

pytestmark = pytest.mark.usefixtures("empty_folder")
FILES = {"a/x": "1", "a/y": "", "b/z": "333"}
EVERYTHING = ["/a", "/a/x", "/a/y", "/b", "/b/z"]


def test_index_inside_its_own_tree_holds_no_draft():
    index_files(FILES)
    result = paths("index", "t/", "-x", "-o", "t/i", "--progress")
    assert "6 entries in" in result.stderr
    assert sorted(rows("find", "t/i")) == EVERYTHING


def test_list_knows_no_sizes():
    paths("index", "--list", "-", "-o", "i", input=b"./a/x\r\n/a/y\r\nb/z\r\n")
    assert sorted(rows("find", "i")) == EVERYTHING
    assert rows("find", "i", "--type", "f") == ["/a/x", "/a/y", "/b/z"]
    assert rows("lookup", "i", "a/x") == ["exists\ta/x"]
    assert rows("ls", "i", "-l", "b")[0].split() == ["?" * 10, "?", "?", "?", "?", "z"]
    assert objects("ls", "i", "b")[0]["size_bytes"] is None
    assert rows("du", "i", "-s") == ["?\t/"]
    assert objects("du", "i", "-s")[0]["size_bytes"] is None
    assert "no size for 3" in paths("check", "i", "-", input=b"a/x\na/y\nb/z").stderr
    for words in ["find i --size 0", "find i --absolute", "diff i", "index --refresh i"]:
        assert "made from a list" in paths(*words.split(), status=2).stderr


@pytest.mark.parametrize("kind", ["tar", "gztar", "zip"])
def test_archive(kind):
    index_files(FILES)
    Path(shutil.make_archive("packed", kind, "t")).rename("packed")
    for words in ["packed", "--tar packed", "--tar packed" if kind == "zip" else "--tar -"]:
        paths("index", *words.split(), "-o", "i", input=read("packed"))
        assert sorted(rows("find", "i")) == EVERYTHING
    assert rows("du", "i", "-h", "b/z") == ["3\t/b/z"]
    assert objects("du", "i", "b/z")[0]["disk_bytes"] is None


def test_unreadable_directory_is_unknown_everywhere():
    index_files(FILES)
    # Without these capabilities, root too has to obey permissions.
    humble = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    if humble and (not shutil.which("setpriv") or subprocess.run([*humble, "true"]).returncode):
        pytest.skip("needs setpriv")
    os.chmod("t/a", 0)
    scan = call([*humble, program(), "paths", "index", "t", "-o", "i"])
    os.chmod("t/a", 0o700)
    assert "Permission denied" in scan.stderr
    assert rows("lookup", "i", "a/x", status=1) == ["EACCES\ta/x"]
    assert "EACCES" in paths("ls", "i", "a", status=1).stderr
    assert [entry.get("contents") for entry in objects("ls", "i")] == ["EACCES", None]
    assert "could not read 1 directory" in paths("find", "i", "x", status=1).stderr
    assert ["+" in row for row in rows("du", "i")] == [True, False, True]
    assert rows("check", "i", "-", input=b"a/x\nb/z", status=1) == ["EACCES\ta/x", "EACCES\t/a"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "[SUBCOMMAND]"),
        ("index t", "-o FILE"),
        ("index -o new", "one source"),
        ("index t --list list -o new", "one source"),
        ("index absent -o new", "absent"),
        ("index list -o new", "--list"),
        ("index --list list -o list", "replace"),
        ("index absent -o nowhere/new", "nowhere/new"),
        ("index t -o t", "directory"),
        ("ls list", "list"),
        ("verify absent", "absent"),
        ("check i absent", "absent"),
        ("check i list --under a/x", "a/x"),
        ("lookup i a --list list", "either"),
    ],
)
def test_refusals(words, message):
    index_files(FILES)
    write("list", b"a/x\n")
    assert message in paths(*words.split(), status=2).stderr
    assert (listing(), read("list")) == (["i", "list", "t"], b"a/x\n")


def test_failed_write_keeps_the_old_index():
    index_files(FILES)
    old = read("i")
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))}
    assert "cannot write" in paths("index", "--refresh", "i", status=2, **limit).stderr
    assert (listing(), read("i")) == (["i", "t"], old)


def test_diff_and_refresh():
    index_files(FILES)
    assert rows("diff", "i") == []
    write("t/a/x", b"longer")
    Path("t/a/y").rename("t/b/y")
    expected = ["modified\t/a/x", "removed\t/a/y", "added\t/b/y"]
    assert rows("diff", "i", status=1) == expected
    paths("index", "--refresh", "i", "-o", "new")
    assert rows("diff", "i", "new", status=1) == expected
    changes = objects("diff", "new", "i", "--absolute", status=1)
    assert changes[1] == {"change": "added", "path": str(Path("t/a/y").resolve())}
    paths("index", "--refresh", "i")
    assert objects("diff", "i", "new") == []


@pytest.mark.parametrize(
    "encode",
    [
        lambda lines: "\n".join(lines).encode(),
        lambda lines: "".join(f"./{line}\r\n\r\n" for line in lines).encode("utf-8-sig"),
        lambda lines: gzip.compress("".join(f"/{line}\0" for line in lines * 2).encode()),
        lambda lines: "\n".join(f"{Path('t').resolve()}/{line}" for line in lines).encode(),
    ],
    ids=["plain", "windows", "packed-twice", "real"],
)
def test_check(encode):
    index_files(FILES)
    write("manifest", encode(["a", "a/x", "a/y", "a/w", "a/x/v"]))
    found = objects("check", "i", "manifest", status=1)
    assert [(row["problem"], row["path"][-3:]) for row in found] == [
        ("empty", "a/y"),
        ("missing", "a/w"),
        ("missing", "x/v"),
        ("extra", "b/z"),
    ]
    assert "1 empty, 1 extra, 2 missing" in paths("check", "i", "manifest", status=1).stderr


def test_check_follows_links():
    links = {"first": "second", "second": Path("t/b").resolve(), "a/up": "../last", "last": "a/x"}
    index_files(FILES, links | {"unused": "a", "broken": "nope", "out": "../.."})
    assert rows("check", "i", "-", input=b"first/z\na/up\nbroken\nout", status=1) == [
        "missing\tbroken",
        "EXDEV\tout",
        "extra\t/unused",
        "extra\t/a/y",
    ]


def test_check_of_a_part():
    index_files(FILES)
    assert rows("check", "i", "-", "--under", "a", input=b"x", status=1) == ["extra\t/a/y"]
    result = paths("check", "i", "-", "--ignore-extra", "--ignore-empty", input=b"a/y")
    assert (result.stdout, result.stderr) == (b"", "")
    assert "no paths" in paths("check", "i", "-", "--ignore-extra").stderr


@pytest.mark.parametrize("line", ["a/x ", "a\\x", '"a/x"', "a/x,cat", "0123abcd  a/x", "t/a/x"])
def test_message_says_why_a_line_misses(line):
    index_files(FILES)
    for command in ["check", "lookup"]:
        result = paths(command, "i", "-", input=line.encode(), status=1)
        assert 'but "a/x" is there' in result.stderr


def test_verify():
    index_files(FILES)
    assert b"intact, 6 entries" in paths("verify", "i").stdout
    assert objects("verify", "i")[0]["root"] == str(Path("t").resolve())
    whole = read("i")
    middle = len(whole) * 3 // 4
    for damaged in [whole[:-1], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]]:
        write("i", damaged)
        assert objects("verify", "i", status=1)[0]["intact"] is False
        assert paths("find", "i", status=2).stdout == b""
