"""Records that stand side by side in one table, each with its own column of time."""

from copy import copy
from itertools import pairwise

import numpy as np

from earthfit.io.numbers import find_missing_codes
from earthfit.io.tables import Table
from earthfit.io.text import words
from earthfit.paleo.readers.ages import is_radiocarbon, is_time_name, time_scale, unnumbered
from earthfit.paleo.readers.clock import time_columns
from earthfit.paleo.readers.columns import is_ancillary, is_band

_LIMITS = frozenset(
    ["min", "max", "minimum", "maximum", "old", "young", "older", "younger", "top", "bot",
     "bottom", "base", "start", "begin", "end", "lower", "upper"]
)  # fmt: skip


def side_by_side(table: Table) -> list[tuple[Table, range]]:
    """Split a table such as year, A, year, B. A table with one clock is its own only part."""
    plain = copy(table)
    plain.names = [*map(unnumbered, table.names)]
    spans = spans_of_clocks(plain, dict.fromkeys(time_columns(plain), ""))
    return [(only(plain, own), own) for own in spans]


def only(table: Table, columns: range) -> Table:
    """Return the table with no names but those of `columns`."""
    part = copy(table)
    part.names = [name if column in columns else "" for column, name in enumerate(table.names)]
    return part


def spans_of_clocks(table: Table, timed: dict[int, str]) -> list[range]:
    """Return the columns that share each clock. `timed` gives the unit of each column of time."""
    names = table.names
    clocks = _clocks(table, timed)
    measured = [
        column
        for column in range(len(names) if len(clocks) > 1 else 0)
        if column not in timed and table.is_numeric(column) and not is_ancillary(names[column])
    ]
    apart = [pair for pair in pairwise(clocks) if any(pair[0] < c < pair[1] for c in measured)]
    alike = len({_kind(names[column]) for column in clocks}) == 1
    if apart and alike and measured[0] < clocks[0] and measured[-1] < clocks[-1]:
        edges = [one + 1 for one, _ in apart]
    else:
        following = {clock: [c for c in measured if c > clock] for _, clock in apart}
        edges = [
            clock
            for clock, later in following.items()
            # A few dated depths among the samples are no clock for the columns after them.
            if later and (alike or _count(table, clock) >= 0.9 * _count(table, later[0]))
        ]
    return [range(*ends) for ends in pairwise([0, *edges, len(names)])]


def _clocks(table: Table, timed: dict[int, str]) -> list[int]:
    """Leave out what only describes a time, and a bare age beside years: it may be the trees'."""
    names = {
        column: name
        for column in sorted(timed)
        if not (is_ancillary(name := table.names[column]) or is_band(name))
        and not (is_radiocarbon(name, timed[column]) or table.is_empty(column))
    }
    first = _kind(next(iter(names.values()), ""))
    return [
        column
        for column, name in names.items()
        if _kind(name) == first or (time_scale(name, timed[column]) and not _kind(name) & _LIMITS)
    ]


def _kind(name: str) -> frozenset[str]:
    """Reduce the name of a time to the words that do not tell whose it is."""
    return frozenset(word for word in words(name) if is_time_name(word) or word in _LIMITS)


def _count(table: Table, column: int) -> int:
    if table.is_dated(column) and not table.is_numeric(column):
        return int(np.sum(~np.isnat(table.dates(column))))
    values = table.numbers(column)
    return int(np.sum(np.isfinite(values) & ~np.isin(values, find_missing_codes(values))))
