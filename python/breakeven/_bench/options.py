"""The command line of a run."""

import argparse
import os
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import breakeven as be
from breakeven._bench.bgzf_inputs import Inputs
from breakeven._bench.paths_inputs import PathInputs
from breakeven._bench.report.plan import SIMULATED
from breakeven._bench.sections import BGZF_SECTIONS, PATHS_SECTIONS, REPORT_SECTIONS, SECTIONS

QUICK_SECONDS, FULL_SECONDS = 50, 420
DEFAULT_STEM = "breakeven-report"
USAGE = """%(prog)s [--quick] [OPTION ...] [--SECTION ...]
       %(prog)s {compare,page,plot} ..."""
EPILOG = """Three commands read the JSON, each with its own --help: "compare" finds regressions
between two runs, "page" writes the page again, and "plot" draws one workload's curves."""


def _size_bytes(text: str) -> float:
    with suppress(ValueError):
        if 1 <= float(text) <= 1e13:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of bytes from 1 to 1e13")


def _gpu_name(text: str) -> str:
    with suppress(ValueError):
        if text in ("none", SIMULATED) or be.Device(text) not in ("auto", "cpu"):
            return text
    raise argparse.ArgumentTypeError(f"{text!r} is not cuda[:N], webgpu[:N] or none")


def _add_bgzf_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("BGZF").add_argument
    add("--bgzf", action="store_true", help="run all the BGZF sections")
    add("--bgzf-files", nargs="+", default=[], metavar="FILE", help="what those sections repeat")
    add("--bgzf-bytes", type=_size_bytes, metavar="N", help="plain size in memory (default: 2e9)")
    add("--bgzf-stream-bytes", type=_size_bytes, metavar="N", help="and on disk (default: 30e9)")
    add("--bgzf-peers", metavar="PROGRAM", help="the program that times nvCOMP and libdeflate")


def bgzf_inputs(options: argparse.Namespace) -> Inputs:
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


def section_argument(name: str, options: argparse.Namespace) -> Any:
    if name in BGZF_SECTIONS:
        return asdict(bgzf_inputs(options))
    if name in PATHS_SECTIONS:
        return asdict(PathInputs(options.paths_file, options.paths_tree, options.quick))
    return options.quick


def parse(arguments: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="breakeven-bench",
        usage=USAGE,
        allow_abbrev=False,  # A new section would take an abbreviation away.
        description="Finds out when the GPU is worth it on this machine, and writes a report.",
        epilog=EPILOG,
    )
    add = parser.add_argument
    add("--json", type=Path, metavar="FILE", help="write the results here")
    add(
        "--html",
        type=Path,
        metavar="FILE",
        help=f"and the page here (with neither, and no section: {DEFAULT_STEM}.*)",
    )
    add(
        "--quick",
        action="store_true",
        help="the report within a minute; other sections on small sizes",
    )
    add("--seconds", type=float, metavar="N", help=f"the report's time (default: {FULL_SECONDS})")
    add(
        "--gpu",
        type=_gpu_name,
        metavar="DEVICE",
        help="the report's GPU, or none (default: that of auto)",
    )
    parser.add_argument(
        "--timeout", type=float, default=600, metavar="SECONDS", help="per section (default: 600)"
    )
    add("--all", action="store_true", help="run every section, which takes much longer")
    report = parser.add_argument_group("sections of the report (default: all of these)")
    others = parser.add_argument_group("other sections, each with its own targets")
    for name, section in SECTIONS.items():
        (report if name in REPORT_SECTIONS else others).add_argument(
            f"--{name}", dest="sections", action="append_const", const=name, help=section.summary
        )
    _add_bgzf_options(parser)
    _add_paths_options(parser)
    options = parser.parse_args(arguments)
    if options.bgzf:
        options.sections = [*(options.sections or ()), *BGZF_SECTIONS]
    if options.paths:
        options.sections = [*(options.sections or ()), *PATHS_SECTIONS]
    if not (options.sections or options.json or options.html):
        options.json, options.html = Path(f"{DEFAULT_STEM}.json"), Path(f"{DEFAULT_STEM}.html")
    if options.json and options.html and options.json.resolve() == options.html.resolve():
        parser.error("--json and --html name the same file")
    chosen = SECTIONS if options.all else options.sections or REPORT_SECTIONS
    options.sections = list(dict.fromkeys(chosen))
    if options.seconds is None:
        options.seconds = QUICK_SECONDS if options.quick else FULL_SECONDS
    if not 0 < options.seconds <= 1200:
        parser.error(f"--seconds must be above 0 and at most 1200, not {options.seconds:g}")
    if not 0 < options.timeout < 1e6:
        parser.error(f"--timeout must be between 0 and 1e6 seconds, not {options.timeout:g}")
    return options
