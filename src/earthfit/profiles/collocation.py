"""Match profiles to a reference: the job and its result."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import xarray as xr

from earthfit.errors import InputError
from earthfit.io.inputs import Data, Inputs
from earthfit.language import mark, tr
from earthfit.profiles.cells import Cells
from earthfit.profiles.differences import bias_grid, bias_table
from earthfit.profiles.losses import Losses, counted_points, counted_profiles
from earthfit.profiles.options import STANDARD_LEVELS, CollocateOptions
from earthfit.profiles.readers import COLUMNS, IN_A_GAP, Profiles, read_profiles, single_kind
from earthfit.profiles.reference import Reference
from earthfit.profiles.reference.mosaic import Outcome
from earthfit.report.formats import netcdf_bytes
from earthfit.report.inspection import tally
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.runs import Run
from earthfit.report.wording import condensed, number, with_interval

_KINDS = {
    "dry": mark("Dry temperature"),
    "moist": mark("Moist temperature"),
    "sonde": mark("Radiosonde"),
    "": mark("Profile"),
}
_MOIST_BELOW = 250
"""hPa. Lower down, water vapour makes a dry temperature too cold."""


@dataclass(frozen=True, repr=False)
class Collocation(Result):
    """Profiles beside the reference.

    Attributes
    ----------
    pairs
        profile, time (UTC), latitude, longitude, pressure (hPa), temperature and reference (K),
        height (m) and kind.
    bias
        The mean and sd of profile minus reference: in all, and by level, latitude and month.
    grid
        The same by level and cell.
    losses
        What was left out, by reason.
    extent
        The reference's least and greatest time, pressure, latitude and longitude.
    """

    pairs: pd.DataFrame
    bias: pd.DataFrame
    grid: xr.Dataset
    losses: Losses
    kind: str
    extent: pd.DataFrame

    def _title(self) -> str:
        first, last = self.pairs["time"].agg(["min", "max"])
        return tr(
            "Profiles against the reference, {first:%Y-%m-%d} to {last:%Y-%m-%d}",
            first=first,
            last=last,
        )

    def _finding(self) -> str:
        overall, levels = self.bias.iloc[0], self.bias[self.bias["by"] == "level"]
        points, profiles = len(self.pairs), self.pairs["profile"].nunique()
        values = {
            "points": counted_points(points),
            "profiles": counted_profiles(profiles),
            "kind": tr(_KINDS[self.kind]),
            "mean": with_interval(overall["bias"], overall["lower"], overall["upper"]),
            "sd": number(overall["sd"]),
        }
        lines = [tr("Matched {points} of {profiles}.", **values), *self.losses.sentences]
        lines.append(
            tr("{kind} minus reference is {mean} K.", **values)
            if points == 1
            else tr(
                "{kind} minus reference averages {mean} K, with a standard deviation of {sd} K.",
                **values,
            )
        )
        if len(levels) > 1:
            worst = levels.loc[levels["bias"].abs().idxmax()]
            values = {"level": f"{worst['pressure']:g}", "bias": number(worst["bias"])}
            lines.append(tr("The bias is largest at {level} hPa: {bias} K.", **values))
        if self.kind == "dry" and self.pairs["pressure"].max() > _MOIST_BELOW:
            lines.append(
                tr(
                    "Below the {level} hPa level, dry temperatures read too cold because they "
                    "ignore water vapour.",
                    level=_MOIST_BELOW,
                )
            )
        return " ".join(lines)

    def _numbers(self) -> dict[str, Any]:
        statistics = ["pairs", "bias", "lower", "upper", "sd"]
        levels = self.bias.loc[self.bias["by"] == "level", ["pressure", *statistics]]
        return {
            "kind": self.kind or None,
            "profiles": self.pairs["profile"].nunique(),
            **self.bias[statistics].head(1).to_dict("records")[0],
            "levels": levels.to_dict("records"),
            "dropped": self.losses.summary,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"pairs": self.pairs, "bias": self.bias, **self.losses.tables()}

    def files(self) -> dict[str, bytes]:
        return {"grid.nc": netcdf_bytes(self.grid, self.title)}

    def sections(self) -> list[Section]:
        from earthfit.profiles.reports.collocation import sections

        return sections(self)


@CollocateOptions.job
def collocate(
    files: Data | Iterable[Data], reference: Data | Iterable[Data], **options: Any
) -> Collocation:
    """Match temperature profiles to a reanalysis, at each level's tangent point.

    A point outside the reference's domain, period or levels, or in a gap of its times, is dropped
    and counted. The reference is never loaded whole, and each of its chunks is read at most once.

    Parameters
    ----------
    files
        Occultation files, IGRA2 soundings or tables: paths, folders, globs or archives, or pandas
        or xarray objects.
    reference
        Temperature on pressure levels: NetCDF, GRIB or Zarr, or xarray objects.

    Examples
    --------
    >>> from earthfit.profiles.simulate import simulated_pairs, simulated_reference
    >>> profiles = simulated_pairs(profiles=100, days=10).drop(columns="reference")
    >>> result = collocate(profiles, simulated_reference(days=10), level=150)
    >>> len(result.pairs), round(result.summary["sd"])
    (100, 1)
    """
    settings = CollocateOptions.resolve(options)
    given = {"files": files, "reference": reference}
    inputs = {name: Inputs.of(data, gridded=True) for name, data in given.items()}
    grids = Reference.open(inputs["reference"], settings)
    levels = settings.level or grids.default_levels()
    found = read_profiles(
        inputs["files"], settings, levels, tables="profiles" if settings.level else "points"
    )
    found.require_some()
    kind = single_kind(found.used)
    # Arrow would keep the memory that a table's text took, which the chunks now need.
    pa.default_memory_pool().release_unused()
    values, outcomes = grids.sample(found.rows)
    counts = np.bincount(outcomes, minlength=len(Outcome))
    lost = {Outcome(code).reason: int(count) for code, count in enumerate(counts[:-1]) if count}
    if not counts[Outcome.MATCHED]:
        raise InputError(_explain_mismatch(found, grids, lost))
    pairs = found.rows.assign(reference=values.round(5))[outcomes == Outcome.MATCHED]
    pairs = pairs[[*COLUMNS[:6], "reference", *COLUMNS[6:]]].reset_index(drop=True)
    return Collocation(
        assumptions=condensed(
            [*_about_levels(pairs, grids), *grids.assumptions, *found.assumptions]
        ),
        pairs=pairs,
        bias=bias_table(pairs, seed=settings.seed),
        grid=bias_grid(pairs, Cells()),
        losses=Losses.of(found, lost, grids.skipped),
        kind=kind,
        extent=grids.extent(),
        run=Run.record("profiles collocate", settings, inputs),
    )


def _about_levels(pairs: pd.DataFrame, grids: Reference) -> list[str]:
    lines = []
    usual = grids.default_levels()
    unused = [level for level in STANDARD_LEVELS if level not in usual]
    if unused and not grids.options.level and pairs["pressure"].isin(usual).all():
        lines.append(
            tr(
                "The reference does not cover these standard levels: {levels}.",
                levels=_listed(unused),
            )
        )
    between = np.setdiff1d(pairs["pressure"].unique().round(4), grids.pressures.round(4))
    if len(between):
        lines.append(
            tr(
                "The reference is interpolated in log pressure to {levels}.",
                levels=_listed(between[::-1]),
            )
        )
    return lines


def _listed(levels: Iterable[float]) -> str:
    names = [f"{level:g}" for level in levels]
    return ", ".join(names if len(names) <= 16 else [*names[:3], "...", names[-1]]) + " hPa"


def _explain_mismatch(found: Profiles, grids: Reference, lost: dict[str, int]) -> str:
    def in_words(places: pd.DataFrame) -> str:
        time, north, east = (
            places[n].agg(["min", "max"]) for n in ("time", "latitude", "longitude")
        )
        return (
            f"{time['min']:%Y-%m-%d %H:%M} to {time['max']:%Y-%m-%d %H:%M} UTC, latitudes "
            f"{north['min']:.5g} to {north['max']:.5g}, longitudes {east['min']:.5g} to "
            f"{east['max']:.5g}"
        )

    hints = {
        IN_A_GAP: " To interpolate across a profile's gaps, raise --max-gap.",
        Outcome.IN_A_LEVEL_GAP.reason: " Download the levels that you match at or, to interpolate "
        "between levels so far apart, raise --max-gap.",
        Outcome.IN_A_TIME_GAP.reason: " To interpolate across time gaps, raise --max-interval.",
        Outcome.NO_VALUE_IN_THE_REFERENCE.reason: " There the reference has gaps, or values that "
        "are no temperatures in the unit that it states.",
    }
    causes = dict(+found.missed) | lost
    return (
        f"No point could be matched ({tally(causes)}). The profiles cover {in_words(found.used)}. "
        f"The reference covers {in_words(grids.extent())}, {grids.pressures[-1]:g} to "
        f"{grids.pressures[0]:g} hPa.{''.join(hints.get(cause, '') for cause in causes)}"
    )
