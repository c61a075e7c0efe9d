"""The sections and figures of an index's report."""

import pandas as pd
from matplotlib.figure import Figure

from earthfit.language import tr
from earthfit.paleo.annular.result import AnnularIndex
from earthfit.report.figures import BLUE, GREY, INK, picture
from earthfit.report.page import Section
from earthfit.report.sections import assumed_and_left_out, methods_section

_REFERENCE = (
    "Li and Wang (2003). A modified zonal index and its physical sense. Geophysical Research "
    "Letters 30(12), doi:10.1029/2003GL017441."
)


def sections(result: AnnularIndex) -> list[Section]:
    """Return the report's body."""
    first, second = result.belts
    drawn = picture(
        "index",
        tr(
            "The index is positive when pressure is unusually high at {first} and low at "
            "{second}. On the right, the two standardised pressures of each month.",
            first=first,
            second=second,
        ),
        2.8,
        _draw_index,
        result,
    )
    use = tr("To reconstruct it, pass index.csv as the --target of earthfit paleo reconstruct.")
    where = (
        tr("over the sector {sector}", sector=result.sector)
        if result.sector
        else tr("around the globe")
    )
    methods = tr(
        "Monthly mean sea-level pressure was averaged {where} at {first} and at {second}, with "
        "linear interpolation between the grid's rows, or weights by area within a band. Each was "
        "standardised by calendar month over {base}, and the index is the first minus the second "
        "(Li and Wang 2003).",
        where=where,
        first=first,
        second=second,
        base=result.run.options["base"],
    )
    return [
        Section(tr("Index"), [drawn, use]),
        assumed_and_left_out(result.assumptions, result.skipped),
        methods_section([methods], [_REFERENCE]),
    ]


def _draw_index(result: AnnularIndex, figure: Figure) -> None:
    time, scatter = figure.subplots(1, 2, width_ratios=[2.6, 1])
    year, month = (result.monthly.index.get_level_values(level) for level in ("year", "month"))
    counted = pd.Series(result.monthly.to_numpy(), 12 * year + month)
    # Months that are absent leave a break in the line.
    monthly = counted.reindex(counted.index.union(counted.index + 1))
    annual = result.annual.reindex(result.annual.index.union(result.annual.index + 1))
    time.axhline(0, color=INK, lw=0.5)
    time.plot((monthly.index - 0.5) / 12, monthly, color=GREY, lw=0.4, label=tr("Monthly"))
    time.plot(annual.index + 0.5, annual, ".-", color=BLUE, lw=1.3, ms=2, label=tr("Annual mean"))
    time.set(xlabel=tr("Year (CE)"), ylabel=tr("Index (standard deviations)"))
    time.margins(x=0.01)
    figure.legend(loc="outside upper center", ncols=2)

    standard = result.pressure.filter(like="standardised").to_numpy()
    scatter.plot(*standard.T, ".", color=BLUE, ms=2, alpha=0.5, rasterized=True)
    scatter.set(
        xlabel=tr("At {belt} (standardised)", belt=result.belts[0]),
        ylabel=tr("At {belt} (standardised)", belt=result.belts[1]),
        box_aspect=1,
    )
