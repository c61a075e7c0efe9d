"""Values that were worked out from the real files independently of earthfit."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from earthfit.errors import InputError
from earthfit.geography import on_sphere
from earthfit.profiles import collocate, correct, fit, inspect

KELVIN = 0.005
OLD, NEW = "euroc_2023_all_windows.nc", "euroc_2023_fixed.nc"


@pytest.fixture
def sample(data, points):
    def sample(name, *place, **options):
        result = collocate(points(*place), data / "era5" / name, **options)
        return result.pairs.sort_values("profile")["reference"].to_numpy()

    return sample


@pytest.mark.parametrize(
    ("name", "time", "levels", "valid", "kelvin", "metres", "place", "drift"),
    [
        ("atmPrf*G13*", "2007-10-01 03:02:26", 5128, 5128, 207.075, 14206, (-21.582, 25.918), 47),
        ("atmPrf*G28*", "2007-10-01 03:30:57", 4767, 4767, 236.176, 13234, (-53.321, 164.533), 37),
        ("wetPrf*", "2007-08-28 15:04:37", 400, 312, 225.167, 13662, (66.569, 105.888), 43),
    ],
)
def test_cdaac(data, name, time, levels, valid, kelvin, metres, place, drift):
    found = inspect(data / "ro" / name, level=150)
    row, whole = found.table.iloc[0], found.contents.iloc[0]
    assert (whole["levels"], whole["valid"]) == (levels, valid)
    assert row["time"] == pd.Timestamp(time, tz="UTC")
    assert row["kind"] == ("dry" if name.startswith("atm") else "moist")
    assert row["temperature"] == pytest.approx(kelvin, abs=KELVIN)
    assert row["height"] == pytest.approx(metres, abs=2)
    assert (row["latitude"], row["longitude"]) == pytest.approx(place, abs=0.001)
    cosine = on_sphere(*place) @ on_sphere(whole["latitude"], whole["longitude"])
    assert 6371 * np.arccos(cosine) == pytest.approx(drift, abs=1)


def test_ropp(data):
    found = inspect(data / "ro" / "ropp*", level=150)
    row, whole = found.table.iloc[0], found.contents.iloc[0]
    assert whole["levels"] == 1124
    assert (whole["latitude"], whole["longitude"]) == pytest.approx((-35.052, 129.405), abs=0.001)
    assert row["time"] == pd.Timestamp("2009-01-07 00:41:59Z")
    assert row["temperature"] == pytest.approx(212.816, abs=KELVIN)
    assert row["height"] == pytest.approx(14057, abs=2)


def test_wegener_center(data):
    found = inspect(data / "ro" / "METOP*", level=150)
    rows, reasons = found.table, found.contents["reason"]
    assert (len(reasons), (reasons == "").sum(), len(rows)) == (435, 416, 408)
    assert rows["temperature"].mean() == pytest.approx(214.568, abs=KELVIN)
    assert rows["height"].mean() == pytest.approx(13650, abs=2)
    assert list(rows["height"].agg(["min", "max"])) == pytest.approx([12410, 14420], abs=5)
    first = rows.set_index("time").loc[pd.Timestamp("2020-01-01 00:05:24Z")]
    assert first["temperature"] == pytest.approx(226.189, abs=KELVIN)
    assert first["height"] == pytest.approx(13180, abs=2)
    assert (first["latitude"], first["longitude"]) == pytest.approx((62.38, -96.903), abs=0.001)
    assert set(found.contents["levels"]) == {801}


def test_igra(data):
    found = inspect(data / "igra" / "AUM*")
    assert (len(found.contents), found.contents["levels"].sum()) == (321, 34160)
    exact = found.table.query("pressure == 150")["temperature"]
    assert (len(exact), exact.iloc[0]) == (320, pytest.approx(220.65))
    assert exact.mean() == pytest.approx(218.316, abs=KELVIN)


def test_jpl_takes_no_temperature_from_the_analyses_between_its_rows(data):
    assert list(inspect(data / "ro" / "*.txt.gz").contents["reason"]) == ["no valid temperature"]


@pytest.mark.parametrize(("name", "reason"), [("ion*", "electron density"), ("*.bufr", "BUFR")])
def test_files_without_temperature_are_refused(data, name, reason):
    with pytest.raises(InputError, match=f"{reason}.* no temperature"):
        inspect(data / "reject" / name)


@pytest.mark.parametrize("name", [OLD, NEW])
def test_both_generations_of_era5(sample, name):
    values = sample(name, ["2023-10-13 12:00", "2023-10-13 12:20"], [39.5, 39.4], [-8.25, -8.3])
    assert values == pytest.approx([208.230, 208.260], abs=KELVIN)


def test_old_and_new_era5_agree_everywhere(data, points):
    with xr.open_dataset(data / "era5" / NEW) as file:
        nodes = file["t"].to_dataframe().reset_index()
    table = points(*(nodes[n] for n in ["valid_time", "latitude", "longitude", "pressure_level"]))
    old, new = (collocate(table, data / "era5" / name).pairs for name in (OLD, NEW))
    both = old.merge(new, on="profile")
    assert len(both) == 29_600
    assert (both["reference_x"] - both["reference_y"]).abs().max() < 0.00086


@pytest.mark.parametrize("method", ["linear", "nearest"])
def test_a_gap_in_era5_is_not_bridged(sample, method):
    with pytest.raises(InputError, match="in a time gap: 1"):
        sample(OLD, "2023-10-13 01:00", 39.5, -8.25, method=method)


@pytest.mark.parametrize("method", ["linear", "nearest"])
def test_either_convention_of_longitude_on_a_regional_grid(data, sample, method):
    name = "ndrt_2020_weather_data_ERA5_new.nc"
    with xr.open_dataset(data / "era5" / name) as file:
        time = file["valid_time"].to_numpy()
    values = sample(name, time, 42, [-87, 273, -60], method=method)
    assert values == pytest.approx([219.488] * 2, abs=KELVIN)


def test_grib_wraps_and_leaves_no_index(data, sample):
    pytest.importorskip("cfgrib")
    place = ("era5-levels-members.grib", "2017-01-01", 48)
    assert sample(*place, [357, 0, 358.5], 500) == pytest.approx(
        [250.514, 250.048, 250.281], abs=KELVIN
    )
    assert sample(*place, -100, 500, method="nearest") == pytest.approx([244.467], abs=KELVIN)
    assert not list((data / "era5").glob("*.idx"))


def test_a_global_grid_whose_last_step_is_narrow(data, sample):
    with xr.open_dataset(data / "era5" / "met-ecmwf-pl.nc") as file:
        (name,) = {"t", "air_temperature"} & set(file)
        row = file[name].isel(time=0, level=0, latitude=3).load()
    ends = row.assign_coords(longitude=row["longitude"] % 360).sel(longitude=[350, 0])
    place = row["time"].to_numpy(), row["latitude"].item(), -5, row["level"].item()
    assert sample("met-ecmwf-pl.nc", *place) == pytest.approx([ends.mean().item()], abs=KELVIN)


def test_radiosonde_pairs_do_not_claim_the_gain_of_the_random_split(data):
    path = data / "pairs" / "sonde_vs_meps_pairs.csv"
    result = fit(path)
    assert result.scores.loc[("random", "forest"), "lower"] > 0
    assert result.scores.loc[("test", "forest"), "gain"] < 0
    assert (result.summary["model"], result.summary["gain"]) == ("none", 0)
    assert "identity" in result.finding

    rows = correct(result, path).corrected
    left = rows["corrected"] - rows["t_model_K"]
    assert len(rows) == 1361
    assert [left.mean(), left.std(), left.abs().mean()] == pytest.approx(
        [0.229, 1.160, 0.848], abs=0.001
    )
