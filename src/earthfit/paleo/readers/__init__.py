"""Read proxy records and index files, recognising each by its content."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.cells import frame_cells
from earthfit.io.files import InputFile, grid_format
from earthfit.io.inputs import Inputs
from earthfit.io.reading import Omission, read_sheets, read_sources
from earthfit.io.sources import Source, file_stem
from earthfit.io.text import decode, key
from earthfit.language import mark, tr
from earthfit.paleo.options import ReadOptions
from earthfit.paleo.readers.crn import is_crn, read_crn
from earthfit.paleo.readers.lipd import is_lipd, read_lipd
from earthfit.paleo.readers.noaa import is_noaa, read_noaa
from earthfit.paleo.readers.rwl import is_rwl, read_rwl
from earthfit.paleo.readers.series import read_series
from earthfit.paleo.readers.tucson import split_lines
from earthfit.paleo.records import RAW_WIDTH, Collection, Record
from earthfit.paleo.rings.chronology import build_chronologies
from earthfit.report.wording import condensed

_TELLING_BYTES, _TELLING_LINES = 8192, 40


def read_records(
    inputs: Inputs,
    options: ReadOptions,
    *,
    is_index: bool = False,
    apart_from: Sequence[InputFile] = (),
    keep_cores: bool = False,
) -> Collection:
    """Read every series in `inputs` as `collect_records` does, and sort them by a unique name."""
    collection = collect_records(
        inputs, options, is_index=is_index, apart_from=apart_from, keep_cores=keep_cores
    )
    collection.records = _named_uniquely(collection)
    collection.assumptions = condensed(collection.assumptions)
    repeating = sum(bool(np.any(np.diff(record.time) == 0)) for record in collection.records)
    if repeating and not is_index:
        collection.assumptions.append(
            tr("Values that share a time are averaged (records: {repeating}).", repeating=repeating)
        )
    return collection


def collect_records(
    inputs: Inputs,
    options: ReadOptions,
    *,
    is_index: bool = False,
    apart_from: Sequence[InputFile] = (),
    keep_cores: bool = False,
) -> Collection:
    """Read every series in `inputs`, as its file names it. Files `apart_from` are passed over.

    Raw ring widths become one chronology for each site, unless `keep_cores` is set.
    """
    collection = Collection()
    passed_over = {file.path.resolve() for file in apart_from}
    files = []
    for file in inputs.files:
        if passed_over and file.path.resolve() in passed_over:
            collection.skipped.append(Omission(str(file.path), mark("the target's own file")))
        else:
            files.append(file)
    read = partial(_read_source, options=options, into=collection, is_index=is_index)
    read_sources(files, read, collection, is_document=is_lipd)
    _read_objects(inputs, options, collection, is_index)
    cores = [record for record in collection.records if key(record.variable) == key(RAW_WIDTH)]
    if cores and not keep_cores:
        taken = set(cores)
        collection.records = [record for record in collection.records if record not in taken]
        build_chronologies(cores, options, collection)
    if not collection.records:
        raise InputError(_explain_emptiness(collection))
    return collection


def _read_objects(inputs: Inputs, options: ReadOptions, into: Collection, is_index: bool) -> None:
    for number, data in enumerate([*inputs.frames, *inputs.datasets], start=1):
        name = "index" if is_index and not options.any_series else f"table {number}"
        if number <= len(inputs.frames):
            read_series(frame_cells(data, name), options, into, is_index=is_index)
        else:
            from earthfit.paleo.readers.netcdf import read_dataset  # xarray is slow to import.

            read_dataset(data, name, options, into)


def _read_source(source: Source, options: ReadOptions, into: Collection, is_index: bool) -> None:
    if is_lipd(source.zipped):
        read_lipd(source, options, into)
        return
    if grid_format(source.data) == "NetCDF":
        from earthfit.paleo.readers.netcdf import read_netcdf

        read_netcdf(source, options, into)
        return
    opening = _opening(source)
    lines = split_lines(opening)[:_TELLING_LINES]
    if is_rwl(lines):
        read_rwl(source, into)
    elif is_crn(lines):
        read_crn(source, options, into)
    elif is_noaa(opening):
        read_noaa(source, options, into)
    else:
        _read_other(source, options, into, is_index)


def _opening(source: Source) -> str:
    """Return the start of a text, or nothing if the file is none."""
    with suppress(UnrecognisedFileError):
        return decode(source.data[:_TELLING_BYTES], source.name)
    return ""


def _read_other(source: Source, options: ReadOptions, into: Collection, is_index: bool) -> None:
    """Read a table. Where content tells nothing, the suffix says which reader should complain."""
    suffix = source.path.suffix.lower()
    if suffix == ".rwl":
        read_rwl(source, into)
        return
    if suffix == ".crn":
        read_crn(source, options, into)
        return
    try:
        read_sheets(
            source, lambda cells: read_series(cells, options, into, is_index=is_index), into
        )
    except UnrecognisedFileError as error:
        if suffix == ".nc":
            raise InputError(f"{source.name} is not NetCDF. Get it again.") from error
        if suffix != ".lpd":
            raise
        raise InputError(
            f"{source.name} is damaged: a LiPD file is a zip, and this is not. Get it again, or "
            "leave it out."
        ) from error


def _named_uniquely(collection: Collection) -> list[Record]:
    """Apply the tables of sites, and tell records of one name apart by their files."""
    sites = {name.casefold(): about for name, about in collection.sites.items()}
    counts = Counter(record.name for record in collection.records)
    seen: Counter[str] = Counter()
    records = []
    for record in collection.records:
        stem = file_stem(record.source)
        about = sites.get(record.name.casefold()) or sites.get(stem.casefold(), {})
        name = record.name if counts[record.name] == 1 else f"{record.name} ({stem})"
        seen[name] += 1
        name = name if seen[name] == 1 else f"{name} {seen[name]}"
        records.append(replace(record, name=name, **about))
    return sorted(records, key=lambda record: (record.name.casefold(), record.name))


def _explain_emptiness(collection: Collection) -> str:
    reasons = Counter(omission.reason for omission in collection.skipped)
    listed = "; ".join(f"{reason}: {count}" for reason, count in reasons.most_common())
    hint = " Try --lipd-columns measured." if "not flagged for use" in reasons else ""
    return f"The input holds no series{f' ({listed})' if listed else ''}.{hint}"
