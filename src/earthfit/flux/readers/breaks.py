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


def refuse_breaks(
    table: pd.DataFrame, step: int, pieces: Sequence[Piece], uptake: str | None, units: set[str]
) -> None:
    """Stop if a stretch of the finished `table` cannot be right. What the user gave stands."""
    table = table.reindex(columns=["ta", "rh", "vpd", "rg", "nee"])
    hours = (table.index.hour + table.index.minute / 60).to_numpy()
    night, day = (table["nee"].where(rows) for rows in night_and_day(table["rg"].to_numpy(), hours))
    for name, suspect in _weather_suspects(table, step).items():
        if suspect.any() and name not in units:
            raise _break(f"In {suspect.idxmax()}", name, "unit", "than in the rest of the record")
    sizes, signs = _daily(table["nee"].abs()), _daily(night)
    for seam, place in _seams(table.index, pieces).items():
        if units.isdisjoint(CARBON) and _jumps(*_either_side(sizes, seam)):
            raise _break(place, "nee", "unit", "than just before")
        if not uptake and _is_mirrored(*_either_side(signs, seam)):
            raise _break(place, "nee", "sign", "than just before, to judge by the nights")
    # No ecosystem takes up by night and releases by day. Of few rows, most must show it.
    suspect = (_monthly(night, step, days=2) < -0.3) & (_monthly(day, step, days=2) > 0.3)
    suspect |= (_monthly(night, step, 0.75, 0.2) < -0.3) & (_monthly(day, step, 0.25, 1) > 0.3)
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


def _is_mirrored(before: Floats, after: Floats) -> bool:
    """Tell whether the nights change their sign at once, and keep their size.

    An analyser that warms itself also gives negative nights, but they come gradually with the cold.
    """
    for nights, agreeing, least in _MIRRORS:
        if min(len(before), len(after)) < nights:
            continue
        sides = np.array([before[:nights], after[:nights]])
        levels = np.median(sides, axis=1)
        weak, strong = np.sort(abs(levels))
        is_clear = np.sum(sides * levels[:, None] > 0) >= agreeing and weak > max(least, strong / 3)
        if is_clear and levels.prod() < 0:
            return True
    return False


def _jumps(before: Floats, after: Floats) -> bool:
    if min(len(before), len(after)) < _DAYS:
        return False
    weak, strong = sorted(np.median(side[:_DAYS]) for side in (before, after))
    return bool(strong > _JUMP * weak > 0)
