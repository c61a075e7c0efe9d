from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from earthfit.errors import InputError
from earthfit.profiles import correct, fit
from earthfit.profiles.models import MODELS
from earthfit.profiles.models._kernels import grow_tree
from earthfit.profiles.models.forest import RandomForest
from earthfit.profiles.options import STANDARD_LEVELS, FitOptions
from earthfit.profiles.periods import split_periods
from earthfit.profiles.scoring import Trial
from earthfit.profiles.simulate import simulated_pairs
from earthfit.profiles.verdict import Verdict


def rms(values):
    return np.sqrt(np.mean(values**2))


def removed(model, later):
    rows = correct(model, later).corrected
    return 1 - rms(rows["true_bias"] + rows["corrected"] - rows["temperature"]) / rms(
        rows["true_bias"]
    )


@pytest.fixture(scope="module")
def unbiased():
    return simulated_pairs(2, profiles=2500, levels=[150], bias=0)


@pytest.fixture(scope="module")
def published(unbiased):
    return fit(unbiased)


def test_the_default_removes_the_bias_and_keeps_an_anomaly(fitted, later):
    assert (fitted.summary["model"], fitted.summary["significant"]) == ("boosted", True)
    assert removed(fitted, later) >= 0.8
    warmed = later.assign(temperature=later["temperature"] + 2)
    plain, anomalous = (correct(fitted, rows).corrected["corrected"] for rows in (later, warmed))
    np.testing.assert_allclose(anomalous - plain, 2)


def test_trees_take_a_bias_with_sharp_edges():
    def with_edges(pairs):
        bias = 1.5 * (pairs["latitude"].between(0, 40) & pairs["longitude"].between(0, 90))
        return pairs.assign(temperature=pairs["temperature"] + bias, true_bias=bias)

    result = fit(with_edges(simulated_pairs(profiles=6000, bias=0)), published=False)
    assert result.model.model.trees
    assert removed(result, with_edges(simulated_pairs(1, profiles=500, bias=0))) > 0.7


def test_the_large_bias_of_the_moist_troposphere_does_not_spill_upwards():
    def dry(seed, profiles):
        pairs = simulated_pairs(seed, profiles=profiles, levels=STANDARD_LEVELS[:11])
        cold = 60 * np.cos(np.radians(pairs["latitude"])) ** 2 * (pairs["pressure"] / 1000) ** 3.5
        vapour = np.random.default_rng(seed).normal(1, 0.25, len(pairs))
        pairs["temperature"] -= cold * vapour
        return pairs.assign(true_bias=pairs["true_bias"] - cold)

    assert removed(fit(dry(0, 1500), published=False), dry(1, 500).query("pressure < 200")) > 0.7


def test_without_bias_the_paper_erases_anomalies_and_the_identity_is_saved(published, later):
    assert (published.scores.loc["random"].loc[["network", "forest"], "anomaly_kept"] < 0.97).all()
    assert published.summary["model"] == "none"
    assert correct(published, later).summary["rms_change"] == 0


def test_passing_weather_is_seldom_taken_for_bias():
    worlds = (simulated_pairs(s, profiles=600, days=90, bias=0, weather=0.5) for s in range(10))
    saved = [fit(pairs, published=False).summary["model"] for pairs in worlds]
    assert saved.count("none") >= 9


def test_in_a_short_record_a_bias_is_saved_and_passing_weather_is_not():
    def saved(seed, **world):
        return fit(simulated_pairs(seed, profiles=1500, days=8, **world), published=False)

    weather = [saved(seed, bias=0, weather=0.5) for seed in range(8)]
    assert {result.model.name for result in weather} == {"none"}
    assert any("could be passing weather" in result.finding for result in weather)
    assert saved(0, weather=0.2).model.name != "none"


def test_the_finding_says_when_the_record_is_too_short_to_tell_bias_from_weather(fitted):
    brief = fit(simulated_pairs(profiles=600, days=10), published=False)
    assert ["passing weather" in result.finding for result in (brief, fitted)] == [True, False]


def test_the_test_period_cannot_leak_into_the_selection(pairs, fitted):
    is_test = pairs["time"] >= fitted.periods.loc["test", "first"]
    flipped = pairs["temperature"] - 2 * pairs["true_bias"] * is_test
    result = fit(pairs.assign(temperature=flipped), published=False)
    pd.testing.assert_frame_equal(result.scores.loc["selection"], fitted.scores.loc["selection"])
    assert (result.summary["selected"], result.summary["model"]) == ("boosted", "none")
    assert "does not confirm it" in result.finding
    assert "had to confirm it" in fitted.finding


@pytest.mark.parametrize(
    ("after", "kept", "saved"), [(0.5, 0.96, "forest"), (0.5, 0.94, "none"), (0.97, 0.97, "none")]
)
def test_a_model_must_keep_the_anomaly_and_gain_by_more_than_damping(unbiased, after, kept, saved):
    before = (unbiased["temperature"] - unbiased["reference"]).to_numpy()
    trials = {
        "none": Trial(unbiased, before, 1),
        "forest": Trial(unbiased, (after + 1e-9) * before, kept),
    }
    assert Verdict.of(unbiased, {"selection": trials, "test": trials}, seed=0).saved == saved


def test_the_anomaly_that_is_kept_is_measured(unbiased):
    class Damping:
        def bias(self, rows):
            return 0.3 * (rows["temperature"].to_numpy() - 220)

    assert Trial.of(Damping(), unbiased).anomaly_kept == pytest.approx(0.7)


def test_periods_follow_each_other_and_keep_days_whole(pairs):
    training, selection, test = split_periods(pairs, None, None)
    assert training["time"].max().date() < selection["time"].min().date()
    assert selection["time"].max().date() < test["time"].min().date()
    assert np.array([len(training), len(test)]) / len(pairs) == pytest.approx([0.6, 0.2], abs=0.01)
    _, selection, test = split_periods(pairs, date(2022, 1, 1), date(2022, 7, 1))
    assert [part["time"].min().month for part in (selection, test)] == [1, 7]


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda pairs: pairs.head(30), {}, "each period needs 20"),
        (lambda pairs: pairs.assign(reference=np.nan), {}, "reference"),
        (lambda pairs: pairs, {"test_from": "2030-01-01"}, "Move --select-from or --test-from"),
        (lambda pairs: pairs.drop(columns="reference"), {}, "collocate first"),
        (lambda pairs: pairs.assign(kind=["dry", "moist"] * 1250), {}, "--kind dry"),
    ],
)
def test_unfit_pairs_are_refused_with_their_cause(unbiased, spoil, options, message):
    with pytest.raises(InputError, match=message):
        fit(spoil(unbiased), **options)


def test_the_published_models_have_the_papers_shape(unbiased):
    network, forest = (MODELS[n].fit(unbiased[:200], FitOptions()) for n in ("network", "forest"))
    shapes = [layer[:-1].shape for layer in network.regressor.layers]
    assert shapes == [(4, 10), *[(10, 10)] * 4, (10, 1)]
    assert len(forest.parts()["starts"]) == 100 + 1


def test_a_tree_cuts_where_scikit_learns_does():
    rng = np.random.default_rng(0)
    # With one feature no cuts tie, so the trees agree everywhere. Some values repeat.
    x, new = rng.normal(size=(2, 300, 1)).round(2)
    y, copies = rng.normal(size=300), rng.integers(1, 4, 300)
    tree = np.empty(600, np.uint32), np.empty(600, np.uint8), np.empty(600, np.float32)
    ranked, sums = np.argsort(x.T).astype(np.uint32), np.column_stack([copies, copies * y])
    nodes = grow_tree(x.T.astype(np.float32), sums, ranked, np.zeros(600, np.uint8), *tree)
    expected = DecisionTreeRegressor().fit(x, y, copies)
    assert nodes == expected.tree_.node_count
    ours = RandomForest(np.array([0, nodes]), *tree).predict(new + 0.001)
    np.testing.assert_allclose(ours, expected.predict(new + 0.001), atol=1e-6)


def test_the_forest_is_as_close_to_scikit_learns_as_that_is_to_itself():
    rng = np.random.default_rng(0)
    x, new = rng.normal(size=(2, 400, 4))
    y = x[:, 0] * x[:, 1] + np.sin(x[:, 2]) + rng.normal(0, 0.3, 400)
    one, other = (RandomForestRegressor(random_state=s).fit(x, y).predict(new) for s in (0, 1))
    ours = RandomForest.grow(x, y, trees=100, seed=0).predict(new)
    assert rms(ours - one) < 1.2 * rms(other - one)


@pytest.mark.parametrize(("part", "value"), [("children", 10**6), ("features", 9), ("starts", 5)])
def test_a_saved_forest_whose_branches_lead_nowhere_is_refused(unbiased, part, value):
    parts = MODELS["forest"].fit(unbiased[:50], FitOptions()).parts()
    parts[part][0] = value
    with pytest.raises(ValueError, match="the forest's"):
        MODELS["forest"].restore(parts)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_predicts_the_same_from_its_saved_parts(pairs, later, name):
    model = MODELS[name].fit(pairs[::50], FitOptions())
    np.testing.assert_allclose(MODELS[name].restore(model.parts()).bias(later), model.bias(later))


def test_the_papers_maps_and_rates(published, unbiased):
    grid = published.grid.sel(protocol="paper", model="forest")
    assert grid["delta_mae"].shape == (18, 18)
    assert grid["test_pairs"].sum() == 0.2 * len(unbiased)
    scores = published.scores.loc["random"]
    for change, score in [("delta_mae", scores["mae"]), ("delta_mse", scores["rmse"] ** 2)]:
        mean = grid[change].weighted(grid["test_pairs"]).mean().item()
        assert mean == pytest.approx(score["none"] - score["forest"])

    own = "protocol == 'paper' and model == 'forest'"
    rates = published.improvement.query(own).set_index(["zone", "hemisphere"])
    cells = grid["delta_mae"].sel(latitude=slice(-60, -30))
    assert rates.loc[("middle", "south"), "rate_mae"] == (cells > 0).sum() / cells.count()
    means = published.latitudes.query(own).set_index("latitude")["delta_mae"]
    assert means[-35] == pytest.approx(cells.sel(latitude=-35).mean().item())


def test_smaller_cells_and_an_estimator_of_ones_own(pairs):
    result = fit(pairs[:3000], published=False, cells="10x10", estimator=LinearRegression())
    assert result.grid["delta_mae"].sel(protocol="default", model="estimator").shape == (18, 36)
    assert result.scores.loc[("selection", "estimator"), "gain"] > 0
    assert result.summary["model"] != "estimator"


def test_threads_and_the_order_of_rows_change_nothing():
    pairs = simulated_pairs(profiles=60, levels=[200, 100])
    one, other = fit(pairs, jobs=1), fit(pairs.sample(frac=1, random_state=0), jobs=3)
    pd.testing.assert_frame_equal(one.scores, other.scores, check_exact=True)


def test_a_short_record_on_irregular_pressures_saves_a_plain_bias():
    pairs = simulated_pairs(profiles=1500, days=8, weather=0.2)
    pairs["pressure"] *= np.random.default_rng(0).uniform(0.95, 1.05, len(pairs))
    assert fit(pairs, published=False).model.name != "none"


def test_a_short_record_of_two_distant_stations_saves_a_plain_bias():
    times = pd.date_range("2021-01-01", periods=40, freq="D").repeat(2)
    sites = pd.DataFrame({"time": times, "latitude": [-70, 50] * 40, "longitude": 10})
    pairs = sites.merge(pd.Series([200, 100, 50], name="pressure"), how="cross")
    noise = np.random.default_rng(0).normal(0, 0.5, len(pairs))
    pairs = pairs.assign(reference=220, temperature=222 + noise)
    assert fit(pairs, published=False).model.name != "none"
    assert "too few to tell" in fit(pairs[:120], published=False).finding
