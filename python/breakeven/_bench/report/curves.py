"""Every workload over its sizes: on each device, with automatic placement, and by its peers."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec

import breakeven as be
from breakeven._bench.records import Case, Prediction, best
from breakeven._bench.report import contenders
from breakeven._bench.report.plan import Plan, host_memory_bytes
from breakeven._bench.report.problems import Maker, Problem
from breakeven._bench.report.workloads import WORKLOADS
from breakeven._bench.timing import AbsentError, Contender, measure

FRAMEWORKS = {"CuPy": "cupy", "PyTorch": "torch", "JAX": "jax", "Numba": "numba"}
CALLS_PER_TIMING = 12
COPIES_IN_MEMORY = 10  # Of the inputs and result: in pools, in each contender and as references.
DOUBTFUL_RATIO = 1.2
EXPLAINED_RUN_COUNT = 3

Race = Callable[[Case, Problem], None]


def _order(late_count: int) -> list[tuple[str, int]]:
    """Each workload in turn, but for its last sizes, where all of them grow in step."""
    ranked = []
    for position, (subject, workload) in enumerate(WORKLOADS.items()):
        for index, size in enumerate(workload.all_sizes):
            stage = max(index - len(workload.all_sizes), -2 * late_count - 1)
            ranked.append((index % 2, stage, position, size, subject))
    return [(subject, size) for *_, size, subject in sorted(ranked)]


def _sweep(plan: Plan, race: Race, late_count: int = 3, covers_all: bool = False) -> Iterator[Case]:
    """Leaves out a size that, judged by the one below it, would not fit the time or the memory."""
    costs: dict[str, dict[int, tuple[float, float]]] = {subject: {} for subject in WORKLOADS}
    for subject, size in _order(late_count):
        workload = WORKLOADS[subject]
        if below := [done for done in costs[subject] if done < size]:
            seconds, size_bytes = costs[subject][max(below)]
            growth = size / max(below)
            seconds *= growth**workload.time_power
            size_bytes *= growth**workload.memory_power * COPIES_IN_MEMORY
            if (
                seconds > min(plan.seconds_left, plan.seconds / 7)
                or size_bytes > host_memory_bytes()
            ):
                continue
        elif plan.seconds_left < 0 and not (covers_all and size == workload.sizes[0]):
            continue
        start = time.monotonic()
        problem = workload.make(size)
        making_seconds = time.monotonic() - start if size > workload.sizes[1] else 0
        case = Case(f"{subject} {size:,}", subject=subject, size=size)
        race(case, problem)
        round_seconds = sum(timing.median_seconds or 0 for timing in case.timings)
        costs[subject][size] = (
            # With no contender left, larger inputs would be made for nothing.
            making_seconds + CALLS_PER_TIMING * round_seconds if case.timings else math.inf,
            problem.input_bytes + problem.result_bytes + problem.kept_bytes,
        )
        del problem
        if case.timings:
            yield case


def _predictions(name: str, contender: Contender) -> list[Prediction]:
    """Returns the steps of the median run, but not those that ran at once and so were unplanned."""
    runs = []
    for _ in range(EXPLAINED_RUN_COUNT):
        with be.explain() as report:
            contenders.run_once(contender)
        runs.append([step for step in report.steps if "ran at once" not in step.reason])
    runs.sort(key=lambda steps: sum(step.measured_seconds for step in steps))
    return [
        Prediction(
            name, step.name, str(step.device), step.predicted_seconds, step.measured_seconds,
            step.reason,
        )
        for step in runs[len(runs) // 2]
    ]  # fmt: skip


def ours(plan: Plan) -> Iterator[Case]:
    def race(case: Case, problem: Problem) -> None:
        built: dict[str, Contender] = {}

        def build(device: str) -> Contender:
            built[f"breakeven {device}"] = contenders.round_trip(problem, device)
            return built[f"breakeven {device}"]

        # Named devices go first: they start the GPU and compile, so that "auto" is timed warm.
        entries: list[tuple[str, Callable[[], Contender]]] = [
            (f"breakeven {device}", partial(build, device))
            for device in [*plan.named_devices, "auto"]
        ]
        seconds = min(plan.report_seconds / 5000, 0.1)
        case.timings = measure(entries, seconds, round_count=5)
        auto, named = best(case.timings[-1:]), best(case.timings[:-1])
        # Among a hundred cases, the worst would otherwise be the one with the most noise.
        if auto and named and auto > DOUBTFUL_RATIO * named and plan.seconds_left > 0:
            case.timings = measure(entries, 3 * seconds, round_count=15)
        for name, contender in built.items():
            if case.seconds_of(name):
                case.predictions += _predictions(name, contender)
        built.clear()
        for device in plan.named_devices:
            there = partial(contenders.resident, problem, device)
            case.timings += measure([(f"breakeven {device}, resident", there)], seconds / 4)
        case.figures = {
            "input_bytes": problem.input_bytes,
            "result_bytes": problem.result_bytes,
            "kept_bytes": problem.kept_bytes,
            "flops": problem.flops,
        }

    return _sweep(plan, race, covers_all=True)


def _peer(problem: Problem, make: Maker) -> Contender:
    function = make()
    return Contender(lambda inputs: function(*inputs), lambda: problem.inputs, problem.check)


def _by_peers(plan: Plan, is_wanted: Callable[[str], bool], late_count: int) -> Iterator[Case]:
    # A peer leaves a workload at the size where it fails, or where the next would take too long.
    largest_sizes: dict[tuple[str, str], float] = {}

    def race(case: Case, problem: Problem) -> None:
        entries: Sequence[tuple[str, Callable[[], Contender]]] = [
            (name, partial(_peer, problem, make))
            for name, make in problem.peers.items()
            if is_wanted(name) and case.size <= largest_sizes.get((case.subject, name), case.size)
        ]
        case.timings = measure(entries, min(plan.report_seconds / 8000, 0.05))
        for timing in case.timings:
            room = plan.seconds / 60 / timing.median_seconds if timing.median_seconds else 0
            growth = room ** (1 / WORKLOADS[case.subject].time_power)
            largest_sizes[case.subject, timing.name] = case.size * growth

    return _sweep(plan, race, late_count)


def peers(plan: Plan) -> Iterator[Case]:
    return _by_peers(plan, lambda name: name not in FRAMEWORKS, late_count=3)


def frameworks(plan: Plan) -> Iterator[Case]:
    # The others take many seconds to load and to compile.
    names = list(FRAMEWORKS) if plan.is_thorough else ["CuPy"]
    installed = [name for name in names if find_spec(FRAMEWORKS[name])]
    if not installed:
        raise AbsentError(f"not installed: {', '.join(names)}")
    # Compiling is most of their time, so more sizes of a workload come almost free.
    return _by_peers(plan, installed.__contains__, late_count=0)
