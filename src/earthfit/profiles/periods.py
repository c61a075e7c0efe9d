"""Cut pairs by time: into blocks that are resampled whole, and into held-out periods."""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.profiles.axes import seconds
from earthfit.validation.bootstrap import FEWEST_GROUPS, day_blocks

DAY, YEAR = 86_400, 365.2425
"""In seconds, and in days."""

_WEEK = 7
_MOST_BLOCKS = 200
_FEWEST_PAIRS = 20


class Periods(NamedTuple):
    """Pairs that train, pairs that choose among the models, and later ones that score them."""

    training: pd.DataFrame
    selection: pd.DataFrame
    test: pd.DataFrame

    def spans(self) -> pd.DataFrame:
        """Return the first and last time and the number of pairs of each."""
        rows = [(part["time"].min(), part["time"].max(), len(part)) for part in self]
        return pd.DataFrame(rows, self._fields, ["first", "last", "pairs"])


def season(times: pd.Series) -> Floats:
    """Return the time of year, from 0 to 1."""
    return seconds(times) / DAY / YEAR % 1


def spans_days(pairs: pd.DataFrame) -> bool:
    """Tell whether there are enough days for `blocks` to keep each day's weather together."""
    return len(pd.unique(seconds(pairs["time"]) // DAY)) >= FEWEST_GROUPS


def blocks(pairs: pd.DataFrame) -> Integers:
    """Number runs of up to a week or, in a record of a few days, runs of whole profiles.

    `pairs` are in time order.
    """
    if spans_days(pairs):
        return day_blocks(pd.factorize(seconds(pairs["time"]) // DAY)[0], _WEEK)
    profile, profiles = pd.factorize(pairs["profile"])
    return profile * min(len(profiles), _MOST_BLOCKS) // len(profiles)


def split_periods(pairs: pd.DataFrame, select_from: date | None, test_from: date | None) -> Periods:
    """Cut near 60% and 80% of the pairs, at midnight where that leaves enough on each side."""
    starts = seconds(pairs.groupby("profile", sort=False)["time"].transform("min"))
    for units in (starts // DAY * DAY, starts):
        selection = _midnight(select_from)
        if test_from:
            test = _midnight(test_from)
        elif select_from:
            test = _cut(units[units >= selection], 1 / 2)
        else:
            test = _cut(units, 4 / 5)
        selection = selection if select_from else _cut(units[units < test], 3 / 4)
        period = (units >= selection).astype(int) + (units >= test)
        sizes = np.bincount(period, minlength=3)
        dated = select_from or test_from
        if sizes.min() >= max(_FEWEST_PAIRS, 0 if dated or units is starts else len(pairs) / 20):
            return Periods(*(pairs[period == number] for number in range(3)))
    raise InputError(
        f"The {len(pairs):,} pairs, from {pairs['time'].min():%Y-%m-%d %H:%M} to "
        f"{pairs['time'].max():%Y-%m-%d %H:%M}, leave {sizes[0]:,} to train, {sizes[1]:,} to "
        f"select and {sizes[2]:,} to test, but each period needs {_FEWEST_PAIRS}. "
        + ("Move --select-from or --test-from." if dated else "Add pairs from more days.")
    )


def _midnight(day: date | None) -> float:
    return np.inf if day is None else (day - date(1970, 1, 1)).days * DAY


def _cut(units: Floats, share: float) -> float:
    """Return the value before which most nearly `share` of the units lie, and at least one."""
    values, counts = np.unique(units, return_counts=True)
    if len(values) < 2:
        return np.inf
    return values[1 + abs(np.cumsum(counts)[:-1] - share * len(units)).argmin()]
