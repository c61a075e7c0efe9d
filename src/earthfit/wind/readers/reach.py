"""What a source reaches: the cells that are asked for, and its stretches of time."""

import numpy as np

from earthfit.arrays import Integers
from earthfit.errors import InputError
from earthfit.language import mark, tr
from earthfit.report.wording import listed
from earthfit.wind.readers.members import Member
from earthfit.wind.records.chunks import Signal
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import DAY, YEAR, step_in_words, within


def cells_for(
    signal: Signal, member: Member, targets: Places, limit: float | None, notes: list[str]
) -> Integers:
    """Find a source's cell for each target, and refuse a source that reaches none."""
    cells, distance = signal.places.nearest(targets, limit)
    wanted = targets.frame.to_numpy().ravel()
    if (cells < 0).all():
        raise InputError(
            f"{targets} lies outside the domain of {member} ({signal.places}): the nearest cell "
            f"is {distance.min():,.0f} km away. Pass --exclude or --max-distance."
        )
    if outside := np.count_nonzero(wanted & (cells < 0)):
        note = mark("{member}: its grid does not reach {outside:,} of the {total:,} cells.")
        notes.append(tr(note, member=member, outside=outside, total=wanted.sum()))
    if (farthest := distance[cells >= 0].max()) > 0.05:
        note = mark("{member}: read at the nearest cells, up to {farthest:,.1f} km away.")
        notes.append(tr(note, member=member, farthest=farthest))
    return cells


def note_joins(signal: Signal, member: Member, notes: list[str]) -> None:
    """Say what joining a source's files met with."""
    series = signal.parts[0]
    if series.repeats:
        note = mark("{member}: files overlap in {count:,} steps, where the later one counts.")
        notes.append(tr(note, member=member, count=series.repeats))
    if series.coarser:
        names = listed(field.name for field in series.coarser)
        notes.append(tr("Files with a longer time step are not used: {names}.", names=names))
    if len(steps := _steps(signal)) > 1:
        note = mark("{member}: the time step changes ({steps}); each value counts for its length.")
        notes.append(tr(note, member=member, steps=listed(map(step_in_words, steps))))
    # A tick's months have 31 days, so the end of February is a leap of four.
    spans = [signal.ticks[within(signal.ticks, period)] for period in signal.periods]
    longest = max(1.5 * signal.step, 10 * DAY)
    gaps = [tick for own in spans or [signal.ticks] for tick in own[:-1][np.diff(own) > longest]]
    if gaps:
        years = listed(tick // YEAR for tick in gaps)
        notes.append(
            tr("{member}: data break off in {years}, and resume later.", member=member, years=years)
        )


def _steps(signal: Signal) -> list[int]:
    """Return the time steps that each fill a noticeable part of a record, to the minute."""
    minutes = np.round(signal.read_durations / 60).astype(int)
    # A value at the edge of a pause counts for a part of it, which is no step of the record.
    whole = signal.read_durations * (signal.read_durations == np.diff(signal.read_ticks, append=0))
    time = np.bincount(minutes, whole) if signal.parts[0].step < DAY else np.zeros(0)
    return (60 * np.flatnonzero(time > 0.02 * time.sum())).tolist()
