"""Train the networks, and calibrate them on the weeks that each did not see."""

from collections.abc import Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask, Singles
from earthfit.fog.nowcasting.design import Design, Situation, blocks
from earthfit.fog.nowcasting.model import DECIMALS, Model, calibrated
from earthfit.fog.nowcasting.targets import Target, helping_targets, outcome, side_tasks, weight
from earthfit.fog.options import MAX_LEAD, NowcastOptions, ReadOptions
from earthfit.fog.station import HOUR, VISIBILITIES, Station
from earthfit.models.multilabel import Examples, Halves, Network, Training
from earthfit.parallel import run_tasks
from earthfit.validation.binary import best_alarm_level, fit_calibration

MEMBERS = 5

_FULL_RECORD = 45_000
"""Hours of training, about five years, for which `Training`'s defaults were chosen."""

_LOWEST_ALERT = 0.05
"""Where there is no skill, the best CSI comes from alerting all the time."""

_CALIBRATION_PRIOR = 30
_LASTING = set(ReadOptions.model_fields) - {"station", "month"}
"""How the station's files are read, which stays so for its later ones."""


def train(
    station: Station,
    neighbours: Mapping[str, Station],
    targets: Sequence[Target],
    options: NowcastOptions,
) -> Model:
    """Learn from all that these records hold."""
    design, inputs = Design.learn(station, neighbours)
    rng = np.random.default_rng(options.seed)
    examples, times = _examples(station, neighbours, design, inputs, targets, rng)
    networks, logits = _fit_members(examples, times, len(targets), rng, options.jobs)
    observed = examples.outcomes[:, : len(targets)].T.copy()
    del examples, inputs  # They are most of the memory.
    calibration, levels = _calibrate(observed, logits, targets, options)
    return Model(
        station.name,
        station.hours.index[-1].isoformat(),
        station.zoned,
        options.model_dump(include=_LASTING, exclude_defaults=True),
        design,
        list(targets),
        networks,
        calibration,
        levels,
    )


def weekly_folds(times: pd.DatetimeIndex) -> list[tuple[Integers, Integers]]:
    """Hold out every fifth week, and keep the hours whose outcomes reach into it from training.

    Unlike five long blocks, this leaves no member without a winter when the record is short.
    """

    def fold(shift: int) -> Integers:
        return ((times - times[0]) // HOUR + shift).to_numpy() // (7 * 24) % MEMBERS

    own, before, after = fold(0), fold(-MAX_LEAD), fold(MAX_LEAD)
    return [
        (np.flatnonzero((before != n) & (after != n)), np.flatnonzero(own == n))
        for n in range(MEMBERS)
    ]


def _examples(
    station: Station,
    neighbours: Mapping[str, Station],
    design: Design,
    inputs: Singles,
    targets: Sequence[Target],
    rng: np.random.Generator,
) -> tuple[Examples, pd.DatetimeIndex]:
    """Return an example for each hour with a visibility, and those hours."""
    situation = design.situation(station, neighbours)
    rows = situation.here["visibility"].notna().to_numpy()
    hours = station.hours[VISIBILITIES].reindex(situation.here.index)
    outcomes, weights = _outcomes(station, hours, situation, targets, rows)
    examples = Examples(inputs, outcomes, weights, _attention(hours)[rows], *design.outages(rng))
    return examples, hours.index[rows]


def _fit_members(
    examples: Examples,
    times: pd.DatetimeIndex,
    outputs: int,
    rng: np.random.Generator,
    jobs: int | None,
) -> tuple[list[Network], Singles]:
    """Return networks for the first `outputs`, and each hour's logits while it was held out."""
    folds = weekly_folds(times)
    networks = [
        Network(*whole[:2], whole.output_weights[:, :outputs].copy(), whole.output_bias[:outputs])
        for whole in _settings(len(times)).fit(examples, [rows for rows, _ in folds], rng, jobs)
    ]
    logits = np.empty((len(times), outputs), np.float32, order="F")

    def judge(member: int) -> None:
        _, held_out = folds[member]
        for rows in (held_out[block] for block in blocks(len(held_out))):
            logits[rows] = networks[member].logits(examples.inputs[rows])

    run_tasks(judge, range(MEMBERS), jobs=jobs, label="Holding out weeks")
    return networks, logits


def _settings(rows: int) -> Training:
    """Train briefly and hold the weights in harder where there is little to learn from."""
    share, usual = min(1, rows / _FULL_RECORD), Training()
    return Training(
        steps=int(usual.steps * max(share, 0.05) ** 0.33),
        decay=usual.decay / max(share, 0.05) ** 0.5,
    )


def _outcomes(
    station: Station,
    hours: pd.DataFrame,
    situation: Situation,
    targets: Sequence[Target],
    rows: Mask,
) -> tuple[Halves, Singles]:
    """Return all that is learned (hour, outcome), the `targets` first, and each one's weight."""
    every = [*targets, *helping_targets(station, targets)]
    own = ((outcome(hours, target, station.step), weight(target)) for target in every)
    sides = (
        (series.to_numpy(), share)
        for series, share in side_tasks(situation)
        if series[rows].notna().any()
    )
    columns, weights = zip(
        *((values[rows].astype(np.float16), share) for values, share in chain(own, sides)),
        strict=True,
    )
    outcomes = np.empty((rows.sum(), len(columns)), np.float16)
    for block in blocks(len(outcomes)):
        outcomes[block] = np.array([column[block] for column in columns]).T
    return outcomes, np.array(weights, np.float32)


def _attention(hours: pd.DataFrame) -> Floats:
    """Draw the hours before fog and mist more often than the many before clear air."""
    lowest = hours["visibility_min"][::-1].rolling(MAX_LEAD + 1, min_periods=1).min()[::-1]
    return np.select([lowest < 1000, lowest < 4000], [1, 0.5], 0.2)


def _calibrate(
    observed: Halves, logits: Singles, targets: Sequence[Target], options: NowcastOptions
) -> tuple[Floats, Floats]:
    """Return each target's calibration and alert level. This overwrites the held-out `logits`."""

    def line(column: int) -> Floats:
        return _calibration(observed[column].astype(float), logits[:, column].astype(float))

    lines = run_tasks(line, range(len(targets)), jobs=options.jobs, label="Calibrating")
    calibration, chances = np.array(lines), logits
    if options.cost_loss:
        return calibration, np.full(len(targets), options.cost_loss)
    for block in blocks(len(logits)):
        chances[block] = calibrated(logits[block], calibration, targets)
    levels = [_alert_level(*pair) for pair in zip(observed, chances.T, strict=True)]
    return calibration, np.round(levels, DECIMALS)


def _calibration(observed: Floats, logits: Floats) -> Floats:
    known = np.isfinite(observed)
    if not known.any():
        return np.array([0, 1.0])
    # About the logits that matter, the slope and the intercept hardly depend on each other.
    centre = float(np.mean(logits[observed == 1])) if (observed == 1).any() else 0
    intercept, slope = fit_calibration(
        observed[known], logits[known] - centre, prior=(centre, 1), strength=_CALIBRATION_PRIOR
    )
    slope = max(slope, 0)
    return np.array([intercept - slope * centre, slope])


def _alert_level(observed: Halves, probability: Singles) -> float:
    known = np.isfinite(observed)
    return max(best_alarm_level(observed[known], probability[known]), _LOWEST_ALERT)
