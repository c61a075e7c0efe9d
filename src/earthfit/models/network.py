"""A network with one small sigmoid layer, its exact slopes, and two ways to train it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats, Integers, Singles
from earthfit.models._descent import descend, minimise


@dataclass(frozen=True)
class Network:
    """y = outer . sigmoid(inner . x + bias) + offset, in the units of the data.

    Examples
    --------
    >>> x = np.linspace(0, 3, 200)[:, None]
    >>> (network,) = fit_networks(x, 5 * np.sin(x[:, 0]), seeds=[0])
    >>> network.slopes(np.array([[1.0]])).round(1)  # 5 cos(1)
    array([[2.7]])
    """

    inner: Floats
    bias: Floats
    outer: Floats
    offset: float

    def predict(self, x: Floats) -> Floats:
        """Return y for `x` (row, input)."""
        return self.outer @ self._activity(x) + self.offset

    def slopes(self, x: Floats) -> Floats:
        """Return the partial derivative of y by each input: (row, input)."""
        activity = self._activity(x)
        return ((self.inner.T * self.outer) @ (activity * (1 - activity))).T

    def _activity(self, x: Floats) -> Floats:
        """Return (unit, row): NumPy is slow along a short last axis."""
        totals = self.inner @ x.T + self.bias[:, None]
        return 1 / (1 + np.exp(-np.maximum(totals, -700)))


class _Scaling:
    """Maps each input and, in the last place, the target to (value - origin) / size."""

    def __init__(self, origin: Floats, size: Floats) -> None:
        self._origin, self._size = origin, np.where(size > 0, size, 1)

    def rows(self, data: Floats) -> Singles:
        """Lay `data` (variable, row) out for the kernels."""
        # Single precision doubles the speed, and the noise in y is far above its rounding.
        rows = np.ones((len(data) + 1, data.shape[1]), np.float32)
        scaled = (data - self._origin[:, None]) / self._size[:, None]
        rows[:-2], rows[-1] = scaled[:-1], scaled[-1]
        return rows

    def network(self, parameters: Floats, hidden: int) -> Network:
        """Undo the scaling in the kernels' `parameters`."""
        first = parameters[: -hidden - 1].reshape(hidden, -1)
        inner, outer = first[:, :-1] / self._size[:-1], parameters[-hidden - 1 :] * self._size[-1]
        bias = first[:, -1] - inner @ self._origin[:-1]
        return Network(inner, bias, outer[:-1], outer[-1] + self._origin[-1])


def _by_variable(x: Floats, y: Floats) -> Floats:
    return np.array([*x.T, y], np.float64)


def fit_networks(
    x: Floats, y: Floats, *, seeds: Iterable[int], hidden: int = 4, counts: Integers | None = None
) -> list[Network]:
    """Train a network from each seed by Levenberg and Marquardt's method, with a slight decay.

    Each row stands for `counts` copies of itself, as in a bootstrap sample.
    """
    data = _by_variable(x, y)
    scaling = _Scaling(data.mean(axis=1), data.std(axis=1))
    counts = np.ones(len(y), np.int64) if counts is None else counts
    rows = scaling.rows(data).compress(counts > 0, axis=1)
    weights = np.sqrt(counts[counts > 0]).astype(np.float32)
    spreads = np.repeat([1 / np.sqrt(len(data)), 0.3], [hidden * len(data), hidden + 1])
    vectors = [np.random.default_rng(seed).normal(0, spreads) for seed in seeds]
    for parameters in vectors:
        minimise(rows, weights, parameters, hidden)
    return [scaling.network(parameters, hidden) for parameters in vectors]


def fit_by_descent(
    x: Floats, y: Floats, x_stop: Floats, y_stop: Floats, *, seeds: Iterable[int], hidden: int = 4
) -> list[Network]:
    """Train by stochastic gradient descent on data scaled to 0..1, as Qi, Huang and Jia do.

    Batches hold 16 rows, and the rate halves every 50 epochs from 1.5 down to 0.001. Training
    ends when the error on the `_stop` rows has not fallen for 100 epochs.
    """
    data = _by_variable(x, y)
    scaling = _Scaling(data.min(axis=1), np.ptp(data, axis=1))
    fans = np.repeat([hidden + x.shape[1], hidden + 1], [hidden * len(data), hidden + 1])
    rows, stop_rows = scaling.rows(data), scaling.rows(_by_variable(x_stop, y_stop))
    networks = []
    for rng in map(np.random.default_rng, seeds):
        parameters = rng.uniform(-1, 1, len(fans)) * np.sqrt(6 / fans)
        descend(rows, stop_rows, parameters, hidden, rng)
        networks.append(scaling.network(parameters, hidden))
    return networks
