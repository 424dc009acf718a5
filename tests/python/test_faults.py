"""Every workload on a device that fails at each of its steps in turn, or is too small."""

import contextlib
import itertools
import os
import time

import numpy as np
import pytest
from workloads import WORKLOADS

import breakeven as be
from breakeven._core import _testing

FAULTS = ["allocate", "fill", "copy", "compile", "launch", "crash"]
# So fast that the planner sends even the smallest work there.
UNBEATABLE = 1e9


@pytest.fixture
def simulated():
    limit = _testing.set_immediate_limit(-1)
    yield _testing.simulate_device(False)
    _testing.simulate_device(False)
    _testing.inject_fault("reset", 0)
    _testing.set_immediate_limit(limit)


def live_bytes():
    counters = _testing.counters()
    return counters["host_live_bytes"], counters["device_live_bytes"]


def assert_no_more_than(limits):
    """A torus's thread lets go of it a moment after its last step."""
    deadline = time.monotonic() + 30
    while any(map(int.__gt__, live_bytes(), limits)):
        assert time.monotonic() < deadline, f"{live_bytes()} bytes are live, after {limits}"
        time.sleep(0.001)


def reset():
    _testing.inject_fault("reset", 0)
    _testing.set_simulated_speed(UNBEATABLE)


def errors_of_each_fault(work, operation):
    """Has each `operation` of `work` fail in turn. Nothing may leak, and a retry has to succeed."""
    reset()
    work()
    before, errors = live_bytes(), []
    for successes in itertools.count():
        reset()
        fault_count = _testing.counters()["faults"]
        _testing.inject_fault(operation, successes)
        try:
            work()
        except (be.DeviceError, MemoryError) as error:
            errors.append(f"{type(error).__name__}: {error}")
            if operation in ("fill", "crash"):
                reset()
            work()
        _testing.finish_purchases()
        if _testing.counters()["faults"] == fault_count:
            break
    assert successes > 0, "the work never reached the device"
    assert_no_more_than(before)
    return errors


@pytest.mark.parametrize("operation", FAULTS)
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_named_device_answers_or_says_why(simulated, name, operation):
    errors = errors_of_each_fault(be.use_device(simulated)(WORKLOADS[name]), operation)
    kind = "MemoryError" if operation == "fill" else "DeviceError"
    assert [text for text in errors if not text.startswith(kind) or "simulated:0" not in text] == []
    if operation == "allocate":
        assert errors == [], "an allocation is tried again"


@pytest.mark.parametrize("operation", FAULTS)
@pytest.mark.parametrize("name", WORKLOADS)
def test_automatic_placement_fails_only_if_data_is_out_of_reach(simulated, name, operation):
    _testing.simulate_device(True)
    errors = errors_of_each_fault(WORKLOADS[name], operation)
    excuse = {"copy": "a copy failed", "crash": "held only by simulated:0"}.get(operation)
    assert [text for text in errors if excuse is None or excuse not in text] == []


@pytest.mark.parametrize("successes", range(3))
def test_a_failed_copy_leaves_shared_memory_in_charge(simulated, successes):
    memory, other = np.ones(100), np.ones(100)
    x, y = be.asarray(memory, copy=False), be.asarray(other, copy=False)
    _testing.inject_fault("copy", successes)
    with be.use_device(simulated):
        with pytest.raises(be.DeviceError, match="a copy failed"):
            x += y
        memory[0], other[1] = 5, 7
        x += y
    assert memory.tolist() == x.tolist() == [6, 8] + [2] * 98


@pytest.mark.parametrize("name", WORKLOADS)
def test_work_that_does_not_fit_runs_on_the_cpu(simulated, name):
    _testing.simulate_device(True)
    for capacity_bytes in (0, 10_000, 50_000, 250_000):
        reset()
        _testing.set_simulated_capacity(capacity_bytes)
        WORKLOADS[name]()


@pytest.mark.skipif(
    "BREAKEVEN_TEST_FULL_GPU" not in os.environ,
    reason="takes all of the GPU's memory: set BREAKEVEN_TEST_FULL_GPU, and run it alone",
)
@pytest.mark.parametrize("free_mebibytes", [0, 100])
def test_another_library_has_filled_the_gpu(cuda, free_mebibytes):
    runtime = pytest.importorskip("cupy").cuda.runtime
    a = np.arange(50_000_000, dtype="int32")
    resident = be.asarray(a[:1_000_000], device=cuda) + 0
    be.eval(resident)
    resident = resident.to_device("auto")
    be.release_memory()
    spare = runtime.malloc(free_mebibytes << 20)
    blocks = []
    for power in range(38, 19, -1):
        with contextlib.suppress(runtime.CUDARuntimeError):
            while True:
                blocks.append(runtime.malloc(1 << power))
    runtime.free(spare)
    try:
        x, square = be.asarray(a), be.ones((6000, 6000), dtype=be.float32)
        with pytest.raises(MemoryError, match="cuda:0"), be.use_device(cuda):
            be.eval(x + 1)
        with be.explain() as report:
            for _ in range(3):
                assert float(be.min(square @ square)) == 6000
        products = [step for step in report.steps if "matmul" in step.name]
        assert [str(step.device) for step in products] == ["cpu"] * 3, report
        assert int(be.max(be.sort(-x) + resident[-1])) == 999_999
        for work in WORKLOADS.values():
            work()
            with contextlib.suppress(MemoryError, be.DeviceError), be.use_device(cuda):
                work()
    finally:
        for block in blocks:
            runtime.free(block)
    with be.use_device(cuda):
        for work in WORKLOADS.values():
            work()
