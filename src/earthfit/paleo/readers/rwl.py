"""Tucson ring widths (.rwl): a core's name, a year and up to ten widths on each line."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from earthfit.errors import InputError
from earthfit.io.sources import Source, file_stem
from earthfit.language import tr
from earthfit.paleo.readers.tucson import describe_site, numbered_lines
from earthfit.paleo.records import RAW_WIDTH, Collection, Record

# The number that ends a core also gives its unit.
_PER_MILLIMETRE = {999: 100, -9999: 1000}
_FIELDS = re.compile(r"(?:[ \d-]{5}\d){1,11}")
_PARTED = re.compile(r"\s*(\S+?)(?:\s+|(?<=\S{8}))(-?\d{1,5})((?:\s+-?\d{1,6}){1,11})")
# Text that opens like this was meant as widths.
_OPENING = re.compile(r".{8}[ \d-]{3}\d[ \d-]{5}\d|\S+\s+-?\d{3,4}\s+\d+\s+\d")


class _Row(NamedTuple):
    line: int
    name: str
    year: int
    widths: list[int]

    def runs_into(self, later: "_Row") -> bool:
        return self.name == later.name and self.year + len(self.widths) == later.year


def is_rwl(lines: Sequence[str]) -> bool:
    """Recognise, among a file's first lines, a full decade that the next line continues."""
    rows = [row for line in lines if (row := _parse(0, line.rstrip()))]
    return any(
        len(row.widths) == 10 and row.year % 10 == 0 and row.runs_into(later)
        for row, later in pairwise(rows)
    )


def read_rwl(source: Source, into: Collection) -> None:
    """Add each core as a record of raw widths in millimetres."""
    rows, header = _rows(source, into)
    about = describe_site(header, source, into)
    runs = list(_runs(rows))
    markers = {run[-1].widths[-1] for run in runs} & _PER_MILLIMETRE.keys()
    cores: dict[str, dict[int, float]] = {}
    for run in runs:
        rings = _rings(run, markers if run is not runs[-1] else set(), source, into)
        name = run[0].name
        if name in cores and rings.keys() & cores[name].keys():
            copies = sum(other.startswith(f"{name} (") for other in cores)
            name = f"{name} ({copies + 2})"
            again = tr(
                "{name} comes again for the same years, and is read as {copy}.",
                name=run[0].name,
                copy=name,
            )
            _assume(again, source, run[0].line, into)
        elif name in cores:
            _assume(
                tr(
                    "{name} resumes, and both parts are one core, each in its marker's unit.",
                    name=name,
                ),
                source,
                run[0].line,
                into,
            )
        cores.setdefault(name, {}).update(rings)
    about |= {"site": file_stem(source.name), "variable": RAW_WIDTH, "units": "mm"}
    for name, rings in cores.items():
        years, widths = np.fromiter(rings, np.float64), np.fromiter(rings.values(), np.float64)
        into.add(Record.from_samples(name, years, widths, **about))
    into.formats["Tucson ring widths"] += 1


def _assume(statement: str, source: Source, line: int, into: Collection) -> None:
    into.assumptions.append(
        tr("{source}, line {line}: {statement}", source=source.name, line=line, statement=statement)
    )


def _parse(number: int, line: str) -> _Row | None:
    """Read a line by its columns or, failing that, by the spaces between its numbers."""
    # A year before -999 borrows the last place of the name.
    split = 7 if line[7:8] == "-" and line[8:12].isdecimal() else 8
    # Remarks may follow the tenth width.
    fields = line[12:] if _FIELDS.fullmatch(line, 12) else line[12:72].rstrip()
    if _FIELDS.fullmatch(fields):
        with suppress(ValueError):
            widths = [int(fields[start : start + 6]) for start in range(0, len(fields), 6)]
            return _Row(number, line[:split].strip(), int(line[split:12]), widths)
    found = _PARTED.fullmatch(line)
    return _Row(number, found[1], int(found[2]), [*map(int, found[3].split())]) if found else None


def _rows(source: Source, into: Collection) -> tuple[list[_Row], list[str]]:
    """Return the lines of widths, each once, and the text above them."""
    rows: dict[str, _Row] = {}
    header: list[str] = []
    texts: list[str] = []
    repeats = []
    for number, line in numbered_lines(source):
        row = _parse(number, line)
        if row is None and _OPENING.match(line):
            raise InputError(
                f"{source.name}, line {number}: {line[:80]!r} is not a name, a year and up to ten "
                "whole numbers. Correct it, or leave the file out."
            )
        if row is None:
            (texts if rows else header).append(line)
        elif rows.setdefault(line, row) is not row:
            repeats.append(number)
    if not rows:
        raise InputError(
            f"{source.name} has no lines of Tucson ring widths: a name in columns 1-8, a year in "
            "9-12, and widths six columns wide. Check the file, or leave it out."
        )
    if repeats:
        into.assumptions.append(
            tr(
                "{source}: lines that repeat an earlier one were left out ({count}, from line "
                "{first} on).",
                source=source.name,
                count=len(repeats),
                first=repeats[0],
            )
        )
    if texts:
        into.assumptions.append(
            tr(
                "{source}: text among the widths was left out, from {texts!r} on.",
                source=source.name,
                texts=texts[0][:60],
            )
        )
    return list(rows.values()), header


def _runs(rows: list[_Row]) -> Iterator[list[_Row]]:
    """Yield the rows of each unbroken measurement, up to its end marker if it has one."""
    run: list[_Row] = []
    for row, later in zip(rows, [*rows[1:], None], strict=True):
        # In thousandths of a millimetre, 999 is a width like any other.
        continues = later is not None and row.runs_into(later) and -9999 not in row.widths
        widths = row.widths if continues else _up_to_marker(row.widths)
        run.append(row._replace(widths=widths))
        ended = not continues and widths[-1] in _PER_MILLIMETRE
        if ended or later is None or later.name != row.name or later.year <= row.year:
            yield run
            run = []


def _up_to_marker(widths: list[int]) -> list[int]:
    """Drop what some programs fill the last line with."""
    if -9999 in widths:
        return widths[: widths.index(-9999) + 1]
    end = len(widths)
    while end > 1 and widths[end - 1] in (0, 999, 9990):
        end -= 1
    end -= widths[end - 1] == 999
    return widths[: widths.index(999, end) + 1] if 999 in widths[end:] else widths


def _check_years(run: list[_Row], source: Source, into: Collection) -> None:
    """Note the years that a run skips, and refuse one that gives a year twice."""
    name = run[0].name
    for row, later in pairwise(run):
        if not row.runs_into(later):
            end = row.year + len(row.widths) - 1
            if end >= later.year:
                raise InputError(
                    f"{source.name}, line {later.line}: {name} goes on in {later.year}, but the "
                    f"line before ends in {end}. Correct it, or leave the file out."
                )
            problem = tr(
                "{name} skips from {end} to {year}; the years between are missing.",
                name=name,
                end=end,
                year=later.year,
            )
            _assume(problem, source, later.line, into)


def _rings(run: list[_Row], usual: set[int], source: Source, into: Collection) -> dict[int, float]:
    """Return a run's widths by year. Without a marker of its own, it takes the file's `usual`."""
    name = run[0].name
    _check_years(run, source, into)
    rings = {row.year + step: width for row in run for step, width in enumerate(row.widths)}
    if run[-1].widths[-1] in _PER_MILLIMETRE:
        marker = rings.popitem()[1]
    elif len(usual) == 1:
        (marker,) = usual
        _assume(
            tr("{name} has no end marker, and takes the others' unit.", name=name),
            source,
            run[-1].line,
            into,
        )
    else:
        raise InputError(
            f"{source.name}, line {run[-1].line}: {name} ends without 999 (hundredths of a "
            "millimetre) or -9999 (thousandths), so the file may be cut short. Get it again, or "
            "add the marker."
        )
    unmeasured = [year for year, width in rings.items() if width < 0 or width == marker]
    if unmeasured:
        line = next(row.line for row in reversed(run) if row.year <= unmeasured[0])
        code, count = rings[unmeasured[0]], len(unmeasured)
        _assume(
            tr(
                "{code} in {name} means that a ring was not measured (rings: {count}).",
                code=code,
                name=name,
                count=count,
            ),
            source,
            line,
            into,
        )
    return {y: w / _PER_MILLIMETRE[marker] for y, w in rings.items() if w >= 0 and w != marker}
