"""Stands in for a profiler, with a library that prints the NVTX ranges that it is sent."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

import breakeven as be

LISTENER = r"""
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  return dprintf(1, "%s: %s\n", (const char*)domain, event->message.ascii);
}
static int pop(nvtxDomainHandle_t domain) { return dprintf(1, "end\n"); }
static nvtxDomainHandle_t create(const char* name) { return (nvtxDomainHandle_t)name; }

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
  const NvtxExportTableCallbacks* callbacks = get_table(NVTX_ETID_CALLBACKS);
  NvtxFunctionTable table;
  unsigned size;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create;
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
  *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
  return 1;
}
"""

SCRIPT = """
    import numpy as np
    import breakeven as be
    x = be.asarray(np.ones(100_000, "float32"))
    device = be._core._testing.simulate_device(False)
    with be.use_device(device):
        be.eval(be.sin(x))
        be._core._testing.inject_fault("launch", 0)
        try:
            be.eval(be.sin(x))
        except be.DeviceError:
            pass
"""


@pytest.fixture
def listener(tmp_path):
    headers = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "include")
    lacks_cuda = any("CPU-only" in problem for *_, problem in be._core._device_info())
    if lacks_cuda or not (headers / "nvtx3").exists() or not shutil.which("cc"):
        pytest.skip("needs a build with CUDA, its NVTX headers and a C compiler")
    path = tmp_path / "listener.so"
    command = ["cc", "-shared", "-fPIC", "-I", headers, "-xc", "-", "-o", path]
    subprocess.run(command, input=LISTENER.encode(), check=True)
    return str(path)


def test_steps_and_their_phases_are_nested_ranges(run_script, listener):
    lines = run_script(SCRIPT, NVTX_INJECTION64_PATH=listener).splitlines()
    open_names, seen = [], []
    for line in lines:
        if line == "end":
            open_names.pop()
        else:
            assert line.startswith("breakeven: ")
            open_names.append(line.removeprefix("breakeven: "))
            seen.append(tuple(open_names))
    assert open_names == []  # Though the second step failed.
    step = "sin float32 (100000,)"
    assert seen.count((step, "run")) == 2
    assert (step, "compile") in seen
    assert (step, "upload", "copy 400 kB to simulated:0") in seen


def test_a_missing_profiler_changes_nothing(run_script, tmp_path):
    assert run_script(SCRIPT, NVTX_INJECTION64_PATH=str(tmp_path / "missing.so")) == ""
