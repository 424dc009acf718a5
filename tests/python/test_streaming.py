"""Results so large that the CPU stores them past its cache."""

import numpy as np
import pytest
from oracle import computed

import breakeven as be

SHAPE = (64, 2**20 + 3)


@pytest.fixture
def a():
    with be.use_device("cpu"):
        yield np.resize(np.arange(251, dtype="uint8"), SHAPE)


def test_a_new_array(a):
    x = computed(a)
    assert np.array_equal(np.asarray(x * x + 1), a * a + 1)


def test_a_write_touches_only_its_target(a):
    x = be.ones((SHAPE[0], SHAPE[1] + 10), dtype=be.uint8)
    x[:, 3:-7] = computed(a)
    x[:, 3:-7] += 1
    result = np.asarray(x)
    assert np.array_equal(result[:, 3:-7], a + 1)
    assert (result[:, :3] == 1).all()
    assert (result[:, -7:] == 1).all()
