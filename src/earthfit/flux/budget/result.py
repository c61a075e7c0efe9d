"""The result of `process`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from earthfit.flux.budget.partitioning import Partition
from earthfit.flux.filters import Filtered
from earthfit.language import tr
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import in_a_row, number
from earthfit.validation.bootstrap import INTERVAL

_LONG_GAP_DAYS = 14
_ESTIMATE = ("nee", "nee_lower", "nee_upper")


@dataclass(frozen=True, repr=False)
class Budget(Result):
    """A tower's carbon budget. Sums are in g C m-2, fluxes in umol m-2 s-1; uptake is negative.

    Attributes
    ----------
    annual, monthly
        NEE with its 90% interval, GPP and respiration. A period that is not complete has none.
    fluxes
        By the end of each interval: NEE as read, as kept and as filled, its parts, and the weather.
    cumulative
        By day: the year's NEE so far, with its interval.
    bootstrap
        Each bootstrap sample's u* threshold and annual NEE.
    gap_test
        By gap length: the errors of MDS and of the machine-learning fill on artificial gaps.
    steps_skipped
        The reason for each step that does not apply to the site.
    variables, skipped
        What was read, and the files and columns that were not.
    covered
        For the whole record: the days without a hole, and their NEE with its interval.
    one_sided_days
        How many days stay unfilled because all their nights, or all their days, lack NEE.
    doubt
        Why NEE may not all be measured, if there is a reason.
    """

    annual: pd.DataFrame
    monthly: pd.DataFrame
    fluxes: pd.DataFrame
    cumulative: pd.DataFrame
    bootstrap: pd.DataFrame
    gap_test: pd.DataFrame
    steps_skipped: dict[str, str]
    variables: pd.DataFrame
    skipped: pd.DataFrame
    filtered: Filtered
    partition: Partition
    covered: dict[str, float]
    one_sided_days: int
    doubt: str

    @property
    def ustar(self) -> pd.DataFrame:
        """By season: its own threshold, that which was applied, and quantiles of the bootstrap."""
        thresholds = self.filtered.thresholds
        if thresholds is None:
            return pd.DataFrame()
        table = thresholds.seasons.assign(
            threshold=thresholds.seasonal[0], annual=thresholds.annual[0]
        )
        samples = pd.DataFrame(thresholds.seasonal[1:], columns=table.index)
        quantiles = (
            samples.quantile(sorted([0.5, *INTERVAL])).set_axis(["lower", "median", "upper"]).T
        )
        return table.join(quantiles.where(samples.notna().mean() >= 0.4, axis=0))

    def _title(self) -> str:
        years = self.annual.index[self.annual["measured_share"] > 0]
        if len(years) == 1:
            return tr("Carbon budget, {year}", year=years[0])
        return tr("Carbon budget, {first} to {last}", first=years[0], last=years[-1])

    def _finding(self) -> str:
        return " ".join([self._state_sums(), self._state_basis(), *self._state_limits()])

    def _state_sums(self) -> str:
        whole = self.annual[self.annual["complete"]]
        if whole.empty:
            days = self.covered["days"]
            refusal = tr("No year is complete, so there is no annual budget.")
            part = tr(
                "Over the {days:,.0f} days that could be filled, NEE sums to {nee} g C m⁻² (90% "
                "interval {nee_lower} to {nee_upper}); negative is uptake.",
                days=days,
                **{name: number(self.covered[name], 0 if days > 60 else 1) for name in _ESTIMATE},
            )
            return f"{refusal} {part}" if days >= 2 else refusal
        sinks, sources = (whole["nee_upper"] < 0).sum(), (whole["nee_lower"] > 0).sum()
        if len(whole) > 1:
            return tr(
                "Over {years} complete years, NEE averages {mean} g C m⁻² a year, from {min} to "
                "{max}. The site is a clear carbon sink in {sinks}, and a clear source in "
                "{sources}.",
                years=len(whole),
                sinks=sinks,
                sources=sources,
                **{name: number(whole["nee"].agg(name), 0) for name in ("min", "mean", "max")},
            )
        clear = tr("a carbon sink") if sinks else tr("a carbon source")
        return tr(
            "In {year} the site was {kind}: NEE is {nee} g C m⁻² (90% interval {nee_lower} to "
            "{nee_upper}).",
            year=whole.index[0],
            kind=clear if sinks or sources else tr("not clearly a sink or a source"),
            **{name: number(whole[name].iloc[0], 0) for name in _ESTIMATE},
        )

    def _state_basis(self) -> str:
        tower = self.filtered.tower
        days = np.count_nonzero(tower.by_day(self.fluxes["nee_filled"].notna().to_numpy()))
        share = self.fluxes["nee"].count() / (days * tower.per_day)
        rows = {"share": share, "intervals": tower.intervals}
        thresholds = self.annual["ustar_threshold"]
        if thresholds.isna().all():
            return tr(
                "The result rests on {share:.0%} of the {intervals}; no u* filter was applied.",
                **rows,
            )
        span = "\u2013".join(dict.fromkeys(map(number, thresholds.agg(["min", "max"]))))
        return tr(
            "The result rests on {share:.0%} of the {intervals}, with a u* threshold of "
            "{span} m s⁻¹.",
            span=span,
            **rows,
        )

    def _doubt_threshold(self) -> str:
        if self.bootstrap.empty:
            is_filtered = self.annual["ustar_threshold"].count() and self.covered["days"] >= 2
            return tr("The interval holds random error only.") if is_filtered else ""
        by_year = self.bootstrap.groupby("year")["ustar_threshold"]
        lower, upper = map(by_year.quantile, INTERVAL)
        if (upper / lower).median() <= 2:
            return ""
        year = (upper / lower).idxmax()
        return tr(
            "The threshold is poorly determined: for {year}, {lower:.2f} to {upper:.2f} when "
            "resampled.",
            year=year,
            lower=lower[year],
            upper=upper[year],
        )

    def _state_limits(self) -> list[str]:
        whole, limits = self.annual["complete"], [tr(self.doubt), self._doubt_threshold()]
        if count := self.filtered.unfiltered_nights:
            limits.append(
                tr(
                    "u* is missing for weeks, so {count:,} night-time values are unfiltered, which "
                    "may bias NEE to uptake.",
                    count=count,
                )
            )
        if days := self.one_sided_days:
            limits.append(
                tr(
                    "{days:,} days stay unfilled, since their nights or their days have no flux.",
                    days=days,
                )
            )
        if whole.any() and not whole.all():
            years = in_a_row(self.annual.index[~whole].astype(str).tolist())
            limits.append(tr("There is no sum for {years}, for lack of data.", years=years))
        if (days := self.annual["longest_gap_days"][whole].max()) > _LONG_GAP_DAYS:
            limits.append(
                tr("A filled gap of {days:.0f} days adds error beyond the interval.", days=days)
            )
        return list(filter(None, limits))

    def _numbers(self) -> dict[str, Any]:
        night, tower = self.partition.night, self.filtered.tower
        return {
            "site": tower.site._asdict() | {"urban": self.filtered.urban},
            "minutes": tower.seconds // 60,
            "annual": self.annual.reset_index().to_dict("records"),
            "covered": self.covered,
            "rows": self.filtered.counts(),
            "bootstrap_thresholds": self.bootstrap["sample"].nunique()
            if len(self.bootstrap)
            else 0,
            "e0": night.e0 if night else None,
            "gap_test": self.gap_test.to_dict("records"),
            "steps_skipped": self.steps_skipped,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        day = self.partition.day
        optional = {
            "ustar": self.ustar.reset_index(),
            "bootstrap": self.bootstrap,
            "gap_test": self.gap_test,
            "light_response": day.curves.reset_index() if day else pd.DataFrame(),
            "skipped": self.skipped,
        }
        return {
            "annual": self.annual.reset_index(),
            "monthly": self.monthly.reset_index(),
            "fluxes": self.fluxes.round(6).reset_index(),
            "cumulative": self.cumulative.reset_index(),
        } | {name: table for name, table in optional.items() if len(table)}

    def sections(self) -> list[Section]:
        from earthfit.flux.budget.report import sections

        return sections(self)
