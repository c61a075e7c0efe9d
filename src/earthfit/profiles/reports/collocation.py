"""The report of `collocate`."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from earthfit.language import mark, tr
from earthfit.profiles.cells import BAND_EDGES, BANDS, Cells
from earthfit.profiles.collocation import Collocation
from earthfit.profiles.models.published import PAPER
from earthfit.profiles.periods import spans_days
from earthfit.profiles.reports.drawing import (
    DIVERGING,
    SEQUENTIAL,
    bar_below,
    draw_cells,
    draw_section,
    latitude_axis,
    pressure_axis,
    shown_level,
)
from earthfit.report.figures import BLUE, GREY, around_zero, picture
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import number, with_interval

_METHODS = {
    "linear": mark("The reference is interpolated linearly in latitude, longitude and time."),
    "nearest": mark("The reference is taken at the nearest grid point and time, within an hour."),
}
_MOST_BARS = 400


def sections(result: Collocation) -> list[Section]:
    return [
        _coverage(result),
        _bias(result),
        result.losses.section(),
        assumed_and_left_out(result.assumptions),
        methods_section([_method(result)], [PAPER]),
    ]


def _coverage(result: Collocation) -> Section:
    figure = picture(
        "coverage",
        tr("Matched profiles in each cell of 10 by 20 degrees, and over time. Grey means none."),
        2.5,
        _draw_coverage,
        result.pairs.drop_duplicates("profile"),
    )
    (first, top, south, west), (last, bottom, north, east) = result.extent.to_numpy()
    extent = tr(
        "The reference covers {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M} UTC, {bottom:g} to "
        "{top:g} hPa, latitudes {south:.5g} to {north:.5g} and longitudes {west:.5g} to "
        "{east:.5g}.",
        first=first, last=last, bottom=bottom, top=top,
        south=south, north=north, west=west, east=east,
    )  # fmt: skip
    return Section(tr("Coverage"), [figure, extent])


def _bias(result: Collocation) -> Section:
    levels = result.bias[result.bias["by"] == "level"]
    caption = (
        tr("Profile minus reference by level, with 90% intervals from resampling runs of days.")
        if spans_days(result.pairs)
        else tr("Profile minus reference by level, with 90% intervals from resampling profiles.")
    )
    by_level: list[Picture | Listing] = [_level_listing(levels, caption)]
    if len(levels) > 1:
        by_level.insert(0, picture("levels", caption, 2.6, _draw_levels, levels))
    slices = picture(
        "latitude_and_month",
        tr("Profile minus reference by band of 10 degrees and by month. Grey means too few pairs."),
        4.6,
        _draw_slices,
        result.bias,
    )
    mapped = shown_level(result.grid)
    caption = tr(
        "Profile minus reference at {level:g} hPa. A cell with few pairs is noisy, and a grey one "
        "has too few. grid.nc has every level, with the number of pairs.",
        level=mapped["pressure"].item(),
    )
    cells = picture("bias_map", caption, 2.6, _draw_map, mapped)
    return Section(tr("Bias and spread"), [*by_level, slices, cells])


def _level_listing(levels: pd.DataFrame, caption: str) -> Listing:
    rows = [
        (f"{r.pressure:g}", f"{r.pairs:,}", with_interval(r.bias, r.lower, r.upper), number(r.sd))
        for r in levels.itertuples()
    ]
    header = [
        tr("Pressure (hPa)"),
        tr("Pairs"),
        tr("Bias (K), 90% interval"),
        tr("Standard deviation (K)"),
    ]
    folded = len(rows) > 1
    return Listing(tr("The numbers by level") if folded else caption, header, rows, folded=folded)


def _method(result: Collocation) -> str:
    return tr(
        "Each profile is interpolated linearly in log pressure, without extrapolation, and each "
        "level is placed at its own tangent point where the file gives one. {matching} Between "
        "its levels it is linear in log pressure. Longitude wraps only on a global grid. A point "
        "outside the reference, or in a gap of its times, is dropped. A reanalysis that "
        "assimilates these observations is not independent of them, so agreeing with it is not "
        "the same as being right.",
        matching=tr(_METHODS[result.run.options["method"]]),
    )


def _draw_coverage(profiles: pd.DataFrame, figure: Figure) -> None:
    where, when = figure.subplots(1, 2, width_ratios=[3, 2])
    cells = Cells()
    counts = xr.DataArray(cells.sums(profiles), cells.coordinates(), ["latitude", "longitude"])
    mesh = draw_cells(where, counts.where(counts > 0), cmap=SEQUENTIAL, vmin=0)
    figure.colorbar(mesh, label=tr("Profiles"), shrink=0.8, ticks=MaxNLocator(5, integer=True))
    times = profiles["time"].to_numpy("datetime64[s]")
    days = (times.max() - times.min()) / np.timedelta64(1, "D")
    unit = "h" if days < 4 else "D" if days < _MOST_BARS else "M"
    labels = {"h": tr("Profiles an hour"), "D": tr("Profiles a day"), "M": tr("Profiles a month")}
    steps = times.astype(f"datetime64[{unit}]")
    edges = np.arange(steps.min(), steps.max() + 2)
    when.stairs(
        np.bincount((steps - steps.min()).astype(int)),
        edges.astype(times.dtype),
        fill=True,
        color=BLUE,
    )
    when.xaxis.set_major_locator(AutoDateLocator(minticks=2, maxticks=5))
    stamp = "%m-%d\n%H:%M" if days < 4 else "%Y-%m-%d" if days < 150 else "%Y-%m"
    when.xaxis.set_major_formatter(DateFormatter(stamp))
    when.tick_params("x", labelsize=7)
    when.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    when.set(ylabel=labels[unit], xlabel=tr("Time (UTC)"))


def _draw_levels(levels: pd.DataFrame, figure: Figure) -> None:
    bias, spread, counts = figure.subplots(1, 3, sharey=True)
    pressure = levels["pressure"].to_numpy()
    bias.axvline(0, color=GREY)
    bias.hlines(pressure, levels["lower"], levels["upper"], color=BLUE, linewidth=2, alpha=0.5)
    for axes, name, label in [
        (bias, "bias", tr("Bias (K)")),
        (spread, "sd", tr("Standard deviation (K)")),
        (counts, "pairs", tr("Pairs")),
    ]:
        axes.plot(levels[name], pressure, "o-", color=BLUE, markersize=3)
        axes.set_xlabel(label)
        if name != "bias":
            axes.set_xlim(0, 1.1 * (levels[name].fillna(0).max() or 1))
    pressure_axis(bias, pressure)


def _draw_slices(bias: pd.DataFrame, figure: Figure) -> None:
    by_latitude, by_month = (bias[bias["by"] == name] for name in ("latitude", "month"))
    months = pd.period_range(by_month["month"].min(), by_month["month"].max(), freq="M").astype(str)
    for (left, right), name, label in zip(
        figure.subplots(2, 2),
        ["bias", "sd"],
        [tr("Bias (K)"), tr("Standard deviation (K)")],
        strict=True,
    ):
        zonal = by_latitude.pivot(index="pressure", columns="latitude", values=name).reindex(
            columns=BANDS
        )
        monthly = by_month.pivot(index="pressure", columns="month", values=name).reindex(
            columns=months
        )
        if len(zonal) == 1:
            _draw_line(left, BANDS, zonal, label)
            _draw_line(right, np.arange(len(months)), monthly, label)
        else:
            values = pd.concat([by_latitude[name], by_month[name]])
            style = {"cmap": DIVERGING, "norm": around_zero(values)}
            if name == "sd":
                style = {"cmap": SEQUENTIAL, "vmin": 0, "vmax": around_zero(values).vmax}
            draw_section(left, zonal, BAND_EDGES, **style)
            mesh = draw_section(right, monthly, np.arange(-0.5, len(months)), **style)
            figure.colorbar(
                mesh, ax=[left, right], label=label, extend="max" if name == "sd" else "both"
            )
        latitude_axis(left, by_latitude["latitude"])
        ticks = range(0, len(months), -(-len(months) // 4))
        right.set_xticks(ticks, months[list(ticks)])
        right.set_xlabel(tr("Month"))


def _draw_line(axes: Axes, positions: np.ndarray, table: pd.DataFrame, label: str) -> None:
    axes.axhline(0, color=GREY)
    axes.plot(positions, table.iloc[0], "o-", color=BLUE, markersize=3)
    axes.set(ylabel=label, title=f"{table.index[0]:g} hPa")


def _draw_map(level: xr.Dataset, figure: Figure) -> None:
    left, right = figure.subplots(1, 2, sharex=True, sharey=True)
    spread = draw_cells(
        right, level["sd"], cmap=SEQUENTIAL, vmin=0, vmax=around_zero(level["sd"]).vmax
    )
    bias = draw_cells(left, level["bias"], cmap=DIVERGING, norm=around_zero(level["bias"]))
    bar_below(figure, bias, tr("Bias (K)"), extend="both")
    bar_below(figure, spread, tr("Standard deviation (K)"), extend="max")
