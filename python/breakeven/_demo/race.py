"""Times breakeven beside a peer, and says where its work ran."""

import sys
from collections import Counter
from typing import Any

from breakeven._bench.table import format_seconds
from breakeven._bench.timing import Contender, measure


def print_times(
    peer_name: str, peer: Contender, ours: Contender, budget_seconds: float = 0.2
) -> None:
    seconds = []
    for timing in measure([(peer_name, lambda: peer), ("breakeven", lambda: ours)], budget_seconds):
        if timing.median_seconds is None or timing.first_call_seconds is None:
            sys.exit(f"demo: {timing.name} failed: {timing.problem}")
        seconds.append(timing.median_seconds)
        first = format_seconds(timing.first_call_seconds)
        print(f"  {timing.name:<11}{format_seconds(seconds[-1])} (first run {first})")
    print(f"  speed-up   {seconds[0] / seconds[1]:.2f}")


def print_places(steps: list[Any]) -> None:
    counts = Counter(str(step.device) for step in steps)
    for device, count in counts.items():
        here = [step for step in steps if str(step.device) == device]
        longest = max(here, key=lambda step: step.measured_seconds)
        print(f"  ran on     {device}, {count} of {len(steps)} steps; the longest: {longest.name}")
        print(f"  because    {longest.reason}")
