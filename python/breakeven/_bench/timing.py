"""Times contenders on the same work, and checks what they return."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from time import perf_counter
from typing import Any, Protocol

from breakeven._bench.records import Timing
from breakeven._core import _testing

BATCH_SECONDS = 200e-6  # Shorter calls are timed in batches, so that the clock's cost vanishes.
SLOW_SECONDS = 0.25  # Longer calls need no warming beyond the first, and get three samples.
LIMIT_SECONDS = 3.0  # Sampling stops once one contender's samples add up to this.
SAMPLE_COUNT = 5


class AbsentError(Exception):
    """A library or a device is not on this machine."""


@dataclass
class Contender:
    """Only `call` is timed. It gets what `prepare` returns, and runs inside `context`."""

    call: Callable[[Any], Any]
    prepare: Callable[[], Any]
    check: Callable[[Any], None]
    context: Callable[[], AbstractContextManager[Any]] = nullcontext


class _Stopwatch:
    def __init__(self, contender: Contender, warm_seconds: float) -> None:
        self.contender = contender
        self.batch_size = 1
        self.samples: list[float] = []
        self.first_seconds = self.sample()
        self.check()

        end = perf_counter() + warm_seconds
        call_count = 0
        while call_count < 3 or perf_counter() < end:
            # A kernel that is still compiling is not warm, and each call may order only one.
            _testing.finish_purchases()
            call_count += 1
            seconds = self.sample()
            if seconds > SLOW_SECONDS and call_count == 1:
                self.samples.append(seconds)
                break

    def sample(self) -> float:
        call = self.contender.call
        self.result = result = None
        arguments = [self.contender.prepare() for _ in range(self.batch_size)]
        with self.contender.context():
            start = perf_counter()
            for argument in arguments:
                result = call(argument)
            seconds = perf_counter() - start
        self.result = result
        if seconds < BATCH_SECONDS:
            self.batch_size *= 2
        return seconds / len(arguments)

    def check(self) -> None:
        if self.result is not None:
            with self.contender.context():
                self.contender.check(self.result)
        self.result = None

    def take_turn(self, seconds: float, least_count: int) -> None:
        end = perf_counter() + seconds
        least_count += len(self.samples)
        while len(self.samples) < least_count or perf_counter() < end:
            is_slow = len(self.samples) == 3 and min(self.samples) > SLOW_SECONDS
            if is_slow or sum(self.samples) > LIMIT_SECONDS:
                break
            self.samples.append(self.sample())
        self.check()

    def timing(self, name: str) -> Timing:
        return Timing.of(name, self.samples, self.first_seconds)


def failure(name: str, error: Exception) -> Timing:
    if "the CPU would run it" in str(error):
        return Timing(name, problem="it has no kernel for this work", absent=True)
    if isinstance(error, AbsentError):
        return Timing(name, problem=str(error), absent=True)
    return Timing(name, problem=" ".join(f"{type(error).__name__}: {error}".split())[:300])


class Timer(Protocol):
    def take_turn(self, seconds: float, least_count: int) -> None: ...

    def timing(self, name: str) -> Timing: ...


def in_turns(
    entries: Sequence[tuple[str, Callable[[], Contender]]],
    start: Callable[[Contender], Timer],
    seconds: float,
    round_count: int,
    least_count: int,
) -> list[Timing]:
    """Shares each contender's seconds and least samples among the rounds. It is built in its first
    turn, and if it fails the others go on."""
    timers: dict[str, Timer] = {}
    failures: dict[str, Timing] = {}
    for _ in range(round_count):
        for name, build in entries:
            if name in failures:
                continue
            try:
                if name not in timers:
                    timers[name] = start(build())
                timers[name].take_turn(seconds / round_count, math.ceil(least_count / round_count))
            except Exception as error:
                failures[name] = failure(name, error)
    return [failures.get(name) or timers[name].timing(name) for name, _ in entries]


def measure(
    entries: Sequence[tuple[str, Callable[[], Contender]]], seconds: float, round_count: int = 1
) -> list[Timing]:
    """Builds and warms each named contender in order, then times it for about `seconds`.

    With several rounds the contenders take turns, so that drift hits them alike; but one's idle
    threads may then slow the next. A contender that fails does not stop the others.
    """
    start = partial(_Stopwatch, warm_seconds=seconds / 3)
    return in_turns(entries, start, seconds, round_count, SAMPLE_COUNT)
