"""One figure of a study's rows against another, over the seeds: as a Markdown table and as a plot."""

import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from placer_plugin.studies.synthetic import Row

_PANELS_ACROSS = 4


def _with_spread(values: list[float]) -> str:
    if not values:
        return ""
    mean = f"{np.mean(values):,.0f}" if abs(np.mean(values)) >= 1000 else f"{np.mean(values):.3g}"
    return f"{mean} ± {np.std(values, ddof=1):.2g}" if len(set(values)) > 1 else mean


@dataclass(frozen=True)
class View:
    """Each field names a key of the rows."""

    y: str
    x: str = "size"
    line: str = "scheme"
    panel: str | None = "task"

    def _series(self, rows: Sequence[Row]) -> dict[Any, dict[Any, dict[Any, list[float]]]]:
        panels: dict[Any, Any] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
        for row in rows:
            if self.y in row:
                panels[row[self.panel] if self.panel else ""][row[self.line]][row[self.x]].append(row[self.y])
        return panels

    def table(self, rows: Sequence[Row]) -> str:
        columns = list(dict.fromkeys(row[self.x] for row in rows if self.y in row))
        table = [[self.panel or "", self.line, *map(str, columns)], ["---", "---", *["--:"] * len(columns)]]
        for panel, lines in self._series(rows).items():
            table += [[panel, str(line), *(_with_spread(at[x]) for x in columns)] for line, at in lines.items()]
        body = "".join(f"| {' | '.join(cells[not self.panel :])} |\n" for cells in table)
        return f"## {self.y.replace('_', ' ')}, by {self.x}\n\n{body}"

    def plot(self, rows: Sequence[Row]) -> bytes:
        from matplotlib.figure import Figure

        panels = self._series(rows)
        across = min(len(panels), _PANELS_ACROSS)
        down = -(-len(panels) // across)
        figure = Figure(figsize=(3.6 * across + 3, 3 * down + 1), layout="constrained")
        for k, (panel, lines) in enumerate(panels.items(), 1):
            axes = figure.add_subplot(down, across, k, title=panel, xlabel=self.x, ylabel=self.y.replace("_", " "))
            for index, (line, at) in enumerate(lines.items()):
                mean, spread = np.array([[np.mean(each), np.std(each)] for each in at.values()]).T
                axes.errorbar(list(at), mean, spread, label=str(line), marker="os"[index // 10 % 2], markersize=3)
            if self.x == "size":
                axes.set_xscale("log")
            if self.y == "error" and axes.dataLim.ymax > 0:
                axes.set_yscale("log")
        figure.legend(*axes.get_legend_handles_labels(), title=self.line, loc="outside right upper", fontsize="small")
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=110)
        return picture.getvalue()
