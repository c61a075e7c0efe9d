"""Records whose time step changes. The truth is the same record at its finest step throughout."""

import numpy as np
import pandas as pd
import pytest

from earthfit import wind
from earthfit.errors import InputError


def record(first, last, step, scale):
    time = pd.date_range(str(first), str(last + 1), freq=step, inclusive="left", name="time")
    speed = scale * np.random.default_rng(first).weibull(2, len(time))
    columns = {"ws_80m (m/s)": speed, "ws_40m (m/s)": speed * 0.5 ** (scale / 40)}
    return pd.DataFrame(columns | {"T (degC)": 3.0 * scale, "p (hPa)": 1000.0}, time)


def held(table, step, end):
    return table.reindex(
        pd.date_range(table.index[0], end, freq=step, inclusive="left", name="time")
    ).ffill()


@pytest.mark.parametrize("layout", ["two files", "one table", "empty cells"])
def test_each_speed_counts_for_its_length(turbine, layout):
    calm, windy = record(2001, 2001, "6h", 5), record(2002, 2003, "2h", 10)
    joined = pd.concat([calm, windy])
    data = {
        "two files": [calm.reset_index(), windy.reset_index()],
        "one table": joined.reset_index(),
        "empty cells": joined.asfreq("2h").reset_index(),
    }[layout]
    found, truth = (
        wind.resource(own, turbine) for own in (data, held(joined, "2h", "2004").reset_index())
    )
    pd.testing.assert_frame_equal(
        *(result.seasons.drop(columns="count") for result in (found, truth)), rtol=1e-5
    )
    np.testing.assert_allclose(found.histogram, truth.histogram)
    assert found.summary["count"] == len(joined)


def test_a_gap_gives_no_weight_to_the_speed_before_it(turbine):
    table = record(2001, 2001, "h", 8)
    kept = table[(np.random.default_rng(0).random(len(table)) > 0.2) & (table.index.month != 7)]
    result = wind.resource(kept.reset_index(), turbine, hub_height=80)
    winter = kept["ws_80m (m/s)"][kept.index.month % 12 < 3]
    assert result.seasons.loc["DJF", "mean_speed"] == pytest.approx(winter.mean())
    assert not any("step changes" in note for note in result.assumptions)


@pytest.mark.parametrize("empty_cells", [False, True])
def test_sparse_nights_weigh_as_much_as_days(turbine, empty_cells):
    table = record(2001, 2001, "h", 8).iloc[:, :1]
    day = table.index.hour.isin(range(6, 18))
    reports = table.mul(1 + day, axis=0)[day | (table.index.hour % 3 == 0)]
    given = reports.reindex(table.index) if empty_cells else reports
    found = wind.resource(given.reset_index(), turbine, hub_height=80)
    truth = reports.reindex(table.index).interpolate().iloc[:, 0].mean()
    assert found.summary["mean_speed"] == pytest.approx(truth, rel=1e-3)
    assert empty_cells or any("(hourly, 3-hour)" in note for note in found.assumptions)
    assert "part of the day" not in found.finding


def test_a_record_without_nights_says_so(turbine):
    table = record(2001, 2001, "h", 8).between_time("06:00", "18:00")
    found = wind.resource(table.reset_index(), turbine, hub_height=80)
    assert found.summary["mean_speed"] == pytest.approx(table.iloc[:, 0].mean(), rel=1e-3)
    assert "lack part of the day" in found.finding


@pytest.mark.parametrize(("step", "share"), [("D", 0.4), ("h", 0.03)])
def test_gaps_do_not_make_values_into_longer_means(turbine, step, share):
    table = record(2001, 2003, step, 8).sample(frac=share, random_state=0).sort_index()
    summary = wind.resource(table.reset_index(), turbine).summary
    assert (summary["count"], summary["daily_means"]) == (len(table), step == "D")


@pytest.mark.parametrize("step", ["D", "12h"])
def test_a_reference_whose_step_changes_is_used_whole(project, point, step):
    def dataset(table, **attrs):
        return point(table.index.to_numpy(), attrs, sfcWind=table.iloc[:, 0].to_numpy())

    members = [
        dataset(pd.concat([record(y, y + 2, step, scale) for y in (2001, 2091)]), source_id=name)
        for name, scale in (("A", 6), ("B", 7))
    ]
    parts = [record(2001, 2001, "6h", 5), record(2002, 2003, "2h", 8)]
    options = {"present": "2001-2003", "future": "2091-2093", "transfer": "quantile"}
    found, truth = (
        project(members, reference, **options)
        for reference in (list(map(dataset, parts)), dataset(held(pd.concat(parts), "2h", "2004")))
    )
    assert found.headline["observed"] == pytest.approx(truth.headline["observed"], rel=1e-5)
    assert found.headline["q50"] == pytest.approx(truth.headline["q50"], abs=1)
    assert any("step changes (2-hour, 6-hour)" in note for note in found.assumptions)


def test_pooled_means_weigh_by_time(point):
    time = record(2001, 2001, "12h", 1).index.append(record(2002, 2003, "4h", 1).index)
    members = [
        point(time.to_numpy(), {"source_id": n}, tas=1.0 * time.year + k)
        for k, n in enumerate("AB")
    ]
    result = wind.pool(members, present="2001-2002", future="2003-2003", theta=1)
    assert result.members["change"].to_numpy() == pytest.approx(1.5)


def test_decimal_years_and_a_named_column_of_times():
    months = np.arange(12 * 1950, 12 * 1958)
    values = pd.DataFrame({"MIROC5": months % 12 + months / 100, "CanESM2": months / 50})
    tables = [
        ({"year": months // 12, "month": months % 12 + 1}, ()),
        ({"year": (months / 12).round(2)}, ()),
        ({"when": (months / 12).round(2)}, "time=when"),
    ]
    first, *others = (
        wind.inspect(values.assign(**times), column=column).table for times, column in tables
    )
    for other in others:
        pd.testing.assert_frame_equal(other, first)


def test_rows_that_contradict_each_other_are_a_gap(mast, turbine):
    twice = pd.concat([mast, mast[:3].assign(ws_80m=30.0), mast[3:6]])
    assert wind.resource(twice, turbine).summary["count"] == len(mast) - 3


def test_a_short_row_of_a_spaced_table_is_refused(write):
    rows = [f"2001-01-{day:02} 5.{day} 4.{day}" for day in range(1, 30)]
    rows[9] = "2001-01-10 4.1"
    with pytest.raises(InputError, match="line 11: 2 cells"):
        wind.inspect(write("mast.txt", "\n".join(["date ws_80m ws_40m", *rows])))
