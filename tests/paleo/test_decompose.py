import json

import numpy as np
import pandas as pd
import pytest

from earthfit.errors import InputError
from earthfit.paleo import decompose
from earthfit.paleo.decomposition import significance
from earthfit.paleo.decomposition.background import RedNoise
from earthfit.paleo.simulate import cycles_in_noise, pseudoproxy_world

FAST = {"trials": 20, "surrogates": 19, "jobs": 1}
PLAIN = {"method": "emd", "surrogates": 0}


@pytest.fixture(scope="module")
def result():
    return decompose(cycles_in_noise(1), **FAST)


@pytest.fixture(scope="module")
def short():
    return cycles_in_noise(1, start=1881).round(3)


@pytest.mark.parametrize("method", ["emd", "eemd", "ceemdan"])
def test_two_sinusoids_and_a_trend_are_recovered_from_noise(method):
    found = decompose(cycles_in_noise(4, periods=(9, 70)), method=method, **FAST)
    assert found.cycles["peak_period"].tolist() == pytest.approx([9, 70], rel=0.05)
    assert np.polyfit(np.linspace(0, 1, 1000), found.scales["trend"], 1)[0] == pytest.approx(
        2, abs=0.3
    )


def test_a_second_test_ends_early_only_for_modes_that_cannot_pass(monkeypatch):
    series, draws = cycles_in_noise(0, start=1701, noise=0.1), []
    draw = RedNoise.draw
    monkeypatch.setattr(RedNoise, "draw", lambda *given: draws.append(1) or draw(*given))
    settings = {"trials": 2, "surrogates": 199, "jobs": 1}
    quick, early = decompose(series, **settings), len(draws)
    monkeypatch.setattr(significance, "_FIRST_LOOK", 200)
    full = decompose(series, **settings)
    assert early < len(draws) - early
    assert quick.cycles["peak_period"].tolist() == pytest.approx([11, 64], rel=0.05)
    pd.testing.assert_frame_equal(quick.cycles, full.cycles)


def test_bins_keep_the_times_of_an_even_series_and_drop_a_stub_at_the_end():
    series = cycles_in_noise(1, start=1501)
    assert decompose(series[::5], step=5, **PLAIN).modes["input"].to_dict() == series[::5].to_dict()
    decades = decompose(series, step=10, **PLAIN).modes["input"]
    assert decades.index[[0, -1]].tolist() == [1505, 1995]
    assert decades[1995] == pytest.approx(series.loc[1990:1999].mean())


def test_red_noise_is_seldom_called_a_cycle():
    noises = [
        cycles_in_noise(seed, periods=[], rise=0, persistence=seed % 4 * 0.3, start=1701)
        for seed in range(30)
    ]
    found = [decompose(n, seed=seed, **FAST | {"trials": 4}) for seed, n in enumerate(noises)]
    assert sum(each.summary["significant"] for each in found) <= 3


def test_noise_that_grows_as_a_reconstruction_gains_records_is_no_cycle():
    size = np.repeat([0.4, 0.7, 1.3], [300, 100, 100])
    noises = [size * cycles_in_noise(seed, periods=[], rise=0, start=1501) for seed in range(20)]
    found = [decompose(n, seed=seed, **FAST | {"trials": 2}) for seed, n in enumerate(noises)]
    assert sum(each.summary["significant"] for each in found) <= 4  # 99% of runs at 5%.


def eruptions(seed):
    rng = np.random.default_rng(seed)
    spikes = pd.Series((rng.random(400) < 0.05) * rng.exponential(size=400), range(1601, 2001))
    return spikes.ewm(alpha=0.6).mean() + 0.01 * rng.normal(size=400)


def test_spikes_at_random_times_are_no_cycle():
    found = [decompose(eruptions(seed), seed=seed, **FAST | {"trials": 4}) for seed in range(20)]
    assert sum(each.summary["significant"] for each in found) <= 4  # 99% of runs at 5%.


def test_a_cycle_among_spikes_is_found_and_seldom_brings_another():
    cycle = 0.3 * np.sin(2 * np.pi * np.arange(400) / 22)
    found = [decompose(eruptions(seed) + cycle, **FAST).cycles["peak_period"] for seed in range(12)]
    assert all(periods.between(21, 23).any() for periods in found)
    assert sum(len(periods) > 1 for periods in found) <= 3


def test_the_background_is_fitted_without_the_cycles():
    noise = RedNoise.fit(cycles_in_noise(noise=1, persistence=0.6, start=-1999).to_numpy())
    drawn = noise.draw(np.random.default_rng(0)) - noise.slow
    assert drawn.std() == pytest.approx(1, abs=0.1)
    assert pd.Series(drawn).autocorr() == pytest.approx(0.6, abs=0.06)


def test_modes_and_scales_sum_to_the_input(result):
    series = cycles_in_noise(1).to_numpy()
    assert result.modes.drop(columns="input").sum(axis=1).to_numpy() == pytest.approx(series)
    assert result.scales.sum(axis=1).to_numpy() == pytest.approx(series)
    assert result.periods["share"].sum() == pytest.approx(1)


def test_modes_are_grouped_as_in_the_paper():
    for period, scale in [
        (7.3, "interannual"), (18.8, "decadal"), (32.3, "multidecadal"), (70.8, "multidecadal"),
        (167.5, "centennial"), (900, "trend"),
    ]:  # fmt: skip
        found = decompose(cycles_in_noise(periods=[period], noise=0, rise=0), **PLAIN)
        assert found.scale_shares.idxmax() == scale


def test_each_mode_has_a_spread_and_an_interior(result):
    fast = result.periods.iloc[:4]
    assert (fast["period_lower"] < fast["period_upper"]).all()
    assert (fast["share_lower"] < fast["share_upper"]).all()
    assert fast["interior_from"].tolist() == pytest.approx((1001 + fast["period"]).tolist())
    tested = result.periods.dropna(subset="p_value")
    assert (tested["p_value_adjusted"] >= tested["p_value"]).all()
    assert (tested["cycles"] >= 3).all()


def test_the_folder_holds_the_tables_and_the_report(result, tmp_path):
    folder = result.save(tmp_path / "out")
    columns = pd.read_csv(folder / "modes.csv").columns
    assert [*columns[:3], columns[-1]] == ["year", "input", "imf1", "trend"]
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["significant_periods"] == pytest.approx([11, 64], rel=0.05)
    assert {path.stem for path in folder.glob("figures/*")} == {"modes", "scales", "significance"}


def test_without_surrogates_nothing_is_claimed(short):
    found = decompose(short, **PLAIN)
    assert "No period has been tested" in found.finding
    assert found.cycles.empty


def test_a_reconstructions_file_gives_its_value_column(quick, tmp_path):
    world = pseudoproxy_world(1, informative=4, unrelated=0, start=1850)
    made = quick(world.proxies, world.target, model="pcr")
    found = decompose(made.save(tmp_path / "ao", report=False) / "reconstruction.csv", **PLAIN)
    assert found.series.name == "ao/reconstruction"
    assert found.modes["input"].to_numpy() == pytest.approx(made.reconstruction["value"].to_numpy())


def test_months_stay_months_unless_a_season_is_asked_for():
    dates = pd.date_range("1951-01-01", periods=480, freq="MS")
    noise = np.random.default_rng(0).normal(0, 0.1, 480)
    monthly = pd.Series(np.cos(2 * np.pi * dates.month / 12) + noise, dates, name="t")
    periods = decompose(monthly, **PLAIN).periods
    assert periods.loc[periods["share"].idxmax(), "peak_period"] == pytest.approx(1, rel=0.01)
    winter = decompose(monthly, season="DJF", **PLAIN).modes["input"]
    assert winter.index[0] == 1952
    assert winter[1952] == pytest.approx(monthly["1951-12":"1952-02"].mean())


def test_a_few_gaps_are_filled_and_named(short):
    found = decompose(short.drop([1900, 1901]), **PLAIN)
    assert found.modes.loc[1900, "input"] == pytest.approx((2 * short[1899] + short[1902]) / 3)
    assert "between 1899 and 1902" in " ".join(found.assumptions)


def test_an_uneven_record_needs_bins():
    rng = np.random.default_rng(0)
    ages = pd.Index(np.cumsum(rng.uniform(2, 9, 300)), name="age_BP")
    record = pd.Series(rng.standard_normal(300), ages, name="d18O")
    with pytest.raises(InputError, match=r"not evenly spaced.*--step"):
        decompose(record, **PLAIN)
    assert decompose(record, step=10, **PLAIN).series.step == 10


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda s: s.iloc[:10], {}, "too few values in the years asked for: 10"),
        (lambda s: 0 * s + 3, {}, "is constant"),
        (lambda s: 0 * s + s.index, {}, "is a straight line"),
        (lambda s: s.drop(range(1900, 1930)), {}, "lacks 25%.*--max-missing"),
        (lambda s: pd.concat([s, s.iloc[:1] + 1]), {}, "two values for 1881"),
        (lambda s: pd.DataFrame({"a": s, "b": -s}), {}, "--series with one of: 'a', 'b'"),
        (lambda s: s, {"series": "other"}, "matches nothing"),
        (lambda s: s, {"scale_edge": (40, 10, 100)}, "three rising periods"),
    ],
)
def test_what_cannot_be_decomposed_gives_one_message(short, change, options, message):
    with pytest.raises(InputError, match=message):
        decompose(change(short), **PLAIN | options)


def test_a_series_reads_the_same_however_it_was_saved(short, resave):
    table = short.to_frame().assign(lower=short - 1, upper=short + 1).round(3)
    found = decompose(resave(table.to_csv(lineterminator="\n")), **PLAIN)
    assert found.modes.to_numpy() == pytest.approx(decompose(short, **PLAIN).modes.to_numpy())
