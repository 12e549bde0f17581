"""Time node2vec beside its peers, GNN-PPI's fit, and the link tools on graphs of growing size.

``python -m benchmarks.links [walks] [embedding] [fits]`` runs the named tables, or all three.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd

from benchmarks.harness import OURS, ROOT, measure, peer_environment, save
from graphomics import datasets, links

SCRIPT = ROOT / "benchmarks" / "peers" / "links_node2vec.py"
PEERS = {"fastnode2vec": "0.0.7", "pecanpy": "2.0.9", "node2vec": "0.5.0"}
GRAPHS = {"PPI": datasets.protein_interactions, "BlogCatalog": datasets.blogcatalog}
SETTINGS = "p = 0.5, q = 2, walks of 80 nodes, one thread, after a warm-up on a tiny graph"


def time_node2vec(name: str, pairs: np.ndarray, rounds: int, *vectors_path: Path) -> dict:
    """Run one implementation in its own environment."""
    if name == "graphomics":
        python, label = Path(sys.executable), OURS
    else:
        pins = [f"{peer}=={version}" for peer, version in PEERS.items()]
        python = peer_environment("node2vec", pip=[*pins, "setuptools<80"]) / "python"
        label = f"{name} {PEERS[name]}"
    with tempfile.NamedTemporaryFile(suffix=".npy") as file:
        np.save(file.name, pairs)
        result = measure([python, SCRIPT, name, file.name, rounds, *vectors_path])
    return {"implementation": label} | result


def walks() -> None:
    """Time the set-up and ten walks from every node."""
    rows = []
    for graph, load in GRAPHS.items():
        pairs = load()[0].to_numpy(np.int64)
        for name in ("graphomics", *PEERS):
            timed, rounds, note = pairs, 10, ""
            if name == "pecanpy":
                if graph != "PPI":
                    continue
                note = "includes the compiling that it repeats at each call"
            if name == "node2vec":
                rounds, note = 1, "walks scaled up from one round"
                if graph == "BlogCatalog":
                    timed = pairs[(pairs % 6 == 0).all(axis=1)]
                    note = "a lower bound, from a sixth of the nodes"
            row = time_node2vec(name, timed, rounds)
            row["walk_seconds"] *= 10 / rounds * len(np.unique(pairs)) / len(np.unique(timed))
            seconds = row["set_up_seconds"] + row["walk_seconds"]
            rows.append(
                {"task": "node2vec walks", "input": graph, "seconds": seconds}
                | row
                | {"note": note}
            )
    save(
        "links_walks",
        rows,
        title="node2vec's walks",
        method=(
            f"From an array of links to ten walks per node: {SETTINGS}. fastnode2vec's compiled "
            "walker is called directly, without its translation to node names. The node2vec "
            "package is timed on one round of walks and scaled by the number of steps. Its tables "
            "for BlogCatalog would hold the sum of the squared degrees, so there it runs on the "
            "links among every sixth node, and its set-up time and memory are not scaled up."
        ),
    )


def micro_f1(vectors: np.ndarray, classes: np.ndarray) -> float:
    """Train on half the nodes, and give each other node as many classes as it truly has."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.multiclass import OneVsRestClassifier

    scores = []
    for seed in range(3):
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(vectors)), 2)
        model = OneVsRestClassifier(LogisticRegression(max_iter=500))
        odds = model.fit(vectors[train], classes[train]).decision_function(vectors[test])
        called = (-odds).argsort().argsort() < classes[test].sum(axis=1, keepdims=True)
        scores.append((called & classes[test]).sum() / called.sum())
    return float(np.mean(scores))


def embedding() -> None:
    """Time the whole embedding, and score it by classifying nodes."""
    rows = []
    for (graph, load), rounds in zip(GRAPHS.items(), (10, 2), strict=True):
        edges, classes = load()
        for name in ("graphomics", "fastnode2vec"):
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "vectors.npz")
                row = time_node2vec(name, edges.to_numpy(np.int64), rounds, path)
                with np.load(path) as saved:
                    vectors = pd.DataFrame(saved["vectors"], saved["nodes"]).sort_index()
            score = micro_f1(vectors.to_numpy(), classes.loc[vectors.index].to_numpy())
            case = {"task": "node2vec in all", "input": f"{graph}, {rounds} walks per node"}
            rows.append(case | row | {"micro_f1": round(score, 3)})
    save(
        "links_embedding",
        rows,
        title="node2vec, from links to vectors",
        method=(
            f"Beside the peer with the fastest walks: {SETTINGS}; 128 dimensions, a window of 10, "
            "one pass and no subsampling. Both spend nearly all their time in gensim's skip-gram. "
            "Micro-F1 is for logistic regression trained on half the nodes, over three splits. "
            "Two walks per node keep BlogCatalog quick, but leave both embeddings barely trained."
        ),
    )


def job(task: str, size: int) -> float:
    """Time one call of a public function, after a small one that loads its libraries."""
    calls = {
        "GNN-PPI": partial(links.compare, methods="gnn-ppi", seeds=[0]),
        "node2vec": links.node2vec,
        "evaluate": links.evaluate,
        "rank_links": links.rank_links,
    }
    calls[task](datasets.planted_links(20, degree=4)[0])
    if task == "GNN-PPI":
        edges, options = datasets.companion_plants(), {"target_type": "avoid", "seeds": range(size)}
    else:
        edges, options = datasets.planted_links(size, size // 50)[0], {}
    start = perf_counter()
    calls[task](edges, **options)
    return perf_counter() - start


def fits() -> None:
    """Time GNN-PPI on the paper's task, and the default tools against the number of nodes."""
    sizes = {
        "GNN-PPI": (1, 40),
        "node2vec": (200, 600, 2_000),
        "evaluate": (1_000, 10_000, 100_000),
        "rank_links": (1_000, 3_000, 10_000),
    }
    rows = []
    for task, its_sizes in sizes.items():
        for size in its_sizes:
            case = {"input": f"{size:,} simulated nodes", "size": size}
            if task == "GNN-PPI":
                case = {"input": f"companion plants, {size} run{'s' * (size > 1)}"}
            timing = measure([sys.executable, "-m", "benchmarks.links", "--job", task, size])
            rows.append({"task": task, "implementation": OURS} | case | timing)
    save(
        "links_fits",
        rows,
        title="Predicting links",
        method=(
            "One call with default settings, on one thread, with its libraries loaded. GNN-PPI's "
            "time covers the split, node2vec, 200 epochs and the scoring. Simulated graphs have "
            "about ten neighbours per node; rank_links scores every unlinked pair."
        ),
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--job"]:
        print(json.dumps({"seconds": job(sys.argv[2], int(sys.argv[3]))}))
    else:
        tables = {"walks": walks, "embedding": embedding, "fits": fits}
        for chosen in sys.argv[1:] or tables:
            tables[chosen]()
