"""Series in NetCDF files and xarray objects, which are laid out as a table and read as one."""

import re
import warnings
from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import pandas as pd
import xarray as xr
from xarray.coders import CFDatetimeCoder

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import frame_cells
from earthfit.io.grids import step_dates
from earthfit.io.reading import Omission
from earthfit.io.sources import Source
from earthfit.io.text import key
from earthfit.language import mark, tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.ages import is_time_name, unnumbered
from earthfit.paleo.readers.series import read_series
from earthfit.paleo.readers.sites import ATTRIBUTE_KEYS, describe
from earthfit.paleo.records import Collection
from earthfit.validation.bootstrap import interval

# CF leaves the length of these open, so xarray refuses them. Their writers mean the calendar's.
_SINCE = re.compile(r"\s*(month|(?:common_)?year|yr)s? since (-?\d+)(?:-(\d\d?))?", re.IGNORECASE)
_MEMBERS = re.compile(r"^n?ens|member|reali[sz]ation|^mcrun|^number$")
_BOUNDS = re.compile(r"bnds|bounds")
# NetCDF's own fill value, which a file need not declare, is 9.97e36.
_UNWRITTEN = 9.9e36
_NO_UNIT = ("", "1", "none", "unitless", "dimensionless")


def read_netcdf(source: Source, options: ReadOptions, into: Collection) -> None:
    """Add each series in a NetCDF file."""
    try:
        with (
            warnings.catch_warnings(action="ignore", category=xr.SerializationWarning),
            xr.open_dataset(source.data, engine="netcdf4", decode_times=False) as data,
        ):
            read_dataset(data, source.name, options, into, kind="NetCDF")
    except (OSError, RuntimeError) as error:
        raise InputError(f"{source.name} is damaged or cut short. Get it again.") from error


def read_dataset(
    data: xr.Dataset, source: str, options: ReadOptions, into: Collection, kind: str = "xarray"
) -> None:
    """Add each variable that runs along a time, and along at most one other dimension."""
    data, before = data.squeeze(), len(into.records)
    times = _find_times(data, source)
    for time in times:
        if (frame := _as_table(data, time, source, options, into)) is not None:
            read_series(frame_cells(frame, source, kind), options, into)
        data = data.drop_dims(data[time].dims)
    if len(into.records) == before:
        raise UnrecognisedFileError(
            f"{source} holds no series along {times[0]!r}. To make one from gridded pressure, run "
            "`earthfit paleo index` on it; average any other field over a region first."
        )


def _as_table(
    data: xr.Dataset, time: str, source: str, options: ReadOptions, into: Collection
) -> pd.DataFrame | None:
    (along,) = data[time].dims
    data = data.set_coords([name for name in data.data_vars if along not in data[name].dims])
    if not data.data_vars:
        return None
    columns, units = _clock(data, time, source, into)
    taken = len(columns)
    for name, stored in data.data_vars.items():
        tells_time = name in columns or is_time_name(str(name)) or _BOUNDS.search(str(name))
        if name == time or tells_time:
            continue
        variable = _measurements(stored)
        others = [other for other in variable.dims if other != along]
        members = [other for other in others if _MEMBERS.search(key(str(other)))]
        is_text = variable.dtype.kind not in "fiu"
        if (is_text and others) or (len(others) > 1 and members != others):
            into.skipped.append(Omission(str(name), mark("not a series"), source))
            continue
        rows = variable.transpose(along, ...)
        split = _ensemble if members and members == others else _records
        for label, values in split(rows, source, options, into):
            label = f"{name} {label}" if label in columns else label
            columns[label], units[label] = values, _unit(variable)
    frame = pd.DataFrame(columns)
    frame.attrs["units"] = units
    return frame if len(columns) > taken else None


def _measurements(variable: xr.DataArray) -> xr.DataArray:
    """Undo xarray's reading of days as durations, and blank what was never written."""
    if variable.dtype.kind == "m":
        return (variable / np.timedelta64(1, "D")).assign_attrs(units="days")
    return variable.where(variable < _UNWRITTEN) if variable.dtype.kind == "f" else variable


def _find_times(data: xr.Dataset, source: str) -> list[str]:
    """Return the best axis of time, and then any further dimensions that are times."""

    def is_dated(name: str) -> bool:
        variable = data[name]
        return " since " in _unit(variable) or (
            hasattr(variable, "dt") and variable.dtype.kind != "m"
        )

    def is_time(name: str) -> bool:
        named = is_time_name(unnumbered(name)) or data[name].attrs.get("axis") == "T"
        return is_dated(name) or named

    def counts_steps(name: str) -> bool:
        from_start = data[name].dtype.kind in "fiu" and data[name][:1].isin([0, 1]).any()
        return name == "time" and not _unit(data[name]) and bool(from_start)

    axes = [str(name) for name, variable in data.variables.items() if variable.ndim == 1]
    times = [*filter(is_time, axes)]
    # As in a table, one run of numbers without a telling name may be years.
    numbered = [name for name in axes if name in data.dims and data[name].dtype.kind in "fiu"]
    if not times and len(numbered) != 1:
        raise UnrecognisedFileError(
            f"{source} has no axis of time. Give it a coordinate named time, year or age_BP."
        )
    best = min(
        times or numbered, key=lambda n: (not is_dated(n), counts_steps(n), n not in data.dims)
    )
    return [best, *(name for name in times if name in data.dims and name not in data[best].dims)]


def _clock(
    data: xr.Dataset, name: str, source: str, into: Collection
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Return the columns that tell the time as a table would, and their units."""
    time, unit = data[name], _unit(data[name])
    if since := _SINCE.match(unit):
        # Rounding keeps a twelfth in single precision within its own month.
        steps = time.to_numpy().astype(np.float64) * (1 if since[1].lower() == "month" else 12)
        months = 12 * int(since[2]) + int(since[3] or 1) - 1 + np.floor(steps.round(1))
        return _calendar(months // 12, months % 12 + 1, np.ones_like(months)), {}
    if " since " in unit or hasattr(time, "dt"):
        dates = xr.DataArray(_dates(_decoded(data, name, source), source, into)).dt
        return _calendar(*(part.to_numpy() for part in (dates.year, dates.month, dates.day))), {}
    if unit.startswith("day as %Y%m%d"):
        day = time.to_numpy() // 1
        return _calendar(day // 10_000, day // 100 % 100, day % 100), {}
    if not is_time_name(f"year {unit}"):
        raise InputError(
            f"{source}: {name!r} counts in {unit!r}, which does not date it. Give it units such "
            "as 'days since 1850-01-01', 'year CE' or 'yr BP'."
        )
    # A description such as "years BP" may say more than the name.
    names = [unnumbered(name), str(time.attrs.get("long_name"))]
    label = " ".join(filter(is_time_name, names)) or name
    parts = {part: data[part].to_numpy() for part in ("month", "day") if part in data.variables}
    beside = {part: values for part, values in parts.items() if data[part].dims == time.dims}
    return {label: time.to_numpy()} | beside, {label: unit}


def _dates(axis: xr.Dataset, source: str, into: Collection) -> np.ndarray:
    """Date each step. An array loses its bounds, but February to January shows what they were."""
    dates, time = step_dates(axis, source), axis["time"]
    bounds = time.attrs.get("bounds") or time.encoding.get("bounds")
    lost = bounds and bounds not in axis.variables and (time.dt.day == 1).all()
    if not lost or time.dt.month[[0, -1]].to_numpy().tolist() != [2, 1]:
        return dates
    into.assumptions.append(tr("{source}: each date marks the end of its month.", source=source))
    return dates - (np.timedelta64(1, "D") if dates.dtype.kind == "M" else timedelta(days=1))


def _decoded(data: xr.Dataset, name: str, source: str) -> xr.Dataset:
    bounds = data[name].attrs.get("bounds") or data[name].encoding.get("bounds")
    axis = {"time": data[name].variable} | (
        {bounds: data[bounds].variable} if bounds in data else {}
    )
    try:
        return xr.decode_cf(xr.Dataset(axis), decode_times=CFDatetimeCoder(use_cftime=True))
    except ValueError as error:
        raise InputError(
            f"{source}: {_unit(data[name])!r} gives no dates in the calendar of {name!r}. Give it "
            "CF units, such as 'days since 1850-01-01'."
        ) from error


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> dict[str, np.ndarray]:
    """One value a year stands for that year, whichever day labels it."""
    annual = len(np.unique(year)) == len(year)
    return {"year CE": year} | ({} if annual else {"month": month, "day": day})


def _ensemble(
    variable: xr.DataArray, source: str, options: ReadOptions, into: Collection
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the members' mean and, for jobs that use a series' error, their 90% band."""
    members = pd.DataFrame(variable.to_numpy().reshape(len(variable), -1), dtype=np.float64)
    into.assumptions.append(
        tr(
            "{source}: {name!r} is the mean of its {count:,} members.",
            source=source,
            name=variable.name,
            count=members.shape[1],
        )
    )
    yield str(variable.name), members.mean(axis=1).to_numpy()
    if options.any_series:
        names = [f"{variable.name} {side}" for side in ("lower", "upper")]
        yield from zip(names, interval(members.to_numpy().T), strict=True)


def _records(
    variable: xr.DataArray, source: str, _: ReadOptions, into: Collection
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield a series, or one for each label of a second dimension, and note where each lies."""
    if variable.ndim == 1:
        yield str(variable.name), variable.to_numpy()
        return
    across = variable.dims[1]
    described = {
        attribute: coordinate.to_numpy().astype(str).tolist()
        for attribute, keys in ATTRIBUTE_KEYS.items()
        for name, coordinate in variable.coords.items()
        if key(str(name)) in keys and coordinate.dims == (across,)
    }
    labels = variable[across].to_numpy()
    for place, values in enumerate(variable.to_numpy().T):
        label = str(labels[place].astype(str) if labels.dtype.kind == "S" else labels[place])
        if labels.dtype.kind in "fiu" and across != "month":
            label = f"{variable.name} {label}"
        if stated := {attribute: cells[place] for attribute, cells in described.items()}:
            into.sites[label] = describe(stated, f"{source}, {label}")
        yield label, values


def _unit(variable: xr.DataArray) -> str:
    unit = str(variable.attrs.get("units", "")).strip()
    return "" if key(unit) in _NO_UNIT else unit
