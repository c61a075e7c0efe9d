"""The style that all figures share, and their conversion to SVG and PNG."""

import io
import threading
import warnings
from collections.abc import Callable
from typing import Any, TypeVarTuple

import matplotlib as mpl
import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from numpy.typing import ArrayLike

from earthfit.report.page import Picture

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
SKY, PINK, YELLOW, INK, GREY = "#56B4E9", "#CC79A7", "#F0E442", "#1c2329", "#a9b1b7"
PALETTE = (GREEN, SKY, ORANGE, BLUE, RED, PINK, YELLOW, INK)

Data = TypeVarTuple("Data")

WIDTH = 7.5
"""Inches: the full width of a journal page."""

_FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC")
_STYLE: dict[str, Any] = {
    "font.size": 8,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.0,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    # Labels stay text in any script, and a dollar sign in a name is not a formula.
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "earthfit",
}
# matplotlib's style is global, and a worker of a batch may draw in several threads.
_DRAWING = threading.Lock()


def picture(
    name: str, caption: str, height: float, draw: Callable[[*Data, Figure], None], *data: *Data
) -> Picture:
    """Call `draw` with `data` and a figure `height` inches tall, whatever the user's style is."""
    installed = set(fontManager.get_font_names())
    fonts = [*(font for font in _FONTS if font in installed), "sans-serif"]
    style = mpl.style.context(["default", _STYLE, {"font.family": fonts}])
    with _DRAWING, style, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=(WIDTH, height), dpi=200, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        draw(*data, figure)
        png, svg = io.BytesIO(), io.BytesIO()
        canvas.print_png(png, pil_kwargs={"compress_level": 3})
        # Solving the layout costs more than drawing, so it is done once.
        figure.set_layout_engine("none")
        # savefig would draw once more, to prepare for a layout.
        FigureCanvasSVG(figure).print_svg(svg, metadata={"Date": None, "Creator": None})
    return Picture(name, caption, svg.getvalue(), png.getvalue())


def around_zero(values: ArrayLike, share: float = 0.95) -> Normalize:
    """Return a symmetric colour scale that holds a `share` of the values, and not the wildest."""
    sizes = abs(np.asarray(values, np.float64))
    known = sizes[np.isfinite(sizes)]
    reach = (np.quantile(known, share) if known.size else 0) or 0.1
    return Normalize(-reach, reach)


def panel_grid(
    figure: Figure, count: int, *, per_row: int, sharex: bool, sharey: bool = False
) -> list[Axes]:
    """Lay `count` panels out in rows."""
    rows, columns = -(-count // per_row), min(count, per_row)
    grid = figure.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False).ravel()
    for spare in grid[count:]:
        spare.remove()
    return list(grid[:count])
