"""Time SpaGCN, GraphST, STAGATE and BANKSY beside their packages, and our methods against size.

``python -m benchmarks.spatial [peers] [sizes]``
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import OURS, ROOT, measure, peer_environment, save
from graphomics import datasets

SCRIPT = ROOT / "benchmarks" / "peers" / "spatial_domains.py"
TORCH, SCANPY, LOESS = "torch==2.13.0", "scanpy==1.11.5", "scikit-misc==0.5.3"
OLD_LOUVAIN = ["louvain==0.8.2", "igraph==0.11.9", "python-igraph==0.11.9", "leidenalg==0.10.2"]
PEERS = {
    "spagcn": ["SpaGCN==1.2.7", TORCH, SCANPY, *OLD_LOUVAIN, "setuptools==80.9.0"],
    "graphst": ["GraphST==1.1.1", TORCH, SCANPY, "POT", LOESS],
    "stagate": ["stagate-modern==1.0.0.post1", TORCH, SCANPY, "torch-geometric==2.8.1", LOESS],
    "banksy": ["pybanksy==1.3.5", SCANPY, "igraph==0.11.9", LOESS],
}
Row = dict[str, Any]


def _time(python: Any, runner: str, path: Path, calls: int = 1, **options: Any) -> Row:
    return measure([python, SCRIPT, runner, path, calls, json.dumps(options)])


def _beside(path: Path, method: str, peer: Row, ours: Row) -> Iterator[Row]:
    """Time the second call of the peer and then of our method, each with its options."""
    python = peer_environment(method, PEERS[method]) / "python"
    for name, options, timed in (
        (PEERS[method][0].replace("==", " "), peer, _time(python, method, path, 2, **peer)),
        (OURS, ours, _time(sys.executable, "ours", path, 2, method=method, **ours)),
    ):
        yield {"implementation": name, "epochs_timed": options.get("epochs")} | timed


def _extended(row: Row, epochs: int) -> Row:
    remaining = (epochs - row["epochs_timed"]) * row["seconds_per_epoch"]
    return row | {"seconds": row["seconds"] + remaining}


def peers(path: Path) -> None:
    """Time the four methods that have a package, on one slice of cortex."""
    adata = datasets.dlpfc("151673")
    adata.uns.clear()
    adata.write_h5ad(path)
    graphst = _beside(path, "graphst", {"epochs": 10}, {"epochs": 600})
    stagate = _beside(path, "stagate", {"epochs": 10}, {"epochs": 30, "width": 512})
    tasks = {
        "SpaGCN": list(_beside(path, "spagcn", {}, {})),
        "GraphST, 600 epochs": [_extended(row, 600) for row in graphst],
        "STAGATE, 1,000 epochs": [_extended(row, 1000) for row in stagate],
        "BANKSY": list(_beside(path, "banksy", {}, {})),
    }
    size = f"DLPFC 151673, {adata.n_obs:,} spots x {adata.n_vars:,} genes"
    save(
        "spatial_peers",
        [{"task": task, "input": size} | row for task, pair in tasks.items() for row in pair],
        title="Spatial domains beside the published packages",
        method="The second of two calls in a fresh process, from counts in memory, so that neither "
        "side pays for imports or compiling. Ours ends with labels; the peers' GraphST, STAGATE "
        "and BANKSY stop at the embedding, as they cluster in R. GraphST and STAGATE have the same "
        "widths on both sides (STAGATE's is 512, wider than our default), and the epochs not timed "
        "are added at the median time of the others. STAGATE has no official package, so the peer "
        "is a third party's. SpaGCN includes its searches and stops by its own rule.",
    )


def sizes(path: Path) -> None:
    """Time one method of each kind on simulated tissue of growing size."""
    rows = []
    for size in (2_000, 8_000, 32_000):
        datasets.layered_tissue(size, 300, 7, depth=100).write_h5ad(path)
        for method in ("spagcn", "stagate", "graphst", "spaceflow", "sedr"):
            options = {"epochs": 10} | ({"dec_epochs": 10} if method == "sedr" else {})
            timed = _time(sys.executable, "ours", path, method=method, **options)
            about = {"task": method, "input": f"{size:,} spots x 300 genes", "size": size}
            rows.append(about | {"implementation": OURS} | timed)
    save(
        "spatial_sizes",
        rows,
        title="The benchmark's neural methods against size",
        method="Simulated layers. Each run has its preprocessing, ten epochs of each stage of "
        "training and its clustering, in a fresh process with imports left out.",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for part in sys.argv[1:] or ["peers", "sizes"]:
            {"peers": peers, "sizes": sizes}[part](Path(folder) / "tissue.h5ad")
