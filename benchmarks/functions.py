"""Time the public functions that compute: cold and warm, small and large, on one thread and two.

``python -m benchmarks.functions [NAME ...]`` times them all, or renews the rows of some.
"""

import os
import pickle
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks.harness import OURS, measure, save, stored
from graphomics import connectome, datasets, spatial

SEED = 907  # used nowhere else
Maker = Callable[[int], tuple]
TIMER = """
import json, pickle, sys, time
def timed(path):
    start = time.perf_counter()
    from graphomics import connectome, links, spatial, timecourse
    with open(path, "rb") as file:
        x = pickle.load(file)
    loaded = time.perf_counter()
    eval(sys.argv[1])
    return time.perf_counter() - start, time.perf_counter() - loaded
cold, small, large = timed(sys.argv[2])[0], timed(sys.argv[2])[1], timed(sys.argv[3])[1]
print(json.dumps({"cold": cold, "small": small, "seconds": large}))
"""


def tissue(size: int) -> tuple:
    """Spots by 500 genes, with domains already found."""
    adata = datasets.layered_tissue(size, 500, 6, seed=SEED)
    spatial.find_domains(adata, 6, fits=3)
    return (adata,)


def edges(size: int) -> tuple:
    """A typed graph with about ten neighbours per node."""
    return (datasets.planted_links(size, size // 50, seed=SEED)[0],)


def experiment(size: int) -> tuple:
    """Log expression in four tissues at three times, and its sample sheet."""
    simulated = datasets.simulate_timecourse(size, 4, replicates=4, seed=SEED)
    return simulated.expression, simulated.samples


def counts(size: int) -> tuple:
    """The same experiment as read counts."""
    expression, samples = experiment(size)
    return (2**expression).round(), samples


def scores(size: int) -> tuple:
    """Z-scores, of which a tenth are shifted."""
    rng = np.random.default_rng(SEED)
    return (rng.normal(size=size) + 3 * (rng.random(size) < 0.1),)


def scan(size: int) -> tuple:
    """One scan of 250 time points, and its correlations."""
    series = datasets.simulate_cohort(2, 250, size, seed=SEED).series[0]
    return series, connectome.correlation(series)


def cohort(size: int) -> tuple:
    """Scans of 150 time points by 60 regions."""
    return (datasets.simulate_cohort(size // 2, 150, 60, seed=SEED),)


def voxels(size: int) -> tuple:
    """Sparse maps mixed over 200 time points, and the maps."""
    rng = np.random.default_rng(SEED)
    maps = rng.laplace(size=(20, size))
    return rng.normal(size=(200, 20)) @ maps + rng.normal(size=(200, size)), maps


INPUTS: dict[Maker, tuple[int, int, str]] = {
    tissue: (1_500, 60_000, "spots"),
    edges: (150, 1_500, "nodes"),
    experiment: (1_500, 60_000, "genes"),
    counts: (1_500, 60_000, "genes"),
    scores: (5_000, 5_000_000, "scores"),
    scan: (40, 300, "regions"),
    cohort: (40, 200, "scans"),
    voxels: (2_000, 100_000, "voxels"),
}
CALLS: dict[str, Maker] = {
    "spatial.find_domains(*x, 6)": tissue,
    "spatial.domain_evidence(*x)": tissue,
    "spatial.marker_genes(*x)": tissue,
    "spatial.score_domains(*x)": tissue,
    "spatial.domain_map(*x).figure.canvas.draw()": tissue,
    "links.typed_graph(*x)": edges,
    "links.node2vec(*x)": edges,
    "links.evaluate(*x)": edges,
    "links.compare(*x)": edges,
    "links.rank_links(*x)": edges,
    "links.rank_neighbours(*x, x[0].iat[0, 0], 'a')": edges,
    "timecourse.call_changes(*x)": experiment,
    "timecourse.fit_expressed(*x)": experiment,
    "timecourse.log_counts(*x)": counts,
    "timecourse.local_fdr(*x)": scores,
    "connectome.graphical_lasso(x[1], 0.1)": scan,
    "connectome.nodewise_lasso(x[1], 0.1)": scan,
    "connectome.choose_penalty(x[0])": scan,
    "connectome.connectivity(x[0])": scan,
    "connectome.SparseConnectivity().fit_transform(x[0].series)": cohort,
    "connectome.evaluate(*x)": cohort,
    "connectome.spatial_ica(x[0], 20)": voxels,
    "connectome.dual_regression(*x)": voxels,
}


def time_call(call: str, folder: Path) -> dict[str, object]:
    """Measure on two threads with nothing compiled, then again on one."""
    make = CALLS[call]
    small, large, unit = INPUTS[make]
    paths = [folder / f"{make.__name__}_{size}.pickle" for size in (small, large)]
    for path, size in zip(paths, (small, large), strict=True):
        if not path.exists():
            path.write_bytes(pickle.dumps(make(size)))
    os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(dir=folder)
    two, one = (measure([sys.executable, "-c", TIMER, call, *paths], n) for n in (2, 1))
    return {
        "task": call.split("(")[0],
        "input": f"{small:,} and {large:,} {unit}",
        "implementation": OURS,
        "threads": 2,
        "seconds": two["seconds"],
        "peak_mb": two["peak_mb"],
        "on one thread": one["seconds"],
        "small, warm": two["small"],
        "small, cold": two["cold"],
    }


def main(names: list[str]) -> None:
    """Time the named functions, or all, and keep the stored rows of the others."""
    calls = {call.split("(")[0]: call for call in CALLS}
    if unknown := set(names) - set(calls):
        sys.exit(f"There is no {unknown.pop()}. Choose from: {', '.join(calls)}.")
    rows = {row["task"]: row for row in stored("functions")} if names else {}
    with tempfile.TemporaryDirectory() as folder:
        rows |= {name: time_call(calls[name], Path(folder)) for name in names or calls}
    save(
        "functions",
        list(rows.values()),
        renewable=True,
        title="The public functions",
        method="One call with default settings on a small and on a large simulated input. "
        "*Seconds* and *on one thread* are for the large input, warm. The cold call is a new "
        "process's first, with its imports and all of numba's compiling. The file readers are "
        "timed within the own-data notebooks.",
    )


if __name__ == "__main__":
    main(sys.argv[1:])
