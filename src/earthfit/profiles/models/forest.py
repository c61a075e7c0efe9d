"""Breiman's random forest: bootstrapped rows, the best cut on any feature, no limit on depth."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earthfit.arrays import Floats, Integers, Singles
from earthfit.parallel import run_tasks, usable_cores
from earthfit.profiles.models._kernels import Bytes, Indices, add_predictions, grow_tree
from earthfit.validation.bootstrap import copies

_ROWS_AT_ONCE = 2**14


@dataclass(frozen=True, eq=False)
class RandomForest:
    """The trees' arrays, end to end. `starts` has the first node of each, and then their number.

    Examples
    --------
    >>> x = np.arange(20.0)[:, None]
    >>> RandomForest.grow(x, 1.0 * (x[:, 0] >= 10), trees=10, seed=0).predict(x[[2, 17]])
    array([0., 1.])
    """

    starts: Integers
    children: Indices
    features: Bytes
    numbers: Singles
    jobs: int | None = 1

    @classmethod
    def grow(cls, x: Floats, y: Floats, *, trees: int, seed: int, jobs: int | None = None) -> Self:
        """Fit `y` to `x` (row, feature), which counts in single precision."""
        columns = np.ascontiguousarray(x.T, np.float32)
        ranked = np.argsort(columns, kind="stable").astype(np.uint32)

        def grow_one(number: int) -> list[np.ndarray]:
            rng = np.random.default_rng([seed, number])
            times = copies(rng, len(y))
            drawn = ranked[(times > 0)[ranked]].reshape(len(columns), -1)
            most = 2 * drawn.shape[1]
            first_tried = rng.integers(len(columns), size=most, dtype=np.uint8)
            tree = np.empty(most, np.uint32), np.empty(most, np.uint8), np.empty(most, np.float32)
            nodes = grow_tree(
                columns, np.column_stack([times, times * y]), drawn, first_tried, *tree
            )
            return [part[:nodes] for part in tree]

        grown = run_tasks(grow_one, range(trees), jobs=jobs, label="Growing the forest")
        children, features, numbers = map(np.concatenate, zip(*grown, strict=True))
        starts = np.cumsum([0, *(len(tree[0]) for tree in grown)])
        return cls(starts, children, features, numbers, jobs)

    def predict(self, x: Floats) -> Floats:
        # Threads share the rows, not the trees, so that sums keep their order.
        count = max(self.jobs or usable_cores(), -(-len(x) // _ROWS_AT_ONCE))
        parts = np.array_split(np.ascontiguousarray(x, np.float32), count)
        means = run_tasks(self._mean, parts, jobs=self.jobs, label="Applying the forest")
        return np.concatenate(means)

    def require_sound(self, inputs: int) -> None:
        """Raise a ValueError for saved arrays that would lead the kernel out of their bounds."""
        sizes = np.diff(self.starts)
        if self.starts[0] or not len(self.children) == len(self.features) == len(self.numbers):
            raise ValueError("the forest's arrays differ in length")
        node = np.arange(len(self.children)) - self.starts[:-1].repeat(sizes)
        onward = (self.children > node) & (self.children < sizes.repeat(sizes) - 1)
        if sizes.min() < 1 or self.features.max() >= inputs or self.children[~onward].any():
            raise ValueError("the forest's branches lead nowhere")

    def _mean(self, x: Singles) -> Floats:
        totals = np.zeros(len(x))
        for tree in map(slice, self.starts, self.starts[1:]):
            add_predictions(x, self.children[tree], self.features[tree], self.numbers[tree], totals)
        return totals / (len(self.starts) - 1)
