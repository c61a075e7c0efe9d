"""Bind a procedure to the calibration years, so that it can be run on any set of records."""

from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats, Mask
from earthfit.errors import InputError
from earthfit.models.ensemble import Ensemble, Procedure
from earthfit.models.screening import Known
from earthfit.paleo.reconstruction.network import Network
from earthfit.paleo.target import Target
from earthfit.validation import BlockSplit
from earthfit.validation.series import standardise
from earthfit.validation.splitters import Fold

FEWEST_TRAINING_YEARS = 15


@dataclass(frozen=True)
class Protocol:
    """What is learned, from which features, and in which folds it is validated."""

    procedure: Procedure
    windows: tuple[int, ...]
    blocks: int
    least_gap: int

    @property
    def gap(self) -> int:
        return max([self.least_gap, *self.windows])

    def folds(self, target: Target) -> list[Fold]:
        folds = list(BlockSplit(self.blocks, gap=self.gap).split(target.years))
        fewest = min(len(train) for train, _ in folds)
        if fewest < FEWEST_TRAINING_YEARS:
            raise InputError(
                f"{self.blocks} blocks with a gap of {self.gap} leave {fewest} of the "
                f"{len(target.years)} calibration years to train on, and {FEWEST_TRAINING_YEARS} "
                "are needed. Pass more --blocks, or a shorter --window or --gap."
            )
        return folds


class Calibration:
    """One set of records under one protocol."""

    def __init__(self, network: Network, target: Target, protocol: Protocol) -> None:
        self.network, self.target, self.protocol = network, target, protocol
        self.features = network.features(protocol.windows)
        self.calibration_features = self.features[:, target.years - network.start]
        self._earlier = self.features[:, : target.years[0] - network.start]
        self._known = Known.of(self._earlier)

    def ensemble(self, targets: Floats | None = None) -> Ensemble:
        """Apply the procedure to the target, or to `targets` (target, year) in its place."""
        return self._apply(self.target.values[None] if targets is None else targets, self._known)

    def ensemble_of(self, kept: Mask) -> Ensemble:
        """Apply the procedure to the target once for each choice of records (choice, record)."""
        usable = np.tile(kept, len(self.features) // kept.shape[1])
        targets = np.tile(self.target.values, (len(kept), 1))
        return self._apply(targets, Known.of(self._earlier, usable))

    def _apply(self, targets: Floats, known: Known) -> Ensemble:
        folds = self.protocol.folds(self.target)
        return Ensemble(self.protocol.procedure, self.calibration_features, targets, folds, known)

    def influence(self, ensemble: Ensemble, most: int = 300) -> Floats:
        """Return each record's share of the final model's response to its features.

        Each feature is moved one standard deviation up and down while the others rest at their
        means. Only the `most` that correlate best with the target are tried.
        """
        x = self.calibration_features
        tried = np.argsort(-np.abs(standardise(x) @ standardise(self.target.values)))[:most]
        nudges = np.zeros((len(x), len(tried)))
        nudges[tried, np.arange(len(tried))] = x[tried].std(axis=1)
        probes = x.mean(axis=1, keepdims=True) + np.hstack([nudges, -nudges])
        up, down = np.split(ensemble.predict(probes)[0], 2)
        count = len(self.network.records)
        response = np.bincount(tried % count, np.abs(up - down), count)
        return response / (response.sum() or 1.0)
