"""Fit one curve to each of many moving windows at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from earthfit.arrays import Floats, Integers, Mask, known_quantiles

Misfit = Callable[[Floats, Integers], tuple[Floats, Floats]]
"""From parameters (window, parameter) and the windows' numbers, to the residuals (window, point)
and their derivatives (window, parameter, point)."""

_STEPS, _TOLERANCE = 60, 1e-7


@dataclass(frozen=True)
class Windows:
    """The rows in each window, padded to one length. `inside` is false for the padding."""

    rows: Integers
    inside: Mask

    @classmethod
    def between(cls, usable: Mask, first: Integers, last: Integers) -> Self:
        """Gather the `usable` rows from each `first` up to, but without, each `last`."""
        rows = np.flatnonzero(usable)
        starts, ends = np.searchsorted(rows, first), np.searchsorted(rows, last)
        places = starts[:, None] + np.arange((ends - starts).max(initial=1))
        return cls(np.append(rows, 0)[np.minimum(places, len(rows))], places < ends[:, None])

    def __getitem__(self, chosen: Mask) -> "Windows":
        return Windows(self.rows[chosen], self.inside[chosen])

    @property
    def sizes(self) -> Integers:
        return self.inside.sum(axis=1)

    def of(self, values: Floats) -> Floats:
        """Return (window, point), with zero as the padding."""
        return np.where(self.inside, values[self.rows], 0.0)

    def quantiles(self, points: Floats, *shares: float) -> Floats:
        """Return (share, window) of `points`, which is (window, point)."""
        return known_quantiles(np.where(self.inside, points, np.nan), shares).T

    def spread(self, values: Floats) -> Floats:
        lowest, highest = self.quantiles(self.of(values), 0, 1)
        return highest - lowest


def least_squares(misfit: Misfit, start: Floats) -> tuple[Floats, Floats, Floats]:
    """Minimise each window's squared residuals by Levenberg and Marquardt's method.

    Return the parameters, the sum of squares, and each parameter's variance for unit errors.
    """

    def assess(parameters: Floats, windows: Integers) -> tuple[Floats, Floats, Floats]:
        residuals, slopes = misfit(parameters, windows)
        gradient = (slopes @ residuals[..., None])[..., 0]
        return (residuals**2).sum(axis=1), gradient, slopes @ slopes.transpose(0, 2, 1)

    best, active, eye = start.copy(), np.arange(len(start)), np.eye(start.shape[1])
    damping = np.full(len(start), 1e-3)
    # A trial step may overflow. It then costs more than the last, and is not taken.
    with np.errstate(all="ignore"):
        cost, gradient, curvature = assess(best, active)
        for _ in range(_STEPS):
            damped = curvature[active] * (1 + damping[active, None, None] * eye) + 1e-12 * eye
            trial = best[active] - np.linalg.solve(damped, gradient[active, :, None])[..., 0]
            new_cost, new_gradient, new_curvature = assess(trial, active)
            settled = abs(cost[active] - new_cost) <= _TOLERANCE * cost[active]
            better = (new_cost < cost[active]) & np.isfinite(new_curvature).all(axis=(1, 2))
            moved = active[better]
            best[moved], cost[moved] = trial[better], new_cost[better]
            gradient[moved], curvature[moved] = new_gradient[better], new_curvature[better]
            damping[active] = np.maximum(damping[active] * np.where(better, 0.2, 8), 1e-9)
            active = active[~settled]
            if not len(active):
                break
        covariance = np.linalg.inv(curvature * (1 + 1e-12 * eye) + 1e-30 * eye)
    return best, cost, np.diagonal(covariance, axis1=1, axis2=2)
