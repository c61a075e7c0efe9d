"""Turn a job's arguments into its members, its reference and its turbine."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from earthfit.errors import InputError
from earthfit.io.columns import ColumnMap
from earthfit.io.inputs import Inputs
from earthfit.io.reading import Account, Omission
from earthfit.io.text import key
from earthfit.io.units import split_unit
from earthfit.language import mark, tr
from earthfit.options import Options
from earthfit.report.runs import Run
from earthfit.report.wording import condensed, listed
from earthfit.wind.options import PowerOptions, ReadOptions
from earthfit.wind.power.turbine import Turbine
from earthfit.wind.readers.contents import Contents, read_contents, require_fields
from earthfit.wind.readers.members import UNNAMED, Member, assemble
from earthfit.wind.readers.names import SUMMARIES_NOTE, has_pattern, is_summary
from earthfit.wind.readers.quantities import COLUMNS
from earthfit.wind.readers.turbines import read_turbine, split_names
from earthfit.wind.records.series import Field

_USUAL_HUB_HEIGHT = 100.0
_USUAL_CUT_OUT, _LOWEST_CUT_OUT = 25.0, 18.0
"""A curve that ends at full power below the lowest was only tabulated that far."""
_PLAIN = ReadOptions.resolve({})


class Sources:
    """Reads a job's arguments one after another, and remembers them for `run.toml`.

    Attributes
    ----------
    contents
        What FILES hold. A reference that lies among them is taken out.
    """

    def __init__(self, files: Any, options: ReadOptions, *, wind: bool) -> None:
        self.account, self._options, self._wind = Account(), options, wind
        self._inputs = {"files": Inputs.of(_named_members(files), gridded=True)}
        self._names: dict[str, list[str]] = {}
        self._headers: set[str] = set()
        self.contents = self._read("files")

    def require_columns(self) -> None:
        """Refuse a --column that no file has, once all are read. Some are for a power curve."""
        columns = ColumnMap.of(self._options, COLUMNS)
        known = {key(text) for name in self._headers for text in (name, split_unit(name)[0])}
        found = [name for name, header in columns.headers.items() if key(header) in known]
        columns.require_found(
            [*found, *["power", "speed"] * ("power" in columns.headers)], self._headers
        )

    def members(self, *, one_site: bool = False) -> list[Member]:
        """Group FILES into members. Call this last."""
        self.require_columns()
        fields = require_fields(self.contents, self.account, "FILES", self._wind)
        if self._options.only:
            kept = _picked(fields, self._options.only, "--only")
            others = dict.fromkeys(field.name for field in fields if field not in kept)
            self.account.skipped += [Omission(name, mark("excluded")) for name in others]
            fields = kept
        members = assemble(fields, self._options, self.account, one_site=one_site)
        summaries = [member for member in members if is_summary(member.name)]
        if not 0 < len(summaries) < len(members):
            return members
        self.account.assumptions.append(tr(SUMMARIES_NOTE, names=listed(summaries)))
        return [member for member in members if member not in summaries]

    def reference(self, given: Any) -> Member:
        """Read the reference from files of its own, or pick it from FILES by part of its name."""
        found = assemble(self._apart("reference", given), _PLAIN, Account(), one_site=True)
        if len(found) > 1:
            raise InputError(
                f"--reference holds {len(found)} sources: {listed(found)}. Give the files of one, "
                "or a part of their name that only they have, which may be a second --reference."
            )
        return replace(found[0], name="--reference", scenario=UNNAMED)

    def drivers(self, given: Any) -> list[Member]:
        """Read the driving models as they were before the user's own downscaling."""
        return assemble(self._apart("raw", given), _PLAIN, self.account)

    def turbine(self, given: Any, options: PowerOptions) -> tuple[Turbine, float]:
        """Return the turbine and its hub height."""
        inputs = self._register("turbine", given, gridded=False)
        turbine = read_turbine(self._names["turbine"], inputs, options, self.account)
        curve, notes = turbine.curves[0], self.account.assumptions
        if options.cut_out:
            turbine = turbine.stopping_at(options.cut_out)
        elif (
            curve.speed[-1] < _LOWEST_CUT_OUT
            and curve.power[-1] > 0.95 * turbine.rated
            and not turbine.states_cut_out
        ):
            turbine = turbine.stopping_at(_USUAL_CUT_OUT)
            note = mark(
                "The power curve ends at {speed:g} m/s, at full power, which is held up to "
                "{usual:g} m/s; --cut-out sets another speed."
            )
            notes.append(tr(note, speed=curve.speed[-1], usual=_USUAL_CUT_OUT))
        elif curve.power[-1] > 0:
            notes.append(
                tr(
                    "The turbine stops at {speed:g} m/s, where its curve ends; --cut-out sets "
                    "another speed.",
                    speed=curve.speed[-1],
                )
            )
        hub = options.hub_height or turbine.hub_height or _USUAL_HUB_HEIGHT
        if not options.hub_height:
            own = mark("The hub height of {hub:g} m is the turbine's; --hub-height sets another.")
            usual = mark("A hub height of {hub:g} m is assumed; --hub-height sets another.")
            notes.append(tr(own if turbine.hub_height else usual, hub=hub))
        return turbine, hub

    def run(self, command: str, options: Options) -> Run:
        run = Run.record(command, options, self._inputs)
        named = {name: run.options.get(name, []) + names for name, names in self._names.items()}
        return replace(run, options=run.options | named)

    @property
    def assumptions(self) -> list[str]:
        return condensed(self.account.assumptions)

    def _register(self, argument: str, given: Any, *, gridded: bool) -> Inputs | None:
        self._names[argument], data = split_names(given)
        if data:
            self._inputs[argument] = Inputs.of(data, gridded=gridded)
        return self._inputs.get(argument)

    def _read(self, argument: str) -> Contents:
        inputs, members = self._inputs[argument], argument != "reference"
        found = read_contents(inputs, self._options, self.account, wind=self._wind, members=members)
        self._headers |= found.names
        return found

    def _apart(self, argument: str, given: Any) -> list[Field]:
        """Return an argument's fields, and keep them out of the ensemble."""
        inputs, flag = self._register(argument, given, gridded=True), f"--{argument}"
        fields = require_fields(self.contents, self.account, "FILES", self._wind)
        if inputs:
            fields = require_fields(self._read(argument), self.account, flag, self._wind)
        if self._names[argument]:
            fields = _picked(fields, self._names[argument], flag)
        taken = {_identity(field) for field in fields if not (inputs and field.in_memory)}
        rest = [field for field in self.contents.fields if _identity(field) not in taken]
        if not rest:
            raise InputError(f"{flag} takes in all of FILES, which leaves no member.")
        if len(rest) < len(self.contents.fields):
            self.account.assumptions.append(
                tr("What {flag} names is not counted as a member.", flag=flag)
            )
        self.contents.fields = rest
        return fields


def _named_members(files: Any) -> Any:
    """Give each object in a dictionary its key as the label of a member."""
    if not isinstance(files, dict):
        return files
    named = []
    for name, data in files.items():
        if isinstance(data, xr.Dataset | xr.DataArray):
            named.append(data.expand_dims(member_name=[str(name)]))
        elif isinstance(data, pd.DataFrame | pd.Series):
            named.append(pd.DataFrame(data).assign(member=str(name)))
        else:
            raise InputError(
                f"A dictionary of members holds xarray or pandas objects, but {name!r} is neither. "
                "Give paths as a list, and name them with member=."
            )
    return named


def _identity(field: Field) -> tuple[Path, str]:
    return Path(field.source).resolve(), field.label


def _picked(fields: list[Field], patterns: Sequence[str], flag: str) -> list[Field]:
    for pattern in patterns:
        if not any(has_pattern(field.name, pattern) for field in fields):
            raise InputError(
                f"{flag} {pattern}: there is no such path, and no file or column has that in its "
                "name."
            )
    return [f for f in fields if any(has_pattern(f.name, pattern) for pattern in patterns)]
