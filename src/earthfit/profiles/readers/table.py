"""Profiles and pairs in plain tables: one row for each level."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import Cells
from earthfit.io.columns import ColumnMap, stated_units
from earthfit.io.numbers import MISSING_WORDS, matches
from earthfit.io.tables import Table
from earthfit.io.text import key, words
from earthfit.io.times import find_stamps, is_time_name
from earthfit.io.units import convert, split_unit
from earthfit.language import tr
from earthfit.options import ColumnOptions
from earthfit.profiles.axes import seconds
from earthfit.profiles.levels import PLAUSIBLE, is_plausible, or_nan

_DRY_NAMES = ("t_dry", "temp_dry", "dry_temp", "dry_temperature")
_NAMES = {
    "profile": ("profile_id", "event", "event_id", "occ_id", "occultation", "sounding", "id"),
    "station": ("station_id", "site", "wmo", "站号"),
    "kind": ("product",),
    "time": (),
    "latitude": ("lat", "纬度"),
    "longitude": ("lon", "long", "lng", "经度"),
    "pressure": ("pres", "press", "p", "air_pressure", "pressure_level", "plev", "气压", "p_dry",
                 "pres_dry", "dry_pressure", "level"),
    "temperature": ("t_obs", "t_ro", "temp", "t", "air_temperature", "ta", "observed", "obs",
                    "温度", "气温", *_DRY_NAMES),
    # "ref" alone is the refractivity of an occultation.
    "reference": ("t_ref", "t_reference", "t_model", "t_era5", "era5", "reanalysis"),
    "height": ("altitude", "alt", "msl_alt", "geopotential_height", "gph", "高度"),
}  # fmt: skip
_UNITS = {"pressure": "hPa", "temperature": "K", "reference": "K", "height": "m"}
# As in t_obs_K.
_SUFFIXES = {
    "hPa": ("hPa", "mb", "mbar", "Pa", "kPa"),
    "K": ("K", "C", "degC", "degF", "kelvin", "celsius"),
    "m": ("m", "km"),
    "degree": ("deg",),
}
_SPELLINGS = {
    variable: [
        f"{name} {suffix}".strip()
        for name in (variable, *names)
        for suffix in ("", *_SUFFIXES[_UNITS.get(variable, "degree")])
    ]
    for variable, names in _NAMES.items()
}
_KNOWN = {key(name): variable for variable, names in _SPELLINGS.items() for name in names}
_REQUIRED = ("temperature", "pressure", "latitude", "longitude")
_KINDS = {
    word: kind
    for kind, others in {
        "dry": ("atmprf", "atp", "干"),
        "moist": ("wet", "wetprf", "wetpf2", "wap", "湿"),
        "sonde": ("radiosonde", "探空"),
    }.items()
    for word in (kind, *others)
}
_FEWEST_NUMBERED = 5
_MOST_PASCALS, _HIGH_CODES = 150_000, (9999, 9999.9, 32767, 99999)


def variable_named(name: str) -> str:
    """Return the variable that a column of this name usually holds, or an empty name."""
    return _KNOWN.get(key(name), "")


@dataclass(frozen=True)
class ProfileTable:
    """A table that has the columns of profiles, and where they are."""

    table: Table
    columns: dict[str, int]
    given: ColumnMap

    @classmethod
    def recognise(cls, cells: Cells, options: ColumnOptions, *, paired: bool) -> Self:
        """Find the columns. If `paired`, the reference must be among them."""
        given = ColumnMap.of(options, _NAMES)
        known = _KNOWN.keys() | set(map(key, given.headers.values()))
        table = Table(cells, options, lambda n: key(split_unit(n)[0]) in known or is_time_name(n))
        found = {name: given.find(table, name, usual) for name, usual in _SPELLINGS.items()}
        columns = {name: column for name, column in found.items() if column is not None}
        if not paired:
            columns.pop("reference", None)
        if "pressure" in columns.keys() - given.headers and _is_count(table, columns["pressure"]):
            del columns["pressure"]
        for name in (name for name in (*_REQUIRED, *["reference"] * paired) if name not in columns):
            hint = ", or run earthfit profiles collocate first" if name == "reference" else ""
            raise UnrecognisedFileError(
                f"{table.name} has no column of {given.headers.get(name, name)} among "
                f"{', '.join(table.names[:12])[:200]!r}. Name it with --column {name}=HEADER{hint}."
            )
        return cls(table, columns, given)

    def rows(self) -> pd.DataFrame:
        """Return the known columns in standard units. The time is in seconds since 1970."""
        self.table.require_whole_rows()
        self._point_out_corrected()
        measured = [name for name in _UNITS if name in self.columns]
        rows = pd.DataFrame(
            {
                **{name: self._words(name) for name in ("profile", "station")},
                "kind": self._kinds(),
                "time": self._times(),
                "latitude": self._degrees("latitude"),
                "longitude": self._degrees("longitude"),
                "height": np.nan,
                **{name: self._measured(name) for name in measured},
                "source": self.table.name,
                "format": self.table.kind,
            }
        )
        return rows.assign(profile="") if self._numbers_rows(rows) else rows

    def as_written(self) -> pd.DataFrame:
        """Return every column under its own name."""
        columns: dict[str, Any] = {}
        for column, name in enumerate(self.table.names):
            if name in _UNITS and self.columns.get(name, column) != column:
                name = f"{name} (input)"
            if name or not self.table.is_empty(column):
                unique = name and name not in columns
                columns[name if unique else f"{name} {column + 1}".strip()] = self._as_is(column)
        return pd.DataFrame(columns)

    def _numbers_rows(self, rows: pd.DataFrame) -> bool:
        """Tell whether a column named id is a key of the rows, as a database would add one."""
        if "profile" not in self.columns.keys() - self.given.headers:
            return False
        is_key = (
            key(self.table.names[self.columns["profile"]]) == "id" and rows["profile"].is_unique
        )
        return is_key and rows.duplicated(["time", "latitude", "longitude"]).mean() > 1 / 3

    def _point_out_corrected(self) -> None:
        if "corrected" in self.table.names and "temperature" not in self.given.headers:
            self.table.assume(
                tr(
                    "the temperatures before correction are read; for those after, pass "
                    "--column temperature=corrected"
                )
            )

    def _as_is(self, column: int) -> Any:
        # Identifiers such as 01001 would not survive as numbers.
        is_name = column == self.columns.get("profile")
        if not is_name and not matches(self.table.cells(column), r"^(0\d|\d{16})").any():
            with suppress(InputError):
                numbers = self.table.numbers(column)
                return pd.array(numbers, "Int64") if _are_whole(numbers) else numbers
        return self.table.text(column)

    def _words(self, variable: str) -> pd.Series:
        if variable not in self.columns:
            return pd.Series("", range(len(self.table)))
        text = pd.Series(self.table.text(self.columns[variable]), dtype="str")
        return text.mask(text.str.lower().isin(MISSING_WORDS), "")

    def _kinds(self) -> pd.Series:
        written = self._words("kind")
        kinds = {word: _KINDS.get(key(word), "") for word in written.unique()}
        for word in [word for word, kind in kinds.items() if word and not kind][:1]:
            self.table.assume(tr("{word!r} is no kind of temperature, and is ignored", word=word))
        name = key(self.table.names[self.columns["temperature"]])
        is_dry = name.startswith(tuple(map(key, _DRY_NAMES)))
        return written.map({word: kind or "dry" * is_dry for word, kind in kinds.items()})

    def _times(self) -> Floats:
        named = self.columns.get("time") if "time" in self.given.headers else None
        stamps = find_stamps(self.table, named)
        if np.isnan(stamps.offsets[~np.isnat(stamps.times)]).any():
            self.table.assume(tr("times without a zone are UTC"))
        return seconds(pd.Series(stamps.in_zone(0, assumed=0)))

    def _degrees(self, variable: str) -> Floats:
        column = self.columns[variable]
        values = self.table.numbers(column)
        stray = np.isfinite(values) & ~is_plausible(values, variable)
        # Codes such as -999 are gaps, but a latitude of 120 is a longitude.
        for row in np.flatnonzero(stray & (abs(values) < 999) & (abs(values).round() != 100))[:1]:
            raise self.table.fault(row, column, f"is not a {variable} in degrees.")
        return or_nan(values, variable)

    def _measured(self, variable: str) -> Floats:
        column, wanted = self.columns[variable], _UNITS[variable]
        label = self.table.label(column)
        values = self.table.numbers(column)
        unit = self.given.unit(self.table, column, variable, wanted) or self._suffix(column, wanted)
        # Any pressure or height is a fair value, but -99.9 is no temperature.
        if wanted == "K":
            values = self.table.without_codes(values, label)
        values = np.where(np.isin(values, (-999, -9999)), np.nan, values)
        if not unit:
            unit = _likely_unit(values, wanted)
            if variable != self.table.names[column] or unit != wanted:
                self.table.assume(_guess_in_words(label, unit, stated_units(self.table, column)))
        converted = convert(values, unit, wanted).round(9)
        usable = is_plausible(converted, variable)
        if variable != "height" and 2 * usable.sum() < np.isfinite(values).sum():
            raise self.table.fault(
                int((np.isfinite(values) & ~usable).argmax()),
                column,
                f"cannot be a {variable} in {unit}. Pass --unit {variable}=UNIT.",
            )
        return np.where(usable, converted, np.nan)

    def _suffix(self, column: int, wanted: str) -> str:
        """Return the unit that ends the column's name, even if it is split, as in h_Pa."""
        parts = words(self.table.names[column])
        units = {key(unit): unit for unit in _SUFFIXES[wanted]}
        endings = ("".join(parts[start:]) for start in range(1, len(parts)))
        return next((units[ending] for ending in endings if ending in units), "")


def _is_count(table: Table, column: int) -> bool:
    """Tell whether a column named level numbers the levels one by one, and so holds no pressure."""
    if key(table.names[column]) != "level":
        return False
    steps = np.diff(np.unique(table.numbers(column)))
    return int(np.count_nonzero(steps == 1)) >= max(_FEWEST_NUMBERED - 1, len(steps) - 1)


def _likely_unit(values: Floats, wanted: str) -> str:
    known = values[np.isfinite(values)]
    if not len(known):
        return wanted
    if wanted == "K":
        return "K" if np.median(known) > 100 else "degC"
    if wanted == "hPa":
        # Most levels of an occultation lie above 1100 Pa, so the median would not tell.
        high = known[known > PLAUSIBLE["pressure"][1]]
        is_code = (high > _MOST_PASCALS) | np.isin(high, _HIGH_CODES)
        return "Pa" if np.count_nonzero(~is_code) > len(known) / 100 else "hPa"
    return "km" if np.quantile(known, 0.9) < 130 else "m"


def _guess_in_words(column: str, unit: str, stated: Sequence[str]) -> str:
    if not stated:
        return tr("{column} is in {unit}, to judge by its values", column=column, unit=unit)
    return tr(
        "{column} is in {unit}, not {stated!r}, to judge by its values",
        column=column, unit=unit, stated=stated[0],
    )  # fmt: skip


def _are_whole(numbers: Floats) -> bool:
    known = numbers[np.isfinite(numbers)]
    return bool(np.all((known == known.round()) & (abs(known) < 2**53)))
