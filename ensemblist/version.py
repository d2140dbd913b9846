"""A version in memory: its manifest, and the graph that computes its models."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ensemblist.errors import NotFoundError, suggest
from ensemblist.graph.node import Output
from ensemblist.graph.stored import Arrays
from ensemblist.manifest import Manifest

# These two bring Numba, which a command that only reads manifests should not wait for.
if TYPE_CHECKING:
    from ensemblist.model import Model
    from ensemblist.schema.encoder import Encoder


@dataclass(frozen=True, eq=False)
class Version:
    manifest: Manifest
    outputs: dict[str, Output]
    attachments: Arrays = field(default_factory=dict)
    """Arrays beside the graph's: probe rows with their answers, and row fingerprints."""
    predictor: str = ""
    number: int = 0
    """The name and number are the registry's to give, so both are empty until it is published."""

    @cached_property
    def encoder(self) -> "Encoder":
        from ensemblist.schema.encoder import Encoder

        return Encoder(self.manifest.schema)

    @cached_property
    def models(self) -> dict[str, "Model"]:
        from ensemblist.model import Model

        return {
            record.name: Model(record, self.outputs[record.name], self.encoder, self.attachments)
            for record in self.manifest.models
        }

    def model(self, name: str | None = None) -> "Model":
        """The named model, or the champion."""
        name = name or self.manifest.champion
        if name not in self.models:
            raise NotFoundError(
                f"Version {self.number} of {self.predictor!r} has no model {name!r}. "
                + suggest(name, self.models),
                "unknown_model",
            )
        return self.models[name]

    def warm(self) -> None:
        """Ready every model for batches of any size."""
        for model in self.models.values():
            model.warm()
