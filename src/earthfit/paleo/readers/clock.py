"""Find a table's time columns, and turn them into years CE."""

import re

import numpy as np

from earthfit.arrays import Floats, Times
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.dates import month_number
from earthfit.io.numbers import find_missing_codes
from earthfit.io.tables import Table
from earthfit.io.text import key, words
from earthfit.language import tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.ages import CE, TimeScale, is_radiocarbon, is_time_name, time_scale
from earthfit.paleo.readers.columns import is_ancillary

_MONTH_KEYS = ("month", "mon", "mo", "mm", "月", "月份")
_DAY_KEYS = ("day", "dd", "日")
_PROXIES_TOO = ("mo", "mm", "dd")
_NOT_A_TIME = re.compile(r"/ ?(y|k)|\bper\b|\d[ _-]?y|(yr?|year|ka)\^?-1")
_LATEST_YEAR = 3000


def mid_month(years: Floats, months: Floats) -> Floats:
    """Return the middle of each month (1 to 12) as a decimal year."""
    return np.floor(years) + (months - 0.5) / 12


def time_columns(table: Table) -> list[int]:
    """Return the columns of time: `year`, or also `year_oak` and `gas age (yr BP)`."""
    names = {c: name for c, name in enumerate(table.names) if name and not is_ancillary(name)}
    plain = [c for c, name in names.items() if is_time_name(name) and not table.is_empty(c)]

    def is_labelled(name: str) -> bool:
        timed = [is_time_name(word) for word in words(name)]
        # Beside a plain year, "CO2_year" is a yearly mean.
        telling = any(timed) and (timed[0] or not plain or time_scale(name))
        return bool(telling) and not _NOT_A_TIME.search(name.lower())

    return [c for c, n in names.items() if c in plain or (is_labelled(n) and _runs_on(table, c))]


def _runs_on(table: Table, column: int) -> bool:
    """Tell whether a column rises or falls throughout, but for a few reversals."""
    if not table.is_numeric(column):
        return table.is_dated(column)
    steps = np.diff(table.numbers(column))
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rises, falls) > 9 * min(rises, falls))


def read_clock(table: Table, options: ReadOptions) -> tuple[Floats, set[int]]:
    """Return each row's time in years CE, and the columns that tell the time."""
    timed = time_columns(table)
    if named := [column for column in timed if is_time_name(table.names[column])]:
        column = min(named, key=lambda c: (not table.is_dated(c), "age" in key(table.names[c])))
    else:
        calendar = (c for c in timed if not is_radiocarbon(table.names[c]))
        column = next(calendar, -1)
        column = _unnamed_clock(table) if column < 0 else column
        table.assume(tr("{column} is taken as the time", column=table.label(column)))
    month, day = _calendar_columns(table, column)
    used = {column, *named, *(c for c in (month, day) if c is not None)}

    units = next((row[column] for row in table.subheader if column < len(row)), "")
    stated = time_scale(table.names[column], units if is_time_name(f"year {units}") else "")
    if is_radiocarbon(table.names[column], units):
        raise InputError(f"{table.name} has no calendar ages. Calibrate them, or leave it out.")
    if (stated or time_scale(options.time_unit or "CE")) == CE and table.is_dated(column):
        return _decimal_years(table.dates(column)), used
    years = in_years_ce(table, column, stated, options)
    # A model's years run on past the present, but unlike day numbers they start before it.
    simulated = options.any_series and np.any(years <= _LATEST_YEAR)
    for row in np.flatnonzero((years > _LATEST_YEAR) & (not simulated))[:1]:
        raise table.fault(
            row,
            column,
            "is not a year CE. If these are ages, pass --time-unit; if they are a "
            "spreadsheet's day numbers, save them as dates.",
        )
    if month is not None and month != column:
        return _with_months(table, years, month, day), used
    return years, used


def in_years_ce(
    table: Table, column: int, stated: TimeScale | None, options: ReadOptions
) -> Floats:
    """Convert a column by its own scale, or else by that of the options. A bare age is refused."""
    scale = stated or time_scale(options.time_unit or "")
    if scale is None and re.search("age|before", key(table.names[column])):
        raise InputError(
            f"{table.name}: {table.label(column)} may count years CE or years before present. "
            "Name it year or age_BP, or pass --time-unit."
        )
    scale, time = scale or CE, table.numbers(column)
    # Codes such as -9999 pad a record that is shorter than its neighbour.
    time = np.where((time < 0) & np.isin(time, find_missing_codes(time)), np.nan, time)
    if scale.counts_forwards(time):
        table.assume(tr("negative ages in {column} lie in the past", column=table.label(column)))
    return scale.years_ce(time)


def _unnamed_clock(table: Table) -> int:
    """Take the first column, if nothing but a time axis could look like it."""
    column = next((c for c in range(len(table.names)) if not table.is_empty(c)), 0)
    if not any(table.names) and not table.is_numeric(column) and len(table.names) > column + 2:
        column += not table.is_dated(column)
    plausible = table.is_dated(column)
    if not plausible and table.is_numeric(column) and not is_ancillary(table.names[column]):
        time = table.numbers(column)
        time = time[np.isfinite(time)]
        steps = np.diff(time)
        whole_years = steps.any() and np.all(time % 1 == 0)
        consecutive = whole_years and np.mean(np.diff(np.unique(time)) == 1) > 0.9
        plausible = bool(np.all(steps >= 0) or np.all(steps <= 0) or consecutive)
    if not plausible:
        raise UnrecognisedFileError(
            f"{table.name} has no column of years. Name one year, age_BP or date, and give each "
            "time a row."
        )
    return column


def _calendar_columns(table: Table, year: int) -> tuple[int | None, int | None]:
    if any(table.names):
        return _calendar_part(table, _MONTH_KEYS, 12), _calendar_part(table, _DAY_KEYS, 31)
    # The Climate Prediction Center writes year, month, perhaps day, and value, with no header.
    width = len(table.names) - year
    if width < 3 or not all(map(month_number, set(table.text(year + 1)))):
        return None, None
    if len(set(table.text(year))) == len(table):
        return None, None
    daily = width > 3 and set(table.numbers(year + 2)) <= set(range(1, 32))
    return year + 1, year + 2 if daily else None


def _calendar_part(table: Table, keys: tuple[str, ...], most: int) -> int | None:
    """Find the month or the day. Mo, mm and dD also name molybdenum, a width and deuterium."""
    column = table.find(keys)
    if (
        column is None
        or key(table.names[column]) not in _PROXIES_TOO
        or not table.is_numeric(column)
    ):
        return column
    values = table.numbers(column)
    return column if np.isin(values[np.isfinite(values)], range(1, most + 1)).mean() > 0.9 else None


def _with_months(table: Table, years: Floats, month: int, day: int | None) -> Floats:
    cells = table.text(month)
    numbers = {cell: month_number(cell) or np.nan for cell in set(cells)}
    months = np.array([numbers[cell] for cell in cells], np.float64)
    for row in np.flatnonzero(np.isnan(months) & np.isfinite(years))[:1]:
        raise table.fault(row, month, "is not a month. Write 1 to 12, or Jan to Dec.")
    return _within_months(
        mid_month(years, months), np.ones(1) if day is None else table.numbers(day)
    )


def _decimal_years(days: Times) -> Floats:
    months = days.astype("datetime64[M]")
    count = np.where(np.isnat(days), np.nan, months.astype(np.int64))
    day = (days - months).astype(np.int64) + 1.0
    return _within_months(1970 + (count + 0.5) / 12, day)


def _within_months(middles: Floats, day: Floats) -> Floats:
    """Spread daily values over their month. Monthly ones stay put, whichever day labels them."""
    spread = middles + (day - 16) / 31 / 12
    return middles if len(np.unique(spread)) == len(np.unique(middles)) else spread
