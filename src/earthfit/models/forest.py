"""Random forests and extremely randomised trees for a few dozen to a few hundred samples."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from earthfit.arrays import Floats, Integers
from earthfit.models._kernels import add_forest_predictions


class SmallForest(RegressorMixin, BaseEstimator):
    """A forest that grows, at prediction time, only the branches that it needs.

    Its trees have the same distribution as scikit-learn's. Cross-validation on a small sample
    predicts a few rows from each of many fits, and most branches are never visited.

    Parameters
    ----------
    extra
        True for extremely randomised trees (Geurts et al. 2006): all rows, random cuts.
        False for a random forest (Breiman 2001): bootstrapped rows, best cuts.
    n_estimators
        Number of trees.
    max_features
        Share of the features tried at each node.
    min_samples_split
        The fewest rows in a node that is cut.

    Examples
    --------
    >>> x = np.arange(20.0)[:, None]
    >>> SmallForest().fit(x, x[:, 0] >= 10).predict([[2.0], [17.0]])
    array([0., 1.])
    """

    def __init__(
        self,
        *,
        extra: bool = True,
        n_estimators: int = 100,
        max_features: float = 1.0,
        min_samples_split: int = 2,
        random_state: int = 0,
    ) -> None:
        self.extra = extra
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the training sample."""
        self.x_, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, copy=True)
        self.y_ = target.astype(np.float64)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Return the mean prediction of the trees."""
        check_is_fitted(self)
        new = validate_data(self, X, dtype=np.float64, reset=False)
        widths = np.array([new.shape[1]], dtype=np.int64)
        return self.predict_batch(self.x_.T[None], self.y_[None], new.T[None], widths)[0]

    def predict_batch(self, x: Floats, y: Floats, x_new: Floats, widths: Integers) -> Floats:
        """Fit and predict many problems at once, without checking the input.

        `x` and `x_new` are (problem, feature, row) and `y` is (problem, row). Each problem uses
        its first `widths` features.
        """
        x, y, x_new = (np.require(array, np.float64, ["C", "W"]) for array in (x, y, x_new))
        ranked = np.argsort(x[:, :0] if self.extra else x).astype(np.uint32)
        tries = np.ceil(self.max_features * widths).astype(np.int64)
        seeds = np.random.SeedSequence(self.random_state).generate_state(
            self.n_estimators, np.uint64
        )
        total = np.zeros((len(x), x_new.shape[-1]))
        add_forest_predictions(
            x, y, x_new, ranked, widths, tries, self.min_samples_split, seeds, total
        )
        return total / self.n_estimators
