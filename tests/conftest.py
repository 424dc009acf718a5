import os

import pytest


@pytest.fixture(scope="session", autouse=True)
def isolated_environment(tmp_path_factory):
    """Keeps every test away from the user's cache and choice of device."""
    # Not restored, because the cost model is saved when the process exits.
    os.environ["BREAKEVEN_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
    os.environ.pop("BREAKEVEN_DEVICE", None)
    # Open MPI runs as root only if told to, and is kept off the network.
    os.environ.update(
        OMPI_ALLOW_RUN_AS_ROOT="1",
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
        OMPI_MCA_pml="ob1",
        OMPI_MCA_btl="self,vader",
    )
