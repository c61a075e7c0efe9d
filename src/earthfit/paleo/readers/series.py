"""Series in tables: wide (a column each), long (a row for each value) and year by month."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import Cells
from earthfit.io.dates import month_number
from earthfit.io.numbers import MISSING_WORDS
from earthfit.io.reading import Omission
from earthfit.io.sources import file_stem
from earthfit.io.tables import Table
from earthfit.io.text import key, words
from earthfit.language import mark, tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.ages import is_time_name
from earthfit.paleo.readers.clock import mid_month, read_clock, time_columns
from earthfit.paleo.readers.columns import is_ancillary, is_band
from earthfit.paleo.readers.monthly import month_columns, unwrap_cru, unwrap_psl
from earthfit.paleo.readers.sides import side_by_side
from earthfit.paleo.readers.sites import ATTRIBUTE_KEYS, RECORD_KEYS, describe, read_sites
from earthfit.paleo.records import Collection, Record

_VALUE_KEYS = ("value", "values", "val", "data", "measurement", "值", "数值")
_KNOWN_KEYS = frozenset([*RECORD_KEYS, *_VALUE_KEYS, "jan", "january", "latitude", "lat"])

Series = tuple[str, Floats, Floats, dict[str, Any]]
"""A name, times, values, and what the table says about the record."""


def read_series(
    cells: Cells, options: ReadOptions, into: Collection, *, is_index: bool = False
) -> None:
    """Add the series in a table, or the locations in a table of sites."""
    unwrapped = unwrap_psl(cells, options) or unwrap_cru(cells, options)
    cells, options = unwrapped or (cells, options)
    table = Table(cells, options, _is_known_name)
    if sites := read_sites(table):
        into.sites |= sites
        into.formats["table of sites"] += 1
        return
    months = month_columns(table, is_index=is_index or unwrapped is not None)
    table.require_whole_rows(but_last=bool(months))
    layout, series = _lay_out(table, months, options, into)
    before = len(into.records)
    for name, times, values, about in series:
        values = table.without_codes(values, name)
        record = Record.from_samples(name, times, values, source=table.name, **about)
        into.add(record.without_repeats())
    if len(into.records) == before:
        raise UnrecognisedFileError(f"{table.name} has times, but no column of values.")
    single = layout == "wide" and len(into.records) == before + 1
    into.formats[f"{table.kind} ({'one series' if single else layout})"] += 1
    into.assumptions += table.assumptions


def _is_known_name(name: str) -> bool:
    # A title may speak of years too, but unlike year_oak it has spaces.
    parts = [name] if " " in name else [name, *words(name)]
    return any(map(is_time_name, parts)) or key(name) in _KNOWN_KEYS


def _lay_out(
    table: Table, months: dict[int, int], options: ReadOptions, into: Collection
) -> tuple[str, Iterator[Series]]:
    """Name the table's layout, and yield its series."""

    def clocked(part: Table, columns: range) -> tuple[Floats, list[int]]:
        time, clock = read_clock(part, options)
        spare = sorted(set(time_columns(part)) - clock)
        reason = mark("not a measured proxy")
        into.skipped += [Omission(table.label(c), reason, table.name) for c in spare]
        return time, [c for c in columns if not (c in clock or c in spare or table.is_empty(c))]

    if not months and table.find(RECORD_KEYS) is None and len(parts := side_by_side(table)) > 1:
        each = (_wide(table, *clocked(*part), options, into) for part in parts)
        return "a time column for each record", chain.from_iterable(each)
    time, others = clocked(table, range(len(table.names)))
    if not np.isfinite(time).all():
        table.assume(tr("{count} rows without a time were left out", count=np.isnan(time).sum()))
    if months:
        return "a column for each month", _by_month(table, time, months)
    if (names := _record_column(table, time, others)) is not None:
        return "long", _long(table, time, names, others)
    return "wide", _wide(table, time, others, options, into)


def _by_month(table: Table, years: Floats, months: dict[int, int]) -> Iterator[Series]:
    time = np.concatenate([mid_month(years, np.array(month)) for month in months])
    yield file_stem(table.name), time, np.concatenate([*map(table.numbers, months.values())]), {}


def _record_column(table: Table, time: Floats, others: list[int]) -> int | None:
    """Return the column that names each row's record, if the table is long."""
    named = table.find(RECORD_KEYS)
    if named in others:
        # In a wide table, "id" or "name" labels rows, or is itself a record.
        names = set(table.text(named))
        if 2 * len(names) <= len(table) or (
            table.find(_VALUE_KEYS) is not None and not table.is_numeric(named)
        ):
            return named
    if 1.5 * len(np.unique(time)) > len(table):
        return None
    labels = [
        c for c in others if not table.is_numeric(c) and not all(map(month_number, table.text(c)))
    ]
    parting = [c for c in labels if len(set(table.text(c))) > 1]
    if not parting:
        return None
    column = max(parting, key=lambda c: len(set(table.text(c))))
    table.assume(tr("{column} names the records", column=table.label(column)))
    return column


def _long(table: Table, time: Floats, names: int, others: list[int]) -> Iterator[Series]:
    attributes = {name: table.find(keys) for name, keys in ATTRIBUTE_KEYS.items()}
    value = table.find(_VALUE_KEYS)
    unclaimed = set(others) - {names, *attributes.values()}
    measured = [column for column in sorted(unclaimed) if not _why_not_a_series(table, column)]
    values = {column: table.numbers(column) for column in (measured if value is None else [value])}
    labels = pd.Series(table.text(names))
    for row in np.flatnonzero((labels == "").to_numpy() & np.isfinite(time))[:1]:
        raise table.fault(row, names, "leaves the row without a record. Name it on every row.")
    labels = _one_spelling(labels, time)
    cells = {name: table.text(c) for name, c in attributes.items() if c is not None}
    # One site may hold several variables, which must not be averaged together.
    variables = pd.Series(cells.get("variable", ""), labels.index)
    several = (variables.groupby(labels).transform("nunique") > 1) & (variables != "")
    labels = labels.mask(several, labels + " " + variables)
    for label, rows in labels.groupby(labels).indices.items():
        stated = {
            name: next(filter(None, (c[row] for row in rows)), "") for name, c in cells.items()
        }
        for column, numbers in values.items():
            name = label if len(values) == 1 else f"{label} {table.names[column]}"
            yield name, time[rows], numbers[rows], describe(stated, f"{table.name}, {label}")


def _one_spelling(labels: pd.Series, time: Floats) -> pd.Series:
    """Join names that differ only in case, unless they give values for the same times."""
    joined = labels.groupby(labels.str.lower()).transform("first")
    if joined.equals(labels):
        return labels
    samples = [len(set(zip(names, time, strict=True))) for names in (labels, joined)]
    return joined if samples[0] == samples[1] else labels


def _why_not_a_series(table: Table, column: int) -> str | None:
    name = table.names[column]
    if not table.is_numeric(column):
        return mark("text column")
    if is_ancillary(name) or any(key(name) in ATTRIBUTE_KEYS[k] for k in ("latitude", "longitude")):
        return mark("not a measured proxy")
    # R and pandas save row numbers as a first column.
    numbered = column == 0 and key(name) in ("", "x", "index", "id", "no", "row", "unnamed0")
    return mark("row numbers") if numbered and any(table.names[1:]) else None


def _wide(
    table: Table, time: Floats, others: list[int], options: ReadOptions, into: Collection
) -> Iterator[Series]:
    columns = []
    for column in others:
        wanted = options.any_series and is_band(table.names[column]) and table.is_numeric(column)
        if not wanted and (reason := _why_not_a_series(table, column)):
            into.skipped.append(Omission(table.label(column), reason, table.name))
        else:
            columns.append(column)
    values = {column: table.numbers(column) for column in columns}
    _refuse_stacked_records(table, time, list(values.values()))
    for column, numbers in values.items():
        name = table.names[column]
        if name and table.names.count(name) > 1:
            name = f"{name} (column {column + 1})"
        elif len(columns) == 1 and key(name) in ("", "0", *_VALUE_KEYS):
            name = file_stem(table.name)
        name = name or f"{file_stem(table.name)} {column + 1}"
        yield name, time, numbers, describe(_stated_above(table, column), f"{table.name}, {name}")


def _refuse_stacked_records(table: Table, time: Floats, columns: list[Floats]) -> None:
    distinct_times = len(np.unique(time))
    if 1.5 * distinct_times < len(time):
        distinct_rows = len(pd.DataFrame(dict(enumerate([time, *columns]))).drop_duplicates())
        if 1.5 * distinct_times < distinct_rows:
            raise InputError(
                f"{table.name} has {distinct_rows:,} different rows for {distinct_times:,} times. "
                "If a column tells them apart, name it record or month."
            )


def _stated_above(table: Table, column: int) -> dict[str, str]:
    """Read the rows below the header: those labelled latitude, archive and so on, and units."""
    stated: dict[str, str] = {}
    for row in table.subheader:
        cell = row[column] if column < len(row) else ""
        label = next((name for name, keys in ATTRIBUTE_KEYS.items() if key(row[0]) in keys), None)
        if cell.lower() not in MISSING_WORDS:
            stated[label or "units"] = cell if label else stated.get("units", cell)
    return stated
