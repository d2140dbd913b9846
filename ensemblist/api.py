"""Loading a published model into Python."""

import os

from ensemblist.model import Model
from ensemblist.registry.store import Registry


def load(
    name: str,
    registry: str | os.PathLike[str] | None = None,
    model: str | None = None,
    version: int | None = None,
) -> Model:
    """A predictor's live model, or else the named model or version.

    A version other than the live one answers with its champion. The registry defaults to
    ENSEMBLIST_REGISTRY, and then to ./models.
    """
    store = Registry(registry)
    live = store.live(name)
    if version is None or version == live.version:
        return store.load(name, live.version).model(model or live.model)
    return store.load(name, version).model(model)
