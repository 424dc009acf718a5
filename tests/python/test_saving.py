"""A save that is killed, or finds the disk full, leaves the old file whole."""

import errno
import os
import resource
import signal
import traceback

import numpy as np
import pytest

import breakeven as be

pytestmark = pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")


def noise(seed):
    return np.random.default_rng(seed).bytes(300_000)


def save_index(seed):
    be.paths.Index.from_paths([f"{seed}/{number}" for number in range(2000)]).save("file")


def save_grid(seed):
    be.grid.Torus(np.full((100, 100), seed / 9), device="cpu").save("file")


def save_gz(seed):
    with be.bgzf.open("file", "wb", level=1) as file:
        file.write(noise(seed))


def save_gz_and_gzi(seed):
    with be.bgzf.open("file", "wb", level=1, index="file.gzi") as file:
        file.write(noise(seed)[seed * 70_000 :])


def save_gzi(seed):
    be.bgzf.write_index(f"../{seed}.gz", "file")


def status_with_room_for(size_bytes, save, at_the_limit):
    """Saves in a child whose files cannot grow further. Returns its errno, or minus its signal."""
    if (child := os.fork()) == 0:
        status = 255
        try:
            signal.signal(signal.SIGXFSZ, at_the_limit)
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, size_bytes))
            save(2)
            status = 0
        except OSError as error:
            status = error.errno if error.filename == "file" else 254
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(status)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@pytest.mark.parametrize("is_killed", [False, True], ids=["full", "killed"])
@pytest.mark.parametrize("save", [save_index, save_grid, save_gz, save_gz_and_gzi, save_gzi])
def test_the_old_file_is_whole(tmp_path, monkeypatch, save, is_killed):
    """SIGXFSZ ends a process as SIGKILL does, with no cleaning up, but at a byte that we choose."""
    for seed in (1, 2):
        (tmp_path / f"{seed}.gz").write_bytes(be.bgzf.compress(bytes(seed * 200_000)))
    (folder := tmp_path / "folder").mkdir()
    monkeypatch.chdir(folder)

    def contents():
        pattern = "file*" if is_killed else "*"
        return {path.name: path.read_bytes() for path in folder.glob(pattern)}

    save(2)
    new = contents()
    save(1)
    old = contents()
    assert old != new

    action = signal.SIG_DFL if is_killed else signal.SIG_IGN
    size_bytes = len(new["file"])
    for room_bytes in (0, size_bytes // 2, size_bytes - 1):
        status = status_with_room_for(room_bytes, save, action)
        assert status == (-signal.SIGXFSZ if is_killed else errno.EFBIG)
        assert contents() == old
    assert status_with_room_for(size_bytes, save, action) == 0
    assert contents() == new
