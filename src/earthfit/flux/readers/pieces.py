"""Take from one table its time stamps and the columns that matter, still as they are written."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from earthfit.arrays import Floats
from earthfit.flux.readers.filled import flags_mark_filling
from earthfit.flux.readers.names import candidates, classify, flag_column, kind_of
from earthfit.flux.readers.site import is_site_name
from earthfit.flux.readers.stamps import is_stamp_name, take_stamps
from earthfit.flux.variables import FLUXES, MDS_DRIVERS, VARIABLES
from earthfit.io.columns import ColumnMap, stated_units
from earthfit.io.reading import Omission
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.io.times import Stamps
from earthfit.language import mark, tr

FILLED = mark("filled before, with no flag to tell the measured values")
OWN_TABLE, OWN_COLUMNS = "earthfit table", ["nee", "ustar", "ta", "vpd", "rg", "par"]

_MOST_SENSORS = 4
_NEARLY_AS_FULL = 0.85


@dataclass
class Column:
    """One series of a table.

    Attributes
    ----------
    variable
        The kind of quantity, if it is one of `VARIABLES`.
    stated
        What the table says of its unit.
    has_rivals
        Other sensors in the table measure the same.
    """

    header: str
    variable: str | None
    values: Floats
    stated: list[str] = field(default_factory=list)
    has_rivals: bool = False


@dataclass
class Piece:
    """What one table gives.

    Attributes
    ----------
    layout
        The header and the rows of units, which the files of one series share.
    point
        Where in its interval a stamp lies, if its name says.
    max_flag
        The worst quality flag to keep, for fluxes other than NEE. The filters see to that one.
    filled, flagged
        By header: how many values count as gaps for having been filled, or for their quality.
    """

    name: str
    format: str
    layout: tuple[tuple[str, ...], ...]
    stamps: Stamps
    point: str | None
    max_flag: int
    columns: dict[str, Column] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    omissions: list[Omission] = field(default_factory=list)
    filled: Counter[str] = field(default_factory=Counter)
    flagged: Counter[str] = field(default_factory=Counter)

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)


def is_known_name(name: str) -> bool:
    return is_stamp_name(name) or bool(classify(name))


def wanted_columns(names: Sequence[str], asked: Collection[str]) -> list[int]:
    """Return the columns that `take_piece` may look at. `asked` are headers that the user named."""
    keys = set(map(key, asked))
    named = [c for c, name in enumerate(names) if any(key(name).startswith(k) for k in keys)]
    chosen = {c for variable in VARIABLES for c in _shortlist(names, variable)}.union(named)
    flags = {flag_column(names, column) for column in chosen}
    others = {
        column
        for column, name in enumerate(names)
        if column < 3 or is_stamp_name(name) or is_site_name(name)
    }
    return sorted(column for column in chosen | flags | others if column is not None)


def take_piece(table: Table, mapping: ColumnMap, extras: Sequence[str], max_flag: int) -> Piece:
    """Read the stamps, a column for each variable that the table has, and the `extras`."""
    table.require_whole_rows()
    stamps, point = take_stamps(table, mapping)
    layout = tuple(map(tuple, [table.names, *table.subheader]))
    piece = Piece(table.name, _format(table), layout, stamps, point, max_flag)
    taken = {*stamps.columns, *(mapping.find(table, name) for name in mapping.headers)}
    given_flags = mapping.find(table, "nee_flag") if "nee_flag" in mapping.headers else None
    for variable in (name for name in VARIABLES if name != "nee_flag"):
        options: list[int] = []
        if variable in mapping.headers:
            column = mapping.find(table, variable)
        elif variable in ("nee", "fc") and {"nee", "fc"} & mapping.headers.keys():
            continue
        else:
            options = [c for c in _shortlist(table.names, variable) if c not in taken]
            options = [c for c in options if table.is_numeric(c)]
            column = _fullest(table, options)
            filled = [c for c in options if _is_filled(table.names[c]) and c != column]
            if variable in MDS_DRIVERS and filled:
                piece.columns[f"{variable}_filled"] = _column(table, filled[0], variable)
        if column is not None:
            is_given = given_flags is not None and variable in ("nee", "fc")
            flagged = given_flags if is_given else flag_column(table.names, column)
            _add(piece, table, (column, flagged), variable, asked=variable in mapping.headers)
        if variable in piece.columns:
            sensors = sum(not _is_filled(table.names[c]) for c in options)
            piece.columns[variable].has_rivals = sensors > 1
    for name in extras:
        column = ColumnMap({name: name}, {}).find(table, name)
        if column is not None:
            _add(piece, table, (column, flag_column(table.names, column)), name, asked=True)
    return piece


def _shortlist(names: Sequence[str], variable: str) -> list[int]:
    found = candidates(names, variable)
    filled = [column for column in found if _is_filled(names[column])]
    return [column for column in found if column not in filled][:_MOST_SENSORS] + filled[:1]


def _is_filled(header: str) -> bool:
    match = classify(header)
    return bool(match and match.filled)


def _fullest(table: Table, options: list[int]) -> int | None:
    """Return the first of `options` that has nearly as many values as any."""
    if len(options) < 2:
        return next(iter(options), None)
    counts = np.array([(table.numbers(column) > -999).sum() for column in options])
    measured = np.array([not _is_filled(table.names[column]) for column in options])
    if counts[measured].any():
        counts *= measured
    return options[int(np.argmax(counts >= _NEARLY_AS_FULL * counts.max()))]


def _column(table: Table, column: int, variable: str | None) -> Column:
    values = table.numbers(column)
    # No tower measures these, so they are codes however the other values are spread.
    values[(values <= -999) | np.isin(values, (9999, 99999, 6999, 7999))] = np.nan
    if variable not in ("rg", "par", "rh", "le", "h"):
        values = table.without_codes(values, table.label(column))
    return Column(table.names[column], variable, values, stated_units(table, column))


def _add(
    piece: Piece, table: Table, columns: tuple[int, int | None], name: str, *, asked: bool
) -> None:
    """Add a column, without the values that its column of flags shows to be filled."""
    column, flagged = columns
    header, variable = table.names[column], kind_of(name)
    found = _column(table, column, variable)
    if np.isnan(found.values).all() and not asked:
        return
    has_flags = flagged is not None and table.is_numeric(flagged)
    flags = table.numbers(flagged) if flagged is not None and has_flags else np.array([])
    is_flux = variable in FLUXES or variable is None
    filled = _is_filled(header) or bool(re.search(r"(?i)_f(_|$)", header))
    filled |= is_flux and has_flags and flags_mark_filling(found.values, flags)
    if filled and name in MDS_DRIVERS and has_flags:
        piece.columns[f"{name}_filled"] = _column(table, column, variable)
    if filled and has_flags:
        piece.filled[header] = int(np.sum(np.isfinite(found.values) & (flags != 0)))
        found.values[flags != 0] = np.nan
    elif filled and is_flux and not asked:
        piece.omissions.append(Omission(f"{table.name}, {header}", FILLED))
        return
    elif filled and name not in ("reco", "gpp"):
        piece.note(
            tr(
                "{header} holds filled values that no flag marks, and is used as it is.",
                header=header,
            )
        )
    elif has_flags and name in ("nee", "fc"):
        piece.columns[f"{name}_flag"] = Column(table.names[flagged or 0], "nee_flag", flags)
    elif has_flags and is_flux:
        poor = np.isfinite(found.values) & (three_grades(flags) > piece.max_flag)
        piece.flagged[header], found.values[poor] = int(poor.sum()), np.nan
    piece.columns[name] = found


def three_grades(flags: Floats) -> Floats:
    """Bring quality flags to the scale 0, 1, 2, from Foken's 1 to 9 if they are on that.

    >>> three_grades(np.array([1.0, 4.0, 7.0, -9999.0]))
    array([ 0.,  1.,  2., nan])
    """
    flags = np.where(flags >= 0, flags, np.nan)
    of_nine = np.any(flags > 2) and not np.any(flags == 0)
    return np.minimum((flags - 1) // 3 if of_nine else flags, 2)


def _format(table: Table) -> str:
    keys = set(map(key, table.names))
    if [key(name) for name in table.names if name][:7] == ["timeend", *OWN_COLUMNS]:
        return OWN_TABLE
    if "co2flux" in keys and "date" in keys:
        return "EddyPro full output"
    if "badmlocationlat" in keys:
        return "EddyPro FLUXNET output"
    if keys & {"neevutref", "neecutref"} and "timestampend" in keys:
        return "FLUXNET"
    if "timestampend" in keys:
        return "AmeriFlux BASE" if "timestampstart" in keys else "europe-fluxdata"
    if keys >= {"year", "doy", "hour"}:
        return "REddyProc text"
    if keys >= {"年", "月", "日"}:
        return "ChinaFLUX"
    return "Campbell TOA5" if any(row[:1] == ["TS"] for row in table.subheader) else table.kind
