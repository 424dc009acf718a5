"""The switches by which benchmarks see what a technique buys."""

import numpy as np
import pytest
from oracle import computed, counter, switched

import breakeven as be
from breakeven._core import _testing

TECHNIQUES = ["fusion", "pooling", "vector loads", "overlap", "batching", "last stage on gpu"]


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_results_do_not_depend_on_a_technique(gpu, technique):
    a = np.arange(1_200_003, dtype="float64")
    x = be.asarray(a)
    packed = be.bgzf.compress(a[:30_000].tobytes())
    with switched(technique, False), be.use_device(gpu):
        assert np.array_equal(x * 2 + 1, a * 2 + 1)
        assert float(be.sum(x + 1)) == np.sum(a + 1)
        assert np.asarray(be.bgzf.decompress(packed)).tobytes() == a[:30_000].tobytes()


def test_without_fusion_each_op_is_a_task(gpu):
    x = computed(np.ones(100), device=gpu)
    before = counter("tasks")
    with switched("fusion", False):
        be.eval(abs(x * 2) + 1)
    assert counter("tasks") == before + 3


def test_the_last_stage_can_be_left_to_the_cpu(gpu):
    x = computed(np.ones(100_000), device=gpu)
    with switched("last stage on gpu", False), be.explain() as report:
        assert float(be.sum(x)) == 100_000
    assert [step.device for step in report.steps] == [gpu, be.Device("cpu")]


def test_without_batching_each_block_is_a_launch():
    packed = be.bgzf.compress(bytes(200_000))
    with be.use_device(_testing.simulate_device(False)):
        try:
            _testing.inject_fault("launch", 3)
            be.bgzf.decompress(packed)
            with switched("batching", False), pytest.raises(be.DeviceError, match="launch"):
                be.bgzf.decompress(packed)
        finally:
            _testing.inject_fault("reset", 0)


def test_an_unknown_switch_is_named():
    with pytest.raises(ValueError, match="warp drive"):
        _testing.set_switch("warp drive", False)
