"""Runs one list of cases on every device."""

import contextlib
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import breakeven as be
from breakeven._core import _testing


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
        if name == "cuda":
            chosen = require_cuda()
        elif name == "simulated":
            chosen = _testing.simulate_device(False)
        else:
            chosen = be.Device("cpu")
        if name == "fused":
            stack.callback(_testing.set_immediate_limit, _testing.set_immediate_limit(-1))
        yield stack.enter_context(be.use_device(chosen))


@pytest.fixture(params=["cpu", "fused", "simulated", "cuda"])
def device(request):
    """Runs the test on each device. "fused" is the CPU with even the smallest ops recorded."""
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
