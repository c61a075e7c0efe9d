import numpy as np
import pandas as pd
import pytest

from earthfit import fog
from earthfit.errors import InputError
from earthfit.fog.options import ReadOptions
from earthfit.fog.readers import read_region
from earthfit.io.inputs import Inputs

VISIBILITY, AIR = "visibility (m)", "air_temperature (degC)"


def test_a_clock_with_daylight_saving_is_noticed_and_placed():
    times = pd.date_range("2020-10-24 22:00", periods=6, freq="h", tz="UTC")
    wall = pd.DataFrame({"time": times.tz_convert("Europe/Berlin").tz_localize(None), "vis_m": 400})
    with pytest.raises(InputError, match="--time-zone"):
        fog.inspect(wall, utc_offset=1)
    found = fog.inspect(wall, time_zone="Europe/Berlin")
    assert found.table["time"].tolist() == times.delete([2, 3]).tolist()
    assert "repeats or skips: 2" in found.overview["Cleaning"]
    assert len(fog.inspect(wall, clock="utc").table) == 5
    with pytest.raises(InputError, match="Europe/Berlin"):
        fog.inspect(wall, time_zone="Berlin")


def by_the_wall(table, zone):
    return table.drop(columns="utc_offset").assign(
        time=table["time"].dt.tz_convert(zone).dt.tz_localize(None)
    )


@pytest.mark.parametrize("zone", ["Europe/Paris", "America/Chicago", "Australia/Adelaide"])
def test_daylight_saving_is_noticed_by_the_hour_that_it_skips(zone, region):
    truth = region[0][["time", VISIBILITY, "utc_offset"]][:8000]
    wall = by_the_wall(truth, zone).drop_duplicates("time", keep="last")
    with pytest.raises(InputError, match=r"no report at 2015-\S+ 02:00.*--time-zone"):
        fog.inspect([wall[:3000], wall[3000:]])
    placed = fog.inspect(wall, time_zone=zone).table.set_index("time")["visibility_min"]
    assert len(placed) >= len(wall) - 1
    assert placed.tolist() == truth.set_index("time")[VISIBILITY][placed.index].tolist()


def test_daylight_saving_without_a_gap_is_noticed_by_the_daily_cycle(region):
    wall = by_the_wall(region[0][["time", AIR, "utc_offset"]], "Europe/Berlin")
    with pytest.raises(InputError, match="daily cycle"):
        fog.inspect(wall[wall["time"].dt.hour % 3 == 0])


def test_daylight_saving_is_noticed_by_three_hourly_reports_that_move(region):
    wall = by_the_wall(region[0][["time", VISIBILITY, "utc_offset"]][:8760:3], "Europe/Berlin")
    with pytest.raises(InputError, match="hours move by one"):
        fog.inspect(wall)


def test_gaps_that_are_chance_or_habit_are_no_daylight_saving(region):
    steady = by_the_wall(region[0][["time", VISIBILITY, AIR, "utc_offset"]][:4000], "Etc/GMT-1")
    times, skipped = steady["time"].dt, steady["time"] == "2015-03-29 02:00"
    for kept in [
        steady[~skipped & (np.random.default_rng(0).random(4000) > 0.02)],
        steady[(times.hour != 2) | (times.day_of_week != 6)].drop(columns=AIR),
    ]:
        assert len(fog.inspect(kept).table) == len(kept)


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London", "Australia/Sydney"])
def test_a_repeated_hour_names_a_zone_that_repeats_it(zone, region):
    wall = by_the_wall(region[0][["time", VISIBILITY, "utc_offset"]][:8000], zone)
    with pytest.raises(InputError, match=f"twice.*--time-zone {zone}"):
        fog.inspect(wall)
    steady = fog.inspect(wall, clock="local").table
    assert steady["time"].tolist() == wall["time"].unique().tolist()


@pytest.mark.parametrize(("time", "copies"), [("2015-04-19 02:00", 2), ("2015-10-04 02:00", 0)])
def test_a_stray_copy_or_a_gap_in_a_rare_zones_hour_is_no_daylight_saving(time, copies):
    times = pd.date_range("2015-01-01", periods=8000, freq="h").delete(slice(50, None, 200))
    table = pd.DataFrame({"time": times.repeat(np.where(times == time, copies, 1)), "vis_m": 900})
    assert len(fog.inspect(table).table) == len(times) - (not copies)


def test_a_station_at_sea_has_no_daily_cycle_to_judge_by():
    times = pd.date_range("2019-01-01", periods=8760, freq="h")
    for seed in range(10):
        air = np.random.default_rng(seed).normal(0, 0.1, len(times)).cumsum().round(1)
        assert len(fog.inspect(pd.DataFrame({"time": times, AIR: air})).table) == len(times)


def test_a_zone_may_be_meant_for_a_neighbour_alone(region):
    utc = region[0]["time"][:3000]
    own = pd.DataFrame({"station": "EDDH", "valid": utc.dt.tz_localize(None), "vsby": 10})
    wall = by_the_wall(region[1][:3000], "Europe/Berlin")
    options = ReadOptions(time_zone="Europe/Berlin")
    for reading in read_region(Inputs.of(own), [Inputs.of(wall)], options):
        assert reading.choose(None).reports.index.tolist() == own["valid"].tolist()


def test_an_archive_ordered_in_local_time_is_not_taken_for_utc(region):
    wall = by_the_wall(region[0][:3000], "America/New_York")["time"]
    table = pd.DataFrame({"station": "JFK", "valid": wall, "vsby": 10})
    with pytest.raises(InputError, match="--clock local --time-zone America/New_York"):
        fog.inspect(table)
    with pytest.raises(InputError, match="add --clock local"):
        fog.inspect(table[:9], time_zone="America/New_York")
    placed = fog.inspect(table, clock="local", time_zone="America/New_York").table
    assert placed["time"].tolist() == region[0]["time"][:3000].tolist()


def test_coded_reports_show_even_a_few_hours_of_summer_time():
    times = pd.date_range(end="2020-03-08 16:00", periods=400, freq="h", tz="UTC")
    wall = times.tz_convert("America/New_York").tz_localize(None)
    table = pd.DataFrame({"time": wall, "metar": times.strftime("KJFK %d%H%MZ 09004KT 10SM")})
    assert fog.inspect(table).table["time"].tolist() == times.tolist()
