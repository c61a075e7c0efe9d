"""`process` against a simulated truth, and against plain restatements of its rules."""

import numpy as np
import pandas as pd
import pytest

from earthfit.errors import InputError
from earthfit.flux.budget import learning
from earthfit.flux.budget.mds import fill_gaps, fill_weather
from earthfit.flux.simulate import E0, USTAR_THRESHOLD, simulated_tower
from earthfit.flux.tower import Site

CONTRACT = [
    "year", "ustar_threshold", "nee", "nee_lower", "nee_upper", "gpp_night", "reco_night",
    "gpp_day", "reco_day", "complete",
]  # fmt: skip


@pytest.fixture(scope="module")
def budget(simulated, quick):
    return quick(simulated.measured, bootstraps=100, ml=True)


def test_the_truth_is_recovered(budget, simulated):
    year = budget.annual.loc[2021]
    assert budget.tables()["annual"].columns[:10].tolist() == CONTRACT
    assert year["ustar_threshold"] == pytest.approx(USTAR_THRESHOLD, abs=0.06)
    assert year["nee"] == pytest.approx(simulated.total("nee"), abs=20)
    assert year["nee_lower"] < year["nee"] < year["nee_upper"] < year["nee_lower"] + 60
    assert budget.summary["e0"] == pytest.approx(E0, rel=0.25)
    for name in ("gpp_night", "gpp_day", "reco_night", "reco_day"):
        assert year[name] == pytest.approx(simulated.total(name.split("_")[0]), rel=0.04)
    assert budget.monthly["nee"].sum() == pytest.approx(year["nee"])
    assert budget.cumulative.iloc[-1].tolist() == pytest.approx(year[CONTRACT[2:5]].tolist())


def test_each_bootstrap_threshold_is_carried_through(budget, simulated, quick):
    assert len(budget.bootstrap) == 100
    sample = budget.bootstrap.loc[budget.bootstrap["ustar_threshold"].idxmax()]
    fixed = quick(simulated.measured, ustar_threshold=sample["ustar_threshold"], partition=False)
    assert fixed.annual.loc[2021, "nee"] == pytest.approx(sample["nee"])
    assert "random error only" in fixed.finding


def test_random_error_matches_the_scatter_of_repeated_years(simulated, quick):
    rng, sums, errors = np.random.default_rng(0), [], []
    for _ in range(12):
        table = simulated.measured[["nee", "rg", "ta", "vpd"]].copy()
        table["nee"] = 0 * table["nee"] + 2 + rng.normal(0, 3, len(table))
        year = quick(table, partition=False, screening=False).annual.loc[2021]
        sums.append(year["nee"])
        errors.append(year["random_error"])
    assert np.mean(errors) == pytest.approx(np.std(sums, ddof=1), rel=0.45)


def test_the_learned_fill_beats_mds_and_is_not_the_headline(budget):
    assert budget.gap_test["gap"].tolist() == ["single", "1 day", "7 days", "30 days"]
    assert (budget.gap_test["ratio"] < 1).all()
    # A year has too few long gaps for an interval.
    assert budget.gap_test["ratio_upper"].notna().tolist() == [True, True, True, False]
    year, grams = budget.annual.loc[2021], budget.filtered.tower.grams
    assert year["nee"] == pytest.approx(budget.fluxes["nee_filled"].sum() * grams)
    assert year["nee_ml"] != year["nee"]


def test_hidden_values_do_not_leak_into_the_gap_test(budget):
    tower = fill_weather(budget.filtered.tower.take(slice(0, 48 * 60)))
    noise = np.random.default_rng(0).normal(size=len(tower))
    test = learning.compare_fills(tower.with_columns({"nee": noise}), vekuri=False, seed=0, jobs=1)
    assert (test[["rmse_mds", "rmse_ml"]] > 0.95).all(axis=None)


@pytest.mark.parametrize("vekuri", [False, True])
def test_mds_agrees_with_its_definition(budget, vekuri):
    tower = budget.filtered.tower
    filling, table = fill_gaps(tower["nee"], tower, vekuri=vekuri), pd.DataFrame(tower.columns)
    for row in np.flatnonzero((filling.method == 1) & (filling.days == 7))[::150]:
        target, near = (
            table.iloc[row],
            table.iloc[max(row - 336, 0) : row + 337].dropna(subset="nee"),
        )
        limits = {"rg": np.clip(target["rg"], 20, 50), "ta": 2.5, "vpd": 5}
        donors = near[(abs(near - target)[list(limits)] < pd.Series(limits)).all(axis=1)]
        sides = (donors["rg"] > target["rg"]) & (vekuri and target["rg"] >= 10)
        assert filling.filled[row] == pytest.approx(donors["nee"].groupby(sides).mean().mean())
        assert filling.sd[row] == pytest.approx(donors["nee"].std())


def test_screening(measured, simulated, quick):
    measured.iloc[5000:5010, 0], measured.iloc[6000, 0] = 1.5, 400
    flags = (np.arange(len(measured)) == measured["nee"].notna().argmax()) * 2
    table = measured.assign(NEE_flag=flags)
    status = quick(table, partition=False).fluxes["status"]
    assert set(status.iloc[5000:5010]) == {"constant run"}
    assert status.iloc[6000] == "out of range"
    error = abs(measured["nee"] - simulated.truth["nee"]).to_numpy()
    assert np.mean(status[(error > 25) & (error < 50)] == "spike") > 0.9
    assert np.mean(status[error < 25] == "spike") < 0.003
    counts = quick(table, partition=False, screening=False).summary["rows"]
    assert (counts["spike"], counts["constant run"], counts["quality flag"]) == (0, 0, 1)
    assert counts["low u*"] > 1000
    sigma = quick(table, partition=False, despike="sigma").fluxes
    assert sigma.loc[sigma["status"] == "spike", "nee_as_read"].abs().min() > 15


@pytest.mark.parametrize(
    "cut",
    [
        lambda t: t.loc["2021-01-03":],
        lambda t: t.assign(nee=t["nee"].mask(t.index.month.isin([3, 4, 5]))),
        lambda t: t.loc["2021-02-15":].reindex(t.index),
        lambda t: t.assign(nee=t["nee"].mask((t["rg"] < 10) & t.index.month.isin([4, 5]))),
        lambda t: t.assign(nee=t["nee"].mask((t["rg"] > 10) & t.index.month.isin([4, 5]))),
    ],
    ids=["late start", "long gap", "padded", "no nights", "no days"],
)
def test_an_incomplete_year_has_no_sum(measured, quick, cut):
    result = quick(cut(measured))
    year = result.annual.loc[2021]
    assert not year["complete"]
    assert year[CONTRACT[2:-1]].isna().all()
    assert result.monthly.loc["2021-07", "complete"]
    assert "no annual budget" in result.finding


def test_a_part_year_has_the_sum_of_its_whole_days(simulated, quick):
    result = quick(simulated.measured.loc["2021-05-01 00:30":"2021-09-01 00:00"], partition=False)
    truth = simulated.truth.loc[result.fluxes.index, "nee"].sum() * result.filtered.tower.grams
    assert result.covered["days"] == 123
    assert result.covered["nee"] == pytest.approx(result.monthly["nee"].sum())
    assert truth - 40 < result.covered["nee_lower"] < truth < result.covered["nee_upper"]


def test_nights_are_kept_where_ustar_is_lost_for_months(measured, simulated, quick):
    measured.loc["2021-07":, "ustar"] = np.nan
    result = quick(measured)
    assert result.annual.loc[2021, "gpp_night"] == pytest.approx(simulated.total("gpp"), rel=0.1)
    assert result.fluxes.loc["2021-08":].query("rg == 0")["nee"].notna().mean() > 0.5
    assert "night-time values are unfiltered" in result.finding


def test_hourly_years_in_the_south(quick):
    site = Site(-35.0, 148.0, 10.0)
    tower = simulated_tower(2, years=2, site=site, minutes=60)
    annual = quick(tower.measured, **site._asdict(), seasonal_ustar=True).annual
    assert annual["complete"].to_dict() == {2021: True, 2022: True}
    assert annual["nee"].sum() == pytest.approx(tower.total("nee"), abs=70)
    assert annual["gpp_day"].sum() == pytest.approx(tower.total("gpp"), rel=0.05)


def test_a_tropical_site(quick):
    site = Site(2.0, 102.0, 7.0)
    tower = simulated_tower(site=site, seasons=0.02)
    table = tower.measured.assign(ta=lambda t: 26 + 0.2 * (t["ta"] - 26)).drop(columns="rh")
    result = quick(table.assign(vpd=table["vpd"].clip(upper=25)), **site._asdict())
    assert result.annual.loc[2021, "complete"]
    assert "--e0" in result.steps_skipped["Night-time partitioning"]
    assert result.annual.loc[2021, "gpp_day"] == pytest.approx(tower.total("gpp"), rel=0.1)
    fixed = quick(table, **site._asdict(), e0=0).annual.loc[2021]
    assert fixed["gpp_night"] == pytest.approx(tower.total("gpp"), rel=0.2)


@pytest.mark.parametrize(
    ("change", "skipped"),
    [
        (
            lambda t: t.assign(nee=abs(t["nee"]) + 8),
            {"u* filter", "Night-time partitioning", "Daytime partitioning"},
        ),
        (lambda t: t.drop(columns="ustar"), {"u* filter"}),
        (lambda t: t.assign(nee=t["nee"].where(t.eval("rg > 10 or ustar > 0.3"))), {"u* filter"}),
        (lambda t: t.drop(columns=["rg", "par"]), {"Daytime partitioning"}),
        (lambda t: t[["nee"]], {"u* filter", "Night-time partitioning", "Daytime partitioning"}),
    ],
    ids=["urban", "no u*", "filtered before", "no radiation", "NEE alone"],
)
def test_steps_that_do_not_apply_have_a_reason(measured, quick, change, skipped):
    result = quick(change(measured))
    assert result.steps_skipped.keys() - {"Machine-learning fill"} == skipped
    assert result.annual.loc[2021, "complete"]


@pytest.mark.parametrize("rows", [3, 700])
def test_short_records_give_a_report(summer, quick, rows):
    result = quick(summer.dropna()[:rows], ml=True, bootstraps=5, unit="nee=umol m-2 s-1")
    assert "u* filter" in result.steps_skipped
    assert "no annual budget" in result._repr_html_()


def test_nothing_to_fill(summer, quick):
    with pytest.raises(InputError, match="no measured NEE"):
        quick(summer.drop(columns="nee"))
    with pytest.raises(InputError, match="quality flag: "):
        quick(summer.assign(nee_flag=2))


def test_threads_change_nothing(summer, quick):
    one, two = (quick(summer, ml=True, bootstraps=8, jobs=jobs) for jobs in (1, 2))
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, two.tables()[name])
