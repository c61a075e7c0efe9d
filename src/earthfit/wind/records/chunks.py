"""Work through a grid: read it in slabs of time, and process it in blocks of cells.

Files are stored by time step, but a fit needs each cell's whole record. Every slab is therefore
read once and turned round; past a limit the slabs wait on disk, so memory does not grow with them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from earthfit import cluster
from earthfit.arrays import Floats, Integers
from earthfit.errors import InputError
from earthfit.io.grids import few_open_files
from earthfit.io.units import convert, is_convertible
from earthfit.parallel import Outcome, run_tasks, usable_cores
from earthfit.wind.records.places import Places
from earthfit.wind.records.series import DAY, Field, Series, durations_of, within

CHUNK_VALUES = 2**21
MEMORY_VALUES = 2**26
TILE_VALUES = 2**25
_SLAB_VALUES = 2**23
_OPEN_FILES = 6
_FASTEST_WIND = 90
"""No mean wind near the ground reaches this, in m/s; the codes 99 and 99.9 pass it."""
_LEAST_OF_A_DAY = 0.75

Summary = dict[str, Floats]
"""Arrays whose first axis is the cell."""
Work = Callable[[np.ndarray, Integers], Summary]


@dataclass(frozen=True, eq=False)
class Signal:
    """A series, or the speed from a pair of components, at the times that are wanted.

    Attributes
    ----------
    beside
        The same at a second height. It is read at the times of `parts`, as a second layer.
    daily
        Average each day's steps: the speeds or, if `vector_mean`, the components.
    is_wind
        Speeds that cannot be real are missing.
    """

    parts: tuple[Series, ...]
    unit: str
    periods: Sequence[str] = ()
    beside: tuple[Series, ...] = ()
    daily: bool = False
    vector_mean: bool = False
    is_wind: bool = False

    def during(self, *periods: str) -> "Signal":
        return replace(self, periods=periods)

    @property
    def places(self) -> Places:
        return self.parts[0].places

    @property
    def step(self) -> int:
        return max(DAY * self.daily, *(part.step for part in self.parts))

    @property
    def fields(self) -> list[Field]:
        return [field for part in self.parts + self.beside for field in part.fields]

    @property
    def depth(self) -> int:
        return min(max(field.depth for field in self.fields), len(self.read_ticks))

    @property
    def values_per_cell(self) -> int:
        return len(self.ticks) * (2 if self.beside else 1)

    def values_at(self, targets: Places) -> int:
        """Return the most values that are read for these places."""
        return self.values_per_cell * min(self.places.size, targets.size)

    @cached_property
    def read_ticks(self) -> Integers:
        ticks = reduce(partial(np.intersect1d, assume_unique=True), (p.ticks for p in self.parts))
        wanted = [within(ticks, period) for period in self.periods]
        return ticks[np.any(wanted, axis=0)] if wanted else ticks

    @cached_property
    def ticks(self) -> Integers:
        if not self.daily:
            return self.read_ticks
        days = self.read_ticks // DAY
        return DAY * days[np.diff(days, prepend=-np.inf) > 0]

    @cached_property
    def read_durations(self) -> Floats:
        return durations_of(self.read_ticks, max(part.step for part in self.parts))

    def durations(self, values: np.ndarray) -> Floats:
        """Return the time that each of a block's values stands for, by cell and time.

        One row serves all cells, unless some have values at a coarser step than their times.
        """
        if self.step >= DAY:
            return np.full((1, len(self.ticks)), float(self.step))
        found, known = self.read_durations[None], np.isfinite(values)
        gappy = np.flatnonzero(known.any(axis=1) & ~known.all(axis=1))
        found = found.repeat(len(values), axis=0) if len(gappy) else found
        for cell in gappy:
            found[cell, known[cell]] = durations_of(self.ticks[known[cell]], self.step)
        return found


def over_targets(signal: Signal, cells: Integers, work: Work, jobs: int | None) -> Summary:
    """Call `work` on blocks of values by cell, layer and time, with their positions in `cells`.

    The results are joined, with NaN where a cell is -1.
    """
    wanted = np.flatnonzero(cells >= 0)
    if cluster.is_connected() and not any(field.unpacked for field in signal.fields):
        # Each worker reads the whole record of a tile of cells.
        tiles = _split(wanted, TILE_VALUES // signal.values_per_cell)
        read = partial(_blocks, signal, cells, work, 1)
        done = run_tasks(read, tiles, jobs=jobs, label="Reading tiles", portable=True)
    else:
        # A file that is packed along time is read in tiles, or every slab would unpack it all.
        tiles = _split(wanted, _SLAB_VALUES // signal.depth)
        done = [_blocks(signal, cells, work, jobs, tile) for tile in tiles]
    blocks = [block for tile in done for block in tile]
    joined = {}
    for name, first in blocks[0].items():
        joined[name] = np.full((len(cells), *first.shape[1:]), np.nan)
        joined[name][wanted] = np.concatenate([block[name] for block in blocks])
    return joined


def over_cells(
    signal: Signal, cells: Integers, work: Callable[[Any], Summary], jobs: int | None
) -> Summary:
    """Like `over_targets`, but a cell that is listed many times is processed once."""
    distinct, position = np.unique(cells, return_inverse=True)
    found = over_targets(signal, distinct, lambda values, _: work(values), jobs)
    return {name: values[position] for name, values in found.items()}


def over_sources(
    work: Callable[[int, int], Outcome], sizes: Sequence[int], jobs: int | None, label: str
) -> list[Outcome]:
    """Call `work` with each source's number and its threads, for as many at once as memory allows.

    `sizes` are the sources' numbers of values.
    """
    cores = jobs or usable_cores()
    # Only this thread knows the cluster.
    room = 1 if cluster.is_connected() else MEMORY_VALUES // max(1, *sizes)
    at_once = max(min(cores, room, len(sizes)), 1)
    with few_open_files(_OPEN_FILES):
        return run_tasks(
            lambda number: work(number, cores // at_once),
            range(len(sizes)),
            jobs=at_once,
            label=label,
        )


def _split(items: Integers, size: int) -> list[Integers]:
    return np.split(items, range(max(size, 1), len(items), max(size, 1)))


def _blocks(
    signal: Signal, cells: Integers, work: Work, jobs: int | None, wanted: Integers
) -> list[Summary]:
    reader, large = (
        _Reader(signal, cells[wanted]),
        len(wanted) * signal.values_per_cell > MEMORY_VALUES,
    )
    with TemporaryDirectory(prefix="earthfit-") as scratch:

        def read(ticks: Integers) -> Any:
            slab = reader.slab(ticks)
            if not large:
                return slab
            np.save(path := Path(scratch, f"{ticks[0]}.npy"), slab)
            return path

        def process(rows: Integers) -> Summary:
            span = slice(rows[0], rows[-1] + 1)
            pieces = [np.load(slab, "r")[span] if large else slab[span] for slab in slabs]
            # Left to itself, NumPy would keep the slabs' order, in which time varies slowest.
            block = np.empty((*pieces[0].shape[:2], len(signal.ticks)), pieces[0].dtype)
            return work(np.concatenate(pieces, axis=2, out=block), wanted[span])

        try:
            with few_open_files(_OPEN_FILES):
                slabs = _run(read, reader.slab_ticks(), jobs, "Reading")
        except OSError as error:
            raise InputError(
                f"{scratch} cannot hold the data while it is processed: {error.strerror}. Set "
                "TMPDIR to a larger disk, or pass --region."
            ) from error
        size = CHUNK_VALUES // signal.values_per_cell
        return _run(process, _split(np.arange(len(wanted)), size), jobs, "Cells")


def _run(
    work: Callable[[Any], Any], tasks: Sequence[Any], jobs: int | None, label: str
) -> list[Any]:
    # Tiles and members make many small calls, which need neither threads nor a progress bar.
    if jobs == 1 or len(tasks) == 1:
        return list(map(work, tasks))
    return run_tasks(work, tasks, jobs=jobs, label=label)


class _Reader:
    """Reads chosen cells of a signal, whose files need not share one grid."""

    def __init__(self, signal: Signal, cells: Integers) -> None:
        self._signal, self._count = signal, len(cells)
        self._windows: dict[Field, _Window] = {}
        for field in signal.fields:
            alike = (w for other, w in self._windows.items() if other.places.same_as(field.places))
            self._windows[field] = next(alike, None) or _Window(field, signal.places, cells)

    def slab_ticks(self) -> list[Integers]:
        """Cut the times into slabs, between days."""
        ticks = self._signal.read_ticks
        widest = max(self._count, *(window.size for window in self._windows.values()))
        # HDF5 needs kilobytes for each chunk of one read, and a chunk may hold a single step.
        length = min(max(CHUNK_VALUES // widest, 1), 8192)
        length = max(length, min(self._signal.depth, 2 * _SLAB_VALUES // widest))
        starts = np.unique(np.searchsorted(ticks, ticks[::length] // DAY * DAY))
        return [ticks[start:end] for start, end in pairwise([*starts, len(ticks)])]

    def slab(self, ticks: Integers) -> np.ndarray:
        """Return values by cell, layer and time."""
        layers = filter(None, (self._signal.parts, self._signal.beside))
        return np.stack([self._layer(series, ticks).T for series in layers], axis=1)

    def _layer(self, series: tuple[Series, ...], ticks: Integers) -> np.ndarray:
        signal = self._signal
        parts = [self._part(part, ticks) for part in series]
        if signal.is_wind:
            least = 0 if len(parts) == 1 else -_FASTEST_WIND
            for part in parts:
                _drop_impossible(part, least, series[0].fields[0])
        averaged = signal.daily and signal.parts[0].step < DAY
        if averaged and signal.vector_mean:
            parts = [self._by_day(part, ticks) for part in parts]
        values = parts[0] if len(parts) == 1 else np.sqrt(parts[0] ** 2 + parts[1] ** 2)
        return self._by_day(values, ticks) if averaged and not signal.vector_mean else values

    def _part(self, series: Series, ticks: Integers) -> np.ndarray:
        position = np.searchsorted(series.ticks[:-1], ticks)
        field_of = np.where(series.ticks[position] == ticks, series.field_of[position], -1)
        dtype = np.float32 if self._signal.is_wind else np.float64
        values = np.empty((len(ticks), self._count), dtype)
        values[field_of < 0] = np.nan
        for index in np.unique(field_of[field_of >= 0]):
            field, own = series.fields[index], field_of == index
            found = self._windows[field].read(field, series.row_of[position[own]])
            if field.unit != self._signal.unit and is_convertible(field.unit, self._signal.unit):
                zero, one = convert(np.array([0.0, 1.0]), field.unit, self._signal.unit)
                found = found if (zero, one) == (0, 1) else zero + (one - zero) * found
            with np.errstate(over="ignore"):
                values[own] = found
        return values

    def _by_day(self, values: np.ndarray, ticks: Integers) -> np.ndarray:
        starts = np.unique(ticks // DAY, return_index=True)[1]
        rows = np.searchsorted(self._signal.read_ticks, ticks)
        shares = (self._signal.read_durations[rows, None] / DAY).astype(np.float32)
        seen = np.add.reduceat(np.isfinite(values) * shares, starts)
        enough = seen > _LEAST_OF_A_DAY - 1e-5
        return np.add.reduceat(np.nan_to_num(values) * shares, starts) / np.where(
            enough, seen, np.nan
        )


def _drop_impossible(values: np.ndarray, least: float, field: Field) -> None:
    """Make codes and spikes missing. Many different speeds that are too high show a wrong unit."""
    impossible = (values < least) | (values > _FASTEST_WIND)
    odd = values[impossible]
    if 20 * len(odd) > np.isfinite(values).sum() and len(np.unique(odd)) > 10:
        raise InputError(
            f"{field.name}: many values of {field.variable} lie outside {least:g} to "
            f"{_FASTEST_WIND} m/s. Pass --unit {field.quantity}=UNIT, or name another variable "
            f"with --column {field.quantity}=NAME."
        )
    values[impossible] = np.nan


class _Window:
    """The smallest box of a field's grid that holds the chosen cells."""

    def __init__(self, field: Field, places: Places, cells: Integers) -> None:
        frame, own = field.places.frame, field.places.nearest(places, None)[0][cells]
        self._outside = own < 0
        index = np.unravel_index(np.where(self._outside, max(own.max(), 0), own), frame.shape or 1)
        spans = [slice(int(i.min()), int(i.max()) + 1) for i in index]
        shape = [span.stop - span.start for span in spans]
        self._box = dict(zip(frame.dims, spans, strict=False))
        self._cells = np.ravel_multi_index(tuple(i - i.min() for i in index), shape)
        self.size = int(np.prod(shape))

    def read(self, field: Field, rows: Integers) -> np.ndarray:
        try:
            values = field.read(rows, self._box)
        except (OSError, RuntimeError) as error:
            raise InputError(f"{field.source} is damaged ({error}). Get it again.") from error
        if not np.array_equal(self._cells, np.arange(self.size)):
            values = values.take(self._cells, axis=1)
        return np.where(self._outside, np.nan, values) if self._outside.any() else values
