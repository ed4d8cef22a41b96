"""A picture of a placement, beside its routing demand and its slacks."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from netlist_io.arrays import Boxes, Indices
from netlist_io.design import Design, Placement
from netlist_io.errors import OutputError
from netlist_io.files import write_atomically
from netlist_io.geometry import areas
from placer_plugin import scoring
from placer_plugin.backends import backend_for
from placer_plugin.pipeline.verdict import routes_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from placer_plugin.timing import Timing

FORMATS = (".png", ".svg", ".pdf")
_INCHES = 7
_HISTOGRAM_INCHES = 2.5
_DOTS_PER_INCH = 130
_BOX_CODES = np.array([1, 2, 2, 2, 79], np.uint8)  # matplotlib's move, three lines, and close
_STYLES = {  # colour, and width of the edge
    "rows": ("#f1f1ee", 0),
    "slices": ("#f1f1ee", 0),
    "cells": ("#4f86c6", 0.25),
    "logic": ("#4f86c6", 0),
    "macros": ("#e8a33dcc", 0.4),
    "fixed": ("#77777799", 0.4),
    "DSP": ("#e8a33d", 0),
    "BRAM": ("#2e8b57", 0),
    "URAM": ("#8e44ad", 0),
    "IO": ("#c0392b", 0),
    "regions": ("#59b36a22", 1),
}
_FEWEST_PIXELS_FOR_EDGES = 30
_HOTTEST_LOAD = 1.25


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise OutputError(f"{path}: unknown picture format; end the name with one of {', '.join(FORMATS)}")


def _outlines(boxes: Boxes) -> tuple[Boxes, Indices]:
    """The vertices and codes of one path for all boxes, which draws far faster than a path for each."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2), np.tile(_BOX_CODES, len(boxes))


def _draw_congestion(axes: Axes, design: Design, placement: Placement) -> None:
    """By the router, or by RUDY if the design has no tracks."""
    if routes := routes_of(design, placement):
        heat, outline = routes.load.max(0), routes.grid.outline
        title, label = f"Routing: overflow {routes.overflow:,}", "demand over supply, on the fuller axis"
        colours: dict[str, Any] = {"cmap": "RdYlBu_r", "vmax": _HOTTEST_LOAD}
    else:
        heat, outline = scoring.demand(backend_for(design).scored(), placement), design.core
        title, label = f"Routing demand (RUDY): peak {scoring.peak(heat):.3g}", "wire length per area"
        colours = {"cmap": "inferno"}
    image = axes.imshow(heat, origin="lower", extent=tuple(outline[[0, 2, 1, 3]]), vmin=0, **colours)
    axes.figure.colorbar(image, shrink=0.8, label=label)
    axes.set_title(title)


def plot(path: Path, design: Design, placement: Placement, title: str, timing: Timing | None = None) -> None:
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Outline

    check_format(path)
    backend = backend_for(design)
    boxes = design.boxes(placement)
    shown = np.vstack([boxes, design.core])
    left, bottom = shown[:, :2].min(0)
    right, top = shown[:, 2:].max(0)
    shape = np.clip((top - bottom) / (right - left), 0.2, 1.5)
    heights = [_INCHES * shape + 0.7] + [_HISTOGRAM_INCHES] * bool(timing)
    figure = Figure(figsize=(2 * _INCHES + 1, sum(heights)), dpi=_DOTS_PER_INCH, layout="constrained")
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    axes = figure.add_subplot(grid[0, 0], aspect="equal")
    heat = figure.add_subplot(grid[0, 1], aspect="equal", sharex=axes, sharey=axes)
    heat.tick_params(labelleft=False)
    _draw_congestion(heat, design, placement)
    layers = backend.shapes(placement) | {"regions": design.constraints.regions.boxes}
    pixel = ((right - left) / (_INCHES * _DOTS_PER_INCH)) ** 2
    for label, layer in layers.items():
        if len(layer):
            colour, edge = _STYLES[label]
            edge *= areas(layer).mean() > _FEWEST_PIXELS_FOR_EDGES * pixel
            style = {"facecolor": colour, "edgecolor": "#222222", "linewidth": edge, "snap": False, "rasterized": True}
            axes.add_artist(PathPatch(Outline(*_outlines(layer)), label=label, **style))
    if (points := design.fixed & (design.size == 0).all(1)).any():
        axes.plot(*placement.xy[points].T, ".", color="#c0392b", markersize=3, label="IO pins")
    if timing:
        from placer_plugin.api.plot_timing import draw_paths, draw_slacks

        draw_paths(axes, design, placement, timing)
        draw_slacks(figure.add_subplot(grid[1, :]), timing)
    margin = 0.01 * max(right - left, top - bottom)
    axes.set(xlim=(left - margin, right + margin), ylim=(bottom - margin, top + margin))
    axes.set_title(title.encode(errors="replace").decode(), parse_math=False)
    figure.legend(loc="outside lower center", ncols=len(layers) + 2, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue(), design.sources)
