"""Time SpaMGCN on a slice of cortex and on simulations. The paper has no code to time beside it."""

import json
import sys
import time

from benchmarks.harness import OURS, measure, save
from graphomics import datasets, spatial


def one(size: int) -> None:
    """Time one fit after a small one has paid for the imports; size 0 is the cortex."""
    spatial.find_domains(datasets.layered_tissue(200, 50, 3), 3, "spamgcn", epochs=1, dec_epochs=1)
    adata = datasets.layered_tissue(size, 300, 7) if size else datasets.dlpfc("151673")
    start = time.perf_counter()
    spatial.find_domains(adata, 7, "spamgcn")
    print(json.dumps({"seconds": time.perf_counter() - start}))


def main() -> None:
    """Measure each input in a process of its own."""
    rows = []
    for size in (0, 2_000, 8_000, 32_000):
        name = f"{size:,} simulated spots, 300 genes" if size else "DLPFC 151673"
        row = {"task": "SpaMGCN", "input": name, "implementation": OURS, "size": size or None}
        rows.append(row | measure([sys.executable, "-m", "benchmarks.spamgcn", size], threads=2))
    method = "One `find_domains` call from raw counts, with imports warm. The paper has no code."
    save("spamgcn", rows, title="SpaMGCN", method=method)


if __name__ == "__main__":
    one(int(sys.argv[1])) if sys.argv[1:] else main()
