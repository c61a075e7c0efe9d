"""The sections of a budget's report."""

import pandas as pd

from earthfit.flux.budget import figures
from earthfit.flux.budget.learning import PLACEMENTS, TESTED_DAYS
from earthfit.flux.budget.mds import LONGEST_GAP_DAYS
from earthfit.flux.budget.result import Budget
from earthfit.flux.pages import FLUX_UNIT, PAPALE, data_sections, describe_filters
from earthfit.language import mark, tr
from earthfit.report.figures import picture
from earthfit.report.page import Bullets, Listing, Picture, Section
from earthfit.report.sections import methods_section
from earthfit.report.wording import in_a_row, number, ranged, with_interval

_PARTS = {
    "gpp_night": mark("GPP, night method"), "reco_night": mark("Reco, night method"),
    "gpp_day": mark("GPP, day method"), "reco_day": mark("Reco, day method"),
    "nee_ml": mark("NEE, ML fill"),
}  # fmt: skip
_REFERENCES = [
    "Wutzler et al. (2018), doi:10.5194/bg-15-5015-2018: REddyProc.",
    PAPALE,
    "Reichstein et al. (2005), doi:10.1111/j.1365-2486.2005.001002.x: MDS, night-time method.",
    "Lasslop et al. (2010), doi:10.1111/j.1365-2486.2009.02041.x: daytime method.",
]


def sections(result: Budget) -> list[Section]:
    """Return the report's body, from the result down to the methods."""
    reasons = [f"{tr(step)}: {tr(reason)}" for step, reason in result.steps_skipped.items()]
    return [
        _budget(result),
        Section(tr("Steps not taken"), [Bullets(reasons)] if reasons else []),
        Section(tr("u* threshold"), _threshold(result)),
        Section(tr("Gap filling"), [_fingerprints(result), *_gap_test(result)]),
        _cycles(result),
        *data_sections(result, result.filtered, result.variables, result.skipped),
        methods_section([describe_filters(result, result.filtered), _methods(result)], _REFERENCES),
    ]


def _sums(table: pd.DataFrame, period: str, caption: str, digits: int) -> Listing:
    parts = {name: tr(label) for name, label in _PARTS.items() if table[name].count()}
    rows = [
        [
            name,
            ranged(row, "nee", digits)
            if row["complete"]
            else tr("incomplete: {days:.0f} days", days=row["days_covered"]),
            *(number(row[part], digits) for part in parts),
            number(row["ustar_threshold"]),
            f"{row['measured_share']:.0%}",
        ]
        for name, row in table.iterrows()
        if row["days_covered"] or row["measured_share"]
    ]
    header = [period, "NEE", *parts.values(), tr("u* threshold"), tr("Measured")]
    return Listing(caption, header, rows, folded=table.index.name == "month")


def _budget(result: Budget) -> Section:
    annual = result.annual
    caption = tr("Annual sums in g C m⁻², with the 90% interval of NEE. Negative NEE is uptake.")
    parts: list[str | Picture | Listing] = [_sums(annual, tr("Year"), caption, 0)]
    if annual["complete"].any():
        random, threshold = 1.645 * annual["random_error"].mean(), annual["ustar_half_width"].mean()
        sentences = [tr("Random error alone gives ±{width:.0f} g C m⁻².", width=random)]
        if len(result.bootstrap):
            sentences.append(tr("The u* threshold alone gives ±{width:.0f}.", width=threshold))
        systematic = tr(
            "The interval leaves out systematic errors, such as advection, calibration and the "
            "choice of fill."
        )
        parts.append(" ".join([*sentences, systematic]))
    if result.covered["days"] >= 2:
        caption = tr("NEE summed from the start of each year. A falling line is uptake.")
        parts.append(picture("cumulative", caption, 2.8, figures.draw_cumulative, result))
    parts.append(_sums(result.monthly, tr("Month"), tr("Monthly sums in g C m⁻²"), 1))
    return Section(tr("Budget"), parts)


def _threshold(result: Budget) -> list[Picture | Listing]:
    if result.filtered.thresholds is None or not figures.shown_seasons(result):
        return []
    year = figures.shown_year(result)
    caption = tr(
        "Night-time NEE over u* in the seasons of {year}, each named by its first month. Lines run "
        "from the coldest temperature class (blue) to the warmest (red); black is their mean. A "
        "dot marks where a class reaches its plateau, and the dashed line their median.",
        year=year,
    )
    drawn = [picture("ustar_plateaus", caption, 2.4, figures.draw_plateaus, result)]
    if len(result.bootstrap) and year in set(result.bootstrap["year"]):
        caption = tr(
            "The threshold of {year}, which is the highest of its seasons, when their rows are "
            "resampled. Each sample was carried through filtering and filling.",
            year=year,
        )
        drawn.append(picture("ustar_bootstrap", caption, 2.4, figures.draw_bootstrap, result))
    rows = [
        [
            season,
            f"{row['rows']:,.0f}",
            number(row["threshold"], 3),
            with_interval(row["median"], row["lower"], row["upper"], 3),
            number(row["annual"], 3),
        ]
        for season, row in result.ustar.iterrows()
    ]
    header = [
        tr("Season from"),
        tr("Night rows"),
        tr("Threshold"),
        tr("Bootstrap (90%)"),
        tr("Annual"),
    ]
    return [
        *drawn,
        Listing(tr("Thresholds by season, in m s⁻¹"), header, rows, folded=len(rows) > 9),
    ]


def _fingerprints(result: Budget) -> Picture:
    counts = result.fluxes["fill_quality"].value_counts()
    caption = tr(
        "NEE by day and hour; grey is missing. Filled values of quality 1 (best), 2 and 3 number "
        "{counts}. A gap of more than {days} days stays open.",
        counts=in_a_row([f"{counts.get(quality, 0):,}" for quality in (1, 2, 3)]),
        days=LONGEST_GAP_DAYS,
    )
    return picture("fingerprints", caption, 4.6, figures.draw_fingerprints, result)


def _gap_test(result: Budget) -> list[Listing | str]:
    if result.gap_test.empty:
        return []
    caption = tr(
        "Errors on measured values that were hidden, in {unit}, pooled over {count} placements of "
        "the gaps. A ratio below 1 favours machine learning (90% interval, "
        "given ten gaps or more).",
        unit=FLUX_UNIT,
        count=PLACEMENTS,
    )
    if result.filtered.tower.days[-1] >= TESTED_DAYS:
        caption += " " + tr("The test uses the three fullest years in a row.")
    header = [
        tr("Gap"),
        tr("Values"),
        "RMSE, MDS",
        "RMSE, ML",
        tr("Ratio"),
        tr("Bias, MDS"),
        tr("Bias, ML"),
    ]
    rows = [
        [
            tr(row["gap"]),
            f"{row['rows']:,}",
            *(number(row[name]) for name in ("rmse_mds", "rmse_ml")),
            ranged(row, "ratio"),
            *(number(row[name]) for name in ("bias_mds", "bias_ml")),
        ]
        for _, row in result.gap_test.iterrows()
    ]
    limit = tr(
        "A smaller error here does not make a truer annual sum. Real gaps are mostly calm nights, "
        "which no such test can cover, and a bias of 0.1 {unit} is 38 g C m⁻² in a year. The "
        "MDS budget is the headline; its distance from the other shows how much the fill matters.",
        unit=FLUX_UNIT,
    )
    return [Listing(caption, header, rows), limit]


def _cycles(result: Budget) -> Section:
    caption = tr("The mean daily cycle of each month.")
    if result.partition.night:
        caption += " " + tr("GPP and respiration are by the night-time method.")
    height = 3.6 if len(figures.months_with_data(result)) > 6 else 2.4
    drawn = picture("diurnal_cycles", caption, height, figures.draw_diurnal, result)
    return Section(tr("Daily cycles"), [drawn])


def _methods(result: Budget) -> str:
    night, samples = result.partition.night, result.summary["bootstrap_thresholds"]
    text = [tr("Gaps were filled by marginal distribution sampling (Reichstein et al. 2005).")]
    if result.run.options["vekuri"]:
        text.append(tr("Darker and brighter donors counted equally (Vekuri et al. 2023)."))
    if samples:
        text.append(
            tr(
                "Filtering and filling were repeated for {count} bootstrap thresholds.",
                count=samples,
            )
        )
    text.append(
        tr(
            "Random error comes from the scatter of fluxes in similar weather, allowing for "
            "autocorrelation (Wutzler et al. 2018)."
        )
    )
    if night:
        text.append(
            tr("Night-time partitioning (Reichstein et al. 2005) used E0 = {e0:g} K.", e0=night.e0)
        )
    if result.partition.day:
        text.append(tr("Daytime partitioning follows Lasslop et al. (2010)."))
    if result.fluxes["nee_ml"].count():
        text.append(
            tr(
                "The second fill blends gradient-boosted trees on weather and time with MDS, and "
                "carries the residuals next to a gap into it."
            )
        )
    return " ".join(text)
