"""Resolving paths, with the kernel as the oracle."""

import errno
import os
import pathlib
import pickle
import stat

import numpy as np
import pytest
from path_trees import as_list, linux_only, make_probes, make_random_tree, make_tree

import breakeven as be
from breakeven.paths import Index

ODD_NAMES = ["two words", "new\nline", "tab\t", os.fsdecode(b"caf\xe9"), "é", "n" * 255]
CASES = [
    ("", True, errno.ENOENT),
    ("nope/..", True, errno.ENOENT),
    ("f/", True, errno.ENOTDIR),
    ("f/.", True, errno.ENOTDIR),
    ("f/x", True, errno.ENOTDIR),
    ("l/../x", True, "/elsewhere/x"),
    ("l", True, "/elsewhere/target"),
    ("l", False, "/l"),
    ("l/", False, "/elsewhere/target"),
    ("s/s/f", True, "/f"),
    ("chain40", True, "/f"),
    ("chain41", True, errno.ELOOP),
    ("chain41", False, "/chain41"),
    ("n" * 256, True, errno.ENAMETOOLONG),
    ("./" * 2047 + "f", True, "/f"),
    ("./" * 2047 + "/f", True, errno.ENAMETOOLONG),
    ("/", True, "/"),
    (".", True, "/"),
    ("//d///./", True, "/d"),
    ("dangling", True, errno.ENOENT),
    ("dangling", False, "/dangling"),
    ("outside", True, errno.EXDEV),
    ("above", True, errno.EXDEV),
    ("above/x", False, errno.EXDEV),
    ("f\0", True, errno.EINVAL),
    *((name, True, f"/{name}") for name in ODD_NAMES),
]

pytestmark = [linux_only, pytest.mark.wgsl]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    links = {"l": "elsewhere/target", "s": ".", "dangling": "nope", "outside": "/", "above": ".."}
    links |= {"chain1": "f"} | {f"chain{n}": f"chain{n - 1}" for n in range(2, 42)}
    files = ["d/", "f", "x", "elsewhere/target/", "elsewhere/x", *ODD_NAMES]
    return Index.scan(make_tree(tmp_path_factory.mktemp("cases"), files, links))


def answer(index, entry_id):
    return index.path(entry_id) if entry_id >= 0 else -entry_id


@pytest.mark.parametrize(("path", "follow", "expected"), CASES, ids=lambda value: repr(value)[:20])
def test_one_path(index, path, follow, expected):
    entry_id = index.lookup(path, follow_symlinks=follow)
    assert type(entry_id) is int
    assert answer(index, entry_id) == expected
    assert index.lookup(os.fsencode(path), follow) == entry_id
    if follow:
        assert index.lookup(path) == entry_id
        assert (path in index) == (entry_id >= 0)
    if entry_id >= 0:
        assert index.stat(path, follow_symlinks=follow).id == entry_id
        return
    for spelling in (path, os.fsencode(path)):
        with pytest.raises(type(OSError(expected, ""))) as raised:
            index.stat(spelling, follow_symlinks=follow)
        assert (raised.value.errno, raised.value.filename) == (expected, spelling)


@pytest.mark.sanitizer
@pytest.mark.parametrize("follow", [True, False])
def test_a_batch(index, device, follow):
    cases = [(path, expected) for path, follows, expected in CASES if follows == follow]
    ids = index.lookup([path for path, _ in cases], follow_symlinks=follow)
    assert (ids.dtype, ids.shape, ids.device) == (be.int64, (len(cases),), device)
    assert [answer(index, entry_id) for entry_id in as_list(ids)] == [case[1] for case in cases]


@pytest.fixture(scope="module", params=range(3))
def random_tree(request, tmp_path_factory):
    root = tmp_path_factory.mktemp("random").resolve()
    entries = make_random_tree(root, request.param)
    return root, Index.scan(root), make_probes(entries, request.param, 1500)


def kernel_answer(path, follow):
    try:
        return os.stat(path, follow_symlinks=follow).st_ino
    except OSError as error:
        return -error.errno


@pytest.mark.parametrize("follow", [True, False])
def test_random_trees_resolve_as_in_the_kernel(random_tree, device, follow):
    root, index, probes = random_tree
    inodes = [os.lstat(f"{root}{path}").st_ino for path in index.paths(range(len(index)))]
    expected = [kernel_answer(f"{root}/{probe}", follow) for probe in probes]
    assert {-errno.ENOENT, -errno.ENOTDIR} < set(expected)
    ids = as_list(index.lookup(probes, follow))
    assert [inodes[found] if found >= 0 else found for found in ids] == expected
    for prefix in ("/", f"{root}/"):
        assert as_list(index.lookup([prefix + probe for probe in probes], follow)) == ids
    assert [index.lookup(probe, follow) for probe in probes] == ids


def test_stat_equals_lstat(random_tree):
    root, index, _ = random_tree
    fields = ["st_mode", "st_size", "st_blocks", "st_uid", "st_gid", "st_mtime", "st_mtime_ns"]
    for entry_id in range(len(index)):
        path = index.path(entry_id)
        ours, theirs = index.stat(path, follow_symlinks=False), os.lstat(f"{root}{path}")
        assert [getattr(ours, name) for name in fields] == [
            getattr(theirs, name) for name in fields
        ]
        assert ours.permissions == stat.S_IMODE(theirs.st_mode)
        is_link = stat.S_ISLNK(theirs.st_mode)
        assert ours.link_target == (os.readlink(f"{root}{path}") if is_link else None)
        assert ours == index.stat(entry_id) == pickle.loads(pickle.dumps(ours))


def test_times_before_1970(tmp_path):
    os.utime(make_tree(tmp_path, ["old"]) / "old", ns=(0, -1_234_567_891))
    ours, theirs = Index.scan(tmp_path).stat("old"), os.stat(tmp_path / "old")
    assert (ours.st_mtime, ours.st_mtime_ns) == (theirs.st_mtime, theirs.st_mtime_ns)


def test_what_a_list_does_not_know_is_none():
    index = Index.from_paths(["a/b"])
    found = index.stat("a/b")
    assert found.st_size is found.st_uid is found.st_gid is found.st_blocks is None
    assert found.st_mtime is found.st_mtime_ns is found.permissions is None
    assert (found.type, index.stat("a").type) == ("unknown", "directory")
    assert stat.S_ISREG(found.st_mode)
    assert stat.S_ISDIR(index.stat("a").st_mode)
    assert "st_size=None" in repr(found)


def test_spellings_of_one_path(index):
    expected = index.lookup("f")
    for path in [pathlib.PurePath("f"), np.str_("f"), np.bytes_(b"f")]:
        assert index.lookup(path) == index.lookup(paths=path) == index.stat(path).id == expected
        assert path in index
    assert index.stat(b"l", follow_symlinks=False).link_target == b"elsewhere/target"
    assert index.path(np.int32(expected)) == index.path(index.lookup(["f"])[0]) == "/f"
    assert index.stat(index.lookup(["f"])[0]).id == expected


def test_ids_that_name_no_entry(index):
    for entry_id in (-errno.ENOENT, len(index)):
        for call in (index.path, index.stat, lambda wrong: index.paths([0, wrong])):
            with pytest.raises(IndexError, match=str(entry_id)):
                call(entry_id)
    for wrong in ([True], [0.0], [[0]], np.int64(0)):
        with pytest.raises(TypeError, match="integers along one axis"):
            index.paths(wrong)
    assert index.paths([]) == []
    assert index.paths(iter([0])) == ["/"]


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda index: index.lookup(), "arguments are"),
        (lambda index: index.lookup("f", True, None), "arguments are"),
        (lambda index: index.lookup("f", follow=True), "'follow' is unknown"),
        (lambda index: index.lookup("f", True, follow_symlinks=True), "twice"),
        (lambda index: index.lookup("f", "x"), "follow_symlinks"),
        (lambda index: index.lookup(None), "not NoneType"),
        (lambda index: index.stat(["f"]), "not list"),
        (lambda index: index.path(index.lookup(["f"])), "use paths"),
        (lambda index: index.lookup("f", offsets=[0, 1]), "not str"),
        (lambda index: 3 in index, "not int"),
        (lambda index: Index(), "Index.scan"),
        (lambda index: Index.__new__(Index).lookup("f"), "holds no index"),
    ],
)
def test_mistaken_calls(index, call, cause):
    with pytest.raises(TypeError, match=cause):
        call(index)
