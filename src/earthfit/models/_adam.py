"""The update of Adam (Kingma and Ba 2015), for every network that is trained by it."""

import numpy as np
from numba import njit

from earthfit.arrays import Singles

_NEGLIGIBLE = np.float32(1e-15)


@njit(cache=True, nogil=True, error_model="numpy", fastmath=False)
def adam_step(
    weights: Singles,
    gradient: Singles,
    mean: Singles,
    square: Singles,
    rate: float,
    betas: tuple[float, float],
    epsilon: float,
    decay: float,
) -> None:
    """Update flat `weights`, and the running `mean` and `square` of their gradient, in place.

    `rate` includes any correction for the moments' start at zero. `decay` is the share that each
    weight loses beside the step.
    """
    size, floor, kept = np.float32(rate), np.float32(epsilon), np.float32(1 - decay)
    into_mean, into_square = np.float32(1 - betas[0]), np.float32(1 - betas[1])
    for at in range(len(weights)):
        first = mean[at] + into_mean * (gradient[at] - mean[at])
        second = square[at] + into_square * (gradient[at] * gradient[at] - square[at])
        moved = kept * weights[at] - size * first / (np.sqrt(second) + floor)
        # A dead unit's numbers would decay into subnormal ones, which are slow.
        weights[at] = moved if abs(moved) > _NEGLIGIBLE else np.float32(0)
        mean[at] = first if abs(first) > _NEGLIGIBLE else np.float32(0)
        square[at] = second if second > _NEGLIGIBLE * _NEGLIGIBLE else np.float32(0)
