"""`drivers` against known responses and planted noise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from earthfit.errors import InputError
from earthfit.flux import drivers
from earthfit.flux.response import published
from earthfit.flux.simulate import simulated_tower
from earthfit.flux.tower import Site


def run(table, **options):
    return drivers(table, **{"repeats": 5, "published": False, "jobs": 1} | options)


@pytest.fixture(scope="module")
def ranked(simulated):
    table = simulated.measured.assign(noise=lambda t: np.random.default_rng(5).normal(size=len(t)))
    return run(table, driver=["PAR", "vpd", "ta", "rh", "swc", "noise"], repeats=40)


def test_real_drivers_are_told_from_noise(ranked):
    assert ranked.importance.index[0] == "par"
    assert ranked.importance.loc[["par", "vpd"], "important"].all()
    assert not ranked.importance.loc[["swc", "noise"], "important"].any()
    assert "vpd + ta + rh" in ranked.groups.index
    assert ranked.apart == {"rh": "vpd"}
    assert ranked.skill.loc["networks", "r2"] > ranked.skill.loc["mean daily cycle", "r2"] + 0.2


def test_light_counts_at_a_crop_whose_growth_no_driver_explains(simulated):
    table = simulated.measured[["nee", "par"]].copy()
    growth = np.exp(-(((table.index.day_of_year - 215) / 22) ** 2))
    table["nee"] = table["nee"].where(table["nee"] > 0, table["nee"] * growth)
    table["noise"] = np.random.default_rng(0).normal(size=len(table))
    found = run(table, driver=["par", "noise"]).importance
    assert found["important"].to_dict() == {"par": True, "noise": False}


def test_the_light_response_is_recovered(ranked, simulated):
    curve, par = ranked.responses.loc["par"], ranked.sample.x[:, 0]
    truth = simulated.truth.loc[ranked.sample.end, "slope"].to_numpy()
    bins = np.repeat(np.arange(len(curve)), curve["rows"])
    expected = pd.Series(truth[np.argsort(par)]).groupby(bins).mean().to_numpy()
    below = curve.index < 1400
    np.testing.assert_allclose(curve["derivative"][below], expected[below], rtol=0.1)
    assert (
        np.mean((curve["derivative_lower"] < expected) & (expected < curve["derivative_upper"]))
        > 0.7
    )
    assert ranked.light.loc["quantum_yield", "value"] == pytest.approx(
        truth[par < 100].mean(), rel=0.1
    )
    saturates = np.interp(-0.1 * truth[par < 100].mean(), -expected, curve.index)
    assert ranked.light.loc["light_saturation", "value"] == pytest.approx(saturates, rel=0.1)


def test_a_flux_that_only_remembers_the_day_has_no_skill(summer):
    # Random rows would find each day's level again through the driver.
    rng, day = np.random.default_rng(0), np.arange(len(summer)) // 48
    table = summer.assign(ch4=rng.normal(size=43)[day], level=rng.normal(size=43)[day])
    result = run(table, target="ch4", driver="level", screening=False)
    assert "do not predict ch4" in result.finding
    assert result.light.empty
    assert not result.importance["important"].any()


def test_any_flux_any_column_and_any_estimator(summer):
    table = summer.assign(LE=0.4 * summer["rg"] - 3 * summer["ws"], TA_1_2_1=summer["ts"] + 273.15)
    result = run(table, target="LE", driver=["rg", "ws", "TA_1_2_1"], estimator=LinearRegression())
    slopes = result.responses["derivative"].groupby("driver").median()
    assert slopes[["rg", "ws"]].tolist() == pytest.approx([0.4, -3], rel=0.05)
    assert result.responses.loc["TA_1_2_1"].index.max() < 40
    assert result.run.in_memory == ["files", "estimator"]


def test_the_worst_flag_to_keep_holds_for_any_flux(summer):
    table = summer.assign(LE=0.4 * summer["rg"] + summer["ta"], qc_LE=np.arange(len(summer)) % 3)
    result = run(table, target="le", driver="rg", max_flag=0, estimator=LinearRegression())
    assert set(table.loc[result.sample.end, "qc_LE"]) == {0}


def test_years_are_held_out_and_the_season_follows_the_site():
    tower = simulated_tower(years=3, site=Site(-40.0, 150.0, 10.0), minutes=60)
    result = run(tower.measured, driver=["par", "ta"])
    assert result.hold_out == "years"
    assert {12, 1} <= set(result.sample.months)
    assert result.sample.counts.index.tolist() == [2021, 2022, 2023]


@pytest.mark.parametrize("paper_training", [False, True])
def test_the_published_method(summer, monkeypatch, paper_training):
    assert len(published.DEPTHS) * len(published.LEAF_WEIGHTS) * len(published.TREES) == 240
    monkeypatch.setattr(published, "TREES", range(50, 101, 50))
    options = {"combination": "ta,vpd", "paper_training": paper_training}
    found = run(summer, driver=["par", "vpd", "ta"], published=True, **options).published
    test = found.scores[found.scores["set"] == "test"]
    assert test["drivers"].str.count(r"\+").tolist() == [0, 1, 2, 1]
    assert test["r2"].iloc[2] > 0.8 > test["r2"].iloc[3]
    assert found.predictions["set"].value_counts(normalize=True).tolist() == pytest.approx(
        [0.61, 0.26, 0.12], abs=0.01
    )
    assert found.light["quantum_yield"] == pytest.approx(0.045, rel=0.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"driver": "swcc"}, "Did you mean 'swc'"),
        ({"driver": "nee"}, "is the target"),
        ({"month": 1}, "Only 0 daytime rows"),
        ({"hold_out": "years"}, "two years or more"),
        ({"combination": "par,le"}, "not among the drivers"),
        ({"target": "le"}, "no measured LE"),
    ],
)
def test_mistakes_are_named(summer, options, message):
    with pytest.raises(InputError, match=message):
        run(summer, **options)


def test_threads_change_nothing(summer):
    one, two = (run(summer, driver=["par", "ta"], jobs=jobs) for jobs in (1, 2))
    for name, table in one.tables().items():
        pd.testing.assert_frame_equal(table, two.tables()[name])


def test_modelled_gpp_counts_only_where_nee_was_measured(summer, simulated):
    result = run(summer.assign(GPP=simulated.truth["gpp"]), target="gpp", driver="par")
    assert summer.loc[result.sample.end, "nee"].notna().all()
    assert result.light.loc["quantum_yield", "value"] == pytest.approx(0.052, rel=0.2)


def test_names_stay_text_in_a_chinese_report(summer):
    name = "<b>$x^$</b>"
    result = run(summer.assign(**{name: summer["par"]}), driver=[name, "ws"], language="zh")
    assert name in result.finding
    assert "驱动" in result.title
    assert "&lt;b&gt;" not in result._repr_html_()
