"""What the benchmark finds. These fields are also those of its JSON."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

Relation = Literal["at most", "at least"]
NOT_RUN = "not run: "  # Begins the title of a section's only case, if it could not run.
PERCENTILES = (0, 25, 50, 75, 90, 95, 99, 99.5, 99.9)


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
    percentile_seconds: list[float] = field(default_factory=list)  # At `PERCENTILES`, if kept.

    @property
    def is_ours(self) -> bool:
        """An indented name is a variant of the one above it."""
        return self.name.startswith(("breakeven", "auto", "cpu", "cuda", " "))

    @staticmethod
    def of(name: str, samples: Sequence[float], first_seconds: float | None = None) -> "Timing":
        low, median, high = np.percentile(samples, [25, 50, 75]).tolist()
        return Timing(name, median, (low, high), first_seconds, len(samples))


@dataclass
class Prediction:
    """A step that the planner placed, when `contender` ran."""

    contender: str
    step: str
    device: str
    predicted_seconds: float
    measured_seconds: float
    reason: str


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
    subject: str = ""  # Cases of one subject are points of one curve.
    size: float = 0
    figures: dict[str, float] = field(default_factory=dict)
    predictions: list[Prediction] = field(default_factory=list)

    def seconds_of(self, name: str) -> float | None:
        return best(timing for timing in self.timings if timing.name == name)

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "Case":
        parts = {"timings": Timing, "verdicts": Verdict, "predictions": Prediction}
        lists: dict[str, Any] = {
            name: [parts[name](**part) for part in fields.get(name, ())] for name in parts
        }
        return Case(**(fields | lists))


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
