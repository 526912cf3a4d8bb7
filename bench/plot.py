"""Draws speed against size beside CUB, as SVG, from the file of `gpuprim-bench --sweep --csv`. Needs Matplotlib."""

import argparse
import csv
import sys
from collections import defaultdict
from pathlib import Path

PRIMITIVES = ("reduce", "scan", "select", "sort", "sort_pairs")
LINES = {"CUB": ("0.45", "--"), "cuda": ("tab:green", "-"), "vulkan": ("tab:red", "-")}

# For each line of a panel, the items in a second at each size.
Panel = dict[str, dict[int, float]]


def read_sweep(path: Path) -> tuple[dict[str, Panel], set[str]]:
    """The points on aligned, uniform u32 for each primitive, and the devices that they were timed on."""
    panels: dict[str, Panel] = defaultdict(lambda: defaultdict(dict))
    devices = set()
    with path.open(newline="") as file:
        for row in csv.DictReader(file):
            primitive, *rest = row["case"].split("/")
            if primitive not in PRIMITIVES or rest != ["u32", row.get("items"), "uniform"] or not row["ours_us"]:
                continue
            items = int(row["items"])
            panels[primitive][row["backend"]][items] = 1e6 * items / float(row["ours_us"])
            # CUB is timed beside each backend, and its line is from the run beside CUDA where there is one.
            if row["backend"] == "cuda" or items not in panels[primitive]["CUB"]:
                panels[primitive]["CUB"][items] = 1e6 * items / float(row["peer_us"])
            devices.add(row["device"])
    return {primitive: panels[primitive] for primitive in PRIMITIVES if primitive in panels}, devices


def draw(panels: dict[str, Panel], devices: set[str], path: Path) -> None:
    import matplotlib  # type: ignore[import-not-found, unused-ignore]
    from matplotlib.figure import Figure  # type: ignore[import-not-found, unused-ignore]

    # So that the same figures give the same file.
    matplotlib.rcParams.update({"svg.hashsalt": "gpuprim", "svg.fonttype": "none"})
    columns = min(len(panels), 3)
    rows = -(-len(panels) // columns)
    figure = Figure(figsize=(3.6 * columns, 3 * rows), layout="constrained")
    figure.suptitle(f"Uniform u32 on {', '.join(sorted(devices))}")
    for number, (primitive, lines) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(rows, columns, number, title=primitive, xlabel="items", ylabel="10⁹ items a second")
        for name, speeds in sorted(lines.items()):
            colour, style = LINES.get(name, ("tab:blue", "-"))
            sizes = sorted(speeds)
            label = name if name == "CUB" else f"gpuprim, {name}"
            axes.plot(sizes, [speeds[size] / 1e9 for size in sizes], style, color=colour, marker=".", label=label)
        axes.set_xscale("log", base=2)
        axes.set_ylim(bottom=0)
        axes.grid(color="0.9")
        axes.legend(loc="upper left")
    figure.savefig(path, format="svg", metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", type=Path, help="the CSV file to read")
    parser.add_argument("plot", type=Path, help="the SVG file to write")
    arguments = parser.parse_args()
    panels, devices = read_sweep(arguments.sweep)
    if not panels:
        sys.exit(f"{arguments.sweep} has no timed point such as sort/u32/1024/uniform; make it with --sweep")
    draw(panels, devices, arguments.plot)


if __name__ == "__main__":
    main()
