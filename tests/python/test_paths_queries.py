"""Listing and searching, against os, find and du."""

import datetime
import errno
import grp
import os
import pwd
import subprocess

import numpy as np
import pytest
from path_trees import as_list, linux_only, make_random_tree, make_tree

import breakeven as be
from breakeven.paths import Index

pytestmark = linux_only

MIDDLE_SECONDS = 1_500_000_000
MIDDLE = datetime.datetime.fromtimestamp(MIDDLE_SECONDS, datetime.UTC)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("queries").resolve()
    make_random_tree(root, seed=7, entry_count=400)
    return root


@pytest.fixture(scope="module")
def index(root):
    return Index.scan(root)


def output_of(*command):
    return os.fsdecode(subprocess.check_output(command, env=os.environ | {"LC_ALL": "C"}))


def find(root, *tests):
    found = output_of("find", root, "-mindepth", "1", *tests, "-printf", r"/%P\0")
    return sorted(found.split("\0")[:-1])


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("pattern", "conditions", "tests"),
    [
        ("", {}, []),
        ("*.py", {}, ["-name", "*.py"]),
        ("[a-b]", {}, ["-name", "[a-b]"]),
        ("?.py", {"type": "file"}, ["-name", "?.py", "-type", "f"]),
        (".so", {}, ["-name", "*.so*"]),
        (b"\xff", {}, ["-name", b"*\xff*"]),
        ("a.PY", {"ignore_case": True}, ["-iname", "*a.PY*"]),
        ("[x]", {"syntax": "substring"}, ["-name", r"*\[x\]*"]),
        ("b", {"syntax": "glob"}, ["-name", "b"]),
        ("*/a/*.py", {}, ["-path", "*/a/*.py"]),
        ("two w", {"whole_path": True}, ["-path", "*two w*"]),
        ("", {"under": "p/p"}, ["-path", "*/p/p/*"]),
        ("", {"type": "l"}, ["-type", "l"]),
        ("", {"type": "directory"}, ["-type", "d"]),
        ("", {"min_size_bytes": 5e3}, ["-size", "+4999c"]),
        (None, {"min_size_bytes": 0.5, "max_size_bytes": np.inf}, ["-size", "+0c"]),
        ("", {"max_size_bytes": 0}, ["-size", "0c"]),
        ("", {"newer_than": MIDDLE_SECONDS}, ["-newermt", f"@{MIDDLE_SECONDS}"]),
        ("", {"older_than": MIDDLE}, ["!", "-newermt", f"@{MIDDLE_SECONDS}"]),
        ("c", {"owner": os.getuid(), "group": os.getgid()}, ["-name", "*c*"]),
    ],
)
def test_find(root, index, device, pattern, conditions, tests):
    ids = index.find(pattern, **conditions)
    assert (ids.dtype, ids.device) == (be.int64, device)
    assert as_list(ids) == sorted(as_list(ids))
    expected = find(root, *tests)
    assert expected
    assert sorted(index.paths(ids)) == expected
    assert index.count(pattern, **conditions) == ids.size


def test_owners_by_name(index):
    user, group = pwd.getpwall()[0], grp.getgrall()[0]
    assert index.count(owner=user.pw_name) == index.count(owner=user.pw_uid)
    assert index.count(group=group.gr_name) == index.count(group=group.gr_gid)
    assert index.count(owner=os.getuid() + 1) == 0


def test_kinds_of_time(tmp_path):
    for name, nanoseconds in {"before": -1000, "at": 0, "after": 1000}.items():
        os.utime(make_tree(tmp_path, [name]) / name, ns=(0, MIDDLE_SECONDS * 10**9 + nanoseconds))
    index = Index.scan(tmp_path)
    elsewhere = MIDDLE.astimezone(datetime.timezone(datetime.timedelta(hours=5)))
    local = datetime.datetime.fromtimestamp(MIDDLE_SECONDS)
    in_numpy = np.datetime64(MIDDLE_SECONDS, "s")
    numbers = [MIDDLE_SECONDS, float(MIDDLE_SECONDS), np.int64(MIDDLE_SECONDS)]
    for time in [*numbers, MIDDLE, elsewhere, local, in_numpy, in_numpy.astype("M8[ns]")]:
        assert index.paths(index.find(type="f", newer_than=time)) == ["/after"]
        assert index.paths(index.find(type="f", older_than=time)) == ["/before"]
    assert index.count(type=["f", "directory"]) == index.count(type="f") + index.count(type="d")
    with pytest.raises(TypeError, match="a list of some"):
        index.count(type=[])
    assert index.count(type="f", newer_than=datetime.date(2000, 1, 1), older_than=np.inf) == 3
    assert index.count(newer_than=datetime.datetime.min, older_than=datetime.datetime.max) == 3
    assert index.count(newer_than=np.datetime64("1000"), older_than=np.datetime64("9999")) == 3


def test_no_file_is_newer_or_older_than_its_own_time(index):
    times = [index.stat(entry_id).st_mtime for entry_id in as_list(index.find(type="f"))]
    for time in times[:20]:
        assert index.count(type="f", newer_than=time) == sum(other > time for other in times)
        assert index.count(type="f", older_than=time) == sum(other < time for other in times)


@pytest.mark.parametrize(
    ("conditions", "error", "cause"),
    [
        ({"size": 3}, TypeError, "'size' is not one of"),
        ({"type": "folder"}, ValueError, "folder"),
        ({"syntax": "regex"}, ValueError, "'glob'"),
        ({"min_size_bytes": "1k"}, TypeError, "min_size_bytes"),
        ({"max_size_bytes": -1}, ValueError, "max_size_bytes"),
        ({"newer_than": "today"}, TypeError, "newer_than"),
        ({"older_than": np.nan}, ValueError, "older_than"),
        ({"older_than": np.datetime64("NaT", "s")}, ValueError, "older_than"),
        ({"newer_than": 1_700_000_000 * 10**9}, ValueError, "counts seconds"),
        ({"pattern": ["a"]}, TypeError, "pattern"),
        ({"owner": "no such user"}, ValueError, "no such user"),
        ({"under": "nope"}, FileNotFoundError, "nope"),
    ],
)
def test_bad_conditions(index, conditions, error, cause):
    with pytest.raises(error, match=cause):
        index.find(**conditions)


def test_totals(root, index):
    for path in ["/", *index.paths(index.find(type="d"))[2:8]]:
        totals, real = index.totals(path), f"{root}{path}"
        # Whether `du -b` counts directories depends on its release.
        files = set(output_of("find", real, "-printf", r"%i %s\n").splitlines())
        assert totals.size_bytes == sum(int(line.split()[1]) for line in files)
        assert totals.disk_bytes == int(output_of("du", "-s", "-B1", real).split()[0])
        assert totals == index.totals(index.lookup(path))
        assert totals.entry_count == len(find(real)) + 1
        assert totals.directory_count == len(find(real, "-type", "d")) + 1
        assert totals.unknown_size_count == totals.unreadable_count == 0
    assert Index.from_paths(["a/b"]).totals() == (3, 2, 0, 0, 3, 3, 0)


@pytest.mark.sanitizer
def test_columns(root, index, device):
    paths = index.paths(range(len(index)))
    stats = [os.lstat(f"{root}{path}") for path in paths]
    expected = {
        "type": [be.paths.TYPES.index(index.stat(path, False).type) for path in paths],
        "parent": [paths.index(os.path.dirname(path)) for path in paths],
        "size": [found.st_size for found in stats],
        "disk_size": [found.st_blocks * 512 for found in stats],
        "permissions": [found.st_mode & 0o7777 for found in stats],
        "uid": [found.st_uid for found in stats],
        "gid": [found.st_gid for found in stats],
        "mtime": [found.st_mtime_ns for found in stats],
    }
    assert {name: as_list(index.column(name)) for name in expected} == expected
    assert index.column("size").device == device
    assert as_list(Index.from_paths(["a"]).column("size")) == [-1, -1]
    with pytest.raises(ValueError, match="'disk_size'"):
        index.column("name")


def test_listdir(root, index):
    for path in index.paths(range(len(index))):
        try:
            expected = sorted(os.listdir(os.fsencode(f"{root}{path}")))
        except OSError as error:
            with pytest.raises(type(error)) as raised:
                index.listdir(path)
            assert (raised.value.errno, raised.value.filename) == (error.errno, path)
        else:
            assert index.listdir(os.fsencode(path)) == expected
            assert index.listdir(index.lookup(path)) == index.listdir(path)
            assert index.listdir(path) == [os.fsdecode(name) for name in expected]
    assert index.listdir() == ["p"]


def visits(walk, top, **options):
    found = []
    for path, directories, others in walk(top, **options):
        directories[:] = sorted(directories, key=os.fsencode)[:3]
        found.append((path, list(directories), sorted(others, key=os.fsencode)))
    return found


@pytest.mark.parametrize("spell", [os.fspath, os.fsencode, lambda path: path])
def test_walk(root, index, spell):
    top = spell(root / "p")
    assert visits(index.walk, top) == visits(os.walk, top)
    upward = visits(index.walk, top, topdown=False)
    assert sorted(upward) == sorted(visits(os.walk, top, topdown=False))
    assert upward[-1][0] == os.fspath(top)


def test_walk_follows_links_if_asked_and_reports_errors(tmp_path):
    top = make_tree(tmp_path, ["a/f"], {"a/again": "."})
    index = Index.scan(top)
    assert visits(index.walk, top, followlinks=True) == visits(os.walk, top, followlinks=True)
    errors = []
    assert list(index.walk("nope", onerror=errors.append)) == list(index.walk("a/f")) == []
    assert [(error.errno, error.filename) for error in errors] == [(errno.ENOENT, "nope")]
