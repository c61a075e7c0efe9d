"""Show what earthfit reads from station files."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from earthfit.fog.options import FOG_VISIBILITY, ReadOptions
from earthfit.fog.readers import read_stations
from earthfit.fog.station import HOUR_RULE, Station, clock_name, stamped
from earthfit.fog.variables import VARIABLES
from earthfit.io.inputs import Data, Inputs
from earthfit.report.inspection import Inspection, tally

_ALWAYS = ("visibility_min", "visibility_max", "air_temperature", "relative_humidity")


@ReadOptions.document
def inspect(files: Data | Iterable[Data], **options: Any) -> Inspection:
    """Read station files, and describe their format, span, variables and assumptions.

    Parameters
    ----------
    files
        Paths, folders, globs or archives, or pandas or xarray objects.

    Examples
    --------
    >>> frame = pd.DataFrame({"time": ["2020-01-01 06:00Z"], "visibility (km)": [0.3]})
    >>> inspect(frame).table[["time", "visibility_min"]]
                           time  visibility_min
    0 2020-01-01 06:00:00+00:00           300.0
    """
    settings = ReadOptions.resolve(options)
    reading = read_stations(Inputs.of(files), settings)
    chosen = [reading.named(settings.station)] if settings.station else reading.stations.values()
    stations = list(chosen)
    present = [name for name in VARIABLES if any(station.has(name) for station in stations)]
    table = pd.concat([_as_read(station, present) for station in stations], ignore_index=True)
    zoned = all(station.zoned for station in stations)
    ends = [station.reports.index[end] for station in stations for end in (0, -1)]
    first, last = (f"{time:%Y-%m-%d %H:%M}" for time in (min(ends), max(ends)))
    listed = [
        f"{name} ({VARIABLES[name].symbol})".removesuffix(" ()").replace("_min", "")
        for name in present
        if name != "visibility_max"
    ]
    overview = {
        "Formats": tally(reading.account.formats),
        "Reports": f"{len(table):,}, from {sum(station.rows for station in stations):,} rows",
        "Span": f"{first} to {last} {clock_name(zoned=zoned)}",
        "Variables": ", ".join(listed),
        "Visibility": "" if "visibility_min" in present else "none, so the jobs cannot use this",
        "Cleaning": tally(sum((Counter(station.dropped) for station in stations), Counter())),
    }
    contents = pd.DataFrame(map(_described, stations)).set_index("station")
    account = reading.account
    assumptions = [*account.assumptions, HOUR_RULE]
    return Inspection(overview, contents, table, account.skipped_table(), assumptions)


def _as_read(station: Station, present: list[str]) -> pd.DataFrame:
    table = station.reports[list(dict.fromkeys([*_ALWAYS, *present]))]
    table = table.set_axis(stamped(table.index, zoned=station.zoned))
    table = table.reset_index().assign(
        utc_offset=np.nan if station.utc_offset is None else station.utc_offset
    )
    table.insert(0, "station", station.name)
    return table


def _described(station: Station) -> dict[str, Any]:
    visibility = station.reports["visibility_min"]
    return {
        "station": station.name,
        "first": f"{station.reports.index[0]:%Y-%m-%d}",
        "last": f"{station.reports.index[-1]:%Y-%m-%d}",
        "reports": len(visibility),
        "with_visibility": visibility.count(),
        "below_1000_m": int((visibility < FOG_VISIBILITY).sum()),
        "local_time": "unknown" if station.utc_offset is None else station.zone,
        "rows": station.rows,
    }
