"""Maps of cells, on a regular, rotated or curvilinear grid, or at stations."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from earthfit.arrays import Floats
from earthfit.geography import unwrapped
from earthfit.report.figures import INK, WIDTH, around_zero, picture
from earthfit.report.maps import Extent, draw_region, stretch
from earthfit.report.page import Picture
from earthfit.wind.labels import name_of
from earthfit.wind.records.places import Places

_PIXELS, _DOTS = 240, 22
_KM_PER_DEGREE = 111.2


@dataclass(frozen=True)
class Layer:
    """One quantity by season and cell, with the cells to mark by dots."""

    values: xr.DataArray
    label: str
    diverging: bool = False
    marked: xr.DataArray | None = None

    @property
    def style(self) -> dict[str, Any]:
        """Return a colour scale that a few wild cells cannot flatten."""
        known = self.values.to_numpy()[np.isfinite(self.values)]
        low, high = np.percentile(known, [1, 99]) if len(known) else (0, 1)
        if self.diverging and low * high > 0:
            return {"cmap": "Reds" if low > 0 else "Blues_r", "norm": Normalize(low, high)}
        if self.diverging:
            return {"cmap": "RdBu_r", "norm": around_zero(known, 0.99)}
        return {"cmap": "viridis", "norm": Normalize(low, high)}


class Atlas:
    """Draws values by looking up the cell under each pixel, which suits every kind of grid."""

    def __init__(self, places: Places) -> None:
        self._north, self._east = places.positions[0], unwrapped(places.positions[1])
        self._is_grid = places.frame.ndim == 2
        self._extent = self._bounds(places)
        west, east, south, north = self._extent
        self._tallness = (north - south) * stretch(self._extent) / (east - west)
        if self._is_grid:
            self._pixels = self._cells(places, _PIXELS)[0]
            if places.size > _DOTS**2:
                self._dots = self._cells(places, _DOTS)
                return
        self._dots = np.arange(places.size), self._east, self._north

    @staticmethod
    def suits(places: Places) -> bool:
        return places.located and places.size > 1

    def picture(self, name: str, caption: str, layers: Sequence[Layer]) -> Picture:
        """Draw a row of seasons for each layer or, for a wide region, a column."""
        seasons = layers[0].values.sizes["season"]
        upright = seasons == 1 or self._tallness < 0.55
        rows, columns = (seasons, len(layers)) if upright else (len(layers), seasons)
        panel = min(self._tallness * (WIDTH - (0.5 if upright else 1.2)) / columns, 3.2)
        height = rows * (max(panel, 0.6) + (0.25 if upright else 0.12)) + (0.7 if upright else 0.4)
        return picture(name, caption, height, self._draw, layers, upright)

    def _draw(self, layers: Sequence[Layer], upright: bool, figure: Figure) -> None:
        seasons = layers[0].values["season"].to_numpy().tolist()
        shape = (len(seasons), len(layers)) if upright else (len(layers), len(seasons))
        figure.set_layout_engine("compressed")
        grid = figure.subplots(*shape, squeeze=False)
        for layer, panels in zip(layers, grid.T if upright else grid, strict=True):
            style = layer.style
            for season, axes in zip(seasons, panels, strict=True):
                shown = self._panel(axes, layer, season, style)
                axes.set_title(name_of(season) if upright or layer is layers[0] else "")
                axes.xaxis.set_visible(axes in grid[-1])
                axes.yaxis.set_visible(axes in grid[:, 0])
            where = "bottom" if upright else "right"
            bar = figure.colorbar(shown, ax=list(panels), location=where, pad=0.02, aspect=18)
            bar.set_label(layer.label, size=7, wrap=True)
            bar.ax.tick_params(labelsize=6.5)
            bar.ax.locator_params(nbins=5)

    def _panel(self, axes: Axes, layer: Layer, season: str, style: dict[str, Any]) -> Any:
        values = np.append(layer.values.sel(season=season).to_numpy().ravel(), np.nan)
        shown: Any
        if self._is_grid:
            image = values[self._pixels].reshape(_PIXELS, _PIXELS)
            shown = axes.imshow(
                image, extent=self._extent, origin="lower", interpolation="none", **style
            )
        else:
            shown = axes.scatter(
                self._east, self._north, 40, values[:-1], edgecolors=INK, lw=0.3, **style
            )
        if layer.marked is not None:
            cells, east, north = self._dots
            marked = np.append(layer.marked.sel(season=season).to_numpy().ravel(), False)[cells]
            size = 1.7 if len(cells) > 50 else 3
            axes.plot(east[marked], north[marked], "o", color=INK, ms=size, mec="white", mew=0.25)
        draw_region(axes, self._extent)
        return shown

    def _bounds(self, places: Places) -> Extent:
        """Leave room for the outer half of the outermost cells."""
        spans = [np.nanmax(axis) - np.nanmin(axis) for axis in (self._east, self._north)]
        if "latitude" in places.frame.dims and min(places.frame.shape) > 1:
            across, up = (
                span / (size - 1) / 2
                for span, size in zip(spans, places.frame.shape[::-1], strict=True)
            )
        elif self._is_grid:
            across = up = float(np.nanmedian(places.reach)) / _KM_PER_DEGREE
        else:
            across = up = 0.2 * max(spans) + 0.1
        west, east = np.nanmin(self._east) - across, np.nanmax(self._east) + across
        south, north = np.nanmin(self._north) - up, np.nanmax(self._north) + up
        return west, east, max(south, -90), min(north, 90)

    def _cells(self, places: Places, count: int) -> tuple[np.ndarray, Floats, Floats]:
        """Return the cell under each point of a lattice, with the points' positions."""
        steps = (np.arange(count) + 0.5) / count
        west, east, south, north = self._extent
        coords = {
            "latitude": south + steps * (north - south),
            "longitude": west + steps * (east - west),
        }
        lattice = Places(xr.DataArray(np.ones((count, count), bool), coords, list(coords)))
        return places.nearest(lattice, None)[0], lattice.positions[1], lattice.positions[0]
