"""The report of `correct`."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.figure import Figure

from earthfit.language import tr
from earthfit.profiles.cells import Cells
from earthfit.profiles.correction import Correction
from earthfit.profiles.levels import distinct_levels, nearest_level
from earthfit.profiles.models import LABELS
from earthfit.profiles.models.published import PAPER
from earthfit.profiles.reports.drawing import DIVERGING, draw_cells, pressure_axis
from earthfit.report.figures import BLUE, GREY, around_zero, picture
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import capitalised
from earthfit.validation.bootstrap import INTERVAL

_MOST_DRAWN = 500_000


def sections(result: Correction) -> list[Section]:
    counts = result.corrected["status"].value_counts()
    parts: list[Picture | Listing] = [
        Listing(
            tr("Only temperatures in range are corrected. The column status marks the others."),
            [tr("Status"), tr("Temperatures")],
            [(capitalised(tr(status)), f"{count:,}") for status, count in counts.items()],
        )
    ]
    if result.change.any():
        change = result.change.sample(min(len(result.change), _MOST_DRAWN), random_state=0)
        rows = result.corrected.loc[change.index, ["latitude", "longitude", "pressure"]]
        caption = tr(
            "Corrected minus observed temperature. Left: its mean by level, and the range that "
            "holds 90% of it. Right: its mean over all levels; grey cells have no profiles."
        )
        parts.insert(0, picture("change", caption, 2.5, _draw, rows, change))
    return [
        Section(tr("What changed"), parts),
        result.losses.section(),
        assumed_and_left_out(result.assumptions),
        methods_section([_method(result)], [PAPER]),
    ]


def _method(result: Correction) -> str:
    model, known = result.model, result.model.coverage
    return tr(
        "The model is {model}, from {pairs}. It was trained at {bottom:g} to {top:g} hPa, and at "
        "latitudes from {south:g} to {north:g}. The columns lower and upper bound a 90% interval "
        "for what the reference would say, from the errors on held-out periods at that level and "
        "in that latitude zone. They assume that the instrument and its processing have not "
        "changed since.",
        model=tr(LABELS[model.name]),
        pairs=model.trained_on,
        bottom=known.levels[-1],
        top=known.levels[0],
        south=known.latitudes[0],
        north=known.latitudes[-1],
    )


def _draw(rows: pd.DataFrame, change: pd.Series, figure: Figure) -> None:
    profile, world = figure.subplots(1, 2, width_ratios=[1, 2.4])
    pressure = rows["pressure"].to_numpy()
    levels = distinct_levels(pressure)
    by_level = change.groupby(nearest_level(levels, pressure))
    lower, upper = map(by_level.quantile, INTERVAL)
    profile.axvline(0, color=GREY)
    profile.hlines(levels, lower, upper, color=BLUE, alpha=0.4, linewidth=3)
    profile.plot(by_level.mean(), levels, "o-", color=BLUE, markersize=3)
    profile.set_xlabel(tr("Change (K)"))
    pressure_axis(profile, levels)
    cells = Cells()
    means = xr.DataArray(
        cells.means(rows, np.asarray(change)), cells.coordinates(), ["latitude", "longitude"]
    )
    mesh = draw_cells(world, means, cmap=DIVERGING, norm=around_zero(means))
    figure.colorbar(mesh, label=tr("Change (K)"), extend="both", shrink=0.85)
