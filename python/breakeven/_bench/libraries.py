"""One interface to breakeven and its peers. Loading one that is missing raises `AbsentError`."""

import importlib
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

import breakeven as be
from breakeven import _core
from breakeven._bench.timing import AbsentError, Contender
from breakeven._bench.works import WORKS, Reference

Function = Callable[[Any], Any]


def _unchanged(value: Any) -> Any:
    return value


@dataclass
class Library:
    namespace: Any
    upload: Function = _unchanged  # From a NumPy array.
    download: Function = np.asarray
    wait: Function = _unchanged  # Returns once its argument is computed.
    compile: Callable[[Function], Function] = _unchanged
    context: Callable[[], AbstractContextManager[Any]] = nullcontext

    def function(self, work: str) -> Function:
        apply, namespace = WORKS[work], self.namespace
        return self.compile(lambda x: apply(namespace, x, x))

    def check(self, reference: Reference, result: Any) -> None:
        # Adding zero gathers the checked rows where they are, so that only they travel.
        reference.check(result, lambda rows: self.download(rows + 0))


Loader = Callable[[], Library]


def import_peer(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise AbsentError(f"{error.name} is not installed") from error


def has_gpu() -> bool:
    return any(str(device).startswith("cuda") for device in be.devices())


def has_webgpu() -> bool:
    return "webgpu" in be.devices()


def is_webgpu_software() -> bool:
    return any("software" in note for note in _core._device_notes().get(be.Device("webgpu"), ()))


def refuse_software_webgpu() -> None:
    """For work that would take a software adapter many minutes, or exceed its bindings."""
    if is_webgpu_software():
        raise AbsentError("the WebGPU adapter is software")


def named_devices() -> list[str]:
    return ["cpu", "cuda"] if has_gpu() else ["cpu"]


def breakeven(device: str, copy: bool | None = None) -> Library:
    if device == "cuda" and not has_gpu():
        raise AbsentError("no usable GPU")
    if device == "webgpu" and not has_webgpu():
        raise AbsentError("no WebGPU adapter")
    upload: Function = be.asarray if copy is None else partial(be.asarray, copy=copy)
    return Library(be, upload, wait=be.eval, context=partial(be.use_device, device))


def numpy() -> Library:
    return Library(np)


def numexpr_chain() -> Library:
    """numexpr takes its work as text, so this one computes the chain whatever it is asked."""
    evaluate = import_peer("numexpr").evaluate
    half = np.float32(0.5)  # A literal would make it compute in float64.

    def chain(x: Any) -> Any:
        return evaluate("tanh(sin(x) * exp(-x * x) + half * x)", {"x": x, "half": half})

    return Library(None, compile=lambda _: chain)


def torch_cpu() -> Library:
    torch = import_peer("torch")
    return Library(torch, torch.from_numpy, lambda x: x.numpy())


def torch_cuda() -> Library:
    torch = import_peer("torch")
    if not torch.cuda.is_available():
        raise AbsentError("PyTorch finds no GPU")
    return Library(
        torch,
        upload=lambda x: torch.from_numpy(x).cuda(),
        download=lambda x: x.cpu().numpy(),
        wait=lambda _: torch.cuda.synchronize(),
    )


def torch_compiled() -> Library:
    library = torch_cuda()
    library.compile = partial(library.namespace.compile, dynamic=False)
    return library


def cupy() -> Library:
    module = import_peer("cupy")
    if not module.cuda.is_available():
        raise AbsentError("CuPy finds no GPU")
    synchronize = module.cuda.runtime.deviceSynchronize
    return Library(module, module.asarray, module.asnumpy, lambda _: synchronize())


def jax(needs_gpu: bool = False) -> Library:
    module = import_peer("jax")
    if needs_gpu and module.default_backend() != "gpu":
        raise AbsentError("JAX finds no GPU")
    module.config.update("jax_default_matmul_precision", "highest")  # Not TF32.
    return Library(
        import_peer("jax.numpy"),
        upload=module.device_put,
        wait=lambda x: x.block_until_ready(),
        compile=module.jit,
    )


def round_trip(load: Loader, work: str, x: NDArray[Any], reference: Reference) -> Contender:
    """A NumPy array goes in and a NumPy array comes out."""
    library = load()
    upload, function, download = library.upload, library.function(work), library.download
    return Contender(
        lambda x: download(function(upload(x))), lambda: x, reference.check, library.context
    )


def on_own_array(library: Library, function: Function, x: Any, reference: Reference) -> Contender:
    """The input `x` is already the library's own array, and the result stays one."""
    wait = library.wait

    def call(x: Any) -> Any:
        result = function(x)
        wait(result)
        return result

    return Contender(call, lambda: x, partial(library.check, reference), library.context)


def uploaded(library: Library, x: NDArray[Any]) -> Any:
    with library.context():
        own = library.upload(x)
        library.wait(own)
    return own


def resident(load: Loader, work: str, x: NDArray[Any], reference: Reference) -> Contender:
    library = load()
    return on_own_array(library, library.function(work), uploaded(library, x), reference)
