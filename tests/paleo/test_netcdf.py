import gzip

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from earthfit import InputError
from earthfit.paleo import compare, decompose, inspect
from earthfit.paleo.simulate import pressure_field

VALUES = np.random.default_rng(0).normal(size=36).round(2)
STEPS = np.arange(36)
MONTHS = 1850 + (STEPS + 0.5) / 12
YEARS = 1850 + STEPS
FIRSTS = (pd.date_range("1850-01", periods=37, freq="MS") - pd.Timestamp("1850")).days.to_numpy()


def series(time, name="time", **attributes):
    return xr.Dataset({"nao": (name, VALUES, {"units": "hPa"})}, {name: (name, time, attributes)})


def ends_of_months():
    data = series(FIRSTS[1:], units="days since 1850-01-01", bounds="time_bnds")
    return data.assign(time_bnds=(("time", "nv"), np.transpose([FIRSTS[:-1], FIRSTS[1:]])))


LAYOUTS = {
    "Climate Explorer": (series(STEPS.astype("f4"), units="months since 1850-01-15"), MONTHS),
    "its annual series": (series(STEPS, units="years since 1850-07-01"), YEARS),
    "IRI": (series(STEPS - 1319.5, "T", units="months since 1960-01-01", calendar="360"), MONTHS),
    "days": (series(FIRSTS[:-1] + 14, units="days since 1850-1-1 00:00:00"), MONTHS),
    "stamped at the end": (ends_of_months(), MONTHS),
    "360 days": (
        series(30 * STEPS + 29, units="days since 1850-01-01", calendar="360_day"),
        MONTHS,
    ),
    "year 0": (series(365 * YEARS, units="days since 0000-01-01", calendar="noleap"), YEARS),
    "CDO's days": (series(YEARS * 10_000 + 701.5, units="day as %Y%m%d.%f"), YEARS),
    "a mean over a region": (series(YEARS, "year").expand_dims(lat=[0.0], lon=[0.0]), YEARS),
    "years without a name": (series(YEARS, "dim_0"), YEARS),
    "decimal years": (series(MONTHS, units="Year A.D."), MONTHS),
    "ages": (series(1950 - YEARS, "age", units="yr BP"), YEARS),
    "described ages": (series(1950 - YEARS, units="years", long_name="years BP"), YEARS),
    "past below zero": (series((STEPS - 35) / 10, units="ka BP"), 1950 + 100 * (STEPS - 35)),
    "years and months as variables": (
        xr.Dataset(
            {
                "nao": ("n", VALUES, {"units": "hPa"}),
                "year": ("n", 1850 + STEPS // 12),
                "month": ("n", STEPS % 12 + 1),
            }
        ),
        MONTHS,
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_time_axis_gives_the_same_series_from_a_file_as_from_memory(layout, write):
    data, years = LAYOUTS[layout]
    path = write("nao.nc", bytes(data.to_netcdf(engine="netcdf4")))
    for source in (path, data):
        table = inspect(source).table
        assert table[["record", "units"]].drop_duplicates().to_numpy().tolist() == [["nao", "hPa"]]
        np.testing.assert_allclose(table["year"], years, rtol=0, atol=1e-6)
        assert table["value"].tolist() == VALUES.tolist()


@pytest.mark.parametrize("layout", ["days", "stamped at the end", "360 days"])
def test_dates_that_xarray_has_decoded(layout):
    table = inspect(xr.decode_cf(LAYOUTS[layout][0])).table
    np.testing.assert_allclose(table["year"], MONTHS, rtol=0, atol=1e-6)


def test_a_long_table_as_a_dataset(world):
    long = world.proxies.iloc[:5, :2].reset_index().melt("year", var_name="record")
    pd.testing.assert_frame_equal(inspect(long.to_xarray()).table, inspect(long).table)


def test_a_packed_classic_file_with_a_gap(write):
    data = LAYOUTS["Climate Explorer"][0].copy(deep=True)
    data["nao"][3] = np.nan
    content = bytes(data.to_netcdf(engine="scipy", encoding={"nao": {"_FillValue": 3e33}}))
    table = inspect(write("inao.nc.gz", gzip.compress(content))).table
    assert table["value"].tolist() == np.delete(VALUES, 3).tolist()


def test_arrays_serve_as_proxies_and_a_file_with_a_band_as_target(world, quick, tmp_path):
    index = world.target.to_xarray()
    band = {"tas_mean": index, "tas_lower": index - 1, "tas_upper": index + 1}
    xr.Dataset(band).to_netcdf(tmp_path / "index.nc")
    proxies = xr.DataArray(world.proxies.rename_axis(columns="record"))
    proxies = proxies.assign_coords(lat=("record", np.arange(18.0)))
    result = quick(proxies, tmp_path / "index.nc")
    expected = quick(world.proxies, world.target)
    pd.testing.assert_frame_equal(result.reconstruction, expected.reconstruction)
    assert result.records["latitude"].tolist() == list(range(18))


def test_an_ensemble_is_its_mean_with_its_spread_as_the_error(world):
    offsets = xr.DataArray(np.linspace(-1, 1, 21), dims="member")
    ensemble = (world.truth.to_xarray() + offsets).rename("gmt")
    quickly = {"method": "emd", "surrogates": 0}
    np.testing.assert_allclose(decompose(ensemble, **quickly).modes["input"], world.truth)
    first = compare([ensemble, world.proxies.iloc[:, 0].to_xarray()], **quickly).members[0]
    np.testing.assert_allclose(first.error, 0.9 / 1.645, rtol=1e-3)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pressure_field(pd.Series([0.0], [2000])), "no series.*paleo index"),
        (series(STEPS, units="months"), "counts in 'months'"),
        (series(STEPS, units="days since the start"), "gives no dates"),
        (series(STEPS, "age"), "--time-unit"),
        (series(STEPS).drop_vars("time"), "no axis of time"),
    ],
)
def test_refusals(data, message, write):
    with pytest.raises(InputError, match=message):
        inspect(write("series.nc", bytes(data.to_netcdf(engine="netcdf4"))))


@pytest.mark.parametrize("engine", ["netcdf4", "scipy"])
@pytest.mark.parametrize("kept", [40, -100])
def test_a_file_that_is_cut_short_is_refused(engine, kept, tmp_path, write):
    LAYOUTS["Climate Explorer"][0].to_netcdf(tmp_path / "whole.nc", engine=engine)
    with pytest.raises(InputError, match="cut short"):
        inspect(write("part.nc", (tmp_path / "whole.nc").read_bytes()[:kept]))


def test_an_array_without_its_bounds_keeps_its_months():
    table = inspect(xr.decode_cf(ends_of_months())["nao"]).table
    np.testing.assert_allclose(table["year"], MONTHS, rtol=0, atol=1e-6)


def test_each_series_follows_its_own_axis():
    ages = series(STEPS, "time2", units="yr BP").rename(nao="ice")
    table = inspect(xr.merge([series(YEARS, "time1"), ages])).table
    assert table.groupby("record")["year"].min().to_dict() == {"ice": 1915, "nao": 1850}


def test_years_count_for_more_than_a_time_that_numbers_the_steps():
    table = inspect(series(STEPS).assign(year=("time", YEARS))).table
    assert table["year"].tolist() == YEARS.tolist()


def test_values_that_were_never_written_are_gaps_and_durations_are_days():
    data = xr.Dataset(
        {"nao": ("year", [1, 9.96921e36, 2]), "thaw": ("year", np.array([3, 4, 5], "m8[D]"))},
        {"year": YEARS[:3]},
    )
    assert inspect(data).table["value"].tolist() == [1, 2, 3, 4, 5]


def test_positions_need_not_be_coordinates():
    widths = (("year", "site"), VALUES.reshape(-1, 2))
    data = xr.Dataset({"width": widths, "lat": ("site", [60.0, -40.0])}, {"year": YEARS[:18]})
    assert inspect(data).table["latitude"].unique().tolist() == [60, -40]
