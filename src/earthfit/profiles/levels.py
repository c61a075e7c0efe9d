"""Pressure levels: interpolate many profiles at once to the same ones, and sort rows into them."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from earthfit.arrays import Floats, Integers, Mask
from earthfit.geography import signed
from earthfit.profiles.axes import Bracket, bracket, bracket_pressure

Rows: TypeAlias = dict[str, NDArray[Any]]
"""The levels of many profiles, by column. `event` numbers the profile of each."""

PLAUSIBLE = {
    "temperature": (100.0, 400.0),
    "reference": (100.0, 400.0),
    # Dry pressure exceeds the true one where the air is moist.
    "pressure": (1e-6, 1500.0),
    "height": (-2000.0, 200_000.0),
    "latitude": (-90.0, 90.0),
    "longitude": (-360.0, 360.0),
}
"""Beyond these, in K, hPa, metres and degrees, a value is a code for a gap."""

PROFILE_SPACING = 2048.0
"""More than any pressure, so that one number sorts by profile and then by pressure."""

WIDEST_DRIFT = 6.0
"""Degrees of arc. Neither a balloon nor a tangent point moves so far between two levels."""

_MOST_LEVELS = 40


def is_plausible(values: Floats, variable: str) -> Mask:
    low, high = PLAUSIBLE[variable]
    return (values >= low) & (values <= high)


def or_nan(values: Floats, variable: str) -> Floats:
    """Blank the values that no measurement of `variable` can have."""
    return np.where(is_plausible(values, variable), values, np.nan)


def is_gap(top: Floats, bottom: Floats, max_gap: float) -> Mask:
    """Tell which neighbouring pressures are too far apart to interpolate between."""
    return bottom > (1 + 1e-9) * max_gap * top


def take(rows: Rows, which: NDArray[Any]) -> Rows:
    return {name: column[which] for name, column in rows.items()}


def to_levels(rows: Rows, levels: Floats, max_gap: float) -> Rows:
    """Interpolate each profile linearly in log pressure, and never beyond its ends.

    A level in a gap, whose ends differ by more than the factor `max_gap`, has no temperature.

    >>> rows = {"event": np.zeros(2, int), "pressure": np.array([200.0, 50.0])}
    >>> rows["temperature"] = np.array([220.0, 210.0])
    >>> to_levels(rows, np.array([100.0, 300.0]), max_gap=4)["temperature"]
    array([215.])
    """
    if not len(rows["event"]):
        return rows
    first, last = rows["event"].min(), rows["event"].max()
    position = (rows["event"] - first) * PROFILE_SPACING + rows["pressure"]
    order = np.argsort(position, kind="stable")
    events = np.arange(first, last + 1).repeat(len(levels))
    pressure = np.tile(levels, last + 1 - first)
    found = bracket(position[order], (events - first) * PROFILE_SPACING + pressure, 1e-4)
    above, below = order[found.lower], order[found.upper]
    spanned = found.inside & (rows["event"][above] == events) & (rows["event"][below] == events)
    top, bottom, pressure = (
        take(rows, above[spanned]),
        take(rows, below[spanned]),
        pressure[spanned],
    )

    depth = np.log(bottom["pressure"] / top["pressure"])
    weight = np.log(pressure / top["pressure"]) / np.where(depth > 0, depth, np.inf)
    blended = {name: _blend(name, top[name], bottom[name], weight) for name in rows}
    blended["temperature"][is_gap(top["pressure"], bottom["pressure"], max_gap)] = np.nan
    return blended | {"event": events[spanned], "pressure": pressure}


def _blend(name: str, top: Floats, bottom: Floats, weight: Floats) -> Floats:
    if name in PLAUSIBLE:
        top, bottom = or_nan(top, name), or_nan(bottom, name)
    if name == "longitude":
        return np.where(top == bottom, top, signed(top + weight * signed(bottom - top)))
    return top + weight * (bottom - top)


def distinct_levels(pressure: Floats) -> Floats:
    """Return the rising pressures that occur or, if they are many, some spread evenly in log.

    >>> distinct_levels(np.array([500.0, 150.0, 500.0]))
    array([150., 500.])
    """
    levels = np.unique(pressure)
    if len(levels) <= _MOST_LEVELS:
        return levels
    even = np.geomspace(levels[0], levels[-1], _MOST_LEVELS // 2)
    return np.unique(levels[nearest_level(levels, even)])


def among_levels(levels: Floats, pressure: Floats) -> Bracket:
    """Locate `pressure` among `levels`. What lies beyond them is on the first or the last."""
    return bracket_pressure(levels, pressure.clip(levels[0], levels[-1]))


def nearest_level(levels: Floats, pressure: Floats) -> Integers:
    return among_levels(levels, pressure).nearest().lower
