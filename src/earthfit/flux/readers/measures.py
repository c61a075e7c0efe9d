"""Establish each column's unit. A label counts only as far as the values allow it."""

import itertools
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.errors import InputError
from earthfit.flux.readers.pieces import OWN_TABLE, Column
from earthfit.flux.sun import SOLAR_CONSTANT
from earthfit.flux.variables import (
    CARBON,
    FLUXES,
    MICROMOLES,
    PAR_PER_WATT,
    VARIABLES,
    saturation_pressure,
    vapour_deficit,
)
from earthfit.io.units import convert, is_convertible
from earthfit.language import tr

_PAR_PER_JOULE = 4.57
_TEN_DAYS, _A_MONTH, _A_SEASON, _A_YEAR = 10, 30, 150, 300
# Of the light above the atmosphere. Weeks of cloud still let more through at times.
_DIMMEST = 0.23
# These fix the unit of a CO2 flux, though their files do not repeat it.
_STANDARDS = ("FLUXNET", "AmeriFlux BASE", "europe-fluxdata", "EddyPro FLUXNET output", OWN_TABLE)


@dataclass(frozen=True)
class Evidence:
    """A column, and what else speaks about its unit.

    Attributes
    ----------
    given
        The unit from --unit.
    known
        The variables that are settled already, at the column's times.
    days
        How many days' worth of values the column has.
    seconds
        The time that each value stands for.
    sun
        The sine of its elevation at the column's times, if the site is known.
    """

    source: str
    format: str
    column: Column
    given: str | None
    known: pd.DataFrame
    days: float
    seconds: int
    sun: Floats

    def quantile(self, share: float) -> float:
        return float(np.nanquantile(self.column.values, share))

    def other(self, name: str) -> Floats:
        return self.known[name].to_numpy() if name in self.known else self.column.values * np.nan

    def label(self) -> str | None:
        """Return the unit that the user or the table gives, if it can be one of this variable."""
        variable = self.column.variable or ""
        if self.given and not self._fits(self.given):
            raise InputError(
                f"--unit {variable}={self.given} is not a unit like {VARIABLES[variable].unit}."
            )
        return self.given or next(filter(self._fits, self.column.stated), None)

    def _fits(self, unit: str) -> bool:
        return _converted(np.ones(1), unit, self.column.variable or "", self.seconds) is not None

    def of_full_sun(self, watts: Floats) -> float:
        """Return the brightest light as a share of that above the atmosphere; NaN if untold."""
        known = np.isfinite(watts + self.sun)
        highest = np.quantile(self.sun[known], 0.99) if known.any() else 0
        if self.days < _TEN_DAYS or highest < 0.25:
            return np.nan
        return float(np.quantile(watts[known], 0.99) / (SOLAR_CONSTANT * highest))

    def converted(self, unit: str) -> Floats:
        values = _converted(self.column.values, unit, self.column.variable or "", self.seconds)
        assert values is not None
        return values

    def doubt(self, found: str, *units: str) -> InputError:
        flags = " or ".join(f'--unit {self.column.variable}="{unit}"' for unit in units)
        return InputError(f"{self.source}, column {self.column.header!r}: {found}. Pass {flags}.")


def establish_unit(evidence: Evidence) -> tuple[Floats, str]:
    """Return the values in earthfit's unit, and a statement if one is needed."""
    variable, header = evidence.column.variable or "", evidence.column.header
    ours = VARIABLES[variable].unit if variable else ""
    if not ours or np.isnan(evidence.column.values).all():
        return evidence.column.values, ""
    label = evidence.label()
    judge = _JUDGES.get(variable)
    unit = judge(evidence, label) if judge else label or ours
    values = evidence.converted(unit)
    low, high = VARIABLES[variable].limits
    if np.count_nonzero((values < low) | (values > high)) > 0.3 * np.isfinite(values).sum():
        found = f"in {unit}, many values lie outside {low:g} to {high:g} {ours}"
        raise evidence.doubt(f"{found}, so it has another unit or is another variable", "UNIT")
    named = {"header": header, "unit": unit.strip("[]")}
    if label and not np.allclose(values, evidence.converted(label), equal_nan=True):
        if evidence.given:
            raise evidence.doubt(f"the values cannot be in {label}, but fit {unit}", unit)
        return values, tr(
            "{header} is labelled {label}, but its values are in {unit}.", label=label, **named
        )
    if np.allclose(values, evidence.column.values, equal_nan=True):
        return values, ""
    if label:
        return values, tr("{header} was converted from {unit}.", **named)
    return values, tr(
        "The values of {header} show that it is in {unit}; it was converted.", **named
    )


def _converted(values: Floats, unit: str, variable: str, seconds: int) -> Floats | None:
    """Convert a rate, or a total such as g C m-2 or MJ m-2 that took `seconds` to add up."""
    factors = {VARIABLES[variable].unit: 1.0}
    text = re.sub(r"\s+", " ", unicodedata.normalize("NFKC", unit)).strip("[] ")
    if variable == "swc":
        text = re.sub(r"(?i)\s*vol\.?\s*", "", text)
    if variable in CARBON:
        # A mass is of CO2, unless it says carbon: g C m-2 d-1.
        text, of_carbon = re.subn(r"(?<=[gl])[ _-]?C(?![Oo])[ _-]?", " ", text)
        factors["ug m-2 s-1"] = 1 / (12.011 if of_carbon else 44.01)
    if variable == "par":
        factors["W m-2"] = _PAR_PER_JOULE
    spellings = [text]
    if variable in (*FLUXES, "rg", "par"):
        text = re.sub(r"(?i)/ ?(30 ?min|hh)\b|(30 ?min|hh)-1", " (1800 s)-1", text)
        spellings = [text, f"{text} ({seconds} s)-1"]
    for spelling, (target, factor) in itertools.product(spellings, factors.items()):
        if spelling == target:
            return values * factor
        if is_convertible(spelling, target):
            return convert(values, spelling, target) * factor
    return None


def _temperature(evidence: Evidence, label: str | None) -> str:
    if evidence.quantile(0.5) > 150:
        return "K"
    hottest = 56 if evidence.column.variable == "ta" else 70
    if label and np.nanmedian(evidence.converted(label)) > -100 and evidence.given:
        return label
    if evidence.quantile(0.9) > hottest and evidence.quantile(0.99) < 150:
        return "degF"
    return label if label and np.nanmedian(evidence.converted(label)) > -100 else "degC"


def _share(evidence: Evidence, label: str | None) -> str:
    if evidence.given:
        return evidence.given
    return "fraction" if evidence.quantile(0.98) <= 1.1 else "%"


def _deficit(evidence: Evidence, label: str | None) -> str:
    label = label or ("hPa" if "FLUXNET" in evidence.format else None)
    units = list(dict.fromkeys([label or "hPa", "hPa", "kPa", "Pa"]))
    ta, values = evidence.other("ta"), evidence.column.values
    expected = vapour_deficit(ta, evidence.other("rh"))
    paired = (expected > 0.05) & (values > 0)
    if paired.sum() >= 3:
        for unit in units:
            if 0.4 < np.median(evidence.converted(unit)[paired] / expected[paired]) < 2.5:
                return unit
        if evidence.given:
            return evidence.given
        raise evidence.doubt("it matches temperature and humidity in no unit", "hPa", "kPa")
    # The deficit cannot exceed the saturation pressure, and within weeks it nears a third of it.
    with_ta = np.isfinite(ta + values).sum() >= 3
    most = saturation_pressure(ta) if with_ta else np.full(len(ta), 70.0)
    reached = {unit: np.nanquantile(evidence.converted(unit) / most, 0.98) for unit in units}
    possible = [unit for unit in units if reached[unit] <= 1.1]
    likely = [unit for unit in possible if reached[unit] > 0.11]
    is_long = with_ta and evidence.days >= _A_MONTH
    if label in possible and (evidence.given or not is_long or not likely):
        return label
    # A few humid days in hPa look just like dry ones in kPa.
    if likely and (likely[0] == possible[0] or evidence.days >= _TEN_DAYS):
        return likely[0]
    if not values[np.isfinite(values)].any():
        return "hPa"
    # A hundred times too much for hPa can only be Pa; ten times too little may be fog.
    if possible == ["Pa"] or (possible and is_long):
        return max(possible, key=reached.__getitem__)
    raise evidence.doubt("its unit cannot be told from its values", "hPa", "kPa")


def _carbon(evidence: Evidence, label: str | None) -> str:
    if evidence.given:
        return evidence.given
    label = label or (MICROMOLES if evidence.format in _STANDARDS else None)
    low, high = np.nanquantile(evidence.converted(label or MICROMOLES), [0.01, 0.99])
    spread = evidence.quantile(0.99) - evidence.quantile(0.01)
    if high - low > 250 and spread < 250:
        return MICROMOLES
    # A forest spans about 1.5 in mg, and a desert little more in umol.
    by_light = pd.DataFrame({"flux": evidence.column.values, "rg": evidence.other("rg")})
    is_active = evidence.days >= _A_SEASON or abs(by_light.corr(min_periods=200).iloc[0, 1]) > 0.7
    least = (1.9 if is_active else 0.0) if label else 3.0
    if high - low < least:
        found = (
            f"its values span only {high - low:.2g}, which is little for umol m-2 s-1 and usual "
            "for mg CO2 m-2 s-1, or for g C m-2 in each interval"
        )
        raise evidence.doubt(found, "mg CO2 m-2 s-1", "g C m-2", MICROMOLES)
    return label or MICROMOLES


def _radiation(evidence: Evidence, label: str | None) -> str:
    watts = evidence.converted(label or "W m-2")
    highest = np.nanquantile(watts, 0.99)
    if highest > 1400 and not evidence.given:
        raise InputError(
            f"{evidence.source}, column {evidence.column.header!r}: it reaches {highest:.0f}, more "
            f"than the sun gives in W m-2. If it is PAR, pass --column par={evidence.column.header}"
            '; otherwise name its unit, as in --unit rg="kJ m-2 h-1".'
        )
    if _is_too_dim(evidence, watts):
        found = f"it reaches only {highest:.3g} W m-2, too little for an unshaded sensor"
        raise evidence.doubt(found, "kW m-2", "MJ m-2", "W m-2")
    return label or "W m-2"


def _is_too_dim(evidence: Evidence, watts: Floats) -> bool:
    if evidence.given:
        return False
    if np.isfinite(evidence.sun).any():
        return evidence.of_full_sun(watts) < _DIMMEST
    # At an unknown place, the sun may stay low for months.
    least = 300 if evidence.days >= _A_YEAR else 6 if evidence.days >= _TEN_DAYS else 0
    return bool(0 < np.nanquantile(watts, 0.99) < least)


def _photons(evidence: Evidence, label: str | None) -> str:
    rg, unit = evidence.other("rg"), label or MICROMOLES
    bright = (rg > 100) & np.isfinite(evidence.column.values)
    if not np.isfinite(rg).any() and _is_too_dim(evidence, evidence.converted(unit) / PAR_PER_WATT):
        found = f"it reaches only {evidence.quantile(0.99):.3g}, too little for {unit} in the open"
        raise evidence.doubt(found, "W m-2", "mol m-2", MICROMOLES)
    if bright.sum() < 10 or evidence.given:
        return unit
    ratios = {
        u: np.median(evidence.converted(u)[bright] / rg[bright])
        for u in (unit, MICROMOLES, "W m-2")
    }
    for candidate, ratio in ratios.items():
        if 1.2 < ratio < 3.2:
            return candidate
    found = f"it is {ratios[unit]:.2g} times the global radiation, where 2 is usual"
    raise evidence.doubt(f"{found}, so one of the two has another unit", MICROMOLES)


def _friction(evidence: Evidence, label: str | None) -> str:
    return "cm s-1" if evidence.quantile(0.5) > 4 else label or "m s-1"


_JUDGES = {
    "ta": _temperature, "ts": _temperature, "rh": _share, "swc": _share, "vpd": _deficit,
    "nee": _carbon, "fc": _carbon, "rg": _radiation, "par": _photons, "ustar": _friction,
}  # fmt: skip
