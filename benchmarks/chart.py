"""Draws the recorded ratios, and prints them worst first: python benchmarks/chart.py

Each benchmark records its ratios when it is given --record.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import numpy as np
from ratios import HEADINGS, recorded

CHART = Path(__file__).parent.parent / "docs" / "images" / "ratios.png"
TICKS = {0.01: "0.01", 0.1: "0.1", 0.5: "½", 1: "1", 2: "2", 10: "10", 100: "100"}
FASTER = "#1f77b4"
SLOWER = "#d95f02"
SCATTER = 0.22  # of a row's height, so that equal ratios do not hide each other


def draw_panel(ax, rows, title):
    """A dot for each ratio, and a bar at each row's median."""
    rng = np.random.default_rng(0)
    for row, ratios in enumerate(rows):
        heights = row + rng.uniform(-SCATTER, SCATTER, len(ratios))
        colours = [FASTER if ratio >= 1 else SLOWER for ratio in ratios]
        ax.scatter(ratios, heights, s=16, c=colours, alpha=0.7, linewidths=0)
        ax.vlines(median(ratios), row - 0.36, row + 0.36, "black")
    ax.axvline(1, color="grey", linewidth=1, zorder=0)
    ax.set(title=title, xscale="log", xlabel="times as fast as the fastest peer")
    lowest, highest = ax.get_xlim()
    ticks = [tick for tick in TICKS if lowest <= tick <= highest]
    ax.set_xticks(ticks, [TICKS[tick] for tick in ticks])
    ax.minorticks_off()
    ax.grid(axis="y", color="0.92")
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)


def group_by_area(ratios):
    """The ratios of each area, starting with the area whose warm median is worst."""
    by_area = defaultdict(list)
    for ratio in ratios:
        by_area[ratio.area].append(ratio)
    areas = sorted(by_area, key=lambda area: median(each.warm for each in by_area[area]))
    return {area: by_area[area] for area in areas}


def draw(by_area):
    figure, (warm, cold) = plt.subplots(1, 2, sharey=True, figsize=(10, 6), layout="constrained")
    draw_panel(warm, [[each.warm for each in row] for row in by_area.values()], "Warm")
    draw_panel(cold, [[each.cold for each in row] for row in by_area.values()], "The first run")
    warm.set_yticks(range(len(by_area)), list(by_area))
    figure.savefig(CHART, dpi=100)


def print_medians(by_area):
    print(f"{'':28}{'jobs':>6}{'median, warm':>14}{'median, cold':>14}{'worst, warm':>14}")
    for area, ratios in by_area.items():
        warm = [each.warm for each in ratios]
        cold = [each.cold for each in ratios]
        print(f"{area:28}{len(ratios):6}{median(warm):14.2f}{median(cold):14.2f}{min(warm):14.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lost", action="store_true", help="order by the seconds that are lost")
    options = parser.parse_args()
    ratios = recorded()
    by_area = group_by_area(ratios)
    draw(by_area)
    if options.lost:
        ratios.sort(key=lambda ratio: ratio.seconds_lost, reverse=True)
    else:
        ratios.sort(key=lambda ratio: ratio.warm)
    print(f"{'':28}{'lost, s':>8}  {HEADINGS}")
    for ratio in ratios:
        print(f"{ratio.area:28}{max(ratio.seconds_lost, 0):8.2f}  {ratio}")
    print()
    print_medians(by_area)


if __name__ == "__main__":
    main()
