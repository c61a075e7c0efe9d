"""What changes slowly in a series: its level, and the size of its swings."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from earthfit.arrays import Floats

_STRETCHES = 16
_FEWEST_IN_STRETCH = 50


def slow_part(values: Floats, periods: Iterable[float] = ()) -> Floats:
    """Fit a cubic in time, which holds a rise or a single swing, and sinusoids of `periods`."""
    basis, inverse = _basis(len(values), tuple(periods))
    return basis @ (inverse @ values)


# Every surrogate of a series asks for the same one.
@lru_cache(maxsize=1)
def _basis(size: int, periods: tuple[float, ...]) -> tuple[Floats, Floats]:
    angles = [2 * np.pi * np.arange(size) / period for period in periods]
    cubic = np.polynomial.legendre.legvander(np.linspace(-1, 1, size), 3)
    basis = np.column_stack([cubic, *map(np.sin, angles), *map(np.cos, angles)])
    return basis, np.linalg.pinv(basis.T @ basis) @ basis.T


def envelope(rest: Floats) -> Floats:
    """Return the local size of a series' steps, with a mean square of 1.

    A reconstruction varies less where it has fewer records. Noise of even size would pass that
    off as a cycle, or as a link to another series that does the same.

    >>> steps = np.tile([1.0, -1.0], 500) * np.repeat([1, 7], 500)
    >>> envelope(steps)[[0, -1]].round(2)
    array([0.2, 1.4])
    """
    power = np.diff(rest) ** 2
    power = np.append(power[0], power)
    reach = max(len(rest) // _STRETCHES, _FEWEST_IN_STRETCH) // 2
    time = np.arange(len(rest))
    first, last = np.maximum(time - reach, 0), np.minimum(time + reach + 1, len(rest))
    for _ in range(2):
        totals = np.append(0, np.cumsum(power))
        power = (totals[last] - totals[first]) / (last - first)
    # A stretch that was filled in, or stands still, must not be divided by zero.
    return np.sqrt(np.maximum(power / power.mean(), 0.01)) if power.any() else np.ones(len(rest))
