"""From stations to the networks' inputs, with all that this learns from the training hours."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Mask, Singles
from earthfit.fog.nowcasting import features
from earthfit.fog.nowcasting.features import HISTORY, Feature
from earthfit.fog.nowcasting.weather import held, measured, timeline
from earthfit.fog.station import Station

_LEAST_COVERAGE = 0.2
_MONTHS_OF_A_YEAR = 11
_WIDEST = 5
"""Standard deviations beyond which an input is cut."""

_BLOCK = 2048
_PATTERNS = 512
_OUTAGE_RATE, _VISIBILITY_OUTAGE_RATE, _NEIGHBOUR_OUTAGE_RATE = 0.015, 0.01, 0.05
_HUMIDITY = ("dew_point", "relative_humidity")


@dataclass(frozen=True)
class Situation:
    """A station and its neighbours on one clock.

    Attributes
    ----------
    here, around
        What the station, and each neighbour by name, measured in each hour of the timeline.
    """

    here: pd.DataFrame
    around: Mapping[str, pd.DataFrame]

    def sensors(self) -> pd.DataFrame:
        """Tell, for each hour, which sensors have a recent reading."""
        here = held(self.here)
        there = [held(t).notna().add_prefix(f"{name}: ") for name, t in self.around.items()]
        return pd.concat(
            [here.notna().assign(**{HISTORY: features.has_history(here)}), *there], axis=1
        )


@dataclass(frozen=True)
class Design:
    """Which inputs the networks take, and how they are scaled.

    Attributes
    ----------
    pressure, neighbours
        The kind of pressure used at the station, and at each neighbour by name.
    seasonal
        The training hours cover the year, so the season can be an input.
    needs
        Each feature's sensors. A flag for each sensor, 1 while it is out, follows the features.
    """

    pressure: str
    neighbours: dict[str, str]
    seasonal: bool
    warming: list[float]
    needs: dict[str, list[str]]
    centres: list[float]
    scales: list[float]

    @classmethod
    def learn(cls, station: Station, neighbours: Mapping[str, Station]) -> tuple[Self, Singles]:
        """Learn from the training record, and return its inputs at each hour with a visibility."""
        kinds = {name: neighbour.pressure for name, neighbour in neighbours.items()}
        design = cls(station.pressure, kinds, False, [], {}, [], [])
        situation = design.situation(station, neighbours)
        rows = situation.here["visibility"].notna().to_numpy()
        seasonal = situation.here.index[rows].month.nunique() >= _MONTHS_OF_A_YEAR
        warming = features.fit_warming(situation.here["air_temperature"], seasonal)
        design = replace(design, seasonal=seasonal, warming=warming.tolist())
        working, columns = situation.sensors()[rows], []
        for feature in design._features(situation):
            values = _where_working(feature, rows, working)
            known = values[np.isfinite(values)].astype(float)
            if len(known) >= _LEAST_COVERAGE * len(values) and known.std() > 1e-4:
                design.needs[feature.name] = list(feature.sensors)
                design.centres.append(float(known.mean()))
                design.scales.append(float(known.std()))
                columns.append(values)
        return design, design._standardised(columns, working)

    @property
    def sensors(self) -> list[str]:
        return sorted({sensor for needed in self.needs.values() for sensor in needed})

    @property
    def used_neighbours(self) -> list[str]:
        sensors = self.sensors
        return [n for n in self.neighbours if any(s.startswith(f"{n}: ") for s in sensors)]

    def situation(
        self, station: Station, neighbours: Mapping[str, Station], until: pd.Timestamp | None = None
    ) -> Situation:
        """Put the stations on one clock. A neighbour that is not given has measured nothing."""
        times = timeline(station.hours.index.union([until]) if until else station.hours.index)
        around = {
            n: measured(neighbours.get(n), times, kind) for n, kind in self.neighbours.items()
        }
        return Situation(measured(station, times, self.pressure), around)

    def inputs(self, situation: Situation, rows: Mask) -> Singles:
        """Return the inputs at these `rows` of the timeline."""
        working = situation.sensors()[rows]
        columns = {
            feature.name: _where_working(feature, rows, working)
            for feature in self._features(situation)
            if feature.name in self.needs
        }
        return self._standardised([columns[name] for name in self.needs], working)

    def outages(self, rng: np.random.Generator) -> tuple[Mask, Singles]:
        """Draw failures of sensors and whole neighbours: the inputs that each hides, and how."""
        sensors = self.sensors
        rates = [_VISIBILITY_OUTAGE_RATE if s == "visibility" else _OUTAGE_RATE for s in sensors]
        out = pd.DataFrame(rng.random((_PATTERNS, len(sensors))) < rates, columns=sensors)
        # One instrument gives both measures of humidity.
        humid = out.columns.intersection(_HUMIDITY)
        out.loc[out[humid].any(axis=1), humid] = True
        for name in self.neighbours:
            absent = rng.random(_PATTERNS) < _NEIGHBOUR_OUTAGE_RATE
            out.loc[absent, out.columns.str.startswith(f"{name}: ")] = True
        hidden = np.column_stack([out[needed].any(axis=1) for needed in self.needs.values()])
        values = np.hstack([np.zeros(hidden.shape), out]).astype(np.float32)
        return np.hstack([hidden, out]), values

    def _features(self, situation: Situation) -> Iterator[Feature]:
        here = held(situation.here)
        yield from features.station_features(here)
        yield from features.clock_features(here.index, np.array(self.warming), self.seasonal)
        for name, there in situation.around.items():
            yield from features.neighbour_features(name, held(there), here)

    def _standardised(self, columns: list[Singles], working: pd.DataFrame) -> Singles:
        inputs = np.empty((len(working), len(columns) + len(self.sensors)), np.float32)
        centres, scales = (np.array(each, np.float32) for each in (self.centres, self.scales))
        for rows in blocks(len(working)):
            scaled = (np.array([column[rows] for column in columns]).T - centres) / scales
            scaled[np.isnan(scaled)] = 0
            inputs[rows, : len(columns)] = scaled.clip(-_WIDEST, _WIDEST)
        inputs[:, len(columns) :] = ~working[self.sensors].to_numpy()
        return inputs


def blocks(rows: int) -> list[slice]:
    """Cut a long record into pieces that fit the processor's cache."""
    return [slice(start, start + _BLOCK) for start in range(0, rows, _BLOCK)]


def _where_working(feature: Feature, rows: Mask, working: pd.DataFrame) -> Singles:
    """Blank a feature while a sensor is out, although its running means would carry on."""
    values = feature.values.to_numpy(np.float32)[rows]
    for sensor in feature.sensors:
        values[~working[sensor].to_numpy()] = np.nan
    return values
