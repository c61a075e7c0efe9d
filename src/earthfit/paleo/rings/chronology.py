"""Detrend the cores of each site, and average them into one record."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, run_lengths
from earthfit.errors import InputError
from earthfit.io.reading import Omission
from earthfit.io.sources import file_stem
from earthfit.language import mark, tr
from earthfit.paleo.options import MAX_SPAN, ReadOptions
from earthfit.paleo.records import RING_INDEX, Collection, Record
from earthfit.paleo.rings.growth import growth_curve
from earthfit.report.inspection import tally
from earthfit.validation.series import finite_median

FEWEST_RINGS = 10
USUAL_EPS = 0.85
_FEWEST_SHARED_YEARS = 20
_BIWEIGHT_REACH = 9
_LONGEST_ABSENCE = 10


def build_chronologies(cores: Sequence[Record], options: ReadOptions, into: Collection) -> None:
    """Add a chronology for each site among `cores`."""
    sites: dict[tuple[str, str], list[Record]] = {}
    for core in (_without_filler(core, into) for core in cores):
        if len(core.values) < FEWEST_RINGS or core.values.min() < 0 or not core.values.any():
            reason = mark("core with negative widths or too few rings")
            into.skipped.append(Omission(core.name, reason, core.source))
        else:
            sites.setdefault((core.source, core.site or file_stem(core.source)), []).append(core)
    for (_, site), own in sites.items():
        table, description = _chronology(own, options)
        used = table[table["used"]]
        into.add(
            replace(
                own[0],
                name=site,
                time=used.index.to_numpy(np.float64),
                values=used["value"].to_numpy(),
                variable=RING_INDEX,
                units="",
                sampling=table,
            )
        )
        into.assumptions.append(f"{site}: {description}")
    if sites and options.detrend != "mean":
        into.assumptions.append(
            tr(
                "Detrending also removes climate that changes as slowly as a tree grows, so these "
                "chronologies say little about periods near the length of their cores or longer."
            )
        )


def _without_filler(core: Record, into: Collection) -> Record:
    """A ring may be absent, but a decade of zeros was put in to fill a gap in the core."""
    filler = run_lengths(core.values == 0) >= _LONGEST_ABSENCE
    if filler.any():
        into.assumptions.append(
            tr(
                "{source}: long runs of 0 in {name} mean unmeasured (rings: {filler}).",
                source=core.source,
                name=core.name,
                filler=filler.sum(),
            )
        )
    return replace(core, time=core.time[~filler], values=core.values[~filler])


def _chronology(cores: Sequence[Record], options: ReadOptions) -> tuple[pd.DataFrame, str]:
    """Return value, depth, trees, eps and used by year, and say how they were made."""
    years = np.unique(np.concatenate([core.annual[0] for core in cores]))
    if years[-1] - years[0] >= MAX_SPAN:
        raise InputError(
            f"{cores[0].source} has rings from {years[0]} to {years[-1]}, and the limit is "
            f"{MAX_SPAN:,} years. Check its dates."
        )
    indices, curves = np.full((len(cores), len(years)), np.nan), Counter[str]()
    for row, core in zip(indices, cores, strict=True):
        dated, widths = core.annual
        every_year = np.interp(np.arange(dated[0], dated[-1] + 1), dated, widths)
        curve, kind = growth_curve(every_year, options)
        row[np.searchsorted(years, dated)] = widths / curve[dated - dated[0]]
        curves[kind] += 1

    by_tree = pd.DataFrame(indices).groupby(tree_names([core.name for core in cores])).mean()
    trees, rbar = by_tree.count().to_numpy(), _mean_correlation(by_tree)
    eps = trees * rbar / (1 + (trees - 1) * rbar)
    strong = np.flatnonzero(~(eps < options.min_signal * eps.max()))
    columns = {
        "value": biweight_mean(indices),
        "depth": np.isfinite(indices).sum(axis=0),
        "trees": trees,
        "eps": eps,
        "used": (years >= years[strong[0]]) & (years <= years[strong[-1]]),
    }
    made = tr(
        "Raw widths (cores: {cores}; trees, to judge by their names: {trees}) were detrended "
        "({curves}) and averaged by the biweight mean.",
        cores=len(cores),
        trees=len(by_tree),
        curves=tally(curves),
    )
    table = pd.DataFrame(columns, pd.Index(years, name="year"))
    return table, f"{made} {_strength(years, years[strong], rbar, eps.max())}"


def _strength(years: Integers, strong: Integers, rbar: float, eps: float) -> str:
    if np.isnan(rbar):
        return tr("No two trees overlap enough to measure a common signal.")
    told = tr(
        "Trees correlate by {rbar:.2f}, and EPS reaches {eps:.2f} ({usual_eps} is customary).",
        rbar=rbar,
        eps=eps,
        usual_eps=USUAL_EPS,
    )
    if strong[0] == years[0] and strong[-1] == years[-1]:
        return told
    (first, last), (start, end) = years[[0, -1]], strong[[0, -1]]
    cut = tr(
        "Of {first} to {last}, only {start} to {end} has enough trees to be used (--min-signal).",
        first=first,
        last=last,
        start=start,
        end=end,
    )
    return f"{told} {cut}"


def _mean_correlation(by_tree: pd.DataFrame) -> float:
    pairs = by_tree.T.corr(min_periods=_FEWEST_SHARED_YEARS).to_numpy()
    between = pd.Series(pairs[np.triu_indices(len(pairs), 1)])
    return float(np.clip(between.mean(), 0, 1))


def tree_names(cores: Sequence[str]) -> list[str]:
    """Guess each core's tree. Cores of one tree share more than climate, and so count once.

    >>> tree_names(["ab01A", "AB01b", "ab2-1", "ab03"])
    ['ab01', 'ab01', 'ab2', 'ab03']
    >>> tree_names(["X011", "X012", "X021", "X031"])
    ['x01', 'x01', 'x02', 'x03']
    """
    names = [re.sub(r"( \(.*\))+( \d+)?$", "", core).casefold() for core in cores]
    numbered = [name for name in names if re.search(r"\d\d[0-4]$", name)]
    # A last digit counts cores only if it stays low while the digits before it run on.
    if len(numbered) >= 0.9 * len(names) and len({name[:-1] for name in numbered}) > 2:
        return [name[:-1] for name in names]
    return [re.sub(r"(?<=\d)([-_.]?[a-z]{1,2}|[-_.]\d)$", "", name) for name in names]


def biweight_mean(values: Floats) -> Floats:
    """Average each column by Tukey's biweight, in one step from the median. NaN is left out.

    >>> biweight_mean(np.array([[0.9], [1.0], [1.1], [np.nan], [50.0]])).round(2)
    array([1.])
    """
    distance = np.abs(values - finite_median(values.T))
    scaled = distance / (_BIWEIGHT_REACH * finite_median(distance.T) + 1e-6)
    weights = np.where(scaled < 1, (1 - scaled**2) ** 2, 0)
    return np.nansum(weights * values, axis=0) / weights.sum(axis=0)
