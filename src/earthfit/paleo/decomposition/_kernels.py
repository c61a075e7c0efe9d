"""Sifting: subtract the mean of the cubic splines through a series' maxima and minima.

Maxima and minima alternate, so both splines live in one list of knots, where a knot's neighbours
are two places away. Each end of the series is a knot of both. One sweep then solves the two
systems side by side, and between successive knots their mean is a single cubic.

Loops run from zero over slices, and computed indices are unsigned, so that the compiler need not
allow for negative ones and can use vector instructions.
"""

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from earthfit.arrays import Floats, Integers

SIFTS = 10
"""Sifts for each mode. A fixed number keeps the modes of different trials comparable."""

# From this mean distance between extrema on, a loop over each stretch beats one over all points.
_LONG_STRETCH = 8
_NO_SIZE = 1e-16

_kernel = njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract"})
_step = njit(nogil=True, error_model="numpy", fastmath={"contract"}, no_cpython_wrapper=True)

Flags = NDArray[np.uint8]


@_kernel
def extract_modes(trials: Floats, totals: Floats, crossings: Floats, variance: Floats) -> None:
    """Take modes out of each trial (trial, time), fastest first, and add them to `totals`' rows.

    Each mode, and last what is left, is measured into `crossings` and `variance` (trial, row).
    """
    size, count = trials.shape[1], len(totals)
    rising = np.zeros(size, np.uint8)
    turns = np.zeros(size + 8 - size % 8, np.uint8)
    knots, work, mode = np.empty(size + 16, np.int64), np.empty((11, size + 16)), np.empty(size)
    # Steps along a stretch. Many processors cannot turn integers into floats as vectors.
    for i in range(size):
        work[10, i] = i
    for trial in range(len(trials)):
        residual = trials[trial]
        for row in range(count):
            for i in range(size):
                mode[i] = residual[i]
            _sift(mode, rising, turns, knots, work)
            total = totals[row]
            for i in range(size):
                residual[i] -= mode[i]
                total[i] += mode[i]
            crossings[trial, row], variance[trial, row] = _measure(mode)
        crossings[trial, count], variance[trial, count] = _measure(residual)


@_kernel
def measure_modes(modes: Floats, crossings: Floats, variance: Floats) -> None:
    """Count each row's zero crossings, and find its variance."""
    for row in range(len(modes)):
        crossings[row], variance[row] = _measure(modes[row])


# Inlined, so that a first run adds up in the same order as one from the cache.
@njit(nogil=True, fastmath={"reassoc"}, no_cpython_wrapper=True, forceinline=True)
def _measure(values: Floats) -> tuple[int, float]:
    later, changes, total, squares = values[1:], 0, 0.0, 0.0
    for i in range(len(later)):
        changes += (values[i] > 0) != (later[i] > 0)
        shifted = later[i] - values[0]
        total += shifted
        squares += shifted * shifted
    variance = squares / len(values) - (total / len(values)) ** 2
    # Where both splines pass through an end, a mode is zero there, and its sign is only rounding.
    for end, inner in ((0, 1), (-1, -2)):
        if values[end] ** 2 < _NO_SIZE * variance:
            changes -= (values[end] > 0) != (values[inner] > 0)
    return changes, variance


@njit(inline="always")
def _sift(mode: Floats, rising: Flags, turns: Flags, knots: Integers, work: Floats) -> None:
    """Turn a series into its fastest mode, which is zero if it has fewer than two extrema."""
    # Subtracting a curve leaves neighbours equal only where they were so before.
    flat = _has_plateau(mode)
    for sift in range(SIFTS):
        _mark_turns(mode, rising, turns, flat)
        count = _list_knots(turns, len(mode), knots)
        if count < 6:
            if sift == 0:
                mode[:] = 0.0
            break
        _place_knots(mode, knots, count, rising[0] == 1, work[0], work[1])
        _solve_splines(count, work)
        _average_splines(count, work)
        _subtract_mean(mode, turns, knots, count, work)


@_step
def _has_plateau(values: Floats) -> bool:
    later, ties = values[1:], 0
    for i in range(len(later)):
        ties += later[i] == values[i]
    return ties > 0


@_step
def _mark_turns(values: Floats, rising: Flags, turns: Flags, flat: bool) -> None:
    later = values[1:]
    for i in range(len(later)):
        rising[i] = later[i] > values[i]
    if flat:
        _bridge_plateaus(values, rising)
    inner, next_rising = turns[1:], rising[1:]
    for i in range(len(values) - 2):
        inner[i] = rising[i] ^ next_rising[i]


@_step
def _bridge_plateaus(values: Floats, rising: Flags) -> None:
    """Let a flat top turn once, in its middle, and a flat step in a slope not at all."""
    before = -1
    for i in range(len(values) - 1):
        if values[i + 1] != values[i]:
            for flat in range(before + 1, i):
                rising[flat] = rising[before if before >= 0 and 2 * flat < before + i else i]
            before = i
    for flat in range(max(before, 0) + 1, len(values) - 1):
        rising[flat] = rising[flat - 1]


@_step
def _list_knots(turns: Flags, size: int, knots: Integers) -> int:
    """List the first point twice, the extrema, and the last point twice. Return their number."""
    knots[0] = knots[1] = 0
    count = uint64(2)
    words = turns.view(np.uint64)  # Eight points at a time.
    for word in range(len(words)):
        if words[word]:
            # Writing every point and keeping only some costs less than a branch on noise.
            for place in range(8):
                knots[count] = 8 * word + place
                count += uint64(turns[uint64(8 * word + place)])
    knots[count] = knots[count + uint64(1)] = size - 1
    return np.int64(count) + 2  # type: ignore[return-value]


@_step
def _place_knots(
    values: Floats, knots: Integers, count: int, rises_first: bool, x: Floats, y: Floats
) -> None:
    """An end moves to the line through the two nearest extrema, if that lies further out."""
    for k in range(count):
        x[k], y[k] = knots[k], values[uint64(knots[k])]
    for end, inward in ((0, 2), (1, 2), (count - 2, -2), (count - 1, -2)):
        near, far = end + inward, end + 2 * inward
        if 2 <= far < count - 2:
            line = y[near] + (y[far] - y[near]) * (x[end] - x[near]) / (x[far] - x[near])
            if (line > y[end]) == (rises_first == (end % 2 == 0)):
                y[end] = line


@_step
def _solve_splines(count: int, work: Floats) -> None:
    """Find each piece y + b t + c t^2 + d t^3 of two natural splines, by Thomas's algorithm."""
    x, y, b, c, d, width = work[0], work[1], work[2], work[3], work[4], work[5]
    next_x, next_y, next_b, next_c, next_d, next_width = (
        x[2:], y[2:], b[2:], c[2:], d[2:], width[2:],
    )  # fmt: skip
    for k in range(count - 2):
        width[k] = next_x[k] - x[k]
        b[k] = (next_y[k] - y[k]) / width[k]
    # The two latest values of each sweep stay in registers. `d` holds the upper diagonal.
    pivot, other_pivot, right, other_right = 0.0, 0.0, 0.0, 0.0
    for k in range(count - 4):
        diagonal = 2 * (width[k] + next_width[k]) - width[k] * width[k] * pivot
        pivot, other_pivot = other_pivot, 1 / diagonal
        right, other_right = other_right, (3 * (next_b[k] - b[k]) - width[k] * right) * other_pivot
        next_d[k], next_c[k] = next_width[k] * other_pivot, other_right
    c[0] = c[1] = c[count - 2] = c[count - 1] = right = other_right = 0.0
    for step in range(count - 4):
        k = uint64(count - 3 - step)
        right, other_right = other_right, c[k] - d[k] * right
        c[k] = other_right
    for k in range(count - 2):
        b[k] -= width[k] * (2 * c[k] + next_c[k]) * (1 / 3)
        d[k] = (next_c[k] - c[k]) / (3 * width[k])


@_step
def _average_splines(count: int, work: Floats) -> None:
    """Write the mean of both splines between knots k + 1 and k + 2 as a cubic, in rows 6 to 9."""
    x, y, b, c, d = work[0], work[1], work[2], work[3], work[4]
    x1, y1, b1, c1, d1 = x[1:], y[1:], b[1:], c[1:], d[1:]
    constant, linear, square, cube = work[6], work[7], work[8], work[9]
    # One loop for each: the compiler gives up on checking more arrays for overlap at once.
    for k in range(count - 3):
        t = x1[k] - x[k]
        constant[k] = 0.5 * (y1[k] + y[k] + t * (b[k] + t * (c[k] + t * d[k])))
    for k in range(count - 3):
        t = x1[k] - x[k]
        linear[k] = 0.5 * (b1[k] + b[k] + t * (2 * c[k] + 3 * t * d[k]))
    for k in range(count - 3):
        square[k] = 0.5 * (c1[k] + c[k] + 3 * (x1[k] - x[k]) * d[k])
    for k in range(count - 3):
        cube[k] = 0.5 * (d1[k] + d[k])


@_step
def _subtract_mean(values: Floats, turns: Flags, knots: Integers, count: int, work: Floats) -> None:
    start, constant, linear, square, cube = work[0, 1:], work[6], work[7], work[8], work[9]
    if len(values) < _LONG_STRETCH * count:
        k = uint64(0)
        for i in range(len(values)):
            k += uint64(turns[i])
            t = i - start[k]
            values[i] -= constant[k] + t * (linear[k] + t * (square[k] + t * cube[k]))
        return
    knots[count - 2] = len(values)  # The last stretch takes in the last point.
    steps = work[10]
    for k in range(count - 3):
        first, p0, p1, p2, p3 = uint64(knots[k + 1]), constant[k], linear[k], square[k], cube[k]
        for i in range(knots[k + 2] - knots[k + 1]):
            t = steps[i]
            values[first + uint64(i)] -= p0 + t * (p1 + t * (p2 + t * p3))
