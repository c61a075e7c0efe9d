import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from earthfit.models.network import fit_by_descent, fit_networks


def test_a_networks_slopes_are_its_derivatives():
    rng = np.random.default_rng(0)
    x = rng.uniform([0, -5], [2000, 5], (6600, 2))  # The paper's schedule needs its 5,500 rows.
    y = 20 * np.tanh(x[:, 0] / 700) - x[:, 1]
    for network in (
        *fit_networks(x, y, seeds=[0]),
        *fit_by_descent(x[:5500], y[:5500], x[5500:], y[5500:], seeds=range(3)),
    ):
        assert np.std(network.predict(x) - y) < 0.1 * y.std()
        by_steps = [
            (network.predict(x + 1e-4 * e) - network.predict(x - 1e-4 * e)) / 2e-4
            for e in np.eye(2)
        ]
        np.testing.assert_allclose(network.slopes(x).T, by_steps, atol=1e-6)


def test_a_row_of_weight_zero_is_ignored():
    x = np.linspace(0, 1, 200)[:, None]
    spoiled = np.arange(200) % 4 == 0
    (network,) = fit_networks(x, x[:, 0] + spoiled, seeds=[0], counts=1 - spoiled)
    np.testing.assert_allclose(network.predict(x), x[:, 0], atol=0.02)


def test_training_ends_at_the_minimum_that_scipy_finds():
    rng = np.random.default_rng(0)
    x, counts = rng.normal(size=(1100, 3)), rng.integers(1, 4, 1100)
    y = expit(2 * x[:, 0] - x[:, 1]) - expit(3 * x[:, 2] + 1) + rng.normal(0, 0.1, 1100)
    x, y = (x - x.mean(axis=0)) / x.std(axis=0), (y - y.mean()) / y.std()
    (network,) = fit_networks(x, y, seeds=[0], hidden=2, counts=counts)

    def residuals(p):
        errors = expit(x @ p[:6].reshape(2, 3).T + p[6:8]) @ p[8:10] + p[10] - y
        return np.append(np.sqrt(counts) * errors, 0.1 * p)

    ours = np.r_[network.inner.ravel(), network.bias, network.outer, network.offset]
    np.testing.assert_allclose(ours, least_squares(residuals, ours).x, atol=1e-3)
    assert np.std(network.predict(x) - y) < 0.25


def test_an_input_that_never_changes_or_repeats_another_does_no_harm():
    x = np.linspace(0, 1, 300)
    inputs = np.column_stack([x, x, np.ones(300)])
    for network in fit_networks(inputs, x**2, seeds=range(5), hidden=8):
        np.testing.assert_allclose(network.predict(inputs), x**2, atol=0.02)
