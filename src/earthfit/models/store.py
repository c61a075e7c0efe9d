"""Saved models: JSON, plain arrays and the boosters' own text. Loading one runs no code."""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from earthfit import __version__
from earthfit.errors import InputError
from earthfit.io.files import InputFile, PathLike
from earthfit.io.sources import Source, open_zip

FORMAT_VERSION = 1
FOLDER = "model"

_DESCRIPTION, _ARRAYS = "model.json", "arrays.npz"


@dataclass(frozen=True)
class StoredModel:
    """The content of a `model/` folder.

    Attributes
    ----------
    job
        The job that trained the model, such as "fog nowcast".
    description
        Whatever JSON can hold.
    texts
        The boosters in their native text formats, by file name.
    """

    job: str
    description: Mapping[str, Any]
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    texts: Mapping[str, str] = field(default_factory=dict)

    def files(self) -> dict[str, bytes]:
        """Return the folder's files, by their path in the output folder."""
        arrays = io.BytesIO()
        np.savez_compressed(arrays, allow_pickle=False, **self.arrays)
        parts = {_ARRAYS: arrays.getvalue()} | {n: text.encode() for n, text in self.texts.items()}
        header = {
            "format_version": FORMAT_VERSION,
            "job": self.job,
            "earthfit": __version__,
            "sha256": {name: hashlib.sha256(part).hexdigest() for name, part in parts.items()},
            "description": self.description,
        }
        parts[_DESCRIPTION] = json.dumps(header, indent=2, allow_nan=False).encode()
        return {f"{FOLDER}/{name}": part for name, part in parts.items()}

    @classmethod
    def load(cls, path: PathLike, job: str) -> Self:
        """Open a model that `job` saved, given its folder or the output folder around it."""
        folder = model_folder(path, job)
        with reporting_damage(folder, job):
            header = json.loads(InputFile(folder / _DESCRIPTION).read())
            if header["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder} was written by a later earthfit. Upgrade.")
            if header["job"] != job:
                raise InputError(f"{folder} is from earthfit {header['job']}, not earthfit {job}.")
            parts = {name: _part(folder, name, digest) for name, digest in header["sha256"].items()}
            with open_zip(Source(str(folder / _ARRAYS), parts.pop(_ARRAYS))) as archive:
                arrays = {
                    name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
                    for name in archive.namelist()
                }
            texts = {name: part.decode() for name, part in parts.items()}
            return cls(job, header["description"], arrays, texts)


@contextmanager
def reporting_damage(path: PathLike, job: str) -> Iterator[None]:
    """Turn any failure to make sense of a saved model into one message."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"The model in {path} is damaged ({error}). Copy it again, or run earthfit {job} anew."
        ) from error


def model_folder(path: PathLike, job: str) -> Path:
    """Return the folder that holds model.json."""
    path = Path(path).expanduser()
    for folder in (path.parent if path.name == _DESCRIPTION else path, path / FOLDER):
        if (folder / _DESCRIPTION).is_file():
            return folder
    raise InputError(f"{path} holds no saved model. Give the output folder of earthfit {job}.")


def _part(folder: Path, name: str, digest: str) -> bytes:
    # A booster's parser can crash on a cut file, so none gets to see one.
    content = InputFile(folder / Path(name).name).read()
    if hashlib.sha256(content).hexdigest() != digest:
        raise InputError(f"{folder / name} has changed since it was saved. Copy the model again.")
    return content
