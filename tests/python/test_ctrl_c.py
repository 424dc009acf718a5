"""Ctrl-C stops long work and leaves all in order, and exit does not wait for it."""

import pytest

PRELUDE = """
import os, signal, threading, time
import numpy as np, breakeven as be, breakeven.numpy as bnp

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.alarm(20)

def press_ctrl_c_in(work):
    '''Presses it once this process has been busy for a while, however loaded the machine is.'''
    is_over = threading.Event()

    def press(start=time.process_time()):
        while time.process_time() < start + 0.05 and not is_over.is_set():
            time.sleep(0.005)
        if not is_over.is_set():
            os.kill(os.getpid(), signal.SIGINT)

    thread = threading.Thread(target=press)
    try:
        thread.start()
        work()
        is_over.set()
        thread.join()
        print("finished")
    except KeyboardInterrupt:
        print("interrupted", flush=True)

def endless():
    return be.sum(be.sin(be.arange(1e7)[:, None] + be.arange(1e6)))
"""


@pytest.mark.parametrize("threads", ["1", "2"])
def test_work_of_many_minutes_is_stopped(run_script, threads):
    script = """
ones = be.ones((1000, 1000), dtype=be.float32)
line = be.asarray(np.ones(3_000_000))
wide = be.asarray(np.zeros((2000, 2000), "int64"))
be.eval(ones, line, wide)
total = endless()
for work in [
    lambda: float(total),
    lambda: be.eval(total),
    lambda: np.asarray(be.max(be.exp(line[:, None] * line[:100_000]), axis=1)),
    lambda: be.eval(be.broadcast_to(wide[0], (2000, 20_000, 2000)).sum(axis=(1, 2))),
    lambda: np.asarray(bnp.asarray(total)),
    lambda: be.signal.convolve(line, line[:2_000_000], method="direct"),
]:
    press_ctrl_c_in(work)
print(float(be.sum(ones @ ones)) == 1e9)
"""
    output = run_script(PRELUDE + script, BREAKEVEN_DEVICE="cpu", BREAKEVEN_THREADS=threads)
    assert output.split() == ["interrupted"] * 6 + ["True"]


def test_stopped_work_is_computed_when_it_is_read_again(run_script):
    """Whether or not the signal comes in time, the answers are the same."""
    script = """
a = np.random.default_rng(0).integers(0, 3, (2500, 2500)).astype("float32")
x = be.asarray(a)
product = x @ x.T + 1
packed = be.bgzf.compress(a[:100], level=1) * 200
for work in [lambda: be.eval(product), lambda: be.sort(x), lambda: be.bgzf.decompress(packed)]:
    press_ctrl_c_in(work)
assert np.array_equal(np.asarray(product) @ np.ones(2500), a @ a.sum(0, "float64") + 2500)
assert np.array_equal(x, a)

counts = be.zeros(4_000_000, dtype=be.int32)[1:]
def count():
    while True:
        counts[...] += 1
press_ctrl_c_in(count)
assert int(counts.min()) == int(counts.max()), "a write was left half done"
"""
    assert len(run_script(PRELUDE + script, BREAKEVEN_DEVICE="cpu").split()) == 4


def test_compressing_is_stopped_and_leaves_no_file(run_script):
    script = """
text = np.random.default_rng(0).integers(0, 4, 2**20, "uint8").tobytes() * 200
def write():
    with be.bgzf.open("out.gz", "wb", level=7, threads=1) as file:
        try:
            file.write(text)
        finally:
            print(len(text) > sum(entry.stat().st_size for entry in os.scandir()) * 10)
press_ctrl_c_in(write)
print(os.listdir())
"""
    assert run_script(PRELUDE + script).split() == ["True", "interrupted", "[]"]


def test_only_the_main_thread_and_pythons_own_handler_stop_work(run_script):
    script = """
def spin():
    while True:
        pass

def finite():
    print(int(be.sum((be.arange(20_000)[:, None] + be.arange(10_000)) & 1)))

press_ctrl_c_in(lambda: float(endless()))
press_ctrl_c_in(spin)
finite()

thread = threading.Thread(target=finite)
press_ctrl_c_in(lambda: (thread.start(), spin()))
thread.join()

signal.signal(signal.SIGINT, lambda *_: None)
press_ctrl_c_in(finite)

signal.signal(signal.SIGINT, signal.default_int_handler)
time.sleep(0.01)
press_ctrl_c_in(lambda: float(endless()))
"""
    words = run_script(PRELUDE + script, BREAKEVEN_DEVICE="cpu").split()
    assert sorted(words) == ["100000000"] * 3 + ["finished"] + ["interrupted"] * 4


def test_exit_abandons_background_work_that_no_one_asks_for(run_script):
    last_handler = "import atexit; atexit.register(lambda: print(float(wanted.result())))"
    script = """
be.eval_async(endless())
wanted = be.eval_async(be.sum(be.ones(10**6) * 2))
"""
    assert run_script(last_handler + PRELUDE + script, BREAKEVEN_DEVICE="cpu") == "2000000.0"


def test_exit_while_a_daemon_thread_multiplies(run_script):
    script = """
x = be.ones((2000, 2000))
def forever():
    while True:
        be.eval(x @ x)
threading.Thread(target=forever, daemon=True).start()
start = time.process_time()
while time.process_time() < start + 0.2:
    time.sleep(0.005)
print("done")
"""
    assert run_script(PRELUDE + script, BREAKEVEN_DEVICE="cpu") == "done"


def test_a_product_that_is_cut_up_to_be_stoppable_is_exact(run_script):
    script = """
random = np.random.default_rng(0)
a, b = (random.integers(-3, 4, (n, 800)).astype("float32") for n in (2901, 2500))
probe = random.integers(1, 1000, 2500).astype("float64")
for left, right in [(a, b.T), (np.asfortranarray(a), b.T.copy())]:
    product = np.asarray(be.asarray(left, copy=False) @ be.asarray(right, copy=False))
    print(np.array_equal(product @ probe, a @ (probe @ b)))
"""
    output = run_script(PRELUDE + script, BREAKEVEN_DEVICE="cpu", BREAKEVEN_THREADS="1")
    assert output.split() == ["True", "True"]
