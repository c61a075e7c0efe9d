"""Each batched model against scikit-learn or a plain formula, one target at a time."""

import numpy as np
import pytest
from scipy.stats import pearsonr
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet, LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from earthfit.models import linear
from earthfit.models.catalogue import all_models
from earthfit.models.screening import Known, Screen, Training
from earthfit.paleo.simulate import red_noise

SIZE = 40


@pytest.fixture
def problem():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=SIZE + 15)
    x = 7 + 3 * (np.linspace(-1, 1, 25)[:, None] * signal + rng.normal(size=(25, SIZE + 15)))
    y = signal[:SIZE] + np.array([[0.2], [0.7], [1.0]]) * rng.normal(size=(3, SIZE))
    return x[:, :SIZE], y, x[:, SIZE:]


REFERENCES = {
    linear.least_squares: [LinearRegression()],
    linear.unit_ridge: [Ridge()],
    linear.main_components: [make_pipeline(PCA(0.8), LinearRegression())],
    linear.ridge: [Ridge(SIZE * penalty) for penalty in linear.RIDGE_PENALTIES],
    linear.principal_components: [
        make_pipeline(PCA(count), LinearRegression()) for count in linear.PCR_COMPONENTS
    ],
    linear.partial_least_squares: [PLSRegression(n + 1) for n in range(linear.PLS_COMPONENTS)],
    linear.elastic_net: [
        ElasticNet(penalty, l1_ratio=linear.ELASTIC_NET_L1_SHARE, tol=1e-10)
        for penalty in linear.ELASTIC_NET_PENALTIES
    ],
}


@pytest.mark.parametrize("model", REFERENCES)
def test_against_scikit_learn(problem, model):
    x, y, new = problem
    training = Training(x, y, new, Screen(0.05))
    assert len(set(training.widths)) > 1
    for target, settings in zip(y, model(training), strict=True):
        kept = pearsonr(x, target, axis=1).pvalue < 0.05
        standard = (target - target.mean()) / target.std()
        for reference, predicted in zip(REFERENCES[model], settings, strict=True):
            pipeline = make_pipeline(StandardScaler(), reference).fit(x[kept].T, standard)
            tolerance = 2e-3 if model is linear.elastic_net else 1e-9
            np.testing.assert_allclose(predicted, pipeline.predict(new[kept].T), atol=tolerance)


def test_least_squares_with_more_predictors_than_rows(problem):
    x, y, new = problem
    predicted = linear.least_squares(Training(x[:, :12], y[:1, :12], new, Screen(1.0)))
    standard = (y[0, :12] - y[0, :12].mean()) / y[0, :12].std()
    reference = make_pipeline(StandardScaler(), LinearRegression()).fit(x[:, :12].T, standard)
    np.testing.assert_allclose(predicted[0, 0], reference.predict(new.T), atol=1e-9)


def test_the_composite_has_the_variance_and_sign_of_the_target(problem):
    x, y, _ = problem
    fitted = linear.composite_plus_scale(Training(x, y, x, Screen(0.05)))[:, 0]
    np.testing.assert_allclose(fitted.std(axis=1), 1)
    assert np.all(pearsonr(fitted, y, axis=1).statistic > 0.5)


def test_with_much_data_the_inverse_regression_is_the_best_linear_predictor():
    rng = np.random.default_rng(1)
    truth, loadings = rng.normal(size=20_000), np.array([[0.7], [-0.4], [0.2], [0.0]])
    x = loadings * truth + np.sqrt(1 - loadings**2) * rng.normal(size=(4, 20_000))
    predicted = linear.inverse_regression(Training(x, truth[None], x[:, :50], Screen(0.05)))
    best = LinearRegression().fit(x.T, truth).predict(x[:, :50].T)
    np.testing.assert_allclose(predicted[0, 0], best, atol=0.06)


def test_network_components_are_learned_from_other_years(problem):
    x, y, new = problem
    predicted = linear.network_components(Training(x, y, new, Screen(0.05), Known.of(new)))
    axes = PCA(2).fit(StandardScaler().fit_transform(new.T)).components_
    scale = StandardScaler().fit(x.T).transform
    reference = LinearRegression().fit(scale(x.T) @ axes.T, (y[0] - y[0].mean()) / y[0].std())
    np.testing.assert_allclose(predicted[0, 1], reference.predict(scale(new.T) @ axes.T))


def test_with_nothing_to_go_on_every_model_predicts_the_mean(problem):
    x, y, new = problem
    training = Training(np.ones_like(x), y, new, Screen(0.05))
    for name, model in all_models(0).items():
        np.testing.assert_allclose(model(training), 0, atol=1e-12, err_msg=name)


def test_the_effective_size_restores_the_level_for_red_noise():
    noise = red_noise(np.random.default_rng(2), np.full(400, 0.8), 100).T
    assert Screen(0.05).passes(noise[:200], noise[200:]).mean() > 0.25
    assert Screen(0.05, effective_size=True).passes(noise[:200], noise[200:]).mean() < 0.08


def test_catboosts_threads_change_nothing(problem):
    x, y, new = problem
    training = Training(x, y[:1], new, Screen(0.05))
    one, three = (all_models(0, jobs)["catboost"](training) for jobs in (1, 3))
    np.testing.assert_array_equal(one, three)
    assert one.std() > 0.1
