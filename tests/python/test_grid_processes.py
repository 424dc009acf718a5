"""Grids with threads, signals, fork and exit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from grid_oracle import assert_same_bits, noise

from breakeven.grid import Torus, diffuse


def test_threads_lose_no_step_and_no_write(device):
    for shape in [(8, 8), (150, 150)]:
        stepped, written = Torus(noise(shape), decay=0), Torus.zeros(shape, rate=0, decay=0)

        def work(_, stepped=stepped, written=written):
            for frame in stepped.frames(2, 16):
                stepped.step()
                written.step(2)
                written.activate(1, 1, 1 / 128)
                assert frame.shape == stepped.array.shape

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
        assert_same_bits(stepped, diffuse(noise(shape), 192, decay=0))
        assert np.asarray(written).sum() == written[1, 1] == 0.5


def test_a_tiny_grid_is_planned_only_for_many_steps(run_script):
    script = """
    import breakeven as be
    be._core._testing.simulate_device(True)
    torus = be.grid.Torus.zeros((16, 16))
    for _ in range(1000):
        torus.activate_radius(0, 0, 3)
        torus.step(10)
    counters = be._core._testing.counters()
    print(counters["gpu_starts"], counters["tasks"])
    with be.explain() as report:
        be.grid.diffuse(torus, 1000)
    print(*(f"{step.device}, as {step.reason}" for step in report.steps))
    """
    counts, reason = run_script(script).splitlines()
    assert counts == "0 0"
    assert reason.startswith("cpu, as ") and "simulated:0 would take" in reason


def test_a_gpu_that_cannot_compile_leaves_the_slices_short(run_script):
    script = """
    import os, signal
    import breakeven as be
    from breakeven._core import _testing

    u = be.ones((2048, 2048), dtype=be.float32)
    be.eval(u)
    be.zeros(1, device=_testing.simulate_device(True))
    _testing.inject_fault("compile", 0)

    def stop_after_a_slice(*_):
        if report.steps:
            print(report.steps[0].name.split()[-2], flush=True)
            os._exit(0)

    with be.explain() as report:
        signal.signal(signal.SIGALRM, stop_after_a_slice)
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        be.grid.diffuse(u, 10**15)
    """
    # One that was cut for the simulated device would have over 100,000 steps.
    assert 0 < int(run_script(script).split()[0]) < 20_000


def test_endless_work_can_be_interrupted_forked_and_left(run_script):
    script = """
    import os, signal
    import breakeven as be

    def interrupt(work):
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        try:
            work()
        except KeyboardInterrupt:
            print("interrupted")

    signal.signal(signal.SIGALRM, signal.default_int_handler)
    with be.use_device("cpu"):
        endless, brief = (be.grid.Torus(be.ones((200, 200))) for _ in range(2))
    interrupt(lambda: be.grid.diffuse(brief, 10**15))
    interrupt(lambda: next(brief.frames(10**15)))
    endless.step(10**15)
    interrupt(lambda: endless[0, 0])
    brief.step(10)
    if (child := os.fork()) == 0:
        del endless
        brief.step(10)
        os._exit(abs(brief[0, 0] - 0.95**20) > 1e-12)
    print(os.waitpid(child, 0)[1], brief.step_count)
    """
    assert run_script(script).split() == ["interrupted"] * 3 + ["0", "10"]
