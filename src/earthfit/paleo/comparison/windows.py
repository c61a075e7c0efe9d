"""Statistics of every window of successive values, along the last axis."""

import numpy as np

from earthfit.arrays import Floats


def running_mean(values: Floats, width: int) -> Floats:
    """Average each whole window; there are none if the series is shorter.

    >>> running_mean(np.array([1.0, 2, 6, 7]), 3)
    array([3., 5.])
    """
    totals = np.cumulative_sum(values, axis=-1, include_initial=True)
    return (totals[..., width:] - totals[..., :-width]) / width


def running_slope(values: Floats, width: int) -> Floats:
    """Fit a line to each window, and return its rise in one step.

    >>> running_slope(np.array([0.0, 2, 4, 0]), 3)
    array([ 2., -1.])
    """
    time = np.arange(width) - (width - 1) / 2
    return np.correlate(values - values.mean(), time) / (time @ time)


def running_correlation(first: Floats, second: Floats, width: int) -> Floats:
    """Correlate two standardised series in each window; NaN where either is flat."""
    means = running_mean(np.array([first, second, first**2, second**2, first * second]), width)
    spreads = means[2:4] - means[:2] ** 2
    spreads[spreads < 1e-10] = np.nan
    return np.clip((means[4] - means[0] * means[1]) / np.sqrt(spreads.prod(axis=0)), -1, 1)
