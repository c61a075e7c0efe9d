"""Gap filling by marginal distribution sampling (Reichstein et al. 2005)."""

from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats, Mask, run_lengths
from earthfit.flux._kernels import LIGHT_TOLERANCE, sample_marginals
from earthfit.flux.tower import NIGHT_LIGHT, Tower

LONGEST_GAP_DAYS = 60
ONE_SIDED_DAYS, _PADDING_DAYS = 30, 14

# Method 1 looks for like light, dryness and warmth; 2 for like light; 3 for the same time of day.
_STEPS = np.array(
    [
        (1, 7), (1, 14), (2, 7), (3, 0), (3, 1), (3, 2),
        *((1, days) for days in range(21, 71, 7)),
        *((2, days) for days in range(14, 71, 7)),
        *((3, days) for days in range(7, 211, 7)),
    ],
    np.int64,
)  # fmt: skip
# By method, the most days on either side that give quality 1, and quality 2.
_QUALITY_DAYS = np.array([(0, 0), (7, 28), (7, 14), (0, 2)])


@dataclass(frozen=True)
class Filling:
    """What the donors say of each row; NaN where none were sought or found.

    A measured row is among its own donors, so its `predicted` is no test of skill.
    """

    measured: Floats
    predicted: Floats
    sd: Floats
    donors: Floats
    method: Floats
    days: Floats

    @property
    def filled(self) -> Floats:
        return np.where(np.isnan(self.measured), self.predicted, self.measured)

    @property
    def quality(self) -> Floats:
        """0 where measured, then 1 (best) to 3."""
        limits = _QUALITY_DAYS[np.nan_to_num(self.method).astype(np.int64)]
        quality = 1 + (self.days[:, None] > limits).sum(axis=1) + 0 * self.days
        return np.where(np.isnan(self.measured), quality, 0)

    def by_daylight_alone(self, tower: Tower) -> Mask:
        """Mark the rows too bright to have a donor by night, which no u* threshold can change."""
        at_first_step = (self.method == _STEPS[0, 0]) & (self.days == _STEPS[0, 1])
        return at_first_step & (tower["rg"] >= NIGHT_LIGHT + LIGHT_TOLERANCE)

    @property
    def window(self) -> Floats:
        """The whole width in days."""
        return 2 * self.days + (self.method == 3)


def fill_gaps(
    values: Floats, tower: Tower, *, vekuri: bool = False, rows: Mask | None = None
) -> Filling:
    """Predict `rows`, by default the gaps, from measured values in similar weather.

    With `vekuri`, darker and brighter donors count equally by day (Vekuri et al. 2023).
    """
    gaps = np.isnan(values)
    fillable = run_lengths(gaps) <= LONGEST_GAP_DAYS * tower.per_day
    wanted = np.flatnonzero(fillable & (gaps if rows is None else rows))
    found = np.full((5, len(wanted)), np.nan)
    weather = tower["rg"], tower["vpd"], tower["ta"]
    sample_marginals(values, weather, wanted, _STEPS, tower.per_day, vekuri, found)
    everywhere = np.full((5, len(values)), np.nan)
    everywhere[:, wanted] = found
    return Filling(values, *everywhere)


def one_sided(tower: Tower) -> Mask:
    """Mark the long stretches whose nights, or whose days, have no NEE at all.

    MDS would fill them from the twilight of the other half.
    """
    known = np.isfinite(tower["nee"])
    measured = np.flatnonzero(tower.by_day(known))
    marked = np.zeros(tower.days[-1] + 1, bool)
    for half in (tower.light < NIGHT_LIGHT, tower.light > 5 * NIGHT_LIGHT):
        lacking = (tower.by_day(half) > tower.per_day / 8) & (tower.by_day(half & known) == 0)
        long = run_lengths(lacking[measured]) > ONE_SIDED_DAYS
        # Days without any flux belong to the stretch that surrounds them.
        marked |= np.interp(np.arange(len(marked)), measured, long) == 1
    return marked[tower.days]


def padding(tower: Tower) -> Mask:
    """Mark the weeks of empty rows by which a file is brought to whole years."""
    alive = sum(tower.by_day(np.isfinite(tower[name])) for name in ("nee", "ta", "rg"))
    outside = (np.cumsum(alive) == 0) | (np.cumsum(alive) - alive == np.sum(alive))
    return (run_lengths(outside) > _PADDING_DAYS)[tower.days]


def fill_weather(tower: Tower) -> Tower:
    """Complete rg_filled, ta_filled and vpd_filled. What the provider filled comes first."""
    filled = {}
    for name in ("rg", "ta", "vpd"):
        values = np.where(np.isnan(tower[name]), tower[f"{name}_filled"], tower[name])
        guide = Tower(
            tower.end, tower.per_day, {} if name == "rg" else {"rg": tower["rg"]}, tower.site
        )
        filled[f"{name}_filled"] = fill_gaps(values, guide).filled if tower.has(name) else values
    return tower.with_columns(filled)
