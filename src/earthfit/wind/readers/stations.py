"""Read tables of times: a station, a mast, or members in columns or in rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import xarray as xr

from earthfit.arrays import Floats, Integers, known_quantiles, ratio
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import MAX_CELLS, Cells
from earthfit.io.columns import ColumnMap, stated_units
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.io.times import find_stamps, is_time_name, months_of
from earthfit.io.units import convert, is_convertible, split_unit
from earthfit.language import tr
from earthfit.report.wording import listed
from earthfit.wind.options import ReadOptions
from earthfit.wind.readers.names import names_a_run, variable_endings
from earthfit.wind.readers.quantities import UNITS, WIND, recognise, unit_of
from earthfit.wind.readers.speed_units import implied_unit
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import Field, ticks_of, ticks_of_times

_LABELS = {
    "member": ("run", "simulation"),
    "model": ("driving_model", "gcm", "source_id"),
    "scenario": ("experiment", "rcp", "ssp"),
    "variable": (),
}
_ISO = (
    r"^(?P<y>\d{4})-(?P<m>0[1-9]|1[0-2])-(?P<d>0[1-9]|[12]\d|3[01])"
    r"(?:[T ](?P<h>[01]\d|2[0-3]):(?P<n>[0-5]\d)(?::\d\d)?)?$"
)
_HEIGHTS = ("measurement_height", "sensor_height", "anemometer_height", "height_m", "z")
_SPEED_CODES = (99, 99.9, 99.99)
_PLACES = {
    "station": ("site", "station_id", "mast", "站号", "站名"),
    "latitude": ("lat", "纬度"),
    "longitude": ("lon", "long", "经度"),
}


@dataclass(frozen=True)
class _Values:
    """What one column holds."""

    column: int
    quantity: str
    height: float | None = None
    unit: str = ""
    label: str = ""


def is_known_name(name: str) -> bool:
    return is_time_name(name) or recognise(name)[0] in WIND or key(name) in _LABELS


def table_fields(
    table: Table, cells: Cells, columns: ColumnMap, options: ReadOptions, wind: bool, alone: bool
) -> Iterator[Field]:
    """Yield a field for each member and variable. A table that comes `alone` holds all members."""
    ticks, timed, used = _ticks(table, columns)
    table.require_whole_rows()
    labels, places = _found(table, columns, _LABELS), _found(table, columns, _PLACES)
    station, frame = _stations(table, places)
    labels |= _height_column(table, columns, station) if wind else {}
    numeric = _numeric(table, used | {*labels.values(), *places.values()})
    held = (
        [_with_unit(values, table, cells) for values in _wind(table, numeric, columns)]
        if wind
        else _any(table, numeric, columns, alone and not labels, not options.member)
    )
    if not held or not timed.any():
        raise UnrecognisedFileError(f"{table.name} has no column of numbers beside its times.")
    numbers = {values: _numbers(table, values) for values in held}
    for stated, rows in _groups(table, labels, timed):
        variable = stated.pop("variable", None)
        height = _metres(table, labels["height"], rows[0]) if stated.pop("height", "") else None
        label = " ".join(stated.values())
        times, time = np.unique(ticks[rows], return_inverse=True)
        for values in held:
            if np.isnan(numbers[values][rows]).all():
                continue
            grid = _by_time(numbers[values][rows], time, station[rows], frame.size, table)
            quantity = variable if variable and not wind else values.quantity
            yield Field(
                table.name, table.names[values.column], quantity,
                values.height or height, values.unit,
                xr.Variable(("time", *frame.dims), grid.reshape(-1, *frame.shape)), times,
                Places(frame), values.label or label, stated,
            )  # fmt: skip


def _numeric(table: Table, used: set[int]) -> list[int]:
    numeric = [
        column
        for column, name in enumerate(table.names)
        if column not in used and not is_time_name(name) and table.is_numeric(column)
    ]
    # A first column without a name counts the rows.
    return [column for column in numeric if table.names[column]] or numeric


def _with_unit(values: _Values, table: Table, cells: Cells) -> _Values:
    if values.unit or values.quantity not in WIND:
        return values
    return replace(values, unit=implied_unit(table, cells, values.column))


def _numbers(table: Table, values: _Values) -> Floats:
    label = table.label(values.column)
    numbers = table.without_codes(table.numbers(values.column), label)
    # In knots or km/h these codes are possible speeds, but stand far above all the others.
    coded = np.isin(numbers, _SPEED_CODES)
    if values.quantity == "speed" and coded.any() and not (numbers[~coded] > 85).any():
        codes = listed(f"{code:g}" for code in np.unique(numbers[coded]))
        table.assume(tr("{codes} means missing in {series}", codes=codes, series=label))
        return np.where(coded, np.nan, numbers)
    return numbers


def _height_column(table: Table, columns: ColumnMap, station: Integers) -> dict[str, int]:
    """Find the wind's height. A plain height that never varies may be the station's elevation."""
    column = columns.find(table, "height", _HEIGHTS)
    if column is None or not table.is_numeric(column):
        return {}
    is_plain = key(split_unit(table.names[column])[0]) in ("height", "heightm", "z")
    varies = pd.Series(table.numbers(column)).groupby(station).nunique().max() > 1
    return {"height": column} if varies or not is_plain or "height" in columns.headers else {}


def _metres(table: Table, column: int, row: int) -> float | None:
    unit = next((unit for unit in stated_units(table, column) if is_convertible(unit, "m")), "m")
    height = float(convert(table.numbers(column)[row], unit, "m"))
    return height if height > 0 else None


def _found(table: Table, columns: ColumnMap, kinds: Mapping[str, Sequence[str]]) -> dict[str, int]:
    found = {name: columns.find(table, name, usual) for name, usual in kinds.items()}
    return {name: column for name, column in found.items() if column is not None}


def _ticks(table: Table, columns: ColumnMap) -> tuple[Integers, np.ndarray, set[int]]:
    """Return each row's time, whether it has one, and the columns that tell it."""
    named = columns.find(table, "time") if "time" in columns.headers else None
    column = table.find(["time", "date"]) if named is None else named
    if column is not None and (ticks := _model_ticks(table, column)) is not None:
        return ticks, np.ones(len(table), bool), {column}
    year = table.find(["year", "yr", "年", "年份", "time"]) if named is None else named
    month = table.find(["month", "mon", "月"])
    others = [
        c for c, name in enumerate(table.names) if is_time_name(name) and c not in (year, month)
    ]
    if year is None or others or not table.is_numeric(year) or np.any(table.numbers(year) > 9999):
        stamps = find_stamps(table, named)
        timed = ~np.isnat(stamps.times)
        times = np.where(timed, stamps.times, np.datetime64(0, "s"))
        ticks, used = ticks_of_times(times), set(stamps.columns)
    else:
        years = table.numbers(year)
        counted = months_of(years)
        years, months = (
            (counted // 12, counted % 12 + 1) if month is None else (years, table.numbers(month))
        )
        timed = np.isfinite(years + months)
        for row in np.flatnonzero((months < 1) | (months > 12) | (years < 0))[:1]:
            raise table.fault(row, year if month is None else month, "is not a year or a month.")
        ticks = ticks_of(np.nan_to_num(years), np.nan_to_num(months), 1, 0)
        used = {year} if month is None else {year, month}
    if not timed.all():
        table.assume(
            tr(
                "{count:,} of its rows have no time, and were left out",
                count=np.count_nonzero(~timed),
            )
        )
    return ticks, timed, used


def _model_ticks(table: Table, column: int) -> Integers | None:
    """Read ISO times of a 360-day calendar, which shows itself by a 29 and a 30 February."""
    cells = table.cells(column)
    if not all(pc.any(pc.match_substring(cells, day)).as_py() for day in ("-02-29", "-02-30")):
        return None
    parts = pc.extract_regex(cells, _ISO)
    if parts.null_count:
        return None
    year, month, day, hour, minute = (
        pc.utf8_lpad(part, 1, "0").cast("int64").to_numpy() for part in parts.flatten()
    )
    return ticks_of(year, month, day, 3600 * hour + 60 * minute)


def _wind(table: Table, numeric: list[int], columns: ColumnMap) -> list[_Values]:
    found = {column: recognise(table.names[column]) for column in numeric}
    for stated in UNITS.keys() & columns.headers.keys():
        if (named := columns.find(table, stated)) is not None:
            kind = stated, recognise(f"wind {table.names[named]}")[1]
            # A choice between two booms at one height leaves the other heights for the shear.
            rivals = [c for c, other in found.items() if other == kind and c != named]
            rivals = rivals or [c for c, other in found.items() if other[0] == stated]
            found = {c: other for c, other in found.items() if c not in rivals} | {named: kind}
    members = [column for column in numeric if names_a_run(table.names[column])]
    if len(members) > 1 and not (table.numbers(members[0]) > 1000).any():
        units = {c: unit_of(table, c, "speed", columns, UNITS["speed"]) for c in members}
        return [_Values(c, "speed", None, unit or "", table.names[c]) for c, unit in units.items()]
    kinds = {kind[0] for kind in found.values()}
    if "speed" not in kinds and not kinds >= {"u", "v"}:
        if len(numeric) != 1 or key(table.names[numeric[0]]) not in ("", "value", "v", "u", "0"):
            raise UnrecognisedFileError(
                f"{table.name} has no column of wind speed, nor of u and v, among "
                f"{', '.join(table.names[:12])}. Name one with --column speed=HEADER."
            )
        table.assume(tr("{column} is taken as wind speed", column=table.label(numeric[0])))
        found = {numeric[0]: ("speed", None)}
    return _one_of_each(table, found, columns)


def _one_of_each(
    table: Table, found: dict[int, tuple[str | None, float | None]], columns: ColumnMap
) -> list[_Values]:
    held: dict[tuple[str, float | None], _Values] = {}
    for column, (quantity, height) in found.items():
        if quantity and (quantity, height) in held:
            first = table.label(held[quantity, height].column)
            table.assume(
                tr(
                    "{first} is used, and not {column}; --column picks another",
                    first=first,
                    column=table.label(column),
                )
            )
        elif quantity:
            unit = unit_of(table, column, quantity, columns, UNITS[quantity]) or ""
            held[quantity, height] = _Values(
                column, quantity, height, unit or _by_size(table, column, quantity)
            )
    return list(held.values())


def _by_size(table: Table, column: int, quantity: str) -> str:
    """Tell the unit of temperature or pressure, whose usual ones lie far apart."""
    if quantity not in ("temperature", "pressure"):
        return ""
    values = table.without_codes(table.numbers(column), table.label(column))
    high = known_quantiles(values, [0.9])[0]
    sizes = {
        "temperature": [(150, "K"), (48, "degF"), (-np.inf, "degC")],
        "pressure": [(1e4, "Pa"), (200, "hPa"), (40, "kPa"), (-np.inf, "inHg")],
    }
    unit = next((unit for least, unit in sizes[quantity] if high > least), "")
    table.assume(
        tr(
            "{column} has no unit, and by its size is taken as {unit}",
            column=table.label(column),
            unit=unit,
        )
    )
    return unit


def _any(
    table: Table, numeric: list[int], columns: ColumnMap, alone: bool, part_endings: bool
) -> list[_Values]:
    if "value" in columns.headers and (named := columns.find(table, "value")) is not None:
        numeric = [named]
    wide = len(numeric) > 1 and (alone or any(names_a_run(table.names[c]) for c in numeric))
    names = [split_unit(table.names[column])[0] for column in numeric]
    endings = variable_endings(names) if wide and part_endings else []
    if endings:
        table.assume(
            tr(
                "every run has the endings {endings}, which are pooled apart as variables; "
                "--member makes them members",
                endings=listed(endings),
            )
        )
    held = []
    for index, (column, name) in enumerate(zip(numeric, names, strict=True)):
        unit = columns.units.get("value") or next(iter(stated_units(table, column)), "")
        quantity = endings[index] if endings else "value" if wide else name or "value"
        held.append(_Values(column, quantity, None, unit, name * wide))
    return held


def _groups(
    table: Table, labels: dict[str, int], timed: np.ndarray
) -> Iterator[tuple[dict[str, str], Integers]]:
    rows = np.flatnonzero(timed)
    if not labels:
        yield {}, rows
        return
    texts = pd.DataFrame({name: table.text(column) for name, column in labels.items()}).iloc[rows]
    for values, group in texts.groupby(list(labels)):
        yield dict(zip(labels, values, strict=True)), group.index.to_numpy()


def _stations(table: Table, places: dict[str, int]) -> tuple[Integers, xr.DataArray]:
    """Number each row's station, and describe the stations."""
    axes = [axis for axis in ("latitude", "longitude") if axis in places]
    rows = pd.DataFrame({axis: table.numbers(places[axis]) for axis in axes}, range(len(table)))
    if "station" in places:
        rows["station"] = table.text(places["station"])
    elif len(axes) == 2 and len(rows.dropna().drop_duplicates()) > 1:
        rows["station"] = rows["latitude"].astype(str) + " " + rows["longitude"].astype(str)
    else:
        rows["station"] = ""
    grouped = rows.groupby("station", dropna=False)
    sites = grouped.first()
    located = len(axes) == 2 and sites.notna().all(axis=None)
    if located and (sites["latitude"].abs() > 90).any():
        raise InputError(f"{table.name} has a latitude beyond 90 degrees. Check its columns.")
    coords: dict[str, Any] = {axis: ("station", sites[axis].to_numpy()) for axis in axes if located}
    names = sites.index.to_numpy(str)
    frame = xr.DataArray(np.ones(len(sites), bool), {"station": names, **coords}, "station")
    return grouped.ngroup().to_numpy(), frame if len(sites) > 1 else frame.isel(
        station=0
    ).drop_vars("station")


def _by_time(
    values: Floats, time: Integers, station: Integers, stations: int, table: Table
) -> Floats:
    """Arrange values by time and station. Rows that share both, and differ, leave a gap."""
    size = (int(time.max()) + 1) * stations
    if size > MAX_CELLS:
        raise InputError(f"{table.name} has more than {MAX_CELLS:,} stations and times. Split it.")
    slot, known = (time * stations + station)[np.isfinite(values)], values[np.isfinite(values)]
    counts = np.bincount(slot, minlength=size)
    means = ratio(np.bincount(slot, known, size), counts)
    conflicts = np.unique(slot[~np.isclose(means[slot], known)])
    differing, means[conflicts] = len(conflicts), np.nan
    if 10 * differing > max(int(np.count_nonzero(counts)), 20):
        raise InputError(
            f"{table.name} has several values at {differing:,} of its times. If they are stations "
            "or members, name the column that tells them apart: --column station=HEADER or "
            "--column member=HEADER."
        )
    if differing:
        table.assume(
            tr(
                "differing values at one time were left out, at {differing:,} of its times",
                differing=differing,
            )
        )
    return means
