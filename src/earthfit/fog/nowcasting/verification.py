"""Score the test period's forecasts, beside persistence and climatology."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask, Singles
from earthfit.fog.nowcasting.model import Model
from earthfit.fog.nowcasting.targets import Target, outcome
from earthfit.fog.nowcasting.weather import timeline
from earthfit.fog.station import HOUR, VISIBILITIES, Station
from earthfit.fog.thresholds import is_below
from earthfit.options import JobOptions
from earthfit.parallel import run_tasks
from earthfit.validation.binary import best_alarm_level, score_table, tally_groups

_PRIORS = list(product((20, 100, 1000, 100_000), repeat=2))
"""Hours that draw a month or an hour towards the mean, and a cell towards both."""

_FOLDS = 5
_WEEK = 7 * 24 * HOUR


@dataclass(frozen=True)
class Period:
    """A station's hours on a timeline, and those of them at which forecasts are issued."""

    hours: pd.DataFrame
    issued: Mask
    step: int

    @classmethod
    def of(cls, station: Station, start: pd.Timestamp, step: int) -> "Period":
        hours = station.hours[VISIBILITIES].reindex(timeline(station.hours.index))
        return cls(
            hours, (hours["visibility_min"].notna() & (hours.index >= start)).to_numpy(), step
        )

    @property
    def times(self) -> pd.DatetimeIndex:
        return self.hours.index[self.issued]

    @cached_property
    def weeks(self) -> Integers:
        return pd.factorize((self.times - self.times[0]) // _WEEK)[0]

    @cached_property
    def cells(self) -> Integers:
        """Each issue time's month and hour, as one number."""
        return np.asarray((self.times.month - 1) * 24 + self.times.hour)

    def observed(self, target: Target) -> Floats:
        return outcome(self.hours, target, self.step)[self.issued]

    def outcomes(self, targets: Sequence[Target]) -> Singles:
        return np.array([self.observed(target).astype(np.float32) for target in targets]).T

    def present(self, target: Target) -> Floats:
        return is_below(self.hours, target.threshold)[self.issued]


def verify(
    model: Model, probabilities: Floats, training: Period, test: Period, options: JobOptions
) -> pd.DataFrame:
    """Return the scores of each target, case and model, with intervals from resampling weeks.

    The cases are "all" hours; "onset", the hours not yet below the threshold; and "clearing", the
    hours below it, for which the event is that they no longer are.
    """

    def tally(column: int) -> list[tuple[tuple[object, ...], Floats]]:
        target, level = model.targets[column], model.alert_levels[column]
        return list(_tallies(target, probabilities[:, column], level, training, test))

    each = run_tasks(tally, range(len(model.targets)), jobs=options.jobs, label="Scoring")
    labels, tallies = zip(*chain(*each), strict=True)
    named = pd.DataFrame(labels, columns=[*Target._fields, "case", "model", "alert_level"])
    return named.join(score_table(tallies, seed=options.seed))


def _tallies(
    target: Target, chance: Floats, level: float, training: Period, test: Period
) -> Iterator[tuple[tuple[object, ...], Floats]]:
    """Yield the labels of each row of a target's scores, and its terms by week."""
    present = test.present(target)
    for (case, before, earlier), (_, rows, happened) in zip(
        _cases(training, target), _cases(test, target), strict=True
    ):
        cells = training.cells[before]
        rates = climatology(cells, training.weeks[before], earlier)
        usual, own, now = rates[test.cells[rows]], chance[rows], present[rows]
        alert = own >= level
        if case == "clearing":
            own, alert, now = 1 - own, ~alert, 1 - now
        forecasts = {
            "nowcast": (alert, own),
            "persistence": (now == 1, now),
            "climatology": (usual >= best_alarm_level(earlier, rates[cells]), usual),
        }
        for name, forecast in forecasts.items():
            terms = tally_groups(happened, *forecast, usual, test.weeks[rows], test.weeks[-1] + 1)
            yield (*target, case, name, level if name == "nowcast" else np.nan), terms


def climatology(cells: Integers, weeks: Integers, happened: Floats) -> Floats:
    """Return the frequency in each month and hour, drawn towards that of its month and its hour.

    Raw frequencies of a short record are noise, which any forecast would beat. They are drawn as
    far as serves best in weeks held out.
    """
    places, shape = weeks % _FOLDS * 12 * 24 + cells, (_FOLDS, 12, 24)
    events, cases = (
        np.bincount(places, w, np.prod(shape)).reshape(shape) for w in (happened, None)
    )
    all_events, all_cases = events.sum(0, keepdims=True), cases.sum(0, keepdims=True)

    held_out = _smoothed(all_events - events, all_cases - cases)
    errors = np.sum(held_out * (cases * held_out - 2 * events), axis=(1, 2, 3))
    return _smoothed(all_events, all_cases)[errors.argmin()].ravel()


def _smoothed(events: Floats, cases: Integers) -> Floats:
    """Return the rates (pair of priors, fold, month, hour), from counts (fold, month, hour)."""
    margin_prior, cell_prior = np.reshape(np.transpose(_PRIORS), (2, -1, 1, 1, 1))

    def drawn(axes: int | tuple[int, ...], prior: Floats | int, towards: Floats | float) -> Floats:
        happened, hours = (counts.sum(axes, keepdims=True) for counts in (events, cases))
        return (happened + prior * towards) / (hours + prior)

    mean = drawn((1, 2), 1, 0.5)
    expected = drawn(1, margin_prior, mean) * drawn(2, margin_prior, mean) / mean
    return drawn((), cell_prior, np.minimum(expected, 1))


def _cases(period: Period, target: Target) -> Iterator[tuple[str, Mask, Floats]]:
    """Yield each case's name, its forecasts, and whether its event followed them."""
    observed, present = period.observed(target), period.present(target)
    known = np.isfinite(observed + present)
    yield "all", known, observed[known]
    yield "onset", known & (present == 0), observed[known & (present == 0)]
    if not target.warning:
        yield "clearing", known & (present == 1), 1 - observed[known & (present == 1)]
