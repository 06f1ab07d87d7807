"""Draws the figures that run.py saved. Usage: python bench/hardware/plot.py FIGURES.json OUT.svg"""

import json
import sys
from pathlib import Path

import matplotlib.pyplot as plt
from matplotlib.ticker import NullLocator

STYLES = {
    "strategy 0": ("wavecc, strategy 0", "#0072b2", "o-"),
    "strategy 1": ("wavecc, strategy 1", "#56b4e9", "s-"),
    "__reduce_*_sync": ("CUDA, __reduce_*_sync", "#d55e00", "^--"),
    "labeled_partition": ("CUDA, labeled_partition + reduce", "#e69f00", "v--"),
}
TIMES = (10, 20, 50, 100, 200, 500, 1000)


def main(source: str, output: str) -> None:
    figures = json.loads(Path(source).read_text())
    plt.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "wavecc", "font.size": 10}
    page, panels = plt.subplots(1, len(figures["reductions"]), figsize=(10, 4), sharey=True, layout="constrained")
    for panel, (operation, table) in zip(panels, figures["reductions"].items(), strict=True):
        for name, row in table.items():
            label, colour, line = STYLES[name]
            panel.loglog(list(map(int, row)), list(row.values()), line, color=colour, label=label)
        panel.set(title=operation, xlabel="groups in the subgroup")
        panel.set_xticks(list(map(int, table["strategy 0"])), list(table["strategy 0"]))
        panel.set_yticks(TIMES, list(map(str, TIMES)))
        for axis in (panel.xaxis, panel.yaxis):
            axis.set_minor_locator(NullLocator())
        panel.grid(color="#e4e4e4")
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("picoseconds a reduction (less is better)")
    page.suptitle(f"Masked reductions on {figures['device']}")
    page.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    page.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
