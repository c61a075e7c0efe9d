"""The options of the fog jobs."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from earthfit.options import ColumnOptions, JobOptions, Several, Text, TimeZone

FOG_VISIBILITY = 1000
"""Metres. Fog is a visibility below this, in humid air."""

MAX_LEAD = 12
"""Hours."""


def _as_utc(text: str) -> str:
    whole = text + "-01-01"[len(text) - 4 :] if len(text) in (4, 7) else text
    try:
        time = datetime.fromisoformat(whole.replace("/", "-"))
    except ValueError:
        raise ValueError("write it like 2018-01-31 or 2018-01-31T06:00") from None
    return (time.astimezone(UTC) if time.tzinfo else time).replace(tzinfo=None).isoformat()


Moment = Annotated[Text, AfterValidator(_as_utc)]


class ReadOptions(ColumnOptions):
    """How station files are read."""

    station: Text | None = Field(
        None, description="The station to use, where the files hold several."
    )
    utc_offset: float | None = Field(
        None,
        ge=-12,
        le=14,
        title="Reading",
        description="Hours by which the station's standard time is ahead of UTC. If unset, what "
        "the format or the longitude implies.",
    )
    clock: Literal["utc", "local"] | None = Field(
        None,
        title="Reading",
        description="What times without a zone are in. If unset, what the format prescribes, or "
        "else local standard time.",
    )
    time_zone: TimeZone | None = Field(
        None,
        title="Reading",
        description="The zone of a table whose clock follows daylight saving, such as "
        "Europe/Berlin.",
    )
    month: Moment | None = Field(
        None,
        title="Reading",
        description="The month of the first report, as 2020-01, for METAR text that gives no date.",
    )


class FogOptions(JobOptions, ReadOptions):
    """What counts as fog, as dense fog and as one event."""

    dense: int | None = Field(
        None,
        gt=0,
        lt=FOG_VISIBILITY,
        description="Fog is dense below this visibility, in metres. If unset, 50 where the record "
        "supports it, or else the densest class that it does.",
    )
    min_humidity: float = Field(
        90, ge=0, le=100, title="Method", description="The least relative humidity of fog, in %."
    )
    event_gap: int = Field(
        6,
        ge=1,
        le=240,
        title="Method",
        description="Fog hours more than this many hours apart belong to different events.",
    )


class ClimatologyOptions(FogOptions):
    """What to count."""

    approach_minimum: Several[Annotated[int, Field(gt=0, le=2000)]] = Field(
        (),
        title="Method",
        description="A runway visual range, in metres, to count the hours below. If unset, 550, "
        "300, 175 and 50, for the approach categories I, II, IIIA and IIIB.",
    )


class DiagnoseOptions(FogOptions):
    """How dense fog is told from other fog."""

    folds: int = Field(5, ge=3, le=20, title="Method", description="Folds of whole events.")
    published: bool = Field(True, title="Method", description="Also run the published method.")


class NowcastOptions(JobOptions, ReadOptions):
    """What to forecast, and how to test it."""

    lead: Several[Annotated[int, Field(ge=1, le=MAX_LEAD)]] = Field(
        (), description="Hours ahead. If unset, each from 1 to 12 that the reports can verify."
    )
    threshold: Several[Annotated[int, Field(gt=0, le=10_000)]] = Field(
        (),
        description="A visibility in metres. If unset, 1000, 500, 200 and 50, as far as the "
        "record supports them.",
    )
    test_from: Moment | None = Field(
        None,
        description="The start of the test period, in UTC; only earlier reports are learned from. "
        "If unset, the last 30% of the record is the test.",
    )
    cost_loss: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="Your cost of acting over your loss if fog finds you unprepared: the "
        "probability at which to alert. If unset, the one with the best CSI in training.",
    )
    refit: bool = Field(
        False,
        description="After the test, train the saved model again on the whole record.",
    )


class PredictOptions(JobOptions, ReadOptions):
    """When to forecast from."""

    issued: Moment | None = Field(
        None, description="The issue time, in UTC. If unset, the hour of the latest report."
    )
