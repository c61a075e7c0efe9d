"""Place points on a grid's rows and columns."""

from dataclasses import dataclass

import numpy as np

from earthfit.arrays import Floats, Mask
from earthfit.geography import on_sphere
from earthfit.profiles.axes import Bracket, bracket

_DEGREES = 1e-4
"""As close as single precision tells longitudes apart."""

_NEWTON_STEPS = 6


@dataclass(frozen=True)
class Rectilinear:
    """Rows of rising latitude, and columns of longitude rising from 0 to 360."""

    latitude: Floats
    longitude: Floats

    @property
    def spacing(self) -> float:
        return float(np.diff(self.latitude).min(initial=180))

    def locate(self, latitude: Floats, longitude: Floats) -> tuple[Bracket, Bracket]:
        """Return the rows and the columns around each point."""
        # The columns form a ring, which a regional grid leaves open.
        ring = np.append(self.longitude, self.longitude[0] + 360)
        steps = np.diff(ring)
        is_open = _are_gaps(np.pad(steps, 1, "wrap")) | ((len(steps) < 3) & (steps == steps.max()))
        found = bracket(ring, (longitude - ring[0]) % 360 + ring[0], _DEGREES)
        lower, upper = found.lower % len(steps), found.upper % len(steps)
        inside = found.inside & ~(is_open[lower] & (found.weight > 0))
        rows = bracket(self.latitude, latitude, _DEGREES)
        if len(self.latitude) > 2:
            is_gap = _are_gaps(np.pad(np.diff(self.latitude), 1, "reflect"))
            in_gap = np.append(is_gap, False)[rows.lower] & (rows.weight > 0)
            rows = rows._replace(inside=rows.inside & ~in_gap)
        return rows, Bracket(lower, upper, found.weight, inside)


def _are_gaps(steps: Floats) -> Mask:
    """Tell which steps, but for the first and the last, are far wider than both beside them."""
    return steps[1:-1] > 1.5 * np.maximum(steps[:-2], steps[2:])


@dataclass(frozen=True)
class Curvilinear:
    """A rotated or projected grid, with a latitude and a longitude for each node."""

    latitude: Floats
    longitude: Floats

    @property
    def spacing(self) -> float:
        return float(np.median(abs(np.diff(self.latitude, axis=0))))

    def locate(self, latitude: Floats, longitude: Floats) -> tuple[Bracket, Bracket]:
        """Solve for each point's fractional row and column, from its nearest node on."""
        from scipy.spatial import KDTree

        nodes, targets = on_sphere(self.latitude, self.longitude), on_sphere(latitude, longitude)
        height, width = self.latitude.shape
        tree = KDTree(np.nan_to_num(nodes.reshape(-1, 3), nan=9), balanced_tree=False)
        y, x = np.array(np.unravel_index(tree.query(targets)[1], (height, width)), np.float64)
        with np.errstate(all="ignore"):
            for _ in range(_NEWTON_STEPS):
                here, along_y, along_x = _bilinear(nodes, y, x)
                area = _volume(along_x, along_y, targets)
                dy, dx = _volume(along_x, here, targets), _volume(here, along_y, targets)
                y = np.nan_to_num(y - dy / area, nan=-1).clip(-1, height)
                x = np.nan_to_num(x - dx / area, nan=-1).clip(-1, width)
        arrived = np.cos(np.radians(0.01)) * np.linalg.norm(here, axis=1) < (here * targets).sum(1)
        rows = bracket(np.arange(float(height)), np.where(arrived, y, -1), 1e-3)
        return rows, bracket(np.arange(float(width)), x, 1e-3)


def _bilinear(nodes: Floats, y: Floats, x: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the position at fractional indices, and its derivatives along rows and columns."""
    row = y.clip(0, nodes.shape[0] - 2).astype(int)
    column = x.clip(0, nodes.shape[1] - 2).astype(int)
    v, u = (y - row)[:, None], (x - column)[:, None]
    origin = nodes[row, column]
    across, up = nodes[row, column + 1] - origin, nodes[row + 1, column] - origin
    twist = nodes[row + 1, column + 1] - origin - across - up
    return origin + u * across + v * up + u * v * twist, up + u * twist, across + v * twist


def _volume(first: Floats, second: Floats, third: Floats) -> Floats:
    return (np.cross(first, second) * third).sum(axis=1)
