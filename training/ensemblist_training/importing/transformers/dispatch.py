"""Finding the compiler for a transformer."""

from collections.abc import Callable
from typing import Any

from ensemblist.errors import CompileError
from ensemblist_training.importing.cells import Frame
from ensemblist_training.importing.places import inside

Transformer = Callable[[Any, Frame], Frame]

TRANSFORMERS: dict[type, Transformer] = {}


def transforms(*kinds: type) -> Callable[[Transformer], Transformer]:
    """Register a compiler for exactly these classes. A subclass may transform in another way."""

    def register(compiler: Transformer) -> Transformer:
        TRANSFORMERS.update(dict.fromkeys(kinds, compiler))
        return compiler

    return register


def transform(transformer: Any, frame: Frame, name: str) -> Frame:
    """What the fitted transformer, a step called `name`, makes of the frame."""
    # imbalanced-learn's samplers act only while fitting.
    if transformer in (None, "passthrough") or hasattr(transformer, "fit_resample"):
        return frame
    kind = type(transformer)
    with inside(name):
        if kind not in TRANSFORMERS:
            raise CompileError(
                f"{kind.__name__} (from {kind.__module__}) is not a transformer that can be "
                "compiled. Replace it with those that docs/importing.md lists, or apply it to the "
                "table beforehand and import the steps after it."
            )
        return TRANSFORMERS[kind](transformer, frame)
