"""Correlate series by time scale and through time, and test that against surrogates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.special import betainc

from earthfit.arrays import Floats
from earthfit.paleo.comparison.windows import running_correlation, running_mean
from earthfit.paleo.decomposition.background import Spectrum, random_phases
from earthfit.paleo.decomposition.scales import SCALES, regroup
from earthfit.paleo.decomposition.sifting import Sifter
from earthfit.paleo.verdicts import SIGNIFICANT, family_p_values, score_to_beat
from earthfit.parallel import run_tasks
from earthfit.validation.bootstrap import INTERVAL, interval
from earthfit.validation.series import standardise
from earthfit.validation.surrogates import surrogate_p_value

VIEWS = ("all", "running_mean", *SCALES)
"""What is correlated: the values, their running means, and each time scale."""


@dataclass(frozen=True)
class Lens:
    """How series are looked at. `width` is the running window, in steps."""

    sifter: Sifter
    step: float
    edges: Sequence[float]
    width: int

    def scales(self, values: Floats, *, quick: bool = False) -> Floats:
        """Split each series into its time scales: (series, scale, time)."""
        sifter = self.sifter.for_surrogates() if quick else self.sifter
        return np.array([regroup(sifter(row).rows, self.step, self.edges) for row in values])

    def correlate(self, values: Floats, scales: Floats) -> Floats:
        """Return r as (pair, view); NaN where a series lacks the view."""
        views = np.concatenate([values[None], scales.swapaxes(0, 1)])
        smooth = _correlations(running_mean(values[None], self.width))
        whole, *by_scale = _correlations(views)
        return np.transpose([whole, smooth[0], *by_scale])

    def running(self, values: Floats) -> Floats:
        """Return the running correlations: (pair, window)."""
        pairs = combinations(standardise(values), 2)
        return np.array([running_correlation(*pair, self.width) for pair in pairs])


@dataclass(frozen=True)
class Null:
    """What surrogates give, with one row each.

    Attributes
    ----------
    correlations
        Of series that share nothing but their slow parts: (surrogate, pair, view).
    running
        Their running correlations in windows that do not overlap: (surrogate, pair, window).
    unsteadiness
        The variance of the running correlation of series whose link is as strong as the real one,
        and never changes: (surrogate, pair).
    """

    correlations: Floats
    running: Floats
    unsteadiness: Floats


def draw_null(values: Floats, lens: Lens, surrogates: int) -> Null | None:
    """Turn the phases of each series, which keeps its cycles, its persistence and its envelope."""
    spectra, size = [Spectrum.of(row) for row in values], values.shape[1]

    def one(number: int) -> tuple[Floats, Floats, Floats]:
        rng = np.random.default_rng([lens.sifter.seed, 2, number])
        apart = np.array([s.surrogate(random_phases(rng, size)) for s in spectra])
        phases = random_phases(rng, size)
        together = np.array([s.surrogate(phases) for s in spectra])
        windows = lens.running(apart)
        return (
            lens.correlate(apart, lens.scales(apart, quick=True)),
            windows[:, :: max(lens.width, windows.shape[1] // 100)],
            _variance(lens.running(together)),
        )

    drawn = run_tasks(
        one, range(surrogates), jobs=lens.sifter.jobs, label="Testing correlations", portable=True
    )
    return Null(*map(np.array, zip(*drawn, strict=True))) if drawn else None


def correlation_table(
    names: Sequence[str], r: Floats, null: Null | None, size: int
) -> pd.DataFrame:
    """Give each pair's correlation in each view, with the surrogates' test and the usual one."""
    rows = [(*pair, view) for pair in combinations(names, 2) for view in VIEWS]
    table = pd.DataFrame(rows, columns=["first", "second", "scale"]).assign(r=r.ravel())
    tests = ["r_lower", "r_upper", "r_needed", "p_value", "p_value_adjusted"]
    table[tests] = np.nan
    # Two trends are two smooth curves, which correlate strongly whatever they are.
    testable = (table["r"].notna() & (table["scale"] != "trend")).to_numpy()
    if null:
        chance = null.correlations.reshape(-1, len(table))
        testable = testable & (np.isfinite(chance).sum(axis=0) >= 2)
        table.loc[testable, tests] = _test(r.ravel()[testable], chance[:, testable])
    table["significant"] = table["p_value_adjusted"] <= SIGNIFICANT
    table["p_value_published"] = betainc(size / 2 - 1, 0.5, 1 - table["r"] ** 2)
    return table.dropna(subset="r").reset_index(drop=True)


def pair_table(
    names: Sequence[str], running: Floats, anomalies: pd.DataFrame, null: Null | None
) -> pd.DataFrame:
    """Say of each pair how often it shares a phase, and whether its link changes through time."""
    rows = []
    for pair, (first, second) in enumerate(combinations(names, 2)):
        unsteadiness = _variance(running)[pair]
        tested = null is not None and np.isfinite(unsteadiness)
        chance = interval(null.running[:, pair].ravel()) if null and tested else [np.nan] * 2
        rows.append(
            {
                "first": first,
                "second": second,
                "same_phase": ((anomalies[first] > 0) == (anomalies[second] > 0)).mean(),
                "running_lowest": pd.Series(running[pair]).min(),
                "running_highest": pd.Series(running[pair]).max(),
                "chance_lower": chance[0],
                "chance_upper": chance[1],
                "p_value_changes": surrogate_p_value(unsteadiness, null.unsteadiness[:, pair])
                if null and tested
                else np.nan,
            }
        )
    return pd.DataFrame(rows)


def _test(r: Floats, chance: Floats) -> Floats:
    """Return r's interval, the size that it needs on its own, and both p-values: (test, 5)."""
    z = np.arctanh(np.clip(np.vstack([r, chance]), -1 + 1e-12, 1 - 1e-12))
    # Slow scales have few independent values, so each test is measured by its own scatter.
    sizes = np.abs(z)
    scores = (sizes - np.nanmean(sizes, axis=0)) / (np.nanstd(sizes, axis=0) + 1e-12)
    p_value, adjusted, _ = family_p_values(scores[0], scores[1:])
    reach = NormalDist().inv_cdf(INTERVAL[1]) * np.sqrt(np.nanmean(z[1:] ** 2, axis=0))
    needed = [score_to_beat(np.abs(column[np.isfinite(column)])) for column in chance.T]
    return np.transpose([np.tanh(z[0] - reach), np.tanh(z[0] + reach), needed, p_value, adjusted])


def _correlations(views: Floats) -> Floats:
    """Correlate each pair of series in each view: from (view, series, time) to (view, pair)."""
    first, second = zip(*combinations(range(views.shape[1]), 2), strict=True)
    if views.shape[-1] < 3:
        return np.full((len(views), len(first)), np.nan)
    standard = standardise(views)
    standard[~standard.any(axis=-1)] = np.nan
    return np.clip((standard @ standard.mT)[:, first, second] / views.shape[-1], -1, 1)


def _variance(running: Floats) -> Floats:
    """Return each row's variance, rounded so that two steady links tie."""
    known = [row[np.isfinite(row)] for row in running]
    return np.round([row.var() if len(row) > 1 else np.nan for row in known], 12)
