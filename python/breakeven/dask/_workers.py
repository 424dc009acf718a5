"""Dividing each machine's cores and GPUs among the workers on it."""

import errno
import os
import socket
import subprocess
import sys
import warnings

from distributed import Client, Worker, WorkerPlugin

from .. import _sharing

_PLUGIN_NAME = "breakeven"
_COUNT_GPUS = "from breakeven._sharing import gpu_count; print(gpu_count())"

_seats: list[socket.socket] = []  # Held until the process ends.


def _visible_gpus() -> list[str]:
    """Another process counts them, because ours could no longer hide any once it had."""
    count = int(subprocess.check_output([sys.executable, "-P", "-c", _COUNT_GPUS]))
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    return listed.split(",")[:count] if listed else [str(number) for number in range(count)]


def _take_seat(cluster: str, gpus: list[str], workers_per_gpu: int) -> str:
    """Returns the least used GPU that has room for this process, or else "".

    A seat is a name in Linux's abstract namespace. It leaves no file, and is free again as soon as
    its holder dies, so a worker's replacement gets its GPU.
    """
    for seat in range(workers_per_gpu if gpus else 0):
        for gpu in gpus:
            holder = socket.socket(socket.AF_UNIX)
            try:
                holder.bind(f"\0breakeven {cluster[-36:]} {gpu[-40:]} {seat}")
            except OSError as error:
                holder.close()
                if error.errno != errno.EADDRINUSE:
                    raise
            else:
                _seats.append(holder)
                return gpu
    return ""


class _Sharing(WorkerPlugin):
    def __init__(self, cluster: str, workers_per_gpu: int) -> None:
        self._cluster, self._workers_per_gpu = cluster, workers_per_gpu
        self._client_process = (socket.gethostname(), os.getpid())

    def setup(self, worker: Worker) -> None:
        if self._client_process == (socket.gethostname(), os.getpid()):
            return  # Workers that are threads of one process already take turns.
        # Dask sets OMP_NUM_THREADS to 1, for libraries that each of a worker's threads runs apart.
        # Ours runs one large step at a time, so it would leave all but one of those cores idle.
        _sharing.take_threads("dask.share_machines", worker.state.nthreads)
        if _seats or not (gpus := _visible_gpus()):
            return
        gpu = _take_seat(self._cluster, gpus, self._workers_per_gpu)
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
        if _sharing.gpu_count() > bool(gpu):
            warnings.warn(
                "dask.share_machines: this worker keeps all of its GPUs, because earlier work has "
                "loaded their driver. Call this first, or restart the workers.",
                RuntimeWarning,
                stacklevel=1,
            )


def share_machines(client: Client, *, workers_per_gpu: int = 1) -> None:
    """Gives each worker of a `distributed.Client`, now and later, its share of its machine.

    A worker gets as many threads as Dask gave it. Each GPU goes to `workers_per_gpu` workers, and
    is hidden from the others. Call this before any work.
    """
    if not isinstance(client, Client):
        raise TypeError(f"dask.share_machines: expected a Client, not {type(client).__name__}.")
    if not isinstance(workers_per_gpu, int) or workers_per_gpu < 0:
        raise ValueError(
            "dask.share_machines: workers_per_gpu must be an integer, zero or more, not "
            f"{workers_per_gpu!r}."
        )
    client.register_plugin(_Sharing(client.scheduler_info()["id"], workers_per_gpu), _PLUGIN_NAME)
