"""What each reader hands over: the reports of one table or file, not yet checked or merged."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from earthfit.arrays import Floats, Times
from earthfit.fog.station import UNNAMED, station_key
from earthfit.io.reading import Account
from earthfit.language import mark

FLAGGED = -77773
"""Stands for a value that its source calls erroneous, until gross errors are counted."""


class Doubted(NamedTuple):
    """Times as written in a clock that nothing vouches for, and the flags that name its zone."""

    times: Times
    remedy: str


@dataclass(frozen=True)
class Batch:
    """The reports of one station in one source.

    Attributes
    ----------
    times
        In UTC.
    values
        By variable, in the variable's own unit.
    floor
        The upper bound of the format's lowest class of visibility, or 0.
    utc_offset
        Of the station's standard time, in hours, where it is known.
    zoned
        False if the times had no zone, and were taken as they are written.
    """

    source: str
    station: str
    times: Times
    values: Mapping[str, Floats]
    floor: int = 0
    utc_offset: float | None = None
    zoned: bool = True
    doubted: Doubted | None = None

    def column(self, variable: str) -> Floats:
        return self.values.get(variable, np.broadcast_to(np.nan, len(self.times)))


@dataclass
class Haul(Account):
    """The batches read so far.

    Attributes
    ----------
    dropped
        The number of rows or values that were left out, by station and reason.
    rows
        The number of rows that were read, by station.
    headers, found
        The names of all columns, and the variables that some column held.
    zone_used, kept_in_utc
        Whether --time-zone placed some table, and one that it might have been meant for instead.
    own_formats
        While neighbours are read, the formats of the station itself.
    filling
        The variables for which --unit is only for the tables that state none.
    filled, replaced
        The variables for which --unit was used where a table stated none, and where one did.
    overruled
        A format with units of its own, which --unit replaced.
    unnamed
        What to call the station of a table that names none.
    """

    batches: list[Batch] = field(default_factory=list)
    dropped: Counter[tuple[str, str]] = field(default_factory=Counter)
    rows: Counter[str] = field(default_factory=Counter)
    headers: set[str] = field(default_factory=set)
    found: set[str] = field(default_factory=set)
    zone_used: bool = False
    kept_in_utc: str = ""
    own_formats: Collection[str] | None = None
    filling: Collection[str] = ()
    filled: set[str] = field(default_factory=set)
    replaced: set[str] = field(default_factory=set)
    overruled: str = ""
    unnamed: str = UNNAMED
    spellings: dict[str, str] = field(default_factory=dict)

    def spelled(self, station: str) -> str:
        """Return a station's name as it was first written, so that its spellings merge."""
        name = re.sub(r"^(\d+)[.,]0+$", r"\1", station)
        # NOAA writes one station's number with and without a hyphen.
        name = re.sub(r"^(\w\d{5})(\d{5})$", r"\1-\2", name)
        return self.spellings.setdefault(station_key(name), name)

    def keep(self, station: str, rows: int, unfit: Mapping[str, NDArray[Any]]) -> NDArray[Any]:
        """Count a station's `rows`, and those `unfit` by reason. Return which rows are fit."""
        self.rows[station] += rows
        fit = np.ones(rows, bool)
        for reason, marked in unfit.items():
            self.dropped[station, reason] += int(np.sum(fit & marked))
            fit &= ~marked
        return fit


SUMMARIES = mark("rows that sum up a day or month")
CLOCK_CHANGED = mark("rows in an hour that daylight saving repeats or skips")
UNTIMED = mark("rows without a time")
