"""Recognise a flux that someone filled, where its name does not say so."""

import numpy as np

from earthfit.arrays import Floats, Mask, run_lengths

_SMOOTH_ROWS = 4
_FEWEST_VALUES, _FEWEST_RUNS = 200, 10


def stand_ins(flux: Floats) -> Mask:
    """Mark the zeros, straight lines and repeats that were written into gaps.

    Any one of them may be chance, so they count only in a series that has far too many.
    """
    values, counts = np.unique(flux[np.isfinite(flux)], return_counts=True)
    if counts.sum() < _FEWEST_VALUES or len(values) < 20:
        return np.zeros(len(flux), bool)
    too_many = counts[values == 0].sum() > 5 * counts[values != 0].max() + 0.01 * counts.sum()
    zeros = (flux == 0) & too_many
    bend = np.pad(np.diff(np.where(zeros, np.nan, flux), 2), 1, constant_values=np.nan)
    # Turbulence makes a series zigzag. One that does not is smooth throughout, and shows nothing.
    if np.nansum(bend[1:] * bend[:-1]) >= 0:
        return zeros
    rounding, usual = np.diff(values).min(), np.nanquantile(abs(bend), 0.75)
    straight = abs(bend) <= np.clip(2.1 * rounding, 1e-5 * usual, 0.005 * usual)
    lengths = run_lengths(straight)
    long = lengths[lengths >= _SMOOTH_ROWS]
    is_habit = len(long) > 0.01 * counts.sum() and np.sum(1 / long) >= _FEWEST_RUNS
    repeated = np.diff(flux, prepend=np.nan) == 0
    return zeros | ((straight | repeated) & is_habit)


def is_gapless(nee: Floats, per_day: int) -> bool:
    """Tell whether a regular series lacks the short gaps that rain and maintenance leave."""
    lengths = run_lengths(np.isnan(nee))
    known, short = np.sum(lengths == 0), np.sum((lengths > 0) & (lengths < 7 * per_day))
    return bool(known > 30 * per_day and short < 0.02 * known)


def flags_mark_filling(flux: Floats, flags: Floats) -> bool:
    """Tell flags of gap filling from those of quality. They run from 0 to 3, and leave no gap."""
    if np.isfinite(flux).mean() <= 0.99 and not is_gapless(flux, 48):
        return False
    if np.fmax.reduce(flags) == 3:
        return True
    # Short gaps give no 3. But fills are far smoother than good values. So are the poor values of
    # a calm night, which still zigzag.
    steps = [np.diff(np.where(rows, flux, np.nan)) for rows in (flags > 0, flags == 0)]
    flagged, good = (abs(each[np.isfinite(each)]) for each in steps)
    if min(len(flagged), len(good)) < 20 or np.median(flagged) >= 0.3 * np.median(good):
        return False
    turns = steps[0][1:] * steps[0][:-1]
    return bool(np.sum(turns < 0) <= np.sum(turns >= 0))


def is_partly_modelled(nee: Floats) -> bool:
    """Tell whether many stretches lack the scatter that turbulence gives the others."""
    bend = abs(np.diff(nee, 2))
    bend = bend[np.isfinite(bend)]
    usual = np.quantile(bend, 0.75)
    return bool(usual > 1 and np.mean(run_lengths(bend < 0.04 * usual) >= _SMOOTH_ROWS) > 0.015)
