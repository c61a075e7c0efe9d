"""Tell the series in a file from its error band, its smoothed copy and its calibration target."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from earthfit.errors import InputError
from earthfit.io.sources import file_stem
from earthfit.io.text import key
from earthfit.language import tr
from earthfit.paleo.readers.columns import band_score, error_multiple, is_band
from earthfit.paleo.records import Record, names_of

_SMOOTHED = re.compile(r"filter|smooth|lowpass|running|movingav|spline")
_OBSERVED = re.compile(r"observ|instrumental|target|^obs$|obs$")
# What earthfit calls its own outputs; their folder tells them apart.
_OWN_FILES = ("reconstruction", "index", "annual", "modes")
_OWN_COLUMNS = ("value", "input")


@dataclass(frozen=True)
class Chosen:
    """A series, and what its file says about how well it is known.

    Attributes
    ----------
    error
        Its standard error through time. The record's name says where that comes from.
    observed
        The instrumental values that it was calibrated against.
    """

    record: Record
    error: Record | None = None
    observed: Record | None = None


def choose(records: Sequence[Record], names: Sequence[str], notes: list[str]) -> list[Chosen]:
    """Take from each file the series that `names` picks or, failing that, its main ones."""
    sources: dict[str, list[Record]] = {}
    for record in records:
        sources.setdefault(record.source, []).append(record)
    chosen = []
    for source, own in sources.items():
        main = _main(own)
        picked = [record for name in names for record in own if is_called(record, name)] or main
        for record in dict.fromkeys(picked):
            is_sole = main == [record]
            others = [other for other in own if other is not record]
            related = [o for o in others if key(o.name).startswith(key(record.name))]
            band = _error(record, related) or (_error(record, others) if is_sole else None)
            observed = [o for o in others if is_sole and _is(_OBSERVED, o) and _is_plain(o)]
            if is_sole and others:
                notes.append(
                    tr(
                        "{source}: {name!r} is taken as the series (--series).",
                        source=source,
                        name=record.name,
                    )
                )
            label = _label(record, by_file=is_sole and bool(others))
            chosen.append(Chosen(replace(record, name=label), band, next(iter(observed), None)))
    return chosen


def require_names(records: Sequence[Record], names: Sequence[str]) -> None:
    """Refuse a name that picks nothing."""
    for name in names:
        if not any(is_called(record, name) for record in records):
            raise InputError(f"--series {name!r} matches nothing. There are: {names_of(records)}.")


def is_called(record: Record, name: str) -> bool:
    """Match a record's name, with or without that of its file before it, or its variable."""
    own = record.name.removeprefix(f"{file_stem(record.source)} ")
    return key(name) in {key(record.name), key(own), key(record.variable)} - {""}


def _is(kind: re.Pattern[str], record: Record) -> bool:
    return kind.search(key(record.name.removeprefix(f"{file_stem(record.source)} "))) is not None


def _is_plain(record: Record) -> bool:
    return not (_is(_SMOOTHED, record) or is_band(record.name))


def _main(records: list[Record]) -> list[Record]:
    plain = list(filter(_is_plain, records))
    return (
        [record for record in records if key(record.name) in _OWN_COLUMNS][:1]
        or [record for record in plain if not _is(_OBSERVED, record)]
        or plain
        or records
    )


def _label(record: Record, *, by_file: bool) -> str:
    stem = file_stem(record.source)
    if not by_file and record.name != stem:
        return record.name
    folder = PurePath(record.source).parent.name
    return f"{folder}/{stem}" if folder and stem in _OWN_FILES else stem


def _error(series: Record, records: list[Record]) -> Record | None:
    """Turn the widest band among `records`, or else a column of errors, into standard errors."""
    records = [record for record in records if not _is(_SMOOTHED, record)]
    bounds = {score: record for record in records if (score := band_score(record.name))}
    if bounds and min(bounds) < 0 < max(bounds):
        return _from_band(series, bounds[min(bounds)], bounds[max(bounds)], np.ptp([*bounds]))
    for record in records:
        # Without its other half, a name such as T-2sd holds a hyphen and not a minus.
        if multiple := error_multiple(record.name) or error_multiple(record.name.replace("-", " ")):
            name = tr("{name!r}, taken as the standard error", name=record.name)
            if multiple != 1:
                name = tr(
                    "{name!r}, taken as {multiple:.3g} standard errors",
                    name=record.name,
                    multiple=multiple,
                )
            return replace(record, name=name, values=np.abs(record.values) / multiple)
    return None


def _from_band(series: Record, lower: Record, upper: Record, width: float) -> Record | None:
    """Measure a band, whose columns hold its bounds or their distances from the series."""
    time, below, above = np.intersect1d(lower.time, upper.time, return_indices=True)
    if not len(time):
        return None
    low, high = lower.values[below], upper.values[above]
    values = np.interp(time, series.time, series.values)
    encloses = np.mean((values - low) * (high - values) >= 0) > 0.5
    are_distances = not encloses and min(low.min(), high.min()) >= 0
    names = {"lower": lower.name, "upper": upper.name, "width": width}
    name = (
        tr("{lower!r} plus {upper!r}, taken as {width:.2f} standard errors", **names)
        if are_distances
        else tr("{lower!r} to {upper!r}, taken as {width:.2f} standard errors", **names)
    )
    spans = high + low if are_distances else np.abs(high - low)
    return Record(name, time, spans / width, lower.source)
