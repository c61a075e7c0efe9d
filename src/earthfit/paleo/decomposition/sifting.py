"""Empirical mode decomposition of an array, plain or assisted by noise."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce
from typing import Self

import numpy as np

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.paleo.decomposition._kernels import extract_modes, measure_modes
from earthfit.paleo.options import Method, SiftOptions
from earthfit.parallel import run_tasks

Sifted = tuple[Floats, Floats]
"""Modes (mode, time), and the crossings and variance of each trial's rows (2, trial, row)."""

TEST_TRIALS = 20
"""The most trials in the decomposition of each surrogate."""
MOST_NOISE = 50_000_000
"""The most values of noise that CEEMDAN may hold."""

# A surrogate is one call of the kernel, on the thread that asks for it.
_PAIRS_AT_ONCE = TEST_TRIALS // 2
# Fixed, so that rounding cannot depend on the number of threads.
_TASKS = 16
# With fewer points times trials, starting threads costs more than it saves.
_WORTH_THREADS = 300_000
# CEEMDAN spends a mode or two on the added noise, and so needs more to reach the trend.
_SPARE_MODES = 3
_NEGLIGIBLE = 1e-20


@dataclass(frozen=True)
class Modes:
    """A series in parts.

    Attributes
    ----------
    rows
        The modes from fastest to slowest, then the trend: (row, time). They sum to the series.
    trial_crossings, trial_variance
        The zero crossings and the variance of each row in each trial: (trial, row).
    """

    rows: Floats
    trial_crossings: Floats
    trial_variance: Floats


@dataclass(frozen=True)
class Sifter:
    """A method and its settings.

    Attributes
    ----------
    pairs
        Each series of noise is added in one trial and subtracted in another, so that it cancels.
    noise
        Its standard deviation, as a share of that of the series.
    """

    method: Method
    pairs: int
    noise: float
    seed: int
    jobs: int | None

    @classmethod
    def of(cls, options: SiftOptions, size: int) -> Self:
        """Take the settings from a job's options, for a series of `size` values."""
        pairs = -(-options.trials // 2)
        if options.method == "ceemdan" and pairs * size > MOST_NOISE:
            raise InputError(
                f"CEEMDAN keeps the noise of all trials in memory, so {size:,} values allow at "
                f"most {2 * (MOST_NOISE // size):,} trials. Pass fewer --trials."
            )
        return cls(options.method, pairs, options.noise, options.seed, options.jobs)

    def for_surrogates(self) -> Self:
        """Return the same method with fewer trials."""
        return replace(self, pairs=min(self.pairs, TEST_TRIALS // 2))

    def __call__(self, values: Floats) -> Modes:
        """Decompose evenly spaced values that are finite and not all equal."""
        scale = values.std()
        standard = (values - values.mean()) / scale
        count = len(values).bit_length() - 2
        methods = {"emd": self._plain, "eemd": self._ensemble, "ceemdan": self._complete}
        modes, (crossings, variance) = methods[self.method](standard, count)
        # Sifting may run out of extrema, or be left with nothing but rounding errors.
        kept = np.append(measure(modes)[1] > _NEGLIGIBLE, True)
        modes = scale * modes[kept[:-1]]
        rows = np.vstack([modes, values - modes.sum(axis=0)])
        return Modes(rows, crossings[:, kept], scale**2 * variance[:, kept])

    def _plain(self, series: Floats, count: int) -> Sifted:
        return _sift(series[None].copy(), count)

    def _ensemble(self, series: Floats, count: int) -> Sifted:
        def sift(pairs: range) -> Sifted:
            return _sift_pairs(series, self.noise * _white(self.seed, pairs, len(series)), count)

        return self._mean_of_trials(sift, len(series))

    def _complete(self, series: Floats, count: int) -> Sifted:
        """Take each mode from one shared residual, to which successive modes of noise are added."""
        unused = np.vstack([_white(self.seed, pairs, len(series)) for pairs in self._groups()])
        residual, modes, measures = series, [], []
        for stage in range(count + _SPARE_MODES):
            if not self._plain(residual, 1)[0].any():
                break
            sift = partial(self._stage, residual, unused, stage)
            mode, measured = self._mean_of_trials(sift, len(series))
            modes.append(mode[0])
            measures.append(measured[..., 0])
            residual = residual - mode[0]
        measures.append(np.tile(measure(residual[None]), 2 * self.pairs))
        return np.reshape(modes, (-1, len(series))), np.stack(measures, axis=-1)

    def _stage(self, residual: Floats, unused: Floats, stage: int, pairs: range) -> Sifted:
        own = unused[pairs.start : pairs.stop]
        noise = own.copy()
        if stage:
            _sift(own, 1)
            noise -= own
        wanted, variance = self.noise**2 * measure(residual[None])[1], measure(noise)[1]
        gains = np.sqrt(wanted / np.where(variance > 0, variance, np.inf))
        return _sift_pairs(residual, gains[:, None] * noise, 1)

    def _groups(self) -> list[range]:
        pairs = range(self.pairs)
        return [pairs[first : first + _PAIRS_AT_ONCE] for first in pairs[::_PAIRS_AT_ONCE]]

    def _mean_of_trials(self, sift: Callable[[range], Sifted], size: int) -> Sifted:
        def add_up(groups: list[range]) -> Sifted:
            return reduce(_joined, map(sift, groups))

        groups = self._groups()
        if len(groups) == 1 or 2 * self.pairs * size < _WORTH_THREADS:
            totals, measures = add_up(groups)
        else:
            tasks = [groups[first::_TASKS] for first in range(min(_TASKS, len(groups)))]
            sums = run_tasks(add_up, tasks, jobs=self.jobs, label="Sifting")
            totals, measures = reduce(_joined, sums)
        return totals / (2 * self.pairs), measures


def measure(rows: Floats) -> Floats:
    """Return each row's number of zero crossings, and its variance: (2, row)."""
    measures = np.empty((2, len(rows)))
    measure_modes(rows, measures[0], measures[1])
    return measures


def _sift(trials: Floats, count: int) -> Sifted:
    """Take `count` modes out of each trial, in place."""
    totals, measures = np.zeros((count, trials.shape[1])), np.empty((2, len(trials), count + 1))
    extract_modes(trials, totals, measures[0], measures[1])
    return totals, measures


def _sift_pairs(series: Floats, noise: Floats, count: int) -> Sifted:
    trials = np.concatenate([noise, -noise])
    trials += series
    return _sift(trials, count)


def _joined(first: Sifted, second: Sifted) -> Sifted:
    return first[0] + second[0], np.concatenate([first[1], second[1]], axis=1)


# Every surrogate of a series takes the same noise.
@lru_cache(maxsize=1)
def _white(seed: int, pairs: range, size: int) -> Floats:
    return np.array([np.random.default_rng([seed, 4, n]).standard_normal(size) for n in pairs])
