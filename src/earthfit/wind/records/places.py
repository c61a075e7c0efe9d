"""Where a field's cells lie, and which of them is nearest to another place."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import xarray as xr

from earthfit.arrays import Floats, Integers
from earthfit.boxes import Box
from earthfit.errors import InputError
from earthfit.geography import degrees, on_sphere, unwrapped
from earthfit.language import mark, tr, tr_count
from earthfit.wind.options import PlaceOptions

_EARTH_KM = 6371.0
_LONE_REACH_KM = 200.0
"""Half the diagonal of a coarse climate model's cell, for a cell whose size is unknown."""
_MOST_REACH_KM = 450.0
"""Cells that lie further apart than this were thinned out, and do not stand for the gap."""


@dataclass(frozen=True, eq=False)
class Places:
    """A point, a list of stations, or a regular, rotated or curvilinear grid.

    Attributes
    ----------
    frame
        Has the dimensions and their coordinates. It is true for each cell that is wanted.
    """

    frame: xr.DataArray

    @classmethod
    def of(cls, array: xr.DataArray, dims: list[str]) -> Self:
        kept = [name for name in (*dims, "latitude", "longitude") if name in array.coords]
        coords = {name: array[name].variable.compute() for name in kept}
        return cls(xr.DataArray(np.ones([array.sizes[d] for d in dims], bool), coords, dims))

    @property
    def size(self) -> int:
        return int(self.frame.size)

    @property
    def located(self) -> bool:
        return "latitude" in self.frame.coords and "longitude" in self.frame.coords

    @cached_property
    def positions(self) -> Floats:
        """Latitude and longitude by cell, in the frame's order; NaN where unknown."""
        if not self.located:
            return np.full((2, self.size), np.nan)
        axes = (
            self.frame[name].variable.set_dims(self.frame.sizes)
            for name in ("latitude", "longitude")
        )
        return np.array([axis.to_numpy().ravel() for axis in axes], np.float64)

    @property
    def areas(self) -> Floats:
        """Each cell's weight in a mean. Cells of a rotated or projected grid count alike."""
        regular = "latitude" in self.frame.dims
        return np.cos(np.radians(self.positions[0])) if regular else np.ones(self.size)

    def __str__(self) -> str:
        if not self.located:
            return tr_count("{count:,} site", "{count:,} sites", self.size)
        latitude, longitude = self.positions
        east = unwrapped(longitude)
        if self.size == 1:
            return f"{degrees(latitude[0], 'NS')} {degrees(east[0], 'EW')}"
        return tr(
            "{count:,} cells, {south} to {north} and {west} to {east}",
            count=int(self.frame.sum()),
            south=degrees(np.nanmin(latitude), "NS"),
            north=degrees(np.nanmax(latitude), "NS"),
            west=degrees(np.nanmin(east), "EW"),
            east=degrees(np.nanmax(east), "EW"),
        )

    def same_as(self, other: "Places") -> bool:
        if self is other or self.frame.shape != other.frame.shape:
            return self is other
        if self.located and other.located:
            return np.array_equal(self.positions, other.positions, equal_nan=True)
        return self.frame.equals(other.frame)

    def nearest(self, targets: "Places", limit: float | None) -> tuple[Integers, Floats]:
        """Return the cell nearest to each target, or -1 outside the domain, and its km."""
        wanted, distance = targets.frame.to_numpy().ravel(), np.zeros(targets.size)
        if self.same_as(targets):
            cells = np.arange(self.size)
        elif self.located and targets.located:
            cells, distance = self._search(targets, limit)
        elif "station" in self.frame.indexes and "station" in targets.frame.indexes:
            cells = self.frame.indexes["station"].get_indexer(targets.frame.indexes["station"])
        elif self.size == targets.size == 1:
            cells = np.zeros(1, np.int64)
        else:
            raise InputError(
                f"Data at {self} cannot be matched to {targets}, since one has no position. Add "
                "latitude and longitude to it or, for one station, pass --latitude and --longitude."
            )
        return np.where(wanted, cells, -1), distance

    def chosen(self, options: PlaceOptions, name: str) -> tuple["Places", list[str]]:
        """Keep the point or the box that the user asked for. Also return what was assumed."""
        if options.latitude is not None:
            return self._at_point(options, name)
        if options.region is None:
            return self, []
        inside = Box.parse(options.region).holds(*self.positions)
        if not inside.any():
            raise InputError(f"--region {options.region} holds no cell of {name}, at {self}.")
        frame = self.frame.copy(data=inside.reshape(self.frame.shape))
        used = (np.unique(index) for index in np.nonzero(np.atleast_1d(frame.to_numpy())))
        return Places(frame.isel(dict(zip(frame.dims, used, strict=False)))), []

    def _at_point(self, options: PlaceOptions, name: str) -> tuple["Places", list[str]]:
        position = {"latitude": options.latitude, "longitude": options.longitude}
        point = Places(xr.DataArray(True, position))
        if self.size == 1 and not self.located:
            return point, []
        (cell,), (distance,) = self.nearest(point, options.max_distance)
        if cell < 0:
            raise InputError(
                f"{point} lies outside the domain of {name} ({self}): the nearest cell is "
                f"{distance:,.0f} km away. Check the point, or pass --max-distance."
            )
        index = np.unravel_index(cell, self.frame.shape)
        kept = Places(
            self.frame.isel({d: [i] for d, i in zip(self.frame.dims, index, strict=True)})
        )
        note = mark("The cell nearest to {point} is {cell}, {distance:.1f} km away.")
        return kept, [tr(note, point=point, cell=kept, distance=distance)]

    def _search(self, targets: "Places", limit: float | None) -> tuple[Integers, Floats]:
        from scipy.spatial import KDTree

        valid = np.flatnonzero(np.isfinite(self._vectors).all(axis=1))
        if not len(valid):
            return np.full(targets.size, -1), np.full(targets.size, np.inf)
        chord, found = KDTree(self._vectors[valid]).query(np.nan_to_num(targets._vectors))
        cells, distance = valid[found], 2 * _EARTH_KM * np.arcsin(np.minimum(chord / 2, 1))
        return np.where(distance <= (limit or self.reach[cells]), cells, -1), distance

    @cached_property
    def _vectors(self) -> Floats:
        return on_sphere(*self.positions)

    @cached_property
    def reach(self) -> Floats:
        """Half of each cell's diagonal, in km, with a little to spare."""
        if self.frame.ndim < 2 or self.size == 1:
            return np.full(self.size, _LONE_REACH_KM)
        vectors = self._vectors.reshape(*self.frame.shape, 3)
        sides = [
            np.linalg.norm(np.gradient(vectors, axis=axis), axis=-1).ravel() * _EARTH_KM
            for axis in range(2)
            if vectors.shape[axis] > 1
        ]
        return np.fmin(0.52 * np.hypot(sides[0], sides[-1]), _MOST_REACH_KM)
