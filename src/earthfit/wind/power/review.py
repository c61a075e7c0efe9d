"""Review a source's speeds once they are fitted: their unit, their gaps, and what to warn of."""

from collections.abc import Mapping, Sequence

import numpy as np

from earthfit.errors import InputError
from earthfit.language import mark, tr
from earthfit.wind.power.speeds import STANDARD_HEIGHT, Definition, Wind
from earthfit.wind.records.chunks import Summary
from earthfit.wind.records.series import DAY, Field

_WINDIEST = 20
"""A mean speed, in m/s, that hardly any place on Earth has."""
_WINDY_SEA, _SEA_SHEAR = 10, 0.1
"""A year's mean in m/s at 10 m that few seas pass, and its growth with height."""
_WINDIEST_SEA, _STEADY = 12, 1.7
"""The Southern Ocean's mean, or one at a hub, and the least Weibull shape that goes with it. Calm
sites in km/h reach the same numbers, but mostly with a lower shape."""
_STORMY_SPELL = 0.5
"""By this share a short record may be windier than its year."""
_BREEZY = 4
"""Stations that report whole m/s are mostly calmer than this, and those in whole knots are not."""
_LEAST_FACTOR = 1.7
"""Below the 1.94 knots in one m/s, and above a model's usual bias."""
_SAMPLE_VALUES = 100_000
_ADVICE = "Pass --unit speed=kt, km/h or mph or, if it is right, --unit speed=m/s."


def review_speeds(wind: Wind, fit: Summary, notes: list[str]) -> None:
    """Refuse speeds that are likely in another unit, and count those that were left out."""
    member, filled = wind.member, fit["used"] > 0
    if not filled.any():
        return
    typical = (float(np.median(fit[name][filled])) for name in ("speed", "steadiness", "used"))
    _require_likely_unit(wind, *typical)
    if lacking := len(wind.signal.ticks) - fit["used"][filled].min():
        note = mark(
            "{member}: speeds are missing or impossible at up to {count:,.0f} of its {total:,} "
            "steps."
        )
        notes.append(tr(note, member=member, count=lacking, total=len(wind.signal.ticks)))
    if most := np.nanmax(fit["flat"], initial=0):
        note = mark(
            "{member}: long runs of zeros, or of one other speed, are taken as missing, at up to "
            "{most:,.0f} steps in a cell."
        )
        notes.append(tr(note, member=member, most=most))


def require_one_unit(scales: Mapping[Wind, float]) -> None:
    """Refuse a file without a unit whose Weibull scale at the hub dwarfs that of the others."""
    stated = [scale for wind, scale in scales.items() if not wind.unit_guessed]
    # The members in one table share a unit, however windy one of them is.
    files: dict[str, list[Wind]] = {}
    for wind in scales:
        if stated and wind.unit_guessed:
            files.setdefault(wind.signal.fields[0].source, []).append(wind)
    for wind, *others in files.values():
        factor = np.median([scales[own] for own in (wind, *others)]) / np.median(stated)
        if factor > _LEAST_FACTOR:
            raise InputError(
                f"The speed of {wind.member} has no unit, and is {factor:.1f} times that of the "
                f"other sources, which suggests another unit. {_ADVICE}{_height_advice(wind)}"
            )


def cautions(definition: Definition, winds: Sequence[Wind]) -> list[str]:
    """Return what a finding must say of the data behind it."""
    found = []
    if definition.daily and definition.components:
        found.append(tr("This rests on daily means of u and v, which understate speed and power."))
    elif definition.daily:
        found.append(tr("This rests on daily means, which narrow the spread of speeds."))
    if any(wind.height_guessed for wind in winds):
        found.append(tr("The wind's height is not stated, and is taken as 10 m."))
    if any(wind.unit_guessed for wind in winds):
        found.append(tr("The wind's unit is not stated, and is taken as m/s."))
    return found


def _require_likely_unit(wind: Wind, mean: float, shape: float, steps: float) -> None:
    if mean > _WINDIEST and any(field.unit_from != "user" for field in wind.signal.fields):
        raise InputError(
            f"The mean speed of {wind.member} is {mean:.3g} m/s, which suggests another unit. "
            f"{_ADVICE}"
        )
    if not wind.unit_guessed:
        return
    near_ground = mean * (STANDARD_HEIGHT / wind.height) ** _SEA_SHEAR
    years = steps / len(wind.signal.ticks) * wind.signal.read_durations.sum() / (365 * DAY)
    windiest = _WINDIEST_SEA if shape > _STEADY else _WINDY_SEA
    if near_ground > windiest * (1 + _STORMY_SPELL * max(1 - years, 0)):
        sign = f"a mean of {mean:.3g} at {wind.height:g} m"
    elif near_ground > _BREEZY and all(map(_is_coarse, wind.signal.fields)):
        sign = f"a mean of {mean:.3g} in steps of 1 or more"
    else:
        return
    raise InputError(
        f"The speed of {wind.member} has no unit, and {sign} suggests another unit than m/s. "
        f"{_ADVICE}{_height_advice(wind)}"
    )


def _height_advice(wind: Wind) -> str:
    return " If it is not the wind at 10 m, pass --height." * wind.height_guessed


def _is_coarse(field: Field) -> bool:
    """Tell whole numbers, and whole knots or m/s that were turned into km/h or mph."""
    rows = np.arange(min(len(field.ticks), _SAMPLE_VALUES // field.places.size + 1))
    values = field.read(rows)
    steps = np.diff(np.unique(values[np.isfinite(values)]))
    return len(steps) > 5 and bool(np.percentile(steps, 25) > 0.9)
