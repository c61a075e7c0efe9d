"""Series that look like the target but cannot be related to the predictors."""

import numpy as np

from earthfit.arrays import Floats, Integers
from earthfit.validation.series import lag1_autocorrelation, redden, straight_line

_MOST_PERSISTENCE = 0.99


def trend_ar1_surrogates(time: Integers, series: Floats, count: int, *, seed: int) -> Floats:
    """Keep the linear trend of `series`, and redraw the rest as red noise.

    Phase-randomised surrogates lose the trend, so predictors that merely trend as well would
    look skilful beside them. The lag-1 autocorrelation of a short, detrended series is biased
    low by about (2 + 4 phi) / n; that is added back.

    Parameters
    ----------
    time
        Increasing whole time steps, shape (n,). Steps may be missing.
    series
        Values at those steps, shape (n,).
    count
        Number of surrogates. The first ones do not change when more are asked for.

    Returns
    -------
    An array of shape (count, n). Each row has the series' own trend and residual variance.
    """
    steps = time.astype(np.float64)
    trend = straight_line(steps, series, steps)
    residual = series - trend
    size = len(series)
    estimate = (size * lag1_autocorrelation(residual) + 2) / (size - 5)
    persistence = np.clip(estimate, -_MOST_PERSISTENCE, _MOST_PERSISTENCE)

    white = np.random.default_rng(seed).standard_normal((count, size))
    noise = redden(white, persistence ** np.diff(time, prepend=time[0]))
    for draw in noise:
        draw -= straight_line(steps, draw, steps)
    return trend + noise * residual.std() / noise.std(axis=1, keepdims=True)


def surrogate_p_value(observed: float, null: Floats) -> float:
    """Return the chance of a score at least as high as `observed` among the `null` scores.

    The observed score counts as one of the draws, so the p-value is never zero.

    >>> surrogate_p_value(0.3, np.array([0.1, 0.4, -0.2]))
    0.5
    """
    return (1 + int(np.sum(null >= observed))) / (1 + len(null))
