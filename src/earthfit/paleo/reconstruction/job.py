"""Reconstruct an index from proxy records: the job from files to result."""

from collections.abc import Iterable
from dataclasses import replace
from operator import call
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from earthfit.errors import InputError
from earthfit.io.inputs import Data, Inputs
from earthfit.models.catalogue import (
    Model,
    all_models,
    from_estimator,
    published_models,
    tuned_models,
)
from earthfit.models.ensemble import Procedure
from earthfit.models.screening import Screen
from earthfit.paleo.inspection import record_table
from earthfit.paleo.options import ReconstructOptions
from earthfit.paleo.readers import read_records
from earthfit.paleo.reconstruction.calibration import Calibration, Protocol
from earthfit.paleo.reconstruction.nests import Nest, fit_nest, join_nests
from earthfit.paleo.reconstruction.published import Published, run_published, validate_in_blocks
from earthfit.paleo.reconstruction.repeats import repeat_validation
from earthfit.paleo.reconstruction.result import Reconstruction
from earthfit.paleo.reconstruction.selection import Selection, select
from earthfit.paleo.reconstruction.skill import nest_table, score_table
from earthfit.paleo.reconstruction.smoothing import lowpass
from earthfit.paleo.records import Collection
from earthfit.paleo.target import make_target
from earthfit.parallel import run_tasks
from earthfit.report.runs import Run
from earthfit.validation import HeldOut, trend_ar1_surrogates
from earthfit.validation.scores import baselines
from earthfit.validation.splitters import Fold

_MOST_PREDICTORS = 30


@ReconstructOptions.job
def reconstruct(
    files: Data | Iterable[Data],
    target: Data,
    *,
    estimator: BaseEstimator | None = None,
    **options: Any,
) -> Reconstruction:
    """Reconstruct a climate index from proxy records, and test whether that has any skill.

    An ensemble of linear models and a forest is validated in contiguous blocks, with all
    screening, tuning and weighting inside the fold. The whole procedure is repeated for
    surrogate targets with the same trend and persistence. The published method runs beside it.

    Parameters
    ----------
    files
        Proxy records: LiPD, NOAA or Tucson files, or wide or long tables, as paths, folders,
        globs or archives, or as pandas or xarray objects.
    target
        The instrumental index, monthly or annual: a file, or a pandas or xarray object.
    estimator
        A scikit-learn regressor to use in place of the ensemble, or beside the members that
        `model` names. It gets the screened, standardised predictors.

    Examples
    --------
    >>> from earthfit.paleo.simulate import pseudoproxy_world
    >>> world = pseudoproxy_world(seed=1)
    >>> result = reconstruct(world.proxies, world.target, surrogates=19, published=False)
    >>> result.summary["skill"]["significant"]
    True
    >>> result.reconstruction.loc[1500, ["value", "lower", "upper"]].size
    3
    """
    settings = ReconstructOptions.resolve(options)
    inputs = {"files": Inputs.of(files, gridded=True), "target": Inputs.of(target, gridded=True)}
    proxies, selection, assumptions = _read(inputs, settings)
    network, observed = selection.network, selection.target

    own = {"estimator": from_estimator(estimator)} if estimator is not None else {}
    protocol = _protocol(settings, own)
    calibrations = [Calibration(network.nest(y), observed, protocol) for y in selection.nest_starts]
    nests = run_tasks(fit_nest, calibrations, jobs=settings.jobs, label="Fitting nests")
    surrogates = trend_ar1_surrogates(
        observed.years, observed.values, settings.surrogates, seed=settings.seed
    )
    null, fragility = repeat_validation(nests, surrogates, seed=settings.seed, jobs=settings.jobs)

    published = _published(calibrations[0], settings, own) if settings.published else None
    held_out = _held_out(nests[0], published, settings, own)

    resolved = settings.model_copy(update={"start": network.start, "end": int(network.years[-1])})
    return Reconstruction(
        run=Run.record("paleo reconstruct", resolved, inputs, objects=own),
        assumptions=assumptions,
        target_name=observed.name,
        target_units=observed.units,
        gap=protocol.gap,
        reconstruction=_series(nests),
        nests=nest_table(nests, null, seed=settings.seed),
        scores=score_table(held_out, seed=settings.seed),
        validation=_validation_table(nests, protocol.folds(observed)),
        null=pd.DataFrame(null.T, columns=selection.nest_starts).rename_axis("surrogate"),
        fragility=fragility,
        records=_records_table(proxies, selection, nests),
        skipped=proxies.skipped_table(),
        chronologies=proxies.chronology_table(),
        published=published,
    )


def _read(
    inputs: dict[str, Inputs], settings: ReconstructOptions
) -> tuple[Collection, Selection, list[str]]:
    """Return every record, those chosen with their target, and all that was assumed."""
    # --time-unit is for proxies; an instrumental index is in years CE.
    index = read_records(
        inputs["target"], settings.model_copy(update={"time_unit": None}), is_index=True
    )
    target = make_target(index.records, settings.season, settings.target_column)
    proxies = read_records(inputs["files"], settings, apart_from=inputs["target"].files)
    selection = select(proxies.records, target, settings)
    assumed = [*index.assumptions, *selection.target.assumptions, *selection.assumptions]
    proxies.skipped += index.skipped
    return proxies, selection, assumed + proxies.assumptions


def _protocol(settings: ReconstructOptions, own: dict[str, Model]) -> Protocol:
    members = {} if own else tuned_models(settings.seed)
    if settings.model:
        every = all_models(settings.seed, settings.jobs)
        members = {name: model for name, model in every.items() if name in settings.model}
    screen = Screen(settings.screen_p, settings.effective_n, most=_MOST_PREDICTORS)
    procedure = Procedure(members | own, screen)
    return Protocol(procedure, tuple(sorted(set(settings.window))), settings.blocks, settings.gap)


def _published(
    oldest: Calibration, settings: ReconstructOptions, own: dict[str, Model]
) -> Published:
    return run_published(
        oldest.network,
        oldest.target,
        own | published_models(settings.seed, settings.jobs),
        screen_in_fold=settings.published_screening == "fold",
        effective_n=settings.effective_n,
        jobs=settings.jobs,
    )


def _held_out(
    oldest: Nest, published: Published | None, settings: ReconstructOptions, own: dict[str, Model]
) -> dict[str, dict[str, HeldOut]]:
    """Gather the predictions that are scored, by protocol and model."""
    target, protocol = oldest.calibration.target, oldest.calibration.protocol
    default = {"ensemble": oldest.held_out}
    if published:
        default |= _each_model(oldest.calibration, settings, own)
    default |= baselines(target.years, target.values, protocol.folds(target))
    return {"default": default} | (published.held_out if published else {})


def _each_model(
    oldest: Calibration, settings: ReconstructOptions, own: dict[str, Model]
) -> dict[str, HeldOut]:
    """Validate every model alone, and the published ensemble, under the default protocol."""
    network, target, seed, jobs = oldest.network, oldest.target, settings.seed, settings.jobs

    def alone() -> dict[str, HeldOut]:
        procedure = replace(oldest.protocol.procedure, models=own | all_models(seed, jobs))
        each = Calibration(network, target, replace(oldest.protocol, procedure=procedure))
        return {name: held_out[0] for name, held_out in each.ensemble().models_held_out().items()}

    def as_published() -> dict[str, HeldOut]:
        how = published_models(seed, jobs), settings.effective_n, settings.blocks
        try:
            return {"published_ensemble": validate_in_blocks(network, target, *how)}
        except InputError:  # Its ten-year gaps leave too little of a short calibration.
            return {}

    first, second = run_tasks(call, [alone, as_published], jobs=jobs, label="Scoring each model")
    return first | second


def _series(nests: list[Nest]) -> pd.DataFrame:
    observed = nests[0].calibration.target
    series = join_nests(nests)
    series.insert(3, "lowpass", lowpass(series["value"].to_numpy()))
    series.insert(4, "observed", pd.Series(observed.values, observed.years))
    return series


def _validation_table(nests: list[Nest], folds: list[Fold]) -> pd.DataFrame:
    block = np.repeat(np.arange(1, len(folds) + 1), [len(test) for _, test in folds])
    return pd.concat(
        [
            pd.DataFrame(
                {
                    "nest": nest.start,
                    "year": nest.calibration.target.years,
                    "block": block,
                    "observed": nest.held_out.observed,
                    "held_out": nest.held_out.predicted,
                    "fitted": nest.series["value"][nest.calibration.target.years].to_numpy(),
                }
            )
            for nest in nests
        ],
        ignore_index=True,
    )


def _records_table(proxies: Collection, selection: Selection, nests: list[Nest]) -> pd.DataFrame:
    table = record_table(proxies.records)
    first_nest = {
        r.name: nest.start for nest in nests[::-1] for r in nest.calibration.network.records
    }
    oldest = [record.name for record in nests[0].calibration.network.records]
    dropped = pd.DataFrame(
        list(selection.dropped.values()), [r.name for r in selection.dropped], ["reason", "detail"]
    )
    table.insert(0, "used", table.index.isin(first_nest))
    table.insert(1, "first_nest", pd.Series(first_nest, dtype="Int64"))
    table.insert(2, "influence", pd.Series(nests[0].influence, oldest))
    table.insert(3, "reason", dropped["reason"])
    table.insert(4, "detail", dropped["detail"])
    return table
