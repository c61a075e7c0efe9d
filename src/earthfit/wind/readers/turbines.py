"""Read a turbine from a table, a WAsP .wtg file, a .pow file or windpowerlib's catalogue."""

import difflib
import glob
import re
from collections.abc import Iterable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import Cells, frame_cells
from earthfit.io.columns import ColumnMap
from earthfit.io.inputs import Inputs
from earthfit.io.numbers import looks_numeric
from earthfit.io.reading import Account, read_sheets, read_sources
from earthfit.io.sources import Source, file_stem
from earthfit.io.tables import Table
from earthfit.io.text import decode, key, words
from earthfit.io.units import convert
from earthfit.language import tr
from earthfit.wind.options import ReadOptions
from earthfit.wind.power.turbine import STANDARD_DENSITY, Curve, Turbine
from earthfit.wind.readers.quantities import COLUMNS, recognise, unit_of

_POWER_WORDS = frozenset(["power", "p", "kw", "mw", "output", "leistung", "puissance", "功率"])
_NOT_POWER = frozenset(["coefficient", "cp", "density", "sound", "aero", "aerodynamic", "reactive"])
# No turbine has 30 MW, so larger numbers are watts. Below 30 they may be kW or MW.
_KILOWATTS = (30, 30_000)
_POW = re.compile(r'[^\r\n]*(?:\s*[\r\n]"?\s*[\d.,]+\s*"?(?=\s|$)){10}')


def split_names(given: Any) -> tuple[list[str], list[Any]]:
    """Part what can only be a name from paths that exist, globs and objects in memory."""
    items = list(given) if isinstance(given, list | tuple) else [given]
    is_name = [
        isinstance(item, str | Path)
        and not (Path(item).expanduser().exists() or glob.has_magic(str(item)))
        and not re.search(r"\.[a-z][a-z\d]{1,6}$", str(item))
        for item in items
    ]
    pairs = list(zip(items, is_name, strict=True))
    names = [Path(item).as_posix() for item, named in pairs if named]
    return names, [item for item, named in pairs if not named]


def read_turbine(
    names: list[str], inputs: Inputs | None, options: ReadOptions, account: Account
) -> Turbine:
    """Read the one turbine in `inputs`, or pick one by name from them or from the catalogue."""
    turbines = read_turbines(inputs, options, account) if inputs else _catalogue()
    if len(names) > 1 or (not names and len(turbines) > 1):
        raise InputError(
            f"--turbine gives {max(len(names), len(turbines) * (not names))} turbines. Give one "
            f"file or name, or pick from a file with a second --turbine, like {turbines[0].name!r}."
        )
    return _named(names[0], turbines, inputs is None) if names else turbines[0]


def read_turbines(inputs: Inputs, options: ReadOptions, account: Account) -> list[Turbine]:
    """Read every turbine in `inputs`."""
    turbines: list[Turbine] = []

    def from_cells(cells: Cells) -> None:
        turbines.extend(from_table(cells, options, account))

    def from_source(source: Source) -> None:
        if turbine := from_native(source):
            turbines.append(turbine)
        else:
            read_sheets(source, from_cells, account)

    read_sources(inputs.files, from_source, account)
    for frame in inputs.frames:
        from_cells(frame_cells(frame, "turbine"))
    if not turbines:
        raise InputError("--turbine holds no power curve.")
    return turbines


def from_native(source: Source) -> Turbine | None:
    """Read a .wtg or a .pow file, if that is what `source` holds."""
    try:
        head = decode(source.data[:2000], source.name).lstrip("\ufeff \r\n\t")
    except UnrecognisedFileError:
        return None
    if "<WindTurbineGenerator" in head:
        return _from_wtg(decode(source.data, source.name).lstrip("\ufeff \r\n\t"), source)
    if _POW.match(head) and (head.startswith('"') or source.path.suffix.lower() == ".pow"):
        return _from_pow(decode(source.data, source.name), source)
    return None


def from_table(cells: Cells, options: ReadOptions, account: Account) -> list[Turbine]:
    """Read columns of speed and power, or a row for each turbine under a header of speeds."""
    if len(cells) > 1 and len(header := cells.row(0)) > 8 and _is_wide(header):
        cells = replace(cells, headed=True)
    table = Table(cells, options, lambda name: _is_power(name) or _is_speed(name))
    columns = ColumnMap.of(options, COLUMNS)
    turbines = (
        _from_rows(table, columns) if _is_wide(table.names) else [_from_columns(table, columns)]
    )
    table.require_whole_rows()
    account.assumptions += table.assumptions
    return turbines


def _is_wide(names: list[str]) -> bool:
    return len(names) > 8 and not looks_numeric(names[0]) and all(map(looks_numeric, names[1:]))


def _is_power(name: str) -> bool:
    found = set(words(name))
    return bool(found & _POWER_WORDS or "功率" in name) and not found & _NOT_POWER


def _is_speed(name: str) -> bool:
    return recognise(name)[0] == "speed" or words(name)[:1] in (["v"], ["u"], ["m"])


def _from_columns(table: Table, columns: ColumnMap) -> Turbine:
    numeric = [column for column in range(len(table.names)) if table.is_numeric(column)]
    speed, power = columns.find(table, "speed"), columns.find(table, "power")
    if speed is None:
        speed = next((c for c in numeric if _is_speed(table.names[c])), None)
    if power is None:
        power = next((c for c in numeric if _is_power(table.names[c]) and c != speed), None)
    if power is None and len(numeric) == 2 and table.names[numeric[1]] in ("", "value"):
        speed, power = numeric
        table.assume(tr("the first column is taken as speed, and the second as power"))
    if speed is None or power is None:
        raise UnrecognisedFileError(
            f"{table.name} is no power curve: it needs a column of speed and one of power. Name "
            "them speed and power, or pass --column power=HEADER."
        )
    # --unit speed= is for the wind data; a curve that says nothing is in m/s.
    unit = unit_of(table, speed, "speed", ColumnMap({}, {}), "m s-1") or "m s-1"
    values = table.without_codes(table.numbers(power), table.label(power))
    curve = _curve(
        convert(table.numbers(speed), unit, "m s-1"),
        _in_kilowatts(values, unit_of(table, power, "power", columns, "kW"), table),
        table.name,
    )
    return Turbine(file_stem(table.name), "power curve", [curve])


def _from_rows(table: Table, columns: ColumnMap) -> list[Turbine]:
    speeds = np.array([float(name.replace(",", ".")) for name in table.names[1:]])
    powers = np.column_stack([table.numbers(column) for column in range(1, len(table.names))])
    powers = _in_kilowatts(powers, columns.units.get("power"), table)
    return [
        Turbine(name, "table of power curves", [_curve(speeds, power, f"{table.name}, {name}")])
        for name, power in zip(table.text(0), powers, strict=True)
    ]


def _in_kilowatts(power: Floats, unit: str | None, table: Table) -> Floats:
    if unit is None:
        top = np.nanmax(power, initial=0)
        if 0 < top < _KILOWATTS[0]:
            raise InputError(
                f"{table.name}: power reaches {top:g}, which may be kW or MW. Pass --unit power=MW "
                "or --unit power=kW."
            )
        unit = "W" if top > _KILOWATTS[1] else "kW"
        table.assume(tr("power has no unit, and by its size is taken as {unit}", unit=unit))
    return convert(power, unit, "kW")


def _from_wtg(text: str, source: Source) -> Turbine:
    try:
        root = ElementTree.fromstring(text)
        curves: dict[float, tuple[Floats, tuple[float, float]]] = {}
        for table in root.findall(".//{*}PerformanceTable"):
            points = [
                (float(point.attrib["WindSpeed"]), float(point.attrib["PowerOutput"]) / 1000)
                for point in table.findall(".//{*}DataPoint")
            ]
            density = float(table.get("AirDensity", STANDARD_DENSITY))
            stops = next((s.attrib for s in table.findall("{*}StartStopStrategy")), {})
            limits = (
                float(stops.get("LowSpeedCutIn", 0)),
                float(stops.get("HighSpeedCutOut", "inf")),
            )
            curves.setdefault(density, (np.array(points).reshape(-1, 2).T, limits))
        heights = [float(h.text) for h in root.findall(".//{*}Height") if h.text]
        if not curves or not all(0.5 < density < 1.6 for density in curves):
            raise ValueError("no PerformanceTable with an AirDensity in kg/m3")
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError(
            f"{source.name} is a damaged .wtg file ({error}). Get it again."
        ) from error
    ordered = [
        replace(_curve(points[0], points[1], source.name, *limits), density=density)
        for density, (points, limits) in curves.items()
    ]
    ordered.sort(key=lambda curve: abs(curve.density - STANDARD_DENSITY))
    hub = next((height for height in heights if 0 < height < 1000), None)
    return Turbine(
        root.get("Description") or source.path.stem,
        "WAsP turbine",
        ordered,
        hub,
        states_cut_out=True,
    )


def _from_pow(text: str, source: Source) -> Turbine:
    name, *lines = (line.strip('\ufeff" \t') for line in text.splitlines() if line.strip())
    numbers = []
    for line in lines:
        if not re.fullmatch(r"\d+[.,]?\d*", line):
            break
        numbers.append(float(line.replace(",", ".")))
    if len(numbers) < 10 or len(numbers) - 4 < min(numbers[2], 20):
        raise InputError(
            f"{source.name} is cut short or damaged: it has {len(numbers)} numbers after its name, "
            "and needs four settings and the power at each speed up to the cut-out."
        )
    cut_out, cut_in, power = numbers[2], numbers[3], np.array(numbers[4:])
    speed = np.arange(1.0, len(power) + 1)
    cut_in = cut_in if power[speed < cut_in].any() else 0
    return Turbine(
        name,
        ".pow turbine",
        [_curve(speed, power, source.name, cut_in, cut_out)],
        states_cut_out=True,
    )


def _curve(
    speed: Floats, power: Floats, name: str, cut_in: float = 0, cut_out: float = np.inf
) -> Curve:
    known = np.isfinite(speed) & np.isfinite(power)
    speed, power = np.unique(np.column_stack([speed, power])[known], axis=0).T
    running = speed[power > 0]
    if len(set(running.clip(cut_in, cut_out))) < 2 or speed[0] < 0 or speed[-1] > 150:
        raise InputError(
            f"{name} is no power curve: it needs power above zero at two or more speeds, and "
            "speeds from 0 to 150 m/s."
        )
    # A step at the cut-in or the cut-out is written as two rows with one speed.
    for end, beyond in (running[0], speed <= running[0]), (running[-1], speed >= running[-1]):
        if np.count_nonzero(speed == end) > 1:
            power = np.where(beyond & (power == 0), np.nan, power)
    speed, power = speed[np.isfinite(power)], power[np.isfinite(power)]
    for twice in speed[1:][np.diff(speed) == 0][:1]:
        raise InputError(f"{name} gives two powers at {twice:g} m/s. Keep one curve in the file.")
    return Curve(speed, power).between(cut_in, cut_out)


def _catalogue() -> list[Turbine]:
    folder = files("windpowerlib") / "oedb"
    with (folder / "power_curves.csv").open("rb") as curves:
        watts = pd.read_csv(curves, index_col=0)
    with (folder / "turbine_data.csv").open("rb") as data:
        hubs = pd.read_csv(data, index_col=0)["hub_height"].dropna().to_dict()
    speeds = watts.columns.astype(float).to_numpy()
    return [
        Turbine(
            name,
            "catalogue turbine",
            [_curve(speeds, power.to_numpy() / 1000, name)],
            _middle(re.findall(r"\d+(?:\.\d+)?", hubs.get(name, "").replace(",", "."))),
        )
        for name, power in watts.iterrows()
    ]


def _middle(heights: Iterable[str]) -> float | None:
    ordered = sorted(map(float, heights))
    return ordered[len(ordered) // 2] if ordered else None


def _named(name: str, turbines: list[Turbine], is_catalogue: bool) -> Turbine:
    by_key = {key(turbine.name): turbine for turbine in turbines}
    if key(name) in by_key:
        return by_key[key(name)]
    close = [by_key[k].name for k in difflib.get_close_matches(key(name), by_key, 4, 0.5)]
    where = (
        "is no file, and is not in windpowerlib's catalogue"
        if is_catalogue
        else "is not in the file"
    )
    raise InputError(
        f"--turbine {name} {where}. Names are like: {', '.join(close or [turbines[0].name])}."
    )
