"""Find tables of profiles: in files, in NetCDF of no centre's layout, and in memory."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import MAX_CELLS, Cells, frame_cells
from earthfit.io.files import grid_format
from earthfit.io.reading import Account, Omission, read_sheets
from earthfit.io.sources import Source
from earthfit.options import ColumnOptions
from earthfit.profiles.readers.netcdf import NetCDF
from earthfit.profiles.readers.table import ProfileTable, variable_named
from earthfit.profiles.readers.walk import FOREIGN, Haul, omission

if TYPE_CHECKING:
    import xarray as xr


_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet")


@dataclass
class TableFinder:
    """Keeps the tables that have the columns of profiles or, if `paired`, of pairs."""

    options: ColumnOptions
    account: Account
    paired: bool
    _tables: list[ProfileTable] = field(default_factory=list)

    def add(self, haul: Haul) -> None:
        if haul.gathered and self.paired:
            raise InputError(
                f"{haul.gathered.catalogue['source'][0]} holds profiles, not pairs. Run earthfit "
                "profiles collocate first."
            )
        self.account.skipped += haul.skipped
        while haul.others:  # Each file's bytes are let go once it is read.
            self._add_file(haul.others.pop(0))
        for name, data in haul.datasets.items():
            self._add(frame_cells(long_table(data, name), name, "xarray"))

    def finish(self, frames: list[pd.DataFrame]) -> list[ProfileTable]:
        """Add the tables in memory, and return all tables."""
        for number, frame in enumerate(frames, start=1):
            self._add(frame_cells(frame, f"table {number}"))
        if tables := self._tables:
            names = [name for table in tables for name in table.table.names]
            tables[0].given.require_found({v for table in tables for v in table.columns}, names)
        return tables

    def _add_file(self, source: Source) -> None:
        if grid_format(source.data[:8]):
            self._add_netcdf(source)
            return
        try:
            read_sheets(source, self._add, self.account)
        except InputError as error:
            # A fault in a table has a place and a cure, and it may hold most of the data.
            is_meant = source.named or source.path.suffix.lower() in _TABLE_SUFFIXES
            if is_meant and not isinstance(error, UnrecognisedFileError):
                raise
            self.account.skipped.append(Omission(source.name, FOREIGN, str(error)))

    def _add_netcdf(self, source: Source) -> None:
        import xarray as xr

        try:
            with xr.open_dataset(source.data, engine="netcdf4", decode_timedelta=False) as data:
                self._add(frame_cells(long_table(data, source.name), source.name, "CF NetCDF"))
        except NetCDF.DAMAGE as error:
            self.account.skipped.append(omission(source.name, error))

    def _add(self, cells: Cells) -> None:
        self._tables.append(ProfileTable.recognise(cells, self.options, paired=self.paired))


def long_table(data: "xr.Dataset", name: str) -> pd.DataFrame:
    """Return a row for each value of the temperature, with units in the columns' names."""
    # A level may be a mere number beside the pressure.
    labels = sorted(data.variables, key=lambda label: label != "level")
    known = {variable_named(str(label)): data[label] for label in labels}
    if not data.data_vars:
        raise UnrecognisedFileError(f"{name} is empty.")
    widest = known.get("temperature", max(data.values(), key=lambda variable: variable.size))
    if all(axis in known and known[axis].name in widest.dims for axis in ("latitude", "longitude")):
        raise UnrecognisedFileError(
            f"{name} is a grid, not a profile. Give it to collocate as --reference."
        )
    beside = [label for label in data.variables if set(data[label].dims) <= set(widest.dims)]
    if widest.size * len(beside) > MAX_CELLS:
        raise InputError(f"{name} has more than {MAX_CELLS:,} cells, the limit. Split it.")

    def spread(variable: "xr.Variable") -> Any:
        values = variable.set_dims(dict(widest.sizes)).to_numpy().ravel()
        return np.strings.decode(values, errors="replace") if values.dtype.kind == "S" else values

    table = pd.DataFrame({_header(data[label]): spread(data[label].variable) for label in beside})
    vertical = _vertical(known["pressure"]) if "pressure" in known else None
    # Along one dimension, rows at several times are points, as in any table.
    has_profiles = widest.ndim > 1 or ("time" in known and not known["time"].ndim)
    if vertical and has_profiles and "profile" not in known and "station" not in known:
        shape = [1 if axis == vertical else size for axis, size in widest.sizes.items()]
        numbers = np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), widest.shape)
        table["profile"] = f"{PurePath(name).name} #" + pd.Series(numbers.ravel() + 1).astype(str)
    return table


def _header(variable: "xr.DataArray") -> str:
    unit = variable.attrs.get("units")
    is_degrees = variable_named(str(variable.name)) in ("latitude", "longitude")
    return f"{variable.name} ({unit})" if unit and not is_degrees else str(variable.name)


def _vertical(pressure: "xr.DataArray") -> Hashable:
    """Return the dimension along which the pressure changes most."""
    ranges = {
        axis: float((pressure.max(axis) - pressure.min(axis)).mean()) for axis in pressure.dims
    }
    return max(ranges, key=lambda axis: ranges[axis], default=None)
