"""Pool an ensemble by every method, and hold the result of `project` and `pool`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.errors import InputError
from earthfit.language import tr
from earthfit.report.formats import netcdf_bytes
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.wording import listed
from earthfit.wind.bayes.cases import Estimate
from earthfit.wind.bayes.methods import HEADLINE, Method, estimate, methods
from earthfit.wind.options import ChangeOptions, MethodOptions
from earthfit.wind.projection import finding
from earthfit.wind.projection.check import leave_one_out
from earthfit.wind.projection.ensemble import Ensemble
from earthfit.wind.projection.layout import (
    grid_name,
    member_table,
    posterior_table,
    projection_grid,
)
from earthfit.wind.readers.sources import Sources
from earthfit.wind.records.places import Places


@dataclass(frozen=True)
class Subject:
    """What a job says of its own data.

    Attributes
    ----------
    variable
        The one that the finding is about; the first if None.
    cautions, method
        Sentences for the finding, and for the methods paragraph.
    facts
        Further keys of `summary.json`.
    """

    title: str
    variable: str | None
    cautions: list[str]
    method: list[str]
    facts: dict[str, Any]


@dataclass(frozen=True, repr=False)
class Projection(Result):
    """The distribution of change under each method.

    Attributes
    ----------
    posterior
        A row for each case and method. On a grid, a case is the mean over all cells.
    members
        A row for each case, method and member, with its bias, convergence and weight.
    check
        Each method's coverage and CRPS when driving models are left out in turn.
    grid
        The same as `posterior` and `members`, for each cell; None for a table of changes.
    sampling
        For each method that samples: its cases, how many converged, and the fewest effective draws.
    skipped
        Files and members that were left out.
    """

    posterior: pd.DataFrame
    members: pd.DataFrame
    check: pd.DataFrame
    grid: xr.Dataset | None
    sampling: pd.DataFrame
    skipped: pd.DataFrame
    subject: Subject
    places: Places
    ensemble: Ensemble
    options: ChangeOptions

    @property
    def headline(self) -> pd.Series:
        """The default method's row for the case that the finding is about."""
        rows = self.posterior[self.posterior["method"] == HEADLINE].dropna(subset="q50")
        if self.grid is None:
            return rows.iloc[0]
        variable = self.subject.variable or rows["variable"].iloc[0]
        ranked = rows.assign(own=rows["variable"] == variable, year=rows["season"] == "ALL")
        order = ranked.sort_values(["own", "year", "models", "period"], kind="stable").index
        return rows.loc[order[-1]]

    @property
    def cells(self) -> int:
        """The number of cells behind the headline."""
        if self.grid is None:
            return 1
        members = self.statistic(self.headline, "members").sel(season=self.headline["season"])
        return int((members == members.max()).sum())

    def statistic(self, row: pd.Series, name: str) -> xr.DataArray:
        """Return a statistic from `grid`, for the variable, scenario and period of a `row`."""
        assert self.grid is not None
        variable = grid_name(row["variable"], self.ensemble.groups["variable"].unique().tolist())
        return self.grid[f"{variable}_{name}"].sel(scenario=row["scenario"], period=row["period"])

    def _title(self) -> str:
        return self.subject.title

    def _finding(self) -> str:
        return finding.sentences(self)

    def _numbers(self) -> dict[str, Any]:
        return {
            **self.subject.facts,
            "cases": self.posterior["case"].nunique(),
            "cells": self.cells,
            "headline": self.headline.dropna().to_dict(),
            "check": self.check.set_index("method").to_dict("index"),
            "weighting_has_skill": finding.weighting_has_skill(self.check),
            "sampling": self.sampling.set_index("method").to_dict("index"),
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: getattr(self, name) for name in ("posterior", "members", "check", "skipped")}

    def files(self) -> dict[str, bytes]:
        return {} if self.grid is None else {"projection.nc": netcdf_bytes(self.grid, self.title)}

    def sections(self) -> list[Section]:
        from earthfit.wind.projection.report import sections

        return sections(self)


def pooled(
    command: str, ensemble: Ensemble, subject: Subject, sources: Sources, options: ChangeOptions
) -> Projection:
    """Apply every method to each cell and to the mean over the cells, and check the methods."""
    whole = ensemble.averaged() if ensemble.places.size > 1 else ensemble
    _require_two_models(whole, sources.account.assumptions)
    chosen = methods(options)
    by_cell = _estimates(chosen, ensemble, options)
    overall = by_cell if whole is ensemble else _estimates(chosen, whole, options)
    grid = None if sources.contents.changes else projection_grid(ensemble, by_cell)
    priors = "in the data's unit" if options.native_units else "standardised"
    facts = subject.facts | {"present": options.present, "published_priors": priors}
    return Projection(
        run=sources.run(command, options),
        assumptions=sources.assumptions,
        posterior=posterior_table(whole, overall),
        members=member_table(whole, overall),
        check=leave_one_out(ensemble, chosen, options),
        grid=None if grid is None else grid.assign_attrs(facts),
        sampling=_sampling(by_cell),
        skipped=sources.account.skipped_table().drop_duplicates(),
        subject=subject,
        places=ensemble.places,
        ensemble=whole,
        options=options,
    )


def _estimates(
    chosen: dict[str, Method], ensemble: Ensemble, options: MethodOptions
) -> dict[str, Estimate]:
    return {
        name: estimate(method, ensemble.cases, jobs=options.jobs, label=f"Pooling: {name}")
        for name, method in chosen.items()
    }


def _require_two_models(whole: Ensemble, notes: list[str]) -> None:
    votes = whole.cases.votes().count
    if votes.max() < 2:
        found = listed(whole.models[whole.cases.known]) or "none"
        raise InputError(
            f"Pooling needs two or more driving models in a case, and no case has them (found: "
            f"{found}). Add members, or tell them apart by a column named model or by --member."
        )
    if (votes == 1).any():
        names = listed(whole.groups["case"][votes == 1])
        notes.append(tr("With one driving model, these have no interval: {names}.", names=names))
    if whole.cases.copies().any():
        names = listed(whole.members[whole.cases.copies()])
        notes.append(
            tr("These repeat another member's values, and get no vote: {names}.", names=names)
        )


def _sampling(estimates: dict[str, Estimate]) -> pd.DataFrame:
    rows = [
        (
            name,
            np.isfinite(own["ess"]).sum(),
            int(np.nansum(own["converged"])),
            np.nanmin(own["ess"]),
        )
        for name, own in estimates.items()
        if np.isfinite(own.get("ess", np.nan)).any()
    ]
    return pd.DataFrame(rows, columns=["method", "cases", "converged", "least_ess"])
