"""Gather profiles into two tables, and keep only the levels that are wanted."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.language import tr
from earthfit.profiles.axes import moves_beyond
from earthfit.profiles.levels import WIDEST_DRIFT, Rows, is_plausible, or_nan, take, to_levels
from earthfit.profiles.readers.profile import Profile

MAX_LEVELS = 20_000_000
"""The most rows that are kept when profiles are not interpolated."""

_BATCH_LEVELS = 2**15
_CATALOGUE = {"profile": object, "format": object, "kind": object, "time": float,
              "latitude": float, "longitude": float, "flagged": bool, "source": object}  # fmt: skip
_DECIMALS = {"latitude": 5, "longitude": 5, "pressure": 6, "temperature": 5, "height": 2}
_SAME_PLACE = 1.0


class TooManyLevelsError(InputError):
    """The profiles' own levels would not fit in memory."""


class Gathered(NamedTuple):
    """One row for each profile, and their levels, whose `event` is the number of that row."""

    catalogue: Rows
    rows: Rows


class Collector(NamedTuple):
    """Interpolates profiles to `levels` or, if there are none, leaves them on their own."""

    levels: Floats
    max_gap: float

    def of_profiles(self, profiles: Iterable[tuple[Profile, str]]) -> Gathered | None:
        """Take each profile with the name of its file. Only a few are held whole at a time."""
        return self.join(map(self._of_batch, _batches(profiles)))

    def of_table(self, table: pd.DataFrame, assumptions: list[str], *, points: bool) -> Gathered:
        """Take the rows of `join_tables`. If `points` will do, a table most of whose profiles have
        one level is not interpolated.
        """
        distinct = table.drop_duplicates(table.columns.drop(["format", "source"]))
        if repeats := len(table) - len(distinct):
            assumptions.append(
                tr("Rows that repeat another count once (rows: {count:,}).", count=repeats)
            )
        # One order, whatever the file's was.
        table = distinct.sort_values(["time", "pressure", "temperature"], ignore_index=True)
        event = table.groupby(["profile", "kind"], sort=False).ngroup()
        firsts = table.groupby(event).first().assign(flagged=False)
        catalogue = {name: firsts[name].to_numpy(kind) for name, kind in _CATALOGUE.items()}
        table = table.assign(event=event).dropna(subset=["time", "latitude", "longitude"])
        are_points = points and table["event"].value_counts().median() == 1
        own = self._replace(levels=self.levels[:0]) if are_points else self
        if len(own.levels):
            table = _one_per_level(table.dropna(subset=["pressure", "temperature"]), assumptions)
        rows = {name: column.to_numpy() for name, column in table.select_dtypes("number").items()}
        return own._keep(catalogue, rows, np.bincount(event))

    def join(self, parts: Iterable[Gathered | None]) -> Gathered | None:
        """Put `parts` end to end, which empties them. Return None if there is no profile."""
        catalogues, levels, events, kept = [], [], 0, 0
        for catalogue, rows in filter(None, parts):
            rows["event"] = rows["event"] + events
            catalogues.append(catalogue)
            levels.append(rows)
            events, kept = events + len(catalogue["time"]), kept + len(rows["event"])
            if kept > MAX_LEVELS and not len(self.levels):
                raise TooManyLevelsError(
                    f"The profiles have more than {MAX_LEVELS:,} levels in all, the limit. Choose "
                    "some with --level, or take fewer files at a time."
                )
        return Gathered(_stack(catalogues), _stack(levels)) if events else None

    def _of_batch(self, batch: list[tuple[Profile, str]]) -> Gathered:
        profiles = [profile for profile, _ in batch]
        entries = zip(*((*p[:6], p.flagged, source) for p, source in batch), strict=True)
        catalogue = {
            name: np.array(column, kind)
            for (name, kind), column in zip(_CATALOGUE.items(), entries, strict=True)
        }
        sizes = np.array([len(profile.pressure) for profile in profiles])
        tracks = [p.track or (np.full(len(p.pressure), np.nan),) * 2 for p in profiles]
        rows: Rows = {
            "event": np.arange(len(profiles)).repeat(sizes),
            "latitude": np.concatenate([latitude for latitude, _ in tracks]),
            "longitude": np.concatenate([longitude for _, longitude in tracks]),
            "pressure": np.concatenate([profile.pressure for profile in profiles]),
            "temperature": np.concatenate([profile.temperature for profile in profiles]),
            "height": np.concatenate([profile.height for profile in profiles]),
        }
        catalogue, rows = self._keep(catalogue, rows, sizes)
        tracked = is_plausible(rows["latitude"], "latitude")
        tracked &= is_plausible(rows["longitude"], "longitude")
        for name in ("latitude", "longitude"):
            rows[name] = np.where(tracked, rows[name], catalogue[name][rows["event"]])
        rows |= {name: or_nan(rows[name], name).round(d) for name, d in _DECIMALS.items()}
        return Gathered(catalogue, rows | {"time": catalogue["time"][rows["event"]]})

    def _keep(self, catalogue: Rows, rows: Rows, sizes: Integers) -> Gathered:
        """Keep the valid levels of profiles that have `sizes` in all, and count them."""
        valid = is_plausible(rows["temperature"], "temperature")
        valid &= is_plausible(rows["pressure"], "pressure")
        rows = rows if valid.all() else take(rows, valid)
        counts = {
            "levels": sizes,
            "valid": np.bincount(rows["event"], minlength=len(sizes)),
            "wanted": np.full(len(sizes), len(self.levels)),
        }
        rows = to_levels(rows, self.levels, self.max_gap) if len(self.levels) else rows
        return Gathered(catalogue | counts, rows)


def _batches(profiles: Iterable[tuple[Profile, str]]) -> Iterator[list[tuple[Profile, str]]]:
    batch, levels = [], 0
    for profile, source in profiles:
        batch.append((profile, source))
        levels += len(profile.pressure)
        if levels > _BATCH_LEVELS:
            yield batch
            batch, levels = [], 0
    if batch:
        yield batch


def _stack(parts: list[Rows]) -> Rows:
    # Each column is let go once it is joined, so that the rows are never held twice.
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _one_per_level(table: pd.DataFrame, assumptions: list[str]) -> pd.DataFrame:
    _require_one_place(table)
    repeated = table.duplicated(["event", "pressure"], keep=False)
    if not repeated.any():
        return table
    groups = table[repeated].groupby(["event", "pressure"])
    assumptions.append(
        tr(
            "Temperatures at one pressure of one profile are averaged (rows: {count:,}).",
            count=repeated.sum(),
        )
    )
    table.loc[repeated, "temperature"] = groups["temperature"].transform("mean")
    return table.drop_duplicates(["event", "pressure"])


def _require_one_place(table: pd.DataFrame) -> None:
    """Refuse rows of one name that cannot be one profile, since they would be blended."""
    order = np.lexsort((table["pressure"], table["event"]))
    rows = table[["event", "pressure", "latitude", "longitude"]].take(order)
    moves = moves_beyond(WIDEST_DRIFT, rows)
    moves |= moves_beyond(_SAME_PLACE, rows) & (rows["pressure"].diff() == 0).to_numpy()
    for row in table.take(order[moves & (rows["event"].diff() == 0)][:1]).itertuples():
        raise InputError(
            f"{row.source}: profile {row.profile!r} is in two places near {row.pressure:g} hPa. "
            "Give each profile a name of its own."
        )
