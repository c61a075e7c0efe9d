"""Templates of NOAA's World Data Service: `#` metadata, `##` variables, and a table."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from earthfit.arrays import Floats
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.geography import signed
from earthfit.io.cells import text_cells
from earthfit.io.reading import Omission
from earthfit.io.sources import Source, file_stem
from earthfit.io.tables import Table
from earthfit.io.text import decode, key, words
from earthfit.language import mark, tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.ages import is_radiocarbon, is_time_name, time_scale
from earthfit.paleo.readers.clock import in_years_ce, read_clock
from earthfit.paleo.readers.columns import is_ancillary, is_band
from earthfit.paleo.readers.monthly import month_columns
from earthfit.paleo.readers.series import read_series
from earthfit.paleo.readers.sides import only, spans_of_clocks
from earthfit.paleo.readers.sites import describe
from earthfit.paleo.readers.tucson import split_lines
from earthfit.paleo.records import RAW_WIDTH, Collection, Record
from earthfit.report.wording import in_a_row

_SIGNATURE = re.compile(
    r"^\W*#.*(World Data (Service|Cent..) for Paleoclimatology|Study_Name:|Northernmost_Latitude:)",
    re.IGNORECASE | re.MULTILINE,
)
_FIELD = re.compile(r"#\s*([A-Za-z][\w ]*):(.*)")
_COUNTS = re.compile(r"^(n|num|number)(of)?(samp|cores|trees|series)|^samp(le)?s?(num|size|ident)")
_ENDS = (re.compile("top|upper|start|begin"), re.compile("bot|lower|end|base"))
# A Tucson end marker for thousandths of a millimetre, scaled as if it were in hundredths.
_LEAKED_MARKER = -99.99


@dataclass(frozen=True)
class _Variable:
    """A column, and what its `##` line says."""

    name: str
    what: str = ""
    detail: str = ""
    error: str = ""
    units: str = ""

    @property
    def is_time(self) -> bool:
        leading = [*words(self.name)[:1], *words(self.what)[:1]]
        # As in "gas age", but not "tree age", whose years count from no date.
        dated = words(self.what)[-1:] == ["age"] and time_scale(self.name, self.units)
        return is_time_name(self.name) or bool({"age", "year"} & set(leading) or dated)

    @property
    def is_ancillary(self) -> bool:
        counts = _COUNTS.search(key(self.name)) or _COUNTS.search(key(self.what))
        return bool(counts) or any(map(is_ancillary, (self.name, self.what))) or self.is_error

    @property
    def is_error(self) -> bool:
        # Older templates put the size of a measurement's error here, and newer ones its kind.
        return bool(re.search("deviation|error|bound|uncertaint|sigma|interval", self.error)) and (
            not re.search(r"\d\.\d", self.error)
        )


def is_noaa(opening: str) -> bool:
    """Recognise a template from its first lines."""
    return _SIGNATURE.search(opening) is not None


def read_noaa(source: Source, options: ReadOptions, into: Collection) -> None:
    """Add each measured variable of a template as a record."""
    lines = split_lines(decode(source.data, source.name))
    fields, declared, start = _read_header(lines)
    codes = [fields.get(name, "") for name in ("missingvalues", "missingvalue")]
    missing = (*options.missing, *re.findall(r"[^\s,;\"]+", " ".join(codes)))
    options = options.model_copy(update={"missing": missing})
    # Empty lines stand in for the header, so that messages give the file's own line numbers.
    cells = text_cells("\n" * start + "\n".join(lines[start:]), source.name)
    cells = replace(cells, kind="NOAA template")
    by_name = {key(variable.name): variable for variable in declared}
    table = Table(cells, options, lambda name: key(name) in by_name or is_time_name(name))
    if not any(table.names) and len(table.names) == len(declared):
        table.names = [variable.name for variable in declared]
    if month_columns(table, is_index=False):
        read_series(cells, options, into)
        return
    table.require_whole_rows()
    # Records side by side may repeat a name, so order counts for more.
    if [key(variable.name) for variable in declared] != [*map(key, table.names)]:
        declared = [by_name.get(key(name), _Variable(name)) for name in table.names]
    variables = [replace(v, name=name) for v, name in zip(declared, table.names, strict=True)]
    times = {}
    for own in spans_of_clocks(table, {c: v.units for c, v in enumerate(variables) if v.is_time}):
        part = {column: variables[column] for column in own}
        time, clock = _read_time(only(table, own), part, fields.get("timeunit", ""), options)
        for column in (column for column in own if column not in clock):
            if reason := _why_not_a_series(table, column, variables[column], options):
                into.skipped.append(Omission(table.label(column), reason, table.name))
            else:
                times[column] = time
    if not times:
        raise UnrecognisedFileError(f"{source.name} has times, but no column of values.")
    about = _describe_site(fields, source)
    for column, time in times.items():
        into.add(_record(table, column, variables[column], time, about, alone=len(times) == 1))
    into.formats[cells.kind] += 1
    into.assumptions += table.assumptions


def _read_header(lines: list[str]) -> tuple[dict[str, str], list[_Variable], int]:
    """Return the metadata, the variables, and where the data begin: after any table of dates."""
    fields: dict[str, str] = {}
    declared, start = [], 0
    for number, line in enumerate(line.lstrip('\ufeff"') for line in lines):
        if found := re.match(r"##\s*([^\s#,]+)\s+(.*,.*)", line):
            parts = [part.strip() for part in found[2].split(",")]
            declared.append(_Variable(found[1], *parts[:4]))
            start = number + 1
        elif found := _FIELD.match(line):
            fields.setdefault(key(found[1]), found[2].strip(' \t",'))
        if re.fullmatch(r"#\s*Data\s*:?[\s,]*|#\s*Missing[ _]Values?:.*", line, re.IGNORECASE):
            start = number + 1
    return fields, declared, start


def _read_time(
    table: Table, variables: dict[int, _Variable], stated: str, options: ReadOptions
) -> tuple[Floats, set[int]]:
    """Return each row's time in years CE, and the columns that tell the time."""
    clocks = {column: v for column, v in variables.items() if v.is_time}
    calendar = {
        column: variable
        for column, variable in clocks.items()
        if not (variable.is_ancillary or table.is_empty(column))
        and not is_radiocarbon(variable.name, variable.units)
    }
    if clocks and not calendar:
        raise InputError(f"{table.name} has no calendar ages. Calibrate them, or leave it out.")
    if not calendar or table.find(["month"]) is not None or any(map(table.is_dated, calendar)):
        return read_clock(table, options)

    def years(column: int) -> Floats:
        own = time_scale(calendar[column].name, calendar[column].units)
        scale = own or time_scale(options.time_unit or stated)
        return in_years_ce(table, column, scale, options)

    ends = [[c for c, v in calendar.items() if end.search(v.name.lower())] for end in _ENDS]
    if len(calendar) == 2 and sorted(ends) == [[column] for column in calendar]:
        table.assume(
            tr(
                "each sample lies midway between {columns}",
                columns=in_a_row([*map(table.label, calendar)]),
            )
        )
        return sum(map(years, calendar), np.zeros(1)) / 2, set(clocks)
    column = min(calendar, key=lambda column: not is_time_name(calendar[column].name))
    if len(calendar) > 1:
        table.assume(tr("{column} is taken as the time", column=table.label(column)))
    return years(column), set(clocks)


def _why_not_a_series(table: Table, column: int, variable: _Variable, options: ReadOptions) -> str:
    if table.is_empty(column):
        return mark("column without values")
    if not table.is_numeric(column):
        return mark("text column")
    wanted = options.any_series and is_band(variable.name)
    return mark("not a measured proxy") if variable.is_ancillary and not wanted else ""


def _describe_site(fields: dict[str, str], source: Source) -> dict[str, Any]:
    archive = fields.get("datatype") or fields.get("archive", "")
    about = describe({"archive": archive, "site": fields.get("sitename", "")}, source.name)
    for name, sides in [
        ("latitude", ("northern", "southern")),
        ("longitude", ("western", "eastern")),
    ]:
        stated = [describe({name: fields.get(f"{s}most{name}", "")}, source.name) for s in sides]
        bounds = [bound[name] for bound in stated if bound]
        if bounds:
            # A box may straddle the date line.
            about[name] = bounds[0] + signed(bounds[-1] - bounds[0]) / 2
    return about | {"source": source.name}


def _record(
    table: Table,
    column: int,
    variable: _Variable,
    time: Floats,
    about: dict[str, Any],
    *,
    alone: bool,
) -> Record:
    values = table.numbers(column)
    file_name = file_stem(table.name)
    if about.get("archive") == "tree" and variable.name.lower().endswith("_raw"):
        values = _without_markers(values, time, table, column)
        about = about | {"site": file_name, "variable": RAW_WIDTH, "units": variable.units}
        return Record.from_samples(variable.name[:-4], time, values, **about)
    name = file_name if alone else f"{file_name} {variable.name}"
    described = {"variable": variable.what or variable.name, "units": variable.units}
    return Record.from_samples(name, time, table.without_codes(values, name), **about | described)


def _without_markers(widths: Floats, time: Floats, table: Table, column: int) -> Floats:
    """Mend a core that was converted from a Tucson file with its markers taken for widths."""
    for year in np.sort(time[widths == _LEAKED_MARKER])[-1:]:
        widths = np.where(time < year, widths / 10, widths)
        table.assume(
            tr(
                "{leaked_marker} in {column} at {year:g} is a Tucson end marker, so the widths "
                "before it were ten times too large, and were divided by ten",
                leaked_marker=_LEAKED_MARKER,
                column=table.label(column),
                year=year,
            )
        )
    if np.any((widths < 0) & (widths != _LEAKED_MARKER)):
        table.assume(tr("negative widths in {column} mean missing", column=table.label(column)))
    return np.where(widths < 0, np.nan, widths)
