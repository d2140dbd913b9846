"""Turn a table into bagging, boosting and stacked models, and serve them in microseconds."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ensemblist.errors import EnsemblistError

if TYPE_CHECKING:
    from ensemblist.api import load
    from ensemblist.client import AsyncClient, Client
    from ensemblist.model import Model

__all__ = ["AsyncClient", "Client", "EnsemblistError", "Model", "load"]

# Loaded on first use, so that a client needs no Numba and a server no scikit-learn.
_HOMES = {
    "AsyncClient": "ensemblist.client",
    "Client": "ensemblist.client",
    "Model": "ensemblist.model",
    "import_models": "ensemblist_training.importing",
    "load": "ensemblist.api",
    "train": "ensemblist_training.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ensemblist' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
