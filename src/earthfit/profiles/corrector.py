"""A chosen model, with the range that it knows and the errors that it leaves."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from earthfit.arrays import Floats, Mask
from earthfit.io.files import PathLike
from earthfit.language import mark, tr
from earthfit.models.store import StoredModel, reporting_damage
from earthfit.parallel import run_tasks
from earthfit.profiles.cells import ZONES, zone
from earthfit.profiles.levels import among_levels, distinct_levels, nearest_level
from earthfit.profiles.models import MODELS
from earthfit.profiles.models.base import BiasModel
from earthfit.profiles.periods import YEAR, season
from earthfit.profiles.readers import OTHER_KIND
from earthfit.validation.bootstrap import INTERVAL

JOB = "profiles fit"
IN_RANGE, OUTSIDE_SEASONS = mark("in range"), mark("outside the trained seasons")

_LATITUDE_MARGIN, _LATITUDE_REACH, _LONGITUDE_REACH, _SEASON_REACH = 1, 10, 20, 15
"""Degrees beyond the outermost training latitude; degrees and days from the nearest pair."""

_LEVEL_MARGIN, _LEVEL_REACH = 1.005, 2
"""Factors of pressure: beyond the outermost training level, and from the nearest."""

_ROWS_AT_ONCE = 2**15
_FEWEST_ERRORS = 100


@dataclass(frozen=True)
class Coverage:
    """Where there were training pairs: their levels, whole degrees and days of the year."""

    levels: Floats
    latitudes: Floats
    longitudes: Floats
    days: Floats

    @classmethod
    def of(cls, pairs: pd.DataFrame) -> Self:
        places = pairs["latitude"], pairs["longitude"] % 360, season(pairs["time"]) * YEAR
        levels = distinct_levels(pairs["pressure"].to_numpy())
        return cls(levels, *(np.unique(np.round(values)) for values in places))

    def outside(self, rows: pd.DataFrame) -> dict[str, Mask]:
        """Tell which rows lie beyond it, by cause."""
        pressure, latitude = rows["pressure"].to_numpy(), rows["latitude"].to_numpy()
        top, bottom = self.levels[0] / _LEVEL_MARGIN, self.levels[-1] * _LEVEL_MARGIN
        south, north = self.latitudes[0] - _LATITUDE_MARGIN, self.latitudes[-1] + _LATITUDE_MARGIN
        between = _distance(self.latitudes % 360, latitude, 360) > _LATITUDE_REACH
        east = _distance(self.longitudes, rows["longitude"].to_numpy(), 360)
        days = _distance(self.days, season(rows["time"]) * YEAR, YEAR)
        apart = abs(np.log(pressure / self.levels[nearest_level(self.levels, pressure)]))
        off_level = (pressure < top) | (pressure > bottom) | (apart > np.log(_LEVEL_REACH))
        off_latitude = (latitude < south) | (latitude > north) | between
        return {
            mark("outside the trained levels"): off_level,
            mark("outside the trained latitudes"): off_latitude,
            OUTSIDE_SEASONS: days > _SEASON_REACH,
            mark("outside the trained longitudes"): east > _LONGITUDE_REACH,
        }


@dataclass(frozen=True)
class Errors:
    """Reference minus corrected temperature on held-out pairs.

    Attributes
    ----------
    table
        (level, zone, statistic): the 5% and 95% quantiles, and the root mean square.
    """

    levels: Floats
    table: Floats

    @classmethod
    def of(cls, pairs: pd.DataFrame, errors: Floats) -> Self:
        """A zone with few pairs takes its level's errors, and such a level its neighbours' too."""
        pressure, zones = pairs["pressure"].to_numpy(), zone(pairs["latitude"].to_numpy())
        levels = distinct_levels(pressure)
        level, table = nearest_level(levels, pressure), np.empty((len(levels), len(ZONES), 3))
        for number in range(len(levels)):
            distance = abs(level - number)
            reach = np.searchsorted(np.bincount(distance).cumsum(), _FEWEST_ERRORS)
            near, near_zones = errors[distance <= reach], zones[distance <= reach]
            for index in range(len(ZONES)):
                own = near[near_zones == index]
                sample = own if len(own) >= _FEWEST_ERRORS else near
                bounds = np.quantile(sample, INTERVAL, method="weibull")
                table[number, index] = *bounds, np.sqrt(np.mean(sample**2))
        return cls(levels, table)

    def at(self, rows: pd.DataFrame) -> Floats:
        """Return the three statistics (statistic, row)."""
        level = among_levels(self.levels, rows["pressure"].to_numpy())
        zones = zone(rows["latitude"].to_numpy())
        lower, upper = self.table[level.lower, zones], self.table[level.upper, zones]
        return (lower + level.weight[:, None] * (upper - lower)).T


@dataclass(frozen=True)
class Training:
    """The number of pairs that a model has seen, and their first and last day."""

    pairs: int
    first: str
    last: str

    @classmethod
    def of(cls, pairs: pd.DataFrame) -> Self:
        return cls(len(pairs), *(f"{day:%Y-%m-%d}" for day in pairs["time"].agg(["min", "max"])))


@dataclass(frozen=True)
class Corrector:
    """What `fit` saves and `correct` applies.

    Attributes
    ----------
    name
        The model's, in `MODELS`.
    kind
        Of the temperatures that it was trained on; empty if the pairs did not say.
    """

    name: str
    model: BiasModel
    coverage: Coverage
    errors: Errors
    kind: str
    training: Training

    @property
    def trained_on(self) -> str:
        return tr("{pairs:,} pairs, {first} to {last}", **asdict(self.training))

    def apply(self, rows: pd.DataFrame, jobs: int | None = None) -> pd.DataFrame:
        """Return corrected, lower, upper, uncertainty, in_range and status for each row."""
        names = ["corrected", "lower", "upper", "uncertainty"]
        values, codes = np.full((len(names), len(rows)), np.nan), np.empty(len(rows), np.int8)

        def fill(start: int) -> list[str]:
            part = slice(start, start + _ROWS_AT_ONCE)
            return self._fill(rows.iloc[part], values[:, part], codes[part])

        starts = range(0, len(rows), _ROWS_AT_ONCE)
        statuses = pd.array(run_tasks(fill, starts, jobs=jobs, label="Correcting")[0], "str")
        marks = {"in_range": codes == 0, "status": statuses.take(codes)}
        return pd.DataFrame(dict(zip(names, values, strict=True)) | marks, rows.index, copy=False)

    def _fill(self, rows: pd.DataFrame, values: Floats, codes: NDArray[np.int8]) -> list[str]:
        """Fill in the rows' `values` and `codes`, and return the status that each code means."""
        places = rows[["time", "latitude", "longitude", "pressure", "temperature"]]
        other_kind = ~rows["kind"].isin([self.kind, ""]) & bool(self.kind)
        causes = {
            mark("incomplete row"): places.isna().any(axis="columns").to_numpy(),
            OTHER_KIND: other_kind.to_numpy(),
            **self.coverage.outside(rows),
        }
        codes[:] = np.select(list(causes.values()), range(1, len(causes) + 1), 0)
        values[0], inside = rows["temperature"].to_numpy().round(9), codes == 0
        if inside.any():
            corrected = values[0, inside] - self.model.bias(places[inside]).round(5)
            lower, upper, rms = self.errors.at(places[inside]).round(5)
            values[0, inside], values[3, inside] = corrected.round(9), rms
            values[1:3, inside] = np.round([corrected + lower, corrected + upper], 5)
        return [IN_RANGE, *causes]

    def files(self) -> dict[str, bytes]:
        groups = {
            "model": self.model.parts(),
            "coverage": asdict(self.coverage),
            "errors": asdict(self.errors),
        }
        parts = {f"{g}.{name}": part for g, own in groups.items() for name, part in own.items()}
        texts = {f"{name}.txt": part for name, part in parts.items() if isinstance(part, str)}
        arrays = {name: part for name, part in parts.items() if not isinstance(part, str)}
        description = {"model": self.name, "kind": self.kind, "training": asdict(self.training)}
        return StoredModel(JOB, description, arrays, texts).files()

    @classmethod
    def load(cls, path: PathLike) -> Self:
        stored = StoredModel.load(path, JOB)
        parts: dict[str, Any] = {n.removesuffix(".txt"): text for n, text in stored.texts.items()}
        parts |= stored.arrays
        model, coverage, errors = (
            {name.removeprefix(prefix): v for name, v in parts.items() if name.startswith(prefix)}
            for prefix in ("model.", "coverage.", "errors.")
        )
        with reporting_damage(path, JOB):
            name, kind, training = (stored.description[k] for k in ("model", "kind", "training"))
            restored, span = MODELS[name].restore(model), Training(**training)
            return cls(name, restored, Coverage(**coverage), Errors(**errors), kind, span)


def _distance(known: Floats, values: Floats, period: float) -> Floats:
    """Return how far each value is from the nearest known one, around a circle."""
    ring = np.sort(np.concatenate([known - period, known, known + period]))
    values = values % period
    after = np.searchsorted(ring, values).clip(1, len(ring) - 1)
    return np.minimum(values - ring[after - 1], ring[after] - values)
