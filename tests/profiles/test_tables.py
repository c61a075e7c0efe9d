import numpy as np
import pandas as pd
import pytest
import xarray as xr

from earthfit.errors import InputError
from earthfit.profiles import correct, fit, inspect
from earthfit.profiles.simulate import simulated_pairs, simulated_reference
from earthfit.report.formats import csv_bytes

CLEAN = """profile,time,latitude,longitude,pressure,temperature
A,2021-01-13T12:00:00Z,10.5,20.5,200,223.15
A,2021-01-13T12:00:00Z,10.5,20.5,100,213.15
"""
COLUMNS = ["time", "latitude", "longitude", "pressure", "temperature"]


@pytest.mark.parametrize(
    "text",
    [
        "My sounding\n\nID;Date;Lat;Lon;Pres (Pa);Temp [°C]\n"
        "A;13.01.2021 12:00;10,5;20,5;10000;-60\n\nA;13.01.2021 12:00;10,5;20,5;20000;-50\n",
        "year month day hour lat lon p t\n2021 1 13 12 10.5 20.5 200 -50\n"
        "2021 1 13 12 10.5 20.5 150 -999\n2021 1 13 12 10.5 20.5 100 -60\n",
        "站号,时间,纬度,经度,气压,温度\n1,2021-01-13 20:00+08:00,10.5,20.5,200,-50\n"
        "1,2021-01-13 20:00+08:00,10.5,20.5,100,-60\n",
        CLEAN + CLEAN.splitlines()[1],
        CLEAN.replace("pressure,temperature", "pressure_hPa,t_obs_K"),
        CLEAN.replace("pressure,temperature", "Pressure H Pa,T Obs K"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(write, text):
    clean, other = (inspect(write("t.csv", content)).table[COLUMNS] for content in (CLEAN, text))
    pd.testing.assert_frame_equal(other, clean)
    assert list(clean["temperature"]) == [223.15, 213.15]


def test_every_job_reads_a_resaved_table_like_the_clean_one(resave, fitted):
    clean = simulated_pairs(profiles=40, days=40)
    path = resave(csv_bytes(clean).decode())
    pd.testing.assert_frame_equal(inspect(path).table, inspect(clean).table)
    pd.testing.assert_frame_equal(*(fit(given, published=False).scores for given in (path, clean)))
    rows, expected = (correct(fitted, given).corrected for given in (path, clean))
    assert set(rows["corrected"]) == set(expected["corrected"])


def test_columns_and_units_can_be_named(write):
    path = write(
        "t.csv",
        CLEAN.replace("temperature", "Wert").replace("223.15", "-58").replace("213.15", "-76"),
    )
    with pytest.raises(InputError, match="--column temperature=HEADER"):
        inspect(path)
    table = inspect(path, column="temperature=Wert", unit="temperature=degF").table
    assert list(table["temperature"]) == pytest.approx([223.15, 213.15])


def test_kinds_may_be_named_after_their_products():
    table = simulated_pairs(profiles=4, levels=[150]).assign(
        kind=["Dry.", "wetPrf", "探空", "rising"]
    )
    found = inspect(table)
    assert list(found.table["kind"]) == ["dry", "moist", "sonde", ""]
    assert "'rising' is no kind" in found.assumptions[0]


def test_a_station_has_one_profile_for_each_launch(write):
    second = CLEAN.replace("T12", "T00").split("\n", 1)[1]
    table = inspect(write("t.csv", CLEAN.replace("profile", "station") + second), level=150).table
    assert list(table["profile"]) == ["A_20210113T000000", "A_20210113T120000"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("10.5", "120.5"), "not a latitude"),
        (CLEAN.replace("temperature", "temperature (degC)"), "--unit temperature=UNIT"),
        (CLEAN + "A,2021-01-13T12:00:00Z,50,20.5,100,210\n", "in two places"),
        (CLEAN.replace("2021-01-13T12:00:00Z", "01/02/2021 12:00"), "--date-order"),
    ],
)
def test_a_doubtful_table_stops_with_its_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        inspect(write("t.csv", text), level=150)


def soundings(levels, count=6):
    """Profiles five minutes and thirty degrees apart, each with a temperature of its own."""
    number = np.arange(count)
    places = {"latitude": 10.0, "longitude": 30.0 * number, "temperature": 200.0 + number}
    times = pd.Timestamp("2021-01-01") + pd.to_timedelta(5 * number, "min")
    table = pd.DataFrame({"time": times, **places})
    return table.merge(pd.DataFrame({"pressure": levels}), how="cross")


def at_150(table, **options):
    return list(inspect(table, level=150, **options).table["temperature"])


def test_pascals_are_recognised_though_most_levels_lie_above_1100_of_them():
    table = soundings(np.geomspace(40_000, 1, 40))
    assert inspect(table).table["pressure"].max() == 400


@pytest.mark.parametrize("code", [9999, 99999, 1e20])
def test_codes_for_gaps_do_not_make_pascals(code):
    assert inspect(soundings([200, 100, code])).table["pressure"].max() == 200


def test_profiles_that_share_a_name_are_not_blended():
    table = soundings([200.0, 100.0]).assign(profile="FY3D")
    table["pressure"] += table["longitude"] / 100
    assert at_150(table) == [200, 201, 202, 203, 204, 205]
    with pytest.raises(InputError, match="in two places"):
        at_150(table.assign(time="2021-01-01"))


def test_an_id_of_the_rows_does_not_part_their_profile():
    assert at_150(soundings([200, 100]).assign(id=range(12))) == [200, 201, 202, 203, 204, 205]


def test_numbered_levels_are_no_pressures():
    with pytest.raises(InputError, match="--column pressure=HEADER"):
        inspect(soundings(range(1, 200)).rename(columns={"pressure": "level"}))
    era5 = soundings([1, 2, 3, 5, 7, 10, 100, 200]).rename(columns={"pressure": "level"})
    assert len(at_150(era5)) == 6


def test_refractivity_is_no_reference(pairs):
    table = pairs.drop(columns="reference").eval("Ref = 77.6 * pressure / temperature")
    with pytest.raises(InputError, match="--column reference=HEADER"):
        fit(table)


def test_a_column_of_dry_temperature_states_its_kind():
    table = soundings([200, 100]).rename(columns={"temperature": "T_dry", "pressure": "p_dry"})
    assert set(inspect(table).table["kind"]) == {"dry"}


def test_a_corrected_table_says_which_temperature_is_read(fitted):
    rows = correct(fitted, soundings([200, 100])).corrected
    assert any("temperature=corrected" in line for line in inspect(rows).assumptions)
    table = inspect(rows, column="temperature=corrected").table
    assert list(table["temperature"]) == list(rows["corrected"])


@pytest.fixture
def dataset():
    """Three profiles at one time, whose tangent points drift, in kPa and degrees Fahrenheit."""
    axes = ("event_number", "level")
    return xr.Dataset(
        {
            "temp": (axes, [[-58.0] * 2, [-76.0] * 2, [-40.0] * 2], {"units": "degF"}),
            "pres": (axes, [[20.0, 10.0], [19.0, 11.0], [18.0, 12.0]], {"units": "kPa"}),
            "lat": (axes, [[0, 1], [20, 21], [40, 41]], {"units": "degrees_north"}),
            "lon": (axes[0], [5, 6, 7]),
            "bending_angle": ("impact", np.zeros(50)),
        },
        {"time": pd.Timestamp("2021-01-01"), "level": [1, 2]},
    )


@pytest.mark.parametrize("form", ["dataset", "transposed", "array", "NETCDF4", "NETCDF3_64BIT"])
def test_profiles_by_level_in_xarray_or_any_cf_file(dataset, tmp_path, form):
    given = {
        "dataset": dataset,
        "transposed": dataset.transpose(),
        "array": dataset.set_coords(["pres", "lat", "lon"])["temp"],
    }.get(form, tmp_path / "own.nc")
    if form.startswith("NETCDF"):
        dataset.to_netcdf(given, format=form)
    assert at_150(given) == pytest.approx([223.15, 213.15, 233.15])


def test_one_profile_in_xarray_keeps_its_units(dataset):
    assert at_150(dataset.isel(event_number=1)) == pytest.approx([213.15])


def test_pairs_in_xarray_fit_like_their_table(pairs):
    table = pairs[:300].assign(time=pairs["time"].dt.tz_localize(None))
    one, other = (fit(given, published=False).scores for given in (table, table.to_xarray()))
    pd.testing.assert_frame_equal(one, other)


def test_a_grid_is_not_read_as_profiles():
    with pytest.raises(InputError, match="--reference"):
        inspect(simulated_reference(days=1))


def test_a_named_date_keeps_the_hour_beside_it(write):
    path = write("t.csv", "date,hour,lat,lon,p,T\n2021-01-01,12,0,0,150,220\n")
    assert list(inspect(path, column="time=date").table["time"].dt.hour) == [12]


@pytest.mark.parametrize("seconds", [0, 20, -20])
def test_unnamed_rows_along_a_drifting_path_are_one_profile(seconds):
    step = np.tile(np.arange(30), 2)
    launches = pd.to_datetime(np.repeat(["2021-01-01 00:00", "2021-01-01 12:00"], 30))
    table = pd.DataFrame({"lat": 52 + step / 50, "lon": 14.0, "p": 300 / 2 ** (step / 10)})
    table = table.assign(T=230.0 - step, time=launches + pd.to_timedelta(seconds * step, "s"))
    rows = inspect(table.sample(frac=1, random_state=0), level=150).table
    assert rows[["profile", "temperature", "latitude"]].to_numpy().tolist() == [
        ["#1", 220, 52.2],
        ["#2", 220, 52.2],
    ]


@pytest.mark.parametrize("pressure", [np.full(30, 150), 150 + np.arange(30) * 7 % 11])
def test_unnamed_rows_along_a_level_path_stay_points(pressure):
    times = pd.date_range("2021-01-01", periods=30, freq="min")
    table = pd.DataFrame({"time": times, "lat": np.arange(30) / 9, "lon": 0, "p": pressure})
    assert len(inspect(table.assign(T=220)).contents) == 30


def test_unnamed_paths_side_by_side_are_not_blended():
    step = np.arange(30)
    table = pd.DataFrame({"time": "2021-01-01", "lat": step / 50, "p": 300 - step // 2, "lon": 0})
    assert len(inspect(table.assign(T=220)).contents) == 30


def sounding(latitude=-45.0, rows=300, seconds=6000, warmer=0):
    way = np.linspace(0, 1, rows)
    table = pd.DataFrame({"lat": latitude + way / 3, "lon": 179.5 + way, "p": 1000 / 100**way})
    times = pd.Timestamp("2021-01-01") + pd.to_timedelta((seconds * way).round(), "s")
    return table.assign(time=times, T=220 + warmer + 10 * np.log(table["p"] / 150))


@pytest.mark.parametrize(
    "table",
    [
        sounding(rows=6000).round({"p": 0}),
        sounding(seconds=0).round({"lat": 1, "lon": 1}),
        sounding(rows=3000)
        .round({"lat": 2, "lon": 2})
        .pipe(lambda rows: rows.assign(time=rows["time"].dt.floor("min"))),
        sounding(rows=8),
    ],
    ids=["whole hPa", "tenths of a degree", "whole minutes", "few levels"],
)
def test_a_coarsely_written_path_is_one_profile(table):
    found = inspect(table, level=150)
    assert len(found.contents) == 1
    assert list(found.table["temperature"]) == pytest.approx([220], abs=0.05)


@pytest.mark.parametrize("seconds", [0, 6000])
def test_unnamed_paths_that_are_under_way_at_once_are_each_a_profile(seconds):
    table = pd.concat([sounding(10 * n, seconds=seconds, warmer=n) for n in range(3)])
    assert sorted(inspect(table, level=150).table["temperature"]) == pytest.approx([220, 221, 222])


def test_unnamed_paths_side_by_side_on_different_levels_are_not_blended():
    table = pd.concat([sounding(40, 300, 0), sounding(40.5, 280, 0, warmer=5)])
    assert len(inspect(table).contents) == 580


def test_unnamed_profiles_in_quick_succession_at_one_place_are_not_joined():
    table = sounding(rows=20, seconds=0).assign(lat=0, lon=0, p=np.linspace(900, 700, 20))
    later = table.assign(time=table["time"] + pd.Timedelta(minutes=1))
    found = inspect(pd.concat([table, later]))
    assert len(found.contents) == 2
    assert not any("path" in line for line in found.assumptions)
