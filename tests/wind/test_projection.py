import json

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from compliance_checker.runner import CheckSuite

from earthfit import wind
from earthfit.cli import run
from earthfit.errors import InputError
from earthfit.wind.demo import REFERENCE, TURBINE, world_files
from earthfit.wind.projection import ensemble
from earthfit.wind.records import chunks

HOURS = pd.date_range("2009", "2015", freq="6h", inclusive="left")


def members_of(result, column="change"):
    rows = result.members.query(
        "method == 'predictive' and variable == 'power' and season == 'ALL'"
    )
    return rows.set_index("member")[column]


@pytest.fixture(scope="module")
def files(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    (folder / "models").mkdir()
    for name, content in world_files(small.world):
        (folder / name).write_bytes(content)
    return folder


def test_the_simulated_change_is_recovered(turbine):
    world = wind.simulate.wind_world(2, shape=(4, 4), years=20)
    result = wind.project(
        world.members(), world.reference(), turbine, **world.periods, theta=1, check_cases=200
    )
    power = result.grid.sel(pooling="predictive").squeeze().isel(season=slice(4))
    truth = world.power(future=True) - world.power()
    assert np.corrcoef(power["power_q50"].to_numpy().ravel(), truth.ravel())[0, 1] > 0.7
    assert ((power["power_q05"] < truth) & (truth < power["power_q95"])).mean() > 0.85
    assert 0.84 < result.summary["check"]["predictive"]["coverage"] < 0.96
    assert power["power_converged"].all()


def test_each_members_change_is_that_of_its_own_resource(small, projected):
    past, future, *_ = small.members()
    powers = [
        wind.resource(d, small.turbine).grid["power"].sortby("latitude") for d in (past, future)
    ]
    found = projected.grid["power_member_change"].sel(member="Simulated-1").squeeze()
    np.testing.assert_allclose(found, powers[1] - powers[0], rtol=1e-5)
    weights = np.cos(np.radians(found["latitude"]))
    assert members_of(projected)["Simulated-1"] == pytest.approx(
        float(found.sel(season="ALL").weighted(weights).mean()), rel=1e-5
    )


def test_members_on_other_grids_are_read_at_the_nearest_cell(small, project, projected):
    finer = small.reference().isel(lon=[0, 0, 1, 2]).assign_coords(lon=[-1.5, 0.0, 4.2, 30.0])
    result = project(reference=finer)
    found, own = (r.grid["power_member_change"].to_numpy() for r in (result, projected))
    np.testing.assert_array_equal(found[..., :3], own[..., [0, 0, 1]])
    assert np.isnan(found[..., 3]).all()
    assert "mean of 6 cells" in result.finding
    assert any("does not reach 2 of the 8 cells" in note for note in result.assumptions)
    with pytest.raises(InputError, match="outside the domain of Simulated-1"):
        project(reference=finer.assign_coords(lon=finer["lon"] + 60))


def as_components(data, keep=False):
    both = data.assign(uas=0.6 * data["sfcWind"] * 0.9, vas=0.8 * data["sfcWind"] * 0.9)
    for name in ("uas", "vas"):
        both[name].attrs = {"units": "m s-1"}
    return both if keep else both.drop_vars("sfcWind")


def test_definitions_of_speed_are_never_mixed(small, project, projected):
    both = [as_components(data, keep=True) for data in small.members()]
    assert members_of(project(both)).tolist() == pytest.approx(members_of(projected).tolist())
    vector = project(both, as_components(small.reference()))
    assert vector.summary["speed"] == "u and v, daily"
    assert (members_of(vector, "present") < 0.9 * members_of(projected, "present")).all()
    chosen = project(both, as_components(small.reference(), keep=True), speed="components")
    pd.testing.assert_frame_equal(chosen.posterior, vector.posterior)
    with pytest.raises(InputError, match="never mixed"):
        project(reference=as_components(small.reference()))


def test_a_reference_within_the_day_is_averaged_as_the_members_were(small, project, point):
    u, v = np.random.default_rng(0).normal(2, 5, (2, len(HOURS)))
    reference, days = point(HOURS, u10=u, v10=v), HOURS[::4]
    by_day = [values.reshape(-1, 4).mean(axis=1) for values in (np.hypot(u, v), u, v)]
    vectors = [as_components(data) for data in small.members()]
    for members, speed in (None, by_day[0]), (vectors, np.hypot(*by_day[1:])):
        expected = wind.resource(point(days, sfcWind=speed), small.turbine).summary["power"]
        assert project(members, reference).headline["observed"] == pytest.approx(expected, rel=1e-5)


def test_a_stations_column_and_unit_leave_the_models_files_alone(small, project):
    place = {"latitude": 53, "longitude": 4}
    speed = small.reference()["sfcWind"].sel(lat=53, lon=4).to_series()
    station = (3.6 * speed).rename("anemo A").reset_index().assign(other=1.0)
    found = project(reference=station, column="speed=anemo A", unit="speed=km/h", **place)
    expected = members_of(project(**place), "bias").tolist()
    assert members_of(found, "bias").tolist() == pytest.approx(expected, abs=0.01)
    with pytest.raises(InputError, match="Did you mean 'sfcWind'"):
        project(column="speed=sfcWnd")


def test_members_take_the_references_shear_and_air_unless_all_have_their_own(
    small, project, projected
):
    reference = small.reference()
    reference["ws100"] = reference["sfcWind"] * 10**0.2
    expected = members_of(project(shear=0.2), "present").tolist()
    assert members_of(project(reference=reference), "present").tolist() == pytest.approx(
        expected, rel=1e-5
    )

    def with_air(data):
        warm = 288 + 10 * (data.attrs.get("experiment_id") == "ssp585")
        air = {"tas": (warm, "K"), "ps": (101325, "Pa")}
        return data.assign(
            {
                n: (data["sfcWind"].dims, np.full(data["sfcWind"].shape, v), {"units": u})
                for n, (v, u) in air.items()
            }
        )

    members = [with_air(data) for data in small.members()]
    assert (members_of(project(members)) < members_of(projected) - 10).all()
    assert members_of(project(members[2:] + list(small.members())[:2])).tolist() == pytest.approx(
        members_of(projected).tolist()
    )


def test_transfer_functions_take_out_a_bias_and_share_a_vote(small, project):
    def biased(factor):
        return [data.assign(sfcWind=data["sfcWind"] * factor) for data in small.members()]

    transfers = ["none", "weibull", "quantile"]
    plain, weak = project(transfer=transfers), project(biased(0.5), transfer=transfers)
    assert (plain.headline["members"], plain.headline["models"]) == (12, 4)
    moved = ~members_of(plain).index.str.contains("none")
    assert members_of(weak)[moved].tolist() == pytest.approx(
        members_of(plain)[moved].tolist(), abs=0.01
    )
    assert (abs(members_of(weak) - members_of(plain))[~moved] > 3).all()
    assert (members_of(weak, "bias") < -500).all()
    raw, scaled, mapped = members_of(plain).to_numpy().reshape(4, 3).T
    np.testing.assert_allclose([scaled, mapped], [raw, raw], atol=12)


def test_the_users_own_downscaling_takes_its_bias_from_the_raw_models(small, project, projected):
    own = [
        data.assign(sfcWind=data["sfcWind"] * factor).assign_attrs(downscaling_method_id=name)
        for data in small.members()
        for name, factor in (("low", 0.9), ("high", 1.1))
    ]
    result = project(own, raw=list(small.members()))
    assert (result.headline["members"], result.headline["models"]) == (8, 4)
    assert members_of(result, "present").tolist() == pytest.approx(
        np.repeat(members_of(projected, "present"), 2).tolist()
    )
    with pytest.raises(InputError, match="--raw has no files of the driving model Simulated-4"):
        project(own, raw=list(small.members())[:6])


def test_scenarios_and_periods_are_pooled_apart(small, project, projected):
    members = list(small.members())
    milder = [
        d.assign(sfcWind=d["sfcWind"] * 1.2).assign_attrs(experiment_id="ssp126")
        for d in members[1::2]
    ]
    result = project(members + milder, future=["2094-2099", "2094-2096"])
    median = result.grid["power_q50"].sel(pooling="predictive", period="2094-2099")
    expected = projected.grid["power_q50"].sel(pooling="predictive").squeeze()
    np.testing.assert_array_equal(median.sel(scenario="ssp585"), expected)
    assert (median.sel(scenario="ssp126") > expected + 100).all()
    assert result.posterior["case"].nunique() == 60
    assert project(members + milder, scenario="SSP5-8.5").posterior["case"].nunique() == 15


def test_short_members_and_years_of_zeros_are_left_out(small, project):
    members = list(small.members())
    cut, zeroed = members[1].sel(time=slice(None, "2098")), members[1].copy(deep=True)
    zeroed["sfcWind"].loc["2099":] = 0
    results = [project([members[0], d, *members[2:]]) for d in (cut, zeroed)]
    assert members_of(results[1]).tolist() == pytest.approx(members_of(results[0]).tolist())
    assert any("Simulated-1 (ssp585) has data for 83%" in note for note in results[1].assumptions)
    short = project([members[0], cut.sel(time=slice(None, "2095")), *members[2:]])
    assert "Simulated-1" not in members_of(short)
    threaded = project([members[0], cut.sel(time=slice(None, "2095")), *members[2:]], jobs=3)
    assert (threaded.assumptions, threaded.finding) == (short.assumptions, short.finding)
    assert short.skipped["name"].tolist() == ["Simulated-1 (ssp585)"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"future": "2200-2230"}, "No member has data in both"),
        ({"present": "2013-2014"}, "needs three years"),
        ({"present": None}, "Give both periods"),
        ({"scenario": "rcp26"}, "which hold: ssp585"),
        ({"reference": "ERA5"}, "no file or column has that in its name"),
        ({"theta": "tight"}, "should be free, or a number"),
    ],
)
def test_bad_requests_name_their_cause(project, options, message):
    with pytest.raises(InputError, match=message):
        project(**options)


def test_one_driving_model_and_too_large_a_job_are_refused(small, project, monkeypatch):
    with pytest.raises(InputError, match="two or more driving models"):
        project(list(small.members())[:2])
    monkeypatch.setattr(ensemble, "MAX_VALUES", 100)
    with pytest.raises(InputError, match="Split the job"):
        project()


def cf_faults(path):
    """Run every CF check, on a quantity at a time: their cost grows with the variables' cube."""
    suite, faults, quantities = CheckSuite(), [], {"power", "scale", "shape"}
    suite.load_all_available_checkers()
    for quantity in quantities:
        with suite.load_dataset(str(path)) as data:
            others = tuple(quantities - {quantity})
            for name in [name for name in data.variables if name.startswith(others)]:
                del data.variables[name]
            results, errors = suite.run_all(data, ["cf:1.8"])["cf:1.8"]
        assert results
        faults += [*errors, *(r.msgs for r in results if r.value[0] < r.value[1])]
    return faults


@pytest.mark.filterwarnings("ignore:The ioos_sos checker is deprecated")
def test_the_command_writes_a_cf_grid_and_repeats_itself(small, files, tmp_path):
    out, periods = tmp_path / "out", [f"--{name}={years}" for name, years in small.periods.items()]
    arguments = [str(files), "--reference", "reanalysis", "--turbine", "E-126/4200", *periods]
    assert not run(
        ["wind", "project", *arguments, "--check-cases=20", "--theta=1", "--out", str(out)]
    )
    assert {"map-1.png", "posterior.svg", "check.png"} <= {
        p.name for p in (out / "figures").iterdir()
    }
    assert json.loads((out / "summary.json").read_text())["headline"]["models"] == 4
    assert cf_faults(out / "projection.nc") == []
    assert not run(["run", str(out), "--out", str(tmp_path / "again"), "--jobs=1", "--no-report"])
    xr.testing.assert_identical(
        *(xr.load_dataset(f / "projection.nc") for f in (out, tmp_path / "again"))
    )


def test_a_cluster_gives_the_same_numbers(small, files, on_cluster, monkeypatch):
    data = files / "models", files / REFERENCE, files / TURBINE
    options = small.periods | {"transfer": "quantile", "check_cases": 20, "theta": 1}
    local = wind.project(*data, **options)
    monkeypatch.setattr(chunks, "TILE_VALUES", 15_000)
    remote = on_cluster(wind.project, *data, **options)
    xr.testing.assert_identical(remote.grid, local.grid)
    pd.testing.assert_frame_equal(remote.check, local.check)
    xr.testing.assert_identical(
        on_cluster(wind.resource, *data[1:]).grid, wind.resource(*data[1:]).grid
    )
