"""The hours of fog that a diagnosis learns from, and how rules fare on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.errors import InputError
from earthfit.fog.census import Census
from earthfit.fog.diagnosis.predictors import conditions
from earthfit.fog.diagnosis.rules import RuleSet
from earthfit.fog.station import HOUR
from earthfit.fog.thresholds import MIN_EVENTS
from earthfit.language import tr
from earthfit.report.wording import capitalised
from earthfit.validation.binary import tally_groups
from earthfit.validation.bootstrap import interval, resampled_sums

_LONGEST_STEP = 3


@dataclass(frozen=True)
class Sample:
    """The hours of fog in time order.

    Attributes
    ----------
    events
        Each hour's event, numbered from 0.
    dense_before
        Whether the previous observed hour, if it is recent, had dense fog.
    """

    table: pd.DataFrame
    dense: Mask
    events: Integers
    dense_before: Mask
    assumptions: list[str]

    @classmethod
    def of(cls, census: Census) -> Self:
        told = census.fog["dense"].notna().to_numpy()
        fog, hours = census.fog[told], census.hours
        _require_both_kinds(census, fog)
        table, remarks = conditions(census)
        if not told.all():
            remarks.append(
                tr(
                    "Fog hours whose report cannot tell if they are dense are left out "
                    "({some:,} of {all:,}).",
                    some=(~told).sum(),
                    all=len(told),
                )
            )
        steps = census.station.steps_at(hours.index).clip(min=_LONGEST_STEP)
        recent = hours.index.to_series().diff() / HOUR <= steps
        before = (recent & (hours["dense"].shift() == 1))[fog.index].to_numpy()
        dense = (fog["dense"] == 1).to_numpy()
        return cls(table[told], dense, pd.factorize(fog["event"])[0], before, remarks)

    @property
    def dense_events(self) -> int:
        return len(np.unique(self.events[self.dense]))

    def tally(self, rows: Integers, alarm: Mask, chance: Floats, usual: Floats) -> Floats:
        """Sum the terms of all scores by event, over these `rows`."""
        groups = np.unique(self.events[rows], return_inverse=True)[1]
        return tally_groups(self.dense[rows], alarm, chance, usual, groups, groups.max() + 1)

    def judge(
        self, rules: RuleSet, table: pd.DataFrame, train: Integers, test: Integers, seed: int
    ) -> pd.DataFrame:
        """Describe each rule by its `test` hours. Precision is the share that was dense."""
        matches = rules.matches(table)
        # For each rule, and lastly for all fog: the dense hours and the hours.
        terms = np.array(
            [
                [own[test] & self.dense[test], own[test]]
                for own in [*matches, np.ones(len(table), bool)]
            ]
        )
        sums = resampled_sums(terms.reshape(-1, len(test)).T, self.events[test], seed=seed)
        with np.errstate(invalid="ignore"):
            *shares, usual = (sums[:, ::2] / sums[:, 1::2]).T
        rows = []
        for rule, matched, drawn in zip(rules.rules, matches, shares, strict=True):
            learned = train[matched[train]]
            trained = self.dense[learned].mean() if len(learned) else np.nan
            gain = drawn - usual if trained > self.dense[train].mean() else usual - drawn
            rows.append(
                {"conditions": rules.words(rule), "verdict": rule.verdict}
                | self._held_out(matched[test], test, drawn, gain)
                | {"training_precision": trained, "training_events": len(set(self.events[learned]))}
            )
        judged = pd.DataFrame(rows).sort_values(
            "training_precision", ascending=False, kind="stable"
        )
        judged.insert(0, "rule", range(1, len(judged) + 1))
        return judged

    def _held_out(self, own: Mask, test: Integers, drawn: Floats, gain: Floats) -> dict[str, float]:
        """Test a rule that matches its `own` hours.

        `drawn` is its precision in each resample, and `gain` how far that lies from the usual rate
        on the side where it did in training.
        """
        dense, events = self.dense[test], self.events[test]
        precision, bounds = dense[own].mean() if own.any() else np.nan, interval(drawn)
        support = len(set(events[own]))
        if precision in (0, 1):  # Resampling would find no doubt at all.
            bounds = np.sort([precision, abs(precision - 1 + 0.05 ** (1 / support))])
        return {
            "precision": precision,
            "precision_lower": bounds[0],
            "precision_upper": bounds[1],
            "base_rate": dense.mean(),
            "hours": int(own.sum()),
            "events": support,
            "dense_events": len(set(events[own & dense])),
            "confirmed": support >= MIN_EVENTS and bool(interval(gain)[0] > 0),
        }


def _require_both_kinds(census: Census, fog: pd.DataFrame) -> None:
    dense, other = (fog.loc[fog["dense"] == kind, "event"].nunique() for kind in (1, 0))
    name = capitalised(census.station.label)
    if fog.empty:
        raise InputError(f"{name} has no fog in any observed hour, of {len(census.hours):,}.")
    if min(dense, other) < MIN_EVENTS:
        kind, bound = ("below", "higher") if dense <= other else ("of at least", "lower")
        raise InputError(
            f"It takes {MIN_EVENTS} events with fog {kind} {census.dense} m to learn and test "
            f"anything, and {census.station.label} has {min(dense, other)}. Give a longer record "
            f"or a {bound} --dense."
        )
