"""Show what earthfit reads from a tower's files."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from earthfit.flux.options import ReadOptions
from earthfit.flux.readers import Reading, read_tower
from earthfit.flux.readers.names import kind_of
from earthfit.flux.readers.pieces import OWN_COLUMNS
from earthfit.flux.variables import VARIABLES
from earthfit.io.inputs import Data, Inputs
from earthfit.language import tr
from earthfit.report.inspection import Inspection, tally


@ReadOptions.document
def inspect(files: Data | Iterable[Data], **options: Any) -> Inspection:
    """Read a tower's files, and describe their format, span, variables, units and assumptions.

    Parameters
    ----------
    files
        Paths, folders, globs or archives, or pandas or xarray objects.

    Examples
    --------
    >>> frame = pd.DataFrame({"TIMESTAMP_START": [202007011200, 202007011230], "TA": [293.15, 294]})
    >>> inspect(frame).table[["time_end", "ta"]].round({"ta": 2})
                 time_end     ta
    0 2020-07-01 12:30:00  20.00
    1 2020-07-01 13:00:00  20.85
    """
    reading = read_tower(Inputs.of(files), ReadOptions.resolve(options))
    table, account = reading.table, reading.account
    expected = (table.index[-1] - table.index[0]) // pd.Timedelta(seconds=reading.step) + 1
    site = {name: value for name, value in reading.site._asdict().items() if value is not None}
    overview = {
        "Formats": tally(account.formats),
        "Span": f"{table.index[0]:%Y-%m-%d %H:%M} to {table.index[-1]:%Y-%m-%d %H:%M}, the ends of "
        f"{reading.step // 60}-minute intervals in {'UTC' if reading.universal else 'local time'}",
        "Rows": f"{len(table):,}"
        + (f", and {expected - len(table):,} absent" if expected > len(table) else ""),
        "Site": ", ".join(f"{name} {value:g}" for name, value in site.items()),
    }
    table = table.reindex(
        columns=[*OWN_COLUMNS, *table.columns.difference(OWN_COLUMNS, sort=False)]
    )
    table = table.assign(**site)
    if reading.universal:
        table = table.tz_localize("UTC")
    return Inspection(
        overview,
        describe(reading),
        table.reset_index(),
        account.skipped_table(),
        account.assumptions,
    )


def describe(reading: Reading) -> pd.DataFrame:
    """Describe each variable in one row."""
    table = reading.table
    kinds = [VARIABLES.get(kind_of(name) or "") for name in table]
    return pd.DataFrame(
        {
            "column": [", ".join(reading.sources[name]) or tr("(derived)") for name in table],
            "unit": [kind.unit if kind else "" for kind in kinds],
            "values": table.count(),
            "min": table.min(),
            "median": table.quantile(0.5),
            "max": table.max(),
        }
    ).rename_axis("variable")
