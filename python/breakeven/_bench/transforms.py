"""The sections on Fourier transforms and convolution."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.race import against_best
from breakeven._bench.records import Case
from breakeven._bench.timing import Contender, measure

Shape = tuple[int, ...]
Loader = Callable[[], Callable[..., Any]]  # What it returns has NumPy arrays go in and out.

TRANSFORMS: list[tuple[str, Shape, str]] = [
    ("fft", (64,), "complex128"),
    ("fft", (4096,), "complex128"),
    ("fft", (2**22,), "complex64"),
    ("fft", (100_003,), "complex128"),
    ("rfft", (1_000_000,), "float64"),
    ("rfft", (4096, 1024), "float32"),
    ("fft2", (512, 512), "float64"),
    ("rfft2", (4096, 4096), "float32"),
    ("irfft2", (1024, 513), "complex128"),
    ("fftn", (128, 128, 128), "complex64"),
]
CONVOLUTIONS: list[tuple[Shape, Shape, str]] = [
    ((100,), (5,), "float64"),
    ((1_000_000,), (9,), "float32"),
    ((1_000_000,), (1001,), "float64"),
    ((100_000,), (100_000,), "float64"),
    ((2048, 2048), (5, 5), "float32"),
    ((1024, 1024), (63, 63), "float32"),
]
MOST_DIRECT_PRODUCTS = 2e9  # Beyond it, direct methods take seconds and cannot win.


def _sample(shape: Shape, dtype: str) -> NDArray[Any]:
    real, imaginary = np.random.default_rng(0).standard_normal((2, *shape), dtype=np.float32)
    return np.asarray(real + 1j * imaginary if "complex" in dtype else real, dtype)


def _scipy(module: str, name: str, **options: Any) -> Callable[..., Any]:
    function = getattr(libraries.import_peer(f"scipy.{module}"), name)
    if module == "fft":
        return partial(function, workers=-1)
    set_workers = libraries.import_peer("scipy.fft").set_workers

    def call(*arrays: Any) -> Any:
        with set_workers(-1):
            return function(*arrays, **options)

    return call


def _cupy(module: str, name: str) -> Callable[..., Any]:
    library = libraries.cupy()
    function = getattr(libraries.import_peer(module), name)
    return lambda *arrays: library.download(function(*map(library.upload, arrays)))


def _checker(expected: NDArray[Any]) -> Callable[[Any], None]:
    tolerance = 1000 * np.finfo(expected.dtype).eps * abs(expected).max()

    def check(result: Any) -> None:
        result = np.asarray(result)
        if result.shape != expected.shape or not abs(result - expected).max() <= tolerance:
            raise ValueError("the result is wrong")

    return check


def _race(
    title: str,
    function: Callable[..., be.Array],
    peers: dict[str, Loader],
    arrays: list[Any],
    quick: bool,
) -> Case:
    """The first peer gives the answer that all are checked against."""
    check = _checker(next(iter(peers.values()))()(*arrays))

    def ours(load: libraries.Loader) -> Contender:
        return Contender(
            lambda arrays: np.asarray(function(*arrays)), lambda: arrays, check, load().context
        )

    def theirs(load: Loader) -> Contender:
        function = load()
        return Contender(lambda arrays: function(*arrays), lambda: arrays, check)

    return against_best(title, ours, {name: partial(theirs, peers[name]) for name in peers}, quick)


def _text(shape: Shape) -> str:
    return "x".join(map(str, shape))


def _by_numpy(a: NDArray[Any], b: NDArray[Any]) -> Any:
    shape, axes = np.add(a.shape, b.shape) - 1, range(a.ndim)
    padded = [1 << int(length).bit_length() for length in shape]
    spectrum = np.fft.rfftn(a, padded, axes) * np.fft.rfftn(b, padded, axes)
    return np.fft.irfftn(spectrum, padded, axes)[tuple(map(slice, shape))]


def with_transfers(quick: bool) -> Iterator[Case]:
    loaders: dict[str, Loader]
    for name, shape, dtype in TRANSFORMS[:2] if quick else TRANSFORMS:
        loaders = {
            "NumPy": partial(getattr, np.fft, name),
            "SciPy": partial(_scipy, "fft", name),
            "CuPy": partial(_cupy, "cupy.fft", name),
        }
        title = f"{name} {_text(shape)} {dtype}"
        yield _race(title, getattr(be.fft, name), loaders, [_sample(shape, dtype)], quick)
    for first, second, dtype in CONVOLUTIONS[:1] if quick else CONVOLUTIONS:
        a, b = _sample(first, dtype), _sample(second, dtype)
        loaders = {
            "NumPy fft": lambda: _by_numpy,
            "SciPy fft": partial(_scipy, "signal", "fftconvolve"),
            "SciPy overlap-add": partial(_scipy, "signal", "oaconvolve"),
            "CuPy fft": partial(_cupy, "cupyx.scipy.signal", "fftconvolve"),
        }
        # Its `convolve` chooses a method, but only along one axis.
        name = "convolve" if a.ndim == 1 else "convolve2d"
        loaders["CuPy"] = partial(_cupy, "cupyx.scipy.signal", name)
        if a.size * b.size <= MOST_DIRECT_PRODUCTS:
            loaders["direct"] = (
                (lambda: np.convolve) if a.ndim == 1 else partial(_scipy, "signal", "convolve2d")
            )
        title = f"convolve {_text(first)} by {_text(second)} {dtype}"
        yield _race(title, be.signal.convolve, loaders, [a, b], quick)


def _against_cuda(
    title: str, function: Callable[..., be.Array], arrays: list[Any], quick: bool
) -> Case:
    with be.use_device("cpu"):
        check = _checker(np.asarray(function(*arrays)))

    def call(own: list[be.Array]) -> be.Array:
        result = function(*own)
        be.eval(result)
        return result

    def contender(device: str) -> Contender:
        library = libraries.breakeven(device)
        own = [libraries.uploaded(library, array) for array in arrays]
        return Contender(call, lambda: own, check, library.context)

    entries = [(f"breakeven {name}", partial(contender, name)) for name in ("webgpu", "cuda")]
    return Case(title, measure(entries, 0.003 if quick else 0.05))


def on_webgpu(quick: bool) -> Iterator[Case]:
    libraries.breakeven("webgpu")
    single = ("float32", "complex64")
    for name, shape, dtype in [("fft", (64,), "complex64")] if quick else TRANSFORMS:
        if dtype in single:
            title = f"{name} {_text(shape)} {dtype}"
            yield _against_cuda(title, getattr(be.fft, name), [_sample(shape, dtype)], quick)
    for first, second, dtype in [((100,), (5,), "float32")] if quick else CONVOLUTIONS:
        if dtype in single:
            title = f"convolve {_text(first)} by {_text(second)} {dtype}"
            arrays = [_sample(first, dtype), _sample(second, dtype)]
            yield _against_cuda(title, be.signal.convolve, arrays, quick)
