"""The published method, as published: window features, one screening, and eight models."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import call

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.models.catalogue import Model
from earthfit.models.ensemble import Anomalies, Ensemble, Procedure
from earthfit.models.screening import Screen
from earthfit.paleo.reconstruction.calibration import Protocol
from earthfit.paleo.reconstruction.network import Network
from earthfit.paleo.reconstruction.smoothing import lowpass
from earthfit.paleo.target import Target
from earthfit.parallel import run_tasks
from earthfit.validation import HeldOut
from earthfit.validation.scores import baselines
from earthfit.validation.splitters import Fold

WINDOWS = (2, 10)
SCREEN_P = 0.01
ENSEMBLE = ("catboost", "extra_trees", "pcr")
BAND = 1.96


@dataclass(frozen=True)
class Published:
    """What the published method gives.

    Attributes
    ----------
    held_out
        By protocol ("paper_loo", "paper_split") and model.
    reconstructions
        Columns model, year, value, lower, upper (1.96 leave-one-out RMSE) and lowpass.
    """

    held_out: dict[str, dict[str, HeldOut]]
    reconstructions: pd.DataFrame
    weights: dict[str, float]
    features: int
    features_kept: int
    records_kept: int


def published_folds(size: int) -> dict[str, list[Fold]]:
    """Leave one year out, or calibrate on the last two thirds and validate on the first."""
    rows = np.arange(size)
    early, late = np.split(rows, [round(size / 3)])
    return {
        "paper_loo": [(np.delete(rows, row), rows[row : row + 1]) for row in rows],
        "paper_split": [(late, early)],
    }


def validate_in_blocks(
    network: Network, target: Target, models: Mapping[str, Model], effective_n: bool, blocks: int
) -> HeldOut:
    """Validate the published ensemble as the default is."""
    members = {name: models[name] for name in ENSEMBLE}
    procedure = Procedure(members, Screen(SCREEN_P, effective_n), sharpness=1, gain_spread=0)
    folds = Protocol(procedure, WINDOWS, blocks, least_gap=0).folds(target)
    x = _calibration_features(network, target)
    return Ensemble(procedure, x, target.values[None], folds).held_out()[0]


def run_published(
    network: Network,
    target: Target,
    models: Mapping[str, Model],
    *,
    screen_in_fold: bool = False,
    effective_n: bool = False,
    jobs: int | None = None,
) -> Published:
    """Validate each model in both of the paper's ways, and reconstruct with each."""
    x, y = _calibration_features(network, target), target.values
    screen, folds = Screen(SCREEN_P, effective_n), published_folds(len(y))
    passed = screen.passes(x, y)
    history, records = _history(network, passed)
    screened = Procedure(models, Screen(1.0))
    validated = (Procedure(models, screen), x) if screen_in_fold else (screened, x[passed])
    final = partial(screened.fit_predict, x[passed], y[None], history)
    fitted = _fit_each(final, *validated, y, folds, jobs)

    def rmse(name: str) -> Floats:
        left_out = HeldOut.from_anomalies(y, fitted[name]["paper_loo"], folds["paper_loo"])
        return left_out.scores()["rmse"]

    weights = np.array([1 / max(rmse(name), 1e-12 * y.std()) ** 2 for name in ENSEMBLE])
    weights /= weights.sum()
    fitted["published_ensemble"] = {
        part: weights @ np.array([fitted[name][part] for name in ENSEMBLE])
        for part in ("final", *folds)
    }
    held_out = {
        protocol: {
            name: HeldOut.from_anomalies(y, fit[protocol], split) for name, fit in fitted.items()
        }
        | baselines(target.years, y, split)
        for protocol, split in folds.items()
    }
    series = [
        _with_band(name, network, y.mean() + fit["final"], BAND * rmse(name))
        for name, fit in fitted.items()
    ]
    return Published(
        held_out,
        pd.concat(series, ignore_index=True),
        dict(zip(ENSEMBLE, weights.tolist(), strict=True)),
        features=len(passed),
        features_kept=int(passed.sum()),
        records_kept=records,
    )


def _calibration_features(network: Network, target: Target) -> Floats:
    """Seven features for every record and year could fill the memory, and few pass the screen."""
    recent = network.nest(max(network.start, target.years[0] - max(WINDOWS)))
    return recent.features(WINDOWS)[:, target.years - recent.start]


def _history(network: Network, passed: Mask) -> tuple[Floats, int]:
    """Return the features that passed in every year, and the number of their records."""
    by_record = passed.reshape(-1, len(network.records))
    needed = by_record.sum(axis=0) > 0
    return network.only(needed).features(WINDOWS)[by_record[:, needed].ravel()], int(needed.sum())


def _fit_each(
    final: Callable[[], Anomalies],
    procedure: Procedure,
    x: Floats,
    y: Floats,
    folds: Mapping[str, list[Fold]],
    jobs: int | None,
) -> dict[str, dict[str, Floats]]:
    """Return each model's anomalies: held out under each protocol, and "final" in every year."""

    def fit(train: Integers, test: Integers) -> Anomalies:
        return procedure.fit_predict(x[:, train], y[None, train], x[:, test])

    tasks: dict[str, list[Callable[[], Anomalies]]] = {"final": [final]}
    tasks |= {
        protocol: [partial(fit, *fold) for fold in split] for protocol, split in folds.items()
    }
    fits = iter(run_tasks(call, [*chain(*tasks.values())], jobs=jobs, label="Published method"))
    parts = {part: [next(fits) for _ in own] for part, own in tasks.items()}
    return {
        name: {part: np.hstack([fit[name][0, 0] for fit in own]) for part, own in parts.items()}
        for name in procedure.models
    }


def _with_band(model: str, network: Network, values: Floats, half_width: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": model,
            "year": network.years,
            "value": values,
            "lower": values - half_width,
            "upper": values + half_width,
            "lowpass": lowpass(values),
        }
    )
