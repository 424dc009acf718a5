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
from pathlib import Path
from typing import Any

from breakeven import _core
from breakeven._bench.bgzf_inputs import Inputs
from breakeven._bench.files import write_whole
from breakeven._bench.paths_inputs import PathInputs
from breakeven._bench.records import Case
from breakeven._bench.sections import BGZF_SECTIONS, PATHS_SECTIONS, SECTIONS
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
THREAD_VARIABLES = ("BREAKEVEN_THREADS", "OMP_NUM_THREADS", "NUMEXPR_NUM_THREADS")
OUR_NAMES = ("breakeven", "auto", "cpu", "cuda")


class SectionError(Exception):
    pass


def _size_bytes(text: str) -> float:
    with suppress(ValueError):
        if 1 <= float(text) <= 1e13:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of bytes from 1 to 1e13")


def _add_bgzf_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("BGZF").add_argument
    add("--bgzf", action="store_true", help="run all the BGZF sections")
    add("--bgzf-files", nargs="+", default=[], metavar="FILE", help="what those sections repeat")
    add("--bgzf-bytes", type=_size_bytes, metavar="N", help="plain size in memory (default: 2e9)")
    add("--bgzf-stream-bytes", type=_size_bytes, metavar="N", help="and on disk (default: 30e9)")
    add("--bgzf-peers", metavar="PROGRAM", help="the program that times nvCOMP and libdeflate")


def _bgzf_inputs(options: argparse.Namespace) -> Inputs:
    return Inputs(
        options.bgzf_files,
        options.bgzf_bytes or (4e6 if options.quick else 2e9),
        options.bgzf_stream_bytes or (4e6 if options.quick else 30e9),
        options.bgzf_peers and os.path.abspath(options.bgzf_peers),
    )


def _add_paths_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("paths").add_argument
    add("--paths", action="store_true", help="run all the sections on paths")
    add("--paths-file", metavar="FILE", help="a path a line (default: apt-file's, else synthetic)")
    add("--paths-tree", metavar="DIR", help="the directory to scan (default: /usr)")


def _section_argument(name: str, options: argparse.Namespace) -> Any:
    if name in BGZF_SECTIONS:
        return asdict(_bgzf_inputs(options))
    if name in PATHS_SECTIONS:
        return asdict(PathInputs(options.paths_file, options.paths_tree, options.quick))
    return options.quick


def _parse(arguments: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="breakeven-bench",
        description="Times breakeven beside its peers, and compares the ratios with its targets.",
    )
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the results here")
    parser.add_argument("--quick", action="store_true", help="only try it out, on small sizes")
    parser.add_argument(
        "--timeout", type=float, default=600, metavar="SECONDS", help="per section (default: 600)"
    )
    group = parser.add_argument_group("sections (default: all)")
    for name, section in SECTIONS.items():
        group.add_argument(
            f"--{name}", dest="sections", action="append_const", const=name, help=section.summary
        )
    _add_bgzf_options(parser)
    _add_paths_options(parser)
    options = parser.parse_args(arguments)
    if options.bgzf:
        options.sections = [*(options.sections or ()), *BGZF_SECTIONS]
    if options.paths:
        options.sections = [*(options.sections or ()), *PATHS_SECTIONS]
    if not 0 < options.timeout < 1e6:
        parser.error(f"--timeout must be between 0 and 1e6 seconds, not {options.timeout:g}")
    return options


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions


def _cases(name: str, options: argparse.Namespace) -> Iterator[Case]:
    timeout_seconds = options.timeout
    environment = os.environ | {
        "BREAKEVEN_DEVICE": "auto",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",  # JAX would take most of the GPU's memory.
        "TORCHINDUCTOR_COMPILE_THREADS": "1",  # Its workers would compete for the cores.
    }
    if thread_count := SECTIONS[name].thread_count:
        environment |= dict.fromkeys(THREAD_VARIABLES, str(thread_count))
    argument = _section_argument(name, options)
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
        raise SectionError(f"stopped after {timeout_seconds:g} s")
    if status != 0:
        raise SectionError(signal.strsignal(-status) if status < 0 else f"exit status {status}")


def _run(options: argparse.Namespace) -> bool:
    """Returns whether breakeven ran every case and got it right."""
    if options.bgzf_files:
        _bgzf_inputs(options).samples()  # Refuses an unusable file before any work.
    PathInputs(options.paths_file, options.paths_tree, options.quick).check()
    versions = _versions()
    devices = {str(device): problem or text for device, text, problem in _core._device_info()}
    document: dict[str, Any] = {
        "versions": versions,
        "devices": devices,
        "thread_count": _core._thread_count(),
        "quick": options.quick,
        "sections": {},
    }

    def save() -> None:
        if options.json:
            write_whole(options.json, json.dumps(document, indent=1).encode() + b"\n")

    save()
    print(", ".join(f"{name} {version}" for name, version in versions.items()))
    for device, description in devices.items():
        print(f"{device}: {description}")
    print("Warm medians; ~ is half the distance between the quartiles.")
    if options.quick:
        print("With --quick the sizes are not those that the targets are for.")

    statuses: Counter[str] = Counter()
    failures = []
    for name in dict.fromkeys(options.sections or SECTIONS):
        section = SECTIONS[name]
        print(f"\n{name}: {section.summary}", flush=True)
        record: dict[str, Any] = {"summary": section.summary, "cases": []}
        document["sections"][name] = record
        start = time.monotonic()
        try:
            for case in _cases(name, options):
                print(format_case(case, section.one_line_cases), flush=True)
                record["cases"].append(asdict(case))
                save()
                statuses.update(verdict.status for verdict in case.verdicts)
                ours = [timing for timing in case.timings if timing.name.startswith(OUR_NAMES)]
                if any(timing.problem and not timing.absent for timing in ours):
                    failures.append(f"{name} ({case.title})")
        except SectionError as error:
            print(f"  FAILED: {error}", flush=True)
            record["problem"] = str(error)
            failures.append(name)
        record["seconds"] = time.monotonic() - start
        save()

    if statuses:
        print("\nTargets:", ", ".join(f"{count} {status}" for status, count in statuses.items()))
    if failures:
        print("Failed:", ", ".join(failures))
    return not failures


def main(arguments: list[str] | None = None) -> int:
    options = _parse(arguments)
    try:
        return 0 if _run(options) else 1
    except KeyboardInterrupt:
        return 130
    except (OSError, ValueError) as error:
        print(f"breakeven-bench: {error}", file=sys.stderr)
        return 1
