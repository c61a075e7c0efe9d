"""A simulated ensemble of daily wind, whose true climate and true change are known."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats
from earthfit.options import span_years
from earthfit.wind.power.air import USUAL_SHEAR
from earthfit.wind.power.turbine import Curve

_CALENDARS = ("noleap", "360_day", "standard")
_SEASONAL = np.array([1.15, 1.0, 0.85, 1.0])
_SHAPE, _YEARLY_SD, _BIAS_SD, _CHANGE_SD = 2.1, 0.02, 0.08, 0.015
_SOUTH, _NORTH, _WEST, _EAST = 51.0, 59.0, -3.0, 11.0


@dataclass(frozen=True)
class World:
    """Weibull winds at 10 m around the North Sea, which weaken in the south and grow in the north.

    Each model has a bias and a change of its own. The truth's change is drawn like a model's.
    """

    seed: int
    models: int
    shape: tuple[int, int]
    years: int

    @property
    def periods(self) -> dict[str, str]:
        return {"present": f"{2015 - self.years}-2014", "future": f"{2100 - self.years}-2099"}

    @property
    def turbine(self) -> pd.DataFrame:
        """The power curve of an invented 3 MW turbine."""
        speed = np.arange(3, 25.5, 0.5)
        power = 3000 * np.clip((speed**3 - 3**3) / (11.5**3 - 3**3), 0, 1)
        return pd.DataFrame({"speed (m/s)": speed, "power (kW)": power.round(1)})

    def reference(self) -> xr.Dataset:
        """Return the present as a reanalysis would have it."""
        data = self._daily(0, "present", self._scale(), "standard")
        return data.assign_attrs(title="Simulated reanalysis")

    def members(self) -> Iterator[xr.Dataset]:
        """Yield each model's historical run and scenario, with CMIP's attributes, one at a time."""
        for number in range(1, self.models + 1):
            present = self._scale() * np.exp(_BIAS_SD * self._pattern(number, 0))
            runs = {
                "historical": ("present", present),
                "ssp585": ("future", present * self._growth(number)),
            }
            for experiment, (period, scale) in runs.items():
                data = self._daily(number, period, scale, _CALENDARS[number % 3])
                if number % 2:
                    data = data.assign_coords(lon=data["lon"] % 360).isel(lat=slice(None, None, -1))
                yield data.assign_attrs(
                    title="Simulated climate model", source_id=f"Simulated-{number}",
                    experiment_id=experiment, variant_label="r1i1p1f1",
                )  # fmt: skip

    def power(self, hub_height: float = 100, *, future: bool = False) -> Floats:
        """Return the turbine's true mean power in kW, by season (DJF to SON) and cell."""
        scale = (
            self._scale() * (self._growth(0) if future else 1) * (hub_height / 10) ** USUAL_SHEAR
        )
        curve = Curve(*self.turbine.to_numpy().T)
        return curve.mean(_SEASONAL[:, None, None] * scale, np.array(_SHAPE))

    def _axes(self) -> tuple[Floats, Floats]:
        """Return the cells' places from 0 to 1, northwards in a column and eastwards in a row."""
        rows, columns = ((np.arange(size) + 0.5) / size for size in self.shape)
        return rows[:, None], columns

    def _scale(self) -> Floats:
        north, east = self._axes()
        return 4.5 + 3.5 * np.exp(-((north - 0.65) ** 2 + (east - 0.45) ** 2) / 0.12)

    def _growth(self, number: int) -> Floats:
        return np.exp(0.1 * (self._axes()[0] - 0.7) + _CHANGE_SD * self._pattern(number, 1))

    def _pattern(self, number: int, kind: int) -> Floats:
        """Return a smooth random field of unit variance."""
        rng, (north, east) = np.random.default_rng([self.seed, number, kind]), self._axes()
        up, across, phase = rng.normal(0, 5, (3, 12, 1, 1))
        return np.cos(up * north + across * east + 10 * phase).sum(axis=0) / np.sqrt(6)

    def _daily(self, number: int, period: str, scale: Floats, calendar: str) -> xr.Dataset:
        first, last = span_years(self.periods[period])
        rng = np.random.default_rng([self.seed, number, first])
        time = xr.date_range(
            f"{first}-01-01", f"{last + 1}-01-01", calendar=calendar, inclusive="left"
        )
        season, year = np.asarray(time.month) % 12 // 3, np.asarray(time.year) - first
        factor = (_SEASONAL * np.exp(_YEARLY_SD * rng.standard_normal((self.years, 4))))[
            year, season
        ]
        speed = rng.standard_exponential((len(time), *self.shape), np.float32) ** np.float32(
            1 / _SHAPE
        )
        speed *= scale.astype(np.float32)
        speed *= factor[:, None, None].astype(np.float32)
        north, east = self._axes()
        coords = {
            "time": time,
            "lat": ("lat", _SOUTH + north[:, 0] * (_NORTH - _SOUTH), {"units": "degrees_north"}),
            "lon": ("lon", _WEST + east * (_EAST - _WEST), {"units": "degrees_east"}),
        }
        described = {"units": "m s-1", "standard_name": "wind_speed"}
        return xr.Dataset({"sfcWind": (("time", "lat", "lon"), speed, described)}, coords)


def wind_world(
    seed: int = 0, *, models: int = 6, shape: tuple[int, int] = (8, 10), years: int = 20
) -> World:
    """Describe a world with `shape` cells of latitude and longitude, and `years` in each period."""
    return World(seed, models, shape, years)


def change_table(seed: int = 0, *, cases: int = 1, models: int = 8) -> tuple[pd.DataFrame, Floats]:
    """Return a table for `pool`, and each case's true change, which is drawn like a model's."""
    rng = np.random.default_rng(seed)
    change = rng.normal(2, 0.5, (cases, 1)) + 0.4 * rng.standard_normal((cases, models + 1))
    table = pd.DataFrame(
        {
            "case": np.repeat([f"simulated site {case + 1}" for case in range(cases)], models),
            "member": np.tile([f"model {model + 1}" for model in range(models)], cases),
            "present": rng.normal(10, 1, cases * models),
            "change": change[:, 1:].ravel(),
            "observed": np.repeat(rng.normal(10, 0.2, cases), models),
            "observed_error": 0.2,
        }
    )
    return table.round(3), change[:, 0]
