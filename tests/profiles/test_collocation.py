import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from earthfit.errors import InputError
from earthfit.profiles import collocate
from earthfit.profiles.reference import chunks, mosaic
from earthfit.profiles.simulate import simulated_pairs, simulated_reference

START = pd.Timestamp("2021-01-01")


@pytest.fixture(scope="module")
def grid():
    """Noise makes every node count."""
    smooth = simulated_reference(days=2, hours=3, degrees=5, levels=[200, 150, 100])
    noise = np.random.default_rng(0).normal(size=smooth["t"].shape).astype("f4")
    return smooth.assign(t=smooth["t"].copy(data=smooth["t"] + noise))


@pytest.fixture(scope="module")
def scattered(points):
    rng, count = np.random.default_rng(1), 300
    times = START + pd.to_timedelta(rng.integers(48 * 3600, size=count), "s")
    return points(times, *rng.uniform([-90, -180, 100], [90, 180, 200], (count, 3)).round(3).T)


def sampled(table, reference, **options):
    pairs = collocate(table, reference, **options).pairs
    return pairs.set_index("profile")["reference"].reindex(table["profile"]).to_numpy()


def with_xarray(table, grid, method):
    closed = xr.concat([grid, grid.isel(longitude=[0]).assign_coords(longitude=[360])], "longitude")
    at = {
        "valid_time": table["time"].dt.as_unit("s"),
        "latitude": table["latitude"],
        "longitude": table["longitude"] % 360,
    }
    at = {name: xr.DataArray(values.to_numpy(), dims="point") for name, values in at.items()}
    columns = closed["t"].interp(at) if method == "linear" else closed["t"].sel(at, method=method)
    logs = np.log(grid["pressure_level"].to_numpy()[::-1])
    values = columns.transpose("point", ...).to_numpy()[:, ::-1]
    return np.array(list(map(np.interp, np.log(table["pressure"]), [logs] * len(table), values)))


def test_linear_agrees_with_xarray(scattered, grid):
    expected = with_xarray(scattered, grid, "linear")
    np.testing.assert_allclose(sampled(scattered, grid), expected, atol=1e-4)


def test_nearest_agrees_with_xarray_within_an_hour_and_drops_the_rest(scattered, grid):
    near = (scattered["time"] - scattered["time"].dt.round("3h")).abs() <= pd.Timedelta("1h")
    expected = np.where(near, with_xarray(scattered, grid, "nearest"), np.nan)
    np.testing.assert_allclose(sampled(scattered, grid, method="nearest"), expected, atol=1e-4)


def compressed(grid, path, **more):
    encoding = {"zlib": True, "chunksizes": (5, 2, 37, 50)} | more
    grid.to_netcdf(path, encoding={"t": encoding})


def packing(grid):
    low, high = grid["t"].min().item(), grid["t"].max().item()
    scaling = {"scale_factor": (high - low) / 65000, "add_offset": (high + low) / 2}
    return {"dtype": "i2", "_FillValue": -32767, **scaling}


def old_style(grid, path):
    old = grid.rename(valid_time="time", pressure_level="level").sortby("level")
    old["level"].attrs["units"] = "millibars"
    old.to_netcdf(path, format="NETCDF3_64BIT", encoding={"t": packing(grid)})


def mixed(grid, folder):
    old_style(grid.isel(valid_time=slice(5)), folder / "c.nc")
    old_style(grid.isel(valid_time=[5]), folder / "b.nc")
    rest = grid.isel(valid_time=slice(6, None))
    turned = rest.assign_coords(longitude=(rest["longitude"] + 180) % 360 - 180)
    turned.sortby(["longitude", "latitude"]).to_netcdf(folder / "a.nc")


def by_level(grid, folder):
    for number in range(3):
        grid.isel(pressure_level=number).to_netcdf(folder / f"{number}.nc")


def with_expver(grid, folder):
    early = grid["valid_time"] < np.datetime64("2021-01-02")
    both = xr.concat([grid.where(early), grid.where(~early)], pd.Index([1, 5], name="expver"))
    old_style(both.transpose("valid_time", ...), folder / "a.nc")


def zipped(grid, folder):
    with zipfile.ZipFile(folder / "download.nc", "w") as archive:
        archive.writestr("data_stream-oper.nc", bytes(grid.to_netcdf(engine="scipy")))


def like_cmip(grid, folder):
    other = grid.rename(t="ta", valid_time="time", latitude="lat", longitude="lon")
    other = other.rename(pressure_level="plev").transpose("lon", "time", "lat", "plev")
    other["plev"] = ("plev", other["plev"].to_numpy() * 100, {"units": "Pa"})
    other["ta"] = (other["ta"] - 273.15).assign_attrs(units="deg C")
    other.convert_calendar("noleap").to_netcdf(folder / "a.nc")


def as_zarr(grid, folder):
    pytest.importorskip("zarr")
    grid.to_zarr(folder / "a.zarr", consolidated=False)


DOWNLOADS = {
    "compressed": lambda grid, folder: compressed(grid, folder / "a.nc"),
    "unshuffled": lambda grid, folder: compressed(grid, folder / "a.nc", shuffle=False),
    "packed": lambda grid, folder: compressed(grid, folder / "a.nc", **packing(grid)),
    "small chunks": lambda grid, folder: compressed(grid, folder / "a.nc", chunksizes=(1, 1, 9, 9)),
    **{save.__name__: save for save in (mixed, by_level, with_expver, zipped, like_cmip, as_zarr)},
}


@pytest.mark.parametrize("name", DOWNLOADS)
def test_every_kind_of_download_gives_the_same_values(scattered, grid, tmp_path, name):
    DOWNLOADS[name](grid, tmp_path)
    np.testing.assert_allclose(sampled(scattered, tmp_path), sampled(scattered, grid), atol=1e-3)


def test_each_chunk_is_read_once_whatever_the_threads(scattered, grid, tmp_path, monkeypatch):
    compressed(grid, tmp_path / "a.nc")
    single, inflate, starts = sampled(scattered, tmp_path, jobs=1), chunks._inflate, []

    def counting(*arguments):
        starts.append(arguments[-2])
        return inflate(*arguments)

    monkeypatch.setattr(chunks, "_inflate", counting)
    monkeypatch.setattr(chunks, "_BLOCK_VALUES", 1)
    monkeypatch.setattr(mosaic, "_VISITS_AT_ONCE", 10)
    np.testing.assert_array_equal(sampled(scattered, tmp_path, jobs=3), single)
    assert set(Counter(starts).values()) == {1}


@pytest.mark.parametrize("name", ["compressed", "mixed", "with_expver"])
def test_a_cluster_gives_the_same_pairs(scattered, grid, tmp_path, monkeypatch, on_cluster, name):
    DOWNLOADS[name](grid, tmp_path)
    monkeypatch.chdir(tmp_path)
    here, there = collocate(scattered, "."), on_cluster(collocate, scattered, ".")
    pd.testing.assert_frame_equal(there.pairs, here.pairs, check_exact=True)


def test_a_damaged_chunk_is_named(scattered, grid, tmp_path):
    compressed(grid, tmp_path / "a.nc")
    content = bytearray((tmp_path / "a.nc").read_bytes())
    content[len(content) // 2 : len(content) // 2 + 100] = bytes(100)
    (tmp_path / "a.nc").write_bytes(content)
    with pytest.raises(InputError, match=r"a\.nc is damaged"):
        collocate(scattered, tmp_path)


@pytest.mark.parametrize("method", ["linear", "nearest"])
def test_nothing_is_snapped_to_an_edge(points, grid, method):
    region = grid.sel(latitude=slice(60, 30), longitude=[350, 355, 0, 5, 10])
    region = region.drop_isel(valid_time=[4, 5]).copy(deep=True)
    region["t"].loc[{"latitude": 60}] = np.nan
    cases = [
        ("2021-01-01 03:00", 45, -2, 150),
        ("2021-01-01 03:00", 30, 10, 200),
        ("2021-01-01 03:00", 45, 10.1, 150),
        ("2021-01-01 03:00", 45, 180, 150),
        ("2021-01-01 03:00", 29.9, 0, 150),
        ("2021-01-01 13:00", 45, 0, 150),
        ("2021-01-03 02:00", 45, 0, 150),
        ("2021-01-01 03:00", 45, 0, 201),
        ("2021-01-01 03:00", 59, 0, 150),
    ]
    result = collocate(points(*zip(*cases, strict=True)), region, method=method)
    assert list(result.pairs["profile"]) == ["p0000", "p0001"]
    assert result.summary["dropped"]["points"] == {
        "outside the domain": 3,
        "outside the period": 1,
        "in a time gap": 1,
        "outside the levels": 1,
        "no value in the reference": 1,
    }


def test_a_missing_file_is_a_gap_unless_the_interval_is_raised(points, grid):
    parts = [grid.isel(valid_time=slice(3)), grid.isel(valid_time=slice(4, None))]
    table = points("2021-01-01 09:00", 0, 0)
    with pytest.raises(InputError, match=r"in a time gap.* The reference covers 2021-01-01"):
        collocate(table, parts)
    around = grid["t"].isel(valid_time=[2, 4]).sel(pressure_level=150, latitude=0, longitude=0)
    assert sampled(table, parts, max_interval=6) == pytest.approx([around.mean().item()], abs=1e-4)


def test_a_projected_grid(points):
    y, x = np.mgrid[-10:10.1:0.5, -10:10.1:0.5]
    north, east = 50 + 0.8 * y + 0.6 * x, 180 + 0.8 * x - 0.6 * y
    field = xr.Dataset(
        {"ta": (("y", "x"), 200 + 0.2 * north + 0.1 * east, {"units": "K"})},
        {"lat": (("y", "x"), north), "lon": (("y", "x"), east), "time": START},
    )
    values = sampled(points(START, [51.3, 47.7, 62], [-177.1, 176.2, 170]), field, level=150)
    np.testing.assert_allclose(values, [228.55, 227.16, np.nan], atol=1e-3)


def test_an_ensemble_member_can_be_chosen(scattered, grid):
    ensemble = xr.concat([grid, grid + 1], "number")
    difference = sampled(scattered, ensemble, member=1) - sampled(scattered, ensemble)
    np.testing.assert_allclose(difference, 1, atol=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda grid: grid.rename(t="z").drop_attrs(), "--variable"),
        (lambda grid: grid.isel(pressure_level=0, drop=True), "--level"),
        (lambda grid: grid.rename(pressure_level="hybrid").drop_attrs(), "model levels"),
        (lambda grid: grid.assign(t=grid["t"].assign_attrs(units="m")), "not a unit of temp"),
    ],
)
def test_an_unfit_reference_is_refused_with_its_cause(scattered, grid, spoil, message):
    with pytest.raises(InputError, match=message):
        collocate(scattered, spoil(grid))


def test_bias_and_spread_are_those_of_the_pairs():
    truth = simulated_pairs(profiles=1500, days=59)
    result = collocate(truth.drop(columns="reference"), simulated_reference(days=59, degrees=5))
    pairs, bias = result.pairs, result.bias
    assert set(pairs["pressure"]) == {300, 250, 200, 150, 100, 70, 50}
    assert list(pairs)[:7] == list(truth)[:7]

    level = pairs[pairs["pressure"] == 50].eval("difference = temperature - reference")
    own = bias[bias["pressure"] == 50]
    whole = own[own["by"] == "level"].iloc[0]
    assert whole["lower"] < truth.query("pressure == 50")["true_bias"].mean() < whole["upper"]
    for row, subset in [
        (own["month"] == "2021-02", level["time"].dt.month == 2),
        (own["latitude"] == -25, level["latitude"].between(-30, -20)),
    ]:
        expected = level["difference"][subset].agg(["size", "mean", "std"])
        assert list(own.loc[row, ["pairs", "bias", "sd"]].iloc[0]) == pytest.approx(list(expected))
    cell = level.query("0 <= latitude < 10 and 20 <= longitude < 40")["difference"]
    mapped = result.grid.sel(pressure=50, latitude=5, longitude=30)
    assert [mapped["bias"], mapped["sd"]] == pytest.approx([cell.mean(), cell.std()])


def test_a_hole_between_two_regions_is_not_bridged(points, grid):
    north, east = abs(grid["latitude"]), grid["longitude"]
    regions = grid.sel(latitude=north >= 60, longitude=(east <= 30) | (abs(east - 115) <= 15))
    table = points(START, [72, -72, 72, 0, 72], [12, 112, 60, 12, 250])
    expected = np.where([True, True, False, False, False], sampled(table, grid), np.nan)
    np.testing.assert_allclose(sampled(table, regions), expected)


def test_a_grid_that_changes_its_step_has_no_holes(scattered, grid):
    uneven = grid.isel(latitude=np.r_[0:12:3, 12:37], longitude=np.r_[0:36, 36:72:2])
    expected = with_xarray(scattered, uneven, "linear")
    np.testing.assert_allclose(sampled(scattered, uneven), expected, atol=1e-4)


@pytest.mark.parametrize(("name", "factor"), [("pressure", 1), ("level", 1), ("plev", 100)])
@pytest.mark.parametrize("zero", [0, 273.15])
def test_a_bare_array_is_judged_by_its_values(scattered, grid, name, factor, zero):
    axes = {name if a == "pressure_level" else a: grid[a].to_numpy() for a in grid["t"].dims}
    axes[name] = axes[name] * factor
    bare = xr.DataArray(grid["t"].to_numpy() - zero, axes)
    np.testing.assert_allclose(sampled(scattered, bare), sampled(scattered, grid), atol=1e-4)


def test_a_level_without_a_unit_is_not_taken_for_the_wanted_one(points, grid):
    single = grid.sel(pressure_level=200, drop=True).assign_coords(level=200)
    with pytest.raises(InputError, match="outside the levels"):
        collocate(points(START, 0, 0), single, level=150)


def test_a_reference_in_another_unit_than_it_states_is_told(points, grid):
    celsius = grid.assign(t=grid["t"].copy(data=grid["t"] - 273.15))
    with pytest.raises(InputError, match="unit that it states"):
        collocate(points(START, 0, 0), celsius)


def test_two_points_at_one_place_leave_a_table_of_points_as_it_is(scattered, grid):
    table = pd.concat([scattered, scattered[:1].assign(pressure=123.0)]).drop(columns="profile")
    assert sorted(collocate(table, grid).pairs["pressure"]) == sorted(table["pressure"])


def test_the_reference_is_not_interpolated_between_distant_levels(points):
    reference = simulated_reference(days=1, levels=[500, 50, 30])
    table = points("2021-01-01 12:00", 0, 0, [150, 40])
    result = collocate(table, reference)
    assert list(result.pairs["pressure"]) == [40]
    assert result.summary["dropped"]["points"] == {"between distant levels of the reference": 1}
    with pytest.raises(InputError, match="raise --max-gap"):
        collocate(table[:1], reference)
    assert len(collocate(table, reference, max_gap=10).pairs) == 2
