"""Stations' hours on one clock, so that a lag of one row is a lag of one hour."""

import numpy as np
import pandas as pd

from earthfit.fog.station import HOUR, Station
from earthfit.fog.variables import PRESSURES
from earthfit.fog.wind import components

HELD_HOURS = 3
"""How long a reading stands in for later ones that are missing."""

_LONGEST_GAP = 30 * 24
_VISIBILITY_OFFSET = 50
_COPIED = (
    "air_temperature", "dew_point", "relative_humidity", "wind_speed", "wind_gust", "cloud_cover",
    "precipitation", "ground_temperature", "radiation", "fog_reported",
)  # fmt: skip
_COLUMNS = [
    *_COPIED, *PRESSURES, "visibility_min", "lowest_min", "runway_visual_range", "ceiling",
    "wind_direction",
]  # fmt: skip


def timeline(observed: pd.DatetimeIndex) -> pd.DatetimeIndex:
    """Return every hour from the first to the last `observed`, but at most a month of each gap.

    No lag is that long, and a stray date then costs no memory.
    """
    runs = np.append(np.minimum(np.diff(observed) // HOUR, _LONGEST_GAP), 1).astype(int)
    since = np.arange(runs.sum()) - np.repeat(np.cumsum(runs) - runs, runs)
    return observed.repeat(runs) + since * np.timedelta64(1, "h")


def measured(station: Station | None, times: pd.DatetimeIndex, pressure: str) -> pd.DataFrame:
    """Return what a station read at `times`, in the forms that the features start from.

    A station that is absent read nothing. `pressure` is the kind that the model knows.
    """
    hours = station.hours if station else pd.DataFrame(columns=_COLUMNS, dtype=float)
    hours = hours[_COLUMNS].reindex(times)
    east, north = components(hours["wind_speed"].to_numpy(), hours["wind_direction"].to_numpy())
    return hours[list(_COPIED)].assign(
        # Only a report's lower bound is its own; the upper may depend on later reports.
        visibility=np.log(hours["visibility_min"] + _VISIBILITY_OFFSET),
        lowest=np.log(hours["lowest_min"] + _VISIBILITY_OFFSET),
        runway=np.log(hours["runway_visual_range"].clip(25, 2000)).mask(
            hours["runway_visual_range"].isna() & hours["visibility_min"].notna(), np.log(2000)
        ),
        ceiling=np.log(hours["ceiling"].clip(upper=3000) + 30),
        pressure=hours[pressure],
        east=east,
        north=north,
    )


def held(readings: pd.DataFrame) -> pd.DataFrame:
    """Carry readings forward over short gaps. Nothing is ever carried back."""
    return readings.ffill(limit=HELD_HOURS)
