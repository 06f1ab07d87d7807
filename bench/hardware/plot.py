"""Draws the figures that run.py saved. Usage: python bench/hardware/plot.py FIGURES.json OUT.svg"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.ticker import NullLocator

STYLES = {
    "wavecc": ("#0072b2", "o-"),
    "wavecc, strategy 1": ("#56b4e9", "s-"),
    "wavecc, with the match of a flag": ("#cc79a7", "*-"),
    "CUDA's instructions": ("#d55e00", "^--"),
    "CUDA cooperative groups": ("#e69f00", "v--"),
    "partitioned extension": ("#009e73", "x:"),
    "plain atomics": ("#777777", "d-."),
}
TIMES = (10, 20, 50, 100, 200, 500, 1000, 2000)


def draw(panel: Axes, table: dict[str, dict[str, float]], ticks: list[int]) -> None:
    for name, row in table.items():
        if name != "CUDA plain atomics":  # which Vulkan's would hide
            label = name if name in STYLES else "CUDA's instructions"
            colour, line = STYLES[label]
            order = 3 if name == "wavecc" else 2
            panel.loglog(list(map(int, row)), list(row.values()), line, color=colour, label=label, zorder=order)
    limits = panel.get_ylim()
    panel.set_xticks(ticks, [f"{tick:,}" for tick in ticks])
    panel.set_yticks(TIMES, list(map(str, TIMES)))
    panel.set_ylim(limits)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_minor_locator(NullLocator())
    panel.grid(color="#e4e4e4")
    panel.spines[["top", "right"]].set_visible(False)


def main(source: str, output: str) -> None:
    figures = json.loads(Path(source).read_text())
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "wavecc", "font.size": 10}
    page, grid = plt.subplots(2, 3, figsize=(10, 7), layout="constrained")
    *panels, last = grid.flat
    for panel, (operation, table) in zip(panels, figures["operations"].items(), strict=True):
        draw(panel, table, list(map(int, table["wavecc"])))
        panel.set(title=operation, xlabel="groups in the subgroup", ylabel="picoseconds", ylim=(6, 1000))
    draw(last, figures["histogram"], [1, 16, 256, 4096, 1 << 20])
    last.set(title="histogram", xlabel="bins", ylabel="microseconds")
    page.suptitle(f"{figures['device']} (less is better)")
    lines = {line.get_label(): line for panel in grid.flat for line in panel.lines}
    page.legend(lines.values(), lines, loc="outside lower center", ncols=3, frameon=False)
    page.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
