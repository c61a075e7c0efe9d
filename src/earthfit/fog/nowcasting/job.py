"""Train, test and save a nowcast: the job from files to result."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from earthfit.errors import InputError
from earthfit.fog.nowcasting.model import JOB, Model
from earthfit.fog.nowcasting.neighbours import recorded, usable
from earthfit.fog.nowcasting.result import Nowcast
from earthfit.fog.nowcasting.targets import choose_targets
from earthfit.fog.nowcasting.training import train
from earthfit.fog.nowcasting.verification import Period, verify
from earthfit.fog.options import NowcastOptions
from earthfit.fog.readers import read_region
from earthfit.fog.result import left_out_table
from earthfit.fog.station import HOUR, HOUR_RULE, Station
from earthfit.fog.thresholds import bound_remarks
from earthfit.io.inputs import Data, Inputs
from earthfit.language import mark, tr
from earthfit.report.runs import Run
from earthfit.report.wording import condensed

_TEST_SHARE = 0.3
_LEAST_TRAINING_DAYS = 60


@NowcastOptions.job
def nowcast(
    files: Data | Iterable[Data], neighbour: Data | Iterable[Data] = (), **options: Any
) -> Nowcast:
    """Learn the chance of low visibility in the next hours, and test it on a later period.

    Parameters
    ----------
    files
        The station's reports, as paths, folders, globs or archives, or as pandas objects.
    neighbour
        The reports of neighbouring stations, likewise.

    Examples
    --------
    >>> from earthfit.fog.simulate import foggy_region
    >>> reports = foggy_region(seed=0, years=1)["simulated_a"].head(3000)
    >>> result = nowcast(reports, lead=3, threshold=1000)
    >>> bool(result.score(3, 1000)["brier_skill_lower"] > 0)
    True
    """
    settings = NowcastOptions.resolve(options)
    inputs, around = Inputs.of(files), Inputs.each(neighbour)
    reading, others = read_region(inputs, around, settings)
    station = reading.choose(settings.station)
    station.require_visibility()
    start = _test_start(station, settings.test_from)
    training = station.until(start - HOUR)
    targets, remarks = choose_targets(training, settings)
    neighbours = usable(station, others.stations.values(), training)
    if around and not neighbours:
        raise InputError(f"--neighbour holds only {station.label} itself. Give another station.")
    earlier = {name: other.until(start - HOUR) for name, other in neighbours.items()}
    model = train(training, earlier, targets, settings)
    before, test = (
        Period.of(record, first, training.step)
        for record, first in [(training, station.hours.index[0]), (station, start)]
    )
    chances = model.forecast(
        model.design.situation(station, neighbours), test.issued, settings.jobs
    )
    scores = verify(model, chances, before, test, settings)
    saved = train(station, neighbours, targets, settings) if settings.refit else model
    forecasts, warnings = model.tables(test.times, chances, observed=test.outcomes(targets))
    remarks += _remarks(station, neighbours, model, start, settings)
    assumptions = condensed([*reading.account.assumptions, *others.account.assumptions])
    return Nowcast(
        run=Run.record(JOB, settings, {"files": inputs} | recorded(around)),
        assumptions=[*assumptions, *remarks],
        left_out=left_out_table([station, *neighbours.values()], [reading.account, others.account]),
        model=replace(saved, filling=reading.filling),
        forecasts=forecasts,
        warnings=warnings,
        scores=scores,
        training_hours=before.times,
        visibility=test.hours.loc[test.issued, ["visibility_min", "visibility_max"]],
    )


def _test_start(station: Station, asked: str | None) -> pd.Timestamp:
    seen = station.hours["visibility_min"].dropna().index
    share = seen[int((1 - _TEST_SHARE) * len(seen))].floor("D")
    start = pd.Timestamp(asked).ceil("h") if asked else share
    record = f"The visibility runs from {seen[0]:%Y-%m-%d} to {seen[-1]:%Y-%m-%d}"
    if asked and start >= seen[-1]:
        raise InputError(f"{record}, so --test-from {start:%Y-%m-%d} leaves nothing to test on.")
    days = seen[seen < start].normalize().nunique()
    if days < _LEAST_TRAINING_DAYS:
        raise InputError(
            f"{record}. It takes {_LEAST_TRAINING_DAYS} days to learn from, and better several "
            f"years, but a test from {start:%Y-%m-%d} leaves {days}. Give a longer record or a "
            "later --test-from."
        )
    return start


def _remarks(
    station: Station,
    neighbours: Mapping[str, Station],
    model: Model,
    start: pd.Timestamp,
    settings: NowcastOptions,
) -> list[str]:
    thresholds = sorted({target.threshold for target in model.targets})
    remarks = [
        tr(HOUR_RULE),
        tr("What is forecast is low visibility, whatever its cause: fog, smoke, dust or snow."),
        *bound_remarks(station, thresholds),
    ]
    if not settings.test_from:
        late = mark("The test is the last 30% of the record, from {day}; --test-from sets another.")
        remarks.append(tr(late, day=f"{start:%Y-%m-%d}"))
    sparse = station.sparseness(station.hours.loc[start:].index)
    if sparse and any(target.lead % sparse["step"] for target in model.targets):
        remarks.append(
            tr(
                "In {share:.0%} of the test hours, reports come about every {step:.0f} hours. The "
                "leads between, and any warning that needs hourly reports, are scored on the other "
                "hours only.",
                **sparse,
            )
        )
    if not model.design.seasonal:
        remarks.append(tr("The training period lacks some months, so the season is not used."))
    if settings.refit:
        remarks.append(tr("The saved model was then trained on the whole record, and is untested."))
    return remarks + [
        tr("The neighbour {name} has too few reports in training, and is not used.", name=name)
        for name in neighbours
        if name not in model.design.used_neighbours
    ]
