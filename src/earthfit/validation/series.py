"""Trend, persistence and scale of series that run along the last axis."""

import numpy as np
from numpy.typing import ArrayLike

from earthfit.arrays import Floats, Mask, known_quantiles


def is_constant(series: Floats) -> Mask:
    """Tell whether a series varies by no more than rounding error."""
    return np.ptp(series, axis=-1) <= 1e-12 * np.abs(series).max(axis=-1)


def mean_and_scale(series: Floats) -> tuple[Floats, Floats]:
    """Return means and standard deviations. A constant's is infinite: it standardises to 0."""
    scale = np.where(is_constant(series), np.inf, series.std(axis=-1))
    return series.mean(axis=-1), scale


def standardise(series: Floats) -> Floats:
    """Give each series mean 0 and variance 1; a constant one becomes all zeros."""
    mean, scale = mean_and_scale(series)
    return (series - mean[..., None]) / scale[..., None]


def lag1_autocorrelation(series: Floats) -> Floats:
    """Return the sample autocorrelation at a lag of one step; 0 for a constant series."""
    standard = standardise(series)
    return (standard[..., 1:] * standard[..., :-1]).sum(axis=-1) / series.shape[-1]


def straight_line(time: Floats, series: Floats, at: Floats) -> Floats:
    """Fit one series by a least-squares line in time, and evaluate it `at` other times."""
    return np.polynomial.Polynomial.fit(time, series, 1)(at)


def finite_median(values: Floats, least: int = 1) -> Floats:
    """Return the median without NaN, or NaN where fewer than `least` values are known.

    >>> finite_median(np.array([[1.0, np.nan, 4.0], [np.nan, np.nan, 2.0]]), least=2)
    array([2.5, nan])
    """
    return known_quantiles(values, [0.5], least)[..., 0]


def redden(noise: Floats, persistence: ArrayLike) -> Floats:
    """Turn white noise into stationary AR(1) noise of the same variance.

    `persistence` is the correlation of each step with the one before, and broadcasts to `noise`.
    """
    red, kept = np.array(noise.T), np.broadcast_to(persistence, noise.shape).T
    for step in range(1, len(red)):
        red[step] = kept[step] * red[step - 1] + np.sqrt(1 - kept[step] ** 2) * red[step]
    return np.ascontiguousarray(red.T)
