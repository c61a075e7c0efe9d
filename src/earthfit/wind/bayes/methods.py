"""The ways of pooling. Each takes cases to a distribution of change for each of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from scipy import special

from earthfit.arrays import Floats
from earthfit.parallel import run_tasks
from earthfit.wind.averages import ratio, row_mean, row_sd
from earthfit.wind.bayes import _gibbs, _hierarchy, _quadrature
from earthfit.wind.bayes.cases import Cases
from earthfit.wind.options import MethodOptions

HEADLINE, EQUAL, NORMAL = "predictive", "equal", "normal"
LEVELS = np.array([0.05, special.ndtr(-1), 0.5, special.ndtr(1), 0.95])
"""The quantiles that every estimate starts with."""

_SHAPE_NODES, _LARGEST_SHAPE = 8, 600
_LATTICE_SIZE, _LATTICE_GENERATOR, _MOST_BLOCKS = 127, 60, 128
_CHAINS, _BATCHES = 4, 20
_CASES_PER_TASK = 128

Estimate = dict[str, Floats]
"""By case: mean, sd, increase (its probability), quantiles (case, level) and weights (case,
member). The Bayesian methods add present_mean, present_sd and theta, and those that sample add ess
and converged. The default also bounds the consensus."""

Method = Callable[[Cases, Floats], Estimate]


def methods(options: MethodOptions) -> dict[str, Method]:
    """Return the headline, the equally weighted ensemble and the published method at each theta."""
    chosen: dict[str, Method] = {HEADLINE: partial(predictive, seed=options.seed), EQUAL: equal}
    for theta in options.thetas:
        name = "theta=free" if theta is None else f"theta={theta:g}"
        chosen[name] = partial(published, theta=theta, options=options)
    return chosen


def estimate(
    method: Method, cases: Cases, *, levels: Floats | None = None, jobs: int | None = 1,
    label: str = "Pooling",
) -> Estimate:  # fmt: skip
    """Apply a method, in chunks. Its quantiles are at `LEVELS`, and then at `levels`."""
    wanted = LEVELS if levels is None else np.concatenate([LEVELS, levels])
    chunks = [cases[i : i + _CASES_PER_TASK] for i in range(0, len(cases), _CASES_PER_TASK)]
    parts = run_tasks(
        lambda chunk: method(chunk, wanted), chunks, jobs=jobs, label=label, portable=True
    )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def equal(cases: Cases, levels: Floats) -> Estimate:
    """Predict a further model by Student's t, with one vote for each driving model."""
    votes = cases.votes()
    count = np.where(votes.count > 1, votes.count, np.nan)
    mean = np.where(votes.count > 1, row_mean(votes.change), np.nan)
    scale = row_sd(votes.change) * np.sqrt(1 + 1 / count)
    sizes, size = np.unique(count, return_inverse=True)
    quantiles = mean[:, None] + scale[:, None] * special.stdtrit(sizes[:, None] - 1, levels)[size]
    increase = np.where(scale == 0, mean > 0, special.stdtr(count - 1, ratio(mean, scale)))
    return {
        "mean": mean,
        "sd": _half_width(quantiles),
        "increase": increase,
        "quantiles": quantiles,
        "weights": _shared_out(np.where(votes.known, 1.0, np.nan), votes, cases),
    }


def normal(cases: Cases, levels: Floats) -> Estimate:
    """Fit a normal distribution to the members: the thesis's equally weighted ensemble."""
    mean, sd = row_mean(cases.change), row_sd(cases.change)
    quantiles = mean[:, None] + sd[:, None] * special.ndtri(levels)
    return {"mean": mean, "sd": sd, "quantiles": quantiles}


def predictive(cases: Cases, levels: Floats, *, seed: int = 0) -> Estimate:
    """Predict a further model by the hierarchical model, with one vote for each driving model."""
    votes = cases.votes()
    bias = np.sqrt(row_mean((votes.present - votes.observed[:, None]) ** 2))
    scaled = _Scaled(votes, bias, row_sd(votes.change))
    out = np.full((len(cases), 11 + len(levels)), np.nan)
    for row, *case in scaled.solvable(2):
        _hierarchy.solve(*case, *_shape_nodes(), _lattices(seed), levels, out[row])
    nu, mu, mu_sd, theta, rate, increase, ess, error = out[:, :8].T
    consensus, quantiles = scaled.changes(out[:, 8:11]), scaled.changes(out[:, 11:])
    return {
        **scaled.restored(nu, mu, mu_sd, increase),
        "sd": _half_width(quantiles),
        "theta": theta * np.minimum(scaled.x_unit / scaled.d_unit, 1e100) ** 2,
        "ess": ess,
        "converged": np.where(np.isnan(ess), np.nan, error < 2 * _hierarchy.TOLERANCE),
        "consensus_q05": consensus[:, 0],
        "consensus_q95": consensus[:, 2],
        "quantiles": quantiles,
        "weights": _shared_out(scaled.precisions(mu, nu, theta, rate), votes, cases),
    }


def published(
    cases: Cases, levels: Floats, *, theta: float | None, options: MethodOptions
) -> Estimate:
    """Estimate the members' consensus as Tebaldi et al. (2005) do. A `theta` of None is free."""
    # One unit for both, or theta = 1 would not weigh bias and convergence alike.
    bias = row_mean((cases.present - cases.observed[:, None]) ** 2)
    unit = np.sqrt(bias + row_sd(cases.change) ** 2)
    scaled = _Scaled(cases, unit, unit)
    a, b, c, d = options.priors
    rate = (
        np.maximum(b / scaled.d_unit**2, 1e-26) if options.native_units else np.full_like(unit, b)
    )
    prior, sampled = np.array([a, c, d]), options.regression or options.student_t
    out = np.full((len(cases), 9 + len(levels)), np.nan)
    for row, x, change, error, zero in scaled.solvable(3 if options.regression else 2):
        case = (x, change, error, zero, rate[row], prior, theta or 0.0, levels)
        if sampled:
            out[row] = _sample(*case, options)
        else:
            _quadrature.solve(*case, out[row, 3:])
    ess, rhat, beta, nu, sd, mu, mu_sd, fitted_theta, increase = out[:, :9].T
    quantiles = scaled.changes(out[:, 9:])
    # The variance is infinite where theta, or the slope too, is learned from so few members.
    heavy = (cases.count <= 3 + options.regression) & (theta is None)
    precisions = scaled.precisions(mu, nu, fitted_theta, rate, np.nan_to_num(beta - 1))
    found = {
        **scaled.restored(nu, mu, mu_sd, increase),
        "sd": np.where(heavy | scaled.unanimous, _half_width(quantiles), sd * unit),
        "theta": fitted_theta,
        "quantiles": quantiles,
        "weights": ratio(precisions, np.nansum(precisions, axis=1, keepdims=True)),
    }
    if sampled:
        converged = np.where(np.isnan(ess), np.nan, (rhat < 1.01) & (ess > 400))
        found |= {"ess": ess, "rhat": rhat, "converged": converged}
    return found | ({"beta": beta} if options.regression else {})


@dataclass
class _Scaled:
    """Cases without units: present values from the reference, and changes from their mean."""

    cases: Cases
    x_unit: Floats
    d_unit: Floats

    def __post_init__(self) -> None:
        cases = self.cases
        self.centre = row_mean(cases.change)
        self.unanimous = self.d_unit <= 1e-12 * abs(self.centre)
        self.d_unit = np.where(self.unanimous, 1.0, self.d_unit)
        unbiased = self.x_unit <= 1e-12 * abs(cases.observed)
        self.x_unit = np.where(unbiased, self.d_unit, self.x_unit)
        self.x = (cases.present - cases.observed[:, None]) / self.x_unit[:, None]
        self.d = (cases.change - self.centre[:, None]) / self.d_unit[:, None]

    def solvable(self, least: int) -> Iterator[tuple[int, Floats, Floats, float, float]]:
        """Yield the row, x, d, the reference's error and the place of no change."""
        known, zero = self.cases.known, -self.centre / self.d_unit
        error = np.clip(self.cases.error / self.x_unit, 1e-9, 1e6)
        for row in np.flatnonzero((self.cases.count >= least) & ~self.unanimous).tolist():
            yield row, self.x[row][known[row]], self.d[row][known[row]], error[row], zero[row]

    def changes(self, values: Floats) -> Floats:
        """Give values of change, by case and anything, their unit back."""
        values = np.where(self.unanimous[:, None], 0.0, values)
        return self.centre[:, None] + self.d_unit[:, None] * values

    def restored(self, nu: Floats, mu: Floats, mu_sd: Floats, increase: Floats) -> Estimate:
        return {
            "mean": self.changes(nu[:, None])[:, 0],
            "increase": np.where(self.unanimous, self.centre > 0, increase),
            "present_mean": self.cases.observed + self.x_unit * mu,
            "present_sd": self.x_unit * mu_sd,
        }

    def precisions(
        self, mu: Floats, nu: Floats, theta: Floats, rate: Floats, slope: Floats | None = None
    ) -> Floats:
        """Return the thesis's equation 6.6 for each member, up to a factor."""
        bias = self.x - mu[:, None]
        miss = self.d - nu[:, None] - (0 if slope is None else slope[:, None] * bias)
        return 1 / (rate[:, None] + (bias**2 + theta[:, None] * miss**2) / 2)


def _half_width(quantiles: Floats) -> Floats:
    """Return half the central 68% interval, which stands for an sd where the tails are heavy."""
    return (quantiles[:, 3] - quantiles[:, 1]) / 2


def _shared_out(weights: Floats, votes: Cases, cases: Cases) -> Floats:
    """Divide each driving model's weight evenly among its members."""
    sizes = np.zeros(votes.change.shape)
    np.add.at(sizes, (np.arange(len(cases))[:, None], cases.model), cases.known)
    shares = ratio(np.nan_to_num(weights), sizes * np.nansum(weights, axis=1, keepdims=True))
    return np.where(cases.known, np.take_along_axis(shares, cases.model, axis=1), np.nan)


@cache
def _shape_nodes() -> tuple[Floats, Floats]:
    """Return the shape's nodes from 1 up with their log weights, and Student's t at each."""
    points, weights = np.polynomial.legendre.leggauss(_SHAPE_NODES)
    # Heavy tails pile the mass up against 1, so the nodes crowd there.
    t = (points + 1) / 2
    shape = _LARGEST_SHAPE ** (t * (1 + 3 * t) / 4)
    prior = _hierarchy.HYPERPRIOR * (2 * np.log(shape) - shape)
    place = np.linspace(-1, 1, 1025) * (1 - 1e-12)
    student = special.stdtr(2 * shape[:, None], place / (1 - abs(place)))
    return np.array([shape, np.log(weights * (1 + 6 * t)) + prior]), student


@cache
def _lattices(seed: int) -> Floats:
    """Return randomly shifted copies of a Korobov lattice, as logistic variates."""
    lattice = np.outer(_LATTICE_GENERATOR ** np.arange(4), np.arange(_LATTICE_SIZE))
    shifts = np.random.default_rng(seed).random((_MOST_BLOCKS, _SHAPE_NODES, 4, 1))
    uniform = np.clip((lattice % _LATTICE_SIZE / _LATTICE_SIZE + shifts) % 1, 1e-7, 1 - 1e-7)
    density = np.log(uniform * (1 - uniform)).sum(axis=2, keepdims=True)
    return np.concatenate([special.logit(uniform), density], axis=2)


def _sample(
    x: Floats, d: Floats, error: float, zero: float, rate: float, prior: Floats, theta: float,
    levels: Floats, options: MethodOptions,
) -> Floats:  # fmt: skip
    """Run the chains. Return ess, rhat and beta, and then what the quadrature would."""
    rng, draws = np.random.default_rng(options.seed), np.empty((_CHAINS, 4, options.draws))
    # A chain can amplify the last bit, which the choice of unit would otherwise decide.
    case = x.round(9), d.round(9), float(f"{error:.8e}"), float(f"{rate:.8e}")
    for chain in draws:
        _gibbs.run_chain(
            *case, prior, theta, options.regression, options.student_t or 0.0, rng, chain
        )
    nu, mu, thetas, beta = draws.transpose(1, 0, 2)
    moments = [beta.mean(), nu.mean(), nu.std(), mu.mean(), mu.std(), np.exp(np.log(thetas).mean())]
    return np.array([*_mixing(nu), *moments, (nu > zero).mean(), *np.quantile(nu, levels)])


def _mixing(chains: Floats) -> tuple[float, float]:
    """Return the effective draws, by batch means, and the split R-hat, both of the ranks."""
    ranks = chains.ravel().argsort().argsort().reshape(chains.shape)
    ranks = ranks[:, : chains.shape[1] // _BATCHES * _BATCHES]
    batches = ranks.reshape(_CHAINS * _BATCHES, -1).mean(axis=1)
    halves = ranks.reshape(2 * _CHAINS, -1)
    rhat = np.sqrt(1 + halves.mean(axis=1).var(ddof=1) / halves.var(axis=1, ddof=1).mean())
    return len(batches) * ranks.var() / batches.var(ddof=1), rhat
