"""Interrupts each change to a registry at each point where it touches the disk.

`python -m tests.registry.interrupt REGISTRY OUT` leaves one copy of the registry for each, as
`OUT/<fault>-<change>-<point>`. It is a program apart, since forking pytest's threads is unsafe.
"""

import errno
import os
import shutil
import signal
import sys
from itertools import count, product
from pathlib import Path

from ensemblist.errors import RegistryError
from ensemblist.registry.pruning import prune
from ensemblist.registry.store import Registry
from tests.versions import make_version

VERSION = make_version(seed=9)
CHANGES = {
    "first": lambda store: store.publish("other", VERSION),
    "publish": lambda store: store.publish("churn", VERSION),
    "promote": lambda store: store.promote("churn", 2),
    "prune": lambda store: prune(store, "churn", keep=1),
}
_NOT_REACHED = 7


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


def fill_disk():
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def run_in_child(change, store, fault, point):
    """Returns the exit status."""
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    points = count()

    def hook(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        changes = event in ("os.mkdir", "os.rename", "os.remove", "os.rmdir")
        if (writes or changes) and next(points) == point:
            fault()

    sys.addaudithook(hook)
    try:
        change(store)
    except RegistryError as error:
        os._exit("No space left" not in str(error))
    os._exit(_NOT_REACHED if next(points) <= point else 0)


def main(source, out):
    # Loads the kernels and the lock's library once, ahead of the forks.
    Registry(out / ".warm").publish("warm", VERSION)
    for fault, (name, change) in product((kill, fill_disk), CHANGES.items()):
        for point in count():
            copy = shutil.copytree(source, out / f"{fault.__name__}-{name}-{point}")
            status = run_in_child(change, Registry(copy), fault, point)
            if status == _NOT_REACHED:
                break
            assert status == (-signal.SIGKILL if fault is kill else 0), copy


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
