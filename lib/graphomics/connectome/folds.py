"""Folds and label shuffles that respect people and sites."""

import numpy as np
import pandas as pd


def deal_folds(
    y: np.ndarray, people: np.ndarray, sites: np.ndarray, folds: int, rng: np.random.Generator
) -> np.ndarray:
    """Give each scan a fold (N,): a person's scans share one, and labels and sites are even.

    People are sorted by label and site, at random within those, and dealt out like cards.
    """
    _, first, person = np.unique(people, return_index=True, return_inverse=True)
    label = np.bincount(person, y) / np.bincount(person)
    order = np.lexsort((rng.random(len(first)), sites[first], label))
    return (np.argsort(order) % folds)[person]


def shuffle_labels(
    y: np.ndarray, people: np.ndarray, blocks: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Permute labels (N,) without breaking the design.

    People in one block with the same number of scans swap labels as a whole, and then each
    person's labels are shuffled among their own scans. So a diagnosis stays with a person,
    while someone scanned in both conditions keeps one scan of each.
    """
    alike: dict[tuple[int, int], list[np.ndarray]] = {}
    for scans in pd.Series(y).groupby(people).indices.values():
        alike.setdefault((blocks[scans[0]], len(scans)), []).append(scans)
    shuffled = y.copy()
    for members in alike.values():
        table = np.array(members)
        shuffled[table] = y[rng.permuted(rng.permutation(table), axis=1)]
    return shuffled
