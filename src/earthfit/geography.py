"""Latitudes and longitudes, in degrees."""

from typing import TypeVar

import numpy as np

from earthfit.arrays import Floats

Degrees = TypeVar("Degrees", float, Floats)


def signed(longitude: Degrees) -> Degrees:
    """Wrap degrees into -180 to 180.

    >>> signed(np.array([273.0, 180.0]))
    array([ -87., -180.])
    """
    return (longitude + 180) % 360 - 180


def on_sphere(latitude: Floats, longitude: Floats) -> Floats:
    """Return unit vectors, along a new last dimension."""
    north, east = np.radians(latitude), np.radians(longitude)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], -1)


def unwrapped(longitude: Floats) -> Floats:
    """Write longitudes so that they span the least.

    >>> unwrapped(np.array([350.0, 10.0])), unwrapped(np.array([170.0, -170.0]))
    (array([-10.,  10.]), array([170., 190.]))
    """
    centred, eastward = signed(longitude), longitude % 360
    spans = [np.nanmax(values) - np.nanmin(values) for values in (centred, eastward)]
    return eastward if spans[1] < spans[0] - 1e-6 else centred


def degrees(value: float, sides: str) -> str:
    """Print a latitude, with the `sides` NS, or a longitude, with EW.

    >>> degrees(-72.25, "EW"), degrees(190, "EW"), degrees(0, "NS")
    ('72.25°W', '170°W', '0°')
    """
    value = round(signed(value), 2)
    return f"{abs(value):g}°{sides[int(value < 0)] if value % 180 else ''}"
