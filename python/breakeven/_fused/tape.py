"""The steps that python/src/replay.cpp runs.

A tape has two parts. Its checks load what the function read from outside and do its arithmetic on
numbers. They change nothing, so if one fails, the call can still be recorded anew. Its work is the
calls on arrays, in order.

Values are named by place. Places 0 to 2 hold the function, its arguments and its keywords, and
negative places are constants.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from .. import _core

FUNCTION, ARGUMENTS, KEYWORDS = range(3)
_LONGEST_FORMULA = 256


class Kind(IntEnum):
    CALL = 0
    CALL_WITH_KEYWORDS = 1  # The last source names them.
    ATTRIBUTE = 2
    ITEM = 3
    TUPLE = 4
    # These check their first source against their second.
    SAME = 5
    EQUAL = 6
    TYPE = 7
    # These try to do the element-wise calls that follow in one go, and if so skip them.
    FORMULA_OF_ARRAYS = 8
    FORMULA_OF_HANDLES = 9


# With fewer ops, a formula takes longer to set up than it saves.
_SHORTEST_FORMULA = {Kind.FORMULA_OF_ARRAYS: 2, Kind.FORMULA_OF_HANDLES: 4}


@dataclass(frozen=True)
class Op:
    """What an element-wise call is to a formula."""

    name: str
    kind: Kind
    shape: tuple[int, ...]


@dataclass
class Step:
    kind: Kind
    sources: tuple[int, ...]
    target: int
    op: Op | None = None
    is_pure: bool = False


def _gather(work: list[Step]) -> list[list[Step]]:
    """Splits the work into runs of element-wise steps, and other steps on their own."""
    groups: list[list[Step]] = []
    run: dict[int, Step] = {}
    kind: Kind | None = None
    shape: tuple[int, ...] = ()
    for step in work:
        op = step.op
        # A view such as `u[1:]` goes ahead of the run, which can then go on.
        if op is None and step.is_pure and run.keys().isdisjoint(step.sources):
            groups.append([step])
            continue
        fits = op and op.kind == kind and (op.shape == shape or () in (op.shape, shape))
        if run and not (fits and len(run) < _LONGEST_FORMULA):
            groups.append(list(run.values()))
            run, shape = {}, ()
        if op is None:
            groups.append([step])
        else:
            run[step.target] = step
            kind, shape = op.kind, shape or op.shape
    return [*groups, list(run.values())] if run else groups


def _formula(run: list[Step], dropped: set[int]) -> list[tuple[Any, ...]]:
    """Returns the step that stands for `run`, if one pays. Nothing reads `dropped` after it."""
    op = run[0].op
    targets = dict.fromkeys(step.target for step in run)
    results = [place for place in targets if place not in dropped]
    if op is None or len(run) < _SHORTEST_FORMULA[op.kind] or not results:
        return []
    inputs = dict.fromkeys(at for step in run for at in step.sources[1:] if at not in targets)
    positions = {place: position for position, place in enumerate([*inputs, *targets])}
    steps = [(step.op.name, [positions[at] for at in step.sources[1:]]) for step in run if step.op]
    unused = dropped.difference(targets)
    return [(op.kind, inputs, results, unused, steps, [positions[place] for place in results])]


class Draft:
    """A tape that is being written."""

    def __init__(self) -> None:
        self.constants: list[object] = []
        self._constant_places: dict[int, int] = {}
        self._checks: dict[tuple[Kind, tuple[int, ...]], int] = {}
        self._work: list[Step] = []
        self._work_places: set[int] = set()
        self.place_count = KEYWORDS + 1

    def constant(self, value: object) -> int:
        if id(value) not in self._constant_places:
            self._constant_places[id(value)] = ~len(self.constants)
            self.constants.append(value)
        return self._constant_places[id(value)]

    def check(self, kind: Kind, *sources: int) -> int:
        """Adds a step to the checks, unless they have it, and returns the place of its result."""
        place = self._checks.setdefault((kind, sources), self.place_count)
        self.place_count += place == self.place_count
        return place

    def expect(self, kind: Kind, place: int, value: object) -> None:
        if place >= 0:
            self.check(kind, place, self.constant(value))

    def work(self, kind: Kind, *sources: int, op: Op | None = None, is_pure: bool = False) -> int:
        self._work.append(Step(kind, sources, self.place_count, op, is_pure))
        self._work_places.add(self.place_count)
        self.place_count += 1
        return self.place_count - 1

    def is_known(self, place: int) -> bool:
        """Whether the value is there before any work is done."""
        return place not in self._work_places

    def finish(self, result: int) -> _core._Tape:
        # A value goes after its last reader, so that the next op can fuse it or take its memory.
        needed = {result}
        backwards: list[tuple[Any, ...]] = []
        for group in reversed(_gather(self._work)):
            dropped_in_group: set[int] = set()
            for step in reversed(group):
                dropped = ({*step.sources, step.target} & self._work_places) - needed
                needed |= dropped
                dropped_in_group |= dropped
                backwards.append((step.kind, step.sources, [step.target], dropped))
            backwards += _formula(group, dropped_in_group)
        checks = [(kind, sources, [place], ()) for (kind, sources), place in self._checks.items()]
        return _core._Tape(checks, backwards[::-1], self.place_count, result)
