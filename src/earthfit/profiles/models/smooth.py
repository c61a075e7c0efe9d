"""Boost smooth terms: products of a pattern on the globe, a shape in height and a season.

Each step adds a share of the one term that best fits what is left (componentwise L2 boosting).
That needs only sums of products of the terms, so the steps cost nothing per pair, and all folds of
the cross-validation that stops them run together.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.polynomial.legendre import legvander
from numpy.typing import NDArray

from earthfit.arrays import Floats, Integers
from earthfit.geography import on_sphere
from earthfit.profiles.levels import among_levels
from earthfit.profiles.periods import season

FOLDS = 5
MONTHS = 12

# Saved coefficients refer to these terms.
_ZONAL_TERMS, _WAVE_SHAPES, _WAVENUMBERS, _VERTICAL_TERMS = 12, 4, 4, 5
_PATCHES, _PATCH_RADIUS = 80, np.radians(20)
# The patches' centres wind evenly around the globe, along a Fibonacci spiral.
_TURNS = np.arange(_PATCHES) + 0.5
_CENTRES = on_sphere(np.degrees(np.arcsin(1 - 2 * _TURNS / _PATCHES)), 180 * (1 + 5**0.5) * _TURNS)
# A patch must fit clearly better than a global pattern, or patches would piece those together.
_PREFERENCE = np.repeat(
    [1, 0.5], [_ZONAL_TERMS + 1 + 2 * _WAVENUMBERS * (_WAVE_SHAPES + 1), _PATCHES]
)
_RATE, _MOST_STEPS, _PATIENCE = 0.3, 1500, 50
_ROWS_AT_ONCE = 2**11


def patterns(latitude: Floats, longitude: Floats) -> Floats:
    """Return the horizontal terms (term, row): zonal ones, waves, and round patches."""
    meridional = _powers(np.radians(90 - latitude), _ZONAL_TERMS - 1)
    east = _powers(np.radians(longitude), _WAVENUMBERS)[1:]
    waves = np.vstack([east.real, east.imag])
    shapes = np.vstack([meridional.real[:1], meridional.imag[1 : _WAVE_SHAPES + 1]])
    patches = _CENTRES @ on_sphere(latitude, longitude).T
    patches -= 1
    patches /= _PATCH_RADIUS**2
    np.exp(patches, out=patches)
    return np.vstack([meridional.real, shapes[1], _products(shapes, waves), patches])


def modulations(rows: pd.DataFrame, levels: Floats, harmonics: int) -> Floats:
    """Return the terms (term, row) that vary a pattern with height and season."""
    depth = np.log(levels / levels[0])
    shapes = legvander(2 * depth / (depth[-1] or 1) - 1, min(len(levels), _VERTICAL_TERMS) - 1)
    orthogonal, triangle = np.linalg.qr(shapes)
    # Libraries may differ in the signs of a QR decomposition.
    orthogonal *= np.sign(np.diag(triangle))
    vertical = among_levels(levels, rows["pressure"].to_numpy()).blend(orthogonal)
    cycle = _powers(2 * np.pi * season(rows["time"]), harmonics)
    return _products(vertical.T.copy(), np.vstack([cycle.real, cycle.imag[1:]]))


def evaluate(coefficients: Floats, rows: pd.DataFrame, levels: Floats, harmonics: int) -> Floats:
    """Add up the terms, whose `coefficients` are (modulation, pattern)."""
    values, terms = np.empty(len(rows)), modulations(rows, levels, harmonics)
    for part, horizontal in _in_blocks(rows):
        values[part] = np.einsum("mr,mr->r", terms[:, part], coefficients @ horizontal)
    return values


def _in_blocks(rows: pd.DataFrame) -> Iterator[tuple[slice, Floats]]:
    """Yield the patterns of so few rows at a time that they stay in the processor's cache."""
    latitude, longitude = rows["latitude"].to_numpy(), rows["longitude"].to_numpy()
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        yield part, patterns(latitude[part], longitude[part])


@dataclass(frozen=True)
class _Group:
    """The pairs of one fold, level and month, which share their modulation and weight."""

    fold: int
    cell: int
    rows: Integers
    patterns: NDArray[np.float32]


class Design:
    """The terms at the training pairs, and the sums of their products in each fold."""

    def __init__(
        self,
        pairs: pd.DataFrame,
        levels: Floats,
        harmonics: int,
        *,
        level: Integers,
        fold: Integers,
        weights: Floats,
    ) -> None:
        """`level` and `fold` number each pair's; `weights` has one for each level."""
        month = (season(pairs["time"]) * MONTHS).astype(np.int64)
        cells, cell = np.unique(level * MONTHS + month * bool(harmonics), return_inverse=True)
        self._size, self._weights = len(pairs), weights[cells // MONTHS]
        membership = fold * len(cells) + cell
        order = np.argsort(membership, kind="stable")
        totals = [np.bincount(cell, term) for term in modulations(pairs, levels, harmonics)]
        self._modulations = (np.array(totals) / np.bincount(cell)).T
        horizontal = np.empty((len(pairs), len(_PREFERENCE)), np.float32)
        for part, terms in _in_blocks(pairs[["latitude", "longitude"]].take(order)):
            horizontal[part] = terms.T
        numbers, starts = np.unique(membership[order], return_index=True)
        self._groups = [
            _Group(
                number // len(cells), number % len(cells), order[start:stop], horizontal[start:stop]
            )
            for number, start, stop in zip(numbers, starts, [*starts[1:], None], strict=True)
        ]
        width = len(_PREFERENCE)
        self._shape = self._modulations.shape[1], width
        self._products = np.zeros((width, FOLDS, len(cells), width))
        for group in self._groups:
            square = group.patterns.T @ group.patterns
            self._products[:, group.fold, group.cell] = square * self._weights[group.cell]
        squares = np.einsum("pfcp->fcp", self._products)
        self._squares = (self._modulations.T**2 @ squares).reshape(FOLDS, -1)
        self._columns: dict[int, Floats] = {}

    def boost(self, target: Floats) -> Floats:
        """Return the coefficients (fit, modulation, pattern) at the step that validates best.

        Fit number `k` has not seen fold `k`, and the last has seen all.
        """
        fits, folds = np.arange(FOLDS + 1), np.arange(FOLDS)
        held_out = self._correlate(target)
        gradient, squares = _without_each_fold(held_out), _without_each_fold(self._squares)
        # A term that all but vanishes on the data would be blown up to fit it.
        inverse = 1 / np.maximum(squares, 1e-3 * squares[:, :1] + 1e-12)
        merit = inverse * np.tile(_PREFERENCE, self._shape[0])
        coefficients = np.zeros_like(gradient)
        loss, best_loss, best_step, best = 0.0, 0.0, 0, coefficients.copy()
        for step in range(1, _MOST_STEPS + 1):
            term = (gradient**2 * merit).argmax(axis=1)
            change = _RATE * gradient[fits, term] * inverse[fits, term]
            coefficients[fits, term] += change
            own, moved = (folds, term[:-1]), change[:-1]
            loss += moved @ (moved * self._squares[own] - 2 * held_out[own])
            for fit in fits:
                column = self._column(term[fit])
                gradient[fit] -= change[fit] * column[-1]
                if fit < FOLDS:
                    gradient[fit] += change[fit] * column[fit]
                    held_out[fit] -= change[fit] * column[fit]
            if loss < best_loss:
                best_loss, best_step, best = loss, step, coefficients.copy()
            elif step - best_step > _PATIENCE:
                break
        return best.reshape(FOLDS + 1, *self._shape)

    def fitted(self, coefficients: Floats) -> Floats:
        """Evaluate one fit at the training pairs."""
        weights, values = (
            (self._modulations @ coefficients).astype(np.float32),
            np.empty(self._size),
        )
        for group in self._groups:
            values[group.rows] = group.patterns @ weights[group.cell]
        return values

    def _correlate(self, target: Floats) -> Floats:
        sums = np.zeros((FOLDS, len(self._modulations), self._shape[1]))
        for group in self._groups:
            sums[group.fold, group.cell] = target[group.rows].astype(np.float32) @ group.patterns
        return ((self._modulations.T * self._weights) @ sums).reshape(FOLDS, -1)

    def _column(self, term: int) -> Floats:
        """Return the sums of one term times every other: in each fold, and then in all."""
        if term not in self._columns:
            modulation, pattern = divmod(term, self._shape[1])
            scaled = self._modulations.T * self._modulations[:, modulation]
            by_fold = (scaled @ self._products[pattern]).reshape(FOLDS, -1)
            self._columns[term] = np.vstack([by_fold, by_fold.sum(axis=0)])
        return self._columns[term]


def _without_each_fold(by_fold: Floats) -> Floats:
    total = by_fold.sum(axis=0)
    return np.vstack([total - by_fold, total])


def _powers(angle: Floats, highest: int) -> NDArray[np.complex128]:
    """Return the cosine plus i times the sine of 0 to `highest` times each angle."""
    powers, turn = np.ones((highest + 1, len(angle)), np.complex128), np.exp(1j * angle)
    for number in range(highest):
        np.multiply(powers[number], turn, out=powers[number + 1])
    return powers


def _products(first: Floats, second: Floats) -> Floats:
    return (first[:, None] * second).reshape(-1, first.shape[1])
