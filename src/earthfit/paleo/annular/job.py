"""Make an annular-mode index: the job from grids to the result."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.dates import MONTHS
from earthfit.io.inputs import Data, Inputs
from earthfit.io.reading import Account
from earthfit.language import tr
from earthfit.options import span_years
from earthfit.paleo.annular.geometry import Belt, Sector
from earthfit.paleo.annular.pressure import monthly_pressure
from earthfit.paleo.annular.result import AnnularIndex
from earthfit.paleo.options import IndexOptions, span_option
from earthfit.report.runs import Run
from earthfit.report.wording import condensed

_FEWEST_BASE_YEARS, _USUAL_BASE_YEARS = 3, 30


@IndexOptions.job
def index(files: Data | Iterable[Data], **options: Any) -> AnnularIndex:
    """Take the difference of standardised zonal-mean sea-level pressure at two latitudes.

    Parameters
    ----------
    files
        Sea-level pressure on latitude and longitude, monthly or more often: NetCDF, GRIB or Zarr,
        as paths, folders, globs or archives, or as xarray objects.

    Examples
    --------
    >>> from earthfit.paleo.simulate import pressure_field, pseudoproxy_world
    >>> truth = pseudoproxy_world().target
    >>> result = index(pressure_field(truth))
    >>> result.annual.corr(truth) > 0.95
    np.True_
    """
    settings, account = IndexOptions.resolve(options), Account()
    belts = [Belt.parse(text) for text in settings.latitude]
    if len(belts) != 2 or belts[0] == belts[1]:
        raise InputError("Pass --latitude twice, with different latitudes: 35N and 65N, say.")
    sector = Sector.parse(settings.sector) if settings.sector else None
    inputs = Inputs.of(files, gridded=True)
    pressure = monthly_pressure(inputs, belts, sector, settings.variable, account)
    if pressure.empty:
        raise InputError(f"The input has no month with values at both {belts[0]} and {belts[1]}.")
    year, month = np.divmod(pressure.index, 12)
    pressure = pressure.set_axis(
        pd.MultiIndex.from_arrays([year, month + 1], names=["year", "month"])
    )
    pressure.columns = ["first", "second"]

    if (count := len(set(month))) < 12:
        account.assumptions.append(
            tr(
                "The times fall in only {count} of the 12 calendar months, so each annual value "
                "is the mean of those within one calendar year.",
                count=count,
            )
        )
    base = settings.base or span_option(year[0], year[-1])
    standard = _standardised(pressure, settings.base, account.assumptions)
    return AnnularIndex(
        run=Run.record(
            "paleo index", settings.model_copy(update={"base": base}), {"files": inputs}
        ),
        assumptions=condensed(account.assumptions),
        belts=(belts[0], belts[1]),
        sector=sector if sector and sector.width < 360 else None,
        monthly=(standard["first"] - standard["second"]).rename("index"),
        pressure=pressure.add_prefix("pressure_").join(standard.add_prefix("standardised_")),
        skipped=account.skipped_table(),
    )


def _standardised(pressure: pd.DataFrame, base: str | None, notes: list[str]) -> pd.DataFrame:
    """Standardise each calendar month on its own, so that winter does not outweigh summer."""
    years, months = (pressure.index.get_level_values(level) for level in ("year", "month"))
    first, last = span_years(base) if base else (years[0], years[-1])
    if first < years[0] or last > years[-1]:
        raise InputError(
            f"--base {base} reaches beyond the data, which cover {years[0]}-{years[-1]}."
        )
    grouped = pressure[(years >= first) & (years <= last)].groupby("month")
    counts = grouped.size().reindex(months.unique(), fill_value=0)
    if counts.min() < _FEWEST_BASE_YEARS:
        raise InputError(
            f"The base period {first}-{last} has {MONTHS[counts.idxmin() - 1].title()} in "
            f"{counts.min()} of its years, and standardising takes at least {_FEWEST_BASE_YEARS}. "
            "Give more years."
        )
    if grouped.std().min(axis=None) < 1e-6:
        raise InputError(
            f"The pressure is the same in every year of {first}-{last}, so it cannot be "
            "standardised. Is the file a climatology?"
        )
    if counts.min() < _USUAL_BASE_YEARS:
        notes.append(
            tr(
                "The base has only {count} years, so the index's scale is uncertain.",
                count=counts.min(),
            )
        )
    return (pressure - grouped.mean().loc[months].to_numpy()) / grouped.std().loc[months].to_numpy()
