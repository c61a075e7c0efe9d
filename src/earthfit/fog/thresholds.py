"""Compare visibilities, which are intervals, with thresholds."""

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.fog.station import HOUR, Station
from earthfit.language import tr, tr_count

DENSE_CLASSES = (50, 100, 200, 500)
"""Metres: the national grades, and the lowest class of the SYNOP code."""

MIN_EVENTS = 5
"""The fewest events from which anything is learned."""

_MOST_UNDECIDED = 0.2
_REPORTS_OF_A_CLASS = 10


def below(lower: pd.Series, upper: pd.Series, metres: float) -> Floats:
    """Return 1 where the reported visibility is below `metres` and 0 where it is not.

    A report of "less than 400 m" does not tell whether it was below 200 m, and gives NaN.

    >>> below(pd.Series([0, 0, 100, 200]), pd.Series([100, 400, 200, 300]), 200)
    array([ 1., nan,  1.,  0.])
    """
    low, high = lower.to_numpy(), upper.to_numpy()
    return np.where(np.isnan(low) | ((low == 0) & (high > metres)), np.nan, low < metres)


def is_below(table: pd.DataFrame, metres: float) -> Floats:
    """Apply `below` to a table of reports or hours."""
    return below(table["visibility_min"], table["visibility_max"], metres)


def resolves(station: Station, metres: float) -> bool:
    """Tell whether the station's lowest class of visibility lies below `metres`."""
    lower, upper = station.reports["visibility_min"], station.reports["visibility_max"]
    undecided = ((lower == 0) & (upper > metres)).sum()
    return metres >= station.floor and undecided <= _MOST_UNDECIDED * (lower < metres).sum()


def lowest_threshold(station: Station, above: float = 0) -> int:
    """Return the lowest customary threshold or bound of a lowest class that `resolves`."""
    reports = station.reports
    bounds = {
        *DENSE_CLASSES,
        station.floor,
        *reports.loc[reports["visibility_min"] == 0, "visibility_max"],
    }
    fit = (b for b in sorted(bounds) if above < b < np.inf and resolves(station, b))
    return int(np.ceil(next(fit, 0)))


def require_resolved(station: Station, metres: int, flag: str) -> None:
    if not resolves(station, metres):
        lowest = lowest_threshold(station, metres)
        raise InputError(
            f"{flag} {metres} lies inside the lowest class of visibility at {station.label}, so "
            f"its reports cannot tell what is below {metres} m. The lowest that works is {lowest} "
            f"m: pass {flag} {lowest}."
        )


def effective_bound(station: Station, metres: int) -> int:
    """Return the visibility up to which the reports that count as below `metres` reach."""
    lower, upper = station.reports["visibility_min"], station.reports["visibility_max"]
    counted = is_below(station.reports, metres) == 1
    if not counted.any():
        return max(metres, station.floor)
    reach, following = upper[counted].max(), lower[lower >= metres].min()
    # A table states no classes, but a value that comes again and again is one.
    if (lower[counted] == reach).sum() >= _REPORTS_OF_A_CLASS:
        reach = following
    return int(np.fmax(metres, np.fmin(reach, following)))


def bound_remarks(station: Station, thresholds: list[int]) -> list[str]:
    """Say which thresholds lie between two classes."""
    return [
        tr(
            '{metres} m lies within a class of visibility, so "below {metres} m" means below '
            "{bound} m in effect.",
            metres=metres,
            bound=bound,
        )
        for metres in thresholds
        if (bound := effective_bound(station, metres)) != metres
    ]


def number_events(times: pd.DatetimeIndex, gap: int = 6) -> Integers:
    """Number the events from 1. A new one starts after more than `gap` hours.

    >>> number_events(pd.to_datetime(["2020-01-01 00:00", "2020-01-01 06:00", "2020-01-01 13:00"]))
    array([1, 1, 2])
    """
    return np.cumsum(np.append(True, np.diff(times) > gap * HOUR)[: len(times)])


def count_events(times: pd.DatetimeIndex, gap: int = 6) -> int:
    return int(number_events(times, gap).max(initial=0))


def events_in_words(count: int) -> str:
    return tr_count("{count:,} event", "{count:,} events", count)
