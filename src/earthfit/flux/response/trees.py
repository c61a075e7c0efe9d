"""XGBoost as both rankings use it."""

from typing import TYPE_CHECKING

from earthfit.arrays import Floats

if TYPE_CHECKING:
    import xgboost


def grow_trees(
    x: Floats, y: Floats, *, depth: int, leaf_weight: int, trees: int
) -> "xgboost.Booster":
    """Boost on one thread, at a learning rate of 0.1."""
    import xgboost

    settings = {"max_depth": depth, "min_child_weight": leaf_weight, "eta": 0.1, "max_bin": 64}
    rows = xgboost.DMatrix(x, y, nthread=1)
    booster = xgboost.Booster(settings | {"nthread": 1}, [rows])
    # xgboost.train runs callbacks in Python after each tree, which keeps other threads waiting.
    for tree in range(trees):
        booster.update(rows, tree)
    return booster
