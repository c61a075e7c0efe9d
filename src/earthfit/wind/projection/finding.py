"""The finding of `project` and `pool`, and the names of their cases, in words."""

from typing import TYPE_CHECKING

import pandas as pd

from earthfit.language import mark, tr
from earthfit.report.wording import decimals_for, number
from earthfit.wind.bayes.methods import HEADLINE, NORMAL
from earthfit.wind.labels import name_of, unit_text
from earthfit.wind.readers.members import UNNAMED

if TYPE_CHECKING:
    from earthfit.wind.projection.result import Projection

_LEAST_GAIN = 0.02
_VAGUE_COVERAGE = 0.25


def case_name(row: pd.Series, *, labelled: bool, without: str = "") -> str:
    """Name a case by its labels, if it comes from members in time."""
    if not labelled:
        return str(row["case"])
    axes = (axis for axis in ("variable", "season", "period", "scenario") if axis != without)
    return ", ".join(name_of(row[axis]) for axis in axes if row[axis] != UNNAMED)


def digits_for(spread: float) -> int:
    """Return the decimals that give a spread two significant figures."""
    return min(decimals_for(spread, 2), 12) if spread > 0 else 2


def weighting_has_skill(check: pd.DataFrame) -> bool:
    """Tell whether the default beats both kinds of equal weights, and not by its shape alone."""
    if check.empty:
        return False
    own, normal = (check.set_index("method").loc[name] for name in (HEADLINE, NORMAL))
    return bool(own["skill_lower"] > _LEAST_GAIN and own["crps"] < normal["crps"])


def sentences(result: "Projection") -> str:
    """Return the finding of `project` or `pool`."""
    row, sampling = result.headline, result.sampling
    unsure = mark("It includes zero; {agreeing} of {models} driving models agree on the sign.")
    sure = mark("It excludes zero, and {agreeing} of {models} driving models agree on the sign.")
    agreeing = round(row["agreement"] * row["models"])
    sign = tr(
        unsure if row["q05"] <= 0 <= row["q95"] else sure, agreeing=agreeing, models=row["models"]
    )
    failed = int((sampling["cases"] - sampling["converged"]).sum())
    note = mark("Sampling did not converge in {count:,} of {total:,} estimates.")
    unsettled = [tr(note, count=failed, total=int(sampling["cases"].sum()))] if failed else []
    return " ".join(
        [_change(result, row), sign, checked(result.check), *unsettled, *result.subject.cautions]
    )


def _change(result: "Projection", row: pd.Series) -> str:
    digits, cells = digits_for((row["q95"] - row["q05"]) / 2), result.cells
    values = {name: number(row[name], digits) for name in ("q05", "q50", "q95")}
    values["unit"], count = unit_text(row["unit"]), result.posterior["case"].nunique()
    if result.grid is None:
        alone = mark("The change is {q50}{unit}, with a 90% interval of {q05} to {q95}.")
        among = mark(
            "In the first of {count:,} cases ({case}), the change is {q50}{unit}, with a 90% "
            "interval of {q05} to {q95}."
        )
        return tr(among if count > 1 else alone, case=row["case"], count=count, **values)
    labels = [name_of(row[axis]) for axis in ("season", "scenario") if row[axis] != UNNAMED]
    labels += [tr("mean of {count:,} cells", count=cells)] * (cells > 1)
    return tr(
        "{variable} changes by {q50}{unit} from {present} to {future} ({labels}), with a 90% "
        "interval of {q05} to {q95}.",
        variable=name_of(row["variable"]), present=result.options.present, future=row["period"],
        labels=", ".join(labels), **values,
    )  # fmt: skip


def checked(check: pd.DataFrame) -> str:
    """Say what leaving out each driving model showed."""
    if check.empty:
        return tr("The interval is unchecked: that takes three driving models that differ.")
    skilful = mark(
        "With each model left out in turn, such intervals held {coverage:.0%} of {count:,} cases, "
        "and weighting lowered the CRPS by {skill:.0%}."
    )
    plain = mark(
        "With each model left out in turn, such intervals held {coverage:.0%} of {count:,} cases, "
        "and weighting did no better than equal weights."
    )
    own = check.set_index("method").loc[HEADLINE]
    text = skilful if weighting_has_skill(check) else plain
    said = tr(text, coverage=own["coverage"], count=int(own["cases"]), skill=own["skill"])
    narrow = [tr("Here they are too narrow.")] * bool(own["coverage_upper"] < 0.85)
    low, high = own["coverage_lower"], own["coverage_upper"]
    vague = tr(
        "With so few models, the true share may be {low:.0%} to {high:.0%}.", low=low, high=high
    )
    return " ".join([said, *(narrow or [vague] * bool(high - low > _VAGUE_COVERAGE))])
