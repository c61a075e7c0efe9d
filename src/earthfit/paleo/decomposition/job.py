"""Split a series into modes: the job from a file to the result."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.inputs import Data, Inputs
from earthfit.paleo.decomposition.background import RedNoise
from earthfit.paleo.decomposition.result import Decomposition
from earthfit.paleo.decomposition.scales import SCALES, describe_modes, regroup
from earthfit.paleo.decomposition.sifting import Sifter
from earthfit.paleo.decomposition.significance import judge_modes
from earthfit.paleo.options import DecomposeOptions
from earthfit.paleo.readers import collect_records
from earthfit.paleo.records import Collection, names_of
from earthfit.paleo.timeseries.choice import choose, is_called, require_names
from earthfit.paleo.timeseries.regular import Bins, Regular, averaged, between, evenly_spaced
from earthfit.report.runs import Run
from earthfit.report.wording import condensed


@DecomposeOptions.job
def decompose(files: Data | Iterable[Data], **options: Any) -> Decomposition:
    """Split a series into modes by EMD, EEMD or CEEMDAN, and test each against red noise.

    Parameters
    ----------
    files
        One evenly spaced series: a file in any format that `inspect` reads, such as a
        reconstruction.csv, or a pandas or xarray object indexed by year or date.

    Examples
    --------
    >>> from earthfit.paleo.simulate import cycles_in_noise
    >>> result = decompose(cycles_in_noise(periods=[11]), trials=20, surrogates=19)
    >>> result.cycles["peak_period"].round().tolist()
    [11.0]
    >>> result.modes.columns[[0, 1, -1]].tolist()
    ['input', 'imf1', 'trend']
    """
    settings = DecomposeOptions.resolve(options)
    inputs = Inputs.of(files, gridded=True)
    collection = collect_records(inputs, settings, is_index=True)
    series = _the_series(collection, settings)
    sifter = Sifter.of(settings, len(series.values))
    modes = sifter(series.values)
    periods = describe_modes(modes, series, settings.scale_edge)

    noise = RedNoise.fit(series.values) if settings.surrogates else None
    periods = judge_modes(series, periods, noise, sifter, settings.surrogates)
    scales = pd.DataFrame(
        regroup(modes.rows, series.step, settings.scale_edge).T, series.time, SCALES
    )
    return Decomposition(
        run=Run.record("paleo decompose", settings, {"files": inputs}),
        assumptions=condensed(collection.assumptions),
        series=series,
        modes=pd.DataFrame(
            np.vstack([series.values, modes.rows]).T, series.time, ["input", *periods.index]
        ),
        periods=periods,
        scales=scales if scales["seasonal"].any() else scales.drop(columns="seasonal"),
        noise=noise,
        skipped=collection.skipped_table(),
    )


def _the_series(collection: Collection, settings: DecomposeOptions) -> Regular:
    names, notes = [settings.series] if settings.series else [], collection.assumptions
    require_names(collection.records, names)
    sources = {r.source for r in collection.records if all(is_called(r, name) for name in names)}
    chosen = choose([r for r in collection.records if r.source in sources], names, notes)
    if len(chosen) > 1:
        raise InputError(
            f"The input holds {len(chosen):,} series, and one is needed. Pass "
            f"--series with one of: {names_of(each.record for each in chosen)}."
        )
    record = chosen[0].record
    bins = Bins.around([record], settings.step) if settings.step else None
    series = between(averaged(record, settings.season, bins, notes), settings.start, settings.end)
    return evenly_spaced(series, record, settings.max_missing, notes, settings.step)
