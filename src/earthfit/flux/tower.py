"""One tower's record on a regular grid of whole days, in local standard time."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from earthfit.arrays import Floats, Integers, Mask, Times, run_lengths
from earthfit.flux.sun import SOLAR_CONSTANT, sine_of_elevation
from earthfit.language import tr

NIGHT_LIGHT = 10.0
"""W m-2. Below this it is night."""

CARBON_PER_MICROMOLE = 12.011e-6


class Site(NamedTuple):
    """Degrees north and east, and the hours that local standard time is ahead of UTC."""

    latitude: float | None = None
    longitude: float | None = None
    utc_offset: float | None = None

    def sun(self, times: Times) -> Floats:
        """Return the sine of the sun's elevation; NaN unless the site is fully known."""
        if self.latitude is None or self.longitude is None or self.utc_offset is None:
            return np.full(len(times), np.nan)
        return sine_of_elevation(times, self.latitude, self.longitude, self.utc_offset)


@dataclass(frozen=True)
class Tower:
    """Variables by name, in the units of `variables.VARIABLES`. One that is absent reads as NaN.

    Attributes
    ----------
    end
        The end of each interval. The first one starts at midnight, and the last ends there.
    """

    end: Times
    per_day: int
    columns: Mapping[str, Floats]
    site: Site

    def __len__(self) -> int:
        return len(self.end)

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name] if name in self.columns else np.full(len(self), np.nan)

    def has(self, name: str) -> bool:
        return name in self.columns and bool(np.isfinite(self.columns[name]).any())

    def with_columns(self, columns: Mapping[str, Floats]) -> Self:
        return replace(self, columns={**self.columns, **columns})

    def take(self, rows: slice) -> Self:
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, end=self.end[rows], columns=columns)

    @property
    def seconds(self) -> int:
        """The length of an interval."""
        return 86_400 // self.per_day

    @property
    def intervals(self) -> str:
        """What the rows are called."""
        return tr("hours") if self.per_day == 24 else tr("half-hours")

    @property
    def grams(self) -> float:
        """The g C m-2 that 1 umol m-2 s-1 adds up to in one interval."""
        return self.seconds * CARBON_PER_MICROMOLE

    @cached_property
    def middle(self) -> Times:
        return self.end - np.timedelta64(self.seconds // 2, "s")

    @cached_property
    def years(self) -> Integers:
        return self.middle.astype("datetime64[Y]").astype(np.int64) + 1970

    @cached_property
    def months(self) -> Integers:
        return self.middle.astype("datetime64[M]").astype(np.int64) % 12 + 1

    @cached_property
    def days(self) -> Integers:
        """Days since the record began."""
        return np.arange(len(self)) // self.per_day

    @cached_property
    def hours(self) -> Floats:
        """The time of day at the middle of each interval."""
        return (np.arange(len(self)) % self.per_day + 0.5) * 24 / self.per_day

    @cached_property
    def sun(self) -> Floats:
        return self.site.sun(self.middle)

    @cached_property
    def light(self) -> Floats:
        """Global radiation or, at a tower that has none, that at the top of the atmosphere."""
        return self["rg"] if self.has("rg") else SOLAR_CONSTANT * np.maximum(self.sun, 0)

    @cached_property
    def dark(self) -> Mask:
        """Night, or no radiation to tell."""
        return ~(self.light >= NIGHT_LIGHT)

    @cached_property
    def lacks_ustar(self) -> Mask:
        """Where u* is missing for so long that MDS would find no nights in its first window."""
        return run_lengths(np.isnan(self["ustar"])) > 14 * self.per_day

    def by_day(self, values: Floats | Mask) -> Floats:
        """Return each day's sum."""
        return np.reshape(values, (-1, self.per_day)).sum(axis=1, dtype=float)
