"""The sections and figures of a resource's report."""

import numpy as np
from matplotlib.figure import Figure

from earthfit.language import tr
from earthfit.report.figures import BLUE, GREY, INK, ORANGE, SKY, picture
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.sections import assumed_and_left_out, methods_section
from earthfit.report.wording import figures_of, number
from earthfit.wind.assessment.result import Resource
from earthfit.wind.labels import name_of, with_unit
from earthfit.wind.maps import Atlas, Layer


def sections(result: Resource) -> list[Section]:
    """Return the report's body."""
    found = [Section(tr("Seasons"), [_seasons(result)])]
    if Atlas.suits(result.places):
        layers = [
            Layer(result.grid[name], with_unit(name_of(name), result.grid[name].attrs["units"]))
            for name in ("power", "scale", "shape")
        ]
        caption = tr(
            "Mean power, and the Weibull scale and shape at {hub:g} m.", hub=result.hub_height
        )
        found.append(Section(tr("Maps"), [Atlas(result.places).picture("maps", caption, layers)]))
    year = result.seasons.loc["ALL"]
    fit = tr(
        "The series itself, put through the power curve without any fit, gives {series} kW, "
        "against {fitted} kW from the Weibull distribution.",
        series=figures_of(year["series_power"]), fitted=figures_of(year["power"]),
    )  # fmt: skip
    return [
        *found,
        Section(tr("Fit"), [fit, _distribution(result)]),
        assumed_and_left_out(result.assumptions, result.skipped),
        methods_section([" ".join(result.method)], []),
    ]


def _seasons(result: Resource) -> Listing:
    def with_error(row: dict[str, float], name: str, digits: int) -> str:
        return " ± ".join(filter(None, (number(row[n], digits) for n in (name, f"{name}_error"))))

    digits = 0 if result.turbine.rated > 500 else 2
    rows = [
        [name_of(season), with_error(row, "scale", 2), with_error(row, "shape", 2),
         with_error(row, "power", digits), number(100 * row["capacity_factor"], 1),
         number(row["energy"], digits), number(100 * row["calm"], 1), number(row["shear"], 3),
         number(row["air_density"], 3)]
        for season, row in result.seasons.to_dict("index").items()
    ]  # fmt: skip
    header = [
        tr("Season"), with_unit(name_of("scale"), "m s-1"), name_of("shape"),
        with_unit(name_of("power"), "kW"), tr("Capacity factor (%)"), tr("Energy (MWh)"),
        tr("Calms (%)"), tr("Shear"), tr("Air (kg/m³)"),
    ]  # fmt: skip
    caption = tr(
        "At {hub:g} m, with one standard error. On a grid, each number is the mean over the cells.",
        hub=result.hub_height,
    )
    return Listing(caption, header, rows, bold=[name_of("ALL")])


def _distribution(result: Resource) -> Picture:
    power = result.grid["power"].sel(season="ALL").to_numpy().ravel()
    cell = int(np.nanargmin(abs(power - np.nanmedian(power))))
    caption = tr(
        "The year's speeds at the hub with their Weibull fit, and the power curve with each "
        "speed's share of the energy. On a grid, this is the cell of median power."
    )
    return picture("distribution", caption, 2.7, _draw_distribution, result, cell)


def _draw_distribution(result: Resource, cell: int, figure: Figure) -> None:
    year, shares, curve = (
        result.grid.sel(season="ALL"),
        result.histogram[cell],
        result.turbine.curves[0],
    )
    scale, shape, calm = (
        year[name].to_numpy().ravel()[cell] for name in ("scale", "shape", "calm")
    )
    left, right = figure.subplots(1, 2)
    top, middles = np.flatnonzero(shares > 0)[-1] + 2, np.arange(len(shares)) + 0.5
    speed = np.linspace(0.1, top, 300)
    density = (
        (1 - calm) * shape / speed * (speed / scale) ** shape * np.exp(-((speed / scale) ** shape))
    )
    left.bar(middles, 100 * shares, 0.92, color=GREY, label=tr("Data"))
    left.plot(speed, 100 * density, color=BLUE, lw=1.4, label=tr("Weibull fit"))
    left.set(xlim=(0, top), ylabel=tr("Time (% per m/s)"), xlabel=tr("Speed at the hub (m/s)"))
    left.legend()
    energy = shares * curve.at(middles.astype(float))
    right.bar(middles, 100 * energy / (energy.sum() or 1), 0.92, color=SKY)
    right.set(ylabel=tr("Energy (% per m/s)"), xlabel=tr("Speed at the hub (m/s)"))
    twin = right.twinx()
    twin.plot(
        [curve.speed[0], *curve.speed, curve.speed[-1]], [0, *curve.power, 0], color=ORANGE, lw=1.4
    )
    twin.set(xlim=(0, curve.speed[-1] + 2), ylim=(0, None), ylabel=tr("Power curve (kW)"))
    twin.spines["right"].set(visible=True, color=INK)
