"""Random numbers that fuse with the ops after them, and have the same bits on every device."""

import operator
import os
from typing import Any, Self, SupportsIndex

from . import _random_core
from ._core import Array, Device

__all__ = [
    "Generator",
    "default_rng",
    "integers",
    "normal",
    "random",
    "seed",
    "spawn",
    "standard_normal",
    "uniform",
]

_State = tuple[int, int, int, int]
_Device = Device | str | None


def _checked_seed(seed: SupportsIndex | None) -> int:
    if seed is None:
        return int.from_bytes(os.urandom(16), "little")
    try:
        number = operator.index(seed)
    except TypeError:
        raise TypeError(
            f"random: the seed must be an integer or None, not {type(seed).__name__}."
        ) from None
    if not 0 <= number < 2**128:
        raise ValueError("random: the seed must be at least 0 and less than 2**128.")
    return number


class Generator(_random_core.Generator):
    """A stream of numbers from Philox4x32-10. Any thread may draw from it.

    `seed` is an integer below 2**128, or None for one from the operating system. A seed gives the
    same numbers in every version of breakeven, but not those of NumPy.
    """

    def __init__(self, seed: SupportsIndex | None = None) -> None:
        stream, key = divmod(_checked_seed(seed), 2**64)
        super().__init__(key, stream, 0, 0)

    @property
    def seed(self) -> int:
        """The seed that starts this stream, also if the system or `spawn` chose it."""
        key, stream, _, _ = self._state()
        return stream << 64 | key

    @property
    def position(self) -> int:
        """How many numbers have been drawn or skipped."""
        return self._state()[2]

    def spawn(self, n_children: SupportsIndex) -> list[Self]:
        """Returns new, independent generators. This one's numbers are not affected."""
        states = self._spawn(n_children)
        return [type(self)(stream << 64 | key) for key, stream, _, _ in states]

    # Stored pickles refer to this class, and hold this tuple.
    def __getstate__(self) -> _State:
        return self._state()

    def __setstate__(self, state: _State) -> None:
        super().__init__(*state)

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        # Python's recipe for older protocols would call the base class with one argument.
        return super().__reduce_ex__(max(2, operator.index(protocol)))

    def __repr__(self) -> str:
        return f"<Generator with seed {self.seed} at position {self.position}>"


def default_rng(seed: Generator | SupportsIndex | None = None) -> Generator:
    """Returns `Generator(seed)`, or `seed` itself if it is a generator."""
    return seed if isinstance(seed, Generator) else Generator(seed)


_shared = Generator()
_is_seeded = False


def seed(seed: SupportsIndex | None = None) -> None:
    """Restarts the generator that this module's functions share."""
    global _shared, _is_seeded
    _shared, _is_seeded = Generator(seed), seed is not None


def _leave_parents_stream() -> None:
    if not _is_seeded:
        seed()


os.register_at_fork(after_in_child=_leave_parents_stream)


def random(size: Any = None, dtype: Any = None, *, device: _Device = None) -> Array:
    """Uniform numbers in [0, 1), of float64 or float32."""
    return _shared.random(size, dtype, device=device)


def standard_normal(size: Any = None, dtype: Any = None, *, device: _Device = None) -> Array:
    """Normal numbers with mean 0 and standard deviation 1."""
    return _shared.standard_normal(size, dtype, device=device)


def uniform(
    low: Any = 0.0, high: Any = 1.0, size: Any = None, *, dtype: Any = None, device: _Device = None
) -> Array:
    """low + (high - low) * random(size). The bounds may be arrays."""
    return _shared.uniform(low, high, size, dtype=dtype, device=device)


def normal(
    loc: Any = 0.0, scale: Any = 1.0, size: Any = None, *, dtype: Any = None, device: _Device = None
) -> Array:
    """loc + scale * standard_normal(size). The parameters may be arrays."""
    return _shared.normal(loc, scale, size, dtype=dtype, device=device)


def integers(
    low: Any,
    high: Any = None,
    size: Any = None,
    dtype: Any = None,
    endpoint: bool = False,
    *,
    device: _Device = None,
) -> Array:
    """Integers in [low, high), or without `high` in [0, low). `endpoint` includes the end."""
    return _shared.integers(low, high, size, dtype, endpoint, device=device)


def spawn(n_children: SupportsIndex) -> list[Generator]:
    """Returns new, independent generators."""
    return _shared.spawn(n_children)
