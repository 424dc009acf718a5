"""Runs one list of cases on every device."""

import contextlib
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest
from oracle import switched

import breakeven as be
from breakeven._core import _testing

# Compiling takes most of lavapipe's time, and these save a third of that.
os.environ.setdefault("GALLIVM_PERF", "nopt")
os.environ.setdefault("LP_NATIVE_VECTOR_WIDTH", "128")


@pytest.fixture(autouse=True)
def quiet_numpy():
    """The oracle may overflow and divide by zero as much as the cases ask it to."""
    with np.errstate(all="ignore"):
        yield


def require(name):
    problems = [problem for device, _, problem in be._core._device_info() if device == name]
    if problems != [""]:
        pytest.skip(f"no {name} device: {' '.join(problems)}")
    return be.Device(name)


def require_cuda():
    return require("cuda")


@contextlib.contextmanager
def running_on(name):
    with contextlib.ExitStack() as stack:
        if name.startswith("cuda"):
            chosen = require_cuda()
            stack.enter_context(switched("interpreter", name == "cuda"))
        elif name == "excused":
            chosen = require("webgpu")
            _testing.excuse_webgpu(True)
            stack.callback(_testing.excuse_webgpu, False)
        elif name == "simulated":
            chosen = _testing.simulate_device(False)
        else:
            chosen = be.Device("cpu")
        if name == "fused":
            stack.callback(_testing.set_immediate_limit, _testing.set_immediate_limit(-1))
        yield stack.enter_context(be.use_device(chosen))


def pytest_collection_modifyitems(items):
    def is_wanted(item):
        name = item.callspec.params.get("device") if hasattr(item, "callspec") else None
        return not (isinstance(name, str) and name == "excused") or item.get_closest_marker("wgsl")

    items[:] = filter(is_wanted, items)


@pytest.fixture(
    params=[
        "cpu",
        "fused",
        "simulated",
        "cuda",
        "cuda-compiled",
        pytest.param("excused", id="webgpu"),
    ]
)
def device(request):
    """Runs the test on each device. "fused" is the CPU with even the smallest ops recorded, and
    "cuda-compiled" is the GPU with even the smallest and newest ones given kernels of their own.

    WebGPU takes the tests that are marked `wgsl`. The CPU then runs the steps that it lacks, such
    as those of float64, so other tests have to say which those are.
    """
    with running_on(request.param) as chosen:
        yield chosen


@pytest.fixture(params=["cpu", "fused"])
def host_device(request):
    """For rules that no device takes part in, where a GPU kernel per case would be wasted."""
    with running_on(request.param) as chosen:
        yield chosen


@pytest.fixture(params=["simulated", "cuda"])
def gpu(request):
    """A device with memory of its own. It is not made current."""
    return require_cuda() if request.param == "cuda" else _testing.simulate_device(False)


@pytest.fixture(params=["cpu", "cuda"])
def place(request):
    """A real device. It is not made current."""
    return require_cuda() if request.param == "cuda" else be.Device("cpu")


@pytest.fixture(params=["cuda"])
def cuda():
    return require_cuda()


@pytest.fixture(params=["webgpu"])
def webgpu():
    """The best WebGPU adapter, which may be software. It is not made current."""
    return require("webgpu")


@pytest.fixture
def narrow(webgpu):
    """Lowers the adapter's limits, which small data then exceeds."""
    yield _testing.narrow_webgpu
    _testing.narrow_webgpu(2**62, 2**30)


@pytest.fixture
def run_script(tmp_path):
    """Runs a script in a new interpreter, which must end well and quietly; returns its output."""

    def run(script, **environment):
        result = subprocess.run(
            [sys.executable, "-W", "ignore::DeprecationWarning", "-c", textwrap.dedent(script)],
            env=os.environ | environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
        )
        assert (result.returncode, result.stderr) == (0, ""), result.stderr
        return result.stdout.strip()

    return run
