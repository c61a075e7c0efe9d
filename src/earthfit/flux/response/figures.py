"""The figures of a driver analysis. Each function fills an empty matplotlib figure."""

import math
import textwrap

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earthfit.arrays import Floats
from earthfit.flux.pages import label
from earthfit.flux.readers.names import kind_of
from earthfit.flux.response.importance import fit_scores
from earthfit.flux.response.published import SETS, Published
from earthfit.flux.response.result import Drivers
from earthfit.flux.variables import VARIABLES
from earthfit.language import tr
from earthfit.report.figures import BLUE, GREY, INK, ORANGE, RED, panel_grid
from earthfit.report.wording import capitalised, month_name, printed_unit, shorten

PER_ROW = 4


def _per_row(count: int) -> int:
    """Fill the rows evenly."""
    return math.ceil(count / math.ceil(count / PER_ROW))


def with_unit(name: str, shown: str = "") -> str:
    """Label an axis for a column of the tower."""
    kind = kind_of(name)
    unit = printed_unit(VARIABLES[kind].unit) if kind else ""
    text = shorten(shown or label(name), 14 if unit else 24)
    return f"{text} ({unit})" if unit else text


def _bars(axes: Axes, table: pd.DataFrame, title: str) -> None:
    places = np.arange(len(table))
    axes.barh(places, table["importance"], 0.7, color=np.where(table["important"], BLUE, GREY))
    axes.hlines(places, table["lower"], table["upper"], color=INK, lw=0.9)
    axes.vlines(table["noise"], places - 0.45, places + 0.45, color=RED, lw=1.2)
    _name_bars(axes, table.index)
    # One driver usually dwarfs the rest, which a square root keeps in view.
    axes.set_xscale("function", functions=(_signed_root, lambda x: x * abs(x)))
    top = max(table[["upper", "noise"]].max(axis=None), 1e-3)
    axes.set_xticks([0, *(float(f"{top * share:.1g}") for share in (0.05, 0.3, 0.8))])
    axes.set(title=title, xlabel=tr("Loss of held-out R²"))
    axes.xaxis.set_major_formatter("{x:g}")


def _signed_root(values: Floats) -> Floats:
    return np.sign(values) * np.sqrt(abs(values))


def _name_bars(axes: Axes, names: pd.Index) -> None:
    joined = (" + ".join(shorten(label(n), 12) for n in name.split(" + ")) for name in names)
    axes.set_yticks(
        range(len(names)), [textwrap.fill(n, 12, max_lines=3, placeholder="…") for n in joined]
    )
    axes.invert_yaxis()


def draw_importance(result: Drivers, figure: Figure) -> None:
    count = 1 + bool(len(result.groups)) + bool(result.published)
    grid = figure.subplots(1, count, squeeze=False)[0]
    _bars(grid[0], result.importance, tr("Each driver"))
    if len(result.groups):
        _bars(grid[1], result.groups, tr("Collinear drivers together"))
    if result.published:
        splits = result.published.splits
        grid[-1].barh(range(len(splits)), 100 * splits["share"], 0.7, color=ORANGE)
        _name_bars(grid[-1], splits.index)
        grid[-1].set(title=tr("Published score"), xlabel=tr("Share of splits (%)"))


def _by_driver(result: Drivers, figure: Figure, *, sharey: bool) -> list[tuple[Axes, str]]:
    names = result.importance.index.tolist()
    grid = panel_grid(figure, len(names), per_row=_per_row(len(names)), sharex=False, sharey=sharey)
    for axes, name in zip(grid, names, strict=True):
        axes.set_xlabel(with_unit(name))
        axes.xaxis.set_major_locator(MaxNLocator(4))
    return list(zip(grid, names, strict=True))


def _band(result: Drivers, axes: Axes, name: str, columns: list[str]) -> None:
    curve = result.responses.loc[name]
    colour = BLUE if result.importance.loc[name, "important"] else "#6f787f"
    axes.fill_between(curve.index, *(curve[c] for c in columns[1:]), color=colour, alpha=0.25, lw=0)
    axes.plot(curve[columns[0]], color=colour, lw=1.3)


def draw_responses(result: Drivers, figure: Figure) -> None:
    for axes, name in _by_driver(result, figure, sharey=True):
        _band(result, axes, name, ["response", "lower", "upper"])
    figure.supylabel(with_unit(result.target, result.flux), size=8)


def _slope_label(result: Drivers, figure: Figure) -> None:
    figure.supylabel(tr("∂{flux} / ∂driver", flux=with_unit(result.target, result.flux)), size=8)


def draw_derivatives(result: Drivers, figure: Figure) -> None:
    for axes, name in _by_driver(result, figure, sharey=False):
        axes.axhline(0, color=INK, lw=0.5)
        _band(result, axes, name, ["derivative", "derivative_lower", "derivative_upper"])
    _slope_label(result, figure)


def draw_published_slopes(result: Drivers, published: Published, figure: Figure) -> None:
    rows = published.predictions
    for axes, name in _by_driver(result, figure, sharey=False):
        axes.axhline(0, color=INK, lw=0.5)
        axes.plot(rows[name], rows[f"d_{name}"], ".", color=ORANGE, ms=1.2, rasterized=True)
    _slope_label(result, figure)


def draw_fit(result: Drivers, published: Published, figure: Figure) -> None:
    panels = {
        tr(name): rows[["observed", "predicted"]]
        for name in SETS
        for rows in [published.predictions[published.predictions["set"] == name]]
    } | {result.unseen: result.held_out[["observed", "networks"]]}
    grid = figure.subplots(1, len(panels), sharex=True, sharey=True)
    for axes, (name, rows) in zip(grid, panels.items(), strict=True):
        observed, predicted = rows.to_numpy().T
        colour = BLUE if axes is grid[-1] else ORANGE
        axes.plot(observed, predicted, ".", color=colour, ms=1.2, rasterized=True)
        axes.axline((observed.mean(),) * 2, slope=1, color=INK, lw=0.6)
        axes.set_title(f"{capitalised(name)}: R² {fit_scores(observed, predicted)['r2']:.2f}")
    figure.supxlabel(tr("Observed {flux}", flux=with_unit(result.target, result.flux)), size=8)
    grid[0].set_ylim(grid[0].get_xlim())
    grid[0].set_ylabel(tr("Predicted"))


def draw_cycles(result: Drivers, figure: Figure) -> None:
    cycles, names = result.sample.cycles, result.sample.drivers
    grid = panel_grid(figure, len(names), per_row=_per_row(len(names)), sharex=False)
    months = cycles.index.unique("month").sort_values()
    colours = dict(zip(months, colormaps["viridis"](np.linspace(0, 0.9, len(months))), strict=True))
    lines = {}
    for axes, name in zip(grid, names, strict=True):
        for (_, month), cycle in cycles[name].groupby(level=["year", "month"]):
            hours = cycle.index.get_level_values("hour")
            lines[month] = axes.plot(hours, cycle.to_numpy(), color=colours[month], lw=0.8)[0]
        axes.set(title=with_unit(name), xticks=[0, 6, 12, 18, 24])
    figure.supxlabel(tr("Hour (local standard time)"), size=8)
    labels = [month_name(month, short=True) for month in months]
    figure.legend([lines[month] for month in months], labels, loc="outside upper center", ncols=6)
