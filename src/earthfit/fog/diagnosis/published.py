"""The paper's protocol: every fourth hour is the test, and dense hours are drawn to balance."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.fog.diagnosis.classifiers import classifiers, filled, fit_all, sampled, standardised
from earthfit.fog.diagnosis.predictors import PAPER_PREDICTORS, PREDICTORS
from earthfit.fog.diagnosis.rules import Rule, RuleSet, Scale, merged
from earthfit.fog.diagnosis.sample import Sample
from earthfit.fog.options import DiagnoseOptions
from earthfit.language import mark, tr
from earthfit.validation.binary import score_table
from earthfit.validation.events import EventSplit
from earthfit.validation.splitters import Fold

DENSE, NOT_DENSE = mark("dense"), mark("not dense")
ACCURACIES = {
    "training_accuracy": mark("Training accuracy"),
    "test_accuracy": mark("Test accuracy"),
    "event_accuracy": mark("With events held out"),
}
"""All on balanced sets. The last is not the paper's: it shows what its split adds."""


class Node(NamedTuple):
    """A node of the tree: the condition that leads to it, and its branches or its verdict."""

    condition: str
    branches: tuple["Node", ...]
    rule: Rule


@dataclass(frozen=True)
class Published:
    """What the published method gives.

    Attributes
    ----------
    shared_events
        The share of dense test hours whose event also has a dense training hour.
    """

    scores: pd.DataFrame
    rules: pd.DataFrame
    tree: Node
    test_hours: int
    dense_test_hours: int
    shared_events: float


def every_fourth(size: int) -> Fold:
    """Split as the paper does.

    >>> [len(part) for part in every_fourth(1073)]
    [805, 268]
    """
    rows = np.arange(size)
    return rows[rows % 4 != 3], rows[3::4]


def oversampled(rows: Integers, dense: Mask, seed: int) -> Integers:
    """Keep all rows, and draw more of the rarer kind until both are as many."""
    rare, common = sorted([rows[dense[rows]], rows[~dense[rows]]], key=len)
    drawn = np.random.default_rng(seed).choice(rare, len(common) - len(rare))
    return np.concatenate([rows, drawn])


def run_published(sample: Sample, options: DiagnoseOptions) -> Published | None:
    """Return None if there is no predictor, or a side of a split lacks a kind of fog."""
    dense, seed = sample.dense, options.seed
    train, test = every_fourth(len(dense))
    by_event = list(EventSplit(4, seed=seed).split(dense, dense, sample.events))
    # As a plain number, a calm is 0 degrees.
    table = sample.table.filter(PAPER_PREDICTORS).fillna({"wind_direction": 0})
    sides = [train, test, *(rows for rows, _ in by_event)]
    if table.empty or any(dense[rows].all() or not dense[rows].any() for rows in sides):
        return None
    values, names = table.to_numpy(float), list(classifiers(seed, paper=True))
    trained = [train, *(rows for rows, _ in by_event)]
    tasks = [(name, rows) for name in names for rows in trained]
    every = fit_all(partial(_fit, values, dense, seed), tasks, options.jobs, "The published method")
    by_model = [every[start : start + len(trained)] for start in range(0, len(every), len(trained))]
    fits = [own[0] for own in by_model]
    scores = _scores(sample, fits, train, test, seed).assign(model=names)
    scores["event_accuracy"] = [_event_accuracy(own[1:], by_event, dense) for own in by_model]
    tree, rules = read_tree(fits[names.index("cart")].model.tree_, list(table))
    table = pd.DataFrame(filled(values, train), columns=table.columns)
    judged = sample.judge(rules, table, train, test, seed).drop(columns="confirmed")
    dense_events = [sample.events[rows[dense[rows]]] for rows in (train, test)]
    shared = np.isin(dense_events[1], dense_events[0])
    return Published(scores, judged, tree, len(test), len(shared), float(shared.mean()))


class _Fit(NamedTuple):
    """A trained classifier, and of each hour: whether it says dense, and its probability if any."""

    model: Any
    said: Mask
    chances: Floats


def _fit(values: Floats, dense: Mask, seed: int, task: tuple[str, Integers]) -> _Fit:
    name, train = task
    inputs = filled(values, train) if name == "cart" else standardised(values, train)
    # An hour that is drawn n times is one hour of weight n, which trains much faster.
    rows, times = np.unique(
        oversampled(sampled(name, train, seed), dense, seed), return_counts=True
    )
    model = classifiers(seed, paper=True)[name].fit(inputs[rows], dense[rows], sample_weight=times)
    if not hasattr(model, "predict_proba"):
        return _Fit(model, model.predict(inputs), np.full(len(inputs), np.nan))
    chances = model.predict_proba(inputs)[:, 1]
    return _Fit(model, chances > 0.5, chances)


def _scores(
    sample: Sample, fits: list[_Fit], train: Integers, test: Integers, seed: int
) -> pd.DataFrame:
    dense, tallies, accuracies = sample.dense, [], []
    balanced = [oversampled(rows, dense, seed) for rows in (train, test)]
    for _, said, chances in fits:
        tallies.append(sample.tally(test, said[test], chances[test], np.array(dense[train].mean())))
        accuracies.append([np.mean(said[rows] == dense[rows]) for rows in balanced])
    own = pd.DataFrame(accuracies, columns=list(ACCURACIES)[:2])
    return score_table(tallies, seed=seed).join(own)


def _event_accuracy(fits: list[_Fit], folds: list[Fold], dense: Mask) -> float:
    """Return the balanced accuracy over the held-out hours of all `folds`."""
    said = np.empty_like(dense)
    for fit, (_, test) in zip(fits, folds, strict=True):
        said[test] = fit.said[test]
    return float(said[dense].mean() + 1 - said[~dense].mean()) / 2


def read_tree(tree: Any, names: list[str]) -> tuple[Node, RuleSet]:
    """Turn scikit-learn's tree into rules, and cut the branches that all end alike."""
    edges = tree.threshold.round(2)
    scales = {
        name: Scale(name, np.unique(edges[tree.feature == column]))
        for column, name in enumerate(names)
    }

    def node(number: int, condition: str, rule: Rule) -> Node:
        if tree.children_left[number] < 0:
            verdict = DENSE if tree.value[number, 0].argmax() else NOT_DENSE
            return Node(condition, (), replace(rule, verdict=verdict))
        name = names[tree.feature[number]]
        lower = (
            np.append(np.unique(edges[tree.feature == tree.feature[number]]), np.inf)
            <= edges[number]
        )
        sides = [(tree.children_left, "≤", lower), (tree.children_right, ">", ~lower)]
        bound = scales[name].amount(edges[number])
        left, right = (
            node(
                children[number],
                f"{tr(PREDICTORS[name].label)}\n{sign} {bound}",
                rule.narrowed(name, side),
            )
            for children, sign, side in sides
        )
        if left.rule.verdict and left.rule.verdict == right.rule.verdict:
            return Node(condition, (), replace(rule, verdict=left.rule.verdict))
        return Node(condition, (left, right), rule)

    root = node(0, tr("Fog"), Rule({}))
    return root, RuleSet(scales, merged([leaf.rule for leaf in leaves(root)]))


def leaves(node: Node) -> Iterator[Node]:
    if not node.branches:
        yield node
    for branch in node.branches:
        yield from leaves(branch)
