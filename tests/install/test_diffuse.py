"""`breakeven diffuse`, against SciPy and Pillow."""

import io
import os
import resource
import signal
import struct
import subprocess
import zlib

import numpy as np
import pytest
from bgzip_support import (
    PATIENCE_SECONDS,
    Terminal,
    call,
    listing,
    on_device,
    program,
    read,
    write,
)
from PIL import Image, ImageSequence
from scipy import ndimage

pytestmark = pytest.mark.usefixtures("empty_folder")
GRID = np.random.default_rng(1).random((13, 22))
FOR_EVER = "1e18"


@pytest.fixture(autouse=True)
def start(empty_folder):
    np.save("in.npy", GRID)


def diffuse(words, *more, **options):
    return call([program(), "diffuse", *words.split(), *more], **options)


def expected(u, steps, rate=0.25, decay=0.05, clamp=True, points=5, edges=("wrap",) * 2, value=0):
    near = np.ones((3, 3)) if points == 9 else np.array([[0.0, 1, 0], [1, 0, 1], [0, 1, 0]])
    near[1, 1] = 0
    u = u.astype(np.float64)
    for _ in range(steps):
        padded = u
        for axis, edge in enumerate(edges):
            width = [(0, 0)] * u.ndim
            width[axis - 2] = (1, 1)
            constant = {"constant_values": value} if edge == "constant" else {}
            padded = np.pad(padded, width, edge.replace("reflect", "symmetric"), **constant)
        around = ndimage.correlate(padded, near / near.sum(), axes=(-2, -1))[..., 1:-1, 1:-1]
        u = (1 - rate - decay) * u + rate * around
        u = u.clip(0, 1) if clamp else u
    return u


def pixels(name):
    with Image.open(name) as picture:
        return np.array(picture)


def frames(name, mode="L"):
    with Image.open(name) as animation:
        assert animation.info["loop"] == 0
        every = ImageSequence.Iterator(animation)
        return [(np.array(frame.convert(mode)), frame.info["duration"]) for frame in every]


def assert_shows(picture, values, top=255):
    np.testing.assert_allclose(picture, values * top, rtol=0, atol=0.51)


@pytest.mark.parametrize("device", ["cpu", "cuda"])
@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("", {}),
        ("--rate .5 --decay=1e-2 --points 9", {"rate": 0.5, "decay": 0.01, "points": 9}),
        ("--edges Reflect", {"edges": ("reflect", "reflect")}),
        ("--edges x=reflect", {"edges": ("wrap", "reflect")}),
        ("--edges constant,wrap --edge-value -3", {"edges": ("constant", "wrap"), "value": -3}),
        (
            "--edges wrap,constant --edge-value -3 --no-clamp",
            {"edges": ("wrap", "constant"), "value": -3, "clamp": False},
        ),
    ],
)
def test_rule(words, rule, device):
    on_device(device)
    result = diffuse(f"in.npy -o out.npy --steps 7 --device {device} {words}")
    assert (result.stdout, result.stderr) == (b"", "")
    np.testing.assert_allclose(np.load("out.npy"), expected(GRID, 7, **rule), atol=1e-13)


@pytest.mark.parametrize(
    ("stored", "words", "dtype"),
    [
        (">f4", "", "f4"),
        ("<f2", "", "f2"),
        (">i2", "", "f8"),
        ("?", "", "f8"),
        ("f8", "--dtype float32", "f4"),
        ("u1", "--dtype half", "f2"),
    ],
)
def test_batch_in_fortran_order_under_any_name(stored, words, dtype):
    u = np.asfortranarray(np.random.default_rng(2).integers(0, 2, (2, 3, 5, 7)).astype(stored))
    with open("in.png", "wb") as file:
        np.save(file, u)
    diffuse(f"in.png -o OUT.NPY -n 3 {words}")
    result = np.load("OUT.NPY")
    assert result.dtype == dtype
    np.testing.assert_allclose(result, expected(u, 3), atol=4 * np.finfo(dtype).eps)


@pytest.mark.parametrize("steps", ["1000", "01000", "1_000", "1,000", "1e3", "+1000", " 1000.0"])
def test_ways_to_type_a_count(steps):
    assert "\n1000 steps in" in diffuse("in.npy -o /dev/null --progress --steps", steps).stderr


def test_pipes_and_replacing_the_input():
    piped = diffuse("- -o - -n 2", input=read("in.npy")).stdout
    np.testing.assert_allclose(np.load(io.BytesIO(piped)), expected(GRID, 2))
    diffuse("in.npy -o in.npy -n 2")
    assert read("in.npy") == piped
    assert listing() == ["in.npy"]


@pytest.mark.parametrize(
    ("channels", "dtype"), [(0, "u1"), (2, "u1"), (3, "u1"), (4, "u1"), (0, "u2")]
)
def test_png_round_trip(channels, dtype):
    values = np.arange(256 * 256).reshape(256, 256).astype(dtype)
    if channels:
        values = np.stack([np.roll(values, 7 * at) for at in range(channels)], axis=-1)
    Image.fromarray(values).save("in.dat", "PNG")
    assert diffuse("- -o out.png -n 0", input=read("in.dat")).stderr == ""
    np.testing.assert_array_equal(pixels("out.png"), values, strict=True)


def chunk(body):
    return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))


def write_png(samples, bit_depth, colour_type, is_interlaced=False, chunks=b""):
    """Writes (y, x, channel) as in.png. Pillow writes few of the kinds that it reads."""
    adam7 = ["0088", "0488", "4084", "0244", "2042", "0122", "1021"]
    data = b""
    for code in adam7 if is_interlaced else ["0011"]:
        top, left, down, across = map(int, code)
        for row in samples[top::down, left::across]:
            bits = row.reshape(-1, 1) >> np.arange(bit_depth)[::-1] & 1
            data += b"\0" + np.packbits(bits).tobytes() if row.size else b""
    height, width, _ = samples.shape
    header = struct.pack(">IIBBBBB", width, height, bit_depth, colour_type, 0, 0, is_interlaced)
    body = chunk(b"IHDR" + header) + chunks + chunk(b"IDAT" + zlib.compress(data))
    write("in.png", b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND"))


@pytest.mark.parametrize("is_interlaced", [False, True])
@pytest.mark.parametrize(
    ("bit_depth", "shape"), [(1, (11, 13)), (2, (1, 1)), (4, (3, 2)), (8, (9, 1)), (16, (11, 13))]
)
def test_gray_png_of_any_depth(bit_depth, shape, is_interlaced):
    white = 2**bit_depth - 1
    samples = np.random.default_rng(0).integers(0, white + 1, (*shape, 1))
    write_png(samples, bit_depth, 0, is_interlaced)
    diffuse("in.png -o out.npy -n 0")
    np.testing.assert_array_equal(np.load("out.npy"), (samples[..., 0] / white).astype("float32"))


@pytest.mark.parametrize(
    ("bit_depth", "is_interlaced", "opacity"),
    [(1, False, b""), (4, True, b"\0\x80"), (8, True, b"")],
)
def test_png_with_a_palette(bit_depth, is_interlaced, opacity):
    random = np.random.default_rng(0)
    chunks = chunk(b"PLTE" + random.bytes(3 * 2**bit_depth))
    chunks += chunk(b"tRNS" + opacity) if opacity else b""
    write_png(random.integers(0, 2**bit_depth, (11, 13, 1)), bit_depth, 3, is_interlaced, chunks)
    with Image.open("in.png") as picture:
        colours = np.array(picture.convert("RGBA" if opacity else "RGB"))
    diffuse("in.png -o out.png -n 0")
    np.testing.assert_array_equal(pixels("out.png"), colours, strict=True)
    diffuse("in.png -o out.npy -n 0")
    luma = colours[..., :3] @ [0.299, 0.587, 0.114] / 255
    np.testing.assert_allclose(np.load("out.npy"), luma, atol=1e-7)


def test_png_of_16_bit_colours_keeps_its_depth():
    """Pillow cannot read all of its bits."""
    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", 1, 1, 16, 2, 0, 0, 0))
    pixel = struct.pack(">3H", 1, 40_001, 65_534)
    write_png(np.array([[[1, 40_001, 65_534]]]), 16, 2)
    diffuse("in.png -o out.png -n 0")
    assert header in read("out.png")
    # No filter changes a lone pixel.
    assert zlib.decompressobj().decompress(read("out.png").split(b"IDAT")[1])[1:] == pixel


def test_colours_diffuse_apart_and_opacity_stays():
    colours = np.random.default_rng(3).integers(0, 256, (9, 11, 4), np.uint8)
    Image.fromarray(colours).save("in.png")
    diffuse("in.png -o out.png -n 2")
    planes = np.moveaxis(pixels("out.png"), -1, 0)
    assert_shows(planes[:3], expected(np.moveaxis(colours, -1, 0)[:3] / 255, 2))
    np.testing.assert_array_equal(planes[3], colours[..., 3])
    diffuse("in.png -o out.npy -n 0")
    assert_shows(Image.fromarray(colours).convert("L"), np.load("out.npy"))


@pytest.mark.parametrize(
    ("words", "shown", "top"),
    [
        ("", GRID, 255),
        ("--bit-depth 16", GRID, 65535),
        ("--range -1,3", (GRID + 1) / 4, 255),
        ("--range 0.5..0", (1 - 2 * GRID).clip(0, 1), 255),
        ("--range auto", (GRID - GRID.min()) / np.ptp(GRID), 255),
        ("--shrink 13", np.array([[GRID[:, :13].mean(), GRID[:, 13:].mean()]]), 255),
    ],
)
def test_picture(words, shown, top):
    diffuse(f"in.npy -o out.png -n 0 {words}")
    assert_shows(pixels("out.png"), shown, top)


def test_animation_has_the_start_each_interval_and_the_end():
    diffuse("in.npy -o out.npy -n 7 --animation a.gif --every 3 --fps 30 --colormap grey")
    pictures, durations = zip(*frames("a.gif"), strict=True)
    assert_shows(pictures, np.array([expected(GRID, steps) for steps in (0, 3, 6, 7)]))
    assert durations == (30, 40, 30, 30)
    diffuse("in.npy -o plain.npy -n 7")
    assert read("plain.npy") == read("out.npy")


def test_last_frame_is_the_picture():
    diffuse("in.npy -o out.png -n 4 --animation a.gif --colormap ice --shrink 2 --range auto")
    assert pixels("out.png").shape == (7, 11, 3)
    np.testing.assert_array_equal(frames("a.gif", "RGB")[-1][0], pixels("out.png"))


@pytest.mark.parametrize(("steps", "count"), [(0, 1), (1000, 101), (250, 85)])
def test_animation_defaults(steps, count):
    np.save("in.npy", np.ones((1, 3, 2050)))
    diffuse(f"in.npy -o a.gif -n {steps}")
    shown = frames("a.gif")
    assert (len(shown), shown[0][0].shape, shown[0][1]) == (count, (1, 684), 50)


@pytest.mark.parametrize(
    ("values", "words", "warning"),
    [
        ((GRID * 255).astype("u1"), "-o out.npy -n 1", "--no-clamp"),
        ((GRID * 255).astype("u1"), "-o out.npy -n 1 --no-clamp", None),
        (GRID * 255, "-o out.png -n 0", "--range auto"),
        (GRID, "-o out.png -n 100", "--range auto"),
        (GRID * np.nan, "-o out.npy -n 1", "NaN"),
        (np.zeros((8, 8, 3)), "-o out.npy -n 1", "8 grids"),
        (np.zeros((0, 4)), "-o out.npy -n 1", None),
    ],
)
def test_warnings(values, words, warning):
    np.save("in.npy", values)
    messages = diffuse(f"in.npy {words}").stderr
    assert warning in messages if warning else messages == ""


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--rate 1.2", "unstable"),
        ("--rate nan", "finite"),
        ("--rate 0,25", "point"),
        ("--decay -1", "decay"),
        ("--steps -1", "at least 0"),
        ("--steps 1.000", "whole number"),
        ("--steps 1,5", "whole number"),
        ("--points 8", "5 or 9"),
        ("--edges torus", "reflect"),
        ("--edges wrap,wrap,wrap", "two"),
        ("--edge-value 1", "--edges constant"),
        ("--dtype int8", "float32"),
        ("--device abacus", "abacus"),
        ("--shrink 2", "PNG"),
        ("--every 2", "--animation"),
        ("--animation a.mp4", ".gif"),
        ("--animation a.gif --fps 60", "50"),
        ("--animation a.gif --colormap jet", "heat"),
        ("--animation a.gif --range 1,1", "differ"),
    ],
)
def test_bad_usage(words, message):
    assert message in diffuse(f"in.npy -o out.npy -n {FOR_EVER} {words}", status=2).stderr
    assert listing() == ["in.npy"]


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("in.npy", 2, "-o OUT"),
        ("in.npy -o out.jpg", 2, ".png"),
        ("in.npy -o absent/out.npy", 1, "absent/out.npy"),
        ("in.npy -o folder.npy", 1, "directory"),
        ("in.npy -o out.npy --animation absent/a.gif", 1, "absent/a.gif"),
        ("absent.npy -o out.npy", 1, "absent.npy"),
        ("folder.npy -o out.npy", 1, "directory"),
        ("text -o out.npy", 1, "neither"),
        ("cut.npy -o out.npy", 1, "cut.npy"),
        ("both.npz -o out.npy", 1, ".npz"),
        ("line.npy -o out.npy", 1, "(5,)"),
        ("batch.npy -o out.png", 1, "(2, 3, 3)"),
        ("batch.npy -o out.gif", 1, "(2, 3, 3)"),
    ],
)
def test_bad_files_are_refused_before_the_work(words, status, message):
    os.mkdir("folder.npy")
    write("text", b"1,2\n3,4\n")
    write("cut.npy", read("in.npy")[:-1])
    np.savez("both", GRID, GRID)
    np.save("line", np.ones(5))
    np.save("batch", np.ones((2, 3, 3)))
    before = listing()
    assert message in diffuse(f"{words} -n {FOR_EVER}", status=status).stderr
    assert listing() == before


def test_binary_output_avoids_terminals():
    with Terminal() as terminal:
        assert "terminal" in diffuse("in.npy -o - -n 1", stdout=terminal.device, status=2).stderr


@pytest.mark.parametrize("steps", [0, 50], ids=["output", "animation"])
def test_failed_write_changes_neither_file(steps):
    write("out.npy", b"old")
    result = diffuse(
        f"in.npy -o out.npy --animation a.gif -n {steps}",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
    )
    assert ("a.gif" if steps else "out.npy") in result.stderr
    assert (listing(), read("out.npy")) == (["in.npy", "out.npy"], b"old")


def test_interruption_leaves_nothing():
    words = f"diffuse in.npy -o out.npy --animation a.gif --progress -n {FOR_EVER}".split()
    with subprocess.Popen(
        [program(), *words],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert b"steps/s" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE_SECONDS) == -signal.SIGINT
    assert listing() == ["in.npy"]


def test_explain_names_the_device():
    np.save("in.npy", np.ones((512, 512)))
    report = diffuse("in.npy -o out.npy -n 8 --device cpu --explain").stderr
    assert any("diffuse" in line and "cpu" in line for line in report.splitlines())


def test_explain_sums_up_an_animation():
    rows = diffuse("in.npy -o out.gif -n 201 --every 2 --explain").stderr.splitlines()[1:]
    assert [row.split("  ")[0] for row in rows] == [
        "diffuse float64 (13, 22), 2 steps, 100 times",
        "diffuse float64 (13, 22), 1 step",
    ]
