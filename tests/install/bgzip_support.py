"""What the tests of the program share, most of it for `bgzip`. BREAKEVEN_PROGRAM names a build."""

import contextlib
import csv
import functools
import json
import os
import pty
import random
import select
import shutil
import struct
import subprocess
import time
import zlib
from pathlib import Path

import pytest
from installed import ROOT, script

DATA = Path(os.environ.get("BREAKEVEN_TEST_DATA", ROOT.parent / "shared" / "bgzf"))
EOF_BLOCK = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
PATIENCE_SECONDS = 60


@functools.cache
def program():
    return str(Path(os.environ.get("BREAKEVEN_PROGRAM") or script("breakeven")).absolute())


def command(*arguments):
    return [program(), "bgzip", *map(str, arguments)]


def call(words, status=0, environment=None, **options):
    """Runs a command on bytes, and checks its exit status. Its messages must be UTF-8."""
    if "stdin" not in options:
        options.setdefault("input", b"")
    options.setdefault("stdout", subprocess.PIPE)
    result = subprocess.run(
        words,
        env=os.environ | (environment or {}),
        stderr=subprocess.PIPE,
        timeout=PATIENCE_SECONDS,
        **options,
    )
    result.stderr = result.stderr.decode()
    assert result.returncode == status, result.stderr
    return result


def bgzip(*arguments, **options):
    return call(command(*arguments), **options)


def peer(name, *arguments, **options):
    """Runs a program of htslib or samtools, or skips the test where it is absent."""
    path = shutil.which(name)
    if path is None or Path(path).resolve() == Path(program()).resolve():
        pytest.skip(f"needs {name}")
    return call([path, *map(str, arguments)], **options)


@functools.cache
def has_cuda():
    devices = json.loads(call([program(), "info", "--json"]).stdout)["devices"]
    return any(device["usable"] and device["device"].startswith("cuda") for device in devices)


def on_device(name):
    """Returns the environment that chooses a device, or skips the test where there is none."""
    if name == "cuda" and not has_cuda():
        pytest.skip("no CUDA device")
    return {"BREAKEVEN_DEVICE": name}


def shared_file(name):
    if not (DATA / name).exists():
        pytest.skip(f"needs the test data in {DATA}")
    return DATA / name


def shared_table(name):
    """Returns the rows of a table in the test data as pytest parameters."""
    if not (DATA / name).exists():
        return [pytest.param(None, marks=pytest.mark.skip(f"needs the test data in {DATA}"))]
    rows = csv.DictReader((DATA / name).read_text().splitlines(), delimiter="\t")
    return [pytest.param(row, id=row["file"]) for row in rows]


@functools.cache
def table_text(line_count=12_000):
    """Returns sorted BED lines of uneven length. The default fills several blocks."""
    source = random.Random(line_count)
    return "".join(
        f"chr1\t{10 * line}\t{10 * line + 5}\t{source.randbytes(source.randrange(1, 20)).hex()}\n"
        for line in range(line_count)
    ).encode()


def pack(plain, block_bytes=60_000):
    """Writes BGZF with zlib."""
    packed = bytearray()
    for start in range(0, len(plain), block_bytes):
        part = plain[start : start + block_bytes]
        data = zlib.compress(part, 1, wbits=-15)
        packed += EOF_BLOCK[:16] + struct.pack("<H", len(data) + 25) + data
        packed += struct.pack("<II", zlib.crc32(part), len(part))
    return bytes(packed) + EOF_BLOCK


def blocks(packed):
    """Returns the contents of each block by its offset, as zlib reads them."""
    contents = {}
    start = 0
    while start < len(packed):
        assert packed[start + 12 : start + 16] == b"BC\2\0"
        end = start + 1 + struct.unpack_from("<H", packed, start + 16)[0]
        contents[start] = zlib.decompress(packed[start:end], wbits=31)
        start = end
    return contents


def write(name, contents):
    Path(name).write_bytes(contents)
    return Path(name)


def read(name):
    return Path(name).read_bytes()


def listing():
    """Returns the names in the current folder, hidden ones too."""
    return sorted(os.listdir())


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextlib.contextmanager
def running(*arguments, **options):
    with subprocess.Popen(command(*arguments), **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Terminal:
    """A pseudo-terminal. A program gets `device`; the test types and reads the screen."""

    def __enter__(self):
        self.controller, self.device = pty.openpty()
        self.shown = b""
        return self

    def __exit__(self, *_):
        os.close(self.controller)
        os.close(self.device)

    def type(self, keys):
        os.write(self.controller, keys)

    def screen(self):
        while select.select([self.controller], [], [], 0.02)[0]:
            self.shown += os.read(self.controller, 65536)
        return self.shown
