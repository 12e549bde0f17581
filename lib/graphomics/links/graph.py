"""The typed graph G = (V, E, T), built from a table of links."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Graph:
    """An undirected graph with one row for each pair of nodes and type of link between them.

    Attributes
    ----------
    nodes : Index, (N,)
        The user's ids. Everywhere else a node is its position in this index.
    type_names : Index, (T,)
    links : ndarray, (E, 2)
        The two ends of each link, the smaller first.
    types : ndarray, (E,)
        Positions in `type_names`.
    weights : ndarray, (E,)
        Closeness: a walk takes a heavier link more often.
    """

    nodes: pd.Index
    type_names: pd.Index
    links: np.ndarray
    types: np.ndarray
    weights: np.ndarray

    def keys(self, pairs: np.ndarray) -> np.ndarray:
        """Give each pair (M, 2) one integer, the same in both directions."""
        first, second = pairs.astype(np.int64, copy=False).T
        return np.minimum(first, second) * len(self.nodes) + np.maximum(first, second)

    def select(self, rows: np.ndarray) -> "Graph":
        """Keep some of the links and all of the nodes."""
        return replace(
            self, links=self.links[rows], types=self.types[rows], weights=self.weights[rows]
        )

    def without(self, pairs: np.ndarray) -> "Graph":
        """Remove every link, of any type, between the given pairs (M, 2)."""
        return self.select(~np.isin(self.keys(self.links), self.keys(pairs)))

    @cached_property
    def _starts(self) -> np.ndarray:
        """The first row of each pair; rows are sorted by pair."""
        return np.flatnonzero(np.diff(self.keys(self.links), prepend=-1))

    @property
    def pairs(self) -> np.ndarray:
        """The linked pairs (P, 2), each once however many types it has."""
        return self.links[self._starts]

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The symmetric matrix A (N, N) of each pair's largest weight, with sorted indices."""
        weights = np.maximum.reduceat(self.weights, self._starts)
        upper = sparse.csr_array((weights, self.pairs.T), shape=(len(self.nodes),) * 2)
        return upper + upper.T

    @property
    def degree(self) -> np.ndarray:
        """The number of neighbours of each node, (N,)."""
        return np.diff(self.adjacency.indptr)


def typed_graph(edges: pd.DataFrame) -> Graph:
    """Check a table of links and merge it into an undirected graph.

    Rows that repeat a pair and type, in either direction, become one link with their largest
    weight. The order of the rows has no effect. Self-links are left out, with a warning.

    Parameters
    ----------
    edges : DataFrame
        Columns ``source`` and ``target``, and optionally ``type`` and ``weight``.
    """
    _check_columns(edges)
    ends, nodes = pd.factorize(
        pd.concat([_plain(edges["source"]), _plain(edges["target"])]), sort=True
    )
    _check_ids(nodes)
    labels = _plain(edges["type"]) if "type" in edges else pd.Series(["link"])
    types, type_names = pd.factorize(labels, sort=True)
    links = np.column_stack([np.minimum(*ends.reshape(2, -1)), np.maximum(*ends.reshape(2, -1))])
    rows = Graph(nodes, type_names, links, np.broadcast_to(types, len(edges)), _weights(edges))

    loops = links[:, 0] == links[:, 1]
    if loops.all():
        raise ValueError("Every row links a node to itself. Check the source and target columns.")
    if loops.any():
        warnings.warn(
            f"Left out {loops.sum()} row(s) that link a node to itself, "
            f"starting with row {edges.index[loops.argmax()]}.",
            stacklevel=3,
        )
        rows = rows.select(~loops)

    identity = rows.keys(rows.links) * len(type_names) + rows.types
    order = np.argsort(identity)
    starts = np.flatnonzero(np.diff(identity[order], prepend=-1))
    largest = np.maximum.reduceat(rows.weights[order], starts)
    return replace(rows.select(order[starts]), weights=largest)


def _plain(column: pd.Series) -> pd.Series:
    """Drop a categorical's own order and refuse blank cells."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    blanks = [name for name in column.unique() if pd.isna(name) or not str(name).strip()]
    if blanks:
        row = column.index[(column.isna() | column.isin(blanks)).argmax()]
        raise ValueError(f"Row {row} has no {column.name}. Fill it in or delete the row.")
    return column


def _check_columns(edges: pd.DataFrame) -> None:
    if not isinstance(edges, pd.DataFrame):
        raise ValueError(
            f"edges must be a DataFrame, not {type(edges).__name__}. "
            "For a file, call links.read_edges(path) first."
        )
    for name in ("source", "target", "type", "weight"):
        alike = [column for column in edges.columns if str(column).strip().lower() == name]
        if alike != [name] and (alike or name in ("source", "target")):
            raise ValueError(
                f"edges needs exactly one column named {name!r}, but its columns are "
                f"{list(edges.columns)}. Rename them."
            )
    if edges.empty:
        raise ValueError("edges has no rows. Give at least one link.")


def _check_ids(nodes: pd.Index) -> None:
    if nodes.dtype == object and (twice := nodes.astype(str).duplicated()).any():
        raise ValueError(
            f"The id {nodes[twice][0]} occurs both as a number and as text. "
            "Give source and target the same type, for example with .astype(str)."
        )


def _weights(edges: pd.DataFrame) -> np.ndarray:
    if "weight" not in edges:
        return np.ones(len(edges))
    weights = pd.to_numeric(edges["weight"], errors="coerce").to_numpy(float, na_value=np.nan)
    bad = ~(np.isfinite(weights) & (weights > 0))
    if bad.any():
        row = edges.iloc[bad.argmax()]
        raise ValueError(
            f"Row {row.name} ({row['source']} - {row['target']}) has weight {row['weight']}. "
            "A weight means closeness and must be a finite number above zero; "
            "delete the row if there is no link."
        )
    return weights
