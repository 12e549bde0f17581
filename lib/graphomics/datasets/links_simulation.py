"""Graphs with a known truth."""

import numpy as np
import pandas as pd


def _draw_links(
    rng: np.random.Generator, groups: np.ndarray, count: int, inside: float
) -> np.ndarray:
    """Draw pairs (count, 2); a share `inside` is forced to lie within a group of sorted labels."""
    source = rng.integers(len(groups), size=count)
    first, last = (np.searchsorted(groups, groups[source], side) for side in ("left", "right"))
    anywhere = rng.integers(len(groups), size=count)
    target = np.where(rng.random(count) < inside, rng.integers(first, last), anywhere)
    return np.column_stack([source, target])


def _distinct(pairs: np.ndarray) -> pd.DataFrame:
    edges = pd.DataFrame(np.sort(pairs, axis=1), columns=["source", "target"])
    return edges[edges["source"] != edges["target"]].drop_duplicates(ignore_index=True)


def planted_links(
    n_nodes: int = 120, n_groups: int = 4, degree: int = 10, seed: int = 0, *, inside: float = 0.9
) -> tuple[pd.DataFrame, pd.Series]:
    """Simulate groups of nodes that link mostly among themselves.

    Parameters
    ----------
    n_nodes, n_groups : int
    degree : int
        The mean number of neighbours before repeated links are merged.
    seed : int
    inside : float
        The share of links kept within a group; 0 gives a uniform random graph.

    Returns
    -------
    edges : DataFrame
        Columns source, target and type. The types a, b and c are dealt at random.
    groups : Series
        Each node's group.
    """
    rng = np.random.default_rng(seed)
    groups = np.arange(n_nodes) * n_groups // n_nodes
    edges = _distinct(_draw_links(rng, groups, n_nodes * degree // 2, inside))
    edges["type"] = rng.choice(["a", "b", "c"], len(edges))
    return edges, pd.Series(groups, name="group").rename_axis("node")


def type_shift(
    seed: int = 0, *, shift: float = 1.0, n_nodes: int = 200, per_type: int = 400
) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    """Simulate three types of link that share one cue and disagree about another.

    Links of every type mostly join plants of the same guild. ``shelters`` links also join plants
    of the same soil, ``feeds`` links ignore the soil, and ``inhibits`` links join different soils.

    Parameters
    ----------
    seed : int
    shift : float
        How strongly ``inhibits`` departs from ``shelters``: at 0 it too joins the same soil, at
        0.5 it ignores the soil, and at 1 it always crosses.
    n_nodes, per_type : int

    Returns
    -------
    edges : DataFrame
        Columns source, target and type.
    plants : DataFrame
        Each plant's true guild (four) and soil (two).
    vectors : ndarray, (N, 64)
        Noisy traits: the first 32 reflect the guild and the last 32 the soil.
    """
    rng = np.random.default_rng(seed)
    guild, soil = np.arange(n_nodes) * 4 // n_nodes, np.arange(n_nodes) % 2
    pool = _distinct(_draw_links(rng, guild, 8 * per_type, inside=0.6))
    is_same = (soil[pool["source"]] == soil[pool["target"]]).astype(bool)
    same, crossing = np.flatnonzero(is_same), np.flatnonzero(~is_same)
    parts = []
    for name, share in {"shelters": 1.0, "feeds": 0.5, "inhibits": 1 - shift}.items():
        count = round(share * per_type)
        rows = np.concatenate([same[:count], crossing[: per_type - count]])
        same, crossing = same[count:], crossing[per_type - count :]
        parts.append(pool.iloc[rows].assign(type=name))
    signal = np.hstack(
        [rng.choice([-1, 1], (4, 32))[guild], np.outer(2 * soil - 1, rng.choice([-1, 1], 32))]
    )
    vectors = (signal + rng.normal(0, 0.3, signal.shape)).astype(np.float32) / 2
    plants = pd.DataFrame({"guild": guild, "soil": soil})
    return pd.concat(parts, ignore_index=True), plants, vectors
