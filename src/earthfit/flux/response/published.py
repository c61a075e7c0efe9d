"""The method of Qi, Huang and Jia: XGBoost ranks the drivers, and networks give slopes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, product

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.flux.options import DriversOptions
from earthfit.flux.response.curves import saturation_point
from earthfit.flux.response.importance import fit_scores
from earthfit.flux.response.sample import Sample
from earthfit.flux.response.trees import grow_trees
from earthfit.language import mark
from earthfit.models.network import Network, fit_by_descent, fit_networks
from earthfit.parallel import run_tasks

SETS = {mark("training"): 5544, mark("test"): 1109, mark("validation"): 2376}
"""The paper's sample sizes, which give the shares."""

# The paper names only its best point (8, 200, 1500) among 240.
DEPTHS, LEAF_WEIGHTS, TREES = (3, 5, 8), (25, 50, 100, 200), range(75, 1501, 75)
COMBINATIONS = (
    ("par", "vpd", "ta"), ("par", "vpd", "rh"), ("par", "vpd", "ts"),
    ("par", "vpd", "ta", "rh"), ("par", "vpd", "ta", "ts"),
)  # fmt: skip
MOST_ROWS = 12_000

_BATCH = 20  # Networks in a task. They share the steps in Python, which no two threads can.

Names = tuple[str, ...]


@dataclass(frozen=True)
class Published:
    """The published method's results.

    Attributes
    ----------
    grid
        The test RMSE of each setting of XGBoost, the best first.
    splits
        By driver: its number and share of the best model's splits, and its rank.
    scores
        By combination of drivers and set: R2, RMSE, MAE and IA, averaged over the networks.
    predictions
        By time: the set, the flux observed and predicted from all drivers, the drivers, and the
        slope by each (`d_` and its name).
    light
        The largest slope over PAR, and the PAR at which light saturates.
    """

    grid: pd.DataFrame
    splits: pd.DataFrame
    scores: pd.DataFrame
    predictions: pd.DataFrame
    light: dict[str, float]


def run_published(
    sample: Sample, chosen: Sequence[Sequence[str]], options: DriversOptions
) -> Published:
    """Split the rows at random, rank the drivers, and score networks on more and more of them."""
    rng = np.random.default_rng(options.seed)
    rows = np.sort(rng.permutation(len(sample.y))[:MOST_ROWS])
    x, y = sample.x[rows], sample.y[rows]
    edges = np.cumsum(list(SETS.values())) / sum(SETS.values()) * len(y)
    member = np.searchsorted(edges, rng.permutation(len(y)), side="right")
    grid, counts = _search(x, y, member, options.jobs)
    splits = pd.DataFrame({"splits": counts}, pd.Index(sample.drivers, name="driver"))
    splits = splits.sort_values("splits", ascending=False, kind="stable")
    splits = splits.assign(
        share=splits["splits"] / max(counts.sum(), 1), rank=range(1, len(counts) + 1)
    )

    ranked = [tuple(splits.index[:size]) for size in range(1, len(splits) + 1)]
    usual = [names for names in COMBINATIONS if set(names) <= set(sample.drivers)]
    others = [tuple(names) for names in chosen or usual if set(names) not in map(set, ranked)]
    inputs = {names: x[:, sample.columns(names)] for names in [*ranked, *others]}
    ensembles, scores = _train(inputs, y, member, options)
    scores.insert(1, "kind", np.where(scores["drivers"].isin(ranked), "rank order", "chosen"))
    scores["drivers"] = scores["drivers"].map(" + ".join)

    predictions = _predictions(ensembles[ranked[-1]], inputs[ranked[-1]], ranked[-1])
    predictions.insert(0, "observed", y)
    predictions.insert(0, "set", np.array(list(SETS))[member])
    light = _light(predictions, sample.light) if sample.light else {}
    return Published(grid, splits, scores, predictions.set_axis(sample.end[rows]), light)


def _predictions(networks: list[Network], x: Floats, names: Sequence[str]) -> pd.DataFrame:
    predicted = sum(network.predict(x) for network in networks) / len(networks)
    slopes = sum(network.slopes(x) for network in networks) / len(networks)
    columns = ["predicted", *names, *(f"d_{name}" for name in names)]
    return pd.DataFrame(np.column_stack([predicted, x, slopes]), columns=columns)


def _search(
    x: Floats, y: Floats, member: Integers, jobs: int | None
) -> tuple[pd.DataFrame, Integers]:
    """Return the grid's test errors, and how often the best model splits on each driver."""
    training, test = member == 0, member == 1

    def assess(setting: tuple[int, int]) -> tuple[list[float], Integers]:
        depth, weight = setting
        # The first trees of a large model are the smaller models.
        booster = grow_trees(
            x[training], y[training], depth=depth, leaf_weight=weight, trees=TREES[-1]
        )
        stage, errors = None, []
        for added in pairwise([0, *TREES]):
            stage = booster.inplace_predict(x[test], iteration_range=added, base_margin=stage)
            errors.append(float(np.sqrt(np.mean((stage - y[test]) ** 2))))
        splits = booster[: TREES[int(np.argmin(errors))]].get_score(importance_type="weight")
        return errors, np.array([splits.get(f"f{n}", 0) for n in range(x.shape[1])], np.int64)

    settings = list(product(DEPTHS, LEAF_WEIGHTS))
    found = run_tasks(assess, settings, jobs=jobs, label="Searching XGBoost's grid")
    rmse = np.array([errors for errors, _ in found])
    grid = pd.DataFrame(
        product(DEPTHS, LEAF_WEIGHTS, TREES), columns=["depth", "leaf_weight", "trees"]
    )
    grid = grid.assign(rmse=rmse.ravel()).sort_values("rmse", kind="stable", ignore_index=True)
    return grid, found[rmse.min(axis=1).argmin()][1]


def _train(
    inputs: Mapping[Names, Floats], y: Floats, member: Integers, options: DriversOptions
) -> tuple[dict[Names, list[Network]], pd.DataFrame]:
    """Return the networks for each combination of drivers, and their mean scores in each set."""
    sets = {
        names: [(x[member == number], y[member == number]) for number in range(len(SETS))]
        for names, x in inputs.items()
    }

    first = options.seed * options.repeats
    seeds = range(first, first + options.repeats)
    batches = [seeds[start : start + _BATCH] for start in range(0, len(seeds), _BATCH)]

    def train(task: tuple[Names, range]) -> tuple[list[Network], list[dict[str, float]]]:
        names, batch = task
        training, test, _ = sets[names]
        if options.paper_training:
            networks = fit_by_descent(*training, *test, seeds=batch, hidden=options.hidden)
        else:
            networks = fit_networks(*training, seeds=batch, hidden=options.hidden)
        return networks, [
            fit_scores(observed, np.array([network.predict(x) for network in networks]))
            for x, observed in sets[names]
        ]

    tasks = list(product(inputs, batches))
    found = iter(run_tasks(train, tasks, jobs=options.jobs, label="Training the paper's networks"))
    ensembles, rows = {}, []
    for names in inputs:
        networks, scores = zip(*islice(found, len(batches)), strict=True)
        ensembles[names] = list(chain(*networks))
        for name, (x, _), own in zip(SETS, sets[names], zip(*scores, strict=True), strict=True):
            means = pd.DataFrame(own).apply(np.average, weights=list(map(len, batches)))
            rows.append({"drivers": names, "set": name, "rows": len(x), **means})
    return ensembles, pd.DataFrame(rows)


def _light(predictions: pd.DataFrame, par: str) -> dict[str, float]:
    both = predictions[[par, f"d_{par}"]]
    means = both.groupby(both[par] // 100).mean().to_numpy()
    return {
        "quantum_yield": float(both[f"d_{par}"].max()),
        "light_saturation": saturation_point(means[:, 0], means[:, 1], means[0, 1]),
    }
