"""How much worse a model predicts held-out days when one driver is shuffled."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from earthfit.arrays import Floats, Integers, Mask
from earthfit.errors import InputError
from earthfit.flux.readers.names import kind_of
from earthfit.flux.response.sample import Sample
from earthfit.flux.response.trees import grow_trees
from earthfit.models.network import fit_networks
from earthfit.parallel import run_tasks
from earthfit.validation.bootstrap import day_blocks, estimate

Predictor = Callable[[Floats], Floats]
Learner = Callable[[Floats, Floats], Predictor]

FOLDS, BLOCK_DAYS, SHUFFLES = 5, 5, 5
DECOY_PAIRS, DECOY_DAYS = 8, 10
COLLINEAR = 0.7

_HUMIDITY = {"vpd", "ta", "rh"}


@dataclass(frozen=True)
class Folds:
    """Each row's fold, and the block of days that it is resampled with."""

    kind: str
    fold: Integers
    block: Integers

    @classmethod
    def of(cls, sample: Sample, kind: str | None) -> Self:
        """Deal whole years, or blocks of days, to the folds in turn."""
        _, year, rows = np.unique(sample.years, return_inverse=True, return_counts=True)
        kind = kind or ("years" if np.sum(rows > rows.max() / 4) >= 3 else "days")
        if kind == "years" and len(rows) < 2:
            raise InputError("--hold-out years needs two years or more. Pass --hold-out days.")
        block = day_blocks(np.unique(sample.days, return_inverse=True)[1], BLOCK_DAYS)
        return cls(kind, (year if kind == "years" else block) % FOLDS, block)

    def held_out(self) -> list[Mask]:
        return [self.fold == fold for fold in np.unique(self.fold)]

    def share(self, terms: Floats, y: Floats, seed: int) -> Floats:
        """Return the sums of `terms` (row, term) over that of y's squares: value, lower, upper."""
        both = np.column_stack([terms, (y - y.mean()) ** 2])
        return estimate(lambda sums: sums[:, :-1] / sums[:, -1:], both, self.block, seed=seed).T


@dataclass(frozen=True)
class Ranking:
    """Importance is the loss of held-out R2. Each table has the `noise` that it must exceed."""

    drivers: pd.DataFrame
    groups: pd.DataFrame
    predicted: Floats


def boosted_trees(x: Floats, y: Floats) -> Predictor:
    return grow_trees(x, y, depth=4, leaf_weight=20, trees=80).inplace_predict


def from_estimator(estimator: Any) -> Learner:
    from sklearn.base import clone

    return lambda x, y: clone(estimator).fit(x, y).predict


def rank_drivers(
    sample: Sample, folds: Folds, learn: Learner, seed: int, jobs: int | None
) -> Ranking:
    """Shuffle each driver, each collinear group, and, in models of their own, columns of noise."""
    groups, width = collinear_groups(sample), len(sample.drivers)
    shuffled = [*([column] for column in range(width)), *map(sample.columns, groups)]

    def assess(task: tuple[int, int]) -> tuple[Floats, Floats]:
        pair, fold = task
        x = np.column_stack([sample.x, _decoys(sample, seed, pair)]) if pair else sample.x
        test, rng = folds.fold == fold, np.random.default_rng([seed, pair, fold, 1])
        predict = learn(x[~test], sample.y[~test])
        sets = [[width], [width + 1]] if pair else shuffled
        return _losses(predict, x[test], sample.y[test], sets, rng)

    numbers = np.unique(folds.fold).tolist()
    tasks = [(pair, fold) for pair in range(DECOY_PAIRS + 1) for fold in numbers]
    found = dict(
        zip(tasks, run_tasks(assess, tasks, jobs=jobs, label="Ranking drivers"), strict=True)
    )
    predicted, losses = np.empty(len(sample.y)), np.empty((len(sample.y), len(shuffled)))
    for fold in numbers:
        predicted[folds.fold == fold], losses[folds.fold == fold] = found[0, fold]
    decoys = [sum(found[p, f][1].sum(axis=0) for f in numbers) for p in range(1, DECOY_PAIRS + 1)]
    white, slow = np.max(decoys, axis=0, initial=0) / (sample.y.var() * len(sample.y))
    # Only the part of a driver that differs between days can pass for the date.
    slowness = pd.DataFrame(sample.x).groupby(sample.days).transform("mean").var(ddof=0)
    slowness = slowness.to_numpy() / sample.x.var(axis=0)
    noise = np.array([max(white, slow * slowness[columns].max()) for columns in shuffled])

    names = pd.Index([*sample.drivers, *map(" + ".join, groups)], name="driver")
    table = pd.DataFrame(
        folds.share(losses, sample.y, seed), names, ["importance", "lower", "upper"]
    )
    table = table.assign(important=table["lower"] > noise, noise=noise)
    together = table.drop([name for group in groups for name in group]) if groups else table[:0]
    return Ranking(_ranked(table[:width]), _ranked(together), predicted)


def _ranked(table: pd.DataFrame) -> pd.DataFrame:
    table = table.sort_values("importance", ascending=False, kind="stable")
    table.insert(1, "rank", np.arange(1, len(table) + 1))
    return table


def _losses(
    predict: Predictor, x: Floats, y: Floats, sets: Sequence[list[int]], rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return the prediction, and the rise in each row's squared error for each set of columns."""
    predicted, losses = np.ravel(predict(x)), []
    for columns in sets:
        copies = np.tile(x, (SHUFFLES, 1))
        order = np.concatenate([rng.permutation(len(y)) for _ in range(SHUFFLES)])
        copies[:, columns] = x[order][:, columns]
        errors = np.reshape(predict(copies), (SHUFFLES, -1)) - y
        losses.append(np.mean(errors**2, axis=0) - (predicted - y) ** 2)
    return predicted, np.column_stack(losses)


def _decoys(sample: Sample, seed: int, pair: int) -> Floats:
    """Return white noise, and noise as slow as soil moisture, which can pass for the date."""
    rng = np.random.default_rng([seed, pair])
    steps = pd.Series(rng.standard_normal(sample.days[-1] + 1 + 5 * DECOY_DAYS))
    slow = steps.ewm(alpha=1 / DECOY_DAYS).mean().to_numpy()[5 * DECOY_DAYS :]
    return np.column_stack([rng.standard_normal(len(sample.y)), slow[sample.days]])


def collinear_groups(sample: Sample) -> list[list[str]]:
    """Join drivers that stand in for each other. Of VPD, Ta and RH, any two fix the third."""
    linked = pd.DataFrame(sample.x).corr("spearman").abs().to_numpy() > COLLINEAR
    humidity = np.array([kind_of(name) in _HUMIDITY for name in sample.drivers])
    if humidity.sum() >= 3:
        linked |= np.outer(humidity, humidity)
    count, group = connected_components(linked)
    members = [np.compress(group == number, sample.drivers).tolist() for number in range(count)]
    return [names for names in members if len(names) > 1]


def held_out_skill(
    sample: Sample, folds: Folds, ranked_by: Floats, hidden: int, seed: int, jobs: int | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the scores and predictions of both models, and of the mean daily cycle."""
    predictions = pd.DataFrame({"observed": sample.y, "ranking model": ranked_by}, sample.end)

    def predict(test: Mask) -> Floats:
        x, y = sample.x[~test], sample.y[~test]
        networks = fit_networks(x, y, seeds=range(seed, seed + 5), hidden=hidden)
        cycle = pd.Series(y).groupby(sample.hours[~test]).mean().reindex(sample.hours[test])
        by_networks = np.mean([network.predict(sample.x[test]) for network in networks], axis=0)
        return np.column_stack([by_networks, cycle.fillna(y.mean())])

    both, tests = np.empty((len(sample.y), 2)), folds.held_out()
    for test, found in zip(
        tests, run_tasks(predict, tests, jobs=jobs, label="Validating"), strict=True
    ):
        both[test] = found
    predictions[["networks", "mean daily cycle"]] = both
    models = predictions.drop(columns="observed")
    unexplained = folds.share((models.to_numpy() - sample.y[:, None]) ** 2, sample.y, seed)
    table = pd.DataFrame([fit_scores(sample.y, models[name].to_numpy()) for name in models])
    table.insert(1, "r2_lower", 1 - unexplained[:, 2])
    table.insert(2, "r2_upper", 1 - unexplained[:, 1])
    return table.set_axis(models.columns.rename("model")), predictions


def fit_scores(observed: Floats, predicted: Floats) -> dict[str, float]:
    """Return R2, RMSE, MAE and Willmott's index of agreement, averaged over any first axis.

    >>> fit_scores(np.array([1.0, 2.0, 3.0]), np.array([2.0, 2.0, 2.0]))["ia"]
    0.0
    """
    error, mean = predicted - observed, observed.mean()
    potential = np.mean((abs(predicted - mean) + abs(observed - mean)) ** 2, axis=-1)
    mse = np.mean(error**2, axis=-1)
    with np.errstate(divide="ignore", invalid="ignore"):
        r2, agreement = 1 - mse / observed.var(), 1 - mse / potential
    scores = {"r2": r2, "rmse": np.sqrt(mse), "mae": abs(error).mean(axis=-1), "ia": agreement}
    return {name: float(np.mean(score)) for name, score in scores.items()}
