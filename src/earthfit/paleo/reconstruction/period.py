"""Settle the years to reconstruct and the years to calibrate on."""

from collections.abc import Sequence

import numpy as np

from earthfit.errors import InputError
from earthfit.paleo.options import MAX_SPAN, span_text
from earthfit.paleo.records import Record
from earthfit.paleo.target import Target
from earthfit.validation.series import is_constant, straight_line

FEWEST_YEARS = 25
MOST_YEARS = 1000


def choose_end(records: Sequence[Record], target: Target, start: int | None) -> int:
    """Return the last year that gives the largest product of overlap and record-years."""
    first, last = np.array([record.annual[0][[0, -1]] for record in records]).T
    first = np.maximum(first, target.years[-1] - MAX_SPAN + 1 if start is None else start)
    ends = target.years[FEWEST_YEARS - 1 :]
    reaches = (last >= ends[:, None]) & (first <= ends[:, None] - FEWEST_YEARS + 1)
    worth = np.arange(FEWEST_YEARS, len(target.years) + 1) * (
        reaches * (ends[:, None] - first)
    ).sum(1)
    if not worth.any():
        raise InputError(
            f"Too little overlap: the target covers {target.span}, and no "
            f"record shares {FEWEST_YEARS} of those years (the records span "
            f"{span_text(first.min(), last.max())})."
        )
    best = int(np.argmax(worth))
    # Where the records outlast the target, the reconstruction does too.
    return int(last[reaches[best]].min())


def choose_start(begins: Sequence[int]) -> int:
    """Return the first year with three records, or a quarter of them if that is fewer."""
    return sorted(begins)[min(3, -(-len(begins) // 4)) - 1]


def calibration_years(target: Target, first: int | None, last: int | None) -> Target:
    """Cut the target to a period, and refuse it if nothing could be learned from that."""
    part = target.between(-np.inf if first is None else first, np.inf if last is None else last)
    if len(part.years) < FEWEST_YEARS:
        whole = f"{len(target.years)} complete years ({target.span})"
        if len(part.years) < len(target.years):
            whole += (
                f", of which {len(part.years)} lie in the period asked for or covered by records. "
                "--start and --end also bound the calibration, which"
            )
        else:
            whole += ", and a calibration"
        raise InputError(f"Too little overlap: {target.source} has {whole} needs {FEWEST_YEARS}.")
    span = part.span
    if is_constant(part.values):
        raise InputError(
            f"The target in {target.source} is constant ({part.values[0]:g}) over {span}, so there "
            "is nothing to reconstruct. Check the file and --target-column."
        )
    time = part.years.astype(np.float64)
    if np.std(part.values - straight_line(time, part.values, time)) < 1e-9 * part.values.std():
        raise InputError(
            f"The target in {target.source} is a straight line over {span}, so no skill can be "
            "tested. Check the file and --target-column."
        )
    return part
