"""File trees for the tests of be.paths."""

import os
import random
import sys

import numpy as np
import pytest

# Probes climb at most this far, so that they stay in the tree, where the kernel is the oracle.
PADDING = ("p", "p", "p")
NAMES = ["a", "b", "c", "A.py", "b.py", "lib.so.1", "two words", "new\nline", "é", ".hidden", "[x]"]
if sys.platform == "linux":
    NAMES.append(os.fsdecode(b"\xff\xfe"))

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="compares with Linux and GNU tools")


def as_list(ids):
    return np.asarray(ids).tolist()


def make_tree(root, files=(), links=()):
    """Makes files that hold their own names, directories for names that end in "/", and links."""
    for name in files:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            (root / name).mkdir(exist_ok=True)
        else:
            (root / name).write_bytes(os.fsencode(name))
    for name, target in dict(links).items():
        (root / name).symlink_to(target)
    return root


def make_random_tree(root, seed, entry_count=200):
    """Fills `root` with files, pipes and links of every kind, none of which leaves it."""
    choose = random.Random(seed)
    top = root.joinpath(*PADDING)
    top.mkdir(parents=True)
    directories, entries, files = [top], [top], []
    while len(entries) < entry_count:
        path = choose.choice(directories) / choose.choice(NAMES)
        if os.path.lexists(path):
            continue
        kind = choose.choices(["directory", "file", "link", "hard", "fifo"], [25, 40, 30, 4, 1])[0]
        if kind == "directory":
            path.mkdir(choose.choice([0o755, 0o700]))
            directories.append(path)
        elif kind == "link":
            target = choose.choice([*entries, path, top / "nowhere"])
            relative = os.path.relpath(target, path.parent)
            path.symlink_to(choose.choice([relative, relative, relative + "/", str(target)]))
        elif kind == "fifo":
            os.mkfifo(path)
        elif kind == "hard" and files:
            os.link(choose.choice(files), path)
        else:
            path.write_bytes(bytes(choose.choice([0, 1, 100, 5000, choose.randrange(9000)])))
            path.chmod(choose.choice([0o644, 0o600, 0o4755]))
            os.utime(path, ns=(0, choose.randrange(10**18, 2 * 10**18)))
            files.append(path)
        entries.append(path)
    return [str(path.relative_to(root)) for path in entries]


def make_probes(entries, seed, count):
    """Returns relative paths that start at an entry, and then wander."""
    choose = random.Random(seed)
    steps = [*NAMES, *[".", "..", ""] * 3]
    return [
        "/".join([choose.choice(entries), *choose.choices(steps, k=choose.randrange(4))])
        for _ in range(count)
    ]
