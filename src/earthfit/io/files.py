"""Find the files that paths, folders and globs stand for."""

import glob
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Literal

from earthfit.errors import InputError

PathLike = str | os.PathLike[str]

OUTPUT_MANIFEST = ".earthfit-files"
"""Lists what earthfit wrote into a folder. Those files are never picked up as input."""

MAX_BYTES = 2**30
WHOLLY_HASHED = 2**28


@dataclass(frozen=True)
class InputFile:
    """A file on disk, or the folder of a Zarr store.

    Attributes
    ----------
    named
        The user named this very file, rather than a folder that holds it.
    """

    path: Path
    named: bool = True

    def read(self) -> bytes:
        with self.open() as stream:
            if self.path.stat().st_size > MAX_BYTES:
                raise too_large(str(self.path))
            return stream.read()

    def head(self, size: int) -> bytes:
        with self.open() as stream:
            return stream.read(size)

    def checksum(self) -> str:
        """Return the SHA-256 of the file or, for a Zarr store, of its files' own.

        A job may need a sliver of a huge file, so that one's is of its size, date and a sample.
        """
        if self.path.is_dir():
            parts = sorted(path for path in self.path.rglob("*") if path.is_file())
            return hashlib.sha256(
                "".join(InputFile(p).checksum() for p in parts).encode()
            ).hexdigest()
        with self.open() as stream:
            status = os.fstat(stream.fileno())
            if status.st_size <= WHOLLY_HASHED:
                return hashlib.file_digest(stream, "sha256").hexdigest()
            digest = hashlib.sha256(f"{status.st_size} {status.st_mtime_ns}".encode())
            for start in range(0, status.st_size, status.st_size // 64):
                stream.seek(start)
                digest.update(stream.read(2**16))
            return f"sampled-{digest.hexdigest()}"

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        try:
            with self.path.open("rb") as stream:
                yield stream
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from error


def find_files(patterns: Iterable[PathLike]) -> list[InputFile]:
    """List the files that paths, folders and globs stand for, each once, in a fixed order."""
    found: dict[Path, InputFile] = {}
    for pattern in patterns:
        path = Path(pattern).expanduser()
        names = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        matches = sorted(map(Path, names))
        if not matches:
            raise InputError(f"{pattern} does not exist. Check the path.")
        files = [file for match in matches for file in _files_under(match)]
        if not files and (written := files_written(path)):
            names = sorted(file.name for file in written if file.suffix in (".csv", ".nc"))
            raise InputError(
                f"{pattern} holds only what earthfit wrote. Name the file in it that you mean: "
                f"{', '.join(names[:8])}."
            )
        if not files:
            raise InputError(f"{pattern} holds no input files.")
        for file in files:
            found.setdefault(file.path.resolve(), file)
    return list(found.values())


def files_written(folder: Path) -> set[Path]:
    """Return the files in `folder` that an earlier job wrote."""
    manifest = folder / OUTPUT_MANIFEST
    if not manifest.is_file():
        return set()
    names = map(PurePosixPath, manifest.read_text(encoding="utf-8").splitlines())
    return {folder / name for name in names if not name.is_absolute() and ".." not in name.parts}


def grid_format(head: bytes) -> Literal["NetCDF", "GRIB"] | None:
    """Recognise a grid from a file's first bytes."""
    if head.startswith((b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF\r\n")):
        return "NetCDF"
    return "GRIB" if head[:4] == b"GRIB" and head[7:8] in (b"\x01", b"\x02") else None


def _files_under(path: Path) -> Iterator[InputFile]:
    if not path.is_dir():
        yield InputFile(path)
        return
    results: set[Path] = set()
    for folder, folders, names in os.walk(path):
        if {"zarr.json", ".zgroup"} & set(names):
            folders.clear()
            yield InputFile(Path(folder), named=Path(folder) == path)
            continue
        results |= files_written(Path(folder))
        folders[:] = sorted(name for name in folders if not is_litter(name))
        for name in sorted(names):
            file = Path(folder, name)
            if not is_litter(name) and file not in results:
                yield InputFile(file, named=False)


def is_litter(name: str) -> bool:
    """Spot what operating systems and spreadsheets leave behind."""
    return any(
        part.startswith((".", "~$", "__MACOSX")) and part not in (".", "..")
        for part in name.split("/")
    )


def too_large(name: str) -> InputError:
    """Build the refusal of a file past MAX_BYTES."""
    return InputError(
        f"{name} holds more than {MAX_BYTES // 2**20:,} MiB, the limit for one file. Split it."
    )
