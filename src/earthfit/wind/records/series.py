"""Fields that have not been read yet, and their joining in time.

Times are ticks: seconds in a calendar whose months all have 31 days. Every model calendar fits
into it in order, and a tick's year and month are those of the file.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from earthfit.arrays import Floats, Integers, Mask
from earthfit.options import span_years
from earthfit.wind.records.places import Places

DAY = 86_400
MONTH = 31 * DAY
YEAR = 12 * MONTH
SEASONS = ("DJF", "MAM", "JJA", "SON", "ALL")

_NEIGHBOURS = 101
"""The steps whose median is the local step. A coarser stretch of half as many counts as gaps."""
_LONGEST_ROUND = 6 * 3600
"""A longer pause is a gap, even if it comes every day."""


def ticks_of(year: ArrayLike, month: ArrayLike, day: ArrayLike, second: ArrayLike) -> Integers:
    years, months, days, seconds = (np.asarray(v, np.int64) for v in (year, month, day, second))
    return years * YEAR + (months - 1) * MONTH + (days - 1) * DAY + seconds


def ticks_of_times(times: Any) -> Integers:
    """Convert NumPy's or cftime's times."""
    if times.dtype.kind != "M":
        parts = [(t.year, t.month, t.day, 3600 * t.hour + 60 * t.minute + t.second) for t in times]
        return ticks_of(*np.array(parts).T)
    months = times.astype("datetime64[M]")
    seconds = (times - months).astype("timedelta64[s]").astype(np.int64)
    return (months.astype(np.int64) + 1970 * 12) * MONTH + seconds


def season_of(ticks: Integers) -> Integers:
    """Return 0 for DJF to 3 for SON. December stays in its own calendar year."""
    return (ticks // MONTH + 1) % 12 // 3


def iso_times(ticks: Integers) -> np.ndarray:
    """Write ticks as ISO 8601 text, which can also hold a model's 30 February."""
    distinct, position = np.unique(ticks, return_inverse=True)
    texts = [
        f"{t // YEAR:04}-{t // MONTH % 12 + 1:02}-{t % MONTH // DAY + 1:02}T"
        f"{t % DAY // 3600:02}:{t % 3600 // 60:02}:{t % 60:02}"
        for t in distinct.tolist()
    ]
    return np.array(texts, object)[position]


def within(ticks: Integers, period: str) -> Mask:
    first, last = span_years(period)
    return (ticks >= first * YEAR) & (ticks < (last + 1) * YEAR)


def coverage(time: Floats, period: str, step: int) -> Floats:
    """Turn time by cell and season into shares of a period. The year has its worst season's."""
    first, last = span_years(period)
    # The shortest season of any calendar has 90 days.
    seasons = (90 * DAY if step < MONTH else 3 * MONTH) * (last - first + 1)
    if step > 3 * MONTH:
        return np.where(np.arange(5) < 4, 0, time / (4 * seasons))
    return np.column_stack([time[:, :4], time[:, :4].min(axis=1)]) / seasons


def durations_of(ticks: Integers, step: int) -> Floats:
    """Return the time that each tick stands for: up to the next, but not across a gap.

    So a year of 10-minute steps weighs no more than a year of hourly ones, and a night of
    three-hourly reports as much as a day of hourly ones.

    >>> hours = np.delete(np.r_[:300:3, 300:400], [20, 150])
    >>> np.unique_counts(durations_of(3600 * hours, 3600) / 3600)
    UniqueCountsResult(values=array([1., 3.]), counts=array([99, 99]))
    """
    steps = np.diff(ticks)
    if step >= DAY or len(steps) < _NEIGHBOURS:
        return np.full(len(ticks), float(step))
    from scipy.ndimage import median_filter

    steps = np.append(steps, steps[-1])
    own = np.minimum(median_filter(steps, _NEIGHBOURS), steps).clip(max=DAY)
    by_clock, scheduled = np.argsort(ticks % DAY, kind="stable"), np.empty_like(steps)
    scheduled[by_clock] = median_filter(steps[by_clock], _NEIGHBOURS)
    pause = np.where(scheduled <= _LONGEST_ROUND, np.minimum(scheduled, steps) - own, 0).clip(min=0)
    # Given to its start alone, a pause of every night would favour the evening's wind.
    return own + (pause + np.append(0, pause[:-1])) / 2


def span_of(ticks: Integers) -> str:
    return f"{ticks.min() // YEAR:04}-{ticks.max() // YEAR:04}"


def spans_of(ticks: Integers) -> str:
    """Name the stretches of years that have data.

    >>> spans_of(np.array([1995, 1996, 2098, 2099]) * YEAR)
    '1995-1996 and 2098-2099'
    """
    years = np.unique(ticks // YEAR)
    stretches = np.split(years, np.flatnonzero(np.diff(years) > 1) + 1)
    if len(stretches) > 3:
        return f"{span_of(ticks)}, with gaps"
    return " and ".join(span_of(stretch * YEAR) for stretch in stretches)


def step_of(ticks: Integers) -> int:
    """Return the usual step, with all that is near a day, a month or a year made exactly so."""
    steps = np.sort(np.diff(np.unique(ticks)))
    step = int(steps[(len(steps) - 1) // 2]) if len(steps) else 0
    if step >= 0.85 * DAY:
        # A step this long is taken for a mean's length, which gaps must not stretch.
        step = int(steps[len(steps) // 10])
    return next((unit for unit in (DAY, MONTH, YEAR) if 0.85 <= step / unit <= 1.15), step)


def step_in_words(step: int) -> str:
    named = {0: "a single time", 3600: "hourly", DAY: "daily", MONTH: "monthly", YEAR: "annual"}
    units = [(MONTH, "month"), (DAY, "day"), (3600, "hour"), (60, "minute"), (1, "second")]
    size, unit = next(pair for pair in units if max(step, 1) >= pair[0])
    return named.get(step, f"{step / size:.3g}-{unit}")


@dataclass(frozen=True, eq=False)
class Field:
    """One variable of one file, for one member and one height.

    Attributes
    ----------
    label
        The column, or the label along a dimension of members, that it comes from.
    stated
        Its member, model or scenario, where a column or a dimension gives them.
    attributes
        The file's global attributes.
    unpacked
        It comes from an archive, and lies in this machine's temporary folder.
    unit_from
        What gave the unit. A file may give it by the convention that its names follow.
    """

    source: str
    variable: str
    quantity: str
    height: float | None
    unit: str
    values: xr.Variable
    ticks: Integers
    places: Places
    label: str = ""
    stated: Mapping[str, str] = field(default_factory=dict)
    attributes: Mapping[str, Any] = field(default_factory=dict)
    unpacked: bool = False
    unit_from: Literal["file", "user", "guess"] = "file"

    @property
    def name(self) -> str:
        return f"{self.source}, {self.label}" if self.label else self.source

    @property
    def in_memory(self) -> bool:
        return bool(re.fullmatch(r"(dataset|table) \d+", self.source))

    @property
    def depth(self) -> int:
        """The steps that the file packs together, and so unpacks together."""
        chunks = self.values.encoding.get("preferred_chunks", {})
        return int(chunks.get("time", chunks.get("valid_time", 1)))

    @cached_property
    def step(self) -> int:
        return step_of(self.ticks)

    def read(self, rows: Integers, box: Mapping[str, slice] | None = None) -> np.ndarray:
        """Return values by row and cell."""
        in_order = np.array_equal(rows, np.arange(rows[0], rows[0] + len(rows)))
        index = {"time": slice(rows[0], rows[-1] + 1) if in_order else rows, **(box or {})}
        part = self.values.isel(index).compute().transpose("time", *self.places.frame.dims)
        return part.to_numpy().reshape(len(rows), -1)


class Series:
    """The fields of one variable, joined in time. Where they overlap, the later file counts.

    Attributes
    ----------
    ticks, field_of, row_of
        Each distinct time, in order, and where its values lie.
    repeats, coarser
        How many steps were repeated, and the fields left out for their longer time step.
    """

    def __init__(self, fields: Sequence[Field]) -> None:
        # Hourly and three-hourly files may be joined, but not daily and monthly ones.
        kinds = [int(f.step >= DAY) + int(f.step > DAY) + int(f.step >= YEAR) for f in fields]
        finest = min((kind for kind, f in zip(kinds, fields, strict=True) if f.step), default=0)
        self.coarser = [f for kind, f in zip(kinds, fields, strict=True) if kind > finest]
        self.fields = sorted(
            (f for f in fields if f not in self.coarser), key=lambda f: (-f.ticks.min(), f.name)
        )
        ticks = np.concatenate([f.ticks for f in self.fields])
        self.step = max(self.fields, key=lambda f: len(f.ticks)).step or step_of(ticks)
        # One file stamps a day at midnight, and the next at noon.
        if self.step in (DAY, MONTH, YEAR):
            ticks = ticks // self.step * self.step
        self.ticks, first = np.unique(ticks, return_index=True)
        starts = np.cumsum([0, *(len(f.ticks) for f in self.fields)])
        self.field_of = np.searchsorted(starts, first, side="right") - 1
        self.row_of = first - starts[self.field_of]
        self.repeats = len(ticks) - len(first)
        self.places = self.fields[-1].places
