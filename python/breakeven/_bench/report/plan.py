"""How long a section of the report may take, and on which devices."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from breakeven._bench.timing import AbsentError
from breakeven._core import _testing

SIMULATED = "simulated"


def host_memory_bytes() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def offer(gpu: str | None) -> None:
    """Lets automatic placement see the simulated device, on which tests run the report."""
    if gpu == SIMULATED:
        _testing.simulate_device(True)


@dataclass
class Plan:
    seconds: float  # This section's share.
    deadline: float  # By `time.monotonic`, which processes share.
    report_seconds: float  # Sizes depend on this alone, so that two runs can be compared.
    gpu: str | None

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def is_thorough(self) -> bool:
        return self.report_seconds >= 120

    @property
    def large_size(self) -> int:
        """A number of elements that no cache holds, if there is time for one."""
        if self.report_seconds < 20:
            return 10**5
        return 10**8 if self.is_thorough and host_memory_bytes() > 12e9 else 3 * 10**7

    @property
    def named_devices(self) -> list[str]:
        return ["cpu", self.gpu] if self.gpu else ["cpu"]

    def needed_gpu(self) -> str:
        if not self.gpu:
            raise AbsentError("no usable GPU")
        return self.gpu


def in_new_process(cache: str | Path, *arguments: str) -> Any:
    """Runs Python with that cache folder, and returns the JSON that it prints last."""
    result = subprocess.run(
        [sys.executable, "-P", *arguments],
        env=os.environ | {"BREAKEVEN_CACHE_DIR": str(cache)},
        capture_output=True,
        text=True,
    )
    if result.returncode != 0:
        lines = result.stderr.splitlines()
        raise RuntimeError(lines[-1] if lines else f"exit status {result.returncode}")
    return json.loads(result.stdout.splitlines()[-1])
