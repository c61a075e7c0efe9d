"""Pool any variable: the job from a table of changes, or from members in time, to the result."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from typing import Any

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.inputs import Data
from earthfit.io.text import key
from earthfit.io.units import is_convertible
from earthfit.language import tr
from earthfit.report.wording import listed
from earthfit.wind.changes.collecting import Collector
from earthfit.wind.changes.means import period_means
from earthfit.wind.options import PoolOptions
from earthfit.wind.projection.ensemble import Ensemble, Outcome
from earthfit.wind.projection.result import Projection, Subject, pooled
from earthfit.wind.readers.changes import selected
from earthfit.wind.readers.members import Member
from earthfit.wind.readers.reach import cells_for, note_joins
from earthfit.wind.readers.sources import Sources
from earthfit.wind.records.chunks import Signal, Summary, over_cells
from earthfit.wind.records.places import Places


@PoolOptions.job
def pool(
    files: Data | Iterable[Data], reference: Data | Iterable[Data] | None = None, **options: Any
) -> Projection:
    """Pool the members' changes in any variable.

    Parameters
    ----------
    files
        A table with the columns member, present, change, observed and observed_error, and
        optionally case and model. Or the members themselves, as grids or tables in time, with
        `present` and `future`.
    reference
        For members in time: the observations, or part of their name among `files`.

    Examples
    --------
    >>> table = pd.DataFrame({"present": [470, 492, 505, 521, 560]})
    >>> table["change"] = [-30, -12, -4, 6, 18]
    >>> result = pool(table.assign(member=list("abcde"), observed=500, observed_error=20))
    >>> result.posterior.set_index("method").loc["predictive", ["q05", "q95"]].map(round).tolist()
    [-48, 38]
    """
    settings = PoolOptions.resolve(options)
    sources = Sources(files, settings, wind=False)
    notes, method = sources.account.assumptions, []
    if sources.contents.changes:
        if sources.contents.fields or reference is not None:
            raise InputError(
                "A table of changes holds its own reference, and cannot be pooled together with "
                "series in time. Give one or the other."
            )
        sources.require_columns()
        rows = pd.concat(sources.contents.changes, ignore_index=True)
        ensemble = Ensemble.of_table(selected(rows, settings), notes)
    else:
        ensemble = _from_members(sources, reference, settings)
        method.append(
            tr(
                "Each member was averaged by season and period, at the cell nearest to each of "
                "the result's. December counts in its own calendar year. The reference's standard "
                "error comes from the spread of its years."
            )
        )
    if not ensemble.referenced.all():
        notes.append(tr("Where there is no reference, bias is measured from the models' centre."))
    subject = Subject(tr("Pooled projection of change"), None, [], method, {})
    return pooled("wind pool", ensemble, subject, sources, settings)


def _from_members(sources: Sources, reference: Any, options: PoolOptions) -> Ensemble:
    observed = None if reference is None else sources.reference(reference)
    everyone, collector = sources.members(), Collector(options, sources.account)
    if not (options.present and options.future):
        raise InputError(
            "FILES hold series in time. Give both periods, like --present 1981-2010 --future "
            "2071-2100, or a table with the columns member, present and change."
        )
    variables = _variables(everyone, observed, options.variable, sources.account.assumptions)
    members = collector.chosen(everyone, lambda name: any(name in v.names for v in variables))
    first = observed or members[0]
    grid = next(filter(None, (variable.signal(first) for variable in variables))).places
    places, remarks = grid.chosen(options, str(first))
    sources.account.assumptions += remarks
    collector.require_room(members, places, len(variables), 1)
    averager = _Averager(collector, places, options)
    known: Summary = {}
    for variable in variables if observed else ():
        known |= averager.reference(first, variable)
    outcomes = averager.outcomes(members, variables)
    units = {variable.names[0]: variable.unit for variable in variables}
    return Ensemble.of_outcomes(outcomes, known, units, collector.periods[1:], places)


@dataclass(frozen=True)
class _Variable:
    """The names that sources have for one variable, the members' usual one first."""

    names: Sequence[str]
    unit: str

    def signal(self, member: Member) -> Signal | None:
        name = next((name for name in self.names if member.heights(name)), None)
        if name is None:
            return None
        for field in member.series(name).fields:
            if field.unit not in ("", self.unit) and not is_convertible(field.unit, self.unit):
                raise InputError(
                    f"{field.name} has {name} in {field.unit}, which cannot be converted to "
                    f"{self.unit}. Convert it, or pass --unit value=UNIT if the label is wrong."
                )
        return Signal((member.series(name),), self.unit)


def _variables(
    members: list[Member], observed: Member | None, asked: Sequence[str], notes: list[str]
) -> list[_Variable]:
    fields = [field for member in members for field in member.fields]
    held = list(dict.fromkeys(field.quantity for field in fields))
    for name in (name for name in asked if key(name) not in map(key, held)):
        raise InputError(f"--variable {name} is not in FILES, which hold: {listed(held)}.")
    names = [name for name in held if not asked or key(name) in map(key, asked)]
    theirs = list(dict.fromkeys(field.quantity for field in observed.fields)) if observed else []
    variables = []
    for name in names:
        unit = next((field.unit for field in fields if field.quantity == name and field.unit), "")
        alike = [other for other in theirs if key(other) == key(name)]
        if observed and not alike and len(names) == 1:
            units = {field.quantity: field.unit for field in observed.fields}
            alike = [o for o in theirs if len(theirs) == 1 or is_convertible(units[o], unit)]
        if observed and len(alike) != 1:
            notes.append(tr("--reference has no {name}, which is left out.", name=name))
            continue
        if alike and alike[0] != name:
            notes.append(
                tr("The reference's {other} is taken as {name}.", other=alike[0], name=name)
            )
        variables.append(_Variable([name, *alike], unit))
    if not variables:
        raise InputError(
            f"--reference holds {listed(theirs)}, but the members {listed(names)}. Pick one with "
            "--variable, and give a reference that holds only its counterpart."
        )
    return variables


@dataclass(frozen=True)
class _Averager:
    collector: Collector
    places: Places
    options: PoolOptions

    def reference(self, member: Member, variable: _Variable) -> Summary:
        signal = variable.signal(member)
        assert signal is not None
        self.collector.require_present(signal, member)
        found = self._means(member, signal, self.collector.periods[:1])
        self.collector.require_reference(found["mean"] + found["error"])
        name = variable.names[0]
        return {name: found["mean"][:, 0], f"{name}_error": found["error"][:, 0]}

    def outcomes(self, members: list[Member], variables: list[_Variable]) -> list[Outcome]:
        pairs = list(product(members, variables))
        signals = [variable.signal(member) for member, variable in pairs]
        sizes = [
            s.during(*self.collector.periods).values_at(self.places) if s else 0 for s in signals
        ]
        found = self.collector.each(
            lambda number, own: replace(self, collector=own)._outcome(*pairs[number]),
            sizes,
            "Averaging members",
        )
        return list(chain(*found))

    def _outcome(self, member: Member, variable: _Variable) -> list[Outcome]:
        signal = variable.signal(member)
        if signal is None or not (periods := self.collector.reached(signal.ticks)):
            note = tr(
                "{member} has no {name} in the periods.", member=member, name=variable.names[0]
            )
            self.collector.account.assumptions.append(note)
            return []
        values = {variable.names[0]: self._means(member, signal, periods)["mean"]}
        return self.collector.outcome(member, member.name, periods, values, values)

    def _means(self, member: Member, whole: Signal, periods: Sequence[str]) -> Summary:
        signal, notes = whole.during(*periods), self.collector.account.assumptions
        keep_zeros = self.options.keep_zeros
        note_joins(signal, member, notes)

        def work(values: np.ndarray) -> Summary:
            return period_means(values[:, 0], signal, keep_zeros=keep_zeros)

        cells = cells_for(signal, member, self.places, self.options.max_distance, notes)
        found = over_cells(signal, cells, work, self.collector.options.jobs)
        if most := np.nanmax(found["zeros"], initial=0):
            notes.append(
                tr(
                    "{member} has gaps that are stored as zeros. With their neighbours, up to "
                    "{count:,.0f} steps are left out; --keep-zeros keeps them.",
                    member=member, count=most,
                )
            )  # fmt: skip
        found["mean"] *= self.collector.enough(member, found["coverage"], periods)
        return found
