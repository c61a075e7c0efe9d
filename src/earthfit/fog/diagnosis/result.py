"""The result of `diagnose`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.fog.census import Census
from earthfit.fog.diagnosis.growing import MORE
from earthfit.fog.diagnosis.published import ACCURACIES, Published
from earthfit.fog.diagnosis.sample import Sample
from earthfit.fog.result import LEAST_SKILL, FogResult, span
from earthfit.fog.station import called, stamped
from earthfit.fog.thresholds import effective_bound, events_in_words
from earthfit.language import tr
from earthfit.report.page import Section
from earthfit.report.wording import number, ranged


@dataclass(frozen=True, repr=False)
class Diagnosis(FogResult):
    """The conditions in which a station's fog is dense, and how well they tell it.

    Attributes
    ----------
    scores
        By protocol ("default" or "paper") and model, with 90% intervals.
    rules
        By protocol: each rule, its precision on held-out hours, and the events behind that.
    probabilities
        For each hour of fog, each model's probability of dense fog while its event was held out.
    published
        The paper's tree and split, if its method was run.
    """

    census: Census
    sample: Sample
    scores: pd.DataFrame
    rules: pd.DataFrame
    probabilities: pd.DataFrame
    published: Published | None

    def score(self, model: str = "ensemble", protocol: str = "default") -> pd.Series:
        """Return one row of `scores`."""
        return self.scores.set_index(["protocol", "model"]).loc[protocol].loc[model]

    @property
    def skilful(self) -> bool:
        """The ensemble's whole interval shows skill."""
        return bool(self.score()["brier_skill_lower"] > LEAST_SKILL)

    def _title(self) -> str:
        station, hours = called(self.census.station.name), self.census.hours.index
        return tr("Dense fog at {station}, {span}", station=station, span=span(hours))

    def _finding(self) -> str:
        own, dense = self.score(), self.sample.dense
        verdict = tr("no skill beyond that rate")
        if self.skilful:
            verdict = tr("slight skill") if own["brier_skill_lower"] < 0.1 else tr("clear skill")
        text = tr(
            "Of {hours:,} fog hours, {rate:.0%} were dense, below {metres} m. On events held out, "
            "the conditions tell which with {verdict}: a Brier skill of {skill}, and a CSI of "
            "{csi} against {persistence} for persistence.",
            hours=len(dense),
            rate=dense.mean(),
            metres=self.census.dense,
            verdict=verdict,
            skill=ranged(own, "brier_skill"),
            csi=number(own["csi"]),
            persistence=number(self.score("persistence")["csi"]),
        )
        return " ".join([text, self._best_rule(), *self.census.departure])

    def _numbers(self) -> dict[str, Any]:
        census, sample = self.census, self.sample
        paper = None
        if self.published:
            accuracies = self.published.scores.set_index("model")[list(ACCURACIES)]
            paper = accuracies.to_dict() | {
                name: getattr(self.published, name)
                for name in ("test_hours", "dense_test_hours", "shared_events")
            }
        return {
            "station": census.station.name,
            "dense": census.dense,
            "dense_effective": effective_bound(census.station, census.dense),
            "fog_hours": len(sample.dense),
            "dense_hours": int(sample.dense.sum()),
            "events": int(sample.events.max()) + 1,
            "dense_events": sample.dense_events,
            "predictors": list(sample.table),
            "skill": self.score().dropna().to_dict() | {"significant": self.skilful},
            "paper": paper,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        times = stamped(self.probabilities.index, zoned=self.census.station.zoned)
        hours = self.probabilities.round(5).set_axis(times).reset_index()
        hours.insert(
            1, "event", self.census.hours.loc[self.probabilities.index, "event"].to_numpy()
        )
        hours.insert(2, "dense", self.sample.dense.astype(int))
        return {
            "rules": self.rules,
            "scores": self.scores,
            "probabilities": hours,
            "left_out": self.left_out,
        }

    def sections(self) -> list[Section]:
        from earthfit.fog.diagnosis.report import sections

        return sections(self)

    def _best_rule(self) -> str:
        confirmed = self.rules[self.rules["confirmed"] & (self.rules["verdict"] == MORE)]
        if confirmed.empty:
            return tr("No rule for denser fog held up on other events.")
        best = confirmed.iloc[0]
        return tr(
            "The best rule ({conditions}) raised the share to {precision:.0%}, in {events} held "
            "out.",
            **best[["conditions", "precision"]],
            events=events_in_words(best["events"]),
        )
