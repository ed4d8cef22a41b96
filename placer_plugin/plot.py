"""A picture of a placement, beside its routing demand."""

import io
from pathlib import Path

import numpy as np

from netlist_io.design import Array, Design, Placement
from netlist_io.errors import OutputError
from netlist_io.files import write_atomically
from netlist_io.fpga.primitives import BRAM, CARRY, DSP, FF, IO, LUT, URAM
from netlist_io.geometry import areas
from placer_plugin.scoring import peak

FORMATS = (".png", ".svg", ".pdf")
_INCHES, _DOTS_PER_INCH = 7, 130
_BOX_CODES = np.array([1, 2, 2, 2, 79], np.uint8)  # matplotlib's move, three lines, and close
_FPGA_LAYERS = (
    ("logic", (LUT, FF, CARRY), "#4f86c6"),
    ("DSP", (DSP,), "#e8a33d"),
    ("BRAM", (BRAM,), "#2e8b57"),
    ("URAM", (URAM,), "#8e44ad"),
    ("IO", (IO,), "#c0392b"),
)
_Layer = tuple[str, Array, str, float]  # label, boxes, colour, width of the edge


def check_format(path: Path) -> None:
    if path.suffix.lower() not in FORMATS:
        raise OutputError(f"{path}: unknown picture format; end the name with one of {', '.join(FORMATS)}")


def _outlines(boxes: Array) -> tuple[Array, Array]:
    """The vertices and codes of one path for all boxes, which draws far faster than a path for each."""
    return boxes[:, [0, 1, 2, 1, 2, 3, 0, 3, 0, 1]].reshape(-1, 2), np.tile(_BOX_CODES, len(boxes))


def _row_layers(design: Design, boxes: Array, width: float) -> list[_Layer]:
    standard = boxes[~design.fixed & ~design.macro]
    pixels = (areas(standard).mean() if len(standard) else 0) * (_INCHES * _DOTS_PER_INCH / width) ** 2
    fixed = np.vstack([design.obstacles, boxes[design.fixed & ~design.blocking]])
    return [
        ("rows", design.rows.boxes, "#f1f1ee", 0),
        ("cells", standard, "#4f86c6", 0.25 if pixels > 30 else 0),
        ("macros", boxes[design.macro], "#e8a33dcc", 0.4),
        ("fixed", fixed[areas(fixed) > 0], "#77777799", 0.4),
    ]


def _fpga_layers(design: Design, placement: Placement) -> list[_Layer]:
    """Each site that is in use is drawn once, two rows tall unless it is a slice."""
    layers = [("slices", design.rows.boxes[design.rows.resource == LUT], "#f1f1ee", 0.0)]
    for label, resources, colour in _FPGA_LAYERS:
        corners = np.unique(placement.xy[np.isin(design.device_source.resource, resources)].round() @ [1, 1j])
        xy = np.column_stack([corners.real, corners.imag])
        layers.append((label, np.hstack([xy, xy + np.array([1, 1 if LUT in resources else 2])]), colour, 0))
    return layers


def plot(path: Path, design: Design, placement: Placement, title: str, demand: Array) -> None:
    from matplotlib.figure import Figure
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path as Outline

    check_format(path)
    boxes = design.boxes(placement)
    shown = np.vstack([boxes, design.core])
    (left, bottom), (right, top) = shown[:, :2].min(0), shown[:, 2:].max(0)
    shape = np.clip((top - bottom) / (right - left), 0.2, 1.5)
    figure = Figure(figsize=(2 * _INCHES + 1, _INCHES * shape + 0.7), dpi=_DOTS_PER_INCH, layout="constrained")
    axes, heat = figure.subplots(1, 2, sharex=True, sharey=True, subplot_kw={"aspect": "equal"})
    image = heat.imshow(demand, origin="lower", extent=tuple(design.core[[0, 2, 1, 3]]), cmap="inferno", vmin=0)
    figure.colorbar(image, shrink=0.8, label="wire length per area")
    heat.set_title(f"Routing demand (RUDY): peak {peak(demand):.3g}")
    layers = _fpga_layers(design, placement) if design.fpga else _row_layers(design, boxes, right - left)
    layers.append(("regions", design.constraints.regions.boxes, "#59b36a22", 1))
    for label, layer, colour, edge in layers:
        if len(layer):
            style = {"facecolor": colour, "edgecolor": "#222222", "linewidth": edge, "snap": False, "rasterized": True}
            axes.add_artist(PathPatch(Outline(*_outlines(layer)), label=label, **style))
    if (points := design.fixed & (design.size == 0).all(1)).any():
        axes.plot(*placement.xy[points].T, ".", color="#c0392b", markersize=3, label="IO pins")
    margin = 0.01 * max(right - left, top - bottom)
    axes.set(xlim=(left - margin, right + margin), ylim=(bottom - margin, top + margin))
    axes.set_title(title.encode(errors="replace").decode(), parse_math=False)
    figure.legend(loc="outside lower center", ncols=len(layers) + 1, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue(), design.sources)
