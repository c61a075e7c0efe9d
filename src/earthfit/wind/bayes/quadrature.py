"""The posterior of the published model, by quadrature.

With every member's precision integrated out, and the reference at 0,

    p(mu, nu, theta) ~ N(mu; 0, error^2) theta^(M/2) p(theta)
                       prod_i [2b + (x_i - mu)^2 + theta (d_i - nu)^2]^-(a + 1).

It has a peak at each member. Each axis takes steps in proportion to the distance from the peaks,
which makes the integrand smooth in the step's number, so the trapezoid rule converges fast.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from earthfit.arrays import Floats, Integers
from earthfit.wind._vector import exp, kernel, log, vector_kernel
from earthfit.wind.bayes.cases import Batch, Estimate
from earthfit.wind.bayes.curves import read_off

# Quantiles need finer steps than moments do.
_MU_STEP, _NU_STEP = 0.9, 0.5
_FACTORS_PER_LOG = 8
_NEGLIGIBLE = 10.0
"""In natural logarithms."""
_MOST_THETAS = 400


class _Slices(NamedTuple):
    """Some cases, each at one theta. `edges` part their tables of nu."""

    rows: Integers
    log_mass: Floats
    moments: Floats
    """By case: nu, nu^2, mu, mu^2 and log theta."""
    tables: Floats
    edges: Integers


def solve(batch: Batch, b: Floats, prior: Floats, theta: float | None, levels: Floats) -> Estimate:
    """Estimate the change nu and the present mu. `prior` holds a, c and d; no `theta` is free."""
    integrand, size = _Integrand(batch, b, prior[0] + 1), len(b)
    found = (
        [integrand.at(np.arange(size), np.full(size, math.log(theta)))]
        if theta
        else list(_over_theta(integrand, *prior[1:]))
    )
    log_mass, moments = np.full((size, len(found)), -np.inf), np.zeros((size, len(found), 5))
    spans, start = np.empty((size, len(found), 2), np.int64), 0
    for part, own in enumerate(found):
        log_mass[own.rows, part], moments[own.rows, part] = own.log_mass, own.moments
        # A case that has ended repeats its first table, without weight.
        spans[:, part] = spans[:, 0]
        spans[own.rows, part] = start + np.column_stack([own.edges[:-1], own.edges[1:] - 1])
        start += own.edges[-1]
    shares = np.exp(log_mass - log_mass.max(axis=1, keepdims=True))
    means = (shares[..., None] * moments).sum(axis=1) / shares.sum(axis=1, keepdims=True)
    nu, nu_squared, mu, mu_squared, log_theta = means.T
    tables = np.concatenate([own.tables for own in found], axis=1)
    quantiles, increase = read_off(tables, spans, shares, levels, batch.zero)
    return {
        "mean": nu,
        "sd": np.sqrt(np.maximum(nu_squared - nu**2, 0)),
        "present_mean": mu,
        "present_sd": np.sqrt(np.maximum(mu_squared - mu**2, 0)),
        "theta": np.exp(log_theta),
        "increase": increase,
        "quantiles": quantiles,
    }


class _Integrand:
    """Holds the axis of mu, and what the axis of nu needs at every theta."""

    def __init__(self, batch: Batch, b: Floats, power: float) -> None:
        self.batch, self.floor, self.power = batch, 2 * b, power
        x, floor = batch.x, self.floor[:, None]
        self._mu, edges = _axes(
            *self._reach_of_mu(), x, floor + 0 * x, 0.5 / batch.error**2, power, _MU_STEP
        )
        self._mu_edges, low, high = edges, self._mu[0, edges[:-1]], self._mu[0, edges[1:] - 1]
        below, above = low[:, None] - x, x - high[:, None]
        self._widths = floor + np.maximum(np.maximum(below, above), 0) ** 2
        self._widest = self.floor + np.maximum(below**2, above**2).mean(axis=1)

    def at(self, rows: Integers, log_theta: Floats) -> _Slices:
        """Integrate over mu and nu."""
        batch, theta, d = self.batch, np.exp(log_theta), self.batch.d[rows]
        low, high = d.min(axis=1), d.max(axis=1)
        # The tails fall like nu^(-2 M), and must be spent even after they are multiplied by nu^3.
        growth = math.expm1(_NEGLIGIBLE / (d.shape[1] * self.power - 1.5))
        reach = np.sqrt((self._widest[rows] / theta + (high - low) ** 2) * growth)
        widths = np.maximum(self._widths[rows] / theta[:, None], 1e-26)
        nu, edges = _axes(low - reach, high + reach, d, widths, 0 * low, self.power, _NU_STEP)
        tables, sums = np.zeros((3, edges[-1])), np.empty((len(rows), 6))
        _densities(
            rows, batch.x, batch.d, batch.error, self.floor, self.power, theta, self._mu,
            self._mu_edges, nu, edges, np.ones((2, np.diff(edges).max(initial=0))), tables[2], sums,
        )  # fmt: skip
        _cumulate(nu, edges, tables, sums)
        moments = np.column_stack([sums[:, 2:] / sums[:, 1:2], log_theta])
        return _Slices(rows, np.log(sums[:, 1]) - sums[:, 0], moments, tables, edges)

    def _reach_of_mu(self) -> tuple[Floats, Floats]:
        """Reach as far as the members could draw mu away from the reference, whatever nu is."""
        x, error, floor = self.batch.x, self.batch.error, self.floor[:, None]
        mu = np.hstack([x, np.arange(-20, 21) * error[:, None]])
        gain = np.zeros(mu.shape)
        for start in range(0, x.shape[1], _FACTORS_PER_LOG):
            own = x.T[start : start + _FACTORS_PER_LOG, :, None]
            gain += np.log(np.maximum((floor + own**2) / (floor + (own - mu) ** 2), 1).prod(axis=0))
        reached = np.where(self.power * gain - (mu / error[:, None]) ** 2 / 2 > -_NEGLIGIBLE, mu, 0)
        return reached.min(axis=1) - error, reached.max(axis=1) + error


def _over_theta(integrand: _Integrand, c: float, d: float) -> Iterator[_Slices]:
    """Step up from each case's likely theta until nothing is left, and then down."""
    batch = integrand.batch
    (size, count), rows = batch.x.shape, np.arange(len(batch.x))
    shape, step = count / 2 + c, min(1.0, 1.5 / math.sqrt(count / 2 + c))
    bias, spread = integrand.floor + (batch.x**2).sum(axis=1), (batch.d**2).sum(axis=1)
    start = np.log(bias / np.maximum(spread, bias * d / shape))
    offset, peak = np.zeros(size), np.full(size, -np.inf)
    for _ in range(_MOST_THETAS):
        own = offset[rows]
        log_theta = start[rows] + step * own
        found = integrand.at(rows, log_theta)
        log_mass = found.log_mass + shape * log_theta - d * np.exp(log_theta)
        yield found._replace(log_mass=log_mass)
        peak[rows] = np.maximum(peak[rows], log_mass)
        # A small theta has little mass but a large variance, which is finite from four members on.
        matters = log_mass - step * np.minimum(own, 0) * (count > 3) > peak[rows] - _NEGLIGIBLE
        offset[rows] = np.where(own < 0, own - 1, np.where(matters, own + 1, -1))
        rows = rows[matters | (own >= 0)]
        if not len(rows):
            return


def _axes(
    low: Floats, high: Floats, peaks: Floats, widths: Floats, curvature: Floats, power: float,
    step: float,
) -> tuple[Floats, Integers]:  # fmt: skip
    """Return the cases' nodes and weights side by side, and the edges between them."""
    edges, room = np.zeros(len(low) + 1, np.int64), 64 * peaks.size
    while True:
        axes = np.empty((2, room))
        _lay_nodes(low, high, peaks, widths, curvature, power, step, axes, edges)
        if edges[-1] <= room:
            return axes, edges
        room = edges[-1]


@vector_kernel
def _lay_nodes(
    low: Floats, high: Floats, peaks: Floats, widths: Floats, curvature: Floats, power: float,
    step: float, axes: Floats, edges: Integers,
) -> None:  # fmt: skip
    """Take Runge-Kutta steps along the shortest length over which the integrand can change.

    `widths` are squared. Nodes that find no room in `axes` are only counted.
    """
    used = edges[0]
    for case in range(len(low)):
        at, ended = low[case], False
        while not ended:
            probe, first, second, third = at, 0.0, 0.0, 0.0
            for stage in range(3):
                total = 0.0
                for i in range(peaks.shape[1]):
                    apart = probe - peaks[case, i]
                    total += 1 / (widths[case, i] + apart * apart)
                first, second = second, third
                third = step / math.sqrt(curvature[case] + power * total)
                probe = at + (2 * third - second if stage else third / 2)
            if used < axes.shape[1]:
                axes[0, used], axes[1, used] = at, first
            used += 1
            ended = not at < high[case] and used - edges[case] >= 8
            at += (first + 4 * second + third) / 6
        edges[case + 1] = used


@vector_kernel
def _densities(
    rows: Integers, x: Floats, d: Floats, error: Floats, floor: Floats, power: float,
    thetas: Floats, mu: Floats, mu_edges: Integers, nu: Floats, edges: Integers, scratch: Floats,
    densities: Floats, sums: Floats,
) -> None:  # fmt: skip
    """Integrate over mu at each nu. `sums` gets the shift of the logarithm, the mass and mu's."""
    product, cost, count = scratch[0], scratch[1], x.shape[1]
    for index in range(len(rows)):
        case, theta, span = rows[index], thetas[index], slice(edges[index], edges[index + 1])
        nodes, weights, density = nu[0][span], nu[1][span], densities[span]
        shift, mass, mu_sum, mu_squares = 1e300, 0.0, 0.0, 0.0
        for m in range(mu_edges[case], mu_edges[case + 1]):
            at, weight, least, line = mu[0, m], mu[1, m], 1e300, 0.0
            for j in range(len(nodes)):
                cost[j] = at * at / (2 * error[case] * error[case])
            for i in range(count):
                bias, change = floor[case] + (x[case, i] - at) * (x[case, i] - at), d[case, i]
                for j in range(len(nodes)):
                    product[j] *= bias + theta * (change - nodes[j]) * (change - nodes[j])
                if (i + 1) % _FACTORS_PER_LOG == 0 or i == count - 1:
                    for j in range(len(nodes)):
                        cost[j] += power * log(product[j])
                        product[j] = 1.0
            for j in range(len(nodes)):
                least = cost[j] if cost[j] < least else least
            rescale, shift = (math.exp(least - shift), least) if least < shift else (1.0, shift)
            for j in range(len(nodes)):
                value = weight * exp(shift - cost[j])
                density[j] = density[j] * rescale + value
                line += value * weights[j]
            mass, mu_sum = mass * rescale + line, mu_sum * rescale + line * at
            mu_squares = mu_squares * rescale + line * at * at
        sums[index, 0], sums[index, 1] = shift, mass
        sums[index, 4], sums[index, 5] = mu_sum, mu_squares


@kernel
def _cumulate(nu: Floats, edges: Integers, tables: Floats, sums: Floats) -> None:
    """Complete and normalise the tables, by a six-point rule, and put nu's moments in `sums`."""
    for index in range(len(sums)):
        end, scale, below, first, second = edges[index + 1], 1 / sums[index, 1], 0.0, 0.0, 0.0
        # The masses of the nodes around one step.
        m0, m1, m2, m3, m4, m5 = 0.0, 0.0, 0.0, 0.0, 0.0, 0.0
        for j in range(edges[index] - 3, end):
            m0, m1, m2, m3, m4 = m1, m2, m3, m4, m5
            m5 = tables[2, j + 3] * nu[1, j + 3] if j + 3 < end else 0.0
            if j >= edges[index]:
                at = nu[0, j]
                tables[0, j], tables[1, j], tables[2, j] = at, below * scale, tables[2, j] * scale
                below += (802 * (m2 + m3) - 93 * (m1 + m4) + 11 * (m0 + m5)) / 1440
                first, second = first + m2 * at, second + m2 * at * at
        sums[index, 2], sums[index, 3] = first, second
