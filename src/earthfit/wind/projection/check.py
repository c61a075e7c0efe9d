"""Leave each driving model out in turn, and see how well each method predicts its change."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from earthfit.arrays import Floats, Integers, ratio
from earthfit.wind.averages import row_mean, row_sd
from earthfit.wind.bayes.methods import EQUAL, LEVELS, NORMAL, Method, estimate, normal
from earthfit.wind.options import MethodOptions
from earthfit.wind.projection.ensemble import Ensemble

_CRPS_LEVELS = (np.arange(40) + 0.5) / 40
_SCORES = ["coverage", "crps", "skill"]
COLUMNS = ["method", "cases", *(name + end for name in _SCORES for end in ("", "_lower", "_upper"))]


def leave_one_out(
    ensemble: Ensemble, methods: Mapping[str, Method], options: MethodOptions
) -> pd.DataFrame:
    """Score each method on held-out driving models; the table is empty without three of them.

    The held-out model's present value stands in for the reference. Each of its members is a
    truth, and together they count as one case. `coverage` is that of the 90% interval, `crps` is
    in standard deviations of the members' changes, and `skill` is the share by which the CRPS is
    lower than that of equal weights. The 90% bounds treat driving models as the independent units.
    """
    # A copy under another name would hand the answer to the methods.
    whole = ensemble.cases.without(ensemble.cases.copies())
    votes, spread = whole.votes(), row_sd(whole.change)
    varied = spread > 1e-9 * abs(row_mean(whole.change))
    rows, models = np.nonzero(votes.known & ((votes.count > 2) & varied)[:, None])
    if not len(rows):
        return pd.DataFrame(columns=COLUMNS)
    drawn = np.sort(
        np.random.default_rng(options.seed).permutation(len(rows))[: options.check_cases]
    )
    rows, models = rows[drawn], models[drawn]
    held = (whole.model[rows] == models[:, None]) & whole.known[rows]
    others = replace(whole[rows].without(held), observed=votes.present[rows, models])
    others = others.self_centred(~ensemble.referenced[rows])
    truth = np.where(held, whole.change[rows], np.nan)
    names = ensemble.models[rows // ensemble.places.size, held.argmax(axis=1)]
    unit = np.unique(names.astype(str), return_inverse=True)[1]
    scores = {}
    for name, method in {**methods, NORMAL: normal}.items():
        found = estimate(method, others, levels=_CRPS_LEVELS, jobs=options.jobs, label="Checking")
        covered, crps = _scores(found["quantiles"], truth)
        scores[name] = covered, crps / spread[rows]
    table = [[name, *_summary(*own, scores[EQUAL][1], unit)] for name, own in scores.items()]
    return pd.DataFrame(table, columns=COLUMNS)


def _scores(quantiles: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """Return each case's share of members inside the interval, and their mean CRPS."""
    inside = (truth >= quantiles[:, :1]) & (truth <= quantiles[:, len(LEVELS) - 1, None])
    miss = truth[..., None] - quantiles[:, None, len(LEVELS) :]
    crps = 2 * (miss * (_CRPS_LEVELS - (miss < 0))).mean(axis=-1)
    return row_mean(np.where(np.isfinite(crps), inside, np.nan)), row_mean(crps)


def _summary(covered: Floats, crps: Floats, baseline: Floats, unit: Integers) -> list[float]:
    known = np.isfinite(crps)
    if not known.any():
        return [0, *[np.nan] * 9]
    covered, crps, baseline, unit = covered[known], crps[known], baseline[known], unit[known]
    gain = _with_bounds(baseline - crps, unit) / baseline.mean()
    return [known.sum(), *_with_bounds(covered, unit).clip(0, 1), *_with_bounds(crps, unit), *gain]


def _with_bounds(values: Floats, unit: Integers) -> Floats:
    """Return the mean and its bounds by Student's t: a bootstrap of few models is too narrow."""
    count, sums = len(set(unit)), np.bincount(unit, values - values.mean())
    error = np.sqrt(ratio(count * (sums**2).sum(), np.array(count - 1))) / len(values)
    half = special.stdtrit(count - 1, 0.95) * error
    return values.mean() + np.array([0, -half, half])
