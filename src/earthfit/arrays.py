"""Names for array types, and small operations that NumPy lacks."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Times = NDArray[np.datetime64]
Singles = NDArray[np.float32]


def ratio(above: np.ndarray, below: np.ndarray) -> Floats:
    """Divide, with NaN where `below` is not positive."""
    return above / np.where(below > 0, below, np.nan)


def run_lengths(marked: Mask) -> Integers:
    """Return for each row the length of the run of marked rows that it lies in.

    >>> run_lengths(np.array([True, True, False, True]))
    array([2, 2, 0, 1])
    """
    run = np.cumsum(~marked)
    return np.bincount(run, marked).astype(np.int64)[run] * marked


def known_quantiles(values: np.ndarray, levels: ArrayLike, least: int = 1) -> Floats:
    """Replace the last axis by its quantiles without NaN; NaN from fewer than `least` values.

    >>> known_quantiles(np.array([[1.0, np.nan, 5.0], [np.nan, np.nan, 2.0]]), [0.25, 0.5], least=2)
    array([[ 2.,  3.],
           [nan, nan]])
    """
    # Sorting puts NaN last. np.nanquantile would loop over the series in Python.
    ordered = np.sort(values) if values.shape[-1] else np.full((*values.shape[:-1], 1), np.nan)
    count = np.count_nonzero(~np.isnan(values), axis=-1, keepdims=True)
    place = np.asarray(levels) * np.maximum(count - 1, 0)
    low, high = (
        np.take_along_axis(ordered, whole(place).astype(np.int64), axis=-1)
        for whole in (np.floor, np.ceil)
    )
    return np.where(count >= least, low + (high - low) * (place % 1), np.nan)
