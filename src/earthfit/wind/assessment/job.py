"""Assess a wind resource: the job from wind and a turbine to mean power."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import xarray as xr

from earthfit.arrays import Floats, ratio
from earthfit.errors import InputError
from earthfit.io.inputs import Data
from earthfit.language import mark, tr
from earthfit.report.wording import listed
from earthfit.wind.assessment.result import VARIABLES, Resource
from earthfit.wind.options import ResourceOptions
from earthfit.wind.power.air import season_means
from earthfit.wind.power.climate import Site
from earthfit.wind.power.review import cautions, review_speeds
from earthfit.wind.power.speeds import Definition, Wind, choose_winds
from earthfit.wind.power.turbine import HOURS_PER_YEAR, Turbine
from earthfit.wind.power.weibull import LEAST_VALUES
from earthfit.wind.readers.reach import cells_for, note_joins
from earthfit.wind.readers.sources import Sources
from earthfit.wind.records.cf import described, on_places
from earthfit.wind.records.chunks import Signal, Summary, over_targets
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import DAY, SEASONS, season_of, span_of, within

_FASTEST_BIN = 40
_SEASON_DAYS = np.array([90.25, 92, 92, 91])
_EVEN = 0.9
"""The least ratio between two seasons' shares of the data at which the year is fitted as one."""
_LOPSIDED = 0.4
"""The mean of the data's times, as points on a 24-hour dial: 0 if all hours count alike, and 0.6
for daylight alone."""


@ResourceOptions.job
def resource(
    files: Data | Iterable[Data], turbine: Data | Iterable[Data], **options: Any
) -> Resource:
    """Fit Weibull distributions by cell and season, and integrate a turbine's power over them.

    Parameters
    ----------
    files
        The wind of one source, daily or finer: NetCDF, Zarr or tables, as paths, folders, globs or
        archives, or as xarray or pandas objects.
    turbine
        A power curve as a table, a .wtg or a .pow file, or a name in windpowerlib's catalogue.

    Examples
    --------
    >>> from earthfit.wind.simulate import wind_world
    >>> world = wind_world(shape=(2, 2))
    >>> dict(resource(world.reference(), "E-126/4200").grid["power"].sizes)
    {'season': 5, 'latitude': 2, 'longitude': 2}
    """
    settings = ResourceOptions.resolve(options)
    sources = Sources(files, settings, wind=True)
    site, notes = Site(*sources.turbine(turbine, settings), settings), sources.account.assumptions
    wind, definition, period = _one_wind(sources, site, settings.period)
    places, remarks = wind.signal.places.chosen(settings, "FILES")
    notes += remarks
    note_joins(wind.signal, wind.member, notes)
    site.note_guesses(wind, [period], notes)
    density = site.density(wind.member, places, [period], settings.jobs)
    cells = cells_for(wind.signal, wind.member, places, None, notes)
    found = over_targets(
        wind.signal,
        cells,
        lambda speeds, at: _assess(site, wind, period, speeds, density[at]),
        settings.jobs,
    )
    review_speeds(wind, found, notes)
    if np.isnan(found["power"]).all():
        raise InputError(
            f"No Weibull distribution can be fitted to {wind.member}: that takes {LEAST_VALUES} "
            "speeds above calm, which are not all alike."
        )
    warnings = cautions(definition, [wind]) + _complete(found, site.turbine, notes)
    facts = {"turbine": site.turbine.name, "hub_height": site.hub, "speed": str(definition)}
    return Resource(
        sources.run("wind resource", settings), sources.assumptions,
        _as_grid(found, places).assign_attrs(facts, period=period),
        found["histogram"], sources.account.skipped_table(), site.turbine, site.hub, period,
        definition, places, warnings, site.method(wind, [period]),
    )  # fmt: skip


def _as_grid(found: Summary, places: Places) -> xr.Dataset:
    dims, shape = ("season", *places.frame.dims), (len(SEASONS), *places.frame.shape)
    arrays = {
        name: xr.Variable(dims, found[name].T.reshape(shape), described(*text))
        for name, text in VARIABLES.items()
    }
    return on_places(arrays, {"season": SEASONS}, places)


def _one_wind(sources: Sources, site: Site, asked: str | None) -> tuple[Wind, Definition, str]:
    members = sources.members(one_site=True)
    if len(members) > 1:
        raise InputError(
            f"FILES hold {len(members)} sources: {listed(members)}. Pick one with --only or "
            "--exclude and part of its files' name, or use earthfit wind project."
        )
    periods, notes = [asked] if asked else [], sources.account.assumptions
    (wind,), definition = choose_winds(members, site.hub, periods, site.options, notes)
    ticks = wind.signal.ticks
    if not len(ticks):
        raise InputError(f"The u and v of {wind.member} have no time in common.")
    if asked and not within(ticks, asked).any():
        raise InputError(f"--period {asked} lies outside the data, which cover {span_of(ticks)}.")
    period = span_of(ticks[within(ticks, asked)] if asked else ticks)
    if asked and asked != period:
        notes.append(tr("Of {asked}, the data cover {period}.", asked=asked, period=period))
    return wind.during([period]), definition, period


def _assess(site: Site, wind: Wind, period: str, speeds: np.ndarray, density: Floats) -> Summary:
    fit = site.fit(wind, speeds, [period], jackknife=True)
    shear = np.broadcast_to(site.shear(fit["shear"]), density.shape)
    lift = (site.hub / wind.height) ** shear
    found = site.at_hub(fit, wind.height, shear, density) | {
        "mean_speed": fit["mean"] * lift,
        "calm": fit["calm"],
        "shear": shear,
        "air_density": density,
        "input_scale": fit["scale"],
        "count": fit["count"],
        "time": fit["time"],
    }
    found = {name: values[:, 0] for name, values in found.items()}
    series = _without_a_fit(site.turbine, speeds[:, 0], wind.signal, lift[:, 0], density[:, 0])
    return found | series | {name: fit[name] for name in ("flat", "used", "speed", "steadiness")}


def _without_a_fit(
    turbine: Turbine, speeds: np.ndarray, signal: Signal, lift: Floats, density: Floats
) -> Summary:
    """Put the series itself through the power curve, and count its speeds at the hub."""
    seasons, known = season_of(signal.ticks), np.isfinite(speeds)
    weights = known * signal.durations(speeds)
    curves, factor = turbine.for_density(density)
    at_hub, power = speeds * lift[:, seasons], np.zeros(speeds.shape)
    for index in np.unique(curves[:, :4]):
        own = turbine.curves[index].at(at_hub * factor[:, seasons])
        np.copyto(power, own, where=known & (curves == index)[:, seasons])
    bins = np.fmin(at_hub, _FASTEST_BIN - 1).astype(np.uint8)
    counts = np.array([np.bincount(*own, _FASTEST_BIN) for own in zip(bins, weights, strict=True)])
    dial = np.exp(2j * np.pi * (signal.ticks % DAY) / DAY) * (signal.step < DAY)
    return {
        "lopsided": ratio(np.hypot(weights @ dial.real, weights @ dial.imag), weights.sum(axis=1)),
        "series_power": season_means(power, signal.ticks, weights),
        "histogram": ratio(counts, counts.sum(axis=1, keepdims=True)),
    }


def _complete(found: Summary, turbine: Turbine, notes: list[str]) -> list[str]:
    """Add capacity factor and energy, with each season at its true length. Return any caution."""
    shares, power = found["time"][:, :4] / _SEASON_DAYS, found["power"]
    whole_year = np.isfinite(power[:, :4]).all(axis=1)
    uneven = whole_year & (shares.min(axis=1) < _EVEN * shares.max(axis=1))
    for name in ("power", "series_power", "mean_speed"):
        found[name][uneven, 4] = np.average(found[name][uneven, :4], axis=1, weights=_SEASON_DAYS)
    if uneven.any():
        notes.append(
            tr(
                "The data favour some seasons, so the year's power and mean speed are the mean of "
                "the four seasons'."
            )
        )
    hours = HOURS_PER_YEAR * np.append(_SEASON_DAYS / _SEASON_DAYS.sum(), 1)
    found["capacity_factor"], found["energy"] = power / turbine.rated, power * hours / 1000
    found["energy"][~whole_year, 4] = np.nan
    partial = mark("The data lack a season, so they do not stand for a year.")
    by_day = mark("The data lack part of the day, whose wind may differ.")
    lacking = {partial: not whole_year.any(), by_day: (found["lopsided"] > _LOPSIDED).any()}
    return [tr(caution) for caution, holds in lacking.items() if holds]
