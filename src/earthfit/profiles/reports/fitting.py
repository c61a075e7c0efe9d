"""The report of `fit`."""

from itertools import product

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from earthfit.language import mark, tr
from earthfit.profiles.fitting import Fit
from earthfit.profiles.models import LABELS, PUBLISHED
from earthfit.profiles.models.published import PAPER
from earthfit.profiles.reports.drawing import (
    DIVERGING,
    bar_below,
    draw_cells,
    latitude_axis,
    shown_level,
)
from earthfit.profiles.scoring import ANOMALY
from earthfit.profiles.verdict import LEAST_KEPT, percent_gain
from earthfit.report.figures import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, around_zero, picture
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import capitalised, number

_COLOURS = {"zonal": GREEN, "boosted": BLUE, "network": ORANGE, "forest": RED, "estimator": PINK}
_CHANGES = {
    "delta_mae": mark("MAE before minus after (K)"),
    "delta_mse": mark("MSE before minus after (K²)"),
}
_PERIODS = {
    "training": mark("Training period"),
    "selection": mark("Selection period"),
    "test": mark("Later test period"),
    "random": mark("The paper's random split"),
}
_ZONES = {"all": mark("All"), "high": mark("High"), "middle": mark("Middle"), "low": mark("Low")}
_HEMISPHERES = {"both": mark("Both"), "north": mark("North"), "south": mark("South")}
_REFERENCES = (
    PAPER,
    "Breiman, L. (2001). Random forests. Machine Learning 45, 5-32.",
    "Bühlmann, P. and Yu, B. (2003). Boosting with the L2 loss: regression and classification. "
    "Journal of the American Statistical Association 98, 324-339.",
)


def sections(result: Fit) -> list[Section]:
    published = [_published(result)] if "paper" in result.grid["protocol"] else []
    return [
        _candidates(result),
        _where(result),
        *published,
        result.losses.section(),
        assumed_and_left_out(result.assumptions),
        methods_section(_method(result.verdict.brief), _REFERENCES),
    ]


def _method(brief: bool) -> list[str]:
    weather = tr(
        "In so short a record, the bias that a model finds again in the held-out pairs must also "
        "have twice the mean square that passing weather would leave. That is estimated from the "
        "regions' changes from day to day, with a daily persistence of 0.8."
    )
    return [
        tr(
            "The pairs are cut by time into three periods. Each candidate is fitted to the first. "
            "Of those that keep {least:.0%} of an anomaly and whose gain on the second has a 90% "
            "interval above zero, the one with the largest gain is chosen; for this, a model's "
            "error is divided by the share that it keeps, so that damping earns nothing. The "
            "third period scores the choice. If its gain there is also beyond its interval, it is "
            "fitted to all pairs and saved. The gain is the share of the mean absolute error that "
            "is removed; its interval comes from resampling blocks of time. To measure what is "
            "kept, {size:g} K are added to every held-out temperature before it is corrected.",
            least=LEAST_KEPT,
            size=ANOMALY,
        ),
        weather * brief,
        tr(
            "The zonal mean is taken by level and band of 10 degrees. The boosted model predicts "
            "profile minus reference from latitude, longitude, level and season, first with "
            "smooth terms and then with trees, under Huber's loss; cross-validation in blocks of "
            "time stops both. The network (five layers of ten) and the forest (100 trees) follow "
            "Guo et al. (2022): they predict the reference from scaled latitude, longitude, time "
            "of year and observed temperature, and from pressure where there are several levels."
        ),
    ]


def _candidates(result: Fit) -> Section:
    caption = tr(
        "Left: each model's gain, with its 90% interval. Right: how much of an injected anomaly it "
        "lets through; the dashed line is the {least:.0%} required. A model that erases anomalies "
        "also erases noise, and so shows a gain even where there is no bias.",
        least=LEAST_KEPT,
    )
    figure = picture("candidates", caption, 2.4, _draw_candidates, result.scores)
    periods = Listing(
        tr("The three periods, in UTC."),
        [tr("Period"), tr("First"), tr("Last"), tr("Pairs")],
        [
            (tr(_PERIODS[name]), f"{first:%Y-%m-%d %H:%M}", f"{last:%Y-%m-%d %H:%M}", f"{count:,}")
            for name, first, last, count in result.periods.itertuples()
        ],
    )
    coverage = tr(
        "The 90% interval for a corrected temperature, as the selection period gives it, holds "
        "{share:.0%} of the test period's reference values.",
        share=result.interval_coverage,
    )
    veto = tr(
        "The test period has one say: the model that the selection period chose is saved only if "
        "its gain there too has an interval above zero. So a saved model's test gain tends to be a "
        "little high where that interval nearly reaches zero. All scores are of models fitted to "
        "the training period; the saved one is fitted anew, to all pairs."
    )
    return Section(tr("The candidates"), [figure, _score_listing(result), veto, periods, coverage])


def _score_listing(result: Fit) -> Listing:
    selection, test = result.scores.loc["selection"], result.scores.loc["test"]
    rows = [
        (
            _label(name),
            *(percent_gain(own.loc[name]) * (name != "none") for own in (selection, test)),
            number(test.loc[name, "mae"], 3),
            number(test.loc[name, "rmse"], 3),
            f"{selection.loc[name, 'anomaly_kept']:.1%}",
        )
        for name in test.index
    ]
    header = [tr("Model"), tr("Gain, selection"), tr("Gain, test")]
    header += [tr("MAE (K), test"), tr("RMSE (K), test"), tr("Anomaly kept")]
    caption = tr("Gains in mean absolute error, with 90% intervals. The saved model is in bold.")
    return Listing(caption, header, rows, bold=[_label(result.model.name)])


def _where(result: Fit) -> Section:
    level = shown_level(result.grid)
    caption = tr(
        "Profile minus reference at {level:g} hPa, before any correction. Grey cells have no "
        "pairs.",
        level=level["pressure"].item(),
    )
    parts = [picture("bias_map", caption, 2.8, _draw_bias, level["bias"])]
    if (name := result.model.name) != "none":
        caption = tr("The change in error in the test period, over all levels. Blue cells improve.")
        parts.append(_change_maps("change", caption, result.grid, "default", [name]))
    return Section(tr("Where the bias lies"), parts)


def _published(result: Fit) -> Section:
    rows = [
        (_label(name), *(percent_gain(result.scores.loc[(p, name)]) for p in ("random", "test")))
        for name in result.grid["model"].to_numpy()
    ]
    header = [tr("Model"), tr("Gain, random split"), tr("Gain, test")]
    caption = tr("The change in error under the random split, over all levels. Blue cells improve.")
    latitudes = picture(
        "published_latitudes",
        tr("The changes under the random split, averaged over the cells of each latitude band."),
        2.4,
        _draw_latitudes,
        result.latitudes.query("protocol == 'paper'"),
    )
    return Section(
        tr("The published method"),
        [
            tr(
                "The paper holds out a random 20% of the pairs. Each then has neighbours from the "
                "same weather, or the same profile, among the training pairs. These figures are "
                "for comparison with the paper; they are not the gain to expect on new profiles."
            ),
            Listing(tr("The paper's split beside the later period."), header, rows),
            _change_maps("published_change", caption, result.grid, "paper", list(PUBLISHED)),
            latitudes,
            _rate_listing(result.improvement),
        ],
    )


def _rate_listing(improvement: pd.DataFrame) -> Listing:
    rates = improvement.query("protocol == 'paper'").set_index(["zone", "hemisphere", "model"])
    if rates.index.unique("hemisphere").size < len(_HEMISPHERES):
        rates = rates.drop("both", level="hemisphere")
    rows = []
    for zone, hemisphere in product(_ZONES, _HEMISPHERES):
        if (zone, hemisphere, PUBLISHED[0]) in rates.index:
            own = [rates.loc[(zone, hemisphere, model)] for model in PUBLISHED]
            shares = [f"{row[rate]:.1%}" for row in own for rate in ("rate_mae", "rate_mse")]
            rows.append((tr(_ZONES[zone]), tr(_HEMISPHERES[hemisphere]), own[0]["cells"], *shares))
    header = [tr("Latitudes"), tr("Hemisphere"), tr("Cells")]
    header += [tr("Network, MAE"), tr("Network, MSE"), tr("Forest, MAE"), tr("Forest, MSE")]
    caption = tr(
        "The share of cells with held-out pairs whose error falls, under the random split. Low, "
        "middle and high latitudes part at 30 and 60 degrees."
    )
    return Listing(caption, header, rows, text_columns=2)


def _change_maps(
    name: str, caption: str, grid: xr.Dataset, protocol: str, models: list[str]
) -> Picture:
    shown = grid.sel(protocol=protocol, model=models)
    return picture(name, caption, 0.9 + 1.95 * len(models), _draw_changes, shown)


def _label(name: str) -> str:
    return capitalised(tr(LABELS[name]).removeprefix("the "))


def _draw_candidates(scores: pd.DataFrame, figure: Figure) -> None:
    gains, kept = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    models = scores.loc["test"].index.drop("none")
    rows = np.arange(len(models))
    gains.axvline(0, color=GREY)
    for period, shift, colour, marker in [
        ("selection", -0.2, BLUE, "s"),
        ("test", 0, INK, "o"),
        ("random", 0.2, GREY, "^"),
    ]:
        if period in scores.index:
            own, label = 100 * scores.loc[period].loc[models], tr(_PERIODS[period])
            gains.hlines(rows + shift, own["lower"], own["upper"], color=colour)
            gains.plot(own["gain"], rows + shift, marker, color=colour, markersize=4, label=label)
    gains.set_yticks(rows, list(map(_label, models)))
    gains.set(xlabel=tr("Gain in mean absolute error (%)"), ylim=(len(models) - 0.5, -0.5))
    shares = scores.loc["selection"].loc[models, "anomaly_kept"]
    kept.barh(rows, 100 * shares, 0.55, color=np.where(shares >= LEAST_KEPT, GREEN, RED))
    kept.axvline(100 * LEAST_KEPT, color=INK, linestyle="--")
    kept.set_xlabel(tr("Share of a {size:g} K anomaly kept (%)", size=ANOMALY))
    figure.legend(loc="outside upper center", ncols=3)


def _draw_bias(bias: xr.DataArray, figure: Figure) -> None:
    mesh = draw_cells(figure.subplots(), bias, cmap=DIVERGING, norm=around_zero(bias))
    figure.colorbar(mesh, label=tr("Bias (K)"), extend="both")


def _draw_changes(grid: xr.Dataset, figure: Figure) -> None:
    panels = figure.subplots(grid.sizes["model"], 2, sharex=True, sharey=True, squeeze=False)
    for column, (name, label) in zip(panels.T, _CHANGES.items(), strict=True):
        scale = around_zero(grid[name])
        for axes, changes in zip(column, grid[name], strict=True):
            mesh = draw_cells(axes, changes, cmap="RdBu", norm=scale)
            axes.set_title(_label(changes["model"].item()))
        bar_below(figure, mesh, tr(label), ax=column, extend="both")


def _draw_latitudes(means: pd.DataFrame, figure: Figure) -> None:
    panels = figure.subplots(1, 2)
    for axes, (name, label) in zip(panels, _CHANGES.items(), strict=True):
        axes.axhline(0, color=GREY)
        for model, own in means.groupby("model", sort=False):
            axes.plot(
                own["latitude"],
                own[name],
                "o-",
                markersize=2.5,
                color=_COLOURS[model],
                label=_label(model),
            )
        axes.set_ylabel(tr(label))
        latitude_axis(axes, means["latitude"])
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=5)
