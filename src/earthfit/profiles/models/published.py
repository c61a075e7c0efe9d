"""The paper's two models, which predict the reference from place, time and observed temperature."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.geography import signed
from earthfit.models.dense import DenseNetwork
from earthfit.profiles.levels import among_levels, distinct_levels, nearest_level
from earthfit.profiles.models.base import Arrays, BiasModel
from earthfit.profiles.options import FitOptions
from earthfit.profiles.periods import season

PAPER = (
    "Guo, J., Cheng, L. and Jin, S. (2022). Improving temperature profile of FY-3C GNSS radio "
    "occultation by machine learning methods. Journal of Nanjing University of Information Science "
    "& Technology 14(6), 667-673."
)

_HIDDEN_LAYERS = (10,) * 5
_TREES = 100
_FOREST_ARRAYS = ("starts", "children", "features", "numbers")


@dataclass(frozen=True, eq=False)
class _Published(BiasModel):
    """The scaling that both share. The paper has one level; here pressure is a fifth input.

    Attributes
    ----------
    climate
        The mean and sd of the reference at each level, which scale both temperatures.
    limits
        The least and greatest training value of the other inputs, which become -1 and 1.
    regressor
        Anything with `predict`.
    """

    levels: Floats
    climate: Floats
    limits: Floats
    regressor: Any

    @classmethod
    def fit(cls, pairs: pd.DataFrame, options: FitOptions) -> Self:
        if len(pairs) > options.published_pairs:
            pairs = pairs.sample(options.published_pairs, random_state=options.seed)
        pressure, reference = pairs["pressure"].to_numpy(), pairs["reference"].to_numpy()
        levels = distinct_levels(pressure)
        by_level = pd.Series(reference).groupby(nearest_level(levels, pressure))
        climate = np.column_stack([by_level.mean(), np.maximum(by_level.std(ddof=0), 1)])
        places = _places(pairs)
        limits = np.array([places.min(axis=0), places.max(axis=0)])
        inputs, mean, sd = cls(levels, climate, limits, None)._scaled(pairs)
        return cls(levels, climate, limits, cls._train(inputs, (reference - mean) / sd, options))

    def bias(self, rows: pd.DataFrame) -> Floats:
        inputs, mean, sd = self._scaled(rows)
        return rows["temperature"].to_numpy() - (mean + sd * self.regressor.predict(inputs))

    def parts(self) -> dict[str, Any]:
        parts = super().parts()
        return self._as_arrays(parts.pop("regressor")) | parts

    @classmethod
    def restore(cls, parts: dict[str, Any]) -> Self:
        return cls(parts["levels"], parts["climate"], parts["limits"], cls._from_arrays(parts))

    def _scaled(self, rows: pd.DataFrame) -> tuple[Floats, Floats, Floats]:
        mean, sd = among_levels(self.levels, rows["pressure"].to_numpy()).blend(self.climate).T
        low, high = self.limits
        # A network would run away with a time of year that it has not seen.
        places = (2 * _places(rows).clip(low, high) - low - high) / np.where(
            high > low, high - low, np.inf
        )
        temperature = (rows["temperature"].to_numpy() - mean) / sd
        inputs = np.column_stack([temperature, places if len(self.levels) > 1 else places[:, :-1]])
        return inputs, mean, sd

    @staticmethod
    @abstractmethod
    def _train(inputs: Floats, target: Floats, options: FitOptions) -> Any: ...

    @staticmethod
    @abstractmethod
    def _as_arrays(regressor: Any) -> Arrays: ...

    @staticmethod
    @abstractmethod
    def _from_arrays(arrays: dict[str, Any]) -> Any: ...


class Network(_Published):
    """Five hidden layers of ten, trained by Adam on the squared error."""

    @staticmethod
    def _train(inputs: Floats, target: Floats, options: FitOptions) -> Any:
        return DenseNetwork.train(inputs, target, hidden=_HIDDEN_LAYERS, seed=options.seed)

    @staticmethod
    def _as_arrays(regressor: Any) -> Arrays:
        return {f"layer{number}": layer for number, layer in enumerate(regressor.layers)}

    @staticmethod
    def _from_arrays(arrays: dict[str, Any]) -> Any:
        return DenseNetwork([arrays[f"layer{number}"] for number in range(len(_HIDDEN_LAYERS) + 1)])


class Forest(_Published):
    """A hundred trees without a limit on depth or leaves."""

    @staticmethod
    def _train(inputs: Floats, target: Floats, options: FitOptions) -> Any:
        from earthfit.profiles.models.forest import RandomForest

        return RandomForest.grow(inputs, target, trees=_TREES, seed=options.seed, jobs=options.jobs)

    @staticmethod
    def _as_arrays(regressor: Any) -> Arrays:
        return {name: getattr(regressor, name) for name in _FOREST_ARRAYS}

    @staticmethod
    def _from_arrays(arrays: dict[str, Any]) -> Any:
        from earthfit.profiles.models.forest import RandomForest

        forest = RandomForest(**{name: arrays[name] for name in _FOREST_ARRAYS})
        forest.require_sound(inputs=4 + (len(arrays["levels"]) > 1))
        return forest


def _places(rows: pd.DataFrame) -> Floats:
    longitude = signed(rows["longitude"].to_numpy())
    return np.column_stack(
        [rows["latitude"], longitude, season(rows["time"]), np.log(rows["pressure"])]
    )
