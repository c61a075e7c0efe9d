"""Seasonal means of any variable over periods, without the gaps that were stored as zeros."""

import warnings
from collections.abc import Sequence

import numpy as np

from earthfit.arrays import Floats, Integers, Mask
from earthfit.wind.averages import ratio, row_mean, row_sd
from earthfit.wind.power.weibull import LEAST_YEARS
from earthfit.wind.records.chunks import Summary
from earthfit.wind.records.series import MONTH, YEAR, coverage, season_of, within

_FAR_FROM_ZERO, _YEARS_FAR_FROM_ZERO = 4.0, 2.5
"""In robust standard deviations."""
_MONTHS_OF = np.vstack([season_of(np.arange(12) * MONTH) == np.arange(4)[:, None], np.ones(12)])


def period_means(
    values: Floats, ticks: Integers, step: int, periods: Sequence[str], *, keep_zeros: bool
) -> Summary:
    """Return the mean, its standard error and the coverage, by cell, period and season.

    Each calendar month is averaged on its own first, so that gaps do not favour a season.
    """
    gaps = np.zeros(values.shape, bool) if keep_zeros else filled_gaps(values, ticks, step)
    values = np.where(gaps | ~np.isfinite(values), np.nan, values)
    found = []
    for period in periods:
        rows = within(ticks, period)
        mean, error, count = _seasons(values[:, rows], ticks[rows], annual=step > 3 * MONTH)
        found.append({"mean": mean, "error": error, "coverage": coverage(count, period, step)})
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
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # All may be zero.
        centre = np.nanmedian(others, axis=1, keepdims=True)
        return centre, 1.4826 * np.nanmedian(abs(others - centre), axis=1, keepdims=True)


def _seasons(values: Floats, ticks: Integers, *, annual: bool) -> tuple[Floats, Floats, Floats]:
    """Return the mean, its standard error and the number of values, by cell and season."""
    months, starts = np.unique(ticks // YEAR * 12 if annual else ticks // MONTH, return_index=True)
    years, year = np.unique(months // 12, return_inverse=True)
    sums, counts = np.zeros((2, len(values), 12, len(years)))
    sums[:, months % 12, year] = np.add.reduceat(np.nan_to_num(values), starts, axis=1)
    counts[:, months % 12, year] = np.add.reduceat(np.isfinite(values), starts, axis=1, dtype=int)
    usual = np.nan_to_num(ratio(sums.sum(axis=2), counts.sum(axis=2)))
    length = np.nan_to_num(row_mean(np.where(counts > 0, counts, np.nan)))
    mean = ratio(_by_season(usual * length), _by_season(length))
    yearly = ratio(_by_season(sums - counts * usual[..., None]), _by_season(counts))
    known = np.isfinite(yearly).sum(axis=2)
    error = row_sd(yearly) / np.sqrt(np.where(known >= LEAST_YEARS, known, np.nan))
    return mean, error, _by_season(counts.sum(axis=2))


def _by_season(monthly: Floats) -> Floats:
    return np.stack([monthly[:, months > 0].sum(axis=1) for months in _MONTHS_OF], axis=1)
