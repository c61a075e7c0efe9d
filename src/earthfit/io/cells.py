"""Cut text, workbooks, Parquet files and data frames into rows of text cells."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from statistics import mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from earthfit.arrays import Integers
from earthfit.errors import InputError, UnrecognisedFileError
from earthfit.io.numbers import looks_numeric
from earthfit.io.sources import Source, is_workbook
from earthfit.io.text import decode

MAX_CELLS = 100_000_000
MAX_LINES = 20_000_000
MAX_COLUMNS = 100_000
SAMPLE_ROWS = 500
SPACES = " "

_TEXT = "text table"
_SAMPLE_CHARACTERS = 500_000
_BLOCK_CHARACTERS = 2**22
_CELLS_PER_CHUNK = 200_000
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+)')
# Fixed-width numbers touch when a minus sign takes the last free place: -99.90-99.90.
_TOUCHING = re.compile(r"(\.\d+)-")
_SPACED_DECIMAL_COMMAS = re.compile(r"[^,\s] +-?\d+,\d+(\s|$)")
_PADDING = " \t\u00a0\u3000\ufeff\u200b\x00\x1a"


@dataclass(frozen=True)
class Cells:
    """Rows of trimmed text, stored flat. Rows may differ in length, and none is empty.

    Attributes
    ----------
    starts, lengths
        Where each row lies in `text`. Empty cells at the end of a row count towards its length.
    lines
        Each row's line in the file.
    kind
        The format, in words.
    separator
        What parted the cells, if the source was text.
    headed
        The first row is known to hold the column names.
    units
        What an xarray object said of each column's unit.
    ends_abruptly
        The text stops without a line end.
    """

    name: str
    kind: str
    text: pa.Array
    starts: Integers
    lengths: Integers
    lines: Integers
    separator: str = ""
    headed: bool = False
    units: Sequence[str] = ()
    ends_abruptly: bool = False

    def __len__(self) -> int:
        return len(self.starts)

    def row(self, index: int) -> list[str]:
        return self.text.slice(self.starts[index], self.lengths[index]).to_pylist()

    def column(self, index: int) -> pa.Array:
        """Return one cell of each row, empty where the row is too short."""
        positions = pa.array(self.starts + index, mask=index >= self.lengths)
        return self.text.take(positions).fill_null("")

    def take(self, rows: Integers | slice) -> "Cells":
        return replace(
            self, starts=self.starts[rows], lengths=self.lengths[rows], lines=self.lines[rows]
        )

    def filled_lengths(self) -> Integers:
        """Return each row's length without the empty cells at its end."""
        filled = self.lengths.copy()
        rows = np.flatnonzero(filled)
        while len(rows):
            last = self.text.take(self.starts[rows] + filled[rows] - 1)
            rows = rows[pc.binary_length(last).to_numpy() == 0]
            filled[rows] -= 1
            rows = rows[filled[rows] > 0]
        return filled


def read_cells(source: Source) -> list[Cells]:
    """Read a file by its content. A workbook gives one result for each sheet in use."""
    if not source.data.strip():
        raise UnrecognisedFileError(f"{source.name} is empty.")
    if source.data.startswith(b"PAR1"):
        return [_parquet_cells(source)]
    if source.is_zip or source.data.startswith(b"\xd0\xcf\x11\xe0"):
        return _workbook_cells(source)
    return [text_cells(decode(source.data, source.name), source.name)]


def text_cells(text: str, name: str) -> Cells:
    """Cut delimited or space-separated text."""
    _check_size(max(text.count("\n"), text.count("\r")), name, MAX_LINES, "lines")
    # Some locales put a no-break space before the clock, or before PM.
    text = text.replace("\u00a0", " ").replace("\u202f", " ")
    sample = [
        line
        for line in islice(io.StringIO(text[:_SAMPLE_CHARACTERS], newline=None), SAMPLE_ROWS * 4)
        if line.strip() and not line.startswith("#")
    ]
    separator = _choose_separator(sample)
    if '"' in text:
        cells = _gather(_split(io.StringIO(text, newline=None), separator, name), name, _TEXT)
    else:
        cells = _split_unquoted(text, separator, name)
    return replace(cells, separator=separator, ends_abruptly=not text.endswith(("\n", "\r")))


def frame_cells(frame: pd.DataFrame, name: str, kind: str = "data frame") -> Cells:
    """Take a data frame's columns, and its index unless that only counts rows."""
    counts_rows = frame.index.name is None and frame.index.equals(pd.RangeIndex(len(frame)))
    if not counts_rows:
        frame = frame.reset_index(names=[n or "" for n in frame.index.names], allow_duplicates=True)
    _check_size(frame.size, name, MAX_CELLS, "cells")
    columns = [
        pa.concat_arrays([pa.array([str(label)], pa.large_string()), _column_text(column)])
        for label, column in frame.items()
    ]
    if not columns:
        raise UnrecognisedFileError(f"{name} is empty.")
    height, width = len(frame) + 1, len(columns)
    by_row = np.arange(height * width).reshape(width, height).T.ravel()
    text = pa.concat_arrays(columns).take(by_row)
    cells = _assemble(name, kind, [text], np.full(height, width), np.arange(height))
    stated = frame.attrs.get("units")
    units = [str(stated.get(name, "")) for name in frame] if isinstance(stated, dict) else []
    return replace(cells, headed=True, units=units)


def _column_text(column: pd.Series) -> pa.Array:
    if column.dtype.kind in "iuf":
        return pa.array(column).cast(pa.large_string()).fill_null("")
    text = pa.array(column.astype(str), pa.large_string()).fill_null("")
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text


def _parquet_cells(source: Source) -> Cells:
    from pyarrow import parquet

    try:
        file = parquet.ParquetFile(pa.BufferReader(source.data))
        size = file.metadata.num_rows * file.metadata.num_columns
        _check_size(size, source.name, MAX_CELLS, "cells")
        frame = file.read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{source.name} is a damaged Parquet file ({error}).") from error
    return frame_cells(frame, source.name, "Parquet")


def _workbook_cells(source: Source) -> list[Cells]:
    from python_calamine import CalamineError, CalamineWorkbook

    if source.is_zip and not is_workbook(source.zipped):
        raise UnrecognisedFileError(f"{source.name} is a zip, but not a workbook.")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(source.data))
        every = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
        sheets = [sheet for sheet in every if sheet.start]
    except CalamineError as error:
        raise InputError(f"{source.name} is a damaged workbook ({error}).") from error
    if not sheets:
        raise UnrecognisedFileError(f"{source.name} is empty.")
    return [
        _gather(
            _filled_rows(sheet.iter_rows()),
            source.name if len(sheets) == 1 else f"{source.name}/{sheet.name}",
            "workbook",
        )
        for sheet in sheets
    ]


def _filled_rows(rows: Iterable[Sequence[object]]) -> Iterator[tuple[int, list[str]]]:
    for number, row in enumerate(rows, start=1):
        if row.count("") < len(row):
            yield number, [_cell_text(cell) for cell in row]


def _cell_text(cell: object) -> str:
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _choose_separator(opening: Sequence[str]) -> str:
    """Pick, among the marks on most lines, one that the header has as often as the rows do.

    If that leaves a choice, take the one that leaves the most cells as numbers.
    """
    lines = opening[-SAMPLE_ROWS:]

    def splits_header(mark: str) -> bool:
        usual = mode(line.count(mark) for line in lines)
        alike = (line.split(mark) for line in opening[:30] if line.count(mark) == usual)
        return any(not any(cell.lstrip('"- ')[:1].isdigit() for cell in row) for row in alike)

    def numbers(separator: str) -> int:
        rows = (line.split(None if separator == SPACES else separator) for line in lines)
        return sum(looks_numeric(cell.strip('"\n \t')) for row in rows for cell in row)

    common = [mark for mark in "\t;|," if 2 * sum(mark in line for line in lines) > len(lines)]
    if not common:
        return SPACES
    best = common[0]
    if len(common) > 1:
        best = max(common, key=lambda mark: (splits_header(mark), numbers(mark)))
    # The commas of a spaced table may be decimal marks.
    spaced = sum(bool(_SPACED_DECIMAL_COMMAS.search(line)) for line in lines)
    if best == "," and 2 * spaced > len(lines):
        return max([",", SPACES], key=numbers)
    return best


def _split_unquoted(text: str, separator: str, name: str) -> Cells:
    """Cut all lines at once, which is possible where no cell can hold the separator."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    size = text.count("\n") + (0 if separator == SPACES else text.count(separator))
    _check_size(size, name, MAX_CELLS, "cells")
    chunks, lengths, start, size = [], [], 0, 0
    # In blocks, since cutting needs several copies of the text.
    while start <= len(text):
        end = text.find("\n", start + _BLOCK_CHARACTERS)
        end = len(text) if end < 0 else end
        lines = pc.split_pattern(pa.array([text[start:end]], pa.large_string()), "\n").flatten()
        if separator == SPACES:
            parted = pc.replace_substring_regex(lines, _TOUCHING.pattern, r"\1 -")
            size += pc.sum(pc.count_substring_regex(parted, r"\S+")).as_py()
            _check_size(size, name, MAX_CELLS, "cells")
            rows = pc.utf8_split_whitespace(pc.utf8_trim_whitespace(parted))
        else:
            rows = pc.split_pattern(lines, separator)
        chunks.append(rows.flatten())
        lengths.append(pc.list_value_length(rows).to_numpy())
        start = end + 1
    every = np.concatenate(lengths, dtype=np.int64)
    return _assemble(name, _TEXT, chunks, every, np.arange(1, len(every) + 1))


def _split(lines: Iterable[str], separator: str, name: str) -> Iterator[tuple[int, list[str]]]:
    if separator == SPACES:
        for number, line in enumerate(lines, start=1):
            yield number, _split_at_spaces(line)
        return
    # A stray quote in a comment must not swallow the lines below it.
    safe = (line.replace('"', "") if line.startswith("#") else line for line in lines)
    reader = csv.reader(safe, delimiter=separator, skipinitialspace=True)
    start = 1
    try:
        for row in reader:
            if reader.line_num - start > 20:
                raise csv.Error("a quotation mark is never closed")
            yield start, row
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{name}, line {start}: cannot be cut into cells ({error}). Check its quotation marks."
        ) from error


def _split_at_spaces(line: str) -> list[str]:
    line = _TOUCHING.sub(r"\1 -", line)
    if '"' in line:
        return [quoted or bare for quoted, bare in _SPACED_CELL.findall(line)]
    return line.split()


def _gather(rows: Iterable[tuple[int, list[str]]], name: str, kind: str) -> Cells:
    chunks, lines, lengths, pending, count = [], [], [], [], 0
    for line, row in rows:
        lines.append(line)
        lengths.append(len(row))
        pending += row
        if len(pending) > _CELLS_PER_CHUNK:
            count += len(pending)
            _check_size(count, name, MAX_CELLS, "cells")
            chunks.append(pa.array(pending, pa.large_string()))
            pending = []
    chunks.append(pa.array(pending, pa.large_string()))
    return _assemble(name, kind, chunks, np.array(lengths, np.int64), np.array(lines, np.int64))


def _assemble(
    name: str, kind: str, chunks: list[pa.Array], lengths: Integers, lines: Integers
) -> Cells:
    _check_size(lengths.max(initial=0), name, MAX_COLUMNS, "columns")
    for place, chunk in enumerate(chunks):
        chunks[place] = pc.utf8_trim(chunk, _PADDING)
    cells = Cells(
        name, kind, pa.concat_arrays(chunks), np.cumsum(lengths) - lengths, lengths, lines
    )
    return cells.take(np.flatnonzero(cells.filled_lengths()))


def _check_size(count: int, name: str, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(f"{name} has more than {limit:,} {what}, the limit. Split it.")
