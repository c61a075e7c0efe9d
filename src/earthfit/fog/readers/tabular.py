"""The one engine that reads every tabular format, from its description in `formats`."""

import re
from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from earthfit.arrays import Floats, Integers, Mask
from earthfit.errors import UnrecognisedFileError
from earthfit.fog.options import ReadOptions
from earthfit.fog.readers import formats
from earthfit.fog.readers.batch import CLOCK_CHANGED, SUMMARIES, UNTIMED, Batch, Haul
from earthfit.fog.readers.coded import REPORT_START, decode_reports
from earthfit.fog.readers.quantities import Quantities, find_column
from earthfit.fog.readers.schema import Format
from earthfit.fog.readers.sky import COVERS, cover_and_ceiling
from earthfit.fog.readers.zones import (
    Clues,
    doubted,
    stamp_offsets,
    to_utc,
    under_format,
    with_summer_time,
)
from earthfit.fog.variables import VARIABLES
from earthfit.io.cells import Cells
from earthfit.io.columns import ColumnMap
from earthfit.io.numbers import matches
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.io.times import Stamps, find_stamps, is_time_name, read_stamps
from earthfit.io.units import split_unit

MAPPABLE = ("station", "time", "metar", "visibility", *VARIABLES)
"""What --column may name."""

_ESSENTIALS = {"visibility", "air_temperature", "wind_speed"}
_LAYER = re.compile(rf"({COVERS})(?::\d\d;?)? *\+?(\d+(?:\.\d+)?)?")
_LESS, _MORE = "^(?:[<≤]|less|менее)", r"^[>≥]|(?:\+|more)$"
_PLACE = ("utc_offset", "latitude,lat,latitude y", "longitude,lon,longitude x")
_WORTH_DECODING = 1700
"""Metres. Above this, a coded report adds nothing to a table that has the essentials."""


def read_table(cells: Cells, options: ReadOptions, mapping: ColumnMap, into: Haul) -> None:
    """Add a table's reports to `into`."""
    table = _table(cells, options, mapping)
    into.headers.update(table.names)
    known = _format(table, mapping)
    if "visibility_min" in table.names:  # The table as read has our units, whatever its source had.
        mapping = ColumnMap(mapping.headers, {})
    insists = into.own_formats is None or bool(known.signature and known.name in into.own_formats)
    insisted = mapping.units.keys() - into.filling if insists else set()
    quantities = Quantities(table, known, mapping, insisted)
    columns = quantities.columns()
    reports = _coded_reports(table, known, mapping)
    if not columns and reports is None:
        raise UnrecognisedFileError(
            f"{table.name} has no column of visibility or other weather that earthfit knows, among "
            f"{', '.join(table.names[:12])}. Name them, as in --column visibility=HEADER."
        )
    table.require_whole_rows()
    stamps = _stamps(table, known, mapping)
    days = len(np.unique(stamps.times.astype("datetime64[D]")))
    measured = replace(quantities, days=days).read_all(columns)
    into.filled |= quantities.filled
    into.replaced |= quantities.replaced
    if known.signature and quantities.replaced:
        into.overruled = known.name
    values = _sky_and_weather(table, known) | measured
    if "visibility" in values:
        values |= _visibility_bounds(table, known, columns["visibility"], values.pop("visibility"))
    if reports is not None:
        _add_decoded(values, reports, everywhere=not columns.keys() >= _ESSENTIALS)
    into.found.update(name for name in MAPPABLE if mapping.find(table, name) is not None)
    into.formats[known.name] += 1
    _add_batches(quantities, stamps, reports, values, under_format(options, known), into)
    into.assumptions += table.assumptions


def _table(cells: Cells, options: ReadOptions, mapping: ColumnMap) -> Table:
    named = {key(header) for header in mapping.headers.values()}

    def is_known(name: str) -> bool:
        bare = key(split_unit(name)[0])
        return bare in formats.KNOWN_NAMES or key(name) in named or is_time_name(name)

    gaps = options.model_copy(update={"missing": (*options.missing, "M", "/")})
    return Table(cells, gaps, is_known)


def _format(table: Table, mapping: ColumnMap) -> Format:
    known = formats.recognise(table.names)
    if known is formats.IOWA and _column(table, "vsby,tmpf,tmpc,metar") is None:
        return formats.PLAIN
    if known is formats.LCD_1 and (station := mapping.find(table, "station")) is not None:
        # Both versions have the same headers, but only the second has letters in its stations.
        return formats.LCD_2 if re.match("[A-Z]{2}", table.text(station)[0]) else known
    return known


def _column(table: Table, names: str) -> int | None:
    return table.find([key(name) for name in names.split(",") if name])


def _stamps(table: Table, known: Format, mapping: ColumnMap) -> Stamps:
    if "time" in mapping.headers and (column := mapping.find(table, "time")) is not None:
        return find_stamps(table, column)
    columns = [column for names in known.stamps if (column := _column(table, names)) is not None]
    return read_stamps(table, *columns) if columns else find_stamps(table)


def _coded_reports(table: Table, known: Format, mapping: ColumnMap) -> pa.Array | None:
    """Return the column of METAR reports, which a plain table may call anything."""
    column = find_column(table, mapping, "metar", known.report)
    if column is None and known is formats.PLAIN:
        starts = (matches(table.cells(c)[:50], REPORT_START) for c in range(len(table.names)))
        column = next((c for c, found in enumerate(starts) if found.mean() > 0.5), None)
    return None if column is None else table.cells(column)


def _visibility_bounds(
    table: Table, known: Format, column: int, values: Floats
) -> dict[str, Floats]:
    lower, upper = known.bounds(values, _report_types(table, "FM-?12"))
    less, more = (matches(table.cells(column), sign) for sign in (_LESS, _MORE))
    return {
        "visibility_min": np.where(less, 0, lower),
        "visibility_max": np.where(less, lower, np.where(more, np.inf, upper)),
    }


def _report_types(table: Table, pattern: str) -> Mask:
    column = _column(table, "REPORT_TYPE,visibility_Report_Type")
    return np.zeros(len(table), bool) if column is None else matches(table.cells(column), pattern)


def _sky_and_weather(table: Table, known: Format) -> dict[str, Floats]:
    values = {}
    names, metres = known.sky
    columns = [_plain(table, c) for name in names if (c := _column(table, name)) is not None]
    if columns:
        joined = pc.binary_join_element_wise(*columns, " ")
        encoded = joined.dictionary_encode()
        skies = [
            cover_and_ceiling((cover, float(h or nan) * metres) for cover, h in _LAYER.findall(sky))
            for sky in encoded.dictionary.to_pylist()
        ]
        values["cloud_cover"], values["ceiling"] = np.array(skies, float)[encoded.indices].T
    if (weather := _column(table, known.weather)) is not None:
        values["fog_reported"] = matches(table.cells(weather), r"FG|(?i:fog)|[^轻]雾|^雾") * 1.0
    return values


def _plain(table: Table, column: int) -> pa.Array:
    """Return a column as text, in which numbers have a decimal point and no other marks."""
    cells = pa.array(table.numbers(column)) if table.is_numeric(column) else table.cells(column)
    return cells.cast(pa.string())


def _add_decoded(values: dict[str, Floats], reports: pa.Array, *, everywhere: bool) -> None:
    """Fill in what the table lacks from its coded reports, whose visibility is the original."""
    size = len(reports)
    low = values.get("visibility_min", np.full(size, nan)) < _WORTH_DECODING
    rows = np.flatnonzero(low | everywhere)
    decoded, in_plain_miles = decode_reports(reports.take(rows).to_pylist())
    for name, column in decoded.items():
        if everywhere or name == "runway_visual_range" or name.startswith("visibility"):
            own = values.setdefault(name, np.full(size, nan))
            better = np.isnan(own[rows]) | (name.startswith("visibility") & ~in_plain_miles)
            own[rows] = np.where(better & ~np.isnan(column), column, own[rows])


def _add_batches(
    quantities: Quantities,
    stamps: Stamps,
    reports: pa.Array | None,
    values: dict[str, Floats],
    options: ReadOptions,
    into: Haul,
) -> None:
    table, known = quantities.table, quantities.known
    unfit = {SUMMARIES: _report_types(table, "^SO[DM]"), UNTIMED: np.isnat(stamps.times)}
    offsets, unfit[CLOCK_CHANGED] = with_summer_time(
        stamps.times, stamp_offsets(stamps, reports), known, options, table.name, into
    )
    places = [_numbers(table, names) for names in _PLACE]
    for spelling, rows in _stations(quantities, reports, into.unnamed).items():
        station = into.spelled(spelling)
        rows = rows[into.keep(station, len(rows), {why: of[rows] for why, of in unfit.items()})]
        clues = Clues(offsets[rows], *(_first(column[rows]) for column in places))
        written = stamps.times[rows]
        times, offset, zoned, assumed = to_utc(written, clues, known, options, table.name)
        into.assumptions += assumed
        chosen = {name: column[rows] for name, column in values.items()}
        doubt = doubted(written, clues, known, options)
        into.batches.append(
            Batch(table.name, station, times, chosen, known.floor, offset, zoned, doubt)
        )


def _stations(
    quantities: Quantities, reports: pa.Array | None, unnamed: str
) -> dict[str, Integers]:
    table = quantities.table
    column = find_column(table, quantities.mapping, "station", quantities.known.station)
    if column is not None:
        names = pd.Series(table.text(column)).replace("", None)
    elif reports is not None:
        names = pc.struct_field(pc.extract_regex(reports, REPORT_START), "station").to_pandas()
    else:
        return {unnamed: np.arange(len(table))}
    # Where only the first row of a block names its station, the rest belong to it.
    names = names.ffill().bfill().fillna(unnamed)
    return dict(names.groupby(names, sort=False).indices)


def _numbers(table: Table, names: str) -> Floats:
    column = _column(table, names)
    if column is None or not table.is_numeric(column):
        return np.full(len(table), nan)
    return table.numbers(column)


def _first(values: Floats) -> float | None:
    return next((float(value) for value in values[np.isfinite(values)][:1]), None)
