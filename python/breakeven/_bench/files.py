"""Writing of result files."""

import os
from contextlib import suppress
from pathlib import Path


def write_whole(path: Path, content: bytes) -> None:
    """Writes `content` so that a reader, or a crash, never meets half of it."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # A pipe or a device must not be replaced.
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(content)
        draft.replace(path)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise OSError(f'cannot write "{path}": {error.strerror}') from error


def check_writable(path: Path) -> None:
    """Refuses, before any work, a place where `write_whole` would fail. It leaves a file alone."""
    folder = path.resolve().parent
    if path.is_dir():
        raise OSError(f'cannot write "{path}": it is a folder')
    if not folder.is_dir():
        raise OSError(f'cannot write "{path}": its folder does not exist')
    if not os.access(path if path.exists() and not path.is_file() else folder, os.W_OK):
        raise OSError(f'cannot write "{path}": permission denied')
