"""The figures of a projection, but for its maps."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earthfit.arrays import Floats
from earthfit.language import mark, tr
from earthfit.report.figures import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, SKY, picture
from earthfit.report.page import Picture
from earthfit.report.wording import shorten
from earthfit.wind.bayes.methods import EQUAL, HEADLINE, LEVELS, NORMAL, estimate, methods, normal
from earthfit.wind.labels import name_of, with_unit
from earthfit.wind.projection.finding import case_name
from earthfit.wind.projection.result import Projection

_MOST_ROWS, _MOST_PANELS = 24, 3
_DENSITY_LEVELS = (1 + np.sin(np.linspace(-1.45, 1.45, 81))) / 2
_COLOURS = {HEADLINE: BLUE, "theta=1": GREEN, "theta=0.1": ORANGE, "theta=free": INK, NORMAL: GREY}


def changes(result: Projection) -> Picture:
    """Show each case's interval above the members' changes."""
    labelled, lead = result.grid is not None, result.headline
    rows = result.posterior[result.posterior["method"] == HEADLINE].dropna(subset="q50")
    by = "variable" if "variable" in rows else "unit"
    kinds = sorted(rows[by].unique(), key=lambda kind: kind != lead[by])[:_MOST_PANELS]
    panels = [rows[rows[by] == kind] for kind in kinds]
    if labelled and len(panels[0]) > _MOST_ROWS:
        panels = [own[own["season"] == lead["season"]] for own in panels]
    panels = [own[:_MOST_ROWS] for own in panels if len(own)]
    caption = tr(
        "The median change and its 90% interval under the default method. Dots are the members."
    )
    if (shown := sum(map(len, panels))) < len(rows):
        rest = mark("Shown are {shown:,} of the {count:,} cases in posterior.csv.")
        caption += " " + tr(rest, shown=shown, count=len(rows))
    height = 0.9 + 0.22 * max(map(len, panels))
    return picture("changes", caption, height, _draw_changes, result, panels)


def _draw_changes(result: Projection, panels: list[pd.DataFrame], figure: Figure) -> None:
    members = result.members[result.members["method"] == HEADLINE]
    labelled, previous = result.grid is not None, None
    for axes, rows in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        place = pd.Series(np.arange(len(rows)), rows["case"])
        own = members[members["case"].isin(place.index)]
        axes.axvline(0, color=INK, lw=0.5)
        axes.hlines(place, rows["q05"], rows["q95"], color=SKY, lw=7, alpha=0.6)
        axes.plot(rows["q50"], place, "|", color=BLUE, ms=9, mew=2)
        axes.plot(own["change"], place[own["case"]], "o", color=INK, ms=2.2, mew=0)
        names = [
            shorten(case_name(row, labelled=labelled, without="variable"), 36)
            for _, row in rows.iterrows()
        ]
        axes.set_yticks(place, [""] * len(names) if names == previous else names)
        previous, first = names, rows.iloc[0]
        axes.set(ylim=(len(rows) - 0.4, -0.6), xlabel=with_unit(tr("Change"), first["unit"]))
        axes.set_title(shorten(name_of(first.get("variable", "")), 30))
        axes.locator_params(axis="x", nbins=4)


def posteriors(result: Projection) -> Picture:
    """Draw the thesis's figure for the headline's case, and for one to set beside it."""
    rows, lead = result.posterior.query("method == @HEADLINE and q95 > q05"), result.headline
    if result.grid is not None:
        alike = ["variable", "scenario", "period"]
        rows = rows[(rows[alike] == lead[alike]).all(axis=1)]
    shown = [lead, *(row for _, row in rows[rows["case"] != lead["case"]][:1].iterrows())]
    caption = tr(
        "The distribution of change under each method, scaled to its own peak. The published "
        "method describes the models' consensus, and the default a further model. The bars on top "
        "reach one standard deviation from the mean. Beneath are the members' changes, and their "
        "present-day biases on an axis of their own."
    )
    return picture("posterior", caption, 4.1, _draw_posteriors, result, shown)


def _draw_posteriors(result: Projection, shown: list[pd.Series], figure: Figure) -> None:
    grid = figure.subplots(3, len(shown), height_ratios=[9, 1, 1], squeeze=False)
    chosen = {**methods(result.options), NORMAL: normal}
    del chosen[EQUAL]
    for (top, middle, bottom), row in zip(grid.T, shown, strict=True):
        case = result.ensemble.cases[(result.ensemble.groups["case"] == row["case"]).to_numpy()]
        change, bias = case.change[case.known], (case.present - case.observed[:, None])[case.known]
        ends = [change.min(), change.max()]
        for number, (name, method) in enumerate(chosen.items()):
            found = estimate(method, case, levels=_DENSITY_LEVELS)
            style = {"color": _COLOURS.get(name, PINK), "ls": "--" if name == NORMAL else "-"}
            curve = _density(found["quantiles"][0, len(LEVELS) :])
            top.plot(*curve, label=name_of(name), lw=1.8 if name == HEADLINE else 1, **style)
            reach = found["mean"][0] + found["sd"][0] * np.array([-1, 1])
            top.plot(reach, [1.06 + 0.04 * number] * 2, **style)
            if name in (HEADLINE, "theta=1"):
                ends += [*found["quantiles"][0, [0, len(LEVELS) - 1]]]
        margin = 0.3 * (np.nanmax(ends) - np.nanmin(ends)) or 1
        limits = (np.nanmin(ends) - margin, np.nanmax(ends) + margin)
        top.set(xlim=limits, ylim=(0, None), yticks=[0, 0.5, 1], ylabel=tr("Relative density"))
        top.set_title(shorten(case_name(row, labelled=result.grid is not None), 50))
        top.tick_params(labelbottom=False)
        _strip(middle, change, INK, with_unit(tr("Change"), row["unit"]))
        middle.set_xlim(limits)
        _strip(bottom, bias, RED, with_unit(tr("Present-day bias"), row["unit"]))
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def _density(quantiles: Floats) -> tuple[Floats, Floats]:
    widths = quantiles[2:] - quantiles[:-2]
    if not (widths > 0).all():
        return np.empty(0), np.empty(0)
    density = (_DENSITY_LEVELS[2:] - _DENSITY_LEVELS[:-2]) / widths
    return quantiles[1:-1], density / density.max()


def _strip(axes: Axes, values: Floats, colour: str, label: str) -> None:
    axes.axvline(0, color=INK, lw=0.5)
    axes.plot(values, np.zeros(len(values)), "o", color=colour, ms=4, mew=0, alpha=0.7)
    axes.set(yticks=[], xlabel=label)
    axes.spines["left"].set_visible(False)


def coverage(check: pd.DataFrame) -> Picture:
    caption = tr(
        "How each method predicts a driving model that it has not seen. Bars are 90% bounds, from "
        "the differences between the held-out models. The line on the left is the promised 90%."
    )
    return picture("check", caption, 0.8 + 0.24 * len(check), _draw_check, check)


def _draw_check(check: pd.DataFrame, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharey=True)
    place = np.arange(len(check))
    colours = [BLUE if name == HEADLINE else INK for name in check["method"]]
    for axes, score, factor in (left, "coverage", 100), (right, "crps", 1):
        bounds = factor * check[f"{score}_lower"].clip(0), factor * check[f"{score}_upper"]
        axes.hlines(place, *bounds, colors=colours, lw=1)
        axes.scatter(factor * check[score], place, 18, colours, zorder=3, clip_on=False)
    left.axvline(90, color=RED, lw=0.8)
    left.set_yticks(place, [name_of(name) for name in check["method"]])
    left.set(
        xlim=(0, 100), ylim=(len(check) - 0.5, -0.5), xlabel=tr("Held by the 90% interval (%)")
    )
    right.set(xlim=(0, None), xlabel=tr("CRPS (sd of the members); lower is better"))
