"""Bring a table's stamps to the ends of its intervals in local standard time, and check them."""

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Times
from earthfit.errors import InputError
from earthfit.flux.options import ReadOptions
from earthfit.flux.readers.pieces import Piece
from earthfit.flux.tower import Site
from earthfit.io.times import offsets_in
from earthfit.language import mark, tr
from earthfit.zones import zone_of

HALF_HOUR, HOUR = 1800, 3600
_TO_END = {"start": 1.0, "middle": 0.5, "end": 0.0}
_ENDS_BY_FORMAT = ("EddyPro full output", "Campbell TOA5")
_TOLERATED_MINUTES, _OVERRULED_MINUTES = 45, 150
_DAYS_TO_JUDGE = 10
_BY_PATTERN = {
    "end": mark("A stamp is taken as the end of its interval, as is usual (see --stamp)."),
    "start": mark("The stamps' pattern shows that each starts its interval (see --stamp)."),
    "middle": mark("The stamps' pattern shows that each is its interval's middle (see --stamp)."),
}
_BY_SUN = {
    "end": mark("The sun shows that a stamp ends its interval (see --stamp)."),
    "start": mark("The sun shows that a stamp starts its interval (see --stamp)."),
}


def interval_seconds(times: Times) -> int:
    """Return the commonest step between stamps, to the minute where it is one or more."""
    steps = np.diff(np.unique(times[~np.isnat(times)])).astype("timedelta64[s]").astype(np.int64)
    if not len(steps):
        return HALF_HOUR
    sizes, counts = np.unique(
        np.where(steps > 45, (steps + 30) // 60 * 60, steps), return_counts=True
    )
    return int(sizes[counts.argmax()])


def interval_ends(piece: Piece, site: Site, options: ReadOptions) -> Times:
    """Return the end of each row's interval; NaT for a row without a time."""
    step = interval_seconds(piece.stamps.times)
    times = _local(piece, site, options.time_zone)
    point = options.stamp or piece.point
    guess = point or _by_layout(piece, step)

    def lags(point: str) -> pd.Series:
        return _radiation_lags(piece, times + _seconds((_TO_END[point] - 0.5) * step), site, step)

    late, reason = lags(guess), _BY_PATTERN[guess]
    if not point and guess != "middle" and len(late) >= _DAYS_TO_JUDGE and step >= HALF_HOUR:
        other = "start" if guess == "end" else "end"
        # A sensor that is not quite level shifts the light by minutes, so it takes a clear gain.
        if abs(lags(other).median()) < min(step / 120, abs(late.median()) - step / 180):
            guess, late, reason = other, lags(other), _BY_SUN[other]
    if not point:
        piece.note(tr(reason))
    if len(late) >= _DAYS_TO_JUDGE:
        _judge(piece, late, insisted=options.time_zone is not None)
    elif None in site and (site.utc_offset is not None or not is_universal(piece, options)):
        _refuse_sun_at_night(piece, times)
    return times + _seconds(_TO_END[guess] * step)


def _seconds(count: float) -> np.timedelta64:
    return np.timedelta64(round(count), "s")


def _by_layout(piece: Piece, step: int) -> str:
    times = piece.stamps.times[~np.isnat(piece.stamps.times)]
    clock = (times - times.astype("datetime64[D]")).astype("timedelta64[s]").astype(np.int64)
    if piece.format in _ENDS_BY_FORMAT or not len(times):
        return "end"
    if np.mean(clock % step == step // 2) > 0.9:
        return "middle"
    whole_days = clock[times.argmin()] == 0 and clock[times.argmax()] == 86_400 - step
    return "start" if whole_days else "end"


def is_universal(piece: Piece, options: ReadOptions) -> bool:
    """Tell whether the stamps are in UTC, by their own word or the user's."""
    said = str(zone_of(options.time_zone)).endswith(("UTC", "GMT")) if options.time_zone else False
    return said or bool(np.all(piece.stamps.offsets[~np.isnat(piece.stamps.times)] == 0))


def _local(piece: Piece, site: Site, time_zone: str | None) -> Times:
    stamps = piece.stamps
    offsets = stamps.offsets
    if time_zone:
        offsets = offsets_in(time_zone, stamps.times, offsets)
    elif np.isnan(offsets).all():
        return stamps.times
    standard = np.fmin.reduce(offsets) if site.utc_offset is None else site.utc_offset
    if np.any(abs(offsets - standard) > 0):
        piece.note(
            tr("The stamps were moved to local standard time, UTC{hours:+g}.", hours=standard)
        )
    shift = (standard - (offsets if time_zone else np.nan_to_num(offsets, nan=standard))) * 3600
    return stamps.times + np.round(shift) * np.timedelta64(1, "s")


def _radiation_lags(piece: Piece, middle: Times, site: Site, step: int) -> pd.Series:
    """Return, by month, the minutes by which each day's light follows the sun.

    A day's phase is that of its light, capped at a low level, so that dawn and dusk decide and
    afternoon clouds do not.
    """
    light = _light(piece)
    if light is None or None in site:
        return pd.Series()
    known = np.isfinite(light) & ~np.isnat(middle)
    times, first = np.unique(middle[known], return_index=True)
    light, sun = light[known][first], site.sun(times)
    days, day = np.unique(times.astype("datetime64[D]"), return_inverse=True)
    turn = np.exp(2j * np.pi * ((times - days[day]) / np.timedelta64(1, "D")))

    def phase(values: Floats) -> Floats:
        brightest = np.zeros(len(days))
        np.maximum.at(brightest, day, values)
        lit = np.clip(values / np.maximum(0.2 * brightest[day], 1e-9), 0, 1) * turn
        return (np.bincount(day, lit.real) + 1j * np.bincount(day, lit.imag)) * step / 86_400

    measured, expected = phase(light), phase(sun)
    # Polar days and nights have no dawn to go by.
    usable = (np.bincount(day) >= 86_400 // step) & (abs(measured) > 0.15) & (abs(expected) > 0.15)
    minutes = np.angle(measured[usable] / expected[usable]) * 720 / np.pi
    return pd.Series(minutes, days[usable].astype("datetime64[M]").astype(str))


def _judge(piece: Piece, late: pd.Series, *, insisted: bool) -> None:
    overall, by_month = late.median(), late.groupby(level=0).agg(["median", "size"])
    monthly = by_month.loc[by_month["size"] >= _DAYS_TO_JUDGE, "median"]
    astray = monthly[abs(monthly) >= _TOLERATED_MINUTES]
    if abs(overall) < _TOLERATED_MINUTES and len(astray) < 2:
        minutes = max(abs(overall), 1)
        piece.note(
            tr("The radiation follows the sun to within {minutes:.0f} min.", minutes=minutes)
        )
        if minutes > 20:
            piece.note(tr("That is a large lag: check what the stamps mark (see --stamp)."))
        return
    in_part = 2 <= len(astray) < len(monthly) - 1
    lag = astray.median() if in_part else overall
    when = f" in {len(astray)} months from {astray.index[0]} on" if in_part else ""
    side = "behind" if lag > 0 else "ahead of"
    found = f"the radiation is {abs(lag) / 60:.1f} h {side} the sun{when}"
    if insisted and abs(lag) < _OVERRULED_MINUTES:
        piece.note(
            tr(
                "The radiation is {hours:.1f} h out of step with the sun, but "
                "--time-zone is followed.",
                hours=abs(lag) / 60,
            )
        )
        return
    advice = (
        "If the clock follows daylight saving, name its zone, as in --time-zone Europe/Berlin"
        if in_part
        else "Check --longitude (west is negative) and --utc-offset. If the clock is not local "
        "standard time, name it, as in --time-zone UTC"
    )
    escape = " Any --time-zone overrules this check." if abs(lag) < _OVERRULED_MINUTES else ""
    raise InputError(f"{piece.name}: {found}. {advice}.{escape}")


def _refuse_sun_at_night(piece: Piece, times: Times) -> None:
    """Stop at a clock that cannot be local time anywhere."""
    light = _light(piece)
    if light is None:
        return
    by_hour = pd.Series(light).groupby(pd.DatetimeIndex(times).hour).agg(["mean", "count"])
    if len(by_hour) < 24 or by_hour["count"].min() < _DAYS_TO_JUDGE:
        return
    mean = by_hour["mean"]
    if mean.max() > 2 * mean.min() + 20 and not 8 <= mean.idxmax() <= 16:
        raise InputError(
            f"{piece.name}: the radiation peaks at about {mean.idxmax():.0f}:00, so the clock is "
            "not local time. Name both, as in --time-zone UTC --utc-offset 10."
        )


def _light(piece: Piece) -> Floats | None:
    return next((piece.columns[n].values for n in ("rg", "par") if n in piece.columns), None)
