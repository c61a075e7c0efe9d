"""The cases of one job with their labels, gathered from members' results or from a table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Self

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats, Mask, ratio
from earthfit.errors import InputError
from earthfit.language import tr
from earthfit.report.wording import listed
from earthfit.wind.bayes.cases import Cases
from earthfit.wind.options import MAX_MEMBERS, MAX_VALUES
from earthfit.wind.readers.changes import LABELS
from earthfit.wind.readers.members import UNNAMED
from earthfit.wind.readers.names import SUMMARIES_NOTE, is_summary
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import SEASONS

AXES = ["variable", "scenario", "period", "season"]
"""What tells the cases of a cell apart, where members are series in time."""


@dataclass(frozen=True)
class Outcome:
    """One member's present values by cell and season, and changes by cell, period and season."""

    name: str
    model: str
    scenario: str
    present: Mapping[str, Floats]
    change: Mapping[str, Floats]


@dataclass(frozen=True)
class Ensemble:
    """Cases, one for each group and cell, in that order.

    Attributes
    ----------
    groups
        Each group's name under `case`, its labels and its unit.
    members, models
        By group and member, their names.
    referenced
        By case, whether it has a reference.
    """

    groups: pd.DataFrame
    places: Places
    cases: Cases
    members: np.ndarray
    models: np.ndarray
    referenced: Mask

    @classmethod
    def of_outcomes(
        cls, outcomes: Sequence[Outcome], reference: Mapping[str, Floats] | None,
        units: Mapping[str, str], periods: Sequence[str], places: Places,
    ) -> Self:  # fmt: skip
        """Gather members. `reference` has each variable, and its `_error`, by cell and season."""
        scenarios = sorted({outcome.scenario for outcome in outcomes})
        slots = list(dict.fromkeys((outcome.name, outcome.model) for outcome in outcomes))
        shape = (len(units), len(scenarios), len(periods), len(SEASONS), places.size)
        present, change = np.full((2, *shape, len(slots)), np.nan)
        observed, error = np.zeros((2, *shape))
        for v, variable in enumerate(units):
            for outcome in (outcome for outcome in outcomes if variable in outcome.present):
                s, m = scenarios.index(outcome.scenario), slots.index((outcome.name, outcome.model))
                present[v, s, ..., m] = outcome.present[variable].T
                change[v, s, ..., m] = outcome.change[variable].transpose(1, 2, 0)
            if reference:
                observed[v], error[v] = reference[variable].T, reference[f"{variable}_error"].T
        groups = pd.DataFrame(product(units, scenarios, periods, SEASONS), columns=AXES)
        names = groups.agg(" ".join, axis=1).str.replace(f" {UNNAMED} ", " ")
        groups = groups.assign(unit=groups["variable"].map(units))
        groups.insert(0, "case", names)
        members, models = np.broadcast_to(np.array(slots).T[:, None], (2, len(groups), len(slots)))
        present, change = present.reshape(-1, len(slots)), change.reshape(-1, len(slots))
        numbers = np.unique(models[0], return_inverse=True)[1]
        cases = Cases.of(present, change, numbers, observed.ravel(), error.ravel())
        referenced = np.full(len(cases), bool(reference))
        return cls(groups, places, cases.self_centred(~referenced), members, models, referenced)

    @classmethod
    def of_table(cls, rows: pd.DataFrame, notes: list[str]) -> Self:
        """Gather rows that `read_changes` gave."""
        labels = [name for name in LABELS if name in rows]
        if rows["source"].nunique() > 1 and not labels:
            rows, labels = rows.assign(case=rows["source"]), ["case"]
        rows = rows.assign(**{name: rows[name].fillna("") for name in labels})
        first, *others = [rows[name] for name in labels] or [pd.Series("all", rows.index)]
        rows["case"] = (first.str.cat(others, " ") if others else first).str.strip()
        rows = _usable(rows, notes)
        by_case = rows.groupby("case", sort=False)
        _require_one_reference(rows, by_case)
        groups = by_case[[*(name for name in labels if name != "case"), "unit"]].first()
        where = by_case.ngroup().to_numpy(), by_case.cumcount().to_numpy()
        check_size(len(groups), int(where[1].max()) + 1)

        def spread(values: pd.Series, blank: object, dtype: type) -> np.ndarray:
            table = np.full((len(groups), where[1].max() + 1), blank, dtype)
            table[where] = values
            return table

        observed, error = by_case[["observed", "observed_error"]].first().to_numpy(float).T
        numbers = by_case["model"].rank(method="dense").to_numpy(int) - 1
        cases = Cases.of(
            spread(rows["present"], np.nan, float), spread(rows["change"], np.nan, float),
            spread(numbers, 0, int), np.nan_to_num(observed), np.nan_to_num(error),
        )  # fmt: skip
        referenced = np.isfinite(observed)
        members, models = (spread(rows[name], "", object) for name in ("member", "model"))
        cases, point = cases.self_centred(~referenced), Places(xr.DataArray(True))
        return cls(groups.reset_index(), point, cases, members, models, referenced)

    def averaged(self) -> "Ensemble":
        """Take each member's mean over the cells, which is then pooled like any other case."""
        cases, shape = self.cases, (len(self.groups), self.places.size, -1)
        known = cases.known.reshape(shape)
        # Members that reach different cells would otherwise be compared over different areas.
        shared = np.asarray((known | ~known.any(axis=1, keepdims=True)).all(axis=2))
        used = known.any(axis=2) & (shared | ~shared.any(axis=1, keepdims=True))
        weights = np.nan_to_num(self.places.areas)[:, None] * used[..., None]

        def mean(values: Floats) -> Floats:
            values = values.reshape(shape)
            total = np.nansum(values * weights, axis=1)
            return ratio(total, (np.isfinite(values) * weights).sum(axis=1))

        model, referenced = cases.model[:: shape[1]], self.referenced[:: shape[1]]
        observed, error = mean(cases.observed)[:, 0], mean(cases.error)[:, 0]
        means = Cases.of(mean(cases.present), mean(cases.change), model, observed, error)
        point = Places(xr.DataArray(True))
        return replace(
            self, places=point, cases=means.self_centred(~referenced), referenced=referenced
        )


def check_size(cases: int, members: int) -> None:
    if members > MAX_MEMBERS:
        raise InputError(
            f"There are {members:,} members in one case, and the limit is {MAX_MEMBERS}. If they "
            "are several cases, tell them apart by a column named case, or by --scenario."
        )
    if cases * members > MAX_VALUES:
        raise InputError(
            f"{cases:,} cases of {members} members pass the limit of {MAX_VALUES:,} values. Split "
            "the job by --region, --scenario or --future."
        )


def _usable(rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop rows that lack a value. The reference may stand on any row of its case."""
    for name in ("observed", "observed_error"):
        given = rows.assign(**{name: rows.get(name, np.nan)})[name]
        rows[name] = given.fillna(given.groupby(rows["case"]).transform("first"))
    summary = rows["member"].isin([name for name in rows["member"].unique() if is_summary(name)])
    if summary.any():
        notes.append(tr(SUMMARIES_NOTE, names=listed(rows["member"][summary])))
        rows = rows[~summary]
    lacking = rows[["present", "change"]].isna().any(axis=1)
    if lacking.all():
        raise InputError("No row of the table has both a present value and a change.")
    if lacking.any():
        notes.append(
            tr(
                "Rows without a present value or a change are left out: {names}.",
                names=listed(rows["member"][lacking]),
            )
        )
    return rows[~lacking]


def _require_one_reference(rows: pd.DataFrame, by_case: pd.api.typing.DataFrameGroupBy) -> None:
    counts = by_case[["observed", "observed_error", "unit"]].nunique()
    for case, name in counts.stack().loc[lambda count: count > 1].index[:1]:
        raise InputError(
            f"The case {case!r} has more than one {name}. Give each case one, and tell cases apart "
            "by a column named case."
        )
    for case in rows["case"][rows["observed"].notna() & rows["observed_error"].isna()][:1]:
        raise InputError(f"The case {case!r} has no observed_error. Give its standard error.")
