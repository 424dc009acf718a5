"""What the tests of `breakeven paths` share."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from bgzip_support import call, program

ODD_NAMES = [
    b"two words",
    b"line\nbreak",
    b"\x1b[31mred",
    b'quote"back\\slash',
    "caf\N{LATIN SMALL LETTER E WITH ACUTE}\N{CAT}".encode(),
    b"latin\xe9",
    b"\xed\xa0\x80\xc0\xaf\xf4\x90\x80\x80\xe2\x82",
    b"next\xc2\x85line\x7f",
    b"[a,b]",
    b"++",
    b"-x",
    b"ls",
]
JANUARY_31_NOON_UTC = 1_706_702_400


def paths(*words, **options):
    return call([program(), "paths", *words], **options)


def rows(*words, **options):
    """Returns the rows that a command prints with -0."""
    printed = paths(words[0], "-0", *words[1:], **options).stdout
    return os.fsdecode(printed).split("\0")[:-1]


def objects(*words, **options):
    return json.loads(paths(words[0], "--json", *words[1:], **options).stdout.decode())


def gnu(*words, **options):
    """Returns what find, du or ls prints, or skips the test where that is not GNU's."""
    if b"GNU" not in subprocess.run([words[0], "--version"], capture_output=True).stdout:
        pytest.skip(f"needs GNU {words[0]}")
    return os.fsdecode(call(words, environment={"LC_ALL": "C"}, **options).stdout)


def make_tree(root):
    sizes = {"a/one.txt": 1, "a/b/Two.TXT": 1000, "a/b/c/three.bin": 1024, "big": 1_500_000}
    sizes |= {"empty": 0, ".hidden": 5} | {f"odd/{os.fsdecode(name)}": 3 for name in ODD_NAMES}
    for name, size in sizes.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"x" * size)
    (root / "void").mkdir(0o1750)
    (root / "big").chmod(0o4654)
    os.link(root / "a/b/Two.TXT", root / "a/b/hard")
    os.mkfifo(root / "pipe")
    for name, target in {"link": "a/b", "broken": "nope", "loop": "loop", "out": "../.."}.items():
        (root / name).symlink_to(target)
    os.utime(root / "big", (0, JANUARY_31_NOON_UTC))
    os.utime(root / "empty", (0, JANUARY_31_NOON_UTC - 86_400))


def index_files(files, links=None):
    """Makes the tree t in the current folder, and its index i."""
    for name, contents in files.items():
        Path("t", name).parent.mkdir(parents=True, exist_ok=True)
        Path("t", name).write_text(contents)
    for name, target in (links or {}).items():
        Path("t", name).symlink_to(target)
    paths("index", "t", "-o", "i")
