"""Runs clang-tidy on each source of a build that has not passed since it was last compiled.

Most of its time on a small file goes into the standard library's headers, so files are checked in
groups. A group that fails, perhaps only because two of its files clash, is split until each problem
is shown in one file by itself.

usage: tidy.py PROGRAM BUILD_FOLDER JOB_COUNT
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MOST_FILES_IN_GROUP = 12
# Clang cannot read g++'s precompiled headers, and older ones refuse an option of nanobind's.
UNWANTED_FLAGS = re.compile(r" -Winvalid-pch -include \S+| -mtls-dialect=gnu2| -[oc] \S+")
# What a line that is not indented declares. A name that this misses costs only time.
DECLARATION = re.compile(
    r"^(?:(?:class|struct|enum class) (\w+)\b(?!::)"
    r"|(?!namespace|TEST|template)\w[^(\n]*?[ &*](\w+)(?:[({\[]| =))",
    re.MULTILINE,
)


@dataclass
class Source:
    path: Path
    flags: list[str]
    stamp: Path
    names: set[str]
    has_macros: bool


def stale_sources(build: Path) -> list[Source]:
    sources = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        path, command = Path(entry["file"]), entry["command"]
        if (
            path.suffix != ".cpp"
            or not path.is_relative_to(ROOT)
            or path.is_relative_to(ROOT / "build")
        ):
            continue
        words = shlex.split(command)
        compiled = build / words[words.index("-o") + 1]
        stamp = build / "tidy" / f"{path.relative_to(ROOT)}.passed"
        inputs = [compiled if compiled.exists() else path, ROOT / ".clang-tidy"]
        if stamp.exists() and all(stamp.stat().st_mtime > file.stat().st_mtime for file in inputs):
            continue
        text = path.read_text()
        names = {kind or other for kind, other in DECLARATION.findall(text)}
        flags = shlex.split(UNWANTED_FLAGS.sub("", command))[1:]
        has_macros = "#define" in text or path.stem.endswith("_on_host")
        sources.append(Source(path, flags, stamp, names, has_macros))
    return sorted(sources, key=lambda source: source.path)


def can_join(source: Source, other: Source) -> bool:
    is_alike = source.flags == other.flags and not (source.has_macros or other.has_macros)
    return is_alike and source.names.isdisjoint(other.names)


def grouped(sources: list[Source]) -> list[list[Source]]:
    groups: list[list[Source]] = []
    for source in sources:
        for group in groups:
            if len(group) < MOST_FILES_IN_GROUP and all(can_join(source, other) for other in group):
                group.append(source)
                break
        else:
            groups.append([source])
    return groups


def problems_of(program: str, group: list[Source]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as joined:
        joined.writelines(f'#include "{source.path}"\n' for source in group)
        joined.flush()
        target = joined.name if len(group) > 1 else group[0].path
        command = [program, "--quiet", f"--config-file={ROOT / '.clang-tidy'}", target]
        result = subprocess.run([*command, "--", *group[0].flags], capture_output=True, text=True)
    if result.returncode == 0:
        for source in group:
            source.stamp.parent.mkdir(parents=True, exist_ok=True)
            source.stamp.touch()
        return ""
    if len(group) == 1:
        return f"{group[0].path}:\n{result.stdout}{result.stderr}"
    middle = len(group) // 2
    return problems_of(program, group[:middle]) + problems_of(program, group[middle:])


def main(program: str, build: str, job_count: str) -> int:
    groups = grouped(stale_sources(Path(build)))
    with ThreadPoolExecutor(int(job_count)) as pool:
        problems = "".join(pool.map(lambda group: problems_of(program, group), groups))
    print(problems, end="")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
