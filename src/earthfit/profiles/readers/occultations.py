"""The NetCDF layouts of the centres that process radio occultations."""

import math
import re
from datetime import UTC

import numpy as np

from earthfit.arrays import Floats
from earthfit.errors import UnrecognisedFileError
from earthfit.geography import signed
from earthfit.profiles.readers.netcdf import NetCDF
from earthfit.profiles.readers.profile import (
    GPS_EPOCH,
    Profile,
    calendar_seconds,
    event_name,
    gps_to_utc,
)

FY3 = "FY-3 GNOS"

_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_FY3_NAME = re.compile(
    r"(?P<satellite>FY3[A-Z])_GNOS[^/\\]*?_(?P<time>\d{8}_\d{4})_(?P<transmitter>[A-Z]+\d\d)?[^/\\]*$",
    re.IGNORECASE,
)
# These have a wetPrf's variables and the occultation's stamp, so only the name tells them apart.
_CDAAC_COMPARISON = re.compile(r"(ech|ecm|era|gfs|avn|ncp|son)Prf(?=_[^/\\]*$)")
_REFRACTIVITY = 77.6
"""Of dry air, in N-units K / hPa."""

_GAS_CONSTANT = 287.06
# Not nominal; phase, bending, refractivity or retrieval failed; a background; flags missing.
_ROPP_FAULTS = sum(1 << bit for bit in (0, 3, 4, 5, 6, 14, 15))


def read_occultations(file: NetCDF, name: str, prefer_dry: bool) -> list[Profile] | None:
    """Read a file by its content. One with both temperatures gives the moist one unless
    `prefer_dry`. Return None if it has no centre's layout.
    """
    if "MSL_alt" in file and "Temp" in file:
        if other := _CDAAC_COMPARISON.search(name):
            raise UnrecognisedFileError(
                f"{name} holds a model's or a radiosonde's profile ({other[0]}), which "
                "CDAAC provides beside an occultation. Use atmPrf, wetPrf or wetPf2 files."
            )
        named = _FY3_NAME.search(name)
        if named or _is_fy3(file):
            return [_fy3(file, named)]
        return [_cdaac(file, prefer_dry)]
    if "refTime" in file or "reference_latitude" in file:
        return [_aws(file, name)]
    if "occ_id" in file and file.first("dry_temp", "temp"):
        return _ropp(file, prefer_dry)
    if _is_wegener(file):
        return _wegener(file, prefer_dry)
    return None


def require_places(file: NetCDF, name: str) -> None:
    """Refuse a file of no centre's layout that cannot be read as a table either."""
    if "ELEC_dens" in file:
        raise UnrecognisedFileError(
            f"{name} is an ionospheric profile (ionPrf) of electron density, and has no "
            "temperature. Use atmPrf, wetPrf or wetPf2 files."
        )
    has_time = file.first("time", "Time", "valid_time")
    if not (has_time and file.first("latitude", "lat", "Latitude", "Lat")):
        raise UnrecognisedFileError(
            f"{name} has no temperature profile in a layout that earthfit knows (FY-3 GNOS L2, "
            "CDAAC, the AWS registry, ROPP or Wegener Center), and no variables named time and "
            "latitude."
        )


def _is_fy3(file: NetCDF) -> bool:
    if file.attribute("bad") is not None and file.attribute("qc") is None:
        return False
    marked = any(file.attribute(name) is not None for name in ("qc", "satName", "Satellite Name"))
    return marked or bool(file.first("Shum", "Dens", "Opt_Impact_parm"))


def _fy3(file: NetCDF, named: re.Match[str] | None) -> Profile:
    time = calendar_seconds(*map(file.number, _CALENDAR))
    if math.isnan(time) and named:
        year, rest = named["time"][:4], re.findall(r"\d\d", named["time"][4:])
        time = calendar_seconds(int(year), *map(int, rest), 0)
    latitude, longitude = file.number("lat"), file.number("lon")
    if named and named["transmitter"]:
        name = "_".join(named.groups()).upper()
    else:
        name = event_name("FY3", time, latitude, longitude)
    moist = "Shum" in file
    return Profile(
        name,
        f"{FY3} {'moist' if moist else 'dry'}",
        "moist" if moist else "dry",
        time,
        latitude,
        longitude,
        file.values("Pres", "hPa"),
        file.values("Temp", "K"),
        file.values("MSL_alt", "m", "km"),
        _track(file, file.first("Lat", "lat"), file.first("Lon", "lon")),
        flagged=file.number("qc") < 100,
    )


def _cdaac(file: NetCDF, prefer_dry: bool) -> Profile:
    time, latitude, longitude = gps_to_utc(_cdaac_clock(file)), *map(file.number, ("lat", "lon"))
    product = "wetPf2" if file.first("sph", "temp_dry") else "wetPrf" if "Vp" in file else "atmPrf"
    takes_dry = prefer_dry and "temp_dry" in file and "pres_dry" in file
    return Profile(
        file.text("fileStamp") or event_name("CDAAC", time, latitude, longitude),
        f"CDAAC {product}",
        "dry" if takes_dry or product == "atmPrf" else "moist",
        time,
        latitude,
        longitude,
        file.values("pres_dry" if takes_dry else "Pres", "hPa"),
        file.values("temp_dry" if takes_dry else "Temp", "K", "degC"),
        file.values("MSL_alt", "m", "km"),
        _track(file, file.first("Lat", "lat"), file.first("Lon", "lon")),
        flagged=abs(file.number("bad")) > 0,
    )


def _cdaac_clock(file: NetCDF) -> float:
    """Return the start in GPS time, which each product and version states in its own way."""
    if (start := file.number("start_time")) > 0:
        return GPS_EPOCH + start
    if dated := re.fullmatch(r"(\d+)-(\d+)-(\d+)_(\d+):(\d+):(\d+\.?\d*)", file.text("date")):
        return calendar_seconds(*map(float, dated.groups()))
    return calendar_seconds(*map(file.number, _CALENDAR))


def _aws(file: NetCDF, name: str) -> Profile:
    group = "post_Abel/" if "post_Abel" in file else ""
    if dry_pressure := file.first("dryPressure", f"{group}dry_pressure"):
        pressure = file.values(dry_pressure, "hPa", "Pa")
        temperature = _REFRACTIVITY * pressure / file.values(f"{group}refractivity")
    elif "temperature" in file:
        pressure, temperature = (
            file.values("pressure", "hPa", "Pa"),
            file.values("temperature", "K"),
        )
    else:
        raise UnrecognisedFileError(f"{name} has no temperature. Use level 2a or 2b files.")
    gps, latitude, longitude = (
        file.values(file.first(*names)).item()
        for names in [
            ("refTime", "time"),
            ("refLatitude", "reference_latitude"),
            ("refLongitude", "reference_longitude"),
        ]
    )
    # Whatever its units say, the time counts GPS seconds.
    time = gps_to_utc(gps + GPS_EPOCH)
    bad = file.values(f"{group}quality") == 0 if f"{group}quality" in file else np.zeros(1, bool)
    return Profile(
        _aws_event(file, time, latitude, longitude),
        f"AWS registry level {'2a' if dry_pressure else '2b'}",
        "dry" if dry_pressure else "moist",
        time,
        latitude,
        longitude,
        pressure,
        temperature if bad.all() else np.where(bad, np.nan, temperature),
        _optional(file, f"{group}altitude", "m", pressure),
        _track(file, file.first(f"{group}latitude"), file.first(f"{group}longitude")),
        flagged=bool(bad.all()),
    )


def _aws_event(file: NetCDF, time: float, latitude: float, longitude: float) -> str:
    receiver = file.text("receiver") or file.text("leo")
    transmitter = file.text("transmitter") or file.text("occGnss")
    minute = [file.number(field) for field in _CALENDAR[:5]]
    if receiver and transmitter and math.isfinite(sum(minute)):
        # As the registry names an event, whichever centre processed it.
        return f"{receiver}-{transmitter}-{''.join(f'{field:02.0f}' for field in minute)}"
    return event_name(f"{receiver}{transmitter}" or "AWS", time, latitude, longitude)


def _ropp(file: NetCDF, prefer_dry: bool) -> list[Profile]:
    def valid(variable: str, unit: str = "") -> Floats:
        stored, limits = file.stored(variable), file.attribute("valid_range", variable)
        low, high = limits if isinstance(limits, np.ndarray) else (-np.inf, np.inf)
        known = (stored >= low) & (stored <= high) & (stored != file.number("_FillValue"))
        return np.where(known, file.values(variable, unit), np.nan)

    moist = "temp" in file and "press" in file and np.isfinite(valid("temp")).any()
    dry = "dry_temp" in file and (prefer_dry or not moist)
    temperature = valid("dry_temp" if dry else "temp", "K")
    pressure = valid("refrac") * temperature / _REFRACTIVITY if dry else valid("press", "hPa")
    altitude = file.first("alt_refrac" if dry else "geop")
    height = valid(altitude) if altitude else np.full(pressure.shape, np.nan)
    tracks: list[tuple[Floats, Floats] | None] = [None] * len(pressure)
    if all(name in file for name in ("lat_tp", "lon_tp", "impact", "roc", "undulation")):
        # Tangent points come by impact parameter, which is a level's radius times its index.
        radius = height + (valid("roc") + np.nan_to_num(valid("undulation")))[:, None]
        impact = radius * (1 + 1e-6 * _REFRACTIVITY * pressure / temperature)
        tracks = list(map(_along_rays, impact, valid("impact"), valid("lat_tp"), valid("lon_tp")))
    # The calendar's fields are UTC, whereas the seconds since 2000 include leap seconds.
    times = list(map(calendar_seconds, *map(valid, _CALENDAR)))
    latitudes, longitudes = valid("lat"), valid("lon")
    flags = file.stored("pcd").astype(np.int64) if "pcd" in file else np.zeros(len(times), int)
    return [
        Profile(
            identifier.tobytes().decode(errors="replace").strip("\x00 ")
            or event_name("ROPP", times[event], latitudes[event], longitudes[event]),
            f"ROPP {'dry' if dry else 'moist'}",
            "dry" if dry else "moist",
            times[event],
            latitudes[event],
            longitudes[event],
            pressure[event],
            temperature[event],
            height[event],
            tracks[event],
            flagged=bool(flags[event] & _ROPP_FAULTS),
        )
        for event, identifier in enumerate(file.stored("occ_id"))
    ]


def _along_rays(
    wanted: Floats, impact: Floats, latitude: Floats, longitude: Floats
) -> tuple[Floats, Floats] | None:
    known = np.flatnonzero(np.isfinite(impact + latitude + longitude))
    if not len(known):
        return None
    rays = known[np.argsort(impact[known])]
    unwrapped = np.unwrap(longitude[rays], period=360)
    return (
        np.interp(wanted, impact[rays], latitude[rays]),
        signed(np.interp(wanted, impact[rays], unwrapped)),
    )


def _is_wegener(file: NetCDF) -> bool:
    placed = all(name in file for name in ("time", "latitude", "longitude", "altitude"))
    measured = file.first("temperature", "dry_temperature")
    marked = file.first("qc_total", "density", "dry_temperature", "refractivity")
    return bool(placed and measured and marked and file.stored(measured).ndim == 2)


def _wegener(file: NetCDF, prefer_dry: bool) -> list[Profile]:
    import cftime

    dry = "dry_temperature" in file and (prefer_dry or "temperature" not in file)
    prefix = "dry_" if dry else ""
    temperature = file.values(f"{prefix}temperature", "K")
    if f"{prefix}pressure" in file:
        pressure = file.values(f"{prefix}pressure", "hPa", "Pa")
    elif dry and "refractivity" in file:
        pressure = file.values("refractivity") * temperature / _REFRACTIVITY
    else:
        moist = not dry and "specific_humidity" in file
        humidity = np.nan_to_num(file.values("specific_humidity", "1")) if moist else 0
        density = file.values(f"{prefix}density", "kg m-3")
        pressure = density * _GAS_CONSTANT * temperature * (1 + 0.608 * humidity) / 100
    origin, later = cftime.num2pydate([0, 1], file.text("units", "time"))
    step = (later - origin).total_seconds()
    times = origin.replace(tzinfo=UTC).timestamp() + step * file.values("time")
    places = zip(times, file.values("latitude"), file.values("longitude"), strict=True)
    height = np.broadcast_to(file.values("altitude", "m"), temperature.shape)
    flags = file.stored("qc_total") if "qc_total" in file else np.zeros(len(times))
    receiver = file.text("receiver_id") or "WEGC"
    return [
        Profile(
            event_name(receiver, *place),
            "Wegener Center OPS" + " dry" * dry,
            "dry" if dry else "moist",
            *place,
            pressure[event],
            temperature[event],
            height[event],
            flagged=bool(flags[event]),
        )
        for event, place in enumerate(places)
    ]


def _track(file: NetCDF, latitude: str, longitude: str) -> tuple[Floats, Floats] | None:
    return (file.values(latitude), file.values(longitude)) if latitude and longitude else None


def _optional(file: NetCDF, variable: str, unit: str, like: Floats) -> Floats:
    return file.values(variable, unit) if variable in file else np.full(like.shape, np.nan)
