"""The sums from which Weibull fits, and their jackknife, follow."""

import math

import numpy as np

from earthfit.arrays import Floats, Integers
from earthfit.wind._vector import careful_kernel, exp, kernel, log

TERMS = 8
"""Steps with a value, steps above calm, the sums of u and of y = log u - centre, and those of
y^j exp(k y) for j from 0 to 3."""

_MOST_SHAPE = 200.0


@careful_kernel
def fit_sums(
    speeds: np.ndarray, order: Integers, edges: Integers, calm: float, sums: Floats,
    shapes: Floats, centres: Floats,
) -> None:  # fmt: skip
    """Find each cell's shape nearly, for four seasons and the year, and the sums at that shape.

    `order` sorts the times by season and year, and `edges` parts them. `sums` is
    (cell, 5, year, term).
    """
    years, y, ends = sums.shape[2], np.empty(len(order)), np.zeros(len(edges), np.int64)
    for cell in range(len(speeds)):
        row, own, kept = speeds[cell], sums[cell], 0
        for part in range(len(edges) - 1):
            valid = 0
            for index in order[edges[part] : edges[part + 1]]:
                y[kept] = row[index]
                valid += y[kept] >= 0
                kept += y[kept] > calm
            ends[part + 1] = kept
            own[part // years, part % years, 0] = valid
            own[4, part % years, 0] += valid
        centres[cell] = _centre_logs(y, ends, own)
        for season in range(5):
            first, last = (season, season + 1) if season < 4 else (0, 4)
            shapes[cell, season] = _newton(y, ends[first * years : last * years + 1], own[season])


@kernel
def _centre_logs(y: Floats, ends: Integers, sums: Floats) -> float:
    years, kept = sums.shape[1], y[: ends[-1]]
    for part in range(len(ends) - 1):
        values, total = y[ends[part] : ends[part + 1]], 0.0
        for j in range(len(values)):
            total += values[j]
        sums[part // years, part % years, 2] = total
        sums[4, part % years, 2] += total
    centre = 0.0
    for j in range(len(kept)):
        kept[j] = log(kept[j])
        centre += kept[j]
    centre /= max(len(kept), 1)
    for j in range(len(kept)):
        kept[j] -= centre
    return centre


@kernel
def _newton(y: Floats, ends: Integers, sums: Floats) -> float:
    """Return the shape to a few parts in a thousand, or 0 if the speeds hardly vary."""
    values, first, second = y[ends[0] : ends[-1]], 0.0, 0.0
    for j in range(len(values)):
        first, second = first + values[j], second + values[j] ** 2
    mean = first / max(len(values), 1)
    variance = second / max(len(values), 1) - mean**2
    shape = 1.2825 / math.sqrt(max(variance, 1e-12))
    for _ in range(60):
        _tilt(y, ends, min(shape, _MOST_SHAPE), sums)
        if shape > _MOST_SHAPE:
            break
        s0, s1, s2 = 0.0, 0.0, 0.0
        for year in range(len(sums)):
            s0, s1, s2 = s0 + sums[year, 4], s1 + sums[year, 5], s2 + sums[year, 6]
        tilted = s1 / s0
        step = (1 / shape + mean - tilted) / (s2 / s0 - tilted**2 + 1 / shape**2)
        if abs(step) < 4e-3 * shape:
            return shape
        shape += min(max(step, -shape / 2), shape)
    return 0.0


@kernel
def _tilt(y: Floats, ends: Integers, shape: float, sums: Floats) -> None:
    years = len(sums)
    for part in range(len(ends) - 1):
        values, own = y[ends[part] : ends[part + 1]], sums[part % years]
        plain, s0, s1, s2, s3 = 0.0, 0.0, 0.0, 0.0, 0.0
        for j in range(len(values)):
            value = values[j]
            weight = exp(shape * value)
            plain, s0, s1 = plain + value, s0 + weight, s1 + weight * value
            s2, s3 = s2 + weight * value**2, s3 + weight * value**3
        earlier = 1.0 if part >= years else 0.0
        own[1], own[3] = own[1] * earlier + len(values), own[3] * earlier + plain
        own[4], own[5] = own[4] * earlier + s0, own[5] * earlier + s1
        own[6], own[7] = own[6] * earlier + s2, own[7] * earlier + s3
