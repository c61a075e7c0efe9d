"""Means over cells of latitude and longitude."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, ratio
from earthfit.geography import signed

BAND_EDGES = np.arange(-90.0, 91, 10)
BANDS = BAND_EDGES[:-1] + 5
ZONES = ("low", "middle", "high")
"""0-30, 30-60 and 60-90 degrees from the equator."""


def band(latitude: Floats) -> Integers:
    """Return the index of each latitude's band in `BANDS`."""
    return ((latitude + 90) // 10).astype(np.int64).clip(max=len(BANDS) - 1)


def zone(latitude: Floats) -> Integers:
    """Return the index of each latitude's zone in `ZONES`."""
    return (abs(latitude) // 30).astype(np.int64).clip(max=len(ZONES) - 1)


@dataclass(frozen=True)
class Cells:
    """The globe in cells that are 10 degrees high and `width` degrees wide."""

    width: int = 20

    @property
    def longitudes(self) -> Floats:
        return np.arange(-180.0, 180, self.width) + self.width / 2

    def coordinates(self) -> dict[str, Any]:
        """Return the cells' centres as CF coordinates."""
        return {
            name: (name, centres, {"standard_name": name, "units": unit})
            for name, centres, unit in [
                ("latitude", BANDS, "degrees_north"),
                ("longitude", self.longitudes, "degrees_east"),
            ]
        }

    def sums(self, rows: pd.DataFrame, values: Floats | None = None) -> Floats:
        """Add `values` up in each cell (latitude, longitude), or count the rows."""
        shape = len(BANDS), len(self.longitudes)
        column = ((signed(rows["longitude"].to_numpy()) + 180) // self.width).astype(np.int64)
        cell = band(rows["latitude"].to_numpy()) * shape[1] + column % shape[1]
        return np.bincount(cell, values, shape[0] * shape[1]).reshape(shape).astype(np.float64)

    def means(self, rows: pd.DataFrame, values: Floats) -> Floats:
        """Return the mean in each cell; NaN where it is empty."""
        return ratio(self.sums(rows, values), self.sums(rows))
