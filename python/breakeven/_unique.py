"""The set functions that return named tuples."""

from typing import NamedTuple

from ._core import Array, _unique_all, _unique_counts, _unique_inverse


class UniqueCountsResult(NamedTuple):
    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    values: Array
    inverse_indices: Array


class UniqueAllResult(NamedTuple):
    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


def unique_counts(x: Array, /) -> UniqueCountsResult:
    """The distinct elements, ascending, and how often each occurs."""
    return UniqueCountsResult(*_unique_counts(x))


def unique_inverse(x: Array, /) -> UniqueInverseResult:
    """The distinct elements, ascending, and where each element of `x` is among them."""
    return UniqueInverseResult(*_unique_inverse(x))


def unique_all(x: Array, /) -> UniqueAllResult:
    """As `unique_inverse` and `unique_counts`, and where each value first occurs in flat `x`."""
    return UniqueAllResult(*_unique_all(x))
