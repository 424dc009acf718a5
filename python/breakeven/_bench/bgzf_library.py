"""The BGZF sections whose data begins and ends in memory."""

import gzip
import json
import subprocess
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import breakeven as be
from breakeven._bench import libraries
from breakeven._bench.bgzf_inputs import EOF_BLOCK, Inputs, Sample, check_copies, format_bytes
from breakeven._bench.records import Case, Timing, best, judge
from breakeven._bench.timing import Contender, measure

NVCOMP_TARGETS = {"BAM": 3.5, "FASTQ": 2.5, "VCF": 1.0}
LIBDEFLATE_TARGETS = {"BAM": 4.0, "FASTQ": 4.0}
BLOCK_COUNTS = (51, 485)
SOFTWARE_BYTES = 1e7  # The most that a software adapter is given.
PEER_FIELDS = {"nvCOMP, no CRC": "nvcomp_seconds", "libdeflate, all cores": "libdeflate_seconds"}


def rate_notes(timings: list[Timing], plain_bytes: int) -> list[str]:
    rates = [
        f"{timing.name} {plain_bytes / timing.median_seconds / 1e9:.3g}"
        for timing in timings
        if timing.median_seconds
    ]
    return [f"GB/s of plain bytes: {'; '.join(rates)}"] if rates else []


def _peers(program: str | None, sample: Sample, plain_bytes: int) -> list[Timing]:
    """Returns nvCOMP's time and libdeflate's, for `plain_bytes` of output."""
    if program is None:
        return [Timing(name, problem="no --bgzf-peers", absent=True) for name in PEER_FIELDS]
    command = [program, "--json", "--bytes", str(plain_bytes), str(sample.path)]
    try:
        found = json.loads(subprocess.check_output(command))
        scale = plain_bytes / found["plain_bytes"]
        return [Timing(name, found[field] * scale) for name, field in PEER_FIELDS.items()]
    except (OSError, ValueError, KeyError, subprocess.CalledProcessError) as error:
        return [Timing(name, problem=f"{type(error).__name__}: {error}") for name in PEER_FIELDS]


def _resident(packed: Any, plain: bytes, count: int, device: str = "cuda") -> Contender:
    library = libraries.breakeven(device)
    own = libraries.uploaded(library, np.frombuffer(packed, np.uint8))

    def call(data: be.Array) -> be.Array:
        result = be.bgzf.decompress(data)
        be.eval(result)
        return result

    check = partial(check_copies, expected=plain, count=count)
    return Contender(call, lambda: own, check, library.context)


def _round_trip(device: str, packed: Any, plain: bytes, count: int, **options: Any) -> Contender:
    return Contender(
        lambda data: np.asarray(be.bgzf.decompress(data, **options)),
        lambda: packed,
        partial(check_copies, expected=plain, count=count),
        libraries.breakeven(device).context,
    )


def _case(title: str, ours: list[Timing], peer: Timing, size: int, target: float | None) -> Case:
    case = Case(title, [*ours, peer], notes=rate_notes([*ours, peer], size))
    if target:
        quantity = f"{ours[-1].name}, speed / {peer.name.split(',')[0]}'s"
        case.verdicts.append(
            judge(quantity, peer.median_seconds, best(ours[-1:]), "at least", target)
        )
    return case


def speed(inputs: Inputs) -> Iterator[Case]:
    for sample in inputs.samples():
        count = sample.copies_for(inputs.size_bytes)
        size = count * len(sample.plain)
        title = f"{sample.path.name}, {format_bytes(size)}"
        nvcomp, libdeflate = _peers(inputs.peers_program, sample, size)

        packed = np.tile(np.frombuffer(sample.packed, np.uint8), count)
        entry = ("breakeven cuda", partial(_resident, packed, sample.plain, count))
        target = NVCOMP_TARGETS.get(sample.kind)
        yield _case(
            f"{title}, GPU memory to GPU memory", measure([entry], 0.1), nvcomp, size, target
        )

        entries = [
            (f"breakeven {device}", partial(_round_trip, device, packed, sample.plain, count))
            for device in ("cpu", "cuda", "auto")
        ]
        timings = measure(entries, 0)
        target = LIBDEFLATE_TARGETS.get(sample.kind)
        yield _case(f"{title}, host memory to host memory", timings, libdeflate, size, target)


def on_webgpu(inputs: Inputs) -> Iterator[Case]:
    if inputs.size_bytes > SOFTWARE_BYTES:
        libraries.refuse_software_webgpu()
    for sample in inputs.samples():
        count = sample.copies_for(inputs.size_bytes)
        size = count * len(sample.plain)
        data = (np.tile(np.frombuffer(sample.packed, np.uint8), count), sample.plain, count)
        entries = [
            ("breakeven webgpu, GPU to GPU", partial(_resident, *data, "webgpu")),
            ("breakeven cuda, GPU to GPU", partial(_resident, *data, "cuda")),
            ("breakeven webgpu, host to host", partial(_round_trip, "webgpu", *data)),
            ("breakeven cpu, by libdeflate", partial(_round_trip, "cpu", *data)),
        ]
        timings = measure(entries, 0)
        case = Case(f"{sample.path.name}, {format_bytes(size)}", timings)
        case.notes = rate_notes(timings, size)
        if sample.kind == "BAM":
            ours, cuda, _, cpu = (timing.median_seconds for timing in timings)
            case.verdicts = [
                judge("webgpu, speed / cuda's", cuda, ours, "at least", 0.15),
                judge("webgpu, speed / libdeflate's", cpu, ours, "at least", 1),
            ]
        yield case


def few_blocks(inputs: Inputs) -> Iterator[Case]:
    for sample in inputs.samples():
        for block_count in BLOCK_COUNTS:
            blocks = sample.first_blocks(block_count)
            packed, plain = b"".join([*blocks, EOF_BLOCK]), b"".join(map(gzip.decompress, blocks))
            on_host = partial(_round_trip, packed=packed, plain=plain, count=1)
            entries = [
                ("breakeven cpu, one thread", partial(on_host, "cpu", threads=1)),
                ("breakeven cpu, all threads", partial(on_host, "cpu")),
                ("breakeven cuda, host to host", partial(on_host, "cuda")),
                ("breakeven cuda, GPU to GPU", partial(_resident, packed, plain, 1)),
                ("breakeven auto, host to host", partial(on_host, "auto")),
            ]
            title = f"{sample.path.name}, {block_count} blocks, {format_bytes(len(plain))}"
            yield Case(title, measure(entries, 0.02))
