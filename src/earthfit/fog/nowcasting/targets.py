"""What is forecast, and what else the networks learn on the side."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.fog.nowcasting.design import Situation
from earthfit.fog.options import FOG_VISIBILITY, MAX_LEAD, NowcastOptions
from earthfit.fog.station import Station
from earthfit.fog.thresholds import (
    MIN_EVENTS,
    below,
    count_events,
    is_below,
    lowest_threshold,
    require_resolved,
    resolves,
)
from earthfit.language import mark, tr
from earthfit.report.wording import capitalised


class Target(NamedTuple):
    """Visibility below `threshold` metres, `lead` hours ahead or, for a `warning`, until then."""

    lead: int
    threshold: int
    warning: str = ""


WARNINGS = (
    Target(12, 500, mark("yellow")),
    Target(6, 200, mark("orange")),
    Target(2, 50, mark("red")),
)
"""China's warning signals for fog."""

_USUAL_THRESHOLDS = (50, 200, 500, FOG_VISIBILITY)
_HELPING_THRESHOLDS = (200, 500, 1000, 3000, 8000)
_HELPING_LEADS = (1, 3, 6, 9)
_LEAST_VERIFIED = 0.25
_LEAST_OF_WINDOW = 2 / 3


def verifiable_leads(station: Station) -> list[int]:
    """Return the leads at which reports follow each other: 3, 6, 9, 12 if they are 3-hourly."""
    seen = station.hours["visibility_min"].dropna().index.to_numpy("datetime64[h]").astype(int)
    followed = {n: np.isin(seen + n, seen, kind="table").mean() for n in range(1, MAX_LEAD + 1)}
    return [lead for lead, share in followed.items() if share >= _LEAST_VERIFIED]


def choose_targets(training: Station, options: NowcastOptions) -> tuple[list[Target], list[str]]:
    """Return what the training record lets us forecast, and what it does not, in words."""
    possible = verifiable_leads(training)
    impossible = set(options.lead) - set(possible)
    if impossible or not possible:
        usable = f"Use {', '.join(map(str, possible))}." if possible else "No lead can."
        raise InputError(
            f"{capitalised(training.label)} reports about every {training.step} hours, so a "
            f"forecast {min(impossible, default=MAX_LEAD)} h ahead cannot be checked. {usable}"
        )
    thresholds, remarks = _thresholds(training, options.threshold)
    leads = sorted(set(options.lead or possible))
    targets = [Target(lead, threshold) for lead in leads for threshold in thresholds]
    for warning in WARNINGS:
        obstacle = _obstacle(training, warning.threshold)
        if not obstacle and warning.lead < possible[0]:
            obstacle = tr("no report falls within its {hours} hours", hours=warning.lead)
        if obstacle:
            colour = tr(warning.warning)
            remarks.append(tr("There is no {colour} warning: {why}.", colour=colour, why=obstacle))
        else:
            targets.append(warning)
    return targets, remarks


def _thresholds(training: Station, asked: Sequence[int]) -> tuple[list[int], list[str]]:
    for metres in asked:
        require_resolved(training, metres, "--threshold")
    lowest = lowest_threshold(training)
    wanted = set(
        asked or [m if resolves(training, m) or m < 200 else lowest for m in _USUAL_THRESHOLDS]
    )
    obstacles = {metres: _obstacle(training, metres) for metres in sorted(wanted)}
    fit = [metres for metres, obstacle in obstacles.items() if not obstacle]
    if not fit or (asked and len(fit) < len(wanted)):
        metres = max(wanted - set(fit))
        raise InputError(
            f"Too little fog to learn from: it takes {MIN_EVENTS} events below {metres} m, and the "
            f"training period has {_events(training, metres)}. Give a longer record, a later "
            "--test-from or a higher --threshold."
        )
    return fit, [
        tr("{metres} m is not forecast: {why}.", metres=m, why=why)
        for m, why in obstacles.items()
        if why
    ]


def _obstacle(training: Station, metres: int) -> str:
    if not resolves(training, metres):
        return tr("the reports cannot tell what is below {metres} m", metres=metres)
    if _events(training, metres) >= MIN_EVENTS:
        return ""
    return tr(
        "fewer than {least} training events are below {metres} m", least=MIN_EVENTS, metres=metres
    )


def _events(training: Station, metres: int) -> int:
    return count_events(training.hours.index[is_below(training.hours, metres) == 1])


def window_words(colour: str) -> str:
    """Say what a warning is for."""
    hours, metres, _ = next(warning for warning in WARNINGS if warning.warning == colour)
    return tr("below {metres} m within {hours} h", metres=metres, hours=hours)


def outcome(hours: pd.DataFrame, target: Target, step: int) -> Floats:
    """Return what came of a forecast issued at each hour of a timeline; NaN where unknown.

    A window counts if most of its reports, one every `step` hours, are there.
    """
    if not target.warning:
        return pd.Series(is_below(hours, target.threshold)).shift(-target.lead).to_numpy()
    low = pd.Series(below(hours["lowest_min"], hours["lowest_max"], target.threshold))
    needed = max(1, int(np.ceil(_LEAST_OF_WINDOW * (target.lead // step))))
    ahead = low[::-1].rolling(target.lead, min_periods=needed).max()[::-1]
    return ahead.shift(-1).to_numpy()


def helping_targets(training: Station, targets: Sequence[Target]) -> list[Target]:
    """Return the other leads and thresholds, which are learned but not forecast."""
    thresholds = sorted({*_HELPING_THRESHOLDS, *(t.threshold for t in targets if not t.warning)})
    every = (Target(lead, metres) for lead in verifiable_leads(training) for metres in thresholds)
    return [target for target in every if target not in targets]


def weight(target: Target) -> float:
    """Stress the short leads, whose errors are small and would be neglected."""
    return (1 + 4 / target.lead) * (1 if target.threshold <= FOG_VISIBILITY else 0.5)


def side_tasks(situation: Situation) -> Iterator[tuple[pd.Series, float]]:
    """Yield the coming weather as numbers from 0 to 1, each with its weight.

    Fog is rare, but every hour teaches how the air cools, moistens and calms.
    """
    here = situation.here
    air, dew = here["air_temperature"], here["dew_point"]
    for lead in _HELPING_LEADS:
        leading = [
            expit(2 * (0.7 - air + dew)),
            expit(1.5 * (2.2 - here["wind_speed"])),
            here["cloud_cover"] / 8,
            *(expit(2 * (np.log(1500) - t["visibility"])) for t in situation.around.values()),
        ]
        lesser = [
            expit(2 * air.diff(lead) / lead**0.7),
            expit(2 * dew.diff(lead) / lead**0.5),
            expit(here["east"] / 2),
            expit(here["north"] / 2),
            np.sign(here["precipitation"]),
            expit((here["relative_humidity"] - 96) / 1.5),
        ]
        yield from ((series.shift(-lead), 1.5) for series in leading)
        yield from ((series.shift(-lead), 0.7) for series in lesser)
