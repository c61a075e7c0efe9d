"""The hierarchical model's predictive distribution, by importance sampling on shifted lattices.

With precisions from Gamma(shape, rate) integrated out, each model's bias and change are bivariate
Student-t with 2 * shape degrees of freedom, centres mu and nu, and squared scales
vx = rate / shape and vd = vx / theta. The shape is integrated by Gauss-Legendre nodes. At each,
the other four are drawn from logistic distributions around their best fit. No chain is needed,
so the answer is a smooth function of the data.
"""

import math
from functools import cache

import numpy as np
from scipy import special

from earthfit.arrays import Floats, Integers
from earthfit.wind._vector import exp, log, vector_kernel
from earthfit.wind.bayes.cases import Batch, Estimate
from earthfit.wind.bayes.curves import read_off

_HYPERPRIOR = 0.01
"""Shape and rate of the Gamma priors on the shape, the rate and theta."""
_TOLERANCE = 0.001
"""Sampling stops once no cumulative probability has a larger standard error."""
_LEAST_DRAWS = 2500
"""Effective draws."""
_RESOLUTION = 1e-6
"""Members that agree exactly would draw a scale to zero. A thousandth of the spread, squared."""
_LOGISTIC_SCALE = 0.62
"""Of a proposal that is a little wider than a standard normal."""
_POINTS, _BINS = 29, 512
_SHAPE_NODES, _LARGEST_SHAPE = 8, 600
_LATTICE_SIZE, _LATTICE_GENERATOR, _MOST_ROUNDS = 127, 60, 64
_COPIES = 2 * _SHAPE_NODES
"""Of the lattice, in a round: two halves, whose difference gives the error, at each node."""

# Where each quantity starts in a lattice's draws. At fixed offsets, the compiler can see that
# they do not overlap, and so can use SIMD.
_LOG_RATE, _LOG_THETA, _MU, _NU, _WEIGHT, _SPREAD, _END = (_LATTICE_SIZE * k for k in range(7))


def solve(batch: Batch, levels: Floats, seed: int) -> Estimate:
    """Estimate a further model's change. `rate` and `theta` are geometric means."""
    shapes, size = _shape_nodes()[0], len(batch.x)
    tally, rows = _Tally(batch, _proposals(batch, shapes)), np.arange(size)
    ess, error = np.empty((2, size))
    for variates in _lattices(seed):
        ess[rows], error[rows] = tally.add(rows, variates)
        rows = rows[(ess[rows] <= _LEAST_DRAWS) | (error[rows] >= _TOLERANCE)]
        if not len(rows):
            break
    mu, mu_squared, log_theta, log_rate = (tally.sums[:, 2:] / tally.sums[:, :1]).T
    spans = _POINTS * np.arange(size)[:, None, None] + np.array([0, _POINTS - 1])
    quantiles, increase = read_off(tally.tables(), spans, np.ones((size, 1)), levels, batch.zero)
    return {
        **tally.consensus(),
        "present_mean": mu,
        "present_sd": np.sqrt(np.maximum(mu_squared - mu**2, 0)),
        "theta": np.exp(log_theta),
        "rate": np.exp(log_rate),
        "increase": increase,
        "quantiles": quantiles,
        "ess": ess,
        "converged": (error < 2 * _TOLERANCE).astype(float),
    }


class _Tally:
    """Weighted sums over the draws so far.

    Attributes
    ----------
    sums
        By case: the weights, their squares, and the sums of mu, mu^2, log theta and log rate.
    """

    def __init__(self, batch: Batch, proposals: Floats) -> None:
        (size, count), log_vd = batch.x.shape, proposals[..., 4]
        self._batch, self._proposals, self.sums = batch, proposals, np.zeros((size, 6))
        self._width = np.exp(log_vd[:, _SHAPE_NODES // 2] / 2)
        finest = np.minimum(np.exp(log_vd[:, 0] / 2), self._width)[:, None]
        reach = np.arcsinh(np.exp(log_vd[:, -1:] / 2) * (10 + 4000 / count**3) / finest)
        self._points = proposals[:, :1, 1] + finest * np.sinh(reach * np.linspace(-1, 1, _POINTS))
        self._shift, self._bins = np.empty(0), np.zeros((size, _BINS))
        self._density = np.zeros((size, _POINTS))
        # The last point lies at infinity.
        self._below = np.zeros((size, _COPIES, _POINTS + 1))

    def add(self, rows: Integers, variates: Floats) -> tuple[Floats, Floats]:
        """Draw once more. Return the effective draws, and the largest error of a probability."""
        shapes, log_weights, student = _shape_nodes()
        draws = np.empty((len(rows), _COPIES, _END))
        _draw(
            rows, self._batch.x, self._batch.d, self._batch.error, shapes, log_weights,
            self._proposals, variates, np.ones(2 * _LATTICE_SIZE), draws,
        )  # fmt: skip
        if not len(self._shift):
            self._shift = draws[..., _WEIGHT:_SPREAD].max(axis=(1, 2))
        _add_moments(rows, draws, self._shift, self._points, self._width, self.sums, self._bins)
        _add_predictions(
            rows,
            draws,
            student,
            self._points,
            np.empty(2 * _LATTICE_SIZE),
            self._below,
            self._density,
        )
        below, (total, squares) = self._below[rows], self.sums[rows, :2].T
        apart = below[:, :_SHAPE_NODES] - below[:, _SHAPE_NODES:]
        shares = below.sum(axis=1) / total[:, None]
        variance = ((apart - apart[..., -1:] * shares[:, None]) ** 2).sum(axis=1)
        return total**2 / squares, np.sqrt(variance.max(axis=1)) / total

    def tables(self) -> Floats:
        """Return the predictive distributions side by side."""
        below = np.delete(self._below.sum(axis=1), -2, axis=1)
        return np.array([self._points, below, self._density]).reshape(3, -1)

    def consensus(self) -> Estimate:
        """Return nu's mean and bounds. The outermost bins count at their middles."""
        shares = self._bins / self._bins.sum(axis=1, keepdims=True)
        cumulated, cases = shares.cumsum(axis=1), np.arange(len(shares))

        def offset(bins: np.ndarray) -> Floats:
            place = 2 * bins / _BINS - 1
            return place / (1 - abs(place))

        found = {"mean": (shares * offset(np.arange(_BINS) + 0.5)).sum(axis=1)}
        for name, level in ("consensus_q05", 0.05), ("consensus_q95", 0.95):
            index = (cumulated >= level).argmax(axis=1)
            excess = (cumulated[cases, index] - level) / shares[cases, index]
            found[name] = offset(index + 1 - excess)
        centre = self._points[:, _POINTS // 2]
        return {name: centre + self._width * values for name, values in found.items()}


def _proposals(batch: Batch, shapes: Floats) -> Floats:
    """Return by case and node: the mean of x, nu, and the centre and scale of log vx and log vd."""
    freedom, (mean, nu, *variances) = batch.x.shape[1] - 1, _best_fits(batch, shapes)
    scale = _LOGISTIC_SCALE * np.sqrt((2 / freedom + 3 / freedom**2) * (1 + 0.8 / shapes))
    columns = [mean.mean(axis=0), nu.mean(axis=0)]
    for one, other in np.log(variances):
        columns += [(one + other) / 2 + 0.8 / freedom, np.hypot(scale, (one - other) / 3)]
    return np.dstack(columns)


def _best_fits(batch: Batch, shapes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Fit the mean of x, nu, vx and vd by expectation-maximisation, by start, case and node.

    There may be two modes, so mu starts once at the reference and once among the members.
    """
    count, error = batch.x.shape[1], batch.error[:, None]
    powers = np.dstack([np.ones_like(batch.x), batch.x, batch.d, batch.x**2, batch.d**2])
    mu = nu = np.zeros((2, len(powers), len(shapes)))
    vx = vd = mu + 1
    for iteration in range(24):
        # 2 shape + (x - mu)^2 / vx + (d - nu)^2 / vd, multiplied out.
        terms = [2 * shapes + mu**2 / vx + nu**2 / vd, -2 * mu / vx, -2 * nu / vd, 1 / vx, 1 / vd]
        weights = (2 * shapes + 2)[:, None] / (np.stack(terms, axis=-1) @ powers.swapaxes(1, 2))
        total, *sums = (weights @ powers).transpose(3, 0, 1, 2)
        mean, nu, x_squared, d_squared = sums / total
        trust = 1 / (1 + vx / (total * error**2))
        if iteration < 4:
            trust[1] = 1
        mu = trust * mean
        vx = (x_squared + mu * (mu - 2 * mean) + _RESOLUTION) * count / (count - trust)
        vd = (d_squared - nu**2 + _RESOLUTION + 2 * _HYPERPRIOR * vx / total) * count / (count - 1)
    return mean, nu, vx, vd


@cache
def _shape_nodes() -> tuple[Floats, Floats, Floats]:
    """Return the shape's nodes from 1 up, their log weights, and Student's t at each.

    Its distribution function is taken at even steps of z / (1 + |z|).
    """
    points, weights = np.polynomial.legendre.leggauss(_SHAPE_NODES)
    # Heavy tails pile the mass up against 1, so the nodes crowd there.
    t = (points + 1) / 2
    shape = _LARGEST_SHAPE ** (t * (1 + 3 * t) / 4)
    prior = _HYPERPRIOR * (2 * np.log(shape) - shape)
    place = np.linspace(-1, 1, 1025) * (1 - 1e-12)
    student = special.stdtr(2 * shape[:, None], place / (1 - abs(place)))
    return shape, np.log(weights * (1 + 6 * t)) + prior, student


@cache
def _lattices(seed: int) -> Floats:
    """Return randomly shifted copies of a Korobov lattice, by round.

    Each has logistic variates for log vx, log vd, mu and nu, and then their log density.
    """
    lattice = np.outer(_LATTICE_GENERATOR ** np.arange(4), np.arange(_LATTICE_SIZE))
    shifts = np.random.default_rng(seed).random((_MOST_ROUNDS, _COPIES, 4, 1))
    uniform = np.clip((lattice % _LATTICE_SIZE / _LATTICE_SIZE + shifts) % 1, 1e-7, 1 - 1e-7)
    density = np.log(uniform * (1 - uniform)).sum(axis=2, keepdims=True)
    return np.concatenate([special.logit(uniform), density], axis=2).reshape(
        _MOST_ROUNDS, _COPIES, -1
    )


@vector_kernel
def _draw(
    rows: Integers, x: Floats, d: Floats, error: Floats, shapes: Floats, log_weights: Floats,
    proposals: Floats, variates: Floats, scratch: Floats, draws: Floats,
) -> None:  # fmt: skip
    """Fill `draws`, with log weights and 1 / vd. `scratch` holds a product, and then 1 / vx."""
    count = x.shape[1]
    for index in range(len(rows)):
        for copy in range(_COPIES):
            case, node = rows[index], copy % _SHAPE_NODES
            z, own, p = variates[copy], draws[index, copy], proposals[case, node]
            shape, certainty = shapes[node], 1 / (error[case] * error[case])
            mean, centre, x_centre, x_scale, d_centre, d_scale = p[0], p[1], p[2], p[3], p[4], p[5]
            information, log_shape = count * (shape + 1) / (shape + 2), math.log(shape)
            level = log_weights[node] + math.log(x_scale * d_scale / math.sqrt(information))
            for j in range(_LATTICE_SIZE):
                log_vx, log_vd = x_centre + x_scale * z[j], d_centre + d_scale * z[_LOG_THETA + j]
                x_own, d_own = exp(-log_vx), exp(-log_vd)
                variance = 1 / (certainty + information * x_own)
                mu = mean * information * x_own * variance
                mu += _LOGISTIC_SCALE * z[_MU + j] * math.sqrt(variance)
                nu = centre + _LOGISTIC_SCALE * z[_NU + j] / math.sqrt(information * d_own)
                prior = _HYPERPRIOR * (2 * log_vx - log_vd - (d_own + shape) / x_own)
                cost = count * log_vx + (count - 1) * log_vd + mu * mu * certainty - log(variance)
                own[_WEIGHT + j] = level - z[_WEIGHT + j] + prior - cost / 2
                own[_LOG_RATE + j], own[_LOG_THETA + j] = log_vx + log_shape, log_vx - log_vd
                own[_MU + j], own[_NU + j], own[_SPREAD + j] = mu, nu, d_own
                scratch[_LATTICE_SIZE + j] = x_own
            for i in range(count):
                present, change = x[case, i], d[case, i]
                for j in range(_LATTICE_SIZE):
                    bias, miss = present - own[_MU + j], change - own[_NU + j]
                    misfit = (bias * bias + _RESOLUTION) * scratch[_LATTICE_SIZE + j]
                    misfit += (miss * miss + _RESOLUTION) * own[_SPREAD + j]
                    scratch[j] *= 1 + misfit / (2 * shape)
                if i % 8 == 7 or i == count - 1:
                    for j in range(_LATTICE_SIZE):
                        own[_WEIGHT + j] -= (shape + 1) * log(scratch[j])
                        scratch[j] = 1.0


@vector_kernel
def _add_moments(
    rows: Integers, draws: Floats, shift: Floats, points: Floats, width: Floats, sums: Floats,
    bins: Floats,
) -> None:  # fmt: skip
    """Add to the moments and to the histogram of nu. Draws are left with plain weights and sds."""
    for index in range(len(rows)):
        for copy in range(_COPIES):
            case, own, top = rows[index], draws[index, copy], shift[rows[index]]
            total = squares = first = second = theta = rate = 0.0
            for j in range(_LATTICE_SIZE):
                lower, mu = own[_WEIGHT + j] - top, own[_MU + j]
                w = exp(lower if lower > -300.0 else -300.0)
                total, squares = total + w, squares + w * w
                first, second = first + w * mu, second + w * mu * mu
                theta, rate = theta + w * own[_LOG_THETA + j], rate + w * own[_LOG_RATE + j]
                own[_WEIGHT + j], own[_SPREAD + j] = w, 1 / math.sqrt(own[_SPREAD + j])
            for term, value in enumerate((total, squares, first, second, theta, rate)):
                sums[case, term] += value
            for j in range(_LATTICE_SIZE):
                offset = own[_NU + j] - points[case, _POINTS // 2]
                place = (offset / (width[case] + abs(offset)) + 1) * (_BINS / 2 - 1e-9)
                bins[case, np.uint32(place)] += own[_WEIGHT + j]


@vector_kernel
def _add_predictions(
    rows: Integers, draws: Floats, student: Floats, points: Floats, scratch: Floats, below: Floats,
    density: Floats,
) -> None:  # fmt: skip
    """Add each draw's distribution of a new model, at each point."""
    steps = (student.shape[1] - 1) / 2 - 1e-9
    for index in range(len(rows)):
        for copy in range(_COPIES):
            case, own, table = rows[index], draws[index, copy], student[copy % _SHAPE_NODES]
            for j in range(_LATTICE_SIZE):
                below[case, copy, _POINTS] += own[_WEIGHT + j]
            for point in range(_POINTS):
                at, mass, slope = points[case, point], 0.0, 0.0
                # Apart from the look-ups, which would keep it from using SIMD.
                for j in range(_LATTICE_SIZE):
                    offset, scale = at - own[_NU + j], own[_SPREAD + j]
                    inverse = 1 / (scale + abs(offset))
                    scratch[j] = (offset * inverse + 1) * steps
                    scratch[_LATTICE_SIZE + j] = own[_WEIGHT + j] * scale * inverse * inverse
                for j in range(_LATTICE_SIZE):
                    step = np.uint32(scratch[j])
                    rise = table[step + np.uint32(1)] - table[step]
                    mass += own[_WEIGHT + j] * (table[step] + (scratch[j] - step) * rise)
                    slope += rise * scratch[_LATTICE_SIZE + j]
                below[case, copy, point] += mass
                density[case, point] += slope * steps
