"""The options of the paleo jobs."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from earthfit.language import tr
from earthfit.options import ClusterOptions, JobOptions, Several, Span, TableOptions, Text

MAX_SPAN = 25_000
"""The most years in one reconstruction."""

TimeUnit = Literal["CE", "BP", "ka", "b2k"]
ModelName = Literal[
    "cps", "pcr", "network_pcr", "ridge", "pls", "elastic_net", "inverse", "extra_trees",
    "ols", "svr", "random_forest", "lightgbm", "catboost",
]  # fmt: skip
Method = Literal["emd", "eemd", "ceemdan"]
Year = Annotated[int, Field(ge=-MAX_SPAN, le=3000)]


def span_text(first: int, last: int) -> str:
    """Write a span for a reader, so that no hyphen runs into a minus sign.

    >>> span_text(1961, 1990), span_text(-500, -1)
    ('1961-1990', '-500 to -1')
    """
    return f"{first}-{last}" if first >= 0 else tr("{first} to {last}", first=first, last=last)


def span_option(first: int, last: int) -> str:
    """Write a span as an option holds it, in any language."""
    return f"{first}-{last}"


class ReadOptions(TableOptions):
    """How proxy files are read."""

    any_series: ClassVar[bool] = False
    """The files need not hold proxies: error columns count, and years may run past the present."""

    time_unit: TimeUnit | None = Field(
        None,
        title="Reading",
        description="The unit of a table's time column, where its name does not give one.",
    )
    lipd_columns: Literal["flagged", "measured"] = Field(
        "flagged",
        title="Reading",
        description="Of a LiPD file, take the columns that PAGES 2k flags for use (the measured "
        "ones if it has no flags), or always the measured ones.",
    )
    crn_version: Literal["std", "res", "ars", "raw"] = Field(
        "std",
        title="Tree rings",
        description="The chronology to take from a .crn file that holds several.",
    )
    detrend: Literal["spline", "negative_exponential", "mean"] = Field(
        "spline",
        title="Tree rings",
        description="The growth curve that each core's raw ring widths are divided by.",
    )
    spline_years: int | None = Field(
        None,
        ge=5,
        le=3000,
        title="Tree rings",
        description="The period at which the spline keeps half of the amplitude. If unset, 67% of "
        "each core's length.",
    )
    min_signal: float = Field(
        0.85,
        ge=0,
        le=1,
        title="Tree rings",
        description="Use a chronology from the first to the last year in which its EPS reaches "
        "this share of its highest. 0 keeps every year.",
    )


class InspectOptions(ReadOptions):
    """What to show of proxy files."""

    chronologies: bool = Field(
        False,
        title="Tree rings",
        description="Show the chronologies that jobs would use, with sample depth and EPS, in "
        "place of raw ring widths.",
    )


class ReconstructOptions(JobOptions, ClusterOptions, ReadOptions):
    """What to reconstruct, from which records, and how."""

    start: Year | None = Field(
        None, description="First year (CE). If unset, as far back as a few records reach."
    )
    end: Year | None = Field(
        None,
        description="Last year (CE), of the calibration too. Records must reach it. If unset, the "
        "year that best trades records against overlap with the target.",
    )
    season: str = Field(
        "annual",
        description="Months of the target to average: annual, initials (DJF, JJA, DJFM) or a range "
        "(Nov-Mar). December counts towards the next year's winter.",
    )
    target_column: str | None = Field(
        None, description="The target's name, where its file holds several series."
    )
    calibration_start: Year | None = Field(
        None, description="Ignore the target before this year, so that younger records count."
    )
    surrogates: int = Field(
        199, ge=0, le=100_000, description="Surrogate targets in the test of skill."
    )

    archive: Several[str] = Field(
        (), title="Records", description="Use only this archive type, such as tree."
    )
    region: Several[str] = Field(
        (),
        title="Records",
        description="Use only records in this region: NH, SH, tropics, a region named in the files "
        "(Arc, Eur), or a box as south,north,west,east.",
    )
    exclude: Several[str] = Field(
        (), title="Records", description="Leave out the record of this name."
    )
    max_step: float = Field(
        1.05,
        gt=0,
        title="Records",
        description="The longest median time between a record's samples, in years.",
    )
    max_missing: float = Field(
        0.05,
        ge=0,
        lt=1,
        title="Records",
        description="The largest share of a record's years to fill linearly.",
    )
    quality_checks: bool = Field(
        True,
        title="Records",
        description="Drop interpolated, trend-only and duplicate records, and those with a long "
        "gap in the calibration period.",
    )
    nests: int = Field(
        5, ge=1, le=20, title="Records", description="The most nests, each with more records."
    )

    model: Several[ModelName] = Field(
        (),
        title="Method",
        description="A member of the ensemble. If unset, the first eight choices.",
    )
    screen_p: float = Field(
        0.05,
        gt=0,
        le=1,
        title="Method",
        description="Level at which predictors are screened inside each fold.",
    )
    effective_n: bool = Field(
        False,
        title="Method",
        description="Allow for autocorrelation when screening, under both protocols.",
    )
    window: Several[Annotated[int, Field(ge=2, le=100)]] = Field(
        (),
        title="Method",
        description="Add the mean, variance and sd over this many trailing years as features.",
    )
    blocks: int = Field(
        5, ge=3, le=20, title="Method", description="Contiguous blocks to validate in."
    )
    gap: int = Field(
        1,
        ge=0,
        title="Method",
        description="Years kept out of training on each side of a block; never less than the "
        "longest window.",
    )

    published: bool = Field(
        True,
        title="Method",
        description="Also run the published method, and score every model on its own.",
    )
    published_screening: Literal["whole", "fold"] = Field(
        "whole",
        title="Method",
        description="Screen once on the whole calibration period, as the paper does, or on each "
        "fold's training years.",
    )

    @model_validator(mode="after")
    def _check_period(self) -> Self:
        _check_order(self.start, self.end)
        if self.start is not None and self.end is not None and self.end - self.start >= MAX_SPAN:
            raise ValueError(f"A reconstruction spans at most {MAX_SPAN:,} years")
        return self


class SiftOptions(JobOptions, ClusterOptions, ReadOptions):
    """Which years of a series are split into modes, and how."""

    any_series: ClassVar[bool] = True

    start: int | None = Field(None, description="Ignore the years before this one (CE).")
    end: int | None = Field(None, description="Ignore the years after this one (CE).")
    step: int | None = Field(
        None,
        ge=1,
        le=1_000_000,
        description="Average into bins of this many years, as unevenly spaced records need.",
    )
    max_missing: float = Field(
        0.05, ge=0, lt=1, description="The largest share of a series to fill linearly."
    )
    surrogates: int = Field(199, ge=0, le=100_000, description="Surrogate series in each test.")
    method: Method = Field(
        "eemd",
        title="Method",
        description="Plain EMD, its mean over trials with added noise, or the complete ensemble "
        "with adaptive noise.",
    )
    trials: int = Field(
        200,
        ge=1,
        le=10_000,
        title="Method",
        description="Trials of an ensemble. They come in pairs, so an odd number is rounded up.",
    )
    noise: float = Field(
        0.2,
        gt=0,
        le=5,
        title="Method",
        description="The added noise, in standard deviations of the series.",
    )
    scale_edge: Several[Annotated[float, Field(gt=1.5)]] = Field(
        (10.0, 20.0, 100.0),
        title="Method",
        description="The periods, in years, at which decadal, multidecadal and centennial modes "
        "begin. Give it three times.",
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_order(self.start, self.end)
        if len(self.scale_edge) != 3 or sorted(set(self.scale_edge)) != list(self.scale_edge):
            raise ValueError("--scale-edge takes three rising periods, such as 10, 20 and 100")
        return self


class DecomposeOptions(SiftOptions):
    """Which series to decompose, and how."""

    series: str | None = Field(
        None, description="The column or record to take, where the file holds several."
    )
    season: str | None = Field(
        None,
        description="Average these months of each year first: annual, initials (DJF) or a range "
        "(Nov-Mar). If unset, a monthly series stays monthly.",
    )


class CompareOptions(SiftOptions):
    """Which series to compare, and how."""

    series: Several[str] = Field(
        (), description="A column or record to take, from a file that holds several."
    )
    season: str = Field(
        "annual",
        description="Months to average in monthly series: annual, initials (DJF) or a range "
        "(Nov-Mar). December counts towards the next year's winter.",
    )
    window: int = Field(31, ge=5, description="Years in the running means and correlations.")
    base: Span | None = Field(
        None,
        description="The base period of the anomalies. If unset, 1961-1990, or all common years "
        "where a series lacks those.",
    )
    period: Span | None = Field(
        None,
        description="The period whose trend is ranked. If unset, 1950-2000, or the last 51 years "
        "where the first series lacks those.",
    )
    error: float | None = Field(
        None,
        ge=0,
        description="The standard error of the first series, in its units, in place of its file's "
        "band. 0 declares it exact.",
    )

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.window % 2 == 0:
            raise ValueError(f"--window {self.window} has no middle year. Give an odd number")
        return self


class IndexOptions(JobOptions):
    """Where and how an annular-mode index is taken."""

    latitude: Several[Text] = Field(
        ("35N", "65N"),
        description="Give it twice: the index is the first minus the second. Each is a latitude "
        "(40S, -40) or a band (30N:40N).",
    )
    sector: Text | None = Field(
        None,
        description="Average over these longitudes, from west to east (90W,40E), in place of the "
        "whole circle.",
    )
    base: Span | None = Field(
        None, description="The years that each month is standardised over. If unset, all."
    )
    variable: str | None = Field(
        None, description="The name of sea-level pressure in the files, if it is unusual."
    )


def _check_order(start: int | None, end: int | None) -> None:
    if start is not None and end is not None and start >= end:
        raise ValueError(f"--start {start} must come before --end {end}")
