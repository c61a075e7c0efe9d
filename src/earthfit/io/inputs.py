"""What a job accepts as data: paths, or pandas and xarray objects."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeAlias

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.files import InputFile, PathLike, find_files


class Labelled(Protocol):
    """An xarray dataset or array."""

    def to_pandas(self) -> Any: ...


Data: TypeAlias = PathLike | pd.DataFrame | pd.Series | Labelled


@dataclass(frozen=True)
class Inputs:
    """One argument of a job: the paths given, the files they stand for, and objects in memory."""

    paths: list[PathLike]
    files: list[InputFile]
    frames: list[pd.DataFrame]
    datasets: list[Any]

    @classmethod
    def of(cls, data: Data | Iterable[Data], *, gridded: bool = False) -> Self:
        """Sort `data` by kind. xarray objects become tables, or datasets if `gridded`."""
        paths, frames, datasets = [], [], []
        for item in _flatten(data):
            if isinstance(item, str | os.PathLike):
                paths.append(item)
            elif isinstance(item, pd.DataFrame):
                frames.append(item)
            elif gridded:
                is_dataset = hasattr(item, "data_vars")
                datasets.append(item if is_dataset else item.to_dataset(name=item.name or "value"))
            else:
                frames.append(_as_frame(item))
        if not (paths or frames or datasets):
            raise InputError("No input was given.")
        return cls(paths, find_files(paths), frames, datasets)

    @classmethod
    def each(cls, data: Data | Iterable[Data], *, gridded: bool = False) -> list[Self]:
        """Keep apart the paths and objects that were given, where each is one thing."""
        return [cls.of(item, gridded=gridded) for item in _flatten(data)]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            [path for part in parts for path in part.paths],
            [file for part in parts for file in part.files],
            [frame for part in parts for frame in part.frames],
            [dataset for part in parts for dataset in part.datasets],
        )


def _as_frame(labelled: Labelled) -> pd.DataFrame:
    try:
        frame = pd.DataFrame(labelled.to_pandas())
    except ValueError as error:
        raise InputError("An xarray object with so many dimensions is not a table.") from error
    variables = getattr(labelled, "data_vars", dict.fromkeys(frame.columns, labelled))
    frame.attrs["units"] = {name: one.attrs.get("units", "") for name, one in variables.items()}
    return frame


def _is_numeric(data: Any) -> bool:
    return isinstance(data, np.ndarray) and data.dtype.kind in "fiu"


def _flatten(data: Any) -> Iterator[Any]:
    if isinstance(data, str | os.PathLike):
        yield data
    elif isinstance(data, pd.DataFrame | pd.Series):
        yield pd.DataFrame(data)
    elif hasattr(data, "to_pandas"):
        yield data
    elif isinstance(data, Iterable) and not isinstance(data, Mapping) and not _is_numeric(data):
        for item in data:
            yield from _flatten(item)
    else:
        raise InputError(
            f"Expected paths, or pandas or xarray objects, but got {type(data).__name__}."
        )
