"""Tell a lasting bias from errors that pass with the weather, in a record of few days."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from earthfit.profiles.axes import seconds
from earthfit.profiles.differences import difference
from earthfit.profiles.levels import nearest_level
from earthfit.profiles.options import STANDARD_LEVELS
from earthfit.profiles.periods import DAY
from earthfit.profiles.scoring import Trial

_PERSISTENCE = 0.8
"""From one day to the next. So few days cannot show it, so it is that of slow weather systems."""
_MARGIN = 2
_FEWEST_DAYS = 3
_DEGREES = 60
_MOST_KELVIN = 5


def could_be_weather(pairs: pd.DataFrame, held_out: Sequence[Trial]) -> bool:
    """Tell whether the bias that a model finds again in held-out pairs is small beside weather."""
    before = np.concatenate([difference(trial.pairs) for trial in held_out])
    predicted = before - np.concatenate([trial.after for trial in held_out])
    return bool(np.mean(before * predicted) <= _MARGIN * _passing_variance(pairs))


def _passing_variance(pairs: pd.DataFrame) -> float:
    """Return the mean square, in K², that weather can leave in the record's mean differences.

    A bias is the same every day, so what changes from day to day in a region is weather or noise.
    Two halves of the profiles share the weather but not the noise. Too few days give infinity.
    """
    day = seconds(pairs["time"]) // DAY
    days = np.unique(day)
    if len(days) < _FEWEST_DAYS:
        return np.inf
    half = pd.factorize(pairs["profile"])[0] % 2
    region = [(pairs["latitude"] + 90) // _DEGREES, pairs["longitude"] % 360 // _DEGREES]
    tamed = pd.Series(difference(pairs), pairs.index).clip(-_MOST_KELVIN, _MOST_KELVIN)
    level = nearest_level(np.sort(STANDARD_LEVELS), pairs["pressure"].to_numpy())
    means = tamed.groupby([*region, level, day, half]).mean().unstack().reindex(columns=[0, 1])
    if means.dropna().empty:
        # Where no region has both halves on one day, noise has to count as weather.
        means = means.bfill(axis="columns").ffill(axis="columns")
    changes = means.dropna().groupby(level=[0, 1, 2]).diff().dropna()
    if changes.empty:
        return np.inf
    variance = max(changes.prod(axis="columns").mean(), 0) / (2 * (1 - _PERSISTENCE))
    return float(variance * np.mean(_PERSISTENCE ** abs(days[:, None] - days)))
