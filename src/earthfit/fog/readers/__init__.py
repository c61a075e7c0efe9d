"""Read station reports, recognising each file by its content."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.fog.options import ReadOptions
from earthfit.fog.readers.batch import Batch, Haul
from earthfit.fog.readers.bulletins import is_bulletin, read_bulletin
from earthfit.fog.readers.isd import is_isd, read_isd
from earthfit.fog.readers.merging import merge
from earthfit.fog.readers.tabular import MAPPABLE, read_table
from earthfit.fog.station import UNNAMED, Station, station_key
from earthfit.io.cells import frame_cells
from earthfit.io.columns import ColumnMap
from earthfit.io.inputs import Inputs
from earthfit.io.reading import Account, read_sheets, read_sources
from earthfit.io.sources import Source
from earthfit.report.wording import condensed, listed

_MOST_NAMED = 12


@dataclass(frozen=True)
class Reading:
    """The stations in a set of files, by name, and the account of reading them.

    `overruled` names a format with units of its own, if --unit replaced one of them.
    """

    stations: dict[str, Station]
    account: Account
    overruled: str = ""

    def choose(self, wanted: str | None) -> Station:
        """Return the `wanted` station or, if none is, the only one that reports visibility."""
        if wanted is not None:
            return self.named(wanted)
        seeing = [station for station in self.stations.values() if station.has("visibility_min")]
        if len(seeing) > 1:
            raise InputError(
                f"The files hold {len(seeing)} stations ({self.listed()}). Choose one with "
                "--station."
            )
        if not seeing and len(self.stations) > 1:
            raise InputError(
                f"None of the {len(self.stations)} stations ({self.listed()}) has any visibility, "
                "so there is no fog to count. If a column holds it, pass --column "
                "visibility=HEADER."
            )
        return next(iter(seeing or self.stations.values()))

    def find(self, wanted: str) -> Station | None:
        """Return a station by name, whatever its letter case and leading zeros."""
        spelled = {station_key(name): station for name, station in self.stations.items()}
        return spelled.get(station_key(wanted))

    def named(self, wanted: str) -> Station:
        if station := self.find(wanted):
            return station
        raise InputError(f"The files hold no station {wanted}, only {self.listed()}.")

    def listed(self) -> str:
        return listed(self.stations, _MOST_NAMED)


def read_stations(inputs: Inputs, options: ReadOptions, *, strict: bool = True) -> Reading:
    """Read `inputs`, and merge them by station and time.

    Unless `strict`, a column that the options name may be absent from all of them.
    """
    haul, mapping = Haul(), ColumnMap.of(options, MAPPABLE)
    _read_inputs(inputs, options, mapping, haul)
    if haul.kept_in_utc and not haul.zone_used:
        raise InputError(
            f"{haul.kept_in_utc} is in a format whose times are usually UTC. If they are in "
            f"{options.time_zone}, add --clock local; if not, leave out --time-zone."
        )
    _require_one_format(haul.overruled, haul.formats)
    if strict:
        mapping.require_found(haul.found, haul.headers)
    return _merged(haul)


def read_neighbours(each: Sequence[Inputs], options: ReadOptions, own: Reading) -> Reading:
    """Read what was given as neighbours. Tables that name no station are one for each argument."""
    haul, mapping = Haul(own_formats=own.account.formats), ColumnMap.of(options, MAPPABLE)
    for inputs in each:
        taken = sum(name.startswith(UNNAMED) for name in haul.rows)
        haul.unnamed = f"{UNNAMED} {taken + 1}"
        _read_inputs(inputs, options, mapping, haul)
    _require_one_format(own.overruled, haul.formats)
    return _merged(haul) if each else Reading({}, Account())


def _require_one_format(overruled: str, formats: Collection[str]) -> None:
    """Refuse a --unit that may have been meant for another file, and would spoil this format."""
    if overruled and set(formats) - {overruled}:
        raise InputError(
            f"--unit would also replace the units of the {overruled} files. If it is meant for "
            "another table, write the unit in that table's header instead, as in visibility (km)."
        )


def _read_inputs(inputs: Inputs, options: ReadOptions, mapping: ColumnMap, into: Haul) -> None:
    read = partial(_read_source, options=options, mapping=mapping, into=into)
    read_sources(inputs.files, read, into)
    for number, frame in enumerate(inputs.frames, start=1):
        read_table(frame_cells(frame, f"table {number}"), options, mapping, into)


def _merged(haul: Haul) -> Reading:
    pa.default_memory_pool().release_unused()  # Arrow would keep what the tables' text took.
    batches: dict[str, list[Batch]] = {}
    for batch in haul.batches:
        if len(batch.times):
            batches.setdefault(batch.station, []).append(batch)
    if not batches:
        reason = next((f" {omitted.detail}" for omitted in haul.skipped if omitted.detail), "")
        raise InputError(f"The input holds no weather reports.{reason}")
    stations = {name: merge(batches[name], haul) for name in sorted(batches)}
    account = Account(haul.formats, haul.skipped, condensed(haul.assumptions))
    return Reading(stations, account, haul.overruled)


def _read_source(source: Source, options: ReadOptions, mapping: ColumnMap, into: Haul) -> None:
    if source.path.name.startswith("Metadaten_"):
        raise UnrecognisedFileError(f"{source.name} describes a DWD station, and has no reports.")
    if is_isd(source.data):
        read_isd(source, options, into)
    elif is_bulletin(source.data):
        read_bulletin(source, options, into)
    else:
        read_sheets(source, lambda cells: read_table(cells, options, mapping, into), into)
