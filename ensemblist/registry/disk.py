"""Reading and writing files so that a crash or a full disk leaves the old state or the new."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ensemblist.errors import RegistryError

_LOCK = ".lock"
_ASIDE = ".aside"
_LOCK_WAIT_SECONDS = 300


def read_file(path: Path) -> bytes:
    # A pipe or a device would never end.
    if not path.is_file():
        raise ValueError(f"{path.name} is missing")
    # The service polls with this, and setting up a buffer would take longer than the read.
    with path.open("rb", buffering=0) as file:
        return file.readall()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write new files, and wait until the disk has them."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        with (folder / name).open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
    _sync(folder)


def move(source: Path, destination: Path) -> None:
    """Rename in one step, and wait until the disk has it."""
    source.replace(destination)
    _sync(destination.parent)


def remove(folder: Path, aside: Path) -> None:
    """Remove a folder so that it is never seen half gone. This needs no free space."""
    if folder.is_symlink():
        folder.unlink()
    else:
        folder.replace(aside)
        _sync(folder.parent)
        shutil.rmtree(aside)


def _sync(folder: Path) -> None:
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def changing(root: Path) -> Iterator[Path]:
    """Hold the registry's lock, and give an empty folder in which to prepare a change.

    That folder is only ever used under the lock, so whatever is found in it was left by a crash.
    """
    # Readers take no lock, so they are spared this import.
    from filelock import FileLock, Timeout

    aside = root / _ASIDE
    try:
        root.mkdir(parents=True, exist_ok=True)
        with FileLock(root / _LOCK, timeout=_LOCK_WAIT_SECONDS):
            shutil.rmtree(aside, ignore_errors=True)
            try:
                yield aside
            finally:
                shutil.rmtree(aside, ignore_errors=True)
    except Timeout as error:
        raise RegistryError(
            f"Another command has held the lock of the registry {root} for {_LOCK_WAIT_SECONDS} "
            "seconds. Let it finish or stop it, and try again."
        ) from error
    except OSError as error:
        raise RegistryError(
            f"Cannot write to the registry {root}: {error.strerror}. It still has all that it had. "
            "Check its free space and permissions, or name another folder with --registry."
        ) from error
