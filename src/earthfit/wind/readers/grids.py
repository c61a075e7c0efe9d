"""Take a CF grid apart into fields: one for each variable, height and member."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from earthfit.errors import InputError
from earthfit.io.columns import ColumnMap
from earthfit.io.grids import Grid, step_dates
from earthfit.io.reading import Account, Omission
from earthfit.io.text import key
from earthfit.io.units import convert, is_convertible
from earthfit.language import mark
from earthfit.wind.options import MAX_MEMBERS
from earthfit.wind.readers.quantities import recognise
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import Field, ticks_of_times

_ROLES = {
    **dict.fromkeys(["model", "sourceid", "gcm", "drivingmodel"], "model"),
    **dict.fromkeys(["scenario", "experiment", "experimentid", "rcp", "ssp"], "scenario"),
    **dict.fromkeys(
        ["member", "memberid", "members", "realization", "realisation", "number", "ensemble", "ens",
         "ensemblemember", "run", "runs", "simulation", "variantlabel", "membername"],
        "member",
    ),
}  # fmt: skip
_HEIGHTS = re.compile(r"(?i)height.*|z|lev(el)?|hgt")
_BOUNDS = re.compile(r"(?i)(bnds|bounds|vertices)$")


def grid_fields(grid: Grid, columns: ColumnMap, wind: bool, account: Account) -> Iterator[Field]:
    """Yield the fields that wind and power need or, if not `wind`, those of every variable."""
    data = _located(_timed(grid.data))
    if "time" not in data.dims or not data.sizes["time"]:
        account.skipped.append(Omission(grid.name, mark("no time axis")))
        return
    ticks = ticks_of_times(step_dates(data, grid.name))
    named = {header: name for name, header in columns.headers.items()}
    # An xarray array without a name is called value.
    named |= {"value": "speed"} if list(data.data_vars) == ["value"] else {}
    found = False
    for name, array in data.data_vars.items():
        if "time" not in array.dims or array.dtype.kind not in "fiu" or _BOUNDS.search(str(name)):
            continue
        quantity, height = recognise(str(name), str(array.attrs.get("standard_name", "")))
        if wind:
            quantity = named.get(name, None if quantity in columns.headers else quantity)
        if wind and (quantity is None or "pressure" in array.coords):
            continue
        unit = columns.units.get(str(quantity) if wind else "value") or array.attrs.get("units", "")
        for part, label, stated in _slices(array, grid.name, wind):
            found = True
            yield Field(
                grid.name, str(name), str(quantity if wind else name),
                _height(part, height) if wind else None, str(unit), part.variable, ticks,
                Places.of(part, _space(part)), label, stated, data.attrs,
                unpacked=grid.path is not None and str(grid.path) != grid.name,
            )  # fmt: skip
    if not found:
        held = ", ".join(map(str, data.data_vars))
        reason = mark("no wind") if wind else mark("no variable")
        account.skipped.append(Omission(grid.name, reason, held))


def _timed(data: xr.Dataset) -> xr.Dataset:
    """Make time a dimension, also of a single step or of an axis of years."""
    if "time" not in data.coords and "year" in data.indexes and data["year"].dtype.kind in "iuf":
        years = (data["year"].to_numpy().astype(int) - 1970).astype("datetime64[Y]")
        return data.rename(year="time").assign_coords(time=years.astype("datetime64[s]"))
    if "time" in data.coords and "time" not in data.dims and not data["time"].ndim:
        return data.expand_dims("time")
    return data


def _located(data: xr.Dataset) -> xr.Dataset:
    """Work out latitude and longitude where a rotated grid gives only its pole."""
    poles = [v.attrs for v in data.variables.values() if "grid_north_pole_latitude" in v.attrs]
    if "latitude" in data.coords or not poles or not {"rlat", "rlon"} <= set(data.coords):
        return data
    tilt = np.radians(float(poles[0]["grid_north_pole_latitude"]))
    y, x = xr.broadcast(np.radians(data["rlat"]), np.radians(data["rlon"]))
    north = np.sin(tilt) * np.sin(y) + np.cos(tilt) * np.cos(y) * np.cos(x)
    front = np.sin(tilt) * np.cos(y) * np.cos(x) - np.cos(tilt) * np.sin(y)
    east = np.degrees(np.arctan2(np.cos(y) * np.sin(x), front))
    longitude = (east + float(poles[0]["grid_north_pole_longitude"])) % 360 - 180
    return data.assign_coords(latitude=np.degrees(np.arcsin(north)), longitude=longitude)


def _role(array: xr.DataArray, dim: str) -> str | None:
    if _HEIGHTS.fullmatch(dim) and is_convertible(str(array[dim].attrs.get("units", "m")), "m"):
        return "height"
    return _ROLES.get(key(dim))


def _space(array: xr.DataArray) -> list[str]:
    """Return the dimensions of place, with latitude before longitude."""
    dims = [str(dim) for dim in array.dims if dim != "time"]
    return sorted(dims, key=lambda dim: dim in ("longitude", "rlon", "x"))


def _slices(
    array: xr.DataArray, name: str, wind: bool
) -> Iterator[tuple[xr.DataArray, str, dict[str, str]]]:
    """Yield each member, scenario and height that has a dimension, with its label."""
    for axis in ("latitude", "longitude"):
        if axis in array.coords and "time" in array[axis].dims:
            array = array.assign_coords({axis: array[axis].isel(time=0, drop=True)})
    placed = {
        dim
        for axis in ("latitude", "longitude")
        if axis in array.coords
        for dim in array[axis].dims
    }
    extra = [dim for dim in _space(array) if dim not in placed]
    roles = {dim: _role(array, dim) for dim in extra}
    split = [dim for dim in extra if roles[dim] or array.sizes[dim] == 1]
    unknown = [dim for dim in extra if dim not in split and (placed or dim == "pressure")]
    unknown += [
        dim for dim in split if roles[dim] == "height" and not wind and array.sizes[dim] > 1
    ]
    if unknown or array.ndim - len(split) > 3:
        raise InputError(
            f"{name}: {array.name} has the dimension {(unknown or extra)[0]}. Select one value of "
            "it or, if it counts members, rename it to member."
        )
    if np.prod([array.sizes[dim] for dim in split]) > 20 * MAX_MEMBERS:
        raise InputError(f"{name} has more than {20 * MAX_MEMBERS:,} members, the limit.")
    for position in product(*(range(array.sizes[dim]) for dim in split)):
        index = dict(zip(split, position, strict=True))
        texts = {dim: _text(array[dim].to_numpy()[i], dim) for dim, i in index.items()}
        stated = {
            str(roles[d]): text for d, text in texts.items() if roles[d] in ("model", "scenario")
        }
        label = " ".join(
            text
            for dim, text in texts.items()
            if roles[dim] in _ROLES.values()
            and (array.sizes[dim] > 1 or roles[dim] != "member" or dim == "member_name")
        )
        yield array.isel(index), label, stated


def _text(value: Any, dim: str) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace").strip()
    return value.strip() if isinstance(value, str) else f"{dim}{value}"


def _height(array: xr.DataArray, by_name: float | None) -> float | None:
    stated = [
        float(convert(coordinate.to_numpy(), unit, "m"))
        for name, coordinate in array.coords.items()
        if _HEIGHTS.fullmatch(str(name))
        and coordinate.dtype.kind in "fiu"
        and not coordinate.ndim
        and is_convertible(unit := str(coordinate.attrs.get("units", "m")), "m")
    ]
    stated = [height for height in stated if 0 < height <= 1000]
    # Digits in the name are surest, since a file's one height may belong to another variable.
    if by_name and (re.search(r"\d", str(array.name)) or not stated or stated[0] <= 2):
        return by_name
    return stated[0] if stated else recognise(f"wind {array.attrs.get('long_name', '')}")[1]
