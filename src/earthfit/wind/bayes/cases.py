"""What is pooled: for each case, the members' present values and changes, and a reference."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from earthfit.arrays import Floats, Integers, Mask, ratio
from earthfit.wind.averages import row_mean, row_sd

Estimate = dict[str, Floats]
"""By case: mean, sd, increase (its probability), quantiles (case, level) and weights (case,
member). The Bayesian methods add present_mean, present_sd and theta, and those that sample add ess
and converged. The default also bounds the consensus."""


class Batch(NamedTuple):
    """Cases without units that have equally many members, as the solvers take them.

    Attributes
    ----------
    rows
        Where they stand among all the cases.
    x, d
        By case and member: the present value less the reference's, and the change.
    error, zero
        By case: the reference's standard error, and where no change lies on the axis of d.
    """

    rows: Integers
    x: Floats
    d: Floats
    error: Floats
    zero: Floats


@dataclass(frozen=True)
class Cases:
    """Independent problems, such as the cells of a grid.

    Attributes
    ----------
    present, change
        By case and member; both NaN where a case lacks that member.
    model
        By case and member, the number of its driving model.
    observed, error
        By case, the reference's present value and its standard error.
    """

    present: Floats
    change: Floats
    model: Integers
    observed: Floats
    error: Floats

    @classmethod
    def of(
        cls, present: Floats, change: Floats, model: Integers, observed: Floats, error: Floats
    ) -> Self:
        """Gather cases. A member counts only where both its values and the reference are known."""
        known = np.isfinite(present + change + (observed + error)[:, None])
        present, change = np.where(known, present, np.nan), np.where(known, change, np.nan)
        return cls(present, change, np.broadcast_to(model, present.shape), observed, error)

    def __len__(self) -> int:
        return len(self.observed)

    def __getitem__(self, rows: slice | Integers | Mask) -> "Cases":
        return Cases(*(values[rows] for values in vars(self).values()))

    @property
    def known(self) -> Mask:
        return np.isfinite(self.change)

    @property
    def count(self) -> Integers:
        return self.known.sum(axis=1)

    def copies(self) -> Mask:
        """Mark each member that repeats an earlier one's values, whatever it is called."""
        order = np.lexsort((self.change, self.present))
        present, change = (np.take_along_axis(v, order, 1) for v in (self.present, self.change))
        copies = np.zeros(order.shape, bool)
        repeats = (np.diff(present) == 0) & (np.diff(change) == 0)
        np.put_along_axis(copies, order[:, 1:], repeats, 1)
        # Where all share one present value, rounded changes may well agree by chance.
        return copies & (np.diff(present) > 0).any(axis=1, keepdims=True)

    def votes(self) -> "Cases":
        """Average the members of each driving model. The result has one column for each model."""
        models, voting = int(self.model.max(initial=0)) + 1, self.known & ~self.copies()
        slot = (np.arange(len(self))[:, None] * models + self.model)[voting]
        counts = np.bincount(slot, minlength=len(self) * models)
        present, change = (
            ratio(np.bincount(slot, values[voting], len(counts)), counts).reshape(-1, models)
            for values in (self.present, self.change)
        )
        model = np.broadcast_to(np.arange(models), present.shape)
        return replace(self, present=present, change=change, model=model)

    def self_centred(self, rows: Mask) -> "Cases":
        """Give `rows` a reference that says nothing: the models' mean, with a vast error."""
        present = self.votes().present
        observed = np.where(rows, row_mean(present), self.observed)
        error = np.where(rows, 10 * np.nan_to_num(row_sd(present)), self.error)
        return replace(self, observed=observed, error=error)

    def without(self, dropped: Mask) -> "Cases":
        """Remove the members that are marked, by case and member."""
        present, change = (np.where(dropped, np.nan, v) for v in (self.present, self.change))
        return replace(self, present=present, change=change)
