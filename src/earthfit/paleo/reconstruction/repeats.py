"""Repeat each nest's validation: with surrogate targets, and with records left out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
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
    omissions = [
        partial(_skill_without, nest.calibration, kind, name, keep, seed)
        for nest in nests
        for kind, name, keep in _omissions(nest)
        if keep.any()
    ]
    tasks: list[Callable[[], Any]] = [*chance, *omissions]
    # An omission is mostly Python, and so shares the cores best with compiled surrogates.
    turns = [np.linspace(0, 1, len(kind), endpoint=False) for kind in (chance, omissions)]
    order = np.argsort(np.concatenate(turns), kind="stable").tolist()
    done = run_tasks(
        lambda task: tasks[task](), order, jobs=jobs, label="Testing the skill", portable=True
    )
    done = [done[place] for place in np.argsort(order)]
    null = np.concatenate([[], *done[: len(chance)]]).reshape(len(nests), len(surrogates))
    return null, pd.DataFrame(done[len(chance) :], columns=_COLUMNS)


def _null_skill(calibration: Calibration, targets: Floats) -> Floats:
    return calibration.ensemble(targets).held_out().scores()["re"]


def _skill_without(
    whole: Calibration, kind: str, name: str, keep: Mask, seed: int
) -> dict[str, object]:
    rest = Calibration(whole.network.only(keep), whole.target, whole.protocol)
    about = {"nest": whole.network.start, "kind": kind, "left_out": name, "records": keep.sum()}
    return about | rest.ensemble().held_out()[0].scores_with_intervals(seed=seed)


def _omissions(nest: Nest) -> Iterator[tuple[str, str, Mask]]:
    records = nest.calibration.network.records
    archives = np.array([record.archive for record in records])
    for archive in np.unique(archives):
        yield "archive", str(archive), archives != archive
    for leader in np.argsort(-nest.influence, kind="stable")[:LEADING_RECORDS]:
        yield "record", records[leader].name, np.arange(len(records)) != leader
