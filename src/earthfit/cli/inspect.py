"""The inspect command of each workflow."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import earthfit
from earthfit.cli.console import console, progress_bars, say
from earthfit.cli.flags import flag, with_flags
from earthfit.errors import InputError
from earthfit.options import Options

if TYPE_CHECKING:
    from earthfit.report.inspection import Inspection

_MOST_LISTED, _MOST_COLUMNS = 30, 6


def inspect_command(
    workflow: str, description: str, options: type[Options], files_help: str
) -> Callable[..., None]:
    """Build the shell over a workflow's `inspect`."""

    def command(*files: Annotated[Path, Parameter(help=files_help)], **given: Any) -> None:
        from earthfit.report.folder import write_file
        from earthfit.report.formats import csv_blocks

        csv = given.pop("csv", None)
        if csv and csv.resolve() in map(Path.resolve, files):
            raise InputError(f"--csv {csv} would overwrite the input. Choose another name.")
        with progress_bars():
            found = getattr(earthfit, workflow).inspect(files, **given)
            if csv:
                write_file(csv, csv_blocks(found.table))
        _show(found)
        if csv:
            say(f"\nTable: {csv}")

    command.__doc__ = description
    return with_flags(
        command, options, flag("csv", Path | None, "Write the table as read to this file.")
    )


def _show(found: "Inspection") -> None:
    from rich.table import Column, Table

    say(repr(found))
    contents = found.contents.iloc[:_MOST_LISTED, :_MOST_COLUMNS].reset_index()
    listing = Table(*(Column(name, overflow="fold") for name in contents.columns), box=None)
    for row in contents.itertuples(index=False):
        listing.add_row(*map(_printed, row))
    console().print("", listing)
    if len(found.contents) > _MOST_LISTED:
        say(f" ... and {len(found.contents) - _MOST_LISTED:,} more.")
    if found.assumptions:
        say("\n".join(["\nAssumptions:", *(f"- {line}" for line in found.assumptions)]))


def _printed(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.6g}"
    return str(cell).removesuffix("+00:00")
