"""Intervals from resampling whole groups, such as days or events, whose rows belong together."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from earthfit.arrays import Floats, Integers, known_quantiles

INTERVAL = (0.05, 0.95)
"""The quantiles that `lower` and `upper` stand for."""

RESAMPLES = 1000
FEWEST_GROUPS = 10
"""Resampling fewer groups gives an interval that is much too narrow."""


def copies(rng: np.random.Generator, size: int) -> Integers:
    """Return how often one bootstrap sample draws each of `size` things."""
    return np.bincount(rng.integers(size, size=size), minlength=size)


def day_blocks(days: Integers, longest: int) -> Integers:
    """Number runs of up to `longest` days: shorter ones where that would leave too few."""
    return days // np.clip(len(np.unique(days)) // (2 * FEWEST_GROUPS), 1, longest)


def resampled_sums(
    values: Floats, groups: ArrayLike, *, seed: int, resamples: int = RESAMPLES
) -> Floats:
    """Sum `values` (row, term) over each bootstrap sample of the groups: (resample, term).

    Any score that is a function of sums, such as a mean, a skill score or a contingency table,
    then costs one small matrix product, however many rows there are.

    >>> sums = resampled_sums(np.ones((4, 1)), ["a", "a", "b", "b"], seed=0, resamples=3)
    >>> sums.ravel()
    array([4., 4., 4.])
    """
    labels, group = np.unique(groups, return_inverse=True)
    totals = np.column_stack([np.bincount(group, term, len(labels)) for term in values.T])
    rng = np.random.default_rng(seed)
    return np.array([copies(rng, len(labels)) @ totals for _ in range(resamples)])


def estimate(
    score: Callable[[Floats], Floats], terms: Floats, groups: ArrayLike, *, seed: int
) -> Floats:
    """Return a score of the summed `terms` (row, term), then its lower and its upper bound.

    `score` takes sums as (sample, term). Too few groups give no bounds.

    >>> estimate(lambda sums: sums[:, 0] / sums[:, 1], np.ones((2, 2)), ["a", "b"], seed=0)
    array([ 1., nan, nan])
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        value = score(terms.sum(axis=0, keepdims=True))
        bounds = interval(score(resampled_sums(terms, groups, seed=seed)))
    enough = len(np.unique(groups)) >= FEWEST_GROUPS
    return np.concatenate([value, np.where(enough, bounds, np.nan)])


def interval(draws: Floats) -> Floats:
    """Return the 90% bounds over the first axis, from the draws that are finite.

    >>> interval(np.array([np.nan, *range(101)]))
    array([ 5., 95.])
    """
    return known_quantiles(np.where(np.isfinite(draws), draws, np.nan).T, INTERVAL).T
