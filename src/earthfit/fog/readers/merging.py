"""Join a station's batches into one checked table, with one row for each time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Times
from earthfit.errors import InputError
from earthfit.fog.readers.batch import Batch, Haul
from earthfit.fog.readers.summer_time import refuse_summer_time
from earthfit.fog.station import UNNAMED, Station
from earthfit.fog.variables import VARIABLES
from earthfit.fog.wind import BEAUFORT
from earthfit.language import mark

_YEARS = (np.datetime64("1800", "s"), np.datetime64("2200", "s"))
_IMPOSSIBLE = mark("impossible or flagged values")
_MAGNUS, _MAGNUS_CELSIUS = 17.625, 243.04
_MOST_SUPERSATURATION = 1.5
"""Degrees by which a dew point may exceed the temperature through rounding and calibration."""


def merge(batches: Sequence[Batch], haul: Haul) -> Station:
    """Remove gross errors, merge repeated times, and derive what follows from other variables."""
    name = batches[0].station
    dropped = Counter({why: n for (station, why), n in haul.dropped.items() if station == name})
    for batch in batches:
        _check_years(batch)
    refuse_summer_time(batches)
    times = np.concatenate([batch.times for batch in batches]).astype("datetime64[s]")
    values = {v: np.concatenate([batch.column(v) for batch in batches]) for v in VARIABLES}
    with_visibility = int(np.sum(~np.isnan(values["visibility_min"])))
    _remove_gross_errors(values, dropped)
    if name.startswith(UNNAMED):
        _check_agreement(batches, times, values["air_temperature"], values["visibility_min"])
    rows = len(times)
    times, values = _one_row_per_time(times, values)
    dropped[mark("rows merged with another of the same time")] = rows - len(times)
    _complete_humidity(values)
    _complete_visibility(values)
    values["wind_direction"][values["wind_speed"] < BEAUFORT[0]] = np.nan
    index = pd.DatetimeIndex(times, name="time")
    # Conversions leave digits that no instrument has.
    reports = pd.DataFrame({n: v.round(3, out=v) for n, v in values.items()}, index, copy=False)
    # A file of summer alone shows an offset that is not the standard one.
    offset = min((b.utc_offset for b in batches if b.utc_offset is not None), default=None)
    floor = max(batch.floor for batch in batches)
    zoned = all(batch.zoned for batch in batches)
    return Station(
        name, reports, offset, zoned, floor, haul.rows[name], with_visibility, dict(+dropped)
    )


def _check_years(batch: Batch) -> None:
    for time in batch.times[(batch.times < _YEARS[0]) | (batch.times >= _YEARS[1])][:1]:
        raise InputError(
            f"{batch.source} has a report at {time}, outside the years 1800 to 2199, the limit. "
            "Correct or remove it."
        )


def _remove_gross_errors(values: dict[str, Floats], dropped: Counter[str]) -> None:
    for name, about in VARIABLES.items():
        wrong = (values[name] < about.lowest) | (values[name] > about.highest)
        if name == "dew_point":
            wrong |= values[name] > values["air_temperature"] + _MOST_SUPERSATURATION
        values[name][wrong] = np.nan
        if name != "visibility_max":
            dropped[f"{_IMPOSSIBLE}: {about.label}"] += int(wrong.sum())
    values["visibility_max"][np.isnan(values["visibility_min"])] = np.nan
    np.minimum(values["relative_humidity"], 100, out=values["relative_humidity"])
    np.maximum(values["radiation"], 0, out=values["radiation"])


def _check_agreement(batches: Sequence[Batch], times: Times, *columns: Floats) -> None:
    """Refuse rows that name no station, and tell of different weather at the same times."""
    sources = np.repeat(np.arange(len(batches)), [len(batch.times) for batch in batches])
    order = np.argsort(times, kind="stable")
    repeats = np.flatnonzero(times[order[1:]] == times[order[:-1]])
    first, second = order[repeats], order[repeats + 1]
    across = sources[first] != sources[second]
    for column in columns:
        gaps = abs(column[first] - column[second])
        between, within = (np.flatnonzero((gaps > 0) & kind) for kind in (across, ~across))
        if len(between) > max(5, 0.2 * np.isfinite(gaps[across]).sum()):
            one, other = (batches[sources[rows[between[0]]]].source for rows in (first, second))
            raise InputError(
                f"{one} and {other} name no station, and differ at the same times, so they seem "
                "to be from different stations. Add a column named station, or give one of them."
            )
        # A table may hold a few corrected reports.
        if len(within) > max(5, 0.2 * (len(times) - len(repeats))):
            raise InputError(
                f"{batches[sources[first[within[0]]]].source} has different weather in "
                f"{len(within):,} rows that repeat a time. If it holds several stations, name "
                "their column with --column station=HEADER; if not, give each row its hour and "
                "minute."
            )


def _one_row_per_time(times: Times, values: dict[str, Floats]) -> tuple[Times, dict[str, Floats]]:
    """Of rows with one time, take the fullest, and fill its gaps from the others."""
    if np.all(times[1:] > times[:-1]):
        return times, values
    order = np.argsort(times.view(np.int64), kind="stable")
    times = times[order]
    new = np.append(True, times[1:] != times[:-1])
    merged = {name: column[order[new]] for name, column in values.items()}
    repeated = np.flatnonzero(~new | np.append(~new[1:], False))
    groups = (np.cumsum(new) - 1)[repeated]
    block = np.array([column[order[repeated]] for column in values.values()])
    ranked = _ranked(block, groups)
    for name, column in zip(values, block[:, ranked], strict=True):
        # A visibility's two bounds come from the same row.
        given = np.flatnonzero(~np.isnan(block[0, ranked] if name == "visibility_max" else column))
        best = given[np.diff(groups[given], prepend=-1) > 0]
        merged[name][groups[best]] = column[best]
    return times[new], merged


def _ranked(block: Floats, groups: Integers) -> Integers:
    """Order each group's rows by their content alone, so that the files' order cannot matter."""
    filled = block[~np.isnan(block).all(axis=1)]
    return np.lexsort([*filled[::-1], np.isnan(block).sum(axis=0), groups])


def _complete_humidity(values: dict[str, Floats]) -> None:
    """Derive humidity or dew point from the other, by the Magnus formula over water."""
    air, dew, humidity = (values[n] for n in ("air_temperature", "dew_point", "relative_humidity"))
    saturation = _MAGNUS * air / (_MAGNUS_CELSIUS + air)
    derived = 100 * np.exp(np.minimum(_MAGNUS * dew / (_MAGNUS_CELSIUS + dew) - saturation, 0))
    vapour = np.log(humidity / 100) + saturation
    values["relative_humidity"] = np.where(np.isnan(humidity), derived.clip(min=1), humidity)
    values["dew_point"] = np.where(
        np.isnan(dew), _MAGNUS_CELSIUS * vapour / (_MAGNUS - vapour), dew
    )


def _complete_visibility(values: dict[str, Floats]) -> None:
    """Bound a zero by the lowest visibility that the station ever reports."""
    lower, upper = values["visibility_min"], values["visibility_max"]
    unbounded = np.isnan(upper) & ~np.isnan(lower)
    lowest = np.min(lower, where=lower > 0, initial=1000)
    upper[unbounded] = np.where(lower[unbounded] == 0, lowest, lower[unbounded])
