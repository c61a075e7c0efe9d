"""Gap filling by gradient boosting, and a test of both fills on artificial gaps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.flux.budget.mds import fill_gaps
from earthfit.flux.tower import Tower
from earthfit.language import mark
from earthfit.parallel import run_tasks
from earthfit.validation.bootstrap import estimate

GAP_DAYS = {mark("single"): 0, mark("1 day"): 1, mark("7 days"): 7, mark("30 days"): 30}
PLACEMENTS = 3
FEWEST_ROWS = 500
TESTED_DAYS = 3 * 365 + 1

_HIDDEN_SHARE = 0.15
_TREES, _LEAVES = 120, 40
_SETTINGS = {
    "learning_rate": 0.08, "min_data_in_leaf": 20, "feature_fraction": 0.5,
    "extra_trees": True, "max_bin": 127, "num_threads": 1, "deterministic": True,
    "force_col_wise": True, "verbose": -1,
}  # fmt: skip
_MDS_SHARE = 0.2
_MEMORY_HOURS, _SHRINKAGE = 1.5, 1.5


def weather_features(tower: Tower) -> Floats:
    """Return (row, feature). Wind and u* stay out, since they decide where the real gaps are."""
    per_day = tower.per_day
    rg, ta, vpd = (pd.Series(tower[f"{name}_filled"]) for name in ("rg", "ta", "vpd"))
    clock = 2 * np.pi * tower.hours / 24
    season = 2 * np.pi * tower.middle.astype("datetime64[D]").astype(np.int64) / 365.25
    features = [
        rg, ta, vpd, tower["par"], tower["rh"], tower["ts"], tower["swc"], tower.sun,
        rg / np.maximum(tower.sun, 0.05), rg.groupby(tower.days).cumsum(),
        rg.rolling(per_day // 8, min_periods=1).mean(),
        *(series.rolling(per_day, min_periods=1).mean() for series in (rg, ta, vpd)),
        ta.rolling(10 * per_day, min_periods=1).mean(),
        tower.hours, np.sin(clock), np.cos(clock), tower.days, np.sin(season), np.cos(season),
    ]  # fmt: skip
    return np.column_stack([values for values in features if np.isfinite(values).any()])


def learn_gaps(nee: Floats, mds: Floats, tower: Tower, features: Floats, seed: int) -> Floats:
    """Fill the gaps of `nee` that MDS could fill, with `mds` as one voice in the answer."""
    import lightgbm

    known = np.isfinite(nee)
    years = max(len(nee) / (365 * tower.per_day), 1)
    settings = _SETTINGS | {"seed": seed, "num_leaves": round(_LEAVES * years**0.5)}
    training = lightgbm.Dataset(features[known], nee[known], params=settings)
    booster = lightgbm.train(settings, training, _TREES)

    def nearby(values: Floats) -> Floats:
        """Sum `values` with weights that fade into the past and the future."""
        rate = 1 - np.exp(-24 / tower.per_day / _MEMORY_HOURS)
        both = pd.DataFrame(np.pad([values, values[::-1]], [(0, 0), (1, 0)]).T)
        past, future = both.ewm(alpha=rate, adjust=False).mean().to_numpy()[1:].T / rate
        return past + future[::-1]

    # Rows far from any gap have no say in the answer.
    needed = nearby((np.isfinite(mds) & ~known).astype(float)) > 1e-9
    predicted = nee.copy()
    if needed.any():
        predicted[needed] = booster.predict(features[needed], num_threads=1)
    blend = (1 - _MDS_SHARE) * predicted + _MDS_SHARE * mds
    # What the model misses just before and after a gap, it also misses inside.
    carried = nearby(np.where(known, nee - predicted, 0)) / (nearby(known * 1.0) + _SHRINKAGE)
    return np.where(known, nee, blend + carried)


@dataclass(frozen=True)
class _Trial:
    gap: str
    hidden: Mask
    block: Integers


def compare_fills(tower: Tower, *, vekuri: bool, seed: int, jobs: int | None) -> pd.DataFrame:
    """Hide measured stretches, fill them both ways, and score that by gap length and method."""
    tower = _fullest_years(tower)
    nee, features, rng = tower["nee"], weather_features(tower), np.random.default_rng(seed)
    trials = [
        _Trial(gap, hidden, block)
        for gap, days in GAP_DAYS.items()
        for hidden, block in _placements(tower, days, rng)
    ]

    def errors(trial: _Trial) -> pd.DataFrame:
        left = np.where(trial.hidden, np.nan, nee)
        mds = fill_gaps(left, tower, vekuri=vekuri, rows=trial.hidden).filled
        learned = learn_gaps(left, mds, tower, features, seed)
        table = pd.DataFrame({"block": trial.block, "mds": mds - nee, "ml": learned - nee})
        return table[trial.hidden].dropna().assign(gap=trial.gap)

    found = run_tasks(errors, trials, jobs=jobs, label="Testing on artificial gaps")
    by_gap = pd.concat(found).groupby("gap", sort=False) if found else []
    return pd.DataFrame([{"gap": gap} | _scores(rows, seed) for gap, rows in by_gap])


def _fullest_years(tower: Tower) -> Tower:
    by_day = pd.Series(np.isfinite(tower["nee"])).groupby(tower.days).sum()
    last = by_day.rolling(TESTED_DAYS, min_periods=1).sum().iloc[TESTED_DAYS - 1 :]
    first = last.idxmax() + 1 - TESTED_DAYS if len(last) else 0
    return tower.take(slice(first * tower.per_day, (first + TESTED_DAYS) * tower.per_day))


def _placements(tower: Tower, days: int, rng: np.random.Generator) -> list[tuple[Mask, Integers]]:
    """Choose stretches that hold measurements. Each placement hides different ones.

    Each comes with the blocks of rows whose errors belong together: the gaps, or at least days.
    """
    known = np.isfinite(tower["nee"])
    length = max(days * tower.per_day, 1)
    block = (np.arange(len(tower)) + rng.integers(max(days, 1)) * tower.per_day) // length
    usable = np.flatnonzero(np.bincount(block, known) >= 0.2 * length)
    stride = round(1 / _HIDDEN_SHARE)
    if len(usable) < 2 * PLACEMENTS or known.sum() < FEWEST_ROWS:
        return []
    stride = min(stride, len(usable))
    starts = (rng.integers(stride) + np.arange(PLACEMENTS) * (stride // PLACEMENTS)) % stride
    together = block if days else tower.days
    return [(np.isin(block, usable[start::stride]) & known, together) for start in starts]


def _scores(errors: pd.DataFrame, seed: int) -> dict[str, float]:
    scores: dict[str, float] = {"rows": len(errors)}
    scores |= {f"rmse_{method}": np.sqrt(np.mean(errors[method] ** 2)) for method in ("mds", "ml")}
    scores |= {f"bias_{method}": errors[method].mean() for method in ("mds", "ml")}
    squares = errors[["ml", "mds"]].to_numpy() ** 2
    found = estimate(
        lambda sums: np.sqrt(sums[:, 0] / sums[:, 1]), squares, errors["block"], seed=seed
    )
    return scores | dict(zip(["ratio", "ratio_lower", "ratio_upper"], found, strict=True))
