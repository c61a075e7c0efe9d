"""The options of the wind jobs."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from earthfit.boxes import Box
from earthfit.options import ClusterOptions, ColumnOptions, JobOptions, Several, Span

MAX_MEMBERS = 200
"""The most members in one case."""
MAX_VALUES = 50_000_000
"""The most cases times members."""


def _theta(value: object) -> str:
    text = str(value).strip().lower()
    if text != "free" and not (
        re.fullmatch(r"\d*\.?\d+(e-?\d+)?", text) and 1e-6 <= float(text) <= 1e6
    ):
        raise ValueError("it should be free, or a number from 1e-6 to 1e6")
    return text


def _box(text: str) -> str:
    Box.parse(text)
    return text


Prior = Annotated[float, Field(ge=1e-9, le=10)]


class ReadOptions(ColumnOptions):
    """How wind data is read."""

    member: Several[str] = Field(
        (),
        title="Reading",
        description="Say what files or columns hold, as PATTERN=MEMBER[,MODEL[,SCENARIO]]. The "
        "pattern is part of their name, with * for anything. A part left empty is recognised.",
    )
    only: Several[str] = Field(
        (), title="Reading", description="Use only files or columns whose name has this pattern."
    )
    exclude: Several[str] = Field(
        (), title="Reading", description="Leave out files or columns whose name has this pattern."
    )
    height: float | None = Field(
        None, gt=0, le=1000, title="Reading",
        description="The height of the wind in metres, where the files give none.",
    )  # fmt: skip


class PlaceOptions(ReadOptions):
    """Which cells are read."""

    latitude: float | None = Field(
        None, ge=-90, le=90, title="Place", description="With --longitude: use only this point."
    )
    longitude: float | None = Field(
        None, ge=-180, le=360, title="Place", description="With --latitude: use only this point."
    )
    region: Annotated[str, AfterValidator(_box)] | None = Field(
        None, title="Place", description="Use only the cells in a box: south,north,west,east."
    )
    max_distance: float | None = Field(
        None, gt=0, title="Place",
        description="How far the nearest cell may be, in km. If unset, half a cell's diagonal.",
    )  # fmt: skip

    @model_validator(mode="after")
    def _check_place(self) -> Self:
        if (self.latitude is None) != (self.longitude is None):
            raise ValueError("Give both --latitude and --longitude, or neither")
        if self.latitude is not None and self.region:
            raise ValueError("Give a point or a --region, not both")
        return self


class PowerOptions(ClusterOptions, JobOptions, PlaceOptions):
    """How wind becomes power."""

    hub_height: float | None = Field(
        None, gt=0, le=1000, description="In metres. If unset, the turbine's own, or else 100."
    )
    speed: Literal["auto", "variable", "components"] = Field(
        "auto",
        title="Wind",
        description="Take the speed variable, or u and v. auto takes the variable if all have it.",
    )
    shear: float | None = Field(
        None, ge=-0.5, le=1, title="Wind",
        description="The exponent of the power law. If unset, from two heights, or else 1/7.",
    )  # fmt: skip
    air_density: float | None = Field(
        None, ge=0.5, le=1.6, title="Wind",
        description="In kg/m3. If unset, from temperature and pressure, or else the curve's own.",
    )  # fmt: skip
    cut_out: float | None = Field(
        None, gt=5, le=60, title="Wind",
        description="The speed in m/s at which the turbine stops, if the curve does not end there.",
    )  # fmt: skip
    calm: float = Field(
        0, ge=0, le=3, title="Wind", description="Speeds up to this, in m/s, count as calm."
    )


class ResourceOptions(PowerOptions):
    """The wind resource of a site or a grid."""

    period: Span | None = Field(None, description="The years to use, like 1991-2020; else all.")


class MethodOptions(ClusterOptions, JobOptions):
    """How members are pooled."""

    native_units: bool = Field(
        False,
        title="Method",
        description="Put the published method's priors in the data's own unit, as the papers do. "
        "Its answer then depends on that unit.",
    )
    theta: Several[Annotated[str, BeforeValidator(_theta)]] = Field(
        (),
        title="Method",
        description="The published method's theta: a number, or free. If unset: 1, 0.1 and free.",
    )
    prior_a: Prior = Field(0.001, title="Method", description="Gamma shape of each precision.")
    prior_b: Prior = Field(0.001, title="Method", description="Gamma rate of each precision.")
    prior_c: Prior = Field(0.001, title="Method", description="Gamma shape of a free theta.")
    prior_d: Prior = Field(0.001, title="Method", description="Gamma rate of a free theta.")
    regression: bool = Field(
        False,
        title="Method",
        description="Give the published method its 2005 form, which regresses on the bias.",
    )
    student_t: float | None = Field(
        None, ge=1, le=1000, title="Method",
        description="Give the published method Student-t errors with these degrees of freedom.",
    )  # fmt: skip
    draws: int = Field(
        2500, ge=100, le=1_000_000, title="Method",
        description="Draws in each of four chains, for --regression and --student-t.",
    )  # fmt: skip
    check_cases: int = Field(
        1000, ge=1, title="Method",
        description="The most predictions in the leave-one-model-out check, drawn at random.",
    )  # fmt: skip

    @property
    def thetas(self) -> list[float | None]:
        """The values of theta; None is free."""
        texts = self.theta or ("1", "0.1", "free")
        return list(dict.fromkeys(None if text == "free" else float(text) for text in texts))

    @property
    def priors(self) -> tuple[float, float, float, float]:
        return self.prior_a, self.prior_b, self.prior_c, self.prior_d


class ChangeOptions(MethodOptions, PlaceOptions):
    """Which periods are compared."""

    present: Span | None = Field(None, description="The present-day years, like 1981-2010.")
    future: Several[Span] = Field((), description="The future years, like 2071-2100.")
    scenario: Several[str] = Field(
        (), description="Use only this scenario. If unset, each is pooled on its own."
    )
    min_coverage: float = Field(
        0.6, gt=0, le=1, title="Reading",
        description="The share of a period, in each season, that a member must have data for.",
    )  # fmt: skip

    @model_validator(mode="after")
    def _check_periods(self) -> Self:
        if self.present in self.future:
            raise ValueError(f"--future {self.present} is the same as --present")
        return self


class ProjectOptions(ChangeOptions, PowerOptions):
    """A projection of wind and power."""

    transfer: Several[Literal["none", "weibull", "quantile"]] = Field(
        (),
        title="Wind",
        description="Downscale each member by Weibull parameter scaling or by quantile mapping, "
        "or keep it as it is (none, the default). Each choice gives a member of its own.",
    )

    @model_validator(mode="after")
    def _require_periods(self) -> Self:
        if not (self.present and self.future):
            raise ValueError("Give both periods, like --present 1981-2010 --future 2071-2100")
        return self


class PoolOptions(ChangeOptions):
    """The pooling of any variable."""

    variable: Several[str] = Field(
        (), description="The variable to pool. If unset, each one that the members hold."
    )
    keep_zeros: bool = Field(
        False,
        title="Reading",
        description="Believe a month or year of zeros in a series that is otherwise far from zero.",
    )
