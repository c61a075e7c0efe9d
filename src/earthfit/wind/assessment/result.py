"""The result of `resource`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats, ratio
from earthfit.language import tr
from earthfit.report.formats import netcdf_bytes
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import figures_of
from earthfit.wind.power.speeds import Definition
from earthfit.wind.power.turbine import Turbine
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import SEASONS

VARIABLES = {
    "scale": ("Weibull scale at hub height", "m s-1"),
    "shape": ("Weibull shape", "1"),
    "power": ("mean power", "kW"),
    "scale_error": ("jackknife standard error of the scale", "m s-1"),
    "shape_error": ("jackknife standard error of the shape", "1"),
    "power_error": ("jackknife standard error of mean power", "kW"),
    "capacity_factor": ("mean power over rated power", "1"),
    "energy": ("mean energy of the season, or of the year", "MW h"),
    "mean_speed": ("mean speed at hub height", "m s-1"),
    "calm": ("share of calms", "1"),
    "shear": ("exponent of the power law", "1"),
    "air_density": ("density of air at hub height", "kg m-3"),
    "series_power": ("mean power of the series itself, without a fit", "kW"),
    "input_scale": ("Weibull scale at the height of the input", "m s-1"),
    "count": ("number of time steps with a value", "1"),
}


@dataclass(frozen=True, repr=False)
class Resource(Result):
    """Weibull parameters and a turbine's power.

    Attributes
    ----------
    grid
        Scale, shape, power and more, by season and cell, as in `resource.nc`.
    histogram
        The share of the year in each whole m/s at the hub, by cell and bin.
    skipped
        Files that were left out.
    """

    grid: xr.Dataset
    histogram: Floats
    skipped: pd.DataFrame
    turbine: Turbine
    hub_height: float
    period: str
    definition: Definition
    places: Places
    cautions: list[str]
    method: list[str]

    @cached_property
    def seasons(self) -> pd.DataFrame:
        """Each variable by season; on a grid, its mean over the cells."""
        areas, means = np.nan_to_num(self.places.areas), {}
        fitted = np.isfinite(self.grid["power"].to_numpy().reshape(5, -1))
        for name in VARIABLES:
            values = np.where(fitted, self.grid[name].to_numpy().reshape(5, -1), np.nan)
            means[name] = ratio(np.nansum(values * areas, axis=1), np.isfinite(values) @ areas)
        return pd.DataFrame(means, pd.Index(SEASONS, name="season"))

    def _title(self) -> str:
        return tr("Wind resource for {turbine}", turbine=self.turbine.name)

    def _finding(self) -> str:
        year, power = self.seasons.loc["ALL"], self.grid["power"].sel(season="ALL")
        found = [
            tr(
                "In {period}, {turbine} at {hub:g} m has a mean power of {power} kW, a capacity "
                "factor of {factor:.1%}.",
                period=self.period, turbine=self.turbine.name, hub=self.hub_height,
                power=figures_of(round(year["power"], 4)), factor=year["capacity_factor"],
            )
        ]  # fmt: skip
        if np.isfinite(year["energy"]):
            found.append(
                tr(
                    "That is {energy} MWh a year, before losses.",
                    energy=figures_of(round(year["energy"], 4)),
                )
            )
        if power.count() > 1:
            found.append(
                tr(
                    "These are means over {count:,} cells, which range from {least} to {most} kW.",
                    count=int(power.count()), least=figures_of(round(float(power.min()), 4)),
                    most=figures_of(float(power.max())),
                )
            )  # fmt: skip
        elif np.isfinite(year["power_error"]):
            error = figures_of(round(year["power_error"], 4), 2)
            found.append(
                tr("Differences between years give a standard error of {error} kW.", error=error)
            )
        return " ".join([*found, *self.cautions])

    def _numbers(self) -> dict[str, Any]:
        year = self.seasons.loc["ALL"]
        return {
            "turbine": self.turbine.name,
            "rated_power": self.turbine.rated,
            "hub_height": self.hub_height,
            "period": self.period,
            "speed": str(self.definition),
            "daily_means": self.definition.daily,
            "cells": int(self.grid["power"].sel(season="ALL").count()),
            "annual_energy": year["energy"],
            **year.drop("energy").to_dict(),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"seasons": self.seasons.reset_index(), "skipped": self.skipped}
        if self.places.frame.ndim == 1:
            tables["sites"] = self.grid.to_dataframe().reset_index()
        return tables

    def files(self) -> dict[str, bytes]:
        return {"resource.nc": netcdf_bytes(self.grid, self.title)}

    def sections(self) -> list[Section]:
        from earthfit.wind.assessment.report import sections

        return sections(self)
