"""How a column counts time: from which year, in which direction, and in what steps."""

import re
from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats
from earthfit.io.text import key

_TIME = re.compile(
    r"(cal|calendar|calibrated|decimal|dec|in|of|years?|yrs?|yyyy|age|time|date|datetime|timestamp"
    r"|mm|dd|ad|ce|bce?|bp|b2k|ka|kyrs?|ky|ma|myrs?|kilo|thousands?|millions?|ago|before|present"
    r"|commonera|b?1950|(?<=before)\d{4}|年份?|时间|日期|公元前?|jahr|année|año|ano)+"
)
_NAMES_A_TIME = re.compile(
    r"year|yr|yyyy|age|time|date|bp|b2k|^ad$|年|时间|日期|jahr|année|año|^ano$"
)
# A unit is a word of its own, or is run together with these: age_calkaBP, but not Kalenderjahr.
_JOINED = r"(?:\b|age|time|cal|years?|yrs?)(?:{})(?:\b|bp|b2k|cal)"
_SIZES = {
    1_000_000: re.compile("million|" + _JOINED.format("ma|myrs?")),
    1000: re.compile(r"kilo|thousand|\b1 ?000 ?y|" + _JOINED.format("ka|ky|kyrs?|kyears?")),
    1: re.compile("year|yr"),
}
_BEFORE_YEAR = re.compile(r"(?:before|bp|\bb)(?: |present|the|year|ad|ce)*((?:19|20)\d\d)")
_BEFORE_ERA = re.compile(_JOINED.format("bce?") + "|before (the )?(common era|christ)|公元前")
_COMMON_ERA = re.compile(r"(?:\b|age|time|date|cal|years?|yrs?)(?:a ?d|c ?e)(?:\b|year|yr)")
# Projections end in 2300.
_MOST_YEARS_AHEAD = 350


@dataclass(frozen=True)
class TimeScale:
    """The year CE at which a count is zero, and the years that each unit of it adds."""

    origin: int
    step: int

    def years_ce(self, time: Floats) -> Floats:
        # Years BCE are often written with their minus sign.
        if self == BCE and not np.any(time > 0):
            return time
        return self.origin + self.step * (-time if self.counts_forwards(time) else time)

    def counts_forwards(self, time: Floats) -> bool:
        """Tell whether ages are written as models write them, with the past below zero."""
        ahead = self.step * np.unique(time[np.isfinite(time)])
        # One or two times far in the future are codes for a gap.
        future, past = (np.count_nonzero(side > _MOST_YEARS_AHEAD) for side in (ahead, -ahead))
        return bool(self.step < 0 and future > 2 and past == 0)


CE, BCE, BP = TimeScale(0, 1), TimeScale(1, -1), TimeScale(1950, -1)


def is_time_name(name: str) -> bool:
    """Tell whether a column is named as a time axis.

    >>> [is_time_name(name) for name in ("Year (C.E.)", "age_calBP", "age error", "Yamal")]
    [True, True, False, False]
    """
    reduced = key(name)[:40]
    return bool(_NAMES_A_TIME.search(reduced) and _TIME.fullmatch(reduced))


def unnumbered(name: str) -> str:
    """Return a time's name without the number that tells repeats apart, as in year.1 or time2."""
    stem = re.sub(r"[ ._]*(?<!\d)\d\d?$", "", name)
    return stem if is_time_name(stem) else name


def is_radiocarbon(name: str, units: str = "") -> bool:
    """Tell whether ages are in radiocarbon years, which are not calendar years."""
    texts = [key(name), key(units)]
    return any(
        re.search("14c|c14|radiocarbon", t) and not re.search("(?<!un)cal", t) for t in texts
    )


def time_scale(name: str, units: str = "") -> TimeScale | None:
    """Return the scale that a time column states. Its `units` count for more than its name.

    >>> time_scale("age", "yr AD") == CE, time_scale("year")
    (True, None)
    >>> time_scale("age_b2k", "kiloyears")
    TimeScale(origin=2000, step=-1000)
    """
    texts = [re.sub(r"[\W_]+", " ", text.lower().replace(".", "")) for text in (units, name)]
    size = next((s for text in texts for s, unit in _SIZES.items() if unit.search(text)), 1)
    scale = next(filter(None, map(_era, texts)), BP if size > 1 else None)
    return scale if scale in (None, CE) else TimeScale(scale.origin, -size)


def _era(text: str) -> TimeScale | None:
    if found := _BEFORE_YEAR.search(text):
        return TimeScale(int(found[1]), -1)
    if "b2k" in text:
        return TimeScale(2000, -1)
    if re.search("bp|beforepresent|ago$", key(text)):
        return BP
    # "BCE/CE" names years with a sign.
    rest, before = _BEFORE_ERA.subn("", text)
    if _COMMON_ERA.search(rest) or re.search("commonera|公元", key(rest)):
        return CE
    return BCE if before else None
