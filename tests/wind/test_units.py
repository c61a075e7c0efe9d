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
        lambda speeds: text(speeds, unit=np.resize(["kt", "m/s"], len(speeds))),
    ],
    ids=["km/h", "knots aloft", "whole knots", "knots as mph", "gusts in knots", "two units"],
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
    ],
    ids=["tenths", "a buoy", "whole m/s inland", "a windy sea", "a stormy month"],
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
