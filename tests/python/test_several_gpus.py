"""Naming one GPU of several, and choosing among them, on two simulated ones."""

import contextlib

import numpy as np
import pytest
from oracle import LARGE, assert_same, ordinary

import breakeven as be
from breakeven._core import _testing

FIRST, SECOND = be.Device("simulated:0"), be.Device("simulated:1")
# Far ahead of the CPU, and of any real GPU that this machine has.
FAST = 1e6


@contextlib.contextmanager
def setting_up(index):
    _testing.select_simulated_device(index)
    try:
        yield _testing
    finally:
        _testing.select_simulated_device(0)


@pytest.fixture(autouse=True)
def two_gpus():
    def set_up_both(are_automatic):
        for index in range(2):
            with setting_up(index) as gpu:
                gpu.simulate_device(are_automatic)
                gpu.inject_fault("reset", 0)
                gpu.set_simulated_speed(FAST if are_automatic else 1)

    set_up_both(True)
    yield
    set_up_both(False)


def held_by(device, values):
    x = be.asarray(values, device=device) + 0
    be.eval(x)
    return x.to_device("auto")


def devices_of_steps(x, count=1):
    with be.explain() as report:
        for _ in range(count):
            x = x * 3 + 1
            be.eval(x)
    return [step.device for step in report.steps]


def test_each_is_named_and_arrays_move_between_them():
    a = ordinary(LARGE, "int32")
    x = be.asarray(a, device="simulated:1") * 2
    be.eval(x)
    assert x.resident_on == (SECOND,)
    y = x.to_device("simulated:0") + 1
    be.eval(y)
    assert y.resident_on == (FIRST,)
    with pytest.raises(ValueError, match=r"simulated:1.*simulated:0"):
        x + y
    with be.use_device(SECOND):
        y[1:] += x[1:]
    assert_same(y[1:], a[1:] * 4 + 1)


def test_only_one_is_started_unasked():
    with setting_up(1) as gpu:
        gpu.set_simulated_speed(10 * FAST)
    starts = _testing.counters()["gpu_starts"]
    assert set(devices_of_steps(be.asarray(ordinary(LARGE)), 20)) == {FIRST}
    _testing.finish_purchases()
    assert _testing.counters()["gpu_starts"] == starts + 1


def test_one_that_was_named_serves_in_place_of_the_first():
    be.zeros(1, device=SECOND)
    assert devices_of_steps(be.asarray(ordinary(LARGE))) == [SECOND]


@pytest.mark.parametrize("fault", ["start", "lose"])
def test_the_next_serves_if_the_first_cannot(fault):
    _testing.inject_fault(fault, 0)
    assert devices_of_steps(be.asarray(ordinary(LARGE)), 3)[-1] == SECOND


def test_work_follows_its_data():
    # A kernel that only one of them has compiled would decide instead.
    arrays = {device: held_by(device, ordinary(LARGE)) for device in (FIRST, SECOND)}
    for device, x in arrays.items():
        with be.use_device(device):
            devices_of_steps(x, 2)
    for device, x in arrays.items():
        assert set(devices_of_steps(x, 20)) == {device}


@pytest.mark.parametrize("index", [0, 1])
def test_the_faster_is_chosen_unless_it_is_too_small(index):
    faster, slower = (FIRST, SECOND)[index], (SECOND, FIRST)[index]
    for device in (FIRST, SECOND):
        be.zeros(1, device=device)
    with setting_up(index) as gpu:
        gpu.set_simulated_speed(10 * FAST)
        assert devices_of_steps(be.asarray(ordinary(LARGE))) == [faster]
        gpu.set_simulated_capacity(LARGE)
        assert devices_of_steps(be.asarray(ordinary(LARGE))) == [slower]


def test_losing_one_leaves_the_other_its_arrays():
    a = ordinary(LARGE)
    lost, kept = held_by(FIRST, a), held_by(SECOND, a)
    _testing.inject_fault("lose", 0)
    with pytest.raises(be.DeviceError, match="held only by simulated:0"):
        np.asarray(lost + kept)
    assert_same(kept * 2, a * 2)


def test_a_cuda_device_that_is_not_there_is_an_error(cuda):
    count = sum(str(device).startswith("cuda") for device in be.devices())
    assert float(be.ones(LARGE, device=f"cuda:{count - 1}").sum()) == LARGE
    with pytest.raises(be.DeviceError, match=f"cuda:{count}.*has {count} CUDA device"):
        be.ones(3, device=f"cuda:{count}")
