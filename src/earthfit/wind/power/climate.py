"""A source's wind climate at the hub, and the turbine's power in it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats
from earthfit.language import mark, tr
from earthfit.wind.options import PowerOptions
from earthfit.wind.power.air import USUAL_SHEAR, density_at, has_air, shear_between
from earthfit.wind.power.speeds import Wind
from earthfit.wind.power.turbine import Turbine
from earthfit.wind.power.weibull import drop_flat_runs, fit_weibull
from earthfit.wind.readers.members import Member
from earthfit.wind.records.chunks import Summary
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import coverage, within

QUANTITY_UNITS = {"power": "kW", "scale": "m s-1", "shape": "1"}
"""What is projected."""


@dataclass(frozen=True)
class Site:
    """The turbine, its hub height in metres, and the options that take wind to power."""

    turbine: Turbine
    hub: float
    options: PowerOptions

    @property
    def usual_density(self) -> float:
        return self.options.air_density or self.turbine.curves[0].density

    def fit(
        self, wind: Wind, speeds: np.ndarray, periods: Sequence[str], *, jackknife: bool = False
    ) -> Summary:
        """Fit a block of speeds by cell, period and season. Filled gaps are removed in place."""
        signal, fits = wind.signal, []
        durations = signal.durations(speeds[:, 0])
        flat = drop_flat_runs(speeds, durations)
        for period in periods:
            rows = np.flatnonzero(within(signal.ticks, period))
            span = slice(rows[0], rows[-1] + 1)
            part, times = speeds[:, :, span], (signal.ticks[span], durations[:, span])
            fit = fit_weibull(part[:, 0], *times, calm=self.options.calm, jackknife=jackknife)
            fit["coverage"] = coverage(fit["time"], period, signal.step)
            fit["shear"] = np.full_like(fit["scale"], np.nan)
            if wind.second_height:
                fit["shear"] = shear_between(part, *times, (wind.height, wind.second_height))
            fits.append(fit)
        found = {name: np.stack([fit[name] for fit in fits], axis=1) for name in fits[0]}
        used = np.count_nonzero(np.isfinite(speeds[:, 0]), axis=1).astype(float)
        speed = np.nan_to_num(found["mean"][:, 0, 4])
        steadiness = np.nan_to_num(found["shape"][:, 0, 4])
        return found | {"flat": flat[:, 0], "used": used, "speed": speed, "steadiness": steadiness}

    def shear(self, *measured: Floats) -> Floats:
        """Take the first exponent that is known, then the user's, then the usual one."""
        given = USUAL_SHEAR if self.options.shear is None else self.options.shear
        exponent = np.array(given)
        for values in reversed(measured):
            exponent = np.where(np.isfinite(values), values, exponent)
        return exponent

    def density(
        self, member: Member, targets: Places, periods: Sequence[str], jobs: int | None
    ) -> Floats:
        """Return the air's density by target, period and season, or else the curve's own."""
        given = self.usual_density
        if not self.measures_air(member, periods):
            return np.full((targets.size, len(periods), 5), given)
        found = density_at(member, targets, self.hub, periods, jobs)
        return np.nan_to_num(np.where(np.isnan(found), found[..., 4:], found), nan=given)

    def measures_air(self, member: Member, periods: Sequence[str]) -> bool:
        return self.options.air_density is None and has_air(member, periods)

    def at_hub(self, fit: Summary, height: float, shear: Floats, density: Floats) -> Summary:
        """Return scale, shape and power and, after a jackknife, their standard errors."""
        lift = (self.hub / height) ** shear
        scale, shape, windy = fit["scale"] * lift, fit["shape"], 1 - fit["calm"]
        density = np.broadcast_to(density, scale.shape)
        power = self.turbine.mean_power(scale, shape, density)
        found = {"scale": scale, "shape": shape, "power": power * windy}
        if "covariance" not in fit:
            return found
        step, covariance = 1e-5, fit["covariance"]
        by_scale = self.turbine.mean_power(scale * (1 + step), shape, density) - power
        by_shape = self.turbine.mean_power(scale, shape * (1 + step), density) - power
        slopes = [
            windy * by_scale / (step * fit["scale"]),
            windy * by_shape / (step * shape),
            -power,
        ]
        variance = np.einsum("p...,...pq,q...->...", slopes, covariance, slopes)
        return found | {
            "scale_error": np.sqrt(covariance[..., 0, 0]) * lift,
            "shape_error": np.sqrt(covariance[..., 1, 1]),
            "power_error": np.sqrt(np.maximum(variance, 0)),
        }

    def method(self, wind: Wind, periods: Sequence[str]) -> list[str]:
        """Say, in sentences, how a source's speeds became power."""
        fitted = tr(
            "Weibull distributions were fitted by maximum likelihood for each cell and season, "
            "with calms set apart. December counts in its own calendar year. Standard errors come "
            "from leaving out each year in turn."
        )
        measured = mark(
            "The scale was taken from {height:g} to {hub:g} m by a power law, whose exponent comes "
            "from the mean speeds at {height:g} and {second:g} m in each cell and season."
        )
        given = mark(
            "The scale was taken from {height:g} to {hub:g} m by a power law with the exponent "
            "{shear:.3g}."
        )
        heights = {"height": wind.height, "second": wind.second_height, "hub": self.hub}
        lifted = tr(measured if wind.second_height else given, shear=self.shear(), **heights)
        air = tr("The air's density is {density:g} kg/m³.", density=self.usual_density)
        if self.measures_air(wind.member, periods):
            air = tr("The air's density follows each season's temperature and pressure.")
        curve = tr("The power curve of {name} was integrated exactly.", name=self.turbine.name)
        return [fitted, *[lifted] * (wind.height != self.hub), curve, air]

    def note_guesses(
        self, wind: Wind, periods: Sequence[str], notes: list[str], *, has_density: bool = False
    ) -> None:
        if not wind.second_height and self.options.shear is None and wind.height != self.hub:
            notes.append(
                tr(
                    "With only one height, the shear exponent of 1/7 from {height:g} to {hub:g} m "
                    "is a guess; --shear sets it.",
                    height=wind.height,
                    hub=self.hub,
                )
            )
        if self.options.air_density is None and not (has_density or has_air(wind.member, periods)):
            notes.append(
                tr(
                    "Without temperature and pressure, the air has the power curve's own density, "
                    "{usual_density:g} kg/m³; --air-density sets it.",
                    usual_density=self.usual_density,
                )
            )
