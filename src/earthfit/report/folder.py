"""Write an output folder whole or not at all, and leave other people's files alone."""

import ctypes
import os
import shutil
import sys
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from earthfit.errors import InputError
from earthfit.io.files import OUTPUT_MANIFEST, PathLike, files_written

Content = bytes | Iterable[bytes]
"""A file's bytes, in blocks if they are too many to hold at once."""

_SCRATCH = ".earthfit-scratch-"
_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def check_folder(folder: Path, names: Collection[str]) -> None:
    """Refuse a folder in which `names` cannot be written, or would replace someone else's files."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder. Choose another --out.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not writable. Choose another --out.")
    ours = files_written(folder)
    for path in (folder / name for name in names):
        if os.path.lexists(path) and path not in ours:
            raise InputError(
                f"{path} exists and earthfit did not write it. Move it, or choose another --out."
            )


def write_folder(folder: PathLike, contents: Mapping[str, Content]) -> Path:
    """Put `contents`, by relative path, in place of what an earlier job left in `folder`."""
    folder = Path(folder).expanduser()
    check_folder(folder, contents)
    contents = {OUTPUT_MANIFEST: "\n".join(contents).encode(), **contents}
    existed, real = folder.exists(), folder.resolve()
    swappable = existed and _is_ours_to_swap(real)
    with _scratch(real if existed and not swappable else real.parent, folder) as scratch:
        new = scratch / "new"
        for name, content in contents.items():
            (new / name).parent.mkdir(parents=True, exist_ok=True)
            _write(new / name, content)
        if not existed:
            new.rename(real)
            return folder
        if swappable and _swap(new, real):
            return folder
        earlier = [
            path for path in (*files_written(folder), folder / OUTPUT_MANIFEST) if path.is_file()
        ]
        _move_all(
            [(path, scratch / "earlier" / path.relative_to(folder)) for path in earlier]
            + [(new / name, folder / name) for name in contents]
        )
    for parent in {path.parent for path in earlier} - {folder}:
        with suppress(OSError):  # It still holds files.
            parent.rmdir()
    return folder


def write_file(path: PathLike, content: Content) -> None:
    """Write one file whole or not at all."""
    path = Path(path).expanduser()
    with _scratch(path.parent, path) as scratch:
        _write(scratch / "new", content)
        (scratch / "new").replace(path)


def _write(path: Path, content: Content) -> None:
    with path.open("wb") as file:
        file.writelines([content] if isinstance(content, bytes) else content)


@contextmanager
def _scratch(parent: Path, destination: Path) -> Iterator[Path]:
    """Make a hidden folder on the destination's own disk, from which renaming is atomic."""
    scratch = parent / f"{_SCRATCH}{uuid.uuid4().hex}"
    try:
        scratch.mkdir(parents=True)
        yield scratch
    except OSError as error:
        raise InputError(f"{destination} cannot be written: {error.strerror}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _is_ours_to_swap(folder: Path) -> bool:
    """Tell whether a folder holds only an earlier result, and can be replaced as a whole."""
    ours = {*files_written(folder), folder / OUTPUT_MANIFEST}
    ours |= {parent for path in ours for parent in path.parents}
    return (
        all(path in ours and not path.is_symlink() for path in folder.rglob("*"))
        and not Path.cwd().is_relative_to(folder)
        and not folder.is_mount()
        and os.access(folder.parent, os.W_OK)
    )


def _swap(new: Path, folder: Path) -> bool:
    """Exchange two folders in one step, which no kill can split, if the system is able to."""
    exchange = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    if exchange is None or not _is_ours_to_swap(folder):
        return False
    shutil.copymode(folder, new)
    return exchange(_AT_FDCWD, bytes(new), _AT_FDCWD, bytes(folder), _RENAME_EXCHANGE) == 0


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make every move or, on any failure or interruption, undo those already made."""
    begun = []
    try:
        for source, destination in moves:
            destination.parent.mkdir(parents=True, exist_ok=True)
            begun.append((source, destination))
            source.rename(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if not source.exists():
                destination.rename(source)
        raise
