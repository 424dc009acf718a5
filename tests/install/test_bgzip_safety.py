"""`breakeven bgzip` with terminals, special files, failing writes and signals."""

import gzip
import os
import resource
import shutil
import signal
import socket
import stat
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from bgzip_support import (
    EOF_BLOCK,
    PATIENCE_SECONDS,
    Terminal,
    bgzip,
    call,
    command,
    listing,
    pack,
    read,
    running,
    table_text,
    wait_until,
    write,
)

pytestmark = pytest.mark.usefixtures("empty_folder")
TEXT = table_text()
PACKED = pack(TEXT)
DIRECTIONS = pytest.mark.parametrize(
    ("flags", "name", "contents"), [([], "a", TEXT), (["-d"], "a.gz", PACKED)], ids=["in", "out"]
)


@pytest.mark.parametrize(
    "words", ["-f -o a a", "-o link a", "-o hard a", "-o a", "-i -I a a", "-i -I a.gz a", "-rI a a"]
)
def test_nothing_overwrites_the_input_or_the_result(words):
    write("a", PACKED)
    os.symlink("a", "link")
    os.link("a", "hard")
    with open("a", "rb") as file:
        assert "same file" in bgzip(*words.split(), stdin=file, status=1).stderr
    assert (listing(), read("a")) == (["a", "hard", "link"], PACKED)


def test_output_that_links_to_the_input_is_refused():
    write("a", TEXT)
    os.symlink("a", "a.gz")
    assert "same file" in bgzip("-f", "a", status=1).stderr
    assert read("a") == TEXT


def test_appending_to_the_input_is_refused():
    with write("a", TEXT).open("ab") as file:
        assert "same file" in bgzip("-c", "a", stdout=file, status=1).stderr
    assert read("a") == TEXT


@pytest.mark.parametrize("words", ["-f a", "-o a.gz a", "-o missing/b a", "-i -I missing/b -o b a"])
def test_output_that_cannot_be_made(words):
    write("a", TEXT)
    os.mkdir("a.gz")
    assert "directory" in bgzip(*words.split(), status=1).stderr
    assert listing() == ["a", "a.gz"]


def test_fifo_as_output_stays_and_so_does_the_input():
    write("a", TEXT)
    os.mkfifo("a.gz")
    with running("-f", "a") as process:
        assert gzip.decompress(read("a.gz")) == TEXT
        assert process.wait(PATIENCE_SECONDS) == 0
    assert stat.S_ISFIFO(os.stat("a.gz").st_mode)
    assert read("a") == TEXT


def test_fifo_as_input_stays():
    os.mkfifo("a")
    with running("a") as process:
        write("a", TEXT)
        assert process.wait(PATIENCE_SECONDS) == 0
    assert (listing(), gzip.decompress(read("a.gz"))) == (["a", "a.gz"], TEXT)


def test_devices_as_output():
    write("a.gz", PACKED).chmod(0o666)
    bgzip("-d", "-o", os.devnull, "a.gz")
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)
    assert bgzip("-d", "-o", "/dev/stdout", "a.gz").stdout == TEXT
    assert listing() == ["a.gz"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@DIRECTIONS
def test_full_standard_output(flags, name, contents):
    write(name, contents)
    with open("/dev/full", "wb") as full:
        message = bgzip(*flags, "-c", name, name, stdout=full, status=1).stderr
    assert message.count("No space left") == 1


@DIRECTIONS
def test_file_that_cannot_grow(flags, name, contents):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    write(name, contents)
    assert "too large" in bgzip(*flags, name, preexec_fn=limit, status=1).stderr
    assert (listing(), read(name)) == ([name], contents)


@DIRECTIONS
def test_closed_pipe_ends_quietly(flags, name, contents):
    write(name, contents * 10)
    with running(*flags, "-c", name, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.read(10)
        process.stdout.close()
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGPIPE
        assert process.stderr.read() == b""
    assert listing() == [name]


@pytest.mark.parametrize("descriptor", [0, 1, 2])
def test_closed_standard_stream_is_not_mistaken_for_a_file(descriptor):
    write("a.gz", PACKED.removesuffix(EOF_BLOCK))
    bgzip("-d", "a.gz", preexec_fn=lambda: os.close(descriptor))
    assert read("a") == TEXT
    if descriptor < 2:
        bgzip("-c", "-", "a", preexec_fn=lambda: os.close(descriptor), status=1)


def test_failed_read_writes_no_eof_block():
    ours, theirs = socket.socketpair()
    with ours, theirs, running(stdin=theirs, stdout=subprocess.PIPE) as process:
        theirs.send(b"Closing a socket with unread data resets it.")
        ours.sendall(TEXT[:100_000])
        ours.close()
        assert not process.stdout.read().endswith(EOF_BLOCK)
        assert process.wait(PATIENCE_SECONDS) == 1


def test_failed_input_leaves_no_eof_block_on_standard_output():
    write("a", TEXT)
    assert not bgzip("-c", "a", "missing", status=1).stdout.endswith(EOF_BLOCK)


@DIRECTIONS
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signal_leaves_the_old_output(flags, name, contents, number):
    def listen():
        signal.signal(number, signal.SIG_DFL)

    os.mkfifo(name)
    write("old", b"old")
    options = [*flags, "-i", "-o", "old", name]
    with running(*options, preexec_fn=listen) as process, open(name, "wb") as fifo:
        fifo.write(contents)
        fifo.flush()
        assert listing() != [name, "old"]
        process.send_signal(number)
        assert process.wait(PATIENCE_SECONDS) == -number
    assert (listing(), read("old")) == ([name, "old"], b"old")


def test_ignored_hangup_stays_ignored():
    def ignore():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    with running("-o", "a.gz", stdin=subprocess.PIPE, preexec_fn=ignore) as process:
        process.stdin.write(TEXT)
        process.send_signal(signal.SIGHUP)
        process.stdin.close()
        assert process.wait(PATIENCE_SECONDS) == 0
    assert gzip.decompress(read("a.gz")) == TEXT


def test_output_that_appears_meanwhile_is_not_overwritten():
    os.mkfifo("a")
    with running("a") as process:
        with open("a", "wb") as fifo:
            fifo.write(TEXT)
            write("a.gz", b"theirs")
        assert process.wait(PATIENCE_SECONDS) == 1
    assert (listing(), read("a.gz")) == (["a", "a.gz"], b"theirs")


def test_input_that_changes_meanwhile_is_kept():
    write("a", TEXT)
    write("a.gz", b"old")
    with Terminal() as terminal:
        with running("a", stdin=terminal.device, stderr=terminal.device) as process:
            wait_until(lambda: b"?" in terminal.screen())
            write("new", b"new").replace("a")
            terminal.type(b"y\n")
            assert process.wait(PATIENCE_SECONDS) == 1
        assert b"changed" in terminal.screen()
    assert read("a") == b"new"


def test_output_is_synced_before_the_input_is_deleted():
    trace = ["strace", "-fo", "trace", "-e", "trace=/sync,/link,/rename"]
    if not shutil.which("strace") or subprocess.run([*trace, "true"]).returncode != 0:
        pytest.skip("needs strace")
    write("a", TEXT)
    call([*trace, *command("a")])
    calls = Path("trace").read_text()
    named, deleted = calls.index('a.gz"'), calls.index('"a"')
    assert "sync(" in calls[:named]
    assert "sync(" in calls[named:deleted]


@pytest.mark.parametrize(
    ("answer", "status"), [(b"y\n", 0), (b"Yes\n", 0), (b"n\n", 1), (b"\n", 1)]
)
def test_terminal_is_asked_before_overwriting(answer, status):
    write("a", TEXT)
    write("a.gz", b"old")
    with Terminal() as terminal:
        terminal.type(answer)
        assert "Overwrite" in bgzip("a", stdin=terminal.device, status=status).stderr
    assert (read("a.gz") == b"old") == Path("a").exists() == bool(status)


def test_compressed_data_avoids_terminals():
    with Terminal() as terminal:
        assert "terminal" in bgzip(input=b"text", stdout=terminal.device, status=1).stderr
        assert "terminal" in bgzip("-d", stdin=terminal.device, status=1).stderr
        assert terminal.screen() == b""
        bgzip("-d", input=pack(b"text"), stdout=terminal.device)
        wait_until(lambda: terminal.screen() == b"text")
        bgzip("-c", input=b"text", stdout=terminal.device)
        wait_until(lambda: b"\x1f\x8b" in terminal.screen())


def test_progress_is_shown_only_on_a_terminal():
    def drain_slowly(stderr, messages):
        options = {
            "stdout": subprocess.PIPE,
            "stderr": stderr,
            "env": os.environ | {"TERM": "xterm"},
        }
        with running("-dc", "a.gz", **options) as process:
            process.stdout.read(1)
            time.sleep(1.1)
            while process.stdout.read(1 << 20):
                pass
            assert process.wait(PATIENCE_SECONDS) == 0
            return messages(process)

    write("a.gz", PACKED * 200)
    with Terminal() as terminal, ThreadPoolExecutor() as pool:
        piped = pool.submit(drain_slowly, subprocess.PIPE, lambda process: process.stderr.read())
        screen = drain_slowly(terminal.device, lambda _: terminal.screen())
    assert piped.result() == b""
    assert b"%" in screen
    assert b"a.gz" in screen
    assert screen.endswith(b"\r\x1b[K")


def test_an_existing_output_keeps_its_mode(tmp_path):
    (tmp_path / "public").write_bytes(b"text")
    (tmp_path / "private").touch(0o600)
    bgzip("-o", tmp_path / "private", tmp_path / "public")
    assert gzip.decompress((tmp_path / "private").read_bytes()) == b"text"
    assert stat.S_IMODE((tmp_path / "private").stat().st_mode) == 0o600


@pytest.mark.parametrize("flag", ["-c", "-dc"])
def test_a_file_on_standard_input_is_used_up(tmp_path, flag):
    (tmp_path / "input").write_bytes(pack(table_text()))
    with (tmp_path / "input").open("rb", buffering=0) as file:
        bgzip(flag, stdin=file)
        assert file.read() == b""
