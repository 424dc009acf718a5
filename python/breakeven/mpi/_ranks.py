"""The ranks of a communicator: how they agree, fail together and share their machines."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from mpi4py import MPI

from .. import _core, _sharing
from .._core import Device


class Ranks:
    """All ranks must make the same calls, in the same order."""

    def __init__(self, comm: MPI.Intracomm) -> None:
        self.comm = comm.Dup()  # Our messages must not meet the user's.
        self.rank, self.count = comm.Get_rank(), comm.Get_size()
        machine = self.comm.Split_type(MPI.COMM_TYPE_SHARED)
        self._rank_on_machine = machine.Get_rank()
        cores = os.sched_getaffinity(0)
        users = Counter(core for each in machine.allgather(cores) for core in each)
        machine.Free()
        share = sum(1 / users[core] for core in cores) / len(cores)
        self._thread_count = int(share * _core._usable_core_count() + 1e-6)

    def settle(self, device: Device | str | None) -> Device:
        """Takes this rank's share of the cores, and returns the device that `device` means here."""
        if not os.environ.get("OMP_NUM_THREADS"):
            _sharing.take_threads("mpi.Grid", self._thread_count)
        is_any_gpu = isinstance(device, str) and device == "cuda"
        chosen = _core.empty(0).device if device is None else Device(device)
        if (is_any_gpu or chosen == "auto") and (count := _sharing.gpu_count()) > 1:
            return Device(f"cuda:{self._rank_on_machine % count}")
        return chosen

    @contextmanager
    def together(self) -> Iterator[None]:
        """If the block raises on any rank, it raises on all. It must not wait for another rank."""
        try:
            yield
        except Exception as error:
            self.share_failure(error)
        self.share_failure(None)

    def share_failure(self, error: Exception | None) -> None:
        """Raises this rank's error, or else that of the first rank that has one."""
        first = np.array(self.count if error is None else self.rank)
        self.comm.Allreduce(MPI.IN_PLACE, first, MPI.MIN)
        if first == self.count:
            return
        theirs = self.comm.bcast(error and _portable(error), int(first))
        if error is not None:
            raise error
        theirs.add_note(f"This happened on rank {first}.")
        raise theirs

    def require_same(self, operation: str, **values: Any) -> None:
        everyone = self.comm.allgather(values)
        for rank, theirs in enumerate(everyone):
            for name, value in everyone[0].items():
                if theirs.get(name) != value:
                    raise ValueError(
                        f"{operation}: the ranks must agree on {name}, but rank 0 has {value} and "
                        f"rank {rank} has {theirs.get(name)}."
                    )

    def even_rows(self, operation: str, height: int) -> range:
        """Returns this rank's part of `height` rows."""
        if self.count > 1 and height < 2 * self.count:
            raise _core.ShapeError(
                f"{operation}: each rank needs two rows, but there are {height} for {self.count} "
                "ranks. Use fewer ranks, or transpose the grid."
            )
        return range(height * self.rank // self.count, height * (self.rank + 1) // self.count)


def _portable(error: Exception) -> Exception:
    try:
        copy: Exception = MPI.pickle.loads(MPI.pickle.dumps(error))
    except Exception:
        return RuntimeError(f"{type(error).__name__}: {error}")
    return copy


@cache
def _attribute_key() -> int:
    return MPI.Comm.Create_keyval(delete_fn=lambda comm, key, ranks: ranks.comm.Free())


def ranks_of(operation: str, comm: MPI.Intracomm | None) -> Ranks:
    """Communicators are few and cannot be freed by one rank's collector, so grids share one."""
    comm = MPI.COMM_WORLD if comm is None else comm
    if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
        raise TypeError(f"{operation}: comm must be an intracommunicator of mpi4py, not {comm!r}.")
    ranks = comm.Get_attr(_attribute_key())
    if not isinstance(ranks, Ranks):
        comm.Set_attr(_attribute_key(), ranks := Ranks(comm))
    return ranks
