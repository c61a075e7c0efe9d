"""The options of the flux jobs."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from earthfit.options import ColumnOptions, JobOptions, Several, TimeZone

MAX_YEARS = 60
"""The longest span of one record."""

MAX_FLAG = 1


class ReadOptions(ColumnOptions):
    """Where the tower stands, and how its files are read."""

    latitude: float | None = Field(None, ge=-90, le=90, title="Site", description="Degrees north.")
    longitude: float | None = Field(
        None, ge=-180, le=360, title="Site", description="Degrees east; west is negative."
    )
    utc_offset: float | None = Field(
        None,
        ge=-12,
        le=14,
        title="Site",
        description="Hours that local standard time is ahead of UTC, such as 1 or -5.",
    )
    time_zone: TimeZone | None = Field(
        None,
        title="Reading",
        description="The clock of the files, if it is not local standard time: UTC, UTC+2, or a "
        "zone with daylight saving such as Europe/Berlin.",
    )
    stamp: Literal["start", "middle", "end"] | None = Field(
        None,
        title="Reading",
        description="The point of its interval that a time stamp marks. If unset, it is found "
        "from the column's name, the stamps and the sun.",
    )
    uptake: Literal["negative", "positive"] | None = Field(
        None,
        title="Reading",
        description="The sign that CO2 uptake has in the files. If unset, it is found from the "
        "daily cycle.",
    )


class FilterOptions(JobOptions, ReadOptions):
    """Which measurements to trust."""

    accept_filled: bool = Field(
        False,
        title="Filters",
        description="Go on with an NEE that was filled before, though no flag says where.",
    )
    screening: bool = Field(
        True,
        title="Filters",
        description="Check ranges, constant runs and spikes. Quality flags and the u* filter "
        "apply regardless.",
    )
    despike: Literal["mad", "sigma", "none"] = Field(
        "mad",
        title="Filters",
        description="Find spikes by their distance from their neighbours (mad), or as the paper "
        "does, beyond 3 standard deviations of the record (sigma).",
    )
    max_flag: int = Field(
        MAX_FLAG,
        ge=0,
        le=2,
        title="Filters",
        description="The worst quality flag to keep, of 0, 1, 2.",
    )
    ustar_filter: bool = Field(True, title="Filters", description="Drop calm nights.")
    ustar_threshold: float | None = Field(
        None,
        gt=0,
        le=2,
        title="Filters",
        description="A fixed threshold in m/s; the paper uses 0.2. If unset, the moving-point "
        "test finds one.",
    )
    seasonal_ustar: bool = Field(
        False,
        title="Filters",
        description="Filter each season by its own threshold, and not by the year's highest.",
    )
    urban: bool | None = Field(
        None,
        title="Site",
        description="Traffic and heating add to the flux, so u* threshold and partitioning do not "
        "apply. If unset, a site that is a strong source at noon in every month counts as urban.",
    )

    @model_validator(mode="after")
    def _check_filter(self) -> Self:
        if self.ustar_threshold is not None and not self.ustar_filter:
            raise ValueError("Give either --ustar-threshold or --no-ustar-filter")
        return self


class ProcessOptions(FilterOptions):
    """How gaps are filled and the flux is partitioned."""

    bootstraps: int = Field(
        200,
        ge=0,
        le=5000,
        description="Bootstrap thresholds to carry through filtering and filling.",
    )
    vekuri: bool = Field(
        False, description="Fill with Vekuri's variant of MDS, which is meant for sites above 60 N."
    )
    partition: bool = Field(True, description="Split NEE into GPP and respiration.")
    e0: float | None = Field(
        None,
        ge=0,
        le=600,
        description="A fixed temperature sensitivity of respiration, in K; 0 for none. If unset, "
        "it is fitted.",
    )
    ml: bool = Field(
        True, description="Also fill by machine learning, and test both fills on artificial gaps."
    )


class DriversOptions(FilterOptions):
    """What to explain, by what, and how."""

    target: str = Field("nee", description="The flux to explain: nee, le, h or any column.")
    driver: Several[str] = Field(
        (),
        description="A variable or any column. If unset, those of par, vpd, ta, rh, ts, ws and "
        "swc that the files have.",
    )
    month: Several[Annotated[int, Field(ge=1, le=12)]] = Field(
        (),
        description="A month of the growing season, as a number. If unset, June to September, or "
        "the site's four months of strongest uptake where its season is another.",
    )
    min_par: float = Field(
        10.0, description="Daytime is where PAR exceeds this, in umol m-2 s-1. -1 keeps the nights."
    )
    hold_out: Literal["days", "years"] | None = Field(
        None,
        title="Method",
        description="What to hold out for importance and skill. If unset, years if there are "
        "three or more.",
    )
    repeats: int = Field(
        100, ge=5, le=2000, title="Method", description="Networks in each ensemble."
    )
    hidden: int = Field(4, ge=1, le=32, title="Method", description="Sigmoid units in a network.")
    published: bool = Field(True, title="Method", description="Also run the published method.")
    paper_training: bool = Field(
        False,
        title="Method",
        description="Train the published method's networks by the paper's schedule of gradient "
        "descent, which is slower.",
    )
    combination: Several[str] = Field(
        (),
        title="Method",
        description="Drivers to score together in the published method's table, as par,vpd,ts. If "
        "unset, the paper's combinations.",
    )
