"""Numbers, names and lists as a report prints them."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from earthfit.language import mark, tr

MONTH_NAMES = (
    mark("January"), mark("February"), mark("March"), mark("April"), mark("May"), mark("June"),
    mark("July"), mark("August"), mark("September"), mark("October"), mark("November"),
    mark("December"),
)  # fmt: skip
Shown = int | Callable[[float], str]
"""The decimals of a number, or a function that prints it."""

# What follows the colon is a statement, and not just a count.
_AFTER_SUBJECT = re.compile(r"(?=(?:: |\uff1a).*[^\W\d])")
_PRINTED = {"umol": "µmol", "degC": "°C", "-1": "⁻¹", "-2": "⁻²", "-3": "⁻³"}


def number(value: float, digits: int = 2) -> str:
    """Round for print, with a true minus sign. What is not a number stays blank.

    >>> number(-0.001), number(1234.5, 0), number(math.nan)
    ('0.00', '1,234', '')
    """
    if math.isnan(value):
        return ""
    return f"{round(value, digits) + 0:,.{digits}f}".replace("-", "\u2212")


def figures_of(value: float, figures: int = 3) -> str:
    """Print at least so many significant figures.

    >>> figures_of(2.9412), figures_of(1234.5), figures_of(0.012345, 2)
    ('2.94', '1,234', '0.012')
    """
    return number(value, decimals_for(value, figures))


def decimals_for(value: float, figures: int) -> int:
    """Return the decimals that show so many significant figures of `value`."""
    size = math.floor(math.log10(abs(value))) if value and math.isfinite(value) else 0
    return max(figures - 1 - size, 0)


def percent(share: float) -> str:
    """Print a share, and never a small one as none.

    >>> percent(0.256), percent(0.004), percent(0), percent(math.nan)
    ('26%', '<1%', '0%', '')
    """
    if math.isnan(share):
        return ""
    return "<1%" if 0 < share < 0.005 else f"{number(100 * share, 0)}%"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else number(value, 3)


def capitalised(text: str) -> str:
    """Start with a capital, and leave the rest as it is."""
    return text[:1].upper() + text[1:]


def with_interval(value: float, lower: float, upper: float, shown: Shown = 2) -> str:
    """Print a value and its bounds.

    >>> with_interval(0.5, 0.25, 0.75)
    '0.50 (0.25 to 0.75)'
    """
    show = shown if callable(shown) else lambda figure: number(figure, shown)
    if math.isnan(lower + upper):
        return show(value)
    return tr(
        "{value} ({lower} to {upper})", value=show(value), lower=show(lower), upper=show(upper)
    )


def ranged(row: Mapping[str, float], name: str, shown: Shown = 2) -> str:
    """Print a row's `name` with its `name`_lower and `name`_upper."""
    return with_interval(row[name], row[f"{name}_lower"], row[f"{name}_upper"], shown)


def in_a_row(items: Sequence[str]) -> str:
    """Join items with commas and "and".

    >>> in_a_row(["a", "b", "c"]), in_a_row(["a"])
    ('a, b and c', 'a')
    """
    if len(items) < 2:
        return "".join(items)
    return tr("{others} and {last}", others=tr(", ").join(items[:-1]), last=items[-1])


def shorten(name: str, length: int) -> str:
    """Cut the middle out of a long name: names often differ only at the end."""
    head = (length - 1) // 2
    return name if len(name) <= length else f"{name[:head]}…{name[head + 1 - length :]}"


def printed_unit(unit: str) -> str:
    """Spell a unit for a page.

    >>> printed_unit("umol m-2 s-1")
    'µmol m⁻² s⁻¹'
    """
    for plain, printed in _PRINTED.items():
        unit = unit.replace(plain, printed)
    return unit


def listed(items: Iterable[object], most: int = 6) -> str:
    """Name the first few of anything, each once.

    >>> listed("abc", 2)
    'a, b, 1 more'
    """
    names = list(dict.fromkeys(map(str, items)))
    rest = [tr("{count} more", count=len(names) - most)] if len(names) > most else []
    return ", ".join(names[:most] + rest)


def condensed(assumptions: Iterable[str]) -> list[str]:
    """Give each assumption once, and say together what is said of several files alike.

    >>> condensed(["a: in K.", "No time zone.", "b: in K.", "a: in K."])
    ['a, b: in K.', 'No time zone.']
    """
    subjects: dict[str, list[str]] = defaultdict(list)
    for line in assumptions:
        *subject, said = _AFTER_SUBJECT.split(line, maxsplit=1)
        subjects[said] += subject
    return [listed(names, 12) + said for said, names in subjects.items()]


def month_name(month: int, *, short: bool = False) -> str:
    """Name a month from 1 to 12.

    >>> month_name(9), month_name(9, short=True)
    ('September', 'Sep')
    """
    return tr(MONTH_NAMES[month - 1])[: 3 if short else None]
