"""The ways in which breakeven is timed on a problem."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import breakeven as be
from breakeven._bench.report.problems import Problem
from breakeven._bench.timing import Contender
from breakeven._core import _testing


def _contender(problem: Problem, device: str, call: Callable[..., Any], inputs: Any) -> Contender:
    def check(result: Any) -> None:
        problem.check(np.asarray(result))
        _testing.finish_purchases()  # The calls that follow are to be warm.

    return Contender(call, lambda: inputs, check, partial(be.use_device, device))


def round_trip(problem: Problem, device: str) -> Contender:
    """NumPy arrays go in and a NumPy array comes out."""
    with be.use_device(device):
        function = problem.ours()

    def call(inputs: Any) -> Any:
        return np.asarray(function(*(map(be.asarray, inputs) if problem.needs_arrays else inputs)))

    return _contender(problem, device, call, problem.inputs)


def resident(problem: Problem, device: str) -> Contender:
    """The inputs are on the device already, and the result stays there."""
    with be.use_device(device):
        function = problem.ours()
        own = [be.asarray(array) for array in problem.inputs]

    def call(inputs: Any) -> Any:
        result = function(*inputs)
        be.eval(result)
        return result

    return _contender(problem, device, call, own)


def run_once(contender: Contender) -> Any:
    argument = contender.prepare()
    with contender.context():
        return contender.call(argument)
