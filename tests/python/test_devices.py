"""Choosing devices, and what happens when one fails."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from oracle import LARGE, assert_same, computed, ordinary

import breakeven as be
from breakeven._core import _testing


@pytest.fixture
def simulated():
    yield _testing.simulate_device(False)
    _testing.inject_fault("reset", 0)


def test_device_names():
    assert be.devices()[0] == "cpu"
    assert str(be.Device("CUDA")) == "cuda:0"
    assert be.Device("cuda") == "cuda" != be.Device("cuda:1")
    assert be.Device("cpu") not in ("nonsense", None)
    assert pickle.loads(pickle.dumps(be.Device("cuda:1"))) in {"cuda:1"}
    assert be.zeros(1).device == "auto"


def test_to_device(gpu):
    a = ordinary(100)
    x = be.asarray(a)
    y = x.to_device(gpu)
    assert y.device == gpu
    assert gpu in y.resident_on
    assert y.to_device(gpu) is y
    y += 1
    be.eval(y)
    assert y.resident_on == (gpu,)
    assert_same(x, a)
    assert_same(y.to_device("cpu"), a + 1)


def test_a_pending_array_is_nowhere():
    y = be.asarray(ordinary(LARGE), device="cpu") + 1
    assert y.resident_on == ()
    be.eval(y)
    assert y.resident_on == ("cpu",)


def test_priority_of_argument_scope_and_operands(gpu):
    x, on_cpu = be.ones(3, device=gpu), be.ones(3, device="cpu")
    for result in (x + be.ones(3), x + np.ones(3), x.sum(), x[1:], be.zeros_like(x), x @ [1, 2, 3]):
        assert result.device == gpu
    with pytest.raises(ValueError, match=f"^add: .*{gpu}.*cpu"):
        x + on_cpu
    with be.use_device("cpu"):
        assert (x + on_cpu).device == be.zeros_like(x).device == "cpu"
        explicit = [
            be.ones(3, device=gpu),
            be.full(3, np.float32(1), device=gpu),
            be.asarray([1], dtype=be.int8, device=gpu),
            be.asarray([np.ones(2), np.ones(2)], device=gpu),
            be.asarray(np.ones(3), dtype=be.int8, device=gpu),
            be.asarray(x, copy=True, device=gpu),
        ]
    assert {array.device for array in explicit} == {gpu}


def test_scopes_nest_and_belong_to_their_thread(simulated):
    outer = be.use_device(simulated)
    with outer, ThreadPoolExecutor(1) as pool:
        with pytest.raises(KeyError), be.use_device("cpu"), outer, be.use_device("auto"):
            assert be.zeros(1).device == "auto"
            raise KeyError
        assert be.zeros(1).device == simulated
        assert pool.submit(lambda: be.zeros(1).device).result() == "auto"
    assert be.zeros(1).device == "auto"
    assert be.use_device("cpu")(lambda: be.zeros(1).device)() == "cpu"


def test_a_missing_device_is_an_error():
    with pytest.raises(be.DeviceError, match="cuda"), be.use_device("cuda:99"):
        pass
    assert be.zeros(1).device == "auto"


def test_the_environment_sets_the_default(run_script):
    script = """
        import breakeven as be
        other = be.ones(2, device=be._core._testing.simulate_device(False))
        print(be.ones(2).device, (other + [1, 2]).device)
    """
    assert run_script(script, BREAKEVEN_DEVICE="cpu") == "cpu simulated:0"


@pytest.mark.parametrize("variable", ["BREAKEVEN_DEVICE", "BREAKEVEN_THREADS"])
def test_a_bad_setting_is_named(run_script, variable):
    script = """
        import breakeven as be
        try:
            be.eval(be.sin(be.ones(10**6)))
        except ValueError as error:
            print(error)
    """
    message = run_script(script, **{variable: "plenty"})
    assert variable in message
    assert "plenty" in message


@pytest.mark.parametrize("operation", ["allocate", "launch"])
def test_a_failed_write_is_reported_and_never_applied_twice(simulated, operation):
    a = ordinary(LARGE)
    x = computed(a, device=simulated)
    kept = x.copy()
    x += 1
    be.release_memory()
    _testing.inject_fault(operation, 0)
    try:
        be.eval(x)
    except (be.DeviceError, MemoryError) as error:
        assert "simulated" in str(error)
    else:
        assert operation == "allocate"  # It is tried again once the pools are trimmed.
    assert_same(x, a + 1)
    assert_same(kept, a)


def test_data_lost_with_its_device_raises_on_every_read(simulated):
    x = be.ones(LARGE, device=simulated) * 2
    be.eval(x)
    _testing.inject_fault("lose", 0)
    for read in (np.asarray, be.Array.tolist, np.asarray):
        with pytest.raises(be.DeviceError, match="simulated"):
            read(x)
    assert float(be.ones(LARGE).sum()) == LARGE


def test_pooled_memory_is_given_up_before_an_allocation_fails(simulated):
    be.release_memory()
    _testing.set_simulated_capacity(_testing.counters()["device_live_bytes"] + 48 * 2**20)
    for size_mebibytes in (30, 20, 36):
        x = be.ones(size_mebibytes * 2**20, dtype=be.int8, device=simulated) + 1
        be.eval(x)
        assert x.resident_on == (simulated,)
        del x
    with pytest.raises(MemoryError, match="simulated"):
        be.eval(be.ones(2**28, dtype=be.int8, device=simulated) + 1)
