import numpy as np
import pytest

from ensemblist_training.methods.network import Network
from ensemblist_training.methods.soap import Soap


@pytest.mark.parametrize("is_classifier", [False, True])
def test_gradients_match_finite_differences(is_classifier):
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in ((4, 5), (5, 5), (5, 3))]
    network = Network(weights, [rng.normal(size=len(layer.T)) for layer in weights], is_classifier)
    features, wanted, shares = rng.normal(size=(6, 4)), np.eye(3)[[0, 1, 2] * 2], rng.random((6, 1))

    def loss():
        outputs = network.predict_proba(features)
        losses = -wanted * np.log(outputs) if is_classifier else (outputs - wanted) ** 2 / 2
        return (losses * shares).sum()

    gradients = network.gradients(features, wanted, shares, np.ones_like)
    for parameter, gradient in zip(network.parameters, gradients, strict=True):
        before, nudge = loss(), 1e-7 * rng.normal(size=parameter.shape)
        parameter += nudge
        assert loss() - before == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_soap_solves_an_ill_conditioned_least_squares():
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(8, 8)))[0]
    curvature = rotation @ np.diag(np.geomspace(1, 1e-3, 8)) @ rotation.T
    wanted, weights = rng.normal(size=(8, 8)), np.zeros((8, 8))
    optimiser = Soap(weights)
    for rate in np.linspace(0.1, 0, 600):
        weights -= optimiser.step(curvature @ (weights - wanted), rate)
    assert np.abs(weights - wanted).mean() < 0.05
