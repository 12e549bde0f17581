"""Set out the stored benchmark results, for the performance page and the README."""

import json
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.ticker import LogLocator

from benchmarks.harness import OURS, RESULTS
from graphomics import plots

CASE = ["task", "input", "threads"]
RATIO = "times our time"


def markdown(frame: pd.DataFrame) -> str:
    """Write a frame as a Markdown table, with numbers to three significant digits."""

    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        if isinstance(value, float):
            return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
        return " ".join(str(value).replace("|", "&#124;").split())

    head = [str(name).replace("_", " ") for name in frame.columns]
    rows = [[name[0].upper() + name[1:] for name in head], ["---"] * len(head)]
    rows += [list(map(cell, row)) for row in frame.itertuples(index=False)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def with_ratios(rows: pd.DataFrame) -> pd.DataFrame:
    """Add each peer's time as a multiple of ours on the same task, input and threads."""
    ours = rows["implementation"] == OURS
    our_time = rows["seconds"].where(ours).groupby([rows[key] for key in CASE]).transform("max")
    return rows.assign(**{RATIO: (rows["seconds"] / our_time).where(~ours)})


def _scaling(rows: pd.DataFrame, path: Path) -> bool:
    """Plot our time and memory against size, if any task was measured at several sizes."""
    ours = rows[rows["implementation"] == OURS].reindex(
        columns=[*CASE, "size", "seconds", "peak_mb"]
    )
    tasks = ours.dropna(subset="size").groupby(["task", "threads"], sort=False)
    lines = {key: task.groupby("size").max() for key, task in tasks if task["size"].nunique() > 1}
    if not lines:
        return False
    plots.style()
    figure, axes = plt.subplots(1, 2, figsize=(8, 3 + 0.12 * len(lines)))
    for (task, threads), line in lines.items():
        axes[0].loglog(line["seconds"], marker="o", label=f"{task} (threads: {threads})")
        axes[1].semilogx(line["peak_mb"], marker="o")
    axes[0].set(xlabel="size of the input", ylabel="time (s)")
    axes[1].set(xlabel="size of the input", ylabel="peak memory (MB)")
    axes[1].set_ylim(0, 1.1 * axes[1].dataLim.y1)
    for axis in (axes[0].xaxis, axes[0].yaxis, axes[1].xaxis):
        low, high = axis.get_data_interval()
        axis.set_major_locator(LogLocator(subs=(1,) if high > 30 * low else (1, 2, 5)))
        axis.set_major_formatter("{x:,.10g}")
        axis.set_minor_formatter("")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(path, dpi=110)
    plt.close(figure)
    return True


def _shown(rows: pd.DataFrame) -> pd.DataFrame:
    """Order the columns, and leave out what only repeats."""
    first = ["task", "input", "implementation", "threads", "seconds", RATIO, "peak_mb"]
    shown = rows[[*first, *rows.columns.difference([*first, "size"], sort=False)]].copy()
    case = shown[["task", "input"]]
    shown.loc[(case == case.shift()).all(axis=1), ["task", "input"]] = None
    if (shown["implementation"] == OURS).all():
        shown = shown.drop(columns="implementation")
    return shown.dropna(axis=1, how="all").rename(columns={"peak_mb": "peak MB"})


def page(folder: Path) -> str:
    """Return a section for each benchmark, and save its plot in ``folder``."""
    sections = []
    for path in sorted(RESULTS.glob("*.csv")):
        about = json.loads(path.with_suffix(".json").read_text("utf-8"))
        rows = with_ratios(pd.read_csv(path))
        sections += [f"## {about['title']}", about["method"], markdown(_shown(rows))]
        if _scaling(rows, folder / f"{path.stem}.png"):
            alt = f"Time and peak memory against input size: {about['title']}"
            sections += [f"![{alt}]({path.stem}.png)"]
        sections += [f"Measured by `{about['command']}` on {about['date']}: {about['machine']}."]
    return "\n\n".join(sections)


def headline() -> str:
    """Tabulate, for each task, how many times longer its fastest peer takes than we do."""
    rows = pd.concat(with_ratios(pd.read_csv(path)) for path in sorted(RESULTS.glob("*.csv")))
    fastest = rows.dropna(subset=RATIO).sort_values(RATIO, kind="stable").drop_duplicates(CASE)
    table = []
    for task, cases in fastest.groupby("task"):
        ends = dict.fromkeys(f"{ratio:.1f}" for ratio in cases[RATIO].agg(["min", "max"]))
        peers = ", ".join(cases["implementation"].unique())
        table.append({"Task": task, "Fastest peer": peers, "Its time over ours": " to ".join(ends)})
    return markdown(pd.DataFrame(table))
