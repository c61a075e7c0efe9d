"""The tower's position and time zone, where its files give them."""

import numpy as np

from earthfit.flux.options import ReadOptions
from earthfit.flux.tower import Site
from earthfit.io.cells import Cells
from earthfit.io.numbers import looks_numeric
from earthfit.io.tables import Table
from earthfit.io.text import key
from earthfit.language import mark, tr

_FIELDS = {"LOCATION_LAT": "latitude", "LOCATION_LONG": "longitude", "UTC_OFFSET": "utc_offset"}
_COLUMNS = {
    key(header): name for field, name in _FIELDS.items() for header in (name, f"BADM_{field}")
}
_LABELS = {
    "latitude": mark("latitude"),
    "longitude": mark("longitude"),
    "utc_offset": mark("UTC offset"),
}
_LIMITS = {"latitude": 90, "longitude": 360, "utc_offset": 14}


def from_badm(cells: Cells) -> dict[str, float] | None:
    """Read a network's sheet of site information. None if `cells` is something else."""
    header = cells.row(0) if len(cells) else []
    if not {"SITE_ID", "VARIABLE", "DATAVALUE"} <= set(header):
        return None
    sites, names, values = (
        cells.column(header.index(name)).to_pylist()[1:]
        for name in ("SITE_ID", "VARIABLE", "DATAVALUE")
    )
    return {
        _FIELDS[name]: float(value)
        for name, value in zip(names, values, strict=True)
        if name in _FIELDS and len(set(sites)) == 1 and looks_numeric(value) and "," not in value
    }


def is_site_name(name: str) -> bool:
    return key(name) in _COLUMNS


def from_columns(table: Table) -> dict[str, float]:
    """Read the site that EddyPro's FLUXNET output and earthfit's own table repeat in every row."""
    # In any other table, a position may be that of a weather station or a grid point.
    is_own = table.find(["timeend"]) is not None
    return {
        _COLUMNS[key(name)]: float(np.fmax.reduce(table.numbers(column)))
        for column, name in enumerate(table.names)
        if key(name) in _COLUMNS
        and (is_own or name.startswith("BADM"))
        and table.is_numeric(column)
    }


def settle_site(options: ReadOptions, found: dict[str, float]) -> tuple[Site, list[str]]:
    """Complete what the user said by what the files say, and return what was assumed."""
    given = {name: value for name in _LIMITS if (value := getattr(options, name)) is not None}
    taken = {n: v for n, v in found.items() if n not in given and abs(v) <= _LIMITS[n]}
    listed = tr(", ").join(f"{tr(_LABELS[name])} {value:g}" for name, value in taken.items())
    notes = [tr("The files give the site's {listed}.", listed=listed)] if taken else []
    return Site(**taken, **given), notes
