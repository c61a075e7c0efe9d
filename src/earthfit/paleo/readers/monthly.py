"""Index files with a row for each year and a column for each month: CPC, PSL, CRU, Hurrell."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from earthfit.errors import InputError
from earthfit.io.cells import Cells
from earthfit.io.dates import MONTHS, month_number
from earthfit.io.numbers import looks_numeric
from earthfit.io.tables import Table
from earthfit.language import tr
from earthfit.paleo.options import ReadOptions

_INITIALS = [month[0] for month in MONTHS]


def unwrap_psl(cells: Cells, options: ReadOptions) -> tuple[Cells, ReadOptions] | None:
    """Cut the table out of a PSL file: first and last year, rows, missing code, free text."""
    filled = cells.filled_lengths()
    for top in np.flatnonzero((filled[:-1] == 2) & (filled[1:] == 13))[:1]:
        first, last = cells.row(top)[:2]
        if not (first.isdecimal() and last.isdecimal() and cells.row(top + 1)[0] == first):
            return None
        bottom = top + 1 + int(np.argmin(np.append(filled[top + 1 :] == 13, False)))
        if bottom - top - 1 < int(last) - int(first) + 1:
            raise InputError(
                f"{cells.name} announces {first}-{last}, but its rows of 12 months stop after line "
                f"{cells.lines[bottom - 1]}. It is damaged or cut short: get it again."
            )
        code = [cells.row(row)[0].replace(",", ".") for row in range(bottom, len(cells))[:1]]
        missing = (*options.missing, *filter(looks_numeric, code))
        table = replace(cells.take(slice(top + 1, bottom)), kind="PSL index")
        return table, options.model_copy(update={"missing": missing})
    return None


def unwrap_cru(cells: Cells, options: ReadOptions) -> tuple[Cells, ReadOptions] | None:
    """Drop the row of coverage below each year of CRU's temperatures. No coverage means a gap."""
    if len(cells) < 4 or not np.array_equal(
        cells.filled_lengths(), np.resize([14, 13], len(cells))
    ):
        return None
    values, coverage = cells.take(slice(0, None, 2)), cells.take(slice(1, None, 2))
    if not values.column(0).equals(coverage.column(0)):
        return None
    text = cells.text.to_numpy(zero_copy_only=False)
    months = np.arange(1, 13)
    uncovered = text[coverage.starts[:, None] + months] == "0"
    text[(values.starts[:, None] + months)[uncovered]] = "NA"
    table = replace(values, text=pa.array(text, cells.text.type), kind="CRU index")
    return table, options.model_copy(update={"missing": (*options.missing, "-9.999")})


def month_columns(table: Table, *, is_index: bool) -> dict[int, int]:
    """Return the column of each month (1 to 12), or none if the table has another layout.

    Twelve columns without names are months only if the file `is_index`, or their mean follows.
    """
    width = len(table.names)
    named = {month: c for c, name in enumerate(table.names) if (month := month_number(name))}
    digits = [name for name in table.names if name.isdecimal()]
    # Records may be numbered too, and one or two may be called Mar or May.
    if len(named) == len(digits) == 12 or (len(named) >= 3 and not digits):
        return named
    unnamed = not any(table.names) and width in (13, 14)
    columns = {month: month for month in range(1, 13)}
    if [name.lower() for name in table.names[1:13]] == _INITIALS:
        return columns
    if not unnamed:
        return {}
    if is_index or (width == 14 and _ends_with_mean(table)):
        table.assume(tr("columns 2 to 13 are January to December"))
        return columns
    if width == 13:
        raise InputError(
            f"{table.name} has twelve unnamed columns, which may be months or records. Add a "
            "header row, such as: year Jan Feb ..."
        )
    return {}


def _ends_with_mean(table: Table) -> bool:
    table.require_whole_rows(but_last=True)
    values = np.array([table.numbers(column) for column in range(1, 14)])
    return bool(np.mean(np.abs(values[:12].mean(axis=0) - values[12]) < 0.051) > 0.8)
