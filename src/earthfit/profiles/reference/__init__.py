"""The reference: any number of CF grids, sampled at points without being loaded."""

import hashlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.geography import unwrapped
from earthfit.io.grids import few_open_files, open_grids
from earthfit.io.inputs import Inputs
from earthfit.io.reading import Account, Omission
from earthfit.language import mark, tr
from earthfit.profiles.axes import bracket_pressure, seconds, utc
from earthfit.profiles.levels import is_gap
from earthfit.profiles.options import STANDARD_LEVELS, CollocateOptions
from earthfit.profiles.reference.fields import Field, find_field
from earthfit.profiles.reference.horizontal import Curvilinear, Rectilinear
from earthfit.profiles.reference.mosaic import Mosaic, Outcome


@dataclass(eq=False)
class Reference(Account):
    """One mosaic for each horizontal grid, the finest first."""

    options: CollocateOptions = field(kw_only=True)
    mosaics: list[Mosaic] = field(default_factory=list)

    @classmethod
    def open(cls, inputs: Inputs, options: CollocateOptions) -> Self:
        if inputs.frames:
            raise InputError("The reference must be files or an xarray object, not a table.")
        reference = cls(options=options)
        with few_open_files(1):
            reference._gather(inputs)
        if len(reference.mosaics) > 1:
            reference.assumptions.append(
                tr(
                    "The reference has {count} different grids. A point takes the "
                    "finest that covers it.",
                    count=len(reference.mosaics),
                )
            )
        if any(mosaic.overlaps for mosaic in reference.mosaics):
            reference.assumptions.append(
                tr("Some times and levels of the reference come twice. The first file counts.")
            )
        if options.scheduler and not all(mosaic.is_portable for mosaic in reference.mosaics):
            reference.assumptions.append(
                tr("A reference in memory or in an archive is read here, and not on the cluster.")
            )
        return reference

    @property
    def pressures(self) -> Floats:
        return np.unique(np.concatenate([mosaic.pressures for mosaic in self.mosaics]))

    def default_levels(self) -> list[float]:
        """Return the standard levels that lie on or closely between the reference's own."""
        own, standard = self.pressures, np.array(STANDARD_LEVELS, float)
        found = bracket_pressure(own, standard)
        covered = found.inside & ~is_gap(own[found.lower], own[found.upper], self.options.max_gap)
        return (standard[covered] if covered.any() else own[::-1]).tolist()

    def extent(self) -> pd.DataFrame:
        """Return the least and the greatest time, pressure, latitude and longitude."""
        layouts = [mosaic.layout for mosaic in self.mosaics]
        east = np.concatenate([layout.longitude.ravel() for layout in layouts])
        axes = {
            "time": utc(np.concatenate([mosaic.times for mosaic in self.mosaics])),
            "pressure": self.pressures,
            "latitude": np.concatenate([layout.latitude.ravel() for layout in layouts]),
            "longitude": unwrapped(east),
        }
        return pd.DataFrame({n: pd.Series(v).agg(["min", "max"]) for n, v in axes.items()})

    def sample(self, rows: pd.DataFrame) -> tuple[Floats, Integers]:
        """Return the temperature at each row's time and place, and the row's `Outcome`."""
        place = rows[["pressure", "latitude", "longitude"]].to_numpy().T
        points = np.vstack([seconds(rows["time"]), place])
        values, outcomes = np.full(len(rows), np.nan), np.zeros(len(rows), np.int64)
        with few_open_files(1):
            for mosaic in self.mosaics:
                waiting = np.flatnonzero(outcomes != Outcome.MATCHED)
                values[waiting], reached = mosaic.sample(points[:, waiting], self.options)
                outcomes[waiting] = np.maximum(outcomes[waiting], reached)
        return values, outcomes

    def _gather(self, inputs: Inputs) -> None:
        grids, others = open_grids(inputs, self)
        for file in others:
            if file.named or not grids:
                raise InputError(f"{file.path} is not a NetCDF, GRIB or Zarr grid.")
            self.skipped.append(Omission(str(file.path), mark("not a grid")))
        groups: dict[bytes, tuple[Rectilinear | Curvilinear, list[Field]]] = {}
        refusals = []
        for grid in grids:
            try:
                found, layout = find_field(grid, self.options, self.assumptions)
            except UnrecognisedFileError as error:
                refusals.append(Omission(grid.name, mark("grid without temperature"), str(error)))
                continue
            nodes = hashlib.sha256(layout.latitude.tobytes() + b"|" + layout.longitude.tobytes())
            groups.setdefault(nodes.digest(), (layout, []))[1].append(found)
        if not groups:
            raise InputError(refusals[0].detail if refusals else "The reference holds no grid.")
        self.skipped += refusals
        mosaics = (Mosaic(*group) for group in groups.values())
        self.mosaics = sorted(mosaics, key=lambda mosaic: mosaic.layout.spacing)
