"""Repeat each nest's validation: with surrogate targets, and with records left out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from earthfit.arrays import Floats, Mask
from earthfit.paleo.reconstruction.calibration import Calibration
from earthfit.paleo.reconstruction.nests import Nest
from earthfit.parallel import run_tasks

LEADING_RECORDS = 5

# Fixed, so that rounding cannot depend on the number of threads.
_SURROGATES_PER_TASK = 50
_COLUMNS = (
    "nest", "kind", "left_out", "records", "re", "re_lower", "re_upper", "ce", "ce_lower",
    "ce_upper",
)  # fmt: skip


def repeat_validation(
    nests: Sequence[Nest], surrogates: Floats, *, seed: int, jobs: int | None
) -> tuple[Floats, pd.DataFrame]:
    """Return the surrogates' RE (nest, surrogate), and the table of fragility.

    That gives the skill without each archive type, and without each leading record.
    """
    chance = [
        partial(_null_skill, nest.calibration, surrogates[first : first + _SURROGATES_PER_TASK])
        for nest in nests
        for first in range(0, len(surrogates), _SURROGATES_PER_TASK)
    ]
    omissions = [partial(_skill_without, nest, seed) for nest in nests]
    tasks: list[Callable[[], Any]] = [*omissions, *chance]
    done = run_tasks(
        lambda task: tasks[task](),  # A cluster gets the nests once, and not with every task.
        range(len(tasks)),
        jobs=jobs,
        label="Testing the skill",
        portable=True,
    )
    null = np.concatenate([[], *done[len(nests) :]]).reshape(len(nests), len(surrogates))
    return null, pd.DataFrame(chain(*done[: len(nests)]), columns=_COLUMNS)


def _null_skill(calibration: Calibration, targets: Floats) -> Floats:
    return calibration.ensemble(targets).held_out().scores()["re"]


def _skill_without(nest: Nest, seed: int) -> list[dict[str, object]]:
    omissions = [omission for omission in _omissions(nest) if omission[2].any()]
    if not omissions:
        return []
    held_out = nest.calibration.ensemble_of(np.array([kept for *_, kept in omissions])).held_out()
    return [
        {"nest": nest.start, "kind": kind, "left_out": name, "records": kept.sum()}
        | held_out[row].scores_with_intervals(seed=seed)
        for row, (kind, name, kept) in enumerate(omissions)
    ]


def _omissions(nest: Nest) -> Iterator[tuple[str, str, Mask]]:
    records = nest.calibration.network.records
    archives = np.array([record.archive for record in records])
    for archive in np.unique(archives):
        yield "archive", str(archive), archives != archive
    for leader in np.argsort(-nest.influence, kind="stable")[:LEADING_RECORDS]:
        yield "record", records[leader].name, np.arange(len(records)) != leader
