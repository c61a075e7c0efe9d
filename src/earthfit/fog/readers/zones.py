"""Put a table's times in UTC, and find the station's standard time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from earthfit.arrays import Floats, Mask, Times
from earthfit.errors import InputError
from earthfit.fog.options import ReadOptions
from earthfit.fog.readers.batch import Doubted, Haul
from earthfit.fog.readers.formats import CANADA, IOWA
from earthfit.fog.readers.schema import Format
from earthfit.geography import signed
from earthfit.io.times import Stamps, offsets_in
from earthfit.language import tr

# North America's zones lie west of their meridians. These are their usual western edges.
_CANADIAN_ZONES = {-59.5: -3.5, -68: -4, -90: -5, -110: -6, -118: -7, -180: -8}
_AMERICAN_ZONES = {-86.5: -5, -102.5: -6, -114.5: -7, -180: -8}
_COMMON_SHARE, _LASTING_ROWS = 0.05, 6


@dataclass(frozen=True)
class Clues:
    """What a table tells of one station's time zone, in hours ahead of UTC.

    Attributes
    ----------
    of_stamps
        Each row's offset, from its zone or its coded report; else NaN.
    stated
        The station's offset, in a column of its own.
    """

    of_stamps: Floats
    stated: float | None
    latitude: float | None
    longitude: float | None


def stamp_offsets(stamps: Stamps, reports: pa.Array | None) -> Floats:
    """Return each row's offset from UTC as far as it is stated, or a coded report shows it."""
    if reports is None or not np.isnan(stamps.offsets).all():
        return stamps.offsets
    found = pc.extract_regex(reports, r"\b(?P<time>\d{6})Z")
    coded = pc.struct_field(found, "time").cast(pa.float64()).to_numpy(zero_copy_only=False)
    written = pd.DatetimeIndex(stamps.times)
    ahead = (written.hour - coded // 100 % 100 + (written.minute - coded % 100) / 60).to_numpy()
    # Both may lie on different days, by at most one.
    days = written.day.to_numpy() - coded // 10_000
    offsets = pd.Series(
        np.round(4 * ahead) / 4 + 24 * np.where(abs(days) > 1, -np.sign(days), days)
    )
    # Summer time is common, or at least lasts; a slip of the observer's does neither.
    common = offsets.map(offsets.value_counts(normalize=True)) >= _COMMON_SHARE
    lasting = offsets[offsets.diff().abs().rolling(_LASTING_ROWS - 1).max() == 0]
    sound = (common | offsets.isin(lasting)) & (offsets.abs() <= 14)
    return offsets.where(sound).ffill().bfill().to_numpy()


def under_format(options: ReadOptions, known: Format) -> ReadOptions:
    """Keep --clock, which may be meant for another file, from a format that has only one."""
    return options.model_copy(update={"clock": None}) if known.one_clock else options


def with_summer_time(
    times: Times, offsets: Floats, known: Format, options: ReadOptions, source: str, into: Haul
) -> tuple[Floats, Mask]:
    """Complete `offsets` by --time-zone, and mark the rows that a change of clocks leaves open."""
    if options.time_zone and not known.one_clock and np.isnan(offsets).any():
        if (options.clock or known.clock) != "utc":
            into.zone_used, offsets = True, offsets_in(options.time_zone, times, offsets)
            return offsets, np.isnan(offsets)
        if not options.clock:
            into.kept_in_utc = source
    return offsets, np.zeros(len(times), bool)


def doubted(times: Times, clues: Clues, known: Format, options: ReadOptions) -> Doubted | None:
    """Return the clock of a table that may follow daylight saving without saying so."""
    if options.clock or not np.isnan(clues.of_stamps).any():
        return None
    if known is IOWA:  # It comes in whichever zone was ordered.
        return Doubted(times, "--clock local --time-zone")
    return None if known.clock else Doubted(times, "--time-zone")


class Placed(NamedTuple):
    """Times in UTC or, unless `zoned`, as written; the station's offset; and what was assumed."""

    times: Times
    offset: float | None
    zoned: bool
    assumed: list[str]


def to_utc(times: Times, clues: Clues, known: Format, options: ReadOptions, source: str) -> Placed:
    offset, guess = _station_offset(clues, known, options)
    clock, unzoned = options.clock or known.clock, np.isnan(clues.of_stamps)
    local, remark = bool(unzoned.any() and clock != "utc"), ""
    if offset is None and local:
        if known.clock == "local":
            raise InputError(
                f"{source} is in local time, but does not tell its zone. Pass --utc-offset HOURS."
            )
        remark = tr(
            "Times carry no zone, and are used as they are written. If they are local, pass "
            "--utc-offset to place them in UTC; if they are UTC, add --clock utc."
        )
    elif local and not options.clock:
        remark = tr("Times without a zone are standard time, UTC{offset:+g}.", offset=offset)
    ahead = np.where(unzoned, 0 if clock == "utc" else offset or 0, clues.of_stamps)
    times = times - np.round(ahead * 3600).astype("timedelta64[s]")
    return Placed(times, offset, offset is not None or not local, [*filter(None, [remark, guess])])


def offset_from_place(
    latitude: float, longitude: float, *, in_canada: bool = False
) -> tuple[float, str]:
    """Return the likely offset of a place's standard time, and that assumption in words.

    >>> offset_from_place(30.2, -97.7)[0], offset_from_place(40, 116)[0]
    (-6, 8)
    """
    longitude = signed(longitude)
    offset: float = round(longitude / 15)
    if in_canada or (24 < latitude < 49 and -125 < longitude < -67):
        zones = _CANADIAN_ZONES if in_canada else _AMERICAN_ZONES
        offset = next(zone for west, zone in zones.items() if longitude >= west)
    return offset, tr(
        "The station's place suggests UTC{offset:+g}; --utc-offset sets another zone.",
        offset=offset,
    )


def _station_offset(clues: Clues, known: Format, options: ReadOptions) -> tuple[float | None, str]:
    zoned = clues.of_stamps[np.isfinite(clues.of_stamps)]
    # Of summer and winter time, the standard is the one less far ahead.
    shown = float(zoned.min()) if zoned.any() else None
    for offset in (options.utc_offset, clues.stated, shown, known.utc_offset):
        if offset is not None:
            return offset, ""
    if clues.longitude is None:
        return None, ""
    return offset_from_place(clues.latitude or 0, clues.longitude, in_canada=known is CANADA)
