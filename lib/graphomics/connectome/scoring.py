"""Measures of a classifier's held-out scores."""

import numpy as np
from scipy.stats import rankdata
from statsmodels.stats.proportion import proportion_confint


def accuracy_interval(accuracy: float, n_people: int) -> tuple[float, float]:
    """Wilson's 95% interval, counting people: more scans or repeats of them add little."""
    low, high = proportion_confint(accuracy * n_people, n_people, method="wilson")
    return float(low), float(high)


def blocked_auc(scores: np.ndarray, y: np.ndarray, blocks: np.ndarray) -> float:
    """The share of positive-negative pairs within a block that the scores (N,) put in order.

    NaN if no block holds both labels.
    """
    ordered = pairs = 0.0
    for block in np.unique(blocks):
        positive = y[blocks == block] == 1
        n = positive.sum()
        ordered += rankdata(scores[blocks == block])[positive].sum() - n * (n + 1) / 2
        pairs += n * (len(positive) - n)
    return ordered / pairs if pairs else np.nan


def measures(
    scores: np.ndarray, y: np.ndarray, folds: np.ndarray, people: np.ndarray, sites: np.ndarray
) -> dict[str, float]:
    """Summarise held-out ``scores`` (repeats, N), where above zero predicts ``y == 1``.

    AUC compares scans of the same fold, since different models' scores have different scales.
    """
    correct = (scores > 0) == y
    low, high = accuracy_interval(correct.mean(), len(np.unique(people)))

    def auc(blocks: np.ndarray) -> float:
        return float(np.mean([blocked_auc(s, y, b) for s, b in zip(scores, blocks, strict=True)]))

    return {
        "accuracy": correct.mean(),
        "low": low,
        "high": high,
        "sensitivity": correct[:, y == 1].mean(),
        "specificity": correct[:, y == 0].mean(),
        "auc": auc(folds),
        "within_site_auc": auc(folds * (sites.max() + 1) + sites),
    }


def site_only(y: np.ndarray, sites: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Held-out scores (N,) from the site alone: its training scans' positive share, less a half."""
    scores = np.empty(len(y))
    for k in np.unique(fold):
        train, n_sites = fold != k, sites.max() + 1
        # One scan's worth of the overall share settles ties, and sites that were not seen.
        positives = np.bincount(sites[train], y[train], n_sites) + y[train].mean()
        share = positives / (np.bincount(sites[train], minlength=n_sites) + 1)
        scores[~train] = share[sites[~train]] - 0.5
    return scores
