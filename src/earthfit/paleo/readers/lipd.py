"""LiPD: a zip of one JSON-LD description and CSV tables without headers."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.io.numbers import find_missing_codes, parse_numbers
from earthfit.io.reading import Omission
from earthfit.io.sources import Source, open_zip
from earthfit.io.text import key
from earthfit.language import mark, tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.ages import BP, CE, is_radiocarbon, is_time_name, time_scale
from earthfit.paleo.readers.columns import is_ancillary
from earthfit.paleo.records import Collection, Record, archive_name

Json = dict[str, Any]

_FLAG = "useInGlobalTemperatureAnalysis"
_BOOKKEEPING = frozenset(
    ["core", "segmentlength", "correlationcoefficient", "duration", "julianday", "needstobechanged"]
)
_INFERRED = frozenset(["temperature", "precipitation", "sst", "salinity"])


def is_lipd(members: list[str]) -> bool:
    """Tell a LiPD file from other zips."""
    return sum(name.endswith(".jsonld") and "__MACOSX" not in name for name in members) == 1


def read_lipd(source: Source, options: ReadOptions, into: Collection) -> None:
    """Add a file's proxy records, and an account of its other columns."""
    with open_zip(source) as archive:
        name = next(name for name in archive.namelist() if is_lipd([name]))
        try:
            dataset = json.loads(_text(archive, name), strict=False)
            _read_dataset(dataset, archive, source, options, into)
        except (KeyError, IndexError, TypeError, AttributeError, csv.Error) as error:
            raise InputError(
                f"{source.name} is not valid LiPD: its description and its tables do not fit "
                f"({type(error).__name__}: {error}). Get it again, or leave it out."
            ) from error
    into.formats["LiPD"] += 1


def _read_dataset(
    dataset: Json, archive: zipfile.ZipFile, source: Source, options: ReadOptions, into: Collection
) -> None:
    tables = [table for part in _listed(dataset, "paleoData") for table in _tables(part)]
    columns = [column for table in tables for column in table["columns"]]
    flagged = options.lipd_columns == "flagged" and any(_FLAG in column for column in columns)
    about = _describe_site(dataset) | {"source": source.name}
    before = len(into.records)
    for table in tables:
        clock = _time_column(table["columns"])
        chosen = _flagged(table["columns"]) if flagged else _measured(table["columns"])
        rows = _rows(archive, table, source) if chosen and clock else []
        for column in table["columns"]:
            variable = str(column.get("variableName", ""))
            name = str(column.get("TSid") or column.get("TSID") or f"{source.path.stem} {variable}")
            if not any(column is proxy for proxy in chosen):
                reason = mark("not flagged for use") if flagged else mark("not a measured proxy")
                reason = mark("time axis") if column is clock else reason
            elif clock is None:
                reason = mark("table without years or ages")
            elif (values := _numbers(rows, column, table, source, options.missing)) is None:
                reason = mark("text column")
            else:
                _blank_codes(values, name, source, into)
                time = _years(rows, clock, table, source, into)
                units = str(column.get("units") or "")
                into.add(
                    Record.from_samples(name, time, values, variable=variable, units=units, **about)
                )
                continue
            into.skipped.append(Omission(name, reason, f"{variable} in {source.name}"))
    if not flagged and len(into.records) > before:
        taken = ", ".join(record.variable for record in into.records[before:])
        into.assumptions.append(
            tr(
                "{source}: the measured columns were taken ({taken}).",
                source=source.name,
                taken=taken,
            )
        )


def _blank_codes(values: Floats, name: str, source: Source, into: Collection) -> None:
    """Turn codes such as -999, which a file need not declare, into gaps."""
    for code in find_missing_codes(values):
        into.assumptions.append(
            tr(
                "{source}: {code:g} means missing in {name}.",
                source=source.name,
                code=code,
                name=name,
            )
        )
        values[values == code] = np.nan


def _listed(parent: Json, name: str) -> list[Json]:
    children = parent.get(name) or []
    return [children] if isinstance(children, dict) else children


def _tables(part: Json) -> Iterator[Json]:
    yield from _listed(part, "measurementTable")
    yield from _listed(part, "paleoMeasurementTable")


def _describe_site(dataset: Json) -> Json:
    geo = dataset.get("geo") or {}
    place = geo | (geo.get("properties") or {})
    coordinates = (geo.get("geometry") or {}).get("coordinates") or []
    # A polygon stands at the mean of its corners.
    corners = np.array(coordinates if len(coordinates) else [np.nan] * 2, object)
    longitude, latitude = corners.reshape(-1, corners.shape[-1])[:, :2].astype(float).mean(axis=0)
    return {
        "archive": archive_name(str(dataset.get("archiveType") or "")),
        "latitude": latitude,
        "longitude": longitude,
        "region": str(place.get("pages2kRegion") or ""),
        "site": str(place.get("siteName") or ""),
    }


def _flagged(columns: list[Json]) -> list[Json]:
    return [column for column in columns if str(column.get(_FLAG)).upper() == "TRUE"]


def _measured(columns: list[Json]) -> list[Json]:
    """Return the measured proxies or, in a table without any, what was inferred from them."""
    measured: list[Json] = []
    inferred: list[Json] = []
    for column in columns:
        name = str(column.get("variableName", ""))
        if _is_clock(column) or is_ancillary(name) or key(name) in _BOOKKEEPING:
            continue
        kind = column.get("variableType") or ("inferred" if key(name) in _INFERRED else "measured")
        (inferred if kind == "inferred" else measured).append(column)
    return measured or inferred


def _is_clock(column: Json) -> bool:
    name = str(column.get("variableName", ""))
    return is_time_name(name) or key(name).startswith(("age", "year"))


def _time_column(columns: list[Json]) -> Json | None:
    def rank(column: Json) -> tuple[bool, bool]:
        name = str(column["variableName"])
        return not is_time_name(name), key(name).startswith("age")

    clocks = [
        column
        for column in filter(_is_clock, columns)
        if not is_ancillary(str(column["variableName"]))
        and not is_radiocarbon(str(column["variableName"]), str(column.get("units")))
    ]
    return min(clocks, key=rank, default=None)


def _years(
    rows: list[list[str]], clock: Json, table: Json, source: Source, into: Collection
) -> Floats:
    name = str(clock["variableName"])
    time = _numbers(rows, clock, table, source)
    if time is None:
        raise InputError(f"{source.name}: column {name!r} holds text, not years.")
    scale = time_scale(name, str(clock.get("units") or ""))
    if scale is None:
        unit, scale = ("BP", BP) if key(name).startswith("age") else ("CE", CE)
        into.assumptions.append(
            tr(
                "{source}: {name!r} has no unit and is taken as years {unit}.",
                source=source.name,
                name=name,
                unit=unit,
            )
        )
    return scale.years_ce(time)


def _text(archive: zipfile.ZipFile, member: str) -> str:
    return archive.read(member).decode("utf-8-sig", errors="replace")


def _rows(archive: zipfile.ZipFile, table: Json, source: Source) -> list[list[str]]:
    # A zip without the UTF-8 flag garbles other letters, so only the ASCII tail can be matched.
    tail = re.split(r"[^ -~]", table["filename"])[-1]
    members = sorted((name for name in archive.namelist() if name.endswith(tail)), key=len)
    if not members:
        raise InputError(
            f"{source.name} lacks its table {table['filename']}. Get it again, or leave it out."
        )
    lines = io.StringIO(_text(archive, members[0]), newline=None)
    return [row for row in csv.reader(lines) if row]


def _numbers(
    rows: list[list[str]], column: Json, table: Json, source: Source, missing: Sequence[str] = ()
) -> Floats | None:
    """Return a column's numbers, or None if it is mostly text."""
    number = column["number"]
    position = int(number[0] if isinstance(number, list) else number) - 1
    cells = [row[position].strip() for row in rows]
    codes = [*missing, str(column.get("missingValue", table.get("missingValue"))), "inf", "-inf"]
    values, faulty = parse_numbers(pa.array(cells, pa.string()), "point", codes)
    if faulty.sum() > np.isfinite(values).sum():
        return None
    for row in np.flatnonzero(faulty)[:1]:
        raise InputError(
            f"{source.name}, {table['filename']}, line {row + 1}: {cells[row][:40]!r} in column "
            f"{column.get('variableName')!r} is not a number. Correct it, or name it with "
            "--missing if it is a gap."
        )
    return values
