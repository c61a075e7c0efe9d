"""Read small NetCDF files from memory.

A year of occultations is some 100,000 files, and a general library spends most of its time on the
parts of each that are never used.
"""

import math
from abc import ABC, abstractmethod
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from earthfit.arrays import Floats
from earthfit.io.units import convert

Attribute = str | NDArray[Any] | None

_TYPES = {
    number: np.dtype(code)
    for number, code in enumerate(["i1", "S1", ">i2", ">i4", ">f4", ">f8"], 1)
}
_SIZES = {number: dtype.itemsize for number, dtype in _TYPES.items()}
_TEXT = 2
_HEADER_WORDS = 2**14
_MOST_VALUES = 2**27


class NetCDF(ABC):
    """The variables and attributes of one file. Damage raises what `DAMAGE` lists."""

    DAMAGE = (ValueError, LookupError, TypeError, OSError, RuntimeError, OverflowError)

    @abstractmethod
    def __contains__(self, variable: str) -> bool: ...

    @abstractmethod
    def attribute(self, name: str, variable: str = "") -> Attribute:
        """Return an attribute of `variable`, or of the file; None if there is none."""

    @abstractmethod
    def stored(self, variable: str) -> NDArray[Any]:
        """Return a variable's values as they are stored."""

    def first(self, *variables: str) -> str:
        """Return the first of `variables` that the file holds, or an empty name."""
        for variable in variables:
            if variable in self:
                return variable
        return ""

    def text(self, name: str, variable: str = "") -> str:
        value = self.attribute(name, variable)
        return value.strip("\x00 ") if isinstance(value, str) else ""

    def number(self, name: str, variable: str = "") -> float:
        """Return an attribute's first number, even if it is stored as text; else NaN."""
        value = self.attribute(name, variable)
        if value is None:
            return math.nan
        try:
            return float(
                value.strip("\x00, ").split(",")[0] if isinstance(value, str) else value[0]
            )
        except (ValueError, IndexError):
            return math.nan

    def values(self, variable: str, unit: str = "", usual: str = "") -> Floats:
        """Unpack a variable, in `unit`. It is in the `usual` unit unless it states its own."""
        stored = self.stored(variable)
        values = stored.astype(np.float64)
        for name in ("_FillValue", "missing_value", "FillValue"):
            if not math.isnan(code := self.number(name, variable)):
                values[stored == code] = np.nan
        if not math.isnan(scale := self.number("scale_factor", variable)):
            values *= scale
        if not math.isnan(offset := self.number("add_offset", variable)):
            values += offset
        if unit:
            factor, shift = _conversion(self.text("units", variable) or usual or unit, unit)
            if (factor, shift) != (1, 0):
                values *= factor
                values += shift
        return values


class Classic(NetCDF):
    """The classic and 64-bit offset formats, whose header is a run of big-endian words."""

    def __init__(self, data: bytes) -> None:
        if data[3] not in (1, 2):
            raise ValueError("CDF-5 is not read; convert it with nccopy -k classic")
        header = np.frombuffer(data, ">u4", min(len(data) // 4, _HEADER_WORDS))
        self._data, self._words = data, header.astype(np.uint32).data
        words, lengths, at = self._words, [], 4
        for _ in range(words[3]):
            at += 2 + (words[at] + 3) // 4
            lengths.append(words[at - 1])
        self._attributes: dict[str, dict[bytes, int]] = {}
        self._attributes[""], at = self._list_attributes(at)
        self._layouts: dict[str, tuple[list[int], int, int]] = {}
        self._list_variables(at, lengths)

    def __contains__(self, variable: str) -> bool:
        return variable in self._layouts

    def attribute(self, name: str, variable: str = "") -> Attribute:
        at = self._attributes[variable].get(name.encode())
        if at is None:
            return None
        kind, count, start = self._words[at], self._words[at + 1], 4 * at + 8
        if kind == _TEXT:
            return self._data[start : start + count].decode(errors="replace")
        return np.frombuffer(self._data, _TYPES[kind], count, start)

    def stored(self, variable: str) -> NDArray[Any]:
        shape, kind, start = self._layouts[variable]
        if not shape or shape[0]:
            return np.ndarray(shape, _TYPES[kind], self._data, start)
        # The records of all variables along the unlimited dimension take turns.
        first = np.ndarray(shape[1:], _TYPES[kind], self._data, start)
        shape, strides = [self._words[1], *shape[1:]], (self._record_size, *first.strides)
        return np.ndarray(shape, _TYPES[kind], self._data, start, strides)

    def _list_attributes(self, at: int) -> tuple[dict[bytes, int], int]:
        """Return the word at which each attribute's type stands, and the word after the list."""
        data, words, found = self._data, self._words, {}
        at += 2
        for _ in range(words[at - 1]):
            length, start = words[at], 4 * at + 4
            at += (length + 7) // 4
            found[data[start : start + length]] = at
            at += (words[at + 1] * _SIZES[words[at]] + 11) // 4
        return found, at

    def _list_variables(self, at: int, lengths: list[int]) -> None:
        words, wide, end, record_starts, record_sizes = self._words, self._data[3] == 2, 0, [], []
        at += 2
        for _ in range(words[at - 1]):
            name = self._data[4 * at + 4 : 4 * at + 4 + words[at]].decode()
            at += (words[at] + 7) // 4
            shape = [lengths[dimension] for dimension in words[at + 1 : at + 1 + words[at]]]
            self._attributes[name], at = self._list_attributes(at + 1 + len(shape))
            kind, size = words[at], words[at + 1]
            start = words[at + 2] << 32 | words[at + 3] if wide else words[at + 2]
            at += 3 + wide
            self._layouts[name] = shape, kind, start
            if shape and not shape[0]:
                record_starts.append(start)
                record_sizes.append(size)
            else:
                end = max(end, start + size)
        self._record_size = sum(record_sizes)
        if len(record_sizes) == 1:  # A lone record variable is not padded.
            shape, kind, _ = next(v for v in self._layouts.values() if v[0][:1] == [0])
            self._record_size = math.prod(shape[1:]) * _SIZES[kind]
        if record_starts:
            end = max(end, min(record_starts) + words[1] * self._record_size)
        if end > len(self._data) + 3:
            raise ValueError(f"it has {len(self._data):,} of its {end:,} bytes")


class HDF5(NetCDF):
    """NetCDF-4 and other HDF5 files. A variable in a group is named by its path.

    Types are named outright where they can be, since h5py takes longer to derive one than to read.
    """

    def __init__(self, data: bytes) -> None:
        import h5py

        self._h5a, self._h5d, self._h5s, self._h5t = h5py.h5a, h5py.h5d, h5py.h5s, h5py.h5t
        try:
            file = h5py.h5f.open_file_image(data)
        except ValueError as error:  # h5py says only "Not a file id".
            raise ValueError("it is cut short, or its header is broken") from error
        self._root = h5py.h5g.open(file, b"/")
        self._exists, self._opened = self._root.links.exists, {"": self._root}

    def __contains__(self, variable: str) -> bool:
        group, nested, _ = variable.rpartition("/")
        return (not nested or group in self) and self._exists(variable.encode())

    def attribute(self, name: str, variable: str = "") -> Attribute:
        owner, h5t = self._open(variable), self._h5t
        if not self._h5a.exists(owner, name.encode()):
            return None
        attribute = self._h5a.open(owner, name.encode())
        kind, count = attribute.get_type(), attribute.get_space().get_simple_extent_npoints()
        if not count:
            return None
        if not isinstance(kind, h5t.TypeStringID):
            attribute.read(numbers := np.empty(count), h5t.NATIVE_DOUBLE)
            return numbers
        if kind.is_variable_str():
            attribute.read(texts := np.empty(attribute.shape, kind.dtype))
            return b"".join(texts.flat).decode(errors="replace")
        attribute.read(letters := np.empty(count * kind.get_size(), np.uint8), kind)
        return letters.tobytes().partition(b"\0")[0].decode(errors="replace")

    def stored(self, variable: str) -> NDArray[Any]:
        dataset, everything = self._open(variable), self._h5s.ALL
        shape, kind = dataset.shape, dataset.get_type()
        if math.prod(shape) > _MOST_VALUES:
            raise ValueError(f"{variable} has more than {_MOST_VALUES:,} values, the limit")
        is_float = isinstance(kind, self._h5t.TypeFloatID) and kind.get_size() in (4, 8)
        values = np.empty(shape, f"f{kind.get_size()}" if is_float else kind.dtype)
        native = (self._h5t.NATIVE_FLOAT, self._h5t.NATIVE_DOUBLE)[values.itemsize > 4]
        dataset.read(everything, everything, values, native if is_float else None)
        return values

    def _open(self, variable: str) -> Any:
        if variable not in self._opened:
            self._opened[variable] = self._h5d.open(self._root, variable.encode())
        return self._opened[variable]


class Opened(NetCDF):
    """A file that xarray has opened, and perhaps decoded or cut down."""

    def __init__(self, data: Any) -> None:
        self._data = data

    def __contains__(self, variable: str) -> bool:
        return variable in self._data.variables

    def attribute(self, name: str, variable: str = "") -> Attribute:
        value = (self._variable(variable) if variable else self._data).attrs.get(name)
        return value if value is None or isinstance(value, str) else np.ravel(value)

    def stored(self, variable: str) -> NDArray[Any]:
        return self._variable(variable).to_numpy()

    def _variable(self, name: str) -> Any:
        from xarray.conventions import encode_cf_variable

        variable = self._data.variables[name]
        return encode_cf_variable(variable) if variable.dtype.kind in "mM" else variable


def open_netcdf(data: bytes) -> NetCDF:
    return Classic(data) if data.startswith(b"CDF") else HDF5(data)


@cache
def _conversion(spelling: str, unit: str) -> tuple[float, float]:
    zero, one = convert(np.array([0.0, 1.0]), spelling, unit).tolist()
    return round(one - zero, 12), zero
