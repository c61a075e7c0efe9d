from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from earthfit import fog
from earthfit.errors import InputError
from earthfit.fog.nowcasting.training import weekly_folds
from earthfit.models.multilabel import Training

HOUR = pd.Timedelta(hours=1)
ISSUED = pd.Timestamp("2016-11-20 22:00Z")
VISIBILITY = "visibility (m)"
STORED = Path(__file__).parents[1] / "stored" / "fog-1"


def until(table, time=ISSUED, days=200):
    return table[table["time"].between(time - 24 * days * HOUR, time)]


@pytest.fixture
def _hasty(monkeypatch):
    """Train for a few steps only, where skill is not what is tested."""
    monkeypatch.setattr("earthfit.fog.nowcasting.training._settings", lambda _: Training(steps=10))


def test_it_beats_persistence_and_is_reliable(trained):
    for lead in (3, 6):
        assert trained.score(lead, 1000)["csi"] > trained.score(lead, 1000, "persistence")["csi"]
    assert trained.score(3, 1000, case="onset")["brier_skill_lower"] > 0
    assert trained.score(3, 1000, "persistence", "onset")["hits"] == 0
    assert trained.score(3, 1000, "persistence", "clearing")["hits"] == 0
    rows = trained.forecasts.dropna()
    means = rows.groupby(np.digitize(rows["probability"], [0.05, 0.3, 0.6]))
    np.testing.assert_allclose(means["probability"].mean(), means["observed"].mean(), atol=0.1)


def test_the_neighbour_upwind_helps_and_a_cost_sets_the_alerts(trained, region):
    alone = fog.nowcast(region[0], test_from="2016-07", cost_loss=0.1)
    assert trained.score(3, 1000)["brier_skill"] > alone.score(3, 1000)["brier_skill"] + 0.05
    assert (alone.forecasts["alert"] == (alone.forecasts["probability"] >= 0.1)).all()


@pytest.mark.usefixtures("_hasty")
def test_no_later_report_changes_a_forecast(region):
    region = [table[table["time"] >= "2016"] for table in region]
    first = fog.nowcast(*region, test_from="2016-11", jobs=2)
    rng, changed = np.random.default_rng(0), []
    for table in region:
        later = table[table["time"] > ISSUED]
        scrambled = later.iloc[rng.permutation(len(later))].assign(time=later["time"].array)
        special = later.head(1).assign(time=ISSUED + HOUR / 60, **{VISIBILITY: 0})
        changed.append(pd.concat([table.drop(later.index), special, scrambled.iloc[::2]]))
    again = fog.nowcast(*changed, test_from="2016-11", jobs=1)
    for name in ("forecasts", "warnings"):
        one, other = (
            getattr(result, name).query("issued <= @ISSUED").drop(columns="observed")
            for result in (first, again)
        )
        assert one["issued"].max() == ISSUED
        assert one["probability"].nunique() > 100
        pd.testing.assert_frame_equal(one, other, check_exact=True)


def test_shuffled_labels_give_no_skill(region):
    year = region[0][:8760]
    shuffled = np.random.default_rng(0).permutation(year[VISIBILITY])
    result = fog.nowcast(year.assign(**{VISIBILITY: shuffled}), lead=[1, 3], threshold=1000)
    assert result.by_lead(1000)["brier_skill"].abs().max() < 0.02
    assert "no skill" in result.finding


def test_probabilities_never_contradict_each_other(trained):
    hours = trained.forecasts.pivot(
        index="issued", columns=["threshold", "lead"], values="probability"
    )
    for lower, higher in [(50, 200), (200, 500), (500, 1000)]:
        assert (hours[lower] <= hours[higher]).all(axis=None)
    windows = trained.warnings.pivot(index="issued", columns="warning", values="probability")
    assert (windows["orange"] >= hours[200].loc[:, :6].max(axis=1)).all()
    assert windows.eval("yellow >= orange >= red").all()


@pytest.mark.usefixtures("_hasty")
def test_outcomes_go_by_the_clock_across_gaps(region):
    gappy = region[0][:4000].sample(frac=0.85, random_state=0)
    result = fog.nowcast(gappy, lead=3, threshold=1000, refit=True)
    metres = gappy.set_index("time")[VISIBILITY]
    later = metres.reindex(result.forecasts["issued"] + 3 * HOUR)
    np.testing.assert_array_equal(
        result.forecasts["observed"], (later < 1000).astype(float).mask(later.isna())
    )
    orange = result.warnings.query("warning == 'orange'").dropna()
    ahead = [metres.reindex(orange["issued"] + n * HOUR).to_numpy() for n in range(1, 7)]
    np.testing.assert_array_equal(orange["observed"], np.nanmin(ahead, axis=0) < 200)
    assert (
        pd.Timestamp(result.model.trained_until) > result.test_hours[0] > result.training_hours[-1]
    )


def test_no_outcome_of_a_held_out_week_is_trained_on():
    for train, held_out in weekly_folds(pd.date_range("2020-01-01", periods=2000, freq="h")):
        assert abs(train[:, None] - held_out).min() > 12


def test_a_saved_model_repeats_the_tests_forecast(trained, region, tmp_path):
    folder = trained.save(tmp_path / "now")
    assert list(pd.read_csv(folder / "forecasts.csv", nrows=1))[:5] == [
        "issued", "lead", "threshold", "probability", "observed",
    ]  # fmt: skip
    expected = trained.forecasts.query("issued == @ISSUED")["probability"]
    latest = fog.predict(folder, [until(table) for table in region])
    np.testing.assert_allclose(latest.forecasts["probability"], expected, atol=2e-5)
    earlier = fog.predict(folder / "model", *region, issued=ISSUED)
    pd.testing.assert_frame_equal(earlier.forecasts, latest.forecasts)
    assert (latest.save(tmp_path / "next") / "figures" / "next_hours.png").exists()


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        (lambda a, b: [a], "station simulated_b"),
        (lambda a, b: [a.drop(columns="dew_point (degC)"), b], "dew point"),
        (lambda a, b: [a.drop(columns=VISIBILITY), b], "visibility"),
        (lambda a, b: [a.tail(2), b.tail(2)], "the reports of the day before"),
    ],
)
def test_a_forecast_survives_what_is_missing(trained, region, lost, words):
    soon = trained.forecasts.query("lead == 1 and threshold == 1000").set_index("issued")
    chances = []
    for time in (soon["probability"].idxmax(), soon["probability"].idxmin()):
        result = fog.predict(trained, lost(*(until(table, time, 7) for table in region)))
        assert words in result.missing
        chances.append(
            result.forecasts.query("lead == 1 and threshold == 1000")["probability"].item()
        )
    assert chances[0] > 0.5 > 0.02 > chances[1]


def test_predict_refuses_another_station_clock_or_time(trained, region):
    here = until(region[0], days=3)
    with pytest.raises(InputError, match="--station"):
        fog.predict(trained, here.assign(station="other"))
    assert fog.predict(trained, here.assign(station="other"), station="other").issued.hour == 22
    with pytest.raises(InputError, match="without a zone"):
        fog.predict(trained, here.assign(time=here["time"].dt.tz_localize(None), utc_offset=np.nan))
    with pytest.raises(InputError, match="--issued"):
        fog.predict(trained, here, issued="2017-01-01")


@pytest.mark.usefixtures("_hasty")
def test_a_test_period_with_fewer_reports_is_pointed_out(trained, region):
    here = region[0][:4000]
    thinned = here[(here.index < 3000) | (here.index % 3 == 0)]
    result = fog.nowcast(thinned, lead=[1, 3], test_from=here["time"][3000])
    assert "reports come about every 3 hours" in " ".join(result.assumptions)
    assert "reports come about" not in " ".join(trained.assumptions)


@pytest.mark.usefixtures("_hasty")
def test_unnamed_tables_in_local_time_are_read_alike_later(region):
    here, there = (
        table.drop(columns=["station", "utc_offset"]).assign(
            time=table["time"].dt.tz_localize(None)
        )
        for table in region
    )
    result = fog.nowcast(here[:4000], [there[:4000], there[5:4000]], lead=1, utc_offset=8)
    assert result.summary["neighbours"] == ["unnamed 1", "unnamed 2"]
    assert fog.predict(result, here[:100]).issued == here["time"][99] - 8 * HOUR
    with pytest.raises(InputError, match="in that order"):
        fog.predict(result, here[:100], there[:100])


@pytest.mark.usefixtures("_hasty")
def test_a_unit_for_a_neighbour_leaves_the_station_alone_when_it_is_absent(region, tmp_path):
    here, upwind = (table[:3000] for table in region)
    upwind = upwind.filter(["station", "time"]).assign(ws=np.resize([30, 40], 3000))
    result = fog.nowcast(here, upwind, unit="wind_speed=km/h", lead=3, threshold=1000)
    result.save(tmp_path / "now", report=False)
    wind = fog.predict(tmp_path / "now", here).station.reports["wind_speed"]
    np.testing.assert_array_equal(wind, fog.inspect(here).table["wind_speed"])


def test_no_job_calls_times_utc_whose_zone_is_unknown(region):
    here = region[0][:4000].drop(columns="utc_offset")
    here["time"] = here["time"].dt.tz_localize(None)
    nowcast = fog.nowcast(here, lead=1, threshold=1000)
    for result, table, column, key in [
        (fog.climatology(here), "events", "end", "end"),
        (
            fog.diagnose(here, dense=100, folds=3, published=False),
            "probabilities",
            "time",
            "finding",
        ),
        (nowcast, "forecasts", "issued", "test_from"),
        (fog.predict(nowcast, here[-200:]), "warnings", "issued", "issued"),
    ]:
        assert result.tables()[table][column].dt.tz is None
        assert not result.summary[key].endswith("Z")


def test_a_neighbour_is_known_however_its_name_is_spelled(trained, region):
    here, there = (until(table, days=3) for table in region)
    assert not fog.predict(trained, here, there.assign(station="SIMULATED-B")).missing


def test_what_cannot_be_learned_is_refused(region):
    here, there = region
    local = there.drop(columns="utc_offset").assign(time=there["time"].dt.tz_localize(None))
    for message, data, options in [
        ("every 3 hours", [here[::3]], {"lead": 1}),
        ("nothing to test", [here], {"test_from": "2030"}),
        ("days to learn from", [here[:500]], {}),
        ("Too little fog", [here], {"threshold": 10}),
        ("one clock", [here, local], {}),
        ("itself", [here, here], {}),
        ("no report in the training", [here, there[-100:]], {}),
    ]:
        with pytest.raises(InputError, match=message):
            fog.nowcast(*data, **options)


def test_a_model_of_the_first_format_still_forecasts_the_same():
    result = fog.predict(STORED, STORED / "simulated_latest.csv")
    expected = pd.read_csv(STORED / "forecasts.csv")
    np.testing.assert_allclose(result.forecasts["probability"], expected["probability"], atol=1e-4)
    assert result.forecasts["alert"].tolist() == expected["alert"].tolist()
    assert not result.missing


def test_stale_readings_are_named_and_empty_hours_are_no_issue_time(trained, region):
    here = until(region[0], days=3)
    assert "latest visibility" not in fog.predict(trained, here).finding
    blind = here.assign(**{VISIBILITY: here[VISIBILITY].where(here["time"] <= ISSUED - 2 * HOUR)})
    assert "latest visibility is of 2016-11-20 20:00 UTC" in fog.predict(trained, blind).finding
    to_come = here.tail(2)[["station"]].assign(time=[ISSUED + HOUR, ISSUED + 9 * HOUR])
    assert fog.predict(trained, pd.concat([here, to_come])).issued == ISSUED.tz_localize(None)
