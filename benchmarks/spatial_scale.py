"""Time the default method up to a million cells, and many sections at the benchmark's scale.

Name cases to measure only those; the other rows are kept. ``python -m benchmarks.spatial_scale 1m``
"""

import json
import sys
import time

import joblib
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import OURS, measure, save, stored
from graphomics import datasets, spatial

CELLS = {"30k": 30_000, "100k": 100_000, "300k": 300_000, "1m": 1_000_000}
SECTIONS = {
    "together": ("Many sections, default", {}),
    "divided": ("Many sections, divide and conquer, default's embedding", {"cluster": "leiden"}),
    "spaceflow": ("Many sections, divide and conquer, SpaceFlow", {"method": "spaceflow"}),
}
CASES = ["visium", "xenium", *CELLS, *SECTIONS]
METHOD = (
    "One `find_domains` call from raw counts in a process of its own, after a small call has paid "
    "for the imports. Peak memory is the largest single process's and includes the input. "
    "Simulations have 8 layers of mixed cell types; `ari` scores all their cells together."
)


def one(case: str) -> None:
    """Time one case and print its row."""
    task, options, k = "Default method", {}, 8
    if case == "visium":
        name, adata, k = "DLPFC 151673", datasets.dlpfc("151673"), 7
    elif case == "xenium":
        name, adata, k = "Xenium mouse brain, 36,602 cells, 15 domains", datasets.xenium(), 15
    elif case in CELLS:
        name = f"{CELLS[case]:,} simulated cells, 300 genes"
        adata = datasets.layered_tissue(CELLS[case], 300, k, "scattered")
    else:
        name, (task, options) = "31 simulated sections, 380,000 cells, 374 genes", SECTIONS[case]
        options = options | {"section_key": "section"}
        adata = datasets.layered_tissue(12_259, 374, k, "scattered", n_sections=31)
    spatial.find_domains(datasets.layered_tissue(200, 50, 3), 3, fits=3)
    start = time.perf_counter()
    with joblib.parallel_config("loky", inner_max_num_threads=1):  # not the harness's two each
        spatial.find_domains(adata, k, **options)
    row = {"task": task, "input": name, "seconds": time.perf_counter() - start}
    if case not in ("visium", "xenium"):
        row["ari"] = round(adjusted_rand_score(adata.obs["label"], adata.obs["domain"]), 2)
    print(json.dumps(row | {"size": CELLS.get(case)}))


def main(cases: list[str]) -> None:
    """Measure the cases, saving after each."""
    rows = {(row["task"], row["input"]): row for row in stored("spatial_scale")}
    for case in cases:
        script = f"from benchmarks.spatial_scale import one; one({case!r})"
        row = measure([sys.executable, "-c", script], threads=2) | {"implementation": OURS}
        rows[row["task"], row["input"]] = row
        save(
            "spatial_scale",
            list(rows.values()),
            title="Spatial domains at scale",
            method=METHOD,
            renewable=True,
        )


if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(CASES):
        sys.exit(f"There is no case {unknown.pop()!r}. Choose from: {', '.join(CASES)}.")
    main(sys.argv[1:] or CASES)
