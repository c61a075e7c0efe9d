"""Recognise each file by its content, and carry on past those that are damaged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.files import InputFile, grid_format
from earthfit.io.inputs import Inputs
from earthfit.io.reading import NOT_DATA, Omission, is_documentation
from earthfit.io.sources import Source, unpack
from earthfit.language import mark
from earthfit.parallel import track
from earthfit.profiles.readers.collector import Collector, Gathered
from earthfit.profiles.readers.netcdf import NetCDF, Opened, open_netcdf
from earthfit.profiles.readers.occultations import read_occultations, require_places
from earthfit.profiles.readers.processes import in_order
from earthfit.profiles.readers.profile import Profile
from earthfit.profiles.readers.soundings import is_igra, is_jpl, read_igra, read_jpl

DAMAGED, FOREIGN = mark("damaged file"), mark("file without profiles")

_TASKS, _MOST_FILES_A_TASK = 64, 256
_NETCDF_SUFFIXES = (".nc", ".nc4", "_nc", ".h5", ".hdf")


@dataclass
class Haul:
    """What some files or xarray objects hold.

    Attributes
    ----------
    gathered
        The profiles in the producers' own layouts.
    others, datasets
        What may be tables. They are read together, since a profile may span several.
    """

    prefer_dry: bool
    gathered: Gathered | None = None
    others: list[Source] = field(default_factory=list)
    datasets: dict[str, Any] = field(default_factory=dict)
    skipped: list[Omission] = field(default_factory=list)

    @classmethod
    def of_files(cls, collector: Collector, prefer_dry: bool, files: Sequence[InputFile]) -> Self:
        haul = cls(prefer_dry)
        with np.errstate(all="ignore"):
            haul.gathered = collector.of_profiles(
                (profile, source.name)
                for file in files
                for source in haul._sources(file)
                for profile in haul._read(source)
            )
        return haul

    @classmethod
    def of_dataset(cls, collector: Collector, prefer_dry: bool, data: Any, name: str) -> Self:
        # FY-3 states some things only in the file's name.
        source = str(data.encoding.get("source", name))
        try:
            with np.errstate(all="ignore"):
                profiles = _checked(read_occultations(Opened(data), source, prefer_dry))
        except NetCDF.DAMAGE as error:
            return cls(prefer_dry, skipped=[omission(source, error)])
        if profiles is None:
            return cls(prefer_dry, datasets={name: data})
        return cls(prefer_dry, collector.of_profiles((profile, source) for profile in profiles))

    def _sources(self, file: InputFile) -> Iterator[Source]:
        def skip(name: str, error: InputError) -> None:
            self.skipped.append(omission(name, error))

        try:
            yield from unpack(file, lambda _: False, skip)
        except InputError as error:
            skip(str(file.path), error)

    def _read(self, source: Source) -> list[Profile]:
        try:
            if (profiles := _checked(_read_native(source, self.prefer_dry))) is not None:
                return profiles
        except NetCDF.DAMAGE as error:
            self.skipped.append(omission(source.name, error))
            return []
        if is_documentation(source.path, source.named):
            self.skipped.append(Omission(source.name, NOT_DATA))
        else:
            self.others.append(source)
        return []


def hauls(
    inputs: Inputs, collector: Collector, prefer_dry: bool, jobs: int | None
) -> Iterator[Haul]:
    """Go through the files, some at a time, and then through the xarray objects."""
    size = min(len(inputs.files) // _TASKS + 1, _MOST_FILES_A_TASK)
    tasks = [inputs.files[at : at + size] for at in range(0, len(inputs.files), size)]
    read = partial(Haul.of_files, collector, prefer_dry)
    yield from track(in_order(read, tasks, jobs), "Reading", len(tasks))
    for number, data in enumerate(inputs.datasets, start=1):
        yield Haul.of_dataset(collector, prefer_dry, data, f"dataset {number}")


def omission(name: str, error: Exception) -> Omission:
    """Say why a file whose reading raised `error` is left out."""
    if isinstance(error, InputError):
        reason = FOREIGN if isinstance(error, UnrecognisedFileError) else DAMAGED
        return Omission(name, reason, str(error))
    why = "its header is broken" if isinstance(error, IndexError) else str(error)[:200]
    return Omission(name, DAMAGED, f"{name} is damaged or incomplete ({why}). Get it again.")


def _read_native(source: Source, prefer_dry: bool) -> list[Profile] | None:
    container = grid_format(source.data[:8])
    if container == "NetCDF":
        file = open_netcdf(source.data)
        if (profiles := read_occultations(file, source.name, prefer_dry)) is None:
            require_places(file, source.name)
        return profiles
    if is_igra(source.data):
        return read_igra(source)
    if is_jpl(source.data):
        return read_jpl(source)
    _refuse_other_binaries(source, container)
    return None


def _checked(profiles: list[Profile] | None) -> list[Profile] | None:
    for profile in profiles or ():
        columns = (profile.temperature, profile.height, *(profile.track or ()))
        if profile.pressure.ndim != 1 or any(c.shape != profile.pressure.shape for c in columns):
            raise ValueError("its variables differ in length")
    return profiles


def _refuse_other_binaries(source: Source, container: str | None) -> None:
    if container == "GRIB":
        raise UnrecognisedFileError(
            f"{source.name} is a GRIB grid, not a profile. Give it to collocate as --reference."
        )
    # A bulletin's heading may come first.
    if b"BUFR" in source.data[:64] and b"7777" in source.data[-32:]:
        raise UnrecognisedFileError(
            f"{source.name} is BUFR, which earthfit does not read: occultation messages carry "
            "bending angle and refractivity, and often no temperature. Use the centre's NetCDF."
        )
    if source.name.lower().endswith(_NETCDF_SUFFIXES):
        what = "is not NetCDF" if source.data else "is empty"
        raise InputError(f"{source.name} {what}, so it seems damaged. Get it again.")
