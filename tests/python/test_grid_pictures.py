"""Rendering grids, and streams of frames."""

import io

import numpy as np
import pytest
from grid_oracle import assert_same_bits, counter, noise
from PIL import Image

from breakeven.grid import Torus, diffuse, render, to_png

pytestmark = pytest.mark.wgsl

LEVELS = np.arange(256)[None, :] / 255


def decoded(png):
    return np.asarray(Image.open(io.BytesIO(png)))


@pytest.mark.parametrize("shrink", [1, 2, 7, 150, 2**63 - 1])
def test_pixels_are_means(device, shrink):
    u = noise((300, 140)).T
    expected = [
        [u[y : y + shrink, x : x + shrink].mean(dtype="float64") for x in range(0, 300, shrink)[:9]]
        for y in range(0, 140, shrink)
    ]
    picture = np.asarray(render(u, shrink=shrink))
    assert (picture.shape, picture.dtype) == ((-(-140 // shrink), -(-300 // shrink)), "float32")
    np.testing.assert_allclose(picture[:, :9], expected, 1e-6)
    corner = u[139 // shrink * shrink :, 299 // shrink * shrink :]
    assert picture[-1, -1] == pytest.approx(corner.mean(dtype="float64"))


def test_colormaps(device):
    for name, middle in [("heat", [255, 129, 0]), ("ice", [1, 128, 255]), ("GRAY", [128] * 3)]:
        colours = np.asarray(render(LEVELS, colormap=name))[0]
        assert colours.dtype == "uint8"
        assert colours[[0, 128, 255]].tolist() == [[0] * 3, middle, [255] * 3]
        assert (np.diff(colours.sum(1, dtype=int)) > 0).all()


def test_range_of_values(device):
    def grays(values, dtype="float32", **look):
        return render(np.array([values], dtype), colormap="gray", **look)[0, :, 0].tolist()

    assert grays([np.nan, -np.inf, -1, 0.2, 2, np.inf]) == [0, 0, 0, 51, 255, 255]
    assert grays([-10, 0, 40], "int8", low=-10, high=40) == [0, 51, 255]
    assert grays([0, 0.25, 1], "float16", low=1, high=0) == [255, 191, 0]
    assert grays([0, 1e-30], high=1e-60) == [0, 255]


def test_png(device):
    u = noise((33, 47))
    assert_same_bits(decoded(to_png(LEVELS)), np.arange(256, dtype="uint8")[None, :])
    look = {"colormap": "heat", "shrink": 2}
    assert_same_bits(decoded(to_png(u, **look)), render(u, **look))


@pytest.mark.parametrize(
    ("shape", "shown"), [((4, 8), (256, 512)), ((300, 400), (300, 400)), ((2, 1500), (1, 500))]
)
def test_a_notebook_gets_a_sensible_size(shape, shown):
    torus = Torus.zeros(shape)
    torus[:2, :3] = 1
    picture = decoded(torus._repr_png_())
    assert picture.shape == (*shown, 3)
    assert (picture[0, 0].tolist(), picture[-1, -1].tolist()) == ([255] * 3, [0] * 3)


@pytest.mark.parametrize("function", [render, to_png])
def test_bad_looks(function):
    for arguments, text in [
        ({"colormap": "jet"}, 'colormap must be .* not "jet"'),
        ({"shrink": 0}, "shrink must be 1 or more"),
        ({"low": 1}, "low and high"),
        ({"high": np.nan}, "low and high"),
        ({"u": np.zeros((2, 2, 2))}, "two axes"),
    ]:
        with pytest.raises(ValueError, match=f"^{function.__name__}: .*{text}"):
            function(**{"u": LEVELS} | arguments)


@pytest.mark.parametrize("shape", [(5, 7), (200, 300)])
@pytest.mark.parametrize("look", [{}, {"colormap": "ice", "shrink": 3, "high": 0.5}])
def test_frames(device, shape, look):
    u = noise(shape)
    torus = Torus(u)
    frames = list(torus.frames(3, 4, **look))
    assert [frame.resident_on for frame in frames] == [("cpu",)] * 4
    for index, frame in enumerate(frames, 1):
        assert_same_bits(frame, render(diffuse(u, 3 * index), **look))
        frame[...] = 0
    assert list(torus.frames(count=0)) == []
    assert torus.step_count == 12
    assert_same_bits(torus, diffuse(u, 12))


@pytest.mark.parametrize("shape", [(5, 7), (200, 300)])
def test_the_torus_stands_at_the_last_frame_and_changes_show(device, shape):
    torus, twin = Torus(noise(shape)), Torus(noise(shape))
    changes = {
        1: lambda each: each.activate(0, 0),
        2: lambda each: each.step(1),
        5: lambda each: each.set_rule(decay=0),
        8: lambda each: each.activate_radius(1, 1, 3),
        11: lambda each: each.fill(0.5),
    }
    for index, frame in zip(range(14), torus.frames(2), strict=False):
        twin.step(2)
        assert_same_bits(frame, twin)
        assert_same_bits(torus, twin)
        for each in (torus, twin):
            changes.get(index, id)(each)
    assert torus.step_count == twin.step_count == 29


def test_only_the_pictures_travel(gpu):
    torus = Torus(noise((400, 400)), device=gpu)
    before = counter("downloaded_bytes")
    frames = [np.asarray(frame) for frame in torus.frames(2, 5, colormap="heat", shrink=4)]
    assert counter("downloaded_bytes") - before == sum(frame.nbytes for frame in frames) == 150_000
