"""Find a table's time stamps, in one column or spread over several, and read them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from earthfit.arrays import Floats, Times
from earthfit.errors import UnrecognisedFileError
from earthfit.io.dates import CLOCK, ZONE, month_number
from earthfit.io.numbers import MISSING_WORDS, matches
from earthfit.io.tables import Table
from earthfit.io.text import words
from earthfit.language import tr
from earthfit.zones import zone_of

_NAMES = {
    "stamp": ("datetime", "timestamp", "validtime", "valid", "time", "时间", "日期时间", "观测时间",
              "资料时间"),
    "date": ("date", "datum", "messdatum", "yyyymmdd", "day", "日期"),
    "year": ("year", "yr", "yyyy", "yy", "年", "年份"),
    "month": ("month", "mon", "mo", "月", "月份"),
    "day": ("day", "dd", "dy", "日"),
    "doy": ("doy", "dayofyear", "julianday", "jday", "日序"),
    "hour": ("hour", "hr", "hh", "hhmm", "hrmin", "time", "时", "小时", "时次", "时间"),
    "minute": ("minute", "min", "mn", "分", "分钟"),
    "second": ("second", "sec", "秒"),
}  # fmt: skip
_ZONE_WORDS = frozenset(["utc", "gmt", "z", "lst", "local", "bjt", "北京时", "世界时"])

# The digits of the clock follow the date's directly, or after a mark: 202001311230, ...T1230Z.
_STAMP = (
    rf"(?i)^(?:(?P<digits>\d{{8}})[-_t ]?(?P<packed>\d\d(?:\d\d){{0,2}})(?:\.0)?"
    rf"|(?P<date>.*?)[-_t, ]*(?P<clock>{CLOCK})) ?(?P<zone>{ZONE})?$"
)
_HALF_DAY = re.compile(r"([ap])\.?m", re.IGNORECASE)
_TIME_OF_DAY = re.compile(rf"\d*|{CLOCK} ?(?:z|utc)?", re.IGNORECASE)
_TWO_DIGITS = re.compile(r"\d\d?")
_DAY = 86_400


@dataclass(frozen=True)
class Stamps:
    """The time of each row, as it is written.

    Attributes
    ----------
    times
        To the second; NaT where a row has none. 24:00 is the next day's 00:00.
    offsets
        Hours ahead of UTC, where a cell or the column's name states it; else NaN.
    columns
        The columns that tell the time.
    """

    times: Times
    offsets: Floats
    columns: frozenset[int]

    def in_zone(self, hours: float, *, assumed: float) -> Times:
        """Return the times at `hours` ahead of UTC. Those without a zone are at `assumed`."""
        shift = hours - np.where(np.isnan(self.offsets), assumed, self.offsets)
        return self.times + np.round(shift * 3600).astype("timedelta64[s]")


def offsets_in(zone: str, times: Times, stated: Floats) -> Floats:
    """Return the hours ahead of UTC: as `stated` or, where that is NaN, as `zone` has them.

    The hour that daylight saving repeats cannot be told apart, and stays NaN.
    """
    zoned = pd.DatetimeIndex(times).tz_localize(zone_of(zone), "NaT", "NaT")
    ahead = (zoned.tz_localize(None) - zoned.tz_convert(None)) / pd.Timedelta(hours=1)
    return np.where(np.isnan(stated), ahead, stated)


def is_time_name(name: str) -> bool:
    """Tell whether a column of this name usually holds a date, a time or a part of one."""
    return any(_without_zone(name) in names for names in _NAMES.values())


def compose_times(year: ArrayLike, month: ArrayLike, day: ArrayLike, seconds: ArrayLike) -> Times:
    """Join calendar fields and seconds since midnight. Impossible dates become NaT.

    >>> compose_times([2020, 2021], 2, 29, 86_400).astype(str).tolist()
    ['2020-03-01T00:00:00', 'NaT']
    """
    fields = np.array(np.broadcast_arrays(year, month, day, seconds), np.float64)
    valid = (abs(fields) < 1e9).all(axis=0) & (fields[:3] == np.round(fields[:3])).all(axis=0)
    years, months, days, clock = np.where(valid, fields, 1).round().astype(np.int64)
    start = ((years - 1970) * 12 + months - 1).astype("datetime64[M]")
    dates = start.astype("datetime64[D]") + (days - 1)
    valid &= (years >= 1000) & (years <= 9999) & (months >= 1) & (months <= 12)
    valid &= dates.astype("datetime64[M]") == start
    return np.where(valid, dates + clock.astype("timedelta64[s]"), np.datetime64("NaT", "s"))


def months_of(years: Floats) -> Floats:
    """Return the month of each decimal year, counted from January of year 0. NaN stays NaN.

    >>> months_of(np.array([1950.0, 1950.08, 1950.17])) % 12, months_of(np.array([1950.12])) % 12
    (array([0., 1., 2.]), array([11.]))
    """
    known = np.unique(years[np.isfinite(years)])
    fraction = known % 1
    if np.all((fraction > 0) & (fraction < 0.1201)) and np.allclose(fraction, fraction.round(2)):
        return 12 * np.floor(years) + (years % 1 * 100).round() - 1  # 1950.01 to 1950.12
    # A month's first instant, rounded to 1950.08, falls just short of February.
    daily = len(known) > 1 and np.median(np.diff(known)) <= 1 / 20
    return np.floor(12 * years + (1e-4 if daily else 0.1))


def find_stamps(table: Table, named: int | None = None) -> Stamps:
    """Read the time from whichever columns hold it, or from the `named` one and a clock beside it.

    These are one column of date and time; a date and a clock time or hour; or year, month and
    day (or day of the year), with hour, minute and second as far as they are there.
    """
    names = _part_names(table)
    filled = [column for column in range(len(names)) if not table.is_empty(column)]
    found = {
        part: [column for name in spellings for column in filled if names[column] == name]
        for part, spellings in _NAMES.items()
    }
    first = {part: columns[0] for part, columns in found.items() if columns}
    # In 2020,1,31 the column "day" is a number; in 2020-01-31,12:00 it is the date.
    dated = [c for c in [*found["stamp"], *found["date"]] if _holds_dates(table, c)]
    # The user may have named the time of day, which needs the date beside it.
    if named is not None and (_holds_dates(table, named) or not (dated or "year" in first)):
        dated = [named]
    elif named is not None:
        found["hour"] = [named]
    by_fields = "year" in first and ("doy" in first or first.keys() >= {"month", "day"})
    if not dated and not by_fields:
        dated = [column for column in filled[:3] if table.is_dated(column)][:1]
        if not dated:
            _refuse_serial_days(table, [*found["stamp"], *found["date"]])
            raise UnrecognisedFileError(
                f"{table.name} has no column of dates with a four-digit year. Name it time, and "
                "write it like 2020-01-31 12:30."
            )
        table.assume(tr("{column} is taken as the time", column=table.label(dated[0])))
    hour = next((column for column in found["hour"] if column not in dated), None)
    clock = [hour, first.get("minute"), first.get("second")] if hour is not None else []
    clock_columns = [column for column in clock if column is not None]
    if dated:
        return read_stamps(table, dated[0], *clock_columns)
    return _from_fields(table, first, clock_columns)


def read_stamps(table: Table, column: int, *clock_columns: int) -> Stamps:
    """Read a column of dates with times. Bare dates take theirs from the hour, minute and second
    in `clock_columns`.
    """
    _refuse_serial_days(table, [column])
    cells = table.cells(column)
    parts = pc.extract_regex(cells, _STAMP)
    date, digits, packed, clock, zone = (
        pc.struct_field(parts, name).fill_null("")
        for name in ("date", "digits", "packed", "clock", "zone")
    )
    timed = parts.is_valid()
    days = table.dates(column, pc.if_else(timed, _either(date, digits), cells), by_month=False)
    seconds = _each_distinct(_either(clock, packed), _clock_seconds)
    for row in np.flatnonzero(np.isnan(seconds))[:1]:
        raise table.fault(row, column, "is not a time of day from 00:00 to 24:00.")
    used = [column]
    if clock_columns and not seconds.any():
        seconds, used = _clock(table, *clock_columns), [column, *clock_columns]
    offsets = _each_distinct(zone, _zone_hours)
    times = days + seconds * np.timedelta64(1, "s")
    return Stamps(
        times, np.where(np.isnan(offsets), _named_zone(table, used), offsets), frozenset(used)
    )


def _part_names(table: Table) -> list[str]:
    """Settle the names whose meaning depends on their neighbours: mm, and a day without a month."""
    names = [_without_zone(name) for name in table.names]
    for column, (before, name) in enumerate(pairwise(["", *names])):
        if name == "mm" and before == "hh":
            names[column] = "minute"
        elif name == "mm" and names[column + 1 :][:1] in (["dd"], ["yyyy"]):
            names[column] = "month"
        elif name == "day" and before in _NAMES["year"] and _counts_past_a_month(table, column):
            names[column] = "doy"
    return names


def _counts_past_a_month(table: Table, column: int) -> bool:
    return bool(matches(table.cells(column), r"^(0?3[2-9]|0?[4-9]\d|[1-3]\d\d)$").any())


def _refuse_serial_days(table: Table, columns: list[int]) -> None:
    """Name the cause where dates were saved as numbers, whose day zero nothing tells."""
    for column in columns:
        if matches(table.cells(column)[:1], r"^[1-7]\d{4}([.,]\d+)?$").any():
            raise table.fault(
                0,
                column,
                "seems to count days, from 1900 or 1904 in a spreadsheet, or as a modified Julian "
                "date. Format the column as dates, like 2020-01-31 12:30, and save it again.",
            )


def _from_fields(table: Table, first: dict[str, int], clock_columns: list[int]) -> Stamps:
    year = table.numbers(first["year"])
    seconds = _clock(table, *clock_columns) if clock_columns else np.zeros(len(table))
    if first.keys() >= {"month", "day"}:
        used, day = [first["year"], first["month"], first["day"]], table.numbers(first["day"])
        month = _each_distinct(table.cells(first["month"]), lambda c: month_number(c) or np.nan)
        times = compose_times(year, month, day, seconds)
    else:
        used, day = [first["year"], first["doy"]], table.numbers(first["doy"])
        # The day may carry the time as its fraction, and the last row may run past the year.
        since = (np.floor(day) if clock_columns else day) - 1
        since[(since < 0) | (since > 366)] = np.nan
        times = compose_times(year, 1, 1, np.round(since * 1440) * 60 + seconds)
    for row in np.flatnonzero(np.isnat(times) & np.isfinite(year + day + seconds))[:1]:
        date = "-".join(table.text(column)[row] for column in used)
        raise table.fault(row, used[-1], f"gives {date}, which is no date with a four-digit year.")
    used += clock_columns
    return Stamps(times, np.full(len(table), _named_zone(table, used)), frozenset(used))


def _clock(table: Table, hour: int, *finer: int) -> Floats:
    """Return the seconds since midnight from 12:30, 1230 or 12.5, or from hour, minute, second."""
    cells = table.cells(hour)
    if pc.any(pc.match_substring_regex(cells, "[:时]")).as_py():
        seconds = _each_distinct(cells, lambda cell: _clock_seconds(cell) if cell else np.nan)
        absent = pc.is_in(pc.utf8_lower(cells), pa.array(MISSING_WORDS, cells.type))
        faulty = np.isnan(seconds) & ~absent.to_numpy(zero_copy_only=False)
    else:
        hours = table.numbers(hour)
        if np.any(hours >= 100) and not finer:
            hours = np.where(hours % 100 < 60, hours // 100 + hours % 100 / 60, np.inf)
        # A decimal hour is rounded in the file: 0.17 is ten past.
        seconds = np.round(hours * 60) * 60
        seconds += sum(table.numbers(c) * size for c, size in zip(finer, (60, 1), strict=False))
        faulty = (seconds < 0) | (seconds > _DAY)
    for row in np.flatnonzero(faulty)[:1]:
        raise table.fault(row, hour, "is not a time of day from 00:00 to 24:00.")
    return seconds


def _holds_dates(table: Table, column: int) -> bool:
    stamped = pc.match_substring_regex(table.cells(column)[:100], r"^\d{8}|\d[-/.年]\d+[-/.月]\d")
    return table.is_dated(column) or bool(pc.any(stamped).as_py())


def _either(first: pa.Array, second: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(first, ""), second, first)


def _each_distinct(cells: pa.Array, parse: Callable[[str], float]) -> Floats:
    encoded = cells.dictionary_encode()
    parsed = np.array([parse(cell) for cell in encoded.dictionary.to_pylist()], np.float64)
    return parsed[encoded.indices.to_numpy()]


def _clock_seconds(clock: str) -> float:
    if not _TIME_OF_DAY.fullmatch(clock):
        return np.nan
    hour, minute, second = [*map(int, _TWO_DIGITS.findall(clock)), 0, 0, 0][:3]
    if half := _HALF_DAY.search(clock):
        if hour > 12:
            return np.nan
        hour = hour % 12 + 12 * (half[1].lower() == "p")
    seconds = 3600 * hour + 60 * minute + second
    return seconds if minute < 60 and second <= 60 and seconds <= _DAY else np.nan


def _zone_hours(zone: str) -> float:
    found = re.search(r"([-+])(\d\d?):?(\d\d)?", zone)
    if not found:
        return 0.0 if zone else np.nan
    return (1 if found[1] == "+" else -1) * (int(found[2]) + int(found[3] or 0) / 60)


def _named_zone(table: Table, columns: list[int]) -> float:
    names = " ".join(table.names[column] for column in columns).lower()
    if found := re.search(r"(?<![a-z])(?:utc|gmt)(?: ?[-+]\d\d?(?::?\d\d)?)?|世界时", names):
        return _zone_hours(found[0])
    return 8.0 if re.search(r"bjt|北京时", names) else np.nan


def _without_zone(name: str) -> str:
    bare = re.sub(r"[(\[\uff08].*|(?i:utc|gmt) ?[-+][\d:]+", "", name)
    return "".join(word for word in words(bare) if word not in _ZONE_WORDS)
