"""What a job left out, as its tables and its report give it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from earthfit.io.reading import Omission
from earthfit.language import mark, tr, tr_count
from earthfit.profiles.readers import Profiles
from earthfit.report.page import Bullets, Listing, Section
from earthfit.report.wording import in_a_row

_MOST_NAMED = 200
_UNITS = {"files": mark("Files"), "profiles": mark("Profiles"), "points": mark("Points")}


@dataclass(frozen=True)
class Losses:
    """Files, profiles and single levels that did not reach the result.

    Attributes
    ----------
    counts
        unit (files, profiles or points), reason, count.
    skipped
        Each of those files and profiles: name, reason, detail.
    unread
        The files that may have been meant as data.
    """

    counts: pd.DataFrame
    skipped: pd.DataFrame
    unread: list[Omission]

    @classmethod
    def of(
        cls, found: Profiles, points: Mapping[str, int], other_files: Iterable[Omission] = ()
    ) -> Self:
        """Add a job's own lost `points`, by reason, to what reading lost."""
        files = pd.DataFrame([*found.skipped, *other_files], columns=Omission._fields)
        profiles = found.left_out()
        counts = [
            (unit, reason, count)
            for unit, tally in [
                ("files", files["reason"].value_counts()),
                ("profiles", profiles["reason"].value_counts()),
                ("points", found.missed),
                ("points", points),
            ]
            for reason, count in tally.items()
            if count
        ]
        skipped = pd.concat([files.astype(str), profiles], ignore_index=True)
        return cls(pd.DataFrame(counts, columns=["unit", "reason", "count"]), skipped, found.unread)

    @property
    def sentences(self) -> list[str]:
        """What a finding says of it."""
        profiles, points = (sum(self.summary[unit].values()) for unit in ("profiles", "points"))
        lost = [counted_profiles(profiles)] * bool(profiles) + [counted_points(points)] * bool(
            points
        )
        lines = [tr("Left out: {things}.", things=in_a_row(lost))] if lost else []
        if self.unread:
            names = [file.name for file in self.unread[:3]] + ["…"] * (len(self.unread) > 3)
            lines.append(
                tr_count(
                    "{count:,} file could not be read: {names}.",
                    "{count:,} files could not be read: {names}.",
                    len(self.unread),
                    names=", ".join(names),
                )
            )
        return lines

    @property
    def summary(self) -> dict[str, Any]:
        return {
            unit: dict(self.counts.loc[self.counts["unit"] == unit, ["reason", "count"]].to_numpy())
            for unit in _UNITS
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"dropped": self.counts, "skipped": self.skipped}

    def section(self) -> Section:
        parts: list[str | Listing | Bullets] = [tr("Nothing was left out.")]
        if len(self.counts):
            rows = [(tr(_UNITS[u]), tr(why), f"{n:,}") for u, why, n in self.counts.to_numpy()]
            caption = tr(
                "A point is one level of one profile. skipped.csv names each file and profile."
            )
            header = [tr("Left out"), tr("Reason"), tr("Count")]
            parts = [Listing(caption, header, rows, text_columns=2)]
        if self.unread:
            parts.append(Bullets([file.detail for file in self.unread[:_MOST_NAMED]]))
        return Section(tr("What was left out"), parts)


def counted_profiles(count: int) -> str:
    return tr_count("{count:,} profile", "{count:,} profiles", count)


def counted_points(count: int) -> str:
    return tr_count("{count:,} point", "{count:,} points", count)
