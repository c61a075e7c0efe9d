"""Tell from a variable's or a column's name what it holds, and at which height."""

import re
import unicodedata

from earthfit.errors import InputError
from earthfit.io.columns import ColumnMap, stated_units
from earthfit.io.tables import Table
from earthfit.io.units import is_convertible, split_unit

UNITS = {"speed": "m s-1", "u": "m s-1", "v": "m s-1", "temperature": "K", "pressure": "Pa"}
"""What wind and power need, with the unit that each is converted to."""

WIND = ("speed", "u", "v")

COLUMNS = (
    *UNITS, "time", "power", "station", "latitude", "longitude", "member", "model",
    "scenario", "variable", "height", "value", "case", "present", "change", "future", "observed",
    "observed_error",
)  # fmt: skip
"""The names that --column and --unit know."""

_STANDARD_NAMES = {
    "wind_speed": "speed",
    **dict.fromkeys(["eastward_wind", "grid_eastward_wind", "x_wind"], "u"),
    **dict.fromkeys(["northward_wind", "grid_northward_wind", "y_wind"], "v"),
    "air_temperature": "temperature",
    "surface_air_pressure": "pressure",
}
_WORDS = {
    "u": {"u", "ua", "uas", "uwnd", "uwind", "ugrd", "eastward", "zonal"},
    "v": {"v", "va", "vas", "vwnd", "vwind", "vgrd", "northward", "meridional"},
    "speed": {"speed", "windspeed", "spd", "ws", "wss", "wspd", "wnd", "wind", "sfcwind", "si",
              "ff", "anem", "velocity", "sknt", "wdsp", "sped",
              "windgeschwindigkeit", "风速", "平均风速"},
    "temperature": {"tas", "t", "temp", "temperature", "tair", "气温", "温度"},
    "pressure": {"ps", "sp", "p", "pres", "press", "pressure", "baro", "气压"},
}  # fmt: skip
_OTHER_THINGS = frozenset(
    ["dir", "direction", "wd", "vane", "std", "sd", "stdev", "stddev", "sigma", "deviation", "max",
     "maximum", "min", "minimum", "gust", "gusts", "ti", "flag", "qc", "count", "vertical", "power",
     "shear", "chill", "dew", "dewpoint", "sea", "msl", "soil", "skin", "bnds", "stress", "rotor",
     "tasmax", "tasmin", "sfcwindmax", "wsgsmax", "vapour", "vapor", "water"]
)  # fmt: skip
_UNIT_ENDING = re.compile(r"(?i)[_ ](km/?h|kph|mph|knots|kts?|kn|m/s|kw|mw|w|hpa|kpa|pa|degc|k)$")
_SPEED_UNITS = {
    unit: re.compile(rf"(?i)(?<![a-z])(?:{spellings})(?![a-z])")
    for unit, spellings in {
        "kt": "knots?|kts?|kn|sknt|knoten|noeuds|nudos",
        "km/h": "km[/_p]?hr?|kph|公里/小时|千米/小时",
        "mph": "mph|miles per hour",
        "m/s": r"(?<!0[.,]1 )(?<!0[.,]1)(?<!1/10 )"
        "(?:m/s(?:ec)?|mps|m s-1|met(?:re|er)s per second|米/秒)",
        "0.1 m/s": r"(?:0[.,]1 ?|1/10 )(?:m/s|米/秒)",
    }.items()
}
_IN_METRES_PER_SECOND = re.compile(r"(?i)sfcwind(adjust)?|[uv]as|[uv]a\d+m|(u|v|si)(10|100|200)")
_BEAUFORT = re.compile(r"(?i)(?<![a-z])(?:bft|beaufort)(?![a-z])")
_HEIGHT = re.compile(r"(\d+(?:\.\d+)?)[ _]?(?:m(?![/a-z]| s)|m(?=[A-Z])|metre|meter|M$|米)")
_FEET = re.compile(r"(?i)(\d+(?:\.\d+)?)[ _]?(?:ft|feet|foot)(?![a-z/])")
_STATISTIC = re.compile(r"(sd|std|dev|max|min|gust|dir)$")
"""Loggers glue these to the height and the boom, as in spd80mnstd."""


def recognise(name: str, standard_name: str = "") -> tuple[str | None, float | None]:
    """Return the quantity, and the height in metres if the name holds one.

    >>> recognise("u100"), recognise("Spd80mN"), recognise("Wind speed [m/s]"), recognise("ua850")
    (('u', 100.0), ('speed', 80.0), ('speed', None), (None, None))
    """
    name = re.sub(r"\d+[ _-]?(min(utes?)?|分钟)", " ", unicodedata.normalize("NFKC", name))
    name = _FEET.sub(lambda feet: f"{float(feet[1]) * 0.3048:.1f}m", name)
    bare = _UNIT_ENDING.sub("", split_unit(name)[0])
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[a-zA-Z])(?=[\u4e00-\u9fff])|米|高度", " ", bare)
    found = set(re.findall(r"[^\W\d_]+", spaced.lower()))
    # CORDEX writes heights as ua100m, and pressure levels as ua850. ERA5's u10n is a neutral wind.
    is_other = found & _OTHER_THINGS or any(map(_STATISTIC.search, found))
    if is_other or re.fullmatch(r"[uvt]a\d+|[uv]10n", name):
        return None, None
    quantity = _STANDARD_NAMES.get(standard_name) or next(
        (quantity for quantity, names in _WORDS.items() if found & names), None
    )
    if name.lower().startswith(("sfcwind", "uas", "vas")) and not re.search(r"\d", name):
        return quantity, 10.0
    numbers = re.findall(r"\d+(?:\.\d+)?", bare)
    # In ws1 and ws2 the number counts sensors.
    heights = _HEIGHT.findall(name) or [
        n for n in numbers if len(numbers) == 1 and 10 <= float(n) <= 500
    ]
    return quantity, (float(heights[0]) or None) if heights and quantity else None


def unit_of(table: Table, column: int, variable: str, columns: ColumnMap, like: str) -> str | None:
    """Return a column's unit, which may also be a word of its name, as in ws_kmh_80m."""
    name = table.names[column]
    if stated := columns.unit(table, column, variable, like):
        return stated
    said = " ".join([name, *stated_units(table, column)])
    if like == UNITS["speed"] and _BEAUFORT.search(said):
        raise InputError(f"{table.name}: {name} is on the Beaufort scale. Convert it to a speed.")
    ending = _UNIT_ENDING.search(f" {name}")
    spelled = sorted(speed_units_in(said)) + ([ending[1]] if ending else [])
    return next((unit for unit in spelled if is_convertible(unit, like)), None)


def speed_units_in(text: str) -> set[str]:
    """Return the units of speed that a text speaks of.

    >>> speed_units_in("Hourly mean wind speed (in 0.1 m/s)"), speed_units_in("Knottingley")
    ({'0.1 m/s'}, set())
    """
    return {unit for unit, pattern in _SPEED_UNITS.items() if pattern.search(text)}


def is_conventional(name: str) -> bool:
    """Tell whether CMIP, CORDEX or ERA5 gives this name to wind, which is then in m/s."""
    return bool(_IN_METRES_PER_SECOND.fullmatch(name))
