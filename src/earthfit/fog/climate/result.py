"""The result of `climatology`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.fog.census import Census
from earthfit.fog.result import FogResult, span
from earthfit.fog.station import called, iso_time
from earthfit.fog.thresholds import MIN_EVENTS, effective_bound, events_in_words
from earthfit.language import mark, tr
from earthfit.report.page import Section
from earthfit.report.wording import month_name

_LEAST_OBSERVED = 0.25


@dataclass(frozen=True, repr=False)
class Climatology(FogResult):
    """When, and in what weather, a station has fog.

    Attributes
    ----------
    census
        Every observed hour, with whether it is fog or dense fog.
    by
        Observed, fog and dense hours and their rates, by "month", "hour", "month_hour", "year",
        "humidity", "wind_force" and "wind_direction". Times are the station's standard time.
    events
        Each event's first and last hour, duration, lowest visibility, onset and clearing.
    grades, flight_categories, approach_minima
        Hours in China's grades of fog, in the US flight categories and below approach minima.
    report_counts
        The same counts of reports rather than of hours.
    """

    census: Census
    by: dict[str, pd.DataFrame]
    events: pd.DataFrame
    grades: pd.DataFrame
    flight_categories: pd.DataFrame
    approach_minima: pd.DataFrame
    report_counts: dict[str, int | None]

    def _title(self) -> str:
        station, hours = called(self.census.station.name), self.census.hours.index
        return tr("Fog at {station}, {span}", station=station, span=span(hours))

    def _finding(self) -> str:
        census = self.census
        fog, observed = len(census.fog), len(census.hours)
        if self.events.empty:
            return tr("There was no fog in any observed hour, of {hours:,}.", hours=observed)
        opening = tr(
            "There was fog in {fog:,} of {hours:,} observed hours ({rate:.1%}), in {events}; "
            "it was dense, below {metres} m, in {dense:,} of those hours.",
            fog=fog,
            hours=observed,
            rate=fog / observed,
            events=events_in_words(len(self.events)),
            dense=int(census.hours["dense"].sum()),
            metres=census.dense,
        )
        return " ".join([opening, *census.departure, self._pattern()])

    def _numbers(self) -> dict[str, Any]:
        census = self.census
        return {
            "station": census.station.name,
            "start": iso_time(census.hours.index[0], zoned=census.station.zoned),
            "end": iso_time(census.hours.index[-1], zoned=census.station.zoned),
            "utc_offset": census.station.utc_offset,
            "observed_hours": len(census.hours),
            "fog_hours": len(census.fog),
            "fog_rate": len(census.fog) / len(census.hours),
            "events": len(self.events),
            "dense": census.dense,
            "dense_effective": effective_bound(census.station, census.dense),
            "dense_hours": int(census.hours["dense"].sum()),
            "dense_events": int((self.events["dense_hours"] > 0).sum()),
            "median_duration": float(self.events["duration"].median()),
            "reports": self.report_counts,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {f"by_{name}": table.reset_index() for name, table in self.by.items()} | {
            "events": self.events.reset_index(),
            "grades": self.grades,
            "flight_categories": self.flight_categories,
            "left_out": self.left_out,
        }
        return tables | (
            {} if self.approach_minima.empty else {"approach_minima": self.approach_minima}
        )

    def sections(self) -> list[Section]:
        from earthfit.fog.climate.report import sections

        return sections(self)

    def _pattern(self) -> str:
        if len(self.events) < MIN_EVENTS:
            return tr("That is too few events to show a pattern.")
        station, durations = self.census.station, self.events["duration"]
        months, hours = (well_observed(self.by[name]) for name in ("month", "hour"))
        minute = (station.utc_offset or 0) % 1 * 60
        peak = mark("Fog was most frequent at {time} {zone}.")
        if len(months) == len(self.by["month"]):
            peak = mark("Fog was most frequent in {month} and at {time} {zone}.")
        when = tr(
            peak,
            month=month_name(months["fog_rate"].idxmax()),
            time=f"{hours['fog_rate_adjusted'].idxmax():02}:{minute:02.0f}",
            zone=station.zone,
        )
        lasting = tr(
            "Half of the events lasted {median:g} h or less, and the longest {longest} h.",
            median=durations.median(),
            longest=durations.max(),
        )
        return f"{when} {lasting}"


def well_observed(table: pd.DataFrame) -> pd.DataFrame:
    """Leave out times that were seldom observed, which is mostly in bad weather."""
    observed = table["observed_hours"]
    return table[observed >= _LEAST_OBSERVED * observed.max()]
