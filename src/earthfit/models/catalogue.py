"""The models by name, sized for about 50 samples."""

import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from earthfit.arrays import Floats
from earthfit.models import linear
from earthfit.models.forest import SmallForest
from earthfit.models.screening import Training
from earthfit.parallel import usable_cores

# CatBoost can crash the process when two threads fit at once. It also takes the interpreter's lock
# at every step, so the models beside it should spend little time in Python.
_CATBOOST = threading.Lock()
# Its steps are too short here to keep more threads busy.
_MOST_CATBOOST_THREADS = 8

Model = Callable[[Training], Floats]
"""Fits a training set, and returns standardised predictions (target, setting, new row)."""


def from_estimator(estimator: BaseEstimator, *, standard_target: bool = False) -> Model:
    """Fit a scikit-learn regressor to the kept predictors, one target at a time.

    The estimator sees the target in its own units, unless `standard_target` is set.
    """
    return _by_target(lambda x, y, new: clone(estimator).fit(x, y).predict(new), standard_target)


def _by_target(regress: Callable[[Floats, Floats, Floats], Any], standard_target: bool) -> Model:
    def fit_predict(training: Training) -> Floats:
        predicted = np.zeros((len(training.y), 1, training.x_new.shape[-1]))
        # With no predictor left, the prediction is the training mean.
        for target in np.flatnonzero(training.widths):
            mean, scale = training.y_mean[target], training.y_scale[target]
            if standard_target:
                mean, scale = 0.0, 1.0
            kept = slice(training.widths[target])
            x, x_new = training.kept[target, kept].T, training.kept_new[target, kept].T
            values = np.ravel(regress(x, mean + scale * training.y[target], x_new))
            predicted[target, 0] = (values - mean) / scale
        return predicted

    return fit_predict


def from_forest(forest: SmallForest) -> Model:
    """Fit a forest to all targets in one compiled call."""

    def fit_predict(training: Training) -> Floats:
        grown = forest.predict_batch(training.kept, training.y, training.kept_new, training.widths)
        # With no predictor left, the prediction is the training mean, not a bootstrap's.
        return (grown * (training.widths > 0)[:, None])[:, None]

    return fit_predict


def published_models(seed: int, jobs: int | None = 1) -> dict[str, Model]:
    """Return the eight models of the published method, each with one fixed setting.

    CatBoost is fitted for one caller at a time, but on `jobs` threads, which change no result.
    """
    from sklearn.svm import SVR

    threads = min(jobs or usable_cores(), _MOST_CATBOOST_THREADS)
    return {
        "ols": linear.least_squares,
        "pcr": linear.main_components,
        "ridge": linear.unit_ridge,
        "svr": from_estimator(SVR()),
        "random_forest": from_forest(SmallForest(extra=False, random_state=seed)),
        "extra_trees": from_forest(SmallForest(random_state=seed)),
        "lightgbm": _by_target(partial(_lightgbm, seed), standard_target=True),
        "catboost": _by_target(partial(_catboost, seed, threads), standard_target=True),
    }


def tuned_models(seed: int) -> dict[str, Model]:
    """Return the models of the default ensemble, which are quick enough for surrogates."""
    forest = SmallForest(
        n_estimators=50, max_features=1 / 3, min_samples_split=4, random_state=seed
    )
    return {
        "cps": linear.composite_plus_scale,
        "pcr": linear.principal_components,
        "network_pcr": linear.network_components,
        "ridge": linear.ridge,
        "pls": linear.partial_least_squares,
        "elastic_net": linear.elastic_net,
        "inverse": linear.inverse_regression,
        "extra_trees": from_forest(forest),
    }


def all_models(seed: int, jobs: int | None = 1) -> dict[str, Model]:
    """Return the tuned models and the other published ones. None depends on the target's unit."""
    from sklearn.svm import SVR

    tuned = tuned_models(seed)
    svr = from_estimator(SVR(), standard_target=True)
    return tuned | published_models(seed, jobs) | tuned | {"svr": svr}


def _lightgbm(seed: int, x: Floats, y: Floats, x_new: Floats) -> Any:
    import lightgbm

    # The default leaf of 20 rows cannot split 34, and predicts a constant.
    settings = {
        "num_leaves": 4,
        "min_data_in_leaf": 5,
        "min_data_in_bin": 1,
        "learning_rate": 0.05,
        "feature_fraction": 0.5,
        "num_threads": 1,
        "seed": seed,
        "verbose": -1,
    }
    booster = lightgbm.train(settings, lightgbm.Dataset(x, y), keep_training_booster=True)
    return booster.predict(x_new, num_threads=1)


def _catboost(seed: int, threads: int, x: Floats, y: Floats, x_new: Floats) -> Any:
    from catboost import CatBoostRegressor

    booster = CatBoostRegressor(
        iterations=150,
        depth=3,
        border_count=16,
        learning_rate=0.06,
        thread_count=threads,
        random_seed=seed,
        verbose=False,
        allow_writing_files=False,
    )
    with _CATBOOST:
        return booster.fit(x, y).predict(x_new, thread_count=1)
