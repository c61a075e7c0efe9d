"""The sections of a diagnosis's report."""

import pandas as pd

from earthfit.fog.diagnosis import figures, growing
from earthfit.fog.diagnosis.classifiers import LABELS
from earthfit.fog.diagnosis.held_out import INNER_FOLDS
from earthfit.fog.diagnosis.predictors import PREDICTORS
from earthfit.fog.diagnosis.published import ACCURACIES, Published, leaves
from earthfit.fog.diagnosis.result import Diagnosis
from earthfit.fog.result import PAPER, PLATT, SCORE_KEY, score_cells, score_header
from earthfit.language import tr
from earthfit.report.page import Listing, Section
from earthfit.report.sections import methods_section
from earthfit.report.wording import capitalised, in_a_row, percent, ranged

_CART = (
    "Breiman, L., Friedman, J. H., Olshen, R. A. and Stone, C. J. (1984). Classification and "
    "Regression Trees. Wadsworth."
)


def sections(result: Diagnosis) -> list[Section]:
    """Return the report's body."""
    paper = [_published(result, result.published)] if result.published else []
    return [_rules(result), _skill(result), *paper, *result.data_sections(), _methods(result)]


def _rules(result: Diagnosis) -> Section:
    table = result.rules.query("protocol == 'default'")
    title, opening = tr("Rules for the desk"), result.census.definition
    if len(table) == 1:
        none = tr("No condition parts dense from other fog in enough events to make a rule.")
        return Section(title, [f"{opening} {none}"])
    answers = {True: tr("yes"), False: tr("no")}
    rows = [
        [*_rule_cells(rule), "" if rule["verdict"] == growing.USUAL else answers[rule["confirmed"]]]
        for rule in table.iloc
    ]
    caption = tr(
        "The rules come from two thirds of the events, and all figures from the other third, in "
        "which {rate:.0%} of the fog hours were dense. A rule is confirmed if it differed from "
        "that rate there too, beyond its 90% interval. Times are {zone}.",
        rate=table["base_rate"].iloc[0],
        zone=result.census.station.zone,
    )
    listing = Listing(caption, [*_rule_header(), tr("Confirmed")], rows, text_columns=2)
    return Section(title, [f"{opening} {tr('These rules apply while there is fog.')}", listing])


def _rule_header() -> list[str]:
    return [tr("If"), tr("Then"), tr("Hours dense"), tr("Events"), tr("Dense events")]


def _rule_cells(rule: pd.Series) -> list[object]:
    precision = ranged(rule, "precision", percent)
    words = [
        capitalised(rule["conditions"]),
        tr(rule["verdict"]),
        precision if rule["hours"] else "",
    ]
    return [*words, rule["events"], rule["dense_events"]]


def _skill(result: Diagnosis) -> Section:
    table = result.scores.query("protocol == 'default'")
    rows = [[tr(LABELS[row["model"]]), *score_cells(row)] for row in table.iloc]
    caption = tr(
        "Skill on events held out, with 90% intervals; 0 is none. Persistence calls fog dense if "
        "the previous observed hour was. Right: reliable probabilities lie on the diagonal."
    )
    listing = Listing(tr(SCORE_KEY), [tr("Model"), *score_header()], rows, bold=rows[0][:1])
    return Section(tr("Skill"), [result.picture(figures.skill, 2.5, caption), listing])


def _published(result: Diagnosis, published: Published) -> Section:
    text = tr(
        "The paper tests on every fourth fog hour: here {hours:,}, of which {dense:,} are dense. "
        "{shared:.0%} of those share their event with a dense training hour. It also repeats dense "
        "hours until they are half of both sets, so its accuracy does not show how many alarms "
        "are false.",
        hours=published.test_hours,
        dense=published.dense_test_hours,
        shared=published.shared_events,
    )
    rows = [
        [tr(LABELS[row["model"]]), *(f"{row[a]:.1%}" for a in ACCURACIES), *score_cells(row, ())]
        for row in published.scores.iloc
    ]
    header = [tr("Model"), *map(tr, ACCURACIES.values()), *score_header()]
    natural = tr("The accuracies, and the scores of the paper's test hours at the natural rate.")
    bars = tr(
        "The paper's recipe under its own split, and with whole events held out. Chance gives 50%."
    )
    drawn = tr("The paper's tree. Branches that end alike are cut.")
    rules = [_rule_cells(rule) for rule in published.rules.iloc]
    listed = tr("The tree's rules, on the paper's test hours")
    return Section(
        tr("The published method"),
        [
            text,
            result.picture(figures.accuracy, 2.2, bars),
            Listing(natural, header, rows),
            result.picture(figures.tree, 0.3 + 0.3 * len(list(leaves(published.tree))), drawn),
            Listing(listed, _rule_header(), rules, text_columns=2, folded=True),
        ],
    )


def _methods(result: Diagnosis) -> Section:
    sample = result.sample
    text = tr(
        "The {events:,} events, {dense} of them with dense fog, were dealt whole into {folds} "
        "folds. The predictors are of the same hour, so this is a diagnosis and no forecast: "
        "{predictors}. Direction, time and month are circles. Within each fold, {inner} inner "
        "folds of events gave Platt's calibration and the alarm level with the best CSI. The "
        "ensemble weights CART, two SVMs, an MLP, an RBF network and the rules by their errors "
        "there. The rules are a tree of "
        "depth {depth}, which splits only where both sides have {least} events and differ by {z} "
        "standard errors, counted by event. Intervals come from resampling events.",
        events=sample.events.max() + 1,
        dense=sample.dense_events,
        folds=min(result.run.options["folds"], sample.dense_events),
        predictors=in_a_row([tr(PREDICTORS[name].label) for name in sample.table]),
        inner=INNER_FOLDS,
        depth=growing.DEPTH,
        least=growing.LEAST_EVENTS,
        z=growing.LEAST_Z,
    )
    return methods_section([f"{result.census.definition} {text}"], [PAPER, _CART, PLATT])
