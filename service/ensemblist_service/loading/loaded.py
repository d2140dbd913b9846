"""Loading one version for serving, and telling later whether its files are still the same."""

import logging
import os
import time
from dataclasses import dataclass
from typing import NamedTuple

from ensemblist.errors import EnsemblistError, RegistryError
from ensemblist.registry.format import FILES
from ensemblist.registry.store import Registry
from ensemblist.version import Version

logger = logging.getLogger(__name__)

# Files that have not changed can still load later, after a network fault or a lack of memory.
_RETRY_SECONDS = 30.0
# The arrays, their packed forms, and the manifest as Python objects.
_BYTES_IN_MEMORY_A_BYTE_ON_DISK = 2


class FileStamp(NamedTuple):
    """Times alone would miss a registry that is swapped for a copy that preserves them."""

    device: int
    inode: int
    size: int
    changed_ns: int


def file_stamp(path: str) -> FileStamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116 - polled, and pathlib would double the cost
    except OSError:
        return None
    return FileStamp(status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)


@dataclass(frozen=True)
class Loaded:
    """The outcome of one attempt: a version that is checked and warm, or why there is none."""

    outcome: Version | EnsemblistError
    stamps: dict[str, FileStamp | None]
    """By path, the manifest first; taken before the files were read."""
    time: float

    @classmethod
    def attempt(cls, registry: Registry, predictor: str, number: int) -> "Loaded":
        paths = [str(registry.path / predictor / str(number) / name) for name in FILES]
        stamps = {path: file_stamp(path) for path in paths}
        outcome: Version | EnsemblistError
        try:
            outcome = registry.load_verified(predictor, number)
            outcome.warm()
        except EnsemblistError as error:
            # A copy, because the original's traceback holds on to the files' content.
            outcome = type(error)(str(error), error.code)
        except Exception as error:
            # One version, whatever is wrong with it, must not stop the others from being served.
            logger.exception("Loading version %d of %r failed.", number, predictor)
            outcome = RegistryError(f"Version {number} of {predictor!r} does not load: {error!r}.")
        return cls(outcome, stamps, time.monotonic())

    def is_current(self) -> bool:
        """Whether another attempt would come out the same."""
        if isinstance(self.outcome, Version):
            # The manifest holds the arrays' checksums, so it stands for them.
            path, stamp = next(iter(self.stamps.items()))
            return file_stamp(path) == stamp
        is_recent = time.monotonic() < self.time + _RETRY_SECONDS
        return is_recent and all(file_stamp(path) == stamp for path, stamp in self.stamps.items())

    @property
    def n_bytes(self) -> int:
        """An estimate of the memory that it takes."""
        if not isinstance(self.outcome, Version):
            return 0
        on_disk = sum(stamp.size for stamp in self.stamps.values() if stamp)
        return on_disk * _BYTES_IN_MEMORY_A_BYTE_ON_DISK
