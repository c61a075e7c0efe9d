"""Which of a station's hours are fog, and which of those are dense."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.fog.options import FOG_VISIBILITY, FogOptions
from earthfit.fog.station import HOUR_RULE, Station
from earthfit.fog.thresholds import (
    DENSE_CLASSES,
    MIN_EVENTS,
    bound_remarks,
    is_below,
    lowest_threshold,
    number_events,
    require_resolved,
    resolves,
)
from earthfit.language import mark, tr

PAPER_DENSE = 50


@dataclass(frozen=True)
class Census:
    """A station's observed hours, classed.

    Attributes
    ----------
    hours
        The hours in which fog could be told, with the columns `fog`, `dense` (NaN where the
        report cannot tell) and `event` (0 without fog).
    dense
        The visibility below which fog is dense, in metres.
    min_humidity
        The least humidity of fog, in %; 0 if the station reports none.
    """

    station: Station
    hours: pd.DataFrame
    dense: int
    min_humidity: float
    assumptions: list[str]

    @classmethod
    def take(cls, station: Station, options: FogOptions) -> Self:
        station.require_visibility()
        if not resolves(station, FOG_VISIBILITY):
            raise InputError(
                f"The lowest class of visibility at {station.label} reaches beyond "
                f"{FOG_VISIBILITY} m, so its reports cannot tell fog from mist."
            )
        hours, assumptions = station.hours, [tr(HOUR_RULE)]
        seen = hours["visibility_min"].notna()
        min_humidity = options.min_humidity
        if min_humidity and hours.loc[seen, "relative_humidity"].isna().all():
            min_humidity = 0
            assumptions.append(
                tr(
                    "No report gives humidity with visibility, so every hour below 1000 m "
                    "counts as fog, be it smoke, dust or snow."
                )
            )
        foggy = is_fog(hours, min_humidity)
        if untold := int((seen & np.isnan(foggy)).sum()):
            assumptions.append(
                tr(
                    "Hours with a visibility but no humidity count as unobserved ({some:,} of "
                    "{all:,}); --min-humidity 0 counts them, by visibility alone.",
                    some=untold,
                    all=seen.sum(),
                )
            )
        hours = hours.assign(fog=foggy == 1, event=0)[np.isfinite(foggy)]
        fog = hours["fog"]
        hours.loc[fog, "event"] = number_events(hours.index[fog], options.event_gap)
        dense, why = _dense_class(station, hours[fog], options.dense)
        hours["dense"] = np.where(fog, is_below(hours, dense), 0)
        assumptions += [*why, *bound_remarks(station, [dense, FOG_VISIBILITY])]
        return cls(station, hours, dense, min_humidity, assumptions)

    @cached_property
    def fog(self) -> pd.DataFrame:
        return self.hours[self.hours["fog"]]

    @property
    def departure(self) -> list[str]:
        """Say, for a finding, how the bound of dense fog differs from what a reader may expect."""
        other = [tr("The paper's bound is 50 m.")] * (self.dense != PAPER_DENSE)
        return bound_remarks(self.station, [self.dense]) or other

    @property
    def definition(self) -> str:
        if not self.min_humidity:
            return tr(
                "Fog is a visibility below 1000 m, and dense fog below {dense} m.", dense=self.dense
            )
        return tr(
            "Fog is a visibility below 1000 m at a relative humidity of {humidity:g}% or more, and "
            "dense fog is fog below {dense} m.",
            humidity=self.min_humidity,
            dense=self.dense,
        )


def is_fog(table: pd.DataFrame, min_humidity: float) -> Floats:
    """Return 1 for fog and 0 for none, in a table of reports or hours; NaN where untold."""
    low, humidity = is_below(table, FOG_VISIBILITY), table["relative_humidity"].to_numpy()
    if not min_humidity:
        return low
    return np.where(np.isnan(humidity), np.nan, low * (humidity >= min_humidity))


def _dense_class(station: Station, fog: pd.DataFrame, asked: int | None) -> tuple[int, list[str]]:
    if asked is not None:
        require_resolved(station, asked, "--dense")
        return asked, []
    lowest = lowest_threshold(station)
    if lowest >= FOG_VISIBILITY:
        return DENSE_CLASSES[-1], [tr("The reports cannot tell dense fog from other fog.")]
    classes = sorted(
        {max(lowest, PAPER_DENSE), *(m for m in DENSE_CLASSES if resolves(station, m))}
    )
    events = {m: fog.loc[is_below(fog, m) == 1, "event"].nunique() for m in classes}
    supported = [m for m in classes if events[m] >= MIN_EVENTS] or [m for m in classes if events[m]]
    dense = (supported or classes)[0]
    if dense == PAPER_DENSE:
        return dense, []
    remark = mark(
        "Dense fog is below {dense} m rather than the paper's 50 m, since too few events reach a "
        "denser class that the reports can tell; --dense sets another bound."
    )
    if dense == lowest:
        remark = mark(
            "Dense fog is below {dense} m rather than the paper's 50 m, since that is the lowest "
            "class of visibility in the reports."
        )
    return dense, [tr(remark, dense=dense)]
