"""Join tables, and tell which of their rows make one profile."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from earthfit.language import tr
from earthfit.profiles.axes import moves_beyond, utc
from earthfit.profiles.levels import WIDEST_DRIFT
from earthfit.profiles.readers.table import ProfileTable

_LONGEST_PAUSE = 1800
"""Seconds. Rows with one name that lie further apart belong to different profiles."""

_PATH_DEGREES, _PATH_SECONDS = 1.0, 600
"""The most that lies between two rows of a path."""

_FEWEST_ON_A_PATH, _STEADINESS = 5, 0.8
"""A path's levels, and its net change in log pressure as a share of all changes."""


def join_tables(tables: Sequence[ProfileTable], assumptions: list[str]) -> pd.DataFrame:
    """Stack the tables' rows, and give each profile a name of its own.

    Without a column of profiles, rows are one profile if they share time and station or, failing
    that, time and position, or if they follow one path up or down.
    """
    rows = pd.concat([table.rows() for table in tables], ignore_index=True)
    assumptions += [line for table in tables for line in table.table.assumptions]
    names = rows["profile"].where(rows["profile"] != "", rows.pop("station"))
    unnamed = (names == "").to_numpy()
    if unnamed.any():
        places = rows[unnamed].groupby(["time", "latitude", "longitude"], dropna=False).ngroup()
        if places.value_counts().median() == 1:
            places = _along_paths(rows[unnamed], places, assumptions)
        names[unnamed] = "#" + (places + 1).astype(str)
    return rows.assign(profile=_told_apart(names, rows))


def _along_paths(rows: pd.DataFrame, places: pd.Series, assumptions: list[str]) -> pd.Series:
    """Give one number to the `places` that a drifting balloon or tangent point passes through."""
    rows = rows.dropna(subset=["time", "latitude", "longitude", "pressure"])
    rows = rows.sort_values(["source", "time", "pressure", "latitude", "longitude"])
    parted = moves_beyond(_PATH_DEGREES, rows) | ~rows["time"].diff().between(0, _PATH_SECONDS)
    path = (parted | (rows["source"] != rows["source"].shift())).cumsum()
    # Rows of one time are sorted by pressure, whichever way the path leads.
    moments = np.log(rows["pressure"]).groupby([path, rows["time"]]).mean()
    steps = moments.groupby(level=0).diff()
    net, total = steps.groupby(level=0).sum().abs(), steps.abs().groupby(level=0).sum()
    levels = rows["pressure"].groupby(path).nunique()
    # Profiles side by side would repeat each other's levels.
    has_levels = (levels >= _FEWEST_ON_A_PATH) & (2 * levels > path.groupby(path).size())
    on_path = path.map(has_levels & (net >= _STEADINESS * total)).astype(bool)
    if not on_path.any():
        return places
    assumptions.append(
        tr("Rows without a name that follow one path up or down count as one profile.")
    )
    firsts = places[path.index[on_path]].groupby(path[on_path]).transform("min")
    return firsts.reindex(places.index).fillna(places).rank(method="dense").astype(int) - 1


def _told_apart(names: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """Add the time to a name, such as a station's or a satellite's, that several profiles have."""
    codes, times = pd.factorize(names)[0], rows["time"].to_numpy()
    order = np.lexsort((times, codes))
    is_new = np.diff(codes[order], prepend=-1) != 0
    pause = np.diff(times[order], prepend=np.nan)
    leaps = moves_beyond(WIDEST_DRIFT, rows[["latitude", "longitude"]].take(order))
    resumes = ~is_new & ((pause > _LONGEST_PAUSE) | ((pause > 0) & leaps))
    if not resumes.any():
        return names
    starts = np.empty(len(names))
    starts[order] = times[order][is_new | resumes][np.cumsum(is_new | resumes) - 1]
    distinct, which = np.unique(starts, return_inverse=True)
    stamps = pd.Series(utc(distinct).strftime("_%Y%m%dT%H%M%S").fillna("")[which])
    return names.mask(np.isin(codes, codes[order][resumes]), names + stamps)
