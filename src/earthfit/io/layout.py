"""Find the header and the data among titles, units, comments and footnotes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from earthfit.arrays import Integers
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import SAMPLE_ROWS, SPACES, Cells
from earthfit.io.dates import looks_like_date
from earthfit.io.numbers import looks_numeric
from earthfit.io.text import key

_SAMPLE_COLUMNS = 40
_NARROW = 3
_TOTALS = frozenset(["total", "sum", "mean", "average", "合计", "平均"])


@dataclass(frozen=True)
class Layout:
    """The parts of a table.

    Attributes
    ----------
    names
        Column names, empty where the file gives none.
    subheader
        Rows between the header and the data, such as units.
    footer
        The lines of text below the data.
    """

    names: list[str]
    subheader: list[list[str]]
    body: Cells
    footer: list[str]


def find_layout(
    cells: Cells, is_known_name: Callable[[str], bool], absent: Collection[str]
) -> Layout:
    """Split `cells` into its parts. `is_known_name` helps to tell the header from a title.

    `absent` holds the words for a missing value, in lower case.
    """
    if cells.headed:
        units = [list(cells.units)] if any(cells.units) else []
        return Layout(cells.row(0), units, cells.take(slice(1, None)), [])
    # A spreadsheet's errors, such as #N/A, start like comments.
    starts = cells.column(0)
    is_gap = pc.is_in(pc.utf8_lower(starts), pa.array(absent, starts.type))
    comment = pc.and_not(pc.starts_with(starts, "#"), is_gap)
    rows = np.flatnonzero(~comment.to_numpy(zero_copy_only=False))
    rows = _below_preamble(cells, rows, is_known_name)
    data = _data_rows(cells, rows, absent, is_known_name)
    body = cells.take(data)
    width = int(np.median(body.lengths))

    above = [_uncommented(cells.row(row), cells.separator) for row in range(data[0])[-30:]]
    header = _header_position(above, int(np.median(body.filled_lengths())), width, is_known_name)
    names, subheader = ([], []) if header is None else (above[header], above[header + 1 :])
    body = _without_repeats(body, [names, *subheader])
    # R and the Climate Prediction Center leave the first column without a name.
    if names and len(names) == width - 1 and np.median(body.filled_lengths()) == width:
        names = ["", *names]
    _check_row_lengths(body, len(names) or width, is_last=data[-1] == len(cells) - 1)
    footer = [" ".join(cells.row(row)).strip() for row in rows[rows > data[-1]]]
    return Layout(names or [""] * width, subheader, body, footer)


def _below_preamble(cells: Cells, rows: Integers, is_known_name: Callable[[str], bool]) -> Integers:
    """Pass over a table of one row, such as the site's position, that stands apart at the top."""
    if len(rows) < 5 or cells.lines[rows[2]] - cells.lines[rows[1]] < 2:
        return rows
    names, _, header = map(cells.row, rows[:3])
    is_header = any(map(is_known_name, header)) and not any(map(_is_value, header))
    return rows[2:] if is_header and header != names else rows


def _is_value(cell: str) -> bool:
    return looks_numeric(cell) or looks_like_date(cell)


def _typed_columns(sample: Cells, absent: Collection[str], least: int) -> list[int]:
    """Return the columns in which most cells, and at `least` so many, are numbers or dates."""
    typed = []
    for column in range(min(int(sample.lengths.max(initial=0)), _SAMPLE_COLUMNS)):
        filled = [c for c in sample.column(column).to_pylist() if c.lower() not in absent]
        values = sum(map(_is_value, filled))
        if values >= least and 2 * values >= len(filled):
            typed.append(column)
    return typed


def _data_rows(
    cells: Cells, rows: Integers, absent: Collection[str], is_known_name: Callable[[str], bool]
) -> Integers:
    """Return the rows from the first to the last that hold values where most rows do."""
    spread = rows[np.linspace(0, len(rows) - 1, min(len(rows), SAMPLE_ROWS), dtype=int)]
    sample = cells.take(spread)
    typed = _typed_columns(sample, absent, least=2)
    # One row of values is a table only right below its header.
    above = _uncommented(cells.row(rows[-1] - 1), cells.separator) if rows[-1:].any() else []
    if not typed and any(map(is_known_name, above)):
        sample = cells.take(rows[-1:])
        typed = _typed_columns(sample, absent, least=1) if sample.lengths[0] > 1 else []
    usual = int(np.median(sample.filled_lengths())) if typed else 0

    def holds_values(position: int, *, below_header: bool = False) -> bool:
        row = cells.row(rows[position])
        found = [row[column] for column in typed if column < len(row)]
        if sum(map(bool, row)) < min(2, usual) or not found:
            return False
        if key(row[0]) in _TOTALS and _is_alone(cells, row[0]):
            return False
        values = sum(map(_is_value, found))
        text = sum(cell.lower() not in absent for cell in found) - values
        # A header may hold numbers (year, 101, 102), but not in every column.
        blank = found[0].lower() in absent
        leads = _is_value(found[0]) or (blank and any(row[: typed[0]]))
        dated = any(looks_like_date(cell) and not looks_numeric(cell) for cell in found)
        flawed = below_header and (blank or dated or any(map(str.isdigit, found[0])))
        return (leads or flawed) and values > 0 and values >= text

    first = next(filter(holds_values, range(len(rows))), None) if typed else None
    if first is None:
        raise UnrecognisedFileError(f"{cells.name} holds no table of numbers.")
    last = next(
        at
        for at in reversed(range(len(rows)))
        if holds_values(at) or _starts_with_gap(cells.row(rows[at]), absent)
    )
    named = (sum(map(bool, cells.row(row))) for row in rows[:first])
    header = next((at for at, count in enumerate(named) if count >= max(usual - 1, 2)), first)
    while first - 1 > header and holds_values(first - 1, below_header=True):
        first -= 1
    return rows[first : last + 1]


def _starts_with_gap(row: list[str], absent: Collection[str]) -> bool:
    """Spot values to the right of columns that have ended, or whose last cells are missing."""
    filled = [cell for cell in row if cell.lower() not in absent]
    values = list(map(_is_value, filled))
    return row[0].lower() in absent and sum(values) >= max(2, len(values) / 2) and values[0]


def _is_alone(cells: Cells, label: str) -> bool:
    """Tell a row of totals from a record that happens to be called "mean"."""
    return pc.sum(pc.equal(cells.column(0), label)).as_py() == 1


def _uncommented(row: list[str], separator: str) -> list[str]:
    first = row[0].lstrip("#% ")
    return [first, *row[1:]] if first or separator != SPACES else row[1:]


def _header_position(
    above: list[list[str]], filled: int, width: int, is_known_name: Callable[[str], bool]
) -> int | None:
    """Prefer a row as wide as the data, then one with a known name, then the highest of a run."""

    def merit(position: int) -> tuple[bool, int, int, int]:
        row = above[position]
        named = sum(map(bool, row))
        known = sum(map(is_known_name, row))
        # A title with a comma or two is as wide as a narrow table, but has fewer known names.
        known = known if width <= _NARROW else min(known, 1)
        fits = named >= filled - 1 and not any(row[width:])
        # Units follow their header, and may repeat its words: year above "yr AD".
        return fits and known > 0, min(named, width) * fits, known, -position if known else position

    best = max(range(len(above)), key=merit, default=None)
    if best is None or (not merit(best)[2] and merit(best)[1] < 2):
        return None
    return best


def _without_repeats(body: Cells, headers: list[list[str]]) -> Cells:
    """Drop the header where it comes again, as it does in files that were joined."""
    keep = np.ones(len(body), bool)
    for header in filter(any, headers):
        same = pc.equal(body.column(0), header[0]).to_numpy(zero_copy_only=False)
        for row in np.flatnonzero(same)[: len(body) if header[0] else 0]:
            keep[row] &= body.row(row) != header
    return body.take(np.flatnonzero(keep))


def _check_row_lengths(body: Cells, width: int, *, is_last: bool) -> None:
    filled = body.filled_lengths()
    for row in np.flatnonzero(filled > width)[:1]:
        raise InputError(
            f"{body.name}, line {body.lines[row]}: {filled[row]} cells, but the table has {width} "
            "columns. Quote any cell that holds the separator."
        )
    short = np.flatnonzero(body.lengths < width)
    cut = is_last and body.ends_abruptly and short.tolist() == [len(body) - 1]
    if cut and body.separator != SPACES:
        raise InputError(
            f"{body.name} stops in the middle of line {body.lines[-1]}, so it seems cut short. "
            "Get it again, or remove that line."
        )
