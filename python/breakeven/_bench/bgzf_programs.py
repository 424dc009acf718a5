"""The BGZF sections that time whole processes. Their input is in the page cache."""

import gzip
import io
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import breakeven as be
from breakeven._bench.bgzf_inputs import EOF_BLOCK, Inputs, Sample, format_bytes, write_copies
from breakeven._bench.bgzf_library import rate_notes
from breakeven._bench.records import Case, Timing, best, judge
from breakeven._bench.timing import AbsentError

MOST_STREAMING_MEGABYTES = 200
INPUT_NAMES = {"-dc": "input.gz", "-c": "input"}

# A child's peak begins at its parent's, so a small interpreter stands between.
PEAK_SCRIPT = """
import os, sys
discard = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=discard)
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


def _program(name: str) -> str:
    # Ours lies beside the interpreter or, after `pip install --target`, beside the package.
    own = [str(Path(be.__file__).parents[1] / "bin"), str(Path(sys.executable).parent)]
    path = shutil.which(name, path=os.pathsep.join([*own, *os.get_exec_path()]))
    if path is None:
        raise AbsentError(f"{name} is not on the PATH")
    return path


def _run(command: str, *arguments: str | Path, **streams: Any) -> Any:
    name, *options = command.split()
    return subprocess.run([_program(name), *options, *arguments], check=True, **streams).stdout


@contextmanager
def _scratch(needed_bytes: float) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        if shutil.disk_usage(folder).free < 1.1 * needed_bytes:
            raise AbsentError(f"TMPDIR lacks {format_bytes(needed_bytes)} of room")
        yield Path(folder)


def _time(
    name: str, run: Callable[[], None], run_count: int, check: Callable[[], None] = lambda: None
) -> Timing:
    samples = []
    try:
        check()
        for _ in range(run_count):
            start = perf_counter()
            run()
            samples.append(perf_counter() - start)
    except AbsentError as error:
        return Timing(name, problem=str(error), absent=True)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        return Timing(name, problem=str(error))
    low, _, high = statistics.quantiles(samples * 2, method="inclusive")
    return Timing(name, statistics.median(samples), (low, high), sample_count=run_count)


def _unpack(packed: bytes) -> bytes:
    # Unlike gzip.decompress, this does not copy the rest of the input at every block.
    return gzip.GzipFile(fileobj=io.BytesIO(packed)).read()


def _race(sample: Sample, path: Path, flags: str, run_counts: tuple[int, int]) -> list[Timing]:
    """Times both programs from `path` to /dev/null, once each has got `sample` itself right."""

    def check(command: str) -> None:
        source = sample.packed if flags == "-dc" else sample.plain
        output = _run(command, flags, input=source, stdout=subprocess.PIPE)
        if (output if flags == "-dc" else _unpack(output)) != sample.plain:
            raise ValueError("wrong result: the bytes differ from gzip's")

    commands = ["breakeven bgzip", f"bgzip -@{be._core._thread_count()}"]
    return [
        _time(
            command,
            partial(_run, command, flags, path, stdout=subprocess.DEVNULL),
            run_count,
            partial(check, command),
        )
        for command, run_count in zip(commands, run_counts, strict=True)
    ]


def _case(title: str, timings: list[Timing], plain_bytes: int, target: float) -> Case:
    verdict = judge("speed / bgzip's", best(timings[1:]), best(timings[:1]), "at least", target)
    title = f"{title}, {format_bytes(plain_bytes)}"
    return Case(title, timings, [verdict], rate_notes(timings, plain_bytes))


def stream(inputs: Inputs) -> Iterator[Case]:
    sample = inputs.main_sample()
    count = sample.copies_for(inputs.stream_bytes)
    _program("breakeven")
    with _scratch(count * len(sample.packed)) as folder:
        path = write_copies(folder / "large.gz", sample.packed, count)
        timings = _race(sample, path, "-dc", (2, 1))
    yield _case(f"-dc {sample.path.name}", timings, count * len(sample.plain), 3)


def _directions(sample: Sample, plain_bytes: float) -> Iterator[tuple[str, bytes, int]]:
    """Yields flags, input and its number of copies. Compressing is slower, so it gets less."""
    yield "-dc", sample.packed, sample.copies_for(plain_bytes)
    yield "-c", sample.plain, sample.copies_for(plain_bytes / 8)


def without_gpu(inputs: Inputs) -> Iterator[Case]:
    sample = inputs.main_sample()
    large_bytes = inputs.size_bytes * min(be._core._thread_count(), 16) / 32
    for device, plain_bytes, run_count in (("cpu", large_bytes, 3), ("auto", 1, 7)):
        os.environ["BREAKEVEN_DEVICE"] = device
        for flags, content, count in _directions(sample, plain_bytes):
            with _scratch(count * len(content)) as folder:
                path = write_copies(folder / INPUT_NAMES[flags], content, count)
                timings = _race(sample, path, flags, (run_count, run_count))
            title = f"{flags} {sample.path.name} on {device}"
            yield _case(title, timings, count * len(sample.plain), 1)


def memory(inputs: Inputs) -> Iterator[Case]:
    sample = inputs.main_sample()
    os.environ["BREAKEVEN_DEVICE"] = "cpu"
    command = [sys.executable, "-I", "-S", "-c", PEAK_SCRIPT, _program("breakeven"), "bgzip", "-@2"]
    for plain_bytes in (inputs.size_bytes / 12, inputs.size_bytes / 3):
        for flags, content, count in _directions(sample, plain_bytes):
            with _scratch(count * len(content)) as folder:
                path = write_copies(folder / INPUT_NAMES[flags], content, count)
                peak_bytes = int(subprocess.check_output([*command, flags, path]))
            yield Case(
                f"{flags} {sample.path.name}, {format_bytes(count * len(sample.plain))}",
                verdicts=[judge("peak, MB", peak_bytes, 1e6, "at most", MOST_STREAMING_MEGABYTES)],
            )


def _flagstat(pipeline: str) -> list[int]:
    """Returns the counts that begin the lines of samtools' report."""
    output = subprocess.check_output(["bash", "-o", "pipefail", "-c", pipeline], text=True)
    return [int(count) for count in re.findall(r"^\d+", output, re.MULTILINE)]


def pipe(inputs: Inputs) -> Iterator[Case]:
    sample = inputs.main_sample()
    if sample.kind != "BAM":
        raise AbsentError("none of the files is BAM")
    ours, samtools = (shlex.quote(_program(name)) for name in ("breakeven", "samtools"))
    threads = f"-@{be._core._thread_count()}"
    count = sample.copies_for(inputs.size_bytes / 3)
    once = _flagstat(f"{samtools} flagstat - < {shlex.quote(str(sample.path))}")

    def run(pipeline: str) -> None:
        if _flagstat(pipeline) != [count * number for number in once]:
            raise ValueError("wrong result: the counts are not those of the copies")

    # A BAM file has one header, so only the first copy keeps it.
    records = be.bgzf.compress(sample.plain[sample.bam_header_bytes() :])
    first, later = (copy.removesuffix(EOF_BLOCK) for copy in (sample.packed, records))
    with _scratch(count * len(sample.packed)) as folder:
        path = folder / "large.bam"
        write_copies(path, later, count - 1, head=first)
        with path.open("ab") as file:
            file.write(EOF_BLOCK)
        name = shlex.quote(str(path))
        pipelines = {
            "breakeven bgzip -dc | flagstat": f"{ours} bgzip -dc {name} | {samtools} flagstat -",
            f"samtools flagstat {threads}": f"{samtools} flagstat {threads} {name}",
        }
        timings = [_time(label, partial(run, pipeline), 2) for label, pipeline in pipelines.items()]
    size = count * len(sample.plain)
    yield Case(f"{sample.path.name}, {format_bytes(size)}", timings, [], rate_notes(timings, size))
