"""Tables, grids and summaries as bytes."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from earthfit import __version__
from earthfit.io.text import FORMULA_STARTS

if TYPE_CHECKING:
    import xarray as xr

_ROWS_AT_ONCE = 100_000
_NEGATIVE = r"^-\d+(\.\d+)?$"
# Some spreadsheets would start a new cell, and so perhaps a formula, after a semicolon or tab.
_NEEDS_QUOTES = r'[,;"\t\r\n]'


def csv_bytes(table: pd.DataFrame) -> bytes:
    return b"".join(csv_blocks(table))


def csv_blocks(table: pd.DataFrame) -> Iterator[bytes]:
    """Write a table without its index. Text that a spreadsheet would run gets an apostrophe.

    Times are ISO 8601, and end in Z if they have a zone.
    """
    yield ",".join(_cells(pd.Series(table.columns, dtype=str)).to_pylist()).encode() + b"\n"
    for start in range(0, len(table), _ROWS_AT_ONCE):
        columns = [
            _cells(column) for _, column in table.iloc[start : start + _ROWS_AT_ONCE].items()
        ]
        lines = pc.binary_join_element_wise(*columns, ",", null_handling="replace")
        block = pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")
        yield block[0].as_buffer().to_pybytes() + b"\n"


def netcdf_bytes(grid: "xr.Dataset", title: str) -> bytes:
    """Write a grid as compressed CF NetCDF."""
    described = grid.drop_encoding().assign_attrs(
        Conventions="CF-1.8", title=title, history=f"Written by earthfit {__version__}"
    )
    encoding: dict[Any, dict[str, Any]] = {name: {"_FillValue": None} for name in grid.coords}
    encoding |= {name: {"zlib": True} for name, v in grid.items() if v.dtype.kind in "fiu"}
    # CF wants labels, such as seasons, as arrays of characters.
    encoding |= {name: {"dtype": "S1"} for name, v in grid.coords.items() if v.dtype.kind in "OUT"}
    return bytes(described.to_netcdf(engine="netcdf4", encoding=encoding))


def json_bytes(summary: Mapping[str, Any]) -> bytes:
    """Write strict JSON, with null for a number that is not finite."""
    return (json.dumps(_finite(summary), indent=2, ensure_ascii=False) + "\n").encode()


def _cells(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.string())
    if column.dtype.kind == "M":
        seconds = pa.array(column.to_numpy("datetime64[s]")).cast(pa.string())
        zone = "" if column.dt.tz is None else "Z"
        return pc.binary_join_element_wise(pc.replace_substring(seconds, " ", "T"), zone, "")
    rows, distinct = pd.factorize(column)
    text = pa.array(list(map(str, distinct.tolist())), pa.string())
    return _as_text(text).take(pa.array(rows, mask=rows < 0))


def _as_text(cells: pa.Array) -> pa.Array:
    starts = pc.is_in(pc.utf8_slice_codeunits(cells, 0, 1), pa.array(FORMULA_STARTS))
    # A plain negative number is no formula.
    formula = pc.and_not(starts, pc.match_substring_regex(cells, _NEGATIVE))
    cells = pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)
    quoted = pc.binary_join_element_wise('"', pc.replace_substring(cells, '"', '""'), '"', "")
    return pc.if_else(pc.match_substring_regex(cells, _NEEDS_QUOTES), quoted, cells)


def _finite(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {name: _finite(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
