"""Runs each section in a process of its own, so that a crash or a hang loses only that one."""

import argparse
import json
import os
import platform
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from importlib import metadata
from typing import Any

import breakeven as be
from breakeven import _core
from breakeven._bench.files import check_writable, write_whole
from breakeven._bench.libraries import is_webgpu_software
from breakeven._bench.options import QUICK_SECONDS, bgzf_inputs, section_argument
from breakeven._bench.page.document import page
from breakeven._bench.paths_inputs import PathInputs
from breakeven._bench.records import NOT_RUN, Case
from breakeven._bench.report.plan import SIMULATED, Plan
from breakeven._bench.results import Record, Results
from breakeven._bench.sections import REPORT_SECTIONS, SECTIONS
from breakeven._bench.summary import format_summary
from breakeven._bench.table import format_case

PACKAGES = (
    "breakeven",
    "numpy",
    "numexpr",
    "torch",
    "cupy-cuda12x",
    "cupy-cuda13x",
    "jax",
    "scipy",
    "numba",
)
# Sections finish the case that they are in, but not beyond this. Very short runs are all overhead.
OVERTIME_SHARE = 0.13
THREAD_VARIABLES = ("BREAKEVEN_THREADS", "OMP_NUM_THREADS", "NUMEXPR_NUM_THREADS")


class SectionError(Exception):
    pass


class OutOfTimeError(SectionError):
    pass


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _cases(
    name: str, argument: Any, timeout_seconds: float, variables: dict[str, str]
) -> Iterator[Case]:
    environment = (
        os.environ
        | variables
        | {
            "BREAKEVEN_DEVICE": "auto",
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # JAX would take most of the GPU's memory.
            "TORCHINDUCTOR_COMPILE_THREADS": "1",  # Its workers would compete for the cores.
        }
    )
    if thread_count := SECTIONS[name].thread_count:
        environment |= dict.fromkeys(THREAD_VARIABLES, str(thread_count))
    command = [sys.executable, "-P", "-m", "breakeven._bench.sections", name, json.dumps(argument)]

    with (
        # A section that is stopped cannot remove its own files, which may take gigabytes.
        tempfile.TemporaryDirectory(prefix="breakeven-bench-") as scratch,
        subprocess.Popen(
            command, env=environment | {"TMPDIR": scratch}, stdout=subprocess.PIPE
        ) as child,
    ):
        deadline = time.monotonic() + timeout_seconds
        timer = threading.Timer(timeout_seconds, child.kill)
        timer.start()
        try:
            for line in child.stdout or ():
                yield Case.from_json(json.loads(line))
            status = child.wait()
        finally:
            timer.cancel()
            child.kill()
    if status != 0 and time.monotonic() >= deadline:
        raise OutOfTimeError(f"stopped after {timeout_seconds:g} s")
    if status != 0:
        raise SectionError(signal.strsignal(-status) if status < 0 else f"exit status {status}")


def _gpu(asked: str | None) -> str | None:
    problems = {device: problem for device, _, problem in _core._device_info()}
    if asked is None:
        if problems.get(be.Device("cuda")) == "":
            return "cuda"
        is_usable = problems.get(be.Device("webgpu")) == ""
        return "webgpu" if is_usable and not is_webgpu_software() else None
    if asked == "none":
        return None
    if asked != SIMULATED and (problem := problems.get(be.Device(asked), "there is no such GPU.")):
        raise ValueError(f"--gpu {asked} cannot be used: {problem}")
    return asked


class _Run:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.failures: list[str] = []
        devices = {str(device): problem or text for device, text, problem in _core._device_info()}
        self.results = Results(
            _versions(),
            devices,
            _core._thread_count(),
            options.quick,
            {},
            _gpu(options.gpu),
            time.strftime("%Y-%m-%d %H:%M %Z"),
        )

    def save(self, with_page: bool = False) -> None:
        if self.options.json:
            self.results.save(self.options.json)
        if self.options.html and with_page:
            write_whole(self.options.html, page(self.results).encode())

    def seconds_left(self) -> float:
        done = self.results.sections
        used_seconds = sum(done[name].seconds for name in done if name in REPORT_SECTIONS)
        return float(self.options.seconds - used_seconds)

    def plan_for(self, name: str) -> Plan:
        """Shares out what is left of the report's time."""
        done = self.results.sections
        weights = [SECTIONS[other].weight for other in self.options.sections if other not in done]
        seconds = max(0, self.seconds_left()) * SECTIONS[name].weight / sum(weights)
        return Plan(seconds, time.monotonic() + seconds, self.options.seconds, self.results.gpu)

    def run_section(self, name: str, report_cache: str) -> None:
        section, options = SECTIONS[name], self.options
        print(f"\n{name}: {section.summary}", flush=True)
        variables, timeout_seconds = {}, options.timeout
        if name in REPORT_SECTIONS:
            if options.seconds >= QUICK_SECONDS:
                grace_seconds = OVERTIME_SHARE * options.seconds
                timeout_seconds = min(timeout_seconds, self.seconds_left() + grace_seconds)
            argument = asdict(self.plan_for(name))
            # What the user's cache has learnt would change the results, and the reverse.
            variables["BREAKEVEN_CACHE_DIR"] = report_cache
            if options.gpu == "none":
                variables |= {"CUDA_VISIBLE_DEVICES": "", "BREAKEVEN_WGPU": os.devnull}
        else:
            argument = section_argument(name, options)
        record = self.results.sections[name] = Record(section.summary)
        start = time.monotonic()
        try:
            for case in _cases(name, argument, timeout_seconds, variables):
                print(format_case(case, section.one_line_cases), flush=True)
                record.cases.append(case)
                if any(one.is_ours and one.problem and not one.absent for one in case.timings):
                    self.failures.append(f"{name} ({case.title})")
                # Saving takes a core from the section, so one with many short cases is spared.
                if name not in REPORT_SECTIONS:
                    self.save()
        except SectionError as error:
            if isinstance(error, OutOfTimeError) and timeout_seconds < options.timeout:
                record.cases.append(Case(f"{NOT_RUN}the rest, as the report's time was up"))
                print(format_case(record.cases[-1], False), flush=True)
            else:
                print(f"  FAILED: {error}", flush=True)
                record.problem = str(error)
                self.failures.append(name)
        finally:
            record.seconds = time.monotonic() - start
            self.save()


def run(options: argparse.Namespace) -> bool:
    """Returns whether breakeven ran every case and got it right."""
    if options.bgzf_files:
        bgzf_inputs(options).samples()  # Refuses an unusable file before any work.
    PathInputs(options.paths_file, options.paths_tree, options.quick).check()
    state = _Run(options)
    results = state.results
    for path in filter(None, (options.json, options.html)):
        check_writable(path)
    print(", ".join(f"{name} {version}" for name, version in results.versions.items()))
    for device, description in results.devices.items():
        print(f"{device}: {description}")
    print("Warm medians; ~ is half the distance between the quartiles.")
    if options.quick and not REPORT_SECTIONS.keys() >= set(options.sections):
        print("With --quick the sizes are not those that the targets are for.")

    with tempfile.TemporaryDirectory(prefix="breakeven-bench-") as cache:
        try:
            for name in options.sections:
                state.run_section(name, cache)
        finally:
            state.save(with_page=True)

    if REPORT_SECTIONS.keys() & results.sections.keys():
        print(f"\n{format_summary(results)}")
    statuses = Counter(
        verdict.status
        for name in results.sections.keys() - REPORT_SECTIONS.keys()
        for case in results.cases(name)
        for verdict in case.verdicts
    )
    if statuses:
        print("\nTargets:", ", ".join(f"{count} {status}" for status, count in statuses.items()))
    if paths := [str(path) for path in (options.html, options.json) if path]:
        print(f"\nWrote {' and '.join(paths)}.")
    if state.failures:
        print("Failed:", ", ".join(state.failures))
    return not state.failures
