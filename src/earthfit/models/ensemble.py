"""A weighted ensemble whose screening, tuning and weights are all learned inside the fold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats, Integers, Mask
from earthfit.models.catalogue import Model
from earthfit.models.screening import Known, Screen, Training
from earthfit.validation import HeldOut
from earthfit.validation.splitters import Fold

Anomalies = dict[str, Floats]
"""Each model's predictions less the training mean, in target units: (target, setting, row)."""

_TINY = 1e-300


@dataclass(frozen=True)
class Procedure:
    """How an ensemble is learned.

    Attributes
    ----------
    sharpness
        Settings, and then models, are weighted by their held-out MSE to the power -sharpness.
    gain_spread
        The blend is scaled by its held-out regression slope, under a normal prior with mean 1
        and this spread. That damps a blend with no skill. 0 leaves it unscaled.
    """

    models: Mapping[str, Model]
    screen: Screen
    sharpness: float = 6.0
    gain_spread: float = 0.3

    def fit_predict(
        self, x: Floats, y: Floats, x_new: Floats, known: Known | None = None
    ) -> Anomalies:
        """Fit every model on `x` and `y`, and predict `x_new`."""
        training = Training(x, y, x_new, self.screen, known)
        scale = training.y_scale[:, None, None]
        return {name: model(training) * scale for name, model in self.models.items()}


class Blend:
    """Weights for settings and models, learned from held-out anomalies.

    Attributes
    ----------
    weights
        (target, model); each row sums to 1.
    """

    def __init__(self, procedure: Procedure, held_out: Anomalies, observed: Floats) -> None:
        def weigh(predicted: Floats) -> Floats:
            errors = predicted - observed[:, None]
            squares = np.vecdot(errors, errors) + _TINY
            merit = (squares.min(axis=-1, keepdims=True) / squares) ** procedure.sharpness
            return merit / merit.sum(axis=-1, keepdims=True)

        self._settings = {name: weigh(predicted) for name, predicted in held_out.items()}
        tuned = self.each_model(held_out)
        self.weights = weigh(tuned)
        self._gain = _gain(_weighted(self.weights, tuned), observed, procedure.gain_spread)

    def each_model(self, anomalies: Anomalies) -> Floats:
        """Combine each model's settings: (target, model, row)."""
        tuned = [_weighted(weights, anomalies[name]) for name, weights in self._settings.items()]
        return np.stack(tuned, axis=1)

    def combined(self, anomalies: Anomalies) -> Floats:
        """Combine all models: (target, row)."""
        return self._gain * _weighted(self.weights, self.each_model(anomalies))


class Ensemble:
    """A procedure applied to predictors `x` (predictor, row) and targets `y` (target, row).

    Inside the training rows of one fold, the other folds serve as inner folds. Leaving out
    blocks i and j serves both, and the outer folds are the final model's inner folds, so five
    folds need 16 fits in all.

    Attributes
    ----------
    blend
        The final model's weights.
    """

    def __init__(
        self,
        procedure: Procedure,
        x: Floats,
        y: Floats,
        folds: Sequence[Fold],
        known: Known | None = None,
    ) -> None:
        self._procedure, self._x, self._y = procedure, x, y
        self._folds, self._known = folds, known
        self._fits: dict[bytes, tuple[Integers, Anomalies]] = {}
        self._outer = [
            (self._learn(self._inner_folds(train)), self._predict_rows(train, test))
            for train, test in folds
        ]
        self.blend = self._learn(folds)

    def held_out(self) -> HeldOut:
        """Return the ensemble's prediction of each fold, made without any of its target values."""
        return self._pool([blend.combined(anomalies) for blend, anomalies in self._outer])

    def models_held_out(self) -> dict[str, HeldOut]:
        """Return the same for each tuned model alone."""
        tuned = [blend.each_model(anomalies) for blend, anomalies in self._outer]
        return {
            name: self._pool([fold[:, index] for fold in tuned])
            for index, name in enumerate(self._procedure.models)
        }

    def predict(self, x_new: Floats) -> Floats:
        """Fit on all rows, and predict `x_new`: (target, row)."""
        anomalies = self._procedure.fit_predict(self._x, self._y, x_new, self._known)
        return self._y.mean(axis=-1, keepdims=True) + self.blend.combined(anomalies)

    def _inner_folds(self, train: Integers) -> list[Fold]:
        inner, inside = [], self._mask(train)
        for other_train, other_test in self._folds:
            test, rest = other_test[inside[other_test]], other_train[inside[other_train]]
            # Two wide gaps can leave too little to fit. The outer gap, which keeps the score
            # honest, always stays.
            if 2 * len(rest) < len(train):
                rest = np.setdiff1d(train, test)
            if len(test):
                inner.append((rest, test))
        return inner

    def _learn(self, folds: Sequence[Fold]) -> Blend:
        predicted = [self._predict_rows(train, test) for train, test in folds]
        held_out = {
            name: np.concatenate([fold[name] for fold in predicted], axis=-1)
            for name in self._procedure.models
        }
        observed = [
            self._y[:, test] - self._y[:, train].mean(axis=-1, keepdims=True)
            for train, test in folds
        ]
        return Blend(self._procedure, held_out, np.concatenate(observed, axis=-1))

    def _predict_rows(self, train: Integers, test: Integers) -> Anomalies:
        key = train.tobytes()
        if key not in self._fits:
            others = np.flatnonzero(~self._mask(train))
            x, y = self._x[:, train], self._y[:, train]
            fit = self._procedure.fit_predict(x, y, self._x[:, others], self._known)
            self._fits[key] = others, fit
        others, fit = self._fits[key]
        positions = np.searchsorted(others, test)
        return {name: predicted[..., positions] for name, predicted in fit.items()}

    def _mask(self, rows: Integers) -> Mask:
        return np.bincount(rows, minlength=self._x.shape[1]) > 0

    def _pool(self, anomalies: list[Floats]) -> HeldOut:
        return HeldOut.from_anomalies(self._y, np.concatenate(anomalies, axis=-1), self._folds)


def _weighted(weights: Floats, predicted: Floats) -> Floats:
    return (weights[:, None] @ predicted)[:, 0]


def _gain(predicted: Floats, observed: Floats, spread: float) -> Floats:
    """Return the posterior mean of the slope of `observed` on `predicted`, never below 0."""
    power = np.sum(predicted**2, axis=-1, keepdims=True)
    agreement = np.sum(predicted * observed, axis=-1, keepdims=True)
    slope = agreement / (power + _TINY)
    noise = np.mean((observed - slope * predicted) ** 2, axis=-1, keepdims=True)
    return np.maximum(
        (spread**2 * agreement + noise + _TINY) / (spread**2 * power + noise + _TINY), 0
    )
