"""All that one run found, as it is kept in JSON."""

import json
import reprlib
from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from breakeven._bench.files import write_whole
from breakeven._bench.records import Case

# These go on logarithmic axes.
TIMES = {"median_seconds", "quartile_seconds", "percentile_seconds", "measured_seconds"}


@dataclass
class Record:
    summary: str
    cases: list[Case] = field(default_factory=list)
    seconds: float = 0
    problem: str = ""


@dataclass
class Results:
    versions: dict[str, str]
    devices: dict[str, str]
    thread_count: int
    quick: bool
    sections: dict[str, Record]
    gpu: str | None = None  # The one that the report set against the CPU.
    date: str = ""

    def cases(self, section: str, subject: str | None = None) -> list[Case]:
        cases = self.sections[section].cases if section in self.sections else []
        return [case for case in cases if subject in (None, case.subject)]

    def save(self, path: Path) -> None:
        write_whole(path, json.dumps(asdict(self), separators=(",", ":")).encode() + b"\n")

    @staticmethod
    def load(path: Path) -> "Results":
        try:
            results: Results = _read(Results, json.loads(path.read_bytes()), "the file")
        except OSError as error:
            raise OSError(f'cannot read "{path}": {error.strerror}') from error
        except (RecursionError, ValueError) as error:
            raise ValueError(f'"{path}" is not JSON from breakeven-bench: {error}') from error
        return results


_hints = cache(get_type_hints)


def _read(kind: Any, value: Any, name: str) -> Any:
    """Returns `value` as the annotated `kind`. Unknown fields are ignored."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else _read(parts[0], value, name)
    if origin is Literal and value in parts:
        return value
    if isinstance(value, list) and (
        origin is list or (origin is tuple and len(value) == len(parts))
    ):
        return origin(_read(parts[0], item, name) for item in value)
    if isinstance(value, dict) and origin is dict:
        return {key: _read(parts[1], item, key) for key, item in value.items()}
    if isinstance(value, dict) and isinstance(kind, type) and is_dataclass(kind):
        for part in fields(kind):
            if part.name not in value and part.default is part.default_factory is MISSING:
                raise ValueError(f'"{part.name}" is missing')
        hints = _hints(kind)
        return kind(**{key: _read(hints[key], value[key], key) for key in value if key in hints})
    if type(value) is kind or (kind is float and type(value) is int):
        is_time = name in TIMES
        if kind is not float or (abs(value) < 1e30 and (value > 0 or not is_time)):
            return value
    raise ValueError(f"{reprlib.repr(value)} will not do for {name}")
