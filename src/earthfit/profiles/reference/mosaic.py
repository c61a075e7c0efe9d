"""Files on one horizontal grid, joined along time and pressure, and sampled at points."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from earthfit import cluster
from earthfit.arrays import Floats, Integers, Mask
from earthfit.language import mark
from earthfit.parallel import run_tasks
from earthfit.profiles.axes import Bracket, bracket, bracket_pressure
from earthfit.profiles.levels import is_gap
from earthfit.profiles.options import CollocateOptions
from earthfit.profiles.reference.fields import Field
from earthfit.profiles.reference.horizontal import Curvilinear, Rectilinear

HOUR = 3600.0

_LONGEST_STEP = 24 * HOUR
# Times stored as fractions of a day are a little off.
_SLACK = 1.05
_VISITS_AT_ONCE, _CLUSTER_TASKS = 2**16, 256


class Outcome(IntEnum):
    """How far a point got. Each value but the last names the check that stopped it."""

    OUTSIDE_THE_DOMAIN = 0
    OUTSIDE_THE_PERIOD = 1
    IN_A_TIME_GAP = 2
    NO_FIELD_WITHIN_AN_HOUR = 3
    OUTSIDE_THE_LEVELS = 4
    IN_A_LEVEL_GAP = 5
    NO_VALUE_IN_THE_REFERENCE = 6
    MATCHED = 7

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = (
    mark("outside the domain"),
    mark("outside the period"),
    mark("in a time gap"),
    mark("no field within an hour"),
    mark("outside the levels"),
    mark("between distant levels of the reference"),
    mark("no value in the reference"),
)


class Mosaic:
    """Where two files hold the same time and level, the first counts.

    Attributes
    ----------
    times, pressures
        All that any file holds, rising.
    """

    def __init__(self, layout: Rectilinear | Curvilinear, fields: Sequence[Field]) -> None:
        self.layout, self.fields = layout, fields
        self.times = np.unique(np.concatenate([field.times for field in fields]))
        self.pressures = np.unique(np.concatenate([field.pressures for field in fields]))
        shape = (len(self.times), len(self.pressures))
        self._owner, self._time, self._level = np.full((3, *shape), -1, np.int64)
        self._steps = np.full(len(self.times), np.inf)
        for number, field in reversed(list(enumerate(fields))):
            times = np.searchsorted(self.times, field.times)
            held = np.ix_(times, np.searchsorted(self.pressures, field.pressures))
            self._owner[held] = number
            self._time[held], self._level[held] = np.indices((len(times), len(field.pressures)))
            self._steps[times] = np.minimum(self._steps[times], field.step)
        # A file with a single time takes the step of the whole.
        self._steps[np.isinf(self._steps)] = np.diff(self.times).min(initial=np.inf)
        self._steps = self._steps.clip(max=_LONGEST_STEP)

    @property
    def overlaps(self) -> bool:
        held = sum(len(field.times) * len(field.pressures) for field in self.fields)
        return held > int(np.count_nonzero(self._owner >= 0))

    @property
    def is_portable(self) -> bool:
        return all(field.portable for field in self.fields)

    def sample(self, points: Floats, options: CollocateOptions) -> tuple[Floats, Integers]:
        """Return the temperature and the `Outcome` at `points`: (time, pressure, lat, lon)."""
        nearest = options.method == "nearest"
        when, outcome = self._locate_time(points[0], nearest, options.max_interval)
        level = bracket_pressure(self.pressures, points[1])
        rows, columns = self.layout.locate(points[2], points[3])
        apart = is_gap(self.pressures[level.lower], self.pressures[level.upper], options.max_gap)
        outcome[~level.inside & (outcome == Outcome.MATCHED)] = Outcome.OUTSIDE_THE_LEVELS
        outcome[apart & (outcome == Outcome.MATCHED)] = Outcome.IN_A_LEVEL_GAP
        outcome[~(rows.inside & columns.inside)] = Outcome.OUTSIDE_THE_DOMAIN

        # A visit is one point's need of one time at one level.
        point, time, pressure, weight = _visits(when, level, outcome == Outcome.MATCHED)
        owner, time, pressure = (a[time, pressure] for a in (self._owner, self._time, self._level))

        def read(own: Integers) -> Floats:
            row, row_weight = _corners(rows, point[own], nearest)
            column, column_weight = _corners(columns, point[own], nearest)
            at = time[own, None, None], pressure[own, None, None], row[..., None], column[:, None]
            nodes = fields[owner[own[0]]].read(*at, 1 if remote else options.jobs)
            return (nodes * row_weight[..., None] * column_weight[:, None]).sum(axis=(1, 2))

        fields, remote = self.fields, self.is_portable and cluster.is_connected()
        size = len(point) // _CLUSTER_TASKS + 1 if remote else _VISITS_AT_ONCE
        batches = _batches(fields, owner, time, pressure, size)
        visited = np.full(len(point), np.nan)
        parts = run_tasks(read, batches, jobs=1, label="Matching", portable=remote)
        for own, part in zip(batches, parts, strict=True):
            visited[own] = part
        values = np.bincount(point, weight * visited, len(outcome)).astype(np.float64)
        values[outcome != Outcome.MATCHED] = np.nan
        outcome[np.isnan(values) & (outcome == Outcome.MATCHED)] = Outcome.NO_VALUE_IN_THE_REFERENCE
        return values, outcome

    def _locate_time(
        self, times: Floats, nearest: bool, max_interval: float | None
    ) -> tuple[Bracket, Integers]:
        when = bracket(self.times, times, 0.0)
        steps = (
            self._steps if max_interval is None else np.full_like(self._steps, max_interval * HOUR)
        )
        width = self.times[when.upper] - self.times[when.lower]
        in_gap = width > _SLACK * np.maximum(steps[when.lower], steps[when.upper])
        outcome = np.select(
            [~when.inside, in_gap],
            [Outcome.OUTSIDE_THE_PERIOD, Outcome.IN_A_TIME_GAP],
            Outcome.MATCHED,
        )
        if not nearest:
            return when, outcome
        when = when.nearest()
        distance = abs(times - self.times[when.lower])
        # Beside a gap, a field counts only as far as it would be nearest in a complete record.
        outcome[distance <= np.minimum(HOUR, steps[when.lower] / 2)] = Outcome.MATCHED
        outcome[(outcome == Outcome.MATCHED) & (distance > HOUR)] = Outcome.NO_FIELD_WITHIN_AN_HOUR
        return when, outcome


def _visits(
    when: Bracket, level: Bracket, wanted: Mask
) -> tuple[Integers, Integers, Integers, Floats]:
    """Return the point, time, level and weight of each field that counts towards a point."""
    parts = []
    for time, time_weight in [(when.lower, 1 - when.weight), (when.upper, when.weight)]:
        for pressure, level_weight in [
            (level.lower, 1 - level.weight),
            (level.upper, level.weight),
        ]:
            weight = time_weight * level_weight
            point = np.flatnonzero(wanted & (weight > 0))
            parts.append((point, time[point], pressure[point], weight[point]))
    points, times, pressures, weights = map(np.concatenate, zip(*parts, strict=True))
    return points, times, pressures, weights


def _batches(
    fields: Sequence[Field], owner: Integers, time: Integers, level: Integers, size: int
) -> list[Integers]:
    """Deal the visits into batches of about `size`, each of one file. No two share a chunk."""
    held = np.flatnonzero(owner >= 0)
    if not len(held):
        return []
    times, levels = np.array([field.slab for field in fields])[owner[held]].T
    keys = np.array([level[held] // levels, time[held] // times, owner[held]])
    order = np.lexsort(keys)
    changes = np.diff(keys[:, order]) != 0
    starts = np.flatnonzero(changes.any(axis=0)) + 1
    is_cut = changes[-1, starts - 1] | (np.diff(starts // size, prepend=0) > 0)
    return np.split(held[order], starts[is_cut])


def _corners(axis: Bracket, points: Integers, nearest: bool) -> tuple[Integers, Floats]:
    """Return the indices (point, corner) along a horizontal axis, and their weights."""
    around = Bracket._make(part[points] for part in axis)
    if nearest:
        return around.nearest().lower[:, None], np.ones((len(points), 1))
    weights = np.column_stack([1 - around.weight, around.weight])
    return np.column_stack([around.lower, around.upper]), weights
