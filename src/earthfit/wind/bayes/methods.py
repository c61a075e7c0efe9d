"""The ways of pooling. Each takes cases to a distribution of change for each of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from earthfit.arrays import Floats, ratio
from earthfit.parallel import run_tasks
from earthfit.wind.averages import row_mean, row_sd
from earthfit.wind.bayes import gibbs, hierarchy, quadrature
from earthfit.wind.bayes.cases import Batch, Cases, Estimate
from earthfit.wind.options import MethodOptions

HEADLINE, EQUAL, NORMAL = "predictive", "equal", "normal"
LEVELS = np.array([0.05, special.ndtr(-1), 0.5, special.ndtr(1), 0.95])
"""The quantiles that every estimate starts with."""

_CASES_PER_TASK = 128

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
    # Equal chunks let the threads end together.
    count = math.ceil(len(cases) / _CASES_PER_TASK)
    chunks = [cases[rows] for rows in np.array_split(np.arange(len(cases)), count)]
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
    found = scaled.solved(2, lambda batch: hierarchy.solve(batch, levels, seed))
    precisions = scaled.precisions(found, found.pop("rate"))
    found = scaled.restored(found)
    return found | {
        "sd": _half_width(found["quantiles"]),
        "theta": found["theta"] * np.minimum(scaled.x_unit / scaled.d_unit, 1e100) ** 2,
        "weights": _shared_out(precisions, votes, cases),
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
    prior = np.array([a, c, d])

    def solve(batch: Batch) -> Estimate:
        if options.regression or options.student_t:
            return gibbs.solve(batch, rate[batch.rows], prior, theta, levels, options)
        return quadrature.solve(batch, rate[batch.rows], prior, theta, levels)

    found = scaled.solved(3 if options.regression else 2, solve)
    precisions = scaled.precisions(found, rate)
    found = scaled.restored(found)
    # The variance is infinite where theta, or the slope too, is learned from so few members.
    heavy = (cases.count <= 3 + options.regression) & (theta is None)
    return found | {
        "sd": np.where(
            heavy | scaled.unanimous, _half_width(found["quantiles"]), found["sd"] * unit
        ),
        "weights": ratio(precisions, np.nansum(precisions, axis=1, keepdims=True)),
    }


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

    def solved(self, least: int, solve: Callable[[Batch], Estimate]) -> Estimate:
        """Solve the cases that have `least` members or more, those of one size together."""
        known, zero = self.cases.known, -self.centre / self.d_unit
        error = np.clip(self.cases.error / self.x_unit, 1e-9, 1e6)
        counts, found = np.where(self.unanimous, 0, self.cases.count), {}
        # Even where no case can be solved, an empty batch gives the estimate its arrays.
        for count in np.unique(counts[counts >= least]).tolist() or [least]:
            rows = np.flatnonzero(counts == count)
            x, d = (values[rows][known[rows]].reshape(-1, count) for values in (self.x, self.d))
            for name, values in solve(Batch(rows, x, d, error[rows], zero[rows])).items():
                if name not in found:
                    found[name] = np.full((len(counts), *values.shape[1:]), np.nan)
                found[name][rows] = values
        return found

    def restored(self, found: Estimate) -> Estimate:
        """Give the changes and the present value their unit back."""
        changes = {
            name: (self.centre + self.d_unit * np.where(self.unanimous, 0.0, found[name].T)).T
            for name in ("mean", "quantiles", "consensus_q05", "consensus_q95")
            if name in found
        }
        return found | changes | {
            "increase": np.where(self.unanimous, self.centre > 0, found["increase"]),
            "present_mean": self.cases.observed + self.x_unit * found["present_mean"],
            "present_sd": self.x_unit * found["present_sd"],
        }  # fmt: skip

    def precisions(self, found: Estimate, rate: Floats) -> Floats:
        """Return the thesis's equation 6.6 for each member, up to a factor."""
        bias, theta = self.x - found["present_mean"][:, None], found["theta"]
        slope = found["beta"][:, None] - 1 if "beta" in found else 0
        miss = self.d - found["mean"][:, None] - slope * bias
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
