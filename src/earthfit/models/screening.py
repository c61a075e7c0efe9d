"""Standardise and screen predictors on training rows alone, for many targets at once."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh
from scipy.special import stdtrit

from earthfit.arrays import Floats, Integers, Mask
from earthfit.validation.series import lag1_autocorrelation, mean_and_scale, standardise

_PATTERNS = 3


@dataclass(frozen=True)
class Screen:
    """Keep the predictors whose correlation with the target is significant.

    Attributes
    ----------
    p_value
        The two-sided level.
    effective_size
        Allow for persistence: n becomes n (1 - ab) / (1 + ab), where a and b are the lag-1
        autocorrelations of the target and the predictor.
    most
        Regressions and trees get at most this many of those that pass, the strongest.
    """

    p_value: float
    effective_size: bool = False
    most: int | None = None

    def passes(self, x: Floats, y: Floats) -> Mask:
        """Test each predictor in `x` (predictor, row) against `y` (..., row)."""
        return np.abs(standardise(y) @ standardise(x).T / x.shape[-1]) > self.needed(x, y)

    def needed(self, x: Floats, y: Floats) -> Floats:
        """Return the size that a correlation of `x` and `y` must exceed."""
        size = x.shape[-1]
        freedom = np.array(size - 2)
        if self.effective_size:
            shared = lag1_autocorrelation(y)[..., None] * lag1_autocorrelation(x)
            freedom = np.clip(size * (1 - shared) / (1 + shared), 3, size).astype(int) - 2
        return _critical_correlations(self.p_value, size)[freedom - 1]


@cache
def _critical_correlations(p_value: float, size: int) -> Floats:
    """Return one for each number of degrees of freedom, from 1 to `size` - 2."""
    freedom = np.arange(1, size - 1)
    t = stdtrit(freedom, 1 - p_value / 2)
    return t / np.sqrt(t**2 + freedom)


class Known(NamedTuple):
    """What is settled about the predictors without a target: for each target, or once for all.

    Attributes
    ----------
    usable
        Which ones the models may see: (target, predictor).
    patterns
        The leading principal axes of those, on other rows: (target, pattern, predictor).
    """

    usable: Mask
    patterns: Floats

    @classmethod
    def of(cls, other_rows: Floats, usable: Mask | None = None) -> Self:
        """Learn the patterns from the predictors (predictor, row) outside the calibration."""
        usable = np.ones((1, len(other_rows)), bool) if usable is None else usable
        patterns = np.zeros((len(usable), _PATTERNS, len(other_rows)))
        for own, kept in zip(patterns, usable, strict=True):
            count = min(_PATTERNS, kept.sum(), other_rows.shape[1] - 1)
            if count > 0:
                own[:count, kept] = _leading_axes(other_rows[kept], count)
        return cls(usable, patterns)


class Training:
    """One training set as the models see it: standardised, screened and factorised once.

    Parameters
    ----------
    x, x_new
        Predictors on the training rows and on the rows to predict: (predictor, row).
    y
        Targets on the training rows: (target, row).
    known
        If None, every predictor is usable, and there are no patterns.

    Attributes
    ----------
    correlation, passed
        (target, predictor), for all predictors.
    kept, kept_new
        (target, kept predictor, row), strongest first. A target's first `widths` are real;
        the rest are zeros that pad the batch.
    """

    def __init__(
        self, x: Floats, y: Floats, x_new: Floats, screen: Screen, known: Known | None = None
    ) -> None:
        self.usable, self.patterns = known or Known.of(x[:, :0])
        mean, scale = mean_and_scale(x)
        self.x = (x - mean[:, None]) / scale[:, None]
        self.x_new = (x_new - mean[:, None]) / scale[:, None]
        self.y = standardise(y)
        self.size = x.shape[-1]
        self.y_mean, self.y_scale = y.mean(axis=-1), y.std(axis=-1)

        self.correlation = self.y @ self.x.T / self.size * self.usable
        self.passed = np.abs(self.correlation) > screen.needed(x, y)
        self.widths: Integers = np.minimum(self.passed.sum(axis=-1), screen.most or len(x))
        width = max(int(self.widths.max()), 1)
        strongest = np.argsort(-np.abs(self.correlation) * self.passed, axis=-1)[:, :width]
        real = (np.arange(width) < self.widths[:, None])[..., None]
        self.kept = self.x[strongest] * real
        self.kept_new = self.x_new[strongest] * real
        self._moments: Moments | None = None

    @property
    def moments(self) -> "Moments":
        # Python 3.11's cached_property has one lock for all instances, so threads would queue.
        self._moments = self._moments or Moments(self)
        return self._moments


class Moments:
    """The correlations of a training set's kept predictors, and their principal components.

    Attributes
    ----------
    gram, moment
        Among themselves (target, kept, kept), and with their target (target, kept).
    components
        Variances, covariances with the target and new scores of the PCs, largest first.
    """

    def __init__(self, training: Training) -> None:
        self.gram = training.kept @ training.kept.mT / training.size
        self.moment = (training.kept @ training.y[..., None])[..., 0] / training.size
        variance, axes = np.linalg.eigh(self.gram)
        variance, axes = variance[:, ::-1].clip(0), np.ascontiguousarray(axes[..., ::-1].mT)
        covariance = (axes @ self.moment[..., None])[..., 0]
        self.components = variance, covariance, axes @ training.kept_new


def _leading_axes(x: Floats, count: int) -> Floats:
    # Only the leading axes are needed, and the smaller of the two Gram matrices gives them.
    standard, tall = standardise(x), len(x) > x.shape[1]
    gram = standard.T @ standard if tall else standard @ standard.T
    axes = eigh(gram, subset_by_index=(len(gram) - count, len(gram) - 1))[1][:, ::-1]
    return (np.linalg.qr(standard @ axes).Q if tall else axes).T
