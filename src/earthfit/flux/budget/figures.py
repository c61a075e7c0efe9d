"""The figures of a budget. Each function fills an empty matplotlib figure."""

from datetime import datetime
from typing import Any

import numpy as np
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from earthfit.flux.budget.result import Budget
from earthfit.flux.pages import FLUX_UNIT
from earthfit.language import tr
from earthfit.report.figures import (
    BLUE,
    GREEN,
    GREY,
    INK,
    ORANGE,
    RED,
    SKY,
    around_zero,
    panel_grid,
)
from earthfit.report.wording import month_name

_GRAMS = "g C m⁻²"


def _date_axis(axes: Axes) -> None:
    # Fixed ticks, since a date locator would search for them at each pass of the layout.
    locator = dates.AutoDateLocator(minticks=3, maxticks=13)
    ticks = locator.tick_values(*dates.num2date(axes.get_xlim()))
    ticks = np.compress(np.clip(ticks, *axes.get_xlim()) == ticks, ticks)
    by_day = np.diff(ticks).min(initial=365) < 28

    def name(day: datetime) -> str:
        if by_day:
            return f"{day:%m-%d %H:%M}".removesuffix(" 00:00")
        return month_name(day.month, short=True) if day.month > 1 else str(day.year)

    axes.set_xticks(ticks, [name(dates.num2date(tick)) for tick in ticks])


def draw_cumulative(result: Budget, figure: Figure) -> None:
    axes, tower = figure.subplots(), result.filtered.tower
    learned = tower.by_day(result.fluxes["nee_ml"].to_numpy()) * tower.grams
    table = result.cumulative.assign(ml=learned)
    labels: dict[str, Any] = {}
    for year, rows in table.groupby(table.index.year):
        whole = result.annual.loc[year, "complete"]
        colour = BLUE if whole else GREY
        label = tr("MDS, with 90% band") if whole else tr("MDS, incomplete year")
        band = axes.fill_between(
            rows.index, rows["lower"], rows["upper"], color=colour, alpha=0.25, lw=0
        )
        labels[label] = (band, *axes.plot(rows["nee"], color=colour, lw=1.3))
        if rows["ml"].count():
            (line,) = axes.plot(rows["ml"].cumsum(), color=ORANGE, ls="--")
            labels[tr("Machine learning")] = line
    axes.axhline(0, color=INK, lw=0.5)
    axes.set(ylabel=tr("Cumulative NEE ({unit})", unit=_GRAMS), xmargin=0.005)
    _date_axis(axes)
    figure.legend(list(labels.values()), list(labels), loc="outside upper center", ncols=3)


def draw_fingerprints(result: Budget, figure: Figure) -> None:
    tower, fluxes = result.filtered.tower, result.fluxes
    panels = {
        "nee_as_read": tr("As read"),
        "nee": tr("After the filters"),
        "nee_filled": tr("Filled by MDS"),
    }
    grid = figure.subplots(len(panels), sharex=True, sharey=True)
    norm = around_zero(fluxes["nee"], 0.99)
    first, last = dates.date2num([tower.middle[0].astype("datetime64[D]"), tower.end[-1]])
    for axes, (name, title) in zip(grid, panels.items(), strict=True):
        image = axes.imshow(
            fluxes[name].to_numpy().reshape(-1, tower.per_day).T,
            cmap=colormaps["BrBG_r"].with_extremes(bad="#7d858c"),
            norm=norm,
            aspect="auto",
            origin="lower",
            interpolation="nearest",
            extent=(first, last, 0, 24),
        )
        axes.set(title=title, ylabel=tr("Hour"), yticks=[0, 6, 12, 18, 24])
    _date_axis(grid[-1])
    figure.colorbar(image, ax=grid, label=f"NEE ({FLUX_UNIT})", extend="both", aspect=35, pad=0.02)


def shown_year(result: Budget) -> int:
    """Return the year with the most usable nights, whose plateaus are drawn."""
    return int(result.ustar.groupby("year")["rows"].sum().idxmax())


def shown_seasons(result: Budget) -> list[int]:
    assert result.filtered.thresholds is not None
    tested = np.isfinite(result.filtered.thresholds.bins).any(axis=(1, 2, 3))
    seasons = result.ustar.reset_index()[tested]
    return seasons.index[seasons["year"] == shown_year(result)].tolist()


def draw_plateaus(result: Budget, figure: Figure) -> None:
    thresholds, seasons = result.filtered.thresholds, shown_seasons(result)
    assert thresholds is not None
    grid = panel_grid(figure, len(seasons), per_row=5, sharex=True, sharey=True)
    colours = colormaps["coolwarm"](np.linspace(0, 1, thresholds.bins.shape[1]))[:, :3] * 0.9
    for axes, season in zip(grid, seasons, strict=True):
        for bins, found, colour in zip(
            thresholds.bins[season], thresholds.classes[season], colours, strict=True
        ):
            axes.plot(*bins.T, color=colour, lw=0.6, alpha=0.6)
            axes.plot(
                *bins[bins[:, 0] == found].T, "o", color=colour, mec=INK, ms=4, mew=0.6, zorder=3
            )
        mean = np.ma.masked_invalid(thresholds.bins[season]).mean(axis=0)
        axes.plot(*mean.T, color=INK, lw=1.2)
        own = thresholds.seasonal[0, season]
        axes.axvline(own, color=INK, ls="--", lw=0.8)
        verdict = tr("none") if np.isnan(own) else f"{own:.2f}"
        axes.set(title=f"{thresholds.seasons.index[season]}: {verdict}", xlabel="u* (m s⁻¹)")
    grid[0].set_ylabel(tr("Night-time NEE ({unit})", unit=FLUX_UNIT))


def draw_bootstrap(result: Budget, figure: Figure) -> None:
    year = shown_year(result)
    samples, own = result.bootstrap[result.bootstrap["year"] == year], result.annual.loc[year]
    grid = figure.subplots(1, 1 + int(own["complete"]), squeeze=False)[0]
    grid[0].hist(samples["ustar_threshold"], 25, color=SKY)
    grid[0].axvline(own["ustar_threshold"], color=RED, label=tr("The data as they are"))
    grid[0].set(xlabel=tr("u* threshold (m s⁻¹)"), ylabel=tr("Bootstrap samples"))
    grid[0].locator_params("y", integer=True)
    figure.legend(loc="outside upper center")
    for axes in grid[1:]:
        axes.plot(samples["ustar_threshold"], samples["nee"], ".", color=BLUE, ms=3)
        axes.plot(own["ustar_threshold"], own["nee"], "o", color=RED)
        axes.set(
            xlabel=tr("u* threshold (m s⁻¹)"),
            ylabel=tr("NEE of {year} ({unit})", year=year, unit=_GRAMS),
        )


def draw_diurnal(result: Budget, figure: Figure) -> None:
    tower = result.filtered.tower
    lines: dict[str, tuple[str, dict[str, Any]]] = {
        "nee_filled": (tr("NEE, filled"), {"color": BLUE}),
        "nee": (tr("NEE, measured"), {"color": INK, "ls": "", "marker": ".", "ms": 1.8}),
        "reco_night": (tr("Respiration"), {"color": ORANGE}),
        "gpp_night": ("GPP", {"color": GREEN}),
    }
    cycles = result.fluxes[list(lines)].groupby([tower.months, tower.hours]).mean()
    months = months_with_data(result)
    grid = panel_grid(figure, len(months), per_row=6, sharex=True, sharey=True)
    for axes, month in zip(grid, months, strict=True):
        for name, (label, style) in lines.items():
            if cycles[name].count():
                axes.plot(cycles.loc[month, name], label=label if axes is grid[0] else "", **style)
        axes.axhline(0, color=GREY, lw=0.5, zorder=0)
        axes.set(title=month_name(month, short=True), xticks=[0, 12, 24], xlim=(0, 24))
    figure.supxlabel(tr("Hour (local standard time)"), size=8)
    figure.supylabel(tr("Flux ({unit})", unit=FLUX_UNIT), size=8)
    figure.legend(loc="outside upper center", ncols=4)


def months_with_data(result: Budget) -> list[int]:
    """Return the months that have more than a stray value."""
    counts = np.bincount(result.filtered.tower.months[result.fluxes["nee"].notna()])
    return np.flatnonzero(counts > 0.02 * counts.max()).tolist()
