"""A grid that is tiled over the ranks of an MPI job. It needs the extra `mpi`."""

try:
    from mpi4py import MPI as _MPI  # noqa: F401
except (ImportError, RuntimeError) as error:  # The second is for a missing library.
    raise ImportError(
        "be.mpi needs mpi4py and an MPI library. Install breakeven[mpi], and a package such as "
        f"openmpi-bin. ({error})"
    ) from error

from ._grid import Grid

__all__ = ["Grid"]
