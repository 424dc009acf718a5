"""CUDA gives the CPU's bits, at sizes and with plans that only a real GPU reaches."""

import numpy as np
import pytest

import breakeven as be


def random_grid(shape, dtype="float32"):
    return np.random.default_rng(1).random(shape, dtype=np.float32).astype(dtype)


def diffused(u, steps, device, **rule):
    return np.asarray(be.grid.diffuse(u, steps, device=device, **rule))


def assert_same_bits(actual, expected):
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits), expected.view(bits))


@pytest.mark.sanitizer
@pytest.mark.parametrize(
    ("shape", "dtype", "steps", "rule"),
    [
        ((3, 5, 7), "float32", 9, {}),
        ((64, 64), "float64", 3, {"points": 9, "edges": "constant"}),
        ((67, 260), "float32", 1, {}),
        ((67, 131), "float16", 1, {"edges": "reflect"}),
        ((2, 67, 260), "float32", 21, {}),
        ((67, 259), "float32", 10, {"edges": ("reflect", "constant"), "edge_value": 0.5}),
        ((67, 259), "float16", 4, {"points": 9}),
        ((67, 260), "float64", 5, {"clamp": False}),
    ],
)
def test_each_kind_of_kernel(cuda, shape, dtype, steps, rule):
    u = random_grid(shape, dtype)
    assert_same_bits(diffused(u, steps, cuda, **rule), diffused(u, steps, "cpu", **rule))


@pytest.mark.parametrize("shape", [(2048, 2048), (8191, 8209), (100, 512, 512), (1, 3_000_001)])
def test_large_grids(cuda, shape):
    u = random_grid(shape)
    assert_same_bits(diffused(u, 101, cuda), diffused(u, 101, "cpu"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_cells_fade_through_the_subnormals(cuda, dtype):
    ramp = np.linspace(0, 256, 2048, dtype=dtype) * np.finfo(dtype).smallest_normal
    u = random_grid((2048, 2048), dtype) * ramp
    expected = diffused(u, 48, "cpu")
    assert 0.05 < np.mean(expected == 0) < 0.95
    assert_same_bits(diffused(u, 48, cuda), expected)


def test_tilings_on_trial_change_nothing(cuda):
    u = random_grid((4096, 4096))
    expected = be.asarray(diffused(u, 96, "cpu"), device=cuda)
    resident = be.asarray(u, device=cuda)
    for _ in range(5000):
        assert be.all(be.grid.diffuse(resident, 96) == expected)


def test_a_grid_of_more_than_two_billion_cells(cuda):
    period = random_grid((47, 47), "float16")
    result = diffused(np.tile(period, (1000, 1000)), 9, cuda)
    expected = np.tile(diffused(period, 9, "cpu"), (2, 1000))
    assert_same_bits(result[:94], expected)
    assert_same_bits(result[-94:], expected)
