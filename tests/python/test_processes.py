"""Threads, background work, fork and exit."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import LARGE, assert_same, ordinary

import breakeven as be
import breakeven.numpy as bnp

# Work that lasts far longer than any test, and needs no memory.
ENDLESS = "be.sum(be.sin(be.arange(1e7, device='cpu')[:, None] + be.arange(1e6, device='cpu')))"

GPU_LIBRARIES = """
    def gpu_libraries():
        with open("/proc/self/maps") as maps:
            names = ("libcuda", "libnvrtc", "libcublas")
            return {line.split()[-1] for line in maps if any(name in line for name in names)}
"""

FORK = """
    import os, signal
    import numpy as np, breakeven as be

    def in_child(work):
        child = os.fork()
        if child == 0:
            signal.alarm(60)
            work()
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0

    def compute():
        x = be.asarray(np.ones((700, 700), "float32"))
        assert float(be.max(be.abs(x) + 1)) == 2
        assert float(be.eval_async(x @ x).result()[0, 0]) == 700
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_small_work_loads_neither_numpy_nor_the_gpu(run_script):
    script = """
    import sys, breakeven as be
    x = be.arange(10.0)
    for _ in range(20_000):
        x = be.sin(x) + x.sum() * 0
    repr(x), float(x @ x)
    print("numpy" in sys.modules, gpu_libraries(), be._core._testing.counters()["gpu_starts"])
    """
    assert run_script(GPU_LIBRARIES + script) == "False set() 0"


@pytest.mark.skipif(sys.platform != "linux", reason="sets the affinity")
def test_threads_follow_the_affinity(run_script):
    script = """
        import os
        os.environ.pop("BREAKEVEN_THREADS", None), os.environ.pop("OMP_NUM_THREADS", None)
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        import breakeven as be
        print(be._core._thread_count())
    """
    assert run_script(script) == "1"


def test_threads_share_pending_arrays(device):
    a = ordinary(LARGE, "int32")
    shared = be.asarray(a) * 3

    def work(seed):
        with be.use_device(device):
            for step in range(10):
                own = shared + (seed + step)
                own[::2] -= 1
                assert int(own.sum()) == (a * 3 + seed + step).sum() - (LARGE + 1) // 2
                assert int(shared[step] + seed) == a[step] * 3 + seed

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


@pytest.mark.parametrize("size", [8, LARGE])
def test_threads_write_their_own_rows_of_one_array(device, size):
    x = be.zeros((4, size), dtype=be.int32)

    def work(row):
        for _ in range(20):
            x[row] += row
            be.eval(x)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert_same(x, np.zeros((4, size), "int32") + np.int32([[0], [20], [40], [60]]))


def write_slice(x, part, value):
    x[part] += value - x[part]


def write_indices(x, part, value):
    x[np.arange(x.size)[part]] = value


def write_mask(x, part, value):
    mask = np.zeros(x.size, bool)
    mask[part] = True
    x[mask] = value


def write_masked_view(x, part, value):
    write_mask(x[part.start :], slice(0, None, part.step), value)


def write_on_host(x, part, value):
    np.asarray(x)[part] = value


@pytest.mark.parametrize("xp", [be, bnp], ids=["arrays", "drop-in"])
@pytest.mark.parametrize("name", ["cpu", "simulated:0"])
@pytest.mark.parametrize("is_lent", [False, True], ids=["own", "lent"])
def test_threads_keep_each_others_writes(xp, name, is_lent):
    writers = [write_slice, write_indices, write_mask, write_mask, write_masked_view, write_on_host]
    x = xp.zeros(50_000, dtype="int32")
    loan = np.asarray(x) if is_lent else x

    def work(number):
        part = slice(number, None, len(writers))
        with be.use_device(name):
            for value in range(1, 40):
                writers[number](x, part, value)
                time.sleep(0)
                assert np.all(np.array(loan[part]) == value), writers[number]

    with ThreadPoolExecutor(len(writers)) as threads:
        list(threads.map(work, range(len(writers))))


def test_long_work_releases_the_gil():
    x = be.asarray(ordinary(2_000_000), device="cpu")
    go, ran = threading.Event(), threading.Event()
    thread = threading.Thread(target=lambda: go.wait() and ran.set())
    thread.start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # Now the other thread runs only if we let go of our own accord.
    try:
        go.set()
        for _ in range(1000):
            be.eval(be.sin(x))
            if ran.is_set():
                break
        assert ran.is_set()
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_eval_async_computes_the_arrays_as_they_were(device):
    a = ordinary(LARGE)
    x = be.asarray(a)
    y, z = x * 2, x.max()
    future = be.eval_async(y, z)
    x[...] = 0
    assert [id(array) for array in future.result()] == [id(y), id(z)]
    assert future.done()
    assert y.resident_on
    assert_same(y, a * 2)
    assert be.eval_async(z).result(timeout=60) is z
    assert be.eval_async().result() == ()


def test_a_future_raises_what_the_work_raised():
    future = be.eval_async(be.ones(2**55, device="cpu") + 1)
    for _ in range(2):
        with pytest.raises(MemoryError):
            future.result()


def test_waiting_can_time_out_and_be_interrupted(run_script):
    script = f"""
        import os, signal, threading, breakeven as be
        signal.signal(signal.SIGINT, signal.default_int_handler)
        future = be.eval_async({ENDLESS})
        try:
            future.result(timeout=0.01)
        except TimeoutError:
            print("timed out", future.done())
        try:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
            future.result()
        except KeyboardInterrupt:
            print("interrupted", flush=True)
        os._exit(0)
    """
    assert run_script(script) == "timed out False\ninterrupted"


def test_exit_with_work_in_flight(run_script, place):
    script = """
        import threading, numpy as np, breakeven as be
        shared = be.asarray(np.ones(10**6), copy=False)
        imported = be.from_dlpack(np.ones(10**6))
        view, capsule = np.asarray(shared + 1), (shared * 2).__dlpack__()
        started = threading.Semaphore(0)

        def forever():
            while True:
                be.eval(be.sin(shared) + be.asarray(np.ones(10**6), copy=False))
                started.release()

        for _ in range(2):
            threading.Thread(target=forever, daemon=True).start()
        started.acquire()
        x = be.asarray(np.ones(10**6))
        futures = [be.eval_async(be.cos(x * index)) for index in range(10)]
        print("done")
    """
    assert run_script(script, BREAKEVEN_DEVICE=str(place)) == "done"


def test_fork_while_other_threads_work(run_script):
    script = """
    import threading
    compute()
    stop = threading.Event()

    def keep_working():
        x = be.ones(10**6, device="cpu")
        while not stop.is_set():
            be.eval_async(be.sin(x)), be.eval(be.cos(x))

    thread = threading.Thread(target=keep_working, daemon=True)
    thread.start()
    for _ in range(5):
        in_child(compute)
    stop.set()
    thread.join()
    compute()
    print("done")
    """
    assert run_script(FORK + script) == "done"


def test_fork_after_the_gpu_was_used(run_script, cuda):
    script = """
    only_there = be.ones(10**6, device="cuda") * 2
    be.eval(only_there)
    on_host = be.asarray(np.ones(10**7, "float32"))
    be.eval(on_host.to_device("cuda"))

    def child():
        compute()
        assert float(on_host.max()) == 1
        for use in (lambda: np.asarray(only_there), lambda: be.ones(3, device="cuda")):
            try:
                use()
            except be.DeviceError as error:
                print("fork" in str(error), flush=True)

    in_child(child)
    print(float(only_there.max()))
    """
    assert run_script(FORK + script).split() == ["True", "True", "2.0"]


@pytest.mark.parametrize("delay_seconds", [0, 0.02, 0.1, 0.3])
def test_fork_while_the_gpu_is_starting(run_script, cuda, delay_seconds):
    script = f"""
    import threading, time
    thread = threading.Thread(target=lambda: be.eval(be.sin(be.ones(1000, device="cuda"))))
    thread.start()
    time.sleep({delay_seconds})
    in_child(compute)
    thread.join()
    print(float(be.ones(1000, device="cuda").sum()))
    """
    assert run_script(FORK + script) == "1000.0"


@pytest.mark.parametrize("earlier", ["", "import numpy.random"])
def test_importing_leaves_slow_modules_until_they_are_used(run_script, earlier):
    script = f"""
        import sys
        {earlier}
        import breakeven as be
        import breakeven.numpy as np
        names = ["bgzf", "grid", "paths", "sparse"]
        assert not [name for name in [*names, "numpy.random"] if "breakeven." + name in sys.modules]
        assert set(names) < set(dir(be)) and "random" in dir(np)
        print(*(getattr(be, name).__name__ for name in names[:2]), np.random.__name__)
    """
    assert run_script(script) == "breakeven.bgzf breakeven.grid breakeven.numpy.random"


@pytest.mark.parametrize("key", [slice(1, 1000), np.arange(1, 1000)], ids=["slice", "indices"])
def test_a_write_on_a_gpu_sends_back_no_other_part_of_shared_memory(gpu, key):
    """That would undo what another thread has written there meanwhile."""
    memory = np.zeros(LARGE, "int32")
    x = be.asarray(memory, copy=False)
    before = be._core._testing.counters()["downloaded_bytes"]
    with be.use_device(gpu), be.explain() as report:
        x[key] = be.arange(999, dtype=be.int32) * 2
    assert be._core._testing.counters()["downloaded_bytes"] - before < 999 * 32
    assert [step.device for step in report.steps if "multiply" in step.name] == [gpu]
    assert_same(be.asarray(memory), np.pad(np.arange(999, dtype="int32") * 2, (1, LARGE - 1000)))
