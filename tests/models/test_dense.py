import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from earthfit.models.dense import DenseNetwork


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("hidden", "epochs"), [((10,) * 5, 10), ((4, 7), 10), ((2,), 200)])
def test_the_network_trains_and_stops_as_scikit_learns_does(hidden, epochs):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 4))
    y = x[:, 0] * x[:, 1] if len(hidden) > 1 else 1e-3 * x[:, 0]
    x *= 1 if len(hidden) > 1 else 1e-3
    settings = {"batch_size": 32, "tol": 5e-7 * 200 / 32, "max_iter": epochs, "random_state": 1}
    expected = MLPRegressor(hidden_layer_sizes=hidden, **settings).fit(x, y)
    assert expected.n_iter_ < 200
    layers = DenseNetwork.train(x, y, hidden=hidden, seed=1, epochs=epochs).layers
    for layer, weights, offsets in zip(layers, expected.coefs_, expected.intercepts_, strict=True):
        np.testing.assert_allclose(layer, np.vstack([weights, offsets]), atol=1e-4)
