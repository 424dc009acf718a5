"""The sections that search, build and open a path index. Their input is in the page cache."""

import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.bgzf_inputs import format_bytes
from breakeven._bench.bgzf_programs import PEAK_SCRIPT
from breakeven._bench.paths_inputs import PathInputs, scratch_folder
from breakeven._bench.records import Case, best, judge
from breakeven._bench.timing import AbsentError, Contender, measure

SUBSTRINGS = ("sqlite", "README", ".h")
FIND_FIELDS = r"%y %s %b %m %U %G %T@ %l %p\0"
BUILD_SCRIPT = "import sys, breakeven as be; be.paths.Index.from_list(sys.argv[1])"


def _program(name: str) -> str:
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), "/usr/sbin"]))
    if path is None:
        raise AbsentError(f"{name} is not on the PATH")
    return path


def counting(call: Callable[[], int], expected: int, device: str = "auto") -> Contender:
    def check(count: int) -> None:
        if count != expected:
            raise ValueError(f"wrong result: {count} were counted, not {expected}")

    return Contender(lambda _: call(), lambda: None, check, libraries.breakeven(device).context)


def _printed_count(name: str, *arguments: str | Path) -> int:
    # The C locale is grep's fastest. Both programs fail if they count nothing.
    command = [_program(name), *arguments]
    environment = os.environ | {"LC_ALL": "C"}
    return int(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=False).stdout)


@cache
def _plocate_database(file: Path) -> Path:
    database = file.with_suffix(".db")
    command = [_program("plocate-build"), "--plaintext", "--require-visibility", "no"]
    subprocess.run([*command, file, database], check=True, stdout=subprocess.DEVNULL)
    return database


def _plocate(file: Path, text: str, expected: int) -> Contender:
    database = _plocate_database(file)
    return counting(partial(_printed_count, "plocate", "-c", "-d", database, text), expected)


def entries_with(lines: list[str], text: str) -> tuple[int, int]:
    """Counts the entries with `text` in their name, and in their path; implied ones too."""
    entries = set()
    for line in lines:
        path = os.path.normpath("/" + line.lstrip("/"))
        while text in path and path not in entries:
            entries.add(path)
            path = path.rpartition("/")[0]
    return sum(text in path.rpartition("/")[2] for path in entries), len(entries)


def search(inputs: PathInputs) -> Iterator[Case]:
    listed = inputs.path_list()
    with scratch_folder() as folder:
        file = listed.write(folder)
        for text in SUBSTRINGS:
            lines = [path for path in listed.paths if text in path]
            name_count, path_count = entries_with(lines, text)
            in_names = partial(listed.index.count, text)
            in_paths = partial(listed.index.count, text, whole_path=True)
            grep = partial(_printed_count, "grep", "-caF", text, file)
            entries: list[tuple[str, Callable[[], Contender]]] = [
                ("breakeven cpu, names", partial(counting, in_names, name_count, "cpu")),
                ("breakeven cuda, names", partial(counting, in_names, name_count, "cuda")),
                ("breakeven auto, names", partial(counting, in_names, name_count)),
                ("breakeven auto, whole paths", partial(counting, in_paths, path_count)),
                ("grep -c, whole paths", partial(counting, grep, len(lines))),
                ("plocate -c, whole paths", partial(_plocate, file, text, len(lines))),
            ]
            timings = measure(entries, inputs.seconds)
            cpu, cuda, *_, by_grep, _ = (timing.median_seconds for timing in timings)
            verdicts = [
                judge("cpu, speed / grep's", by_grep, cpu, "at least", 1),
                judge("cuda, ms", cuda, 1e-3, "at most", 1),
            ]
            notes = [
                f"{name_count:,} names; {len(lines):,} lines, or {path_count:,} entries with the "
                "directories that they imply. The programs' times include starting them."
            ]
            yield Case(f'"{text}" in {listed.label}', timings, verdicts, notes)


def _peak_bytes(script: str, *arguments: Path) -> int:
    measured = [sys.executable, "-c", script, *map(str, arguments)]
    return int(subprocess.check_output([sys.executable, "-I", "-S", "-c", PEAK_SCRIPT, *measured]))


def _making(make: Callable[[Any], be.paths.Index], source: Any, entry_count: int) -> Contender:
    def check(index: be.paths.Index) -> None:
        if len(index) != entry_count:
            raise ValueError(f"wrong result: {len(index)} entries, not {entry_count}")

    return Contender(make, lambda: source, check)


def _size_case(title: str, index: be.paths.Index, folder: Path, seconds: float) -> Case:
    index.save(folder / "index")
    opening = partial(_making, be.paths.Index.open, folder / "index", len(index))
    timings = measure([("breakeven open", opening)], seconds)
    verdicts = [
        judge("bytes an entry", index.size_bytes, len(index), "at most", 80),
        judge("opening, ms", best(timings), 1e-3, "at most", 5),
    ]
    notes = [f"{len(index):,} entries in {format_bytes(index.size_bytes)}"]
    return Case(title, timings, verdicts, notes)


def from_list(inputs: PathInputs) -> Iterator[Case]:
    listed = inputs.path_list()
    with scratch_folder() as folder:
        case = _size_case(listed.label, listed.index, folder, inputs.seconds)
        file = listed.write(folder)
        building = partial(_making, be.paths.Index.from_list, file, len(listed.index))
        case.timings += measure([("breakeven from_list", building)], 0)
        growth_bytes = _peak_bytes(BUILD_SCRIPT, file) - _peak_bytes("import breakeven")
    quantity = "building, growth of peak memory / size"
    case.verdicts.append(judge(quantity, growth_bytes, listed.index.size_bytes, "at most", 3))
    yield case


def _find(directory: str, output: int) -> bytes:
    command = [_program("find"), directory, "-printf", FIND_FIELDS]
    return subprocess.run(command, stdout=output, stderr=subprocess.DEVNULL, check=False).stdout


def scan(inputs: PathInputs) -> Iterator[Case]:
    directory = inputs.directory()
    scanning = partial(be.paths.Index.scan, on_problem=lambda _: None)
    index = scanning(directory)
    found_count = _find(directory, subprocess.PIPE).count(b"\0")

    def by_find() -> Contender:
        if not found_count:
            raise AbsentError("this find has no -printf")
        return Contender(partial(_find, directory), lambda: subprocess.DEVNULL, lambda _: None)

    ours = partial(_making, source=directory, entry_count=found_count or len(index))
    entries: list[tuple[str, Callable[[], Contender]]] = [
        ("breakeven scan, one thread", partial(ours, partial(scanning, threads=1))),
        ("breakeven scan", partial(ours, scanning)),
        ("find -printf", by_find),
    ]
    timings = measure(entries, inputs.seconds)
    with scratch_folder() as folder:
        case = _size_case(directory, index, folder, inputs.seconds)
    case.timings += timings
    case.verdicts.append(
        judge("scan, speed / find's", best(timings[2:]), best(timings[1:2]), "at least", 1)
    )
    yield case
