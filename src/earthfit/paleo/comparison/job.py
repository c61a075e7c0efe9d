"""Compare series: the job from files to the result."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.io.inputs import Data, Inputs
from earthfit.io.reading import Account
from earthfit.language import tr
from earthfit.options import span_years
from earthfit.paleo.comparison import trends
from earthfit.paleo.comparison.alignment import Member, align
from earthfit.paleo.comparison.correlation import Lens, correlation_table, draw_null, pair_table
from earthfit.paleo.comparison.periods import choose_base, choose_period, has_trend, locate
from earthfit.paleo.comparison.phases import find_phases, running_anomaly
from earthfit.paleo.comparison.result import Comparison
from earthfit.paleo.comparison.uncertainty import Histories
from earthfit.paleo.decomposition.scales import SCALES
from earthfit.paleo.decomposition.sifting import Sifter
from earthfit.paleo.options import CompareOptions, span_text
from earthfit.report.runs import Run
from earthfit.report.wording import condensed


@CompareOptions.job
def compare(files: Data | Iterable[Data], **options: Any) -> Comparison:
    """Compare series by time scale and through time, and rank a period's trend in each.

    Parameters
    ----------
    files
        Two to eight series, annual or monthly: files in any format that `inspect` reads, or pandas
        or xarray objects. The finding is about the first. Columns such as lower, upper and
        observed, as in reconstruction.csv, give a series' error.

    Examples
    --------
    >>> from earthfit.paleo.simulate import echoing_series, pseudoproxy_world
    >>> first = pseudoproxy_world(start=1501).truth
    >>> result = compare([first, echoing_series(first, period=60)], trials=20, surrogates=19)
    >>> result.correlations.set_index("scale").loc["multidecadal", "r"] > 0.5
    np.True_
    """
    settings, account = CompareOptions.resolve(options), Account()
    parts = Inputs.each(files, gridded=True)
    members, notes = align(parts, settings, account), account.assumptions
    base = choose_base(members, settings.base, notes)
    period = choose_period(members, settings.period, notes)

    names, years = [member.common.name for member in members], members[0].common.time
    values, step = np.array([m.common.values for m in members]), round(members[0].common.step)
    width = max(round(settings.window / step) | 1, 3)
    lens = Lens(Sifter.of(settings, len(years)), step, settings.scale_edge, width)
    scales, running = lens.scales(values), lens.running(values)
    null = draw_null(values, lens, settings.surrogates)
    notes += _absent_scales(scales, names)

    centres = years[width // 2 :][: running.shape[1]]
    histories = [_histories(member, settings.seed, notes) for member in members]
    anomalies, phases = _anomalies(members, histories, base, width)
    anomalies.index = centres
    resolved = settings.model_copy(update={"base": base, "period": period})
    return Comparison(
        run=Run.record("paleo compare", resolved, {"files": Inputs.joined(parts)}),
        trends=_trend_table(members, histories, period, notes),
        assumptions=condensed(notes),
        members=members,
        window=width * step,
        series=pd.DataFrame(values.T, years, names),
        scales=_scale_table(scales, names, years),
        correlations=correlation_table(names, lens.correlate(values, scales), null, len(years)),
        anomalies=anomalies,
        running=pd.DataFrame(
            running.T,
            centres,
            pd.MultiIndex.from_tuples(combinations(names, 2), names=["first", "second"]),
        ),
        pairs=pair_table(names, running, anomalies, null),
        phases=phases,
        skipped=account.skipped_table(),
    )


def _histories(member: Member, seed: int, notes: list[str]) -> Histories | None:
    histories, name = Histories.of(member, seed), member.whole.name
    if histories is None:
        notes.append(
            tr(
                "{name} comes without an error, so its trend and phases are as it stands.",
                name=name,
            )
        )
    elif added := histories.lost_variance**0.5:
        notes.append(
            tr(
                "To match the observed variance, an error with a standard deviation of "
                "{added:.2g} was added to {name}, beyond any that it states.",
                added=added,
                name=name,
            )
        )
    return histories


def _anomalies(
    members: Sequence[Member], histories: Sequence[Histories | None], base: str, width: int
) -> tuple[pd.DataFrame, pd.DataFrame]:
    anomalies, phases = {}, []
    for member, own in zip(members, histories, strict=True):
        inside = locate(member.whole, base) or slice(None)
        anomalies[member.whole.name] = running_anomaly(member.whole.values, member, inside, width)
        phases.append(find_phases(member, own, inside, width))
    return pd.DataFrame(anomalies), pd.concat(phases, ignore_index=True)


def _trend_table(
    members: Sequence[Member], histories: Sequence[Histories | None], period: str, notes: list[str]
) -> pd.DataFrame:
    rows = []
    for member, own in zip(members, histories, strict=True):
        if (inside := locate(member.whole, period)) and has_trend(member.whole, period):
            rows.append(trends.rank_trend(member.whole, own, inside))
        else:
            notes.append(
                tr(
                    "{name} does not cover {period}, so its trend is not ranked.",
                    name=member.whole.name,
                    period=span_text(*span_years(period)),
                )
            )
    return pd.DataFrame(rows, columns=trends.COLUMNS).set_index("series")


def _absent_scales(scales: Floats, names: Sequence[str]) -> list[str]:
    """Name each time scale that one series lacks and another has."""
    present = scales.any(axis=2)
    return [
        tr(
            "{name} has no {scale} mode in the common years, and so no correlation at that scale.",
            name=names[series],
            scale=tr(SCALES[scale]),
        )
        for series, scale in np.argwhere(~present & present.any(axis=0))
    ]


def _scale_table(scales: Floats, names: Sequence[str], years: pd.Index) -> pd.DataFrame:
    frames = [pd.DataFrame(rows.T, years, SCALES).drop(columns="seasonal") for rows in scales]
    return pd.concat(frames, keys=names, names=["series"])
