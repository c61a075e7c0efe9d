"""What every workflow's `inspect` returns."""

import html
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from earthfit.language import tr
from earthfit.report.wording import listed


@dataclass(frozen=True, repr=False)
class Inspection:
    """The content of a set of files.

    Attributes
    ----------
    overview
        Format, span, variables and the like, each in a line of text.
    contents
        One row for each record, variable, station or member. The terminal shows its first six
        columns.
    observations
        `table` or, where it may be huge, a function that reads it.
    skipped
        Files and columns that were left out, with reasons.
    assumptions
        What was taken for granted, in words.
    """

    overview: dict[str, str]
    contents: pd.DataFrame
    observations: pd.DataFrame | Callable[[], pd.DataFrame]
    skipped: pd.DataFrame
    assumptions: list[str]

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each observation. The workflow's jobs take this table back as input."""
        return self.observations() if callable(self.observations) else self.observations

    def __repr__(self) -> str:
        lines = self.overview | {"Left out": tally(self.skipped["reason"])}
        return "\n".join(f"{name + ':':<12} {line}" for name, line in lines.items() if line)

    def _repr_html_(self) -> str:
        assumed = "".join(f"<li>{html.escape(line)}</li>" for line in self.assumptions)
        return (
            f"<pre>{html.escape(repr(self))}</pre>{self.contents.to_html(max_rows=20)}"
            f"{assumed and f'<p>Assumptions:</p><ul>{assumed}</ul>'}"
        )


def tally(items: Iterable[str] | Mapping[str, int], most: int = 12) -> str:
    """Count items in a line of text, the commonest first.

    >>> tally(["tree", "coral", "tree"])
    'tree: 2, coral: 1'
    """
    return listed((f"{tr(name)}: {count:,}" for name, count in Counter(items).most_common()), most)
