import itertools

import numpy as np
import pandas as pd
import pytest

from graphomics import datasets, links
from graphomics.links import ranking

EDGES, GROUPS = datasets.planted_links()


def pairs_of(frame):
    return [frozenset(pair) for pair in zip(frame["source"], frame["target"], strict=True)]


def test_every_unlinked_pair_is_ranked_once_and_the_best_lie_within_groups():
    ranked = links.rank_links(EDGES, top=10**6)
    everything = set(map(frozenset, itertools.combinations(range(120), 2)))
    assert set(pairs_of(ranked)) == everything - set(pairs_of(EDGES))
    assert len(ranked) == len(everything) - len(EDGES)
    assert ranked["score"].is_monotonic_decreasing
    best = ranked.head(50)
    assert np.mean(GROUPS[best["source"]].to_numpy() == GROUPS[best["target"]].to_numpy()) > 0.95


def test_blocks_do_not_change_the_ranking(monkeypatch):
    whole = links.rank_links(EDGES, top=30)
    monkeypatch.setattr(ranking, "BLOCK", 500)
    pd.testing.assert_frame_equal(whole, links.rank_links(EDGES, top=30))


def test_one_nodes_pairs_have_the_same_scores():
    everything, own = links.rank_links(EDGES, top=10**6), links.rank_links(EDGES, 5, node=60)
    expected = everything[[60 in pair for pair in pairs_of(everything)]].head(5)
    assert (own["source"] == 60).all()
    assert pairs_of(own) == pairs_of(expected)
    assert own["score"].tolist() == pytest.approx(expected["score"].tolist())


def test_a_dense_graph_ranks_its_one_missing_link():
    clique = pd.DataFrame(itertools.combinations("abcdef", 2), columns=["source", "target"])
    ranked = links.rank_links(clique[1:])
    assert ranked.drop(columns="score").to_numpy().tolist() == [["a", "b", 4]]
    with pytest.raises(ValueError, match="nothing to rank"):
        links.rank_links(clique)


def test_too_many_nodes_are_refused_with_a_remedy():
    nodes = np.arange(ranking.MAX_NODES)
    chain = pd.DataFrame({"source": nodes, "target": nodes + 1})
    with pytest.raises(ValueError, match="node="):
        links.rank_links(chain)
    assert len(links.rank_links(chain, 3, node=5)) == 3
