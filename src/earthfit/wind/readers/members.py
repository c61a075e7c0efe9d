"""Sort fields into members: who made them, under which scenario, and which belong together."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TypeVar

import numpy as np

from earthfit.errors import InputError
from earthfit.io.reading import Account
from earthfit.io.text import key
from earthfit.language import mark, tr
from earthfit.wind.options import ReadOptions
from earthfit.wind.readers.names import (
    HISTORICAL,
    Name,
    driving_model,
    has_pattern,
    regional_model,
    scenario_in,
)
from earthfit.wind.records.series import DAY, YEAR, Field, Series

UNNAMED = "unnamed"
"""The scenario of files that name none."""

_END_OF_HISTORY = 2035
"""A file that goes on after this holds a scenario, whatever it says."""

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Member:
    """One run under one scenario, with its historical years."""

    name: str
    model: str
    scenario: str
    fields: list[Field]
    _joined: dict[tuple[str, float | None], Series] = field(default_factory=dict)

    def __str__(self) -> str:
        return (
            self.name
            if self.scenario in (UNNAMED, HISTORICAL)
            else f"{self.name} ({self.scenario})"
        )

    def heights(self, quantity: str) -> set[float | None]:
        return {field.height for field in self.fields if field.quantity == quantity}

    def series(self, quantity: str, height: float | None = None) -> Series:
        if (quantity, height) not in self._joined:
            own = [f for f in self.fields if (f.quantity, f.height) == (quantity, height)]
            self._joined[quantity, height] = Series(own)
        return self._joined[quantity, height]


@dataclass(eq=False)
class _Piece:
    """A field, and what is known of it so far.

    Attributes
    ----------
    variant
        What tells it from other members of its model and run, such as a regional model.
    words, folders
        What else its name and its folders say, without what all fields share.
    """

    field: Field
    model: str
    run: str
    scenario: str
    variant: tuple[str, ...]
    words: tuple[str, ...]
    folders: tuple[str, ...]
    stated_name: str = ""


def assemble(
    fields: Sequence[Field], options: ReadOptions, account: Account, *, one_site: bool = False
) -> list[Member]:
    """Group fields into members. With `one_site`, names that mean nothing do not part them."""
    pieces = list(_identify(fields))
    for statement in options.member:
        _apply(statement, pieces)
    unknown = [piece for piece in pieces if not piece.model]
    joined = one_site and not _conflict([replace(piece, run="") for piece in unknown])
    for piece in unknown:
        own = () if joined else piece.words or piece.folders
        piece.model = "_".join(own) or _shared_name(unknown)
        piece.words = () if own else piece.words
    members: list[Member] = []
    for family in _grouped(pieces, lambda piece: piece.model.casefold().replace(".", "-")):
        _fill_runs(family)
        _part_variants(family)
        members += _join_history(family, account)
    scenarios = {member.scenario for member in members} - {UNNAMED, HISTORICAL}
    if len(scenarios) == 1 and (loose := [m for m in members if m.scenario == UNNAMED]):
        (scenario,) = scenarios
        members = [replace(m, scenario=scenario) if m in loose else m for m in members]
        names = ", ".join(member.name for member in loose)
        account.assumptions.append(
            tr(
                "No scenario is named for {names}; {scenario} is assumed.",
                names=names,
                scenario=scenario,
            )
        )
    return sorted(members, key=lambda member: (member.scenario, member.name.casefold()))


def _grouped(items: Iterable[Item], by: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return list(groups.values())


def _path(field: Field) -> list[str]:
    """Return the label, the file's name and its folders, the nearest first."""
    parts = [] if field.in_memory else re.split(r"[/\\]", field.source)
    label = field.label.removesuffix(f"_{field.quantity}")
    return [*filter(None, [label]), *reversed(parts)] or [""]


def _identify(fields: Sequence[Field]) -> Iterator[_Piece]:
    paths = [_path(field) for field in fields]
    shared_folders = set.intersection(
        *(set(path[1 + bool(f.label) :]) for f, path in zip(fields, paths, strict=True))
    )
    parsed = [
        [
            Name.parse(part, f.variable * (part != f.label))
            for part in [path[0], *(p for p in path[1:] if p not in shared_folders)]
        ]
        for f, path in zip(fields, paths, strict=True)
    ]
    shared = set.intersection(*({w for name in names for w in name.rest} for names in parsed))
    one_file = len({field.source for field in fields}) == 1
    for own, (name, *around) in zip(fields, parsed, strict=True):
        # A file of many members keeps the attributes of its first.
        known = Name() if one_file and own.label else Name.from_attributes(own.attributes)
        names, stated = [name, known, *around], own.stated
        given = stated.get("scenario", "")
        scenarios = [scenario_in(given) or given, name.scenario, known.scenario]
        # Files that were merged in time keep the attributes of the historical one.
        scenarios.sort(key=lambda scenario: scenario == HISTORICAL and "scenario" not in stated)
        scenario = _first([*scenarios, *(other.scenario for other in around)])
        runs_on = scenario == HISTORICAL and own.ticks.max() // YEAR > _END_OF_HISTORY
        words = tuple(word for word in name.rest if word not in shared)
        folders = tuple(word for other in around for word in other.rest if word not in shared)
        model = driving_model(stated.get("model", "")) or _first(other.model for other in names)
        yield _Piece(
            own,
            model or _bare(stated.get("member", "")),
            _first(other.run for other in names),
            "" if runs_on else scenario,
            known.rest or tuple(filter(None, [regional_model(own.source)])),
            words or (() if model or folders else _dated(own, fields)),
            folders,
            stated.get("member", "") if "model" in stated or not name.run else "",
        )


def _first(texts: Iterable[str]) -> str:
    return next(filter(None, texts), "")


def _bare(member: str) -> str:
    return "_".join(Name.parse(member).rest) or member


def _dated(own: Field, fields: Sequence[Field]) -> tuple[str, ...]:
    """Fall back on a label or, for objects in memory that overlap, on their number."""
    if own.label and not own.stated:
        return (own.label,)
    return (own.source,) if _path(own) == [""] and len(fields) > 1 else ()


def _shared_name(pieces: list[_Piece]) -> str:
    name, *folders = _path(pieces[0].field)
    return _first("_".join(Name.parse(part).rest) for part in [name, *folders[:1]]) or "site"


def _apply(statement: str, pieces: list[_Piece]) -> None:
    pattern, equals, text = statement.rpartition("=")
    name, model, scenario, *more = [*(part.strip() for part in text.split(",")), "", ""]
    if not (pattern and equals and (name or model or scenario)) or any(more):
        raise InputError(
            f"--member cannot be {statement!r}. Write PATTERN=MEMBER[,MODEL[,SCENARIO]], like "
            "run7=mine,MIROC5,rcp85."
        )
    chosen = [piece for piece in pieces if has_pattern(piece.field.name, pattern.strip())]
    if not chosen:
        raise InputError(f"--member {statement}: no file or column has {pattern!r} in its name.")
    for piece in chosen:
        piece.stated_name = name or piece.stated_name
        piece.model = model or piece.model or name
        piece.scenario = scenario_in(scenario) or scenario or piece.scenario


def _fill_runs(family: list[_Piece]) -> None:
    """Give a file that names no run that of its neighbours, if they have just one."""
    for group in _grouped(family, lambda piece: (piece.scenario, piece.variant)):
        runs = {piece.run for piece in group if piece.run}
        filled = [replace(piece, run=next(iter(runs), "")) for piece in group]
        if len(runs) == 1 and not _conflict(filled):
            for piece in group:
                piece.run = filled[0].run
    for piece in (piece for piece in family if piece.stated_name):
        piece.run, piece.variant = "", (piece.stated_name,)


def _part_variants(family: list[_Piece]) -> None:
    """Where files cover the same times with other values, let their names tell them apart."""
    for source in ("words", "folders"):
        if _conflict(family):
            for piece in (piece for piece in family if not piece.stated_name):
                said = key("".join([piece.model, *piece.variant]))
                piece.variant += tuple(
                    w for w in getattr(piece, source) if key(w) not in said or len(w) < 3
                )
    if pair := _conflict(family):
        raise InputError(
            f"{pair[0].name} and {pair[1].name} hold different {pair[0].variable} for the same "
            "times, and nothing tells them apart. Say what each is with --member "
            "PATTERN=MEMBER,MODEL,SCENARIO, or leave one out with --exclude."
        )


def _conflict(pieces: list[_Piece]) -> tuple[Field, Field] | None:
    def slot(piece: _Piece) -> Hashable:
        own = piece.field
        return piece.variant, piece.run, piece.scenario, own.quantity, own.height, own.step

    for group in _grouped(pieces, slot):
        spans = {p.field: (p.field.ticks.min(), p.field.ticks.max()) for p in group}
        for one, other in combinations(spans, 2):
            overlap = spans[one][0] <= spans[other][1] and spans[other][0] <= spans[one][1]
            if overlap and _differ(one, other):
                return one, other
    return None


def _differ(one: Field, other: Field) -> bool:
    """Tell another run from a copy, and from a neighbour that repeats a few steps."""
    unit = DAY if one.step >= DAY else 1
    _, rows, other_rows = np.intersect1d(
        one.ticks // unit, other.ticks // unit, return_indices=True
    )
    if 2 * len(rows) <= min(len(one.ticks), len(other.ticks)):
        return False
    if not one.places.same_as(other.places):
        return True
    sample = np.unique(np.linspace(0, len(rows) - 1, 5).astype(int))
    values, others = one.read(rows[sample]), other.read(other_rows[sample])
    return bool(np.any(abs(values - others) > 1e-4 * np.nanmax(abs(values), initial=0)))


def _join_history(family: list[_Piece], account: Account) -> Iterator[Member]:
    model, variants = family[0].model, _grouped(family, lambda piece: piece.variant)
    for pieces in variants:
        runs = list(_whole_runs(pieces, account))
        several = len({run for run, _, _ in runs}) > 1
        for run, scenario, group in runs:
            parts = [model, *(group[0].variant if len(variants) > 1 else ()), run * several]
            name = group[0].stated_name or " ".join(filter(None, parts))
            yield Member(name, model, scenario, [piece.field for piece in group])


def _whole_runs(pieces: list[_Piece], account: Account) -> Iterator[tuple[str, str, list[_Piece]]]:
    """Yield each run and scenario with its historical years, then the runs that have no future."""
    past = [piece for piece in pieces if piece.scenario in ("", HISTORICAL)]
    history, used = {group[0].run: group for group in _grouped(past, lambda p: p.run)}, set()
    for group in _grouped((p for p in pieces if p not in past), lambda p: (p.run, p.scenario)):
        model, run, scenario = group[0].model, group[0].run, group[0].scenario
        earlier = next(iter(history)) if len(history) == 1 else run
        if earlier != run and earlier and run:
            note = mark(
                "{model} {run} ({scenario}) is joined to the only historical run, {earlier}."
            )
            account.assumptions.append(
                tr(note, model=model, run=run, scenario=scenario, earlier=earlier)
            )
        used.add(earlier)
        yield run, scenario, group + history.get(earlier, [])
    for run, group in history.items():
        if run not in used:
            yield run, HISTORICAL if all(p.scenario for p in group) else UNNAMED, group
