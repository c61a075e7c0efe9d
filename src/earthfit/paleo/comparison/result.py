"""The result of `compare`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.language import tr
from earthfit.paleo.comparison.alignment import Member
from earthfit.paleo.comparison.finding import state_correlation, state_trend
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import in_a_row


@dataclass(frozen=True, repr=False)
class Comparison(Result):
    """How series move together, and how unusual a period's trend is in each.

    Attributes
    ----------
    window
        The years in each running window.
    series, scales
        By common year: the values that were compared, and each series' time scales.
    correlations
        By pair and scale: r with a 90% interval, the surrogates' p-values, and that of the usual
        t-test, which takes the years as independent.
    anomalies, running
        By the window's middle year: each series' running anomaly, and each pair's correlation.
    pairs
        How often each pair shares a phase, and whether its link changes more than by chance.
    phases
        Each run of positive or negative anomalies, and the probability that its sign is right.
    trends
        By series: the period's trend per decade, its rank as the series stands, and the
        probability that no other window was as steep, given the series' error.
    skipped
        Files and columns that are not series.
    """

    members: list[Member]
    window: int
    series: pd.DataFrame
    scales: pd.DataFrame
    correlations: pd.DataFrame
    anomalies: pd.DataFrame
    running: pd.DataFrame
    pairs: pd.DataFrame
    phases: pd.DataFrame
    trends: pd.DataFrame
    skipped: pd.DataFrame

    def _title(self) -> str:
        return tr(
            "Comparison of {names}, {span}",
            names=in_a_row(list(self.series)),
            span=self.members[0].common.span,
        )

    def _finding(self) -> str:
        links = state_correlation(self.correlations, self.run.options["surrogates"], self.window)
        return f"{links} {state_trend(self.trends.iloc[0])}"

    def _numbers(self) -> dict[str, Any]:
        return {
            "series": list(self.series),
            "start": self.series.index[0],
            "end": self.series.index[-1],
            "base": self.run.options["base"],
            "period": self.run.options["period"],
            "significant": self.correlations["significant"].any(),
            "correlations": self.correlations.to_dict("records"),
            "pairs": self.pairs.to_dict("records"),
            "trends": self.trends.reset_index().to_dict("records"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "series": self.series.reset_index(),
            "scales": self.scales.reset_index(),
            "correlations": self.correlations,
            "anomalies": self.anomalies.reset_index(),
            "running": self.running.melt(value_name="r", ignore_index=False).reset_index(),
            "pairs": self.pairs,
            "phases": self.phases,
            "trends": self.trends.reset_index(),
            "skipped": self.skipped,
        }

    def sections(self) -> list[Section]:
        from earthfit.paleo.comparison.report import sections

        return sections(self)
