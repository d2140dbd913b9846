"""Fitting the default run's network.

The learning rate stays constant and the answer is a running average of the weights. That does what
a decaying rate would, yet it can stop at any moment, and a refit can repeat it without a clock.
"""

import copy
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice, pairwise
from typing import Any

import numpy as np

from ensemblist.arrays import Integers
from ensemblist.schema.columns import Task
from ensemblist_training.methods.method import Fitted, Job
from ensemblist_training.methods.network import Array, Network
from ensemblist_training.methods.rounds import most_rounds
from ensemblist_training.methods.soap import Soap
from ensemblist_training.methods.stopping import Stopping
from ensemblist_training.rows import Rows

_DEFAULTS: dict[str, Any] = {
    "hidden_layer_sizes": (96, 96, 96),
    "learning_rate": 0.015,
    "weight_decay": 0.05,
    "dropout": 0.07,
}
_WARM_UP_STEPS = 10
# A round is an epoch, or this many steps if that is fewer.
_MOST_STEPS_A_ROUND = 40
_MOST_STOPPING_ROWS = 4000
# The average leans on about the last 1 / _RECENCY of the steps so far.
_RECENCY = 8


def known_settings(task: Task) -> set[str]:
    return {*_DEFAULTS, "max_iter"}


def fit(job: Job) -> Fitted:
    settings = _DEFAULTS | job.settings
    scaled = _Scaling(job.rows, job.task)
    rounds = _averages(*scaled(job.rows), job.task, settings, np.random.default_rng(job.seed))
    held = job.stopping_rows or job.rows
    held_out = scaled(held.take(np.arange(0, len(held), len(held) // _MOST_STOPPING_ROWS + 1)))
    stopping, best = Stopping(job, patience=4, margin=0.25), next(rounds)
    for network in islice(rounds, most_rounds(job, "max_iter")):
        if stopping.is_best(partial(_loss, network, *held_out)):
            best = copy.deepcopy(network)
        if stopping.is_due():
            break
    return stopping.fitted(scaled.folded_into(best))


class _Scaling:
    """Centres the features and standardizes a regression's target, in float32."""

    def __init__(self, rows: Rows, task: Task) -> None:
        self._means = rows.matrix.mean(axis=0)
        self._n_classes = 0 if task == "regression" else int(rows.target.max()) + 1
        self._centre = 0.0 if self._n_classes else float(rows.target.mean())
        self._spread = 1.0 if self._n_classes else float(rows.target.std()) or 1.0

    def __call__(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Features, wanted outputs, and row weights whose mean is 1."""
        features = np.subtract(rows.matrix, self._means, dtype=np.float32)
        wanted = (rows.target[:, np.newaxis] - self._centre) / self._spread
        if self._n_classes:
            wanted = wanted == np.arange(self._n_classes)
        weights = np.ones(len(rows)) if rows.weights is None else rows.weights / rows.weights.mean()
        return features, wanted.astype(np.float32), weights[:, np.newaxis].astype(np.float32)

    def folded_into(self, network: Network) -> Network:
        """The same network in float64, on the features and target as they were."""
        weights: list[Array] = [array.astype(np.float64) for array in network.weights]
        biases: list[Array] = [array.astype(np.float64) for array in network.biases]
        biases[0] -= self._means @ weights[0]
        weights[-1] *= self._spread
        biases[-1] = biases[-1] * self._spread + self._centre
        return Network(weights, biases, network.is_classifier)


def _averages(
    features: Array,
    wanted: Array,
    weights: Array,
    task: Task,
    settings: dict[str, Any],
    rng: np.random.Generator,
) -> Iterator[Network]:
    """Train without end, and yield the running average at the start and after each round."""
    hidden = settings["hidden_layer_sizes"]
    network = _untrained([features.shape[1], *hidden], wanted, task, rng)
    average = copy.deepcopy(network)
    optimisers = [Soap(parameter) for parameter in network.parameters]
    batch_rows = min(len(features), int(np.clip(len(features) // 12, 64, 512)))
    steps_a_round = min(max(len(features) // batch_rows, 4), _MOST_STEPS_A_ROUND)
    dropout = _dropout(settings["dropout"], batch_rows * max(hidden, default=1), rng)
    yield average
    for step, batch in zip(count(1), _batches(len(features), batch_rows, rng)):
        rate = settings["learning_rate"] * min(1, step / _WARM_UP_STEPS)
        shares = weights[batch] / batch_rows
        gradients = network.gradients(features[batch], wanted[batch], shares, dropout)
        for layer in network.weights:
            layer *= 1 - rate * settings["weight_decay"]
        for parameter, mean, optimiser, gradient in zip(
            network.parameters, average.parameters, optimisers, gradients, strict=True
        ):
            parameter -= optimiser.step(gradient, rate)
            mean += (parameter - mean) * (_RECENCY / (step + _RECENCY - 1))
        if step % steps_a_round == 0:
            yield average


def _untrained(sizes: list[int], wanted: Array, task: Task, rng: np.random.Generator) -> Network:
    """Random hidden layers under an output that starts at the mean."""
    weights: list[Array] = [
        rng.standard_normal((n_in, n_out), np.float32) / n_in**0.5
        for n_in, n_out in pairwise(sizes)
    ]
    weights.append(np.zeros((sizes[-1], wanted.shape[1]), np.float32))
    biases: list[Array] = [np.zeros(layer.shape[1], np.float32) for layer in weights]
    if task != "regression":
        biases[-1] += np.log(wanted.mean(axis=0))
    return Network(weights, biases, is_classifier=task != "regression")


def _batches(n_rows: int, size: int, rng: np.random.Generator) -> Iterator[Integers]:
    while True:
        yield from rng.permutation(n_rows)[: n_rows - n_rows % size].reshape(-1, size)


def _dropout(share: float, most_cells: int, rng: np.random.Generator) -> Callable[[Array], Array]:
    # Fresh random numbers would cost as much as the layer, so masks are windows on one pool.
    pool = ((rng.random(4 * most_cells) >= share) / (1 - share)).astype(np.float32)

    def mask(like: Array) -> Array:
        start = rng.integers(len(pool) - like.size)
        return pool[start : start + like.size].reshape(like.shape)

    return mask


def _loss(network: Network, features: Array, wanted: Array, weights: Array) -> float:
    outputs = network.predict_proba(features)
    losses = -wanted * np.log(outputs) if network.is_classifier else (outputs - wanted) ** 2
    return float((losses * weights).sum() / len(features))
