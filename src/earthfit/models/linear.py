"""Linear models, each solved for many targets and a few settings at once.

Each takes a `Training` and returns standardised predictions (target, setting, new row).
"""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from earthfit.arrays import Floats, Mask
from earthfit.models._kernels import elastic_net_path
from earthfit.models.screening import Training

PCR_COMPONENTS = (1, 2, 3, 5)
MAIN_SHARE = 0.8
PLS_COMPONENTS = 3
RIDGE_PENALTIES = (3.0, 1.0, 0.3, 0.03)
ELASTIC_NET_PENALTIES = (0.4, 0.2, 0.1, 0.02)
ELASTIC_NET_L1_SHARE = 0.3

# The inverse regression's prior: a true correlation is 0, or its Fisher z has this spread.
_SIGNAL_SPREAD = 0.45
_SIGNAL_SHARES = np.array([0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])

_NO_VARIANCE = 1e-10


def composite_plus_scale(training: Training) -> Floats:
    """Average the screened predictors, signs aligned, and match the target's variance."""
    signs = np.sign(training.correlation) * training.passed
    spread = (signs @ training.x).std(axis=-1, keepdims=True)
    return _ratio(signs @ training.x_new, spread)[:, None]


def principal_components(training: Training) -> Floats:
    """Regress on the leading principal components."""
    variance, covariance, scores = training.moments.components
    leading = np.arange(variance.shape[-1]) < np.array(PCR_COMPONENTS)[:, None]
    return (_ratio(covariance, variance)[:, None] * leading) @ scores


def ridge(training: Training) -> Floats:
    """Ridge regression. A penalty times the number of rows is scikit-learn's alpha."""
    variance, covariance, scores = training.moments.components
    penalties = np.array(RIDGE_PENALTIES)[:, None]
    return (covariance[:, None] / (variance[:, None] + penalties)) @ scores


def partial_least_squares(training: Training) -> Floats:
    """PLS. With one target, k components are k conjugate-gradient steps towards OLS."""
    variance, residual, scores = training.moments.components
    direction, slopes, path = residual, np.zeros_like(residual), []
    for _ in range(PLS_COMPONENTS):
        remaining = np.sum(residual**2, axis=-1, keepdims=True)
        step = _ratio(remaining, np.sum(variance * direction**2, axis=-1, keepdims=True))
        slopes = slopes + step * direction
        residual = residual - step * variance * direction
        carried = _ratio(np.sum(residual**2, axis=-1, keepdims=True), remaining)
        direction = residual + carried * direction
        path.append(slopes)
    return np.stack(path, axis=1) @ scores


def elastic_net(training: Training) -> Floats:
    """The elastic net, with scikit-learn's alpha and l1_ratio."""
    penalties = np.array(ELASTIC_NET_PENALTIES)
    l1, l2 = penalties * ELASTIC_NET_L1_SHARE, penalties * (1 - ELASTIC_NET_L1_SHARE)
    moments = training.moments
    slopes = np.zeros((len(training.y), len(penalties), moments.moment.shape[-1]))
    elastic_net_path(moments.gram, moments.moment, training.widths, l1, l2, slopes)
    return slopes @ training.kept_new


def least_squares(training: Training) -> Floats:
    """Ordinary least squares; the shortest solution, where there are more predictors than rows."""
    return _damped(training, lambda power: _ratio(np.ones_like(power), power))


def unit_ridge(training: Training) -> Floats:
    """Ridge regression with scikit-learn's default alpha of 1."""
    return _damped(training, lambda power: 1 / (power + 1))


def main_components(training: Training) -> Floats:
    """Regress on the fewest principal components that hold `MAIN_SHARE` of the variance."""

    def inverse(power: Floats) -> Floats:
        before = power.cumsum(axis=-1) - power
        return _ratio(1.0 * (before <= MAIN_SHARE * power.sum(axis=-1, keepdims=True)), power)

    return _damped(training, inverse)


def _damped(training: Training, inverse: Callable[[Floats], Floats]) -> Floats:
    """Regress on each component, with `inverse` in place of one over its sum of squares."""
    # Unlike the Gram matrix, this stays small with thousands of predictors.
    axes, sizes, scores = np.linalg.svd(training.kept, full_matrices=False)
    slopes = inverse(sizes**2) * sizes * np.vecdot(scores, training.y[:, None])
    return slopes[:, None] @ axes.mT @ training.kept_new


def network_components(training: Training) -> Floats:
    """Regress on the leading patterns that all predictors share outside the calibration period.

    Centuries of data fix such a pattern far better than a few decades of overlap can.
    """
    scores = training.patterns @ training.x
    leading = np.tri(scores.shape[1])[..., None] * scores[:, None]
    slopes = training.y[:, None, None] @ np.linalg.pinv(leading, rcond=1e-8)
    return (slopes @ (training.patterns @ training.x_new)[:, None])[:, :, 0]


def inverse_regression(training: Training) -> Floats:
    """Regress each predictor on the target, shrink the slopes, and combine them by precision.

    The prediction is the target's posterior mean if the predictors' errors are independent.
    """
    slopes = _shrink(training.correlation, training.usable, training.size)
    weights = slopes / (1 - slopes**2)
    precision = 1 + np.sum(weights * slopes, axis=-1, keepdims=True)
    return (weights @ training.x_new / precision)[:, None]


def _shrink(correlation: Floats, usable: Mask, size: int) -> Floats:
    """Shrink correlations by empirical Bayes; the data say what share of them is real."""
    z = np.arctanh(correlation.clip(-0.9999, 0.9999))
    reliability = _SIGNAL_SPREAD**2 / (_SIGNAL_SPREAD**2 + 1 / (size - 3))
    log_odds = reliability * z**2 * (size - 3) / 2
    evidence = np.sqrt(1 - reliability) * np.exp(np.minimum(log_odds, 50))
    likelihood = np.log(1 + _SIGNAL_SHARES[:, None, None] * (usable * (evidence - 1))).sum(axis=-1)
    share = (_SIGNAL_SHARES @ softmax(likelihood, axis=0))[:, None]
    return np.tanh(reliability * z) * share * evidence / (1 + share * (evidence - 1))


def _ratio(numerator: Floats, variance: Floats) -> Floats:
    """Divide, giving 0 along padding and other directions that have no variance."""
    return numerator / np.where(variance > _NO_VARIANCE, variance, np.inf)
