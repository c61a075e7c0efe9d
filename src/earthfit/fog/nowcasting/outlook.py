"""The result of `predict`, and its report."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from earthfit.fog.nowcasting.targets import window_words
from earthfit.fog.options import FOG_VISIBILITY
from earthfit.fog.result import PLATT, FogResult
from earthfit.fog.station import HOUR, Station, called, iso_time
from earthfit.language import mark, tr
from earthfit.report.page import Listing, Section
from earthfit.report.sections import methods_section
from earthfit.report.wording import capitalised, in_a_row

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SLIGHT = 0.01


@dataclass(frozen=True, repr=False)
class Prediction(FogResult):
    """The forecast from one issue time.

    Attributes
    ----------
    issued, trained_until
        In UTC or, if the zone is unknown, in the clock of the files.
    forecasts
        For each lead and threshold: the probability of a visibility below it, and any alert.
    warnings
        The same for any occurrence within the window of a yellow, orange or red warning.
    missing
        The sensors and neighbours that the model knows and had to do without, in words.
    """

    station: Station
    issued: pd.Timestamp
    trained_until: pd.Timestamp
    forecasts: pd.DataFrame
    warnings: pd.DataFrame
    missing: list[str]

    @property
    def warning(self) -> str | None:
        """The gravest warning whose alert level is reached."""
        return next(iter(self.warnings.query("alert == 1")["warning"][::-1]), None)

    def _title(self) -> str:
        return tr(
            "Fog forecast for {station}, from {time}",
            station=called(self.station.name),
            time=self.station.moment(self.issued),
        )

    def _finding(self) -> str:
        table = self.forecasts
        distance = (table["threshold"] - FOG_VISIBILITY).abs()
        peak = table.loc[table.loc[distance == distance.min(), "probability"].idxmax()]
        opening = mark("From {time}, the chance of a visibility below {metres} m stays under 1%.")
        if peak["probability"] >= _SLIGHT:
            opening = mark(
                "From {time}, the chance of a visibility below {metres} m is highest at "
                "+{lead} h: {chance}."
            )
        parts = [
            tr(
                opening,
                time=self.station.moment(self.issued),
                metres=peak["threshold"],
                lead=peak["lead"],
                chance=_percent(peak["probability"]),
            ),
            self._warning_words(),
            self._staleness(),
            tr("It had to do without {these}.", these=in_a_row(self.missing)) * bool(self.missing),
        ]
        return " ".join(filter(None, parts))

    def _numbers(self) -> dict[str, Any]:
        return {
            "station": self.station.name,
            "issued": iso_time(self.issued, zoned=self.station.zoned),
            "warning": self.warning,
            "warnings": self.warnings.drop(columns="issued").to_dict("records"),
            "missing": self.missing,
        }

    def tables(self) -> dict[str, pd.DataFrame]:
        return {"forecasts": self.forecasts, "warnings": self.warnings, "left_out": self.left_out}

    def sections(self) -> list[Section]:
        caption = tr("The chance of a visibility below each threshold. Filled marks are alerts.")
        listings = [each for each in (self._windows(), self._hours()) if each.rows]
        coming = Section(tr("The next hours"), [self.picture(next_hours, 2.5, caption), *listings])
        method = tr(
            "The chances are from a saved nowcast, an ensemble of neural networks with Platt's "
            "calibration, which learned from reports up to {time}. That nowcast's report gives its "
            "method and its tested skill.",
            time=self.station.moment(self.trained_until),
        )
        return [coming, *self.data_sections(), methods_section([method], [PLATT])]

    def _warning_words(self) -> str:
        if not self.warning:
            return "" if self.warnings.empty else tr("No warning is due.")
        return tr(
            "The {colour} warning is due: a visibility {window} has a chance of {chance}.",
            colour=tr(self.warning),
            window=window_words(self.warning),
            chance=_percent(self.warnings.set_index("warning").loc[self.warning, "probability"]),
        )

    def _staleness(self) -> str:
        seen = self.station.reports["visibility_min"].loc[: self.issued].last_valid_index()
        if seen is None or self.issued - seen < HOUR:
            return ""
        return tr("The latest visibility is of {time}.", time=self.station.moment(seen))

    def _windows(self) -> Listing:
        rows = [
            [capitalised(tr(row["warning"])), window_words(row["warning"]), _cell(row)]
            for row in self.warnings.iloc
        ]
        header = [tr("Warning"), tr("Visibility"), tr("Chance")]
        return Listing(tr("Any occurrence within each window."), header, rows, text_columns=2)

    def _hours(self) -> Listing:
        table, local = self.forecasts[::-1], self.station.local(self.issued)
        rows = [
            [f"{local + lead * HOUR:%m-%d %H:%M}", f"+{lead} h", *map(_cell, at.iloc)]
            for lead, at in table.groupby("lead")
        ]
        below = [tr("Below {metres} m", metres=metres) for metres in table["threshold"].unique()]
        header = [tr("Time ({zone})", zone=self.station.zone), tr("Lead"), *below]
        return Listing(tr("The chance at each hour."), header, rows, text_columns=2)


def next_hours(result: Prediction, figure: "Figure") -> None:
    from earthfit.fog.nowcasting.figures import COLOURS

    axes, table = figure.subplots(), result.forecasts
    for (metres, rows), colour in zip(
        list(table.groupby("threshold"))[::-1], COLOURS, strict=False
    ):
        chance, alert = 100 * rows["probability"], rows["alert"] == 1
        label = tr("Below {metres} m", metres=metres)
        axes.plot(rows["lead"], chance, "o-", color=colour, mfc="white", label=label)
        axes.plot(rows["lead"][alert], chance[alert], "o", color=colour)
    axes.set(xlabel=tr("Lead (h)"), xticks=table["lead"].unique())
    axes.set(ylabel=tr("Chance (%)"), ylim=(-3, 103))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=len(COLOURS))


def _percent(probability: float) -> str:
    return tr("under 1%") if probability < _SLIGHT else f"{min(probability, 0.99):.0%}"


def _cell(row: pd.Series) -> str:
    chance = _percent(row["probability"])
    return tr("alert: {chance}", chance=chance) if row["alert"] else chance
