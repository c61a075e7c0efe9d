"""The next hours' probabilities from a saved nowcast: the job and its result."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from earthfit.errors import InputError
from earthfit.fog.nowcasting.design import Situation
from earthfit.fog.nowcasting.features import HISTORY
from earthfit.fog.nowcasting.model import JOB, Model
from earthfit.fog.nowcasting.neighbours import recorded, require_one_clock
from earthfit.fog.nowcasting.outlook import Prediction
from earthfit.fog.nowcasting.result import Nowcast
from earthfit.fog.nowcasting.weather import HELD_HOURS
from earthfit.fog.options import PredictOptions
from earthfit.fog.readers import Reading, read_region
from earthfit.fog.result import left_out_table
from earthfit.fog.station import HOUR, HOUR_RULE, UNNAMED, Station, called, station_key
from earthfit.fog.variables import VARIABLES
from earthfit.io.files import PathLike
from earthfit.io.inputs import Data, Inputs
from earthfit.language import mark, tr
from earthfit.models.store import model_folder
from earthfit.report.runs import Run
from earthfit.report.wording import capitalised, condensed, in_a_row

_SENSORS = {HISTORY: mark("the reports of the day before"), "visibility": mark("visibility")}
_UNREADABLE = (
    "The latest reports hold none of the readings that the model knows. Check them with "
    "earthfit fog inspect."
)
_MEMORY = 120 * 24 * HOUR
"""Earlier reports no longer change a forecast."""


@PredictOptions.job
def predict(
    model: PathLike | Nowcast | Model,
    files: Data | Iterable[Data],
    neighbour: Data | Iterable[Data] = (),
    **options: Any,
) -> Prediction:
    """Give the next hours' probabilities from a saved nowcast and the latest reports.

    Parameters
    ----------
    model
        The result of `nowcast`, or the folder in which it was saved.
    files
        The reports of the last week or more, of the station and any of its neighbours.
    neighbour
        Those of neighbours that `files` lacks.
    """
    inputs, around = {"files": Inputs.of(files)}, Inputs.each(neighbour)
    if isinstance(model, str | os.PathLike):
        inputs["model"] = Inputs.of(model_folder(model, JOB))
        model = Model.load(model)
    model = model if isinstance(model, Model) else model.model
    asked = PredictOptions.resolve(options).model_dump(exclude_defaults=True)
    settings = PredictOptions.resolve(model.reading | asked)
    inherited = model.reading.keys() - asked.keys()
    filling = model.filling if "unit" in inherited else ()
    reading, others = read_region(inputs["files"], around, settings, inherited, filling)
    station = _own_station(reading, model, settings.station)
    neighbours, remarks = _known_neighbours(model, station, reading.stations | others.stations)
    issued = _issue_time(station, settings.issued)
    recent = {name: other.between(issued - _MEMORY, issued) for name, other in neighbours.items()}
    situation = model.design.situation(station.between(issued - _MEMORY, issued), recent, issued)
    now = situation.here.index == issued
    chances = model.forecast(situation, now, settings.jobs)
    forecasts, warnings = model.tables(situation.here.index[now], chances)
    remarks += _remarks(model, station, issued, inherited)
    assumptions = condensed([*reading.account.assumptions, *others.account.assumptions])
    return Prediction(
        run=Run.record(
            "fog predict", settings, inputs | recorded(around), {"model"} - inputs.keys()
        ),
        assumptions=[*assumptions, *remarks],
        left_out=left_out_table([station, *neighbours.values()], [reading.account, others.account]),
        station=station,
        issued=issued,
        trained_until=pd.Timestamp(model.trained_until),
        forecasts=forecasts,
        warnings=warnings,
        missing=_missing(model, situation),
    )


def _own_station(reading: Reading, model: Model, asked: str | None) -> Station:
    station = reading.named(asked) if asked else reading.find(model.station)
    if station is None:
        if len(reading.stations) > 1 or UNNAMED not in (model.station, *reading.stations):
            raise InputError(
                f"The model is for station {model.station}, but the files hold "
                f"{reading.listed()}. If one of them is that station, name it with --station."
            )
        station = next(iter(reading.stations.values()))
    if station.zoned != model.zoned:
        kinds = ["without a zone", "in a known zone"]
        raise InputError(
            f"The model learned from times {kinds[model.zoned]}, but these are "
            f"{kinds[station.zoned]}, so the time of day may be wrong. Give the times without a "
            "zone --clock utc or --utc-offset HOURS, both in nowcast and here."
        )
    return station


def _known_neighbours(
    model: Model, station: Station, given: Mapping[str, Station]
) -> tuple[dict[str, Station], list[str]]:
    spellings = {station_key(name): name for name in model.design.neighbours}
    others = {
        spellings.get(station_key(name), name): other
        for name, other in given.items()
        if other is not station
    }
    wanted, found = (
        sum(name.startswith(UNNAMED) for name in names)
        for names in (model.design.neighbours, others)
    )
    if 0 < found < wanted:
        raise InputError(
            f"The model has {wanted} neighbours without a name, which only their order tells "
            f"apart, so {found} cannot be placed. Give all of them, in that order, or none."
        )
    known = {name: other for name, other in others.items() if name in model.design.neighbours}
    require_one_clock([station, *known.values()])
    unknown = in_a_row([called(name) for name in others if name not in known])
    return known, [tr("The model does not know {these}.", these=unknown)] if unknown else []


def _issue_time(station: Station, asked: str | None) -> pd.Timestamp:
    # Exports list the hours that are still to come, without values.
    hours = station.hours.drop(columns="fog_reported").dropna(how="all").index
    if hours.empty:
        raise InputError(_UNREADABLE)
    issued = pd.Timestamp(asked).floor("h").as_unit("s") if asked else hours[-1]
    if not ((hours <= issued) & (hours >= issued - HELD_HOURS * HOUR)).any():
        raise InputError(
            f"{capitalised(station.label)} has no report in the {HELD_HOURS} hours up to "
            f"{station.moment(issued)}. Its reports run from {hours[0]:%Y-%m-%d %H:%M} to "
            f"{hours[-1]:%Y-%m-%d %H:%M}: choose another --issued."
        )
    return issued


def _missing(model: Model, situation: Situation) -> list[str]:
    working = situation.sensors().iloc[-1][model.design.sensors]
    if not working[[":" not in name and name != HISTORY for name in working.index]].any():
        raise InputError(_UNREADABLE)
    if HISTORY in working and not working.get("visibility", True):
        working = working.drop(HISTORY)  # It is told by the visibility, so one mention will do.
    missing = []
    for sensor in working.index[~working]:
        name, _, variable = sensor.rpartition(": ")
        words = tr(_SENSORS.get(variable) or VARIABLES[variable].label)
        if name:
            partly = working[working.index.str.startswith(f"{name}: ")].any()
            there = called(name)
            words = tr("{sensor} at {station}", sensor=words, station=there) if partly else there
        missing.append(words)
    return list(dict.fromkeys(missing))


def _remarks(
    model: Model, station: Station, issued: pd.Timestamp, inherited: Iterable[str]
) -> list[str]:
    latest = station.until(issued).reports.drop(columns="fog_reported").last_valid_index()
    remarks = [
        tr(HOUR_RULE),
        tr("The latest report used is of {time}.", time=station.moment(latest)),
    ]
    if flags := in_a_row([f"--{name.replace('_', '-')}" for name in sorted(inherited)]):
        remarks.append(tr("The files are read with {flags} as in training.", flags=flags))
    if station.name != model.station:
        remarks.append(
            tr("This is taken to be the model's own station, {name}.", name=model.station)
        )
    if issued <= pd.Timestamp(model.trained_until):
        remarks.append(tr("The model has learned from this time, so this forecast is no test."))
    return remarks
