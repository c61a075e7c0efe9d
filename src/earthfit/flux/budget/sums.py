"""Sum fluxes to budgets, with an interval from the u* threshold and from random error."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, run_lengths
from earthfit.flux.budget.mds import Filling, fill_gaps
from earthfit.flux.filters import Filtered
from earthfit.flux.tower import Tower
from earthfit.flux.ustar import too_calm
from earthfit.parallel import run_tasks
from earthfit.validation.bootstrap import interval

SUMMED = ["nee", "gpp_night", "reco_night", "gpp_day", "reco_day", "nee_ml"]

_FINITE_SHARE = 0.4
_DRAWS = 2000


@dataclass(frozen=True)
class Uncertainty:
    """What is needed for the interval of any sum over whole days.

    Attributes
    ----------
    samples
        The bootstrap samples that gave a threshold; only sample 0 if there are none.
    daily
        NEE in g C m-2 under each of them: (sample, day).
    variance, measured, rows
        For each day: the sum of its fluxes' variances, and the counts of measured and all values.
    dependence
        How many measurements are worth one that is independent.
    """

    samples: Integers
    daily: Floats
    variance: Floats
    measured: Floats
    rows: Floats
    dependence: float
    grams: float

    @classmethod
    def of(cls, filtered: Filtered, filling: Filling, *, vekuri: bool, jobs: int | None) -> Self:
        """Filter and fill again for each bootstrap threshold."""
        tower, filled = filtered.tower, filling.filled
        samples = 1 + np.flatnonzero(np.isfinite(filtered.applied[1:]).all(axis=1))
        if len(samples) < max(_FINITE_SHARE * (len(filtered.applied) - 1), 1):
            samples = np.array([0])

        whole, open_ = np.isfinite(tower.by_day(filled)), ~filling.by_daylight_alone(tower)

        def by_day(values: Floats) -> Floats:
            return tower.by_day(np.nan_to_num(values)) * whole

        def refill(sample: int) -> Floats:
            calm = too_calm(tower, filtered.applied[sample][filtered.season])
            kept = np.where(calm, np.nan, filtered.screened)
            again = fill_gaps(kept, tower, vekuri=vekuri, rows=np.isnan(kept) & open_).filled
            # Every sample sums the same rows as the headline does.
            return by_day(np.where(np.isnan(again + filled), filled, again)) * tower.grams

        daily = run_tasks(refill, samples.tolist(), jobs=jobs, label="Filling for each threshold")
        rows, measured = by_day(np.isfinite(filled) * 1.0), by_day(np.isfinite(tower["nee"]) * 1.0)
        dependence = _dependence(filling.measured - filling.predicted, tower.per_day)
        variance = by_day(filling.sd**2)
        return cls(samples, np.array(daily), variance, measured, rows, dependence, tower.grams)

    def random_error(self, variance: Floats, measured: Floats, rows: Floats) -> Floats:
        """Return the standard error of sums, from their totals of the daily attributes.

        Filled values repeat the measured ones, so only those count as evidence.
        """
        independent = np.maximum(measured / self.dependence, 1)
        return np.sqrt(variance * rows / independent) * self.grams

    def bounds(self, totals: Floats, error: Floats) -> Floats:
        """Return the 90% interval of `totals` (sample, sum), with a normal `error` added."""
        count = max(_DRAWS // len(totals), 10)
        normal = np.array([NormalDist().inv_cdf((step + 0.5) / count) for step in range(count)])
        draws = totals + normal[:, None, None] / normal.std() * error
        return interval(draws.reshape(-1, len(error)))


def _dependence(residuals: Floats, per_day: int) -> float:
    """Return 1 + 2 x the autocorrelations before the first that is not positive."""
    series, total = pd.Series(residuals), 1.0
    known = np.isfinite(residuals)
    anomaly = (series - series.mean()).fillna(0).to_numpy()
    variance = anomaly @ anomaly / max(known.sum(), 1)
    for lag in range(1, 2 * per_day):
        product = anomaly[lag:] @ anomaly[:-lag]
        if product <= 0:
            break
        total += 2 * product / (known.sum() * variance)
    return total


def budgets(fluxes: pd.DataFrame, tower: Tower, spread: Uncertainty, unit: str) -> pd.DataFrame:
    """Sum by year (`unit` Y) or month (M), in g C m-2. A period with a hole has no sums."""
    periods, period = np.unique(tower.middle.astype(f"datetime64[{unit}]"), return_inverse=True)
    days = ((periods + 1).astype("datetime64[D]") - periods.astype("datetime64[D]")).astype(int)
    starts = np.flatnonzero(np.diff(period[:: tower.per_day], prepend=-1))
    values = fluxes.rename(columns={"nee": "measured", "nee_filled": "nee"}).groupby(period)
    sums, counts = values[SUMMED].sum() * tower.grams, values[SUMMED].count()
    whole = counts.eq(days * tower.per_day, axis=0)

    def total(daily: Floats) -> Floats:
        return np.add.reduceat(daily, starts, axis=-1)

    error = spread.random_error(*map(total, (spread.variance, spread.measured, spread.rows)))
    lower, upper = spread.bounds(total(spread.daily), error)
    by_threshold = np.ptp(interval(total(spread.daily)), axis=0) / 2
    # Both partitionings run on through any gap, on the weather alone.
    table = sums.where(whole.mul(whole["nee"], axis=0))
    # The record's own threshold may lie outside the middle 90% of its bootstrap.
    table.insert(1, "nee_lower", np.minimum(lower, table["nee"]))
    table.insert(2, "nee_upper", np.maximum(upper, table["nee"]))
    table.insert(0, "ustar_threshold", values["ustar_threshold"].max())
    table.insert(8, "complete", whole["nee"])
    daily = tower.by_day(fluxes["nee_filled"].to_numpy()) * tower.grams
    covered_days = total(np.isfinite(daily) * 1.0)
    gaps = pd.Series(run_lengths(np.isnan(tower["nee"]))).groupby(period).max()
    return table.assign(
        random_error=np.where(whole["nee"], error, np.nan),
        ustar_half_width=np.where(whole["nee"], by_threshold, np.nan),
        days_covered=covered_days.astype(int),
        measured_share=values["measured"].count() / (days * tower.per_day),
        longest_gap_days=gaps / tower.per_day,
        nee_of_days_covered=np.where(covered_days, total(np.nan_to_num(daily)), np.nan),
    ).set_axis(periods.astype(str))


def covered(nee: Floats, tower: Tower, spread: Uncertainty) -> dict[str, float]:
    """Return the record's number of days without a hole, and their NEE with its interval."""
    daily = tower.by_day(nee) * tower.grams
    totals = (x.sum(keepdims=True) for x in (spread.variance, spread.measured, spread.rows))
    bounds = spread.bounds(spread.daily.sum(axis=1, keepdims=True), spread.random_error(*totals))
    value = float(np.nansum(daily))
    return {
        "days": int(np.isfinite(daily).sum()),
        "nee": value,
        "nee_lower": min(float(bounds.min()), value),
        "nee_upper": max(float(bounds.max()), value),
    }


def cumulative(nee: Floats, tower: Tower, spread: Uncertainty) -> pd.DataFrame:
    """Return each year's running sum of `nee` at the end of each day, with its interval."""
    years, parts = tower.years[:: tower.per_day], []
    daily = np.nan_to_num(tower.by_day(nee)) * tower.grams
    for own in (years == year for year in np.unique(years)):
        totals = (np.cumsum(x[own]) for x in (spread.variance, spread.measured, spread.rows))
        lower, upper = spread.bounds(spread.daily[:, own].cumsum(1), spread.random_error(*totals))
        value = np.where(spread.rows[own] > 0, np.cumsum(daily[own]), np.nan)
        parts.append(np.array([value, np.minimum(lower, value), np.maximum(upper, value)]).T)
    days = pd.Index(tower.middle[:: tower.per_day].astype("datetime64[D]"), name="day")
    return pd.DataFrame(np.concatenate(parts), days, ["nee", "lower", "upper"])
