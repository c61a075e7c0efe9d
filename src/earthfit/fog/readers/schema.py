"""The terms in which a tabular format is described."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from earthfit.arrays import Floats, Mask
from earthfit.fog.readers import classes


@dataclass(frozen=True)
class Column:
    """Where a variable stands and how it is written.

    Attributes
    ----------
    names
        Its headers, the preferred first, parted by commas.
    unit
        The unit after multiplying by `factor`. If empty, the header or the values must tell.
    codes
        Values that stand for others, which are in the variable's own unit.
    pattern
        A regular expression whose first group is the number, and whose second, if it matches,
        flags it as erroneous. Cells that do not match are missing.
    """

    names: str
    unit: str = ""
    factor: float = 1
    codes: Mapping[float, float] = field(default_factory=dict)
    pattern: str = ""


@dataclass(frozen=True)
class Format:
    """One family of tables.

    Attributes
    ----------
    signature
        Headers that all its tables have.
    bounds
        Turns visibilities, and which of them are from SYNOP reports, into intervals.
    floor
        The upper bound of the lowest class of visibility, in metres, where the format has one.
    clock, utc_offset
        What its times are in, and how far its stations' standard time is ahead of UTC.
    one_clock
        Its tables have no other clock, unless they say so.
    stamps
        The columns of the date and the hour, where their names are unusual.
    sky
        Columns of cloud layers, each cover before its height, and metres per unit of height.
    weather, report
        The columns of present weather in words, and of the coded report.
    """

    name: str
    signature: tuple[str, ...]
    columns: Mapping[str, Column]
    station: str = "station"
    bounds: Callable[[Floats, Mask], classes.Bounds] = lambda metres, _: classes.exact(metres)
    floor: int = 0
    clock: Literal["utc", "local"] | None = "utc"
    utc_offset: float | None = None
    one_clock: bool = False
    stamps: tuple[str, ...] = ()
    missing: tuple[float, ...] = ()
    sky: tuple[tuple[str, ...], float] = ((), 1)
    weather: str = ""
    report: str = ""
