"""Time the own-data notebooks at a usual size and at ten times that size.

``python -m benchmarks.own_data [SUBJECT ...]`` times all four, or renews the rows of some.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import harness
from graphomics import datasets

Input = tuple[str, dict[str, object]]
TIMER = """
import json, os, subprocess, sys, time
os.environ["JUPYTER_PREFER_ENV_PATH"] = "1"
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "papermill", "--no-progress-bar", *sys.argv[1:]], check=True)
print(json.dumps({"seconds": time.perf_counter() - start}))
"""


def spatial(size: int, folder: Path) -> Input:
    """An h5ad file of counts."""
    datasets.layered_tissue(size, 1000, 7).write_h5ad(folder / "tissue.h5ad")
    return f"{size:,} spots x 1,000 genes", {"data": folder / "tissue.h5ad", "n_domains": 7}


def links(size: int, folder: Path) -> Input:
    """An edge list with about five links per node."""
    edges = datasets.planted_links(size, n_groups=size // 50)[0]
    edges.to_csv(folder / "edges.csv", index=False)
    return f"{size:,} nodes, {len(edges):,} links", {"edges": folder / "edges.csv"}


def timecourse(size: int, folder: Path) -> Input:
    """Log expression in three tissues at three times, with four replicates."""
    simulated = datasets.simulate_timecourse(size, replicates=4)
    paths = {"expression": folder / "logs.csv", "samples": folder / "samples.csv"}
    simulated.expression.round(4).to_csv(paths["expression"])
    simulated.samples.to_csv(paths["samples"])
    return f"{size:,} genes x {len(simulated.samples)} samples", dict(paths)


def connectome(size: int, folder: Path) -> Input:
    """A text file per scan, of the paper's shape."""
    cohort, scans = datasets.simulate_cohort(size // 2, n_sites=2), folder / "scans"
    scans.mkdir()
    for name, series in zip(cohort.participants.index, cohort.series, strict=True):
        np.savetxt(scans / f"{name}.txt", series, fmt="%.6f")
    cohort.participants.to_csv(folder / "people.csv", index_label="scan")
    return f"{size} scans of 130 x 53", {"scans": scans, "participants": folder / "people.csv"}


SUBJECTS = {
    "spatial": ("01_spatial", spatial, 4_000),
    "links": ("02_links", links, 500),
    "timecourse": ("03_timecourse", timecourse, 15_000),
    "connectome": ("04_connectome", connectome, 64),
}


def time_notebook(subject: str, factor: int) -> dict[str, object]:
    """Write the files, then time one papermill command on them."""
    notebook, make, usual = SUBJECTS[subject]
    with tempfile.TemporaryDirectory() as scratch:
        described, parameters = make(usual * factor, Path(scratch))
        parameters["output"] = Path(scratch, "results")
        source = harness.ROOT / "notebooks" / "own_data" / f"{notebook}.ipynb"
        command = [sys.executable, "-c", TIMER, source, Path(scratch, "ran.ipynb")]
        command += [part for pair in parameters.items() for part in ("-p", *pair)]
        measured = harness.measure(command, threads=2)
    about = {"task": f"{subject} notebook", "input": described, "implementation": harness.OURS}
    return about | {"size": usual * factor} | measured


def main() -> None:
    """Time the subjects asked for, and keep the stored rows of the others."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", metavar="SUBJECT", help=", ".join(SUBJECTS))
    subjects = parser.parse_args().subjects or list(SUBJECTS)
    if unknown := set(subjects) - set(SUBJECTS):
        parser.error(f"no such subject: {', '.join(sorted(unknown))}")
    earlier = harness.stored("own_data")
    rows = []
    for subject in SUBJECTS:
        if subject in subjects:
            rows += [time_notebook(subject, factor) for factor in (1, 10)]
        else:
            rows += [row for row in earlier if row["task"] == f"{subject} notebook"]
    harness.save(
        "own_data",
        rows,
        renewable=True,
        title="The own-data notebooks",
        method=(
            "One papermill command with default settings on simulated files of a usual size and "
            "of ten times that size, timed once from start to finish: starting the kernel, "
            "imports, reading, the analysis, figures and result files. Compiled code comes from "
            "numba's cache where an earlier run has filled it."
        ),
    )


if __name__ == "__main__":
    main()
