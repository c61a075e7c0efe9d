import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.interpolate import CubicSpline
from scipy.signal import find_peaks

from earthfit.paleo.decomposition.sifting import Sifter, measure
from earthfit.paleo.simulate import cycles_in_noise

METHODS = ["emd", "eemd", "ceemdan"]


def sifter(method, pairs=3, seed=0, jobs=1):
    return Sifter(method, pairs, 0.2, seed, jobs)


def upper_envelope(x):
    peaks, last = find_peaks(x)[0], len(x) - 1
    ends = [x[0], x[-1]]
    if len(peaks) > 1:
        for side, (end, pair) in enumerate([(0, peaks[:2]), (last, peaks[-2:])]):
            ends[side] = max(ends[side], np.polyval(np.polyfit(pair, x[pair], 1), end))
    spline = CubicSpline([0, *peaks, last], [ends[0], *x[peaks], ends[1]], bc_type="natural")
    return spline(np.arange(len(x)))


def first_mode(x):
    for _ in range(10):
        x = x - (upper_envelope(x) - upper_envelope(-x)) / 2
    return x


def plain_modes(x, count):
    modes = []
    for _ in range(count):
        modes.append(first_mode(x - sum(modes)))
    return np.array(modes)


def white(pair, size):
    return np.random.default_rng([0, 4, pair]).standard_normal(size)


@pytest.fixture(scope="module")
def x():
    values = cycles_in_noise(2, start=1401).to_numpy()
    return (values - values.mean()) / values.std()


def test_emd_equals_sifting_with_scipys_splines(x):
    assert sifter("emd")(x).rows[:5] == pytest.approx(plain_modes(x, 5), abs=1e-8)


def test_eemd_is_the_mean_over_pairs_of_trials(x):
    trials = [plain_modes(x + s * white(p, len(x)), 4) for p in range(2) for s in (0.2, -0.2)]
    assert sifter("eemd", 2)(x).rows[:4] == pytest.approx(np.mean(trials, axis=0), abs=1e-8)


def test_ceemdan_adds_successive_modes_of_the_noise_to_one_residual(x):
    noises = [[white(p, len(x)), *plain_modes(white(p, len(x)), 2)] for p in range(2)]
    modes = []
    for stage in range(3):
        rest = x - sum(modes)
        added = [s * rest.std() * n[stage] / n[stage].std() for n in noises for s in (0.2, -0.2)]
        modes.append(np.mean([first_mode(rest + noise) for noise in added], axis=0))
    assert sifter("ceemdan", 2)(x).rows[:3] == pytest.approx(np.array(modes), abs=1e-8)


@given(st.lists(st.integers(-3, 3), min_size=20, max_size=90), st.sampled_from(METHODS))
def test_the_rows_sum_to_any_series_however_many_ties_it_has(values, method):
    values = np.array(values, float)
    assume(values.std())
    rows = sifter(method)(values).rows
    assert rows.sum(axis=0) == pytest.approx(values, abs=1e-9)
    assert np.abs(rows).max() < 100


def test_a_flat_top_is_one_extremum():
    clipped = np.clip(np.sin(2 * np.pi * np.arange(400) / 40), -0.7, 0.7)
    assert sifter("emd")(clipped).rows[0, 120:280] == pytest.approx(clipped[120:280], abs=0.01)


def test_white_noise_splits_into_octaves():
    rows = sifter("emd")(np.random.default_rng(1).standard_normal(4096)).rows
    assert 2 * 4096 / measure(rows[:5])[0] == pytest.approx([2.9, 6.1, 12.3, 25, 47], rel=0.1)


@pytest.mark.parametrize("method", METHODS)
def test_units_and_offsets_do_not_matter(method, x):
    rows = sifter(method)(x).rows[:5]
    assert sifter(method)(1e5 + 250 * x).rows[:5] / 250 == pytest.approx(rows, abs=1e-6)


def test_rounding_at_the_ends_is_no_zero_crossing():
    for x in np.random.default_rng(0).standard_normal((20, 200)):
        plain, shifted = (sifter("emd")(values).rows[:4] for values in (x, 273.15 + 3 * x))
        assert measure(plain)[0].tolist() == measure(shifted)[0].tolist()


@pytest.mark.parametrize("method", ["eemd", "ceemdan"])
def test_the_seed_matters_and_the_threads_do_not(method):
    values = cycles_in_noise(start=-2999).to_numpy()
    one, two, other = (sifter(method, 31, *how)(values).rows for how in [(0, 1), (0, 2), (1, 2)])
    assert np.array_equal(one, two)
    assert not np.allclose(one[0], other[0])
