"""The sections of a climatology's report."""

import pandas as pd

from earthfit.fog.climate import figures
from earthfit.fog.climate.result import Climatology
from earthfit.fog.result import PAPER
from earthfit.language import tr
from earthfit.report.page import Listing, Section
from earthfit.report.sections import methods_section


def sections(result: Climatology) -> list[Section]:
    """Return the report's body. Without fog there is nothing to draw."""
    drawn = [] if result.events.empty else [_timing(result), _weather(result), _events(result)]
    return [*drawn, _years(result), _categories(result), *result.data_sections(), _methods(result)]


def _timing(result: Climatology) -> Section:
    bars = tr(
        "How often there is fog, by month and by hour. Times that were observed less than a "
        "quarter as often as the best are left out."
    )
    cells = tr("Fog by month and hour. Times that were seldom observed are grey.")
    return Section(
        tr("When fog comes"),
        [
            result.census.definition,
            result.picture(figures.month_and_hour, 3.8, bars),
            result.picture(figures.month_by_hour, 2.7, cells),
        ],
    )


def _weather(result: Climatology) -> Section:
    observed = {name: table["observed_hours"].sum() for name, table in result.by.items()}
    parts = []
    if observed["humidity"] or observed["wind_force"]:
        caption = tr(
            "Hours of fog by humidity and wind force. Above each bar is its share of all hours in "
            "that class."
        )
        parts.append(result.picture(figures.humidity_and_wind, 3.8, caption))
    if result.census.station.has("wind_direction"):
        caption = tr(
            "Where the wind comes from in fog (bars) and in all hours (line), as shares. A "
            "direction in tens of degrees is shared between the points that it overlaps."
        )
        parts.append(result.picture(figures.roses, 3.3, caption))
    return Section(tr("In what weather"), parts)


def _events(result: Climatology) -> Section:
    caption = tr(
        "How long events last, from their first to their last hour of fog; their first hour; and "
        "the first hour after them. An onset or clearing next to a gap in the record is left out."
    )
    rows = [
        [f"{e.start:%Y-%m-%d %H:%M}", e.duration, e.fog_hours, e.dense_hours,
         int(e.lowest_visibility)]
        for e in result.events.nlargest(10, "duration").itertuples()
    ]  # fmt: skip
    header = [tr("Start ({zone})", zone=result.census.station.clock), tr("Duration (h)")]
    header += [tr("Fog hours"), tr("Dense hours"), tr("Lowest class from (m)")]
    listing = Listing(tr("The longest events; events.csv has them all"), header, rows, folded=True)
    return Section(tr("Events"), [result.picture(figures.events, 2.3, caption), listing])


def _years(result: Climatology) -> Section:
    table = result.by["year"]
    rows = [
        [y.Index, tr("yes") if y.complete else tr("no"), f"{y.observed_hours:,}",
         f"{y.fog_hours:,}", f"{y.fog_rate:.2%}", f"{y.dense_hours:,}", y.events]
        for y in table.itertuples()
    ]  # fmt: skip
    header = [tr("Year"), tr("All months"), tr("Observed hours"), tr("Fog hours"), tr("Fog rate")]
    header += [tr("Dense hours"), tr("Events")]
    drawn = table["complete"].sum() > 1 and not result.events.empty
    listing = Listing(tr("Each year"), header, rows, text_columns=2, folded=drawn)
    caption = tr(
        "The years in which every month was observed, with 90% intervals. A change of instrument "
        "or of reporting practice looks just like a change of climate."
    )
    pictures = [result.picture(figures.years, 2.2, caption)] if drawn else []
    return Section(tr("By year"), [*pictures, listing])


def _categories(result: Climatology) -> Section:
    grades = result.grades.assign(
        meaning=[" / ".join(map(tr, both.split(" / "))) for both in result.grades["meaning"]],
        visibility=[_bounds(*g["from_m":"effective_below_m"]) for g in result.grades.iloc],
    )
    listings = [
        _shares(
            tr(
                "China's grades (GB/T 27964-2011), in hours as humid as fog must be. Grades that "
                "the reports cannot tell apart are joined."
            ),
            grades,
            {"grade": tr("Grade"), "meaning": tr("Meaning"), "visibility": tr("Visibility")},
        ),
        _shares(
            tr("US flight categories, whatever lowers the visibility or the ceiling."),
            result.flight_categories,
            {"category": tr("Flight category")},
        ),
        _shares(
            tr("Hours in which the lowest runway visual range was below an approach minimum."),
            result.approach_minima,
            {"approach": tr("Approach"), "below_m": tr("Minimum (m)")},
        ),
    ]
    return Section(tr("Grades and aviation categories"), [each for each in listings if each.rows])


def _bounds(lower: int, upper: int, effective: int) -> str:
    text = tr("{first} to {last}", first=f"{lower:,}", last=f"{upper:,} m")
    if effective == upper:
        return text
    return tr("{bounds} (in effect {metres:,} m)", bounds=text, metres=effective)


def _shares(caption: str, table: pd.DataFrame, labels: dict[str, str]) -> Listing:
    rows = [
        [*(row[column] for column in labels), f"{row['hours']:,}", f"{row['rate']:.2%}"]
        for row in table.to_dict("records")
    ]
    header = [*labels.values(), tr("Hours"), tr("Of observed hours")]
    return Listing(caption, header, rows, text_columns=len(labels))


def _methods(result: Climatology) -> Section:
    text = tr(
        "A new event starts when fog hours are more than {gap} hours apart. Rates are per observed "
        "hour, and their intervals come from resampling each year's weeks. Those by hour of day "
        "are adjusted for hours that were observed more in foggy months than in others. Calm and "
        "variable winds belong to no direction. The counts by month, hour, humidity, wind force "
        "and direction follow the paper below.",
        gap=result.run.options["event_gap"],
    )
    return methods_section([f"{result.census.definition} {text}"], [PAPER])
