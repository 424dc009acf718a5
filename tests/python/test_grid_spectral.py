"""Diffusion by Fourier transforms, against single steps and against exact powers."""

import itertools
from functools import partial

import mpmath
import numpy as np
import pytest

import breakeven as be

spectral = partial(be.grid.diffuse, method="spectral")


def sample(shape, dtype="float64"):
    return np.random.default_rng(0).random(shape).astype(dtype)


@pytest.mark.parametrize("points", [5, 9])
@pytest.mark.parametrize("edges", ["wrap", "reflect", ("wrap", "reflect")])
def test_equals_single_steps(device, edges, points):
    rules = [(0.25, 0.05, True), (0.9, 0.1, True), (1, 0, False), (0.1, 1.7, False), (0, 1, True)]
    shapes = [(1, 1), (1, 7), (6, 1), (2, 3, 8, 5)]
    for (rate, decay, clamp), shape, steps in itertools.product(rules, shapes, [0, 1, 6, 31]):
        u = sample(shape)
        options = {"clamp": clamp, "points": points, "edges": edges}
        expected = be.grid.diffuse(u, steps, rate, decay, **options, device="cpu")
        np.testing.assert_allclose(spectral(u, steps, rate, decay, **options), expected, atol=1e-14)


@pytest.mark.parametrize(("dtype", "bound"), [("float64", 2e-15), ("float32", 1e-6)])
@pytest.mark.wgsl
def test_a_trillion_steps(device, dtype, bound):
    steps, rate, decay = 10**12, 1e-11, 1e-12
    mode = np.cos(2 * np.pi * np.arange(16) / 16) * np.ones((4, 1))
    with mpmath.workdps(50):
        kept = 1 - mpmath.mpf(decay)
        gain = kept - mpmath.mpf(rate) * (1 - mpmath.cos(mpmath.pi / 8)) / 2
        expected = (float(kept**steps) + float(gain**steps) * mode) / 2
    result = spectral(((1 + mode) / 2).astype(dtype), steps, rate, decay)
    assert result.dtype == dtype
    np.testing.assert_allclose(result, expected, rtol=0, atol=bound)
    u = sample((30, 17), dtype)
    np.testing.assert_allclose(spectral(u, 2**63 - 1, decay=0), u.mean(), rtol=0, atol=bound)


@pytest.mark.wgsl
def test_dtypes_and_range(device):
    point = np.zeros((9, 9), "int8")
    point[0, 0] = 1
    assert spectral(point, 1).dtype == be.float64
    assert spectral(point, 1).min() == 0
    assert spectral(point.astype("float16"), 1)[0, 0] == np.float16(0.7)
    assert spectral(np.zeros((0, 3, 3)), 1).shape == (0, 3, 3)


@pytest.mark.parametrize(
    ("cell", "options", "words"),
    [
        (1.5, {}, "range from 1.5"),
        (np.nan, {}, "cannot clamp"),
        (0.5, {"rate": 0.9, "decay": 0.2}, "fall below 0"),
        (0.5, {"edges": ("wrap", "constant")}, "wrap"),
        (0.5, {"rate": 2, "clamp": False}, "unstable"),
        (0.5, {"method": "fast"}, "'fast'"),
    ],
)
def test_refusals(device, cell, options, words):
    with pytest.raises(ValueError, match=words):
        spectral([[cell]], 3, **options)
