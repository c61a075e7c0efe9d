"""What the networks see of the past. Every feature looks only backwards in time.

Saved models find their inputs by these names, so a name must keep its meaning.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from earthfit.arrays import Floats

HISTORY = "history"
"""A stand-in sensor, which works when the reports go back a day or more."""

_VISIBILITY_STEPS = (100, 200, 300, 500, 800, 1200, 2000, 4000)
_WARMING_LEADS = (1, 3, 6)

Named = dict[str, pd.Series]


class Feature(NamedTuple):
    """An input, and the sensors without which it is missing."""

    name: str
    sensors: tuple[str, ...]
    values: pd.Series


def station_features(now: pd.DataFrame) -> Iterator[Feature]:
    """Yield the features of the station that is forecast for."""
    for sensors, features in _by_sensors(now):
        yield from (Feature(name, sensors, values) for name, values in features.items())


def neighbour_features(name: str, there: pd.DataFrame, here: pd.DataFrame) -> Iterator[Feature]:
    """Yield a neighbour's features. More than these few would be learned by heart."""
    gradient = there["pressure"] - here["pressure"]
    contrasts = {
        "pressure": {
            "gradient": gradient,
            "gradient_size": np.log(gradient.abs() + 0.3),
            "gradient_change_1": gradient.diff(1),
            "gradient_change_3": gradient.diff(3),
        },
        **{v: {f"{v}_contrast": there[v] - here[v]} for v in ("air_temperature", "dew_point")},
    }
    for sensors, features in _shared(there):
        needed = tuple(f"{name}: {sensor}" for sensor in sensors)
        yield from (Feature(f"{name}: {key}", needed, v) for key, v in features.items())
    for sensor, features in contrasts.items():
        needed = (f"{name}: {sensor}", sensor)
        yield from (Feature(f"{name}: {key}", needed, v) for key, v in features.items())


def clock_features(times: pd.DatetimeIndex, warming: Floats, seasonal: bool) -> Iterator[Feature]:
    """Yield the time of day and year, and the usual warming in the hours ahead.

    That warming shows when the sun rises and sets, with no need for the station's place.
    """
    day, year = _angles(times)
    features = {
        f"day_{wave.__name__}_{n}": wave(n * day) for n in (1, 2) for wave in (np.sin, np.cos)
    }
    if seasonal:
        features |= {"year_sin": np.sin(year), "year_cos": np.cos(year)}
    # By hour of the day: the mean warming, and how it swings with the year's sine and cosine.
    usual = _daily_waves() @ warming.reshape(3, -1).T
    for lead in _WARMING_LEADS:
        later = times + pd.Timedelta(hours=lead)
        features[f"warming_{lead}"] = np.einsum("ts,ts->t", usual[later.hour], _seasons(later))
    yield from (Feature(name, (), pd.Series(values, times)) for name, values in features.items())


def fit_warming(temperature: pd.Series, seasonal: bool) -> Floats:
    """Fit the change of temperature since the last reading to the time of day and year."""
    change = temperature.dropna().diff().dropna()
    seasons = _seasons(change.index) * [1, seasonal, seasonal]
    hours, rises = change.index.hour, change.clip(-8, 8).to_numpy()
    # Ridge regression on the seasons times the daily waves, summed hour by hour to save memory.
    size = 3 * _daily_waves().shape[1]
    normal, moment = 10 * np.eye(size), np.zeros(size)
    for hour, waves in enumerate(_daily_waves()):
        design = np.kron(seasons[hours == hour], waves)
        normal += design.T @ design
        moment += design.T @ rises[hours == hour]
    return np.linalg.solve(normal, moment).astype(float)


def has_history(now: pd.DataFrame) -> pd.Series:
    """Tell where there were reports one to two days before."""
    return now["visibility"].shift(24).rolling(24, min_periods=1).count() > 0


def _by_sensors(now: pd.DataFrame) -> Iterator[tuple[tuple[str, ...], Named]]:
    """Yield one group at a time, since all at once would take more memory than the training."""
    yield from _shared(now)
    yield ("visibility",), _visibility(now)
    yield ("wind_speed",), _wind(now)
    yield ("air_temperature",), _temperature(now["air_temperature"])
    yield ("air_temperature", "dew_point"), _moisture(now)
    yield ("pressure",), _pressure(now["pressure"])
    yield from _other_sensors(now)
    yield from _slow(now)


def _angles(times: pd.DatetimeIndex) -> tuple[Floats, Floats]:
    days = times.to_numpy("datetime64[h]").astype(float) / 24
    return 2 * np.pi * (days % 1), 2 * np.pi * (days + 10) / 365.2425


def _daily_waves() -> Floats:
    """Return the first four harmonics of the day: (hour, wave)."""
    day = 2 * np.pi * np.arange(24) / 24
    return np.column_stack([wave(n * day) for n in (1, 2, 3, 4) for wave in (np.sin, np.cos)])


def _seasons(times: pd.DatetimeIndex) -> Floats:
    _, year = _angles(times)
    return np.column_stack([np.ones(len(times)), np.sin(year), np.cos(year)])


def _mean(series: pd.Series, halflife: float) -> pd.Series:
    return series.ewm(halflife=halflife).mean()


def _lowest(series: pd.Series, hours: int) -> pd.Series:
    return series.rolling(hours, min_periods=1).min()


def _highest(series: pd.Series, hours: int) -> pd.Series:
    return series.rolling(hours, min_periods=1).max()


def _squashed(series: pd.Series, scale: float) -> pd.Series:
    """Keep small values and compress large ones."""
    return np.arcsinh(series / scale)


def _fogginess(now: pd.DataFrame) -> pd.Series:
    return expit(2 * (np.log(1000) - now["visibility"]))


def _dryness(now: pd.DataFrame) -> pd.Series:
    return np.log((now["air_temperature"] - now["dew_point"]).clip(lower=0) + 0.3)


def _shared(now: pd.DataFrame) -> Sequence[tuple[tuple[str, ...], Named]]:
    """Return what is used of every station, by the sensors that it needs."""
    visibility, air, cloud = now["visibility"], now["air_temperature"], now["cloud_cover"]
    wind, dryness = np.log1p(now["wind_speed"]), _dryness(now)
    seen = {
        "visibility": visibility,
        "visibility_before_1": visibility.shift(1).fillna(visibility),
        "visibility_mean_3": _mean(visibility, 3),
        "visibility_mean_16": _mean(visibility, 16),
        "fogginess": _fogginess(now),
    }
    blowing = {
        "wind": wind,
        "wind_mean_2": _mean(wind, 2),
        "east": _squashed(now["east"], 3),
        "north": _squashed(now["north"], 3),
    }
    moist = {
        "dryness": dryness,
        "dryness_mean_2": _mean(dryness, 2),
        "dew_change_3": _squashed(now["dew_point"].diff(3), 1),
    }
    return [
        (("visibility",), seen),
        (("wind_speed",), blowing),
        (("air_temperature", "dew_point"), moist),
        (("relative_humidity",), {"unsaturation": np.log(101.5 - now["relative_humidity"])}),
        (("air_temperature",), {"air": air, "air_change_1": _squashed(air.diff(), 0.5)}),
        (("cloud_cover",), {"cloud": cloud, "cloud_mean_2": _mean(cloud, 2)}),
        (("pressure",), {"pressure_change_3": _squashed(now["pressure"].diff(3), 1)}),
        (("precipitation",), {"rain_mean_2": np.log(_mean(now["precipitation"], 2) + 0.02)}),
    ]


def _visibility(now: pd.DataFrame) -> Named:
    visibility, fogginess = now["visibility"], _fogginess(now)
    before = visibility.shift(1).fillna(visibility)
    steps = {
        f"visibility_from_{low}": ((visibility - np.log(low)) / np.log(high / low)).clip(0, 1)
        for low, high in pairwise((50, *_VISIBILITY_STEPS))
    }
    return steps | {
        "visibility_before_2": visibility.shift(2).fillna(before),
        "visibility_change_1": _squashed(visibility - before, 0.2),
        "visibility_dip": _squashed(visibility - now["lowest"], 0.5),
        "visibility_lowest_6": _lowest(visibility, 6),
        "visibility_highest_12": _highest(visibility, 12),
        "fogginess_before_1": fogginess.shift(1).fillna(fogginess),
        "fogginess_mean_2": _mean(fogginess, 2),
        "dense_before_1": (before < np.log(300)).astype(float),
        "runway": now["runway"],
    }


def _wind(now: pd.DataFrame) -> Named:
    wind, speed = np.log1p(now["wind_speed"]), now["wind_speed"].clip(lower=0.1)
    features = {"wind_before_1": wind.shift(1), "wind_mean_12": _mean(wind, 12)}
    for way in ("east", "north"):
        features[f"{way}_share"] = now[way] / speed
        features[f"{way}_mean_3"] = _squashed(_mean(now[way], 3), 3)
        features[f"{way}_mean_16"] = _mean(now[way], 16)
    return features


def _temperature(air: pd.Series) -> Named:
    return {
        "air_change_3": _squashed(air.diff(3), 1),
        "air_anomaly": air - _mean(air, 24),
        "cooling": _highest(air, 18) - air,
        "frost": expit(-air),
    }


def _moisture(now: pd.DataFrame) -> Named:
    air, dew, dryness = now["air_temperature"], now["dew_point"], _dryness(now)
    return {
        "dryness_change_1": dryness.diff(),
        "dryness_change_3": dryness.diff(3),
        "dryness_mean_16": _mean(dryness, 16),
        "dryness_highest_18": _highest(dryness, 18),
        "dew_change_1": _squashed(dew.diff(), 0.5),
        "dew_anomaly": dew - _mean(dew, 24),
        "dew_over_minimum": dew - _lowest(air, 24),
        # Radiation fog forms once the air cools below the afternoon's dew point.
        "crossover": _squashed(air - _highest(dew, 12), 1),
    }


def _pressure(pressure: pd.Series) -> Named:
    return {
        "pressure": pressure,
        "pressure_change_1": _squashed(pressure.diff(), 0.5),
        "pressure_change_6": _squashed(pressure.diff(6), 2),
        "pressure_change_12": _squashed(pressure.diff(12), 3),
        "pressure_unrest": np.log(_mean(pressure.diff().abs().clip(upper=5), 3) + 0.1),
    }


def _other_sensors(now: pd.DataFrame) -> Sequence[tuple[tuple[str, ...], Named]]:
    gust, rain, cloud = np.log1p(now["wind_gust"]), now["precipitation"], now["cloud_cover"]
    sun, ceiling, reported = now["radiation"], now["ceiling"], now["fog_reported"]
    skies = {
        "cloud_before_1": cloud.shift(1),
        "cloud_mean_8": _mean(cloud, 8),
        "clear": expit(2 * (1.5 - cloud)),
        "overcast": expit(4 * (cloud - 7.5)),
    }
    ceilings = {
        "ceiling": ceiling,
        "ceiling_mean_2": _mean(ceiling, 2),
        "ceiling_low": expit(3 * (np.log(120) - ceiling)),
    }
    ground = _squashed(now["ground_temperature"] - now["dew_point"], 1)
    return [
        (("relative_humidity",), {"saturated": expit(now["relative_humidity"] - 97)}),
        (("wind_gust",), {"gust": gust, "gust_change_2": gust.diff(2)}),
        (("precipitation",), {"rain": np.log(rain + 0.02), "wet": np.log(_mean(rain, 12) + 0.01)}),
        (("cloud_cover",), skies),
        (("ceiling",), ceilings),
        (("radiation",), {"sun": np.sqrt(sun), "sun_mean_6": np.sqrt(_mean(sun, 6))}),
        (("fog_reported",), {"reported": reported, "reported_mean_2": _mean(reported, 2)}),
        (("ground_temperature", "dew_point"), {"ground_over_dew": ground}),
    ]


def _slow(now: pd.DataFrame) -> Sequence[tuple[tuple[str, ...], Named]]:
    """Return what takes a day or more of reports to know."""
    visibility, fogginess, dew = now["visibility"], _fogginess(now), now["dew_point"]
    recent = visibility.rolling(6, min_periods=1).mean()
    seen = {
        "visibility_before_12": recent.shift(12),
        "visibility_before_18": recent.shift(18),
        "visibility_lowest_24": _lowest(visibility, 24),
        "visibility_mean_72": _mean(visibility, 72),
        "fogginess_mean_24": np.sqrt(_mean(fogginess, 24)),
        "fogginess_mean_168": np.sqrt(_mean(fogginess, 168)),
    }
    moist = {"dryness_mean_120": _mean(_dryness(now), 120), "dew_weekly": dew - _mean(dew, 168)}
    soil = np.log(_mean(now["precipitation"], 120) + 0.01)
    return [
        ((HISTORY, "visibility"), seen),
        ((HISTORY, "air_temperature", "dew_point"), moist),
        ((HISTORY, "precipitation"), {"rain_mean_120": soil}),
        ((HISTORY, "pressure"), {"pressure_change_24": now["pressure"].diff(24)}),
    ]
