"""The program: a run, or one of the commands that read a run's JSON."""

import argparse
import sys
from pathlib import Path

from breakeven._bench import options
from breakeven._bench.compare import compare, format_comparison
from breakeven._bench.files import write_whole
from breakeven._bench.page.document import page, plot
from breakeven._bench.results import Results
from breakeven._bench.run import run


def _compare(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    parser.description = "Exits with 1 if breakeven became slower by more than noise, or failed."
    add = parser.add_argument
    add("before", type=Path, metavar="BEFORE.json")
    add("after", type=Path, metavar="AFTER.json")
    add("--threshold", type=float, default=10, metavar="PERCENT", help="ignore less (default: 10)")
    add("--all", action="store_true", help="also list the timings that did not change")
    chosen = parser.parse_args(arguments)
    if not 0 <= chosen.threshold < 1e6:
        parser.error(f"--threshold must be from 0 to 1e6 percent, not {chosen.threshold:g}")
    before, after = Results.load(chosen.before), Results.load(chosen.after)
    found = compare(before, after, chosen.threshold / 100)
    print(format_comparison(before, after, found, chosen.all))
    return not found.has_regression


def _write(parser: argparse.ArgumentParser, source: Path, target: Path, text: str) -> bool:
    if source.resolve() == target.resolve():
        parser.error("the output would replace the results")
    write_whole(target, text.encode())
    return True


def _page(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    parser.description = "Writes the page for the results of an earlier run."
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    parser.add_argument("output", type=Path, metavar="PAGE.html")
    chosen = parser.parse_args(arguments)
    return _write(parser, chosen.results, chosen.output, page(Results.load(chosen.results)))


def _plot(parser: argparse.ArgumentParser, arguments: list[str]) -> bool:
    parser.description = "Draws one workload's warm curves."
    parser.add_argument("results", type=Path, metavar="RESULTS.json")
    parser.add_argument("workload", metavar="WORKLOAD", help="such as chain or matmul")
    parser.add_argument("output", type=Path, metavar="PLOT.svg")
    chosen = parser.parse_args(arguments)
    picture = plot(Results.load(chosen.results), chosen.workload)
    return _write(parser, chosen.results, chosen.output, picture)


COMMANDS = {"compare": _compare, "page": _page, "plot": _plot}


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename and str(error).startswith("[Errno"):
        return f'cannot use "{error.filename}": {error.strerror}'
    return str(error)


def main(arguments: list[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    name = arguments[0] if arguments else ""
    try:
        if name in COMMANDS:
            parser = argparse.ArgumentParser(prog=f"breakeven-bench {name}", allow_abbrev=False)
            return 0 if COMMANDS[name](parser, arguments[1:]) else 1
        return 0 if run(options.parse(arguments)) else 1
    except KeyboardInterrupt:
        return 130
    except (OSError, ValueError) as error:
        print(f"breakeven-bench: {_describe(error)}", file=sys.stderr)
        # As for diff, 1 has to mean that the two differ.
        return 2 if name == "compare" else 1
