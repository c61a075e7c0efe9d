"""Bias and spread of profiles against the reference, by level, latitude, month and cell."""

import numpy as np
import pandas as pd
import xarray as xr

from earthfit.arrays import Floats, ratio
from earthfit.profiles.cells import BANDS, Cells, band
from earthfit.profiles.levels import distinct_levels, nearest_level
from earthfit.profiles.periods import blocks
from earthfit.validation.bootstrap import FEWEST_GROUPS, interval, resampled_sums

_COLUMNS = ["by", "pressure", "latitude", "month", "pairs", "bias", "lower", "upper", "sd"]


def difference(pairs: pd.DataFrame) -> Floats:
    """Return profile minus reference."""
    return pairs["temperature"].to_numpy() - pairs["reference"].to_numpy()


def bias_table(pairs: pd.DataFrame, *, seed: int) -> pd.DataFrame:
    """Summarise all pairs, each level, and each level by latitude band and by month.

    The first two have a 90% interval, from resampling blocks of time.
    """
    table = pd.DataFrame(
        {
            "pressure": _on_levels(pairs),
            "latitude": BANDS[band(pairs["latitude"].to_numpy())],
            "month": pairs["time"].to_numpy("datetime64[s]").astype("datetime64[M]"),
            "block": blocks(pairs),
            "difference": difference(pairs),
            "all": True,
        }
    )
    keys = {
        "all": ["all"],
        "level": ["pressure"],
        "latitude": ["pressure", "latitude"],
        "month": ["pressure", "month"],
    }
    parts = []
    for by, names in keys.items():
        part = table.groupby(names)["difference"].agg(pairs="size", bias="mean", sd="std")
        if len(names) == 1:
            part["lower"], part["upper"] = _bounds(table, names[0], seed)
        parts.append(part.reset_index().assign(by=by))
    joined = pd.concat(parts, ignore_index=True)[_COLUMNS]
    return joined.assign(month=joined["month"].dt.strftime("%Y-%m"))


def bias_grid(pairs: pd.DataFrame, cells: Cells) -> xr.Dataset:
    """Map the number of pairs, and their bias and spread, at each level."""
    levels, maps = [], []
    for level, rows in pairs[["latitude", "longitude", "temperature", "reference"]].groupby(
        _on_levels(pairs)
    ):
        counts, bias = cells.sums(rows), cells.means(rows, difference(rows))
        variance = (cells.means(rows, difference(rows) ** 2) - bias**2).clip(0)
        levels.append(level)
        maps.append([counts, bias, np.sqrt(ratio(variance * counts, counts - 1))])
    counts, bias, spread = np.swapaxes(maps, 0, 1)
    axes = ("pressure", "latitude", "longitude")
    pressure = {"standard_name": "air_pressure", "units": "hPa", "positive": "down"}
    return xr.Dataset(
        {
            "pairs": (
                axes,
                counts.astype(np.int32),
                {"long_name": "number of pairs", "units": "1"},
            ),
            "bias": (axes, bias, {"long_name": "mean of profile minus reference", "units": "K"}),
            "sd": (axes, spread, {"long_name": "sd of profile minus reference", "units": "K"}),
        },
        {"pressure": ("pressure", levels, pressure), **cells.coordinates()},
    )


def _on_levels(pairs: pd.DataFrame) -> Floats:
    pressure = pairs["pressure"].to_numpy()
    levels = distinct_levels(pressure)
    return levels[nearest_level(levels, pressure)]


def _bounds(table: pd.DataFrame, key: str, seed: int) -> Floats:
    by_block = (
        table.groupby(["block", key])["difference"].agg(["sum", "size"]).unstack(fill_value=0)
    )
    draws = resampled_sums(by_block.to_numpy(np.float64), by_block.index, seed=seed)
    sums, counts = np.split(draws, 2, axis=1)
    bounds = interval(ratio(sums, counts))
    return np.where((by_block["size"] > 0).sum() >= FEWEST_GROUPS, bounds, np.nan)
