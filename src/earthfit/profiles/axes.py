"""Place points between the values of an axis."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.geography import on_sphere


class Bracket(NamedTuple):
    """The neighbours of each point on an axis. On a value of the axis, both are that value.

    Attributes
    ----------
    weight
        The share of the upper neighbour.
    inside
        The point lies on the axis. The other attributes mean nothing where it does not.
    """

    lower: Integers
    upper: Integers
    weight: Floats
    inside: Mask

    def nearest(self) -> Self:
        """Move each point to its nearer neighbour."""
        index = np.where(self.weight > 0.5, self.upper, self.lower)
        return self._replace(lower=index, upper=index, weight=np.zeros(len(index)))

    def blend(self, values: Floats) -> Floats:
        """Interpolate `values`, of which the axis is the first dimension."""
        weight = self.weight.reshape(-1, *[1] * (values.ndim - 1))
        return values[self.lower] + weight * (values[self.upper] - values[self.lower])


def bracket(axis: Floats, points: Floats, tolerance: float) -> Bracket:
    """Locate `points` on a rising `axis`. Within `tolerance` of a value, a point is on it.

    >>> found = bracket(np.array([0.0, 10.0]), np.array([2.5, 10.0, 11.0]), 1e-6)
    >>> found.weight[:2], found.inside
    (array([0.25, 0.  ]), array([ True,  True, False]))
    """
    upper = np.searchsorted(axis, points - tolerance).clip(max=len(axis) - 1)
    exact = abs(axis[upper] - points) <= tolerance
    lower = np.where(exact, upper, np.maximum(upper - 1, 0))
    width = axis[upper] - axis[lower]
    weight = np.divide(points - axis[lower], width, out=np.zeros(len(points)), where=width > 0)
    return Bracket(lower, upper, weight, exact | ((points > axis[0]) & (points < axis[-1])))


def bracket_pressure(levels: Floats, pressure: Floats) -> Bracket:
    """Locate `pressure` among rising `levels`, in log pressure."""
    return bracket(np.log(levels), np.log(pressure), 1e-6)


def moves_beyond(degrees: float, places: pd.DataFrame) -> Mask:
    """Tell which places lie further than an arc of `degrees` from the one before."""
    points = on_sphere(places["latitude"].to_numpy(), places["longitude"].to_numpy())
    chords = np.linalg.norm(np.diff(points, axis=0, prepend=points[:1]), axis=1)
    return chords > 2 * np.sin(np.radians(degrees) / 2)


def seconds(times: pd.Series) -> Floats:
    """Return the seconds since 1970; NaN where there is no time."""
    return (times.to_numpy("datetime64[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def utc(seconds: Floats) -> pd.DatetimeIndex:
    """Return the times that lie `seconds` after 1970, to the second."""
    return pd.DatetimeIndex(np.round(seconds).astype("datetime64[s]"), tz="UTC")
