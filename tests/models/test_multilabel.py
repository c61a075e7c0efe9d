import numpy as np
import pytest
from scipy.special import expit

from earthfit.models.multilabel import Examples, Network, Training, _gradient


def test_the_gradient_is_that_of_the_weighted_cross_entropy():
    rng = np.random.default_rng(0)
    network = Network(*(rng.normal(size=shape) for shape in [(3, 4), 4, (4, 2), 2]))
    inputs, outcomes, weights = rng.normal(size=(9, 3)), rng.random((9, 2)), rng.random((9, 2))

    def loss():
        logits = network.logits(inputs)
        return np.sum(weights * (np.logaddexp(0, logits) - outcomes * logits))

    gradients = _gradient(network, inputs, outcomes, weights, np.ones((9, 4)))
    for part, gradient in zip(network, gradients, strict=True):
        for place in np.ndindex(part.shape):
            before = loss()
            part[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(gradient[place], abs=1e-4)


def test_neither_unknown_outcomes_nor_attention_bias_the_probabilities():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(20_000, 2)).astype(np.float32)
    truth = expit(np.column_stack([2 * inputs[:, 0] - 2, 1 - 2 * abs(inputs[:, 1])]))
    happened = rng.random(truth.shape) < truth
    outcomes = np.where(rng.random(truth.shape) < 0.6, happened, np.nan).astype(np.float16)
    none, weights = np.zeros((1, 2), bool), np.ones(2, np.float32)
    examples = Examples(inputs, outcomes, weights, 0.2 + happened[:, 0], none, np.float32(none))
    (network,) = Training(hidden=32, decay=0.1).fit(examples, [np.arange(20_000)], rng)
    errors = expit(network.logits(inputs)) - truth
    assert abs(errors).mean() < 0.03
    assert abs(errors.mean(axis=0)).max() < 0.015


@pytest.mark.parametrize("steps", [3, 16, 21])
def test_networks_that_take_turns_make_every_step_on_any_number_of_threads(steps, monkeypatch):
    inputs = np.random.default_rng(0).random((60, 2), np.float32)
    none, weights = np.zeros((1, 2), bool), np.ones(2, np.float32)
    examples = Examples(inputs, np.float16(inputs), weights, np.ones(60), none, np.float32(none))

    def fit(jobs):
        rows = np.split(np.arange(60), 3)
        return Training(hidden=4, steps=steps).fit(examples, rows, np.random.default_rng(1), jobs)

    threaded = fit(jobs=7)
    monkeypatch.setattr("earthfit.models.multilabel._STINTS", 1)
    np.testing.assert_equal(threaded, fit(jobs=1))
