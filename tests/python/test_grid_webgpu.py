"""Diffusion on WebGPU with no help from the CPU: each kind of shader, and the adapter's limits."""

import numpy as np
import pytest
from grid_oracle import noise

import breakeven as be
from breakeven.grid import Torus, diffuse

MIXED = {"points": 9, "edges": ("reflect", "constant"), "edge_value": 0.5, "clamp": False}


def check(device, u, steps, **rule):
    result = np.asarray(diffuse(u, steps, 0.7, 0.01, device=device, **rule))
    expected = np.asarray(diffuse(u, steps, 0.7, 0.01, device="cpu", **rule))
    assert (result.shape, result.dtype) == (u.shape, u.dtype)
    np.testing.assert_allclose(result, expected, 0, 4 * np.finfo(u.dtype).eps)


@pytest.fixture
def small_bindings(narrow):
    narrow(16384, 8)


@pytest.mark.parametrize("rule", [{}, MIXED], ids=["plain", "mixed"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("remainder", [0, 1])
def test_any_shape_and_steps(webgpu, remainder, dtype, rule):
    random = np.random.default_rng(0)
    for seed in range(10):
        count, height, quarters, steps = random.integers(1, (3, 130, 40, 20)).tolist()
        width = 4 * quarters - remainder * (1 + seed % 3)
        check(webgpu, 1.5 * noise((count, height, width), dtype, seed) - 0.25, steps, **rule)


@pytest.mark.parametrize("shape", [(1031, 1028), (200, 5301)])
def test_large_tiles(webgpu, shape):
    check(webgpu, noise(shape), 31)


def test_float16_is_rounded_as_on_the_cpu(webgpu):
    u = np.arange(2**16, dtype="uint16").view("float16")
    u = u[np.isfinite(u)].reshape(-1, 64)
    for decay in (0, 0.25, 0.5):
        ours, theirs = (diffuse(u, 2, 0, decay, clamp=False, device=on) for on in (webgpu, "cpu"))
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.usefixtures("small_bindings")
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [
        ((301, 100), "float32"),
        ((2, 5, 1300), "float32"),
        ((37, 20, 24), "float32"),
        ((3, 301, 99), "float16"),
    ],
)
def test_more_than_a_binding_holds(webgpu, shape, dtype):
    for steps in (1, 11):
        for edges in ("wrap", "reflect"):
            check(webgpu, noise(shape, dtype), steps, edges=edges)


@pytest.mark.usefixtures("small_bindings")
def test_refusals(webgpu):
    with pytest.raises(be.DeviceError, match="no float64"):
        diffuse(noise((4, 4), "float64"), 1, device=webgpu)
    with pytest.raises(be.DeviceError, match="binds at most"):
        diffuse(noise((4, 2000)), 1, device=webgpu)
    torus = Torus.zeros((1, 2), device=webgpu)
    with pytest.raises(be.DeviceError, match="no kernel"):
        torus.find_pattern([[0]])
    with be.use_device("cpu"):
        assert torus.find_pattern([[0]]).tolist() == [[0, 0], [0, 1]]


def test_the_spectral_method(webgpu):
    u = noise((2, 16, 8))
    result = diffuse(be.asarray(u, device=webgpu), 30, edges="reflect", method="spectral")
    assert result.device == webgpu
    np.testing.assert_allclose(result, diffuse(u, 30, edges="reflect", device="cpu"), 0, 1e-6)


@pytest.mark.parametrize("scale", [1, 1e-30, 1e30])
def test_similarity(webgpu, scale):
    u, v = noise((50, 60)), noise((50, 60), seed=1) - 0.3
    cosine = np.vdot(u, v) / np.linalg.norm(u) / np.linalg.norm(v)
    assert Torus(u * scale, device=webgpu).similarity(v) == pytest.approx(cosine, rel=1e-5)


def test_a_torus_is_painted_and_drawn(webgpu):
    pictures = []
    for device in (webgpu, "cpu"):
        torus = Torus.zeros((90, 120), device=device)
        torus.activate_radius(2, -3, 40)
        torus.activate_radius(0, 0, np.inf, 0.1)
        torus.activate_radius(50, 50, 5, 1e300)
        torus.step(40)
        torus[-2:3, 5] = 1
        torus.step(3)
        pictures.append(np.asarray(be.grid.render(torus.array, shrink=2, colormap="gray")))
        assert torus.array.resident_on == (device,)
    assert pictures[0].max() > 20
    np.testing.assert_allclose(*pictures, 0, 1)
