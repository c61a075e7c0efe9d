"""What the fog jobs' results and reports have in common."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from earthfit.fog.station import UNNAMED, Station, called
from earthfit.io.reading import Account
from earthfit.language import mark, tr
from earthfit.report.page import Listing, Picture, Section
from earthfit.report.result import Result
from earthfit.report.sections import assumed_and_left_out
from earthfit.report.wording import number, ranged

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAPER = (
    "史达伟, 李超, 史逸民, 张银意 (2018). "
    "基于机器学习的大雾天气背景下特强浓雾本地化诊断研究. 灾害学, 第2期."
)
PLATT = (
    "Platt, J. (1999). Probabilistic outputs for support vector machines and comparisons to "
    "regularized likelihood methods. Advances in Large Margin Classifiers, 61-74."
)
SCORE_KEY = mark(
    "POD is the share of occurrences with an alert, FAR the share of alerts that were false, and "
    "CSI the hits among all hours with either; ETS is CSI less what chance would give. Brackets "
    "hold 90% intervals, and scores.csv has them all."
)

LEAST_SKILL = 0.01
"""Brier skill that its whole interval must exceed. Less can come from a noisy climatology."""

_SCORES = ("pod", "far", "csi", "ets", "brier_skill")


@dataclass(frozen=True, repr=False)
class FogResult(Result):
    """The outcome of a fog job.

    Attributes
    ----------
    left_out
        By station or file: the reason, the number of rows, values or files, and any detail.
    """

    left_out: pd.DataFrame

    def picture(
        self, draw: Callable[[Self, "Figure"], None], height: float, caption: str
    ) -> Picture:
        """Draw a figure of this result, named after the function that draws it."""
        from earthfit.report.figures import picture

        return picture(draw.__name__, caption, height, draw, self)

    def data_sections(self) -> list[Section]:
        """Return the sections on what was left out and what was assumed."""
        rows = [
            [
                called(name) if name == UNNAMED else name,
                tr(": ").join(map(tr, why.split(": "))),
                f"{count:,}",
            ]
            for name, why, count, _ in self.left_out.to_numpy()
        ]
        header = [tr("Station or file"), tr("What"), tr("Count")]
        listing = Listing(tr("Also in left_out.csv."), header, rows, text_columns=2)
        shown = listing if rows else tr("Every row and value was usable.")
        return [Section(tr("What was left out"), [shown]), assumed_and_left_out(self.assumptions)]


def left_out_table(stations: Iterable[Station], accounts: Iterable[Account]) -> pd.DataFrame:
    rows = []
    for station in stations:
        unseen = {
            mark("reports without a visibility"): station.reports["visibility_min"].isna().sum()
        }
        rows += [(station.name, why, n, "") for why, n in (station.dropped | unseen).items() if n]
    rows += [(name, why, 1, how) for account in accounts for name, why, how in account.skipped]
    return pd.DataFrame(rows, columns=["source", "reason", "count", "detail"])


def score_header() -> list[str]:
    return ["POD", "FAR", "CSI", "ETS", tr("Brier skill")]


def score_cells(row: pd.Series, intervals: Collection[str] = _SCORES) -> list[str]:
    """Print a row of scores, as under `score_header`."""
    return [ranged(row, name) if name in intervals else number(row[name]) for name in _SCORES]


def span(times: pd.DatetimeIndex) -> str:
    return tr("{first} to {last}", first=f"{times[0]:%Y-%m-%d}", last=f"{times[-1]:%Y-%m-%d}")
