"""Seasonal means of any variable over periods, without the gaps that were stored as zeros."""

import numpy as np

from earthfit.arrays import Floats, Integers, Mask, ratio
from earthfit.validation.series import finite_median
from earthfit.wind.averages import row_mean, row_sd
from earthfit.wind.power.weibull import LEAST_YEARS
from earthfit.wind.records.chunks import Signal, Summary
from earthfit.wind.records.series import MONTH, YEAR, coverage, season_of, within

_FAR_FROM_ZERO, _YEARS_FAR_FROM_ZERO = 4.0, 2.5
"""In robust standard deviations."""
_MONTHS_OF = np.vstack([season_of(np.arange(12) * MONTH) == np.arange(4)[:, None], np.ones(12)])


def period_means(values: Floats, signal: Signal, *, keep_zeros: bool) -> Summary:
    """Return the mean, its standard error and the coverage, by cell, period and season.

    Each calendar month is averaged on its own first, so that gaps do not favour a season.
    """
    ticks, step = signal.ticks, signal.step
    gaps = np.zeros(values.shape, bool) if keep_zeros else filled_gaps(values, ticks, step)
    weights, found = (np.isfinite(values) & ~gaps) * signal.durations(values), []
    weighted = np.where(weights > 0, values, 0) * weights
    for period in signal.periods:
        rows, annual = within(ticks, period), step > 3 * MONTH
        mean, error, time = _seasons(
            weighted[:, rows], weights[:, rows], ticks[rows], annual=annual
        )
        found.append({"mean": mean, "error": error, "coverage": coverage(time, period, step)})
    stacked = {name: np.stack([own[name] for own in found], axis=1) for name in found[0]}
    return stacked | {"zeros": gaps.sum(axis=1).astype(float)}


def filled_gaps(values: Floats, ticks: Integers, step: int) -> Mask:
    """Mark zeros that stand for missing data, and their neighbours, which may be partly filled.

    >>> series = np.array([[9.0, 11, 10, 12, 8, 10, 3, 0, 0], [2, 0, 1, 0, 7, 3, 0, 1, 4]])
    >>> filled_gaps(series, np.arange(9) * YEAR, YEAR).sum(axis=1)
    array([3, 0])
    """
    gaps = np.zeros(values.shape, bool)
    rows = np.flatnonzero((values == 0).any(axis=1))
    if not len(rows):
        return gaps
    own, zero = values[rows], values[rows] == 0
    centre, spread = _centre_and_spread(own)
    found = zero & (abs(centre) > _FAR_FROM_ZERO * spread) & (spread > 0)
    beside = np.pad(found, ((0, 0), (1, 1)))
    gaps[rows] = found | beside[:, :-2] | beside[:, 2:]
    if step < YEAR:
        # Dry or freezing months are real, but not a whole year of nothing else.
        _, starts, year = np.unique(ticks // YEAR, return_index=True, return_inverse=True)
        steps = np.bincount(year)
        empty = (np.add.reduceat(zero, starts, axis=1, dtype=int) == steps) & (steps > 3)
        centre, spread = _centre_and_spread(np.add.reduceat(abs(own), starts, axis=1) / steps)
        gaps[rows] |= (empty & (centre > _YEARS_FAR_FROM_ZERO * spread))[:, year]
    return gaps


def _centre_and_spread(values: Floats) -> tuple[Floats, Floats]:
    """Return the median and a robust standard deviation of what is not zero."""
    others = np.where(values == 0, np.nan, values)
    centre = finite_median(others)[:, None]
    return centre, 1.4826 * finite_median(abs(others - centre))[:, None]


def _seasons(
    weighted: Floats, weights: Floats, ticks: Integers, *, annual: bool
) -> tuple[Floats, Floats, Floats]:
    """Return the mean, its standard error and the time with values, by cell and season."""
    months, starts = np.unique(ticks // YEAR * 12 if annual else ticks // MONTH, return_index=True)
    years, year = np.unique(months // 12, return_inverse=True)
    sums, times = np.zeros((2, len(weights), 12, len(years)))
    sums[:, months % 12, year] = np.add.reduceat(weighted, starts, axis=1)
    times[:, months % 12, year] = np.add.reduceat(weights, starts, axis=1)
    usual = np.nan_to_num(ratio(sums.sum(axis=2), times.sum(axis=2)))
    length = np.nan_to_num(row_mean(np.where(times > 0, times, np.nan)))
    mean = ratio(_by_season(usual * length), _by_season(length))
    yearly = ratio(_by_season(sums - times * usual[..., None]), _by_season(times))
    known = np.isfinite(yearly).sum(axis=2)
    error = row_sd(yearly) / np.sqrt(np.where(known >= LEAST_YEARS, known, np.nan))
    return mean, error, _by_season(times.sum(axis=2))


def _by_season(monthly: Floats) -> Floats:
    return np.stack([monthly[:, months > 0].sum(axis=1) for months in _MONTHS_OF], axis=1)
