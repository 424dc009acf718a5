"""Runs the cases of mpi_cases.py under mpirun."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from grid_oracle import assert_same_bits, diffused, noise

import breakeven as be

pytest.importorskip("mpi4py")
pytestmark = pytest.mark.skipif(not shutil.which("mpirun"), reason="mpirun is absent")
ENVIRONMENT = {"BREAKEVEN_THREADS": "", "OMP_NUM_THREADS": "", "OMPI_MCA_mpi_yield_when_idle": "1"}
CASES = Path(__file__).with_name("mpi_cases.py")


@pytest.fixture
def mpirun(tmp_path):
    def run(rank_count, cases, *arguments, must_pass=True):
        launcher = ["mpirun", "--oversubscribe", "--bind-to", "none", "--timeout", "300"]
        program = [sys.executable, "-m", "mpi4py", CASES, cases, *arguments]
        result = subprocess.run(
            [*launcher, "-n", str(rank_count), *program],
            env=os.environ | ENVIRONMENT,
            cwd=tmp_path,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        expected = (True, cases.split(",")) if must_pass else (False, [])
        assert (result.returncode == 0, result.stdout.split()[: len(expected[1])]) == expected, (
            result.stderr
        )

    return run


def test_one_to_four_ranks(mpirun):
    mpirun(4, "shares,bits,files,bad_input,memory,faults")


def test_ranks_share_a_gpu(mpirun, cuda):
    mpirun(3, "gpu")


def test_a_killed_job_resumes_on_other_ranks(mpirun, tmp_path):
    u = noise((101, 50))
    np.save(tmp_path / "in.npy", u)
    mpirun(2, "long_run", "40", must_pass=False)
    assert_same_bits(np.load(tmp_path / "state.npy"), be.grid.diffuse(u, 20, decay=0.001))
    assert list(tmp_path.glob(".breakeven*"))

    (tmp_path / "in.npy").unlink()
    mpirun(3, "long_run", "0")
    result = np.load(tmp_path / "out.npy")
    assert_same_bits(result, be.grid.diffuse(u, 60, decay=0.001))
    np.testing.assert_allclose(result, diffused(u, 60, decay=0.001), atol=1e-5)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.npy", "state.npy"]


def test_the_extras_load_only_when_used(run_script):
    script = """
        import sys, breakeven as be
        print([name for name in sys.modules if "mpi4py" in name or "dask" in name])
        sys.modules.update(mpi4py=None, dask=None)
        for name in ("mpi", "dask"):
            try:
                getattr(be, name)
            except ImportError as error:
                print(f"breakeven[{name}]" in str(error))
        print(hasattr(be, "other"))
    """
    assert run_script(script).split() == ["[]", "True", "True", "False"]
