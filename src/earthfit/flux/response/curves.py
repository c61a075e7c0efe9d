"""Response curves and their slopes, from networks fitted to resampled days."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers
from earthfit.flux.response.sample import Sample
from earthfit.models.network import fit_networks
from earthfit.parallel import run_tasks
from earthfit.validation.bootstrap import INTERVAL, copies, interval

POINTS = 25
LOW_LIGHT = 100.0
SATURATED = 0.1
"""Light saturates where the slope has fallen to this share of that in low light."""

_DETERMINED = 0.95
_BEND = 200.0


@dataclass(frozen=True)
class Responses:
    """Curves by driver and value, the measures of the light response, and what was left free.

    Attributes
    ----------
    apart
        For each driver that others determine, the one that is left out of its networks.
    """

    curves: pd.DataFrame
    light: pd.DataFrame
    apart: dict[str, str]


def fit_responses(
    sample: Sample, repeats: int, hidden: int, seed: int, jobs: int | None
) -> Responses:
    """Average each network's slope over the rows near each value, and sum the slopes to a curve.

    With such accumulated local effects, no network is asked about weather that never occurs, such
    as dry air that is cold.
    """
    free, apart = _independent(sample)
    ensembles = {tuple(free): free}
    for name, rival in apart.items():
        ensembles[(*(other for other in free if other != rival), name)] = [name]
    stretched = {inputs: _stretched(sample, inputs) for inputs in ensembles}
    days, day = np.unique(sample.days, return_inverse=True)
    bins = {name: _bins(sample.x[:, column]) for column, name in enumerate(sample.drivers)}
    dim = sample.x[:, sample.drivers.index(sample.light or sample.drivers[0])] < LOW_LIGHT

    def member(number: int) -> tuple[dict[str, Floats], float, float]:
        rng = np.random.default_rng([seed, number])
        weights = copies(rng, len(days))[day]
        means, low_light = {}, np.nan
        for inputs, shown in ensembles.items():
            (x, stretch), start = stretched[inputs], int(rng.integers(2**31))
            (network,) = fit_networks(x, sample.y, seeds=[start], hidden=hidden, counts=weights)
            slopes = network.slopes(x) * stretch
            for name in shown:
                # The rows keep their resampled weights, and a little more so that no bin is empty.
                own, weight, places = slopes[:, inputs.index(name)], weights + 1e-6, bins[name]
                means[name] = np.bincount(places, own * weight) / np.bincount(places, weight)
                if name == sample.light and dim.sum() >= 10:
                    low_light = np.average(own[dim], weights=weight[dim])
        return means, np.average(sample.y, weights=weights), low_light

    members = run_tasks(member, range(repeats), jobs=jobs, label="Training networks")
    level = np.array([mean for _, mean, _ in members])
    slopes = {name: np.array([means[name] for means, _, _ in members]) for name in sample.drivers}
    curves = {
        name: _curve(sample.x[:, column], bins[name], slopes[name], level)
        for column, name in enumerate(sample.drivers)
    }
    light = pd.DataFrame()
    if sample.light:
        low_light = np.array([slope for _, _, slope in members])
        light = _light_measures(
            curves[sample.light].index.to_numpy(), slopes[sample.light], low_light
        )
    return Responses(pd.concat(curves, names=["driver"]), light, apart)


def _stretched(sample: Sample, inputs: tuple[str, ...]) -> tuple[Floats, Floats]:
    """Return the `inputs` as the networks see them, and their slopes by the drivers."""
    x = sample.x[:, sample.columns(inputs)]
    stretch = np.ones_like(x)
    if sample.light in inputs:
        # A few sigmoids cannot bend as sharply as photosynthesis does in dim light, unless that
        # part of the axis is stretched for them.
        column = inputs.index(sample.light)
        par = np.maximum(x[:, column], 0) + _BEND
        x[:, column], stretch[:, column] = np.log(par), 1 / par
    return x, stretch


def _independent(sample: Sample) -> tuple[list[str], dict[str, str]]:
    """Part the drivers into a free set, and those that a quadratic in that set determines.

    A slope with all else held fixed means nothing for the latter, such as RH beside VPD and Ta.
    """
    scores = (sample.x - sample.x.mean(axis=0)) / sample.x.std(axis=0)
    scores = scores[:: max(len(scores) // 5000, 1)]
    free, apart = [0], {}
    for column in range(1, len(sample.drivers)):
        terms = np.column_stack([np.ones(len(scores)), scores[:, free]])
        first, second = np.triu_indices(terms.shape[1])
        design = terms[:, first] * terms[:, second]
        fitted = design @ np.linalg.lstsq(design, scores[:, column])[0]
        if np.var(fitted - scores[:, column]) < 1 - _DETERMINED and len(scores) > 5 * len(first):
            rival = free[abs(scores[:, column] @ scores[:, free]).argmax()]
            apart[sample.drivers[column]] = sample.drivers[rival]
        else:
            free.append(column)
    return [sample.drivers[column] for column in free], apart


def _bins(values: Floats) -> Integers:
    edges = np.quantile(values, np.linspace(0, 1, POINTS + 1)[1:-1])
    return np.unique(np.searchsorted(edges, values), return_inverse=True)[1]


def _curve(values: Floats, bins: Integers, slopes: Floats, level: Floats) -> pd.DataFrame:
    """Integrate each network's `slopes` (network, bin) to a curve whose mean is its `level`."""
    rows = np.bincount(bins)
    centres = np.bincount(bins, values) / rows
    steps = (slopes[:, 1:] + slopes[:, :-1]) / 2 * np.diff(centres)
    curves = np.column_stack([np.zeros(len(slopes)), steps.cumsum(axis=1)])
    curves += (level - curves @ rows / rows.sum())[:, None]
    names = ["response", "lower", "upper", "derivative", "derivative_lower", "derivative_upper"]
    columns = [curves.mean(axis=0), *interval(curves), slopes.mean(axis=0), *interval(slopes)]
    table = pd.DataFrame(np.transpose(columns), pd.Index(centres, name="value"), names)
    return table.assign(rows=rows)


def _light_measures(par: Floats, slopes: Floats, low_light: Floats) -> pd.DataFrame:
    initial = np.where(np.isnan(low_light), slopes[:, 0], low_light)
    each = np.array(
        [saturation_point(par, own, first) for own, first in zip(slopes, initial, strict=True)]
    )
    # A network whose curve is still rising at the brightest light has its point beyond that.
    bounds = np.quantile(np.nan_to_num(each, nan=np.inf), INTERVAL, method="nearest")
    point = saturation_point(par, slopes.mean(axis=0), initial.mean())
    rows = {
        "quantum_yield": [low_light.mean(), *interval(low_light)],
        "light_saturation": [point, *np.where(np.isinf(bounds), np.nan, bounds)],
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "lower", "upper"])


def saturation_point(par: Floats, slopes: Floats, initial: float) -> float:
    """Return the PAR at which `slopes` first fall to a tenth of `initial`; NaN if they never do.

    >>> saturation_point(np.array([0.0, 1000.0, 2000.0]), np.array([0.05, 0.01, 0.0]), 0.05)
    1500.0
    """
    excess = slopes - SATURATED * initial
    crossings = np.flatnonzero((excess[:-1] > 0) & (excess[1:] <= 0))
    if initial <= 0 or not len(crossings):
        return np.nan
    at = crossings[0]
    return float(np.interp(0, -excess[at : at + 2], par[at : at + 2]))
