"""The sections of a nowcast's report."""

import pandas as pd

from earthfit.fog.nowcasting import figures
from earthfit.fog.nowcasting.result import Nowcast
from earthfit.fog.nowcasting.targets import window_words
from earthfit.fog.nowcasting.training import MEMBERS
from earthfit.fog.result import PLATT, SCORE_KEY, score_cells, score_header, span
from earthfit.fog.station import called
from earthfit.language import tr
from earthfit.report.page import Listing, Section
from earthfit.report.sections import methods_section
from earthfit.report.wording import capitalised, in_a_row, number

_ROEBBER = (
    "Roebber, P. J. (2009). Visualizing multiple measures of forecast quality. Weather and "
    "Forecasting 24, 601-608."
)


def sections(result: Nowcast) -> list[Section]:
    """Return the report's body. Without fog in the test there is nothing to draw."""
    drawn = [_skill(result), _changes(result), _trust(result)] if result.test_events else []
    return [*drawn, _warnings(result), *result.data_sections(), _methods(result)]


def _skill(result: Nowcast) -> Section:
    caption = tr(
        "Brier skill is 0 for the climatology of the month and hour, and 1 for a perfect forecast; "
        "bands are 90% intervals. Persistence forecasts that the present will last. Points with "
        "too few cases are not drawn."
    )
    week = tr("The test's foggiest week, by the time for which each forecast was made.")
    return Section(
        tr("Skill in the test period"),
        [
            result.picture(figures.skill, 2.6, caption),
            _by_lead(result, "all", tr(SCORE_KEY)),
            result.picture(figures.foggiest_week, 2.2, week),
        ],
    )


def _changes(result: Nowcast) -> Section:
    caption = tr(
        "Onset counts only the forecasts issued above the threshold, and clearing only those "
        "issued below it. Persistence foresees neither. Each has a climatology of its own. "
        "Points with too few cases are not drawn."
    )
    return Section(
        tr("Onset and clearing"),
        [
            result.picture(figures.onset_and_clearing, 2.4, caption),
            _by_lead(result, "onset", tr("Scores for onset")),
            _by_lead(
                result, "clearing", tr("Scores for clearing, forecast by the lack of an alert")
            ),
        ],
    )


def _trust(result: Nowcast) -> Section:
    caption = tr(
        "Left: reliable probabilities lie on the diagonal; classes with fewer than {least} "
        "forecasts are left out. Right: the alerts at the same leads, in the same colours. The "
        "upper right is best.",
        least=figures.LEAST_CASES,
    )
    picture = result.picture(figures.diagrams, 3.5, caption)
    return Section(tr("Reliability and performance"), [picture])


def _by_lead(result: Nowcast, case: str, caption: str) -> Listing:
    rows = []
    for metres in result.thresholds:
        own, persistence = (result.by_lead(metres, m, case) for m in ("nowcast", "persistence"))
        rows += [
            [f"{metres} m", f"+{lead} h", *_cells(own.loc[lead], persistence.loc[lead])]
            for lead in result.shown_leads
        ]
    header = [tr("Below"), tr("Lead"), *_header()]
    return Listing(caption, header, rows, text_columns=2, folded=case != "all")


def _header() -> list[str]:
    return [tr("Alert from"), *score_header(), tr("CSI of persistence")]


def _cells(own: pd.Series, persistence: pd.Series) -> list[str]:
    cells = score_cells(own, intervals=("csi", "brier_skill"))
    return [f"{own['alert_level']:.0%}", *cells, number(persistence["csi"])]


def _warnings(result: Nowcast) -> Section:
    table = result.scores.query("warning != '' and case == 'all'").set_index("model")
    if table.empty:
        return Section(tr("Warnings"), [tr("The record supports no warning; see Assumptions.")])
    pairs = zip(table.loc[["nowcast"]].iloc, table.loc[["persistence"]].iloc, strict=True)
    rows = [
        [capitalised(tr(own["warning"])), window_words(own["warning"]), *_cells(own, other)]
        for own, other in pairs
    ]
    caption = tr("China's warning signals, which are for any occurrence within their window.")
    listing = Listing(caption, [tr("Warning"), tr("Visibility"), *_header()], rows, text_columns=2)
    return Section(tr("Warnings"), [listing])


def _methods(result: Nowcast) -> Section:
    model, cost_loss = result.model, result.run.options["cost_loss"]
    learning = tr(
        "An ensemble of {members} neural networks learned all leads and thresholds at once from "
        "{hours:,} hours, {span}. Its inputs describe the time, and the weather up to the issue "
        "time at {stations}. Sensors were hidden at random in training, so that forecasts survive "
        "their failure. Each network left out every fifth week, on which its probabilities were "
        "calibrated by Platt's scaling.",
        members=MEMBERS,
        hours=len(result.training_hours),
        span=span(result.training_hours),
        stations=in_a_row([called(n) for n in (model.station, *model.design.used_neighbours)]),
    )
    alerts = tr("Each alert level gave the best CSI in those held-out weeks, but is at least 5%.")
    if cost_loss:
        alerts = tr(
            "An alert is a probability of at least the cost-loss ratio, {ratio:g}.", ratio=cost_loss
        )
    testing = tr(
        "The test has {hours:,} later hours, and its intervals come from resampling whole weeks. "
        "The climatology is that of the training period.",
        hours=len(result.test_hours),
    )
    return methods_section([f"{learning} {alerts} {testing}"], [PLATT, _ROEBBER])
