"""Speeds whose header gives no unit."""

import numpy as np
import pandas as pd
import pytest

from earthfit import wind
from earthfit.errors import InputError
from earthfit.report.formats import csv_bytes

KNOTS, GUESSED = 3600 / 1852, "taken as m/s"


@pytest.fixture(scope="module")
def station():
    """A year of six-hourly speeds with a mean of 4 m/s, which would be no odd number of knots."""
    time = pd.date_range("2001", "2002", freq="6h", inclusive="left")
    return pd.Series(4.5 * np.random.default_rng(0).weibull(2, len(time)), time).rename_axis("time")


def text(speeds, name="speed", title="", **beside):
    return title + speeds.rename(name).reset_index().assign(**beside).to_csv(index=False)


@pytest.mark.parametrize(
    ("factor", "layout"),
    [
        (KNOTS, {"title": "Wind speed in knots\n"}),
        (3.6, {"title": "Station,Hill\nUnits:,km/h\n"}),
        (10, {"name": "FF", "title": "# FF : Wind speed (in 0.1 m/s)\n# FX : Gust (in km/h)\n"}),
        (1, {"title": "# Mean wind in m/s\n"}),
        (1, {"title": "# Wind in m/s (1 m/s = 1.94 knots)\n"}),
        (1, {"title": "# Wind converted from knots to m/s\n"}),
        (1, {"title": "# Wind speed in m/s; gusts in knots\n"}),
        (KNOTS, {"title": "# Wind speed and gusts in knots\n"}),
        (10, {"title": "# Wind speed in 1/10 m/s\n"}),
        (10, {"title": "# 风速 单位:0.1m/s\n"}),
        (KNOTS, {"wind_speed_unit": "knots"}),
        (KNOTS, {"name": "wdsp"}),
        (3600 / 1609.344, {"name": "sped"}),
        (3.6, {"name": "wspd", "wpgt": 40}),
        (1, {"name": "sfcWind"}),
    ],
)
def test_notes_and_conventions_settle_the_unit(station, turbine, write, factor, layout):
    result = wind.resource(write("wind.csv", text(station * factor, **layout)), turbine)
    assert result.summary["mean_speed"] == pytest.approx(station.mean() * 10 ** (1 / 7))
    assert GUESSED not in result.finding


@pytest.mark.parametrize(
    "spoilt",
    [
        lambda speeds: text(speeds * 3.6),
        lambda speeds: text(speeds * 2 * KNOTS, "ws_100m"),
        lambda speeds: text((speeds * KNOTS).round()),
        lambda speeds: text(((speeds * KNOTS).round() * 1.15078).round(1)),
        lambda speeds: text(speeds * KNOTS, **{"gust (kt)": 30}),
        lambda speeds: text(speeds * KNOTS, title="# Gusts in knots\n"),
        lambda speeds: text(speeds**1.4 * 1.45),
        lambda speeds: text(speeds, unit=np.resize(["kt", "m/s"], len(speeds))),
    ],
    ids=[
        "km/h",
        "knots aloft",
        "whole knots",
        "knots as mph",
        "gusts in knots",
        "a note on gusts",
        "km/h inland",
        "two units",
    ],
)
def test_signs_of_another_unit_stop_the_job_until_it_is_given(station, turbine, write, spoilt):
    path = write("wind.csv", spoilt(station))
    with pytest.raises(InputError, match=r"no unit.*--unit speed="):
        wind.resource(path, turbine, unit="power=kW")
    assert GUESSED not in wind.resource(path, turbine, unit="speed=kt").finding


@pytest.mark.parametrize(
    "plain",
    [
        lambda speeds: text(speeds.round(1), **{"Thrust (kN)": 1, "station": "KT"}),
        lambda speeds: text(speeds.round(1), "WSPD", GST=9),
        lambda speeds: text((speeds * 0.7).round()),
        lambda speeds: text(speeds * 2.8, "ws_100m"),
        lambda speeds: text(speeds[:120] * 3),
        lambda speeds: text(speeds * 2.9),
        lambda speeds: text(speeds * 3.4, "ws_100m"),
        lambda speeds: text((speeds * 3.5).where(speeds.index.month == 1)),
        lambda speeds: text(speeds, title="# Wind speed resolution: 0.1 m/s\n"),
        lambda speeds: text(speeds, title="# Wind speeds converted from knots\n"),
        lambda speeds: text(speeds, title="# Calm: wind below 1 kt\n"),
    ],
    ids=[
        "tenths",
        "a buoy",
        "whole m/s inland",
        "a windy sea",
        "a stormy month",
        "a hub without a height",
        "Patagonia",
        "a month among empty rows",
        "a resolution",
        "a former unit",
        "a threshold",
    ],
)
def test_plain_tables_are_in_metres_per_second(station, turbine, write, plain):
    path = write("wind.csv", plain(station))
    result = wind.resource(path, turbine)
    assert (
        result.summary["power"] == wind.resource(path, turbine, unit="speed=m/s").summary["power"]
    )
    assert GUESSED in result.finding


def test_inspect_does_not_turn_a_guess_into_a_statement(station, turbine, write):
    table = wind.inspect(write("wind.csv", text(station * 3.6))).table
    with pytest.raises(InputError, match="suggests another unit"):
        wind.resource(write("again.csv", csv_bytes(table)), turbine)


def test_a_reference_is_held_against_members_that_state_their_unit(small, project):
    place = {"latitude": 53, "longitude": 4}
    members = wind.inspect(list(small.members()), **place).table
    speeds = small.reference()["sfcWind"].sel(lat=53, lon=4).to_series().rename("speed")
    with pytest.raises(InputError, match="times that of the other sources"):
        project(members, (speeds * KNOTS).reset_index(), **place)
    found = project(members, (speeds * KNOTS).reset_index(), unit="speed=kt", **place)
    expected = project(members, speeds.reset_index(), **place)
    np.testing.assert_allclose(found.members["bias"], expected.members["bias"], atol=1e-3)


def test_one_windy_member_does_not_put_its_table_in_doubt(project):
    time = pd.date_range("2001", "2007", freq="D", inclusive="left", name="time")
    scales = {"MIROC5": 4, "CanESM2": 5, "NorESM1-M": 9, "speed (m/s)": 4.5}
    draws = np.random.default_rng(0).weibull(2, (len(time), 4)) * list(scales.values())
    members = pd.DataFrame(draws, time, list(scales))
    reference = members.pop("speed (m/s)").reset_index()
    periods = {"present": "2001-2003", "future": "2004-2006"}
    found, stated = (
        project(members.reset_index(), reference, unit=unit, **periods)
        for unit in ((), "speed=m/s")
    )
    assert found.headline["q50"] == stated.headline["q50"]
