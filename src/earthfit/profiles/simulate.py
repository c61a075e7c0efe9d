"""A simulated atmosphere, and profiles of it with a known bias."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats
from earthfit.geography import signed
from earthfit.profiles.axes import seconds, utc
from earthfit.profiles.periods import DAY, YEAR
from earthfit.validation.series import redden

LEVELS = (300, 200, 150, 100, 50)

_TAIL_FREEDOM = 4
_PERSISTENCE = 0.75


def simulated_temperature(
    time: Floats, latitude: Floats, longitude: Floats, pressure: Floats
) -> Floats:
    """Return a climate with seasons and travelling waves, in K. Time is in seconds since 1970."""
    day, north, east = time / DAY, np.radians(latitude), np.radians(longitude)
    depth = np.log(pressure / 100)
    climate = 208 + 13 * depth**2 + 14 * np.sin(north) ** 2 * (1 - depth)
    seasons = -7 * np.sin(north) * np.cos(2 * np.pi * day / YEAR)
    waves = 3.0 * np.sin(2 * east - day / 1.9 + depth) + 2.0 * np.sin(
        3 * east - day / 1.3 + 2 * north
    )
    return climate + seasons + waves * np.cos(north) * (0.5 + 2 * np.sin(north) ** 2)


def simulated_bias(time: Floats, latitude: Floats, longitude: Floats, pressure: Floats) -> Floats:
    """Return the instrument's true bias, of about 0.6 K rms."""
    north, depth = np.radians(latitude), np.log(pressure / 150)
    year = 2 * np.pi * time / DAY / YEAR
    tropics = 0.7 * np.exp(-((latitude / 25) ** 2)) * (1 - 0.5 * depth)
    seasons = 0.6 * np.sin(north) * np.cos(year - 0.4)
    continents = 0.5 * np.cos(north) * np.sin(np.radians(longitude - 40))
    return tropics + seasons + continents - 0.35 * depth - 0.15


def simulated_pairs(
    seed: int = 0,
    *,
    profiles: int = 10_000,
    start: str = "2021-01-01",
    days: float = 730,
    levels: Sequence[float] = LEVELS,
    bias: float = 1.0,
    weather: float = 0.0,
) -> pd.DataFrame:
    """Draw profiles all over the globe, with `bias` times the true bias and 1 K of heavy-tailed
    noise. The table has the columns of pairs.csv, and `true_bias`.

    `weather` is the rms, in K, of a further error that spans continents and lasts for days.

    >>> pairs = simulated_pairs()
    >>> round(float(np.sqrt((pairs["true_bias"] ** 2).mean())), 1)
    0.6
    """
    rng = np.random.default_rng(seed)
    first = pd.Timestamp(start).timestamp()
    time, latitude, longitude = (
        values.repeat(len(levels))
        for values in (
            np.sort(first + rng.integers(int(days * DAY), size=profiles)),
            np.degrees(np.arcsin(rng.uniform(-1, 1, profiles))).round(4),
            rng.uniform(-180, 180, profiles),
        )
    )
    pressure = np.tile(np.array(levels, np.float64), profiles)
    # The tangent point drifts as the ray sinks.
    points = time, latitude, signed(longitude + 0.4 * np.log(pressure / 150)).round(4), pressure
    noise = rng.standard_t(_TAIL_FREEDOM, len(time)) * np.sqrt(1 - 2 / _TAIL_FREEDOM)
    if weather:
        noise += weather * _passing_error(rng, (time - first) // DAY, *points[1:3])
    reference, true_bias = simulated_temperature(*points), bias * simulated_bias(*points)
    return pd.DataFrame(
        {
            "profile": np.repeat(
                [f"simulated_{seed}_{n:06}" for n in range(profiles)], len(levels)
            ),
            "time": utc(time),
            **dict(zip(["latitude", "longitude", "pressure"], points[1:], strict=True)),
            "temperature": (reference + true_bias + noise).round(3),
            "reference": reference.round(3),
            "true_bias": true_bias.round(4),
        }
    )


def _passing_error(
    rng: np.random.Generator, day: Floats, latitude: Floats, longitude: Floats
) -> Floats:
    north, east = np.radians(latitude), np.radians(longitude)
    shapes = np.sin([east, east + np.pi / 2, 2 * east, 2 * east + np.pi / 2, 2 * north, 5 * north])
    sizes = redden(rng.normal(size=(int(day.max()) + 1, len(shapes))).T, _PERSISTENCE).T
    return (sizes[day.astype(int)] * shapes.T).sum(axis=1) / np.sqrt(len(shapes) / 2)


def simulated_reference(
    *,
    start: str = "2021-01-01",
    days: int = 730,
    hours: int = 12,
    degrees: float = 10,
    levels: Sequence[float] = LEVELS,
) -> xr.Dataset:
    """Return the simulated atmosphere on a global grid, laid out like a download of ERA5."""
    times = pd.date_range(start, periods=days * 24 // hours + 1, freq=f"{hours}h", unit="s")
    axes = {
        "valid_time": times,
        "pressure_level": np.array(levels, np.float64),
        "latitude": np.linspace(90, -90, round(180 / degrees) + 1),
        "longitude": np.arange(0.0, 360, degrees),
    }
    time, pressure, latitude, longitude = np.ix_(seconds(times), *list(axes.values())[1:])
    temperature = simulated_temperature(time, latitude, longitude, pressure).astype(np.float32)
    described = {"units": "K", "standard_name": "air_temperature"}
    grid = xr.Dataset({"t": (list(axes), temperature, described)}, axes, {"title": "Simulated"})
    grid["pressure_level"].attrs["units"] = "hPa"
    return grid
