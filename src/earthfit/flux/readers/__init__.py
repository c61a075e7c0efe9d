"""Read one tower's files, whatever their format, into one table in earthfit's units."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from earthfit.arrays import Times
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.flux.options import MAX_FLAG, MAX_YEARS, FilterOptions, ReadOptions
from earthfit.flux.readers.breaks import refuse_breaks
from earthfit.flux.readers.clock import (
    HALF_HOUR,
    HOUR,
    interval_ends,
    interval_seconds,
    is_universal,
)
from earthfit.flux.readers.filled import is_gapless, is_partly_modelled
from earthfit.flux.readers.merging import Part, assemble, settle_signs, settle_units
from earthfit.flux.readers.pieces import FILLED, Piece, is_known_name, take_piece, wanted_columns
from earthfit.flux.readers.pooling import assumed_in, pool
from earthfit.flux.readers.site import from_badm, from_columns, settle_site
from earthfit.flux.readers.weather import settle_weather
from earthfit.flux.tower import Site, Tower
from earthfit.flux.variables import VARIABLES
from earthfit.io.cells import Cells, frame_cells
from earthfit.io.columns import ColumnMap
from earthfit.io.inputs import Inputs
from earthfit.io.narrowing import narrow_frame, narrowed
from earthfit.io.reading import Account, Omission, read_sheets, read_sources
from earthfit.io.sources import Source
from earthfit.io.tables import Table
from earthfit.language import mark, tr

# A network's download also holds sums by day and month, and reanalysis.
_OTHER_PRODUCTS = re.compile(r"_(DD|WW|MM|YY|ERAI|ERA5|AUXMETEO|AUXNEE|VARINFO)_")
_LARGE_BYTES = 100 * 2**20
_OTHER_STEP = mark("not half-hourly measurements")
_GAPLESS = mark("NEE came without gaps, so some of what counts as measured may be filled.")
_MODELLED = mark(
    "NEE was filled before, and no flag says where: filled values count as measured, which "
    "makes intervals too narrow and skill too high."
)


@dataclass(frozen=True)
class Reading:
    """A tower's files as read.

    Attributes
    ----------
    table
        By the end of each interval that the files have.
    sources
        The headers that each variable came from.
    universal
        The stamps are still UTC, since nothing says what local time is.
    filled
        The columns whose filled values count as gaps.
    doubt
        Why NEE may not all be measured, if there is a reason.
    """

    table: pd.DataFrame
    step: int
    site: Site
    sources: dict[str, list[str]]
    account: Account
    universal: bool
    filled: list[str]
    doubt: str

    def require(self, name: str, *, accept_filled: bool = True) -> None:
        """Refuse files without a measured value of `name`, and say why they have none."""
        if name == "nee" and self.doubt == _MODELLED and not accept_filled:
            raise InputError(
                "NEE has no gaps, and stretches too smooth for measurements: it was filled before, "
                "and no flag says where. Give the unfilled series or, to use this one with too "
                "narrow intervals, pass --accept-filled."
            )
        if name in self.table and self.table[name].notna().any():
            return
        label = VARIABLES[name].label if name in VARIABLES else name
        filled = [f"{o.name}: {o.reason}." for o in self.account.skipped if o.reason == FILLED]
        filled += [
            f"{h} was filled before." for h in self.sources.get(name, []) if h in self.filled
        ]
        hint = f"If a column holds it, name that with --column {name}=HEADER."
        advice = " ".join([*filled[:1], hint if name in VARIABLES else ""])
        raise InputError(f"The files have no measured {label}. {advice.strip()}")

    def tower(self) -> Tower:
        """Return the table on a regular grid of whole days."""
        if self.universal:
            raise InputError("The stamps are in UTC. Pass --utc-offset, to give local time.")
        step, day = pd.Timedelta(seconds=self.step), pd.Timedelta(days=1)
        first, last = (self.table.index[0] - step).floor(day), self.table.index[-1].ceil(day)
        table = self.table.reindex(pd.date_range(first + step, last, freq=step))
        columns = {name: np.array(column, np.float64) for name, column in table.items()}
        return Tower(table.index.to_numpy("datetime64[s]"), 86_400 // self.step, columns, self.site)


@dataclass
class _Collector:
    options: ReadOptions
    mapping: ColumnMap
    extras: Sequence[str]
    account: Account = field(default_factory=Account)
    pieces: list[Piece] = field(default_factory=list)
    site: dict[str, float] = field(default_factory=dict)
    headers: set[str] = field(default_factory=set)
    waiting: list[Source] = field(default_factory=list)

    def choose(self, names: Sequence[str]) -> list[int] | None:
        """Return the columns worth reading, or None if `names` is no header of a tower's."""
        if sum(map(is_known_name, names)) < 3:
            return None
        self.headers.update(names)
        return wanted_columns(names, [*self.mapping.headers.values(), *self.extras])

    def read_source(self, source: Source) -> None:
        if not source.named and _OTHER_PRODUCTS.search(source.path.name):
            self.account.skipped.append(Omission(source.name, _OTHER_STEP))
            return
        narrow = narrowed(source, self.choose)
        # A large file is cut into cells only once its unwanted columns are out of memory.
        if len(source.data) - len(narrow.data) > _LARGE_BYTES:
            self.waiting.append(narrow)
        else:
            self.read_tables(narrow)

    def read_tables(self, source: Source) -> None:
        read_sheets(source, partial(self.read_cells, named=source.named), self.account)

    def read_cells(self, cells: Cells, named: bool = True) -> None:
        if (site := from_badm(cells)) is not None:
            self.site |= site
            return
        asked = {*self.mapping.headers.values(), *self.extras}
        table = Table(cells, self.options, lambda name: is_known_name(name) or name in asked)
        self.headers.update(table.names)
        self.site = from_columns(table) | self.site
        max_flag = self.options.max_flag if isinstance(self.options, FilterOptions) else MAX_FLAG
        piece = take_piece(table, self.mapping, self.extras, max_flag)
        self.account.skipped += piece.omissions
        step = interval_seconds(piece.stamps.times)
        if step > HOUR or HOUR % step or (HALF_HOUR % step and step != HOUR):
            problem = f"has a row every {step / 60:,g} minutes, not every half-hour or hour"
        elif not piece.columns and not piece.omissions:
            problem = (
                "has no column with a known name and values. Name them, as in --column nee=F_c"
            )
        elif np.isnat(piece.stamps.times).all():
            problem = "has no time stamps"
        else:
            _check_span(piece.stamps.times, piece.name)
            self.pieces.append(piece)
            self.account.assumptions += table.assumptions
            self.account.formats[piece.format] += 1
            return
        if named:
            raise UnrecognisedFileError(f"{table.name} {problem}.")
        self.account.skipped.append(Omission(table.name, _OTHER_STEP, problem))


def read_tower(inputs: Inputs, options: ReadOptions, extras: Sequence[str] = ()) -> Reading:
    """Read and merge `inputs`. `extras` are headers to read beside the known variables."""
    found = _collect(inputs, options, extras)
    pieces, account = pool([piece for piece in found.pieces if piece.columns]), found.account
    site, assumed = settle_site(options, found.site)
    in_utc = [is_universal(piece, options) for piece in pieces if site.utc_offset is None]
    if any(in_utc) and not all(in_utc):
        raise InputError("Some stamps are in UTC and others are not. Pass --utc-offset.")

    fluxes = [piece for piece in pieces if piece.columns.keys() & {"nee", "fc"}] or pieces
    step = max(HALF_HOUR, *(interval_seconds(piece.stamps.times) for piece in fluxes))
    parts = [Part.of(piece, interval_ends(piece, site, options), step) for piece in pieces]
    _check_span(np.concatenate([part.table.index for part in parts]), "The input")
    joined = settle_units(parts, found.mapping.units, site, step)
    settle_signs(parts, joined, site, options.uptake, step)
    table = assemble(parts, joined, step).rename_axis("time_end")
    table = table.assign(**{name: joined[name] for name in extras if name not in table})
    assumed += settle_weather(table, site, step)
    refuse_breaks(table, step, found.pieces, options.uptake, set(found.mapping.units))
    if doubt := _doubt_measured(table, step):
        assumed.append(tr(doubt))
    if any(in_utc):
        assumed.append("The stamps are in UTC, and stay so until --utc-offset gives local time.")
    account.assumptions = [*assumed_in(pieces), *assumed, *account.assumptions]
    sources = {
        name: list(dict.fromkeys(p.columns[name].header for p in pieces if name in p.columns))
        for name in table
    }
    flags = (p.columns[name] for p in pieces for name in p.columns if name.endswith("_flag"))
    sources["nee_flag"] = list(dict.fromkeys(column.header for column in flags))
    filled = [header for piece in pieces for header in +piece.filled]
    return Reading(table, step, site, sources, account, any(in_utc), filled, doubt)


def _collect(inputs: Inputs, options: ReadOptions, extras: Sequence[str]) -> _Collector:
    found = _Collector(options, ColumnMap.of(options, ["time", *VARIABLES]), extras)
    read_sources(inputs.files, found.read_source, found.account)
    while found.waiting:
        found.read_tables(found.waiting.pop(0))
    for number, frame in enumerate(inputs.frames, start=1):
        name = tr("table {number}", number=number)
        found.read_cells(frame_cells(narrow_frame(frame, found.choose), name))
    present = {name for piece in found.pieces for name in piece.columns}
    flagged = {"nee_flag"} if found.mapping.headers.get("nee_flag") in found.headers else set()
    found.mapping.require_found({"time", *present, *flagged}, found.headers)
    for name in (name for name in extras if name not in present):
        close = difflib.get_close_matches(name, [*VARIABLES, *sorted(found.headers)], n=1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(f"No file has a column {name!r}.{hint}")
    if not present:
        reasons = "".join(f" {name}: {reason}." for name, reason, _ in found.account.skipped[:3])
        raise InputError(f"The input holds no tower data.{reasons}")
    return found


def _check_span(times: Times, name: str) -> None:
    known = times[~np.isnat(times)].astype("datetime64[D]")
    if len(known) and np.ptp(known) > np.timedelta64(MAX_YEARS * 366, "D"):
        raise InputError(
            f"{name} runs from {known.min()} to {known.max()}, more than the limit of {MAX_YEARS} "
            "years. Look for a stray date."
        )


def _doubt_measured(table: pd.DataFrame, step: int) -> str:
    if "nee" not in table or "nee_flag" in table:
        return ""
    nee = table["nee"].asfreq(pd.Timedelta(seconds=step)).to_numpy()
    if not is_gapless(nee, 86_400 // step):
        return ""
    if is_partly_modelled(nee):
        return _MODELLED
    return _GAPLESS if np.isfinite(nee).mean() > 0.98 else ""
