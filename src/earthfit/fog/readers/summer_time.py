"""Notice a clock with daylight saving. Read as standard time, it is an hour off all summer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from earthfit.arrays import Floats, Integers, Mask, Times
from earthfit.errors import InputError
from earthfit.fog.readers.batch import Batch, Doubted
from earthfit.io.times import offsets_in

# One zone for each calendar and hour of change, and the odds that it takes. Each zone is another
# chance to be wrong, so those that few tables are in take more.
_ZONES = dict.fromkeys(["Europe/Berlin", "Europe/London", "America/New_York"], 100) | dict.fromkeys(
    ["Europe/Helsinki", "America/Mexico_City", "America/Sao_Paulo", "America/Santiago",
     "Australia/Sydney", "Pacific/Auckland", "Asia/Jerusalem", "Asia/Tehran"], 2000,
)  # fmt: skip
_MOVED_ODDS = 50
_FILLED_SHARE = 0.2
"""How often a clock with daylight saving has a report in the hour that it skips, at a guess."""

_DAYS_COMPARED, _LEAST_DAYS = 21, 10
_LONGEST_STEP = 3
_SCHEDULE_HOURS = 72
_SEASONAL_DRIFT = 0.15
"""Hours by which the season itself moves the daily cycle between the weeks that are compared."""

_MOST_SCATTER = 0.05
"""Squared radians. A daily cycle whose phase is less sure, as at sea, may be mere weather."""


def refuse_summer_time(batches: Sequence[Batch]) -> None:
    """Refuse a station whose doubted clocks repeat or skip an hour, or whose days jump by one."""
    doubted = [(batch, batch.doubted) for batch in batches if batch.doubted]
    for batch, clock in doubted:
        if found := _set_back(clock.times):
            raise _refusal(batch.source, clock, *found)
    if not doubted:
        return
    seconds = np.concatenate([clock.times for _, clock in doubted]).astype("datetime64[s]")
    air, visibility = (
        np.concatenate([batch.column(name) for batch, _ in doubted])
        for name in ("air_temperature", "visibility_min")
    )
    if found := _likely_zone(seconds.astype(np.int64) / 3600, air, visibility):
        first, clock = doubted[0]
        source = first.source if len(doubted) == 1 else f"The record that {first.source} is part of"
        raise _refusal(source, clock, *found)


def _refusal(source: str, clock: Doubted, sign: str, zone: str) -> InputError:
    return InputError(
        f"{source} {sign}, so its clock seems to follow daylight saving. Name its zone, as in "
        f"{clock.remedy} {zone}; or, if it keeps one time all year, pass --clock local or "
        "--clock utc."
    )


def _set_back(times: Times) -> tuple[str, str] | None:
    """Return a time that stands twice, and the zone, if most that do are where one is set back."""
    twice = times[pd.Index(times).duplicated()]
    hours = twice.astype("datetime64[h]").astype(np.int64)
    if not len(hours):
        return None
    start, best, found = int(hours.min() // 24 * 24), 0, None
    for zone in _ZONES:
        changes, steps = _changes(zone, start, int(hours.max() - start) // 24 + 1)
        repeated = start + changes[steps < 0]
        # Stamps for the end of an hour repeat the next one.
        exact, near = np.isin(hours, repeated), np.isin(hours, repeated[:, None] + [-1, 0, 1])
        if 2 * near.sum() > len(hours) and (fit := near.sum() + exact.sum()) > best:
            best, found = fit, (f"has {pd.Timestamp(twice[near][0]):%Y-%m-%d %H:%M} twice", zone)
    return found


def _likely_zone(hours: Floats, air: Floats, visibility: Floats) -> tuple[str, str] | None:
    """Return the sign of daylight saving, and the zone whose changes show it best, if any does."""
    start = int(hours.min() // 24 * 24)
    hours = hours - start
    days = int(hours.max() // 24) + 1
    reported = np.bincount(hours[np.isfinite(air) | np.isfinite(visibility)].astype(int)) > 0
    cycles = _daily_cycles(hours[np.isfinite(air)], air[np.isfinite(air)], days)
    best, found = 0.0, None
    for zone, least_odds in _ZONES.items():
        changes, steps = _changes(zone, start, days)
        by_gaps, gaps = _gap_evidence(reported, changes[steps > 0])
        by_schedule = _schedule_evidence(reported, changes, steps)
        evidence = by_gaps + by_schedule + _cycle_evidence(cycles, changes // 24, steps)
        evidence -= np.log(least_odds)
        if evidence > best:
            sign = "has a daily cycle of temperature that jumps an hour each spring and autumn"
            if by_schedule:
                sign = "has reports whose hours move by one in spring or autumn"
            if by_gaps:
                sign = f"has no report at {pd.Timestamp(start + gaps[0], unit='h'):%Y-%m-%d %H:%M}"
            best, found = evidence, (sign, zone)
    return found


def _changes(zone: str, start: int, days: int) -> tuple[Integers, Floats]:
    """Return the hours since `start` that a zone skips (step 1) or repeats (step -1)."""

    def offsets(hours: Integers) -> Floats:
        times = (start + hours).astype("datetime64[h]").astype("datetime64[s]")
        return offsets_in(zone, times, np.full(len(times), np.nan))

    noons = 24 * np.arange(-1, days + 1) + 12
    steps = np.diff(offsets(noons))
    nights = noons[:-1][abs(steps) == 1, None] + np.arange(24)
    odd = np.isnan(offsets(nights.ravel())).reshape(nights.shape)
    return nights[:, 0] + odd.argmax(axis=1), steps[abs(steps) == 1]


def _gap_evidence(reported: Mask, skipped: Integers) -> tuple[float, Integers]:
    """Return the log odds that gaps at the `skipped` hours are no chance, and those gaps."""
    flanked = np.flatnonzero(reported[:-2] & reported[2:]) + 1
    told, gaps = flanked[np.isin(flanked, skipped)], flanked[~reported[flanked]]
    own = np.intersect1d(told, gaps)
    if not len(own):
        return 0, own
    # A station may miss the same hour every night, or every Sunday.
    others, cases = (
        np.bincount(hours % (7 * 24), minlength=7 * 24)[own % (7 * 24)]
        for hours in (np.setdiff1d(gaps, own), flanked)
    )
    chances = np.maximum(others / cases, len(gaps) / len(flanked))
    return max(0, (len(told) - len(own)) * np.log(_FILLED_SHARE) - np.log(chances).sum()), own


def _schedule_evidence(reported: Mask, changes: Integers, steps: Floats) -> float:
    """Return the log odds from reports, such as 3-hourly ones, whose hours move with the clock."""
    margin, moved = _SCHEDULE_HOURS + 24, 0
    padded, within = np.pad(reported, margin), changes < len(reported)
    for change, step in zip(changes[within], steps[within].astype(int), strict=True):
        around = padded[margin + change - _SCHEDULE_HOURS : margin + change + _SCHEDULE_HOURS]
        before, after = around.reshape(2, -1, 24).mean(axis=1) > 0.5
        misfits = {turn: np.sum(np.roll(before, turn) != after) for turn in (step, 0, -step)}
        moved += misfits[step] == 0 and min(misfits[0], misfits[-step]) >= 4
    # Limited, so that the temperature can overrule a station that keeps local office hours.
    return np.log(_MOVED_ODDS) * min(moved, 2)


def _daily_cycles(hours: Floats, air: Floats, days: int) -> NDArray[np.complex128]:
    """Return each day's first two harmonics of the warming, as complex numbers: (harmonic, day)."""
    hours, first = np.unique(hours, return_index=True)
    close = np.diff(hours) <= _LONGEST_STEP
    middle, warming = (hours[1:] + hours[:-1])[close] / 2, np.diff(air[first])[close].clip(-8, 8)
    cycles = np.zeros((2, days), complex)
    for harmonic, cycle in enumerate(cycles, start=1):
        terms = warming * np.exp(1j * harmonic * middle * np.pi / 12)
        np.add.at(cycle, middle.astype(int) // 24, terms)
    return cycles


def _cycle_evidence(cycles: NDArray[np.complex128], days: Integers, steps: Floats) -> float:
    """Return the log odds that the daily cycle moves by the `steps` on these `days`, or stays."""
    weight = weighted = 0.0
    for harmonic, cycle in enumerate(cycles, start=1):
        per_radian = 12 / np.pi / harmonic
        for day, step in zip(days.clip(min=0), steps, strict=True):
            before = cycle[max(day - _DAYS_COMPARED, 0) : day]
            after = cycle[day + 1 :][:_DAYS_COMPARED]
            if min(np.count_nonzero(before), np.count_nonzero(after)) < _LEAST_DAYS:
                continue
            scatter = sum(np.sum((side / side.sum()).imag ** 2) for side in (before, after))
            if scatter <= _MOST_SCATTER:
                precision = 1 / (scatter * per_radian**2 + _SEASONAL_DRIFT**2)
                weight += precision
                weighted += precision * step * per_radian * np.angle(after.sum() / before.sum())
    return (weighted - weight / 2) / (1 + weight * _SEASONAL_DRIFT**2)
