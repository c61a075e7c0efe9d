"""The sections of a driver analysis's report."""

import numpy as np
import pandas as pd

from earthfit.flux.pages import (
    FLUX_UNIT,
    PAPALE,
    data_sections,
    describe_filters,
    label,
    month_names,
)
from earthfit.flux.response import figures
from earthfit.flux.response.curves import LOW_LIGHT, SATURATED
from earthfit.flux.response.importance import COLLINEAR, DECOY_PAIRS
from earthfit.flux.response.published import Published
from earthfit.flux.response.result import Drivers
from earthfit.language import tr
from earthfit.report.figures import picture
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.sections import methods_section
from earthfit.report.wording import number, ranged, with_interval

_REFERENCES = [
    "Qi, Huang and Jia: net carbon exchange of urban green space, simulated by XGBoost and an "
    "artificial neural network (in Chinese).",
    PAPALE,
]
_SCORES = {"r2": "R²", "rmse": "RMSE", "mae": "MAE", "ia": "IA"}


def sections(result: Drivers) -> list[Section]:
    """Return the report's body, from the result down to the methods."""
    return [
        _importance(result),
        _responses(result),
        *([_published(result, result.published)] if result.published else []),
        _selection(result),
        *data_sections(result, result.filtered, result.variables, result.skipped),
        methods_section([describe_filters(result, result.filtered), _methods(result)], _REFERENCES),
    ]


def _height(result: Drivers) -> float:
    return 0.6 + 1.5 * -(-len(result.importance) // figures.PER_ROW)


def _importance(result: Drivers) -> Section:
    caption = tr(
        "What the model loses on {unseen} when a driver is shuffled, with 90% intervals, on a "
        "square-root axis. A red mark is the most that any of {count} columns of noise achieved, "
        "allowing for how slowly the driver varies; blue bars clear it with their whole interval. "
        "Importance shows what predicts the flux, which need not be what causes it.",
        unseen=result.unseen,
        count=2 * DECOY_PAIRS,
    )
    if result.published:
        caption += " " + tr("The published count of splits also rewards a driver for being noisy.")
    height = 1.1 + 0.22 * max(len(result.importance), 4)
    drawn = picture("importance", caption, height, figures.draw_importance, result)
    ranked_by = tr("Your estimator") if "estimator" in result.run.in_memory else tr("Boosted trees")
    models = [ranked_by, tr("Networks"), tr("Mean daily cycle")]
    skill = Listing(
        tr(
            "Skill on {unseen}, with the 90% interval of R². IA is the index of agreement.",
            unseen=result.unseen,
        ),
        [tr("Model"), *_SCORES.values()],
        [
            [
                name,
                ranged(row, "r2"),
                *(number(row[score]) for score in ("rmse", "mae", "ia")),
            ]
            for name, (_, row) in zip(models, result.skill.iterrows(), strict=True)
        ],
    )
    return Section(tr("Importance"), [drawn, skill])


def _responses(result: Drivers) -> Section:
    caption = tr(
        "How {flux} changes with each driver while the others stay as they are, with 90% bands "
        "from networks fitted to resampled days. Grey drivers do not stand out from noise.",
        flux=result.flux,
    )
    for name, rival in result.apart.items():
        pair = {"driver": label(name), "rival": label(rival)}
        caption += " " + tr(
            "The others determine {driver}, so for it {rival} is free to follow.", **pair
        )
    slopes = tr("The partial derivatives, averaged over the rows near each value, with 90% bands.")
    parts: list[str | Picture] = [
        picture("responses", caption, _height(result), figures.draw_responses, result),
        picture("derivatives", slopes, _height(result), figures.draw_derivatives, result),
    ]
    if len(result.light) and result.light.loc["quantum_yield", "lower"] > 0:
        parts.append(_light(result.light))
    return Section(tr("Responses"), parts)


def _saturation(par: float, unit: str = "") -> str:
    return tr("beyond the data") if np.isnan(par) else f"{number(round(par, -1), 0)} {unit}".strip()


def _light(light: pd.DataFrame) -> str:
    found, *bounds = light.loc["light_saturation"]
    point = _saturation(found, FLUX_UNIT)
    if not np.isnan(bounds[0]):
        lower, upper = map(_saturation, bounds)
        point = tr("{value} ({lower} to {upper})", value=point, lower=lower, upper=upper)
    value, least, most = light.loc["quantum_yield"]
    return tr(
        "The apparent quantum yield, the mean slope where PAR is below {dim:g} {unit}, is {slope} "
        "mol CO₂ per mol of photons. The PAR at which the slope has fallen to {share:.0%} of that "
        "is {point}.",
        dim=LOW_LIGHT,
        unit=FLUX_UNIT,
        slope=with_interval(value, least, most, 3),
        share=SATURATED,
        point=point,
    )


def _published(result: Drivers, published: Published) -> Section:
    opening = tr(
        "Rows are dealt at random to training ({training:,}), test ({test:,}) and independent "
        "validation ({validation:,}). The sets share days, so their scores may flatter. Of "
        "{count} settings of XGBoost, the best has {trees:.0f} trees of depth {depth:.0f} and a "
        "least leaf weight of {leaf_weight:.0f}.",
        count=len(published.grid),
        **published.grid.iloc[0],
        **published.predictions["set"].value_counts(),
    )
    if len(result.light):
        opening += " " + tr(
            "The largest slope over PAR, the paper's quantum yield, is {slope:.3f}. The PAR at "
            "which light saturates is {point}.",
            slope=published.light["quantum_yield"],
            point=_saturation(published.light["light_saturation"], FLUX_UNIT),
        )
    caption = tr(
        "The mean of the networks on all drivers, in the paper's three sets and, in blue, on "
        "{unseen}.",
        unseen=result.unseen,
    )
    fit = picture("published_fit", caption, 2.2, figures.draw_fit, result, published)
    caption = tr(
        "The partial derivatives at each row, as the paper draws them. Where drivers determine "
        "each other, as VPD, Ta and RH do, their slopes trade off and mean little."
    )
    slopes = picture(
        "published_derivatives",
        caption,
        _height(result),
        figures.draw_published_slopes,
        result,
        published,
    )
    return Section(
        tr("The published method"), [opening, _combinations(result, published), fit, slopes]
    )


def _combinations(result: Drivers, published: Published) -> Listing:
    rows = []
    for (kind, names), by_set in published.scores.groupby(["kind", "drivers"], sort=False):
        training, test, validation = by_set.to_dict("records")
        scores = [training["r2"], *(test[name] for name in _SCORES), validation["r2"]]
        drivers = " + ".join(map(label, names.split(" + ")))
        shown = tr("{drivers} (chosen)", drivers=drivers) if kind == "chosen" else drivers
        rows.append([shown, *(number(score, 3) for score in scores)])
    options = result.run.options
    caption = tr(
        "Networks on drivers added in the order of their splits, then on chosen ones. Each score "
        "is the mean of {count} networks trained by {method}.",
        count=options["repeats"],
        method=tr("the paper's schedule") if options["paper_training"] else "Levenberg-Marquardt",
    )
    tested = (tr("Test {score}", score=name) for name in _SCORES.values())
    return Listing(caption, [tr("Drivers"), tr("Training R²"), *tested, tr("Validation R²")], rows)


def _selection(result: Drivers) -> Section:
    selected = {
        "intervals": result.filtered.tower.intervals,
        "months": month_names(result.sample.months),
    }
    counts = Listing(
        tr("The selected {intervals} of {months}.", **selected),
        [tr("Year"), tr("Daytime"), tr("With a valid flux"), tr("And every driver")],
        [[year, *(f"{n:,}" for n in row)] for year, *row in result.sample.counts.itertuples()],
    )
    caption = tr("The drivers' mean daily cycles, one line for each month of each year.")
    cycles = picture("diurnal_cycles", caption, _height(result), figures.draw_cycles, result)
    return Section(tr("Selection"), [counts, cycles])


def _methods(result: Drivers) -> str:
    return tr(
        "Importance is the rise in squared error, over the variance, when a driver is permuted in "
        "{unseen}; its interval comes from resampling blocks of days. Drivers with a rank "
        "correlation above {collinear:g} were also permuted together. Responses are the "
        "accumulated analytic derivatives of {repeats} networks of {hidden} sigmoid units, each "
        "trained by Levenberg-Marquardt on a bootstrap sample of days.",
        unseen=result.unseen,
        collinear=COLLINEAR,
        repeats=result.run.options["repeats"],
        hidden=result.run.options["hidden"],
    )
