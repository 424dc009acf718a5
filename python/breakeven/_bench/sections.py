"""The list of sections. Run as a program, it runs one and prints a line of JSON for each case."""

import json
import os
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any

from breakeven._bench import (
    bgzf_library,
    bgzf_programs,
    cold,
    dispatch,
    fused,
    gpu,
    grids,
    host,
    indexing,
    linalg,
    numpy_programs,
    paths_indexes,
    paths_lookups,
    placement,
    ranks,
    rows,
    sorting,
    sparse,
    transforms,
    webgpu,
)
from breakeven._bench.bgzf_inputs import Inputs
from breakeven._bench.paths_inputs import PathInputs
from breakeven._bench.records import NOT_RUN, Case
from breakeven._bench.report import (
    ceilings,
    curves,
    energy,
    first_calls,
    latency,
    scripts,
    techniques,
)
from breakeven._bench.report.plan import Plan, offer
from breakeven._bench.timing import AbsentError


@dataclass
class Section:
    run: Callable[[Any], Iterator[Case]]  # It gets `Plan`, `Inputs`, `PathInputs` or else `quick`.
    summary: str
    one_line_cases: bool = False
    thread_count: int | None = None
    weight: float = 0  # Sections of the report share its time in these proportions.


# What one leaves of its time goes to the rest. Switching techniques off misleads the cost model, so
# that follows the sections that time automatic placement.
REPORT_SECTIONS = {
    "ceilings": Section(
        ceilings.ceilings, "start-up, dispatch, memory, arithmetic and copies", weight=4
    ),
    "latency": Section(latency.latency, "the distribution of single calls' times", weight=1.5),
    "curves": Section(
        curves.ours, "each workload at each size, on each device and automatically", True, weight=20
    ),
    "techniques": Section(techniques.techniques, "each technique, on and off", weight=2.5),
    "energy": Section(energy.energy, "the GPU's utilisation, throttling and energy", weight=3.5),
    "peers": Section(
        curves.peers, "the same workloads by NumPy, SciPy and the like", True, weight=4
    ),
    "first-calls": Section(
        first_calls.first_calls, "their first call in a new process", True, weight=8
    ),
    "scripts": Section(scripts.scripts, "whole NumPy scripts, from process start", True, weight=8),
    "frameworks": Section(
        curves.frameworks, "the workloads by CuPy, PyTorch, JAX and Numba", True, weight=6
    ),
}

BGZF_SECTIONS = {
    "bgzf-speed": Section(bgzf_library.speed, "decompress, from memory to memory"),
    "bgzf-blocks": Section(bgzf_library.few_blocks, "decompress of 51 and 485 blocks"),
    "bgzf-webgpu": Section(bgzf_library.on_webgpu, "decompress on WebGPU, beside CUDA and the CPU"),
    "bgzf-stream": Section(bgzf_programs.stream, "bgzip -dc of a large file, from process start"),
    "bgzf-cpu": Section(bgzf_programs.without_gpu, "bgzip with no GPU, and on a small file"),
    "bgzf-memory": Section(bgzf_programs.memory, "peak memory of bgzip, 2 threads", thread_count=2),
    "bgzf-pipe": Section(bgzf_programs.pipe, "bgzip -dc into samtools flagstat"),
}

PATHS_SECTIONS = {
    "paths-single": Section(paths_lookups.single, "single paths, from Python"),
    "paths-lists": Section(
        paths_lookups.from_lists,
        "batches of paths in random order, from a list of str",
        one_line_cases=True,
    ),
    "paths-arrays": Section(
        paths_lookups.from_arrays,
        "batches of paths in random order, from Arrays on the host to a NumPy array",
        one_line_cases=True,
    ),
    "paths-webgpu": Section(paths_lookups.on_webgpu, "one batch of all the paths, on WebGPU"),
    "paths-search": Section(paths_indexes.search, "counting the paths that hold a substring"),
    "paths-build": Section(paths_indexes.from_list, "building and opening the index of a list"),
    "paths-scan": Section(paths_indexes.scan, "scanning a cached tree"),
}

SECTIONS = {
    **REPORT_SECTIONS,
    "small": Section(host.small, "small float32 arrays, from Python", one_line_cases=True),
    "fused": Section(
        fused.replays, "functions of float64 arrays, with and without be.fused", one_line_cases=True
    ),
    "cpu-chain": Section(host.cpu_chain, "the chain on the CPU, 2 threads each", thread_count=2),
    "host-chain": Section(host.host_chain, "the chain, NumPy in and out"),
    "host-matmul": Section(host.host_matmul, "matmul, NumPy in and out"),
    "bandwidth": Section(gpu.bandwidth, "add and sum, with the data on the GPU"),
    "gpu-kernels": Section(gpu.gpu_kernels, "matmul and the chain, with the data on the GPU"),
    "dispatch": Section(dispatch.dispatch, "small and new work, with the data on the GPU"),
    "webgpu": Section(webgpu.arrays, "WebGPU against CUDA, with the data on the GPU"),
    "rows-cpu": Section(rows.on_cpu, "softmax and layer norm on the CPU"),
    "rows-gpu": Section(rows.on_gpu, "softmax and layer norm, with the data on the GPU"),
    "transposes": Section(rows.transposes, "copies of transposed views, with the data on the GPU"),
    "placement": Section(
        placement.placement,
        "auto against named devices, from a float32 Array on the host to a NumPy array",
        one_line_cases=True,
    ),
    "memory": Section(host.memory, "growth of peak resident memory, on the CPU"),
    "cold": Section(cold.cold, "the first result of a new process, NumPy in and out"),
    "indexing": Section(
        indexing.with_transfers,
        "index arrays, masks and transposes, NumPy in and out",
        one_line_cases=True,
    ),
    "sorting": Section(
        sorting.with_transfers, "sorts and running sums, NumPy in and out", one_line_cases=True
    ),
    "linalg": Section(
        linalg.with_transfers, "factorisations, NumPy in and out", one_line_cases=True
    ),
    "grid-gpu": Section(grids.on_gpu, "diffusion, with the data on the GPU"),
    "grid-webgpu": Section(grids.on_webgpu, "diffusion on WebGPU against CUDA"),
    "grid-cpu": Section(grids.on_cpu, "diffusion on the CPU, against one step for each pass"),
    "grid-host": Section(grids.with_transfers, "a few steps of diffusion, NumPy in and out"),
    "grid-placement": Section(
        grids.placement,
        "diffusion on auto and named devices, NumPy in and out",
        one_line_cases=True,
    ),
    "mpi-cpu": Section(ranks.on_cores, "diffusion on MPI ranks of one core each", thread_count=1),
    "mpi-halos": Section(ranks.halo_costs, "what halos cost a GPU, and a model of many GPUs"),
    "sparse": Section(
        sparse.products,
        "sparse float64 matrices that each library keeps, with NumPy in and out",
        one_line_cases=True,
    ),
    "random": Section(
        sparse.random_numbers,
        "random numbers as a NumPy array, 1 thread",
        one_line_cases=True,
        thread_count=1,
    ),
    "fft": Section(
        transforms.with_transfers, "FFT and convolution, NumPy in and out", one_line_cases=True
    ),
    "fft-webgpu": Section(transforms.on_webgpu, "FFT and convolution on WebGPU against CUDA"),
    "programs": Section(
        numpy_programs.programs,
        "six NumPy programs, with only the import changed",
        one_line_cases=True,
    ),
    **BGZF_SECTIONS,
    **PATHS_SECTIONS,
}


def _run(name: str, argument: bool | Plan | Inputs | PathInputs) -> None:
    # Whatever a peer prints goes to the error stream, and not among the results.
    with open(os.dup(1), "w") as results:
        os.dup2(2, 1)
        try:
            for case in SECTIONS[name].run(argument):
                print(json.dumps(asdict(case)), file=results, flush=True)
        except AbsentError as error:
            print(json.dumps(asdict(Case(f"{NOT_RUN}{error}"))), file=results)


if __name__ == "__main__":
    name, argument = sys.argv[1], json.loads(sys.argv[2])
    if name in REPORT_SECTIONS:
        argument = Plan(**argument)
        offer(argument.gpu)
    elif name in BGZF_SECTIONS:
        argument = Inputs(**argument)
    elif name in PATHS_SECTIONS:
        argument = PathInputs(**argument)
    _run(name, argument)
