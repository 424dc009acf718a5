"""What each rank of the MPI tests runs: `mpirun python -m mpi4py mpi_cases.py CASE [ARGUMENTS]`.

One job serves every number of ranks up to its own, because starting one is what takes time.
"""

import itertools
import os
import resource
import signal
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from mpi4py import MPI

import breakeven as be
from breakeven._core import _testing

WORLD = MPI.COMM_WORLD
EDGES = ("wrap", "reflect", "constant")


def noise(shape, dtype="float32"):
    return np.random.default_rng(0).random(shape).astype(dtype)


def assert_holds(grid, expected):
    expected = np.asarray(expected)
    assert (grid.shape, grid.dtype) == (expected.shape, expected.dtype)
    assert grid.tile.tobytes() == expected[grid.rows].tobytes()


def each_size():
    for size in range(1, WORLD.size + 1):
        comm = WORLD.Split(0 if WORLD.rank < size else MPI.UNDEFINED)
        if comm != MPI.COMM_NULL:
            yield comm
            comm.Free()


def on_first(action, comm=WORLD):
    comm.Barrier()
    if comm.rank == 0:
        action()
    comm.Barrier()


def compare(comm, u, heights, calls, device, group_steps=None, **rule):
    start = sum(heights[: comm.rank])
    tile = u[start : start + heights[comm.rank]]
    grid = be.mpi.Grid(tile, device=device, comm=comm, group_steps=group_steps, **rule)
    for steps in calls:
        grid.step(steps)
    expected = np.asarray(be.grid.diffuse(u, sum(calls), device="cpu", **rule))
    assert_holds(grid, expected)
    assert grid.step_count == sum(calls)
    whole = grid.gather()
    assert whole is None if comm.rank else whole.tobytes() == expected.tobytes()
    return grid


def bits():
    for comm in each_size():
        random = np.random.default_rng(comm.size)
        for edges, points in itertools.product(itertools.product(EDGES, EDGES), (5, 9)):
            heights = random.integers(random.choice([2, 12]), 40, comm.size).tolist()
            dtype = random.choice(["float16", "float32", "float64"])
            u = noise((sum(heights), random.choice([1, 7, 64, 131])), dtype) * 3 - 1
            compare(
                comm,
                u,
                heights,
                random.integers(0, 25, 2).tolist(),
                random.choice(["cpu", "auto"]).item(),
                random.choice([None, 1, 5, 1000]),
                edges=edges,
                points=points,
                clamp=bool(random.integers(2)),
                edge_value=0.5,
                decay=0.001,
            )
        # The least tiles, and halos too large to be sent eagerly.
        compare(comm, noise((2 * comm.size, 5)), [2] * comm.size, [7], "cpu")
        heights = [70 + 33 * rank for rank in range(comm.size)]
        for device in ("cpu", _testing.simulate_device(False)):
            compare(comm, noise((sum(heights), 2051)), heights, [40], device)


def gpu():
    heights = [300 + 77 * rank for rank in range(WORLD.size)]
    u = noise((sum(heights), 2051))
    for edges in ("wrap", "reflect"):
        grid = compare(WORLD, u, heights, [48], "cuda", edges=edges)
        grid.step(16)
        assert grid.tile.resident_on == (grid.device,) != ("cpu",)
    grid.save("gpu.npy")
    assert grid.tile.resident_on == (grid.device,)
    assert_holds(grid, np.load("gpu.npy"))
    compare(WORLD, u, heights, [48], "cpu" if WORLD.rank % 2 else "cuda")
    compare(WORLD, u, heights, [48], None)


def files():
    u = noise((23, 9), "float64")
    kinds = [u, np.asfortranarray(u), u.astype(">f4"), u > 0.5, (u * 9).astype("i2"), u.astype("g")]
    for comm in each_size():
        name, result, state = (f"{word}{comm.size}.npy" for word in ("in", "out", "state"))
        for cells in kinds:
            on_first(lambda: np.save(name, cells), comm)  # noqa: B023
            grid = be.mpi.Grid.load(name, comm=comm, decay=0.01, edges=("reflect", "wrap"))
            grid.step(6)
            grid.save(result)
            alone = be.grid.Torus.load(name, **grid.rule._asdict())
            alone.step(6)
            assert np.load(result).tobytes() == alone.array.tobytes()
            assert_holds(grid, be.grid.Torus.load(result))
        grid.checkpoint(state)
        assert_holds(grid, np.load(state))
    for size in range(1, WORLD.size + 1):
        grid = be.mpi.Grid.resume(f"state{size}.npy")
        grid.step(5)
        assert (grid.step_count, grid.rule.edges) == (11, ("reflect", "wrap"))
        assert_holds(grid, be.grid.diffuse(u, 11, **grid.rule._asdict()))
    assert be.mpi.Grid.resume("state1.npy", rate=0.5).rule[:2] == (0.5, 0.01)

    on_first(lambda: (os.chmod("out1.npy", 0o640), os.symlink("out1.npy", "link.npy")))
    grid.save("link.npy")
    assert Path("link.npy").is_symlink()
    assert os.stat("out1.npy").st_mode & 0o777 == 0o640
    assert_holds(grid, np.load("out1.npy"))


def bad_input():
    grid = be.mpi.Grid.zeros((41, 6))
    grid.save("good.npy")
    grid.checkpoint("state.npy")

    def write_bad_files():
        good = Path("good.npy").read_bytes()
        Path("cut.npy").write_bytes(good[:-1])
        Path("empty.npy").write_bytes(b"")
        Path("garbled.npy").write_bytes(good.replace(b"(41", b"[41"))
        Path("long.npy").write_bytes(good + b"more")
        Path("cut state.npy").write_bytes(Path("state.npy").read_bytes()[:-9])
        np.save("cube.npy", np.zeros((9, 9, 9)))
        np.save("objects.npy", np.zeros((9, 9), object))
        os.mkfifo("pipe")

    on_first(write_bad_files)
    is_last = WORLD.rank == WORLD.size - 1
    Grid, tile = be.mpi.Grid, np.zeros((4, 4))
    for call, kind, words in [
        (lambda: Grid(tile[: 1 if is_last else 4]), be.ShapeError, "two rows"),
        (lambda: Grid((64, 64)), be.ShapeError, "Grid.zeros"),
        (lambda: Grid(tile[:, is_last:]), ValueError, "agree on width"),
        (lambda: Grid(tile, rate=0.1 + is_last / 2), ValueError, "agree on rate"),
        (lambda: Grid(tile, rate=9 * is_last), ValueError, "unstable"),
        (lambda: Grid(tile, group_steps=0), ValueError, "group_steps"),
        (lambda: Grid(tile, comm="world"), TypeError, "intracommunicator"),
        (lambda: Grid.zeros((5, 100)), be.ShapeError, "fewer ranks"),
        (lambda: Grid.zeros(100), TypeError, "height, width"),
        (lambda: grid.step(1 + is_last), ValueError, "agree on n"),
        (lambda: grid.step(-is_last), ValueError, "0 or more"),
        (lambda: grid.step(1.5), TypeError, "integer"),
        (lambda: Grid.load("absent.npy" if is_last else "good.npy"), FileNotFoundError, "absent"),
        (lambda: Grid.load("cut.npy"), ValueError, "not a whole .npy"),
        (lambda: Grid.load("empty.npy"), ValueError, "not a whole .npy"),
        (lambda: Grid.load("garbled.npy"), ValueError, "not a whole .npy"),
        (lambda: Grid.load("objects.npy"), ValueError, "objects.npy"),
        (lambda: Grid.load("long.npy"), ValueError, "goes on after"),
        (lambda: Grid.load("cube.npy"), ValueError, "two axes"),
        (lambda: Grid.load("pipe"), ValueError, "regular file"),
        (lambda: Grid.load("state.npy"), ValueError, "Grid.resume"),
        (lambda: Grid.resume("good.npy"), ValueError, "Grid.load"),
        (lambda: Grid.resume("cut state.npy"), ValueError, "not a whole checkpoint"),
        (lambda: grid.save("absent/out.npy"), FileNotFoundError, "absent/out.npy"),
        (lambda: grid.save("pipe"), ValueError, "regular file"),
        (lambda: grid.save(f"{WORLD.rank}.npy"), ValueError, "agree on path"),
    ]:
        with pytest.raises(kind, match=words):
            call()
    grid.tile += 1
    grid.step(3)
    assert_holds(grid, be.grid.diffuse(np.ones((41, 6), "float32"), 3))


def faults():
    u = noise((40 * WORLD.size, 600))
    tile = np.split(u, WORLD.size)[WORLD.rank]
    grid = be.mpi.Grid(tile, device=_testing.simulate_device(False), group_steps=4, decay=0)
    failure_count = 0
    for operation, successes in itertools.product(("launch", "copy"), range(8)):
        if WORLD.rank == 1:
            _testing.inject_fault(operation, successes)
        try:
            grid.step(32)
        except be.DeviceError:
            failure_count += 1
        assert len(set(WORLD.allgather((grid.step_count, failure_count)))) == 1
    assert failure_count >= 8  # The runtime gets over some faults by itself.
    assert_holds(grid, be.grid.diffuse(u, grid.step_count, decay=0))

    grid.save("old.npy")
    old = Path("old.npy").read_bytes()
    grid.step(1)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    # Only the last rank finds the disk full.
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(old) - 1, limits[1]))
    with pytest.raises(OSError, match=r"too large.*old\.npy"):
        grid.save("old.npy")
    resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    WORLD.Barrier()
    assert Path("old.npy").read_bytes() == old
    assert not list(Path().glob(".breakeven*"))


def shares():
    be.mpi.Grid.zeros((64, 64))
    share = max(1, be._core._usable_core_count() // WORLD.size)
    assert be._core._thread_count() == share


def memory():
    """A tile stays on its device, and steps take no more than two others beside it."""
    grid = be.mpi.Grid.zeros((2000 * WORLD.size, 500), device=_testing.simulate_device(False))
    grid.step(2 * grid.group_steps)
    assert grid.tile.resident_on == (grid.device,)
    grid = be.mpi.Grid.zeros(grid.shape, device="cpu")
    before = _testing.counters()["host_live_bytes"]
    grid.step(100)
    assert _testing.counters()["host_peak_bytes"] - before < 2.3 * grid.tile.nbytes


def long_run(fatal_step_count):
    """The last rank is killed while it writes the checkpoint at that step count."""
    if os.path.exists("state.npy"):
        grid = be.mpi.Grid.resume("state.npy")
    else:
        grid = be.mpi.Grid.load("in.npy", decay=0.001)
    while grid.step_count < 60:
        grid.step(20)
        if grid.step_count == int(fatal_step_count) and WORLD.rank == WORLD.size - 1:
            mock.patch("os.fsync", lambda _: os.kill(os.getpid(), signal.SIGKILL)).start()
        grid.checkpoint("state.npy")
    grid.save("out.npy")


if __name__ == "__main__":
    for case in sys.argv[1].split(","):
        globals()[case](*sys.argv[2:])
        on_first(lambda: print(case, flush=True))  # noqa: B023
