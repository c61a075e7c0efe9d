import numpy as np
import pytest
from sklearn.feature_selection import SelectFpr, f_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from earthfit.models.catalogue import from_estimator, tuned_models
from earthfit.models.ensemble import Ensemble, Procedure
from earthfit.models.screening import Known, Screen
from earthfit.validation import BlockSplit

DEFAULT = Procedure(tuned_models(0), Screen(0.05, most=30))


@pytest.fixture
def data(world):
    return world.proxies.loc[world.target.index].to_numpy().T, world.target.to_numpy()


def validate(x, y, gap=1, procedure=DEFAULT):
    y = np.atleast_2d(y)
    return Ensemble(procedure, x, y, list(BlockSplit(5, gap=gap).split(y[0])))


@pytest.mark.parametrize("gap", [1, 10])
def test_a_block_and_its_gap_cannot_reach_their_own_prediction(data, gap):
    x, y = data
    before = validate(x, y, gap).held_out().predicted[0]
    for train, test in BlockSplit(5, gap=gap).split(y):
        poisoned = np.random.default_rng(0).normal(50, 9, len(y))
        poisoned[train] = y[train]
        after = validate(x, poisoned, gap).held_out().predicted[0]
        np.testing.assert_allclose(after[test], before[test], atol=1e-12)
        assert not np.allclose(after[train], before[train])


def test_screening_many_noise_columns_gives_no_skill():
    rng = np.random.default_rng(1)
    x, y = rng.normal(size=(1000, 51)), rng.normal(size=(20, 51))
    assert validate(x, y).held_out().scores()["re"].mean() < 0
    leaked = x[Screen(0.01).passes(x, y[0])]
    assert validate(leaked, y[0]).held_out().scores()["re"][0] > 0.3


def test_one_model_alone_equals_a_scikit_learn_pipeline(data):
    x, y = data
    procedure = Procedure({"ridge": from_estimator(Ridge())}, Screen(0.05), gain_spread=0)
    pipeline = make_pipeline(SelectFpr(f_regression, alpha=0.05), StandardScaler(), Ridge())
    expected = cross_val_predict(pipeline, x.T, y, cv=BlockSplit(5, gap=1))
    np.testing.assert_allclose(
        validate(x, y, procedure=procedure).held_out().predicted[0], expected
    )


def test_a_target_gets_the_same_result_in_a_batch_as_alone(data):
    x, y = data
    batch = np.vstack([np.random.default_rng(2).normal(size=(4, len(y))), y])
    together = validate(x, batch).held_out().predicted
    for row in (0, 4):
        np.testing.assert_allclose(together[row], validate(x, batch[row]).held_out().predicted[0])


def test_hiding_predictors_from_a_target_equals_leaving_them_out(data, world):
    (x, y), earlier = data, world.proxies.to_numpy().T[:, :200]
    folds = list(BlockSplit(5, gap=1).split(y))
    usable = np.arange(len(x)) % [[2], [3]] > 0
    together = Ensemble(DEFAULT, x, np.array([y, y]), folds, Known.of(earlier, usable))
    for kept, predicted in zip(usable, together.held_out().predicted, strict=True):
        alone = Ensemble(DEFAULT, x[kept], y[None], folds, Known.of(earlier[kept]))
        np.testing.assert_allclose(predicted, alone.held_out().predicted[0])


def test_the_better_model_gets_the_weight(data):
    models = {"good": DEFAULT.models["inverse"], "bad": lambda t: -DEFAULT.models["inverse"](t)}
    assert validate(*data, procedure=Procedure(models, Screen(0.05))).blend.weights[0, 0] > 0.99
