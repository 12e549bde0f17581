"""From an embedding to exactly K clusters: a Gaussian mixture, or communities of a graph."""

import random
import warnings
from dataclasses import dataclass, replace
from typing import Literal

import igraph
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from graphomics.spatial.agglomeration import agglomerate, half_whitened
from graphomics.spatial.graphs import adjacency, nearest


@dataclass(frozen=True)
class Mixture:
    """A fitted mixture of K Gaussians that share one covariance.

    Attributes
    ----------
    labels : (N,) int
        The most probable component of each row; every component is used.
    posteriors : (N, K)
    log_likelihood : float
        The mean over rows.
    means : (K, D)
    covariance : (D, D)
    weights : (K,)
    """

    labels: np.ndarray
    posteriors: np.ndarray
    log_likelihood: float
    means: np.ndarray
    covariance: np.ndarray
    weights: np.ndarray

    def log_densities(self, features: np.ndarray) -> np.ndarray:
        """Give the (M, K) log density of (M, D) features under each component, unweighted."""
        root = np.linalg.cholesky(np.linalg.inv(self.covariance))
        distances = cdist(features @ root, self.means @ root, "sqeuclidean")
        return -(distances + np.linalg.slogdet(2 * np.pi * self.covariance)[1]) / 2


def _checked(features: np.ndarray, n_clusters: int) -> np.ndarray:
    features = np.asarray(features, dtype=np.float64)
    if not 1 <= n_clusters <= len(features):
        raise ValueError(f"Cannot make {n_clusters} clusters from {len(features)} spots.")
    if not np.isfinite(features).all():
        raise ValueError("The features to cluster hold NaN or infinite values.")
    return features


def most_probable(scores: np.ndarray) -> np.ndarray:
    """Take each row's best column of (N, K) scores, leaving no column unused.

    A column that wins nowhere gets the spare row in which it comes closest to winning.
    """
    labels = scores.argmax(axis=1)
    for unused in np.setdiff1d(np.arange(scores.shape[1]), labels):
        spare = np.flatnonzero(np.bincount(labels)[labels] > 1)
        shortfall = scores[spare].max(axis=1) - scores[spare, unused]
        labels[spare[shortfall.argmin()]] = unused
    return labels


def kmeans(features: np.ndarray, n_clusters: int, seed: int = 0, *, starts: int = 10) -> np.ndarray:
    """Label the rows of (N, D) features by the best of several k-means runs."""
    features = _checked(features, n_clusters)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # raised as an error below
        labels = KMeans(n_clusters, n_init=starts, random_state=seed).fit_predict(features)
    if len(np.unique(labels)) < n_clusters:
        raise ValueError(
            f"The spots have fewer than {n_clusters} distinct profiles; ask for fewer domains."
        )
    return labels.astype(np.int64)


def _expectation_maximisation(
    columns: np.ndarray, scatter: np.ndarray, shares: np.ndarray, steps: int, tol: float
) -> Mixture:
    """Run EM on centred (D, N) data with covariance `scatter`, from (K, N) soft labels.

    The shared covariance is the total less the part between the means, and the quadratic term of
    the density is the same for all components. So a step costs NDK, not ND^2 K.
    """
    dimensions, n = columns.shape
    ridge = 1e-6 * max(np.trace(scatter) / dimensions, 1e-100) * np.eye(dimensions)
    previous = -np.inf
    for _ in range(steps):
        sizes = shares.sum(axis=1) + 1e-10
        means, weights = shares @ columns.T / sizes[:, None], sizes / n
        covariance = scatter - (means.T * weights) @ means + ridge
        precision = np.linalg.inv(covariance)
        slopes = means @ precision
        scores = slopes @ columns
        scores += (np.log(weights) - (slopes * means).sum(axis=1) / 2)[:, None]
        peak = scores.max(axis=0)
        scores -= peak
        shares = np.exp(np.maximum(scores, -300))  # the floor avoids slow subnormal numbers
        total = shares.sum(axis=0)
        shares /= total
        shared = (precision * scatter).sum() + np.linalg.slogdet(2 * np.pi * covariance)[1]
        likelihood = float(np.mean(peak + np.log(total)) - shared / 2)
        if likelihood - previous < tol:
            break
        previous = likelihood
    return Mixture(most_probable(scores.T), shares.T, likelihood, means, covariance, weights)


def tied_mixture(
    features: np.ndarray,
    n_clusters: int,
    seed: int = 0,
    *,
    starts: int = 10,
    start: np.ndarray | None = None,
    steps: int = 200,
    tol: float = 1e-4,
) -> Mixture:
    """Fit Gaussians with one shared covariance (mclust's EEE) and keep the most likely fit.

    Parameters
    ----------
    features : (N, D)
    n_clusters : K
    seed : fixes the starts.
    starts : the number of k-means partitions from which EM starts.
    start : (N,) labels in 0..K-1, to start from instead.
    steps, tol : EM ends after `steps`, or when the mean log-likelihood gains less than `tol`.
    """
    features = _checked(features, n_clusters)
    centre = features.mean(axis=0)
    columns = np.ascontiguousarray((features - centre).T)
    scatter = columns @ columns.T / len(features)
    seeds = np.random.default_rng(seed).integers(2**31, size=starts)
    partitions = (
        (kmeans(features, n_clusters, s, starts=1) for s in seeds) if start is None else [start]
    )
    fits = (
        _expectation_maximisation(columns, scatter, np.eye(n_clusters)[:, labels], steps, tol)
        for labels in partitions
    )
    best = max(fits, key=lambda fit: fit.log_likelihood)
    return replace(best, means=best.means + centre)


def mclust(features: np.ndarray, n_clusters: int, seed: int = 0) -> Mixture:
    """Fit the tied mixture to (N, D) features from one start, as R's mclust fits its model EEE.

    The start is an agglomeration of up to 2,000 rows, which `seed` picks. It seldom reaches the
    highest likelihood, which on heavy-tailed data goes to fits that spend clusters on outliers.
    """
    features = _checked(features, n_clusters)
    rows = np.random.default_rng(seed).permutation(len(features))[: max(2000, n_clusters)]
    subset = features[np.sort(rows)]
    labels = agglomerate(half_whitened(subset), n_clusters)
    first = tied_mixture(subset, n_clusters, start=labels, steps=1)
    start = most_probable(first.log_densities(features) + np.log(first.weights))
    return tied_mixture(features, n_clusters, start=start)


def fuzzy_graph(features: np.ndarray, neighbours: int = 15) -> sparse.csr_array:
    """Build the (N, N) neighbour graph of UMAP and scanpy from (N, D) features.

    A row's nearest neighbour weighs 1, and the rest decay at a rate that makes the row sum to
    log2(neighbours). The two directions of an edge combine as a + b - ab. As in scanpy, a row
    counts as one of its own neighbours.
    """
    distances, rows = nearest(features, max(neighbours - 1, 1))
    closest = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
    gaps = np.maximum(distances - closest, 0)
    gaps /= np.maximum(gaps.max(axis=1, keepdims=True), 1e-300)
    target = np.log2(distances.shape[1] + 1)
    log_rate = np.zeros((len(features), 1))
    for step in 8 / 2 ** np.arange(18):  # bisection, for all rows at once
        weights = np.exp(-np.minimum(gaps * np.exp(log_rate), 50))
        log_rate += step * np.sign(weights.sum(axis=1, keepdims=True) - target)
    graph = sparse.csr_array(adjacency(rows, weights))
    return sparse.csr_array(graph + graph.T - graph * graph.T)


def shared_neighbour_graph(
    features: np.ndarray, neighbours: int = 20, prune: float = 1 / 15
) -> sparse.csr_array:
    """Build Seurat's (N, N) graph: the Jaccard overlap of neighbourhoods, if at least `prune`."""
    member = adjacency(nearest(features, max(neighbours - 1, 1))[1]) + sparse.eye(len(features))
    overlap = sparse.csr_array(member @ member.T)
    overlap.data /= 2 * member[[0]].sum() - overlap.data
    overlap.setdiag(0)
    overlap.data[overlap.data < prune] = 0
    overlap.eliminate_zeros()
    return overlap


def _merge_down(graph: sparse.csr_array, labels: np.ndarray, n_clusters: int) -> np.ndarray:
    """Join the smallest community to the one that best keeps modularity, until K are left."""
    member = sparse.csr_array((np.ones(len(labels)), (np.arange(len(labels)), labels)))
    between = (member.T @ graph @ member).toarray()
    sizes, merged = np.bincount(labels).astype(float), np.arange(len(between))
    degrees = between.sum(axis=1)
    for _ in range(len(between) - n_clusters):
        small = sizes.argmin()
        gain = between[small] - degrees[small] * degrees / max(graph.sum(), 1e-300)
        size, sizes[small] = sizes[small], np.inf
        host = np.where(np.isfinite(sizes), gain, -np.inf).argmax()
        between[host] += between[small]
        between[:, host] += between[:, small]
        degrees[host] += degrees[small]
        sizes[host] += size
        merged[merged == small] = host
    return np.unique(merged[labels], return_inverse=True)[1]


def communities(
    graph: sparse.csr_array,
    n_clusters: int,
    seed: int = 0,
    *,
    algorithm: Literal["leiden", "louvain"] = "leiden",
) -> np.ndarray:
    """Split a symmetric weighted (N, N) graph into exactly K modularity communities.

    The resolution is bisected on a log scale. The count can jump past K, and a graph in pieces has
    a least count; then the closest partition with too many communities is merged down to K.
    """
    upper = sparse.triu(graph, k=1, format="coo")
    network = igraph.Graph(
        graph.shape[0], list(zip(upper.row.tolist(), upper.col.tolist(), strict=True))
    )
    weights = upper.data.tolist()

    def partition(resolution: float) -> np.ndarray:
        igraph.set_random_number_generator(random.Random(int(seed)))
        try:
            if algorithm == "louvain":
                found = network.community_multilevel(weights, resolution=resolution)
            else:
                found = network.community_leiden("modularity", weights, resolution=resolution)
        finally:
            igraph.set_random_number_generator(random)
        return np.array(found.membership)

    low, high, resolution, finer = 0.0, np.inf, n_clusters / 12, None
    for _ in range(14):
        labels = partition(resolution)
        count = labels.max() + 1
        if count == n_clusters:
            return labels
        if count < n_clusters:
            low = resolution
        else:
            high = resolution
            finer = labels if finer is None or count <= finer.max() + 1 else finer
        if low > 0.97 * high:
            break
        resolution = 2 * low if np.isinf(high) else np.sqrt(low * high) or high / 2
    if finer is None:
        raise ValueError(f"The graph does not split into {n_clusters} communities; ask for fewer.")
    return _merge_down(graph, finer, n_clusters)


def leiden(
    features: np.ndarray, n_clusters: int, seed: int = 0, *, neighbours: int = 15
) -> np.ndarray:
    """Label the rows of (N, D) features by exactly K Leiden communities of their fuzzy graph."""
    return communities(fuzzy_graph(_checked(features, n_clusters), neighbours), n_clusters, seed)


def louvain(
    features: np.ndarray, n_clusters: int, seed: int = 0, *, neighbours: int = 15
) -> np.ndarray:
    """Label the rows of (N, D) features by exactly K Louvain communities of their fuzzy graph."""
    graph = fuzzy_graph(_checked(features, n_clusters), neighbours)
    return communities(graph, n_clusters, seed, algorithm="louvain")
