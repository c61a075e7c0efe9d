"""Find a table's time columns, and turn them into years CE."""

import re
from copy import copy
from itertools import pairwise

import numpy as np

from earthfit.arrays import Floats, Times
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.dates import month_number
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.language import tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.ages import CE, TimeScale, is_radiocarbon, is_time_name, time_scale
from earthfit.paleo.readers.columns import is_ancillary

_MONTH_KEYS = ("month", "mon", "mo", "mm", "月", "月份")
_DAY_KEYS = ("day", "dd", "日")
_LATEST_YEAR = 3000


def mid_month(years: Floats, months: Floats) -> Floats:
    """Return the middle of each month (1 to 12) as a decimal year."""
    return np.floor(years) + (months - 0.5) / 12


def side_by_side(table: Table) -> list[tuple[Table, range]]:
    """Split a table whose records each have their own times: year, A, year, B.

    Each part names only its own columns. A table with one clock has no parts.
    """
    # R and pandas number the names that repeat.
    stems = [re.sub(r"[ ._]*(?<!\d)\d\d?$", "", name) for name in table.names]
    filled = [column for column in range(len(stems)) if not table.is_empty(column)]
    timed = [column for column in filled if is_time_name(stems[column])]
    # A bare "age" beside years may be that of the trees.
    clocks = [c for c in timed if key(stems[c]) == key(stems[timed[0]]) or time_scale(stems[c])]
    apart = [(one, other) for one, other in pairwise(clocks) if set(range(one, other)) - {*timed}]
    alike = len({key(stems[column]) for column in clocks}) == 1
    if alike and filled[-1] in clocks and filled[0] not in clocks:
        edges = [one + 1 for one, _ in apart]
    else:
        edges = [other for _, other in apart if set(filled[filled.index(other) :]) - {*timed}]
    parts = []
    for first, stop in pairwise([0, *edges, len(stems)] if edges else []):
        part, own = copy(table), range(first, stop)
        names = [stems[c] if c in clocks else table.names[c] for c in own]
        part.names = [""] * first + names + [""] * (len(stems) - stop)
        parts.append((part, own))
    return parts


def read_clock(table: Table, options: ReadOptions) -> tuple[Floats, set[int]]:
    """Return each row's time in years CE, and the columns that tell the time."""
    named = [column for column, name in enumerate(table.names) if is_time_name(name)]
    named = [column for column in named if not table.is_empty(column)]
    if named:
        column = min(named, key=lambda c: (not table.is_dated(c), "age" in key(table.names[c])))
    else:
        column = _unnamed_clock(table)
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
    table.assume(tr("{column} is taken as the time", column=table.label(column)))
    return column


def _calendar_columns(table: Table, year: int) -> tuple[int | None, int | None]:
    if any(table.names):
        return table.find(_MONTH_KEYS), table.find(_DAY_KEYS)
    # The Climate Prediction Center writes year, month, perhaps day, and value, with no header.
    width = len(table.names) - year
    if width < 3 or not all(map(month_number, set(table.text(year + 1)))):
        return None, None
    if len(set(table.text(year))) == len(table):
        return None, None
    daily = width > 3 and set(table.numbers(year + 2)) <= set(range(1, 32))
    return year + 1, year + 2 if daily else None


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
