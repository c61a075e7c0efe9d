"""Join tables, and tell which of their rows make one profile."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.geography import on_sphere
from earthfit.language import tr
from earthfit.profiles.axes import moves_beyond, utc
from earthfit.profiles.levels import WIDEST_DRIFT
from earthfit.profiles.readers.table import ProfileTable

_LONGEST_PAUSE = 1800
"""Seconds. Rows with one name that lie further apart belong to different profiles."""

_PATH_DEGREES, _PATH_SECONDS = 1.0, 1200
"""The most that lies between two rows of a path. A balloon needs 15 minutes from 20 to 10 hPa."""

_DEEPEST_PLACE = 2
"""A factor of pressure. If most places span more, they are whole profiles and no parts of paths."""

_STRAIGHTNESS = 0.7
"""The least that a path's direct way past each row is, as a share of the way through that row."""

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
        names[unnamed] = "#" + (_places(rows[unnamed], assumptions) + 1).astype(str)
    return rows.assign(profile=_told_apart(names, rows))


def _places(rows: pd.DataFrame, assumptions: list[str]) -> pd.Series:
    """Number the rows' times and positions. Those that lie along one path share a number."""
    by_place = rows.groupby(["time", "latitude", "longitude"], dropna=False)
    places, depths = by_place.ngroup(), by_place["pressure"].max() / by_place["pressure"].min()
    rows = rows.dropna(subset=["time", "latitude", "longitude", "pressure"])
    if rows["pressure"].nunique() < _FEWEST_ON_A_PATH or depths.median() > _DEEPEST_PLACE:
        return places
    paths = _paths(rows)
    firsts = places[paths.index].groupby(paths).transform("min").reindex(places.index)
    joined = firsts.groupby(places).transform("min").fillna(places)
    if (joined != places).any():
        assumptions.append(
            tr("Rows without a name that follow one path up or down count as one profile.")
        )
    return joined.rank(method="dense").astype(int) - 1


def _paths(rows: pd.DataFrame) -> pd.Series:
    """Return a number for each row that a drifting balloon or tangent point passes through."""
    group = rows.groupby(["source", "kind", _neighbourhoods(rows)]).ngroup()
    rows = rows.assign(group=group, depth=np.log(rows["pressure"]))
    rows = rows[group.map(group.value_counts()) >= _FEWEST_ON_A_PATH]
    # Rows of one time go the way that their neighbours do.
    moments = rows[["time", "depth"]]
    moments = moments - moments.groupby(rows["group"]).transform("mean")
    rises = moments.prod(axis="columns").groupby(rows["group"]).transform("sum") < 0
    rows["depth"] *= np.where(rises, -1, 1)
    rows = rows.sort_values(["group", "time", "depth", "latitude", "longitude"])
    parted = moves_beyond(_PATH_DEGREES, rows) | (rows["time"].diff() > _PATH_SECONDS)
    path = (parted | (rows["group"].diff() != 0)).cumsum()

    def total(values: pd.Series) -> pd.Series:
        return values.groupby(path).transform("sum")

    points = pd.DataFrame(_points(rows), rows.index).groupby(path)
    step, leap = (np.sqrt((points.diff(n) ** 2).sum(axis="columns", skipna=False)) for n in (1, 2))
    climb = rows["depth"].groupby(path).diff()
    # Profiles side by side would repeat each other's levels, or make the path zigzag.
    repeats = (climb == 0) & (rows["time"].diff() == 0)
    return path[
        (rows["depth"].groupby(path).transform("nunique") >= _FEWEST_ON_A_PATH)
        & (total(climb).abs() >= _STEADINESS * total(climb.abs()))
        & (total(repeats) < total(~repeats))
        & (total(leap) >= _STRAIGHTNESS * total(step + step.shift()))
    ]


def _neighbourhoods(rows: pd.DataFrame) -> Integers:
    """Number the rows so that paths which are under way at once, but far apart, are told apart."""
    from scipy.sparse import coo_array, csgraph
    from scipy.spatial import KDTree

    steps = [_points(rows) / np.radians(_PATH_DEGREES), rows["time"] / _PATH_SECONDS]
    by_cell = pd.DataFrame(np.floor(np.column_stack(steps))).groupby([0, 1, 2, 3])
    cells = by_cell.size().index.to_frame()
    touching = KDTree(cells).query_pairs(1, p=np.inf, output_type="ndarray")
    links = coo_array((np.ones(len(touching), bool), touching.T), (len(cells),) * 2)
    return csgraph.connected_components(links, directed=False)[1][by_cell.ngroup()]


def _points(rows: pd.DataFrame) -> Floats:
    return on_sphere(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())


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
