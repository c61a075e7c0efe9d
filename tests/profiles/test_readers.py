"""Each layout is written here from its description, around one known profile."""

import gzip
import io
import os
import signal
import tarfile

import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st

from earthfit.errors import InputError
from earthfit.profiles import collocate, inspect
from earthfit.profiles.levels import to_levels
from earthfit.profiles.readers import collector, processes
from earthfit.profiles.readers.netcdf import open_netcdf
from earthfit.profiles.simulate import simulated_reference

HPA = np.array([300.0, 200, 100, 50])
KELVIN = 220 + 10 * np.log(HPA / 150)
METRES = 14_000 - 7000 * np.log(HPA / 150)
NORTH = 10 + np.log(HPA / 150)
EAST = (179.9 + np.log(HPA / 150) + 180) % 360 - 180
REFRACTIVITY = 77.6 * HPA / KELVIN
TIME = pd.Timestamp("2021-01-01 12:00:00Z")
GPS = (TIME - pd.Timestamp("1980-01-06", tz="UTC")).total_seconds() + 18
CALENDAR = {"year": 2021, "month": 1, "day": 1, "hour": 12, "minute": 0, "second": 0}
FY3 = "FY3D_GNOSX_GBAL_L2_{}_MLT_NUL_20210101_1200_G13XX_MS.NC"


def netcdf(variables, container="NETCDF3_CLASSIC", **attributes):
    """`variables` holds values, or values and a unit, by name."""
    file = netCDF4.Dataset("memory", "w", format=container, memory=1)
    file.setncatts(attributes)
    for name, given_as in variables.items():
        values, unit = given_as if isinstance(given_as, tuple) else (given_as, None)
        values = np.asarray(values)
        values = values if values.dtype.kind == "S" else values.astype(float)
        for size in set(values.shape) - {len(d) for d in file.dimensions.values()}:
            file.createDimension(f"n{size}", size)
        stored = file.createVariable(name, values.dtype, [f"n{size}" for size in values.shape])
        stored[...] = values
        if unit:
            stored.units = unit
    return bytes(file.close())


def cdaac(stamp="C001.G01", *, bad="0", warmer=0, container="NETCDF3_CLASSIC", **more):
    variables = {
        "MSL_alt": (METRES / 1000, "km"),
        "Temp": (KELVIN + warmer - 273.15, "C"),
        "Pres": (HPA, "mb"),
        **({"lat": NORTH, "lon": EAST} if "sph" in more else {"Lat": NORTH, "Lon": EAST}),
    }
    place = {"lat": "11.0,", "lon": "179.0,"}
    return netcdf(variables | more, container, fileStamp=stamp, bad=bad, start_time=GPS, **place)


def wetpf2():
    return cdaac(Vp=HPA * 0, sph=HPA * 0, temp_dry=(KELVIN - 274.15, "C"), pres_dry=(HPA, "mb"))


def fy3(moist=False, qc="100", container="NETCDF4"):
    variables = {"MSL_alt": METRES / 1000, "Temp": KELVIN, "Pres": HPA}
    own = CALENDAR if moist else {"qc": qc}
    variables["Shum" if moist else "Dens"] = HPA * 0
    return netcdf(variables, container, lat=10.0, lon=179.9, **own)


def aws(version, dry, quality=1):
    group = "post_Abel/" if version == 2 and dry else ""
    names = ["refTime", "refLatitude", "refLongitude", "dryPressure"]
    if version == 2:
        names = ["time", "reference_latitude", "reference_longitude", "dry_pressure"]
    levels = {"altitude": (METRES, "m"), "quality": HPA * 0 + quality}
    if dry:
        levels |= {names[3]: (100 * HPA, "Pa"), "refractivity": REFRACTIVITY}
        levels |= {"latitude": NORTH, "longitude": EAST}
    else:
        levels |= {"pressure": (100 * HPA, "Pa"), "temperature": (KELVIN, "K")}
    clock = (GPS, "seconds since 1980-01-06 00:00:00 UTC")
    event = dict(zip(names, [clock, 10, 179.9], strict=False))
    return netcdf(event | {group + name: v for name, v in levels.items()}, "NETCDF4")


def ropp(moist=False, pcd=130):
    event = CALENDAR | {"lat": 10, "lon": 179.9, "pcd": pcd}
    event |= {"occ_id": np.frombuffer(b"OC_1_UCAR", "S1"), "alt_refrac": METRES}
    event |= {"refrac": REFRACTIVITY, "dry_temp": KELVIN - moist}
    if moist:
        event |= {"temp": KELVIN, "press": HPA, "geop": METRES}
    return netcdf({name: [values] for name, values in event.items()})


def wegener(qc=0, **more):
    density = 100 * HPA / (287.06 * KELVIN * (1 + 0.608 * 0.01))
    variables = {
        "time": ([12], "hours since 2021-01-01"),
        "latitude": [10],
        "longitude": [179.9],
        "qc_total": [qc],
        "altitude": (METRES, "m"),
        "temperature": ([KELVIN], "K"),
        "density": ([density], "kg m-3"),
        "specific_humidity": ([HPA * 0 + 0.01], "kg kg-1"),
    }
    return netcdf(variables | more, "NETCDF4")


def igra(hour=12, release=1115):
    lines = [f"#XXM00000001 2021 01 01 {hour:2} {release:4}    4 {'':17}  100000  1799000"]
    for hpa, metres, kelvin in zip(HPA, METRES, KELVIN, strict=True):
        lines.append(f"10 -9999 {100 * hpa:6.0f}B{metres:5.0f}B{10 * kelvin - 2731.5:5.0f}B-9999")
    return "\n".join([*lines, "30 -9999  -9999 15000 -9999 -9999", ""]).encode()


def jpl():
    lines = [
        "ShortName = GPS-OCC-L2",
        "DataSetID = 20210101_1200co1_g72_2p6",
        "RangeBeginningDate = 2021-01-01",
        "RangeBeginningTime = 12:00:00.0",
        'Fields(68) = { "Height", "Lat", "Lon", "Temperature", "Pressure" }',
    ]
    for row in zip(METRES / 1000, NORTH, EAST, KELVIN, HPA, strict=True):
        lines += ["\t".join(map(str, [68, *row])), "82\t10\t10\t10\t300\t150"]
    return "\n".join(lines).encode()


def tar(members):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return content.getvalue()


LAYOUTS = {
    "atmPrf": (cdaac, "dry", True),
    "atmPrf as NetCDF-4": (lambda: cdaac(container="NETCDF4"), "dry", True),
    "atmPrf as 64-bit offset": (lambda: cdaac(container="NETCDF3_64BIT_OFFSET"), "dry", True),
    "atmPrf.gz": (lambda: gzip.compress(cdaac()), "dry", True),
    "wetPrf": (lambda: cdaac(Vp=HPA * 0), "moist", True),
    "wetPf2": (wetpf2, "moist", False),
    FY3.format("ATP"): (fy3, "dry", False),
    FY3.format("ATP").lower(): (lambda: fy3(qc=100, container="NETCDF3_CLASSIC"), "dry", False),
    FY3.format("WAP"): (lambda: fy3(moist=True), "moist", False),
    "renamed WAP": (lambda: fy3(moist=True), "moist", False),
    "AWS 1.1 refractivity": (lambda: aws(1, dry=True), "dry", False),
    "AWS 1.1 atmospheric": (lambda: aws(1, dry=False), "moist", False),
    "AWS 1.1 with its quality unwritten": (lambda: aws(1, True, 9.96921e36), "dry", False),
    "AWS 2.0 level 2a": (lambda: aws(2, dry=True), "dry", False),
    "AWS 2.0 level 2b": (lambda: aws(2, dry=False), "moist", False),
    "ROPP dry": (ropp, "dry", True),
    "ROPP moist": (lambda: ropp(moist=True), "moist", False),
    "Wegener": (wegener, "moist", True),
    "IGRA": (igra, "sonde", True),
    "IGRA without an hour": (lambda: igra(99, 1299).replace(b"\n", b"\r\n"), "sonde", True),
    "JPL": (jpl, "moist", True),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_gives_the_same_profile(write, name):
    make, kind, tried = LAYOUTS[name]
    found = inspect(write(name, make()), level=150)
    (row,) = found.table.itertuples()
    assert (row.time, row.kind) == (TIME, kind)
    assert row.temperature == pytest.approx(220, abs=0.05 if kind == "sonde" else 1e-4)
    assert row.height == pytest.approx(14_000, abs=0.5)
    # The track crosses the date line between the two neighbouring levels.
    assert (row.latitude, row.longitude) == pytest.approx((10, 179.9))
    assert any("not tested on a real file" in line for line in found.assumptions) != tried


@pytest.mark.parametrize(
    "make",
    [
        wetpf2,
        lambda: ropp(moist=True),
        lambda: wegener(dry_temperature=[KELVIN - 1], refractivity=[77.6 * HPA / (KELVIN - 1)]),
    ],
)
def test_a_file_with_both_kinds_gives_the_one_asked_for(write, make):
    (row,) = inspect(write("both", make()), level=150, kind="dry", max_gap=3).table.itertuples()
    assert (row.kind, row.temperature) == ("dry", pytest.approx(219, abs=0.05))


@pytest.mark.parametrize(
    "make",
    [
        lambda: cdaac(bad="1"),
        lambda: fy3(qc="50"),
        lambda: aws(1, dry=False, quality=0),
        lambda: ropp(pcd=131),
        lambda: ropp(pcd=2**14),
        lambda: wegener(qc=2),
    ],
)
def test_flagged_profiles_are_left_out_unless_asked_for(write, make):
    path = write(FY3.format("ATP") if b"Dens" in make() else "profile", make())
    assert list(inspect(path).contents["reason"]) == ["flagged as bad"]
    assert len(inspect(path, quality_checks=False).table) == len(HPA)


def test_the_flag_of_a_dry_fy3_file_also_holds_for_the_moist_one(write):
    paths = [write(FY3.format("ATP"), fy3(qc="0")), write(FY3.format("WAP"), fy3(moist=True))]
    assert list(inspect(paths).contents["reason"]) == ["flagged as bad"] * 2


def test_duplicates_go_by_event_and_the_latest_version_counts(write, tmp_path):
    write("z/atmPrf_A_2013.3520_nc", cdaac("A"))
    write("a/atmPrf_A_2021.0390_nc", cdaac("A", warmer=1))
    write("a/atmPrf_B_2013.3520_nc", cdaac("B"))
    found = inspect(tmp_path, level=150)
    assert found.table.set_index("profile")["temperature"].to_dict() == {"A": 221, "B": 220}
    assert sorted(found.contents["reason"]) == ["", "", "duplicate"]


def test_a_models_profile_from_cdaac_is_no_observation(write, tmp_path):
    write("echPrf_2021/wetPrf_A_nc", cdaac("A", Vp=HPA * 0))
    write("echPrf_2021/echPrf_B_nc", cdaac("B", Vp=HPA * 0))
    found = inspect(tmp_path)
    assert list(found.contents.index) == ["A"]
    assert "a model's" in found.overview["Unread"]


def test_cdaac_may_give_the_time_as_text(write):
    variables = {"MSL_alt": METRES / 1000, "Temp": KELVIN - 273.15, "Pres": HPA, "sph": HPA * 0}
    content = netcdf(variables, date="2021-01-01_12:00:18.0000", lat=" 10.0", lon="20.0")
    assert list(inspect(write("wetPf2", content)).contents["time"]) == [TIME]


def test_hdf5_attributes_of_any_type_are_read(tmp_path):
    stored = {"empty": h5py.Empty("f4"), "free": "é", "fixed": np.bytes_("ab"), "pair": [1, 2]}
    with h5py.File(tmp_path / "f", "w") as file:
        file.attrs.update(stored)
        file["v"] = np.array([1.5, -99.9], ">f4")
        file["v"].attrs["missing_value"] = -99.9
    ours = open_netcdf((tmp_path / "f").read_bytes())
    assert [ours.attribute(name) for name in stored][:3] == [None, "é", "ab"]
    assert list(ours.attribute("pair")) == [1, 2]
    np.testing.assert_array_equal(ours.values("v"), [1.5, np.nan])


def test_other_processes_read_what_this_one_does(write, tmp_path, monkeypatch):
    for name in "ABCD":
        write(f"{name}_nc", cdaac(name, container="NETCDF4")[: 3000 if name == "C" else None])
    write("E.csv", "time,lat,lon,p,T\n2021-01-01 12:00,0,0,150,220\n")
    monkeypatch.chdir(tmp_path)
    here, ours = inspect(".", level=150), signal.getsignal(signal.SIGINT)
    monkeypatch.setattr(processes, "_SECONDS_TO_JUDGE", 0)
    monkeypatch.setattr(processes, "_SECONDS_TO_START", 1e-9)
    assert len(set(processes.in_order(lambda _: os.getpid(), range(4), jobs=2))) > 1
    monkeypatch.setattr(processes, "usable_cores", lambda: 2)
    elsewhere = inspect(".", level=150)
    assert (len(here.table), len(here.skipped)) == (4, 1)
    pd.testing.assert_frame_equal(elsewhere.table, here.table)
    pd.testing.assert_frame_equal(elsewhere.skipped, here.skipped)
    assert "cut short" in here.skipped["detail"][0]
    *_, theirs = processes.in_order(signal.getsignal, [signal.SIGINT] * 4, jobs=2)
    assert (theirs, signal.getsignal(signal.SIGINT)) == (signal.SIG_IGN, ours)


def test_dry_and_moist_are_never_pooled(write):
    paths = [write("dry", cdaac()), write("moist", cdaac(Vp=HPA * 0, warmer=1))]
    reference = simulated_reference(days=1)
    with pytest.raises(InputError, match="--kind dry or --kind moist"):
        collocate(paths, reference)
    result = collocate(paths, reference, kind="moist", level=150)
    assert list(result.pairs["temperature"]) == [221]
    assert result.summary["dropped"]["profiles"] == {"another kind of temperature": 1}


@pytest.mark.parametrize("packed", [False, True])
def test_damaged_files_are_skipped_counted_and_named(write, tmp_path, packed):
    files = {
        "a_nc": cdaac("A"),
        "cut_nc": cdaac("C")[:500],
        "cut4_nc": cdaac("D", container="NETCDF4")[:3000],
        "empty_nc": b"",
        "page_nc": b"<html>401 Unauthorized</html>",
        "README.md": b"# Notes",
        "z_nc": cdaac("Z"),
    }
    for name, content in ({"day.tar.gz": tar(files)} if packed else files).items():
        write(name, content)
    result = collocate(tmp_path, simulated_reference(days=1), level=150)
    assert list(result.pairs["profile"]) == ["A", "Z"]
    assert result.summary["dropped"]["files"] == {"damaged file": 4, "not a data file": 1}
    assert "4 files could not be read" in result.finding
    assert "cut_nc" in result.finding


def test_a_damaged_member_does_not_end_its_archive(write):
    members = {f"{name}_nc.gz": gzip.compress(cdaac(name)) for name in "ABC"}
    members["B_nc.gz"] = members["B_nc.gz"][:-40]
    found = inspect(write("day.tar.gz", tar(members)))
    assert list(found.contents.index) == ["A", "C"]
    assert [name.rsplit("/")[-1] for name in found.skipped["name"]] == ["B_nc.gz"]


def test_a_cut_archive_is_named_and_the_others_are_read(write, tmp_path):
    write("1.tar.gz", tar({"a_nc": cdaac("A")})[:-30])
    write("2.tar.gz", tar({"b_nc": cdaac("B")}))
    found = inspect(tmp_path)
    assert "B" in found.contents.index
    assert "1.tar.gz" in found.overview["Unread"]


@pytest.mark.parametrize("make", [cdaac, ropp, igra, jpl])
@settings(max_examples=50)
@given(place=st.floats(0, 1, exclude_max=True), byte=st.integers(0, 255), cut=st.booleans())
def test_any_damage_gives_a_profile_or_a_message(write, make, place, byte, cut):
    content = bytearray(make())
    at = int(place * len(content))
    content[at : None if cut else at + 1] = [byte]
    path = write("file_nc", bytes(content))
    try:
        rows = inspect(path, level=150).table
    except InputError as error:
        assert "file_nc" in str(error)  # noqa: PT017
    else:
        assert rows["temperature"].between(100, 400).all()


@pytest.mark.parametrize("container", ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF4"])
@pytest.mark.parametrize("records", [["i2"], ["i1", "f4", "i2", "f8"]])
def test_our_netcdf_reader_agrees_with_the_library(tmp_path, container, records):
    with netCDF4.Dataset(tmp_path / "f", "w", format=container) as file:
        file.createDimension("record", None)
        file.createDimension("level", 3)
        for number, kind in enumerate(records):
            stored = file.createVariable(f"v{number}", kind, ["record", "level"], fill_value=-9)
            stored.setncatts({"scale_factor": 0.5, "add_offset": 3.0})
            stored[:] = np.ma.masked_equal(np.arange(15).reshape(5, 3) + number, 7)
    ours = open_netcdf((tmp_path / "f").read_bytes())
    with netCDF4.Dataset(tmp_path / "f") as file:
        for name, stored in file.variables.items():
            np.testing.assert_array_equal(ours.values(name), stored[:].filled(np.nan))


@given(st.lists(st.sets(st.integers(1, 1000), min_size=1, max_size=8), min_size=1, max_size=5))
def test_levels_match_numpy_in_log_pressure_and_never_extrapolate(profiles):
    pressure = np.array([level for own in profiles for level in own], float)
    event = np.arange(len(profiles)).repeat(list(map(len, profiles)))
    rows = {
        "event": event,
        "pressure": pressure,
        "temperature": 250 + 20 * np.sin(pressure + event),
    }
    levels = np.array([10.0, 150, 500])
    found = to_levels(rows, levels, max_gap=1e4)
    for number, own in enumerate(profiles):
        known = np.array(sorted(own), float)
        kelvin = 250 + 20 * np.sin(known + number)
        expected = np.interp(np.log(levels), np.log(known), kelvin, np.nan, np.nan)
        got = found["temperature"][found["event"] == number]
        np.testing.assert_allclose(got, expected[np.isfinite(expected)])


def test_a_wide_gap_in_a_profile_is_not_bridged(write):
    path = write("gap", cdaac(Temp=(np.where(HPA == 200, -999, KELVIN), "K")))
    assert list(inspect(path, level=[150, 70]).table["pressure"]) == [70]
    assert list(inspect(path, level=150, max_gap=3).table["temperature"]) == [220]


def test_inspect_falls_back_on_the_standard_levels_past_the_limit(write, monkeypatch):
    monkeypatch.setattr(collector, "MAX_LEVELS", 3)
    assert list(inspect(write("a", cdaac())).table["pressure"]) == [300, 250, 200, 150, 100, 70, 50]


@pytest.mark.parametrize("name", ["wetPf2", FY3.format("ATP"), "AWS 2.0 level 2b", "Wegener"])
def test_a_producers_file_may_come_opened_by_xarray(write, name):
    path = write(name, LAYOUTS[name][0]())
    with xr.open_dataset(path) as opened:
        pd.testing.assert_frame_equal(inspect(opened).table, inspect(path).table)
