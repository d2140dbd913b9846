"""Where the registry is when nobody names one."""

import os
from pathlib import Path

DEFAULT_REGISTRY = Path("models")
REGISTRY_VARIABLE = "ENSEMBLIST_REGISTRY"


def locate(path: str | os.PathLike[str] | None) -> Path:
    return Path(path or os.environ.get(REGISTRY_VARIABLE) or DEFAULT_REGISTRY).expanduser()
