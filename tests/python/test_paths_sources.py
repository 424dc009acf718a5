"""Building, saving and comparing indexes."""

import bz2
import errno
import gzip
import io
import lzma
import os
import stat
import tarfile
import zipfile

import pytest
from path_trees import as_list, linux_only, make_random_tree, make_tree

import breakeven as be
from breakeven.paths import FormatError, Index

LINES = [b"a/b/c", b"bar", b"two words/\xc3\xa9", b"a/b/c"]
PLAIN = b"\n".join(LINES) + b"\n"
EXPECTED = ["/", "/a", "/a/b", "/a/b/c", "/bar", "/two words", "/two words/é"]


def all_paths(index):
    return sorted(index.paths(range(len(index))))


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN[:-1],
        PLAIN.replace(b"\n", b"\r\n"),
        PLAIN.replace(b"\n", b"\0"),
        PLAIN.replace(b"\n", b"\n\n"),
        b"\xef\xbb\xbf" + PLAIN,
        b"".join(b"./%b\n" % line for line in LINES),
        b"".join(b"/%b\n" % line for line in reversed(LINES)),
        gzip.compress(PLAIN, mtime=0),
        be.bgzf.compress(PLAIN),
        bz2.compress(PLAIN),
        lzma.compress(PLAIN),
    ],
    ids=lambda content: repr(content[:9]),
)
def test_lists(tmp_path, content):
    (tmp_path / "list").write_bytes(content)
    index = Index.from_list(tmp_path / "list")
    assert all_paths(index) == EXPECTED
    assert as_list(index.lookup(EXPECTED)) == as_list(Index.from_paths(LINES).lookup(EXPECTED))
    assert (index.root, repr(index)) == (None, "<Index of 7 entries>")


def test_empty_sources(tmp_path):
    indexes = [Index.scan(tmp_path), Index.from_paths([])]
    (tmp_path / "list").touch()
    for index in [*indexes, Index.from_list(tmp_path / "list")]:
        assert (len(index), index.listdir(), index.count("a")) == (1, [], 0)
        assert as_list(index.lookup(["/", "a"])) == [0, -errno.ENOENT]


@linux_only
@pytest.mark.parametrize(("mode", "format"), [("w", "GNU"), ("w:gz", "PAX"), ("w:xz", "PAX")])
def test_tar_archives(tmp_path, mode, format):
    make_random_tree(tmp_path / "tree", seed=3, entry_count=80)
    with tarfile.open(tmp_path / "x", mode, format=getattr(tarfile, f"{format}_FORMAT")) as archive:
        archive.add(tmp_path / "tree", ".")
    index, scanned = Index.from_tar(tmp_path / "x"), Index.scan(tmp_path / "tree")
    assert all_paths(index) == all_paths(scanned)
    with tarfile.open(tmp_path / "x") as archive:
        for member in archive:
            found, real = (each.stat(member.name, False) for each in (index, scanned))
            assert (found.st_mode, found.st_uid, found.st_gid) == (
                real.st_mode,
                member.uid,
                member.gid,
            )
            assert found.st_mtime == pytest.approx(member.mtime, abs=1e-5, rel=0)
            assert found.link_target == (member.linkname if member.issym() else None)
            assert found.type != "file" or found.st_size == real.st_size


def write_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, content in members:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members:
            archive.writestr(name, content)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("write", [write_tar, write_zip])
def test_implied_and_repeated_members(tmp_path, write):
    members = [("a/b/c", b"1"), ("./bar", b""), ("two words/é", b"12"), ("a/b/c", bytes(3000))]
    write(tmp_path / "x", members)
    index = Index.from_tar(tmp_path / "x")
    assert all_paths(index) == EXPECTED
    assert [index.stat(path).st_size for path in ("a/b/c", "bar", "a/b")] == [3000, 0, None]
    assert stat.S_ISDIR(index.stat("a/b").st_mode)

    (tmp_path / "cut").write_bytes((tmp_path / "x").read_bytes()[:100])
    with pytest.raises(FormatError, match="cut"):
        Index.from_tar(tmp_path / "cut")


@pytest.mark.parametrize("make", [Index.scan, Index.from_list, Index.from_tar, Index.open])
def test_sources_that_cannot_be_read(tmp_path, make):
    with pytest.raises(FileNotFoundError) as raised:
        make(tmp_path / "nope")
    assert raised.value.filename == str(tmp_path / "nope")
    with pytest.raises(ValueError, match="null byte"):
        make("a\0")
    with pytest.raises(TypeError, match="expected a path"):
        make(None)


def test_saved_indexes(tmp_path):
    index = Index.scan(make_tree(tmp_path / "tree", ["a/b", "c"]))
    index.save(tmp_path / "saved")
    opened = Index.open(os.fsencode(tmp_path / "saved"))
    opened.verify()
    assert opened.diff(index) == []
    assert opened.root == str((tmp_path / "tree").resolve())
    assert opened.size_bytes == (tmp_path / "saved").stat().st_size
    Index.from_paths(["other"]).save(tmp_path / "saved")
    assert opened.stat("a/b") == index.stat("a/b")
    assert sorted(os.listdir(tmp_path)) == ["saved", "tree"]
    with pytest.raises(FileNotFoundError):
        index.save(tmp_path / "nope" / "saved")


def test_damaged_files_never_give_wrong_answers(tmp_path):
    paths = [f"directory{n % 50}/file{n}" for n in range(3000)]
    index, file = Index.from_paths(paths), tmp_path / "saved"
    index.save(file)
    whole = file.read_bytes()

    def answers(index):
        return as_list(index.lookup(paths)), index.count("file1"), index.listdir("directory7")

    for content in (b"", b"words" * 1000, whole[:100], whole[:-1]):
        file.write_bytes(content)
        with pytest.raises(FormatError, match="saved"):
            Index.open(file)
    for position in range(0, len(whole), len(whole) // 23):
        file.write_bytes(whole[:position] + bytes([whole[position] ^ 1]) + whole[position + 1 :])
        with pytest.raises(FormatError, match="saved"):
            damaged = Index.open(file)
            assert answers(damaged) == answers(index)
            damaged.verify()


def test_refresh_and_diff(tmp_path):
    make_tree(tmp_path, ["a/kept", "a/rewritten", "gone/file"])
    os.utime(tmp_path / "a/rewritten", (1, 1))
    before = Index.scan(tmp_path)
    assert before.diff(before.refresh()) == []
    (tmp_path / "a/rewritten").write_text("A/REWRITTEN")
    (tmp_path / "gone").rename(tmp_path / "new")
    after = before.refresh()
    assert [change for change in before.diff(after) if change.path != "/"] == [
        ("modified", "/a/rewritten"),
        ("removed", "/gone"),
        ("removed", "/gone/file"),
        ("added", "/new"),
        ("added", "/new/file"),
    ]
    assert ("gone" in before, "gone" in after) == (True, False)
    with pytest.raises(ValueError, match="scan"):
        Index.from_paths(["a"]).refresh()


def test_depth_beyond_the_longest_path(tmp_path):
    name, depth = "d" * 200, 30
    descriptor = os.open(tmp_path, os.O_RDONLY)
    for _ in range(depth):
        os.mkdir(name, dir_fd=descriptor)
        outer, descriptor = descriptor, os.open(name, os.O_RDONLY, dir_fd=descriptor)
        os.close(outer)
    os.close(os.open("leaf", os.O_CREAT, dir_fd=descriptor))
    os.close(descriptor)
    deepest = f"/{name}" * depth
    for index in (Index.scan(tmp_path), Index.from_paths([f"{deepest}/leaf"])):
        assert index.paths(index.find("leaf")) == [f"{deepest}/leaf"]
        assert list(index.walk())[-1] == (deepest, [], ["leaf"])
        assert index.lookup(deepest) == -errno.ENAMETOOLONG


def test_progress_may_stop_a_build(tmp_path):
    make_tree(tmp_path, ["a/b", "c"])
    counts = []
    Index.scan(tmp_path, on_progress=counts.append)
    assert counts == sorted(counts)
    assert counts[-1] == 4
    with pytest.raises(ZeroDivisionError):
        Index.scan(tmp_path, on_progress=lambda count: count / 0)
