"""The one table reader: CSV, TSV, text, workbooks and Parquet, as people save them."""

from collections.abc import Callable, Collection
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from earthfit.arrays import Floats, Times
from earthfit.errors import InputError
from earthfit.io.cells import SPACES, Cells
from earthfit.io.dates import Order, looks_like_date, parse_dates
from earthfit.io.layout import find_layout
from earthfit.io.numbers import (
    MISSING_WORDS,
    Mark,
    could_be_thousands,
    decimal_marks,
    find_missing_codes,
    looks_numeric,
    parse_numbers,
    resembles_number,
)
from earthfit.io.text import FORMULA_STARTS, key
from earthfit.language import tr
from earthfit.options import TableOptions


class Table:
    """Named columns of cells, which become text, numbers or dates on request.

    Columns are addressed by position, since names may be missing or repeated.

    Attributes
    ----------
    names
        Column names; empty where the file gives none.
    assumptions
        What was taken for granted in the columns read so far, in words for the report.
    """

    def __init__(
        self, cells: Cells, options: TableOptions, is_known_name: Callable[[str], bool]
    ) -> None:
        self._absent = MISSING_WORDS.union(code.lower() for code in options.missing)
        layout = find_layout(cells, is_known_name, self._absent)
        self.name, self.kind = cells.name, cells.kind
        self.names = [_unescaped(" ".join(name.split())) for name in layout.names]
        self.subheader, self.footer = layout.subheader, layout.footer
        self.assumptions: list[str] = []
        self._body, self._options = layout.body, options
        if not len(self):
            raise InputError(f"{self.name} has column names but no rows.")
        for row in self.subheader:
            if 2 * sum(map(looks_numeric, row)) >= len(row):
                start = " ".join(row)[:60]
                self.assume(tr("the row {start!r} below the header is not data", start=start))
        if self.footer:
            start = self.footer[0][:60]
            self.assume(tr("text below the table was left out, from {start!r} on", start=start))

    def __len__(self) -> int:
        return len(self._body)

    def assume(self, statement: str) -> None:
        """Note something that was taken for granted."""
        self.assumptions.append(f"{self.name}: {statement}.")

    def find(self, keys: Collection[str]) -> int | None:
        """Return the column whose name, reduced by `key`, comes first in `keys`."""
        present = [key(name) for name in self.names]
        return next((present.index(wanted) for wanted in keys if wanted in present), None)

    def label(self, column: int) -> str:
        """Name a column in a message."""
        return tr("column {name!r}", name=self.names[column] or column + 1)

    def fault(self, row: int, column: int, problem: str) -> InputError:
        """Build the error for one cell: its place, what it holds, and what is wrong with that."""
        cell = self._body.column(column)[row].as_py()
        place = "line" if self._body.separator else "row"
        return InputError(
            f"{self.name}, {place} {self._body.lines[row]}, {self.label(column)}: "
            f"{cell[:40]!r} {problem}"
        )

    def require_whole_rows(self, *, but_last: bool = False) -> None:
        """Refuse short rows of a spaced table, where nothing shows which cell is missing."""
        lengths = self._body.lengths[: -1 if but_last else None]
        for row in np.flatnonzero(lengths < len(self.names))[:1]:
            if self._body.separator == SPACES:
                raise InputError(
                    f"{self.name}, line {self._body.lines[row]}: {lengths[row]} cells, but the "
                    f"table has {len(self.names)} columns. Write NA where a value is missing, and "
                    "put names with spaces in quotes."
                )

    def cells(self, column: int) -> pa.Array:
        """Return a column as an Arrow array of text, for work on all of it at once."""
        return self._body.column(column)

    def text(self, column: int) -> list[str]:
        """Return a column as it is written."""
        encoded = self._body.column(column).dictionary_encode()
        distinct = np.array([_unescaped(cell) for cell in encoded.dictionary.to_pylist()], object)
        return distinct[encoded.indices.to_numpy()].tolist()

    def is_empty(self, column: int) -> bool:
        return not self._sample(column)

    def is_numeric(self, column: int) -> bool:
        """Tell whether most of a column's filled cells were meant as numbers."""
        return self._mostly(column, resembles_number)

    def is_dated(self, column: int) -> bool:
        """Tell whether most of a column's filled cells are spelled like dates."""
        return self._mostly(column, looks_like_date)

    def numbers(self, column: int, part: pa.Array | None = None) -> Floats:
        """Return the numbers in a column, or in `part` of each of its cells; NaN where missing."""
        cells = self.cells(column) if part is None else part
        values, faulty = parse_numbers(cells, self._mark(column, cells), self._options.missing)
        for row in np.flatnonzero(faulty)[:1]:
            raise self.fault(
                row,
                column,
                "is not a number. Correct it, or name it with --missing if it is a gap.",
            )
        return values

    def without_codes(self, values: Floats, label: str) -> Floats:
        """Turn codes such as -999 in one series of measurements into NaN."""
        codes = find_missing_codes(values)
        if codes:
            listed = ", ".join(f"{code:g}" for code in codes)
            self.assume(tr("{codes} means missing in {series}", codes=listed, series=label))
        return np.where(np.isin(values, codes), np.nan, values)

    def dates(self, column: int, part: pa.Array | None = None, *, by_month: bool = True) -> Times:
        """Return the days in a column, or in `part` of each of its cells; NaT where missing.

        With `by_month`, dates that all fall on one day of the month show which comes first.
        """
        encoded = (self.cells(column) if part is None else part).dictionary_encode()
        cells, rows = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
        filled = np.array([cell.lower() not in self._absent for cell in cells])[rows]
        orders: list[Order] = (
            [self._options.date_order] if self._options.date_order else ["dmy", "mdy"]
        )
        readings = [parse_dates(cells, order)[rows] for order in orders]
        readings.sort(key=lambda days: np.isnat(days).sum())
        best, other = readings[0], readings[-1]
        for row in np.flatnonzero(filled & np.isnat(best))[:1]:
            raise self.fault(row, column, "is not a date with a four-digit year, like 1990-12-31.")
        differs = filled & (best != other)
        if not differs.any() or np.isnat(other[filled]).any():
            return best
        # Monthly data falls on one day of the month, and makes no sense read the other way.
        monthly = [d for d in readings if np.ptp((d - d.astype("datetime64[M]"))[filled]) == 0]
        if not (by_month and monthly):
            raise self.fault(
                int(differs.argmax()),
                column,
                "may have the day or the month first. Pass --date-order dmy or --date-order mdy.",
            )
        label = self.label(column)
        self.assume(tr("the dates in {column} all fall on one day of the month", column=label))
        return monthly[0]

    def _sample(self, column: int) -> list[str]:
        distinct = pc.unique(self._body.take(slice(1000)).column(column))
        if len(distinct) < 100:
            distinct = pc.unique(self._body.column(column))
        return [cell for cell in distinct[:100].to_pylist() if cell.lower() not in self._absent]

    def _mostly(self, column: int, test: Callable[[str], bool]) -> bool:
        sample = self._sample(column)
        return 2 * sum(map(test, sample)) >= len(sample) > 0

    @cached_property
    def _table_marks(self) -> set[Mark]:
        first = self._body.starts[0]
        cells = self._body.text[first : self._body.starts[-1] + self._body.lengths[-1]]
        commas = cells.filter(pc.match_substring(cells, ","))
        if not pc.any(pc.match_substring_regex(commas, r"^[^,a-zA-Z]*,\d")).as_py():
            return {"point"}
        # Spreadsheets separate by semicolons exactly where the comma is the decimal mark.
        return decimal_marks(cells) or ({"comma"} if self._body.separator == ";" else set())

    def _mark(self, column: int, cells: pa.Array) -> Mark:
        if self._options.decimal:
            return self._options.decimal
        if self._table_marks == {"point"}:
            return "point"
        marks = decimal_marks(cells) or self._table_marks
        if len(marks) == 1:
            return next(iter(marks))
        for row in np.flatnonzero(could_be_thousands(cells, ".,"))[:1]:
            raise self.fault(
                row,
                column,
                "may have decimals or thousands. Pass --decimal point or --decimal comma.",
            )
        # No cell is in doubt, and this reading takes either mark.
        return "comma"


def _unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell
