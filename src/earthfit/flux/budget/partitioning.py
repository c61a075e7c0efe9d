"""Split NEE into GPP and respiration by each method that applies to the site."""

from dataclasses import dataclass, field

import numpy as np

from earthfit.arrays import run_lengths
from earthfit.flux.budget.day import DayFit, partition_by_day
from earthfit.flux.budget.mds import Filling
from earthfit.flux.budget.night import TEMPERATURE_RANGES, NightFit, estimate_e0, partition_by_night
from earthfit.flux.filters import NO_NIGHT, TURNED_OFF
from earthfit.flux.options import ProcessOptions
from earthfit.flux.tower import Tower
from earthfit.language import mark, tr

NIGHT, DAY = mark("Night-time partitioning"), mark("Daytime partitioning")

_USUAL_E0 = 100.0
_BRIDGED_DAYS = 14
_NO_E0 = mark(
    "Night-time respiration shows no clear response to temperature, as is common in the tropics "
    "and in short records. To go on, fix the sensitivity: --e0 100, or --e0 0 for none."
)


@dataclass
class Partition:
    """The fits that succeeded, and the reason for each that is missing."""

    night: NightFit | None = None
    day: DayFit | None = None
    skipped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def partition(tower: Tower, filling: Filling, options: ProcessOptions, *, urban: bool) -> Partition:
    """Run both methods on a tower whose weather is filled."""
    if reason := _why_not(tower, options, urban):
        return Partition(skipped={NIGHT: reason, DAY: reason})
    result = Partition()
    if np.isnan(tower.sun).all():
        result.notes.append(
            tr(
                "Without --latitude, --longitude and --utc-offset, night is told by radiation "
                "alone, and the clock is not checked against the sun."
            )
        )
    e0 = _sensitivity(tower, result.notes) if options.e0 is None else options.e0
    if np.isnan(e0):
        result.skipped[NIGHT] = _NO_E0
    elif (night := partition_by_night(tower, e0)) is None:
        result.skipped[NIGHT] = mark("No week has three night-time fluxes that show respiration.")
    else:
        result.night = night
        if (days := _days_without_night(tower)) > _BRIDGED_DAYS:
            result.notes.append(
                tr(
                    "The night-time method bridges {days} days on which it never gets dark; the "
                    "daytime method suits them better.",
                    days=days,
                )
            )
    if tower.has("rg"):
        _add_day(result, tower, filling, e0, fixed=options.e0 is not None)
    else:
        result.skipped[DAY] = mark("It needs global radiation or PAR.")
    return result


def _days_without_night(tower: Tower) -> int:
    return int(run_lengths(tower.by_day(tower.dark & ~(tower.sun > 0)) == 0).max())


def _add_day(result: Partition, tower: Tower, filling: Filling, e0: float, *, fixed: bool) -> None:
    # This method refits respiration every second day, so it can do without a fitted E0.
    unknown = bool(np.isnan(e0))
    result.day = partition_by_day(
        tower, filling.sd, _USUAL_E0 if unknown else e0, fixed=fixed or unknown
    )
    if result.day is None:
        result.skipped[DAY] = mark("No four days have enough daytime fluxes for a light response.")
        return
    if unknown:
        result.notes.append(
            tr("Daytime partitioning takes E0 as {e0:g} K (see --e0).", e0=_USUAL_E0)
        )
    if not tower.has("vpd"):
        result.notes.append(tr("Without VPD, daytime partitioning cannot allow for dry air."))


def _why_not(tower: Tower, options: ProcessOptions, urban: bool) -> str:
    if not options.partition:
        return TURNED_OFF
    if urban:
        return mark("Traffic and heating would be counted as respiration.")
    if not tower.has("ta"):
        return mark("It needs air temperature.")
    if np.isnan(tower.light).all():
        return NO_NIGHT
    return ""


def _sensitivity(tower: Tower, notes: list[str]) -> float:
    usual, narrow = TEMPERATURE_RANGES
    if np.isfinite(e0 := estimate_e0(tower, usual)):
        return e0
    if np.isfinite(e0 := estimate_e0(tower, narrow)):
        notes.append(
            tr(
                "Too few night-time windows span {usual:g} K, so E0 comes from those that span "
                "{narrow:g} K, and is less certain.",
                usual=usual,
                narrow=narrow,
            )
        )
    return e0
