"""A trained nowcast: how it forecasts, and how it is saved."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from earthfit.arrays import Floats, Mask, Singles
from earthfit.fog.nowcasting.design import Design, Situation, blocks
from earthfit.fog.nowcasting.targets import Target
from earthfit.fog.station import stamped
from earthfit.io.files import PathLike
from earthfit.models.multilabel import Network
from earthfit.models.store import StoredModel, reporting_damage
from earthfit.parallel import run_tasks

JOB = "fog nowcast"
DECIMALS = 5


@dataclass(frozen=True)
class Model:
    """Networks with one output for each target.

    Attributes
    ----------
    trained_until
        The last hour that was learned from, in UTC.
    zoned, reading
        Whether its times were known to be UTC, and the options with which its files were read.
    calibration
        (target, 2): the intercept and slope for the networks' mean logit.
    alert_levels
        For each target, the probability from which to alert.
    filling
        The variables for which its --unit was only for the tables that state none.
    """

    station: str
    trained_until: str
    zoned: bool
    reading: dict[str, Any]
    design: Design
    targets: list[Target]
    networks: list[Network]
    calibration: Floats
    alert_levels: Floats
    filling: tuple[str, ...] = ()

    def forecast(self, situation: Situation, rows: Mask, jobs: int | None) -> Floats:
        """Return the probabilities issued at these `rows` of the timeline: (hour, target)."""
        inputs = self.design.inputs(situation, rows)
        probabilities = np.empty((len(inputs), len(self.targets)))

        def fill(block: slice) -> None:
            probabilities[block] = self._probabilities(inputs[block])

        run_tasks(fill, blocks(len(inputs)), jobs=jobs, label="Forecasting")
        return probabilities

    def _probabilities(self, inputs: Singles) -> Floats:
        # In double precision, an hour's forecast does not depend on how many others come with it.
        precise = inputs.astype(float)
        logits = np.mean([network.logits(precise) for network in self.networks], axis=0)
        return calibrated(logits, self.calibration, self.targets)

    def tables(
        self, issued: pd.DatetimeIndex, probability: Floats, **others: Singles
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Lay out `probability` and `others` (hour, target) as forecasts and as warnings."""
        alert = (probability >= self.alert_levels).view(np.int8)
        columns: dict[str, NDArray[Any]] = {"probability": probability, **others, "alert": alert}
        targets, tables = pd.DataFrame(self.targets), []
        for kept in (targets["warning"] == "", targets["warning"] != ""):
            chosen = targets.loc[kept, ["lead", "threshold"]].astype(np.int32)
            table = {"issued": stamped(issued, zoned=self.zoned).repeat(len(chosen))}
            table |= {name: np.tile(values, len(issued)) for name, values in chosen.items()}
            table |= {name: values.compress(kept, 1).ravel() for name, values in columns.items()}
            tables.append(pd.DataFrame(table, copy=False))
        forecasts, warnings = tables
        colours = targets["warning"][targets["warning"] != ""]
        warnings.insert(1, "warning", pd.array(np.tile(colours, len(issued)), "str"))
        return forecasts, warnings.rename(columns={"lead": "within"})

    def stored(self) -> StoredModel:
        description = {
            "station": self.station,
            "trained_until": self.trained_until,
            "zoned": self.zoned,
            "reading": self.reading,
            "filling": list(self.filling),
            "design": asdict(self.design),
            "targets": [target._asdict() for target in self.targets],
        }
        layers = zip(Network._fields, map(np.array, zip(*self.networks, strict=True)), strict=True)
        arrays = {"calibration": self.calibration, "alert_levels": self.alert_levels}
        return StoredModel(JOB, description, dict(layers) | arrays)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open the model that a nowcast saved."""
        stored = StoredModel.load(path, JOB)
        about, arrays = stored.description, stored.arrays
        with reporting_damage(path, JOB):
            layers = zip(*(arrays[name] for name in Network._fields), strict=True)
            model = cls(
                str(about["station"]),
                str(about["trained_until"]),
                bool(about["zoned"]),
                dict(about["reading"]),
                Design(**about["design"]),
                [Target(**target) for target in about["targets"]],
                [Network(*network) for network in layers],
                arrays["calibration"],
                arrays["alert_levels"],
                tuple(map(str, about.get("filling", ()))),
            )
            width = len(model.design.centres) + len(model.design.sensors)
            model._probabilities(np.zeros((1, width), np.float32))
        return model


def calibrated(logits: Floats | Singles, calibration: Floats, targets: Sequence[Target]) -> Floats:
    """Turn logits into probabilities that do not contradict each other.

    Denser fog is never likelier than thinner, nor is one hour likelier than a window around it.
    """
    probabilities = expit(calibration[:, 0] + calibration[:, 1] * logits)
    for lead in {target.lead for target in targets}:
        rising = [n for n, t in enumerate(targets) if t.lead == lead and not t.warning]
        probabilities[:, rising] = np.sort(probabilities[:, rising], axis=1)
    for column, window in enumerate(targets):
        if window.warning:
            inside = [t.lead <= window.lead and t.threshold <= window.threshold for t in targets]
            probabilities[:, column] = probabilities[:, inside].max(axis=1)
    return probabilities.round(DECIMALS)
