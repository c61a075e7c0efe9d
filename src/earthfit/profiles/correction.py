"""Correct new profiles with a saved model: the job and its result."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from earthfit.errors import InputError
from earthfit.io.files import PathLike
from earthfit.io.inputs import Data, Inputs
from earthfit.language import tr
from earthfit.models.store import model_folder
from earthfit.profiles.axes import utc
from earthfit.profiles.corrector import IN_RANGE, JOB, Corrector
from earthfit.profiles.losses import Losses, counted_profiles
from earthfit.profiles.models import LABELS
from earthfit.profiles.options import CorrectOptions
from earthfit.profiles.readers import COLUMNS, OTHER_KIND, Profiles, read_profiles, single_kind
from earthfit.profiles.readers.joining import join_tables
from earthfit.report.inspection import tally
from earthfit.report.page import Section
from earthfit.report.result import Result
from earthfit.report.runs import Run
from earthfit.report.wording import capitalised, condensed, number

if TYPE_CHECKING:
    from earthfit.profiles.fitting import Fit


@dataclass(frozen=True, repr=False)
class Correction(Result):
    """Profiles with their bias taken off.

    Attributes
    ----------
    corrected
        The input's columns, and `corrected` (K). `lower` and `upper` bound a 90% interval for what
        the reference would say, and `uncertainty` is the root mean square of that difference.
        Where `in_range` is false the temperature is unchanged, and `status` says why.
    losses
        What was left out, by reason.
    thinned
        The profiles' own levels were too many to hold, so the rows are on the model's.
    """

    corrected: pd.DataFrame
    model: Corrector
    losses: Losses
    thinned: bool

    @property
    def change(self) -> pd.Series:
        """Corrected minus observed temperature, where the model applies."""
        rows = self.corrected
        return (rows["corrected"] - rows["temperature"])[rows["in_range"]]

    def _title(self) -> str:
        return tr(
            "Correction of {profiles}",
            profiles=counted_profiles(self.corrected["profile"].nunique()),
        )

    def _finding(self) -> str:
        rows, change = self.corrected, self.change
        if self.model.name == "none":
            text = tr("The saved model is the identity, so no temperature was changed.")
        elif not len(change):
            text = tr("No temperature was corrected.")
        else:
            text = tr(
                "{model} corrected {count:,} of {total:,} temperatures, by {change} K rms. What is "
                "left of their difference from the reference is about {error} K rms.",
                model=capitalised(tr(LABELS[self.model.name])),
                count=len(change),
                total=len(rows),
                change=number(_rms(change)),
                error=number(_rms(rows["uncertainty"])),
            )
        marked = tr("Left as they were, and marked ({reasons}).", reasons=tally(self._marked))
        thinned = tr(
            "The profiles have too many levels to hold, so they are given on the model's. For "
            "their own, correct fewer files at a time."
        )
        notes = [marked] * bool(self._marked) + [thinned] * self.thinned
        return " ".join([text, *notes, *self.losses.sentences])

    def _numbers(self) -> dict[str, Any]:
        return {
            "model": self.model.name,
            "rows": len(self.corrected),
            "thinned": self.thinned,
            "corrected": len(self.change),
            "uncorrected": self._marked,
            "mean_change": self.change.mean(),
            "rms_change": _rms(self.change),
            "dropped": self.losses.summary,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"corrected": self.corrected, **self.losses.tables()}

    def sections(self) -> list[Section]:
        from earthfit.profiles.reports.correction import sections

        return sections(self)

    @property
    def _marked(self) -> dict[str, int]:
        return self.corrected["status"].value_counts().drop(IN_RANGE, errors="ignore").to_dict()


@CorrectOptions.job
def correct(
    model: "PathLike | Fit | Corrector", files: Data | Iterable[Data], **options: Any
) -> Correction:
    """Take a fitted bias off new profiles. No reanalysis is needed.

    A level outside the latitudes, longitudes, levels or seasons that the model was trained on is
    left as it is, and marked. A later date is never outside.

    Parameters
    ----------
    model
        The result of `fit`, or the folder that it was saved in.
    files
        Occultation files, IGRA2 soundings or tables: paths, folders, globs or archives, or pandas
        or xarray objects. Unless `level` is given, a table keeps its rows, their order and its
        columns.

    Examples
    --------
    >>> from earthfit.profiles import fit, simulate
    >>> fitted = fit(simulate.simulated_pairs(profiles=2000), published=False)
    >>> later = simulate.simulated_pairs(seed=1, profiles=50, start="2030-01-01")
    >>> rows = correct(fitted, later.drop(columns="reference")).corrected
    >>> bool((rows["temperature"] - rows["corrected"]).corr(later["true_bias"]) > 0.9)
    True
    """
    settings, inputs = CorrectOptions.resolve(options), {"files": Inputs.of(files, gridded=True)}
    if isinstance(model, str | os.PathLike):
        corrector = Corrector.load(model)
        inputs["model"] = Inputs.of(model_folder(model, JOB))
    else:
        corrector = model if isinstance(model, Corrector) else model.model
    found = _read(inputs["files"], settings, corrector)
    rows, written = _with_tables(found, settings.kind)
    if not len(rows):
        raise InputError(f"No level is left to correct ({tally(+found.missed)}).")
    if not corrector.kind:
        single_kind(rows.drop_duplicates(["profile", "kind"]))
    applied = corrector.apply(rows, settings.jobs)
    written = written.rename(columns={name: f"{name} (input)" for name in applied})
    return Correction(
        run=Run.record("profiles correct", settings, inputs, {"model"} - inputs.keys()),
        assumptions=condensed(found.assumptions),
        corrected=pd.concat([written, applied], axis="columns"),
        model=corrector,
        losses=Losses.of(found, {}),
        thinned=found.thinned,
    )


def _read(inputs: Inputs, settings: CorrectOptions, corrector: Corrector) -> Profiles:
    # A profile's own levels would all miss a model of a single one.
    trained = corrector.coverage.levels.tolist()
    levels: Sequence[float] = settings.level or (trained if len(trained) == 1 else [])
    found = read_profiles(
        inputs,
        settings,
        levels,
        prefer=corrector.kind,
        tables="profiles" if settings.level else "aside",
        fallback=trained,
    )
    found.require_some()
    return found


def _with_tables(found: Profiles, kind: str | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return all rows: in the standard columns, and with the tables' own columns as well."""
    if not found.tables:
        return found.rows, found.rows
    rows = join_tables(found.tables, found.assumptions)[COLUMNS]
    rows["time"] = utc(rows["time"].to_numpy())
    written = pd.concat([table.as_written() for table in found.tables], ignore_index=True)
    standard = COLUMNS[1:6] + ["height"] * bool(rows["height"].notna().any())
    written[standard] = rows[standard]
    written["profile"] = (
        written["profile"].fillna(rows["profile"]) if "profile" in written else rows["profile"]
    )
    wanted = rows["kind"].isin([kind, ""]) | (kind is None)
    found.missed[OTHER_KIND] = int((~wanted).sum())
    native = [found.rows] if len(found.rows) else []
    return (
        pd.concat([rows[wanted], *native], ignore_index=True),
        pd.concat([written[wanted], *native], ignore_index=True),
    )


def _rms(values: pd.Series) -> float:
    return float(np.sqrt((values**2).mean()))
