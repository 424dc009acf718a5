import gzip
import sys

import numpy as np
import pytest
from installed import run
from PIL import Image

import breakeven as be
from breakeven._demo import pictures
from breakeven._demo.kmeans import reduce_colours


def demo(*arguments, **options):
    return run(sys.executable, "-m", "breakeven._demo", *arguments, **options)


@pytest.mark.parametrize("xp", [np, be])
def test_clusters_become_their_means(xp):
    def greys(*levels):
        return xp.asarray(np.repeat(np.float32(levels)[:, None], 3, axis=1))

    # No pixel is nearest to the third colour, which must not turn into NaN.
    reduced = reduce_colours(xp, greys(0, 10, 100, 120), greys(0, 10, 255), step_count=3)
    assert np.array_equal(np.asarray(reduced), np.asarray(greys(5, 5, 110, 110)))


def test_sample_photograph(tmp_path):
    text = demo("--pixels", "256,65536", "--output", tmp_path / "out.png").stdout
    for label in ["NumPy", "breakeven", "checked"]:
        assert text.count(f"\n  {label} ") == 2
    assert "ran on     cpu" in text
    with Image.open(tmp_path / "out.png") as result:
        assert len(result.getcolors()) == 16


@pytest.mark.parametrize(
    ("stored", "colour"),
    [
        (np.full((1, 1), 7, np.uint8), (7, 7, 7)),
        (np.full((1, 5000), 0x8000, np.uint16), (128, 128, 128)),
        (np.full((5000, 1, 4), (1, 2, 3, 255), np.uint8), (1, 2, 3)),
    ],
)
def test_plain_pictures_keep_their_colour(tmp_path, stored, colour):
    Image.fromarray(stored).save(tmp_path / "in.png")
    demo(tmp_path / "in.png", "--pixels", "100", "--output", tmp_path / "out.png")
    with Image.open(tmp_path / "out.png") as result:
        assert result.getcolors() == [(100, colour)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "No such file"),
        (b"", "not a picture"),
        (b"words", "not a picture"),
        (pictures.sample_path().read_bytes()[:5000], "truncated"),
    ],
    ids=["missing", "empty", "text", "truncated"],
)
def test_unreadable_pictures(tmp_path, content, cause):
    path = tmp_path / "in.jpg"
    if content is not None:
        path.write_bytes(content)
    message = demo(path, status=1).stderr
    assert message.startswith(f'demo: cannot read "{path}"')
    assert cause in message


def test_generated_reads():
    text = demo("--bytes", "1000,2000000").stdout
    assert "generated reads" in text
    for label in ["gzip", "breakeven", "ran on", "because", "checked"]:
        assert text.count(f"\n  {label} ") >= 2


@pytest.mark.parametrize("compress", [gzip.compress, be.bgzf.compress])
def test_own_reads(tmp_path, compress):
    path, packed = tmp_path / "own.gz", compress(b"@a\nACGT\n+\nIIII\n" * 1000)
    path.write_bytes(packed)
    text = demo(path, "--bytes", "150000").stdout
    assert "own.gz" in text
    assert "\n150 kB from" in text
    assert "--pixels" in demo(path, "--pixels", "9", status=2).stderr
    path.write_bytes(packed[:40])
    assert "truncated" in demo(path, status=1).stderr


def test_grids():
    text = demo("--sides", "1,100").stdout
    for label in ["NumPy", "breakeven", "ran on", "because", "checked"]:
        assert text.count(f"\n  {label} ") == 2


@pytest.mark.parametrize("pixels", ["0", "ten", "1,,2", "99999999999"])
def test_bad_sizes(pixels):
    assert pixels in demo("--pixels", pixels, status=2).stderr


def test_paths(tmp_path):
    assert demo("--paths", "30").stdout.count("\n  checked ") == 2
    (tmp_path / "a test").write_text("words")
    text = demo("--tree", tmp_path, "--paths", "20").stdout
    for part in ["2 entries", "2 are missing", "both count 1"]:
        assert part in text
    assert "No such file" in demo("--tree", tmp_path / "nope", status=1).stderr
