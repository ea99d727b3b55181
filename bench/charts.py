"""Draws the manual's two charts from the benchmark's JSON. Needs matplotlib."""

import importlib
from collections import defaultdict
from pathlib import Path
from typing import Any

pyplot = importlib.import_module("matplotlib.pyplot")

OURS, PEER, CEILING = "#2563eb", "#d97706", "#6b7280"
HEADLINES = (
    "mirror 32 x 1080 x 1920 x 3 bytes",
    "reverse in place, 2^30 - 3 bytes",
    "gather, random, 2^28",
    "gather, random rows of 100, a quarter of 1 GiB",
    "gather, 2^28 reversed indices",
    "segment sums, power law, mean 23",
    "column sums, width 100",
    "row sums, width 100",
    "sum, 2^20 floats",
    "sum, 2^28 floats",
)


def bandwidth(case: Any, name: str) -> float:
    rows = case["variants"] + case["ceilings"]
    return float(next(row["timing"]["gb_per_s"] for row in rows if row["name"] == name))


def bandwidth_against_size(report: Any) -> Any:
    panels = defaultdict(list)
    for case in report["cases"]:
        if case["group"] == "sizes":
            panels[case["title"].partition(":")[0]].append(case)
    figure, grid = pyplot.subplots(2, 3, figsize=(10, 5.5), sharey=True, layout="constrained")
    for axes, (title, cases) in zip(grid.flat, panels.items(), strict=True):
        sizes = [case["items"] for case in cases]
        ceilings = [bandwidth(case, case["ceilings"][0]["name"]) for case in cases]
        peers = [bandwidth(case, case["fastest_peer"]) for case in cases]
        ours = [bandwidth(case, "Lanewise") for case in cases]
        axes.plot(sizes, ceilings, "--", color=CEILING, label="ceiling")
        axes.plot(sizes, peers, "s-", color=PEER, markersize=4, label="fastest peer")
        axes.plot(sizes, ours, "o-", color=OURS, markersize=4, label="Lanewise")
        axes.set_xscale("log", base=2)
        axes.set_title(title)
    grid[0, 0].legend(frameon=False)
    figure.supxlabel(f"Items of 4 bytes, on an {report['gpu']}")
    figure.supylabel("GB/s")
    return figure


def headlines(report: Any) -> Any:
    cases = [case for case in report["cases"] if case["title"] in HEADLINES]
    cases.sort(key=lambda case: case["speedup"]["estimate"])
    speedups = [case["speedup"]["estimate"] for case in cases]
    figure, axes = pyplot.subplots(figsize=(9, 3.6), layout="constrained")
    bars = axes.barh([case["title"] for case in cases], speedups, color=OURS)
    labels = [f"{case['speedup']['estimate']:.2f}x {case['fastest_peer']}" for case in cases]
    axes.bar_label(bars, labels, padding=4)
    axes.axvline(1, color=PEER)
    axes.set_xlim(0, 1.3 * max(speedups))
    axes.set_xlabel(f"Speedup over the fastest peer, on an {report['gpu']}")
    return figure


def draw(report: Any, folder: Path) -> None:
    pyplot.rcParams.update({"axes.spines.top": False, "axes.spines.right": False})
    bandwidth_against_size(report).savefig(folder / "bandwidth.png", dpi=100)
    headlines(report).savefig(folder / "speedups.png", dpi=100)
