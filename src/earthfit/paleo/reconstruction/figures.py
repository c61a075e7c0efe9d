"""The figures of a reconstruction. Each function fills an empty matplotlib figure."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earthfit.geography import signed
from earthfit.language import mark, tr
from earthfit.paleo.reconstruction.labels import MODEL_LABELS
from earthfit.paleo.reconstruction.result import Reconstruction
from earthfit.paleo.reconstruction.smoothing import LOWPASS_YEARS
from earthfit.report.figures import BLUE, GREY, INK, ORANGE, PALETTE, RED, SKY, panel_grid
from earthfit.report.maps import draw_world
from earthfit.report.wording import printed_unit, shorten

_MARKERS = "^osDvP*X"


def draw_reconstruction(result: Reconstruction, figure: Figure) -> None:
    series = result.reconstruction
    top, bottom = figure.subplots(2, sharex=True, height_ratios=[5, 1])
    _draw_series(top, series, series["observed"], tr("90% band"))
    marked = series.index[series["extrapolated"]]
    if len(marked):
        rug = {"transform": top.get_xaxis_transform(), "label": tr("Predictors out of range")}
        top.plot(marked, np.full(len(marked), 0.02), "|", color=RED, ms=5, mew=0.5, **rug)
    top.set_ylabel(_index_label(result))
    top.margins(y=0.08)
    figure.legend(loc="outside upper center", ncols=5)

    for start, nest in result.nests.iterrows():
        colour = SKY if nest["significant"] else "#d9dde0"
        width = nest["end"] + 1 - start
        bottom.bar(start, 1, width, align="edge", color=colour, edgecolor="white")
        test = f"\np = {nest['p_value']:.3f}" if len(result.null) else ""
        if width > 0.07 * len(series):
            label = f"n = {nest['records']}{test}"
            bottom.text(start + width / 2, 0.5, label, ha="center", va="center", size=6.5)
    bottom.set(
        xlabel=tr("Year (CE)"),
        ylabel=tr("Nests"),
        yticks=[],
        xlim=series.index[[0, -1]],
        ylim=(0, 1),
    )
    bottom.spines["left"].set_visible(False)


def draw_calibration(result: Reconstruction, figure: Figure) -> None:
    rows = result.validation[result.validation["nest"] == result.nests.index[0]].set_index("year")
    time, scatter = figure.subplots(1, 2, width_ratios=[2.4, 1])
    for block, years in rows.groupby("block").groups.items():
        if block % 2 == 0:
            time.axvspan(years[0] - 0.5, years[-1] + 0.5, color="#f0f2f4", lw=0)
    every_year = rows.reindex(range(rows.index[0], rows.index[-1] + 1))
    time.plot(every_year["observed"], color=ORANGE, lw=1.3, label=tr("Observed"))
    time.plot(
        every_year["fitted"], color=GREY, ls="--", label=tr("Fitted on all years (not skill)")
    )
    time.plot(every_year["held_out"], color=BLUE, lw=1.3, label=tr("Predicted while held out"))
    time.set(xlabel=tr("Year (CE)"), ylabel=_index_label(result))
    time.margins(x=0.01)
    time.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    figure.legend(loc="outside upper center", ncols=3)

    both = rows[["observed", "held_out"]].to_numpy()
    limits = [both.min(), both.max()]
    scatter.plot(limits, limits, color=GREY, lw=0.8)
    scatter.plot(rows["observed"], rows["held_out"], "o", color=BLUE, ms=2.5)
    scatter.set(xlabel=tr("Observed"), ylabel=tr("Predicted while held out"), box_aspect=1)


def draw_null(result: Reconstruction, figure: Figure) -> None:
    panels = panel_grid(figure, len(result.nests), per_row=5, sharex=True, sharey=True)
    low = min(np.quantile(result.null, 0.01), result.nests["re"].min())
    edges = np.linspace(low, max(result.null.max().max(), result.nests["re"].max()), 31)
    for axes, (start, nest) in zip(panels, result.nests.iterrows(), strict=True):
        counts = np.histogram(result.null[start].clip(low), edges)[0]
        axes.stairs(counts, edges, fill=True, color=GREY, label=tr("Surrogate targets"))
        axes.axvline(nest["re_needed"], color=INK, ls=":", label=tr("Needed for p ≤ 0.05"))
        axes.axvline(nest["re"], color=BLUE, lw=1.8, label=tr("The real target"))
        axes.set(
            title=tr("From {start}\np = {p:.3f}", start=start, p=nest["p_value"]),
            xlabel=tr("Held-out RE"),
        )
    panels[0].set_ylabel(tr("Surrogates"))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)


def draw_fragility(result: Reconstruction, figure: Figure) -> None:
    groups = result.fragility.groupby("nest")
    panels = panel_grid(figure, len(groups), per_row=3, sharex=True)
    for axes, (start, rows) in zip(panels, groups, strict=True):
        nest = result.nests.loc[start]
        position = np.arange(len(rows))
        axes.axvline(nest["re_needed"], color=INK, ls=":", label=tr("Needed for p ≤ 0.05"))
        axes.axvline(nest["re"], color=BLUE, label=tr("With all records"))
        axes.hlines(position, rows["re_lower"], rows["re_upper"], color=GREY)
        for kind, colour, marker, label in [
            ("archive", ORANGE, "s", tr("Without one archive")),
            ("record", INK, "o", tr("Without one record")),
        ]:
            chosen = (rows["kind"] == kind).to_numpy()
            axes.plot(
                rows["re"][chosen], position[chosen], marker, color=colour, ms=3.5, label=label
            )
        names = rows["left_out"].mask(rows["kind"] == "archive", rows["left_out"].map(tr))
        axes.set_yticks(position, [shorten(name, 18) for name in names], size=7)
        axes.set(
            title=tr("From {start}", start=start),
            xlabel=tr("Held-out RE"),
            ylim=(len(rows) - 0.4, -0.6),
        )
        axes.tick_params(labelbottom=True)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def draw_map(result: Reconstruction, figure: Figure) -> None:
    axes = figure.subplots()
    draw_world(axes)
    records = result.records.assign(longitude=signed(result.records["longitude"].to_numpy()))
    dropped = records[~records["used"]]
    if len(dropped):
        axes.plot(
            dropped["longitude"], dropped["latitude"], ".", color=GREY, ms=2.5, label=tr("dropped")
        )
    for style, (archive, rows) in enumerate(_by_archive(records)):
        oldest = rows["first_nest"] == result.nests.index[0]
        marker: dict[str, Any] = {"marker": _MARKERS[style], "ls": "", "color": PALETTE[style]}
        young, old = rows[~oldest], rows[oldest]
        axes.plot(young["longitude"], young["latitude"], ms=3.5, mew=0, label=archive, **marker)
        axes.plot(old["longitude"], old["latitude"], ms=5.5, mec=INK, mew=0.6, zorder=3, **marker)
    figure.legend(loc="outside lower center", ncols=5, markerscale=1.5)


def draw_availability(result: Reconstruction, figure: Figure) -> None:
    axes = figure.subplots()
    years = result.reconstruction.index.to_numpy()
    archives = _by_archive(result.records)
    counts = [np.searchsorted(np.sort(rows["first"] // 1), years, "right") for _, rows in archives]
    axes.stackplot(
        years, counts, labels=[name for name, _ in archives], colors=PALETTE, step="post"
    )
    axes.step(years, result.reconstruction["records"], INK, where="post", label=tr("in the nest"))
    axes.set(xlabel=tr("Year (CE)"), ylabel=tr("Records"), xlim=years[[0, -1]])
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside right upper")


def draw_published(result: Reconstruction, reconstructions: pd.DataFrame, figure: Figure) -> None:
    groups = reconstructions.set_index("year").groupby("model", sort=False)
    panels = panel_grid(figure, len(groups), per_row=3, sharex=True)
    for axes, (model, series) in zip(panels, groups, strict=True):
        _draw_series(axes, series, result.reconstruction["observed"], "±1.96 RMSE", weight=0.6)
        axes.set(title=tr(MODEL_LABELS[model]), xlim=series.index[[0, -1]])
        axes.locator_params(nbins=4)
    figure.supxlabel(tr("Year (CE)"), size=8)
    figure.supylabel(_index_label(result), size=8)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=4)


def _index_label(result: Reconstruction) -> str:
    units = shorten(printed_unit(result.target_units), 24) or tr("target's units")
    return tr("Index ({units})", units=units)


def _draw_series(
    axes: Axes, series: pd.DataFrame, observed: pd.Series, band: str, weight: float = 1.0
) -> None:
    axes.fill_between(
        series.index, series["lower"], series["upper"], color="#cfe3f1", lw=0, label=band
    )
    axes.plot(series["value"], color=BLUE, lw=0.45 * weight, label=tr("Annual"))
    axes.plot(observed, color=ORANGE, lw=0.9 * weight, label=tr("Observed"))
    axes.plot(
        series["lowpass"],
        color=INK,
        lw=1.4 * weight,
        label=tr("{years}-year low-pass", years=LOWPASS_YEARS),
    )


def _by_archive(records: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Group the records in use, commonest archive first, with the rarest pooled."""
    used = records[records["used"]]
    common = used["archive"].value_counts().index[: len(PALETTE) - 1]
    names = used["archive"].where(used["archive"].isin(common), mark("other"))
    return [
        (shorten(tr(name), 24), used[names == name]) for name in dict.fromkeys([*common, *names])
    ]
