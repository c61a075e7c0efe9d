"""If-then rules: what they match, how they merge, and how they read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Integers, Mask
from earthfit.fog.diagnosis.predictors import PREDICTORS
from earthfit.fog.wind import COMPASS, sector
from earthfit.language import mark, tr
from earthfit.report.wording import MONTH_NAMES

_CIRCLES = {
    "wind_direction": COMPASS,
    "hour": tuple(f"{hour:02}:00" for hour in range(24)),
    "month": MONTH_NAMES,
}


@dataclass(frozen=True)
class Scale:
    """A predictor's classes: up to each of its `edges` and above or, without any, round a circle.

    The circle of the wind has one more class, for calm and variable winds.
    """

    name: str
    edges: Floats | None = None

    @property
    def points(self) -> Sequence[str]:
        return _CIRCLES[self.name]

    @property
    def size(self) -> int:
        if self.edges is not None:
            return len(self.edges) + 1
        return len(self.points) + (self.name == "wind_direction")

    def classes(self, table: pd.DataFrame) -> Integers:
        """Return each row's class; `size` where the predictor is missing."""
        values = table[self.name].to_numpy(float)
        if self.edges is not None:
            values = np.where(np.isnan(values), np.nan, np.searchsorted(self.edges, values))
        elif self.name == "wind_direction":
            aimless = np.where(table.get("wind_speed", values) >= 0, len(COMPASS), np.nan)
            values = np.where(np.isnan(values), aimless, sector(values))
        return np.nan_to_num(values, nan=self.size).astype(int)

    def words(self, allowed: Mask) -> str:
        """Say which classes are `allowed`.

        >>> Scale("wind_speed", np.array([1, 2.5])).words(np.array([True, True, False]))
        'wind speed at most 2.5 m/s'
        >>> Scale("month").words(np.isin(range(12), [10, 11, 0]))
        'month November to January'
        """
        if self.edges is not None:
            parts = [self._range(self.edges, *run) for run in _runs(allowed)]
        else:
            parts = list(self._arcs(allowed[: len(self.points)]))
            parts += [tr("calm or variable")] if allowed[len(self.points) :].any() else []
        return f"{tr(PREDICTORS[self.name].label)} {tr(' or ').join(parts)}"

    def amount(self, value: float) -> str:
        symbol = PREDICTORS[self.name].symbol
        return f"{value + 0:g}{'' if symbol in ('%', '°') else ' '}{symbol}".replace("-", "\u2212")

    def _range(self, edges: Floats, first: int, last: int) -> str:
        lower, upper = edges[first - 1], edges[min(last, len(edges) - 1)]
        if self.name == "fog_age" and upper == (lower + 1 if first else 0):
            return self.amount(upper)  # Whole hours.
        if not first:
            return tr("at most {upper}", upper=self.amount(upper))
        if last == len(edges):
            return tr("above {lower}", lower=self.amount(lower))
        return tr(
            "above {lower} and at most {upper}", lower=self.amount(lower), upper=self.amount(upper)
        )

    def _arcs(self, allowed: Mask) -> Iterator[str]:
        if allowed.all():
            yield tr("steady")
            return
        start, is_wind = int(allowed.argmin()), self.name == "wind_direction"
        arc = mark("{first} clockwise to {last}") if is_wind else mark("{first} to {last}")
        for first, last in _runs(np.roll(allowed, -start)):
            one, other = (tr(self.points[(start + n) % len(allowed)]) for n in (first, last))
            yield one if first == last else tr(arc, first=one, last=other)


@dataclass(frozen=True)
class Rule:
    """The classes that each predictor must be in, and what is then said of the fog."""

    allowed: Mapping[str, Mask]
    verdict: str = ""

    def narrowed(self, name: str, allowed: Mask) -> "Rule":
        return Rule({**self.allowed, name: self.allowed.get(name, True) & allowed})

    def matches(self, classes: Mapping[str, Integers]) -> Mask:
        matched = np.ones(len(next(iter(classes.values()))), bool)
        for name, allowed in self.allowed.items():
            matched &= np.append(allowed, False)[classes[name]]
        return matched


@dataclass(frozen=True)
class RuleSet:
    """Rules of which at most one matches any hour."""

    scales: Mapping[str, Scale]
    rules: Sequence[Rule]

    def matches(self, table: pd.DataFrame) -> list[Mask]:
        classes = classified(self.scales, table)
        return [rule.matches(classes) for rule in self.rules]

    def words(self, rule: Rule) -> str:
        parts = (self.scales[name].words(allowed) for name, allowed in rule.allowed.items())
        return tr("; ").join(parts) or tr("any fog")


def classified(scales: Mapping[str, Scale], table: pd.DataFrame) -> dict[str, Integers]:
    return {name: scale.classes(table) for name, scale in scales.items()}


def merged(rules: Sequence[Rule]) -> list[Rule]:
    """Join rules with one verdict that differ in one predictor, until no two do."""
    for one, other in combinations(rules, 2):
        pairs = {
            name: (one.allowed.get(name, True), other.allowed.get(name, True))
            for name in {**one.allowed, **other.allowed}
        }
        differing = sum(np.any(first != second) for first, second in pairs.values())
        if one.verdict == other.verdict and differing == 1:
            either = {name: np.logical_or(*pair) for name, pair in pairs.items()}
            joined = Rule({name: a for name, a in either.items() if not a.all()}, one.verdict)
            return merged([joined if rule is one else rule for rule in rules if rule is not other])
    return list(rules)


def _runs(allowed: Mask) -> Iterator[tuple[int, int]]:
    for is_allowed, run in groupby(range(len(allowed)), allowed.__getitem__):
        if is_allowed:
            places = list(run)
            yield places[0], places[-1]
