"""`breakeven paths lookup`, `ls`, `find` and `du`, against the kernel and GNU's programs."""

import gzip
import os
import signal
import subprocess
import time

import pytest
from bgzip_support import PATIENCE_SECONDS, Terminal, on_device, program, wait_until
from paths_support import JANUARY_31_NOON_UTC, ODD_NAMES, gnu, make_tree, objects, paths, rows

INDEX = "../index"


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("paths").resolve() / "tree"
    make_tree(root)
    paths("index", root, "-o", root / INDEX)
    return root


@pytest.fixture(autouse=True)
def inside(tree, monkeypatch):
    monkeypatch.chdir(tree)


ANSWERS = {
    "a//b/../one.txt": "file",
    "/link": "directory",
    "link/../one.txt": "file",
    "pipe": "fifo",
    "broken": "ENOENT",
    "big/": "ENOTDIR",
    "loop": "ELOOP",
    "out": "EXDEV",
    "x" * 256: "ENAMETOOLONG",
}
LINES = "".join(f"{path}\n" for path in ANSWERS)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_lookup(device):
    on_device(device)
    printed = rows("lookup", INDEX, *ANSWERS, "", "--device", device, status=1)
    assert printed == [f"{answer}\t{path}" for path, answer in (ANSWERS | {"": "ENOENT"}).items()]


@pytest.mark.parametrize(
    "data",
    [
        LINES.encode()[:-1],
        LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        LINES.replace("\n", "\0").encode(),
        gzip.compress(LINES.encode()),
    ],
    ids=["plain", "windows", "nul", "gzip"],
)
def test_lookup_of_a_list(data, tmp_path):
    expected = [f"{answer}\t{path}" for path, answer in ANSWERS.items()]
    (tmp_path / "list").write_bytes(data)
    assert rows("lookup", INDEX, input=data, status=1) == expected
    assert rows("lookup", INDEX, "--list", tmp_path / "list", status=1) == expected


def test_lookup_answers_before_the_list_ends():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen([program(), "paths", "lookup", INDEX], **pipes) as process:
        os.set_blocking(process.stdout.fileno(), False)
        for path, answer in [(b"a\n", b"directory\ta\n"), (b"big\n", b"file\tbig\n")]:
            process.stdin.write(path)
            wait_until(lambda answer=answer: process.stdout.read() == answer)
        process.stdin.close()
        assert process.wait(PATIENCE_SECONDS) == 0


def test_lookup_of_links(tree):
    assert rows("lookup", INDEX, "--no-follow", "link", "link/") == [
        "symlink\tlink",
        "directory\tlink/",
    ]
    assert rows("lookup", INDEX, "--resolve", tree / "link/c") == ["directory\t/a/b/c"]
    assert rows("lookup", INDEX, "--absolute", "link", "/") == [
        f"directory\t{tree}/a/b",
        f"directory\t{tree}",
    ]
    found, failed = objects("lookup", INDEX, "link/hard", "out", status=1)
    assert (found["path"], found["resolved"]) == ("link/hard", "/a/b/hard")
    assert failed == {"path": "out", "error": "EXDEV"}


def test_json_agrees_with_lstat(tree):
    found = objects("find", INDEX, "--absolute")
    assert sorted(entry["path"] for entry in found) == sorted(map(str, tree.rglob("*")))
    for entry in found:
        status = os.lstat(entry["path"])
        assert entry["size_bytes"] == status.st_size
        assert entry["disk_bytes"] == status.st_blocks * 512
        assert entry["permissions"] == status.st_mode & 0o7777
        assert (entry["uid"], entry["gid"]) == (status.st_uid, status.st_gid)
        assert entry["mtime_nanoseconds"] == status.st_mtime_ns
        assert entry["type"] != "symlink" or entry["link_target"] == os.readlink(entry["path"])


def test_odd_names_survive():
    assert [os.fsencode(name) for name in rows("ls", INDEX, "odd")] == sorted(ODD_NAMES)
    for entry, name in zip(objects("ls", INDEX, "odd"), sorted(ODD_NAMES), strict=True):
        assert entry["path"] == "/odd/" + name.decode(errors="surrogateescape")
        is_utf8 = name.decode(errors="ignore").encode() == name
        assert entry.get("path_hex") == (None if is_utf8 else (b"/odd/" + name).hex())


def test_odd_names_are_good_arguments():
    words = ["[a,b]", "++", "{}", "%%", "ls", "\x1fx", "--", "-x", "--", "--json"]
    expected = [f"ENOENT\t{word}" for word in words[:6] + words[7:]]
    assert rows("lookup", INDEX, *words, status=1) == expected


def test_terminal_gets_no_control_characters():
    with Terminal() as terminal:
        paths("ls", INDEX, "odd", stdout=terminal.device)
        wait_until(lambda: terminal.screen().count(b"\n") >= len(ODD_NAMES))
        lines = terminal.screen().decode().split("\r\n")[:-1]
    assert len(lines) == len(ODD_NAMES)
    assert all(line.isprintable() for line in lines)
    assert {"two words", r'"line\nbreak"', r'"latin\xe9"', ODD_NAMES[4].decode()} <= set(lines)


@pytest.mark.parametrize("path", [".", "a/b", "link", "broken", "big", "void"])
def test_ls(path):
    assert paths("ls", INDEX, path).stdout.decode() == gnu("ls", "-A", path)


@pytest.mark.parametrize("words", ["-l .", "-lh .", "-l link", "-l link/", "-ld a"])
def test_long_ls(words):
    theirs = gnu("ls", "-A", "--time-style=long-iso", *words.split()).splitlines()
    columns = [line.split() for line in theirs if not line.startswith("total")]
    ours = paths("ls", INDEX, *words.split()).stdout.decode().splitlines()
    assert [line.split() for line in ours] == [[row[0][:10], *row[2:]] for row in columns]


def test_ls_and_du_go_on_after_a_failure():
    result = paths("ls", INDEX, "nope", "out/x", "a", status=1)
    assert result.stdout == b"/a/b\n/a/one.txt\n"
    assert ["ENOENT" in line for line in result.stderr.splitlines()] == [True, False]
    assert "EXDEV" in result.stderr
    assert rows("du", INDEX, "-b", "nope", "big", status=1) == ["1500000\t/big"]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("", ""),
        ("t", "-name *t*"),
        ("*.txt -i", "-iname *.txt"),
        ("[a,b]", "-name [a,b]"),
        ("-F [a,b]", r"-name *\[a,b]*"),
        ("-g b", "-name b"),
        ("--path *a*hr*", "-path *a*hr*"),
        ("b/", "-path *b/*"),
        ("--under link", "-path ./a/b/*"),
        ("--type l,p -t directory", "-type l,p,d"),
        ("--size 0", "-size 0c"),
        ("--size 1k", "-size 1024c"),
        ("--size 1kB", "-size 1000c"),
        ("--size =1,500,000", "-size 1500000c"),
        ("--size +1000", "-size +1000c"),
        ("--size >=1.5MB", "-size +1499999c"),
        ("--size -1KiB --size >1", "-size -1024c -size +1c"),
        ("--size 5B..1kb", "-size +4c -size -1001c"),
        ("--size 1k-2M", "-size +1023c -size -2097153c"),
        ("--newer empty --older 1d", "-name big"),
        ("--newer 1900-01-01 --older 9999-12-31", ""),
        (f"--owner {os.getuid()} --group {os.getgid()} -t f", "-type f"),
    ],
)
def test_find(ours, theirs):
    expected = gnu("find", ".", "-mindepth", "1", *theirs.split(), "-printf", r"/%P\0").split("\0")
    found = rows("find", INDEX, *ours.split())
    assert sorted(found) == sorted(expected[:-1])
    assert int(paths("find", INDEX, "-c", *ours.split()).stdout) == len(found)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("2024-01-31", "2024/2/1"),
        ("2024-01-31 13:59", "2024-01-31 14:01"),
        ("2024-01-31T13:59:59.999999999", "2024-01-31T14:00:00,000000001"),
        ("2024-01-31T11:59:59Z", "2024-01-31 12:00:01 UTC"),
        ("2024-01-31T06:29-05:30", "2024-01-31 21:00:01 +0900"),
        (f"@{JANUARY_31_NOON_UTC - 1}.5", f"@{JANUARY_31_NOON_UTC}.5"),
        ("2024-01-31", "yesterday"),
        ("2024-01-31", "-7d"),
        (f"{(time.time() - JANUARY_31_NOON_UTC) / 3600 + 12:.0f}h", "2 weeks ago"),
    ],
)
def test_ways_to_type_a_time(before, after):
    words = ["find", INDEX, "--newer", before, "--older", after]
    assert rows(*words, environment={"TZ": "EET-2"}) == ["/big"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--size 10X", "not a size"),
        ("--size 1,5M", "not a size"),
        ("--size 1,500M", "comma"),
        ("--size 1-2M", "unit"),
        ("--size 2M..1M", "before"),
        ("--size +", "not a size"),
        ("--newer 01/02/2024", "year first"),
        ("--newer 2023-02-29", "year first"),
        ("--newer 7", "7d"),
        ("--newer 6M", "months"),
        ("--type x", "--type"),
        ("-type f", "--type with two dashes"),
        ("--owner no-such-user", "no-such-user"),
        ("--under big", "big"),
        ("--limit 0", "at least 1"),
        ("-0 --json", "either"),
        ("a.txt b.txt", "b.txt"),
    ],
)
def test_find_refuses(words, message):
    result = paths("find", INDEX, *words.split(), status=2)
    assert message in result.stderr
    assert result.stdout == b""


def test_pattern_may_begin_with_the_real_location(tree):
    assert rows("find", INDEX, f"{tree}/a/*.txt") == ["/a/one.txt"]
    assert rows("find", INDEX, f"{tree}/b") == ["/big", "/broken"]
    assert rows("find", INDEX, "-F", f"{tree}/odd/[a") == ["/odd/[a,b]"]


def test_limit_and_no_match():
    assert rows("find", INDEX, "-t", "l,f", "--limit", "3") == rows("find", INDEX, "-t", "f,l")[:3]
    assert objects("find", INDEX, "nothing", status=1) == []
    assert objects("find", INDEX, "--count", "--owner", str(os.getuid() + 1), status=1) == 0


@pytest.mark.parametrize("words", ["", "-h", "-b", "--apparent-size -h", "--max-depth 1", "-s"])
def test_du(words, tree):
    expected = gnu("du", "-0", *words.split(), tree).split("\0")[:-1]
    found = rows("du", INDEX, "--absolute", *words.split())
    if {"-b", "--apparent-size"} & set(words.split()) and gnu("du", "-b", "void")[0] == "0":
        # From coreutils 9.2 on, directories have no apparent size.
        found, expected = ([row.split("\t")[1] for row in side] for side in (found, expected))
    assert sorted(found) == sorted(expected)
    assert found[-1] == expected[-1]


def test_du_counts():
    assert rows("du", INDEX, "--inodes", "a") == ["2\t/a/b/c", "5\t/a/b", "7\t/a"]
    (total,) = objects("du", INDEX, "-s", "a/b/c")
    assert total["size_bytes"] == 1024 + os.stat("a/b/c").st_size
    assert (total["entry_count"], total["directory_count"]) == (2, 1)


@pytest.mark.parametrize(
    ("handling", "status"), [(signal.SIG_DFL, -signal.SIGPIPE), (signal.SIG_IGN, 2)]
)
def test_closed_pipe_ends_quietly(handling, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        options = {"preexec_fn": lambda: signal.signal(signal.SIGPIPE, handling), "status": status}
        assert paths("find", INDEX, stdout=pipe, **options).stderr == ""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_failed_output_is_a_failure():
    with open("/dev/full", "w") as full:
        assert "cannot write" in paths("find", INDEX, stdout=full, status=2).stderr
