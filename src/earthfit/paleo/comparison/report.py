"""The sections of a comparison's report."""

from functools import partial

import pandas as pd

from earthfit.language import tr
from earthfit.options import span_years
from earthfit.paleo.comparison import figures
from earthfit.paleo.comparison.finding import state_trend
from earthfit.paleo.comparison.result import Comparison
from earthfit.paleo.comparison.trends import CONFIDENT
from earthfit.paleo.comparison.uncertainty import HISTORIES
from earthfit.paleo.decomposition.report import describe_sifting, sifting_references
from earthfit.paleo.options import span_text
from earthfit.report.figures import picture
from earthfit.report.page import Bullets, Listing, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import (
    figures_of,
    in_a_row,
    number,
    p_value,
    percent,
    ranged,
    with_interval,
)

_SHORTEST_PHASE = 10
_MOST_PHASES = 200


def sections(result: Comparison) -> list[Section]:
    """Return the report's body, from the correlations down to the methods."""
    through_time = [_anomalies(result), _running(result)] if len(result.anomalies) > 1 else []
    return [
        _correlations(result),
        _trends(result),
        *through_time,
        assumed_and_left_out(result.assumptions, result.skipped),
        _methods(result),
    ]


def _span(result: Comparison, option: str) -> str:
    return span_text(*span_years(result.run.options[option]))


def _correlations(result: Comparison) -> Section:
    test = picture(
        "correlations",
        tr(
            "Each correlation and its 90% interval, beside what unrelated series with the same "
            "spectra and trends give. A point just outside its bar may still be chance, among so "
            "many tests."
        ),
        0.4 + 2.0 * -(-len(figures.subject_pairs(result)) // 3),
        figures.draw_correlations,
        result,
    )
    scales = picture(
        "scales",
        tr(
            "The series by time scale. Within about one period of either end, a curve is uncertain."
        ),
        0.9 + 0.85 * result.scales.any().sum(),
        figures.draw_scales,
        result,
    )
    return Section(tr("Correlation by time scale"), [test, *_pair_tables(result), scales])


def _pair_tables(result: Comparison) -> list[Listing]:
    labels = figures.view_labels(result)
    return [
        Listing(
            tr(
                "{first} and {second}: correlations with 90% intervals. The adjusted p-value "
                "allows for every pair and scale. The usual t-test takes the years as "
                "independent, which smooth curves are not. Trends are not tested.",
                first=first,
                second=second,
            ),
            [
                in_a_row([str(first), str(second)]),
                "r",
                "p",
                tr("Adjusted p"),
                tr("Usual p (t-test)"),
            ],
            [
                [
                    labels[row["scale"]],
                    ranged(row, "r"),
                    *(
                        p_value(row[p])
                        for p in ("p_value", "p_value_adjusted", "p_value_published")
                    ),
                ]
                for _, row in rows.iterrows()
            ],
            bold=[labels[scale] for scale in rows.loc[rows["significant"], "scale"]],
            folded=len(result.pairs) > 3,
        )
        for (first, second), rows in result.correlations.groupby(["first", "second"], sort=False)
    ]


def _trend_listing(result: Comparison) -> Listing:
    return Listing(
        tr(
            "The published method reads the rank from the series as it stands. The last three "
            "columns allow for the series' error, where it has one, use observed values where it "
            "gives them, and leave out the windows that overlap the period. Brackets hold 90% "
            "intervals."
        ),
        [
            tr("Series"),
            tr("Trend a decade"),
            tr("Rank"),
            tr("Best estimate"),
            tr("Windows as steep"),
            tr("Chance of none"),
        ],
        [
            [
                name,
                figures_of(row["trend"], 2),
                tr("{rank:,} of {windows:,}", rank=row["rank"], windows=row["windows"]),
                _bracketed(row, "trend_best", "trend"),
                _bracketed(row, "share_as_steep", "share"),
                percent(row["probability"]),
            ]
            for name, row in result.trends.iterrows()
        ],
    )


def _trends(result: Comparison) -> Section:
    drawn = picture(
        "trends",
        tr(
            "The trend of every window, at its middle year, over each series' own span. A period "
            "is unprecedented only if it clears the grey band, which is drawn where the error is "
            "known."
        ),
        1.0 + 1.35 * len(result.trends),
        figures.draw_trends,
        result,
    )
    verdicts = Bullets([state_trend(row) for _, row in result.trends.iterrows()])
    return Section(
        tr("The trend of {period}", period=_span(result, "period")),
        [verdicts, drawn, _trend_listing(result)],
    )


def _bracketed(row: pd.Series, value: str, bounds: str) -> str:
    show = percent if bounds == "share" else partial(figures_of, figures=2)
    lower, upper = row[f"{bounds}_lower"], row[f"{bounds}_upper"]
    if show(upper) == show(lower):
        return show(row[value])
    return with_interval(row[value], lower, upper, show)


def _anomalies(result: Comparison) -> Section:
    drawn = picture(
        "anomalies",
        tr(
            "{window}-year running means, less the mean of {base}. Red is the positive phase, and "
            "blue the negative.",
            window=result.window,
            base=_span(result, "base"),
        ),
        0.9 + 1.05 * len(result.members),
        figures.draw_anomalies,
        result,
    )
    lasting = result.phases[result.phases["years"] >= _SHORTEST_PHASE]
    table = Listing(
        tr(
            "Phases of {shortest_phase} years or more; phases.csv has all. The last column is the "
            "chance that the sign is right, given the series' error",
            shortest_phase=_SHORTEST_PHASE,
        ),
        [tr("Series"), tr("Phase"), tr("Years"), tr("Mean anomaly"), tr("Chance")],
        [
            [
                row["series"],
                tr(row["phase"]),
                tr("{first} to {last}", first=row["first"], last=row["last"]),
                figures_of(row["mean"], 2),
                percent(row["probability"]),
            ]
            for _, row in lasting.groupby("series").tail(_MOST_PHASES).iterrows()
        ],
        text_columns=3,
        folded=True,
    )
    return Section(tr("Running anomalies and phases"), [drawn, table])


def _running(result: Comparison) -> Section:
    drawn = picture(
        "running",
        tr(
            "Correlations in {window}-year windows. Unrelated series stay within the grey band in "
            "90% of windows, so some excursions are to be expected.",
            window=result.window,
        ),
        0.7 + 1.05 * len(figures.subject_pairs(result)),
        figures.draw_running,
        result,
    )
    table = Listing(
        tr(
            "A running correlation wanders even where the link is steady. The p-value is the "
            "chance that it would vary this much; it is not adjusted for the number of pairs."
        ),
        [
            tr("Pair"),
            tr("Years in the same phase"),
            tr("Running correlation"),
            tr("p (steady link)"),
        ],
        [
            [
                in_a_row([row["first"], row["second"]]),
                percent(row["same_phase"]),
                tr(
                    "{first} to {last}",
                    first=number(row["running_lowest"]),
                    last=number(row["running_highest"]),
                ),
                p_value(row["p_value_changes"]),
            ]
            for _, row in result.pairs.iterrows()
        ],
    )
    return Section(tr("Running correlations"), [drawn, table])


def _methods(result: Comparison) -> Section:
    options = result.run.options
    span = result.members[0].common.span
    scales = tr(
        "Each series was decomposed over {span}, and its modes were summed into time scales by "
        "their mean period.",
        span=span,
    )
    tests = tr(
        "Correlations were tested against {surrogates:,} sets of surrogates, which keep each "
        "series' cubic trend and slow changes of variance, randomise the Fourier phases of the "
        "rest, and were decomposed in the same way. The adjusted p-value is the share of sets in "
        "which any correlation stands out as much. Changes in a running correlation were tested "
        "against surrogates whose phases were all turned alike, which keeps the link between "
        "them.",
        surrogates=options["surrogates"],
    )
    trends = tr(
        "Where a series states its error or its instrumental target, {histories:,} histories were "
        "drawn by adding noise with the series' own spectrum and the size of that error, enlarged "
        "if need be to restore the observed variance; observed years were kept as observed. A "
        "trend is called unprecedented if, in {confident:.0%} of the histories, no window of the "
        "same length outside the period is as steep in the same direction.",
        histories=HISTORIES,
        confident=CONFIDENT,
    )
    paragraphs = [
        f"{scales} {describe_sifting(options)}",
        tests if options["surrogates"] else "",
        trends,
    ]
    return methods_section(paragraphs, sifting_references(options))
