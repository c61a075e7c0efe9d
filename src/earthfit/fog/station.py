"""A station's reports, and the hours that they stand for."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Integers
from earthfit.errors import InputError
from earthfit.fog.variables import PRESSURES
from earthfit.io.text import key
from earthfit.language import mark, tr

UNNAMED = "unnamed"
HOUR = pd.Timedelta(hours=1)
HOUR_RULE = mark(
    "Each full hour takes the latest report at that hour or in the 59 minutes before it, so that "
    "special reports, which cluster in bad weather, count no more than routine ones. An hour "
    "without a report is unobserved."
)
_HOURS_AROUND, _SPARSE_SHARE = 25, 0.02
VISIBILITIES = ["visibility_min", "visibility_max", "lowest_min", "lowest_max"]
"""The columns of `Station.hours` by which a forecast is verified."""

# What belongs to one reading is never taken from different reports.
_READ_TOGETHER = {
    "visibility_min": ["visibility_max", "runway_visual_range"],
    "wind_speed": ["wind_direction"],
}


@dataclass(frozen=True)
class Station:
    """The merged record of one station.

    Attributes
    ----------
    reports
        By time in UTC, with a column for each of the `VARIABLES`.
    utc_offset
        Hours by which its standard time is ahead of UTC, where that is known.
    zoned
        False if some times had no zone, and may not be UTC.
    floor
        The upper bound of the lowest class of visibility that its format has, or 0.
    rows, rows_with_visibility
        The number of rows in its files, before any was cleaned or merged.
    dropped
        The number of rows or values that were left out, by reason.
    """

    name: str
    reports: pd.DataFrame
    utc_offset: float | None
    zoned: bool
    floor: int
    rows: int
    rows_with_visibility: int
    dropped: dict[str, int]

    @property
    def label(self) -> str:
        """Name the station in an error message."""
        return "the station" if self.name == UNNAMED else f"station {self.name}"

    @property
    def clock(self) -> str:
        """Name the time in which reports are indexed."""
        return clock_name(zoned=self.zoned)

    @property
    def zone(self) -> str:
        """Name the time in which hours of the day are given."""
        return f"UTC{self.utc_offset:+g}" if self.utc_offset else self.clock

    def moment(self, time: pd.Timestamp) -> str:
        """Print a time of the record, with its clock."""
        return f"{time:%Y-%m-%d %H:%M} {self.clock}"

    def has(self, variable: str) -> bool:
        return bool(self.reports[variable].notna().any())

    def require_visibility(self) -> None:
        if not self.has("visibility_min"):
            raise InputError(
                f"There is no visibility in the {len(self.reports):,} reports of {self.label}, so "
                "there is no fog to count. Use a station that measures it or, if a column holds "
                "it, pass --column visibility=HEADER."
            )

    def until(self, time: pd.Timestamp) -> Self:
        """Return the record as it stood at `time`."""
        return replace(self, reports=self.reports.loc[:time])

    def between(self, first: pd.Timestamp, last: pd.Timestamp) -> Self:
        return replace(self, reports=self.reports.loc[first:last])

    @cached_property
    def hours(self) -> pd.DataFrame:
        """The hours that have a report, by `HOUR_RULE`.

        `lowest_min` and `lowest_max` bound the lowest visibility in all of an hour's reports.
        """
        reports = self.reports.set_axis(self.reports.index.ceil("h"))
        hours = reports
        if not reports.index.is_unique:
            hours = reports.groupby(level=0).last()
            hours["fog_reported"] = reports["fog_reported"].groupby(level=0).max()
            for leader, followers in _READ_TOGETHER.items():
                read = reports.loc[reports[leader].notna(), followers]
                latest = read[~read.index.duplicated(keep="last")].reindex(hours.index)
                hours[followers] = latest.mask(hours[leader].isna(), hours[followers], axis=0)
        lowest = reports[["visibility_min", "visibility_max"]].groupby(level=0).min()
        return hours.assign(
            lowest_min=lowest["visibility_min"], lowest_max=lowest["visibility_max"]
        )

    @cached_property
    def step(self) -> int:
        """The usual number of hours from one observed hour to the next."""
        seen = self.hours.index[self.hours["visibility_min"].notna()]
        return int(np.median(np.diff(seen) / HOUR)) if len(seen) > 1 else 1

    def steps_at(self, times: pd.DatetimeIndex) -> Integers:
        """Return the usual hours between reports around each of `times`: schedules change."""
        seen = self.hours.index[self.hours["visibility_min"].notna()].to_series()
        gaps = (seen.diff() / HOUR).rolling(_HOURS_AROUND, center=True, min_periods=1)
        return gaps.quantile(0.5, "lower").reindex(times).fillna(1).to_numpy(int)

    def sparseness(self, times: pd.DatetimeIndex) -> dict[str, float]:
        """Return the `share` of `times` without hourly reports and their `step`; nothing if few."""
        steps = self.steps_at(times)
        sparse = steps > 1
        if sparse.mean() <= _SPARSE_SHARE:
            return {}
        return {"share": sparse.mean(), "step": np.median(steps[sparse])}

    @property
    def pressure(self) -> str:
        """The kind of pressure that most hours have."""
        return str(self.hours[list(PRESSURES)].count().idxmax())

    def local(self, times: pd.DatetimeIndex) -> pd.DatetimeIndex:
        """Turn times in UTC into the station's standard time."""
        return times + HOUR * (self.utc_offset or 0)


def station_key(name: str) -> str:
    """Reduce a name so that letter case, punctuation and leading zeros do not count."""
    return key(name).lstrip("0") or name


def clock_name(*, zoned: bool) -> str:
    """Times whose zone is unknown stay as they are written, and must not be called UTC."""
    return "UTC" if zoned else tr("file time")


def stamped(times: pd.DatetimeIndex, *, zoned: bool) -> pd.DatetimeIndex:
    """Mark times as UTC for a table, unless their zone is unknown."""
    return times.tz_localize("UTC") if zoned else times


def iso_time(time: pd.Timestamp, *, zoned: bool) -> str:
    return time.isoformat() + "Z" * zoned


def called(name: str) -> str:
    """Name a station in a report."""
    return tr("the station") if name == UNNAMED else tr("station {name}", name=name)
