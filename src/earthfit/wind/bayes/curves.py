"""Distributions as tables: rows of x, the mass below x and the density at x."""

import numpy as np
from numba.extending import register_jitable

from earthfit.arrays import Floats, Integers
from earthfit.wind._vector import kernel


def read_off(
    tables: Floats, spans: Integers, shares: Floats, levels: Floats, zero: Floats
) -> tuple[Floats, Floats]:
    """Return each case's quantiles at `levels`, and its probability above `zero`.

    The tables lie side by side. A case is a mixture of them: `spans` has their first and last
    columns by case and part, and `shares` their weights.
    """
    ends = tables[0, spans]
    reach = np.column_stack([ends.min(axis=(1, 2)), ends.max(axis=(1, 2))])
    totals = (tables[1, spans[..., 1]] * shares).sum(axis=1, keepdims=True)
    quantiles, below = np.empty((len(zero), len(levels))), np.empty(len(zero))
    _invert(tables, spans, shares / totals, reach, levels, zero, quantiles, below)
    return quantiles, np.clip(1 - below, 0, 1)


@kernel
def _invert(
    tables: Floats, spans: Integers, shares: Floats, reach: Floats, levels: Floats, zero: Floats,
    quantiles: Floats, below_zero: Floats,
) -> None:  # fmt: skip
    for case in range(len(zero)):
        below_zero[case] = _mass_below(tables, spans, shares, case, zero[case])
        for index in range(len(levels)):
            low, high, below, above = reach[case, 0], reach[case, 1], 0.0, 1.0
            for _ in range(200):
                middle = (low + high) / 2
                mass = _mass_below(tables, spans, shares, case, middle)
                if mass < levels[index]:
                    low, below = middle, mass
                else:
                    high, above = middle, mass
                if above - below < 1e-3:
                    break
            quantiles[case, index] = low + (high - low) * (levels[index] - below) / (above - below)


@register_jitable(error_model="numpy")
def _mass_below(tables: Floats, spans: Integers, shares: Floats, case: int, x: float) -> float:
    """Interpolate each table by cubic Hermite polynomials, and add them up."""
    total = 0.0
    for part in range(shares.shape[1]):
        low, high, share = spans[case, part, 0], spans[case, part, 1], shares[case, part]
        if x >= tables[0, high]:
            total += share * tables[1, high]
        elif share > 0 and x > tables[0, low]:
            while high - low > 1:
                middle = (low + high) >> 1
                if tables[0, middle] > x:
                    high = middle
                else:
                    low = middle
            width, rise = tables[0, high] - tables[0, low], tables[1, high] - tables[1, low]
            t = (x - tables[0, low]) / width
            bend = (width * tables[2, low] - rise) * (1 - t) - (width * tables[2, high] - rise) * t
            total += share * (tables[1, low] + t * (rise + (1 - t) * bend))
    return total
