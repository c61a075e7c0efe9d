"""A Gibbs sampler for the forms that have no quadrature: the regression, and Student-t errors.

The 2005 paper regresses each future value on the member's bias, with slope beta. That is the same
as regressing its change on the bias, with slope beta - 1.
"""

import math

import numpy as np
from numba.extending import register_jitable

from earthfit.arrays import Floats
from earthfit.wind._vector import kernel
from earthfit.wind.bayes.cases import Batch, Estimate
from earthfit.wind.options import MethodOptions

_CHAINS, _BATCHES = 4, 20
_STATISTICS = (
    "mean",
    "sd",
    "present_mean",
    "present_sd",
    "theta",
    "beta",
    "increase",
    "ess",
    "rhat",
)


def solve(
    batch: Batch, b: Floats, prior: Floats, theta: float | None, levels: Floats,
    options: MethodOptions,
) -> Estimate:  # fmt: skip
    """Estimate the change nu and the present mu. `prior` holds a, c and d; no `theta` is free."""
    table, quantiles = np.empty((len(b), len(_STATISTICS))), np.empty((len(b), len(levels)))
    draws, form = (
        np.empty((_CHAINS, 4, options.draws)),
        (options.regression, options.student_t or 0.0),
    )
    for row, (x, d) in enumerate(zip(batch.x, batch.d, strict=True)):
        rng = np.random.default_rng(options.seed)
        # A chain can amplify the last bit, which the choice of unit would otherwise decide.
        case = x.round(9), d.round(9), float(f"{batch.error[row]:.8e}"), float(f"{b[row]:.8e}")
        for chain in draws:
            _run_chain(*case, prior, theta or 0.0, *form, rng, np.ones((4, len(x))), chain)
        nu, mu, thetas, beta = draws.transpose(1, 0, 2)
        quantiles[row] = np.quantile(nu, levels)
        table[row] = (
            nu.mean(), nu.std(), mu.mean(), mu.std(), np.exp(np.log(thetas).mean()), beta.mean(),
            (nu > batch.zero[row]).mean(), *_mixing(nu),
        )  # fmt: skip
    found = dict(zip(_STATISTICS, table.T, strict=True), quantiles=quantiles)
    found["converged"] = ((found["rhat"] < 1.01) & (found["ess"] > 400)).astype(float)
    return {name: values for name, values in found.items() if name != "beta" or options.regression}


def _mixing(chains: Floats) -> tuple[float, float]:
    """Return the effective draws, by batch means, and the split R-hat, both of the ranks."""
    ranks = chains.ravel().argsort().argsort().reshape(chains.shape)
    ranks = ranks[:, : chains.shape[1] // _BATCHES * _BATCHES]
    batches = ranks.reshape(_CHAINS * _BATCHES, -1).mean(axis=1)
    halves = ranks.reshape(2 * _CHAINS, -1)
    rhat = np.sqrt(1 + halves.mean(axis=1).var(ddof=1) / halves.var(axis=1, ddof=1).mean())
    return len(batches) * ranks.var() / batches.var(ddof=1), rhat


@kernel
def _run_chain(
    x: Floats, d: Floats, error: float, b: float, prior: Floats, fixed: float, regress: bool,
    freedom: float, rng: np.random.Generator, scratch: Floats, draws: Floats,
) -> None:  # fmt: skip
    """Fill `draws` with rows of the change, mu, theta and beta, after a burn-in a quarter as long.

    A `fixed` theta of 0 is free, and a `freedom` of 0 gives normal errors. `prior` holds a, c, d.
    """
    count, kept = len(x), draws.shape[1]
    mu, nu = error * rng.standard_normal(), d[int(rng.random() * count)] + rng.standard_normal()
    theta, slope = fixed or 1.0, 0.0
    # Each member's precision, for its present value and for its change.
    now, later, s, t = scratch[0], scratch[1], scratch[2], scratch[3]
    for step in range(-(kept // 4), kept):
        misfit = 0.0
        for i in range(count):
            bias, miss = (x[i] - mu) ** 2, (d[i] - nu - slope * (x[i] - mu)) ** 2
            rate = b + (s[i] * bias + t[i] * theta * miss) / 2
            precision = rng.standard_gamma(prior[0] + 1) / rate
            if freedom:
                s[i] = 2 * rng.standard_gamma((freedom + 1) / 2) / (freedom + precision * bias)
                t[i] = 2 * rng.standard_gamma((freedom + 1) / 2)
                t[i] /= freedom + theta * precision * miss
            now[i], later[i] = precision * s[i], precision * t[i]
            misfit += later[i] * miss
        if not fixed:
            theta = rng.standard_gamma(prior[1] + count / 2) / (prior[2] + misfit / 2)
        total, mean_x = _weighted(later, x)
        mean_d = _weighted(later, d)[1]
        if regress:
            squares, products = 1e-12 * total, 0.0
            for i in range(count):
                squares += later[i] * (x[i] - mean_x) ** 2
                products += later[i] * (x[i] - mean_x) * (d[i] - mean_d)
            slope = products / squares + rng.standard_normal() / math.sqrt(theta * squares)
        # With nu integrated out, the changes say nothing of mu. Drawing both at once mixes well.
        weight, mean = _weighted(now, x)
        precision = weight + 1 / error**2
        mu = weight * mean / precision + rng.standard_normal() / math.sqrt(precision)
        nu = mean_d - slope * (mean_x - mu) + rng.standard_normal() / math.sqrt(theta * total)
        if step >= 0:
            draws[0, step], draws[1, step], draws[2, step] = nu, mu, theta
            draws[3, step] = slope + 1


@register_jitable
def _weighted(weights: Floats, values: Floats) -> tuple[float, float]:
    total, moment = 0.0, 0.0
    for i in range(len(values)):
        total, moment = total + weights[i], moment + weights[i] * values[i]
    return total, moment / total
