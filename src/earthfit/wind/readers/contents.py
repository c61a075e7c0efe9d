"""Read whatever a job's inputs hold: grids, tables of times, and tables of changes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import Cells, frame_cells
from earthfit.io.columns import ColumnMap
from earthfit.io.grids import Grid, open_grids
from earthfit.io.inputs import Inputs
from earthfit.io.reading import Account, Omission, read_sheets, read_sources
from earthfit.io.sources import Source
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.io.units import is_convertible
from earthfit.language import tr
from earthfit.wind.options import ProjectOptions, ReadOptions
from earthfit.wind.power.turbine import Turbine
from earthfit.wind.readers import changes, stations, turbines
from earthfit.wind.readers.grids import grid_fields
from earthfit.wind.readers.names import has_pattern, names_a_run
from earthfit.wind.readers.quantities import (
    COLUMNS,
    UNITS,
    WIND,
    is_conventional,
    recognise,
    unit_of,
)
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import Field


@dataclass
class Contents:
    """What was found. Turbines may lie in one folder with the data.

    Attributes
    ----------
    names
        Those of all columns and variables.
    """

    fields: list[Field] = field(default_factory=list)
    changes: list[pd.DataFrame] = field(default_factory=list)
    turbines: list[Turbine] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


def read_contents(
    inputs: Inputs, options: ReadOptions, account: Account, *, wind: bool, members: bool = True
) -> Contents:
    """Read the fields of wind or, if not `wind`, of any variable. Grids stay on disk.

    Without `members`, a table's columns are variables, whatever they are called.
    """
    found, columns = Contents(), _columns(options)
    grids, others = open_grids(inputs, account)
    distinct: list[Places] = []
    for grid in grids:
        found.names |= set(map(str, grid.data.data_vars))
        own = _for_grid(columns, grid, options)
        for each in _marked(grid_fields(grid, own, wind, account), own):
            found.fields.append(replace(each, places=_shared(each.places, distinct)))
    alone = members and not grids and len(others) + len(inputs.frames) == 1

    def from_cells(cells: Cells, alone: bool = alone) -> None:
        _read_table(cells, options, wind, alone, found, account)

    def from_source(source: Source) -> None:
        if turbine := turbines.from_native(source):
            found.turbines.append(turbine)
        else:
            whole = any(source.name == str(file.path) for file in others)
            read_sheets(source, lambda cells: from_cells(cells, alone and whole), account)

    read_sources(others, from_source, account)
    for number, frame in enumerate(inputs.frames, start=1):
        from_cells(frame_cells(frame, f"table {number}"))
    account.formats.update(turbine.format for turbine in found.turbines)
    found.fields = _without_excluded(found.fields, options, account)
    if wind:
        found.fields = [_checked(field, options, account) for field in found.fields]
    return found


def require_fields(contents: Contents, account: Account, what: str, wind: bool) -> list[Field]:
    """Return the fields, or say what was met with instead."""
    if any(not wind or field.quantity in WIND for field in contents.fields):
        return contents.fields
    held = sorted({field.variable for field in contents.fields})
    reasons = [
        f"{name}: {reason} ({detail})".removesuffix(" ()")
        for name, reason, detail in account.skipped
    ]
    met = f"only {', '.join(held)}" if held else "; ".join(reasons[:3]) or "no series in time"
    advice = " Name the variable with --column speed=NAME or, for others, use earthfit wind pool."
    raise InputError(f"{what} holds no {'wind' if wind else 'data'} ({met}).{advice * wind}")


def _columns(options: ReadOptions) -> ColumnMap:
    """Let the unit of speed hold for u and v too."""
    columns = ColumnMap.of(options, COLUMNS)
    parts = dict.fromkeys("uv", columns.units["speed"]) if "speed" in columns.units else {}
    return replace(columns, units={**parts, **columns.units})


def _for_grid(columns: ColumnMap, grid: Grid, options: ReadOptions) -> ColumnMap:
    """Keep what can be meant for this file. A station's unit must not reach the models' files."""
    headers = {name: header for name, header in columns.headers.items() if header in grid.data}
    stated = any(
        is_convertible(str(array.attrs.get("units", "")), UNITS["speed"])
        for array in grid.data.values()
    )
    return ColumnMap(headers, _units(columns, options, stated=stated))


def _for_table(columns: ColumnMap, table: Table, options: ReadOptions) -> ColumnMap:
    stated = any(
        unit_of(table, column, "speed", ColumnMap({}, {}), UNITS["speed"])
        for column, name in enumerate(table.names)
        if "speed" in columns.units and (recognise(name)[0] in WIND or names_a_run(name))
    )
    return replace(columns, units=_units(columns, options, stated=stated))


def _units(columns: ColumnMap, options: ReadOptions, *, stated: bool) -> Mapping[str, str]:
    """In a projection, --unit is for the sources whose wind states no unit."""
    return {} if stated and isinstance(options, ProjectOptions) else columns.units


def _marked(fields: Iterable[Field], columns: ColumnMap) -> list[Field]:
    return [replace(f, unit_from="user") if f.quantity in columns.units else f for f in fields]


def _shared(places: Places, distinct: list[Places]) -> Places:
    """Keep one copy of each grid: a thousand files' positions would fill the memory."""
    for other in distinct:
        if other.frame.dims == places.frame.dims and other.same_as(places):
            return other
    distinct.append(places)
    return places


def _read_table(
    cells: Cells, options: ReadOptions, wind: bool, alone: bool, found: Contents, account: Account
) -> None:
    columns = _columns(options)
    named = set(map(key, columns.headers.values()))
    table = Table(
        cells,
        options,
        lambda name: (
            key(name) in named or stations.is_known_name(name) or changes.is_known_name(name)
        ),
    )
    found.names |= set(table.names)
    if changes.holds_changes(table, columns):
        found.changes.append(changes.read_changes(table, columns))
    else:
        try:
            own = _for_table(columns, table, options)
            found.fields += _marked(
                stations.table_fields(table, cells, own, options, wind, alone), own
            )
        except UnrecognisedFileError as error:
            try:
                found.turbines += turbines.from_table(cells, options, account)
            except UnrecognisedFileError:
                if wind or table.find(["member", "model", "gcm"]) is None:
                    raise error from None
                raise UnrecognisedFileError(
                    f"{error} Or, if it has a row for each member, pass --column present=HEADER "
                    "and --column change=HEADER (or future=HEADER)."
                ) from None
            return
    account.formats[table.kind] += 1
    account.assumptions += dict.fromkeys(table.assumptions)


def _without_excluded(fields: list[Field], options: ReadOptions, account: Account) -> list[Field]:
    excluded = {
        f.name for f in fields if any(has_pattern(f.name, pattern) for pattern in options.exclude)
    }
    account.skipped += [Omission(name, "excluded") for name in sorted(excluded)]
    return [field for field in fields if field.name not in excluded]


def _checked(field: Field, options: ReadOptions, account: Account) -> Field:
    """Settle a field's unit and height."""
    usual, unit = UNITS[field.quantity], field.unit
    is_wind = field.quantity in WIND
    if not unit.strip():
        unit = usual
        field = field if is_conventional(field.variable) else replace(field, unit_from="guess")
        account.assumptions.append(
            tr(
                "{source}: no unit is given, so {usual} is assumed.",
                source=field.source,
                usual=usual,
            )
        )
    elif is_wind and not is_convertible(unit, usual):
        raise InputError(
            f"{field.name}: {field.variable} is in {unit!r}, which is no speed. Pass --unit "
            f"{field.quantity}=UNIT."
        )
    if is_wind:
        return replace(field, unit=unit, height=field.height or options.height)
    # Files may or may not state a screen's 2 m, and must still be joined.
    return replace(field, unit=unit, height=field.height if (field.height or 0) > 10 else None)
