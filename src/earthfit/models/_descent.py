"""Compiled training of `network.Network`.

A vector of parameters holds each unit's inner weights, then the outer weights, then the offset.
`rows` is (input, row); its last two lines hold ones, for the bias, and the target.
"""

import numpy as np
from numba import njit

from earthfit.arrays import Floats, Integers, Singles

_DECAY, _MOST_STEPS, _TOLERANCE, _CALM_STEPS = 0.01, 100, 2e-4, 3
_CHUNK = 512  # Rows whose derivatives fit in the cache.
_BATCH = 16
_ZERO, _ONE, _SATURATED = np.float32(0), np.float32(1), np.float32(16)
_SERIES = tuple(np.float32(-1 / (32 * order)) for order in (5, 4, 3, 2, 1))

# Sums may be reordered, for vector instructions. NaN keeps its meaning: it marks a failed step.
_FAST = {"reassoc", "contract", "nsz"}
_kernel = njit(cache=True, nogil=True, fastmath=_FAST, error_model="numpy")
_part = njit(fastmath=_FAST, error_model="numpy", forceinline=True, no_cpython_wrapper=True)


def minimise(rows: Singles, weights: Singles, parameters: Floats, hidden: int) -> None:
    """Fit `parameters` in place by Levenberg and Marquardt's method. `weights` scale the errors."""
    # Allocating here keeps the first compilation short. Products are taken three by three.
    size = (len(parameters) + 3) // 3 * 3
    outputs = np.empty((hidden + 1, len(weights)), np.float32)
    slopes, squares = np.zeros((size, _CHUNK), np.float32), np.empty((2, size, size))
    _iterate(rows, weights, parameters, parameters.copy(), outputs, slopes, *squares)


@_kernel
def _iterate(
    rows: Singles,
    weights: Singles,
    parameters: Floats,
    trial: Floats,
    outputs: Singles,
    slopes: Singles,
    products: Floats,
    factor: Floats,
) -> None:
    # The first trial is the start itself. It always succeeds, which quarters this damping.
    cost, damping, steps, calm = np.inf, 0.04 * len(weights), 0, 0
    while damping < 1e10:
        reached = _evaluate(rows, weights, trial, _DECAY, outputs)
        if reached < cost:
            calm = calm + 1 if cost - reached < _TOLERANCE * cost else 0
            cost, damping, steps = reached, damping / 4, steps + 1
            for place in range(len(trial)):
                parameters[place] = trial[place]
            if calm == _CALM_STEPS or steps > _MOST_STEPS:
                return
            for start in range(0, len(weights), _CHUNK):
                count = _differentiate(rows, weights, parameters, outputs, start, slopes)
                _multiply(slopes, count, start > 0, products)
        else:
            damping *= 4
        _step(products, parameters, damping, factor, trial)


@_part
def _evaluate(
    rows: Singles, weights: Singles, parameters: Floats, decay: float, outputs: Singles
) -> float:
    """Return the cost. `outputs` receives each unit's activity, and last the weighted errors."""
    hidden, inputs, count = len(outputs) - 1, len(rows) - 1, len(weights)
    offset = np.float32(parameters[-1])
    for row in range(count):
        outputs[hidden, row] = offset - rows[inputs, row]
    for unit in range(hidden):
        for column in range(inputs):
            inner = np.float32(parameters[unit * inputs + column])
            for row in range(count):
                total = outputs[unit, row] if column else _ZERO
                outputs[unit, row] = total + inner * rows[column, row]
        outer = np.float32(parameters[hidden * inputs + unit])
        for row in range(count):
            outputs[unit, row] = activity = _sigmoid(outputs[unit, row])
            outputs[hidden, row] += outer * activity
    cost = 0.0
    for row in range(count):
        outputs[hidden, row] = error = outputs[hidden, row] * weights[row]
        cost += error * error
    for place in range(len(parameters)):
        cost += decay * parameters[place] * parameters[place]
    return cost


@_part
def _sigmoid(total: np.float32) -> np.float32:
    """np.exp would take one value at a time, so this squares a series for exp(-total / 32)."""
    total = _SATURATED if total > _SATURATED else total
    total = -_SATURATED if total < -_SATURATED else total
    power = _ONE
    for term in _SERIES:
        power = _ONE + power * total * term
    for _ in range(5):
        power *= power
    return _ONE / (_ONE + power)


@_part
def _differentiate(
    rows: Singles,
    weights: Singles,
    parameters: Floats,
    outputs: Singles,
    start: int,
    slopes: Singles,
) -> int:
    """Fill `slopes` with one chunk's derivatives, and then its errors. Return its length."""
    hidden, inputs, size = len(outputs) - 1, len(rows) - 1, len(parameters)
    weight, errors = weights[start : start + _CHUNK], outputs[hidden, start:]
    for row in range(len(weight)):
        slopes[size - 1, row], slopes[size, row] = weight[row], errors[row]
    for unit in range(hidden):
        place, activity = hidden * inputs + unit, outputs[unit, start:]
        outer = np.float32(parameters[place])
        for row in range(len(weight)):
            slopes[place, row] = activity[row] * weight[row]
        for column in range(inputs):
            values = rows[column, start:]
            for row in range(len(weight)):
                through = outer * weight[row] * activity[row] * (_ONE - activity[row])
                slopes[unit * inputs + column, row] = through * values[row]
    return len(weight)


@_part
def _multiply(slopes: Singles, count: int, add: bool, products: Floats) -> None:
    """Put or `add` the lower triangle of slopes @ slopes.T in `products`.

    Nine sums at a time stay in registers, so that each value is loaded a third as often.
    """
    for i in range(0, len(slopes), 3):
        for j in range(0, i + 1, 3):
            ad = ae = af = bd = be = bf = cd = ce = cf = _ZERO
            for row in range(count):
                a, b, c = slopes[i, row], slopes[i + 1, row], slopes[i + 2, row]
                d, e, f = slopes[j, row], slopes[j + 1, row], slopes[j + 2, row]
                ad, ae, af = ad + a * d, ae + a * e, af + a * f
                bd, be, bf = bd + b * d, be + b * e, bf + b * f
                cd, ce, cf = cd + c * d, ce + c * e, cf + c * f
            sums = ad, ae, af, bd, be, bf, cd, ce, cf
            for place in range(9):
                at = i + place // 3, j + place % 3
                products[at] = sums[place] + (products[at] if add else 0.0)


@_part
def _step(
    products: Floats, parameters: Floats, damping: float, factor: Floats, trial: Floats
) -> None:
    """Solve the damped equations by Cholesky's method. The gradient is the last of the lines."""
    size = len(parameters)
    for j in range(size):
        for i in range(j, size + 1):
            rest = products[i, j] + (_DECAY * parameters[j] if i == size else 0.0)
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = np.sqrt(rest + damping + _DECAY) if i == j else rest / factor[j, j]
    for i in range(size - 1, -1, -1):
        move = factor[size, i] / factor[i, i]
        trial[i] = parameters[i] - move
        for k in range(i):
            factor[size, k] -= move * factor[i, k]


@_kernel
def descend(
    rows: Singles, stop_rows: Singles, best: Floats, hidden: int, rng: np.random.Generator
) -> None:
    """Follow the paper's schedule from `best`, and leave there what fits `stop_rows` best."""
    parameters, order, count = best.copy(), np.arange(rows.shape[1]), stop_rows.shape[1]
    weights, outputs = np.ones(count, np.float32), np.empty((hidden + 1, count), np.float32)
    lowest, best_epoch = np.inf, 0
    for epoch in range(1000):
        for place in range(len(order)):
            other = int(rng.random() * (place + 1))
            order[place], order[other] = order[other], order[place]
        _epoch(rows, order, parameters, hidden, max(1.5 / 2 ** (epoch // 50), 0.001))
        error = _evaluate(stop_rows, weights, parameters, 0.0, outputs)
        if error < lowest:
            lowest, best_epoch = error, epoch
            for place in range(len(best)):
                best[place] = parameters[place]
        if epoch == best_epoch + 100:
            return


@_part
def _epoch(rows: Singles, order: Integers, parameters: Floats, hidden: int, rate: float) -> None:
    """Take a step of gradient descent for each batch of `order`."""
    count, inputs = len(order), len(rows) - 1
    batch, weights = np.empty((len(rows), _BATCH), np.float32), np.ones(_BATCH, np.float32)
    outputs = np.empty((hidden + 1, _BATCH), np.float32)
    slopes = np.empty((len(parameters) + 1, _BATCH), np.float32)
    for start in range(0, count, _BATCH):
        for place in range(_BATCH):
            weights[place], row = start + place < count, order[min(start + place, count - 1)]
            for column in range(inputs + 1):
                batch[column, place] = rows[column, row]
        _evaluate(batch, weights, parameters, 0.0, outputs)
        _differentiate(batch, weights, parameters, outputs, 0, slopes)
        for place in range(len(parameters)):
            gradient = _ZERO
            for row in range(len(weights)):
                gradient += slopes[place, row] * outputs[hidden, row]
            parameters[place] -= rate / _BATCH * gradient
