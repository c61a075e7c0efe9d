"""Test whether a mode holds more variance than red noise does at the same period."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.paleo.decomposition.background import RedNoise
from earthfit.paleo.decomposition.sifting import Sifter, measure
from earthfit.paleo.timeseries.regular import Regular
from earthfit.paleo.verdicts import SIGNIFICANT, family_p_values
from earthfit.parallel import run_tasks

FEWEST_CYCLES = 3
"""A mode with fewer cycles is not tested: so few show nothing that repeats."""

_COLUMNS = ("excess", "excess_needed", "p_value", "p_value_adjusted")
_SAME_PEAK = 0.05
_FIRST_LOOK = 50


def judge_modes(
    series: Regular, periods: pd.DataFrame, noise: RedNoise | None, sifter: Sifter, surrogates: int
) -> pd.DataFrame:
    """Add the test's outcome to a table of modes; NaN where a mode is not tested.

    `excess` is a mode's variance over that of a typical mode of noise with the same period, and
    `excess_needed` the value at which its adjusted p-value reaches 0.05.
    """
    table = periods.assign(**dict.fromkeys(_COLUMNS, np.nan), significant=False, echo_of="")
    if noise is None:
        return table
    trial = _Trial(series.values, periods, sifter.for_surrogates(), surrogates)
    table.update(trial.against(noise))
    passing = _with_echoes(table, series).query("significant and echo_of == ''")
    waiting, larger = passing.sort_values("share", ascending=False).index, []
    # Sifting spills a strong cycle into other modes, which noise alone does not show.
    while len(waiting) > 1:
        larger.append(periods["peak_period"][waiting[0]] / series.step)
        waiting = waiting[1:]
        again = trial.against(noise.holding(series.values, larger), waiting)
        # Those after the first to pass are tried once more, with that one among the cycles.
        failed = int((again["p_value_adjusted"] > SIGNIFICANT).cumprod().sum())
        again = again.iloc[: failed + 1]
        table.update(again[again["p_value_adjusted"] > table["p_value_adjusted"][again.index]])
        waiting = waiting[failed:]
    return _with_echoes(table, series)


def _with_echoes(table: pd.DataFrame, series: Regular) -> pd.DataFrame:
    """Mark the significant modes, and name for each a larger one that peaks at the same period.

    Sifting often shares one cycle between neighbouring modes.
    """
    table = table.assign(significant=table["p_value_adjusted"] <= SIGNIFICANT, echo_of="")
    frequencies = 1 / table[table["significant"]].sort_values("share")["peak_period"]
    resolution = 0.5 / (len(series.values) * series.step)
    for place, (mode, frequency) in enumerate(frequencies.items()):
        larger = frequencies.iloc[place + 1 :]
        same = larger[np.abs(larger - frequency) <= max(_SAME_PEAK * frequency, resolution)]
        table.loc[mode, "echo_of"] = same.index[-1] if len(same) else ""
    return table


@dataclass(frozen=True)
class _Trial:
    """Decompose a series and its surrogates alike, and rank its modes among theirs.

    Modes are matched by period, not by number, since a cycle shifts the modes that follow it.
    """

    values: Floats
    periods: pd.DataFrame
    sifter: Sifter
    surrogates: int

    def against(self, noise: RedNoise, modes: pd.Index | None = None) -> pd.DataFrame:
        """Test every mode or, if they are named, some until none of them can pass any more."""
        total = self.surrogates + 1
        measured: list[Floats] = []
        for stop in [total] if modes is None else [max(total // 4, min(total, _FIRST_LOOK)), total]:
            measured += run_tasks(
                partial(self._measure, noise),
                range(len(measured), stop),
                jobs=self.sifter.jobs,
                label="Testing the modes",
                portable=True,
            )
            outcome = self._rank(np.array(measured)).loc[slice(None) if modes is None else modes]
            # More surrogates can only add to those that beat a mode.
            if stop == total or (outcome["p_value_adjusted"] * stop > SIGNIFICANT * total).all():
                break
        return outcome

    def _measure(self, noise: RedNoise, number: int) -> Floats:
        """Return the log period and variance of each mode of a surrogate; 0 is the series."""
        values, count = self.values, len(self.periods)
        rng = np.random.default_rng([self.sifter.seed, 1, number])
        series = noise.draw(rng) if number else values
        # A strong cycle must not leave the series with more added noise than its surrogates get.
        alike = replace(self.sifter, noise=self.sifter.noise * values.std() / series.std())
        crossings, variance = measure(alike(series).rows[:-1])[:, :count]
        found = np.full((2, count), np.nan)
        enough = np.flatnonzero(crossings >= 2 * FEWEST_CYCLES - 1)
        found[:, enough] = np.log([2 * len(values) / crossings[enough], variance[enough]])
        return found

    def _rank(self, measured: Floats) -> pd.DataFrame:
        excess, spread = _against_typical(*np.swapaxes(measured, 0, 1))
        excess[0, ~(self.periods["cycles"] >= FEWEST_CYCLES)] = np.nan
        scores = excess / spread
        p_value, adjusted, needed = family_p_values(scores[0], scores[1:])
        outcome = np.transpose([np.exp(excess[0]), np.exp(needed * spread[0]), p_value, adjusted])
        outcome[np.isnan(scores[0])] = np.nan
        return pd.DataFrame(outcome, self.periods.index, _COLUMNS)


def _against_typical(period: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """Return each log variance less the usual one at its period, and the usual scatter there."""
    common = np.mean(np.isfinite(period), axis=0) >= 0.25
    if not common.any():
        return np.full_like(period, np.nan), np.ones_like(period)
    order = np.flatnonzero(common)[np.argsort(np.nanmean(period[:, common], axis=0))]
    usual_period = np.nanmean(period[:, order], axis=0)
    excess = variance - np.interp(period, usual_period, np.nanmean(variance[:, order], axis=0))
    scatter = np.maximum(np.nanstd(excess[:, order], axis=0), 1e-9)
    return excess, np.interp(period, usual_period, scatter)
