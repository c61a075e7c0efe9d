"""Show what earthfit reads from proxy and index files."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from earthfit.io.inputs import Data, Inputs
from earthfit.paleo.options import InspectOptions
from earthfit.paleo.readers import read_records
from earthfit.paleo.records import RAW_WIDTH, Record
from earthfit.report.inspection import Inspection, tally

_ATTRIBUTES = ["archive", "latitude", "longitude", "region", "site", "variable", "units"]
_LEADING = ["archive", "units", "first", "last", "values", "step"]
_CORES = "jobs use a chronology of each site's raw widths; --chronologies shows it"


@InspectOptions.document
def inspect(files: Data | Iterable[Data], **options: Any) -> Inspection:
    """Read proxy or index files, and describe their format, span, variables and assumptions.

    Parameters
    ----------
    files
        Paths, folders, globs or archives, or pandas or xarray objects.

    Examples
    --------
    >>> frame = pd.DataFrame({"age_BP": [0, 1, 2], "lake": [0.5, 0.7, None]})
    >>> inspect(frame).table[["record", "year", "value"]]
      record    year  value
    0   lake  1949.0    0.7
    1   lake  1950.0    0.5
    """
    settings = InspectOptions.resolve(options)
    collection = read_records(
        Inputs.of(files, gridded=True), settings, keep_cores=not settings.chronologies
    )
    records = record_table(collection.records)
    table = records.loc[records.index.repeat(records["values"]), _ATTRIBUTES].reset_index()
    table.insert(1, "year", np.concatenate([record.time for record in collection.records]))
    table.insert(2, "value", np.concatenate([record.values for record in collection.records]))
    if settings.chronologies and len(sampling := collection.chronology_table()):
        strength = sampling[["record", "year", "depth", "eps"]].astype({"year": float})
        table = table.merge(strength, "left", on=["record", "year"])
    variables = (records["variable"] + " (" + records["units"] + ")").str.removesuffix(" ()")
    overview = {
        "Formats": tally(collection.formats),
        "Records": f"{len(records):,}, with {len(table):,} values",
        "Span": f"{records['first'].min():.6g} to {records['last'].max():.6g} CE",
        "Resolution": tally(records["resolution"]),
        "Archives": tally(records["archive"]),
        "Variables": tally(variables.str.strip()[variables != ""]),
        "Tree rings": _CORES if (records["variable"] == RAW_WIDTH).any() else "",
    }
    contents = records[[*_LEADING, *records.columns.drop(_LEADING)]]
    return Inspection(overview, contents, table, collection.skipped_table(), collection.assumptions)


def record_table(records: Sequence[Record]) -> pd.DataFrame:
    """Describe each record in one row."""
    rows = [
        {
            "record": record.name,
            **{name: getattr(record, name) for name in _ATTRIBUTES},
            "first": record.time[0],
            "last": record.time[-1],
            "values": len(record.values),
            "step": record.step,
            "resolution": record.resolution,
            "source": record.source,
        }
        for record in records
    ]
    return pd.DataFrame(rows).set_index("record")
