"""The figures of a nowcast's test."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, DayLocator
from matplotlib.figure import Figure

from earthfit.fog.nowcasting.result import Nowcast
from earthfit.fog.station import HOUR, stamped
from earthfit.fog.thresholds import is_below
from earthfit.language import tr
from earthfit.report.figures import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, SKY
from earthfit.validation.binary import reliability

COLOURS = (BLUE, ORANGE, RED, PINK, GREEN, SKY)

_BINS = (0.02, 0.1, 0.2, 0.3, 0.45, 0.6, 0.75, 0.9)
LEAST_CASES = 20


def skill(result: Nowcast, figure: Figure) -> None:
    brier, alerts = figure.subplots(1, 2)
    _brier_skill(brier, result, "all", tr("Probabilities"))
    for metres, colour in zip(result.thresholds, COLOURS, strict=False):
        alerts.plot(result.by_lead(metres)["csi"], ".-", color=colour)
        alerts.plot(result.by_lead(metres, "persistence")["csi"], ".:", color=colour, markersize=2)
    alerts.plot([], [], ":", color=INK, label=tr("Persistence"))
    alerts.set(
        title=tr("Alerts"), xlabel=tr("Lead (h)"), ylabel="CSI", xticks=result.leads, ylim=(0, None)
    )
    brier.legend()
    alerts.legend()


def onset_and_clearing(result: Nowcast, figure: Figure) -> None:
    onset, clearing = figure.subplots(1, 2)
    _brier_skill(onset, result, "onset", tr("Onset"))
    _brier_skill(clearing, result, "clearing", tr("Clearing"))
    onset.legend()


def diagrams(result: Nowcast, figure: Figure) -> None:
    left, right = figure.subplots(1, 2)
    _reliability(left, result)
    _performance(right, result)


def foggiest_week(result: Nowcast, figure: Figure) -> None:
    table = result.forecasts[result.forecasts["threshold"] == result.main_threshold]
    leads = result.shown_leads[:3]
    by_lead = {lead: _by_valid_time(table, lead) for lead in leads}
    low = is_below(result.visibility, result.main_threshold)
    seen = pd.Series(low, stamped(result.test_hours, zoned=result.model.zoned))
    end = seen.rolling("7D").sum().idxmax() + 6 * HOUR
    hours = slice(end - 7.5 * 24 * HOUR, end)
    week, seen = {lead: rows[hours] for lead, rows in by_lead.items()}, seen[hours]
    axes = figure.subplots()
    axes.fill_between(
        seen.index, seen, step="mid", color=GREY, alpha=0.45, lw=0, label=tr("Observed")
    )
    for (lead, rows), colour in zip(week.items(), COLOURS, strict=False):
        axes.plot(rows["probability"], color=colour, label=f"+{lead} h")
    axes.xaxis.set_major_locator(DayLocator())
    axes.xaxis.set_major_formatter(DateFormatter("%Y-%m-%d"))
    axes.set(ylabel=tr("Chance below {metres} m", metres=result.main_threshold), ylim=(0, 1))
    axes.set(xlabel=tr("Time ({zone})", zone=result.clock), xmargin=0)
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4)


def _by_valid_time(table: pd.DataFrame, lead: int) -> pd.DataFrame:
    rows = table[table["lead"] == lead]
    return rows.set_index(rows["issued"] + lead * HOUR)


def _brier_skill(axes: Axes, result: Nowcast, case: str, title: str) -> None:
    for metres, colour in zip(result.thresholds, COLOURS, strict=False):
        table = result.by_lead(metres, case=case)
        rarer = np.minimum(
            table.eval("hits + misses"), table.eval("false_alarms + correct_negatives")
        )
        table = table.filter(like="brier_skill").where(rarer >= LEAST_CASES)
        bounds = table["brier_skill_lower"], table["brier_skill_upper"]
        axes.plot(
            table["brier_skill"], ".-", color=colour, label=tr("Below {metres} m", metres=metres)
        )
        axes.fill_between(table.index, *bounds, color=colour, alpha=0.15, linewidth=0)
        if len(table) == 1:
            axes.vlines(table.index, *bounds, color=colour)
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.set(title=title, xlabel=tr("Lead (h)"), ylabel=tr("Brier skill"), xticks=result.leads)
    axes.set_ylim(max(axes.get_ylim()[0], -0.5))


def _reliability(axes: Axes, result: Nowcast) -> None:
    table = result.forecasts[result.forecasts["threshold"] == result.main_threshold].dropna()
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for lead, colour in zip(result.shown_leads, COLOURS, strict=False):
        rows = table[table["lead"] == lead]
        bins = reliability(rows["observed"], rows["probability"], _BINS)
        bins = bins[bins["cases"] >= LEAST_CASES]
        axes.plot(bins["probability"], bins["frequency"], ".-", color=colour, label=f"+{lead} h")
    axes.set(title=tr("Reliability, below {metres} m", metres=result.main_threshold), aspect=1)
    axes.set(
        xlabel=tr("Forecast probability"), ylabel=tr("Observed frequency"), xlim=(0, 1), ylim=(0, 1)
    )
    axes.legend()


def _performance(axes: Axes, result: Nowcast) -> None:
    success, detected = np.meshgrid(*[np.linspace(0.005, 1, 80)] * 2)
    csi = 1 / (1 / success + 1 / detected - 1)
    lines = axes.contour(success, detected, csi, np.arange(1, 9) / 10, colors=GREY, linewidths=0.5)
    axes.clabel(lines, fontsize=6, manual=[(0.95, level) for level in lines.levels])
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8)
    for model, label, line in [
        ("persistence", tr("Persistence"), ":"),
        ("nowcast", tr("Nowcast"), "-"),
    ]:
        table = result.by_lead(result.main_threshold, model).loc[result.shown_leads]
        x, y, filling = 1 - table["far"], table["pod"], "white" if line == ":" else None
        axes.plot(x, y, f"o{line}", color=INK, markersize=4, mfc=filling, label=label)
        for place, colour in zip(zip(x, y, strict=True), COLOURS, strict=False):
            axes.plot(*place, "o", markersize=5, color=colour, mfc=filling)
    axes.set(title=tr("Performance, with lines of CSI"), aspect=1, xlim=(0, 1), ylim=(0, 1))
    axes.set(xlabel=tr("Success ratio, 1 \u2212 FAR"), ylabel=tr("Probability of detection"))
    axes.legend(loc="upper left", frameon=True, framealpha=1, edgecolor="white")
