"""Read profiles in any known format into one table, and account for each that is left out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.inputs import Inputs
from earthfit.io.reading import Account, Omission
from earthfit.language import mark, tr
from earthfit.options import JobOptions
from earthfit.profiles.axes import utc
from earthfit.profiles.levels import PROFILE_SPACING, Rows, is_plausible
from earthfit.profiles.options import ReadOptions
from earthfit.profiles.readers.collector import Collector, Gathered, TooManyLevelsError
from earthfit.profiles.readers.datasets import TableFinder
from earthfit.profiles.readers.joining import join_tables
from earthfit.profiles.readers.occultations import FY3
from earthfit.profiles.readers.soundings import IGRA, JPL
from earthfit.profiles.readers.table import ProfileTable
from earthfit.profiles.readers.walk import DAMAGED, FOREIGN, hauls
from earthfit.report.inspection import tally

TableUse: TypeAlias = Literal["profiles", "points", "pairs", "aside"]

COLUMNS = ["profile", "time", "latitude", "longitude", "pressure", "temperature", "height", "kind"]
FLAGGED, OTHER_KIND = mark("flagged as bad"), mark("another kind of temperature")
IN_A_GAP, _NO_POSITION = mark("in a gap of the profile"), mark("no position")

_MOST_SECONDS = 2.5e11
"""From 1970. A time beyond is a code for a gap."""

_UNTRIED = (FY3, "CDAAC wetPf2", "AWS", "ROPP moist", "Wegener Center OPS dry")
_TAKEN_FOR_GRANTED = {
    FY3: mark("FY-3 times are taken as UTC, and a qc below 100 as bad."),
    "CDAAC": mark("CDAAC's GPS times are converted to UTC."),
    "AWS": mark("The AWS registry's GPS times are converted to UTC, and a quality of 0 is bad."),
    IGRA: mark(
        "A radiosonde stays above its station, at its nominal hour or, lacking that, at its "
        "release time. Its heights are geopotential."
    ),
    JPL: mark("JPL's temperatures count as moist."),
    "ROPP moist": mark("The heights of ROPP's moist profiles are geopotential."),
}


@dataclass
class Profiles(Account):
    """What was read.

    Attributes
    ----------
    catalogue
        One row for each profile. `reason` says why it was left out, and is empty if it was not.
    rows
        The levels of the others, by time and from the bottom up.
    missed
        The number of wanted levels that those profiles do not have, by reason.
    tables
        The tables that were set aside, unread.
    thinned
        The profiles' own levels were too many, so the rows are on the fallback's.
    """

    catalogue: pd.DataFrame = field(
        default_factory=lambda: pd.DataFrame(columns=["profile", "kind", "reason", "source"])
    )
    rows: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=COLUMNS))
    missed: Counter[str] = field(default_factory=Counter)
    tables: list[ProfileTable] = field(default_factory=list)
    thinned: bool = False

    @property
    def used(self) -> pd.DataFrame:
        return self.catalogue[self.catalogue["reason"] == ""]

    @property
    def unread(self) -> list[Omission]:
        """The files that may have been meant as data, and could not be read."""
        return [file for file in self.skipped if file.reason in (DAMAGED, FOREIGN)]

    def left_out(self) -> pd.DataFrame:
        """Return the name, reason and file of each profile that is not used."""
        unused = self.catalogue.loc[self.catalogue["reason"] != "", ["profile", "reason", "source"]]
        return unused.set_axis(Omission._fields, axis="columns")

    def require_some(self) -> None:
        """Refuse an input of which no profile is left."""
        if len(self.used) or self.tables:
            return
        reasons, sources = Counter(self.catalogue["reason"]), self.catalogue["source"].unique()
        hint = " Pass --no-quality-checks to keep flagged ones." if FLAGGED in reasons else ""
        where = sources[0] if len(sources) == 1 else "The input"
        raise InputError(f"{where} holds no usable profile ({tally(reasons)}).{hint}")


def read_profiles(
    inputs: Inputs,
    options: ReadOptions,
    levels: Sequence[float],
    *,
    prefer: str = "",
    tables: TableUse = "profiles",
    fallback: Sequence[float] = (),
) -> Profiles:
    """Read every profile in `inputs`, at `levels` or, if there are none, at its own.

    Parameters
    ----------
    prefer
        The kind to take from files that hold two, unless the options name one.
    tables
        What becomes of tables. As "points", those whose profiles mostly have one level are not
        interpolated. As "pairs", they need a reference. Or they are set "aside" for the caller.
    fallback
        The levels to take if the profiles' own are too many to hold.
    """
    try:
        return _read(inputs, options, levels, prefer, tables)
    except TooManyLevelsError:
        if not fallback:
            raise
    # Only out here is the memory of the first attempt free.
    return replace(_read(inputs, options, fallback, prefer, tables), thinned=True)


def _read(
    inputs: Inputs, options: ReadOptions, levels: Sequence[float], prefer: str, tables: TableUse
) -> Profiles:
    found, collector = Profiles(), Collector(np.unique(np.array(levels, float)), options.max_gap)
    prefer_dry = (options.kind or prefer) == "dry"

    def parts() -> Iterator[Gathered | None]:
        finder = TableFinder(options, found, paired=tables == "pairs")
        jobs = options.jobs if isinstance(options, JobOptions) else None
        for haul in hauls(inputs, collector, prefer_dry, jobs):
            finder.add(haul)
            yield haul.gathered
        met = finder.finish(inputs.frames)
        if tables == "aside":
            found.tables = met
        elif met:
            joined = join_tables(met, found.assumptions)
            yield collector.of_table(joined, found.assumptions, points=tables == "points")

    if gathered := collector.join(parts()):
        catalogue, rows = pd.DataFrame(gathered.catalogue), gathered.rows
        _settle(found, catalogue.assign(reason=_reasons(catalogue, rows, options)), rows)
    elif not found.tables:
        raise InputError(_explain_emptiness(found.unread))
    return found


def single_kind(profiles: pd.DataFrame) -> str:
    """Return the kind of temperature that all `profiles` have; empty if none states one."""
    kinds = profiles["kind"].value_counts().drop("", errors="ignore").to_dict()
    if len(kinds) > 1:
        raise InputError(
            f"The input holds different kinds of temperature ({tally(kinds)}), whose biases "
            f"differ. Choose one with {' or '.join(f'--kind {kind}' for kind in sorted(kinds))}."
        )
    return next(iter(kinds), "")


def _reasons(catalogue: pd.DataFrame, rows: Rows, options: ReadOptions) -> pd.Series:
    """Say why each profile is left out, if it is."""
    names, flagged = catalogue["profile"], catalogue["flagged"]
    # FY-3 keeps the flag in an event's dry file only.
    is_fy3 = catalogue["format"].str.startswith(FY3)
    flagged |= is_fy3 & (catalogue["kind"] == "moist") & names.isin(names[is_fy3 & flagged])
    placed = is_plausible(catalogue["latitude"], "latitude")
    placed &= is_plausible(catalogue["longitude"], "longitude")
    placed |= catalogue.index.isin(rows["event"][np.isfinite(rows["latitude"] + rows["longitude"])])
    causes = {
        OTHER_KIND: ~catalogue["kind"].isin([options.kind, ""]) & bool(options.kind),
        FLAGGED: flagged & options.quality_checks,
        mark("no time"): ~(catalogue["time"].abs() < _MOST_SECONDS),
        _NO_POSITION: ~placed,
        mark("no valid temperature"): catalogue["valid"] == 0,
    }
    reasons = pd.Series(np.select(list(causes.values()), list(causes), ""))
    good = catalogue[reasons == ""]
    copies = good[good.duplicated(["profile", "kind"], keep=False)]
    # A later processing version has the later file name.
    file_names = copies["source"].str.replace(r".*[/\\]", "", regex=True)
    ranked = copies.assign(file=file_names).sort_values(["file", "source"], kind="stable")
    reasons[ranked.index[ranked.duplicated(["profile", "kind"], keep="last")]] = mark("duplicate")
    return reasons


def _settle(found: Profiles, catalogue: pd.DataFrame, rows: Rows) -> None:
    """Fill in `found` from all that was collected."""
    is_used = (catalogue["reason"] == "").to_numpy()
    catalogue["time"] = utc(
        catalogue["time"].where(catalogue["time"].abs() < _MOST_SECONDS).to_numpy()
    )
    found.catalogue = catalogue.sort_values(["time", "profile", "kind"])
    rank = np.argsort(found.catalogue.index)

    reached = np.bincount(rows["event"], minlength=len(catalogue))
    found.missed[mark("outside the profile")] = int(
        (catalogue["wanted"] - reached).clip(0)[is_used].sum()
    )
    kept = is_used[rows["event"]]
    for reason, lacking in [
        (IN_A_GAP, np.isnan(rows["temperature"])),
        (_NO_POSITION, np.isnan(rows["latitude"] + rows["longitude"])),
    ]:
        found.missed[reason] = int((kept & lacking).sum())
        kept &= ~lacking
    position = (rank[rows["event"]] * PROFILE_SPACING - rows["pressure"])[kept]
    order = np.flatnonzero(kept)[np.argsort(position, kind="stable")]
    del position
    for name in rows:
        rows[name] = utc(rows[name][order]) if name == "time" else rows[name][order]
    labels = {name: catalogue[name].array.take(rows["event"]) for name in ("profile", "kind")}
    columns = COLUMNS + ["reference"] * ("reference" in rows)
    found.rows = pd.DataFrame(rows | labels, columns=columns, copy=False)

    found.formats.update(catalogue.drop_duplicates(["source", "format"])["format"])
    found.assumptions += _format_assumptions(sorted(found.formats))


def _format_assumptions(formats: list[str]) -> list[str]:
    lines = [
        tr(line)
        for start, line in _TAKEN_FOR_GRANTED.items()
        if any(name.startswith(start) for name in formats)
    ]
    if untried := [name for name in formats if name.startswith(_UNTRIED)]:
        lines.append(
            tr(
                "Read from a description of the layout, and not tested on a real file: "
                "{formats}. Check a few values with earthfit profiles inspect.",
                formats=", ".join(untried),
            )
        )
    return lines


def _explain_emptiness(unread: list[Omission]) -> str:
    if len(unread) == 1:
        return unread[0].detail
    examples = "".join(f" {file.detail}" for file in unread[:3])
    return f"The input holds no profiles{f' ({len(unread):,} files)' if unread else ''}.{examples}"
