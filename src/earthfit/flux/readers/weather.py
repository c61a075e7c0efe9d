"""Hold a tower's radiation against the sun, and complete its weather from related variables."""

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Times, run_lengths
from earthfit.errors import InputError
from earthfit.flux.tower import NIGHT_LIGHT, Site
from earthfit.flux.variables import PAR_PER_WATT, VARIABLES, vapour_deficit
from earthfit.language import mark, tr

_FEWEST_ROWS = 50
_LOW_SUN = 0.1


def settle_weather(table: pd.DataFrame, site: Site, step: int) -> list[str]:
    """Correct and complete `table` in place, and say how."""
    middle = table.index.to_numpy() - np.timedelta64(step // 2, "s")
    sun = site.sun(middle)
    light = next((name for name in ("rg", "par") if name in table), None)
    notes = [_darken(table, light, sun) if light else "", *_stand_in(table, step)]
    if site.latitude and "rg" in table:
        _refuse_other_hemisphere(table["rg"].to_numpy(), middle, site, site.latitude)
    return list(filter(None, notes))


def _darken(table: pd.DataFrame, name: str, sun: Floats) -> str:
    """Bring a light sensor's nights to zero, since every later step finds the night by them."""
    values, label, night = table[name], VARIABLES[name].label, sun < 0
    if night.sum() < _FEWEST_ROWS:
        return ""
    if values[night].notna().mean() < 0.5 * values[~night].notna().mean():
        dates = table.index.ceil("D")
        in_use = values.notna().groupby(dates).transform("any")
        table[name] = values.mask(values.isna() & in_use & (sun < _LOW_SUN), 0)
        return tr("{label} is left blank at night, and is taken as zero there.", label=label)
    offset = values[night].median()
    if 0.5 * NIGHT_LIGHT < offset / (PAR_PER_WATT if name == "par" else 1) < 5 * NIGHT_LIGHT:
        table[name] = values - offset
        return tr(
            "{label} reads {offset:.0f} at night; that offset was removed.",
            label=label,
            offset=offset,
        )
    return ""


def _refuse_other_hemisphere(rg: Floats, middle: Times, site: Site, latitude: float) -> None:
    known = np.isfinite(rg)
    wrong, wrong_if_mirrored = (
        np.sum((rg[known] > NIGHT_LIGHT) != (place.sun(middle[known]) > 0.03))
        for place in (site, site._replace(latitude=-latitude))
    )
    if wrong > 2 * wrong_if_mirrored + max(0.02 * known.sum(), _FEWEST_ROWS):
        raise InputError(
            f"The length of the days fits latitude {-latitude:g}, not {latitude:g}. Check "
            "--latitude (south is negative) and the files' dates."
        )


def _stand_in(table: pd.DataFrame, step: int) -> list[str]:
    """Complete VPD, PAR and global radiation from their relatives, and say so."""
    blank = pd.Series(np.nan, table.index)
    ta, rh, rg, par = (
        table.get(name, blank).where(table.get(name, blank).between(*VARIABLES[name].limits))
        for name in ("ta", "rh", "rg", "par")
    )
    paired = (par / rg)[rg > 100].dropna()
    ratio = paired.median() if len(paired) >= 10 and paired.median() > 0 else PAR_PER_WATT
    # MDS bridges short gaps in radiation by itself.
    long_gap = run_lengths(rg.isna().to_numpy()) > (86_400 // step if rg.count() else 0)
    stand_ins = {
        "vpd": (
            vapour_deficit(ta, rh),
            mark("VPD comes from temperature and humidity where it is missing ({count:,} rows)."),
        ),
        "rg": (
            par.where(long_gap) / ratio,
            mark("Missing global radiation is PAR divided by {ratio:.2f} µmol/J ({count:,} rows)."),
        ),
        "par": (
            rg * ratio,
            mark("Missing PAR is global radiation times {ratio:.2f} µmol/J ({count:,} rows)."),
        ),
    }
    notes = []
    for name, (values, how) in stand_ins.items():
        own = table.get(name, blank)
        if count := int((own.isna() & values.notna()).sum()):
            table[name] = own.fillna(values)
            notes.append(tr(how, count=count, ratio=ratio))
    return notes
