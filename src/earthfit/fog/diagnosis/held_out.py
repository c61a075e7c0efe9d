"""The default protocol: whole events held out, at the natural rate, with calibration."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit, softmax
from sklearn.base import clone

from earthfit.arrays import Floats, Integers
from earthfit.fog.diagnosis import growing
from earthfit.fog.diagnosis.classifiers import classifiers, fit_all, sampled, standardised
from earthfit.fog.diagnosis.predictors import on_circles
from earthfit.fog.diagnosis.sample import Sample
from earthfit.fog.options import DiagnoseOptions
from earthfit.validation.binary import best_alarm_level, fit_calibration, score_table
from earthfit.validation.events import EventSplit
from earthfit.validation.splitters import Fold

INNER_FOLDS = 3
RULE_FOLDS = 3
"""The printed rules are tested on one of this many parts of the events."""

_CALIBRATION_PRIOR = 10


def cross_validate(
    sample: Sample, options: DiagnoseOptions, estimator: Any = None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return every model's scores, and its probability for each hour while that was held out."""
    models = classifiers(options.seed, paper=False)
    members = [*models, "rules"]
    models |= {"rules": None} | ({} if estimator is None else {"estimator": estimator})
    everything = np.arange(len(sample.dense))
    folds = _folds(sample, everything, min(options.folds, sample.dense_events), options.seed)
    values = on_circles(sample.table).to_numpy(float)

    def fit(task: tuple[Fold, str]) -> Floats:
        return _chances(sample, values, task[1], models[task[1]], task[0][0], options.seed)

    # In this order the SVM, which needs no interpreter, runs beside the models that do.
    tasks = [(fold, name) for fold in folds for name in models]
    fitted = iter(fit_all(fit, tasks, options.jobs, "Holding out events"))
    names = ["ensemble", *models, "persistence", "climatology"]
    chances, alarms = (
        {name: np.zeros(len(everything), kind) for name in names} for kind in (float, bool)
    )
    for train, test in folds:
        fold = {name: next(fitted) for name in models}
        fold["ensemble"] = _blend(sample, np.array([fold[name] for name in members]), train)
        fold["climatology"] = np.full(len(everything), sample.dense[train].mean())
        for name, chance in fold.items():
            chances[name][test] = chance[test]
            alarms[name][test] = chance[test] >= best_alarm_level(
                sample.dense[train], chance[train]
            )
    chances["persistence"], alarms["persistence"] = 1.0 * sample.dense_before, sample.dense_before
    tallies = [
        sample.tally(everything, alarms[n], chances[n], chances["climatology"]) for n in names
    ]
    scores = score_table(tallies, seed=options.seed)
    scores.insert(0, "model", names)
    return scores, pd.DataFrame(chances, sample.table.index)


def tested_rules(sample: Sample, seed: int) -> pd.DataFrame:
    """Grow rules on two thirds of the events, and test those very rules on the rest."""
    train, test = _folds(sample, np.arange(len(sample.dense)), RULE_FOLDS, seed)[0]
    rules = growing.grow(sample.table.iloc[train], sample.dense[train], sample.events[train])
    return sample.judge(rules, sample.table, train, test, seed)


def _folds(sample: Sample, rows: Integers, count: int, seed: int) -> list[Fold]:
    folds = EventSplit(count, seed=seed).split(rows, sample.dense[rows], sample.events[rows])
    return [(rows[train], rows[test]) for train, test in folds]


def _chances(
    sample: Sample, values: Floats, name: str, model: Any, train: Integers, seed: int
) -> Floats:
    """Return each hour's calibrated probability, from models that did not train on its event."""
    folds = _folds(sample, train, INNER_FOLDS, seed)
    each = [_scores(sample, values, name, model, inner, seed) for inner, _ in folds]
    scores = np.mean(each, axis=0)
    for own, (_, held_out) in zip(each, folds, strict=True):
        scores[held_out] = own[held_out]
    return _calibrated(sample, scores, train)


def _blend(sample: Sample, chances: Floats, train: Integers) -> Floats:
    """Weight (model, hour) by the inner folds' errors; the more sharply, the more events."""
    errors = np.mean((chances[:, train] - sample.dense[train]) ** 2, axis=1)
    events = len(np.unique(sample.events[train][sample.dense[train]]))
    mean = softmax(-events / 4 * np.log(errors)) @ chances
    # A mean of reliable probabilities is too timid.
    return _calibrated(sample, logit(mean), train)


def _calibrated(sample: Sample, scores: Floats, train: Integers) -> Floats:
    scores = standardised(scores[:, None], train)[:, 0]
    usual = float(logit(sample.dense[train].mean()))
    intercept, slope = fit_calibration(
        sample.dense[train], scores[train], prior=(usual, 0), strength=_CALIBRATION_PRIOR
    )
    # A model that held-out events contradict knows nothing.
    return expit(intercept + slope * scores if slope > 0 else np.full(len(scores), usual))


def _scores(
    sample: Sample, values: Floats, name: str, model: Any, rows: Integers, seed: int
) -> Floats:
    """Train on `rows`, and return a number for every hour that rises with the chance."""
    rows = sampled(name, rows, seed)
    dense = sample.dense[rows]
    if dense.all() or not dense.any():
        return np.zeros(len(values))
    if name == "rules":
        rules = growing.grow(sample.table.iloc[rows], dense, sample.events[rows])
        chances = growing.rates(rules, sample.table, sample.dense, rows)
    else:
        inputs = standardised(values, rows)
        fitted = clone(model).fit(inputs[rows], dense)
        if not hasattr(fitted, "predict_proba"):
            return fitted.decision_function(inputs)
        chances = fitted.predict_proba(inputs)[:, 1]
    return logit(chances.clip(0.01, 0.99)) - logit(dense.mean())
