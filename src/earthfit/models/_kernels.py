"""Compiled loops. Each takes a batch of small problems along its first axis."""

import math

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from earthfit.arrays import Floats, Integers

Rows = NDArray[np.uint32]
"""Unsigned, so that the compiler need not allow for negative indices."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIER = np.uint64(0xD1342543DE82EF95)

_step = njit(nogil=True, error_model="numpy", no_cpython_wrapper=True, forceinline=True)


@_step
def _advance(state: np.uint64) -> np.uint64:
    """Step a 64-bit generator. Its whole state is one integer, so each node can own one."""
    state = (state ^ (state >> np.uint64(32))) * _MULTIPLIER + _GOLDEN
    return (state ^ (state >> np.uint64(29))) * _GOLDEN


@_step
def _uniform(state: np.uint64) -> float:
    return np.int64(state >> np.uint64(11)) * 2.0**-53


@_step
def _partition(rows: Rows, values: Floats, threshold: float) -> int:
    """Move the rows at or below `threshold` to the front, and return their number."""
    middle = 0
    for position in range(len(rows)):
        row = rows[position]
        rows[position] = rows[uint64(middle)]
        rows[uint64(middle)] = row
        middle += values[row] <= threshold
    return middle


@_step
def _random_cut(
    values: Floats, y: Floats, rows: Rows, total: float, draw: float
) -> tuple[float, float]:
    """Cut a node at a random value, and return the gain (-1 if it cannot be cut) and the value."""
    low = high = values[rows[0]]
    for position in range(len(rows)):
        value = values[rows[position]]
        low, high = value if value < low else low, value if value > high else high
    threshold = low + draw * (high - low)
    # Which side a row falls on cannot be foreseen, so it is a sign here and not a branch.
    balance, lead = 0.0, 0.0
    for position in range(len(rows)):
        side = math.copysign(1.0, threshold - values[rows[position]])
        balance += side
        lead += side * y[rows[position]]
    left, right = len(rows) + balance, len(rows) - balance
    gain = 0.5 * ((total + lead) ** 2 / left + (total - lead) ** 2 / right)
    return gain if right > 0 else -1.0, threshold


@_step
def _best_cut(
    values: Floats, y: Floats, ranked: Rows, copies: Rows, held: Rows, size: int, total: float
) -> tuple[float, float]:
    """Find the best cut of the node that holds `copies` of each row; `ranked` sorts all rows."""
    count = 0
    for position in range(len(ranked)):
        held[uint64(count)] = ranked[position]
        count += copies[ranked[position]] > 0
    gain, best, left, left_total = -1.0, 0, 0.0, 0.0
    for position in range(count - 1):
        row = held[position]
        left += copies[row]
        left_total += copies[row] * y[row]
        trial = left_total**2 / left + (total - left_total) ** 2 / (size - left)
        if (trial > gain) & (values[held[position + 1]] > values[row]):
            gain, best = trial, position
    below, above = values[held[best]], values[held[min(best + 1, count - 1)]]
    midway = (below + above) / 2
    return gain, midway if midway < above else below


@_step
def _choose_cut(
    x: Floats,
    y: Floats,
    ranked: Rows,
    rows: Rows,
    total: float,
    tries: int,
    state: np.uint64,
    features: Rows,
    work: Rows,
) -> tuple[int, float]:
    """Try random features until `tries` of them could be cut; return the best and its cut."""
    width, copies, held = len(features), work[0], work[1]
    for feature in range(width):
        features[feature] = feature
    if ranked.size:
        for row in range(len(copies)):
            copies[row] = 0
        for position in range(len(rows)):
            copies[rows[position]] += 1
    best_gain, best_feature, best_threshold = -1.0, -1, 0.0
    for drawn in range(width):
        state = _advance(state)
        pick = uint64(drawn + int(_uniform(state) * (width - drawn)))
        tried, features[pick] = features[pick], features[drawn]
        if ranked.size:
            gain, threshold = _best_cut(x[tried], y, ranked[tried], copies, held, len(rows), total)
        else:
            state = _advance(state)
            gain, threshold = _random_cut(x[tried], y, rows, total, _uniform(state))
        # Features that cut alike tie but for rounding; the first drawn wins, whatever the unit.
        if gain > best_gain + 1e-12 * abs(best_gain):
            best_gain, best_feature, best_threshold = gain, tried, threshold
        tries -= gain >= 0
        if tries == 0:
            break
    return best_feature, best_threshold


@njit(cache=True, nogil=True, error_model="numpy")
def add_forest_predictions(
    x: Floats,
    y: Floats,
    x_new: Floats,
    ranked: Rows,
    widths: Integers,
    tries: Integers,
    min_split: int,
    seeds: NDArray[np.uint64],
    predicted: Floats,
) -> None:
    """Grow one tree per seed, and add each tree's prediction to `predicted` (batch, new row).

    `x` and `x_new` are (batch, feature, row), of which the first `widths` features are used.
    With `ranked`, the argsort of `x`, rows are bootstrapped and cuts are optimal; with an empty
    one, cuts are random. Only branches that new rows fall into are grown. Each node derives its
    random state from its parent's, so a tree is the same whichever branches those are.
    """
    size, new_size = x.shape[2], x_new.shape[2]
    all_rows, all_new = np.empty(size, np.uint32), np.empty(new_size, np.uint32)
    features, work = np.empty(x.shape[1], np.uint32), np.empty((2, size), np.uint32)
    nodes = [(0, 0, 0, 0, _GOLDEN) for _ in range(0)]
    for problem in range(len(x)):
        known, target, new, order = x[problem], y[problem], x_new[problem], ranked[problem]
        usable = features[: widths[problem]]
        for state in seeds:
            for row in range(size):
                state = _advance(state)
                all_rows[row] = int(_uniform(state) * size) if order.size else row
            for row in range(new_size):
                all_new[row] = row
            nodes.append((0, size, 0, new_size, state))
            while len(nodes):
                start, stop, new_start, new_stop, state = nodes.pop()
                rows, new_rows = all_rows[start:stop], all_new[new_start:new_stop]
                total, mixed = 0.0, False
                for position in range(len(rows)):
                    total += target[rows[position]]
                    mixed |= target[rows[position]] != target[rows[0]]
                feature, threshold = -1, 0.0
                if mixed and len(rows) >= min_split:
                    feature, threshold = _choose_cut(
                        known, target, order, rows, total, tries[problem], state, usable, work
                    )
                if feature < 0:
                    for position in range(len(new_rows)):
                        predicted[problem, new_rows[position]] += total / len(rows)
                    continue
                middle = start + _partition(rows, known[feature], threshold)
                new_middle = new_start + _partition(new_rows, new[feature], threshold)
                if new_middle > new_start:
                    nodes.append((start, middle, new_start, new_middle, _advance(state + _GOLDEN)))
                if new_middle < new_stop:
                    nodes.append((middle, stop, new_middle, new_stop, _advance(state - _GOLDEN)))


@njit(cache=True, nogil=True, error_model="numpy")
def elastic_net_path(
    gram: Floats, moment: Floats, widths: Integers, l1: Floats, l2: Floats, slopes: Floats
) -> None:
    """Fill `slopes` (batch, penalty, feature) by coordinate descent, each from the one before.

    Minimises b'Gb/2 - m'b + l1 |b| + l2 b'b/2 for standardised features.
    """
    unexplained = np.empty(moment.shape[1])
    for problem in range(len(gram)):
        width = widths[problem]
        for feature in range(width):
            unexplained[feature] = moment[problem, feature]
        for step in range(len(l1)):
            for feature in range(width):
                slopes[problem, step, feature] = slopes[problem, max(step - 1, 0), feature]
            largest_change = 1.0
            while largest_change > 1e-4:
                largest_change = 0.0
                for feature in range(width):
                    old = slopes[problem, step, feature]
                    pull = unexplained[feature] + old
                    new = (max(pull - l1[step], 0.0) + min(pull + l1[step], 0.0)) / (1 + l2[step])
                    if new != old:
                        slopes[problem, step, feature] = new
                        largest_change = max(largest_change, abs(new - old))
                        for other in range(width):
                            unexplained[other] -= gram[problem, feature, other] * (new - old)
