"""Find a tower table's time stamps, and what point of its interval their name says they mark."""

import re

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.columns import ColumnMap
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.io.times import Stamps, compose_times, find_stamps, is_time_name, read_stamps

_NAME = re.compile(
    r"(?:(?:timestamp|datetime|time)(?P<after>end|start|begin|middle|mid)"
    r"|(?P<before>end|start)(?:time|datetime)?)(?:utc|gmt|lst|local)?"
)
_POINTS = {"end": "end", "start": "start", "begin": "start", "middle": "middle", "mid": "middle"}
# EddyPro's biomet files spell the layout of TIMESTAMP_1, TIMESTAMP_2, ... in their row of units.
_NUMBERED = re.compile(r"timestamp\d")
_FIELD = re.compile(r"(yyyy|ddd|mm|dd|HH|MM)")
_DIGITS, _ONE_OR_TWO = {"yyyy": r"\d{4}", "ddd": r"\d{1,3}", "MM": r"\d\d"}, r"\d\d?"


def is_stamp_name(name: str) -> bool:
    return is_time_name(name) or any(form.fullmatch(key(name)) for form in (_NAME, _NUMBERED))


def take_stamps(table: Table, mapping: ColumnMap) -> tuple[Stamps, str | None]:
    """Return the stamps, and "start", "middle" or "end" if their name tells."""
    matches = [_NAME.fullmatch(key(name)) for name in table.names]
    points = {
        _POINTS[match["after"] or match["before"]]: column
        for column, match in enumerate(matches)
        if match and not table.is_empty(column)
    }
    if "time" in mapping.headers and (column := mapping.find(table, "time")) is not None:
        return find_stamps(table, column), next((p for p, c in points.items() if c == column), None)
    for point in ("end", "start", "middle"):
        if point in points:
            return read_stamps(table, points[point]), point
    stamps = _by_layout(table) or find_stamps(table)
    if len(stamps.times) > 1 and np.isnat(stamps.times).all():
        raise InputError(f"{table.name} has no time stamps. Name their column with --column time=.")
    return stamps, None


def _by_layout(table: Table) -> Stamps | None:
    layouts = {
        column: layout.strip("[]")
        for row in table.subheader[:1]
        for column, (name, layout) in enumerate(zip(table.names, row, strict=False))
        if _NUMBERED.fullmatch(key(name)) and _FIELD.search(layout)
    }
    named = _FIELD.findall(" ".join(layouts.values()))
    if sorted(named) not in (["HH", "MM", "ddd", "yyyy"], ["HH", "MM", "dd", "mm", "yyyy"]):
        return None
    found = pd.concat([_fields(table, *pair) for pair in layouts.items()], axis=1)
    seconds = 3600 * found["HH"] + 60 * found["MM"]
    if "ddd" in found:
        times = compose_times(found["yyyy"], 1, 1, 86_400 * (found["ddd"] - 1) + seconds)
    else:
        times = compose_times(found["yyyy"], found["mm"], found["dd"], seconds)
    for row in np.flatnonzero(np.isnat(times) | (found["MM"] > 59) | (seconds > 86_400))[:1]:
        raise table.fault(row, min(layouts), f"is no time like {' '.join(layouts.values())}.")
    return Stamps(times, np.full(len(table), np.nan), frozenset(layouts))


def _fields(table: Table, column: int, layout: str) -> pd.DataFrame:
    """Cut a column into numbers. Loggers and spreadsheets drop leading zeros: 30 is 00:30."""
    parts = _FIELD.findall(layout)
    pattern = r"\D*".join(rf"(?P<{part}>{_DIGITS.get(part, _ONE_OR_TWO)})" for part in parts)
    cells = pd.Series(table.text(column)).str.zfill(len(layout) if layout.isalpha() else 0)
    return cells.str.extract(rf"^{pattern}(?::00)?$").astype(float)
