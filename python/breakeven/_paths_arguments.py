"""The arguments of `breakeven.paths`, checked and put in the form that the library reads."""

import math
import operator
import os
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypedDict

from ._core import Device
from ._file_names import PATH_TYPES, Path

if TYPE_CHECKING:
    from datetime import date

OnProblem: TypeAlias = Callable[[OSError], object] | None
OnProgress: TypeAlias = Callable[[int], object] | None

MOST_WARNINGS = 10
SYNTAXES = ("auto", "glob", "substring")
INT64_MAX = 2**63 - 1
MOST_SECONDS = 10**11  # As milliseconds this is in 1973, and as seconds in 5138.


class IncompleteWarning(UserWarning):
    """Something was left out of an index, such as the contents of an unreadable directory."""

    __module__ = "breakeven.paths"


def to_file(operation: str, path: Path) -> bytes:
    if not isinstance(path, PATH_TYPES):
        raise TypeError(f"{operation}: expected a path, not {type(path).__name__}.")
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"{operation}: the path holds a null byte.")
    return encoded


def to_choice(operation: str, parameter: str, value: object, choices: tuple[str, ...]) -> int:
    if not isinstance(value, str) or value not in choices:
        names = ", ".join(map(repr, choices))
        raise ValueError(f"{operation}: {parameter} must be one of {names}, not {value!r}.")
    return choices.index(value)


def _to_count(operation: str, parameter: str, value: Any, most: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{operation}: expected an integer for {parameter}, not {value!r}.")
    if not 0 <= (count := operator.index(value)) <= most:
        raise ValueError(f"{operation}: {parameter} must be from 0 to {most}, not {count}.")
    return count


class Build:
    """The options of one build, and what the library calls back during it."""

    def __init__(
        self,
        operation: str,
        threads: int | None,
        on_problem: OnProblem,
        on_progress: OnProgress,
        one_file_system: bool = False,
    ) -> None:
        for name, callback in (("on_problem", on_problem), ("on_progress", on_progress)):
            if callback is not None and not callable(callback):
                raise TypeError(f"{operation}: {name} must be a function, not {callback!r}.")
        self.threads = _to_count(operation, "threads", threads or 0, 2**31 - 1)
        self.one_file_system = bool(one_file_system)
        self._operation = operation
        self._on_problem = on_problem
        self._on_progress = on_progress
        self._messages: list[str] = []
        self._problem_count = 0

    def report(self, error_number: int, message: str, path: str) -> None:
        if self._on_problem is not None:
            self._on_problem(OSError(error_number, os.strerror(error_number), path))
        else:
            self._problem_count += 1
            if len(self._messages) < MOST_WARNINGS:
                self._messages.append(message)

    def advance(self, entry_count: int) -> None:
        if self._on_progress is not None:
            self._on_progress(entry_count)

    def warn(self, stacklevel: int) -> None:
        if unlisted_count := self._problem_count - len(self._messages):
            self._messages.append(
                f"{self._operation}: {unlisted_count} more were left out. "
                "Pass on_problem to get each one."
            )
        for message in self._messages:
            warnings.warn(message, IncompleteWarning, stacklevel=stacklevel + 1)


class Conditions(TypedDict, total=False):
    """The keywords of `find` and `count`."""

    under: Path | None
    type: str | list[str] | tuple[str, ...] | set[str] | frozenset[str] | None
    ignore_case: bool
    whole_path: bool
    syntax: Literal["auto", "glob", "substring"]
    min_size_bytes: float | None
    max_size_bytes: float | None
    newer_than: "float | date | None"
    older_than: "float | date | None"
    owner: int | str | None
    group: int | str | None
    device: Device | str | None


def _to_size(operation: str, parameter: str, size: Any, direction: int) -> int:
    if isinstance(size, float) and size >= 0:
        size = (math.ceil if direction > 0 else math.floor)(min(size, INT64_MAX))
    return _to_count(operation, parameter, size, INT64_MAX)


def _seconds_to_nanoseconds(seconds: float, direction: int) -> int:
    """Returns the last time in that direction, 1 or -1, whose `st_mtime` is still `seconds`."""
    from fractions import Fraction

    edge = (Fraction(seconds) + direction * Fraction(math.ulp(seconds)) / 2) * 10**9
    return math.floor(edge) if direction > 0 else math.ceil(edge)


def _date_to_nanoseconds(time: "date") -> int:
    from datetime import UTC, datetime, timedelta

    if not 1600 < time.year < 2300:  # No index holds such times, and zones overflow at the ends.
        return INT64_MAX if time.year > 1970 else -INT64_MAX
    moment = time if isinstance(time, datetime) else datetime(time.year, time.month, time.day)
    moment = moment if moment.tzinfo else datetime.astimezone(moment)
    microseconds = (moment - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)
    return microseconds * 1000 + getattr(time, "nanosecond", 0)


def _to_nanoseconds(operation: str, parameter: str, time: Any, direction: int) -> int:
    from datetime import date
    from numbers import Integral, Real

    is_from_numpy = type(time).__name__ == "datetime64"
    if isinstance(time, bool) or not (is_from_numpy or isinstance(time, date | Real)):
        raise TypeError(
            f"{operation}: {parameter} must be a datetime or seconds since 1970, not {time!r}."
        )
    if time != time:
        raise ValueError(f"{operation}: {parameter} must be a time, not {time}.")
    if is_from_numpy:
        seconds = time.astype("datetime64[s]")
        rest = (time - seconds).astype("timedelta64[ns]")
        return int(seconds.astype("int64")) * 10**9 + int(rest.astype("int64"))
    if isinstance(time, date):
        return _date_to_nanoseconds(time)
    if math.isinf(time):
        return INT64_MAX if time > 0 else -INT64_MAX
    if time > MOST_SECONDS:
        raise ValueError(f"{operation}: {parameter} counts seconds, but {time} is in a finer unit.")
    if isinstance(time, Integral):
        return int(time) * 10**9
    return _seconds_to_nanoseconds(float(time), direction)


def _to_owner(operation: str, parameter: str, owner: int | str) -> int:
    if not isinstance(owner, str):
        return _to_count(operation, parameter, owner, INT64_MAX)
    import grp
    import pwd

    try:
        return pwd.getpwnam(owner).pw_uid if parameter == "owner" else grp.getgrnam(owner).gr_gid
    except KeyError:
        raise ValueError(
            f"{operation}: this machine has no {parameter} named {owner!r}. Pass the id as an int."
        ) from None


def _to_types(operation: str, types: object) -> list[str]:
    if types is None:
        return []
    names: list[Any] = [*types] if isinstance(types, list | tuple | set | frozenset) else [types]
    if not names or not all(isinstance(name, str) for name in names):
        raise TypeError(
            f"{operation}: type must be a name such as 'file', or a list of some, not {types!r}."
        )
    return names


class Query:
    def __init__(self, operation: str, pattern: Path | None, conditions: Conditions) -> None:
        for name in conditions.keys() - Conditions.__optional_keys__:
            names = ", ".join(Conditions.__annotations__)
            raise TypeError(f"{operation}: {name!r} is not one of the keywords {names}.")

        def read(name: str, convert: Callable[..., int], *arguments: int) -> int | None:
            value = conditions.get(name)
            if value is None:
                return None
            return max(-INT64_MAX, min(convert(operation, name, value, *arguments), INT64_MAX))

        if not (pattern is None or isinstance(pattern, PATH_TYPES)):
            raise TypeError(f"{operation}: the pattern must be a str or bytes, not {pattern!r}.")
        self.pattern = pattern or ""
        self.under = "/" if (under := conditions.get("under")) is None else under
        self.types = _to_types(operation, conditions.get("type"))
        self.ignore_case = bool(conditions.get("ignore_case"))
        self.whole_path = bool(conditions.get("whole_path"))
        self.syntax = to_choice(operation, "syntax", conditions.get("syntax", "auto"), SYNTAXES)
        self.min_size_bytes = read("min_size_bytes", _to_size, 1)
        self.max_size_bytes = read("max_size_bytes", _to_size, -1)
        self.newer_than_nanoseconds = read("newer_than", _to_nanoseconds, 1)
        self.older_than_nanoseconds = read("older_than", _to_nanoseconds, -1)
        self.uid = read("owner", _to_owner)
        self.gid = read("group", _to_owner)
        self.device = conditions.get("device")
