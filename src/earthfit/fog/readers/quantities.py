"""One column of a table to numbers in its variable's unit."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.fog.readers.batch import FLAGGED
from earthfit.fog.readers.formats import CHINESE, UNIT_OF_HEADER
from earthfit.fog.readers.schema import Column, Format
from earthfit.fog.variables import TRACE, VARIABLES
from earthfit.fog.wind import BEAUFORT, COMPASS
from earthfit.io.columns import ColumnMap
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.io.units import convert, is_convertible
from earthfit.language import tr

# Words become numbers that no measurement has, and so pass through the table's own parser.
_TRACE, _UNLIMITED = -77771, -77772
_CHINESE_POINTS = (
    "北", "北东北", "东北", "东东北", "东", "东东南", "东南", "南东南", "南", "南西南", "西南",
    "西西南", "西", "西西北", "西北", "北西北",
)  # fmt: skip
_IN_WORDS = str.maketrans({"N": "north", "E": "east", "S": "south", "W": "west"})
_POINTS = {
    name.lower(): -77700 - number
    for names in (
        COMPASS,
        [name.translate(_IN_WORDS) for name in COMPASS],
        _CHINESE_POINTS,
        [f"{name}风" for name in _CHINESE_POINTS],
    )
    for number, name in enumerate(names)
}
_CALM = ("c", "calm", "静风", "静")
_WORDS: dict[str, dict[str, object]] = {
    "precipitation": dict.fromkeys(["t", "tr", "trace", "微量"], _TRACE),
    "wind_direction": {**_POINTS, **dict.fromkeys([*_CALM, "vrb", "var", "variable", "ppc"], "")},
    "wind_speed": dict.fromkeys(_CALM, 0),
    "visibility_max": {"inf": _UNLIMITED},
    "ceiling": {"inf": _UNLIMITED},
    "fog_reported": {"true": 1, "false": 0},
}
_MEANINGS = {_TRACE: TRACE, _UNLIMITED: np.inf, FLAGGED: FLAGGED} | {
    -77700 - n: 22.5 * n or 360 for n in range(16)
}
_DECORATIONS = {"wind_direction": r"/\D+$|(?<=[ht])[- ]", "visibility": r"^[<>≥≤]=? ?|\+$"}
# The unit of a column that states none, by the first range that holds its typical value.
_LIKELY_UNITS: dict[str, list[tuple[str, float, float]]] = {
    "degC": [("K", 150, 350)],
    "hPa": [("inHg", 20, 33), ("kPa", 45, 110), ("Pa", 45_000, 110_000)],
    "%": [("1", 0, 1.05)],
}
_LENGTHS = {"m": "metres", "hm": "tenths of a kilometre", "km": "kilometres", "mile": "miles"}
_ONE_UNIT = ("fog_reported", "wind_direction")
_MOST_OUTSIDE = 0.2
# Only these, since almost any short word is some unit: "pm" is a picometre.
_UNIT_AFTER_NAME = re.compile(
    r"(?P<name>.+?)(?:[ _/,]+|(?<=[\u4e00-\u9fff]))(?P<unit>k?m|mm|mi|miles|sm|ft|(?:°|deg)?[cf]|k|"
    r"%|pct|[hk]?pa|mb|inhg|m[_/]?s|km[_/]?h|kph|mph|kts?|knots|°|deg)",
    re.IGNORECASE,
)
_WIND_FORCE = re.compile(r"[(\[\uff08](bft|beaufort|级)", re.IGNORECASE)
_LONGEST_DENSE_FOG, _LONGEST_FOG = 72, 240
"""Reports in a row that may be below 100 m, and below 1000 m."""

_LONGEST_STORM, _WINDIEST = 31, 7.5
"""Over more days than this, a median wind above so many m/s is likelier in another unit."""


def each_distinct(cells: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """Apply `change` to a column's cells, once to each that differs."""
    encoded = cells.dictionary_encode()
    changed = pa.array(map(change, encoded.dictionary.to_pylist()), cells.type)
    return changed.take(encoded.indices)


@dataclass(frozen=True)
class Quantities:
    """Reads the variables of one table, and notes the units that had to be `guessed`.

    --unit has `filled` in the units that nothing else tells, and `replaced` stated ones only for
    the `insisted` variables. The table has reports on so many `days`.
    """

    table: Table
    known: Format
    mapping: ColumnMap
    insisted: Collection[str]
    days: int = 0
    guessed: list[str] = field(default_factory=list)
    filled: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)

    def columns(self) -> dict[str, int]:
        """Return the column of each variable that the table has."""
        found = {name: self._find(name) for name in ("visibility", *VARIABLES)}
        return {name: column for name, column in found.items() if column is not None}

    def read_all(self, columns: dict[str, int]) -> dict[str, Floats]:
        """Return the variables in these `columns`, and note the units that were assumed."""
        values = {name: self._read(name, column) for name, column in columns.items()}
        if units := tr(", ").join(self.guessed):
            self.table.assume(tr("no unit is stated, so {units}; see --unit", units=units))
        return values

    def _find(self, variable: str) -> int | None:
        usual = self.known.columns.get(variable, Column("")).names
        found = find_column(self.table, self.mapping, variable, usual)
        if found is None and self.known.signature and variable in self.mapping.headers:
            # --column is then meant for another file.
            return find_column(self.table, ColumnMap({}, {}), variable, usual)
        if found is not None or variable in self.mapping.headers or self.known.signature:
            return found
        suffixed = (
            position
            for position, header in enumerate(self.table.names)
            if self._unit_after_name(variable, header)
        )
        return next(suffixed, None)

    def _unit_after_name(self, variable: str, header: str) -> str | None:
        """Return the unit in a header such as vis_km or 气温/℃, if it is the variable's."""
        usual = self.known.columns.get(variable, Column("")).names
        names = {key(name) for name in (variable, *usual.split(","))}
        found = _UNIT_AFTER_NAME.fullmatch(unicodedata.normalize("NFKC", header))
        if not found or key(found["name"]) not in names:
            return None
        unit = re.sub("^m_?s$", "m/s", found["unit"].lower())
        return unit if is_convertible(unit, VARIABLES[_stored_as(variable)].unit) else None

    def _read(self, variable: str, position: int) -> Floats:
        """Return the values in the variable's unit, with NaN for those that are missing."""
        column = self.known.columns.get(variable, Column(""))
        cells = each_distinct(self.table.cells(position), _cleaner(variable, column.pattern))
        written = self.table.numbers(position, cells)
        codes = _MEANINGS | dict.fromkeys(self.known.missing, np.nan) | dict(column.codes)
        coded = np.isin(written, list(codes))
        values = np.where(coded, np.nan, written)
        if not column.unit:
            values = self._without_codes(variable, position, values)
        values = self._converted(variable, position, column, values)
        for code in np.unique(written[coded]):
            values[written == code] = codes[code]
        return values

    def _without_codes(self, variable: str, position: int, values: Floats) -> Floats:
        # 999 and 9999 are good visibilities and pressures, and 99.9 a good humidity.
        about = VARIABLES[_stored_as(variable)]
        possible = (values >= max(about.lowest, 0)) & (values <= min(about.highest, 99_998))
        # So that no code is announced that is then kept, the possible ones are hidden.
        hidden = np.where(possible & (values % 1000 == 999), np.nan, values)
        others = self.table.without_codes(hidden, self.table.label(position))
        return np.where(possible, values, others)

    def _converted(self, variable: str, position: int, column: Column, values: Floats) -> Floats:
        unit, header = VARIABLES[_stored_as(variable)].unit, self.table.names[position]
        stated = (
            replace(self.mapping, units={}).unit(self.table, position, variable, unit)
            or UNIT_OF_HEADER.get(key(header))
            or column.unit
            or self._unit_after_name(variable, header)
        )
        asked = variable in self.mapping.units and (variable in self.insisted or not stated)
        if asked:
            (self.replaced if stated else self.filled).add(variable)
        given = self.mapping.unit(self.table, position, variable, unit) if asked else stated
        if not given and variable == "wind_gust":
            given = self.mapping.units.get("wind_speed")
        if not given and variable == "wind_speed" and _WIND_FORCE.search(header):
            middles = np.convolve([0, *BEAUFORT], [0.5, 0.5], "valid")
            return np.interp(values, range(len(middles)), middles, FLAGGED, FLAGGED)
        if not given:
            given = self._guess(variable, position, values) if np.isfinite(values).any() else unit
        factor = 1 if asked else column.factor
        if variable == "cloud_cover" and (given != unit or self._is_fraction(column, values)):
            factor = 8  # Oktas in a whole sky.
        values = convert(values * factor, given, unit)
        if variable == "cloud_cover":  # 9 oktas is a sky that fog hides.
            values = np.where(values <= 9, np.minimum(values, 8), values)
        if not column.unit:
            self._check_unit(variable, position, given, values)
        return values

    def _is_fraction(self, column: Column, cover: Floats) -> bool:
        """Tell shares of the sky, as models give them, from oktas, which are whole numbers."""
        fixed = column.unit or "visibility_min" in self.table.names
        return not (fixed or np.any(cover > 1.05)) and bool(np.any(cover % 1 > 0))

    def _guess(self, variable: str, position: int, values: Floats) -> str:
        about, typical = VARIABLES[_stored_as(variable)], np.nanquantile(values, 0.9)
        likely = (u for u, low, high in _LIKELY_UNITS.get(about.unit, []) if low <= typical <= high)
        unit = next(likely, about.unit)
        if variable == "visibility":
            unit = self._visibility_unit(position, values[np.isfinite(values)], typical)
        if variable == "wind_speed":
            self._require_metres_per_second(position, values[np.isfinite(values)])
        if variable == "cloud_cover" and "visibility_min" not in self.table.names:
            unit = _cloud_unit(values)
        if "visibility_min" not in self.table.names and variable not in _ONE_UNIT:
            shown = {"1": tr("fractions"), "0.1": tr("tenths"), about.unit: tr(about.symbol)}
            if variable == "cloud_cover" and self._is_fraction(Column(""), values):
                shown["1"] = tr("fractions")
            self.guessed.append(
                tr(
                    "{column} in {unit}",
                    column=self.table.names[position],
                    unit=shown.get(unit, unit),
                )
            )
        return unit

    def _visibility_unit(self, position: int, values: Floats, typical: float) -> str:
        """Guess only where the other readings of the values would be absurd."""
        if typical > 100:
            units = ["hm", "m"] if typical < 1000 and len(values) > _LONGEST_FOG else ["m"]
        else:
            units = ["km"] if self.known is CHINESE else ["km", "mile"]
            brief = len(values) <= _LONGEST_DENSE_FOG
            in_fog = brief and not np.any(values % 1) and not self._is_ever_dry()
            on_a_summit = self.known is not CHINESE and values.max() >= 1000
            units += ["m"] * bool(in_fog or on_a_summit)
        if len(units) > 1:
            raise InputError(
                f"{self.table.name}, {self.table.label(position)}: values such as {typical:g} may "
                f"be {' or '.join(_LENGTHS[unit] for unit in units)}. Pass "
                f"{' or '.join(f'--unit visibility={unit}' for unit in units)}."
            )
        return units[0]

    def _require_metres_per_second(self, position: int, speeds: Floats) -> None:
        usual = np.median(speeds)
        names = self.table.names
        # A table with earthfit's own headers has its units too.
        ours = "visibility_min" in names or all(names[c] == v for v, c in self.columns().items())
        if self.days > _LONGEST_STORM and usual > _WINDIEST and not ours:
            raise InputError(
                f"{self.table.name}, {self.table.label(position)}: half of the winds are above "
                f"{usual:g}, which few stations have in m/s. Pass --unit wind_speed=km/h, or "
                "knot, mph or m/s."
            )

    def _is_ever_dry(self) -> bool:
        column = self._find("relative_humidity")
        if column is None:
            return False
        return bool(np.any(replace(self, guessed=[])._read("relative_humidity", column) < 90))

    def _check_unit(self, variable: str, position: int, unit: str, values: Floats) -> None:
        about = VARIABLES[_stored_as(variable)]
        outside = (values < about.lowest) | (values > about.highest)
        if outside.sum() > max(2, _MOST_OUTSIDE * np.isfinite(values).sum()):
            raise self.table.fault(
                int(outside.argmax()),
                position,
                f"is no {about.label} in {unit}, nor are many other values. Pass --unit "
                f"{variable}=UNIT, or --missing if it is a code for a gap.",
            )


def find_column(table: Table, mapping: ColumnMap, variable: str, usual: str) -> int | None:
    """Return the column that the user named, or the first with a `usual` name that is filled."""
    names = [name for name in usual.split(",") if name]
    first = mapping.find(table, variable, names)
    if first is None or not table.is_empty(first):
        return first
    others = (mapping.find(table, variable, [name]) for name in names[1:])
    return next((c for c in others if c is not None and not table.is_empty(c)), first)


def _cloud_unit(cover: Floats) -> str:
    """Tell percent and tenths from oktas by the cloudy reports, however few they are."""
    if np.sum((cover > 10) & (cover != 99)) > np.sum((cover > 0) & (cover <= 10)):
        return "%"
    return "0.1" if np.sum(cover == 10) > 0.1 * np.sum((cover >= 8) & (cover < 10)) else "1"


def _stored_as(variable: str) -> str:
    return "visibility_min" if variable == "visibility" else variable


def _cleaner(variable: str, pattern: str) -> Callable[[str], str]:
    """Return what cuts the number out of a cell."""
    words, decoration = _WORDS.get(variable, {}), _DECORATIONS.get(variable)

    def clean(cell: str) -> str:
        if pattern:
            found = re.match(pattern, unicodedata.normalize("NFKC", cell))
            cell = "" if not found else str(FLAGGED) if found.lastindex == 2 else found[1]
        if decoration:
            cell = re.sub(decoration, "", cell)
        return str(words.get(cell.lower(), cell))

    return clean
