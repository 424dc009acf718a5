"""Pickles, workers, signals and other users."""

import copy
import pickle

import pytest
from path_trees import as_list, make_tree

from breakeven.paths import FormatError, Index

PATHS = [f"images/{n % 10}/{n}.jpg" for n in range(1000)]


def test_a_built_index_pickles_as_its_bytes():
    index = Index.from_paths(PATHS)
    data = pickle.dumps(index)
    assert as_list(pickle.loads(data).lookup(PATHS)) == as_list(index.lookup(PATHS))
    assert copy.copy(index) is copy.deepcopy(index) is index
    with pytest.raises(FormatError):
        pickle.loads(data.replace(b"999.jpg", b"999.png")).verify()


def test_an_opened_index_pickles_as_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Index.from_paths(PATHS).save("first")
    (tmp_path / "latest").symlink_to("first")
    index = Index.open("latest")
    (tmp_path / "latest").unlink()
    monkeypatch.chdir("/")
    data = pickle.dumps(index)
    assert len(data) < 200 + len(str(tmp_path))
    assert as_list(pickle.loads(data).lookup(PATHS)) == as_list(index.lookup(PATHS))

    Index.from_paths([path.replace("999", "xyz") for path in PATHS]).save(tmp_path / "first")
    for stale in (data, pickle.dumps(index)):
        with pytest.raises(ValueError, match="first' was replaced"):
            pickle.loads(stale)
    (tmp_path / "first").unlink()
    with pytest.raises(FileNotFoundError):
        pickle.loads(data)


def test_workers(run_script, tmp_path):
    (tmp_path / "work.py").write_text(
        "def work(index, paths):\n"
        "    later = index.lookup_async(paths).result()\n"
        "    return index.lookup(paths).tobytes(), later.tobytes(), index.count('7')\n"
    )
    script = """
        import multiprocessing, os
        from concurrent.futures import ProcessPoolExecutor
        from breakeven.paths import Index
        from work import work

        paths = [f"images/{n % 10}/{n}.jpg" for n in range(50_000)]
        built = Index.from_paths(paths)
        built.save("saved")
        expected = work(built, paths)
        for method in ("fork", "spawn"):
            with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
                for index in (built, Index.open("saved")):
                    assert pool.submit(work, index, paths).result() == expected

        pending = built.lookup_async(paths)
        if os.fork() == 0:
            os._exit(work(built, paths) != expected or pending.result().tobytes() != expected[0])
        print(os.wait()[1])
        built.lookup_async(paths)  # Is still under way at the exit.
    """
    assert run_script(script, BREAKEVEN_THREADS="2") == "0"


@pytest.mark.parametrize("ending", ["pass", "await_some_and_leave()"])
def test_requests_may_be_waiting_at_the_exit(run_script, ending):
    script = f"""
        import asyncio, threading
        from breakeven.paths import Index

        def ask():
            index = Index.from_paths(paths)  # Only the requests keep it alive.
            return [index.lookup_async(batch) for batch in [paths, "a/1"] * 20]

        def keep_asking():
            while True:
                ask()[-1].result()

        def await_some_and_leave():
            async def main():
                await asyncio.wait(map(asyncio.ensure_future, ask()), timeout=0)

            asyncio.run(main())

        paths = [f"a/{{n}}" for n in range(5000)]
        threading.Thread(target=keep_asking, daemon=True).start()
        kept = ask()
        ask()
        print("asked")
        {ending}
    """
    assert run_script(script) == "asked"


def test_lists_start_a_gpu_once_that_would_have_paid(run_script):
    script = """
        import breakeven as be
        from breakeven._core import _testing
        from breakeven.paths import Index

        _testing.simulate_device(True)
        paths = [b"a"] * 100_000
        index = Index.from_paths(paths[:1])

        def step():
            with be.explain() as report:
                index.lookup(paths)
            return report.steps[0]

        assert "packing" in step().reason
        print(any("packing" not in step().reason for _ in range(1000)))
    """
    assert run_script(script, BREAKEVEN_THREADS="1") == "True"


def test_ctrl_c_stops_a_build(run_script):
    script = """
        import os, signal, threading
        from breakeven.paths import Index

        def feed():
            with open("pipe", "wb", buffering=0) as pipe:
                pipe.write(b"a/b\\n" * 100_000)  # Returns once the build is reading.
                os.kill(os.getpid(), signal.SIGINT)
                try:
                    while True:
                        pipe.write(b"a/b\\n" * 1000)
                except BrokenPipeError:
                    pass

        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.mkfifo("pipe")
        threading.Thread(target=feed).start()
        try:
            Index.from_list("pipe")
        except KeyboardInterrupt:
            print("stopped")
    """
    assert run_script(script) == "stopped"


def test_a_daemon_thread_may_be_building_at_the_exit(run_script):
    script = """
        import threading, time
        from breakeven.paths import Index

        def linger(entry_count):
            building.set()
            while True:
                time.sleep(0.001)

        class SlowExit:
            def __del__(self, sleep=time.sleep):
                sleep(0.05)

        building = threading.Event()
        options = {"paths": ["a"], "on_progress": linger}
        threading.Thread(target=Index.from_paths, kwargs=options, daemon=True).start()
        time.slow_exit = SlowExit()
        print(building.wait())
    """
    assert run_script(script) == "True"


def test_unreadable_directories(run_script):
    script = """
        import errno, os, tempfile, warnings
        import breakeven as be
        from breakeven.paths import IncompleteWarning, Index

        if os.geteuid() == 0:
            os.seteuid(65534)  # Root can read everything.
        with tempfile.TemporaryDirectory(dir="/tmp") as root:
            os.mkdir(f"{root}/open")
            for number in range(12):
                os.mkdir(f"{root}/shut{number}", 0)
            problems = []
            index = Index.scan(root, on_problem=problems.append)
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                Index.scan(root)
        os.seteuid(os.getuid())

        assert {type(problem) for problem in problems} == {PermissionError}
        assert sorted(problem.filename for problem in problems) == sorted(
            f"{root}/shut{number}" for number in range(12)
        )
        assert {(each.category, each.filename) for each in caught} == {
            (IncompleteWarning, "<string>")
        }
        assert len(caught) == 11 and "2 more" in str(caught[-1].message)
        assert "shut" in str(caught[0].message)

        assert index.lookup("shut0/x") == -errno.EACCES
        assert index.lookup("open/x") == -errno.ENOENT
        assert index.stat("shut0").is_unreadable and not index.stat("open").is_unreadable
        assert index.totals().unreadable_count == 12
        errors = []
        assert [path for path, _, _ in index.walk(onerror=errors.append)] == ["/", "/open"]
        print(len(errors), repr(errors[0]), errors[0].filename)
    """
    assert run_script(script) == "12 PermissionError(13, 'Permission denied') /shut0"


def test_callbacks_may_use_the_library(tmp_path):
    other, found = Index.from_paths(PATHS), []
    Index.scan(
        make_tree(tmp_path, ["a/b"]),
        on_progress=lambda _: found.append(min(as_list(other.lookup(PATHS * 100)))),
    )
    assert min(found) > 0
