"""What the benchmark finds. These fields are also those of its JSON."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Relation = Literal["at most", "at least"]


@dataclass
class Timing:
    """One contender's time. If it has a `problem`, it has no times."""

    name: str
    median_seconds: float | None = None
    quartile_seconds: tuple[float, float] | None = None
    first_call_seconds: float | None = None
    sample_count: int = 0
    problem: str = ""
    absent: bool = False


@dataclass
class Verdict:
    quantity: str
    relation: Relation
    target: float
    ratio: float | None
    status: str


@dataclass
class Case:
    title: str
    timings: list[Timing] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Case":
        timings = [Timing(**timing) for timing in fields["timings"]]
        verdicts = [Verdict(**verdict) for verdict in fields["verdicts"]]
        return Case(fields["title"], timings, verdicts, fields["notes"])


def best(timings: Iterable[Timing]) -> float | None:
    return min((timing.median_seconds for timing in timings if timing.median_seconds), default=None)


def judge(
    quantity: str,
    numerator: float | None,
    denominator: float | None,
    relation: Relation,
    target: float,
) -> Verdict:
    if numerator is None or denominator is None:
        return Verdict(quantity, relation, target, None, "not measured")
    ratio = numerator / denominator
    met = ratio <= target if relation == "at most" else ratio >= target
    return Verdict(quantity, relation, target, ratio, "met" if met else "missed")
