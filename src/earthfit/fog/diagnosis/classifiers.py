"""The paper's five classifiers."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np
from scipy.cluster.vq import kmeans2
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import gen_batches

from earthfit.arrays import Floats, Integers, Mask
from earthfit.language import mark
from earthfit.parallel import Outcome, Task, run_tasks
from earthfit.validation.series import finite_median

LABELS = {
    "ensemble": mark("Ensemble"),
    "rules": mark("Rules"),
    "cart": "CART",
    "linear_svm": mark("Linear SVM"),
    "rbf_svm": mark("RBF SVM"),
    "mlp": "MLP",
    "rbf_network": mark("RBF network"),
    "estimator": mark("Your estimator"),
    "persistence": mark("Persistence"),
    "climatology": mark("Climatology"),
}

MOST_SVM_ROWS = 4000
"""The RBF SVM's time grows faster than the square of its rows, so it sees a sample of more."""

_ROWS_IN_CACHE = 100


class RadialNetwork(ClassifierMixin, BaseEstimator):
    """An RBF network: Gaussian units about k-means centres, and a logistic output."""

    def __init__(self, units: int = 20, C: float = 1, seed: int = 0) -> None:
        self.units = units
        self.C = C
        self.seed = seed

    def fit(self, X: Floats, y: Mask, sample_weight: Floats | None = None) -> Self:
        distinct = np.unique(X, axis=0)
        units = min(self.units, len(distinct))
        self.centres_, _ = kmeans2(distinct, units, minit="points", rng=self.seed)
        # Weighting the rows by C is the same as passing it, which scikit-learn 1.10 deprecates.
        weights = self.C * (np.ones(len(y)) if sample_weight is None else sample_weight)
        output = LogisticRegression(solver="newton-cholesky")
        self.output_ = output.fit(_gaussians(X, self.centres_), y, weights)
        self.classes_ = self.output_.classes_
        return self

    def predict_proba(self, X: Floats) -> Floats:
        return self.output_.predict_proba(_gaussians(X, self.centres_))

    def predict(self, X: Floats) -> Mask:
        return self.output_.predict(_gaussians(X, self.centres_))


class RadialMachine(SVC):
    """An SVM with ``gamma="auto"`` that decides by matrix products, many times faster."""

    def decision_function(self, X: Floats) -> Floats:
        parts = (
            _gaussians(X[rows], self.support_vectors_) @ self.dual_coef_[0]
            for rows in gen_batches(len(X), _ROWS_IN_CACHE)
        )
        return np.concatenate(list(parts)) + self.intercept_

    def predict(self, X: Floats) -> Mask:
        return self.decision_function(X) > 0


def _gaussians(points: Floats, centres: Floats) -> Floats:
    """Return exp(-mean squared difference) for each point and centre."""
    gamma = 1 / points.shape[1]
    exponents = (2 * gamma * points) @ centres.T
    exponents -= gamma * np.einsum("pi,pi->p", points, points)[:, None]
    exponents -= gamma * np.einsum("ci,ci->c", centres, centres)
    return np.exp(exponents, out=exponents)


def classifiers(seed: int, *, paper: bool) -> dict[str, Any]:
    """Return the five, for standardised inputs: as in the paper, or more regularised."""
    depth, leaf, penalty = (5, 0.002, 1) if paper else (3, 0.02, 0.3)
    hidden, decay, steps = (10, 1e-4, 150) if paper else (6, 10, 40)
    # The paper's rows are balanced already.
    margin = {"C": penalty, "class_weight": None if paper else "balanced", "random_state": seed}
    return {
        "cart": DecisionTreeClassifier(
            max_depth=depth, min_weight_fraction_leaf=leaf, random_state=seed
        ),
        "linear_svm": LinearSVC(dual=False, **margin),
        "rbf_svm": RadialMachine(gamma="auto", **margin),
        "mlp": MLPClassifier(
            (hidden,), "tanh", solver="lbfgs", alpha=decay, max_iter=steps, random_state=seed
        ),
        "rbf_network": RadialNetwork(C=10 * penalty, seed=seed),
    }


def sampled(name: str, rows: Integers, seed: int) -> Integers:
    """Return the rows that a classifier trains on."""
    if name != "rbf_svm" or len(rows) <= MOST_SVM_ROWS:
        return rows
    return np.random.default_rng(seed).choice(rows, MOST_SVM_ROWS, replace=False)


def fit_all(
    work: Callable[[Task], Outcome], tasks: Sequence[Task], jobs: int | None, label: str
) -> list[Outcome]:
    """Run fits in threads. Their iterations are limited on purpose, and a centre may go unused."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "One of the clusters is empty")
        return run_tasks(work, tasks, jobs=jobs, label=label)


def standardised(values: Floats, rows: Integers) -> Floats:
    """Fill gaps and scale all `values` by what the training `rows` hold."""
    values = filled(values, rows)
    spread = values[rows].std(axis=0)
    return (values - values[rows].mean(axis=0)) / np.where(spread > 1e-9, spread, np.inf)


def filled(values: Floats, rows: Integers) -> Floats:
    gappy = np.isnan(values).any(axis=0)
    medians = np.zeros(values.shape[1])
    medians[gappy] = np.nan_to_num(finite_median(values[rows][:, gappy].T))
    return np.where(np.isnan(values), medians, values)
