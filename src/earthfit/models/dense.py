"""A network of rectified units, trained step for step as scikit-learn's MLPRegressor is.

With layers of some ten units, that one spends nearly all its time between the sums.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from earthfit.arrays import Floats, Singles

_PATIENCE = 10
_LEAST_PROGRESS = 5e-7
"""In the loss, by step. scikit-learn's limit by epoch would stop a small sample on a plateau."""


@dataclass(frozen=True, eq=False)
class DenseNetwork:
    """Each layer's weights (input, unit), with the offsets as the last row."""

    layers: list[Singles]

    @classmethod
    def train(
        cls, x: Floats, y: Floats, *, hidden: tuple[int, ...], seed: int, epochs: int = 200
    ) -> Self:
        """Fit `y` to `x` (row, feature) by Adam, until the squared error stops falling."""
        from earthfit.models._dense import train_epoch

        # scikit-learn's generator, so that a seed gives its start and its batches.
        rng, sizes = np.random.RandomState(seed), np.array([x.shape[1], *hidden, 1])
        width = 4 * (sizes.max() // 4 + 1)
        state = np.zeros((4, len(sizes) - 1, width, width), np.float32)
        layers = [own[: n + 1, :m] for own, (n, m) in zip(state[0], pairwise(sizes), strict=True)]
        for layer in layers:
            layer[:] = np.sqrt(6 / (sum(layer.shape) - 1)) * rng.uniform(-1, 1, layer.shape)
        # A small sample needs small batches to get enough steps.
        batch = min(len(y), int(np.clip(len(y) // 30, 32, 512)))
        rows, order = np.column_stack([x, y]).astype(np.float32, "C"), np.arange(len(y))
        scratch = np.ones((2, len(sizes), width, batch), np.float32)
        steps, lowest, idle = -(-len(y) // batch), np.inf, 0
        for epoch in range(epochs):
            order = rng.permutation(order)
            loss = train_epoch(rows, order, sizes, state, epoch * steps, *scratch)
            idle = idle + 1 if loss > lowest - _LEAST_PROGRESS * len(y) / batch else 0
            lowest = min(lowest, loss)
            if idle > _PATIENCE:
                break
        return cls(layers)

    def predict(self, x: Floats) -> Floats:
        """Return the output for `x` (row, feature)."""
        *hidden, last = self.layers
        for layer in hidden:
            x = np.maximum(x @ layer[:-1] + layer[-1], 0)
        return (x @ last[:-1] + last[-1]).ravel()
