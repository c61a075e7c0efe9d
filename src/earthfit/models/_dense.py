"""One epoch of Adam for a narrow network of rectified units.

`weights` is (layer, input, unit), padded with zeros to a multiple of four. A layer's offsets
follow its last input. `activity` and `errors` are (layer, unit, row): inner loops run along rows.
"""

import numpy as np
from numba import njit

from earthfit.arrays import Integers, Singles

_RATE, _BETAS, _EPSILON, _PENALTY = 1e-3, (0.9, 0.999), 1e-8, 1e-4
_NEGLIGIBLE = np.float32(1e-15)

_part = njit(fastmath=True, inline="always")


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def train_epoch(
    rows: Singles,
    order: Integers,
    sizes: Integers,
    state: Singles,
    steps: int,
    activity: Singles,
    errors: Singles,
) -> float:
    """Update `state` after so many earlier `steps`, and return the mean loss.

    `state` stacks the weights, their gradient and Adam's two moments. A row ends with its target.
    `activity` starts as ones, which the offsets multiply.
    """
    weights, flat = state[0], state.reshape(len(state), state[0].size)
    batch, last, loss = activity.shape[2], len(weights), 0.0
    for start in range(0, len(order), batch):
        count = min(batch, len(order) - start)
        for row in range(count):
            for column in range(sizes[0]):
                activity[0, column, row] = rows[order[start + row], column]
        _forward(sizes, weights, activity, count)
        for row in range(count):
            errors[last, 0, row] = activity[last, 0, row] - rows[order[start + row], sizes[0]]
            loss += errors[last, 0, row] ** 2
        _backward(sizes, weights, activity, errors, count)
        loss += _differentiate(sizes, weights, activity, errors, count, state[1])
        steps += 1
        rate = _RATE * np.sqrt(1 - _BETAS[1] ** steps) / (1 - _BETAS[0] ** steps)
        _adam_step(flat[0], flat[1], flat[2], flat[3], np.float32(rate))
    return loss / 2 / len(order)


@njit(error_model="numpy", fastmath=False)
def _adam_step(
    weights: Singles, gradient: Singles, mean: Singles, square: Singles, rate: np.float32
) -> None:
    """Update the weights, and the running `mean` and `square` of their gradient, in place."""
    into_mean, into_square = np.float32(1 - _BETAS[0]), np.float32(1 - _BETAS[1])
    for at in range(len(weights)):
        first = mean[at] + into_mean * (gradient[at] - mean[at])
        second = square[at] + into_square * (gradient[at] * gradient[at] - square[at])
        moved = weights[at] - rate * first / (np.sqrt(second) + np.float32(_EPSILON))
        # A dead unit's numbers would decay into subnormal ones, which are slow.
        weights[at] = moved if abs(moved) > _NEGLIGIBLE else np.float32(0)
        mean[at] = first if abs(first) > _NEGLIGIBLE else np.float32(0)
        square[at] = second if second > _NEGLIGIBLE * _NEGLIGIBLE else np.float32(0)


@_part
def _forward(sizes: Integers, weights: Singles, activity: Singles, count: int) -> None:
    for layer in range(len(weights)):
        for unit in range(sizes[layer + 1]):
            total = activity[layer + 1, unit]
            _combine(weights[layer, :, unit], activity[layer], sizes[layer] + 1, total, count)
            for row in range(count if layer + 1 < len(weights) else 0):
                total[row] = max(total[row], np.float32(0))


@_part
def _backward(
    sizes: Integers, weights: Singles, activity: Singles, errors: Singles, count: int
) -> None:
    for layer in range(len(weights) - 1, 0, -1):
        for source in range(sizes[layer]):
            total, values = errors[layer, source], activity[layer, source]
            _combine(weights[layer, source], errors[layer + 1], sizes[layer + 1], total, count)
            for row in range(count):
                total[row] *= np.float32(values[row] > 0)


@_part
def _combine(factors: Singles, terms: Singles, size: int, total: Singles, count: int) -> None:
    """Add up the first `size` terms, four in a pass. The factors beyond them are zero."""
    for row in range(count):
        total[row] = 0
    for at in range(0, size, 4):
        a, b, c, d = factors[at], factors[at + 1], factors[at + 2], factors[at + 3]
        p, q, r, s = terms[at], terms[at + 1], terms[at + 2], terms[at + 3]
        for row in range(count):
            total[row] += a * p[row] + b * q[row] + c * r[row] + d * s[row]


@_part
def _differentiate(
    sizes: Integers,
    weights: Singles,
    activity: Singles,
    errors: Singles,
    count: int,
    gradient: Singles,
) -> float:
    """Fill in the batch's `gradient`, and return the penalty on the weights."""
    penalty = 0.0
    for layer in range(len(weights)):
        for source in range(sizes[layer] + 1):
            for unit in range(sizes[layer + 1]):
                values, later = activity[layer, source], errors[layer + 1, unit]
                total = np.float32(0)
                for row in range(count):
                    total += values[row] * later[row]
                pull = _PENALTY * weights[layer, source, unit] * (source < sizes[layer])
                penalty += pull * weights[layer, source, unit]
                gradient[layer, source, unit] = (total + pull) / count
    return penalty
