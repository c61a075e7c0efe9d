"""Project wind and power: the job from climate models' files to the result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.io.inputs import Data
from earthfit.io.text import key
from earthfit.language import mark, tr
from earthfit.report.wording import listed
from earthfit.wind.averages import row_mean
from earthfit.wind.changes import transfer
from earthfit.wind.changes.collecting import Collector
from earthfit.wind.options import ProjectOptions
from earthfit.wind.power.climate import QUANTITY_UNITS, Site
from earthfit.wind.power.review import cautions, require_one_unit, review_speeds
from earthfit.wind.power.speeds import Wind, choose_winds
from earthfit.wind.projection.ensemble import Ensemble, Outcome
from earthfit.wind.projection.result import Projection, Subject, pooled
from earthfit.wind.readers.members import Member
from earthfit.wind.readers.quantities import WIND
from earthfit.wind.readers.reach import cells_for, note_joins
from earthfit.wind.readers.sources import Sources
from earthfit.wind.records.chunks import Summary, over_cells, over_targets
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import within

_TRANSFERS = {
    "weibull": mark(
        "Weibull scaling gives a member the reference's present scale and shape, and keeps their "
        "relative changes. It is earthfit's own."
    ),
    "quantile": mark(
        "Quantile mapping takes a member's speeds from its present quantiles to the reference's, "
        "by cell and season. It is earthfit's own."
    ),
}


@ProjectOptions.job
def project(
    files: Data | Iterable[Data], reference: Data | Iterable[Data], turbine: Data | Iterable[Data],
    raw: Data | Iterable[Data] | None = None, **options: Any,
) -> Projection:  # fmt: skip
    """Project the change in Weibull scale, shape and mean power, by cell and season.

    Parameters
    ----------
    files
        The members' wind, daily or finer: NetCDF, Zarr or tables, as paths, folders, globs or
        archives, or as xarray or pandas objects, which a dictionary can name.
    reference
        A reanalysis or a station in the same forms, or part of its name among `files`.
    turbine
        A power curve as a table, a .wtg or a .pow file, or a name in windpowerlib's catalogue.
    raw
        If you downscaled the members yourself: their driving models as they were. These then give
        the present-day values, as in the thesis.

    Examples
    --------
    >>> from earthfit.wind.simulate import wind_world
    >>> world = wind_world(models=4, shape=(1, 1))
    >>> result = project(world.members(), world.reference(), world.turbine, **world.periods)
    >>> power = result.posterior.query("variable == 'power' and season == 'ALL'")
    >>> list(power["method"])
    ['predictive', 'equal', 'theta=1', 'theta=0.1', 'theta=free']
    """
    settings = ProjectOptions.resolve(options)
    sources = Sources(files, settings, wind=True)
    site = Site(*sources.turbine(turbine, settings), settings)
    observed = sources.reference(reference)
    drivers = [] if raw is None else sources.drivers(raw)
    collector, notes = Collector(settings, sources.account), sources.account.assumptions
    members = collector.chosen(sources.members(), lambda name: name in WIND)
    everyone, periods = [observed, *members, *drivers], collector.periods
    (base, *winds), definition = choose_winds(everyone, site.hub, periods, settings, notes)
    places, remarks = base.signal.places.chosen(settings, "--reference")
    notes += remarks
    transfers = list(dict.fromkeys(settings.transfer or ["none"]))
    collector.require_room(members, places, len(QUANTITY_UNITS), len(transfers))
    own_air = all(site.measures_air(member, periods) for member in members)
    projector = _Projector.of(site, collector, base, places, transfers, own_air)
    before = projector.before_downscaling(winds[len(members) :], members)
    outcomes = projector.outcomes(winds[: len(members)], before)
    subject = Subject(
        tr("Projected change in the power of {turbine}", turbine=site.turbine.name),
        "power",
        cautions(definition, [base, *winds]),
        [*site.method(base, periods[:1]), *projector.method(winds)],
        {"turbine": site.turbine.name, "hub_height": site.hub, "speed": str(definition)},
    )
    reference_values = {name: values[:, 0] for name, values in projector.observed.items()}
    ensemble = Ensemble.of_outcomes(outcomes, reference_values, QUANTITY_UNITS, periods[1:], places)
    return pooled("wind project", ensemble, subject, sources, settings)


@dataclass(frozen=True)
class _Projector:
    """The reference's climate, against which each member is worked out.

    Attributes
    ----------
    fit, observed
        The reference's fit at its own height, and its values at the hub.
    own_air
        Every member has temperature and pressure. Otherwise all take the reference's density.
    """

    site: Site
    collector: Collector
    base: Wind
    places: Places
    transfers: Sequence[str]
    own_air: bool
    fit: Summary
    density: Floats
    observed: Summary

    @classmethod
    def of(
        cls, site: Site, collector: Collector, base: Wind, places: Places, transfers: Sequence[str],
        own_air: bool,
    ) -> "_Projector":  # fmt: skip
        present, notes = collector.periods[:1], collector.account.assumptions
        collector.require_present(base.signal, base.member)
        base = base.during(present)

        def work(speeds: np.ndarray) -> Summary:
            fit = site.fit(base, speeds, present, jackknife=True)
            if "quantile" in transfers:
                durations = base.signal.durations(speeds[:, 0])
                fit["quantiles"] = transfer.quantiles(speeds[:, 0], base.signal.ticks, durations)
            return fit

        fit = over_cells(base.signal, _cells(base, places, site, notes), work, site.options.jobs)
        review_speeds(base, fit, notes)
        site.note_guesses(base, present, notes, has_density=own_air)
        fit = _where_enough(fit, collector.enough(base.member, fit["coverage"], present))
        density = site.density(base.member, places, present, site.options.jobs)
        observed = site.at_hub(fit, base.height, site.shear(fit["shear"]), density)
        collector.require_reference(observed["power_error"])
        return cls(site, collector, base, places, transfers, own_air, fit, density, observed)

    def before_downscaling(self, drivers: list[Wind], members: list[Member]) -> dict[str, Summary]:
        """Return each driving model's present climate."""
        by_model = {key(wind.member.model): wind for wind in drivers}
        if lacking := [m.model for m in members if drivers and key(m.model) not in by_model]:
            raise InputError(f"--raw has no files of the driving model {listed(lacking)}.")
        found, present = {}, self.collector.periods[:1]
        for model, wind in by_model.items():
            self.collector.require_present(wind.signal, wind.member)
            fit = self._fit(wind.during(present), present, mapping=False)
            found[model] = self._at_hub(wind, fit, self.density)
        return found

    def outcomes(self, winds: list[Wind], drivers: dict[str, Summary]) -> list[Outcome]:
        """Return every member's outcomes."""

        def work(number: int, collector: Collector) -> list[Outcome]:
            driver = drivers.get(key(winds[number].member.model))
            return replace(self, collector=collector)._outcomes(winds[number], driver)

        sizes = [
            wind.signal.during(*self.collector.periods).values_at(self.places) for wind in winds
        ]
        found = self.collector.each(work, sizes, "Fitting members")
        scales = {self.base: self.observed["scale"]} | {
            wind: own[0].present["scale"] for wind, own in zip(winds, found, strict=True) if own
        }
        require_one_unit({wind: float(row_mean(own.ravel())) for wind, own in scales.items()})
        return list(chain(*found))

    def _outcomes(self, wind: Wind, driver: Summary | None) -> list[Outcome]:
        """Return a member's outcome under each transfer function. Its bias is the raw one."""
        member, periods = wind.member, self.collector.reached(wind.signal.ticks)
        if not self.base.second_height:
            self.site.note_guesses(wind, [], self.collector.account.assumptions, has_density=True)
        if not periods:
            self.collector.leave_out(member, "")
            return []
        fit = self._fit(wind.during(periods), periods, mapping="quantile" in self.transfers)
        density, jobs = self.density, self.collector.options.jobs
        if self.own_air:
            density = self.site.density(member, self.places, periods, jobs)
        plain, found = self._at_hub(wind, fit, density), []
        for kind in self.transfers:
            values = plain if kind == "none" else self._downscaled(kind, fit, density)
            name = member.name if len(self.transfers) == 1 else f"{member.name} [{kind}]"
            found += self.collector.outcome(member, name, periods, driver or plain, values)
        return found

    def method(self, winds: list[Wind]) -> list[str]:
        sentences = [tr(_TRANSFERS[kind]) for kind in self.transfers if kind != "none"]
        heights = listed(f"{wind.height:g}" for wind in winds)
        lifted = mark(
            "The members' wind is at {heights} m, and is read at the cell nearest to each of the "
            "reference's. A member with one height takes the reference's shear."
        )
        air = [tr("Each member has its own air density in each period.")] * self.own_air
        return [tr(lifted, heights=heights), *air, *sentences]

    def _fit(self, wind: Wind, periods: Sequence[str], *, mapping: bool) -> Summary:
        site, notes, ticks = self.site, self.collector.account.assumptions, wind.signal.ticks
        wanted, now = self.fit.get("quantiles", np.empty(0)), within(ticks, periods[0])

        def with_mapping(speeds: np.ndarray, targets: Integers) -> Summary:
            fit = site.fit(wind, speeds, periods)
            durations = wind.signal.durations(speeds[:, 0])
            own = transfer.quantiles(speeds[:, 0, now], ticks[now], durations[:, now])
            speeds[:, 0] = transfer.mapped(speeds[:, 0], ticks, own, wanted[targets])
            again = site.fit(wind, speeds, periods)
            return fit | {f"mapped {name}": again[name] for name in ("scale", "shape", "calm")}

        cells, jobs = _cells(wind, self.places, site, notes), self.collector.options.jobs
        if mapping:
            fit = over_targets(wind.signal, cells, with_mapping, jobs)
        else:
            fit = over_cells(wind.signal, cells, lambda block: site.fit(wind, block, periods), jobs)
        review_speeds(wind, fit, notes)
        return _where_enough(fit, self.collector.enough(wind.member, fit["coverage"], periods))

    def _at_hub(self, wind: Wind, fit: Summary, density: Floats) -> Summary:
        shear = self.site.shear(fit["shear"], fit["shear"][:, :1], self.fit["shear"])
        return self.site.at_hub(fit, wind.height, shear, density)

    def _downscaled(self, kind: str, fit: Summary, density: Floats) -> Summary:
        if kind == "weibull":
            moved = transfer.scaled(fit, self.fit)
        else:
            moved = {name: fit[f"mapped {name}"] for name in ("scale", "shape", "calm")}
        shear, thinning = self.site.shear(self.fit["shear"]), density / density[:, :1]
        return self.site.at_hub(moved, self.base.height, shear, self.density * thinning)


def _where_enough(fit: Summary, enough: Floats) -> Summary:
    return fit | {name: fit[name] * enough for name in fit if name.endswith(("scale", "shape"))}


def _cells(wind: Wind, places: Places, site: Site, notes: list[str]) -> Integers:
    note_joins(wind.signal, wind.member, notes)
    return cells_for(wind.signal, wind.member, places, site.options.max_distance, notes)
