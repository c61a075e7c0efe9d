"""Recognise each file by its content, and carry on past those that are damaged."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.files import InputFile, grid_format
from earthfit.io.reading import NOT_DATA, Omission, is_documentation
from earthfit.io.sources import Source, unpack
from earthfit.language import mark
from earthfit.profiles.readers.collector import Collector, Gathered
from earthfit.profiles.readers.netcdf import NetCDF
from earthfit.profiles.readers.occultations import read_occultations
from earthfit.profiles.readers.profile import Profile
from earthfit.profiles.readers.soundings import is_igra, is_jpl, read_igra, read_jpl

DAMAGED, FOREIGN = mark("damaged file"), mark("file without profiles")

_NETCDF_SUFFIXES = (".nc", ".nc4", "_nc", ".h5", ".hdf")


@dataclass
class Haul:
    """What some files hold.

    Attributes
    ----------
    gathered
        The profiles in the producers' own formats.
    others
        The contents that may be tables. They are read together, since a profile may span several.
    """

    gathered: Gathered | None = None
    others: list[Source] = field(default_factory=list)
    skipped: list[Omission] = field(default_factory=list)

    @classmethod
    def of(cls, files: Sequence[InputFile], *, collector: Collector, prefer_dry: bool) -> Self:
        haul = cls()
        with np.errstate(all="ignore"):
            haul.gathered = collector.of_profiles(
                (profile, source.name)
                for file in files
                for source in haul._sources(file)
                for profile in haul._read(source, prefer_dry)
            )
        return haul

    def _sources(self, file: InputFile) -> Iterator[Source]:
        def skip(name: str, error: InputError) -> None:
            self.skipped.append(omission(name, error))

        try:
            yield from unpack(file, lambda _: False, skip)
        except InputError as error:
            skip(str(file.path), error)

    def _read(self, source: Source, prefer_dry: bool) -> list[Profile]:
        try:
            if (profiles := _read_native(source, prefer_dry)) is not None:
                return profiles
        except NetCDF.DAMAGE as error:
            self.skipped.append(omission(source.name, error))
            return []
        if is_documentation(source.path, source.named):
            self.skipped.append(Omission(source.name, NOT_DATA))
        else:
            self.others.append(source)
        return []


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
        profiles = read_occultations(source, prefer_dry)
    elif is_igra(source.data):
        profiles = read_igra(source)
    elif is_jpl(source.data):
        profiles = read_jpl(source)
    else:
        _refuse_other_binaries(source, container)
        return None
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
