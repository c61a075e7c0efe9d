"""Which correction is saved, and why, in plain words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import pandas as pd

from earthfit.language import tr
from earthfit.profiles.models import LABELS, MODELS, PUBLISHED
from earthfit.profiles.periods import spans_days
from earthfit.profiles.scoring import ANOMALY, Trial
from earthfit.profiles.weather import could_be_weather
from earthfit.report.wording import capitalised, in_a_row, number

LEAST_KEPT = 0.95
"""The share of an anomaly that a correction must let through."""


@dataclass(frozen=True)
class Verdict:
    """The choice among the candidates.

    Attributes
    ----------
    scores
        By period and model.
    selected
        The choice of the selection period alone.
    brief
        A held-out period has too few days to tell a bias from an error that lasts for days.
    fleeting
        The record is brief, and passing weather could account for what `selected` removes.
    """

    scores: pd.DataFrame
    selected: str
    brief: bool
    fleeting: bool

    @classmethod
    def of(
        cls, pairs: pd.DataFrame, trials: Mapping[str, Mapping[str, Trial]], *, seed: int
    ) -> Self:
        rows = [
            {"period": period, "model": name, **trial.scores(seed)}
            for period, own in trials.items()
            for name, trial in own.items()
        ]
        scores = pd.DataFrame(rows).set_index(["period", "model"])
        rivals = scores.loc["selection"]
        rivals = rivals[(rivals["anomaly_kept"] >= LEAST_KEPT) & rivals.index.isin(MODELS)]
        # Damping everything by 3% lowers the error without removing any bias. So errors count
        # relative to the signal that is left.
        net = 1 - (1 - rivals[["gain", "lower"]]).div(rivals["anomaly_kept"].clip(upper=1), axis=0)
        gains = net["gain"][net["lower"] > 0]
        selected = gains.idxmax() if len(gains) else "none"
        held_out = [trials[period][selected] for period in ("selection", "test")]
        brief = not all(spans_days(trial.pairs) for trial in held_out)
        return cls(scores, selected, brief, brief and could_be_weather(pairs, held_out))

    @property
    def _confirmed(self) -> bool:
        return bool(self.scores.loc[("test", self.selected), "lower"] > 0)

    @property
    def saved(self) -> str:
        """The selected model, if the test period too shows a gain beyond its interval."""
        return self.selected if self._confirmed and not self.fleeting else "none"

    @property
    def sentences(self) -> list[str]:
        lines = [self._outcome()]
        if self.saved == "none":
            lines.append(tr("The identity is saved, so correct will change no temperature."))
        elif self.brief:
            lines.append(
                tr(
                    "The record is short, but this bias is larger than the passing weather in it "
                    "could explain."
                )
            )
        else:
            lines.append(tr("That period did not choose the model, but had to confirm it."))
        kept = self.scores.loc["selection", "anomaly_kept"].reindex(PUBLISHED).dropna()
        erasing = [
            tr("{model} erases {share:.0%}", model=tr(LABELS[name]), share=1 - share)
            for name, share in kept[kept < LEAST_KEPT].items()
        ]
        if erasing:
            values = {"size": ANOMALY, "losses": in_a_row(erasing)}
            lines.append(tr("Of a {size:g} K anomaly, {losses}.", **values))
        return lines

    def _outcome(self) -> str:
        if self.scores.loc[[("selection", "none"), ("test", "none")], "lower"].isna().any():
            return tr(
                "A held-out period has fewer than ten profiles, too few to tell whether a "
                "correction helps. Add pairs from more days."
            )
        if self.selected == "none":
            return tr(
                "No model both keeps {least:.0%} of an anomaly and lowers the held-out error "
                "beyond its interval.",
                least=LEAST_KEPT,
            )
        tested = self.scores.loc[("test", self.selected)]
        values = {
            "model": capitalised(tr(LABELS[self.selected])),
            "before": number(self.scores.loc[("test", "none"), "mae"]),
            "after": number(tested["mae"]),
            "gain": percent_gain(tested),
            "kept": self.scores.loc[("selection", self.selected), "anomaly_kept"],
        }
        if self._confirmed and self.fleeting:
            return tr(
                "{model} gains {gain} on the next days, but in so short a record that could be "
                "passing weather, and no lasting bias. Add pairs from more days.",
                **values,
            )
        if self.saved == "none":
            return tr(
                "{model} won the selection period, but the later period does not confirm it: the "
                "gain in mean absolute error there is {gain}.",
                **values,
            )
        return tr(
            "{model} is saved. On a later period it cuts the mean absolute error from {before} to "
            "{after} K, a gain of {gain}, and it keeps {kept:.0%} of an anomaly.",
            **values,
        )


def percent_gain(scores: pd.Series) -> str:
    """Print a gain and its 90% interval in percent."""
    gain, lower, upper = (number(100 * scores[name], 1) for name in ("gain", "lower", "upper"))
    if not lower:
        return f"{gain}%"
    return tr("{value} ({lower} to {upper})", value=f"{gain}%", lower=lower, upper=upper)
