"""Show what earthfit reads from profile files."""

from collections.abc import Iterable
from typing import Any

from earthfit.io.inputs import Data, Inputs
from earthfit.profiles.losses import Losses
from earthfit.profiles.options import STANDARD_LEVELS, ReadOptions
from earthfit.profiles.readers import read_profiles
from earthfit.profiles.readers.collector import MAX_LEVELS
from earthfit.report.inspection import Inspection, tally
from earthfit.report.wording import condensed

_CONTENTS = [
    "time",
    "latitude",
    "longitude",
    "kind",
    "valid",
    "reason",
    "levels",
    "format",
    "source",
]


@ReadOptions.document
def inspect(files: Data | Iterable[Data], **options: Any) -> Inspection:
    """Read profile files, and describe their format, span, levels and assumptions.

    `contents` has each profile's nominal position, its number of levels and of valid ones, and the
    reason if it is left out. `table` has the valid levels of the others.

    Parameters
    ----------
    files
        Paths, folders, globs or archives, or pandas or xarray objects.

    Examples
    --------
    >>> import pandas as pd
    >>> sounding = pd.DataFrame({"p": [200, 100], "T (C)": [-50, -60], "lat": 48, "lon": 16})
    >>> found = inspect(sounding.assign(time="2020-01-01 12:00"), level=150)
    >>> found.table[["pressure", "temperature"]].round(2)
       pressure  temperature
    0     150.0        219.0
    """
    settings, inputs = ReadOptions.resolve(options), Inputs.of(files, gridded=True)
    found = read_profiles(inputs, settings, settings.level, fallback=STANDARD_LEVELS)
    if found.thinned:
        found.assumptions.append(
            f"The profiles have more than {MAX_LEVELS:,} levels in all, so the table holds the "
            "standard ones. Choose others with --level."
        )
    used, rows = found.used, found.rows
    overview = {
        "Formats": tally(found.formats),
        "Profiles": f"{len(used):,} usable of {len(found.catalogue):,}",
        "Kinds": tally(used["kind"].replace("", "not stated")),
        "Levels": f"{used['levels'].sum():,}, of which {used['valid'].sum():,} have temperature "
        "and pressure",
    }
    if len(rows):
        least, most = rows.min(numeric_only=True), rows.max(numeric_only=True)
        overview |= {
            "Span": " to ".join(f"{t:%Y-%m-%d %H:%M:%S}" for t in rows["time"].agg(["min", "max"]))
            + " UTC",
            "Latitude": f"{least['latitude']:.2f} to {most['latitude']:.2f} degrees",
            "Pressure": f"{most['pressure']:.5g} to {least['pressure']:.5g} hPa",
            "Temperature": f"{least['temperature']:.1f} to {most['temperature']:.1f} K",
        }
    overview["Unread"] = " ".join(file.detail for file in found.unread[:5])
    contents = found.catalogue.set_index("profile")[_CONTENTS]
    skipped = Losses.of(found, {}).skipped
    return Inspection(overview, contents, rows, skipped, condensed(found.assumptions))
