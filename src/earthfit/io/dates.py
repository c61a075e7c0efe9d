"""Text cells to calendar dates."""

import re
from contextlib import suppress
from typing import Literal

import numpy as np

from earthfit.arrays import Times

Order = Literal["dmy", "mdy"]

MONTHS = (
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
)  # fmt: skip

_MONTH_NUMBERS = {name[:size]: n for n, name in enumerate(MONTHS, 1) for size in (3, 4, 9)}
_MONTH_NUMBERS |= {f"{n}月": n for n in range(1, 13)}
CLOCK = r"\d{1,2}(?::\d\d|时\d{0,2})(?:[:分]\d{0,2}(?:[.,]\d+)?秒?)? ?(?:[ap]\.?m\.?)?"
ZONE = r"z|utc|gmt|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?(?: utc)?"
_TIME = rf"(?:(?:(?:[-_t, ]+|(?<=日)){CLOCK}|t\d\d(?:\d\d){{0,2}}) ?(?:{ZONE})?)?"
_BREAK = r"(?:[-/.,年月] ?| )"
_MONTH = r"(?P<month>\d\d?|[a-z]{3,9})"
_SPELLINGS = [
    re.compile(spelling + _TIME, re.IGNORECASE)
    for spelling in (
        rf"(?P<year>\d{{4}}){_BREAK}{_MONTH}{_BREAK}(?P<day>\d\d?)日?",
        rf"(?P<year>\d{{4}})[-/年M ]?(?!\d$|\d{{3}}){_MONTH}月?",
        r"(?P<year>\d{4})[-/](?P<month>\d)",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<first>\d\d?){_BREAK}(?P<second>\d\d?){_BREAK}(?P<year>\d{{4}}|\d\d)",
        rf"(?P<day>\d\d?)(?:st|nd|rd|th)?{_BREAK}?(?P<month>[a-z]{{3,9}}){_BREAK}?(?P<year>\d{{4}}|\d\d)",
        rf"(?P<month>[a-z]{{3,9}}){_BREAK}(?P<day>\d\d?)(?:st|nd|rd|th)?{_BREAK}(?P<year>\d{{4}})",
        rf"(?P<month>[a-z]{{3,9}}){_BREAK}(?P<year>\d{{4}}|\d\d)",
        r"(?P<month>\d\d?)[-/](?P<year>\d{4})",
    )
]


def month_number(name: str) -> int | None:
    """Return 1 to 12 for a month's name or number, else None.

    >>> month_number("Sept."), month_number("02"), month_number("annual")
    (9, 2, None)
    """
    name = name.lower().removesuffix(".0").rstrip(".")
    if name.isdecimal():
        return int(name) if len(name) <= 2 and 1 <= int(name) <= 12 else None
    return _MONTH_NUMBERS.get(name)


def looks_like_date(cell: str) -> bool:
    """Tell whether a cell is spelled like a date."""
    parts = _parts(cell)
    return parts is not None and ("first" in parts or month_number(parts["month"]) is not None)


def parse_dates(cells: list[str], order: Order) -> Times:
    """Return each cell's day, NaT where it has none. A month stands for its first day.

    `order` applies only to dates such as 01/02/1990. A year needs four digits.
    """
    return np.array([_parse(cell, order) for cell in cells], "datetime64[D]")


def _parts(cell: str) -> dict[str, str] | None:
    found = next(filter(None, (spelling.fullmatch(cell) for spelling in _SPELLINGS)), None)
    return found.groupdict() if found else None


def _parse(cell: str, order: Order) -> np.datetime64:
    parts = _parts(cell)
    if parts and len(parts["year"]) == 4:
        if "first" in parts:
            names = ("day", "month") if order == "dmy" else ("month", "day")
            parts |= zip(names, (parts["first"], parts["second"]), strict=True)
        month, day = month_number(parts["month"]) or 0, int(parts.get("day", 1))
        with suppress(ValueError):
            return np.datetime64(f"{parts['year']}-{month:02}-{day:02}")
    return np.datetime64("NaT", "D")
