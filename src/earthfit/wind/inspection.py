"""Show what earthfit reads from wind, turbine and ensemble files."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import MAX_CELLS
from earthfit.io.inputs import Data
from earthfit.io.reading import Account
from earthfit.report.inspection import Inspection, tally
from earthfit.report.wording import listed
from earthfit.wind.options import PlaceOptions
from earthfit.wind.power.turbine import Turbine
from earthfit.wind.readers.members import UNNAMED, Member
from earthfit.wind.readers.quantities import UNITS, WIND
from earthfit.wind.readers.reach import cells_for, note_joins
from earthfit.wind.readers.sources import Sources
from earthfit.wind.readers.turbines import read_turbine, split_names
from earthfit.wind.records.chunks import Signal, over_cells
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import Field, iso_times, span_of, step_in_words


@PlaceOptions.document
def inspect(files: Data | Iterable[Data], **options: Any) -> Inspection:
    """Read wind data, an ensemble or a turbine, and describe it without reading its values.

    Parameters
    ----------
    files
        Paths, folders, globs or archives, pandas or xarray objects, or a turbine's name.

    Examples
    --------
    >>> inspect("E-126/4200").table.max()
    speed      25.0
    power    4200.0
    dtype: float64
    """
    settings, (names, data) = PlaceOptions.resolve(options), split_names(files)
    if len(names) == 1 and not data:
        return _turbines([read_turbine(names, None, settings, Account())], Account())
    try:
        sources = Sources(files, settings, wind=True)
        held = sources.contents
        is_wind = any(field.quantity in WIND for field in held.fields)
        if held.turbines and not held.fields:
            return _turbines(held.turbines, sources.account)
    except UnrecognisedFileError:
        is_wind = False
    if not is_wind:
        sources = Sources(files, settings, wind=False)
    if sources.contents.changes:
        return _changes(pd.concat(sources.contents.changes, ignore_index=True), sources)
    return _members(sources, settings, is_wind)


def _turbines(turbines: list[Turbine], account: Account) -> Inspection:
    rows, tables = [], []
    for turbine in turbines:
        curve = turbine.curves[0]
        rows.append(
            (
                turbine.name,
                turbine.rated,
                *curve.speed[[0, -1]],
                turbine.hub_height or "",
                len(turbine.curves),
            )
        )
        tables.append(pd.DataFrame({"speed": curve.speed, "power": curve.power}))
    columns = ["turbine", "rated (kW)", "from (m/s)", "to (m/s)", "hub (m)", "air densities"]
    contents = pd.DataFrame(rows, columns=columns).set_index("turbine")
    table = tables[0]
    if len(tables) > 1:
        table = pd.concat(tables, keys=contents.index).reset_index(level=0).reset_index(drop=True)
    overview = {
        "Formats": tally(turbine.format for turbine in turbines),
        "Turbines": f"{len(turbines):,}",
    }
    return Inspection(overview, contents, table, account.skipped_table(), account.assumptions)


def _changes(rows: pd.DataFrame, sources: Sources) -> Inspection:
    table = rows.drop(columns=["unit", "source"])
    overview = {
        "Formats": tally(sources.account.formats),
        "Rows": f"{len(rows):,} of present values and changes",
        "Models": tally(rows["model"]),
        "Unit": listed(filter(None, rows["unit"])),
    }
    contents = table.set_index("member")
    return Inspection(
        overview, contents, table, sources.account.skipped_table(), sources.assumptions
    )


def _members(sources: Sources, options: PlaceOptions, is_wind: bool) -> Inspection:
    members, rows, places = sources.members(one_site=True), [], []
    for member in members:
        signals = _signals(member, is_wind)
        first = next(iter(signals.values()))
        note_joins(first, member, sources.account.assumptions)
        span = span_of(np.concatenate([signal.ticks for signal in signals.values()]))
        variables = ", ".join(name.split(" (")[0] for name in signals)
        names = member.name, member.model, member.scenario
        rows.append((*names, span, step_in_words(first.step), variables, first.places.size))
        places.append(first.places)
    columns = ["member", "model", "scenario", "span", "step", "variables", "cells"]
    contents = pd.DataFrame(rows, columns=columns).set_index("member")
    fields = [field for member in members for field in member.fields]
    overview = {
        "Formats": tally(sources.account.formats),
        "Members": f"{len(members):,}, of {contents['model'].nunique():,} driving models",
        "Scenarios": tally(contents["scenario"][contents["scenario"] != UNNAMED]),
        "Span": span_of(np.concatenate([field.ticks for field in fields])),
        "Variables": listed(f"{f.quantity} ({_unit(f)})" for f in fields),
        "Places": "; ".join(list(dict.fromkeys(map(str, places)))[:3]),
        "Turbines": listed(turbine.name for turbine in sources.contents.turbines),
    }
    table = partial(_table, members, options, is_wind, sources)
    return Inspection(
        overview, contents, table, sources.account.skipped_table(), sources.assumptions
    )


def _unit(field: Field) -> str:
    return "no unit" if field.unit_from == "guess" or not field.unit else field.unit


def _signals(member: Member, is_wind: bool) -> dict[str, Signal]:
    """Return each variable and height, by the name of its column."""
    signals = {}
    # A unit that is only a guess must not look stated when the table is read back.
    guessed = {
        (f.quantity, f.height)
        for f in member.fields
        if f.unit_from == "guess" and f.quantity in WIND
    }
    kinds = {(field.quantity, field.height): field.unit for field in member.fields}
    for quantity, height in sorted(
        kinds, key=lambda kind: (kind[0] in ("pressure", "temperature"), kind[1] or 0, kind[0])
    ):
        unit = UNITS[quantity] if is_wind else kinds[quantity, height]
        stated = f" ({unit})" if unit and (quantity, height) not in guessed else ""
        name = quantity + (f"_{height:g}m" if height else "") + stated
        signals[name] = Signal((member.series(quantity, height),), unit)
    return signals


def _table(
    members: list[Member], options: PlaceOptions, is_wind: bool, sources: Sources
) -> pd.DataFrame:
    """Read the values. `sources` keeps what was unpacked from archives alive until then."""
    tables, room = [], MAX_CELLS
    for member in members:
        signals, notes = _signals(member, is_wind), sources.account.assumptions
        places = next(iter(signals.values())).places.chosen(options, str(member))[0]
        wanted, columns = np.flatnonzero(places.frame), {}
        room -= len(wanted) * max(len(s.ticks) for s in signals.values()) * (len(signals) + 6)
        if room < 0:
            raise InputError(
                f"The table would have more than {MAX_CELLS:,} cells. Pass --latitude and "
                "--longitude, or a small --region."
            )
        for name, signal in signals.items():
            cells = cells_for(signal, member, places, options.max_distance, notes)[wanted]
            found = over_cells(signal, cells, lambda block: {"values": block[:, 0]}, None)
            index = pd.MultiIndex.from_product([wanted, signal.ticks])
            columns[name] = pd.Series(found["values"].ravel(), index)
        tables.append(_labelled(pd.DataFrame(columns).dropna(how="all"), member, places))
    return pd.concat(tables, ignore_index=True)


def _labelled(values: pd.DataFrame, member: Member, places: Places) -> pd.DataFrame:
    """Put the member, the time and the place in front of values by cell and tick."""
    cell, ticks = (values.index.get_level_values(level).to_numpy() for level in range(2))
    labels: dict[str, Any] = {
        "member": member.name,
        "model": member.model,
        "scenario": member.scenario,
    }
    labels["time"] = iso_times(ticks)
    if places.located:
        labels["latitude"], labels["longitude"] = places.positions[:, cell]
    if "station" in places.frame.indexes or (places.size > 1 and not places.located):
        labels["station"] = np.asarray(places.frame.indexes.get("station", range(places.size)))[
            cell
        ]
    return pd.DataFrame(labels).join(values.reset_index(drop=True))
