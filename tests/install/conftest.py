import pytest

pytest.register_assert_rewrite("bgzip_support", "paths_support")


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    """Runs the test in a folder of its own."""
    monkeypatch.chdir(tmp_path)
