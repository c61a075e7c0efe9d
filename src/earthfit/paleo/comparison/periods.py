"""Settle the base period, and the period whose trend is ranked."""

from collections.abc import Sequence

from earthfit.errors import InputError
from earthfit.language import tr
from earthfit.options import span_years
from earthfit.paleo.comparison.alignment import Member
from earthfit.paleo.options import span_option, span_text
from earthfit.paleo.timeseries.regular import Regular

_BASE, _PERIOD = "1961-1990", "1950-2000"
_FEWEST_IN_TREND = 5


def locate(series: Regular, span: str) -> slice | None:
    """Return where a span of years lies in a series, if the series covers it."""
    first, last = span_years(span)
    start, stop = series.time.searchsorted([first, last + 1])
    covered = series.time[0] - series.step < first and last < series.time[-1] + series.step
    return slice(int(start), int(stop)) if covered and stop > start else None


def choose_base(members: Sequence[Member], base: str | None, notes: list[str]) -> str:
    """Return a base period that every series covers."""
    lacking = [member.whole for member in members if not locate(member.whole, base or _BASE)]
    if not lacking:
        return base or _BASE
    if base:
        raise InputError(
            f"--base {base} is not covered by {lacking[0].name}, which runs from "
            f"{lacking[0].span}. Choose years within {members[0].common.span}."
        )
    notes.append(
        tr(
            "{name} does not cover {base}, so the base is all common years.",
            name=lacking[0].name,
            base=_BASE,
        )
    )
    return span_option(*members[0].common.time[[0, -1]])


def choose_period(members: Sequence[Member], period: str | None, notes: list[str]) -> str:
    """Return a period in which the first series, at least, has a trend."""
    subject = members[0].whole
    if period and not has_trend(subject, period):
        raise InputError(
            f"--period {period} must lie within {subject.name}, which runs from {subject.span}, "
            f"and hold at least {_FEWEST_IN_TREND} of its values."
        )
    if period or has_trend(subject, _PERIOD):
        return period or _PERIOD
    first, last = span_years(_PERIOD)
    count = max(round((last - first + 1) / subject.step), _FEWEST_IN_TREND)
    latest = subject.time[-count:][[0, -1]]
    notes.append(
        tr(
            "{name} does not resolve {period}, so trends are ranked for {latest}.",
            name=subject.name,
            period=_PERIOD,
            latest=span_text(*latest),
        )
    )
    return span_option(*latest)


def has_trend(series: Regular, period: str) -> bool:
    """Tell whether a series covers a period with enough values for a trend."""
    inside = locate(series, period)
    return inside is not None and inside.stop - inside.start >= _FEWEST_IN_TREND
