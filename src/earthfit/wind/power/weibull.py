"""Maximum-likelihood Weibull fits by season, with calms set apart and a jackknife over years."""

import numpy as np

from earthfit.arrays import Floats, Integers
from earthfit.wind.averages import ratio, row_mean
from earthfit.wind.power import _kernels
from earthfit.wind.records.series import DAY, YEAR, season_of

LEAST_VALUES = 20
LEAST_YEARS = 3
"""For a jackknife."""
_ZERO_RUN_DAYS = 10
"""So long a run of exact zeros is a gap that was filled, not a calm."""
_STUCK_STEPS = 24
"""Any other value that lasts so many steps, and a day, is a frozen sensor or a filled gap."""


def fit_weibull(
    speeds: np.ndarray, ticks: Integers, *, calm: float = 0.0, jackknife: bool = False
) -> dict[str, Floats]:
    """Fit speeds by cell and time, for DJF, MAM, JJA, SON and the whole year.

    Returns scale, shape, calm (its share), mean and count, by cell and season. `jackknife` adds
    the covariance of the first three, from leaving out each year in turn.
    """
    years, year = np.unique(ticks // YEAR, return_inverse=True)
    part = season_of(ticks) * len(years) + year
    order = np.argsort(part, kind="stable")
    edges = np.searchsorted(part[order], np.arange(4 * len(years) + 1))
    sums = np.zeros((len(speeds), 5, len(years), _kernels.TERMS))
    shapes, centres = np.empty((len(speeds), 5)), np.empty((len(speeds), 1))
    speeds = np.ascontiguousarray(speeds, np.float32)
    # A threshold of 0.3 must take in a speed of 0.3 that has single precision.
    threshold = float(np.float32(calm))
    _kernels.fit_sums(
        speeds, order.astype(np.uint32), edges, threshold, sums, shapes, centres[:, 0]
    )

    total = sums.sum(axis=2)
    shapes[(shapes == 0) | (total[..., 1] < LEAST_VALUES)] = np.nan
    scale, shape, calms = _solve(total, shapes, centres)
    count = total[..., 0]
    fit = {
        "scale": scale,
        "shape": shape,
        "calm": calms,
        "mean": ratio(total[..., 2], count),
        "count": count,
    }
    if jackknife:
        others = np.where(sums[..., :1] > 0, total[:, :, None] - sums, np.nan)
        fit["covariance"] = _covariance(_solve(others, shapes[..., None], centres[..., None]))
    return fit


def drop_flat_runs(speeds: np.ndarray, step: int) -> Floats:
    """Make long runs of one value missing, in place. Return their number of steps, by cell."""
    zeros, stuck = _ZERO_RUN_DAYS * DAY // step, max(DAY // step, _STUCK_STEPS)
    least, same = min(zeros, stuck), speeds[:, 1:] == speeds[:, :-1]
    dropped = np.zeros(len(speeds))
    for cell in np.flatnonzero(np.count_nonzero(same, axis=1) >= least - 1):
        edges = np.flatnonzero(np.diff(same[cell], prepend=False, append=False))
        starts, ends = edges[::2], edges[1::2] + 1
        long = ends - starts >= np.where(speeds[cell, starts] == 0, zeros, stuck)
        for start, end in zip(starts[long], ends[long], strict=True):
            speeds[cell, start:end] = np.nan
            dropped[cell] += end - start
    return dropped


def _solve(sums: Floats, near: Floats, centre: Floats) -> Floats:
    """Finish the fit from sums taken at a shape `near` the answer, by their Taylor series."""
    valid, windy, _, plain, s0, s1, s2, s3 = np.moveaxis(sums, -1, 0)
    s0 = np.where(windy > 1, s0, np.nan)
    first, raw_second = ratio(s1, s0), ratio(s2, s0)
    second = raw_second - first**2
    third = ratio(s3, s0) - 3 * first * raw_second + 2 * first**3
    gap, step = first - ratio(plain, windy), np.zeros_like(s0)
    for _ in range(4):
        score = gap + step * (second + step * third / 2) - 1 / (near + step)
        slope = np.maximum(second + step * third, 0) + 1 / (near + step) ** 2
        step = np.clip(step - score / slope, -near / 2, near)
    growth = step * (first + step * (second / 2 + step * third / 6))
    scale = np.exp(
        centre + (np.log(ratio(np.where(s0 > 0, s0, np.nan), windy)) + growth) / (near + step)
    )
    return np.array([scale, near + step, 1 - ratio(windy, valid)])


def _covariance(replicates: Floats) -> Floats:
    """Take (parameter, cell, season, year) to (cell, season, parameter, parameter)."""
    replicates = np.where(np.isfinite(replicates[0]), replicates, np.nan)
    years = np.isfinite(replicates[0]).sum(axis=-1)
    spread = np.nan_to_num(replicates - row_mean(replicates)[..., None])
    factor = np.where(years >= LEAST_YEARS, ratio(years - 1, years), np.nan)
    return np.einsum("pcsy,qcsy,cs->cspq", spread, spread, factor)
