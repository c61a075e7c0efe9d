"""What every candidate correction can do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from earthfit.arrays import Floats
from earthfit.geography import signed
from earthfit.profiles.options import FitOptions
from earthfit.profiles.periods import season

Arrays = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class BiasModel(ABC):
    """A fitted model. Its fields are arrays or text, and are all that is saved of it."""

    @classmethod
    @abstractmethod
    def fit(cls, pairs: pd.DataFrame, options: FitOptions) -> Self:
        """Learn from pairs in time order."""

    @abstractmethod
    def bias(self, rows: pd.DataFrame) -> Floats:
        """Return the kelvins to subtract from each row's temperature."""

    def parts(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, parts: dict[str, Any]) -> Self:
        return cls(**parts)


def place_features(rows: pd.DataFrame) -> Floats:
    """Return latitude, longitude, log pressure, and the cosine and sine of the season."""
    angle = 2 * np.pi * season(rows["time"])
    longitude = signed(rows["longitude"].to_numpy())
    return np.column_stack(
        [rows["latitude"], longitude, np.log(rows["pressure"]), np.cos(angle), np.sin(angle)]
    )
