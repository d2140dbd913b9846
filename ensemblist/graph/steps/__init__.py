"""The kinds of step. Defining a `Step` in this package is all it takes to store and load it."""

import pkgutil
from functools import cache
from importlib import import_module

from ensemblist.graph.node import Step


@cache
def step_types() -> dict[str, type[Step]]:
    """Every kind of step, by the name that manifests use."""
    for module in pkgutil.iter_modules(__path__, f"{__name__}."):
        import_module(module.name)
    return {kind.__name__: kind for kind in Step.__subclasses__()}
