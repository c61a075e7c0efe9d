"""The result of `drivers`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from earthfit.flux.filters import Filtered
from earthfit.flux.pages import FLUX_UNIT, label, month_names
from earthfit.flux.response.published import Published
from earthfit.flux.response.sample import Sample
from earthfit.language import tr
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import in_a_row, number, ranged, with_interval


@dataclass(frozen=True, repr=False)
class Drivers(Result):
    """What drives a flux, and how. For NEE, responses are those of NEP, so uptake is positive.

    Attributes
    ----------
    doubt
        Why the target may not all be measured, if there is a reason.
    importance
        By driver: the held-out R2 that shuffling it costs, its rank, the 90% interval, and
        whether that lies above `noise`, the most that noise as slow as the driver achieved.
    groups
        The same, with collinear drivers shuffled together. Empty if there are none.
    skill, held_out
        The scores and predictions on held-out days or years (`hold_out`).
    responses
        By driver and its value: the flux and its partial derivative, each with a 90% band.
    light
        The apparent quantum yield and the light-saturation point, with 90% intervals.
    apart
        For each driver that others determine, the one that is not held fixed in its response.
    published
        The published method's results, unless it was turned off.
    variables, skipped
        What was read, and the files and columns that were not.
    """

    target: str
    doubt: str
    importance: pd.DataFrame
    groups: pd.DataFrame
    skill: pd.DataFrame
    held_out: pd.DataFrame
    hold_out: str
    responses: pd.DataFrame
    light: pd.DataFrame
    apart: dict[str, str]
    published: Published | None
    sample: Sample
    filtered: Filtered
    variables: pd.DataFrame
    skipped: pd.DataFrame

    @property
    def flux(self) -> str:
        """What the responses are of."""
        return "NEP" if self.target == "nee" else label(self.target)

    @property
    def has_skill(self) -> bool:
        return bool(self.skill["r2_lower"].iloc[0] > 0)

    @property
    def unseen(self) -> str:
        """What the skill is measured on, in words."""
        return tr("held-out years") if self.hold_out == "years" else tr("held-out days")

    def _title(self) -> str:
        words = {"flux": self.flux, "months": month_names(self.sample.months)}
        if self.run.options["min_par"] < 0:
            return tr("Drivers of {flux}, {months}", **words)
        return tr("Drivers of daytime {flux}, {months}", **words)

    def _finding(self) -> str:
        r2 = ranged(self.skill.iloc[0], "r2")
        if not self.has_skill:
            return tr(
                "These drivers do not predict {flux} on {unseen}: R² is {r2}. Their ranking and "
                "responses say nothing that can be relied on.",
                flux=self.flux,
                unseen=self.unseen,
                r2=r2,
            )
        skill = tr(
            "On {unseen} the drivers give an R² of {r2}, against {cycle} for the mean daily cycle.",
            unseen=self.unseen,
            r2=r2,
            cycle=number(self.skill.loc["mean daily cycle", "r2"]),
        )
        sentences = [*self._state_ranking(), skill, self._state_light(), tr(self.doubt)]
        return " ".join(filter(None, sentences))

    def _state_ranking(self) -> list[str]:
        kept = self.importance[self.importance["important"]]
        if kept.empty:
            return [tr("No driver of {flux} stands out from noise on its own.", flux=self.flux)]
        first, *others = map(label, kept.index)
        words = {"first": first, "flux": self.flux, "others": in_a_row(others)}
        if not others:
            return [tr("Only {first} stands out from noise as a driver of {flux}.", **words)]
        sentences = [tr("{first} matters most for {flux}, then {others}.", **words)]
        if kept["upper"].iloc[1:].max() > kept["lower"].iloc[0]:
            sentences.append(tr("Its lead is within the uncertainty."))
        if len(kept) < len(self.importance):
            sentences.append(tr("No other stands out from noise."))
        return sentences

    def _state_light(self) -> str:
        if self.light.empty or not self.light.loc["quantum_yield", "lower"] > 0:
            return ""
        value, lower, upper = self.light.loc["quantum_yield"]
        slope, point = (
            with_interval(value, lower, upper, 3),
            self.light.loc["light_saturation", "value"],
        )
        if np.isnan(point):
            return tr(
                "The apparent quantum yield is {slope}, and uptake does not saturate within the "
                "light observed.",
                slope=slope,
            )
        return tr(
            "The apparent quantum yield is {slope}, and uptake saturates at a PAR of about "
            "{point:,.0f} {unit}.",
            slope=slope,
            point=round(point, -1),
            unit=FLUX_UNIT,
        )

    def _numbers(self) -> dict[str, Any]:
        summary = {
            "target": self.target,
            "months": self.sample.months,
            "rows": len(self.sample.y),
            "hold_out": self.hold_out,
            "skill": self.skill.to_dict("index"),
            "importance": self.importance.reset_index().to_dict("records"),
            "groups": self.groups.reset_index().to_dict("records"),
            **self.light.to_dict("index"),
        }
        if self.published:
            summary["published"] = {
                "xgboost": self.published.grid.to_dict("records")[0],
                "ranking": self.published.splits.index.tolist(),
                **self.published.light,
            }
        return summary

    def tables(self) -> dict[str, pd.DataFrame]:
        indexed = {
            "importance": self.importance,
            "groups": self.groups,
            "responses": self.responses,
            "skill": self.skill,
            "held_out": self.held_out,
            "counts": self.sample.counts,
            "diurnal_cycles": self.sample.cycles,
        }
        tables = {"skipped": self.skipped}
        if published := self.published:
            indexed |= {
                "published_importance": published.splits,
                "published_fit": published.predictions,
            }
            tables |= {"published_scores": published.scores, "published_grid": published.grid}
        tables |= {
            name: table.reset_index(allow_duplicates=True) for name, table in indexed.items()
        }
        return {name: table for name, table in tables.items() if len(table)}

    def sections(self) -> list[Section]:
        from earthfit.flux.response.report import sections

        return sections(self)
