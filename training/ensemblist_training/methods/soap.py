"""The SOAP optimiser (Vyas et al., 2024): Adam, run in the eigenbasis of each layer's gradients.

On tables it reaches in a few epochs a loss that Adam does not reach in a short budget. The
libraries that offer it need PyTorch or JAX, which would multiply the size of an install.
"""

import numpy as np

from ensemblist_training.methods.network import Array

_MOMENTUM_DECAY = 0.9
_SQUARES_DECAY = 0.99
_COVARIANCE_DECAY = 0.95
_STEPS_A_BASIS = 40
# Past this size an eigenbasis costs more than it saves, and that side is left unrotated.
_LARGEST_ROTATED = 512


class Soap:
    """The state for one matrix of weights, or (as plain Adam) for one vector of biases."""

    def __init__(self, parameter: Array) -> None:
        self._momentum = np.zeros_like(parameter)
        self._squares = np.zeros_like(parameter)
        self._n_steps = 0
        sizes = parameter.shape if parameter.ndim == 2 else ()
        self._covariances = {
            axis: np.zeros((size, size), parameter.dtype)
            for axis, size in enumerate(sizes)
            if 1 < size <= _LARGEST_ROTATED
        }
        self._bases: dict[int, Array] = {}

    def step(self, gradient: Array, learning_rate: float) -> Array:
        """What to subtract from the parameter."""
        self._n_steps += 1
        self._follow_basis(gradient)
        gradient = self._rotated(gradient)
        self._momentum += (1 - _MOMENTUM_DECAY) * (gradient - self._momentum)
        self._squares += (1 - _SQUARES_DECAY) * (gradient * gradient - self._squares) + 1e-20
        unbiasing = (1 - _SQUARES_DECAY**self._n_steps) ** 0.5 / (
            1 - _MOMENTUM_DECAY**self._n_steps
        )
        change = self._momentum / (np.sqrt(self._squares) + 1e-8)
        change *= learning_rate * unbiasing
        return self._rotated(change, back=True)

    def _follow_basis(self, gradient: Array) -> None:
        if self._n_steps % 2 or self._n_steps < 20:
            for axis, covariance in self._covariances.items():
                covariance *= _COVARIANCE_DECAY
                covariance += gradient.T @ gradient if axis else gradient @ gradient.T
        if self._n_steps in (1, 3, 8) or self._n_steps % _STEPS_A_BASIS == 0:
            momentum = self._rotated(self._momentum, back=True)
            self._bases = {axis: np.linalg.eigh(c)[1] for axis, c in self._covariances.items()}
            self._momentum = self._rotated(momentum)

    def _rotated(self, matrix: Array, back: bool = False) -> Array:
        for axis, basis in self._bases.items():
            rotation = basis.T if back else basis
            matrix = matrix @ rotation if axis else rotation.T @ matrix
        return matrix
