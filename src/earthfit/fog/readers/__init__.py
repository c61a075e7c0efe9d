"""Read station reports, recognising each file by its content."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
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

    `filling` names the variables for which --unit was only for the tables that state none.
    """

    stations: dict[str, Station]
    account: Account
    filling: tuple[str, ...] = ()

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


def read_stations(inputs: Inputs, options: ReadOptions) -> Reading:
    """Read and merge all inputs."""
    return read_region(inputs, [], options)[0]


def read_region(
    inputs: Inputs,
    around: Sequence[Inputs],
    options: ReadOptions,
    inherited: Collection[str] = (),
    filling: Collection[str] = (),
) -> tuple[Reading, Reading]:
    """Read a station's files and its neighbours'. An option may be meant for any one of them.

    Options that are `inherited` from a model may be meant for a file that is not there this time.
    """
    mapping = ColumnMap.of(options, MAPPABLE)
    own, others = _hauls(inputs, around, options, mapping, filling)
    filling = {*filling, *own.filled, *others.filled}
    if filling & own.replaced:  # A table that needs the unit shows which one it is meant for.
        own, others = _hauls(inputs, around, options, mapping, filling)
    if own.overruled and {*own.formats, *others.formats} - {own.overruled}:
        raise InputError(
            f"--unit would also replace the units of the {own.overruled} files. If it is meant for "
            "another table, write the unit in that table's header instead, as in visibility (km)."
        )
    if own.kept_in_utc and not (own.zone_used or others.zone_used or "time_zone" in inherited):
        raise InputError(
            f"{own.kept_in_utc} is in a format whose times are usually UTC. If they are in "
            f"{options.time_zone}, add --clock local; if not, leave out --time-zone."
        )
    if "column" not in inherited:
        mapping.require_found(own.found | others.found, own.headers | others.headers)
    reading = replace(_merged(own), filling=tuple(sorted(filling)))
    return reading, _merged(others) if around else Reading({}, Account())


def _hauls(
    inputs: Inputs,
    around: Sequence[Inputs],
    options: ReadOptions,
    mapping: ColumnMap,
    filling: Collection[str],
) -> tuple[Haul, Haul]:
    own = Haul(filling=filling)
    _read_inputs(inputs, options, mapping, own)
    others = Haul(own_formats=own.formats, filling=filling)
    for each in around:  # Tables that name no station are one neighbour for each argument.
        taken = sum(name.startswith(UNNAMED) for name in others.rows)
        others.unnamed = f"{UNNAMED} {taken + 1}"
        _read_inputs(each, options, mapping, others)
    return own, others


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
    haul.batches.clear()
    if not batches:
        reason = next((f" {omitted.detail}" for omitted in haul.skipped if omitted.detail), "")
        raise InputError(f"The input holds no weather reports.{reason}")
    stations = {name: merge(batches[name], haul) for name in sorted(batches)}
    account = Account(haul.formats, haul.skipped, condensed(haul.assumptions))
    return Reading(stations, account)


def _read_source(source: Source, options: ReadOptions, mapping: ColumnMap, into: Haul) -> None:
    if source.path.name.startswith("Metadaten_"):
        raise UnrecognisedFileError(f"{source.name} describes a DWD station, and has no reports.")
    if is_isd(source.data):
        read_isd(source, options, into)
    elif is_bulletin(source.data):
        read_bulletin(source, options, into)
    else:
        read_sheets(source, lambda cells: read_table(cells, options, mapping, into), into)
