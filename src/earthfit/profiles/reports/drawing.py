"""The panels that several figures share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from earthfit.arrays import Floats
from earthfit.geography import degrees
from earthfit.language import tr
from earthfit.profiles.options import STANDARD_LEVELS
from earthfit.report.maps import Extent, draw_region

DIVERGING, SEQUENTIAL = "RdBu_r", "viridis"

_NO_DATA = "#cdd2d6"
_MOST_TICKS = 12


def draw_cells(axes: Axes, cells: xr.DataArray, **style: Any) -> QuadMesh:
    """Map values by (latitude, longitude), as far as they reach."""
    mesh = axes.pcolormesh(cells["longitude"], cells["latitude"], cells, **style)
    draw_region(axes, _frame(cells))
    axes.set(facecolor=_NO_DATA, aspect="equal")
    _in_degrees(axes.xaxis, "EW")
    _in_degrees(axes.yaxis, "NS")
    return mesh


def bar_below(figure: Figure, mesh: QuadMesh, label: str, **style: Any) -> None:
    """Put a colour bar under a map, with so few ticks that long numbers cannot touch."""
    figure.colorbar(mesh, label=label, location="bottom", shrink=0.7, ticks=MaxNLocator(3), **style)


def _frame(cells: xr.DataArray) -> Extent:
    """Return a part of the globe, twice as wide as high, around the cells that have a value."""
    rows, columns = np.nonzero(np.isfinite(cells.to_numpy()))
    if not len(rows):
        return -180, 180, -90, 90
    north, east = cells["latitude"].to_numpy()[rows], cells["longitude"].to_numpy()[columns]
    height = min(max(np.ptp(north) + 30, np.ptp(east) / 2 + 20), 180)
    south = np.clip((north.min() + north.max() - height) / 2, -90, 90 - height)
    west = np.clip((east.min() + east.max()) / 2 - height, -180, 180 - 2 * height)
    return west, west + 2 * height, south, south + height


def _in_degrees(axis: Axis, sides: str) -> None:
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 3, 5, 6, 10], integer=True))
    axis.set_major_formatter(lambda value, _: degrees(value, sides))


def pressure_axis(axes: Axes, levels: Floats) -> None:
    """Put log pressure on the y axis, falling upwards, with ticks that do not crowd."""
    axes.set(yscale="log", ylabel=tr("Pressure (hPa)"))
    room = np.log(levels.max() / levels.min()) / _MOST_TICKS / 1.5
    ticks: list[float] = []
    standard = [level for level in STANDARD_LEVELS if levels.min() <= level <= levels.max()]
    are_many = len(levels) > len(STANDARD_LEVELS)
    is_uneven = len(standard) > 1 and (are_many or (levels != levels.round(1)).any())
    for level in standard if is_uneven else np.sort(levels)[::-1]:
        if not ticks or np.log(ticks[-1] / level) > room:
            ticks.append(level)
    axes.set_yticks(ticks, [f"{tick:.4g}" for tick in ticks])
    axes.yaxis.set_minor_locator(NullLocator())
    edges = level_edges(levels)
    axes.set_ylim(edges[-1], edges[0])


def level_edges(levels: Floats) -> Floats:
    """Return the bounds, midway in log pressure, of rising `levels`."""
    logs = np.log(np.sort(levels))
    half = np.diff(logs) / 2 if len(logs) > 1 else np.array([0.2])
    return np.exp([logs[0] - half[0], *(logs[:-1] + half[: len(logs) - 1]), logs[-1] + half[-1]])


def draw_section(
    axes: Axes, table: pd.DataFrame, edges: Sequence[float] | Floats, **style: Any
) -> QuadMesh:
    """Shade a table whose rows are rising pressures and whose columns lie between `edges`."""
    levels = table.index.to_numpy()
    mesh = axes.pcolormesh(edges, level_edges(levels), table.to_numpy(), **style)
    axes.set_facecolor(_NO_DATA)
    pressure_axis(axes, levels)
    return mesh


def latitude_axis(axes: Axes, bands: pd.Series) -> None:
    """Put latitude on the x axis, as far as the `bands` with data reach."""
    _in_degrees(axes.xaxis, "NS")
    axes.set(xlim=(bands.min() - 5, bands.max() + 5), xlabel=tr("Latitude"))


def shown_level(grid: xr.Dataset) -> xr.Dataset:
    """Choose the level to map: of those with the most pairs, the nearest to the paper's 150 hPa."""
    counts = grid["pairs"].sum(["latitude", "longitude"])
    distance = abs(np.log(grid["pressure"] / 150)).where(counts >= counts.max() / 2)
    return grid.sel(pressure=distance.idxmin())
