"""Ordinary files that a careless reader would turn into a wrong number."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from earthfit import wind
from earthfit.errors import InputError

PERIODS = {"present": "1981-2000", "future": "2081-2100", "theta": 1, "check_cases": 1}
MODELS = ["MIROC5", "CanESM2", "NorESM1-M"]


def fitted(data, turbine, **options):
    found = wind.resource(data, turbine, hub_height=80, **options).summary
    return [found[name] for name in ("scale", "shape", "power", "shear")]


def series_of(names):
    values = np.random.default_rng(0).normal(100, 5, (120, len(names)))
    return pd.DataFrame(values, columns=names).assign(year=np.arange(1981, 2101))


def by_height(mast, name, factor):
    return pd.concat(
        mast[["time"]].assign(speed=mast[f"ws_{h}m"], **{name: h * factor}) for h in (40, 80)
    )


MASTS = {
    "feet": lambda mast: mast.set_axis(["time", "ws_262.5ft", "WS 131.2 feet"], axis=1),
    "Chinese": lambda mast: mast.set_axis(["时间", "80m风速", "40米平均风速"], axis=1),
    "a column of heights": lambda mast: by_height(mast, "height", 1),
    "a column of feet": lambda mast: by_height(mast, "Height (ft)", 1 / 0.3048),
    "statistics first": lambda mast: mast[["time"]].assign(
        Spd80mNStd=mast["ws_80m"] / 9, spd80mnmax=mast["ws_80m"] + 3, Spd80mN=mast["ws_80m"],
        Spd40mN=mast["ws_40m"],
    ),
}  # fmt: skip


@pytest.mark.parametrize("layout", MASTS)
def test_layouts_of_a_mast_give_one_result(mast, turbine, layout):
    assert fitted(MASTS[layout](mast), turbine) == pytest.approx(fitted(mast, turbine), rel=1e-6)


@pytest.mark.parametrize(
    ("header", "factor"),
    [("ws_kmh_80m", 3.6), ("ws80 (kmph)", 3.6), ("Wind knots 80m", 3600 / 1852)],
)
def test_a_unit_counts_anywhere_in_a_name(mast, turbine, header, factor):
    table = mast[["time"]].assign(**{header: mast["ws_80m"] * factor})
    assert fitted(table, turbine)[:3] == pytest.approx(fitted(mast, turbine)[:3])


def test_the_beaufort_scale_is_refused(mast, turbine):
    with pytest.raises(InputError, match="Beaufort"):
        fitted(mast.rename(columns={"ws_80m": "ws_80m (Bft)"}), turbine)


def test_components_at_the_hub_are_used_beside_a_speed_near_the_ground(mast, turbine, point):
    speed = mast["ws_80m"].to_numpy()
    data = point(mast["time"].to_numpy(), si10=speed * 8**-0.2, u80=0.6 * speed, v80=0.8 * speed)
    assert fitted(data, turbine) == pytest.approx(fitted(mast, turbine), rel=1e-4)


def test_air_is_lifted_from_where_it_was_measured(mast, turbine):
    air = {"T_80m (degC)": 15.0, "T_120m (degC)": 14.0, "pressure_80m (hPa)": 900.0}
    found = wind.resource(mast.assign(**air), turbine, hub_height=80).summary["air_density"]
    assert found == pytest.approx(90000 / 287.05 / 288.15)


def test_fahrenheit_and_inches_are_told_by_their_size(mast, turbine):
    metric, imperial = mast.assign(T=15.0, p=1015.92), mast.assign(T=59.0, p=30.0)
    assert fitted(imperial, turbine) == pytest.approx(fitted(metric, turbine), rel=1e-5)


def test_a_future_that_kept_its_historical_attributes_joins_the_scenario(small):
    past, future, *others = small.members()
    found = wind.inspect([xr.concat([past, future], "time"), *others]).contents
    assert found["scenario"].tolist() == ["ssp585"] * 4


def test_a_stations_elevation_is_not_the_height_of_its_wind(mast, turbine):
    table = mast[["time"]].assign(speed=mast["ws_80m"])
    assert "taken as 10 m" in wind.resource(table.assign(height=350), turbine).finding
    stated = fitted(table.assign(sensor_height=80), turbine)
    assert stated[:3] == pytest.approx(fitted(mast, turbine)[:3])


def test_choosing_a_boom_keeps_the_other_height(mast, turbine):
    booms = mast.assign(ws_80m=mast["ws_80m"] / 2, ws_80m_south=mast["ws_80m"])
    assert fitted(booms, turbine, column="speed=ws_80m_south") == fitted(mast, turbine)


@pytest.mark.parametrize(
    ("rows", "value", "unit"),
    [
        (slice(0, None, 50), 99.9, "m/s"),
        (slice(0, None, 50), 99, "kt"),
        (slice(99, 140), 0.35, "m/s"),
    ],
)
def test_codes_and_a_frozen_sensor_are_gaps(mast, turbine, rows, value, unit):
    spoilt, absent = mast.copy(), mast.copy()
    spoilt.loc[rows, "ws_80m"], absent.loc[rows, "ws_80m"] = value, np.nan
    found, expected = (fitted(t, turbine, unit=f"speed={unit}") for t in (spoilt, absent))
    assert found == pytest.approx(expected)


def test_speeds_in_whole_units_are_not_taken_for_a_frozen_sensor(mast, turbine):
    assert wind.resource(mast.round({"ws_80m": 0}), turbine, hub_height=80).summary["count"] == len(
        mast
    )


def test_monthly_means_by_hour_of_day_are_refused(mast, turbine):
    with pytest.raises(InputError, match="is monthly"):
        wind.resource(mast[mast["time"].dt.day == 1], turbine)


def test_a_curve_that_ends_early_at_full_power_is_held(mast):
    whole = pd.DataFrame({"speed": [3, 8, 12, 25], "power (kW)": [0, 900, 2000, 2000]})
    assert fitted(mast, whole[:3]) == pytest.approx(fitted(mast, whole))
    assert fitted(mast, whole[:3], cut_out=12)[2] < 0.8 * fitted(mast, whole)[2]
    ends = [
        wind.resource(mast, name).turbine.curves[0].speed[-1] for name in ("V90/2000", "N117/2400")
    ]
    assert ends == [25, 20]


def test_an_array_without_a_name_is_a_speed(small, turbine):
    speed = small.reference()["sfcWind"]
    assert fitted(speed.rename(None), turbine, height=10) == fitted(speed, turbine)
    with pytest.raises(InputError, match=r"but u100.*--column speed="):
        fitted(speed.rename("u100").drop_attrs(deep=False), turbine)


def test_a_dictionary_names_its_members():
    table = series_of(["one", "two", "three"]).set_index("year")
    expected = wind.pool(table.reset_index(), **PERIODS).members
    time = pd.date_range("1981", periods=120, freq="YS")
    arrays = {name: xr.DataArray(own.to_numpy(), {"time": time}) for name, own in table.items()}
    series = {name: own.rename("value") for name, own in table.items()}
    for members in arrays, series:
        found = wind.pool(members, **PERIODS).members
        pd.testing.assert_frame_equal(found, expected)
    with pytest.raises(InputError, match="Give paths as a list"):
        wind.pool({"one": "one.nc"})


def test_one_regional_model_is_not_joined_to_anothers_history(small, tmp_path):
    past, future = (data.drop_attrs(deep=False) for data in list(small.members())[:2])
    for data, scenario, regional in (past, "historical", "RCA4"), (future, "rcp85", "RACMO22E"):
        data.to_netcdf(tmp_path / f"sfcWind_EUR-11_MIROC5_{scenario}_r1i1p1_{regional}_v1_day.nc")
    assert wind.inspect(tmp_path).contents.index.tolist() == ["MIROC5 RCA4", "MIROC5 RACMO22E"]


def test_the_ensemble_mean_gets_no_vote(case_b):
    mean = case_b[:1].assign(member="Ensemble mean", present=509.6, change=-4.4)
    assert wind.pool(pd.concat([case_b, mean])).headline.equals(wind.pool(case_b).headline)
    result = wind.pool(series_of([*MODELS, "MMM"]), **PERIODS)
    assert set(result.members["member"]) == set(MODELS)
    assert any("left out: MMM" in note for note in result.assumptions)


def test_cases_in_a_column_of_another_name_are_not_averaged(case_b):
    table = pd.concat(
        [case_b.assign(farm="N"), case_b.assign(farm="S", change=case_b["change"] + 99)]
    )
    with pytest.raises(InputError, match="--column case=farm"):
        wind.pool(table)
    assert wind.pool(table, column="case=farm").headline["q95"] == wind.pool(case_b).headline["q95"]
    assert wind.pool(table.rename(columns={"farm": "RCM"})).headline["members"] == 10


def test_endings_that_every_run_has_are_variables():
    table = series_of([f"{model}.rcp85_{end}" for model in MODELS for end in ("E3", "V90")])
    both = wind.pool(table, **PERIODS).posterior.set_index(["variable", "method"])
    alone = wind.pool(table.filter(regex="year|V90"), **PERIODS).headline
    assert both.loc[("V90", "predictive"), ["q95", "members"]].tolist() == [alone["q95"], 3]
    assert wind.pool(table, member="MIROC5=,MIROC5", **PERIODS).headline["members"] == 6


def test_other_usual_headers_are_known_and_unknown_ones_get_advice(case_b):
    table = case_b.set_axis(["GCM", "Historical", "Difference", "Obs", "Obs SE"], axis=1)
    assert wind.pool(table).headline["q95"] == wind.pool(case_b).headline["q95"]
    with pytest.raises(InputError, match="--column present=HEADER"):
        wind.pool(case_b.set_axis(["Model", "then", "later", "ERA5", "se"], axis=1))


def test_a_period_that_is_too_thin_says_how_thin():
    with pytest.raises(InputError, match=r"CanESM2 has 25% of 2096-2115"):
        wind.pool(series_of(MODELS), **PERIODS | {"future": "2096-2115"})


def test_what_holds_for_many_members_is_said_once(small):
    notes = wind.inspect(list(small.members())).assumptions
    (note,) = (note for note in notes if "break off" in note)
    assert note.count("Simulated") == 4


def test_a_check_on_three_models_says_how_little_it_shows(case_b):
    assert "the true share may be" in wind.pool(case_b[:3].assign(change=[0, 1, 30])).finding
