import numpy as np

from earthfit.arrays import known_quantiles


def test_quantiles_without_gaps_are_those_of_numpy():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((4, 5, 30)) < 0.4, np.nan, rng.normal(size=(4, 5, 30)))
    levels = [0, 0.05, 0.5, 1]
    expected = np.moveaxis(np.nanquantile(values, levels, axis=-1), 0, -1)
    np.testing.assert_allclose(known_quantiles(values, levels), expected)
    assert np.isnan(known_quantiles(values[..., :0], levels)).all()
