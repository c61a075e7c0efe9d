"""Compiled loops of the moving-point test and of marginal distribution sampling."""

import numpy as np
from numba import njit

from earthfit.arrays import Floats, Integers

CLASSES, BINS = 7, 20
LIGHT_TOLERANCE = 50.0
MEAN, SD, COUNT, METHOD, DAYS = range(5)


@njit(cache=True, nogil=True)
def class_thresholds(
    ta: Floats, ustar: Floats, nee: Floats, by_ustar: Integers, counts: Integers, bins: Floats
) -> Floats:
    """Return the u* threshold of each temperature class of one season.

    Rows are sorted by `ta`, and each stands for `counts` copies of itself, so a bootstrap sample
    needs no sorting. `bins` (class, bin, 2) receives the mean u* and NEE of each bin.
    """
    total = 0
    for count in counts:
        total += count
    member, starts = np.empty(len(ta), np.int64), np.empty(CLASSES + 1, np.int64)
    starts[0], current, seen, previous = 0, 0, 0, ta[0]
    for row in range(len(ta)):
        if counts[row]:
            is_new = ta[row] - previous > 1e-8
            while is_new and current < CLASSES - 1 and seen >= (current + 1) * (total // CLASSES):
                current += 1
                starts[current] = seen
            seen += counts[row]
            previous = ta[row]
        member[row] = current
    ends = np.empty(CLASSES, np.int64)
    for k in range(CLASSES):
        if k > current:
            starts[k] = total
        ends[k] = starts[k]
    u, t, flux = np.empty(total), np.empty(total), np.empty(total)
    for row in by_ustar:
        for _ in range(counts[row]):
            place = ends[member[row]]
            u[place], t[place], flux[place] = ustar[row], ta[row], nee[row]
            ends[member[row]] += 1
    thresholds = np.empty(CLASSES)
    for k in range(CLASSES):
        first, last = starts[k], ends[k]
        thresholds[k] = np.nan
        if last - first >= BINS and _is_uncorrelated(u[first:last], t[first:last]):
            used = _bin_means(u[first:last], flux[first:last], bins[k])
            thresholds[k] = _plateau_start(bins[k], used)
    return thresholds


@njit(cache=True, nogil=True)
def _is_uncorrelated(first: Floats, second: Floats) -> bool:
    x = y = xx = yy = xy = 0.0
    for row in range(len(first)):
        a, b = first[row] - first[0], second[row] - second[0]
        x, y, xx, yy, xy = x + a, y + b, xx + a * a, yy + b * b, xy + a * b
    size = len(first)
    return (size * xy - x * y) ** 2 < 0.25 * (size * xx - x * x) * (size * yy - y * y)


@njit(cache=True, nogil=True)
def _bin_means(ustar: Floats, nee: Floats, means: Floats) -> int:
    size, start, used = len(ustar) // BINS, 0, 0
    while start < len(ustar):
        end = min(start + size, len(ustar))
        while end < len(ustar) and ustar[end] - ustar[end - 1] <= 1e-14:
            end += 1
        if used == BINS - 1 or len(ustar) - end < 0.9 * size:
            end = len(ustar)
        ustar_sum = nee_sum = 0.0
        for row in range(start, end):
            ustar_sum += ustar[row]
            nee_sum += nee[row]
        means[used, 0], means[used, 1] = ustar_sum / (end - start), nee_sum / (end - start)
        start, used = end, used + 1
    return used


@njit(cache=True, nogil=True)
def _plateau_start(means: Floats, used: int) -> float:
    if means[0, 0] > 0.2:
        return np.nan
    passed = False
    for index in range(used - 2):
        last, ahead = min(index + 11, used), 0.0
        for later in range(index + 1, last):
            ahead += means[later, 1]
        passes = means[index, 1] >= 0.95 * ahead / (last - index - 1)
        if passed and passes:
            return means[index - 1, 0]
        passed = passes
    return np.nan


# Sums may be reordered, which lets the loop use vector instructions. NaN keeps its meaning.
@njit(cache=True, nogil=True, fastmath={"reassoc", "nsz"})
def _similar(
    flux: Floats, rg: Floats, vpd: Floats, ta: Floats, row: int, reach: int, light_only: bool
) -> tuple[float, float, float, float, float]:
    """Return the count, sum and sum of squares of donors, and count and sum of the darker ones."""
    light, dryness, warmth = rg[row], vpd[row], ta[row]
    tolerance = max(min(light, LIGHT_TOLERANCE), 20.0)
    count = total = squares = darker = darker_total = 0.0
    for donor in range(np.uint64(max(row - reach, 0)), np.uint64(min(row + reach + 1, len(flux)))):
        weather = (abs(vpd[donor] - dryness) < 5.0) & (abs(ta[donor] - warmth) < 2.5)
        fits = (abs(rg[donor] - light) < tolerance) & (weather | light_only)
        value = flux[donor]
        fits &= value == value
        value = value if fits else 0.0
        is_darker = fits & (rg[donor] <= light)
        count += 1.0 if fits else 0.0
        total += value
        squares += value * value
        darker += 1.0 if is_darker else 0.0
        darker_total += value if is_darker else 0.0
    return count, total, squares, darker, darker_total


@njit(cache=True, nogil=True)
def _same_hour(
    flux: Floats, row: int, days: int, per_day: int
) -> tuple[float, float, float, float, float]:
    count = total = squares = 0.0
    for centre in range(row - days * per_day, row + days * per_day + 1, per_day):
        for donor in range(max(centre - 2, 0), min(centre + 3, len(flux))):
            value = flux[donor]
            if value == value:
                count, total, squares = count + 1, total + value, squares + value * value
    return count, total, squares, 0.0, 0.0


@njit(cache=True, nogil=True)
def sample_marginals(
    flux: Floats,
    weather: tuple[Floats, Floats, Floats],
    rows: Integers,
    steps: Integers,
    per_day: int,
    vekuri: bool,
    found: Floats,
) -> None:
    """Predict `rows` by the first of `steps` (method, days) that finds two donors, into `found`."""
    rg, vpd, ta = weather
    for index, row in enumerate(rows):
        for step in range(len(steps)):
            method, days = steps[step, 0], steps[step, 1]
            if method == 3:
                sums = _same_hour(flux, row, days, per_day)
            elif np.isnan(rg[row]) or (method == 1 and np.isnan(vpd[row] + ta[row])):
                continue
            else:
                sums = _similar(flux, rg, vpd, ta, row, days * per_day, method == 2)
            count, total, squares, darker, darker_total = sums
            if count < 2:
                continue
            mean = total / count
            found[SD, index] = np.sqrt(max(squares - total * mean, 0.0) / (count - 1))
            if vekuri and rg[row] >= 10 and 0 < darker < count:
                mean = (darker_total / darker + (total - darker_total) / (count - darker)) / 2
            found[MEAN, index], found[COUNT, index] = mean, count
            found[METHOD, index], found[DAYS, index] = method, days
            break
