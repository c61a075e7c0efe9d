"""Catch a unit or a sign that changes within one file, or from one file to the next."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.flux.readers.carbon import night_and_day
from earthfit.flux.readers.pieces import Piece
from earthfit.flux.variables import CARBON, saturation_pressure, vapour_deficit

_DAYS = 7
_REACH = pd.Timedelta(days=30)
# Nights on each side of a seam, how many of them all must keep their side's sign, and the least
# flux. A strong respiration shows its sign sooner than a weak one.
_MIRRORS = ((10, 17, 0.15), (5, 10, 0.5))
# Milligrams are 23 times smaller than micromoles, and grams of carbon in a half-hour 46 times.
_JUMP = 12
_COLDER = 4.0


def refuse_breaks(
    table: pd.DataFrame, step: int, pieces: Sequence[Piece], uptake: str | None, units: set[str]
) -> None:
    """Stop if a stretch of the finished `table` cannot be right. What the user gave stands."""
    table = table.reindex(columns=["ta", "rh", "vpd", "rg", "nee"])
    hours = (table.index.hour + table.index.minute / 60).to_numpy()
    nee = table["nee"]
    night, day = (nee.where(rows) for rows in night_and_day(table["rg"].to_numpy(), hours))
    for name, suspect in _weather_suspects(table, step).items():
        if suspect.any() and name not in units:
            raise _break(f"In {suspect.idxmax()}", name, "unit", "than in the rest of the record")
    # Tillage, rain or a thaw can multiply the flux overnight, but a unit multiplies its noise too.
    sizes = [_daily(abs(each)) for each in (nee, nee.dropna().diff().diff())]
    nights = _daily(night)
    warmth = _daily(table["ta"]).reindex(nights.index)
    for seam, place in _seams(table.index, pieces).items():
        if units.isdisjoint(CARBON) and all(_jumps(*_either_side(s, seam)) for s in sizes):
            raise _break(place, "nee", "unit", "than just before")
        if not uptake and _is_mirrored(_either_side(nights, seam), _either_side(warmth, seam)):
            raise _break(place, "nee", "sign", "than just before, to judge by the nights")
    suspect = _reversed_months(night, day, step)
    if suspect.any() and not uptake:
        raise _break(f"In {suspect.idxmax()}", "nee", "sign", "than in the rest of the record")


def _break(place: str, name: str, what: str, than: str) -> InputError:
    flag = "--uptake" if what == "sign" else f"--unit {name}=UNIT"
    return InputError(
        f"{place}, {name} seems to have another {what} {than}. Give the whole record one {what} "
        f"or, if it is right, pass {flag}."
    )


def _monthly(values: pd.Series, step: int, share: float = 0.5, days: float = _DAYS) -> pd.Series:
    groups = values.groupby(values.index.to_period("M"))
    return groups.quantile(share).where(groups.count() * step >= days * 86_400)


def _weather_suspects(table: pd.DataFrame, step: int) -> dict[str, pd.Series]:
    """Mark the months in which temperature or VPD is physically impossible."""
    ta, rh, vpd = table["ta"], table["rh"], table["vpd"]
    dryness, expected = vpd / saturation_pressure(ta), vapour_deficit(ta, rh)
    is_mild = (_monthly(ta, step) > 10) & ~(_monthly(rh, step) > 0)
    too_humid = is_mild & (_monthly(dryness, step, 0.98, 20) < 0.1)
    too_small = _monthly((vpd / expected).where((expected > 0.5) & (vpd > 0)), step, 0.75) < 0.15
    return {
        "ta": _monthly(abs(ta).between(200, 340) * 1.0, step, 0.9, 0) > 0.5,
        "vpd": (_monthly(dryness, step, 0.9) > 2) | too_humid | too_small,
    }


def _reversed_months(night: pd.Series, day: pd.Series, step: int) -> pd.Series:
    """Mark the months that take up by night and release by day. Of few rows, most must show it."""
    usual = np.minimum(-_monthly(night, step, days=2), _monthly(day, step, days=2))
    most = np.minimum(-_monthly(night, step, 0.75, 0.2), _monthly(day, step, 0.25, 1))
    # Alkaline soil does so too, but weakly, and for a season.
    is_negative = _monthly(night, step, days=2) < 0
    is_season = is_negative.shift(1, fill_value=False) | is_negative.shift(-1, fill_value=False)
    return np.fmax(usual, most) > np.where(is_season, 1, 0.3)


def _seams(ends: pd.DatetimeIndex, pieces: Sequence[Piece]) -> dict[pd.Timestamp, str]:
    """Name the days on which a file begins, or a month, since files may have been joined before.

    Among all days, a dormant site's nights would now and then turn by chance.
    """
    seams = {
        day: f"From {day:%Y-%m-%d} on"
        for day in pd.date_range(ends[0].ceil("D"), ends[-1], freq="MS")
    }
    for piece in pieces:
        if piece.columns.keys() & {"nee", "fc"}:
            day = pd.DatetimeIndex(piece.stamps.times).min().round("D")
            seams[day] = f"From {day:%Y-%m-%d} on, where {piece.name} begins"
    return dict(sorted(seams.items()))


def _daily(values: pd.Series) -> pd.Series:
    by_date = values.groupby(values.index.floor("D"))
    return by_date.median()[by_date.count() >= 3]


def _either_side(daily: pd.Series, seam: pd.Timestamp) -> tuple[Floats, Floats]:
    """Return the days before and after `seam`, the nearest first."""
    first, middle, last = daily.index.searchsorted([seam - _REACH, seam, seam + _REACH])
    values = daily.to_numpy()
    return values[first:middle][::-1], values[middle:last]


def _is_mirrored(by_night: tuple[Floats, Floats], warmth: tuple[Floats, Floats]) -> bool:
    """Tell whether the nights change their sign at once, and keep their size."""
    before, after = by_night
    for nights, agreeing, least in _MIRRORS:
        if min(len(before), len(after)) < nights:
            continue
        sides = np.array([before[:nights], after[:nights]])
        levels = np.median(sides, axis=1)
        weak, strong = np.sort(abs(levels))
        is_clear = np.sum(sides * levels[:, None] > 0) >= agreeing and weak > max(least, strong / 3)
        # Nights that drift through zero are weakest where they cross it.
        nearest = np.median(sides[:, : nights // 3], axis=1)
        if is_clear and levels.prod() < 0 and np.min(nearest / levels) > 0.25:
            negative, positive = (warmth[side][:nights].mean() for side in levels.argsort())
            # In a frost, an open-path analyser warms itself and gives weakly negative nights.
            return not (negative < min(0, positive - _COLDER) and strong < 1)
    return False


def _jumps(before: Floats, after: Floats) -> bool:
    if min(len(before), len(after)) < _DAYS:
        return False
    weak, strong = sorted(np.median(side[:_DAYS]) for side in (before, after))
    return bool(strong > _JUMP * weak > 0)
