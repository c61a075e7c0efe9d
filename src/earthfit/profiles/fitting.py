"""Choose and score a bias correction: the job and its result."""

import os
from collections import ChainMap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from threadpoolctl import threadpool_limits

from earthfit.errors import InputError
from earthfit.io.inputs import Data, Inputs
from earthfit.language import mark, tr
from earthfit.parallel import run_tasks
from earthfit.profiles.cells import Cells
from earthfit.profiles.corrector import JOB, OUTSIDE_SEASONS, Corrector, Coverage, Errors, Training
from earthfit.profiles.differences import bias_grid
from earthfit.profiles.losses import Losses
from earthfit.profiles.models import MODELS, PUBLISHED
from earthfit.profiles.models.simple import OwnEstimator
from earthfit.profiles.options import FitOptions, ReadOptions
from earthfit.profiles.periods import Periods, split_periods
from earthfit.profiles.readers import Profiles, read_profiles, single_kind
from earthfit.profiles.scoring import (
    Predictor,
    Trial,
    change_grid,
    improvement_rates,
    latitude_means,
)
from earthfit.profiles.verdict import Verdict
from earthfit.report.formats import netcdf_bytes
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.runs import Run
from earthfit.report.wording import condensed

_RANDOM_SHARE = 0.2
_PROTOCOLS = {"test": "default", "random": "paper"}
_ONE_AT_A_TIME = ("forest", "estimator")
"""A forest is large and has threads of its own, and a user's estimator may not bear threads."""


@dataclass(frozen=True, repr=False)
class Fit(Result):
    """A correction, with the evidence for it and for its rivals.

    Attributes
    ----------
    model
        What is saved as `model/`. `correct` takes it, or this whole result.
    verdict
        Which model was saved, and `scores`: bias, mae, rmse, gain with its 90% interval and
        anomaly_kept, by period (selection, test, and the paper's random split) and model.
    periods
        The first and last time and the number of pairs of each period.
    grid
        By cell: the bias before correction, and each model's change in MAE and MSE.
    interval_coverage
        The share of the test pairs inside the 90% interval that the selection period gives.
    losses
        What was left out, by reason.
    """

    model: Corrector
    verdict: Verdict
    periods: pd.DataFrame
    grid: xr.Dataset
    interval_coverage: float
    losses: Losses

    @property
    def scores(self) -> pd.DataFrame:
        return self.verdict.scores

    @property
    def improvement(self) -> pd.DataFrame:
        """The share of cells that improve, by protocol, model, latitude zone and hemisphere."""
        return improvement_rates(self.grid)

    @property
    def latitudes(self) -> pd.DataFrame:
        """The mean change in MAE and MSE, by protocol, model and latitude band."""
        return latitude_means(self.grid)

    def _title(self) -> str:
        return tr("Bias correction from {pairs}", pairs=self.model.trained_on)

    def _finding(self) -> str:
        return " ".join(self.verdict.sentences + self.losses.sentences)

    def _numbers(self) -> dict[str, Any]:
        periods = self.periods.assign(
            **{
                end: self.periods[end].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
                for end in ("first", "last")
            }
        )
        by_period = {
            period: self.scores.loc[period].to_dict("index")
            for period in self.scores.index.unique("period")
        }
        return {
            "model": self.model.name,
            "selected": self.verdict.selected,
            "kind": self.model.kind or None,
            **by_period["test"][self.model.name],
            "significant": self.model.name != "none",
            "interval_coverage": self.interval_coverage,
            "periods": periods.to_dict("index"),
            "selection": by_period["selection"],
            "test": by_period["test"],
            **({"published_random_split": by_period["random"]} if "random" in by_period else {}),
            "dropped": self.losses.summary,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        scores = self.scores.reset_index()
        scores.insert(0, "protocol", np.where(scores["period"] == "random", "paper", "default"))
        tables = {"scores": scores, "improvement": self.improvement, "latitudes": self.latitudes}
        return tables | self.losses.tables()

    def files(self) -> dict[str, bytes]:
        return {"grid.nc": netcdf_bytes(self.grid, self.title), **self.model.files()}

    def sections(self) -> list[Section]:
        from earthfit.profiles.reports.fitting import sections

        return sections(self)


@FitOptions.job
def fit(files: Data | Iterable[Data], *, estimator: Any = None, **options: Any) -> Fit:
    """Choose a bias correction on one held-out period, and score it on a later one.

    The model that is kept is the best that lets 95% of a 2 K anomaly through and beats no
    correction beyond its interval, in both periods. It is then fitted to all pairs. If none
    qualifies, the identity is kept. The paper's random split runs beside this.

    Parameters
    ----------
    files
        Pairs, as `collocate` writes them: tables, its output folders, or pandas or xarray objects.
    estimator
        A scikit-learn regressor to score beside the candidates. It predicts profile minus
        reference from latitude, longitude, log pressure and the season's cosine and sine. It is
        never saved.

    Examples
    --------
    >>> from earthfit.profiles.simulate import simulated_pairs
    >>> result = fit(simulated_pairs(profiles=2000), published=False)
    >>> result.summary["model"], result.summary["anomaly_kept"]
    ('boosted', 1.0)
    """
    settings, inputs = FitOptions.resolve(options), Inputs.of(_pairs_files(files), gridded=True)
    found, pairs = _read_pairs(inputs, settings)
    periods = split_periods(pairs, settings.select_from, settings.test_from)
    # More BLAS threads would only change the rounding.
    with threadpool_limits(1, user_api="blas"):
        trials = _hold_trials(pairs, periods, settings, estimator)
        verdict = Verdict.of(pairs, trials, seed=settings.seed)
        model = MODELS[verdict.saved].fit(pairs, settings)

    selection, test = (trials[period][verdict.saved] for period in ("selection", "test"))
    errors = Errors.of(pd.concat(periods[1:]), -np.concatenate([selection.after, test.after]))
    coverage, kind = Coverage.of(pairs), single_kind(found.used)
    return Fit(
        run=Run.record(JOB, settings, {"files": inputs}, ["estimator"] * (estimator is not None)),
        assumptions=condensed([*_caveats(pairs, periods, verdict, settings), *found.assumptions]),
        model=Corrector(verdict.saved, model, coverage, errors, kind, Training.of(pairs)),
        verdict=verdict,
        periods=periods.spans(),
        grid=_maps(pairs, trials, Cells(int(settings.cells.removeprefix("10x")))),
        interval_coverage=_share_inside(selection, test),
        losses=Losses.of(found, {mark("no reference"): len(found.rows) - len(pairs)}),
    )


def _pairs_files(files: Any) -> Any:
    """Let the output folder of `collocate`, or its result, stand for its pairs."""
    if isinstance(files, list | tuple):
        return [_pairs_files(item) for item in files]
    if isinstance(files, Result):
        return files.tables().get("pairs", files)
    if isinstance(files, str | os.PathLike):
        folder = Path(files).expanduser()
        if all((folder / name).is_file() for name in ("pairs.csv", "run.toml")):
            return folder / "pairs.csv"
    return files


def _read_pairs(inputs: Inputs, settings: FitOptions) -> tuple[Profiles, pd.DataFrame]:
    reading = ReadOptions(**settings.model_dump(include=set(ReadOptions.model_fields)))
    found = read_profiles(inputs, reading, (), tables="pairs")
    found.require_some()
    single_kind(found.used)
    pairs = found.rows.dropna(subset="reference", ignore_index=True)
    if not len(pairs):
        raise InputError("No row has both a temperature and a reference. Check those columns.")
    return found, pairs


def _hold_trials(
    pairs: pd.DataFrame, periods: Periods, settings: FitOptions, estimator: Any
) -> dict[str, dict[str, Trial]]:
    """Try each candidate, by period and name."""
    rounds = [(periods.training, {"selection": periods.selection, "test": periods.test})]
    if settings.published:
        order = np.random.default_rng(settings.seed).permutation(len(pairs))
        drawn = order < round(_RANDOM_SHARE * len(pairs))
        rounds.append((pairs[~drawn], {"random": pairs[drawn]}))
    names = [name for name in MODELS if settings.published or name not in PUBLISHED]
    names += ["estimator"] * (estimator is not None)

    def hold(task: tuple[str, int]) -> dict[tuple[str, str], Trial]:
        name, (training, held_out) = task[0], rounds[task[1]]
        model: Predictor = (
            MODELS[name].fit(training, settings)
            if name in MODELS
            else OwnEstimator(estimator, training)
        )
        return {(period, name): Trial.of(model, unseen) for period, unseen in held_out.items()}

    # The longest first, so that the threads end together.
    tasks = list(product(names, range(len(rounds))))[::-1]
    together = [task for task in tasks if task[0] not in _ONE_AT_A_TIME]
    held = run_tasks(hold, together, jobs=settings.jobs, label="Trying the models")
    held += [hold(task) for task in tasks if task not in together]
    trials = dict(ChainMap(*held))
    return {
        period: {name: trials[period, name] for name in names}
        for _, held_out in rounds
        for period in held_out
    }


def _maps(pairs: pd.DataFrame, trials: dict[str, dict[str, Trial]], cells: Cells) -> xr.Dataset:
    protocols = {name: trials[period] for period, name in _PROTOCOLS.items() if period in trials}
    changes = change_grid(protocols, cells)
    return changes.merge(bias_grid(pairs, cells), compat="equals", join="exact")


def _share_inside(selection: Trial, test: Trial) -> float:
    """Return the share of the test pairs inside the interval that the selection period gives."""
    lower, upper, _ = Errors.of(selection.pairs, -selection.after).at(test.pairs)
    return float(np.mean((lower <= -test.after) & (-test.after <= upper)))


def _caveats(
    pairs: pd.DataFrame, periods: Periods, verdict: Verdict, settings: FitOptions
) -> Iterator[str]:
    if verdict.brief:
        yield tr(
            "A held-out period has fewer than ten days, so its intervals resample profiles rather "
            "than days. They leave out the change in weather from day to day, and are too narrow."
        )
    unseen = Coverage.of(periods.training).outside(periods.test)[OUTSIDE_SEASONS]
    if unseen.any():
        yield tr(
            "{share:.0%} of the test pairs lie in seasons that the training period lacks, so the "
            "scores include carrying the bias into a new season. The saved model has seen all "
            "pairs.",
            share=unseen.mean(),
        )
    if settings.published and (1 - _RANDOM_SHARE) * len(pairs) > settings.published_pairs:
        yield tr(
            "The paper's models train on a sample of at most {count:,} pairs.",
            count=settings.published_pairs,
        )
