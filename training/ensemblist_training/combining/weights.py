"""Learning how much to trust each member. The loss is squared error, or log loss for classes.

Weights are drawn toward equal by a penalty that fades as rows are added: on a small table the best
weights for the rows at hand are mostly noise.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ensemblist.arrays import Floats, Matrix
from ensemblist.schema.columns import Task
from ensemblist_training.rows import Rows

_MOST_CELLS = 60_000
_PULL_ROWS = 20.0
# A smaller weight does not repay its member's latency.
_LEAST_WEIGHT = 0.04
_FLOOR = 1e-7

Loss = Callable[[Floats], tuple[Any, Floats]]
"""Gives its value and its gradient."""


def blend_weights(members: Sequence[Matrix], rows: Rows, task: Task) -> Floats:
    """The weights, summing to 1, of the best mean of the members' scores."""
    scores, target, shares = _sample(members, rows, _MOST_CELLS)
    if task == "regression":
        errors = scores[:, :, 0] - target
        products = (errors * shares) @ errors.T
        products /= 2 * products.diagonal().min() or 1.0

        def loss(weights: Floats) -> tuple[Any, Floats]:
            return weights @ products @ weights, 2 * products @ weights
    else:
        right = np.maximum(scores[:, np.arange(len(target)), target.astype(np.int64)], _FLOOR)

        def loss(weights: Floats) -> tuple[Any, Floats]:
            blended = weights @ right
            return -np.log(blended) @ shares, -right @ (shares / blended)

    weights = _minimise(loss, len(members), 0, len(target), sum_to_one=True)
    return weights / float(weights.sum())


def pool_weights(members: Sequence[Matrix], rows: Rows, task: Task) -> tuple[Floats, Floats]:
    """A weight for each member and a bias for each output, with no limit on the weights' sum.

    For classes the members' log-probabilities are pooled, so the sum acts as a temperature and the
    result is calibrated.
    """
    n_members, n_outputs = len(members), members[0].shape[1]
    scores, target, shares = _sample(members, rows, _MOST_CELLS // n_outputs)
    if task == "regression":
        centres, centre = scores[:, :, 0] @ shares, target @ shares
        scale = np.sqrt(((scores[:, :, 0] - target) ** 2 @ shares).min()) or 1.0
        inputs, wanted = (
            (scores[:, :, 0] - centres[:, np.newaxis]) / scale,
            (target - centre) / scale,
        )

        def squared(weights: Floats) -> tuple[Any, Floats]:
            errors = weights @ inputs - wanted
            return errors**2 @ shares / 2, inputs @ (errors * shares)

        weights = _minimise(squared, n_members, 0, len(target), sum_to_one=False)
        return weights, np.array([centre - weights @ centres])

    logs = np.log(np.maximum(scores, _FLOOR)).reshape(n_members, -1)
    is_right = target[:, np.newaxis] == np.arange(n_outputs)

    def surprise(parameters: Floats) -> tuple[Any, Floats]:
        raw = (parameters[:n_members] @ logs).reshape(is_right.shape) + parameters[n_members:]
        raw -= raw.max(axis=1, keepdims=True)
        odds = np.exp(raw)
        totals = odds.sum(axis=1, keepdims=True)
        errors = (odds / totals - is_right) * shares[:, np.newaxis]
        value = (np.log(totals[:, 0]) - raw[is_right]) @ shares
        return value, np.concatenate([logs @ errors.ravel(), errors.sum(axis=0)])

    parameters = _minimise(surprise, n_members, n_outputs, len(target), sum_to_one=False)
    return parameters[:n_members], parameters[n_members:]


def _sample(members: Sequence[Matrix], rows: Rows, most: int) -> tuple[Matrix, Floats, Floats]:
    """Scores by (member, row, output), targets, and row weights that sum to 1."""
    every = slice(None, None, len(rows) // most + 1)
    target = rows.target[every]
    shares = np.ones(len(target)) if rows.weights is None else rows.weights[every] + 1e-300
    return np.stack([scores[every] for scores in members]), target, shares / shares.sum()


def _minimise(loss: Loss, n_weights: int, n_biases: int, n_rows: int, sum_to_one: bool) -> Floats:
    """Weights of 0 or at least `_LEAST_WEIGHT`, followed by the biases."""
    # Imported here, where the workers are already busy, to keep it off the run's start.
    from scipy.optimize import minimize

    start = np.concatenate([np.full(n_weights, 1 / n_weights), np.zeros(n_biases)])
    pull = _PULL_ROWS / n_rows * np.repeat([1.0, 5.0], [n_weights, n_biases])

    def penalised(parameters: Floats) -> tuple[Any, Floats]:
        value, gradient = loss(parameters)
        offset = parameters - start
        return value + pull @ offset**2, gradient + 2 * pull * offset

    whole = {"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like}
    parameters, kept = start, np.ones(n_weights, bool)
    for _ in range(2):
        parameters = minimize(
            penalised,
            parameters,
            jac=True,
            method="SLSQP" if sum_to_one else "L-BFGS-B",
            bounds=[(0, None if is_kept else 0) for is_kept in kept] + [(None, None)] * n_biases,
            constraints=[whole] if sum_to_one else [],
            options={"ftol": 1e-7, "maxiter": 30},
        ).x
        weights = parameters[:n_weights]
        if not ((weights > 1e-9) & (weights < _LEAST_WEIGHT)).any():
            kept = weights > 1e-9
            break
        kept = weights >= min(_LEAST_WEIGHT, weights.max())
    parameters[:n_weights] *= kept
    return parameters if parameters[:n_weights].any() else start
