"""What lies between a measured speed and a turbine's power: shear, and the density of air."""

from collections.abc import Sequence

import numpy as np

from earthfit.arrays import Floats, Integers, ratio
from earthfit.errors import InputError
from earthfit.wind.readers.members import Member
from earthfit.wind.readers.quantities import UNITS
from earthfit.wind.records.chunks import Signal, Summary, over_cells
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import Series, season_of, within

USUAL_SHEAR = 1 / 7

_GAS_CONSTANT, _GRAVITY, _LAPSE_RATE = 287.05, 9.80665, 0.0065
_PLAUSIBLE = {"temperature": (180, 335), "pressure": (4e4, 1.1e5)}
_AIR = tuple(_PLAUSIBLE)


def _season_sums(values: np.ndarray, ticks: Integers) -> Floats:
    seasons = season_of(ticks)
    starts = np.flatnonzero(np.diff(seasons, prepend=-1))
    runs = np.add.reduceat(values, starts, axis=1, dtype=np.float64)
    sums = np.zeros((len(values), 4))
    np.add.at(sums.T, seasons[starts], runs.T)
    return np.column_stack([sums, sums.sum(axis=1)])


def season_means(values: np.ndarray, ticks: Integers, weights: Floats) -> Floats:
    """Average by cell over each season and the year. Values without weight may be NaN."""
    weighted = np.where(weights > 0, values, 0) * weights
    return ratio(_season_sums(weighted, ticks), _season_sums(weights, ticks))


def shear_between(
    speeds: np.ndarray, ticks: Integers, durations: Floats, heights: Sequence[float]
) -> Floats:
    """Return the power law's exponent by cell and season, from the times that both layers have."""
    weights = np.isfinite(speeds).all(axis=1) * durations
    first, second = (season_means(speeds[:, layer], ticks, weights) for layer in range(2))
    growth = np.log(ratio(np.where(first > 0, first, np.nan), second))
    return growth / np.log(heights[0] / heights[1])


def has_air(member: Member, periods: Sequence[str]) -> bool:
    """Tell whether there are temperatures and pressures in every period."""
    return all(
        member.heights(name) and all(within(_lowest(member, name).ticks, p).any() for p in periods)
        for name in _AIR
    )


def density_at(
    member: Member, targets: Places, hub: float, periods: Sequence[str], jobs: int | None
) -> Floats:
    """Return the density of dry air at the hub, by target, period and season."""
    temperature, pressure = (_means(member, name, targets, periods, jobs) for name in _AIR)
    below_t, below_p = (hub - (_lowest(member, name).fields[0].height or 0) for name in _AIR)
    aloft = temperature - _LAPSE_RATE * below_t
    fall = (1 + _LAPSE_RATE * below_p / aloft) ** (-_GRAVITY / (_GAS_CONSTANT * _LAPSE_RATE))
    return pressure * fall / (_GAS_CONSTANT * aloft)


def _lowest(member: Member, name: str) -> Series:
    return member.series(name, min(member.heights(name), key=lambda height: height or 0))


def _means(
    member: Member, name: str, targets: Places, periods: Sequence[str], jobs: int | None
) -> Floats:
    signal, (low, high) = Signal((_lowest(member, name),), UNITS[name], periods), _PLAUSIBLE[name]

    def work(values: np.ndarray) -> Summary:
        real = (values[:, 0] > low) & (values[:, 0] < high)
        weights = real * signal.durations(values[:, 0])
        means = [
            season_means(values[:, 0, rows], signal.ticks[rows], weights[:, rows])
            for rows in (within(signal.ticks, period) for period in periods)
        ]
        odd = np.isfinite(values[:, 0]) & (values[:, 0] != 0) & ~real
        return {"mean": np.stack(means, axis=1), "odd": odd.sum(axis=1) - real.sum(axis=1)}

    cells = signal.places.nearest(targets, None)[0]
    if (cells < 0).all():
        return np.full((targets.size, len(periods), 5), np.nan)
    found = over_cells(signal, cells, work, jobs)
    if np.nansum(found["odd"]) > 0:
        raise InputError(
            f"The {name} of {member} is mostly outside {low:g} to {high:g} {UNITS[name]}. Pass "
            f"--unit {name}=UNIT, or --air-density."
        )
    return found["mean"]
