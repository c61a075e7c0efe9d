"""Treat a logger's daily or monthly files as one table, and sum up what was assumed in each."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earthfit.flux.readers.pieces import Column, Piece
from earthfit.io.times import Stamps
from earthfit.language import tr
from earthfit.report.wording import in_a_row

_SHORT = np.timedelta64(100, "D")
_FEWEST_FILES = 3


def pool(pieces: Sequence[Piece]) -> list[Piece]:
    """Join the short tables that are laid out alike.

    A foggy day or a dormant month does not show its own units, sign or clock. Its series does.
    """
    series: dict[object, list[Piece]] = defaultdict(list)
    for number, piece in enumerate(pieces):
        times = piece.stamps.times[~np.isnat(piece.stamps.times)]
        series[piece.layout if np.ptp(times) < _SHORT else number].append(piece)
    pooled = []
    for members in series.values():
        columns = {name: c for piece in members for name, c in piece.columns.items()}
        # Another sensor may have another unit, so a table that falls back on one stays apart.
        alike = [p for p in members if all(_is_like(c, columns[n]) for n, c in p.columns.items())]
        is_series = len(alike) >= _FEWEST_FILES
        joined = set(map(id, alike)) if is_series else set()
        pooled += [_joined(alike)] if is_series else []
        pooled += [piece for piece in members if id(piece) not in joined]
    return pooled


def _is_like(column: Column, other: Column) -> bool:
    return (column.header, column.stated) == (other.header, other.stated)


def _joined(pieces: Sequence[Piece]) -> Piece:
    def whole(name: str, column: Column) -> Column:
        parts = [
            p.columns[name].values if name in p.columns else np.full(len(p.stamps.times), np.nan)
            for p in pieces
        ]
        return replace(column, values=np.concatenate(parts))

    first = pieces[0]
    columns = {name: column for piece in pieces for name, column in piece.columns.items()}
    return replace(
        first,
        name=tr("{name} and {count:,} like it", name=first.name, count=len(pieces) - 1),
        stamps=Stamps(
            np.concatenate([piece.stamps.times for piece in pieces]),
            np.concatenate([piece.stamps.offsets for piece in pieces]),
            first.stamps.columns,
        ),
        columns={name: whole(name, column) for name, column in columns.items()},
        notes=list(dict.fromkeys(note for piece in pieces for note in piece.notes)),
        filled=sum((piece.filled for piece in pieces), Counter()),
        flagged=sum((piece.flagged for piece in pieces), Counter()),
    )


def assumed_in(pieces: Sequence[Piece]) -> list[str]:
    """Give each statement once, with its tables' names unless it holds for all of them."""
    tables: dict[str, list[str]] = defaultdict(list)
    for piece in pieces:
        for statement in dict.fromkeys([*piece.notes, *_choices(piece)]):
            tables[statement].append(piece.name)
    return [
        statement if len(names) == len(pieces) else f"{in_a_row(names)}: {statement}"
        for statement, names in tables.items()
    ]


def _choices(piece: Piece) -> list[str]:
    def counts(by_header: Counter[str]) -> str:
        return in_a_row([f"{header} ({count:,})" for header, count in by_header.items() if count])

    filled, flagged = counts(piece.filled), counts(piece.flagged)
    chosen = in_a_row([column.header for column in piece.columns.values() if column.has_rivals])
    statements = [
        filled and tr("Values that were filled before count as gaps: {counts}.", counts=filled),
        flagged and tr("Values of too poor a quality count as gaps: {counts}.", counts=flagged),
        chosen and tr("Among several sensors, the choice is {names} (see --column).", names=chosen),
    ]
    return list(filter(None, statements))
