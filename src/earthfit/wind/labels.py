"""The names of variables, seasons, methods and units in a report."""

from earthfit.language import mark, tr
from earthfit.report.wording import printed_unit

_NAMES = {
    "scale": mark("Weibull scale"),
    "shape": mark("Weibull shape"),
    "power": mark("Mean power"),
    "ALL": mark("All year"),
    "predictive": mark("Predictive (default)"),
    "equal": mark("Equal weights, Student's t"),
    "normal": mark("Equal weights, normal"),
    "theta=free": mark("Published, θ free"),
}


def name_of(label: str) -> str:
    """Return a variable's, a season's or a method's name in a report."""
    if label.startswith("theta=") and label not in _NAMES:
        return tr("Published, θ = {theta}", theta=label.removeprefix("theta="))
    return tr(_NAMES[label]) if label in _NAMES else label


def unit_text(unit: str) -> str:
    """Return a unit as it is printed after a number.

    >>> unit_text("m s-1"), unit_text("1")
    (' m/s', '')
    """
    return "" if unit in ("", "1") else " m/s" if unit == "m s-1" else f" {printed_unit(unit)}"


def with_unit(text: str, unit: str) -> str:
    return f"{text} ({unit_text(unit).strip()})" if unit_text(unit) else text
