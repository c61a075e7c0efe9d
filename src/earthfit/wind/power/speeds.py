"""Choose one definition of speed for all sources, and the heights that each is read at."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from earthfit.errors import InputError
from earthfit.language import tr
from earthfit.report.wording import listed
from earthfit.wind.options import PowerOptions
from earthfit.wind.readers.members import Member
from earthfit.wind.readers.quantities import UNITS
from earthfit.wind.records.chunks import Signal
from earthfit.wind.records.series import DAY, MONTH, Series, step_in_words, within

STANDARD_HEIGHT = 10.0
_LEAST_HEIGHT_RATIO = 1.2
"""Heights that lie closer than this tell the anemometers' errors, not the shear."""

_VARIABLE: tuple[str, ...] = ("speed",)
_COMPONENTS: tuple[str, ...] = ("u", "v")


@dataclass(frozen=True)
class Wind:
    """One source's speeds.

    Attributes
    ----------
    height, second_height
        The height nearest to the hub, and the one that gives the shear, if there is one.
    height_guessed
        The files state no height.
    """

    member: Member
    signal: Signal
    height: float
    second_height: float | None
    height_guessed: bool

    @property
    def unit_guessed(self) -> bool:
        return any(f.unit_from == "guess" for part in self.signal.parts for f in part.fields)

    def during(self, periods: Sequence[str]) -> "Wind":
        return replace(self, signal=self.signal.during(*periods))


@dataclass(frozen=True)
class Definition:
    """What speed means in one job."""

    components: bool
    step: int

    @property
    def daily(self) -> bool:
        return self.step == DAY

    def __str__(self) -> str:
        return f"{'u and v' if self.components else 'speed'}, {step_in_words(self.step)}"


def choose_winds(
    members: Sequence[Member], hub: float, periods: Sequence[str], options: PowerOptions,
    notes: list[str],
) -> tuple[list[Wind], Definition]:  # fmt: skip
    """Give every source the same kind of speed, averaged over the same time."""
    held = [
        {kind: _levels(member, kind, periods) for kind in (_VARIABLE, _COMPONENTS)}
        for member in members
    ]
    held = [_frequent(levels, member) for levels, member in zip(held, members, strict=True)]
    if options.speed == "auto":
        held = [_with_all_heights(own) for own in held]
    kinds = _kinds(members, held, options.speed, notes)
    winds = [
        _at_hub(member, levels[kind], hub, options.shear is None)
        for member, levels, kind in zip(members, held, kinds, strict=True)
    ]
    definition = Definition(_VARIABLE not in kinds, max(wind.signal.step for wind in winds))
    if definition.daily:
        if finer := [wind.member for wind in winds if wind.signal.step < DAY]:
            notes.append(
                tr(
                    "The wind of {names} is averaged by day, to match the others.",
                    names=listed(finer),
                )
            )
        signals = [replace(w.signal, daily=True, vector_mean=definition.components) for w in winds]
        winds = [replace(w, signal=signal) for w, signal in zip(winds, signals, strict=True)]
    if guessed := [wind.member for wind in winds if wind.height_guessed]:
        notes.append(
            tr(
                "No height is given for {names}, so {standard_height:g} m is assumed; --height "
                "sets it.",
                names=listed(guessed),
                standard_height=STANDARD_HEIGHT,
            )
        )
    return winds, definition


Levels = dict[float | None, tuple[Series, ...]]
Held = dict[tuple[str, ...], Levels]


def _levels(member: Member, kind: tuple[str, ...], periods: Sequence[str]) -> Levels:
    """Return the series at each height that has data in every period."""
    heights = sorted(set.intersection(*map(member.heights, kind)), key=lambda height: height or 0)
    levels = {height: tuple(member.series(part, height) for part in kind) for height in heights}
    found = {
        height: sum(all(within(part.ticks, period).any() for part in parts) for period in periods)
        for height, parts in levels.items()
    }
    return {
        height: parts for height, parts in levels.items() if found[height] == max(found.values())
    }


def _frequent(held: Held, member: Member) -> Held:
    """Keep what is daily or finer."""
    kept = {
        kind: {height: parts for height, parts in levels.items() if 0 < _mean_over(parts[0]) <= DAY}
        for kind, levels in held.items()
    }
    if any(kept.values()):
        return kept
    for parts in (parts for levels in held.values() for parts in levels.values()):
        raise InputError(
            f"The wind of {member} is {step_in_words(_mean_over(parts[0]))}. Power cannot be had "
            "from means over more than a day, which hide the spread of speeds. Get daily or finer "
            "data or, to pool the mean speed, use earthfit wind pool."
        )
    names = listed(field.variable for field in member.fields)
    raise InputError(
        f"{member} has neither a speed nor both of u and v, but {names}. Add the missing files or, "
        "if that is a speed, pass --column speed=NAME."
    )


def _mean_over(series: Series) -> int:
    """Return the time that a value stands for. ERA5 puts a month's mean hours on its first day."""
    months, within_month = np.divmod(series.ticks, MONTH)
    by_hour = series.step < DAY and months[-1] > months[0] and within_month.max() < DAY
    return MONTH if by_hour else series.step


def _within_the_day(levels: Levels) -> Levels:
    """Keep the u and v whose speed is defined as the speed variable is."""
    return {height: parts for height, parts in levels.items() if parts[0].step < DAY}


def _with_all_heights(held: Held) -> Held:
    """Add the heights that a speed variable lacks: ERA5 has si10, but u100 and v100."""
    if not any(held[_VARIABLE]):
        return held
    return held | {_VARIABLE: _within_the_day(held[_COMPONENTS]) | held[_VARIABLE]}


def _kinds(
    members: Sequence[Member], held: list[Held], choice: str, notes: list[str]
) -> list[tuple[str, ...]]:
    lacking = {
        kind: [member for member, own in zip(members, held, strict=True) if not own[kind]]
        for kind in (_VARIABLE, _COMPONENTS)
    }
    if choice != "components" and not lacking[_VARIABLE]:
        if choice == "auto" and not lacking[_COMPONENTS]:
            notes.append(tr("The speed variable is used; --speed components takes u and v."))
        return [_VARIABLE] * len(members)
    if choice != "variable" and not lacking[_COMPONENTS]:
        if choice == "auto" and len(lacking[_VARIABLE]) < len(members):
            notes.append(
                tr(
                    "u and v are used, as there is no speed for {names}.",
                    names=listed(lacking[_VARIABLE]),
                )
            )
        return [_COMPONENTS] * len(members)
    for own in held:
        own[_COMPONENTS] = _within_the_day(own[_COMPONENTS])
    if choice != "components" and all(own[_VARIABLE] or own[_COMPONENTS] for own in held):
        notes.append(
            tr(
                "The speed of {names} is worked out from u and v at each step within the day, as "
                "the speed variable is.",
                names=listed(lacking[_VARIABLE]),
            )
        )
        return [_VARIABLE if own[_VARIABLE] else _COMPONENTS for own in held]
    wanted = {"no speed variable": _VARIABLE, "no u and v": _COMPONENTS}
    gaps = [f"{text} for {listed(lacking[kind])}" for text, kind in wanted.items() if lacking[kind]]
    raise InputError(
        f"There is {', and '.join(gaps)}. The speed of a day's mean u and v is lower than its mean "
        "speed, so the two are never mixed. Add the missing files, or change --speed or --exclude."
    )


def _at_hub(member: Member, levels: Levels, hub: float, with_shear: bool) -> Wind:
    stated = sorted((height for height in levels if height), key=lambda h: abs(np.log(h / hub)))
    height = stated[0] if stated else STANDARD_HEIGHT
    parts = levels[height if stated else None]
    others = [
        other
        for other in stated
        if abs(np.log(other / height)) >= np.log(_LEAST_HEIGHT_RATIO) - 1e-9
        and levels[other][0].step == parts[0].step
    ]
    second = others[0] if others and with_shear else None
    signal = Signal(parts, UNITS["speed"], beside=levels[second] if second else (), is_wind=True)
    return Wind(member, signal, height, second, not stated)
