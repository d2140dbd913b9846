"""How much memory this process may still take."""

from pathlib import Path

import psutil

_CGROUP_LIMITS = ("memory.max", "memory/memory.limit_in_bytes")


def usable_bytes(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """What the machine has free, or what a container's limit leaves if that is less."""
    files = [cgroup / name for name in _CGROUP_LIMITS]
    limits = [file.read_text().strip() for file in files if file.exists()]
    used = psutil.Process().memory_info().rss
    left = [int(limit) - used for limit in limits if limit.isdigit()]
    return int(min([psutil.virtual_memory().available, *left]))
