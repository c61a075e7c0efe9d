"""The result of `nowcast`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from earthfit.fog.nowcasting.model import Model
from earthfit.fog.options import FOG_VISIBILITY
from earthfit.fog.result import LEAST_SKILL, FogResult, span
from earthfit.fog.station import called, clock_name, iso_time
from earthfit.fog.thresholds import MIN_EVENTS, count_events, events_in_words, is_below
from earthfit.language import tr
from earthfit.report.page import Section
from earthfit.report.wording import in_a_row, number, ranged

_SUMMED_UP = ["lead", "threshold", "brier_skill", "brier_skill_lower", "brier_skill_upper", "csi"]


@dataclass(frozen=True, repr=False)
class Nowcast(FogResult):
    """A trained nowcast, and how it did in the test period.

    Attributes
    ----------
    model
        What `predict` takes.
    forecasts
        For each hour of the test, lead and threshold: the probability of a visibility below it,
        whether that was observed (NaN where unknown), and whether it was an alert.
    warnings
        The same for any occurrence within the window of a yellow, orange or red warning.
    scores
        Of the nowcast, persistence and climatology; in all hours, for onset and for clearing.
    visibility
        Its bounds in each hour of the test.
    """

    model: Model
    forecasts: pd.DataFrame
    warnings: pd.DataFrame
    scores: pd.DataFrame
    training_hours: pd.DatetimeIndex
    visibility: pd.DataFrame

    def score(
        self, lead: int, threshold: int, model: str = "nowcast", case: str = "all"
    ) -> pd.Series:
        """Return one row of `scores`."""
        return self.by_lead(threshold, model, case).loc[lead]

    def by_lead(self, threshold: int, model: str = "nowcast", case: str = "all") -> pd.DataFrame:
        """Return the scores for one threshold, by lead."""
        keys = self.scores[["threshold", "warning", "model", "case"]]
        return self.scores[(keys == [threshold, "", model, case]).all(axis=1)].set_index("lead")

    @property
    def test_hours(self) -> pd.DatetimeIndex:
        return self.visibility.index

    @property
    def clock(self) -> str:
        return clock_name(zoned=self.model.zoned)

    @property
    def thresholds(self) -> list[int]:
        return sorted({t.threshold for t in self.model.targets if not t.warning}, reverse=True)

    @property
    def leads(self) -> list[int]:
        return sorted({target.lead for target in self.model.targets if not target.warning})

    @property
    def shown_leads(self) -> list[int]:
        """The leads nearest to 1, 3, 6 and 12 hours."""
        return sorted({self._nearest(self.leads, hours) for hours in (1, 3, 6, 12)})

    @property
    def main_threshold(self) -> int:
        return self._nearest(self.thresholds, FOG_VISIBILITY)

    @property
    def test_events(self) -> int:
        """The number of events below the main threshold in the test period."""
        return count_events(self.test_hours[is_below(self.visibility, self.main_threshold) == 1])

    @property
    def skilful_leads(self) -> list[int]:
        """The leads at which the main threshold's whole interval shows skill."""
        skilful = self.by_lead(self.main_threshold)["brier_skill_lower"] > LEAST_SKILL
        # Of twelve leads, a late one may pass by luck.
        credible = self.test_events >= MIN_EVENTS and (skilful.iloc[0] or skilful.mean() >= 0.5)
        return skilful.index[skilful].tolist() if credible else []

    def _title(self) -> str:
        station, tested = called(self.model.station), span(self.test_hours)
        return tr("Fog nowcast for {station}, tested on {span}", station=station, span=tested)

    def _finding(self) -> str:
        metres, lead = self.main_threshold, self._nearest(self.leads, 3)
        test = {"metres": metres, "events": events_in_words(self.test_events)}
        if self.test_events < MIN_EVENTS:
            return tr(
                "The test period has {events} below {metres} m, too few to tell whether the "
                "nowcast has skill. An earlier --test-from or a longer record would tell.",
                **test,
            )
        own = self.score(lead, metres)
        scores = tr(
            "At +{lead} h its Brier skill is {skill}, and its alerts have a CSI of {csi}, against "
            "{persistence} for persistence.",
            lead=lead,
            skill=ranged(own, "brier_skill"),
            csi=number(own["csi"]),
            persistence=number(self.score(lead, metres, "persistence")["csi"]),
        )
        verdict = tr(
            "Tested on {events} below {metres} m, the nowcast {verdict}.",
            verdict=self._verdict(),
            **test,
        )
        return f"{verdict} {scores} {self._onsets(lead, metres)}".strip()

    def _numbers(self) -> dict[str, Any]:
        skill = [
            self.by_lead(metres)
            .reset_index()[_SUMMED_UP]
            .assign(persistence_csi=self.by_lead(metres, "persistence")["csi"].to_numpy())
            for metres in self.thresholds
        ]
        return {
            "station": self.model.station,
            "neighbours": self.model.design.used_neighbours,
            "training_hours": len(self.training_hours),
            "test_from": iso_time(self.test_hours[0], zoned=self.model.zoned),
            "test_hours": len(self.test_hours),
            "test_events": self.test_events,
            "leads": self.leads,
            "thresholds": self.thresholds,
            "skilful_leads": self.skilful_leads,
            "skill": pd.concat(skill).to_dict("records"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {
            name: getattr(self, name) for name in ("forecasts", "warnings", "scores", "left_out")
        }

    def files(self) -> dict[str, bytes]:
        return self.model.stored().files()

    def sections(self) -> list[Section]:
        from earthfit.fog.nowcasting.report import sections

        return sections(self)

    def _verdict(self) -> str:
        skilful = self.skilful_leads
        if not skilful:
            return tr("shows no skill beyond climatology")
        if skilful == self.leads[: len(skilful)] and len(skilful) > 1:
            return tr("beats climatology at every lead up to {lead} h", lead=skilful[-1])
        return tr("beats climatology at {leads} h", leads=in_a_row([f"+{n}" for n in skilful]))

    def _onsets(self, lead: int, metres: int) -> str:
        onset = self.score(lead, metres, case="onset")
        if pd.isna(onset["pod"]):
            return ""
        if not onset["hits"]:
            return tr("It alerted to no fog that had not yet begun.")
        return tr(
            "Of the fog that had not yet begun it caught {pod:.0%}, and {far:.0%} of those alerts "
            "were false.",
            **onset[["pod", "far"]],
        )

    @staticmethod
    def _nearest(values: list[int], wanted: int) -> int:
        return min(values, key=lambda value: abs(value - wanted))
