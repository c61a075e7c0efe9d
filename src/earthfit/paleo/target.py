"""The instrumental index, as one value for each year."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.io.dates import MONTHS, month_number
from earthfit.io.text import key
from earthfit.io.times import months_of
from earthfit.language import tr
from earthfit.paleo.options import span_text
from earthfit.paleo.readers.columns import is_band
from earthfit.paleo.records import Record, names_of
from earthfit.report.wording import MONTH_NAMES, listed, month_name

_INITIALS = "".join(month[0] for month in MONTHS)
_NAMED_SEASONS = {"annual": _INITIALS, "ann": _INITIALS, "year": _INITIALS, "all": _INITIALS}


@dataclass(frozen=True)
class Target:
    """An index by year. Incomplete years are absent."""

    name: str
    source: str
    years: Integers
    values: Floats
    units: str = ""
    assumptions: tuple[str, ...] = ()

    @property
    def span(self) -> str:
        return span_text(*self.years[[0, -1]])

    def between(self, first: float, last: float) -> "Target":
        inside = (self.years >= first) & (self.years <= last)
        return replace(self, years=self.years[inside], values=self.values[inside])


def season_months(season: str) -> list[int]:
    """Return a season's months in their order.

    >>> season_months("DJFM"), season_months("Jun-Aug"), season_months("feb")
    ([12, 1, 2, 3], [6, 7, 8], [2])
    """
    ends = [month_number(part) for part in re.split(r"\s*[-\u2013]\s*", season.strip())]
    initials = _NAMED_SEASONS.get(key(season), key(season))
    if len(ends) <= 2 and ends[0] and ends[-1]:
        first, length = ends[0] - 1, (ends[-1] - ends[0]) % 12 + 1
    elif 2 <= len(initials) <= 12 and initials in 2 * _INITIALS:
        first, length = (2 * _INITIALS).index(initials), len(initials)
    else:
        raise InputError(
            f"--season {season!r} is not a run of months. Write annual, initials such as DJF or "
            "JJA, or a range such as Nov-Mar."
        )
    return [(first + step) % 12 + 1 for step in range(length)]


def make_target(records: list[Record], season: str, column: str | None) -> Target:
    """Pick the index among `records`, and average it over `season`."""
    months = season_months(season)
    record = _choose(records, column, season)
    for position in np.flatnonzero(np.diff(record.time) == 0)[:1]:
        raise InputError(
            f"{record.source} gives two values for one time in {int(record.time[position])}: "
            f"{record.values[position]:g} and {record.values[position + 1]:g}. Keep one."
        )
    years = np.floor(record.time).astype(np.int64)
    if np.all(np.diff(years) > 0):
        if months != list(range(1, 13)) and key(record.name) != key(season):
            raise InputError(
                f"{record.source} has one value a year, so --season {season} cannot be taken from "
                "it. Give monthly values, or leave the option out."
            )
        return Target(record.name, record.source, years, record.values, record.units)
    return seasonal_means(record, months, tr("The target"))


def _choose(records: list[Record], column: str | None, season: str) -> Record:
    if len(records) == 1 and column is None:
        return records[0]
    for wanted in [column] if column else [season, "value"]:
        for record in records:
            if key(record.name) == key(wanted):
                return record
    central = [record for record in records if not is_band(record.name)]
    if len(central) == 1 and column is None:
        return central[0]
    names = names_of(records)
    problem = f"has no series {column!r}" if column else f"holds {len(records)} series"
    raise InputError(f"{records[0].source} {problem}. Pass --target-column with one of: {names}.")


def monthly_means(record: Record) -> pd.Series:
    """Return a mean for each month, counted from January of year 0."""
    grouped = pd.Series(record.values).groupby(months_of(record.time).astype(np.int64))
    counts = grouped.size()
    return grouped.mean()[counts >= 0.8 * counts.median()]


def seasonal_means(record: Record, months: list[int], subject: str) -> Target:
    """Average monthly or daily values over a season. Notes call the series `subject`."""
    monthly = monthly_means(record)
    year, month = np.divmod(monthly.index.to_numpy(), 12)
    inside = np.isin(month + 1, months)
    grouped = monthly[inside].groupby((year + (month + 1 > months[-1]))[inside])
    whole = grouped.size() == len(months)
    first, last = months[0], months[-1]
    if not whole.any():
        span = f"{MONTH_NAMES[first - 1]} to {MONTH_NAMES[last - 1]}"
        raise InputError(f"{record.source} has no year with a value for every month, {span}.")
    notes = [
        tr(
            "{subject} is the mean of {first} to {last} in {source}.",
            subject=subject,
            first=month_name(first),
            last=month_name(last),
            source=record.source,
        )
    ]
    if first > last:
        notes.append(
            tr("A season that spans the new year counts towards the year in which it ends.")
        )
    if not whole.all():
        notes.append(
            tr(
                "Incomplete years of {source} were left out: {years}.",
                source=record.source,
                years=listed(whole.index[~whole], 8),
            )
        )
    means = grouped.mean()[whole]
    years, values = means.index.to_numpy(), means.to_numpy()
    return Target(record.name, record.source, years, values, record.units, tuple(notes))
