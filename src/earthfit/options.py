"""Options are defined once, as pydantic fields. Flags, TOML keys and keywords come from them."""

import difflib
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from datetime import date
from functools import wraps
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from earthfit.cluster import connected
from earthfit.errors import InputError
from earthfit.language import Language, Voice, speaking
from earthfit.zones import zone_of

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")


def _as_sequence(value: object) -> object:
    if isinstance(value, Mapping):
        return tuple(f"{name}={item}" for name, item in value.items())
    return (value,) if isinstance(value, str | int | float) else value


Several = Annotated[tuple[Item, ...], BeforeValidator(_as_sequence)]
"""An option that may be repeated. A single value needs no brackets; a dict is NAME=VALUEs."""


def _as_text(value: object) -> object:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return str(value) if isinstance(value, int | float | date) else value


Text = Annotated[str, BeforeValidator(_as_text)]
"""Text that Python and TOML may give without quotes: 35, 2018-01-31 or [1961, 1990]."""


def span_years(span: str) -> tuple[int, int]:
    """Return the first and last year of a span.

    >>> span_years("1961-1990"), span_years("-500 to -1")
    ((1961, 1990), (-500, -1))
    """
    found = re.fullmatch(r"(-?\d{1,9}) *(?:[-\u2013:/_,~]|to|\.\.) *(-?\d{1,9})", span.strip())
    if not found or int(found[1]) > int(found[2]):
        raise ValueError("write the first and the last year, like 1961-1990")
    return int(found[1]), int(found[2])


Span = Annotated[Text, AfterValidator(lambda span: "{}-{}".format(*span_years(span)))]


def _as_zone(name: str) -> str:
    zone_of(name)
    return name


TimeZone = Annotated[str, AfterValidator(_as_zone)]


class Options(BaseModel):
    """The options of one job."""

    # A command needs one job's validator, and building them all would slow every start.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def resolve(cls, values: Mapping[str, Any]) -> Self:
        """Check `values` and fill in defaults, or say in plain words what is wrong."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
        reason = problem["msg"].removeprefix("Value error, ").rstrip(".")
        if not problem["loc"]:
            raise InputError(f"{reason}.")
        name = str(problem["loc"][0])
        if problem["type"] == "extra_forbidden":
            close = difflib.get_close_matches(name, cls.model_fields, n=1)
            hint = f" Did you mean {close[0]}?" if close else ""
            raise InputError(f"There is no option {name}.{hint}")
        reason = reason.replace("Input should", "it should")
        raise InputError(f"--{name.replace('_', '-')} cannot be {problem['input']!r}: {reason}.")

    @classmethod
    def document(cls, function: Function) -> Function:
        """Show these options, in place of ``**options``, in a function's signature and help."""
        signature = inspect.signature(function)
        parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        entries = []
        for name, field in cls.model_fields.items():
            keyword = inspect.Parameter.KEYWORD_ONLY
            parameters.append(inspect.Parameter(name, keyword, default=field.default))
            entries += [name, textwrap.indent(textwrap.fill(field.description or "", 84), "    ")]
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        heading = ["", "Other Parameters", "----------------"]
        function.__doc__ = "\n".join([inspect.getdoc(function) or "", *heading, *entries])
        return function


class JobOptions(Options):
    """Options that every job takes."""

    seed: int = Field(0, ge=0, lt=2**31, description="Seed of every random draw.")
    jobs: int | None = Field(
        None, ge=1, le=1024, description="Threads to use; all cores if unset. Results are the same."
    )
    language: Language = Field("en", description="The language of the report: English or Chinese.")

    @classmethod
    def job(cls, function: Function) -> Function:
        """Document a workflow's job, and run it in the language and on the cluster asked for."""
        workflow = function.__module__.split(".")[1]

        @wraps(cls.document(function))
        def job(*data: Any, **given: Any) -> Any:
            options = cls.resolve({key: given[key] for key in given if key in cls.model_fields})
            scheduler = options.scheduler if isinstance(options, ClusterOptions) else None
            with speaking(Voice(options.language, workflow)), connected(scheduler):
                return function(*data, **given)

        return cast("Function", job)


class ClusterOptions(Options):
    """The option of jobs whose heavy steps can run on other machines."""

    # It is not recorded, so that repeating a job never sends data to an old address.
    scheduler: str | None = Field(
        None,
        exclude=True,
        description="The address of a Dask scheduler for the heavy steps. Results are the same.",
    )


class TableOptions(Options):
    """Options that settle what a table leaves open."""

    decimal: Literal["point", "comma"] | None = Field(
        None,
        title="Reading",
        description="The decimal mark, where numbers such as 1,234 leave it open.",
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None,
        title="Reading",
        description="Day or month first, where dates such as 01/02/1990 leave it open.",
    )
    missing: Several[str] = Field(
        (),
        title="Reading",
        description="A further code for a missing value, beside NA, -999 and the like.",
    )


class ColumnOptions(TableOptions):
    """Options that say which column holds which variable."""

    column: Several[str] = Field(
        (), title="Reading", description="The column that holds a variable, as NAME=HEADER."
    )
    unit: Several[str] = Field(
        (), title="Reading", description="The unit that a variable has in the files, as NAME=UNIT."
    )
