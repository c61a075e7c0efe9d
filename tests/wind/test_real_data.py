import numpy as np
import pandas as pd
import pytest

from earthfit import wind
from earthfit.errors import InputError
from earthfit.wind.power.turbine import Curve


@pytest.fixture(scope="module")
def nrel(wind_data):
    return wind_data / "turbines/NREL_Reference_5MW_126.csv"


def test_sunapee_gives_the_reference_table(wind_data, nrel):
    archive = wind_data / "sunapee_cmip5_daily_wind.tar.gz"
    options = {"present": "1979-2005", "future": "2070-2099", "speed": "components", "theta": 1}
    result = wind.project(archive, "EWEMBI", nrel, hub_height=90, **options)
    winter, lift = result.grid.sel(season="DJF").squeeze(), 9 ** (1 / 7)
    expected = {
        "scale": (
            [3.8587, 0.0504],
            [4.6407, 2.3335, 5.6117, 2.7369],
            [-0.1058, 0.0205, 0.0225, -0.0623],
        ),
        "shape": (
            [2.1911, 0.0415],
            [2.2413, 1.6585, 2.5278, 1.9676],
            [-0.0089, 0.0362, 0.0224, -0.0121],
        ),
        "power": (
            [592.39, 23.28],
            [990.88, 163.40, 1538.86, 217.20],
            [-57.98, -1.47, 12.27, -15.05],
        ),
    }
    for name, values in expected.items():
        parts = ("observed", "observed_error", "member_present", "member_change")
        found = np.hstack([winter[f"{name}_{part}"] for part in parts]) / (
            lift if name == "scale" else 1
        )
        assert found == pytest.approx(np.hstack(values), abs=0.01 if name == "power" else 1e-4)


def test_era5_at_horns_rev(wind_data, nrel):
    found = wind.resource(wind_data / "era5_hornsrev", nrel, latitude=55.5, longitude=7.75).summary
    values = [found[name] for name in ("scale", "shape", "power", "series_power")]
    assert values == pytest.approx([11.05206, 2.31629, 2863.33, 2880.05], rel=3e-6)
    assert found["shear"] == pytest.approx(0.088, abs=5e-4)


def test_turbine_files(wind_data, nrel):
    curve = Curve(*wind.inspect(nrel).table.to_numpy().T)
    assert curve.mean(np.array(8.0), np.array(2.0)) == pytest.approx(1725.276494)
    rated = {
        "IEA*15MW*": 15000,
        "IEA*3.4*": 3370,
        "*.wtg": 3075,
        "*.pow": 3000,
        "*curves.csv": 9500,
    }
    for pattern, power in rated.items():
        found = wind.inspect(wind_data / "turbines" / pattern).table["power"].max()
        assert found == pytest.approx(power, rel=1e-3)


def test_rotated_monthly_and_overlapping_files(wind_data, nrel):
    quirks = wind_data / "quirks"
    assert wind.resource(quirks / "sfcWind_ANT*", nrel).grid["count"][4].min() == 3652
    for pattern in ("sfcWind_Amon*", "data_stream*"):
        with pytest.raises(InputError, match="is monthly"):
            wind.resource(quirks / pattern, nrel)
    times = wind.inspect(quirks / "tas*", latitude=35, longitude=0).table["time"]
    assert (len(times), times.is_unique) == (119 * 12, True)


def test_gridded_temperature_gives_maps(wind_data, tmp_path):
    periods = {"present": "1981-2010", "future": "2021-2050", "theta": 1, "check_cases": 1}
    result = wind.pool(wind_data / "gridded_temperature", "BNU-ESM", **periods)
    means = result.grid["tg_mean_member_change"].mean(["latitude", "longitude"]).to_numpy().ravel()
    assert means == pytest.approx([1.658, 1.683, 1.608, 1.336], abs=0.002)
    assert (result.save(tmp_path / "out") / "figures/map-1.png").exists()


def test_the_zeros_of_cordex_do_not_reach_a_result(wind_data):
    path = wind_data / "cordex_yield/windpowerx.csv"
    table = pd.read_csv(path, index_col=0, parse_dates=True).filter(like="_E3")
    options = {"present": "2006-2035", "future": "2070-2099", "theta": 1, "check_cases": 1}
    beside = (table.shift(1) == 0) | (table.shift(-1) == 0)
    by_hand = wind.pool(
        table.mask((table == 0) | beside),
        keep_zeros=True,
        **options,
    )
    found = wind.pool(path, only="_E3", **options)
    np.testing.assert_allclose(found.members["change"], by_hand.members["change"])
    assert found.members["change"].size == 3 * 46
