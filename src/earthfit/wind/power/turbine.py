"""A turbine's power curves, and their mean under a Weibull distribution."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from earthfit.arrays import Floats, Integers

STANDARD_DENSITY = 1.225
HOURS_PER_YEAR = 8766


@dataclass(frozen=True)
class Curve:
    """Power in kW: linear between the speeds in m/s, and zero outside them."""

    speed: Floats
    power: Floats
    density: float = STANDARD_DENSITY

    def at(self, speed: Floats) -> Floats:
        return np.interp(speed, self.speed, self.power, left=0, right=0)

    def mean(self, scale: Floats, shape: Floats) -> Floats:
        """Integrate the curve exactly against Weibull distributions.

        By parts, each jump counts with the probability of exceeding its speed, and each bend with
        the mean excess over its speed, which is an incomplete gamma function.

        >>> flat = Curve(np.array([0.0, 8.0]), np.array([100.0, 100.0]))
        >>> flat.mean(np.array([8.0]), np.array([2.0])).round(2)  # 100 (1 - 1/e)
        array([63.21])
        """
        slopes = np.diff(self.power) / np.diff(self.speed)
        bends = np.diff(slopes, prepend=0, append=0)
        excess = np.zeros(np.broadcast(scale, shape).shape)
        with np.errstate(over="ignore"):
            for speed, bend in zip(self.speed[bends != 0], bends[bends != 0], strict=True):
                excess += bend * special.gammaincc(1 / shape, (speed / scale) ** shape)
            first, last = (np.exp(-((self.speed[end] / scale) ** shape)) for end in (0, -1))
        jumps = self.power[0] * first - self.power[-1] * last
        return jumps + excess * scale * special.gamma(1 + 1 / shape)

    def between(self, cut_in: float, cut_out: float) -> "Curve":
        """Stop the turbine outside two speeds."""
        low, high = max(cut_in, self.speed[0]), min(cut_out, self.speed[-1])
        speed = np.unique(np.clip(self.speed, low, high))
        return replace(self, speed=speed, power=self.at(speed))


@dataclass(frozen=True)
class Turbine:
    """A name, and a curve for each air density; the first is that nearest to the standard."""

    name: str
    format: str
    curves: list[Curve]
    hub_height: float | None = None
    states_cut_out: bool = False

    @property
    def rated(self) -> float:
        return float(self.curves[0].power.max())

    def stopping_at(self, cut_out: float) -> "Turbine":
        """Cut the curves short at `cut_out`, or hold their last power until then."""
        curves = []
        for curve in self.curves:
            end = np.flatnonzero(curve.power > 0)[-1] + 1
            speed = np.append(curve.speed[:end], max(cut_out, curve.speed[-1]) + 1)
            power = np.append(curve.power[:end], curve.power[end - 1])
            curves.append(Curve(speed, power, curve.density).between(0, cut_out))
        return replace(self, curves=curves)

    def for_density(self, density: Floats) -> tuple[Integers, Floats]:
        """Return the curve of the nearest density, and the factor on speed for the remainder."""
        own = np.array([curve.density for curve in self.curves])
        nearest = abs(np.nan_to_num(density)[..., None] - own).argmin(axis=-1)
        return nearest, np.cbrt(density / own[nearest])

    def mean_power(self, scale: Floats, shape: Floats, density: Floats) -> Floats:
        """Return the mean power in kW. The arguments have one shape."""
        nearest, factor = self.for_density(density)
        power = np.full(scale.shape, np.nan)
        for index in np.unique(nearest):
            chosen = (nearest == index) & np.isfinite(scale * factor)
            power[chosen] = self.curves[index].mean((scale * factor)[chosen], shape[chosen])
        return power
