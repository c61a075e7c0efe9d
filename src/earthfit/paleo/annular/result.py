"""The result of `index`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.language import tr
from earthfit.paleo.annular.geometry import Belt, Sector
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import number


@dataclass(frozen=True, repr=False)
class AnnularIndex(Result):
    """The difference of standardised pressure between two latitudes.

    Attributes
    ----------
    monthly
        The index by year and month. `reconstruct` takes it as its target.
    pressure
        By year and month: the mean pressure at each latitude in hPa, and standardised.
    skipped
        Files that hold no sea-level pressure.
    """

    belts: tuple[Belt, Belt]
    sector: Sector | None
    monthly: pd.Series
    pressure: pd.DataFrame
    skipped: pd.DataFrame

    @property
    def annual(self) -> pd.Series:
        """The mean of each calendar year that has every month of the data."""
        years = self.monthly.groupby("year")
        return years.mean()[years.size() == self.monthly.index.unique("month").size]

    @property
    def seesaw(self) -> float:
        """The correlation between the standardised pressures of the two latitudes."""
        return self.pressure["standardised_first"].corr(self.pressure["standardised_second"])

    def _title(self) -> str:
        first, second = self.belts
        if self.sector:
            return tr(
                "Pressure index of the sector {sector}, {first} minus {second}",
                sector=self.sector,
                first=first,
                second=second,
            )
        return tr("Annular-mode index, {first} minus {second}", first=first, second=second)

    def _finding(self) -> str:
        start, end = ("{}-{:02}".format(*self.monthly.index[end]) for end in (0, -1))
        (first, second), months, r = self.belts, len(self.monthly), number(self.seesaw)
        seesaw = tr("as in a seesaw") if self.seesaw < -0.3 else tr("so they hardly form a seesaw")
        found = tr(
            "The index has {months:,} values, from {start} to {end}, standardised over {base}. "
            "Pressures at {first} and {second} correlate by {r}, {seesaw}.",
            months=months,
            start=start,
            end=end,
            base=self.run.options["base"],
            first=first,
            second=second,
            r=r,
            seesaw=seesaw,
        )
        regional = tr("It is a regional index, and need not follow the annular mode.")
        return f"{found} {regional}" if self.sector else found

    def _numbers(self) -> dict[str, Any]:
        return {
            "start": self.monthly.index[0][0],
            "end": self.monthly.index[-1][0],
            "months": len(self.monthly),
            "complete_years": len(self.annual),
            "latitudes": [[belt.south, belt.north] for belt in self.belts],
            "sector": self.sector and str(self.sector),
            "base": self.run.options["base"],
            "correlation": self.seesaw,
            "sd": self.monthly.std(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            "index": self.monthly.reset_index(name="value"),
            "annual": self.annual.reset_index(name="value"),
            "pressure": self.pressure.reset_index(),
            "skipped": self.skipped,
        }

    def sections(self) -> list[Section]:
        from earthfit.paleo.annular.report import sections

        return sections(self)
