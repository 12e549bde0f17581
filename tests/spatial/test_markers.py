import numpy as np
import pytest
from scipy import sparse, stats

from graphomics.spatial import markers


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_scores_are_welch_statistics_and_skip_unlabelled_spots(form):
    matrix = np.random.default_rng(0).poisson(1, (41, 6)).astype(float)
    labels = ["a"] * 10 + ["b"] * 25 + [None] * 5 + ["alone"]
    ranked = markers.rank_markers(form(matrix), labels, list("uvwxyz"), top=6)
    assert set(ranked["domain"]) == {"a", "b"}
    first = ranked.query("domain == 'a'").sort_values("column")
    rest = matrix[[*range(10, 35), 40]]
    np.testing.assert_allclose(
        first["score"], stats.ttest_ind(matrix[:10], rest, equal_var=False)[0]
    )
    np.testing.assert_allclose(first["detected_out"], (rest > 0).mean(axis=0))


def test_spatial_test_is_calibrated_and_finds_planted_genes():
    rng = np.random.default_rng(0)
    xy = rng.random((500, 2))
    rates = np.ones((500, 1000))
    rates[:, 3] += 2 * xy[:, 0]
    rates[:, 7] += 2 * (np.abs(xy[:, 1] - 0.5) < 0.1)
    rates[:, 9] = 0
    counts = sparse.csr_matrix(rng.poisson(rates))
    assert markers.spatially_variable(counts, xy, 2).tolist() == [3, 7]
    p = np.exp(-markers.spatial_variability(counts, xy))
    assert p[9] > 0.99
    assert 0.03 < np.mean(p[10:] < 0.05) < 0.08


def test_very_strong_patterns_keep_their_order():
    rng = np.random.default_rng(0)
    xy = rng.random((5000, 2))
    scores = markers.spatial_variability(
        xy[:, :1] + rng.normal(size=(5000, 3)) * [0.1, 0.2, 0.3], xy
    )
    assert np.isfinite(scores).all()
    assert scores[0] > scores[1] > scores[2] > 750
