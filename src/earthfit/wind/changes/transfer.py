"""Two transfer functions from a model's wind to the reference's. They are not the thesis's own."""

import numpy as np

from earthfit.arrays import Floats, Integers, ratio
from earthfit.wind.records.chunks import Summary
from earthfit.wind.records.series import season_of

_LEVELS = np.concatenate([np.linspace(0, 0.99, 100), [0.995, 0.998]])


def scaled(fit: Summary, reference: Summary) -> Summary:
    """Give a model the reference's present scale and shape, and keep their relative changes."""
    moved = {
        name: reference[name] * ratio(fit[name], fit[name][:, :1]) for name in ("scale", "shape")
    }
    return moved | {"calm": np.clip(reference["calm"] + fit["calm"] - fit["calm"][:, :1], 0, 1)}


def quantiles(speeds: np.ndarray, ticks: Integers, durations: Floats) -> Floats:
    """Return the quantiles of speeds by cell, season and level. Each counts for its duration."""
    seasons, found = season_of(ticks), np.full((len(speeds), 4, len(_LEVELS)), np.nan)
    weights = np.isfinite(speeds) * durations
    for season in np.unique(seasons):
        part, own = speeds[:, seasons == season], weights[:, seasons == season]
        for cell in np.flatnonzero(own.any(axis=1)):
            order = part[cell].argsort()[: np.count_nonzero(own[cell])]
            before = own[cell, order].cumsum() - own[cell, order]
            found[cell, season] = np.interp(_LEVELS * before[-1], before, part[cell, order])
    return found


def mapped(speeds: np.ndarray, ticks: Integers, own: Floats, reference: Floats) -> np.ndarray:
    """Map speeds from their `own` present quantiles to the reference's, season by season.

    Beyond the highest quantile, its ratio holds.
    """
    seasons, result = season_of(ticks), np.full_like(speeds, np.nan)
    for season in np.unique(seasons):
        part = speeds[:, seasons == season]
        for row, given, wanted in zip(part, own[:, season], reference[:, season], strict=True):
            usable = given[-1] > 0 and np.isfinite(wanted[-1])
            row[:] = (
                np.interp(row, given, wanted) * np.maximum(row / given[-1], 1) if usable else np.nan
            )
        result[:, seasons == season] = part
    return result
