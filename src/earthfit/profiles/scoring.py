"""Score corrections on pairs that they have not seen, in all and cell by cell."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats
from earthfit.profiles.cells import ZONES, Cells, zone
from earthfit.profiles.differences import difference
from earthfit.profiles.periods import blocks
from earthfit.validation.bootstrap import estimate

ANOMALY = 2.0
"""The kelvins that are added to held-out temperatures, to see how many come through."""


class Predictor(Protocol):
    def bias(self, rows: pd.DataFrame) -> Floats: ...


@dataclass(frozen=True)
class Trial:
    """One model on one set of held-out pairs.

    Attributes
    ----------
    after
        Corrected temperature minus reference.
    anomaly_kept
        The share of an injected anomaly that is still there after the correction.
    """

    pairs: pd.DataFrame
    after: Floats
    anomaly_kept: float

    @classmethod
    def of(cls, model: Predictor, pairs: pd.DataFrame) -> Self:
        bias = model.bias(pairs)
        warmed = model.bias(pairs.assign(temperature=pairs["temperature"] + ANOMALY))
        return cls(pairs, difference(pairs) - bias, 1 - float(np.mean(warmed - bias)) / ANOMALY)

    def scores(self, seed: int) -> dict[str, float]:
        """`gain` is the share of the mean absolute error that the model removes."""
        sizes: Floats = np.abs(np.column_stack([difference(self.pairs), self.after]))
        gain, lower, upper = estimate(_gain, sizes, blocks(self.pairs), seed=seed)
        return {
            "pairs": len(self.after),
            "bias": self.after.mean(),
            "mae": abs(self.after).mean(),
            "rmse": np.sqrt(np.mean(self.after**2)),
            "gain": gain,
            "lower": lower,
            "upper": upper,
            "anomaly_kept": self.anomaly_kept,
        }

    def change(self, cells: Cells, power: int) -> Floats:
        """Map the error before minus the error after: the MAE for a `power` of 1, else the MSE."""
        gained = abs(difference(self.pairs)) ** power - abs(self.after) ** power
        return cells.means(self.pairs, gained)


def change_grid(trials: Mapping[str, Mapping[str, Trial]], cells: Cells) -> xr.Dataset:
    """Map the change in MAE and MSE for `trials` by protocol and model."""
    models = [name for name in next(iter(trials.values())) if name != "none"]

    def mapped(power: int, name: str, unit: str) -> tuple[Sequence[str], Any, dict[str, str]]:
        maps = [[own[model].change(cells, power) for model in models] for own in trials.values()]
        described = {"long_name": f"{name} before minus after the correction", "units": unit}
        return ("protocol", "model", "latitude", "longitude"), maps, described

    counts = np.array([cells.sums(own["none"].pairs) for own in trials.values()], np.int32)
    return xr.Dataset(
        {
            "delta_mae": mapped(1, "mean absolute error", "K"),
            "delta_mse": mapped(2, "mean squared error", "K2"),
            "test_pairs": (
                ("protocol", "latitude", "longitude"),
                counts,
                {"long_name": "number of held-out pairs", "units": "1"},
            ),
        },
        {
            "protocol": ("protocol", list(trials), {"long_name": "later period or random split"}),
            "model": ("model", models, {"long_name": "correction"}),
            **cells.coordinates(),
        },
    )


def latitude_means(grid: xr.Dataset) -> pd.DataFrame:
    """Average the changes over the cells of each latitude band that hold pairs."""
    table = _filled_cells(grid).groupby(["protocol", "model", "latitude"], sort=False)
    means = table.agg(
        cells=("delta_mae", "size"),
        delta_mae=("delta_mae", "mean"),
        delta_mse=("delta_mse", "mean"),
    )
    return means.reset_index()


def improvement_rates(grid: xr.Dataset) -> pd.DataFrame:
    """Give the share of cells with pairs that improve, by latitude zone and hemisphere."""
    cells = _filled_cells(grid)
    latitude = cells["latitude"].to_numpy()
    cells = cells.assign(
        zone=np.array(ZONES)[zone(latitude)],
        hemisphere=np.where(latitude > 0, "north", "south"),
        rate_mae=cells["delta_mae"] > 0,
        rate_mse=cells["delta_mse"] > 0,
    )
    pooled = pd.concat([cells.assign(hemisphere="both"), cells])
    groups = pd.concat([pooled.assign(zone="all"), pooled]).groupby(
        ["protocol", "model", "zone", "hemisphere"]
    )
    means = groups[["rate_mae", "rate_mse", "delta_mae", "delta_mse"]].mean()
    return pd.concat([groups.size().rename("cells"), means], axis="columns").reset_index()


def _filled_cells(grid: xr.Dataset) -> pd.DataFrame:
    order = grid["delta_mae"].dims
    return grid[["delta_mae", "delta_mse"]].to_dataframe(order).dropna().reset_index()


def _gain(sums: Floats) -> Floats:
    before, after = sums.T
    return np.divide(before - after, before, out=np.zeros_like(before), where=before > 0)
