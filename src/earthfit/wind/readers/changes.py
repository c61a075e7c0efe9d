"""Read a table that has each member's present value and change."""

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.columns import ColumnMap, stated_units
from earthfit.io.sources import file_stem
from earthfit.io.tables import Table
from earthfit.io.text import key, words
from earthfit.io.times import is_time_name
from earthfit.io.units import convert, is_convertible
from earthfit.wind.options import PoolOptions
from earthfit.wind.readers.names import Name, has_pattern

LABELS = (
    "case", "variable", "scenario", "period", "season", "site", "station", "cell", "region",
    "location", "turbine",
)  # fmt: skip
"""Columns that tell cases apart."""

_NUMBERS = {
    "present": ("present_day", "baseline", "historical", "hist", "current"),
    "change": ("delta", "difference", "diff"),
    "future": (),
    "observed": ("obs", "observation", "observations", "reference", "reanalysis"),
    "observed_error": (
        "obs_error",
        "obs_err",
        "obs_se",
        "observed_se",
        "reference_error",
        "reference_se",
        "standard_error",
        "error",
        "se",
    ),
}
_NAMES = {"member": ("run", "name", "simulation"), "model": ("driving_model", "gcm", "source_id")}
_OF_MEMBERS = frozenset(
    ["rcm", "regional", "downscaling", "transfer", "realization", "realisation", "variant", "run",
     "member", "ensemble", "institute"]
)  # fmt: skip
"""Words in the names of further columns that tell members of one driving model apart."""


def is_known_name(name: str) -> bool:
    return key(name) in map(key, [*_NUMBERS, *_NAMES])


def holds_changes(table: Table, columns: ColumnMap) -> bool:
    found = {name for name in _NUMBERS if columns.find(table, name, _NUMBERS[name]) is not None}
    # A series in time may well have a column called historical or current.
    is_sure = any(columns.find(table, name) is not None for name in ("present", "change"))
    return is_sure or (len(found) > 1 and not any(map(is_time_name, table.names)))


def read_changes(table: Table, columns: ColumnMap) -> pd.DataFrame:
    """Return the labels, member, model, the numbers in the unit of change, unit and source."""
    found = {
        name: column
        for name, usual in (dict.fromkeys(LABELS, ()) | _NAMES | _NUMBERS).items()
        if (column := columns.find(table, name, usual)) is not None
    }
    _require_columns(table, found)
    table.require_whole_rows()
    rows = pd.DataFrame(index=range(len(table)))
    for name in (
        name for name in (*LABELS, *_NAMES) if name in found and not table.is_empty(found[name])
    ):
        rows[name] = [" ".join(text.split()) for text in table.text(found[name])]
        for row in np.flatnonzero(rows[name] == "")[: int(name == "case")]:
            raise table.fault(row, found[name], "is empty. Name the case on every row.")
    units = {
        name: columns.units.get(name) or next(iter(stated_units(table, found[name])), "")
        for name in _NUMBERS
        if name in found
    }
    unit = units.get("change") or next(filter(None, units.values()), "")
    for name in units:
        values = table.without_codes(table.numbers(found[name]), table.label(found[name]))
        rows[name] = _in_unit(values, units[name], unit, name, table)
    if "change" not in rows:
        rows["change"] = rows["future"] - rows["present"]
    for row in np.flatnonzero(rows.get("observed_error", pd.Series()) < 0)[:1]:
        raise table.fault(row, found["observed_error"], "is negative, but is a standard error.")
    rows = _named(rows)
    _require_cases_apart(table, rows, set(found.values()))
    return rows.assign(unit=unit, source=file_stem(table.name))


def _require_cases_apart(table: Table, rows: pd.DataFrame, used: set[int]) -> None:
    """Refuse to average a member's rows where a column that is not read tells them apart."""
    keys = [rows[name] for name in (*LABELS, "member", "model") if name in rows]
    if not (rows["change"].groupby(keys).nunique() > 1).any():
        return
    for column, name in enumerate(table.names):
        if column in used or _OF_MEMBERS & set(words(name)):
            continue
        values = pd.Series(table.text(column))
        if 2 * values.nunique() <= len(rows) and values.groupby(keys).nunique().max() > 1:
            free = next(
                (label for label in ("case", "variable", "station") if label not in rows), "case"
            )
            raise InputError(
                f"{table.name} has several changes for one member, which differ in {name!r}. If "
                f"they are separate cases, pass --column {free}={name}. If they are members of one "
                "driving model, remove that column."
            )


def _require_columns(table: Table, found: dict[str, int]) -> None:
    lacking = {
        "present": "present" not in found,
        "change": not found.keys() & {"change", "future"},
        "observed": "observed_error" in found and "observed" not in found,
        "observed_error": "observed" in found and "observed_error" not in found,
    }
    for name in (name for name, lacks in lacking.items() if lacks):
        raise InputError(
            f"{table.name} has no column {name}. It needs member, present, change, observed and "
            f"observed_error, or --column {name}=HEADER."
        )


def _in_unit(values: np.ndarray, own: str, unit: str, name: str, table: Table) -> np.ndarray:
    if not own or own == unit:
        return values
    if not is_convertible(own, unit):
        raise InputError(
            f"{table.name}: {name} is in {own}, but the change in {unit}. Use one unit."
        )
    origin = convert(np.zeros(1), own, unit) if name == "observed_error" else 0
    return convert(values, own, unit) - origin


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    """Fill in members and driving models from each other."""
    blank = pd.Series("", rows.index)
    member, model = rows.get("member", blank), rows.get("model", blank)
    member = member.mask(member == "", model)
    member = member.mask(member == "", [f"row {number + 1}" for number in rows.index])
    drivers = {name: _driver(name) for name in member.unique()}
    return rows.assign(member=member, model=model.mask(model == "", member.map(drivers)))


def _driver(member: str) -> str:
    name = Name.parse(member)
    return name.model or (name.run and "_".join(name.rest)) or member


def selected(rows: pd.DataFrame, options: PoolOptions) -> pd.DataFrame:
    """Keep the rows that --variable, --scenario, --only and --exclude ask for."""
    for name, wanted in ("variable", options.variable), ("scenario", options.scenario):
        if wanted:
            rows = rows[rows.get(name, rows["unit"].str[:0]).map(key).isin(set(map(key, wanted)))]
    for patterns, kept in (options.only, True), (options.exclude, False):
        names = rows["member"].unique() if patterns else ()
        found = [name for name in names if any(has_pattern(name, p) for p in patterns)]
        rows = rows[rows["member"].isin(found) == (kept and bool(patterns))]
    if rows.empty:
        raise InputError("--variable, --scenario, --only and --exclude leave no row of the table.")
    return rows.copy()
