"""What the predict path hands to a protocol's writer and to the observers."""

from dataclasses import dataclass
from typing import Any

from ensemblist.arrays import Matrix
from ensemblist.model import Answer, Model
from ensemblist.version import Version
from ensemblist_service.predicting.rows import Rows


@dataclass(slots=True)
class Prediction:
    version: Version
    model: Model
    rows: Rows
    matrix: Matrix
    """The rows, as the version's schema encodes them."""
    warnings: list[str]
    answer: Answer
    seconds: float
    """The time in the model."""

    def values(self) -> list[Any]:
        """Each row's label with the type that it had in training, or its value."""
        predicted: list[Any] = self.answer.predicted.tolist()
        classes = self.model.classes
        return [classes[i] for i in predicted] if classes else predicted
