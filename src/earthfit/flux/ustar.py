"""The u* threshold by the moving-point test (Papale et al. 2006, as in Wutzler et al. 2018)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.flux._kernels import BINS, CLASSES, class_thresholds
from earthfit.flux.tower import Tower
from earthfit.validation.bootstrap import copies
from earthfit.validation.series import finite_median

SEASON_ROWS, YEAR_ROWS = 700, 3000
_CLASSES_NEEDED = 2


@dataclass(frozen=True)
class Thresholds:
    """Thresholds in m s-1. Row 0 is from the data as they are, the others from resamples.

    Attributes
    ----------
    seasons
        By first month: the year that the season counts for, and its usable rows.
    seasonal
        (sample, season), NaN where the season has no estimate.
    annual
        (sample, season): the value of the season's year.
    season_of_row
        The position in `seasons` of each row of the tower.
    classes, bins
        For the data as they are: each class's threshold (season, class), and the mean u* and NEE
        of its bins (season, class, bin, 2).
    """

    seasons: pd.DataFrame
    seasonal: Floats
    annual: Floats
    season_of_row: Integers
    classes: Floats
    bins: Floats

    def applied(self, *, by_season: bool) -> Floats:
        """Return the threshold to filter by: (sample, season)."""
        return np.where(by_season & np.isfinite(self.seasonal), self.seasonal, self.annual)


class _Nights:
    """The usable rows of a season or a year, sorted once for all samples."""

    def __init__(self, rows: Integers, ta: Floats, ustar: Floats, nee: Floats) -> None:
        self.rows = rows[np.argsort(ta[rows], kind="stable")]
        self._columns = ta[self.rows], ustar[self.rows], nee[self.rows]
        self._by_ustar = np.argsort(ustar[self.rows], kind="stable")

    def thresholds(self, counts: Integers, bins: Floats) -> Floats:
        own = counts[self.rows]
        if own.sum() < SEASON_ROWS:
            return np.full(CLASSES, np.nan)
        return class_thresholds(*self._columns, self._by_ustar, own, bins)


def estimate_thresholds(tower: Tower, resamples: int, seed: int) -> Thresholds:
    """Run the test on the record, and on `resamples` bootstrap samples of each season's rows."""
    ta, ustar, nee = tower["ta"], tower["ustar"], tower["nee"]
    usable = np.isfinite(ta + ustar + nee + tower.light) & tower.dark
    seasons, season_of_row = _seasons(tower)
    years, year_of_season = np.unique(seasons["year"], return_inverse=True)
    sizes = np.bincount(season_of_row)
    blocks = np.split(np.arange(len(nee)), np.cumsum(sizes)[:-1])
    by_season = [_Nights(rows[usable[rows]], ta, ustar, nee) for rows in blocks]
    members = [np.flatnonzero(year_of_season == year) for year in range(len(years))]
    by_year = [
        _Nights(np.concatenate([by_season[s].rows for s in own]), ta, ustar, nee) for own in members
    ]
    bins = np.full((len(seasons), CLASSES, BINS, 2), np.nan)
    scratch, rng = bins.copy(), np.random.default_rng(seed)
    classes = np.empty((resamples + 1, len(seasons), CLASSES))
    pooled = np.full((resamples + 1, len(years), CLASSES), np.nan)
    counts = np.ones(len(nee), np.int64)
    for sample in range(resamples + 1):
        for season, nights in enumerate(by_season):
            classes[sample, season] = nights.thresholds(
                counts, (scratch if sample else bins)[season]
            )
        estimated = np.isfinite(classes[sample]).sum(axis=1) >= _CLASSES_NEEDED
        for year, nights in enumerate(by_year):
            if counts[nights.rows].sum() < YEAR_ROWS or not estimated[members[year]].any():
                pooled[sample, year] = nights.thresholds(counts, scratch[0])
        counts = np.concatenate([copies(rng, size) for size in sizes])

    seasonal, annual = (finite_median(each, _CLASSES_NEEDED) for each in (classes, pooled))
    highest = np.column_stack([np.fmax.reduce(seasonal[:, own], axis=1) for own in members])
    annual = np.where(np.isnan(annual), highest, annual)
    annual = np.where(np.isnan(annual), finite_median(annual)[:, None], annual)
    seasons["rows"] = [len(nights.rows) for nights in by_season]
    return Thresholds(seasons, seasonal, annual[:, year_of_season], season_of_row, classes[0], bins)


def too_calm(tower: Tower, threshold: Floats) -> Mask:
    """Mark the nights with u* below each row's `threshold`, or briefly without u*."""
    judged = tower.dark & np.isfinite(threshold) & ~tower.lacks_ustar
    return judged & ~(tower["ustar"] >= threshold)


def _seasons(tower: Tower) -> tuple[pd.DataFrame, Integers]:
    months = tower.middle.astype("datetime64[M]").astype(np.int64)
    _, first, season_of_row, sizes = np.unique(
        (months + 1) // 3, return_index=True, return_inverse=True, return_counts=True
    )
    index = pd.Index(months[first].astype("datetime64[M]").astype(str), name="season")
    return pd.DataFrame({"year": tower.years[first + (sizes - 1) // 2]}, index), season_of_row
