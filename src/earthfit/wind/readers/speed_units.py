"""Find the unit of a table's speeds, where their own header gives none."""

import re

from earthfit.errors import InputError
from earthfit.io.cells import Cells
from earthfit.io.columns import stated_units
from earthfit.io.tables import Table
from earthfit.io.text import key, words
from earthfit.language import tr
from earthfit.report.wording import in_a_row
from earthfit.wind.readers.quantities import recognise, speed_units_in

_TITLE_ROWS = 60
_OF_WIND = re.compile(r"(?i)wind|gust|风速")
_OF_UNITS = re.compile(r"(?i)(?<![a-z])(?:units?|einheit|unité|unidad(?:es)?)(?![a-z])|单位")
_GUSTS = re.compile(r"(?i)(?<!and )gust")
_ASIDE = re.compile(
    r"(?i)(?P<tenths>(?:(?:\bin|units?|单位)\W+|[(\[])(?:0[.,]1|1/10))"
    r"|(?:\bfrom |(?<![\w.])[\d.]*\d ?)(?:k[mnpt]|m/s|mp[hs]|米/秒)[\w/]*"
)
"""A former unit, or an amount such as a sensor's accuracy. But "in 0.1 m/s" gives a unit."""
_CONVENTIONS = {
    # A column, another that the provider writes beside it, and their unit.
    "wspd": ("wpgt", "km/h"),  # Meteostat
    "wdsp": ("wdsp", "kt"),  # Met Éireann, and NOAA's Global Summary of the Day
    "sped": ("sped", "mph"),  # Iowa Environmental Mesonet
}


def implied_unit(table: Table, cells: Cells, column: int) -> str:
    """Return what a column of units, a title or a provider's convention says; else nothing."""
    name, label = table.names[column], table.label(column)
    beside, usual = _CONVENTIONS.get(key(name), ("", ""))
    if usual and table.find([beside]) is None:
        usual = ""
    notes = _notes(table, cells)
    said = _in_columns_of_units(table) or _in_notes(notes, name) or {usual} - {""}
    if len(said) == 1:
        (unit,) = said
        note = tr(
            "{column} is in {unit}, by the file's notes or its format", column=label, unit=unit
        )
        table.assume(note)
        return unit
    rivals = said or _of_other_winds(table, notes) - {"m/s"}
    if rivals:
        raise InputError(
            f"{table.name}: {name} has no unit, and the file speaks of {in_a_row(sorted(rivals))}. "
            f"Write the unit in its header, like {name} ({min(rivals)}), or pass --unit speed=UNIT."
        )
    return ""


def _in_columns_of_units(table: Table) -> set[str]:
    columns = [column for column, name in enumerate(table.names) if _OF_UNITS.search(name)]
    return {unit for c in columns for text in set(table.text(c)) for unit in speed_units_in(text)}


def _notes(table: Table, cells: Cells) -> list[str]:
    """Return the lines around the table, without their asides."""
    header, lines = [key(own) for own in table.names if key(own)], []
    for row in map(cells.row, range(min(len(cells), _TITLE_ROWS))):
        if [key(cell) for cell in row if key(cell)] == header:
            break
        lines.append(" ".join(row))
    return [_ASIDE.sub(r"\g<tenths>", line) for line in [*lines, *table.footer]]


def _in_notes(notes: list[str], name: str) -> set[str]:
    """Search the lines that name the column, or else the wind, up to any word of gusts."""
    lines = [_GUSTS.split(line)[0] for line in notes]
    own = [line for line in lines if name and key(name) in [*words(line), *map(key, line.split())]]
    general = [line for line in lines if _OF_WIND.search(line) or _OF_UNITS.search(line)]
    return speed_units_in(" ".join(own)) or speed_units_in(" ".join(general))


def _of_other_winds(table: Table, notes: list[str]) -> set[str]:
    return speed_units_in(" ".join(filter(_GUSTS.search, notes))) | {
        unit
        for column, name in enumerate(table.names)
        if _OF_WIND.search(name) or recognise(name)[0] == "speed"
        for unit in speed_units_in(" ".join([name, *stated_units(table, column)]))
    }
