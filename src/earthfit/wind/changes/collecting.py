"""What `project` and `pool` both do with members in time: choose them, and take their changes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.io.reading import Account, Omission
from earthfit.io.text import key
from earthfit.language import mark, tr
from earthfit.report.wording import listed
from earthfit.wind.options import ChangeOptions
from earthfit.wind.projection.ensemble import Outcome, check_size
from earthfit.wind.readers.members import Member
from earthfit.wind.readers.names import scenario_in
from earthfit.wind.records.chunks import Signal, over_sources
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import spans_of, within

_NEARLY_WHOLE = 0.95
_TOO_SHORT = mark("too little data in the periods")


@dataclass(frozen=True)
class Collector:
    """Keeps account of members that are short, and leaves out those that are too short."""

    options: ChangeOptions
    account: Account
    _shortfalls: list[str] = field(default_factory=list)

    @property
    def periods(self) -> list[str]:
        """The present, and then each future."""
        return [str(self.options.present), *dict.fromkeys(self.options.future)]

    def chosen(self, members: Sequence[Member], is_used: Callable[[str], bool]) -> list[Member]:
        """Keep the scenarios asked for, and the members that reach the present and a future."""
        wanted = {key(scenario_in(name) or name): name for name in self.options.scenario}
        held = [key(member.scenario) for member in members]
        for name in (name for reduced, name in wanted.items() if reduced not in held):
            known = listed(member.scenario for member in members)
            raise InputError(f"--scenario {name} is not in FILES, which hold: {known}.")
        kept, spans = [], []
        for member in (m for m in members if not wanted or key(m.scenario) in wanted):
            ticks = [field.ticks for field in member.fields if is_used(field.quantity)]
            if not ticks:
                self.account.skipped.append(Omission(str(member), mark("no variable")))
                continue
            joined = np.concatenate(ticks)
            spans.append(f"{member} has {spans_of(joined)}")
            if self.reached(joined):
                kept.append(member)
            else:
                self.leave_out(member, spans_of(joined))
        if not kept:
            raise InputError(
                f"No member has data in both {self.periods[0]} and {' or '.join(self.periods[1:])} "
                f"({listed(spans, 3)}). Check --present and --future."
            )
        return kept

    def reached(self, ticks: Integers) -> list[str]:
        """Return the periods that have data, if they are the present and some future."""
        found = [period for period in self.periods if within(ticks, period).any()]
        return found if len(found) > 1 and found[0] == self.periods[0] else []

    def leave_out(self, member: Member, detail: str) -> None:
        self.account.skipped.append(Omission(str(member), _TOO_SHORT, detail))
        self.account.assumptions.append(
            tr("{member} has too little data in the periods, and is left out.", member=member)
        )

    def require_room(
        self, members: Sequence[Member], places: Places, variables: int, each: int
    ) -> None:
        """Refuse a job that is too large, before it is read. A member gives `each` outcomes."""
        groups = variables * len({m.scenario for m in members}) * (len(self.periods) - 1) * 5
        check_size(groups * places.size, each * len({member.name for member in members}))

    def each(
        self, work: Callable[[int, "Collector"], list[Outcome]], sizes: Sequence[int], label: str
    ) -> list[list[Outcome]]:
        """Work out members of `sizes` values side by side. What is said of them keeps its order."""

        def alone(number: int, jobs: int) -> tuple[list[Outcome], Collector]:
            own = Collector(self.options.model_copy(update={"jobs": jobs}), Account())
            return work(number, own), own

        done = over_sources(alone, sizes, self.options.jobs, label)
        for _, own in done:
            self.account.assumptions.extend(own.account.assumptions)
            self.account.skipped.extend(own.account.skipped)
            self._shortfalls.extend(own._shortfalls)
        if not any(outcomes for outcomes, _ in done):
            found = f" ({listed(self._shortfalls, 3)})" if self._shortfalls else ""
            raise InputError(
                f"No member has {self.options.min_coverage:.0%} of a season in both periods"
                f"{found}. Change --present, --future or --min-coverage."
            )
        return [outcomes for outcomes, _ in done]

    def enough(self, member: Member, coverage: Floats, periods: Sequence[str]) -> Floats:
        """Return 1 where a cell, period and season has enough data, and else NaN."""
        shares = np.nan_to_num(coverage)
        for period, share in zip(periods, shares.transpose(1, 0, 2), strict=True):
            # A season or a cell without any data is a choice of the files, and not a gap.
            least = np.median(share[share > 0]) if share.any() else 0
            if least < self.options.min_coverage:
                self._shortfalls.append(f"{member} has {least:.0%} of {period}")
            if least < _NEARLY_WHOLE:
                self.account.assumptions.append(
                    tr(
                        "{member} has data for {share:.0%} of {period}; --min-coverage asks for "
                        "{needed:.0%}.",
                        member=member, share=least, period=period, needed=self.options.min_coverage,
                    )
                )  # fmt: skip
        return np.where(shares >= self.options.min_coverage, 1.0, np.nan)

    def outcome(
        self, member: Member, name: str, periods: Sequence[str], present: Mapping[str, Floats],
        values: Mapping[str, Floats],
    ) -> list[Outcome]:  # fmt: skip
        """Take changes from `values`, which are by cell, period and season; none if it has none."""
        changes = {}
        for variable, own in values.items():
            changes[variable] = np.full((len(own), len(self.periods) - 1, 5), np.nan)
            changes[variable][:, [self.periods.index(p) - 1 for p in periods[1:]]] = (
                own[:, 1:] - own[:, :1]
            )
        if not any(np.isfinite(change).any() for change in changes.values()):
            self.leave_out(member, "")
            return []
        first = {variable: own[:, 0] for variable, own in present.items()}
        return [Outcome(name, member.model, member.scenario, first, changes)]

    def require_present(self, signal: Signal, member: Member) -> None:
        if not within(signal.ticks, self.periods[0]).any():
            span = spans_of(signal.parts[0].ticks)
            raise InputError(f"{member} has {span}, and nothing in --present {self.periods[0]}.")

    def require_reference(self, error: Floats) -> None:
        if not np.isfinite(error).any():
            raise InputError(
                f"--reference has too little data in {self.periods[0]}: it needs three years, and "
                f"{self.options.min_coverage:.0%} of a season. Beside daily sources, only days "
                "with 18 hours of data count. Change --present or --min-coverage."
            )
