"""A small network that learns many related yes/no outcomes at once.

Rare outcomes borrow strength from common ones through the hidden layer that they share. Unlike
scikit-learn's MLP, it takes missing outcomes and weights for each, and hides groups of inputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from earthfit.arrays import Floats, Integers, Mask, Singles
from earthfit.parallel import run_tasks

_WARM_UP_STEPS = 50
_STORED_DRAWS = 4096
_STINTS = 8
_ROWS_AT_ONCE = 4096


Halves = NDArray[np.float16]
_Batch = tuple[Singles, Singles, Singles, Singles]
"""Inputs, outcomes, their weights, and the scale of each hidden unit, for some rows."""


class Network(NamedTuple):
    """One hidden layer of rectified units."""

    hidden_weights: Singles
    hidden_bias: Singles
    output_weights: Singles
    output_bias: Singles

    def logits(self, inputs: Singles) -> Singles:
        hidden = inputs @ self.hidden_weights
        hidden += self.hidden_bias
        return np.maximum(hidden, 0, out=hidden) @ self.output_weights + self.output_bias


@dataclass(frozen=True)
class Examples:
    """What to learn from.

    Attributes
    ----------
    inputs
        (row, input), standardised and without gaps.
    outcomes
        (row, outcome): a number from 0 to 1, or NaN where it is unknown.
    weights
        Of each outcome.
    attention
        How often to draw each row. Its weight is lowered to match, so this saves time on easy rows
        and biases nothing.
    outages, outage_values
        (pattern, input): which inputs a random pattern hides, and what they then read.
    """

    inputs: Singles
    outcomes: Halves
    weights: Singles
    attention: Floats
    outages: Mask
    outage_values: Singles

    def weighted(self, rows: Integers) -> tuple[Singles, Singles]:
        """Return the outcomes and weights of these rows, both 0 where an outcome is unknown."""
        outcomes = self.outcomes.take(rows, axis=0).astype(np.float32)
        return np.fmax(outcomes, 0), (outcomes >= 0) * self.weights


@dataclass(frozen=True)
class Training:
    """The settings of Adam with decoupled weight decay, at a rate that falls linearly to zero."""

    hidden: int = 192
    steps: int = 800
    batch: int = 256
    rate: float = 0.008
    decay: float = 1.5
    dropout: float = 0.15

    def fit(
        self,
        examples: Examples,
        rows: Sequence[Integers],
        rng: np.random.Generator,
        jobs: int | None = None,
    ) -> list[Network]:
        """Train a network on each set of `rows`."""
        members = list(zip(rows, rng.spawn(len(rows)), strict=True))
        starts = [_in_one_array(self._initial(examples, *member)) for member in members]
        descents = [
            (Lock(), self._descend(*start, self._batches(examples, *member)))
            for start, member in zip(starts, members, strict=True)
        ]

        def advance(descent: tuple[Lock, Iterator[None]]) -> None:
            lock, steps = descent
            with lock:
                list(islice(steps, self.steps // _STINTS + 1))

        # The networks take turns, or the last of five would leave the second core idle.
        run_tasks(advance, descents * _STINTS, jobs=jobs, label="Training")
        return [network for network, _ in starts]

    def _descend(
        self, network: Network, values: Singles, batches: Iterator[_Batch]
    ) -> Iterator[None]:
        """Update the `network`, which is a view of `values`, and pause after each step."""
        mean, square = np.zeros((2, len(values)), np.float32)
        for step, batch in enumerate(batches, start=1):
            rate = self.rate * min(step / _WARM_UP_STEPS, 1 - (step - 1) / self.steps)
            gradient = np.concatenate(_gradient(network, *batch), axis=None)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            for weights in (network.hidden_weights, network.output_weights):
                weights *= 1 - rate * self.decay
            values -= rate * (1 - 0.99**step) ** 0.5 * mean / (np.sqrt(square) + 1e-6)
            yield

    def _initial(self, examples: Examples, rows: Integers, rng: np.random.Generator) -> Network:
        inputs, outcomes = examples.inputs.shape[1], examples.outcomes.shape[1]
        happened, known = np.zeros((2, outcomes))
        for some in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            values, weights = examples.weighted(some)
            happened += np.einsum("ro,ro->o", values, weights)
            known += weights.sum(axis=0)
        parts = (
            rng.normal(0, (0.5 / inputs) ** 0.5, (inputs, self.hidden)),
            np.zeros(self.hidden),
            rng.normal(0, (0.05 / self.hidden) ** 0.5, (self.hidden, outcomes)),
            np.log((happened + 1) / (known - happened + 1)),
        )
        return Network(*(part.astype(np.float32) for part in parts))

    def _batches(
        self, examples: Examples, rows: Integers, rng: np.random.Generator
    ) -> Iterator[_Batch]:
        attention = examples.attention / examples.attention[rows].mean()
        drawn = rng.choice(rows, (self.steps, self.batch), p=attention[rows] / len(rows))
        corrections = (1 / attention[drawn, None]).astype(np.float32)
        del attention
        shown = (~examples.outages).astype(np.float32)
        instead = examples.outage_values * examples.outages
        # Drawing masks anew would cost as much as the step, so each takes a window of stored ones.
        kept = rng.random((_STORED_DRAWS + self.batch, self.hidden)) > self.dropout
        kept_units = kept * np.float32(1 / (1 - self.dropout))
        for batch, correction in zip(drawn, corrections, strict=True):
            pattern = rng.integers(len(shown), size=self.batch)
            inputs = examples.inputs.take(batch, axis=0)
            inputs *= shown.take(pattern, axis=0)
            inputs += instead.take(pattern, axis=0)
            units = kept_units[rng.integers(_STORED_DRAWS) :][: self.batch]
            outcomes, weights = examples.weighted(batch)
            yield inputs, outcomes, weights * correction, units


def _in_one_array(network: Network) -> tuple[Network, Singles]:
    """Return a network as views of one array. Fewer, larger operations let threads overlap."""
    values = np.concatenate(network, axis=None)
    pieces = np.split(values, np.cumsum([part.size for part in network[:-1]]))
    views = (piece.reshape(part.shape) for piece, part in zip(pieces, network, strict=True))
    return Network._make(views), values


def _gradient(
    network: Network, inputs: Singles, outcomes: Singles, weights: Singles, units: Singles
) -> Network:
    """Return the gradient of the weighted cross-entropy, with the hidden `units` scaled."""
    hidden = inputs @ network.hidden_weights
    hidden += network.hidden_bias
    slope = (hidden > 0) * units
    hidden *= slope
    logits = hidden @ network.output_weights
    logits += network.output_bias
    error = (0.5 + 0.5 * np.tanh(0.5 * logits) - outcomes) * weights
    inner = error @ network.output_weights.T
    inner *= slope
    parts = inputs.T @ inner, inner.sum(axis=0), hidden.T @ error, error.sum(axis=0)
    return Network._make(parts)
