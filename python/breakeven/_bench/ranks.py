"""The sections on MPI. They start `ranks_program` under mpirun."""

import importlib.util
import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

from breakeven import _core
from breakeven._bench import libraries
from breakeven._bench.grids import STEPS
from breakeven._bench.records import Case, Timing, best, judge
from breakeven._bench.table import format_seconds
from breakeven._bench.timing import AbsentError

MODELS = [(65536, 8), (65536, 64), (262144, 64)]  # A square grid's side, and the number of GPUs.
LINK_BYTES_PER_SECOND = 25e9  # Assumed, like the next: one port of 200 Gbit/s for each GPU.
SYNC_SECONDS = 50e-6  # For all that a group of steps waits for other machines.


def _run(rank_count: int, *arguments: object) -> Any:
    if not shutil.which("mpirun") or not importlib.util.find_spec("mpi4py"):
        raise AbsentError("it needs mpirun and mpi4py")
    program = [sys.executable, "-P", "-m", "mpi4py", "-m", "breakeven._bench.ranks_program"]
    command = ["mpirun", "-n", str(rank_count), *program, json.dumps(arguments)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if result.returncode == 0:
        return json.loads(result.stdout.splitlines()[-1])
    sys.stderr.write(result.stderr)
    if "Traceback" in result.stderr or "started" in result.stdout:
        raise RuntimeError(f"mpirun ended with status {result.returncode}")
    raise AbsentError(f"mpirun cannot start {rank_count}; its reason is on the error stream")


def on_cores(quick: bool) -> Iterator[Case]:
    side = 256 if quick else 8192
    case = Case(f"{side}x{side} float32, {STEPS} steps")
    for count in (1, 2) if quick else (1, 2, 4, 8):
        name = f"breakeven, {count} rank{'s' * (count > 1)}"
        try:
            if count > _core._usable_core_count():
                raise AbsentError("too few cores")
            case.timings.append(Timing.of(name, _run(count, "scaling", side, STEPS)))
        except AbsentError as error:
            case.timings.append(Timing(name, problem=str(error), absent=True))
    one, two = best(case.timings[:1]), best(case.timings[1:2])
    case.verdicts = [judge("2 ranks' speed / twice one's", one, two and 2 * two, "at least", 0.85)]
    yield case


def halo_costs(quick: bool) -> Iterator[Case]:
    libraries.breakeven("cuda")
    models = [(1024, 8)] if quick else MODELS
    results = _run(1, "halos", [(side // count, side) for side, count in models])
    for (side, count), (steps, *samples) in zip(models, results, strict=True):
        timings = list(map(Timing.of, ("breakeven, no halos", "breakeven, with halos"), samples))
        alone, together = (float(np.median(each)) for each in samples)
        halo_bytes = 2 * steps * side * 4
        transfer_seconds = halo_bytes / LINK_BYTES_PER_SECOND
        seconds = together + max(0, transfer_seconds - alone) + SYNC_SECONDS
        notes = [
            f"halos of {halo_bytes / 1e6:.3g} MB cost {format_seconds(together - alone)}",
            f"model, not measured: {side}x{side} on {count} GPUs at "
            f"{side * side * steps / seconds / 1e12:.3g} Tcell/s, {alone / seconds:.0%} of linear",
        ]
        yield Case(f"a tile of {side // count}x{side} float32, {steps} steps", timings, notes=notes)
