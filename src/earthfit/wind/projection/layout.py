"""Estimates as tables, and as CF grids."""

import re
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats, Integers, ratio
from earthfit.wind.averages import row_mean, row_sd
from earthfit.wind.bayes.cases import Estimate
from earthfit.wind.projection.ensemble import AXES, Ensemble
from earthfit.wind.records.cf import described, on_places

# Each statistic's description, and whether it has the variable's unit.
_BY_METHOD = {
    "mean": ("mean of the change in {}", True),
    "sd": ("standard deviation of the change in {}", True),
    "q05": ("5th percentile of the change in {}", True),
    "q50": ("median of the change in {}", True),
    "q95": ("95th percentile of the change in {}", True),
    "p_increase": ("probability that {} increases", False),
    "consensus_q05": ("5th percentile of the models' consensus on the change in {}", True),
    "consensus_q95": ("95th percentile of the models' consensus on the change in {}", True),
    "present_mean": ("posterior mean of present-day {}", True),
    "present_sd": ("posterior standard deviation of present-day {}", True),
    "theta": ("geometric mean of theta for {}", False),
    "beta": ("slope of future on present-day {}", False),
    "ess": ("effective draws for {}", False),
    "rhat": ("split R-hat for {}", False),
    "converged": ("1 where sampling converged for {}", False),
}
_BY_CASE = {
    "observed": ("present-day {} in the reference", True),
    "observed_error": ("standard error of the reference's {}", True),
    "member_mean": ("equally weighted mean of the members' changes in {}", True),
    "member_sd": ("standard deviation of the members' changes in {}", True),
    "members": ("number of members with {}", False),
    "models": ("number of driving models with {}", False),
    "agreement": ("share of driving models that agree on the sign of the change in {}", False),
}
_BY_MEMBER = {
    "present": ("each member's present-day {}", True),
    "change": ("each member's change in {}", True),
    "bias": ("each member's present-day {} less the reference's", True),
}
_BY_BOTH = {
    "convergence": ("each member's change in {} less the pooled mean", True),
    "weight": ("each member's weight for {}", False),
}


def posterior_table(ensemble: Ensemble, estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    """Return a row for each case that has members, and each method."""
    groups, shared = ensemble.groups, _of_cases(ensemble)
    by_method = _by_method(estimates)
    rows = np.flatnonzero(shared["members"])
    columns = {name: values.T[rows].ravel() for name, values in by_method.items()}
    columns |= {name: values[rows].repeat(len(estimates)) for name, values in shared.items()}
    return _labelled(
        groups, rows.repeat(len(estimates)), np.tile(list(estimates), len(rows)), columns
    )


def member_table(ensemble: Ensemble, estimates: Mapping[str, Estimate]) -> pd.DataFrame:
    """Return a row for each case, method and member."""
    known = np.repeat(ensemble.cases.known[:, None], len(estimates), axis=1)
    case, method, member = np.nonzero(known)
    own = {"member": ensemble.members, "model": ensemble.models, **_of_members(ensemble)}
    columns = {name: values[case, member] for name, values in own.items()}
    both = [_of_both(ensemble, found) for found in estimates.values()]
    columns |= {name: np.array([b[name] for b in both])[method, case, member] for name in _BY_BOTH}
    return _labelled(ensemble.groups, case, np.array(list(estimates))[method], columns)


def _labelled(
    groups: pd.DataFrame, rows: Integers, methods: np.ndarray, columns: Mapping[str, np.ndarray]
) -> pd.DataFrame:
    labels = {name: values.to_numpy()[rows] for name, values in groups.items()}
    return pd.DataFrame({"case": labels.pop("case"), "method": methods, **columns, **labels})


def projection_grid(ensemble: Ensemble, estimates: Mapping[str, Estimate]) -> xr.Dataset:
    """Return each statistic as VARIABLE_STATISTIC, by method, member, the labels and the cells."""
    labels = {axis: ensemble.groups[axis].unique().tolist() for axis in AXES}
    frame, variables = ensemble.places.frame, labels.pop("variable")
    units = ensemble.groups.groupby("variable")["unit"].first()
    shape, arrays = (len(variables), *map(len, labels.values()), *frame.shape), {}
    for statistic, (text, has_unit), dims, values in _statistics(ensemble, estimates):
        values = values.reshape(*values.shape[:-1], *shape)
        for index, variable in enumerate(variables):
            attributes = described(text.format(variable), units[variable] if has_unit else "1")
            part = values[(slice(None),) * len(dims) + (index,)]
            name = f"{grid_name(variable, variables)}_{statistic}"
            arrays[name] = xr.Variable((*dims, *labels, *frame.dims), part, attributes)
    # xarray's sel() keeps the word method for itself.
    labels |= {"pooling": list(estimates), "member": ensemble.members[0]}
    grid = on_places(arrays, labels, ensemble.places)
    model = xr.Variable("member", ensemble.models[0], {"long_name": "driving model"})
    seasons = (
        np.moveaxis(ensemble.cases.count.reshape(shape), 3, 0).reshape(shape[3], -1).any(axis=1)
    )
    return grid.assign_coords(model=model).isel(season=seasons)


def grid_name(variable: str, variables: list[str]) -> str:
    """Return a name that NetCDF's conventions allow."""
    names = [re.sub(r"[^A-Za-z\d]+", "_", name).strip("_") for name in variables]
    own = names[variables.index(variable)]
    fit = own[:1].isalpha() and names.count(own) == 1
    return own if fit else f"variable{variables.index(variable) + 1}"


def _statistics(
    ensemble: Ensemble, estimates: Mapping[str, Estimate]
) -> Iterator[tuple[str, tuple[str, bool], tuple[str, ...], np.ndarray]]:
    """Yield each statistic's name, description, leading dimensions and values, with cases last."""
    for name, values in _by_method(estimates).items():
        yield name, _BY_METHOD[name], ("pooling",), values
    for name, values in _of_cases(ensemble).items():
        kind = np.int32 if values.dtype.kind == "i" else float
        yield name, _BY_CASE[name], (), values.astype(kind)
    for name, values in _of_members(ensemble).items():
        yield f"member_{name}", _BY_MEMBER[name], ("member",), values.T.astype(np.float32)
    for name, text in _BY_BOTH.items():
        parts = [_of_both(ensemble, own)[name].T.astype(np.float32) for own in estimates.values()]
        yield f"member_{name}", text, ("pooling", "member"), np.array(parts)


def _by_method(estimates: Mapping[str, Estimate]) -> dict[str, Floats]:
    """Return each statistic that any method has, by method and case."""
    found = [_of_method(own) for own in estimates.values()]
    blank = np.full_like(found[0]["mean"], np.nan)
    return {
        name: np.array([own.get(name, blank) for own in found])
        for name in _BY_METHOD
        if any(name in own for own in found)
    }


def _of_method(own: Estimate) -> dict[str, Floats]:
    q05, _, q50, _, q95 = own["quantiles"].T
    found = own | {"q05": q05, "q50": q50, "q95": q95, "p_increase": own["increase"]}
    return {name: found[name] for name in _BY_METHOD if name in found}


def _of_cases(ensemble: Ensemble) -> dict[str, np.ndarray]:
    cases, votes = ensemble.cases, ensemble.cases.votes()
    agreeing = np.maximum((votes.change > 0).sum(axis=1), (votes.change < 0).sum(axis=1))
    return {
        "observed": np.where(ensemble.referenced, cases.observed, np.nan),
        "observed_error": np.where(ensemble.referenced, cases.error, np.nan),
        "member_mean": row_mean(cases.change),
        "member_sd": row_sd(cases.change),
        "members": cases.count,
        "models": votes.count,
        "agreement": ratio(agreeing, votes.count),
    }


def _of_members(ensemble: Ensemble) -> dict[str, Floats]:
    cases = ensemble.cases
    bias = cases.present - cases.observed[:, None]
    return {"present": cases.present, "change": cases.change, "bias": bias}


def _of_both(ensemble: Ensemble, own: Estimate) -> dict[str, Floats]:
    return {"convergence": ensemble.cases.change - own["mean"][:, None], "weight": own["weights"]}
