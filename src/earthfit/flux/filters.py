"""Decide which measurements to trust: flags, ranges, constant runs, spikes and calm nights."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask, run_lengths
from earthfit.flux.options import FilterOptions
from earthfit.flux.readers.names import kind_of
from earthfit.flux.tower import NIGHT_LIGHT, Tower
from earthfit.flux.ustar import SEASON_ROWS, Thresholds, estimate_thresholds, too_calm
from earthfit.flux.variables import VARIABLES
from earthfit.language import mark, tr

STATUSES = (
    mark("kept"), mark("missing"), mark("quality flag"), mark("out of range"),
    mark("constant run"), mark("spike"), mark("low u*"),
)  # fmt: skip
USTAR_FILTER, TURNED_OFF = mark("u* filter"), mark("It was turned off.")
NO_NIGHT = mark("Night cannot be told from day. Give radiation, or the site's position and offset.")
CONSTANT_ROWS = 8
SPIKE_Z, SPIKE_DAYS = 7.0, 13

_MAY_NOT_STICK = ("ta", "ustar", "ws")
_URBAN_SOURCE = 3.0
_CALM_SHARE = 0.15


@dataclass(frozen=True)
class Filtered:
    """A tower whose flux is NaN wherever it is not to be trusted.

    Attributes
    ----------
    screened
        The flux before the u* filter.
    status
        For each row, its position in `STATUSES`.
    applied
        The u* threshold of each sample and season, NaN for none. Sample 0 filtered the tower.
    season
        Each row's column in `applied`.
    skipped
        The reason for each step that was not taken, by its name.
    """

    tower: Tower
    screened: Floats
    status: Integers
    thresholds: Thresholds | None
    applied: Floats
    season: Integers
    urban: bool
    skipped: dict[str, str]
    notes: list[str]

    @property
    def threshold(self) -> Floats:
        """The u* threshold of each row."""
        return self.applied[0][self.season]

    @property
    def unfiltered_nights(self) -> int:
        """How many night-time fluxes the u* filter could not judge."""
        tower = self.tower
        kept = np.isfinite(tower["nee"] + self.threshold)
        return int(np.sum(kept & tower.dark & tower.lacks_ustar))

    def of_year(self, year: int) -> Floats:
        """Return each sample's threshold for `year`, whose December may belong to the next."""
        if self.thresholds is None or np.isnan(self.applied[0]).all():
            return self.applied[:, 0]
        season = abs(self.thresholds.seasons["year"] - year).argmin()
        return self.thresholds.annual[:, season]

    def counts(self) -> dict[str, int]:
        return dict(
            zip(STATUSES, np.bincount(self.status, minlength=len(STATUSES)).tolist(), strict=True)
        )


def apply_filters(
    tower: Tower, options: FilterOptions, *, flux: str = "nee", resamples: int = 0
) -> Filtered:
    """Screen the weather and `flux`, and drop calm nights if the flux is NEE."""
    tower, notes = _screen_weather(tower, flux, options.screening)
    values, status = _screen_flux(tower, flux, options)
    tower = tower.with_columns({flux: values})
    urban = _is_urban(tower) if options.urban is None else options.urban
    if urban and options.urban is None:
        notes.append(
            tr(
                "The site releases CO2 strongly even at noon in every month, so it is treated as "
                "urban (see --no-urban)."
            )
        )
    thresholds, applied, season = None, np.full((1, 1), np.nan), np.zeros(len(tower), np.int64)
    reason = _why_no_filter(tower, options, urban) if flux == "nee" else mark("It is for NEE only.")
    if not reason and options.ustar_threshold:
        applied[:] = options.ustar_threshold
    elif not reason:
        thresholds = estimate_thresholds(tower, resamples, options.seed)
        if np.isnan(thresholds.annual[0]).all():
            reason = _why_no_threshold(thresholds)
        else:
            applied = thresholds.applied(by_season=options.seasonal_ustar)
            season = thresholds.season_of_row
    calm = too_calm(tower, applied[0][season]) & np.isfinite(values)
    status[calm] = STATUSES.index("low u*")
    tower = tower.with_columns({flux: np.where(calm, np.nan, values)})
    skipped = {USTAR_FILTER: reason} if reason else {}
    return Filtered(tower, values, status, thresholds, applied, season, urban, skipped, notes)


def _screen_weather(tower: Tower, flux: str, screening: bool) -> tuple[Tower, list[str]]:
    columns, notes = {}, []
    for name in tower.columns:
        values, variable = tower[name], kind_of(name)
        if variable is None or name in (flux, "nee", "fc", "sc", "nee_flag"):
            continue
        wrong = _out_of_range(values, name) & screening
        if screening and name in _MAY_NOT_STICK:
            wrong |= _repeats(values, tower.per_day)
        if wrong.any() and not name.endswith("_filled"):
            label = VARIABLES[name].label if name == variable else name
            notes.append(
                tr(
                    "Values of {label} that are out of range or stuck count as gaps: {count:,}.",
                    label=label,
                    count=wrong.sum(),
                )
            )
        values = np.where(wrong, np.nan, values)
        # Radiometers read a little below zero at night.
        columns[name] = np.maximum(values, 0) if variable in ("rg", "par") else values
    return tower.with_columns(columns), notes


def _screen_flux(tower: Tower, flux: str, options: FilterOptions) -> tuple[Floats, Integers]:
    values = tower[flux].copy()
    status = np.isnan(values) * STATUSES.index("missing")

    def drop(rows: Mask, reason: str) -> None:
        status[rows & np.isfinite(values)] = STATUSES.index(reason)
        values[rows] = np.nan

    drop(tower[f"{flux}_flag"] > options.max_flag, "quality flag")
    if options.screening:
        drop(_out_of_range(values, flux), "out of range")
        drop(_repeats(values, CONSTANT_ROWS), "constant run")
        if options.despike == "mad":
            # A spike hides a smaller one beside it.
            for _ in range(2):
                drop(spikes(values, tower), "spike")
        elif options.despike == "sigma" and np.isfinite(values).any():
            drop(abs(values - np.nanmean(values)) > 3 * np.nanstd(values), "spike")
    return values, status


def _out_of_range(values: Floats, name: str) -> Mask:
    variable = kind_of(name)
    low, high = VARIABLES[variable].limits if variable else (-np.inf, np.inf)
    return (values < low) | (values > high)


def _repeats(values: Floats, rows: int) -> Mask:
    """Mark the runs of at least `rows` equal values, with or without gaps between them."""
    known, marked = np.isfinite(values), np.zeros(len(values), bool)
    later = run_lengths(np.diff(values[known], prepend=np.nan) == 0) >= rows - 1
    marked[known] = later | np.roll(later, -1)
    return marked


def spikes(values: Floats, tower: Tower) -> Mask:
    """Mark values far from both their neighbours, by day and by night (Papale et al. 2006)."""
    found = np.zeros(len(values), bool)
    for period in (tower.dark, ~tower.dark):
        rows = np.flatnonzero(period & np.isfinite(values))
        if len(rows) < 20:
            continue
        bend = pd.Series(np.diff(values[rows], 2))
        block = tower.days[rows[1:-1]] // SPIKE_DAYS
        distance = (bend - bend.groupby(block).transform("median")).abs()
        usual = distance.groupby(block).transform("median") / 0.6745
        # A spike bends the series at its neighbours too, but only half as much.
        is_peak = ~(distance < np.fmax(distance.shift(1), distance.shift(-1)))
        far = distance > SPIKE_Z * np.maximum(usual, 0.02 * np.std(values[rows]))
        found[rows[1:-1][far & is_peak]] = True
    return found


def _is_urban(tower: Tower) -> bool:
    nee = tower["nee"]
    noon = np.isfinite(nee) & (abs(tower.hours - 12) < 2.5)
    monthly = pd.Series(nee[noon]).groupby(tower.months[noon]).agg(["median", "size"])
    medians = monthly.loc[monthly["size"] >= 20, "median"]
    return bool(len(medians) and medians.min() > 0 and medians.mean() > _URBAN_SOURCE)


def _why_no_filter(tower: Tower, options: FilterOptions, urban: bool) -> str:
    if not options.ustar_filter:
        return TURNED_OFF
    if not tower.has("ustar"):
        return mark(
            "The files have no u*. Unless NEE was filtered before, calm nights bias it to uptake."
        )
    if np.isnan(tower.light).all():
        return NO_NIGHT
    if options.ustar_threshold:
        return ""
    if urban:
        return mark("A city's flux follows traffic and heating, so it has no plateau over u*.")
    if _lacks_calm_nights(tower):
        return mark(
            "The calm nights have no NEE, so it was filtered before. The interval lacks the "
            "uncertainty of that threshold."
        )
    no_temperature = mark("The test needs air temperature. Pass --ustar-threshold.")
    return "" if tower.has("ta") else no_temperature


def _lacks_calm_nights(tower: Tower) -> bool:
    """On what an earlier filter has left, the test would find a second, higher threshold."""
    nights = (tower.light < NIGHT_LIGHT) & np.isfinite(tower["ustar"])
    with_flux = tower["ustar"][nights & np.isfinite(tower["nee"])]
    if len(with_flux) < SEASON_ROWS:
        return False
    return bool(np.mean(tower["ustar"][nights] < np.quantile(with_flux, 0.01)) > _CALM_SHARE)


def _why_no_threshold(thresholds: Thresholds) -> str:
    if thresholds.seasons.groupby("year")["rows"].sum().max() < SEASON_ROWS:
        return mark(
            "The record has too few night-time fluxes for the test. Calm nights may bias NEE to "
            "uptake; to drop them, pass --ustar-threshold."
        )
    return mark(
        "The night-time flux reaches no plateau over u*. Calm nights may bias NEE to uptake; to "
        "drop them, pass --ustar-threshold."
    )
