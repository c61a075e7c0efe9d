"""Means and spreads that give NaN, and no warning, where there is nothing to average."""

import numpy as np

from earthfit.arrays import Floats, ratio


def row_mean(values: Floats) -> Floats:
    """Average the finite values along the last axis; NaN where there are none."""
    return ratio(np.nansum(values, axis=-1), np.isfinite(values).sum(axis=-1))


def row_sd(values: Floats) -> Floats:
    """Return the sample standard deviation of the finite values along the last axis."""
    squares = np.nansum((values - row_mean(values)[..., None]) ** 2, axis=-1)
    return np.sqrt(ratio(squares, np.isfinite(values).sum(axis=-1) - 1))
