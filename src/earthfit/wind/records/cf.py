"""Describe the variables and the coordinates of a result as CF asks."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from cf_units import Unit, suppress_errors

from earthfit.io.units import is_convertible
from earthfit.wind.records.places import Places

_AXIS_ATTRIBUTES = {
    "latitude": {"standard_name": "latitude", "units": "degrees_north"},
    "longitude": {"standard_name": "longitude", "units": "degrees_east"},
}


def on_places(
    arrays: Mapping[str, xr.Variable], labels: Mapping[str, Any], places: Places
) -> xr.Dataset:
    """Make a dataset whose coordinates are described as CF asks."""
    coords = {
        name: xr.Variable(name, np.array(v, str), {"long_name": name}) for name, v in labels.items()
    }
    for name, own in places.frame.coords.items():
        kept = {
            key: own.attrs[key] for key in ("standard_name", "units", "axis") if key in own.attrs
        }
        attributes = {"long_name": str(name), **_AXIS_ATTRIBUTES.get(str(name), kept)}
        values = own.to_numpy().astype(float) if own.dtype.kind in "iu" else own.to_numpy()
        coords[str(name)] = xr.Variable(own.dims, values, attributes)
    return xr.Dataset(arrays, coords)


def described(long_name: str, unit: str) -> dict[str, str]:
    """Return a variable's attributes. A unit that CF does not know goes into its long name."""
    try:
        with suppress_errors():
            known = bool(unit) and is_convertible(unit, str(Unit(unit)))
            known = known and is_convertible(unit, Unit(unit).definition)
    except ValueError:
        known = False
    if known:
        return {"long_name": long_name, "units": unit}
    return {"long_name": f"{long_name} ({unit})" if unit else long_name}
