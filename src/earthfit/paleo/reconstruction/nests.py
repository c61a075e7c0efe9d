"""Fit each nest, and join the nests into one series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from earthfit.arrays import Floats
from earthfit.paleo.reconstruction.calibration import Calibration
from earthfit.paleo.reconstruction.network import SHORTEST_NEST
from earthfit.validation import HeldOut

OUTSIDE_SHARE = 0.25
"""A year is marked when records with this share of the influence are out of range, ..."""
FAR_OUTSIDE = 3.0
"""... or when one that matters is this many standard deviations beyond its range."""
_MATTERS = 0.01


@dataclass(frozen=True)
class Nest:
    """The reconstruction from the records that reach back to one year.

    Attributes
    ----------
    influence
        Each record's share of the model's response.
    weights
        Each model's weight in the ensemble.
    series
        By year: value, half_width, records_outside and extrapolated.
    """

    calibration: Calibration
    held_out: HeldOut
    influence: Floats
    weights: dict[str, float]
    series: pd.DataFrame

    @property
    def start(self) -> int:
        return self.calibration.network.start


def fit_nest(calibration: Calibration) -> Nest:
    """Validate the procedure on one nest, and reconstruct all of the nest's years."""
    network, target = calibration.network, calibration.target
    ensemble = calibration.ensemble()
    held_out = ensemble.held_out()[0]
    influence = calibration.influence(ensemble)

    # An interpolated value says little about its year: the band opens towards the target's own.
    fitted = held_out.half_width() ** 2
    unfitted = HeldOut(held_out.observed, held_out.training_mean, held_out.training_mean)
    lost = max(unfitted.half_width() ** 2 - fitted, 0.0) * (influence @ network.filled)

    seen = network.values[:, target.years - network.start]
    low, high = seen.min(axis=1, keepdims=True), seen.max(axis=1, keepdims=True)
    beyond = np.maximum(low - network.values, network.values - high) / seen.std(axis=1)[:, None]
    far = np.any(beyond[influence >= _MATTERS] > FAR_OUTSIDE, axis=0)
    series = pd.DataFrame(
        {
            "value": ensemble.predict(calibration.features)[0],
            "half_width": np.sqrt(fitted + lost),
            "records_outside": np.sum(beyond > 0, axis=0),
            "extrapolated": far | (influence @ (beyond > 0) >= OUTSIDE_SHARE),
        },
        index=pd.Index(network.years, name="year"),
    )
    weights = dict(
        zip(calibration.protocol.procedure.models, ensemble.blend.weights[0], strict=True)
    )
    return Nest(calibration, held_out, influence, weights, series)


def join_nests(nests: Sequence[Nest]) -> pd.DataFrame:
    """Take each year from the youngest nest that covers it, without a step at the joins.

    Nests agree in the calibration period, but may drift apart before it. Each is shifted to
    meet the one before it over its first 30 years. The shift fades to nothing by the next join,
    and widens the band while it lasts.
    """
    calibration_start = nests[0].calibration.target.years[0]
    parts = []
    for older, nest, younger in zip([None, *nests], nests, [*nests[1:], None], strict=False):
        part = nest.series.loc[: younger.start - 1 if younger else None]
        shift = np.zeros(len(part))
        if older:
            opening = part["value"].iloc[:SHORTEST_NEST]
            offset = (older.series["value"].loc[opening.index] - opening).mean()
            fade_ends = younger.start if younger else calibration_start
            shift = np.interp(part.index, [nest.start, fade_ends], [offset, 0])
        value, half_width = part["value"] + shift, np.hypot(part["half_width"], shift)
        columns = {
            "value": value,
            "lower": value - half_width,
            "upper": value + half_width,
            "nest": nest.start,
            "records": len(nest.influence),
        }
        parts.append(pd.DataFrame(columns).join(part[["records_outside", "extrapolated"]]))
    return pd.concat(parts)
