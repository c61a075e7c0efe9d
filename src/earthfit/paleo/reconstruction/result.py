"""The result of `reconstruct`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.language import tr
from earthfit.paleo.reconstruction.finding import state_finding
from earthfit.paleo.reconstruction.published import Published
from earthfit.report.page import Section
from earthfit.report.result import Result

_SKILL = [
    f"{score}{bound}"
    for score in ("re", "ce", "r", "rmse", "mae")
    for bound in ("", "_lower", "_upper")
]
_TEST = ["p_value", "significant", "p_value_adjusted", "re_needed"]


@dataclass(frozen=True, repr=False)
class Reconstruction(Result):
    """A reconstructed index, with the evidence for and against it.

    Attributes
    ----------
    reconstruction
        By year: value, the 90% band (lower, upper), lowpass, observed, the nest and its number
        of records, how many of those lie outside their calibration range, and extrapolated.
    nests
        By starting year: scores with 90% intervals, p-values and the models' weights.
    scores
        By protocol and model: R, RMSE, MAE, RE and CE for the oldest nest, with 90% intervals.
    validation
        Each nest's held-out prediction of each calibration year.
    null
        RE for each surrogate target (rows) and nest (columns).
    fragility
        Skill without each archive type and each leading record.
    records
        Every record that was read: whether it is used, and if not, why.
    skipped
        Files and columns that are not proxy records.
    chronologies
        Each tree-ring chronology by year, with its sample depth and EPS.
    published
        The published method's results, unless it was turned off.
    """

    target_name: str
    target_units: str
    gap: int
    reconstruction: pd.DataFrame
    nests: pd.DataFrame
    scores: pd.DataFrame
    validation: pd.DataFrame
    null: pd.DataFrame
    fragility: pd.DataFrame
    records: pd.DataFrame
    skipped: pd.DataFrame
    chronologies: pd.DataFrame
    published: Published | None

    def _title(self) -> str:
        first, last = self.reconstruction.index[[0, -1]]
        return tr(
            "Reconstruction of {target_name}, {first} to {last}",
            target_name=self.target_name,
            first=first,
            last=last,
        )

    def _finding(self) -> str:
        return state_finding(self.nests, self.scores, self.fragility, len(self.null))

    def _numbers(self) -> dict[str, Any]:
        observed = self.reconstruction["observed"].dropna()
        nests = self.nests.reset_index()[["start", "end", "records", *_SKILL, *_TEST, "half_width"]]
        scores = self.scores[["r", "rmse", "mae", "re", "ce"]]
        summary = {
            "start": int(self.reconstruction.index[0]),
            "end": int(self.reconstruction.index[-1]),
            "skill": self.nests[[*_SKILL, *_TEST]].to_dict("records")[0]
            | {"surrogates": len(self.null)},
            "baselines": scores.loc["default"]
            .loc[["climatology", "straight_line"]]
            .to_dict("index"),
            "target": {
                "name": self.target_name,
                "first": int(observed.index[0]),
                "last": int(observed.index[-1]),
                "years": len(observed),
                "mean": float(observed.mean()),
                "sd": float(observed.std()),
            },
            "records": {
                "read": len(self.records),
                "used": int(self.records["used"].sum()),
                "dropped": self.records["reason"].value_counts().to_dict(),
            },
            "nests": nests.to_dict("records"),
            "extrapolated_years": int(self.reconstruction["extrapolated"].sum()),
        }
        if self.published:
            summary["published"] = {
                "features": self.published.features,
                "features_kept": self.published.features_kept,
                "records_kept": self.published.records_kept,
                "weights": self.published.weights,
                "skill": scores.xs("published_ensemble", level="model").to_dict("index"),
            }
        return summary

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {
            "reconstruction": self.reconstruction.reset_index(),
            "nests": self.nests.reset_index(),
            "scores": self.scores.reset_index(),
            "validation": self.validation,
            "null": self.null.melt(
                var_name="nest", value_name="re", ignore_index=False
            ).reset_index(),
            "fragility": self.fragility,
            "records": self.records.reset_index(),
            "skipped": self.skipped,
        }
        if len(self.chronologies):
            tables["chronologies"] = self.chronologies
        return tables | ({"published": self.published.reconstructions} if self.published else {})

    def sections(self) -> list[Section]:
        from earthfit.paleo.reconstruction.report import sections

        return sections(self)
