"""Maximum-likelihood Weibull fits by season, with calms set apart and a jackknife over years."""

import numpy as np

from earthfit.arrays import Floats, Integers, ratio
from earthfit.wind._vector import exp, kernel, log, vector_kernel
from earthfit.wind.averages import row_mean
from earthfit.wind.records.series import DAY, YEAR, season_of

LEAST_VALUES = 20
LEAST_YEARS = 3
"""For a jackknife."""
_ZERO_RUN_DAYS = 10
"""So long a run of exact zeros is a gap that was filled, not a calm."""
_STUCK_STEPS = 24
"""Any other value that lasts so many steps, and a day, is a frozen sensor or a filled gap."""
_MOST_SHAPE = 200.0
_NEAR = 4e-3
"""From this close to the shape, as a share of it, a Taylor series finishes the fit."""


def fit_weibull(
    speeds: np.ndarray, ticks: Integers, durations: np.ndarray, *, calm: float = 0.0,
    jackknife: bool = False,
) -> dict[str, Floats]:  # fmt: skip
    """Fit speeds by cell and time, for DJF, MAM, JJA, SON and the whole year.

    Each speed counts for its duration, which is by time, and by cell or for all cells. Returns
    scale, shape, calm (its share), mean, count and time, by cell and season. `jackknife` adds the
    covariance of the first three, from leaving out each year in turn.
    """
    logs = _Logs(speeds, ticks, durations, calm)
    count, windy_count, time, windy_time, speed, _, _ = np.moveaxis(logs.sums.sum(axis=2), -1, 0)
    shapes, sums = _refined(logs, np.where(windy_count >= LEAST_VALUES, logs.guess, np.nan))
    total = sums.sum(axis=2)
    scale, shape, _ = _solve(total, shapes, logs.centres)
    fit = {"scale": scale, "shape": shape, "calm": 1 - ratio(windy_time, time)}
    if jackknife:
        others = np.where(sums[..., :1] > 0, total[:, :, None] - sums, np.nan)
        fit["covariance"] = _covariance(_solve(others, shapes[..., None], logs.centres[..., None]))
    return fit | {"mean": ratio(speed, time), "count": count, "time": time}


class _Logs:
    """The logarithms y of the speeds above calm.

    Attributes
    ----------
    sums
        By cell, season and year: the steps with a value and above calm, the time that each of
        these lasts, and the sums over time of the speed, of y and of y^2.
    centres, guess
        By cell and season: the mean of y, and the shape that its spread suggests.
    """

    def __init__(
        self, speeds: np.ndarray, ticks: Integers, durations: np.ndarray, calm: float
    ) -> None:
        years, year = np.unique(ticks // YEAR, return_inverse=True)
        seasons, whole = _stretches(season_of(ticks), year), _stretches(0 * year + 4, year)
        self._stretches = np.concatenate([seasons, whole])
        self._y, self._weights = np.empty(speeds.shape), np.empty(speeds.shape, np.float32)
        self.sums = np.zeros((len(speeds), 5, len(years), 7))
        speeds, durations = (np.ascontiguousarray(a, np.float32) for a in (speeds, durations))
        # A threshold of 0.3 must take in a speed of 0.3 that has single precision.
        threshold = float(np.float32(calm))
        _take_logs(speeds, durations, seasons, threshold, self._y, self._weights, self.sums)
        self.sums[:, 4] = self.sums.sum(axis=1)
        time, _, first, second = np.moveaxis(self.sums[..., 3:].sum(axis=2), -1, 0)
        self.centres = ratio(first, time)
        # The sd of a Weibull variate's logarithm is pi / sqrt(6) over its shape.
        self.guess = 1.2825 / np.sqrt(np.maximum(ratio(second, time) - self.centres**2, 1e-12))

    def tilted(self, shapes: Floats) -> Floats:
        """Return by cell, season and year what `_solve` needs. A shape of NaN is passed over."""
        powers = np.zeros((*self.sums.shape[:3], 4))
        _tilt(self._y, self._weights, self._stretches, shapes, self.centres, powers)
        centred = self.sums[..., 5] - self.sums[..., 3] * self.centres[..., None]
        return np.concatenate([self.sums[..., :4], centred[..., None], powers], axis=-1)


def _stretches(season: Integers, year: Integers) -> Integers:
    """Return the start, the end, the season and the year of each stretch that shares both."""
    starts = np.flatnonzero(np.diff(5 * year + season, prepend=-1))
    return np.column_stack([starts, np.append(starts[1:], len(year)), season[starts], year[starts]])


def _refined(logs: _Logs, guess: Floats) -> tuple[Floats, Floats]:
    """Return shapes near the answer, or NaN where speeds hardly vary, and the sums at them."""
    shapes = np.where(guess < _MOST_SHAPE, guess, np.nan)
    sums = logs.tilted(shapes)
    for _ in range(60):
        better = _solve(sums.sum(axis=2), shapes, logs.centres)[1]
        far = abs(better - shapes) > _NEAR * shapes
        if not far.any():
            break
        shapes[far] = np.where(better < _MOST_SHAPE, better, np.nan)[far]
        sums[far] = logs.tilted(np.where(far, shapes, np.nan))[far]
    return np.where(far, np.nan, shapes), sums


@vector_kernel
def _take_logs(
    speeds: np.ndarray, durations: np.ndarray, stretches: Integers, calm: float, logs: Floats,
    weights: np.ndarray, sums: Floats,
) -> None:  # fmt: skip
    for cell in range(len(speeds)):
        row = cell if len(durations) > 1 else 0
        for part in range(len(stretches)):
            count = windy_count = time = windy_time = speed = first = second = 0.0
            # An index without a sign cannot count from the end, which would stop SIMD.
            for j in range(np.uint64(stretches[part, 0]), np.uint64(stretches[part, 1])):
                u, duration = np.float64(speeds[cell, j]), np.float64(durations[row, j])
                known, windy = 1.0 if u >= 0 else 0.0, 1.0 if u > calm else 0.0
                u = u if u > calm else np.float64(1)
                y, weight = log(u), windy * duration
                logs[cell, j], weights[cell, j] = y, weight
                count, windy_count = count + known, windy_count + windy
                time, windy_time = time + known * duration, windy_time + weight
                speed, first, second = (
                    speed + weight * u,
                    first + weight * y,
                    second + weight * y * y,
                )
            for term, value in enumerate(
                (count, windy_count, time, windy_time, speed, first, second)
            ):
                sums[cell, stretches[part, 2], stretches[part, 3], term] += value


@vector_kernel
def _tilt(
    logs: Floats, weights: np.ndarray, stretches: Integers, shapes: Floats, centres: Floats,
    sums: Floats,
) -> None:  # fmt: skip
    """Sum y^j exp(shape y) over time, for j from 0 to 3, with y taken from its centre."""
    for cell in range(len(logs)):
        for part in range(len(stretches)):
            season, year = stretches[part, 2], stretches[part, 3]
            shape, centre = shapes[cell, season], centres[cell, season]
            if not shape > 0:
                continue
            s0 = s1 = s2 = s3 = 0.0
            for j in range(np.uint64(stretches[part, 0]), np.uint64(stretches[part, 1])):
                y = logs[cell, j] - centre
                w = weights[cell, j] * exp(shape * y)
                s0, s1, s2, s3 = s0 + w, s1 + w * y, s2 + w * y * y, s3 + w * y * y * y
            for term, value in enumerate((s0, s1, s2, s3)):
                sums[cell, season, year, term] += value


def drop_flat_runs(speeds: np.ndarray, durations: Floats) -> Floats:
    """Make long runs of one value missing, in place, in speeds by cell, layer and time.

    Return their number of steps, by cell and layer.
    """
    dropped = np.zeros(speeds.shape[:2])
    _drop_runs(speeds, durations, dropped)
    return dropped


@kernel
def _drop_runs(speeds: np.ndarray, durations: Floats, dropped: Floats) -> None:
    cells, layers, steps = speeds.shape
    for cell in range(cells):
        for layer in range(layers):
            row, start = speeds[cell, layer], 0
            for end in range(1, steps + 1):
                if end < steps and row[end] == row[end - 1]:
                    continue
                if end - start >= (_ZERO_RUN_DAYS if row[start] == 0 else _STUCK_STEPS):
                    time = 0.0
                    for step in range(start, end):
                        time += durations[cell % len(durations), step]
                    if time >= (_ZERO_RUN_DAYS * DAY if row[start] == 0 else DAY):
                        dropped[cell, layer] += end - start
                        for step in range(start, end):
                            row[step] = np.nan
                start = end


def _solve(sums: Floats, near: Floats, centre: Floats) -> Floats:
    """Finish the fit from sums taken at a shape `near` the answer, by their Taylor series."""
    _, count, valid, windy, plain, s0, s1, s2, s3 = np.moveaxis(sums, -1, 0)
    s0 = np.where(count > 1, s0, np.nan)
    first, raw_second = ratio(s1, s0), ratio(s2, s0)
    second = raw_second - first**2
    third = ratio(s3, s0) - 3 * first * raw_second + 2 * first**3
    gap, step = first - ratio(plain, windy), np.zeros_like(s0)
    for _ in range(4):
        score = gap + step * (second + step * third / 2) - 1 / (near + step)
        slope = np.maximum(second + step * third, 0) + 1 / (near + step) ** 2
        step = np.clip(step - score / slope, -near / 2, near)
    growth = step * (first + step * (second / 2 + step * third / 6))
    scale = np.exp(
        centre + (np.log(ratio(np.where(s0 > 0, s0, np.nan), windy)) + growth) / (near + step)
    )
    return np.array([scale, near + step, 1 - ratio(windy, valid)])


def _covariance(replicates: Floats) -> Floats:
    """Take (parameter, cell, season, year) to (cell, season, parameter, parameter)."""
    replicates = np.where(np.isfinite(replicates[0]), replicates, np.nan)
    years = np.isfinite(replicates[0]).sum(axis=-1)
    spread = np.nan_to_num(replicates - row_mean(replicates)[..., None])
    factor = np.where(years >= LEAST_YEARS, ratio(years - 1, years), np.nan)
    return np.einsum("pcsy,qcsy,cs->cspq", spread, spread, factor)
