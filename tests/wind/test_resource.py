import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import integrate, stats

from earthfit import wind
from earthfit.errors import InputError
from earthfit.wind.power.turbine import Curve
from earthfit.wind.records import chunks


def year(data, turbine, **options):
    return wind.resource(data, turbine, **{"hub_height": 80} | options).seasons.loc["ALL"]


def test_the_fit_and_its_jackknife_match_scipy(mast, turbine):
    found, winter = (
        wind.resource(mast, turbine, hub_height=80).seasons.loc["DJF"],
        mast[mast["time"].dt.month % 12 < 3],
    )
    curve = Curve(*turbine.to_numpy().T)

    def fit(rows):
        shape, _, scale = stats.weibull_min.fit(rows["ws_80m"], floc=0)
        return scale, shape, float(curve.mean(np.array(scale), np.array(shape)))

    assert found[["scale", "shape", "power"]].tolist() == pytest.approx(fit(winter), rel=5e-5)
    others = [fit(winter[winter["time"].dt.year != y]) for y in (2001, 2002, 2003)]
    errors = found[["scale_error", "shape_error", "power_error"]].tolist()
    assert errors == pytest.approx(np.sqrt(2 * np.var(others, axis=0)), rel=0.02)


@pytest.mark.parametrize(("scale", "shape"), [(8, 2), (2.5, 1.1), (15, 3.5), (30, 9)])
def test_mean_power_is_the_exact_integral(scale, shape):
    curve = Curve(np.array([3.0, 5, 12, 25]), np.array([40.0, 400, 3000, 2900]))
    density = stats.weibull_min(shape, scale=scale).pdf
    expected = integrate.quad(lambda u: curve.at(u) * density(u), 3, 25, points=[5, 12])[0]
    assert curve.mean(np.array(scale), np.array(shape)) == pytest.approx(expected, rel=1e-8)


def test_the_simulated_resource_is_recovered(turbine):
    world = wind.simulate.wind_world(shape=(3, 3), years=40)
    grid = wind.resource(world.reference(), turbine).grid
    misses = (grid["power"][:4] - world.power()) / grid["power_error"][:4]
    assert 0.5 < float(np.sqrt((misses**2).mean())) < 1.6
    whole = grid.sel(season="ALL")
    np.testing.assert_allclose(whole["energy"], whole["power"] * 8.766)
    np.testing.assert_allclose(whole["capacity_factor"], whole["power"] / 3000)


def test_calms_are_set_apart_and_lower_the_power(mast, turbine):
    calm = mast.index % 10 == 0
    with_calms = year(mast.assign(ws_80m=mast["ws_80m"].mask(calm, 0)), turbine)
    without = year(mast[~calm], turbine)
    assert with_calms["scale"] == pytest.approx(without["scale"])
    assert with_calms["power"] == pytest.approx(without["power"] * (1 - calm.mean()))
    assert year(mast, turbine, calm=1)["calm"] == pytest.approx((mast["ws_80m"] <= 1).mean())


def test_a_year_of_zeros_is_a_gap(mast, turbine):
    lost = mast["time"].dt.year == 2002
    result = wind.resource(mast.assign(ws_80m=mast["ws_80m"].mask(lost, 0)), turbine, hub_height=80)
    assert result.summary["power"] == pytest.approx(year(mast[~lost], turbine)["power"])
    assert any("runs of zeros" in note for note in result.assumptions)


def test_codes_in_a_grid_are_left_out_and_counted(small, turbine):
    data = small.reference()
    coded = data["time"].dt.day == 1
    result = wind.resource(data.where(~coded, 999.9), turbine)
    assert result.summary["power"] == wind.resource(data.where(~coded), turbine).summary["power"]
    assert any("at up to 72 of its 2,191 steps" in note for note in result.assumptions)


def test_shear_comes_from_the_times_that_two_heights_share(mast, turbine):
    gappy = mast.assign(ws_40m=mast["ws_40m"].mask(mast["ws_80m"] > 9))
    found = year(gappy, turbine, hub_height=160)
    assert found["shear"] == pytest.approx(0.2, abs=1e-4)
    assert found["scale"] == pytest.approx(year(mast, turbine)["scale"] * 2**0.2, rel=1e-4)
    assert year(mast, turbine, hub_height=160, shear=0.1)["shear"] == 0.1
    assert year(mast[["time", "ws_40m"]], turbine)["shear"] == 1 / 7


def test_an_unstated_height_is_named_in_the_finding(mast, turbine):
    bare = mast[["time", "ws_80m"]].rename(columns={"ws_80m": "speed"})
    assert "taken as 10 m" in wind.resource(bare, turbine).finding
    assert year(bare, turbine, height=80)["power"] == pytest.approx(year(mast, turbine)["power"])


def test_thin_air_acts_like_a_slower_wind(mast, turbine):
    found = year(mast.assign(**{"T (degC)": 15.0, "pressure (hPa)": 900.0}), turbine)
    assert found["air_density"] == pytest.approx(90000 / 287.05 / 288.15 * 0.9923, rel=1e-3)
    slower = mast.assign(ws_80m=mast["ws_80m"] * np.cbrt(found["air_density"] / 1.225))
    for other in year(slower, turbine), year(mast, turbine, air_density=found["air_density"]):
        assert other[["power", "series_power"]].tolist() == pytest.approx(
            found[["power", "series_power"]].tolist(), rel=1e-5
        )
    with pytest.raises(InputError, match="--unit pressure"):
        year(mast.assign(**{"T (degC)": 15.0, "pressure (Pa)": 900.0}), turbine)


def test_extra_winters_do_not_inflate_the_year(mast, turbine):
    winter = mast["time"].dt.month % 12 < 3
    windy = mast.assign(ws_80m=mast["ws_80m"] * np.where(winter, 1.5, 1))
    uneven = windy[winter | (mast["time"].dt.year == 2001)]
    assert year(uneven, turbine)["power"] == pytest.approx(year(windy, turbine)["power"], rel=0.04)
    result = wind.resource(windy[winter], turbine)
    assert np.isnan(result.summary["annual_energy"])
    assert "lack a season" in result.finding


def test_monthly_means_are_refused_and_daily_ones_labelled(mast, turbine):
    series = mast.set_index("time")
    with pytest.raises(InputError, match="is monthly"):
        wind.resource(series.resample("MS").mean(), turbine)
    assert "daily means" in wind.resource(series.resample("D").mean(), turbine).finding
    assert "daily" not in wind.resource(series, turbine).finding


def test_a_period_a_point_and_a_region_select(small, turbine):
    data = small.reference()
    whole = wind.resource(data.sel(time=slice("2010", "2012")), turbine).grid["power"]
    point = wind.resource(data, turbine, period="2010-2012", latitude=56.5, longitude=359)
    assert point.grid["power"].squeeze().to_numpy() == pytest.approx(whole[:, 1, 0].to_numpy())
    assert any("km away" in note for note in point.assumptions)
    assert wind.resource(data, turbine, region="50,55,0,20").grid["power"].shape == (5, 1, 2)
    with pytest.raises(InputError, match="outside the domain"):
        wind.resource(data, turbine, latitude=40, longitude=0)
    with pytest.raises(InputError, match="outside the data"):
        wind.resource(data, turbine, period="1900-1910")


def test_chunks_and_spilling_change_nothing(small, turbine, monkeypatch):
    data = small.reference()
    data["sfcWind"][:, 0, 0] = np.nan
    whole = wind.resource(data, turbine, jobs=1)
    monkeypatch.setattr(chunks, "CHUNK_VALUES", 3000)
    monkeypatch.setattr(chunks, "MEMORY_VALUES", 10)
    xr.testing.assert_identical(wind.resource(data, turbine, jobs=2).grid, whole.grid)
    assert np.isnan(whole.grid["power"][:, 0, 0]).all()
    assert np.isfinite(whole.summary["power"])


def test_a_file_packed_along_time_is_read_in_tiles(small, turbine, tmp_path, monkeypatch):
    data = small.reference()
    packing = {"zlib": True, "chunksizes": (data.sizes["time"], 1, 1)}
    data.to_netcdf(tmp_path / "series.nc", encoding={"sfcWind": packing})
    whole = wind.resource(data, turbine).grid
    monkeypatch.setattr(chunks, "_SLAB_VALUES", 5000)
    xr.testing.assert_identical(wind.resource(tmp_path / "series.nc", turbine).grid, whole)


def test_stations_in_one_table_are_mapped_and_their_names_stay_text(mast, turbine, tmp_path):
    name = "=<b>$x$"
    sites = [mast.assign(station=n, lat=55 + i, lon=179.5 + i) for i, n in enumerate([name, "B"])]
    folder = wind.resource(pd.concat(sites), turbine, hub_height=80).save(tmp_path / "out")
    table = pd.read_csv(folder / "sites.csv").query("season == 'ALL'")
    assert table["station"].tolist() == [f"'{name}", "B"]
    assert table["power"].tolist() == pytest.approx([year(mast, turbine)["power"]] * 2)
    assert (folder / "figures/maps.png").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda mast: mast.assign(ws_80m=mast["ws_80m"] * 3.6), "suggests another unit"),
        (lambda mast: mast.assign(ws_80m=mast["ws_80m"] * 100), "lie outside 0 to 90"),
        (lambda mast: mast[:10], "takes 20 speeds"),
        (lambda mast: mast.assign(ws_80m=5.0, ws_40m=5.0), "not all alike"),
        (lambda mast: mast.set_axis(["time", "a", "b"], axis=1), "--column speed="),
        (
            lambda mast: pd.concat([mast.assign(member="x"), mast.assign(member="y", ws_80m=1.0)]),
            "--only",
        ),
    ],
)
def test_what_cannot_be_assessed_is_refused(mast, turbine, change, message):
    with pytest.raises(InputError, match=message):
        wind.resource(change(mast), turbine)
