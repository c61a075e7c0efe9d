"""The result of `decompose`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.language import tr, tr_count
from earthfit.paleo.decomposition.background import RedNoise
from earthfit.paleo.timeseries.regular import Regular
from earthfit.paleo.verdicts import FEWEST_SURROGATES
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import figures_of, in_a_row


@dataclass(frozen=True, repr=False)
class Decomposition(Result):
    """A series in modes, with the evidence for each period.

    Attributes
    ----------
    modes
        By year: the input, the modes from fastest to slowest, and the trend. They sum to the input.
    periods
        By mode: its scale, its mean and peak period in years, its share of the variance, their
        spread over trials, the years free of end effects, and its test against red noise.
    scales
        By year: the modes regrouped into time scales. They too sum to the input.
    noise
        The red noise that the modes were tested against.
    skipped
        Files and columns that are not series.
    """

    series: Regular
    modes: pd.DataFrame
    periods: pd.DataFrame
    scales: pd.DataFrame
    noise: RedNoise | None
    skipped: pd.DataFrame

    @property
    def cycles(self) -> pd.DataFrame:
        """The significant modes, less those that only echo a larger one."""
        return self.periods[self.periods["significant"] & (self.periods["echo_of"] == "")]

    @property
    def scale_shares(self) -> pd.Series:
        """Each time scale's share of the sum of their variances."""
        return self.scales.var() / self.scales.var().sum()

    def _title(self) -> str:
        return tr("Time scales of {name}, {span}", name=self.series.name, span=self.series.span)

    def _finding(self) -> str:
        shares, method = self.scale_shares, self.run.options["method"].upper()
        largest = shares.idxmax()
        split = tr_count(
            "{method} splits {name} into {count} mode and a trend.",
            "{method} splits {name} into {count} modes and a trend.",
            len(self.periods) - 1,
            method=method,
            name=self.series.name,
        )
        most = (
            tr("The trend holds the most variance ({shares:.0%}).", shares=shares.max())
            if largest == "trend"
            else tr(
                "The {scale} scale holds the most variance ({share:.0%}).",
                scale=tr(largest),
                share=shares.max(),
            )
        )
        return f"{split} {most} {self._verdict()}"

    def _verdict(self) -> str:
        surrogates, p_values = self.run.options["surrogates"], self.periods["p_value_adjusted"]
        if surrogates < FEWEST_SURROGATES:
            return tr(
                "No period has been tested: that takes at least {fewest_surrogates} surrogates. "
                "Noise alone also splits into modes with periods.",
                fewest_surrogates=FEWEST_SURROGATES,
            )
        if not p_values.count():
            return tr("No mode has enough cycles to be tested.")
        allowing = tr_count(
            "allowing for {count} mode tested",
            "allowing for {count} modes tested",
            int(p_values.count()),
        )
        if self.cycles.empty:
            return tr(
                "No mode holds significantly more variance than red noise (lowest p = "
                "{p_values:.3f}, {allowing}). Noise splits into modes with such periods too, so "
                "they are no evidence of cycles.",
                p_values=p_values.min(),
                allowing=allowing,
            )
        found = [_name_cycle(row) for _, row in self.cycles.iterrows()]
        others = self.periods["p_value_adjusted"].gt(0) & ~self.periods["significant"]
        verdict = tr(
            "It varies more than red noise does, {allowing}, near {periods}.",
            allowing=allowing,
            periods=in_a_row(found),
        )
        rest = tr("The other periods are what noise would give.")
        return f"{verdict} {rest}" if others.any() else verdict

    def _numbers(self) -> dict[str, Any]:
        noise = self.noise and {
            "persistence": self.noise.persistence,
            "fast_persistence": self.noise.fast_persistence,
            "fast_share": self.noise.fast_share,
            "variance": self.noise.variance,
        }
        return {
            "series": self.series.name,
            "start": self.series.time[0],
            "end": self.series.time[-1],
            "step": self.series.step,
            "method": self.run.options["method"],
            "significant": bool(len(self.cycles)),
            "significant_periods": self.cycles["peak_period"].tolist(),
            "modes": self.periods.drop("trend").reset_index().to_dict("records"),
            "trend_share": self.periods.loc["trend", "share"],
            "scale_shares": self.scale_shares.to_dict(),
            "red_noise": noise,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "modes": self.modes.reset_index(),
            "periods": self.periods.reset_index(),
            "scales": self.scales.reset_index(),
            "skipped": self.skipped,
        }

    def sections(self) -> list[Section]:
        from earthfit.paleo.decomposition.report import sections

        return sections(self)


def _name_cycle(row: pd.Series) -> str:
    return tr(
        "{peak_period} years ({mode}, {share:.0%} of the variance, p = {p_value_adjusted:.3f})",
        peak_period=figures_of(row["peak_period"]),
        mode=row.name,
        share=row["share"],
        p_value_adjusted=row["p_value_adjusted"],
    )
