"""A plain network with SiLU activations: its answers, and the gradient of its loss."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
"""float32 while it trains, and float64 once it is done."""


@dataclass
class Network:
    """Squared error for a regression; softmax and log loss for classes."""

    weights: list[Array]
    biases: list[Array]
    is_classifier: bool

    @property
    def parameters(self) -> list[Array]:
        return [*self.weights, *self.biases]

    @property
    def classes_(self) -> NDArray[np.int64]:
        return np.arange(len(self.biases[-1]))

    def predict(self, features: Array) -> NDArray[Any]:
        outputs = self.predict_proba(features)
        return outputs.argmax(axis=1) if self.is_classifier else outputs[:, 0]

    def predict_proba(self, features: Array) -> Array:
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            raw = features @ weights + biases
            features = raw * _sigmoid(raw)
        return self._outputs(features)

    def gradients(
        self, features: Array, wanted: Array, shares: Array, dropout: Callable[[Array], Array]
    ) -> list[Array]:
        """For each of `parameters`. `shares` (n_rows, 1) weights the rows' losses."""
        inputs, slopes = [features], []
        for weights, biases in zip(self.weights[:-1], self.biases, strict=False):
            raw = inputs[-1] @ weights
            raw += biases
            gate = _sigmoid(raw)
            kept = gate * dropout(raw)
            inputs.append(raw * kept)
            slopes.append(kept + inputs[-1] * (1 - gate))
        error = (self._outputs(inputs[-1]) - wanted) * shares
        of_weights, of_biases = [], []
        for layer in reversed(range(len(self.weights))):
            of_weights.append(inputs[layer].T @ error)
            of_biases.append(error.sum(axis=0))
            if layer:
                error = error @ self.weights[layer].T
                error *= slopes[layer - 1]
        return [*of_weights[::-1], *of_biases[::-1]]

    def _outputs(self, hidden: Array) -> Array:
        raw: Array = hidden @ self.weights[-1] + self.biases[-1]
        if not self.is_classifier:
            return raw
        # The floor keeps float32 clear of subnormal numbers, which are many times slower.
        odds: Array = np.exp(np.maximum(raw - raw.max(axis=1, keepdims=True), -30))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


def _sigmoid(raw: Array) -> Array:
    gate: Array = np.tanh(raw * 0.5)
    gate *= 0.5
    gate += 0.5
    return gate
