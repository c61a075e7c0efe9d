"""Grow the default rules: a small tree that splits only where many events agree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.fog.diagnosis.predictors import PREDICTORS
from earthfit.fog.diagnosis.rules import Rule, RuleSet, Scale, classified, merged
from earthfit.language import mark

MORE, USUAL, LESS = mark("more often dense"), mark("dense as usual"), mark("less often dense")

LEAST_Z = 3.3
"""Standard errors by which a split's sides must differ. Hundreds of splits are tried."""

DEPTH, LEAST_EVENTS, NOTABLE = 3, 10, 1.3
_QUANTILES = np.arange(1, 16) / 16


def grow(table: pd.DataFrame, dense: Mask, events: Integers) -> RuleSet:
    """Return the rules for these hours, which are in time order."""
    scales = {name: _scale(name, values) for name, values in table.items()}
    grower = _Grower(
        classified(scales, table), dense, events, {n: _candidates(s) for n, s in scales.items()}
    )
    rules = []
    for rule in grower.leaves(Rule({}), DEPTH):
        rate, usual = dense[rule.matches(grower.classes)].mean(), dense.mean()
        # Where most fog is dense, no rule could be denser by a factor, so odds are compared.
        odds = rate * (1 - usual), usual * (1 - rate)
        verdict = (
            MORE if odds[0] > NOTABLE * odds[1] else LESS if odds[1] > NOTABLE * odds[0] else USUAL
        )
        rules.append(replace(rule, verdict=verdict))
    return RuleSet(scales, merged(rules))


def rates(rules: RuleSet, table: pd.DataFrame, dense: Mask, train: Integers) -> Floats:
    """Return for each hour how often its rule's `train` hours were dense."""
    chances = np.full(len(table), dense[train].mean())
    for matched in rules.matches(table):
        chances[matched] = dense[train][matched[train]].mean()
    return chances


@dataclass(frozen=True)
class _Grower:
    classes: Mapping[str, Integers]
    dense: Mask
    events: Integers
    candidates: Mapping[str, Mask]

    def leaves(self, rule: Rule, depth: int) -> Iterator[Rule]:
        matched = rule.matches(self.classes)
        splits = (self._best_split(name, matched) for name in self.candidates if depth)
        gain, name, allowed = max(splits, key=lambda split: split[0], default=(0, "", matched))
        if not gain:
            yield rule
            return
        for side in (allowed, ~allowed):
            yield from self.leaves(rule.narrowed(name, side), depth - 1)

    def _best_split(self, name: str, matched: Mask) -> tuple[float, str, Mask]:
        """Return the largest fall in Gini impurity among the splits that pass the test."""
        candidates, classes = self.candidates[name], self.classes[name]
        size = candidates.shape[1]
        rows = matched & (classes < size)
        # In time order, an event's hours follow each other.
        event = np.cumsum(np.diff(self.events[rows], prepend=-1) != 0) - 1
        count = event.max(initial=-1) + 1
        if count < 2 * LEAST_EVENTS or not len(candidates):
            return 0, name, matched
        surprise = self.dense[rows] - self.dense[rows].mean()
        cells = event * size + classes[rows]
        hours, excess = (
            np.bincount(cells, weights, count * size).reshape(-1, size)
            for weights in (None, surprise)
        )
        inside = hours.astype(float) @ candidates.T
        share = inside.sum(axis=0) / rows.sum()
        # Each event adds one term, so a single long fog cannot make a split.
        terms = excess @ candidates.T - np.outer(excess.sum(axis=1), share)
        total, outside = terms.sum(axis=0), hours.sum(axis=1)[:, None] - inside
        sound = total**2 > LEAST_Z**2 * (terms**2).sum(axis=0) + 1e-9
        sound &= np.minimum((inside > 0).sum(axis=0), (outside > 0).sum(axis=0)) >= LEAST_EVENTS
        gains = np.divide(
            total**2, share * (1 - share) * rows.sum(), np.zeros(len(total)), where=sound
        )
        return float(gains.max()), name, candidates[gains.argmax()]


def _scale(name: str, values: pd.Series) -> Scale:
    if PREDICTORS[name].period:
        return Scale(name)
    known = np.sort(values.dropna().to_numpy())
    edges = known[((len(known) - 1) * _QUANTILES).astype(int)] if len(known) else known
    return Scale(name, np.unique(edges.round(PREDICTORS[name].digits)))


def _candidates(scale: Scale) -> Mask:
    """Return (split, class): all below each edge, or every arc of up to half the circle."""
    if scale.edges is not None:
        return np.tri(scale.size - 1, scale.size, dtype=bool)
    points = len(scale.points)
    turned = (np.arange(points) - np.arange(points)[:, None]) % points
    arcs = np.vstack([turned < width for width in range(points // 6, points // 2 + 1)])
    if scale.size == points:
        return arcs
    calms = np.arange(2 * len(arcs)) >= len(arcs)
    return np.vstack(
        [np.column_stack([np.vstack([arcs, arcs]), calms]), np.arange(scale.size) == points]
    )
