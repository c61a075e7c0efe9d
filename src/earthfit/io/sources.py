"""Unpack files and archives, within limits, into one stream of named contents."""

import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO, Any

from earthfit.errors import InputError
from earthfit.io.files import MAX_BYTES, InputFile, is_litter, too_large

Entries = Iterator[tuple[str, IO[bytes] | gzip.GzipFile]]
MAX_GROWTH = 30
"""An archive may unpack to this many times its size, or to MAX_BYTES if that is more."""
MAX_NESTING = 4
MAX_MEMBERS = 100_000

_HEAD = 512
_ARCHIVE_FAULTS = (
    zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError,
    RuntimeError, UnicodeDecodeError, ValueError,
)  # fmt: skip


class _DamageError(InputError):
    """An archive, or one of its members, cannot be unpacked."""


OnDamage = Callable[[str, InputError], object] | None
"""Takes the name of a damaged member, so that the archive's other members can still be read."""


@dataclass(frozen=True)
class Source:
    """The content of a file or of an archive's member, and its name for messages."""

    name: str
    data: bytes
    named: bool = True

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name.replace("\\", "/").removesuffix(".gz"))

    @property
    def is_zip(self) -> bool:
        return self.data.startswith(b"PK\x03\x04")

    @cached_property
    def zipped(self) -> list[str]:
        """The names of the members if this is a zip, else none."""
        if not self.is_zip:
            return []
        with open_zip(self) as archive:
            return archive.namelist()


@dataclass(frozen=True)
class Member:
    """A file, or a member of an archive, that can be read until the next one is asked for."""

    name: str
    stream: io.BufferedReader
    named: bool

    @property
    def head(self) -> bytes:
        return self.stream.peek(_HEAD)[:_HEAD]

    def read(self) -> bytes:
        content = io.BytesIO()
        while chunk := self.stream.read(2**16):
            if content.tell() + len(chunk) > MAX_BYTES:
                raise too_large(self.name)
            content.write(chunk)
        return content.getvalue()


class _Allowance:
    """What one file on disk may still unpack to, over all levels of nesting."""

    def __init__(self, name: str, size: int) -> None:
        self._name, self._members = name, MAX_MEMBERS
        self._limit = self._bytes = max(MAX_BYTES, MAX_GROWTH * size)

    def check(self, size: int, members: int = 0) -> None:
        """Refuse sizes that an archive declares, before anything is unpacked."""
        if size > self._bytes:
            raise InputError(
                f"{self._name} unpacks to more than {self._limit // 2**20:,} MiB, the limit for an "
                "archive of its size. Unpack it yourself."
            )
        if members > self._members:
            raise InputError(
                f"{self._name} holds more than {MAX_MEMBERS:,} files, the limit. Split it."
            )

    def spend(self, size: int, members: int = 0) -> None:
        self.check(size, members)
        self._bytes -= size
        self._members -= members


class _Unpacking(io.RawIOBase):
    """A member's bytes, counted against the allowance, with damage turned into a message."""

    def __init__(self, stream: IO[bytes] | gzip.GzipFile, name: str, allowance: _Allowance) -> None:
        self._stream, self._name, self._allowance = stream, name, allowance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with _reporting_damage(self._name):
            chunk = self._stream.read(len(buffer))
        self._allowance.spend(len(chunk))
        buffer[: len(chunk)] = chunk
        return len(chunk)


def file_stem(name: str) -> str:
    """Return the name of a file or of an archive's member, without folder and suffix.

    >>> file_stem("sites.zip/oak.rwl.gz")
    'oak'
    """
    return Source(name, b"").path.stem


def unpack(
    file: InputFile, is_document: Callable[[list[str]], bool], on_damage: OnDamage = None
) -> Iterator[Source]:
    """Yield a file's content or, if it is an archive, its members'. Nothing is written to disk.

    Some formats are zips themselves. `is_document` tells them from the names of their members.
    """
    if not is_archive(file.head(_HEAD)):
        yield Source(str(file.path), file.read(), file.named)
        return
    for member in open_members(file, is_document, on_damage):
        with _passing_damage(member.name, on_damage):
            yield Source(member.name, member.read(), member.named)


def open_members(
    file: InputFile, is_document: Callable[[list[str]], bool], on_damage: OnDamage = None
) -> Iterator[Member]:
    """Walk through an archive like `unpack`, but leave the reading to the caller."""
    with file.open() as stream:
        allowance = _Allowance(str(file.path), file.path.stat().st_size)
        outer = Member(str(file.path), stream, file.named)
        yield from _walk(outer, is_document, allowance, 0, on_damage)


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    """Open a zip whose size is within the limits, and turn damage into a message."""
    with _reporting_damage(source.name), zipfile.ZipFile(io.BytesIO(source.data)) as archive:
        members = archive.infolist()
        _Allowance(source.name, 0).check(sum(member.file_size for member in members), len(members))
        yield archive


def is_archive(head: bytes) -> bool:
    """Recognise a zip, gzip or tar from its first bytes."""
    return head.startswith((b"PK\x03\x04", b"\x1f\x8b")) or head[257:262] == b"ustar"


def is_workbook(members: list[str]) -> bool:
    """Tell a spreadsheet (xlsx, xlsb or ods) from other zips."""
    return any(name.startswith("xl/workbook.") or name == "content.xml" for name in members)


def _walk(
    outer: Member,
    is_document: Callable[[list[str]], bool],
    allowance: _Allowance,
    depth: int,
    on_damage: OnDamage,
) -> Iterator[Member]:
    if not is_archive(outer.head):
        yield outer
        return
    if outer.head.startswith(b"PK"):
        # A zip keeps its index at the end.
        if not outer.stream.seekable():
            outer = replace(outer, stream=io.BufferedReader(io.BytesIO(outer.read())))
        with _reporting_damage(outer.name):
            archive = zipfile.ZipFile(outer.stream)
        if is_workbook(archive.namelist()) or is_document(archive.namelist()):
            outer.stream.seek(0)
            yield outer
            return
        entries = _zip_entries(archive, allowance)
    elif outer.head.startswith(b"\x1f\x8b"):
        entries = iter([("", gzip.GzipFile(fileobj=outer.stream))])
    else:
        entries = _tar_entries(outer.stream, allowance)
    if depth == MAX_NESTING:
        raise InputError(
            f"{outer.name} lies {MAX_NESTING} archives deep, the limit. Unpack the outer ones."
        )
    with _reporting_damage(outer.name):
        for name, packed in entries:
            stream: io.BufferedReader = io.BufferedReader(_Unpacking(packed, outer.name, allowance))
            inner = Member(f"{outer.name}/{name}", stream, False)
            inner = inner if name else replace(outer, stream=stream)
            with _passing_damage(inner.name, on_damage):
                yield from _walk(inner, is_document, allowance, depth + 1, on_damage)


def _zip_entries(archive: zipfile.ZipFile, allowance: _Allowance) -> Entries:
    entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
    allowance.check(sum(entry.file_size for entry in entries))
    allowance.spend(0, len(entries))
    for entry in entries:
        if not entry.is_dir() and not is_litter(entry.filename):
            yield entry.filename, archive.open(entry)


def _tar_entries(stream: io.BufferedReader, allowance: _Allowance) -> Entries:
    with tarfile.open(fileobj=stream, mode="r|", bufsize=2**16) as tar:
        for entry in tar:
            allowance.check(entry.size)
            allowance.spend(0, 1)
            content = tar.extractfile(entry) if entry.isfile() else None
            if content and not is_litter(entry.name):
                yield entry.name, content
    # A gzip around the tar shows damage only at its very end.
    while stream.read(2**20):
        pass


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _ARCHIVE_FAULTS as error:
        raise _DamageError(
            f"{name} is damaged or cut short ({error}). Get it again, or leave it out."
        ) from error


@contextmanager
def _passing_damage(name: str, on_damage: OnDamage) -> Iterator[None]:
    try:
        yield
    except _DamageError as error:
        if on_damage is None:
            raise
        on_damage(name, error)
