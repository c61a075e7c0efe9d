"""The options of the profiles jobs."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from earthfit.options import ClusterOptions, ColumnOptions, JobOptions, Several

STANDARD_LEVELS = (1000, 925, 850, 700, 500, 400, 300, 250, 200, 150, 100, 70, 50, 30, 20, 10)
"""The standard pressure levels of a radiosonde report, in hPa."""

Kind = Literal["dry", "moist", "sonde"]
Levels = Several[Annotated[float, Field(ge=0.01, le=1100)]]


class KindOptions(ColumnOptions):
    """Which temperatures are read."""

    kind: Kind | None = Field(
        None,
        title="Reading",
        description="The temperatures to take, where the files hold several kinds: dry or moist "
        "retrievals, or radiosondes. Kinds are never pooled.",
    )


class ReadOptions(KindOptions):
    """How profile files are read."""

    level: Levels = Field(
        (), description="A pressure (hPa) to interpolate to. If unset, the profiles' own levels."
    )
    quality_checks: bool = Field(
        True, title="Reading", description="Drop the profiles that their producer flags as bad."
    )
    max_gap: float = Field(
        2.0,
        gt=1,
        title="Reading",
        description="The largest ratio of two neighbouring pressures to interpolate between, in a "
        "profile or in the reference.",
    )


class CollocateOptions(JobOptions, ClusterOptions, ReadOptions):
    """Where and how profiles meet the reference."""

    level: Levels = Field(
        (),
        description="A pressure (hPa) to match at. If unset, the standard levels that the "
        "reference covers.",
    )
    method: Literal["linear", "nearest"] = Field(
        "linear",
        description="Interpolate the reference in space and time, or take the nearest grid point "
        "within an hour, as the paper does.",
    )
    variable: str | None = Field(
        None, title="Reference", description="The name of the temperature, if it is unusual."
    )
    member: int = Field(
        0, ge=0, title="Reference", description="The member of an ensemble, counted from 0."
    )
    max_interval: float | None = Field(
        None,
        gt=0,
        title="Reference",
        description="The most hours between two fields to interpolate across. If unset, each "
        "file's own step, up to 24.",
    )


class FitOptions(JobOptions, KindOptions):
    """How a correction is chosen and scored."""

    select_from: date | None = Field(
        None,
        description="First day of the period that chooses the model. If unset, three quarters of "
        "the pairs before the test period train.",
    )
    test_from: date | None = Field(
        None,
        description="First day of the period that scores the model. If unset, that of the last "
        "20% of the pairs.",
    )
    cells: Literal["10x20", "10x10"] = Field(
        "10x20", description="The maps' cells, in degrees of latitude by longitude."
    )
    published: bool = Field(
        True,
        title="Published method",
        description="Also try the paper's network and forest, and run its random split. They take "
        "nearly all of the time.",
    )
    published_pairs: int = Field(
        120_000,
        ge=100,
        title="Published method",
        description="The most pairs that train the paper's models, drawn at random. The forest "
        "needs about 2 kB of memory for each.",
    )

    @model_validator(mode="after")
    def _check_periods(self) -> Self:
        if self.select_from and self.test_from and self.select_from >= self.test_from:
            raise ValueError(
                f"--select-from {self.select_from} must come before --test-from {self.test_from}"
            )
        return self


class CorrectOptions(JobOptions, ReadOptions):
    """Which profiles are corrected, and at which levels."""
