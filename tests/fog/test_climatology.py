import json

import numpy as np
import pandas as pd
import pytest

from earthfit import fog
from earthfit.errors import InputError
from earthfit.fog.climate.counts import daily_cycle
from earthfit.fog.simulate import knmi_text
from earthfit.fog.wind import rose


def hourly(metres, **columns):
    times = pd.date_range("2020-01-01", periods=len(metres), freq="h", tz="UTC")
    return pd.DataFrame({"time": times, "visibility (m)": metres, "humidity (%)": 95} | columns)


def test_events_their_times_and_rates_per_observed_hour():
    metres = np.full(48, 5000.0)
    metres[[2, 3, 9, 16, 47]], metres[17], metres[30] = [40, 999, 300, 100, 600], np.nan, 1000
    result = fog.climatology(hourly(metres), utc_offset=8, dense=50)
    events = result.events
    assert events["duration"].tolist() == [8, 1, 1]
    assert events["onset_hour"].tolist() == [10, 0, 7]
    assert events["clearing_hour"].tolist() == [18, pd.NA, pd.NA]
    assert result.summary["fog_rate"] == 5 / 47
    assert result.grades["hours"].tolist() == [1, 1, 1, 2, 42]
    assert result.flight_categories["hours"].tolist() == [6, 0, 41, 0]


def test_dry_haze_is_not_fog():
    reports = hourly([500] * 3, **{"humidity (%)": [89, 90, np.nan]})
    assert fog.climatology(reports).summary["fog_hours"] == 1
    assert fog.climatology(reports, min_humidity=0).summary["fog_hours"] == 3


def test_special_reports_count_no_more_than_routine_ones():
    times = [f"2020-01-01T{t}Z" for t in ("00:51", "01:05", "01:20", "01:51", "02:10", "02:51")]
    result = fog.climatology(hourly([5000, 200, 300, 400, 800, 3000]).assign(time=times))
    assert result.census.hours["visibility_min"].tolist() == [5000, 400, 3000]
    assert (result.summary["fog_hours"], result.summary["reports"]["fog"]) == (1, 4)


def test_thresholds_respect_the_classes_of_the_source(region, write):
    path = write("knmi.txt", knmi_text(region[0]))
    with pytest.raises(InputError, match="lowest that works is 100 m"):
        fog.climatology(path, dense=50)
    result = fog.climatology(path)
    assert result.summary["dense_hours"] == (region[0]["visibility (m)"] < 100).sum()
    assert "100 m rather than the paper's 50 m" in " ".join(result.assumptions)
    assert fog.climatology(path, dense=150).summary["dense_effective"] == 200


def test_the_default_is_never_denser_than_the_papers():
    assert fog.climatology(hourly([0, 20, *[5000] * 10] * 9)).summary["dense"] == 50


def test_a_station_must_be_clear_and_have_visibility(region):
    with pytest.raises(InputError, match="--station"):
        fog.climatology(region)
    assert fog.climatology(region, station="SIMULATED_B").summary["station"] == "simulated_b"
    with pytest.raises(InputError, match="no visibility"):
        fog.climatology(region[0].drop(columns="visibility (m)"))


def test_runway_ranges_are_counted_against_approach_minima(write):
    lines = [
        f"202001020{n}00 EHAM 020{n}00Z 00000KT 0300 R18/{r} 05/05"
        for n, r in enumerate(["0550", "0275"])
    ]
    result = fog.climatology(write("a.txt", "\n".join(lines)))
    assert result.approach_minima["hours"].tolist() == [1, 1, 0, 0]


def test_the_report_keeps_a_name_as_text_and_the_tables_add_up(region, tmp_path):
    folder = fog.climatology(region[0].assign(station="=<b>x")).save(tmp_path)
    page = (folder / "report.html").read_text("utf-8")
    assert "=&lt;b&gt;x" in page
    assert "<b>" not in page
    total = json.loads((folder / "summary.json").read_text("utf-8"))["fog_hours"]
    assert total == (region[0]["visibility (m)"] < 1000).sum()
    assert {pd.read_csv(path)["fog_hours"].sum() for path in folder.glob("by_*.csv")} == {total}


def test_tens_of_degrees_favour_no_point_of_the_rose():
    np.testing.assert_allclose(rose(np.arange(10.0, 361, 10)), 36 / 16)


def test_no_fog_is_a_result(tmp_path):
    result = fog.climatology(hourly([9000] * 30))
    assert "no fog" in (result.save(tmp_path) / "report.html").read_text("utf-8")


def test_a_change_of_schedule_bends_neither_durations_nor_the_daily_cycle():
    day = np.where(np.isin(np.arange(24), range(3, 9)), 300, 9000)
    # A January with fog on one day in four, reported hourly; then daily fog, reported 3-hourly.
    metres = np.concatenate([day if n % 4 == 0 or n >= 31 else day + 9000 for n in range(60)])
    reports = hourly(metres)
    result = fog.climatology(reports[(reports.index < 31 * 24) | (reports.index % 3 == 0)])
    assert set(result.events["duration"]) == {6}
    assert set(result.events["clearing_hour"]) == {9}
    rates = result.by["hour"].iloc[3:9]
    assert np.ptp(rates["fog_rate"]) > 0.3
    assert np.ptp(rates["fog_rate_adjusted"]) < 0.01
    assert "about every 3 hours" in " ".join(result.assumptions)
    assert "most frequent at" in result.finding


def test_one_fog_at_a_seldom_observed_hour_gives_it_no_great_rate():
    found, observed = np.zeros((10, 2)), np.full((10, 2), 30)
    found[0], observed[0] = [2, 1], [30, 1]
    assert daily_cycle(found, observed)[1] < 2 * found[:, 1].sum() / observed[:, 1].sum()


def test_an_even_record_needs_no_adjustment(region):
    by = fog.climatology(region[0].assign(utc_offset=0)).by
    for table in (by["hour"], by["month_hour"]):
        np.testing.assert_allclose(table["fog_rate_adjusted"], table["fog_rate"])


def test_times_without_a_zone_are_never_called_utc():
    reports = hourly([300, *[5000] * 23] * 6)
    finding = fog.climatology(reports.assign(time=reports["time"].dt.tz_localize(None))).finding
    assert "at 00:00 file time" in finding
