"""Proxy records, and the account of what was read and what was left out."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.io.reading import Account, Omission
from earthfit.io.text import key
from earthfit.language import mark
from earthfit.report.wording import listed

UNKNOWN_ARCHIVE = mark("unknown")
RAW_WIDTH = mark("raw ring width")
"""The variable of a single core. Jobs use the chronology of its site in its place."""
RING_INDEX = mark("ring-width index")

# Each compilation, and each vintage of one, spells these its own way.
_ARCHIVES = {
    mark("tree"): ("wood", "trees", "treering", "treerings"),
    mark("coral"): ("corals", "coralsandsclerosponges"),
    mark("glacier ice"): ("ice", "icecore", "icecores"),
    mark("lake sediment"): ("lake", "lakesediments", "paleolimnology"),
    mark("marine sediment"): ("marine", "marinesediments", "paleoceanography"),
    mark("documents"): ("document", "documentary", "historical"),
    mark("speleothem"): ("speleothems",),
    mark("mollusk shell"): ("bivalve", "molluskshells", "mollusksshells"),
}
_ARCHIVE_NAMES = {
    other: name for name, others in _ARCHIVES.items() for other in (key(name), *others)
}


def archive_name(spelling: str) -> str:
    """Return earthfit's name for an archive type.

    >>> archive_name("Wood"), archive_name("GlacierIce")
    ('tree', 'glacier ice')
    """
    return _ARCHIVE_NAMES.get(key(spelling), spelling.lower()) or UNKNOWN_ARCHIVE


@dataclass(frozen=True, eq=False)
class Record:
    """One series.

    Attributes
    ----------
    time
        In years CE, with a year 0. It never decreases.
    sampling
        Of a chronology, by year: value, depth and used, and trees and eps where they are known.
    """

    name: str
    time: Floats
    values: Floats
    source: str
    archive: str = UNKNOWN_ARCHIVE
    latitude: float = np.nan
    longitude: float = np.nan
    region: str = ""
    site: str = ""
    variable: str = ""
    units: str = ""
    sampling: pd.DataFrame | None = None

    @classmethod
    def from_samples(cls, name: str, time: Floats, values: Floats, **about: Any) -> Self:
        """Sort samples in time, leaving out those that lack a time or a value."""
        present = np.isfinite(time) & np.isfinite(values)
        # Rounding keeps 1950 - 10.0000000001 in 1940.
        time, values = time[present].round(7), values[present]
        order = np.lexsort((values, time))
        return cls(name, time[order], values[order], **about)

    def without_repeats(self) -> Self:
        """Keep one of each run of identical samples."""
        new = (np.diff(self.time, prepend=np.nan) != 0) | (
            np.diff(self.values, prepend=np.nan) != 0
        )
        return replace(self, time=self.time[new], values=self.values[new])

    @cached_property
    def step(self) -> float:
        """The median time between samples, in years."""
        steps = np.diff(self.time)
        return float(np.median(steps[steps > 0])) if steps.any() else np.inf

    @property
    def resolution(self) -> str:
        return "finer" if self.step < 0.95 else "annual" if self.step <= 1.05 else "coarser"

    @cached_property
    def annual(self) -> tuple[Integers, Floats]:
        """The calendar years that have a value, and each one's mean."""
        years, position, counts = np.unique(
            np.floor(self.time).astype(np.int64), return_inverse=True, return_counts=True
        )
        means = np.bincount(position, self.values) / counts
        usual = np.median(counts)
        # The mean of part of a year is mostly the seasonal cycle.
        seasonal = self.step < 0.3 and np.mean(counts == usual) > 0.5
        whole = counts >= (0.75 * usual if seasonal else 0)
        return years[whole], means[whole]


def names_of(records: Iterable[Record]) -> str:
    """Name the first few records in a message."""
    return listed((repr(record.name) for record in records), 12)


@dataclass
class Collection(Account):
    """What a set of files held.

    Attributes
    ----------
    sites
        Attributes from tables of sites, by record name.
    """

    records: list[Record] = field(default_factory=list)
    sites: dict[str, dict[str, Any]] = field(default_factory=dict)

    def chronology_table(self) -> pd.DataFrame:
        """Return every year of every chronology, with its sample depth and EPS."""
        tables = [
            record.sampling.reset_index().assign(record=record.name)
            for record in self.records
            if record.sampling is not None
        ]
        columns = ["record", "year", "value", "depth", "trees", "eps", "used"]
        return (pd.concat(tables) if tables else pd.DataFrame()).reindex(columns=columns)

    def add(self, record: Record) -> None:
        if record.time.size:
            self.records.append(record)
        else:
            self.skipped.append(Omission(record.name, mark("column without values"), record.source))
