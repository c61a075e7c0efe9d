"""Text cells to numbers: decimal marks, thousands, and codes for a missing value."""

import re
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from earthfit.arrays import Floats, Mask

Mark = Literal["point", "comma"]

MISSING_WORDS = frozenset(
    ["", "na", "nan", "n/a", "n.a.", "#n/a", "#nv", "nd", "n.d.", "null", "none", "missing", "<na>",
     "nat", "-", "--", "---", "\u2013", "\u2014", ".", "?", "***", "****", "*****", "#div/0!",
     "#value!", "#num!", "#ref!", "-nan"]
)  # fmt: skip

_MISSING_CODES = np.array(
    [-99, -99.9, -99.99, -99.999, 99.99, 99.999, -999, -999.9, -999.99, -999.999, 999, 999.9,
     999.99, -9999, -9999.9, -9999.99, 9999, 9999.9, -99999, 99999, -999999, 999999, -32768,
     -9.99, -9.999]
)  # fmt: skip

_GROUPING = " '\u2019\u00a0\u202f"
_NUMERIC = re.compile(
    rf"[-+\u2212]?(\d{{1,3}}([.,{_GROUPING}]\d{{3}})+([.,]\d*)?|\d+([.,]\d*)?|[.,]\d+)"
    r"([eEdD][-+]?\d+)?"
)
_DECORATED = re.compile(r"[^\w\s]{0,2}\d+([.,]\d+ ?[^\d\s]{1,6}|([.,\uff0e]\d+)?[^\w\s]?)")
_FULL_WIDTH = r"^[\x{ff0b}-\x{ff0e}\x{ff10}-\x{ff19}]+$"
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_SYMBOLS: dict[Mark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


def looks_numeric(cell: str) -> bool:
    """Tell whether a cell is a number under either decimal mark."""
    return _NUMERIC.fullmatch(cell) is not None


def resembles_number(cell: str) -> bool:
    """Tell whether a cell was meant as a number, even one that cannot be read: <0.5, 1.2 mm."""
    return looks_numeric(cell) or _DECORATED.fullmatch(cell) is not None


def matches(cells: pa.Array, pattern: str) -> Mask:
    """Tell which cells match a regular expression."""
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def decimal_marks(cells: pa.Array) -> set[Mark]:
    """Return the decimal marks that some cell proves: 0,5 proves the comma, 1,234 nothing."""
    proven: set[Mark] = set()
    for mark, (symbol, other) in _SYMBOLS.items():
        holders = cells.filter(pc.match_substring(cells, symbol))
        decimal = matches(
            holders, rf"^[-+\x{{2212}}]?[\d{other}{_GROUPING}]*[{symbol}]\d+([eE][-+]?\d+)?$"
        )
        if np.any(decimal & ~could_be_thousands(holders, symbol)):
            proven.add(mark)
    return proven


def could_be_thousands(cells: pa.Array, symbol: str) -> Mask:
    """Tell which cells are like 1,234."""
    return matches(cells, rf"^[-+\x{{2212}}]?[1-9]\d{{0,2}}[{symbol}]\d{{3}}$")


def parse_numbers(cells: pa.Array, mark: Mark, missing: Sequence[str] = ()) -> tuple[Floats, Mask]:
    """Return the numbers, NaN where missing, and which cells are neither number nor missing."""
    absent = pc.is_in(
        pc.utf8_lower(cells),
        pa.array([*MISSING_WORDS, *(code.lower() for code in missing)], cells.type),
    ).to_numpy(zero_copy_only=False)
    present, values = cells.filter(~absent), np.full(len(cells), np.nan)
    try:
        numbers = (present if mark == "point" else _plain(present, mark)).cast(pa.float64())
    except pa.ArrowInvalid:
        numbers = _plain(present, mark).cast(pa.float64())
    values[~absent] = numbers.to_numpy(zero_copy_only=False)
    faulty = ~absent & ~np.isfinite(values)
    codes = [float(code) for code in missing if re.match(_PLAIN, code)]
    values[faulty | np.isin(values, codes)] = np.nan
    return values, faulty


def _plain(cells: pa.Array, mark: Mark) -> pa.Array:
    """Respell numbers as a program writes them. Any other cell becomes null."""
    symbol, other = _SYMBOLS[mark]
    cells = pc.if_else(matches(cells, _FULL_WIDTH), pc.utf8_normalize(cells, "NFKC"), cells)
    grouped = matches(
        cells, rf"^[-+\x{{2212}}]?[1-9]\d{{0,2}}([{other}{_GROUPING}]\d{{3}})+([{symbol}]\d*)?$"
    )
    ungrouped = pc.replace_substring_regex(cells, f"[{other}{_GROUPING}]", "")
    cells = pc.if_else(grouped, ungrouped, cells)
    for old, new in [(symbol, "."), ("\u2212", "-"), ("D", "e"), ("d", "e")]:
        cells = pc.replace_substring(cells, old, new)
    return pc.if_else(matches(cells, _PLAIN), cells, None)


def find_missing_codes(values: Floats) -> list[float]:
    """Return the customary codes, such as -999, that cannot be measurements in this series.

    A ring may be 999 microns wide. A code counts only if it lies well outside the range of the
    other values, or occurs far more often than any of them.
    """
    coded = np.isin(values, _MISSING_CODES)
    codes, counts = np.unique(values[coded], return_counts=True)
    others = values[~coded & np.isfinite(values)]
    if not codes.size or not others.size:
        return codes.tolist()
    margin = others.std()
    outside = (codes < others.min() - margin) | (codes > others.max() + margin)
    frequent = counts >= 10 * np.unique(others, return_counts=True)[1].max()
    return codes[outside | frequent].tolist()
