"""Mistakes and mishaps that must not cost data."""

import gzip
import os
import subprocess
import sys

import pytest
from bgzf_files import EOF_BLOCK, pack

import breakeven as be

pytestmark = pytest.mark.wgsl

TEXT = b"".join(b"line %d\n" % number for number in range(30_000))
PACKED = pack(TEXT)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "data.gz").write_bytes(PACKED)
    return tmp_path / "data.gz"


def test_an_index_cannot_replace_its_data(path):
    os.symlink(path, link := path.with_name("link"))
    with pytest.raises(ValueError, match="same file"):
        be.bgzf.write_index(path, link)
    for target in (path, path.with_name("new.gz")):
        with pytest.raises(ValueError, match="same file"):
            be.bgzf.open(target, "wb", index=target)
    assert (path.read_bytes(), sorted(os.listdir(path.parent))) == (PACKED, ["data.gz", "link"])


def test_a_descriptor_s_name_keeps_its_redirection(path):
    with path.open("ab") as appended:
        for folder in ("/dev/fd", "/proc/self/fd"):
            with be.bgzf.open(f"{folder}/{appended.fileno()}", "wb") as file:
                file.write(b"more")
    assert gzip.decompress(path.read_bytes()) == TEXT + b"moremore"


@pytest.mark.parametrize("mode", ["wb", "wt"])
@pytest.mark.parametrize("ending", ["raise KeyboardInterrupt", "1 / 0", "file.abandon()", "pass"])
def test_an_open_writer_is_completed_only_if_all_went_well(path, mode, ending):
    content = b"new" if mode == "wb" else "new"
    script = (
        f"import breakeven as be; file = be.bgzf.open({str(path)!r}, {mode!r}); "
        f"file.write({content!r}); {ending}"
    )
    subprocess.run([sys.executable, "-c", script], capture_output=True, check=False)
    assert gzip.decompress(path.read_bytes()) == (b"new" if ending == "pass" else TEXT)
    assert os.listdir(path.parent) == ["data.gz"]


def test_a_child_leaves_an_exclusive_name_taken(run_script):
    script = """
        import os, sys
        import breakeven as be
        file = be.bgzf.open("x.gz", "xb")
        if os.fork() == 0:
            file.abandon()
            sys.exit()
        os.wait()
        print(os.path.exists("x.gz"))
    """
    assert run_script(script) == "True"


@pytest.mark.parametrize(
    ("old", "cause"), [(PACKED[:-5000], "truncated"), (TEXT, "not gzip")], ids=["cut", "text"]
)
def test_appending_does_not_hide_damage(path, old, cause):
    path.write_bytes(old)
    with pytest.raises(be.bgzf.FormatError, match=cause):
        be.bgzf.open(path, "ab")
    assert path.read_bytes() == old


@pytest.mark.parametrize(
    "old", [PACKED.removesuffix(EOF_BLOCK), gzip.compress(TEXT)], ids=["no EOF block", "gzip"]
)
def test_appending_to_whole_members(path, old):
    path.write_bytes(old)
    with be.bgzf.open(path, "ab") as file:
        file.write(b"more")
    assert gzip.decompress(path.read_bytes()) == TEXT + b"more"


@pytest.mark.parametrize("whole_lines", [False, True])
def test_chunks_yield_what_precedes_damage(device, path, whole_lines):
    path.write_bytes(PACKED[:-100])
    good = TEXT[: len(TEXT) // 60_000 * 60_000]
    chunks = be.bgzf.chunks(path, whole_lines=whole_lines)
    assert next(chunks).tobytes() == (good[: good.rindex(b"\n") + 1] if whole_lines else good)
    with pytest.raises(be.bgzf.FormatError, match="truncated"):
        next(chunks)


def test_writing_takes_no_device(path):
    with pytest.raises(ValueError, match="device"):
        be.bgzf.open(path, "wb", device="cpu")


@pytest.mark.parametrize("call", ["be.bgzf.read(Slow())", "be.bgzf.open(Slow(), 'wb').close()"])
def test_a_daemon_thread_may_be_in_a_callback_at_the_exit(run_script, call):
    script = f"""
        import threading, time
        import breakeven as be

        class Slow:
            def read(self, _=None):
                inside.set()
                while True:
                    time.sleep(0.001)

            write = read

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        inside = threading.Event()
        threading.Thread(target=lambda: {call}, daemon=True).start()
        time.slow_exit = SlowExit()
        print(inside.wait(60))
    """
    assert run_script(script) == "True"
