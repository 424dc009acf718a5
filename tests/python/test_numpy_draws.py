"""Large draws of breakeven.numpy's generators give NumPy's numbers, and leave NumPy's state."""

import numpy
import pytest

import breakeven as be
import breakeven.numpy as np

COUNT = 70_001
DRAWS = [
    lambda rng: rng.random(COUNT),
    lambda rng: rng.random(size=(7, 5000)),
    lambda rng: rng.uniform(-3, 0.7, numpy.int64(COUNT)),
    lambda rng: rng.uniform(low=1, high=2**60, size=COUNT),
]
LEFT_TO_NUMPY = [
    lambda rng: rng.random(COUNT, dtype="float32"),
    lambda rng: rng.uniform(-COUNT),
    lambda rng: rng.uniform(size=2, low=0, high=COUNT),
    lambda rng: rng.uniform([0, 1], 2, (COUNT, 2)),
    lambda rng: rng.uniform(1, 1, COUNT),
]


def check(draws, bits):
    ours, theirs = np.random.default_rng(bits(5)), numpy.random.default_rng(bits(5))
    for draw in draws:
        # Half of a 64-bit word stays behind for the next small integer.
        assert ours.integers(9, dtype="int32") == theirs.integers(9, dtype="int32")
        assert numpy.array_equal(draw(ours), draw(theirs))
    assert ours.random() == theirs.random()


@pytest.mark.sanitizer
def test_large_draws_are_numpys(device):
    check(DRAWS, numpy.random.PCG64)
    for draw in DRAWS[:2]:
        with be.explain() as report:
            draw(np.random.default_rng(0))
        assert not [step for step in report.steps if step.name.startswith("numpy.")]


def test_other_draws_and_generators():
    check(LEFT_TO_NUMPY, numpy.random.PCG64)
    check(DRAWS, numpy.random.PCG64DXSM)


@pytest.mark.parametrize(
    ("draw", "error"),
    [
        (lambda rng: rng.random((-300, -300)), ValueError),
        (lambda rng: rng.random(1e5), TypeError),
        (lambda rng: rng.random((1e5,)), TypeError),
        (lambda rng: rng.uniform(0, numpy.inf, COUNT), OverflowError),
    ],
)
def test_a_refused_draw_takes_no_numbers(draw, error):
    rng = np.random.default_rng(1)
    with pytest.raises(error):
        draw(rng)
    assert rng.random() == numpy.random.default_rng(1).random()
